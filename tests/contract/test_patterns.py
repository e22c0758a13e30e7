import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scopegate.contract.load import load_contract
from scopegate.contract.patterns import literal
from scopegate.core.errors import CheckError
from tests.support.scratch import Scratch


def path_set(key, *patterns):
    return getattr(load_contract(json.dumps({key: patterns}).encode(), "p.json", "policy"), key)


@pytest.mark.parametrize(
    ("pattern", "path", "permits", "restricts"),
    [
        ("README.md", "README.md", True, True),
        ("README.md", "vault/README.md", False, True),
        ("README.md", "README.md\n", False, False),
        ("/README.md", "vault/README.md", False, False),
        ("./out", "a/out/x", False, False),
        ("*.py", "a.py", True, True),
        ("*.py", "pkg/a.py", False, True),
        ("*.py", "x.py/run.sh", False, True),
        ("*.key", "new\nline/a.key", False, True),
        ("vault/**/*.key", "vault/a\nb/c\n.key", True, True),
        ("lib", "lib/a/b.c", True, True),
        ("lib/", "lib/a/b.c", True, True),
        ("lib/", "third/lib/b.c", False, True),
        ("lib/**", "third/lib/b.c", False, False),
        ("lib/**", "lib", False, True),
        ("lib/**", "library/a", False, False),
        ("lib/*", "lib/a", True, True),
        ("lib/*", "lib/a/b", False, True),
        ("lib/*/", "lib/a/b", True, True),
        ("lib/*/tests", "lib/a/tests/t.py", True, True),
        ("lib/**/*", "lib/.hidden/x", True, True),
        ("lib/**/*.py", "lib/a.py", True, True),
        ("**", "a/b/c", True, True),
        ("**/gen/**", "gen/a", True, True),
        ("a?c", "a.c", True, True),
        ("a?c", "a/c", False, False),
        ("t/test_*_v*.py", "t/test_a_v_v2.py", True, True),
        ("t/ab*ba", "t/aba", False, False),
        ("pages/[id]/**", "pages/[id]/view.tsx", True, True),
        ("pages/[id]/**", "pages/d/view.tsx", False, True),
        ("pages/[user-id]/v", "pages/[user-id]/v", True, True),
        ("pages/[[...slug]]/v", "pages/[[...slug]]/v", True, True),
        ("pages/[id]/*.[ch]", "pages/[id]/a.h", False, True),
        ("c/[!_]*", "c/_a", False, False),
        ("a[.py", "a[.py", True, True),
        ("ui/*.{ts,tsx}", "ui/a.tsx", True, True),
        ("{{name}}/**", "{{name}}/a", True, True),
        ("#notes", "#notes", True, True),
        ("lib\\a.py", "lib/a.py", True, True),
        ("lib\\", "lib/a.py", True, True),
        ("Vault/**", "vAULT/a", False, True),
        ("caf\u00e9/**", "cafe\u0301/a", True, True),
        ("cafe\u0301/**", "CAF\u00c9/a", False, True),
        ("raw/*", "raw/\udcff", True, True),
        ("a+(b)/$x?", "a+(b)/$xy", True, True),
    ],
)
def test_dialect(pattern, path, permits, restricts):
    assert bool(path_set("allowed_paths", pattern).match(path)) is permits
    assert bool(path_set("forbidden_paths", pattern).match(path)) is restricts


@pytest.mark.parametrize("order", [1, -1])
def test_a_negation_is_read_by_the_opposite_column_in_any_order(order):
    allowed = path_set("allowed_paths", *["lib/**", "!*.key"][::order])
    assert allowed.match("lib/a.py")
    assert not allowed.match("lib/deep/A.KEY")
    forbidden = path_set("forbidden_paths", *["*.key", "!test.key"][::order])
    assert not forbidden.match("test.key")
    assert forbidden.match("lib/test.key")
    assert forbidden.match("TEST.key")


