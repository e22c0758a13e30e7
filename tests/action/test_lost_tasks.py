"""A task that has judged a pull request is missed when it goes."""

import math

import pytest

from scopegate.core.digest import digest
from tests.action.changes import POLICY, TASK, TASK_PATH, UNAPPROVED, line_to_paste
from tests.support.github_server import Fault

MISSING = ["task_missing"]
NO_TASK = "No task applies"
RULES = f"{POLICY}approve_by_review: true\n"
POSTED_RULES = f"{RULES}tasks_from_issues: true\n"
BLOCK = "```scopegate\nallowed_paths: [src/]\n```"


@pytest.fixture
def pull(repo, github):
    repo.begin(RULES, {"src/app.py": "timeout = 5\n"})
    repo.commit({"src/app.py": "timeout = 30\n"})
    return github.open_pull()


@pytest.fixture
def judged(repo, github, pull):
    """The pull request, once a run has judged it by a committed task that a review approved."""
    repo.commit({TASK_PATH: TASK})
    pull.review("maintainer")
    assert github.run_gate(pull).exit_code == 0
    assert len(github.api_calls) <= 10
    assert NO_TASK not in pull.report
    return pull


def memories(github):
    return [run for run in github.check_runs if run["name"] == "scopegate task"]


def drop_the_last_commits(repo, pull, count):
    before = pull.head_commit
    repo.git("reset", "-q", "--hard", f"HEAD~{count}")
    pull.force_pushed(before)


@pytest.mark.parametrize("by", ["comment", "review"])
def test_an_approved_loss_holds_until_another_task_is_lost(repo, github, judged, by):
    repo.commit({TASK_PATH: None})
    assert github.run_gate(judged).reasons == MISSING
    if by == "comment":
        judged.comment("maintainer", line_to_paste(judged))
    else:
        judged.review("maintainer")
    repo.commit({"src/more.py": "x = 1\n"})
    assert github.run_gate(judged).exit_code == 0
    assert NO_TASK in judged.report
    repo.commit({".scopegate/tasks/U.yml": "allowed_paths: [src/]\n"})
    assert github.run_gate(judged).reasons == ["contract_unapproved:U"]
    repo.commit({".scopegate/tasks/U.yml": None})
    assert github.run_gate(judged).reasons == MISSING


def test_a_force_push_hides_no_loss_even_after_a_run_with_no_verdict(repo, github, judged):
    repo.commit({TASK_PATH: "alowed_paths: [src/]\n"})
    assert github.run_gate(judged).exit_code == 2
    drop_the_last_commits(repo, judged, 2)
    assert github.run_gate(judged).reasons == MISSING


@pytest.mark.parametrize("unjudged", [1, 30])
def test_a_force_push_from_a_commit_that_had_no_run_hides_no_loss(repo, github, judged, unjudged):
    for number in range(unjudged):
        repo.commit({"src/app.py": f"timeout = {100 + number}\n"})
    drop_the_last_commits(repo, judged, unjudged + 1)
    assert github.run_gate(judged).reasons == MISSING
    repo.commit({"src/more.py": "x = 1\n"})
    assert github.run_gate(judged).reasons == MISSING


def test_force_pushes_with_no_task_cost_one_call_between_them(repo, github, pull):
    calls = []
    for number in range(8):
        github.calls.clear()
        assert github.run_gate(pull).exit_code == 0
        calls.append(len(github.api_calls))
        before = pull.head_commit
        repo.git("commit", "-q", "--amend", "-m", f"take {number}")
        pull.force_pushed(before)
    assert max(calls) <= calls[0] + 1 <= 10


def test_a_persons_branch_stays_judged_once_its_task_is_gone(repo, github, judged):
    repo.on_main({".scopegate/policy.yml": "applies_to: {branches: ['agent/**']}\n"})
    drop_the_last_commits(repo, judged, 1)
    assert github.run_gate(judged).reasons == MISSING


