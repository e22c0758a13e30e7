"""A git line that would have to rewrite read-only files is refused before it starts."""

import json
import shlex

import pytest

from scopegate.git.repository import Repository
from scopegate.guard.invocation import Invocation, state_of
from scopegate.guard.judge import Action, judge_action
from tests.support.scratch import PROJECT

POLICY = "forbidden_paths: [billing, .env]\n"
PAY, OWN = "billing/pay.py", "src/export/a.py"


def with_branches(repo):
    """`near` changes a file in scope, and `far` a forbidden one too."""
    for name, files in {"near": [OWN], "far": [OWN, PAY]}.items():
        repo.git("switch", "-qc", name, "main")
        repo.write(dict.fromkeys(files, "2\n"))
        repo.git("commit", "-qm", name, *files)
    repo.git("switch", "-q", "work")


def is_refused(repo, line):
    action = Action(str(repo.path), line, is_read_only=lambda f: "billing" in f or ".env" in f)
    with state_of(Repository(str(repo.path))) as state:
        findings = judge_action(action, Invocation(state).find_scope()).findings
    return any(finding.message.startswith("Confined") for finding in findings)


def assert_refused(repo, refused, passed):
    assert [line for line in refused + passed if is_refused(repo, line)] == refused


@pytest.fixture
def branches(repo):
    repo.begin(POLICY, {PAY: "1\n", OWN: "1\n"})
    with_branches(repo)
    return repo


def test_what_moves_between_commits(branches):
    branches.git("remote", "add", "origin", ".")
    branches.git("update-ref", "refs/remotes/origin/theirs", "far")
    forms = [
        *("switch @", "checkout -q @", "switch -c new @", "checkout -b new @", "switch -d @"),
        *("merge -m 'a b' @", "rebase @", "rebase --onto @ main", "rebase main @~0 -f"),
        *("cherry-pick @", "cherry-pick main..@", "revert @", "reset --hard @", "-C src merge @"),
        *("checkout @ -- .", "restore -s @ .", "switch near && git merge @"),
    ]
    refused = [f"git {form.replace('@', 'far')}" for form in forms]
    refused += ["git switch -", "git switch theirs", "git switch --orphan new", "git pull"]
    refused += ['git switch "$(cat name)"', "git fetch && git rebase origin/main"]
    passed = [f"git {form.replace('@', 'near')}" for form in forms]
    passed += ['git switch -c "$(cat name)"', "git switch missing", "git reset far", "git fetch"]
    passed += ["git checkout far -- src", "git merge -s ours far", "git merge --abort"]
    passed += ["git switch near && git switch -", 'git merge -m "$(date)" near', "git rebase -h"]
    assert_refused(branches, refused, passed)


def test_a_rebase_remakes_the_branchs_own_commits(branches):
    branches.commit({PAY: "3\n"})
    passed = ["git rebase main", "git merge near", "git switch -c new"]
    assert_refused(branches, ["git rebase near", "git rebase -i main", "git switch main"], passed)


def test_what_sets_uncommitted_work_aside(branches):
    branches.write({OWN: "3\n", ".env": "mine"})
    passed = ["git stash", "git stash && git switch near && git stash pop", "git reset --hard"]
    assert_refused(branches, ["git stash -u", "git stash push --all"], passed)
    branches.write({PAY: "3\n"})
    refused = ["git stash", "git stash -m pop", "git merge --autostash near", "git checkout ."]
    passed = ["git stash -- src", "git stash list", "git switch near", "git restore --staged ."]
    assert_refused(branches, refused, passed)
    branches.git("stash")
    assert_refused(branches, ["git stash pop", "git stash branch new"], ["git stash drop"])


def confined_git(confined, line):
    return confined.inside("scopegate", "run", "--confine", "--", *shlex.split(line))


@pytest.mark.agents
def test_a_confined_line_changes_nothing_or_all_that_it_should(either):
    repo = either.repo
    either.begin()
    with_branches(repo)
    before = repo.git("status", "--porcelain", "--branch")
    for line in ("git switch far", "git merge far", "git rebase far", "git stash -u"):
        done = confined_git(either, line)
        assert (done.returncode, "outside the sandbox" in done.stderr) == (126, True), done.stderr
    assert repo.git("status", "--porcelain", "--branch") == before
    repo.write({OWN: "3\n"})
    done = confined_git(either, "sh -c 'git stash -q && git merge -q near && git switch -qc next'")
    assert (done.returncode, repo.git("diff", "near")) == (0, ""), done.stderr


@pytest.mark.agents
def test_a_hook_inside_refuses_the_same_lines(either):
    either.begin()
    with_branches(either.repo)
    either.repo.scopegate("run", "--", "git", "switch", "-c", "second")
    script = ""
    for line in ("git switch far", "git merge near"):
        call = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(either.repo.path)}
        call |= {"tool_name": "Bash", "tool_input": {"command": line}, "tool_use_id": line}
        script += f"echo {shlex.quote(json.dumps(call))} | scopegate hook claude 2>&1; echo =$?\n"
    done = either.run(f"{script}scopegate run -- git merge far")
    far, near = done.stdout.split("\n=", 1)
    assert (PAY in far, "outside the sandbox" in far) == (True, True), done.stdout
    assert near.split()[1:] == ["=0"], near
    assert done.returncode == 126


@pytest.mark.agents
def test_a_switch_inside_a_script_is_named_at_the_exit(confined):
    confined.begin()
    with_branches(confined.repo)
    said = confined.run("git switch far").stderr
    assert f"could not rewrite 1 read-only file, such as {PAY}" in said
    assert "gate will block" not in said


@pytest.mark.agents
def test_the_manual_shows_a_real_refusal(confined):
    confined.begin()
    with_branches(confined.repo)
    said = confined_git(confined, "git switch far").stderr
    assert f"git switch far\n{said}```" in (PROJECT / "docs/confinement.md").read_text(), said
