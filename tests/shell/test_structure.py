"""Every command in a line is found, however it is nested."""

import pytest

from scopegate.core.command_line import Place
from scopegate.core.errors import CheckError
from scopegate.core.limits import COMMAND_BYTES
from scopegate.shell.analyse import analyse
from tests.shell.verdicts import PLACE, allowed, lines, matches_forbidden

# Each runs CMD, and otherwise only what the presets cover.
SHAPES = lines(r"""
    CMD
    ls && CMD || true
    ls; CMD &
    ls | ls | ls && CMD
    echo $(case a in a) CMD;; (b) ls;; esac)
    for f in a; { CMD; }
    [[ -n a &&⏎ -n b ]] && CMD
    tool=ls; $tool; CMD
    ls |& CMD | wc -l
    ls⏎\CMD
    ls && \⏎  CMD
    ls |⏎ CMD
    ls # note⏎CMD
    ! CMD
    (ls; (CMD))
    { ls; CMD; } 2>&1
    echo $(CMD) done
    echo "a $(echo "$(CMD)")"
    echo `ls` `CMD`
    echo `echo \`CMD\``
    echo ${x:-`CMD`}
    echo "${x:-$(CMD)}"
    diff <(ls) <(CMD)
    ls > >(CMD)
    x=$(CMD)
    files=(a "$(CMD)"); echo "${files[@]}"
    export out=$(CMD)
    cat <<< "$(CMD)"
    cat <<END⏎  $(CMD)⏎END
    cat <<END⏎`CMD`⏎END
    cat <<'END' > notes.txt; CMD⏎text⏎END
    cat <<-END⏎	text⏎	END⏎CMD
    cat <<A <<B⏎one⏎A⏎two⏎B⏎CMD
    cat <<END⏎EN\⏎D⏎CMD
    2>/dev/null CMD
    if CMD; then ls; fi
    if ls; then ls; elif ls; then ls; else CMD; fi
    for f in a b; do CMD; done
    for f in $(CMD)⏎do⏎ls⏎done
    for ((i = 0; i < 3; i++)); do CMD; done
    while read -r line; do CMD; done < list
    until CMD; do sleep 1; done
    case $1 in a | b) ls ;; done) ls;; *) CMD ;; esac
    case $(CMD) in⏎a)⏎ls⏎;;⏎esac
    [ -f a ] && [[ -n "$(CMD)" && a < b ]]
    time CMD
    time (CMD)
    timeout -k 5 60 nice -n 5 nohup stdbuf -oL CMD
    env -u DEBUG CI=1 CMD
    command CMD
    exec CMD
    ls | xargs -0 -n1 CMD
    ls | xargs -I% CMD %
    bash -lc 'ls; CMD'
    /bin/sh -ec "zsh -c 'CMD'"
    bash -euo pipefail -c 'CMD'
    scopegate run -- CMD
    /usr/bin/CMD
    set -euo pipefail; CMD || exit 1
    CMD & wait $!
    n=0; n=$((n + 1)); [[ $n -gt 0 ]] && CMD
""")

