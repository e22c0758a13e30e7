"""A forbidden list sees through disguises, and entries are spelled as steps are."""

import pytest

from scopegate.contract.load import load_contract
from scopegate.core.rules.commands import judge_line
from scopegate.shell.analyse import analyse
from scopegate.shell.entries import names_only_a_wrapper, pattern_text
from tests.shell.verdicts import PLACE, allowed, lines, matches_forbidden


@pytest.mark.parametrize(
    ("entry", "line"),
    [
        ("rm *", "A=1 /usr/local/bin/rm x"),
        ("rm *", "sudo -u root A=1 rm x"),
        ("rm *", "sudo sh -c 'ls; rm x'"),
        ("rm *", "su -c 'rm x' root"),
        ("rm *", r"find . -execdir rm {} \;"),
        ("rm *", "ls | xargs rm"),
        ("rm *", "bash <<END\nrm x\nEND"),
        ("rm *", "trap 'rm x' EXIT"),
        ("rm *", "watch -n1 'rm x'"),
        ("rm *", "uv run --with x rm x"),
        ("rm -rf *", "rm x -f -R"),
        ("pip install *", "python3 -m pip install x"),
        ("pip install *", "pip3.12 install x"),
        ("pip install *", "uv pip install x"),
        ("git push * main", "git push -u origin HEAD:refs/heads/main"),
        ("npm publish *", "npm --prefix web publish"),
        ("git push *", "git -C x -c a=b --no-pager push"),
        ("git push *", "verb=push; git $verb"),
        ("git push --force *", "git push origin main --force"),
        ("git push --force*", "git push -uf origin main"),
        ("git push --force*", "git push origin +main"),
        ("git push origin main", "git push -u origin main"),
        ("git commit --no-verify *", "git commit -m x --no-verify"),
        ("xargs *", "ls | xargs cat"),
        ("xargs rm *", "ls | xargs -0 rm"),
        ("bash -c *", "/bin/bash -c ''"),
        ("env *", "timeout 5 env ls"),
        ("timeout *", "timeout 5 ls"),
        ("sudo *", "nice sudo ls"),
        ("CI=*", "CI=1 ls"),
        *(("git clean -fd *", f"git clean {o}") for o in ("-df", "-f -d", "--force -d", "-xdf a")),
        ("git clean -d --force", "git clean -fd"),
        ("git commit --no-verify *", "git commit -anm x"),
        ("git commit -n *", "git commit -m x --no-veri"),
        ("git * --no-verify *", "git commit -n"),
        ("git push -f *", "git push --force"),
        ("git branch -D *", "git branch --delete -f a"),
        ("git reset --hard *", "git reset HEAD~ --har"),
        ("rm -rf /", "rm -v --recursive --force /"),
        ("rm -rf*", "rm -fr x"),
        ("curl -X POST *", "curl example.com -sXPOST"),
        ("npm install -g *", "npm install x --global"),
        ("terraform apply -auto-approve *", "terraform apply -no-color -auto-approve"),
        ("frob -ab *", "frob x -b -ca"),
        ("git push --force *", "rtk git push origin main -f"),
        ("git push --force *", "sudo ./retry.sh -n 3 -- /opt/git push --force"),
        ("git push --force *", "nix-shell --run 'git push -f'"),
        ("git push --force *", "rtk uv run git push -f"),
        ("./deploy.sh *", "rtk ./deploy.sh live"),
        ("git push --force *", "rtk bash -c 'cd x && git push -f'"),
        ("Bash(git push:*)", "git push"),
        ("Bash(git push *)", "git push origin"),
        ("git push --force:*", "git push origin -f"),
        ("npm run test:*", "npm run test:unit"),
        ("git push --force *", "Git.exe push -f"),
        ("git push --force *", 'flags="--force origin"; git push $flags'),
        ("git push --force *", 'flags=(-q); flags+=("-f"); git push "${flags[@]}"'),
        ("git push --force *", "git push ${FORCE:+--force}"),
        ("git push --delete *", "git push origin :a"),
        ("git push --force *", "git push --mirror"),
        ("git push * main", "for b in dev main; do git push origin $b; done"),
        *(
            ("git push * main", f"git push origin {r}")
            for r in ("+main", "main a", "refs/heads/main")
        ),
        *(("make deploy *", f"make {words} deploy") for words in ("-j 4", "ENV=live", "build")),
        ("npm install -g *", "npm i -g x"),
        ("npm install -g *", "npm install --location=global x"),
        ("npm install --location=global *", "npm install x -g"),
        ("npm publish *", "npm --silent --tag next publish"),
        ("gh pr merge *", "gh pr -R a/b merge 1"),
        ("docker compose down -v *", "docker-compose -f a.yml down --volumes"),
        ("docker rm *", "docker container rm a"),
        ("pip install *", "uv -q pip install x"),
        ("python manage.py flush *", "python3.12 ./manage.py flush"),
        ("rm *", "fd -e log -x rm"),
        *(
            ("vercel deploy *", f"{runner} deploy")
            for runner in ("npx -y vercel@latest", "pnpm vercel", "yarn run vercel", "bun x vercel")
        ),
        *(
            (entry, line)
            for entry in ("./ops/ship.sh *", "ops/ship.sh *")
            for line in lines("""
                ops/ship.sh live
                ./ops/ship.sh
                /srv/shop/ops/ship.sh
                cd ops && ./ship.sh
                cd ops && bash -eu ship.sh
                source ./ops/ship.sh
            """)
        ),
    ],
)
def test_is_caught(entry, line):
    assert matches_forbidden(line, entry)


