"""Each preset covers routine work, and nothing that executes or writes elsewhere."""

import pytest

from scopegate.core.command_line import PRESETS, Place
from tests.shell.verdicts import PLACE, allowed, lines

COVERED = {
    "@read-only": r"""
        ls -la /etc ~ | head -5
        command -v pytest
        rg -n --glob '*.py' -e --pre src
        rg --pre-glob '*.gz' x
        rg -n -- "$word" src
        find . -name "$name" -not -path './.git/*' -print0 | xargs -0 grep -l cart
        sort -t, -k2 -rn data | uniq -c
        date -u +%F
        ps aux | grep pytest; lsof -i :80
        echo aGk= | base64 -d | xxd -l 16
        xxd -c 8 data
        git ls-files '*.py' | grep -v test | xargs -n 50 rg TODO
        printf '%s\n' "$x"
        sed -n '10,20p;/^def /,/^$/{s/[/]we/x/gp}' a.py
        sed -e '/x/a wide text' -e '$!N;y/ab/ew/' a.py
        for f in src/*.py; do sed -n 1p "$f"; done
        awk -F: '$3 > 10 || /a|b/ { n += $2 / 2; print ($1 > 2), "a > b | c" }' data
        git --no-pager -C ../other log --oneline -5 -- "$file"
        git diff --text --stat $(git merge-base HEAD main)..HEAD
        git branch -avv
        git branch --contains HEAD
        git tag -l 'v*'
        git stash list
        git remote -v
        git config user.name
        git config --get-regexp alias
        git reflog -5
        git ls-remote --heads origin
        gh -R a/b pr view 3 --json title
        gh run list -w ci
        gh api repos/a/b/pulls --paginate --jq '.[]'
        gh api -X GET search/issues -f q=cart
        gh api graphql -f query='{ viewer { login } }'
    """,
    "@edit": r"""
        sed -i.bak -E 's/a/b/' src/a.py
        sed -i '' -e 's/a/b/' src/a.py
        rm -rf build /tmp/scratch src/*.pyc
        mkdir -p src/{a,b} && touch src/a/__init__.py
        cp -r /etc/skel docs/
        mv a.py /tmp/
        tee -a notes.txt /dev/null
        for f in a b; do rm "old/$f.py"; done
        dir=$(mktemp -d) && rm -rf "$dir"
    """,
    "@git-commit": r"""
        git add -A && git commit -m "$message"
        git -C src add -p
        git commit -m -n --no-edit
        git restore --staged a.py
        git checkout -b topic origin/main
        git switch -c topic
        git branch topic
    """,
    "@git-sync": r"""
        git stash && git pull --rebase origin main && git stash pop
        git stash -m list
        git merge --no-edit -X theirs origin/main
        git rebase --onto main a
        git rebase --continue
        git cherry-pick -x abc123
        git checkout main
        git switch -
    """,
    "@git-push": r"""
        git push
        git push -u origin HEAD
        git push origin fix-cart
        git push origin HEAD:refs/heads/fix-cart
        git fetch --prune origin main
        gh pr create --title Fix --body 'It works'
    """,
}

