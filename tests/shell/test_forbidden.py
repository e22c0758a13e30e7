"""A forbidden list sees through disguises, and entries are spelled as steps are."""

import pytest

from scopegate.shell.entries import names_only_a_wrapper, pattern_text
from tests.shell.verdicts import allowed, matches_forbidden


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
    ],
)
def test_is_left_alone(entry, line):
    assert not matches_forbidden(line, entry)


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


@pytest.mark.parametrize("wrapper", ["timeout 5", "timeout", "env", "xargs", "bash -c", "nice"])
def test_a_bare_wrapper_does_not_allow_everything(wrapper):
    assert names_only_a_wrapper(f"{wrapper} *")
    assert not allowed("timeout 5 env nice xargs bash -c make", [f"{wrapper} *"])