def test_approving_a_loss_does_not_waive_require_task(repo, github, judged):
    repo.on_main({".scopegate/policy.yml": f"{RULES}require_task: true\n"})
    repo.commit({TASK_PATH: None})
    assert github.run_gate(judged).reasons == MISSING
    judged.review("maintainer")
    assert github.run_gate(judged).reasons == MISSING


def test_widening_replanning_and_closing_are_no_loss(repo, github, judged):
    repo.commit({TASK_PATH: TASK.replace("[src/app.py]", "[src/]")})
    assert github.run_gate(judged).reasons == UNAPPROVED
    first = UNAPPROVED[0].partition(":")[2]
    replan = "allowed_paths: [src/]\nsupersedes: {}\n".format
    repo.commit({TASK_PATH: None, ".scopegate/tasks/U.yml": replan(first)})
    assert github.run_gate(judged).reasons == ["contract_unapproved:U"]
    repo.commit({".scopegate/tasks/U.yml": None, ".scopegate/tasks/V.yml": replan("U")})
    assert github.run_gate(judged).reasons == ["contract_unapproved:V"]
    assert repo.scopegate("start", "V").returncode == 0
    assert repo.scopegate("close").returncode == 0
    repo.commit({})
    assert github.run_gate(judged).reasons == ["contract_unapproved:V"]


def test_each_run_renews_the_memory(repo, github, judged):
    for change, reasons in (({"src/app.py": "timeout = 9\n"}, []), ({TASK_PATH: None}, MISSING)):
        repo.commit(change)
        for _ in range(2):
            expiring = memories(github)
            assert github.run_gate(judged).reasons == reasons
            for run in expiring:
                github.check_runs.remove(run)
    assert github.run_gate(judged).reasons == MISSING


def test_a_committed_task_judges_where_nothing_can_be_recorded(repo, github, pull):
    github.may_write.remove("checks")
    repo.commit({TASK_PATH: TASK})
    assert github.run_gate(pull).reasons == UNAPPROVED
    pull.review("maintainer")
    assert github.run_gate(pull).exit_code == 0
    assert "could not be recorded" in pull.report


@pytest.mark.parametrize("rules", [POLICY, POSTED_RULES], ids=["plain", "posted tasks"])
def test_a_change_with_no_task_passes_where_checks_cannot_be_read(repo, github, rules):
    repo.begin(rules)
    repo.commit({"src/app.py": "timeout = 30\n"})
    github.is_private = True
    github.may_write.remove("checks")
    pull = github.open_pull()
    assert github.run_gate(pull).exit_code == 0
    assert "Earlier runs could not be read" in pull.report


def test_an_outage_hides_no_loss(repo, github, judged):
    repo.commit({TASK_PATH: None})
    github.inject(Fault(on="/graphql", times=math.inf))
    assert github.run_gate(judged, env={"SCOPEGATE_TIMEOUT": "1"}).reasons == ["github_error"]


def test_an_older_releases_memory_and_its_approved_digest_count(repo, github, pull):
    repo.on_main({".scopegate/policy.yml": POSTED_RULES})
    stored = f"{pull.number} task 7 2024-01-01T00:01:00Z"
    run = {"name": "scopegate task", "head_sha": pull.head_commit, "external_id": stored}
    github.check_runs.append({"started_at": github.tick(), **run})
    assert github.run_gate(pull).reasons == MISSING
    details = ["and no posted task applies now", "it was for issue #7"]
    content = [("src/app.py", "", "100644", repo.git("rev-parse", "HEAD:src/app.py").strip())]
    older = digest(["task_missing", [("", details)], content, None])
    pull.comment("maintainer", f"/scopegate approve {older}")
    assert github.run_gate(pull).exit_code == 0


