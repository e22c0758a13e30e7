"""Which text of a named contract judges, and whose it is."""

import pytest

from scopegate.contract.load import load_contract
from scopegate.core.authorship import (
    Authored,
    Versions,
    named_policy_author,
    named_task,
    tracked_task,
)
from scopegate.core.errors import CheckError


def task(name, allowed):
    return load_contract(f"id: {name}\nallowed_paths: {allowed}".encode(), "t.yml", "task")


BASE, OLD, EDITED, OTHER = task("T", "base"), task("T", "old"), task("T", "new"), task("U", "new")
# On the base, before, after, touched, committed; and what judges.
ROWS = {
    "absent": ((None, None, None, False, False), None),
    "untouched": ((BASE, None, EDITED, False, True), Authored(BASE, "base")),
    "untouched, and not on the base": ((None, None, OLD, False, True), Authored(OLD, "change")),
    "edited": ((BASE, OLD, EDITED, True, True), Authored(BASE, "base", is_protected=True)),
    "removed": ((BASE, None, None, True, False), Authored(BASE, "base", is_protected=True)),
    "edited, and not on the base": (
        (None, OLD, EDITED, True, True),
        Authored(OLD, "change", is_protected=True),
    ),
    "replaced": ((BASE, None, OTHER, True, True), Authored(OTHER, "change", is_paperwork=True)),
    "replaced after a removal was committed": (
        (BASE, None, OTHER, True, False),
        Authored(OTHER, "change", is_paperwork=True),
    ),
    "added": ((None, None, OTHER, True, True), Authored(OTHER, "change", is_paperwork=True)),
    "uncommitted": ((None, None, OTHER, True, False), Authored(OTHER, "caller", is_paperwork=True)),
}


@pytest.mark.parametrize(("versions", "expected"), ROWS.values(), ids=ROWS)
def test_a_tracked_task(versions, expected):
    assert tracked_task("t.yml", Versions(*versions)) == expected


def test_a_protected_path_is_never_paperwork():
    added = Versions(None, None, OTHER, is_touched=True, is_committed=True)
    assert tracked_task(".github/workflows/t.yml", added) == Authored(OTHER, "change")


@pytest.mark.parametrize(
    ("author", "is_protected", "may_be_redirected", "expected"),
    [
        ("caller", False, False, "caller"),
        ("caller", False, True, "change"),
        ("base", False, True, "change"),
        ("base", True, True, "base"),
    ],
)
def test_a_task_behind_a_link(author, is_protected, may_be_redirected, expected):
    assert named_task(Authored(BASE, author, is_protected), may_be_redirected).author == expected


@pytest.mark.parametrize(
    ("has_base_text", "may_be_redirected", "expected"),
    [(True, False, "base"), (True, True, "base"), (False, False, "caller")],
)
def test_a_named_policy(has_base_text, may_be_redirected, expected):
    assert named_policy_author("p.yml", has_base_text, may_be_redirected) == expected


def test_a_policy_behind_a_link_is_refused():
    with pytest.raises(CheckError, match="leads through a link"):
        named_policy_author("p.yml", has_base_text=False, may_be_redirected=True)