@pytest.mark.parametrize(
    ("entry", "line"),
    [
        ("rm *", "echo rm x; rmdir x; git rm x; sudo grep rm x; command -v rm"),
        ("git push *", "git log --grep push; git commit -m 'git push'; git stash push"),
        ("git push --force *", "git push -u origin force"),
        ("xargs rm *", "rm x"),
        ("git commit -n *", "git commit -m -n; git commit -mn; git commit -m 'a -n' -- -n"),
        ("git commit --no-verify *", "git commit --mess --no-verify; git commit -uno"),
        ("git push --force *", "git push --force-with-lease; git push -o -f"),
        ("git push --force *", "echo git push --force; rtk grep git push --force"),
        ("git push --force *", "rtk git commit -m 'git push --force'; frob -m 'git push -f'"),
        ("git clean -fd *", "git clean -f; git clean -nd; git clean -f -ed"),
        ("git branch -D *", "git branch -d a"),
        ("git config user.name *", "git config --get user.name"),
        ("git push origin :*", "git push origin main"),
        ("git push *:*", "git push origin main"),
        ("curl -X POST *", "curl -X GET example.com"),
        ("curl *", "man curl; brew install curl; pytest -k curl; frob --with curl -q"),
        ("ssh *", "frob ./internal/ssh https://example.com/ssh"),
        ("go test -n *", "go test -run A"),
        ("rm -rf /", "rm -fr /tmp/a"),
        ("rm *", "pnpm rm x; docker rm x; fd rm; npm run test -- rm"),
        ("./ship.sh *", "bash -n ./ship.sh; cat ./ship.sh; cd ops && bash ship.sh"),
        ("git commit -n *", 'text="a -n"; git commit -m "$text"'),
        ("git push --delete *", "git push origin a:b"),
        ("git push --mirror *", "git push --force"),
        ("git push * main", "git push origin main:a"),
        ("make deploy *", "make -C deploy build"),
        ("docker compose down *", "docker compose -f a.yml logs down"),
        ("docker-compose *", "docker compose up"),
        ("npm install -g *", "npm install --location=project x"),
    ],
)
def test_is_left_alone(entry, line):
    assert not matches_forbidden(line, entry)


@pytest.mark.parametrize(
    "shape",
    lines(r"""
        docker exec c CMD
        docker exec -e A=1 -u git test CMD
        docker exec -it c sh -ec 'cd "a b" && sudo CMD'
        docker exec -i c bash <<END⏎CMD⏎END
        docker --context a compose -f a.yml run --rm code CMD
        docker run -e A -e B -e C -e D -e E -e F -e G -e H -e I -e J -e K -e L -e M image CMD
        podman run --name test image CMD
        kubectl -n a exec -c git pod -- CMD
        lxc exec test CMD
        gcloud compute ssh vm --command='CMD'
        ssh host CMD
        ssh -p 22 host -t "cd $folder; CMD"
        ssh host '⏎set -e⏎(A=1 CMD)⏎'
        ssh host <<END⏎CMD⏎END
        ssh host 'sudo bash -s' <<END⏎CMD⏎END
        sshpass -p x ssh host docker exec c CMD
        su me <<END⏎CMD⏎END
        tmux send-keys 'cd a && CMD' Enter
        tmux new -d 'CMD'
        tmux new-session -d -s test 'CMD'
        tmux send-keys -t test 'CMD' Enter
        screen -dmS test CMD
        sudo -s <<END⏎CMD⏎END
        sudo -iu me <<END⏎CMD⏎END
        at now <<END⏎CMD⏎END
        echo CMD | ssh host
        echo -e 'cd a\nCMD' | at now
        printf '%s\n' 'cd a' 'CMD' | docker exec -i c sh
        cat <<END | ssh host bash⏎CMD⏎END
        direnv exec . CMD
        git submodule foreach CMD
        git submodule foreach --recursive 'CMD || true'
        git bisect run CMD
        git rebase -x 'CMD' main
        pnpm -r exec CMD
        uv --directory a run CMD
        uv tool run CMD
        yarn workspace a exec CMD
    """),
)
def test_a_command_that_is_handed_on_is_caught(shape):
    for command in ("git push --force", "git push origin"):
        line = shape.replace("CMD", command)
        assert matches_forbidden(line, "git push --force *") is ("--force" in line)
        assert analyse(line, PLACE).opaque is None