NEVER_COVERED = lines(r"""
    rg --pre=make x
    rg --sort -- --pre make x
    rg x $more
    sort -o out in
    sort -rno out in
    sort --out=out in
    sort --compress-prog=make in
    sort {-o,out} in
    flag=-o; sort $flag out in
    ls | xargs sort
    uniq in out
    uniq *.txt
    tree -I -- -o out
    file -C -m magic
    date -s tomorrow
    date 01010000
    printf -v x y
    printf %n PATH
    [ $unknown ]
    find . -delete
    find . -fprint out
    find . -exec cat {} +
    find . "$action"
    sed 'e make' a
    sed -n '1{p;w out⏎}' a
    sed 's/a/b/e' a
    sed 's/a/b/gw out' a
    sed -e p -e 'W out' a
    sed -f script a
    sed "s/a/$x/" a
    sed -i 's/a/b/w /etc/x' a
    sed -i s/a/b/ /etc/hosts
    sed '-i/etc/*' s/a/b/ a
    awk 'BEGIN { system("make") }'
    awk 'BEGIN { x = 1system("make") }'
    awk '{ print > "out" }' a
    awk '{ print $1,⏎ $2 >> "out" }' a
    awk '{ print | "sh" }' a
    awk '/"/ { "make" | getline } /"/' a
    awk -f script a
    awk -i inplace 1 a
    rm -rf .
    rm -rf /srv
    rm -rf ../other
    rm -rf .git
    rm -rf .*
    rm "$file"
    ls | xargs rm
    mv /etc/hosts hosts
    cp a ~/a
    cp -t /etc a
    cp -s /etc/hosts hosts
    cp -r /tmp/x/.git .
    mkdir /opt/x
    cd /etc && touch x
    git -c core.pager=make log
    git --exec-path=. status
    git diff --output=out
    git log --outp out
    git diff --ext-diff
    git show $rev
    git grep -nOmake x
    git ls-remote --upload-pack=make .
    git branch -D topic
    git branch -f main HEAD
    git tag v1
    git commit --no-verify -m x
    git commit -anm x
    git commit -m x --no-veri
    git commit $flags
    git push --no-verify
    git merge --no-verify main
    git pull --no-verify
    git rebase --no-verify main
    git rebase -x make main
    git rebase --exe=make main
    git rebase -i main
    git merge -s mine main
    git pull --rebase=interactive
    git pull --upload-pack=make
    git pull https://example.com/x.git
    git pull origin topic:main
    git -C ../other merge main
    git checkout .
    git checkout main -- a.py
    git switch -f main
    git rebase main other && git push
    base64 -o out in
    xxd in out
    xxd -ps in out
    xxd -r - out
    fd -x make
    hostname other
    echo --pre=make | xargs rg x
    git ls-files | xargs uniq
    git ls-files --format=--pre=make | xargs rg x
    git ls-files | xargs -a words rg x
    git ls-files | xargs rg x < words
    git ls-files | grep . words | xargs rg x
    (cat words; git ls-files) | xargs rg x
    find . -printf --pre=make | xargs rg x
    git remote add x y
    git config user.name x
    git config --unset user.name
    git reflog expire --all
    git symbolic-ref HEAD refs/heads/main
    git checkout -B main
    git reset --hard
    git -C ../other commit -m x
    git --git-dir=/x commit -m x
    cd /tmp/other && git add .
    cd "$dir"; git push
    git push -f
    git push -uf origin HEAD
    git push origin fix-cart --force-with-lease
    git push origin +fix-cart
    git push origin main
    git push origin HEAD:main
    git push origin other
    git push origin :fix-cart
    git push --delete origin fix-cart
    git push --all
    git push --tags
    git push https://example.com/x.git
    git push --receive-pack=make
    git fetch --upload-pack=make origin
    git fetch . HEAD:refs/remotes/origin/main
    git fetch 'ext::make'
    gh pr merge 3
    gh pr --subject view merge 3
    gh pr view --web
    gh auth token
    gh api -XDELETE repos/a/b
    gh api repos/a/b/issues -f title=x
    gh api repos/a/b/issues --input body.json
    gh api graphql -f query='mutation { x }'
    gh api graphql -F query=@file
""")


@pytest.mark.parametrize(
    ("preset", "line"), [(name, line) for name, block in COVERED.items() for line in lines(block)]
)
def test_routine_work_is_covered_by_its_preset_and_no_other(preset, line):
    assert allowed(line, [preset])
    assert not allowed(line, [other for other in PRESETS if other != preset])


@pytest.mark.parametrize("line", NEVER_COVERED)
def test_no_preset_covers(line):
    assert not allowed(line, PRESETS)


@pytest.mark.parametrize(
    ("line", "place", "verdict"),
    [
        ("git push origin anything", Place(), True),
        ("git push origin master", Place(), False),
        ("git push origin refs/tags/v1", Place(), False),
        ("git push origin trunk", Place(base="trunk"), False),
        ("git push", Place(branch="main"), False),
        ("git switch -c topic && git push -u origin topic", Place(branch="main"), True),
        ("git switch -c topic; git push", Place(branch="main"), False),
        ('git push origin "$(git branch --show-current)"', PLACE, True),
        ("(git checkout main); git push", PLACE, False),
        ("git checkout a.py; git push origin fix-cart", PLACE, True),
    ],
)
def test_a_push_is_of_the_current_branch(line, place, verdict):
    assert allowed(line, [*PRESETS, "git checkout *"], place) is verdict
