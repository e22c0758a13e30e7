"""Which branches point at a task, and whom an agent's draft holds."""

import json
import re

import pytest

from tests.support.agent import Agent, begin_task, state_of

DRAFT = "scopegate new fix --goal Fix --allow app"
DRAFT_FILE = ".scopegate/tasks/fix.yml"


def is_held(agent, path="docs/a.md"):
    return "path_out_of_scope" in agent.asks_to_write(path)


def pointing(repo):
    """The branches that point at a task."""
    settings = repo.run("git", "config", "--get-regexp", r"^branch\..*\.scopegate$").stdout
    return {
        name.removeprefix("branch.").removesuffix(".scopegate")
        for name, key in map(str.split, settings.splitlines())
        if json.loads((repo.path / ".git/scopegate" / key / "task.json").read_text())["text"]
    }


def begin(repo, task=None, branch="main"):
    agent = begin_task(repo, task)
    repo.git("clone", "-q", "--bare", ".", "../origin")
    repo.git("remote", "add", "-f", "origin", "../origin")
    repo.git("switch", "-q", branch)
    assert repo.scopegate("hooks", "install", "git").returncode == 0
    return agent


def person_commits(repo):
    repo.write({"docs/a.md": repo.git("rev-parse", "HEAD")})
    repo.git("commit", "-qm", "mine", "docs/a.md")


@pytest.mark.parametrize("branch", ["main", "work"])
@pytest.mark.parametrize("by", ["command", "edit", "redirection"])
def test_an_uncommitted_draft_holds_its_session_alone(repo, branch, by):
    agent, other = begin(repo, branch=branch), Agent(repo, "other")
    if by == "edit":
        assert not agent.write(DRAFT_FILE, "allowed_paths: [app]\n")
    elif by == "command":
        assert not agent.bash(DRAFT)
    else:
        assert not agent.bash(f"mkdir .scopegate/tasks; echo 'allowed_paths: app' > {DRAFT_FILE}")
    assert (is_held(other), is_held(agent), is_held(other)) == (False, True, False)
    assert (pointing(repo), state_of(repo)) == (set(), ("fix", "RUNNING"))
    person_commits(repo)
    assert repo.git("show", "--format=", "--name-only") == "docs/a.md"
    assert not other.bash("scopegate new guide --goal Guide --allow docs")
    assert (is_held(other), is_held(other, "app/cart.py"), is_held(agent)) == (False, True, True)


def test_a_draft_is_its_writers_though_another_session_sees_it_first(repo):
    agent, other = begin(repo), Agent(repo, "other")
    assert not agent.asks(DRAFT)
    repo.run("sh", "-c", DRAFT)
    assert (is_held(other), is_held(agent)) == (False, True)


def test_a_committed_draft_holds_any_session_there_and_no_new_job(repo):
    agent, other = begin(repo), Agent(repo, "other")
    for line in (DRAFT, "git switch -qc fix", "git add -A && git commit -qm draft"):
        assert not agent.bash(line)
    assert is_held(other)
    assert not agent.asks("git commit -m never-run")
    person_commits(repo)
    assert not other.bash("git switch -qc guide main")
    assert not is_held(other)
    assert pointing(repo) == {"fix"}
    assert not other.bash("scopegate new fix --goal 'The same id' --allow docs")
    assert (is_held(other), is_held(other, "app/cart.py")) == (False, True)


