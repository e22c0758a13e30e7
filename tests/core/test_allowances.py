"""How a `/scopegate allow` line is read."""

import json

import pytest

from scopegate.core.allowances import NOT_UNDERSTOOD, CommandComment, allow_line, read_remark
from scopegate.core.comments import Comment, digests_in
from scopegate.core.report import Report, Widening
from scopegate.render.json import render_json

APPROVE = "/scopegate approve " + "0" * 32


def read(words, **where):
    return read_remark(
        CommandComment(Comment("maintainer", words, "write"), **where), None, "author"
    )


@pytest.mark.parametrize(
    ("typed", "paths", "reason"),
    [
        ("a.py src/**", ("a.py", "src/**"), ""),
        ("a.py, b.py,c.py.", ("a.py", "b.py", "c.py"), ""),
        ("src/{a,b}.py", ("src/{a,b}.py",), ""),
        ("`a b`, \"c d\" 'e f' “g h”", ("a b", "c d", "e f", "g h"), ""),
        ("a.py -- it's in docs -- too", ("a.py",), "it's in docs -- too"),
        ("a.py \u2014 same bug", ("a.py",), "same bug"),
        ('"--" a--b --', ("--", "a--b"), ""),
    ],
)
def test_paths_and_reason(typed, paths, reason):
    assert read(f"/scopegate allow {typed}") == ([Widening(paths, "maintainer", reason)], [])


@pytest.mark.parametrize(
    "rest", ["", " allow", " allow -- why", ' allow "a b', " allow !a", " allowed a", " approve"]
)
def test_what_is_not_understood(rest):
    assert read(f"/scopegate{rest}") == ([], [NOT_UNDERSTOOD])


def test_an_approval_is_understood_only_on_the_pull_request():
    assert read(f"{APPROVE}\n/scopegate/cli.py is fine") == ([], [])
    assert read(APPROVE, issue=1) == ([], [NOT_UNDERSTOOD])


def test_an_allow_line_is_not_the_reason_for_an_override():
    comment = Comment("maintainer", f"{APPROVE}\n/scopegate allow a.py\n", "write")
    assert [approval.reason for approval in digests_in(comment)] == [""]


def test_the_json_report_has_each_widening():
    report = Report(widenings=(Widening(("a.py",), "maintainer", "same bug"),))
    widenings = json.loads(render_json(report))["widenings"]
    assert widenings == [{"paths": ["a.py"], "by": "maintainer", "reason": "same bug"}]


def test_a_colon_after_a_path_starts_the_reason():
    widening = Widening(("a.py",), "maintainer", "docs need it")
    assert read("/scopegate allow a.py: docs need it") == ([widening], [])


@pytest.mark.parametrize(
    "reason",
    ["for the tests", "because docs need it", "- tests too", "only, leave docs", "but not docs"],
)
def test_a_reason_with_no_dashes_adds_no_paths(reason):
    widening = Widening(("a.py", "b.py"), "maintainer", reason)
    assert read(f"/scopegate allow a.py and b.py {reason}") == ([widening], [])


def test_an_offered_path_is_never_taken_for_a_reason():
    paths = ("a.py", "it", "and")
    assert read(allow_line(list(paths))) == ([Widening(paths, "maintainer", "")], [])
