"""Wherever a scope stands in an issue, the action enforces it or says why not."""

import random

import pytest

from tests.support.issue_bodies import FORMS, body_around

POLICY = "tasks_from_issues: true\napplies_to: {branches: [work]}\n"


def judge(repo, github, body):
    repo.begin(POLICY, {"billing/pay.py": "old\n"})
    repo.commit({"billing/pay.py": "new\n"})
    github.open_issue(body)
    pull = github.open_pull(body="Fixes #1")
    return github.run_gate(pull), pull.report


@pytest.mark.parametrize(("seed", "form"), list(enumerate(FORMS)))
def test_a_scope_is_enforced_or_named(repo, github, seed, form):
    body, lines = body_around(FORMS[form][0], random.Random(seed))
    run, report = judge(repo, github, body)
    is_enforced = any(reason.endswith(":billing/pay.py") for reason in run.reasons)
    is_named = any(f"scope at line {line} of issue" in report for line in lines)
    assert is_enforced or is_named, body


def test_a_swallowed_block_is_named_with_its_line(repo, github):
    run, report = judge(repo, github, f"Look:\r\n\r\n<img src='a.png'>\r\n{FORMS['block'][0]}")
    assert run.reasons == []
    assert "scope_unread" in report and "scope at line 4 of issue" in report


def test_a_body_with_no_scope_gives_no_task(repo, github):
    body, _ = body_around("Do not change how it looks.", random.Random(5))
    run, report = judge(repo, github, body)
    assert run.reasons == []
    assert "issue-1" not in report