OPAQUE = lines(r"""
    ls 'unclosed
    ls $(pwd
    ls &&
    if ls; then ls
    (ls) ls
    ls; }
    cat <<END⏎never closed
    eval ls
    echo `|⏎ls`
    $tool -q
    tool=ls; IFS=s; $tool
    t=ls; for i in 1 2; do $t; printf -vt make; done
    trap 't=make' DEBUG; t=ls; $t
    t='make all'; $t
    $folder/ls
    "$folder/$tool"
    "$folder/../ls"
    python$((1 + 2))
    "$(which ls)"
    /bin/l? -a
    'pytest x' y
    wc() { make; }; wc
    f() { git push "$@"; }; f -f
    f() { $1; }
    f() { f; }; f
    n=$(grep -n x a b | cut -d: -f1); echo $((n))
    n=$(grep -n x a | cut -d: -f2); echo $((n))
    grep -n x a | while IFS=: read n rest; do echo $((rest)); done
    grep -n x a | while IFS=: read n rest; do n=$rest; echo $((n)); done
    coproc ls
    alias ls=make
    bash -c "$script"
    bash -ic ls
    echo ls | sh
    source <(echo ls)
    sh -c '[[ a || make ]]'
    ls | xargs env
    ls | xargs -I% sh -c 'cat %'
    env -S 'make all'
    git -c alias.st=push st
    git $verb
    x='a[$(make)]'; echo $((x))
    read x; [[ $x -eq 1 ]]
    read x; echo "${list[x]}" "${y:x}"
    echo $(( $(cat count) + 1 ))
    echo $((PATH = 1))
    echo ${!x}
    set -- 'a[$(make)]'; echo ${!#}
    echo ${x@P}
    test -v 'a[$(make)]'
    read 'a[$(make)]'
    declare -i x
    a[$(make)]=1
    ls {fd}>file
    set -k
""")


@pytest.mark.parametrize("shape", SHAPES)
def test_a_line_is_allowed_only_if_its_inner_command_is(shape):
    assert allowed(shape.replace("CMD", "pytest -q"))
    refused = analyse(shape.replace("CMD", "make clean"), PLACE)
    assert refused.opaque is None
    assert any(step.text.startswith("make clean") for step in refused.steps)


@pytest.mark.parametrize("line", [*OPAQUE, "ls \0", "ls \ud800", "$(" * 500, "(" * 500 + "ls"])
def test_what_cannot_be_told_is_opaque(line):
    assert analyse(line, PLACE).opaque


@pytest.mark.parametrize(
    "line",
    lines(r"""
        echo '$(make)' "\$(make)" \`make\`
        grep 'a; make | b' file
        ls # ; make
        cat <<'END'⏎$(make) `make`⏎END
        cat <<\END⏎$(make)⏎END
        echo "$(cat <<'END'⏎it's ) `make` "⏎END⏎)"
    """),
)
def test_quoted_text_is_not_a_command(line):
    assert allowed(line, ["@read-only"])


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("""pytest  -k "a b" 'c'\\ d""", "pytest -k a b c d"),
        ("ls 2>/dev/null -la", "ls -la"),
        ("py\\\ntest $'a\\x41'", "pytest aA"),
        ("ls src/{a,b{1..2}}", "ls src/a src/b1 src/b2"),
        ("CI=1 DEBUG=1 timeout 5 env A='x y' pytest", "DEBUG=1 A='x y' pytest"),
        ("xargs pytest -q", "pytest -q {}"),
        ("./scripts/../../bin/tool", "../bin/tool"),
    ],
)
def test_a_step_is_spelled_as_unquoted_words(line, text):
    assert [step.text for step in analyse(line, PLACE).steps] == [text]


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("CI=1 NO_COLOR=1 LANG=C pytest", True),
        ("name=cart; export name CI=1; pytest $name", True),
        ("while IFS= read -r line; do echo $line; done", True),
        ("PYTHONPATH=src pytest", False),
        ("GIT_PAGER=make git log", False),
        ("PATH=.; ls", False),
        ("export PATH=.", False),
        ("env PATH=. ls", False),
        ("BASH_ENV=x bash -c ls", False),
        ("for PATH in .; do ls; done", False),
        ("read PATH", False),
        ("unset PATH", False),
        ("https_proxy=x pytest", False),
        ("npm_config_registry=x pytest", False),
        ("path=.; ls", False),
    ],
)
def test_variables_need_a_pattern_unless_harmless(line, verdict):
    assert allowed(line) is verdict


def test_a_pattern_can_name_a_variable():
    entries = ["PYTHONPATH=src pytest *", "export DEBUG=*"]
    assert allowed("export DEBUG=1; env PYTHONPATH=src pytest", entries)
    assert not allowed("PYTHONPATH='src pytest' make", entries)


