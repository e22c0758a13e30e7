"""Which issues a pull request names, by its description, its title and its branch."""

import pytest

from scopegate.core.posts import Tie
from scopegate.inputs.links import named_issues

CLOSES, RELATES, MENTIONS = Tie
URL = "https://github.com/acme/shop/issues/12"

DESCRIPTIONS = [
    *((f"{word} #12", {12: CLOSES}) for word in ("Close", "closes", "CLOSED", "Fix", "fixes")),
    *((f"{word} #12", {12: CLOSES}) for word in ("Fixed:", "Resolve", "resolves", "Resolved")),
    *((f"{word} #12.", {12: RELATES}) for word in ("Part of", "Refs:", "addresses")),
    *((f"{word} #12.", {12: RELATES}) for word in ("Implements", "A step towards")),
    ("\ufeff## Summary\r\n\r\n- [x] **Fixes** #12\r\n", {12: CLOSES}),
    ("This fixes issue #12", {12: CLOSES}),
    ("Fixes Acme/Shop#12", {12: CLOSES}),
    ("Fixes GH-12", {12: CLOSES}),
    (f"Closes {URL}", {12: CLOSES}),
    (f"Closes <{URL}#issuecomment-5>", {12: CLOSES}),
    (f"Part of [#12]({URL})", {12: RELATES}),
    (f'<p>Closes <a href="{URL}">#12</a></p>', {12: CLOSES}),
    ('<img src="shot.png">\r\nCloses #12', {12: CLOSES}),
    ("Closes #12, #13 and #14. See #15", {12: CLOSES, 13: RELATES, 14: RELATES, 15: MENTIONS}),
    ("Like #12, #13", {12: MENTIONS, 13: MENTIONS}),
    ("Refs #12. Fixes #12. See #12", {12: CLOSES}),
    ("It prefixes #12", {12: MENTIONS}),
    ("Fixes the bug from #12", {12: MENTIONS}),
    ("Fixes acme/other#12", {}),
    ("Fixes [#12](https://github.com/acme/other/issues/12)", {}),
    ("Fixes https://github.com/acme/shop/pull/12", {}),
    ("<!-- Fixes #12 -->", {}),
    ("Done. <!-- Fixes #12 -->", {}),
    ("> Fixes #12", {}),
    ("Write `Fixes #12`", {}),
    ("```\nFixes #12\n```", {}),
    ("The colour is #12ab34, and &#12; is an entity", {}),
    ("Fixes #0, fixes #99999999999", {}),
]


@pytest.mark.parametrize(("description", "ties"), DESCRIPTIONS)
def test_the_description(description, ties):
    assert named_issues("A change", description, "work", "acme/shop") == ties


@pytest.mark.parametrize(
    "branch",
    ["issue-12", "claude/issue-12-20300506", "claude-issue-12-x", "fix_issue_12", "a/Issue/12"],
)
def test_a_branch_that_names_an_issue(branch):
    assert named_issues("", "Refs #12", branch, "acme/shop") == {12: CLOSES}


@pytest.mark.parametrize("branch", ["tissue-12", "issue-12ab", "issue-forms", "release-12"])
def test_a_branch_that_names_none(branch):
    assert named_issues("", "", branch, "acme/shop") == {}


def test_the_title_only_mentions():
    assert named_issues("Fix #12", "", "work", "acme/shop") == {12: MENTIONS}
