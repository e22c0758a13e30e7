"""`new --start`, `--print` and `--issue`."""

import json

from scopegate.contract.load import posted_task
from scopegate.inputs.markdown import task_blocks

DRAFT = ("new", "T", "--goal", "Fix the export", "--allow", "src")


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
    [block] = task_blocks(repo.scopegate("new", "--goal", goal, "--allow", "src", "--print").stdout)
    task = posted_task(block, "issue #7", "issue-7", "Title", None)
    assert (task.goal, task.max_files_changed) == (goal, 5)
    assert not repo.git("status", "--porcelain")


def test_widening_from_a_subfolder_takes_the_file_that_is_meant(repo):
    repo.begin("max_files_changed: 5", {"lib/pay/a.py": "", "lib/docs/b.md": "", "docs/b.md": ""})
    repo.scopegate(*DRAFT, "--start")
    done = repo.scopegate("widen", "pay/a.py", "docs/b.md", "--why", "x", cwd="lib")
    assert "gains lib/pay/a.py, docs/b.md" in done.stdout
