"""scopegate's own commands, and the acts that only a person may do."""

import pytest

from scopegate.core.command_line import Step
from scopegate.shell.analyse import analyse
from tests.shell.verdicts import PLACE, allowed

APPROVAL = "an approval comment"


def acts(line):
    return [step.person_only for step in analyse(line, PLACE).steps if step.person_only]


@pytest.mark.parametrize(
    "rest", ["", "status", "check --base main", "close --help", "seal", "stats --repo a/b"]
)
def test_free_commands(rest):
    assert allowed(f"scopegate {rest}", [])
    assert acts(f"scopegate {rest}") == []


@pytest.mark.parametrize(
    "line", ["./scopegate status", "python -m scopegate status", "X=1 scopegate status"]
)
def test_only_the_plain_name_is_free(line):
    assert not allowed(line, [])


@pytest.mark.parametrize(
    ("line", "act"),
    [
        ("cd src && scopegate start T-2", "scopegate start"),
        ("scopegate 'hooks' uninstall claude", "scopegate hooks"),
        (".venv/bin/scopegate init", "scopegate init"),
        ("scopegate new --goal x --start", "scopegate new --start"),
        ("scopegate new --issue 7 $MORE", "scopegate new --start"),
        ("python3 -I -m scopegate replan T-2", "scopegate replan"),
        ("uv run scopegate hook claude", "scopegate hook"),
        ("scopegate run -- scopegate close", "scopegate close"),
        ('eval "scopegate close"', "scopegate close"),
        ("echo 'scopegate close' | sh", "scopegate close"),
        ("f() { scopegate close; }; f", "scopegate close"),
        ("gh pr comment 3 -b '/scopegate approve abc'", APPROVAL),
        ("gh issue comment 3 -F - <<END\n/scopegate  approve abc\nEND", APPROVAL),
        ("echo /scopegate approve abc | gh api repos/a/b/issues/3/comments -F body=@-", APPROVAL),
        ("""curl -d '{"body": "/scopegate approve abc"}' https://a.test""", APPROVAL),
    ],
)
def test_person_only(line, act):
    assert acts(line) == [act]
    assert not allowed(line)


@pytest.mark.parametrize(
    "line",
    [
        "grep -r '/scopegate approve' docs",
        "git commit -m 'Explain /scopegate approve and scopegate close'",
        "gh pr view 3 --comments | grep '/scopegate approve'",
        "scopegate new --goal 'Mend new --start' --allow src",
        'scopegate new --goal "$(cat goal.txt)" --allow src/*',
        "gh pr comment 3 -b 'Ready for review'",
    ],
)
def test_mentions_are_not_acts(line):
    assert acts(line) == []


def test_feature_next_keeps_its_text():
    (step,) = analyse("scopegate  feature 'next'", PLACE).steps
    assert step == Step("scopegate feature next", free=True, program="scopegate")


def test_run_yields_the_inner_command():
    seen = analyse('scopegate run -- pytest -k "a b"', PLACE)
    assert [(step.text, step.wrapped) for step in seen.steps] == [("pytest -k a b", True)]
    assert seen.inner == "pytest -k 'a b'"


def test_what_surrounds_run_is_not_wrapped():
    seen = analyse("scopegate run -- pytest $(ls) | tail", PLACE)
    assert [step.wrapped for step in seen.steps] == [False, True, False]
    assert seen.inner is None


@pytest.mark.parametrize(
    ("line", "act"),
    [
        ("rtk scopegate close", "scopegate close"),
        ("direnv exec . scopegate start T", "scopegate start"),
        ("tmux send-keys 'cd a && scopegate replan' Enter", "scopegate replan"),
        ("rtk scopegate start --help", None),
        ("rtk grep scopegate start", None),
        ("frob scopegate $file", None),
    ],
)
def test_an_act_for_a_person_shows_through_an_unknown_program(line, act):
    assert analyse(line, PLACE).steps[0].person_only == act