@pytest.mark.parametrize("is_started", [False, True])
def test_a_leftover_draft_that_a_commit_sweeps_up_blocks_here_as_at_the_gate(repo, is_started):
    agent, other = begin(repo), Agent(repo, "other")
    assert not agent.bash(DRAFT)
    draft = (repo.path / DRAFT_FILE).read_text()
    assert not other.bash("git switch -qc guide")
    assert not other.bash("scopegate new guide --goal Guide --allow docs")
    if is_started:
        assert repo.scopegate("start", "guide").returncode == 0
    assert not other.write("docs/a.md", "b\n")

    def is_ambiguous():
        reports = repo.check(), repo.clone(repo.git("rev-parse", "HEAD")).check("--base", base)
        return ["task_ambiguous" in report["reasons"] for report in reports]

    base = repo.git("rev-parse", "main")
    assert "task_ambiguous" not in repo.check()["reasons"]
    assert not other.bash("git add -A && git commit -qm guide")
    [line] = re.findall(r"`(git rm [^`]*)`", other.told)
    assert is_ambiguous() == [True, True]
    assert line in other.stop()
    assert line in repo.scopegate("close").stderr

    assert other.bash(line) == ""
    assert (other.bash("git commit -qm 'Leave the draft out'"), other.told) == ("", "")
    assert is_ambiguous() == [False, False]
    assert (repo.path / DRAFT_FILE).read_text() == draft
    assert (is_held(other), is_held(other, "app/cart.py"), is_held(agent)) == (False, True, False)


def test_a_draft_committed_on_the_base_holds_nobody_else(repo):
    agent = begin(repo)
    for line in (DRAFT, "git add -A && git commit -qm draft"):
        assert not agent.bash(line)
    assert (is_held(agent), is_held(Agent(repo, "other")), pointing(repo)) == (True, False, set())
    person_commits(repo)


def test_a_session_does_its_next_job_once_the_first_has_merged(repo):
    agent = begin(repo)
    for line in (DRAFT, "git switch -qc fix", "date > app/new", "git add -A && git commit -qm fix"):
        assert not agent.bash(line)
    assert not agent.bash("git switch -q main")
    assert is_held(agent)
    repo.git("merge", "-q", "fix")
    repo.git("push", "-q", "origin", "main")
    assert not agent.bash("scopegate new guide --goal Guide --allow docs")
    assert (is_held(agent), is_held(agent, "app/cart.py")) == (False, True)


@pytest.mark.parametrize("branch", ["main", "work"])
def test_a_person_can_widen_start_and_close_a_draft_that_no_branch_points_at(repo, branch):
    agent = begin(repo, branch=branch)
    assert not agent.bash(DRAFT)
    assert repo.scopegate("widen", "docs", "--why", "The guide").returncode == 0
    assert (is_held(agent), is_held(agent, "other"), pointing(repo)) == (False, True, set())
    assert repo.scopegate("start", "fix").returncode == 0
    assert (is_held(Agent(repo, "other"), "other"), pointing(repo)) == (True, {branch})
    assert repo.scopegate("close").returncode == 0
    assert state_of(repo) == ("fix", "CLOSED")


@pytest.mark.parametrize("line", ["npm test", "git switch -c its-own", "git rebase main"])
@pytest.mark.parametrize("reports_back", [True, False])
def test_a_switch_that_merely_happens_during_a_call_binds_nothing(repo, line, reports_back):
    agent = begin(repo, "allowed_paths: [app]\n", "work")
    call = agent.begin(line)
    repo.git("switch", "-qc", "hotfix", "main")
    repo.write({"docs/a.md": "mine\n"})
    if reports_back:
        agent.finish(call)
    assert not agent.write("app/cart.py", "a = 2\n")
    assert pointing(repo) == {"work"}
    person_commits(repo)


@pytest.mark.parametrize("persons", ["urgent/cart", "cart"])
def test_a_branch_whose_name_only_ends_alike_is_not_bound(repo, persons):
    agent = begin(repo, "allowed_paths: [app]\n", "work")
    call = agent.begin("git checkout -b agent/cart && make")
    repo.git("switch", "-qc", persons, "main")
    agent.finish(call)
    assert pointing(repo) == {"work"}
    person_commits(repo)


