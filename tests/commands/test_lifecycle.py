import json

import pytest

from scopegate.contract.load import load_contract
from tests.support.agent import TASK, TASK_FILE, begin_task, state_of


def task_in(repo, path):
    return load_contract((repo.path / path).read_bytes(), path, "task")


def test_new_drafts_a_complete_task_and_overwrites_nothing(repo):
    base = repo.begin("required_fields: [forbidden_paths, rollback_plan]\nmax_diff_lines: 50")
    goal = "Fix: 'quotes' #1 订单 " + "long " * 40
    flags = ["--goal", goal, "--allow", "*.py", "--command", "pytest *", "--pin"]
    assert repo.scopegate("new", "007", *flags).returncode == 0
    task = task_in(repo, ".scopegate/tasks/007.yml")
    assert (task.id, task.goal, task.source_commit, task.max_diff_lines) == (
        "007",
        goal.strip(),
        base,
        50,
    )
    assert "@read-only" in task.stated["allowed_commands"]
    assert state_of(repo) == ("007", "PLANNED")
    assert repo.scopegate("new", "007", *flags).returncode == 1
    repo.scopegate("start", "007")
    assert repo.check()["findings"] == []


@pytest.mark.parametrize("flags", [["../up", "--allow", "a"], ["--allow", "**.py"]])
def test_a_bad_draft_is_not_written(repo, flags):
    repo.begin()
    assert repo.scopegate("new", "--goal", "x", *flags).returncode != 0
    assert repo.git("status", "--porcelain") == ""


def test_verify_runs_acceptance_only_once_the_rest_is_clear(repo):
    begin_task(repo, TASK + "acceptance_criteria: ['cat app/ok && echo \"a b\"']")
    repo.write({"stray": ""})
    assert "nothing was run" in repo.scopegate("verify").stderr
    repo.write({"stray": None})
    failed = json.loads(repo.scopegate("verify", "--format", "json").stdout)
    assert failed["reasons"] == ['acceptance_failed:cat app/ok && echo "a b"']
    assert state_of(repo) == ("T", "BLOCKED_BUDGET")
    repo.write({"app/ok": ""})
    assert repo.scopegate("verify", cwd="docs").returncode == 0
    assert state_of(repo) == ("T", "READY_VERIFY")
    assert repo.check()["notes"] == []


def test_unsealed_records_are_pointed_out(repo):
    agent = begin_task(repo)
    assert "No hook has fired" in repo.scopegate("status").stdout
    agent.asks("ls")
    for command in ("status", "check"):
        assert "2 unsealed records" in repo.scopegate(command).stdout
    repo.scopegate("seal")
    said = repo.scopegate("status").stdout
    assert ("unsealed" in said, "through claude" in said) == (False, True)


def test_an_edit_counts_once_a_person_starts_again(repo):
    begin_task(repo)
    repo.write({TASK_FILE: "# only a comment\n" + TASK})
    assert repo.check()["reasons"] == []
    repo.write({TASK_FILE: "allowed_paths: '**'", "b": ""})
    assert repo.check()["reasons"] == ["contract_modified:T", "path_out_of_scope:b"]
    repo.scopegate("start", "T")
    assert repo.check()["reasons"] == []


def test_closing_keeps_the_frozen_text_and_the_edits(repo):
    agent = begin_task(repo)
    repo.write({TASK_FILE: "allowed_paths: '**'"})
    kept = repo.scopegate("close").stdout.partition("kept as ")[2].splitlines()[0]
    assert (repo.path / kept).read_text() == "allowed_paths: '**'"
    assert (repo.path / ".scopegate/closed/T/contract.yml").read_text() == TASK
    assert state_of(repo) == ("T", "CLOSED")
    assert not agent.bash("git commit -qm Close")
    assert repo.check("--head", "HEAD")["reasons"] == []
    assert repo.scopegate("close").returncode == 1
    assert repo.clone("copy").check()["reasons"] == ["contract_unapproved:T"]


