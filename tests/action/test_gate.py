"""An ordinary pull request, from the event to the exit code, the check run and the outputs."""

import json

import pytest

from tests.action.changes import CREEP, CREEP_REASONS, POLICY, TASK
from tests.support.github import LoopbackGitHub
from tests.support.github_runner import prepare_job
from tests.support.github_server import Fault
from tests.support.scratch import Scratch, log_text


def test_a_change_in_scope_passes_and_leaves_the_workspace_empty(github, pull):
    run = github.run_gate(pull)
    assert run.exit_code == 0, run.log
    assert run.outputs == {"allowed": "true", "state": "allowed", "reasons": "[]"}
    (check,) = github.check_runs
    assert (check["name"], check["conclusion"]) == ("scopegate report", "success")
    assert check["head_sha"] == pull.head_commit
    assert run.workflow_commands == []
    assert list(run.workspace.iterdir()) == []
    assert len(github.api_calls) <= 7


@pytest.mark.parametrize("event_name", ["pull_request", "pull_request_target"])
def test_a_change_that_creeps_is_blocked_everywhere(github, blocked_pull, event_name):
    run = github.run_gate(blocked_pull, event_name=event_name)
    assert (run.exit_code, run.reasons) == (1, CREEP_REASONS)
    assert (run.outputs["allowed"], run.outputs["state"]) == ("false", "blocked")
    (check,) = github.check_runs
    assert check["conclusion"] == "failure"
    assert [(a["path"], a["annotation_level"]) for a in check["annotations"]] == [
        ("billing/pay.py", "failure")
    ]
    for text in (run.log, run.summary, check["output"]["summary"], blocked_pull.report):
        assert "billing/pay.py" in text
    headline, on_the_file = run.workflow_commands  # seen even where GitHub hides the check run
    assert headline == "::error title=scopegate::Blocked: path_forbidden"
    assert on_the_file.startswith("::error title=path_forbidden,file=billing/pay.py,line=1::")


def test_the_report_file_holds_what_the_command_line_reports(repo, github, blocked_pull):
    run = github.run_gate(blocked_pull, {"report-file": "out/r.json", "sarif-file": "r.sarif"})
    local = repo.check("--base", "main", "--head", "work")
    assert json.loads((run.workspace / "out/r.json").read_text()) == local
    sarif = json.loads((run.workspace / "r.sarif").read_text())
    assert [result["ruleId"] for result in sarif["runs"][0]["results"]] == ["path_forbidden"]


def test_a_change_cannot_loosen_the_policy_or_zero_its_line_count(repo, github, pull):
    loosened = {".scopegate/policy.yml": "max_diff_lines: 9999\n", "src/.gitattributes": "* -diff"}
    repo.commit({**loosened, "src/big.py": "x\n" * 200})
    reasons = github.run_gate(pull).reasons
    assert reasons == ["path_protected:.scopegate/policy.yml", "max_diff_lines_exceeded"]


def test_rules_come_from_the_live_tip_and_its_changes_are_not_blamed(repo, github, pull):
    event = pull.event()
    repo.on_main({**CREEP, ".scopegate/policy.yml": POLICY.replace("100", "1")})
    assert github.run_action("pull_request", event).reasons == ["max_diff_lines_exceeded"]


def test_observe_mode_reports_a_block_and_passes(github, blocked_pull):
    run = github.run_gate(blocked_pull, {"mode": "observe"})
    assert (run.exit_code, run.outputs["allowed"], run.reasons) == (0, "false", CREEP_REASONS)
    assert github.check_runs[0]["conclusion"] == "neutral"
    assert "Observe mode" in blocked_pull.report
    assert "scopegate: would be blocked by" in blocked_pull.report
    assert github.check_runs[0]["output"]["title"].startswith("Would be blocked: ")
    assert not any(line.startswith("::error") for line in run.workflow_commands)


@pytest.mark.parametrize("mode", ["enforce", "observe"])
def test_a_broken_policy_is_never_a_pass(repo, github, pull, mode):
    repo.on_main({".scopegate/policy.yml": "max_diff_lines: 5\nforbiden_paths: [a]\n"})
    run = github.run_gate(pull, {"mode": mode})
    assert (run.exit_code, run.outputs["state"], run.reasons) == (2, "error", ["contract_invalid"])
    assert ".scopegate/policy.yml:2" in run.log
    assert "forbidden_paths" in pull.report
    assert github.check_runs[0]["conclusion"] == "failure"


def test_a_forks_read_only_token_keeps_the_verdict(github, blocked_pull):
    github.may_write.clear()
    run = github.run_gate(blocked_pull, event_name="pull_request")
    assert (run.exit_code, run.reasons) == (1, CREEP_REASONS)
    assert "billing/pay.py" in run.summary
    assert "The check run was not posted" in run.log
    assert "The comment was not updated" in run.log
    assert "::error title=path_forbidden,file=billing/pay.py,line=1::" in run.log
    assert [call.status for call in github.api_calls].count(403) == 2


def test_a_run_judges_its_own_commit_and_leaves_a_newer_heads_comment(repo, github, blocked_pull):
    old_event, old_head = blocked_pull.event(), blocked_pull.head_commit
    repo.commit({"billing/pay.py": "fee = 1\n"})
    assert github.run_gate(blocked_pull).exit_code == 0
    comment = blocked_pull.report
    assert github.run_action("pull_request", old_event).reasons == CREEP_REASONS
    assert github.check_runs[-1]["head_sha"] == old_head
    assert blocked_pull.report == comment


