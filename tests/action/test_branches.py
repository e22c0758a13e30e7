"""Which commits are compared, and whose rules judge: queues, retargets, stacks, standing tasks."""

import pytest

from tests.action.changes import CREEP, CREEP_REASONS, POLICY, example_files

LOOSE = {".scopegate/policy.yml": "max_diff_lines: 9999\n"}


def branch(repo, name, start, files):
    repo.git("switch", "-q", "-c", name, start)
    return repo.commit(files)


def test_the_queue_judges_each_pull_request_and_never_the_batch(repo, github, pull):
    branch(repo, "ahead", "main", CREEP)
    ahead = github.open_pull("ahead")
    repo.git("switch", "-q", "-c", "batch")
    repo.git("merge", "-q", "--no-edit", "work")
    batch = github.tip("batch")
    assert github.run_action("merge_group", pull.queue_event(batch)).exit_code == 0
    assert github.run_action("merge_group", ahead.queue_event(batch)).reasons == CREEP_REASONS
    assert [check["head_sha"] for check in github.check_runs] == [batch, batch]


@pytest.mark.parametrize(
    "name", ["main/batch-7", f"main/pr-99-{'a' * 40}", f"release/1/pr-1-{'a' * 40}"]
)
def test_a_queued_pull_request_that_cannot_be_identified(github, pull, name):
    group = {"head_sha": pull.head_commit, "head_ref": f"refs/heads/gh-readonly-queue/{name}"}
    run = github.run_action("merge_group", {"merge_group": group})
    assert (run.exit_code, run.reasons) == (2, ["github_error"])


@pytest.mark.parametrize("old_base_remains", [True, False])
def test_a_retarget_is_judged_by_the_live_base(repo, github, blocked_pull, old_base_remains):
    branch(repo, "sandbox", "main", LOOSE)
    blocked_pull.base = "sandbox"
    stale_event = blocked_pull.event()
    assert github.run_action("pull_request_target", stale_event).exit_code == 0
    blocked_pull.base = "main"
    if not old_base_remains:
        repo.git("switch", "-q", "main")
        repo.git("branch", "-D", "sandbox")
    assert github.run_action("pull_request_target", stale_event).reasons == CREEP_REASONS


@pytest.mark.parametrize("github_knows", [True, False])
def test_a_stack_is_diffed_by_layer_and_judged_by_its_target(repo, github, pull, github_knows):
    repo.commit({**LOOSE, "docs/lower.md": "out of scope, in the layer below\n"})
    branch(repo, "stack/middle", "work", {"src/middle.py": "x\n"})
    branch(repo, "stack/top", "stack/middle", CREEP)
    top = github.open_pull("stack/top", "stack/middle")
    if github_knows:
        top.stack_base = "main"
    else:
        github.open_pull("stack/middle", "work")
    assert github.run_gate(top).reasons == CREEP_REASONS


def test_a_protected_base_keeps_its_own_rules(repo, github, pull):
    branch(repo, "release/1", "main", {".scopegate/policy.yml": "allowed_paths: [docs/]\n"})
    github.protected_branches.add("release/1")
    github.open_pull("release/1", "main", author="stranger")
    pull.base = "release/1"
    assert github.run_gate(pull).reasons == ["path_out_of_scope:src/app.py"]


@pytest.mark.parametrize(
    ("rule", "reasons"),
    [("required_signatures", CREEP_REASONS), ("pull_request", []), ("update", [])],
)
def test_a_ruleset_gives_a_base_its_own_rules_only_if_it_stops_pushes(
    repo, github, pull, rule, reasons
):
    repo.commit(LOOSE)
    branch(repo, "top", "work", CREEP)
    github.rules["work"] = [{"type": "non_fast_forward"}] * 100 + [{"type": rule}]
    assert github.run_gate(github.open_pull("top", "work")).reasons == reasons


def test_pull_requests_that_target_each_other(repo, github, pull):
    branch(repo, "other", "main", {"src/other.py": "x\n"})
    pull.base = "other"
    github.open_pull("other", "work")
    run = github.run_gate(pull)
    assert run.exit_code == 2
    assert "loop" in run.log


def test_a_base_with_no_policy_takes_the_default_branchs(repo, github):
    repo.begin(files={"README.md": "old\n"}, branch="old-release")
    repo.on_main({".scopegate/policy.yml": POLICY})
    branch(repo, "work", "old-release", CREEP)
    assert github.run_gate(github.open_pull(base="old-release")).reasons == CREEP_REASONS


def test_a_tag_named_like_the_base_is_not_the_base(repo, github, blocked_pull):
    repo.git("tag", "main", "work")
    assert github.run_gate(blocked_pull).reasons == CREEP_REASONS


def test_dependabot_works_under_the_standing_task_example(repo, github):
    manifest = '{"dependencies": {"left-pad": "%s"}}\n'
    files = {**example_files("standing-task"), "package.json": manifest % "1.0.0"}
    repo.begin(files=files, branch="dependabot/npm_and_yarn/left-pad-1.3.0")
    repo.commit({"package.json": manifest % "1.3.0", "package-lock.json": "{}\n" * 500})
    bump = github.open_pull("dependabot/npm_and_yarn/left-pad-1.3.0", author="dependabot[bot]")
    assert github.run_gate(bump).exit_code == 0
    repo.git("branch", "by-hand")
    assert github.run_gate(github.open_pull("by-hand")).reasons == ["task_missing"]
    repo.commit({"src/app.js": "x\n"})
    assert github.run_gate(bump).reasons == ["path_forbidden:src/app.js"]


def test_a_person_is_outside_the_applies_to_example(repo, github):
    repo.begin(files=example_files("applies-to"))
    repo.commit({"docs/guide.md": "x\n", ".github/workflows/ci.yml": "on: push\n"})
    repo.git("branch", "claude/guide")
    persons = github.open_pull(author="maintainer")
    assert github.run_gate(persons).exit_code == 0
    for agents in (github.open_pull(author="Copilot"), github.open_pull("claude/guide")):
        assert "path_out_of_scope:docs/guide.md" in github.run_gate(agents).reasons
    repo.commit({".github/workflows/scopegate.yml": "on: push\n"})
    assert github.run_gate(persons).reasons == ["path_protected:.github/workflows/scopegate.yml"]
