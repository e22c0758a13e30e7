"""`new --start`, `--print` and `--issue`."""

import json

import pytest

from scopegate.contract.load import posted_task
from scopegate.inputs.scope_text import read_scope
from scopegate.render.briefing import briefing

DRAFT = ("new", "T", "--goal", "Fix the export", "--allow", "src")
GUESS = DRAFT[:4]


def state(repo):
    return json.loads(repo.scopegate("status", "--format", "json").stdout)["state"]


def test_starting_on_the_base_makes_a_branch_and_keeps_the_work(repo):
    repo.begin("max_files_changed: 5", {"src/a.py": "1\n"})
    repo.git("switch", "-q", "main")
    repo.write({"src/a.py": "2\n"})
    assert "RUNNING on T, against main" in repo.scopegate(*DRAFT, "--start").stdout
    assert state(repo) == "RUNNING"
    assert (repo.path / "src/a.py").read_text() == "2\n"


def test_starting_on_a_branch_stays_there(repo):
    repo.begin("max_files_changed: 5")
    assert "RUNNING on work" in repo.scopegate(*DRAFT, "--start").stdout


def test_a_taken_branch_name_leaves_nothing_behind(repo):
    repo.begin("max_files_changed: 5", branch="T")
    repo.git("switch", "-q", "main")
    done = repo.scopegate(*DRAFT, "--start")
    assert done.returncode
    assert "already exists" in done.stderr
    assert not repo.git("status", "--porcelain")


def test_a_printed_draft_can_be_posted_as_it_is(repo):
    repo.begin("max_files_changed: 5")
    goal = "Fix this:\n```\nx\n```"
    [block] = read_scope(
        repo.scopegate("new", "--goal", goal, "--allow", "src", "--print").stdout
    ).blocks
    task = posted_task(block, "issue #7", "issue-7", "Title", None)
    assert (task.goal, task.max_files_changed) == (goal, 5)
    assert not repo.git("status", "--porcelain")


def test_widening_from_a_subfolder_takes_the_file_that_is_meant(repo):
    repo.begin("max_files_changed: 5", {"lib/pay/a.py": "", "lib/docs/b.md": "", "docs/b.md": ""})
    repo.scopegate(*DRAFT, "--start")
    done = repo.scopegate("widen", "pay/a.py", "docs/b.md", "--why", "x", cwd="lib")
    assert "gains lib/pay/a.py, docs/b.md" in done.stdout


def test_a_guess_only_warns_until_it_is_made_binding(repo):
    repo.begin("max_files_changed: 30", {"export.py": "", "pay.py": ""})
    repo.scopegate(*GUESS, "--start")
    repo.write({"export.py": "1\n" * 500, "pay.py": "1\n"})
    report = repo.check()
    assert (report["reasons"], report["warnings"]) == ([], ["path_out_of_scope:pay.py"])
    assert repo.scopegate("run", "--", "touch", "other.py").returncode == 0
    (repo.path / "other.py").unlink()

    repo.scopegate("replan", "U", "--owner", "alice")
    file = repo.path / ".scopegate/tasks/U.yml"
    lines = file.read_text().splitlines()
    [comment] = [number for number, line in enumerate(lines) if "delete the next line" in line]
    del lines[comment + 1]
    file.write_text("\n".join(lines))
    repo.scopegate("start", "U")
    assert repo.check()["reasons"] == ["path_out_of_scope:pay.py"]


def test_a_printed_guess_is_briefed_as_one(repo):
    repo.begin("max_files_changed: 30", {"export.py": ""})
    [block] = read_scope(repo.scopegate(*GUESS, "--print").stdout).blocks
    task = posted_task(block, "issue #7", "issue-7", "Title", None)
    assert "To make them binding" in block
    assert (task.max_files_changed, task.max_diff_lines) == (None, None)
    assert "(other files only warn): export.py" in briefing([task], [], None)


@pytest.mark.parametrize(
    "policy",
    ["require_task: true", "violation_severity: error", "required_fields: [max_diff_lines]"],
)
def test_a_policy_that_takes_no_guess_asks_for_the_paths(repo, policy):
    repo.begin(policy, {"export.py": ""})
    for flags in ([], ["--start"], ["--print"]):
        done = repo.scopegate(*GUESS, *flags)
        assert (done.returncode, done.stdout, "--allow" in done.stderr) == (1, "", True)
    assert not repo.git("status", "--porcelain")
    assert repo.scopegate(*DRAFT).returncode == 0