def test_a_push_during_the_run_leaves_the_comment_alone(repo, github, pull):
    github.inject(Fault(None, on="POST .*/check-runs", meanwhile=lambda: repo.commit(CREEP)))
    assert github.run_gate(pull).exit_code == 0
    assert pull.comments == []


def test_enterprise_servers_base_path_is_kept(github, blocked_pull):
    github.api_path = "/api/v3"
    github.token_login = "gate-app[bot]"
    assert [github.run_gate(blocked_pull).exit_code for _ in range(2)] == [1, 1]
    assert "billing/pay.py" in blocked_pull.report
    assert "/api/graphql" in {call.path for call in github.api_calls}
    assert {call.status for call in github.api_calls} == {200, 201}


def test_a_sha256_repository(tmp_path):
    repo = Scratch.create(tmp_path, "--object-format=sha256")
    repo.begin(POLICY)
    repo.commit(CREEP)
    with LoopbackGitHub(repo) as github:
        assert github.run_gate(github.open_pull()).reasons == CREEP_REASONS


def test_contract_task_context_and_log_inputs(repo, github, pull, tmp_path):
    repo.on_main(
        {
            "ci/limits.yml": TASK + "context_id: orders\nallowed_commands: [pytest]\n",
            ".scopegate/approved/tiny.yml": TASK + "max_diff_lines: 1\n",
        }
    )
    (tmp_path / "first.txt").write_text("pytest\n")
    (tmp_path / "second.jsonl").write_text(log_text("make clean"))
    logs = f"{tmp_path}/first.txt\n../../second.jsonl\n"
    inputs = {"contract": "ci/limits.yml", "task": "tiny", "context": "other", "command-log": logs}
    assert github.run_gate(pull, inputs).reasons == [
        "context_id_mismatch",
        "max_diff_lines_exceeded",
        "command_not_allowed:make clean",
    ]


def test_sarif_names_a_line_of_the_head_commit_after_the_base_has_moved(repo, github):
    repo.begin(POLICY, {"billing/pay.py": "1\n2\n3\n4\n"})
    repo.commit({"billing/pay.py": "1\n2\n3\nfour\n"})
    repo.on_main({"billing/pay.py": "0\n1\n2\n3\n4\n"})
    run = github.run_gate(github.open_pull(), {"sarif-file": "r.sarif"})
    (result,) = json.loads((run.workspace / "r.sarif").read_text())["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["region"] == {"startLine": 4}


def test_every_line_of_a_path_input_is_found_where_the_container_has_it(github, pull):
    temp, workspace = "/srv/work/_temp", f"/srv/work/x/{github.repository.partition('/')[2]}"
    inputs = {
        "command-log": f"first.txt\n{temp}/second.txt\n{workspace}/third.txt",
        "contract": f"{temp}/limits.yml",
    }
    job = prepare_job(github, "pull_request_target", pull.event(), inputs)
    mounted = job.folder / "runner_temp"
    mounted.mkdir(exist_ok=True)
    job.env.update(RUNNER_WORKSPACE="/srv/work/x", RUNNER_TEMP=str(mounted))
    job.env.update(GITHUB_WORKSPACE=str(job.folder / "workspace"))
    (mounted / "limits.yml").write_text(TASK + "allowed_commands: [pytest]\n")
    for log in ("workspace/first", "runner_temp/second", "workspace/third"):
        (job.folder / f"{log}.txt").write_text(f"make {log}\n")
    assert sorted(job.run().reasons) == [
        "command_not_allowed:make runner_temp/second",
        "command_not_allowed:make workspace/first",
        "command_not_allowed:make workspace/third",
    ]


@pytest.mark.parametrize(
    ("branch", "author", "exit_code"),
    [
        ("devin/1700000000-fix", "someone", 1),
        ("jules-123-abc", "someone", 1),
        ("fix", "devin-ai-integration[bot]", 1),
        ("fix", "google-labs-jules[bot]", 1),
        ("fix", "Copilot", 1),
        ("fix", "someone", 0),
    ],
)
def test_the_policy_that_init_writes_judges_every_agent(repo, github, branch, author, exit_code):
    repo.commit({"src/app.py": "timeout = 5\n"})
    assert repo.scopegate("init", "--source", "acme/scopegate").returncode == 0
    repo.commit()
    repo.git("switch", "-qc", branch)
    repo.commit({"server.pem": "key\n"})
    pull = github.open_pull(branch, author=author)
    assert github.run_gate(pull).exit_code == exit_code
    repo.commit(message="Go on\n\nAgent-Logs-Url: https://example.test/1")
    assert github.run_gate(pull).reasons == ["path_forbidden:server.pem"]


def test_a_persons_change_is_not_judged_until_an_agent_commits_to_it(repo, github):
    repo.begin(POLICY + "applies_to: {branches: ['agent/*']}")
    repo.commit(CREEP)
    pull = github.open_pull()
    assert github.run_gate(pull).exit_code == 0
    assert github.check_runs[-1]["output"]["title"] == "Allowed, not judged"
    repo.commit(message="fix\n\nAgent-Logs-Url: https://example.test/1")
    repo.commit()
    run = github.run_gate(pull)
    assert run.reasons == CREEP_REASONS
    assert "Agent-Logs-Url" in run.summary
