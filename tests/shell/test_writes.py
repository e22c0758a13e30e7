"""Where a line writes, followed through `cd` and `..`."""

import pytest

from scopegate.core.command_line import Place
from scopegate.shell.analyse import analyse
from scopegate.shell.patch import patch_paths
from tests.shell.verdicts import PLACE, allowed

PATCH = "*** Begin Patch\n*** Update File: a.py\n *** Move to: b c.py \n+*** Add File: no\n"


@pytest.mark.parametrize(
    ("line", "writes"),
    [
        ("ls >/dev/null 2>&1 <in 3>&- >&2", []),
        ("ls > a >> b &> c >| d 2> e <> f >& g", list("abcdefg")),
        ("ls > /srv/shop/src/../a", ["a"]),
        ("ls > /tmp/a > $TMPDIR/b", ["/tmp/a", "/tmp/b"]),
        ("cd src && ls > a", ["src/a"]),
        ("cd src; ls > a", ["src/a", "a"]),
        ("cd src || exit 1; ls > a", ["src/a"]),
        ("cd src || ls > a", ["a"]),
        ("cd src > a", ["a"]),
        ("if cd src; then ls > a; else ls > b; fi", ["src/a", "b"]),
        ("(cd /etc); cd /etc | ls; bash -c 'cd /etc'; cd /etc & ls > a", ["a"]),
        ("{ cd src && ls; } > a", ["a"]),
        ("env -C src touch a", ["src/a"]),
        (
            'for d in a b; do (cd $d && ls > "$d.txt"); done',
            ["a/a.txt", "a/b.txt", "b/a.txt", "b/b.txt"],
        ),
        ('out=log.txt; ls > "$PWD/$out"', ["log.txt"]),
        ('cd "$(git rev-parse --show-toplevel)" && ls > a', ["a"]),
        ("mv a b", ["a", "b"]),
        ("mv src/a lib/", ["src/a", "lib/a"]),
        ("cp a b lib", ["lib/a", "lib/b"]),
        ("cp -t lib src/a", ["lib/a"]),
        ("rm -- -a src/*.pyc", ["-a", "src/*.pyc"]),
        ("sed -i.bak -e p a", ["a", "a.bak"]),
        ("mkdir -p a/b", []),
        ("sudo tee /etc/x ~/y", ["/etc/x", "~/y"]),
        ("scopegate check --output r.json", ["r.json"]),
        (f"cd src && apply_patch <<'END'\n{PATCH}END", ["src/a.py", "src/b c.py"]),
    ],
)
def test_writes(line, writes):
    seen = analyse(line, PLACE)
    assert (list(seen.writes), seen.stray_write, seen.opaque) == (writes, None, None)


@pytest.mark.parametrize(
    "line",
    [
        "ls > /etc/x",
        "ls > ../x",
        "ls > /tmp/../etc/x",
        "ls > /tmpx/a",
        "ls > /srv/shop2/a",
        "ls > ~/x",
        "ls > $HOME/x",
        "ls > $out",
        "ls > src/$name",
        "ls > .git/config",
        "ls > sub/.GIT/config",
        "ls > .gi?/config",
        "ls > /dev/sda",
        "cd /etc && ls > x",
        "cd /etc; ls > x",
        "cd && ls > x",
        "cd - && ls > x",
        "true || cd /etc; ls > x",
        "cd src; ls > ../x",
        "for i in 1 2; do ls > x; cd ..; done",
        "out=a; ls && out=/etc/x; ls > $out",
        "out=a; while read out; do ls; done; ls > $out",
        "exit --help; cd /etc; ls > x",
        "bash -c 'ls > /etc/x'",
        "scopegate check --output /etc/x",
    ],
)
def test_stray_redirects(line):
    assert analyse(line, PLACE).stray_write is not None


@pytest.mark.parametrize(
    ("place", "target", "write", "stray"),
    [
        (Place(root="/tmp/t/repo"), "/tmp/t/repo/a", "a", False),
        (Place(root="/tmp/t/repo"), "../a", "/tmp/t/a", False),
        (Place(root="/tmp/t/repo"), "/tmp/*/repo/a", "/tmp/*/repo/a", True),
        (Place(root="/r", cwd="/r/src"), "../a", "a", False),
        (Place(root="/r", tmp="/var/t/"), "/var/t/a", "/var/t/a", False),
        (Place(root="~/proj"), "~/proj/a.py", "a.py", False),
        (Place(root="~/proj", cwd="~/proj/src"), '"~/proj/a.py"', "a.py", False),
        (Place(root="~/proj"), "../a", "~/a", True),
        (Place(cwd="src"), "../a", "a", False),
        (Place(), "../a", "../a", True),
        (Place(), "/r/a", "/r/a", True),
    ],
)
def test_places(place, target, write, stray):
    seen = analyse(f"ls > {target}", place)
    assert (seen.writes, seen.stray_write is not None) == ((write,), stray)


def test_a_folder_that_holds_the_repository_is_not_scratch_space():
    place = Place(root="/tmp/t/repo")
    assert allowed("rm -rf /tmp/other /tmp/*.log", place=place)
    assert not allowed("rm -rf /tmp/t", place=place)
    assert not allowed("rm -rf /tmp/*", place=place)


def test_patch_paths_names_both_ends_of_a_move():
    assert patch_paths(PATCH.replace("\n", "\r\n")) == ["a.py", "b c.py"]