@pytest.mark.parametrize(
    "shape",
    lines(r"""
        docker exec -it c grep 'CMD' notes
        docker exec c echo CMD
        docker exec -i c sh -c 'cat > a' <<END⏎CMD⏎END
        docker run -e 'NOTE=CMD' --label 'CMD' image
        kubectl annotate pod a note 'CMD'
        ssh host echo CMD
        ssh host 'grep "a; CMD" notes'
        ssh host 'cat > notes' <<END⏎CMD⏎END
        sudo tee notes <<END⏎CMD⏎END
        echo 'CMD' | sudo tee notes
        echo 'CMD' | ssh host 'cat > notes'
        echo 'CMD' | frob
        git commit -m run -m 'CMD'
        gh issue comment 1 --body 'ls && CMD'
        gh run list --workflow 'CMD'
        npm run search -- 'CMD'
        notify 'Never run `CMD`; it loses work'
        frob 'read this:⏎CMD'
    """),
)
def test_a_command_that_is_only_mentioned_is_left_alone(shape):
    assert not matches_forbidden(shape.replace("CMD", "git push --force"), "git push *")


def test_what_runs_elsewhere_has_no_effects_here():
    seen = analyse("""ssh a.example 'cd /etc; rm x > y; git reset --hard; eval "$z"'""", PLACE)
    assert (seen.writes, seen.git_acts, seen.opaque, len(seen.steps)) == ((), (), None, 1)


@pytest.mark.parametrize(
    ("entry", "pattern"),
    [
        ('pytest  -k "a b" *', "pytest -k a b *"),
        ("CI=1 DEBUG=* /usr/bin/make *", "DEBUG=* make *"),
        ("timeout * pytest *", "pytest *"),
        ("bash -c 'make *'", "make *"),
        ("xargs grep *", "grep *"),
        ("scopegate run -- make", "make"),
    ],
)
def test_an_entry_is_spelled_as_a_step(entry, pattern):
    assert pattern_text(entry) == pattern
    assert not names_only_a_wrapper(entry)


@pytest.mark.parametrize(
    "entry", ["a && b", "a > 'b'", "a 'b", "@edit", "*", "CI=1 *", "/bin/*", ""]
)
def test_other_entries_stay_as_typed(entry):
    assert pattern_text(entry) == entry


@pytest.mark.parametrize("entry", ["Bash(make a:*)", "Bash(make a *)", "make a:*"])
def test_an_agents_spelling_allows_the_same(entry):
    assert allowed("make a; make a -j2", [entry])
    assert not allowed("make all", [entry])


@pytest.mark.parametrize("wrapper", ["timeout 5", "timeout", "env", "xargs", "bash -c", "nice"])
def test_a_bare_wrapper_does_not_allow_everything(wrapper):
    assert names_only_a_wrapper(f"{wrapper} *")
    assert not allowed("timeout 5 env nice xargs bash -c make", [f"{wrapper} *"])


@pytest.mark.parametrize(
    ("entry", "caught", "spared"),
    [
        ("sudo", "sudo rm -rf x", "sudoku --solve"),
        ("Bash(git push)", "git push origin a", "git pushed"),
        ("git push --force", "git push origin a -f", "git push --force-with-lease"),
        ("rm -rf /", "rm -fr / x", "rm -rf /tmp/x"),
        ("npm publish, make ship", "make ship V=1", "make shipping"),
    ],
)
def test_an_entry_forbids_what_starts_with_its_words(entry, caught, spared):
    policy = load_contract(f"forbidden_commands: ['{entry}']".encode(), "policy.yml", "policy")
    assert judge_line([policy], analyse(caught, PLACE)).code == "command_forbidden"
    assert judge_line([policy], analyse(spared, PLACE)) is None
