"""A folder's own policy, through each way of asking."""

import json

import pytest

from tests.support.agent import Agent

ROOT = 'folder_policies: ["teams/*", billing]\nuncounted_paths: ["**/*.lock"]\n'
OWN = "teams/pay/.scopegate/policy.yml"


def begin(repo, own, root=ROOT, files=None):
    repo.begin(root, {OWN: own, "teams/pay/old.py": "a\n" * 9, **(files or {})})


@pytest.mark.parametrize(
    ("own", "touched", "reasons"),
    [
        ("forbidden_paths: old.py", "teams/web/old.py old.py teams/payroll/old.py", []),
        ("forbidden_paths: old.py", "teams/pay/a/old.py", ["path_forbidden:teams/pay/a/old.py"]),
        ("forbidden_paths: /old.py", "teams/pay/a/old.py", []),
        ("forbidden_paths: old.py", "Teams/PAY/old.py", ["path_forbidden:Teams/PAY/old.py"]),
        (
            "forbidden_paths: ['**', '!a']",
            "teams/pay/a teams/pay/b",
            ["path_forbidden:teams/pay/b"],
        ),
        ("allowed_paths: src", "README.md teams/pay/src/a", []),
        ("allowed_paths: src", "teams/pay/a", ["path_out_of_scope:teams/pay/a"]),
        ("max_files_changed: 1", "a b teams/pay/a teams/pay/x.lock", []),
        ("max_files_changed: 1", "teams/pay/a teams/pay/b", ["max_files_changed_exceeded"]),
        ("approvals_required: new_dependency", "requirements.txt", []),
        (
            "approvals_required: new_dependency",
            "teams/pay/requirements.txt",
            ["approval_required:new_dependency"],
        ),
    ],
)
def test_it_rules_its_part_of_the_change(repo, own, touched, reasons):
    begin(repo, own)
    repo.commit(dict.fromkeys(touched.split(), "flask\n"))
    report = repo.check()
    assert report["reasons"] == reasons
    assert all(OWN in str(finding) for finding in report["findings"])


def test_moving_a_file_out_is_part_of_its_change(repo):
    begin(repo, "forbidden_paths: old.py")
    repo.git("mv", "teams/pay", "elsewhere")
    reasons = repo.check()["reasons"]
    assert reasons == ["path_forbidden:teams/pay/old.py", f"path_protected:{OWN}"]


def test_the_roots_leave_to_slip_does_not_reach_it(repo):
    begin(repo, "allowed_paths: src", ROOT + "violation_budget: 5\nviolation_severity: warning")
    repo.write({"teams/pay/a": ""})
    assert repo.check()["reasons"] == ["path_out_of_scope:teams/pay/a"]


def test_a_new_one_is_protected_even_from_people_and_must_load(repo):
    new = "billing/.scopegate/policy.yml"
    begin(repo, "max_diff_lines: 9", ROOT + "applies_to: {branches: agent/*}")
    repo.commit({new: "max_diff_lines: 5", "docs/.scopegate/policy.yml": "x"})
    assert repo.check()["reasons"] == [f"path_protected:{new}"]
    assert "max_diff_lines" in repo.scopegate("check").stdout
    repo.commit({new: "require_task: true"})
    assert f"{new}:1" in repo.scopegate("check").stdout
    assert repo.check()["reasons"] == ["contract_invalid"]


@pytest.mark.parametrize(
    "own",
    [
        "forbidden_commands: rm",
        "id: x",
        "extends: a/b@c",
        "approvals_required: {name: a, commands: b}",
    ],
)
def test_a_broken_one_stops_only_its_folder_and_can_be_repaired(repo, own):
    begin(repo, own)
    assert f"{OWN}:1" in repo.scopegate("doctor").stdout
    repo.commit({"teams/web/a": ""})
    assert repo.check()["reasons"] == []
    repo.commit({OWN: "max_diff_lines: 9"})
    assert repo.check()["reasons"] == [f"path_protected:{OWN}"]
    repo.commit({"teams/pay/a": ""})
    assert repo.check()["reasons"] == ["contract_invalid"]