@pytest.mark.parametrize("line", ["sudo ls", "./ls", "./timeout 5 ls", "bash run.sh", "env"])
def test_these_are_not_their_inner_or_namesake_command(line):
    assert not allowed(line)


def test_what_find_runs_needs_its_own_permission():
    assert allowed("find . -exec cat {} +", ["find *", "@read-only"])
    assert not allowed(r"find . -exec make {} \;", ["find *", "@read-only"])


def test_a_line_over_the_limit_is_an_error():
    with pytest.raises(CheckError) as error:
        analyse("é" * (COMMAND_BYTES // 2 + 1), PLACE)
    assert error.value.code == "limit_exceeded"


@pytest.mark.parametrize(
    "line",
    lines(r"""
        "$HOME/.local/bin/git" push ARG
        timeout 5 $PWD/git push ARG
        "$tools/git" push ARG
        "$(brew --prefix)/bin/git" push ARG
        g=/opt/git; "$g" push ARG
        f() { git push ARG; }; trap f EXIT
        function f { git push $1; }; time f ARG
        f() { git push $how; }; how=ARG; f
        n=$(grep -n x "$f" | head -1 | cut -d: -f1); git push ARG $((n + 1))
        grep -n x a | while IFS=: read -r n rest; do git push ARG $((n + 1)); done
        grep -n x a 2>/dev/null | while IFS=: read n rest; do git push ARG $((n + 1)); done
        rg "from `@shop/eval`|a`|b`" src; git push ARG
    """),
)
def test_a_forbidden_list_refuses_these_only_for_what_they_run(line):
    for argument in ("--force", "origin"):
        filled = line.replace("ARG", argument)
        assert analyse(filled, PLACE).opaque is None
        assert matches_forbidden(filled, "git push --force *") is (argument == "--force")
        assert not allowed(filled)


@pytest.mark.parametrize("place", [PLACE, Place()])
@pytest.mark.parametrize(
    ("line", "entry", "verdict"),
    [
        ('"$HOME/.cargo/bin/cargo" test', "~/.cargo/bin/cargo *", True),
        ('"$HOME/.cargo/bin/cargo" test', "$HOME/.cargo/bin/cargo *", True),
        ('"$HOME/.cargo/bin/cargo" test', "cargo *", False),
        ('"$PWD/x"', "./x", True),
        ("${PWD}/x", '"$PWD/x"', True),
        ('"$P"WD/x', "./x", False),
        ('"$VENV/bin/pytest"', "$VENV/bin/pytest *", True),
        ("ls() { :; }; ls", "@read-only", False),
        ("n=$(grep -n x a | cut -d: -f1); echo $((n))", "@read-only", False),
    ],
)
def test_folders_and_variables_under_an_allow_list(line, entry, verdict, place):
    assert allowed(line, [entry], place) is verdict


@pytest.mark.parametrize("root", ["/srv/shop", None])
@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("cd a; ls; cd ..; ls > x", True),
        ("cd a && ls; cd ..; cd a/b; cd ../..; git add x", True),
        ("cd a; ls > ../x", True),
        ("cd missing && cd .. && ls > x", True),
        ("cd missing; cd ..; ls > x", False),
        ("ls && cd a; cd ..; ls > x", False),
        ("rm -r a; cd a/b; cd ../..; ls > x", False),
        ("cd a; cd ../..; ls > x", False),
        ("cd ..; ls > x", False),
    ],
)
def test_a_cd_may_fail_unless_its_folder_is_known(line, verdict, root):
    assert allowed(line, place=Place(root, found_folders=("a", "a/b"))) is verdict


@pytest.mark.parametrize("line", ["$tool -q", "echo $((tool + 1))", "tool=a; tool=b; $tool"])
def test_the_reason_names_the_variable(line):
    assert "$tool" in analyse(line, PLACE).opaque