@pytest.mark.parametrize(
    ("body", "comment", "reasons"),
    [
        ("### Do not touch\n\n- `src/old/`\n", "Thanks.", MISSING),
        ("### Do not touch\n\n- `src/old/`\n", BLOCK, MISSING),
        ("### Files to change\n\n- `src/app.py`\n", "Thanks.", []),
    ],
    ids=["a ban", "a ban beside a task", "a guess"],
)
def test_which_lists_are_missed(repo, github, pull, body, comment, reasons):
    repo.on_main({".scopegate/policy.yml": POSTED_RULES})
    issue = github.open_issue(body)
    issue.comment("maintainer", comment)
    pull.rewrite("author", f"Fixes #{issue.number}")
    assert github.run_gate(pull).exit_code == 0
    issue.rewrite("author", "It is slow.")
    assert github.run_gate(pull).reasons == reasons


def test_the_first_lines_say_that_no_task_applies(repo, github, pull):
    assert NO_TASK in "".join(github.run_gate(pull).summary.splitlines()[:3])
    assert NO_TASK in "".join(repo.scopegate("check").stdout.splitlines()[:3])
    assert memories(github) == []
    repo.on_main({".scopegate/policy.yml": "applies_to: {branches: ['agent/**']}\n"})
    assert NO_TASK not in github.run_gate(pull).summary


def ban(path):
    return f"### Do not touch\n\n- `{path}`\n"


@pytest.mark.parametrize("cure", ["the same ban", "the same ban beside a task", "an approval"])
def test_no_other_post_stands_in_for_a_lost_ban(repo, github, pull, cure):
    repo.on_main({".scopegate/policy.yml": POSTED_RULES})
    issue = github.open_issue(ban("deploy/"))
    comment = issue.comment("maintainer", ban("billing/"))
    pull.rewrite("author", f"Fixes #{issue.number}")
    assert github.run_gate(pull).exit_code == 0
    issue.comments.remove(comment)
    assert github.run_gate(pull).reasons == MISSING
    issue.rewrite("maintainer", ban("infra/"))
    for other in (ban("docs/"), BLOCK):
        pull.comment("maintainer", other)
        assert github.run_gate(pull).reasons == MISSING
    cures = {
        "the same ban": ban("billing/"),
        "the same ban beside a task": f"### Allowed paths\n\n- `src/`\n\n{ban('billing/')}",
        "an approval": line_to_paste(pull),
    }
    pull.comment("maintainer", cures[cure])
    assert github.run_gate(pull).exit_code == 0


def test_an_edit_to_a_ban_is_no_loss(repo, github, pull):
    repo.on_main({".scopegate/policy.yml": POSTED_RULES})
    issue = github.open_issue(ban("deploy/"))
    pull.rewrite("author", f"Fixes #{issue.number}")
    task = "### Allowed paths\n\n- `src/`\n\n"
    assert github.run_gate(pull).exit_code == 0
    for body in (ban("infra/"), task + ban("infra/"), task + ban("docs/"), task):
        issue.rewrite("maintainer", body)
        assert github.run_gate(pull).exit_code == 0


def test_a_ban_that_was_stored_with_only_its_time_is_read(repo, github, pull):
    repo.on_main({".scopegate/policy.yml": POSTED_RULES})
    comment = pull.comment("maintainer", ban("deploy/"))
    stored = f"{pull.number} task ban-0 {comment['created_at']}"
    run = {"name": "scopegate task", "head_sha": pull.head_commit, "external_id": stored}
    github.check_runs.append({"started_at": github.tick(), **run})
    pull.comments.remove(comment)
    assert github.run_gate(pull).reasons == MISSING
    pull.comments.append(comment)
    assert github.run_gate(pull).exit_code == 0


def test_a_ban_that_is_moved_into_the_tasks_text_is_no_loss(repo, github, pull):
    repo.on_main({".scopegate/policy.yml": POSTED_RULES})
    issue = github.open_issue("### Allowed paths\n\n- `src/`\n\n")
    comment = issue.comment("maintainer", ban("billing/"))
    pull.rewrite("author", f"Fixes #{issue.number}")
    assert github.run_gate(pull).exit_code == 0
    issue.rewrite("maintainer", issue.body + ban("billing/"))
    issue.comments.remove(comment)
    assert github.run_gate(pull).exit_code == 0