@pytest.mark.parametrize(
    "line", ["git switch -qc team/fix", "git switch team/fix", "git switch -t origin/team/fix"]
)
def test_a_branch_with_a_slash_in_its_name_is_bound(repo, line):
    agent = begin(repo, "allowed_paths: [app]\n", "work")
    repo.git("push", "-q", "origin", "main:team/fix")
    assert not agent.bash(line) + agent.write("app/cart.py", "a = 2\n")
    assert pointing(repo) == {"work", "team/fix"}


@pytest.mark.parametrize("line", ["git switch -q other", "b=other; git checkout -q $b"])
def test_a_branch_that_a_session_enters_is_bound_once_it_writes(repo, line):
    agent = begin(repo, "allowed_paths: [app]\n", "work")
    repo.git("branch", "other", "main")
    assert not agent.bash(line)
    assert pointing(repo) == {"work"}
    assert not agent.write("app/cart.py", "a = 2\n")
    assert pointing(repo) == {"work", "other"}


def test_waiting_for_an_approval_is_no_excess(repo):
    agent = begin(repo, branch="work")
    assert not agent.bash(DRAFT) + agent.write("app/cart.py", "a = 2\n") + agent.stop()
    assert state_of(repo) == ("fix", "READY_VERIFY")
    assert repo.scopegate("close").returncode == 0
    evidence = json.loads((repo.path / ".scopegate/closed/fix/evidence.json").read_text())
    assert evidence["checkpoints"] == []


def test_a_second_draft_is_told_how_it_comes_to_apply(repo):
    agent = begin(repo)
    for line in ("git switch -qc fix", DRAFT, "git add -A && git commit -qm fix"):
        assert not agent.bash(line)
    assert not agent.bash("git switch -qc guide main")
    assert not agent.bash("scopegate new guide --goal Guide --allow docs > ../said")
    for said in ((repo.path.parent / "said").read_text(), agent.asks_to_write("docs/a.md")):
        assert "stays under task fix" in said
        assert "`scopegate start guide`" in said
    assert repo.scopegate("start", "guide").returncode == 0
    assert (is_held(agent), is_held(agent, "app/cart.py")) == (False, True)


def test_any_second_task_in_the_commits_blocks_here_as_at_the_gate(repo):
    begin(repo, "allowed_paths: [app]\n", branch="work")
    repo.write({DRAFT_FILE: "allowed_paths: [docs]\n"})
    repo.git("add", "-A")
    repo.git("commit", "--no-verify", "-qm", "Two tasks")
    assert "task_ambiguous" in repo.check("--head", "HEAD")["reasons"]


def merge_without_pushing(repo):
    agent = begin(repo)
    assert repo.scopegate(*DRAFT.split()[1:], "--start").returncode == 0
    assert not agent.write("app/cart.py", "a = 2\n")
    assert not agent.bash("git add -A && git commit -qm fix")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "fix")


@pytest.mark.parametrize("deletes_branch", [False, True])
def test_a_task_that_was_merged_here_leaves_the_base_free(repo, deletes_branch):
    merge_without_pushing(repo)
    if deletes_branch:
        repo.git("branch", "-d", "fix")
    assert not is_held(Agent(repo, session="next"))


def test_a_task_that_a_person_only_committed_on_the_base_still_holds(repo):
    agent = begin(repo)
    assert repo.scopegate(*DRAFT.split()[1:]).returncode == 0
    repo.commit()
    assert is_held(agent)


def test_a_job_on_top_of_an_unpushed_base_is_told_to_push_it(repo):
    merge_without_pushing(repo)
    assert repo.scopegate("new", "guide", "--goal=Guide", "--allow=docs", "--start").returncode == 0
    repo.commit({"docs/a.md": "new\n"})
    said = " ".join(repo.scopegate("check").stdout.split())
    assert "includes 1 commit that the base branch has here" in said
    assert "A person can push it" in said
    assert "git rm" not in said
    repo.git("push", "-q", "origin", "main")
    assert repo.check()["allowed"]