@pytest.mark.parametrize(
    ("pattern", "says"),
    [
        ("**.js", "`**/*.js`"),
        ("lib/**.py", "`lib/**/*.py`"),
        ("lib**", "`lib*/**`"),
        ("../x", "`..`"),
        ("{a,..}/x", "`..`"),
        ("", "empty"),
        ("/", "`**`"),
        ("!", "empty"),
        ("lib/** ", "space"),
        ("lib/**,", "nothing after it"),
        ("lib/** docs/**", "nothing after it"),
        ("*.{ts, tsx}", "`{a,b}`"),
        ("lib\new", "control"),
        ("“lib”", "straight quotes"),
        ("[[:alpha:]].py", "`[a-z]`"),
        ("*a" * 20, "too many wildcards"),
    ],
)
def test_a_pattern_that_could_never_work_is_refused_with_a_fix(pattern, says):
    with pytest.raises(CheckError, match=r"p\.json:1") as refused:
        path_set("forbidden_paths", pattern)
    assert says in str(refused.value)


def test_patterns_that_make_other_matchers_backtrack_give_an_answer():
    assert not path_set("forbidden_paths", "*a" * 14 + "*b*").match("a" * 250)
    assert not path_set("forbidden_paths", "**/a/" * 8 + "b").match("a/" * 2000 + "c")


def test_expansion_is_limited():
    with pytest.raises(CheckError) as refused:
        path_set("allowed_paths", "{a,b}" * 30)
    assert refused.value.code == "limit_exceeded"


NAMES = ["a", "ab", "b.py", ".c", "ba.py"]
FILES = ["f.py", ".f", "af.txt", "fa"]
TREE = [
    "/".join([*folders, file])
    for folders in [(), *((x,) for x in NAMES), *((x, y) for x in NAMES for y in NAMES)]
    for file in FILES
]


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    repo = Scratch.create(tmp_path_factory.mktemp("globs"))
    repo.commit(dict.fromkeys(TREE, ""))
    return repo


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    folders=st.lists(st.sampled_from([*NAMES, "*", "**", "a*", "?", "*a*", "*.py"]), max_size=3),
    last=st.sampled_from(["*", "**", "*.py", "f*", "?f*", "*f*.*", "f?", "*a"]),
)
def test_permitting_wildcards_agree_with_gits_glob(tree, folders, last):
    pattern = os.path.join(*folders, last)
    by_git = tree.git("ls-files", "--", f":(glob){pattern}").split()
    assert sorted(filter(path_set("allowed_paths", pattern).match, TREE)) == sorted(by_git)


@pytest.mark.parametrize("key", ["allowed_paths", "forbidden_paths"])
@pytest.mark.parametrize(
    ("pattern", "matched"),
    [
        ("src/*.@(py|js)", "src/a.py src/a.js"),
        ("@(src|lib)/a.@(py)", "src/a.py lib/a.py"),
        ("src/a.@(@(py|js)|{ts,x})", "src/a.py src/a.js src/a.ts"),
        ("(shop)/@modal/(.)a", "(shop)/@modal/(.)a"),
    ],
)
def test_a_choice_in_an_extended_glob(key, pattern, matched):
    paths = ["src/a.py", "src/a.js", "src/a.ts", "lib/a.py", "(shop)/@modal/(.)a"]
    assert list(filter(path_set(key, pattern).match, paths)) == matched.split()


@pytest.mark.parametrize(
    "pattern", ["src/!(test)/**", "*.js?(x)", "+(a|b)", "a*(b)", "!(*.test).ts", "!(a|b)", "!(a).c"]
)
def test_other_extended_globs_are_named(pattern):
    with pytest.raises(CheckError, match="extended glob"):
        path_set("forbidden_paths", pattern)


def test_a_single_choice_also_keeps_its_meaning_as_a_name():
    assert path_set("forbidden_paths", "icon@(2x).png").match("art/icon@(2x).png")


def test_a_route_group_can_be_subtracted():
    paths = path_set("allowed_paths", "**", "!(admin)/**")
    assert (bool(paths.match("(shop)/a")), bool(paths.match("(admin)/a"))) == (True, False)


@pytest.mark.parametrize(
    "name",
    [
        "wow!(1).png",
        "icon@(2x).png",
        "{x}(1).md",
        "what?(1)",
        "+(page).js",
        "@((a))",
        "!(a)b",
        "a!b",
    ],
)
@pytest.mark.parametrize("folder", ["", "app/(group)/[id]/"])
def test_the_pattern_written_for_a_path_matches_it(folder, name):
    allowed = path_set("allowed_paths", literal(folder + name))
    assert allowed.match(folder + name)
    assert not allowed.match(f"{folder}other")