def test_the_hook_explain_and_replay_name_its_line(repo):
    repo.commit({".scopegate/policy.yml": ROOT})
    repo.scopegate("hooks", "install", "claude")
    repo.commit({"teams/pay/old.py": "first"})
    begin(repo, "# Ours.\nforbidden_paths: old.py", files={"tool.sh": "echo >> teams/pay/old.py"})
    agent = Agent(repo)
    assert not agent.asks_to_write("teams/web/old.py")
    for refusal in (agent.asks_to_write("teams/pay/old.py"), agent.asks("rm -r teams/pay")):
        assert f"path_forbidden:teams/pay/old.py ({OWN}:2)" in refusal
    assert "path_protected" in agent.asks_to_write("teams/web/.scopegate/policy.yml")
    agent.bash("sh tool.sh")
    assert f"{OWN}:2" in agent.told
    assert "2 | forbidden_paths" in repo.scopegate("explain", "teams/pay/old.py").stdout
    assert f"Folder policy {OWN}" in repo.scopegate("explain").stdout
    replayed = json.loads(repo.scopegate("replay", "--format", "json").stdout)
    assert "path_forbidden" in str(replayed)

    repo.git("checkout", "-q", ".")
    repo.on_main({OWN: "forbidden_paths: new.py"})
    assert not agent.asks_to_write("teams/pay/old.py")


def test_lint_reads_them_and_warns_of_one_that_is_not_listed(repo):
    stray = "teams/pay/deep/.scopegate/policy.yml"
    begin(repo, "forbidden_paths: old.py", ROOT + "max_diff_lines: 9")
    assert repo.scopegate("lint", "--strict").stdout == "2 files read: no problems.\n"
    repo.write({stray: "max_diff_lines: 1"})
    done = repo.scopegate("lint", "--strict", cwd="teams")
    assert (done.returncode, f"{stray}:1" in done.stdout) == (1, True)
    repo.write({OWN: "goal: x"})
    assert repo.scopegate("lint", OWN).returncode == 2


@pytest.mark.parametrize("broken", ["max_diff_line: 4", "a: [", "", "extends: acme/gone@v1"])
def test_a_broken_root_policy_admits_only_its_repair(repo, broken):
    policy = ".scopegate/policy.yml"
    repo.begin(files={policy: broken})
    assert "only repairs it" in repo.scopegate("check").stdout
    for files, reasons in [
        ({policy: "max_diff_lines: 4"}, [f"path_protected:{policy}"]),
        ({policy: "max_diff_lines: 4", "a": ""}, ["contract_invalid"]),
        ({policy: "still: broken", "a": None}, ["contract_invalid"]),
        ({policy: None}, ["contract_invalid"]),
    ]:
        repo.commit(files)
        assert repo.check()["reasons"] == reasons


def test_each_folder_has_its_own_row_and_its_own_overrun(repo):
    odd = "teams/a|b/.scopegate/policy.yml"
    begin(repo, "max_diff_lines: 1", ROOT + "max_diff_lines: 4", {odd: "max_diff_lines: 2"})
    repo.commit({"teams/pay/a": "a\n" * 2, "teams/a|b/a": "b\n" * 3})
    report = repo.check()
    assert report["reasons"] == ["max_diff_lines_exceeded"]
    assert (len(report["findings"]), report["checks"]["max_diff_lines"]) == (3, 4)
    text = repo.scopegate("check").stdout
    assert "Diff lines in teams/pay/ 2 / 1" in " ".join(text.split())
    assert all(f"{file}:1" in text for file in (OWN, odd))
    markdown = repo.scopegate("check", "--format", "markdown").stdout
    assert "Diff lines in `teams/a|b/` 3 of 2" in markdown
    assert "Diff lines in teams/pay/: 2 of 1, 1 over" in repo.scopegate("status").stdout


def test_every_command_that_a_broken_policy_stops_says_how_to_repair_it(repo):
    repo.commit({".scopegate/policy.yml": ROOT})
    repo.scopegate("hooks", "install", "claude")
    repo.begin("max_diff_line: 4")
    hook = Agent(repo).send("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
    for done in (hook, repo.scopegate("status"), repo.scopegate("new", "--goal", "x")):
        assert done.returncode == 2
        assert "edits `.scopegate/policy.yml`, and nothing else" in done.stdout + done.stderr