def test_replan_works_in_a_fresh_clone(repo):
    begin_task(repo).asks("sh a")
    repo.scopegate("seal")
    repo.commit({"b": ""})
    clone = repo.clone("copy")
    assert "path_out_of_scope:b" in clone.scopegate("replan", "U", "--owner", "lead").stdout
    old, new = (task_in(clone, f".scopegate/{p}") for p in ("closed/T/contract.yml", "tasks/U.yml"))
    assert new.stated == {**old.stated, "id": "U", "supersedes": "T", "owner": "lead"}
    assert clone.check()["reasons"] == ["contract_unapproved:U", "path_out_of_scope:b"]


def test_work_on_the_base_branch_is_measured_from_the_start(repo):
    repo.commit({".scopegate/policy.yml": "goal: x"})
    repo.write({"../elsewhere.json": '{"allowed_files": ["app"]}'})
    repo.scopegate("start", "../elsewhere.json")
    repo.scopegate("seal")
    repo.commit({"b": ""})
    assert repo.check()["reasons"] == ["path_out_of_scope:b"]
    assert (repo.path / ".scopegate/tasks/elsewhere.json").exists()


def test_start_remembers_its_base(repo):
    repo.begin("goal: x", branch="release")
    repo.commit({"b": ""})
    repo.git("switch", "-qc", "work")
    repo.write({TASK_FILE: TASK})
    repo.scopegate("start", "T", "--base", "release")
    assert repo.check()["reasons"] == []


def test_what_start_refuses(repo):
    plan = '[{"id": "T", "status": "in_progress"}, {"id": "U", "status": "todo"}]'
    repo.commit({"plan.json": plan, ".scopegate/closed/C/contract.yml": TASK})
    begin_task(repo, policy="feature_list: plan.json").asks("sh a")
    repo.write(
        {"../C.yml": TASK, "../U.yml": TASK, "plan.json": plan.replace("todo", "in_progress")}
    )
    refusals = {
        "X": "task_missing",
        "../C.yml": "task_closed",
        "../U.yml": "under way",
        "T": "feature_multiple",
    }
    for name, says in refusals.items():
        done = repo.scopegate("start", name)
        assert (done.returncode, says in done.stderr) == (1, True), done.stderr


def test_a_merged_run_is_not_charged_to_the_branchs_next_change(repo):
    agent = begin_task(repo, None, "max_commands: 1")
    agent.asks("sh a")
    repo.scopegate("seal")
    repo.commit()
    repo.git("branch", "-f", "main")
    assert not agent.asks("sh b")
    repo.scopegate("seal")
    report = repo.check()
    assert (report["reasons"], report["observation"]["commands"]) == ([], ["sh b"])


def test_a_push_of_the_base_branch_hides_nothing(repo):
    repo.commit({".scopegate/policy.yml": "goal: x"})
    repo.git("config", "receive.denyCurrentBranch", "ignore")
    clone = repo.clone("copy")
    clone.write({TASK_FILE: "allowed_paths: app", ".scopegate/tasks/U.yml": "allowed_paths: app"})
    assert "also brings .scopegate/tasks/U.yml" in clone.scopegate("start", "T").stdout
    (clone.path / ".scopegate/tasks/U.yml").unlink()
    clone.commit({"b": ""})
    clone.git("push", "-q")
    clone.scopegate("start", "T")
    assert clone.check()["reasons"] == ["path_out_of_scope:b"]


def test_start_does_not_guess_a_base(repo):
    repo.begin("goal: x")
    repo.git("branch", "-m", "main", "production")
    repo.write({TASK_FILE: TASK})
    assert "--base" in repo.scopegate("start", "T").stderr


def test_a_stale_local_base_blames_nothing_on_the_change(repo):
    repo.commit({".scopegate/policy.yml": "goal: x"})
    clone = repo.clone("copy")
    clone.git("switch", "-qc", "work")
    clone.write({TASK_FILE: TASK})
    clone.scopegate("start", "T", "--base", "main")
    repo.commit({"a-teammates": ""})
    clone.git("pull", "-q", "--rebase", "origin", "main")
    assert clone.check()["reasons"] == []
