"""Whose task and whose work: what holds while an agent and a person share a clone."""

import json
import os
import re
import shutil

import pytest

from scopegate.git.work_tree import WorkTree
from scopegate.state.local_state import LocalState
from scopegate.state.store import LARGEST_FILE, Store
from tests.support.agent import TASK_FILE, Agent, begin_task, state_of
from tests.support.scratch import Scratch

TASK = "allowed_paths: [app]\n"
LOGGED = TASK + "max_commands: 50\n"
ACCEPTED = TASK + "acceptance_criteria: sh app/test.sh\n"
TOOL = {"tool.sh": 'echo tool >> "$1"\n', ".gitignore": "build\n*.pem\n"}


def begin(repo, task=TASK, **options):
    repo.commit(TOOL)
    agent = begin_task(repo, task, **options)
    remote = Scratch.create(repo.path.parent, "--bare", name="remote")
    repo.git("remote", "add", "origin", str(remote.path))
    repo.git("push", "-q", "origin", "main")
    return agent


def is_held(agent):
    return "path_out_of_scope" in agent.asks_to_write("docs/a.md")


def logs_in(repo, commit="HEAD"):
    return repo.git("ls-tree", "-r", "--name-only", commit, ".scopegate/logs").split()


def test_a_copy_of_the_clone_is_on_its_own(repo):
    begin(repo, LOGGED).bash("sh -c first")
    copy = Scratch(shutil.copytree(repo.path, repo.path.parent / "copy"), repo.env)
    Agent(copy).bash("sh -c second")
    copy.scopegate("close")
    assert repo.check()["observation"]["commands"] == ["sh -c first"]
    assert (state_of(repo), state_of(copy)) == (("T", "RUNNING"), ("T", "CLOSED"))


def test_a_branch_that_an_agent_changes_joins_the_task_until_it_is_deleted(repo):
    agent = begin(repo)
    repo.commit()
    repo.git("branch", "other", "main")
    agent.bash("git switch -q other")
    assert is_held(agent)
    assert state_of(repo) == (None, None)
    agent.write("app/cart.py", "a = 2\n")
    assert state_of(repo) == ("T", "RUNNING")
    repo.git("switch", "-qf", "main")
    repo.git("branch", "-D", "other")
    repo.git("switch", "-qc", "other")
    assert state_of(repo) == (None, None)


@pytest.mark.parametrize(
    "persons_act",
    [
        "git switch -qc mine main",
        "git switch -q work && scopegate close && git commit -qm close && git switch -q main",
        "git merge -q --no-ff work && git push -q origin main",
        "git merge -q --squash work && git commit -qm squashed && git push -q origin main",
        "git checkout work -- app && git commit -qm 'the work alone' && git push -q origin main",
        "echo 'allowed_paths: docs' > ../D.yml && scopegate start ../D.yml",
    ],
)
def test_a_session_lets_go(repo, persons_act):
    agent = begin(repo)
    agent.write("app/cart.py", "a = 2\n")
    assert not agent.bash("git commit -qam work")
    assert not agent.bash("git switch -q main")
    assert is_held(agent)
    assert repo.run("bash", "-c", persons_act).returncode == 0
    assert not agent.asks_to_write("docs/a.md")


def test_a_session_is_held_while_only_a_part_of_its_work_has_landed(repo):
    agent = begin(repo)
    for text in ("a = 2\n", "a = 3\n"):
        agent.write("app/cart.py", text)
        assert not agent.bash("git commit -qam work")
    assert not agent.bash("git switch -q main")
    repo.git("merge", "-q", "--no-ff", "work~1")
    repo.git("push", "-q", "origin", "main")
    assert is_held(agent)


def test_a_persons_work_tree_starts_clean_and_is_told_of_the_main_checkouts_task(repo):
    outer = begin(repo)
    repo.git("worktree", "add", "-q", "-b", "mine", "nested", "main")
    inner = Agent(Scratch(repo.path / "nested", repo.env), "another")
    briefing = inner.reply("SessionStart")["hookSpecificOutput"]["additionalContext"]
    assert "Task T is running in the main checkout" in briefing
    assert not inner.write("docs/a.md", "mine\n")
    assert "path_forbidden:vault/key" in outer.asks_to_write("nested/vault/key")
    assert repo.check()["reasons"] == []


def test_a_branch_cut_from_a_remote_branch_has_that_as_its_base(repo):
    repo.begin(TASK, branch="release/1")
    repo.commit({"on-the-release": ""})
    repo.git("switch", "-q", "main")
    clone = repo.clone("copy")
    clone.git("switch", "-qc", "fix", "origin/release/1")
    assert clone.check()["reasons"] == []


def test_a_required_task_must_be_drafted_before_any_edit(repo):
    agent = begin(repo, None, policy="require_task: true\n")
    assert "task_missing" in agent.asks_to_write("app/cart.py")
    assert not agent.write(TASK_FILE, TASK)
    assert not agent.asks_to_write("app/cart.py")
    assert is_held(agent)


@pytest.mark.parametrize("place", ["work", "another branch", "another work tree"])
def test_a_slip_spends_the_budget_wherever_the_task_goes(repo, place):
    agent = begin(repo, TASK + "violation_budget: 1\n")
    agent.write("docs/slip.md", "slip\n")
    if place == "another branch":
        agent.bash("git add -A && git commit -qm slip")
        agent.bash("git switch -qc second main")
    if place == "another work tree":
        agent.bash("git worktree add -qb second ../second main")
        agent.repo = Scratch(repo.path.parent / "second", repo.env)
        agent.cwd = agent.repo.path
    agent.write("app/cart.py", "a = 2\n")
    agent.stop()
    assert "violation_budget_exceeded" in agent.asks_to_write("docs/another.md")


@pytest.mark.parametrize(
    "command",
    [
        "git restore docs/a.md",
        "git restore .",
        "git checkout -- docs",
        "git checkout .",
        "git checkout -f",
        "git checkout HEAD docs/a.md",
        "git switch --discard-changes main",
        "git reset --hard",
        "git -C docs reset -q --hard HEAD",
        "git clean -fd docs",
        "git rm -f docs/a.md",
        "git stash && git stash drop",
        "rm docs/notes.md",
    ],
)
def test_no_way_of_discarding_takes_a_persons_work(repo, command):
    agent = begin(repo)
    repo.write({"docs/a.md": "mine\n", "docs/notes.md": "mine\n"})
    assert "path_out_of_scope:docs/" in agent.bash(command)


@pytest.mark.parametrize("command", ["git stash drop", "git stash clear"])
def test_a_stash_of_a_persons_work_is_not_dropped(repo, command):
    agent = begin(repo)
    repo.write({"docs/a.md": "mine\n"})
    assert not agent.bash("git stash")
    assert "path_out_of_scope:docs/a.md" in agent.bash(command)


def test_a_work_tree_with_a_persons_work_is_not_removed(repo):
    agent = begin(repo)
    repo.git("worktree", "add", "-qb", "mine", "../mine", "main")
    repo.write({"../mine/docs/a.md": "mine\n"})
    assert "docs/a.md" in agent.bash("git worktree remove --force ../mine")


def test_an_agent_may_discard_its_own_slip(repo):
    agent = begin(repo)
    agent.bash("sh tool.sh docs/a.md")
    assert "path_out_of_scope:docs/a.md" in agent.told
    assert not agent.bash("git checkout -- docs")
    assert not agent.stop()


def test_a_file_that_both_changed_is_only_undone_without_loss(repo):
    agent = begin(repo)
    repo.write({"docs/a.md": "mine\n"})
    agent.bash("sh tool.sh docs/a.md")
    assert "also hold a person's work" in agent.told
    assert agent.asks("git restore docs/a.md")
    follow_the_advice(agent, agent.told)
    assert "mine\n" in saved(repo, "docs/a.md")


def test_a_session_that_changed_nothing_leaves_no_trace(repo):
    agent = begin(repo, None, policy="forbidden_paths: [vault]\nmax_commands: 9\n")
    repo.scopegate("hooks", "install", "git")
    repo.write({"vault/key": "mine\n", "app/cart.py": "mine\n"})
    agent.bash("sh -c true")
    assert not agent.stop()
    assert repo.git("status", "--porcelain") == "M app/cart.py\n M vault/key"
    assert "path_forbidden:vault/key" in repo.check()["reasons"]
    repo.git("restore", "vault")
    repo.git("commit", "-qam", "mine")
    assert logs_in(repo) == []


@pytest.mark.parametrize("verb", ["merge --no-edit", "rebase", "pull --no-rebase origin"])
def test_files_that_arrive_from_the_base_are_not_the_agents_doing(repo, verb):
    agent = begin(repo, LOGGED)
    agent.write("app/cart.py", "a = 2\n")
    agent.bash("git commit -qam work")
    repo.on_main({"vault/key": "rotated\n"})
    repo.git("push", "-q", "origin", "main")
    assert not agent.bash(f"git {verb} main")
    assert (repo.path / "vault/key").read_text() == "rotated\n"
    assert (agent.told, agent.stop()) == ("", "")


def test_an_ignored_file_is_refused_only_where_it_is_itself_forbidden(repo):
    agent = begin(repo, TASK + "forbidden_paths: ['*.pem']\n")
    assert not agent.write("build/out.js", "")
    assert "path_forbidden" in agent.asks_to_write("build/k.pem")
    repo.write({"build/k.pem": ""})
    assert not agent.bash("rm -rf build")
    assert (agent.told, agent.stop()) == ("", "")


def test_a_pass_outlives_by_products_a_persons_notes_commits_and_a_rebase(repo):
    agent = begin(repo, ACCEPTED)
    agent.write("app/test.sh", "date +%N > app/coverage.txt\n")
    agent.bash(f"cd {repo.path} && sh app/test.sh")
    repo.write({"app/notes.txt": "mine\n"})
    assert repo.check()["reasons"] == []
    agent.bash("git add app/test.sh && git commit -qm test")
    repo.git("stash", "-qu")
    repo.on_main({"docs/a.md": "moved on\n"})
    repo.git("push", "-q", "origin", "main")
    agent.bash("git rebase main")
    assert repo.clone("fresh").check("--base", "origin/main")["reasons"] == [
        "contract_unapproved:T"
    ]


@pytest.mark.parametrize("path", ["app/cart.py", "app/new.py"])
def test_a_pass_goes_stale_when_the_agent_changes_anything(repo, path):
    agent = begin(repo, ACCEPTED)
    agent.write("app/test.sh", "true\n")
    agent.bash("sh app/test.sh")
    agent.bash(f"sh tool.sh {path}")
    agent.asks("sh app/test.sh")  # it never reports back
    assert repo.check()["reasons"] == ["acceptance_stale:sh app/test.sh"]
    agent.bash("sh app/test.sh")
    assert repo.check()["reasons"] == []


def test_a_pass_in_another_folder_does_not_count(repo):
    agent = begin(repo, ACCEPTED)
    agent.write("app/app/test.sh", "true\n")
    agent.cwd = repo.path / "app"
    agent.bash("sh app/test.sh")
    [reason] = repo.check()["reasons"]
    assert reason.startswith("acceptance_")


@pytest.mark.parametrize(
    ("policy", "publishes"),
    [
        ("forbidden_paths: [vault]", False),
        ("forbidden_commands: 'curl *'", True),
        ("forbidden_commands: 'curl *'\nrequire_log: false", False),
    ],
)
def test_a_log_is_published_only_where_a_rule_needs_it(repo, policy, publishes):
    agent = begin(repo, policy=policy)
    assert bool(agent.asks("curl example.invalid")) == ("curl" in policy)
    agent.write("app/cart.py", "a = 2\n")
    agent.bash("git commit -qam work")
    assert bool(logs_in(repo)) == publishes
    gate = repo.clone("fresh").check("--base", "origin/main")
    assert gate["reasons"] == ["contract_unapproved:T"]
    assert ("command_log_missing" in gate["warnings"]) == ("require_log" in policy)


def test_a_task_approved_on_the_base_is_named_though_no_rule_reads_a_log(repo):
    repo.commit({".scopegate/approved/T.yml": TASK})
    agent = begin(repo, None)
    repo.scopegate("start", "T")
    agent.bash("sh tool.sh docs/a.md")
    agent.bash("git commit -qam work")
    [log] = logs_in(repo)
    assert "tool.sh" not in (repo.path / log).read_text()
    gate = repo.clone("fresh").check("--base", "origin/main")
    assert gate["reasons"] == ["contract_unapproved:T", "path_out_of_scope:docs/a.md"]


@pytest.mark.parametrize(
    "push", ["origin work", "origin HEAD:other", "--all origin", "-u origin @"]
)
def test_a_push_without_the_task_is_refused_with_its_cure(repo, push):
    agent = begin(repo)
    agent.write("app/cart.py", "a = 2\n")
    assert "task_missing" in agent.asks(f"git commit -qm work app/cart.py && git push {push}")
    assert not agent.bash("git commit -qm work app/cart.py")
    [cure] = re.findall("`(scopegate seal.*?)`", agent.asks(f"git push {push}"))
    assert not agent.bash(cure)
    assert not agent.asks(f"git push {push}")
    assert repo.git("show", f"HEAD:{TASK_FILE}") == TASK.strip()


def test_the_git_hook_adds_the_task_to_a_commit_of_one_file(repo):
    agent = begin(repo, LOGGED)
    repo.scopegate("hooks", "install", "git")
    agent.write("app/cart.py", "a = 2\n")
    assert not agent.bash("git commit -qm work app/cart.py")
    assert repo.git("status", "--porcelain") == ""
    assert len(logs_in(repo)) == 1
    assert not agent.asks("git push origin work")


def test_what_a_read_only_git_folder_keeps_back_the_next_hook_call_writes(repo):
    agent = begin(repo, ACCEPTED)
    agent.write("app/test.sh", "true\n")
    mount = "mount --bind .git .git && mount -o remount,bind,ro .git"
    sandbox = ("unshare", "--map-root-user", "--mount", "sh", "-c")
    if not shutil.which("unshare") or repo.run(*sandbox, mount).returncode:
        pytest.skip("this system has no unprivileged mount namespaces")
    call = {"tool_use_id": "verify"}
    assert not agent.asks("scopegate verify", **call)
    done = repo.run(*sandbox, f"{mount} && scopegate verify >&2 && scopegate status --format json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["reasons"] == []
    agent.reply("PostToolUse", tool_name="Bash", tool_input={"command": "scopegate verify"}, **call)
    assert state_of(repo) == ("T", "READY_VERIFY")
    assert repo.git("status", "--porcelain", "--ignored").count("!!") == 0
    repo.commit()
    gate = repo.clone("fresh").check("--base", "origin/main")
    assert gate["reasons"] == ["contract_unapproved:T"]


def test_reverting_a_merged_task_passes(repo):
    agent = begin(repo, LOGGED)
    agent.write("app/cart.py", "a = 2\n")
    agent.bash("git commit -qam work")
    repo.git("push", "-q", "origin", "work:main")
    repo.git("switch", "-qc", "revert")
    repo.git("revert", "--no-edit", "HEAD")
    assert repo.check()["reasons"] == []


@pytest.mark.parametrize("move", ["git switch -q mine", "git merge -q --no-edit mine"])
@pytest.mark.parametrize("by", ["the person", "the agent", "the same call"])
def test_undoing_a_second_slip_loses_nothing_that_a_person_has_committed_since(repo, move, by):
    agent = begin(repo)
    repo.commit()
    repo.git("switch", "-qc", "mine")
    repo.commit({"docs/a.md": "mine\n"})
    repo.git("switch", "-q", "work")
    agent.bash("sh tool.sh docs/a.md")
    agent.bash("git restore docs/a.md")
    if by == "the person":
        repo.run("sh", "-c", move)
    if by == "the agent":
        agent.bash(move)
    agent.bash(f"{move} && " * (by == "the same call") + "sh tool.sh docs/a.md")
    follow_the_advice(agent, agent.told)
    assert repo.git("diff", "main", "--", "docs/a.md") == ""
    assert repo.git("show", "HEAD:docs/a.md") == "mine"


@pytest.mark.parametrize("verb", ["merge --no-edit", "merge --no-edit --no-ff", "rebase"])
def test_commits_that_an_agent_takes_from_a_persons_branch_stay_the_persons(repo, verb):
    agent = begin(repo)
    repo.commit()
    repo.git("switch", "-qc", "mine")
    repo.commit({"docs/a.md": "mine\n"})
    repo.git("switch", "-q", "work")
    agent.bash(f"sh tool.sh vault/key && git commit -qam slip && git {verb} mine")
    for advice in (agent.told, agent.stop()):
        assert ("vault/key" in advice, "docs/a.md" in advice) == (True, False)


@pytest.mark.parametrize("command", ["git rebase theirs", "git merge theirs"])
def test_what_a_conflict_leaves_half_applied_is_not_the_agents_doing(repo, command):
    agent = begin(repo)
    repo.commit()
    repo.git("switch", "-qc", "theirs")
    repo.commit({"app/cart.py": "a = 2\n", "docs/theirs.md": "theirs\n"})
    repo.git("switch", "-q", "work")
    repo.commit({"app/cart.py": "a = 3\n", "docs/a.md": "mine\n"})
    agent.bash(command)
    assert repo.git("ls-files", "--unmerged")
    assert agent.told == ""
    agent.write("app/cart.py", "a = 4\n")
    assert "docs/" not in agent.stop()
    assert not agent.bash(command.replace("theirs", "--abort"))
    assert "docs/" not in agent.told + agent.stop()


@pytest.mark.parametrize("path", ["app/notes.txt", "app/cart.py"])
def test_a_persons_file_that_a_tool_moves_and_edits_outlives_the_undo(repo, path):
    agent = begin(repo)
    repo.write({path: "mine\n", "../move.sh": 'mv "$1" docs/moved && echo more >> docs/moved'})
    agent.bash(f"sh ../move.sh {path}")
    assert "path_out_of_scope:docs/moved" in agent.told
    follow_the_advice(agent, agent.told)
    assert saved(repo, "docs/moved") == ["mine\nmore\n"]


@pytest.mark.parametrize(
    "command",
    [
        "git add -A && git commit -qm all",
        "git commit -qa --amend -m amended",
        "git reset -q HEAD~1",
        "git reset -q --soft HEAD~1 && git commit -qam squashed",
        "git stash -q && git stash pop -q && sh tool.sh docs/a.md",
    ],
)
def test_handling_a_persons_work_with_git_does_not_make_it_the_agents(repo, command):
    agent = begin(repo)
    repo.commit()
    repo.commit({"docs/committed.md": "mine\n"})
    repo.write({"docs/a.md": "mine\n"})
    agent.write("app/cart.py", "a = 2\n")
    assert not agent.bash(command)
    assert "To undo" not in agent.told + agent.stop()


def test_a_commit_that_takes_a_persons_work_says_so_and_never_has_it_undone(repo):
    agent = begin(repo)
    repo.write({"salary.txt": "private\n"})
    assert "holds a person's uncommitted work" in agent.asks("git clean -fd -- salary.txt")
    agent.bash("touch app/a && git add -A && git commit -qm All")
    assert ("tell the person" in agent.told, "salary" in agent.told) == (True, False)
    agent.bash("scopegate check > ../report")
    report = (repo.path.parent / "report").read_text()
    assert ("not yours to undo" in report, "Undo the change" in report) == (True, False)


def test_a_work_trees_branch_merges_back_over_the_untracked_task(repo):
    agent = begin(repo)
    agent.bash("git worktree add -q ../side -b side")
    agent.bash("cd ../side && touch app/a && git add app && git commit -qm Side")
    agent.bash("git merge -q nothing")
    assert (repo.path / TASK_FILE).read_text() == TASK
    agent.bash("git merge -q side")
    assert repo.git("log", "-1", "--format=%s") == "Side"
    assert repo.git("status", "--porcelain") == ""


def test_a_pass_after_the_last_commit_says_how_to_publish_it(repo):
    agent = begin(repo, ACCEPTED)
    agent.write("app/test.sh", "true\n")
    agent.bash("sh app/test.sh")
    assert agent.told == ""
    agent.bash("echo true >> app/test.sh && git add app && git commit -qm Work")
    agent.bash("sh app/test.sh")
    assert not agent.bash(re.search("`(.*)`", agent.told)[1])
    assert repo.clone("copy").check()["reasons"] == ["contract_unapproved:T"]


@pytest.mark.parametrize(
    "commits",
    [
        "git commit -qam slip",
        "git commit -qam slip && git commit -qm more --allow-empty",
        "git commit -qam slip && git push -q origin HEAD",
        "git commit -qa --amend -m amended",
        "git switch -qc next && git commit -qam slip",
        "git commit -qam slip && git switch -qc next",
    ],
)
def test_a_committed_slip_is_told_though_the_reflog_was_emptied(repo, commits):
    agent = begin(repo)
    repo.commit({"docs/a.md": "mine\n", "docs/b.md": "mine\n"})
    repo.git("reflog", "expire", "--expire=all", "--all")
    assert not agent.bash(f"sh tool.sh docs/a.md && {commits}")
    assert ("path_out_of_scope:docs/a.md" in agent.told, "b.md" in agent.told) == (True, False)
    follow_the_advice(agent, agent.told)
    assert repo.git("diff", "--name-only", "main", "--", "docs") == "docs/b.md"


@pytest.mark.parametrize(
    "move", ["switch -q mine", "merge -q --no-edit mine", "rebase -q mine", "reset -q --hard mine"]
)
def test_with_no_reflog_a_persons_commits_stay_the_persons(repo, move):
    agent = begin(repo)
    repo.git("config", "core.logAllRefUpdates", "false")
    shutil.rmtree(repo.path / ".git/logs")
    repo.commit({"docs/b.md": "mine\n"})
    repo.git("switch", "-qc", "mine")
    repo.commit({"docs/a.md": "mine\n"})
    repo.git("switch", "-q", "work")
    repo.commit({"docs/c.md": "mine\n"})
    assert not agent.bash(f"git {move}")
    assert (repo.path / "docs/a.md").read_text() == "mine\n"
    assert (agent.told, agent.stop()) == ("", "")


def saves_during_a_command(agent, files):
    call = {"tool_use_id": f"while saving {files}"}
    assert not agent.asks("make", **call)
    agent.repo.write(files)
    reply = agent.reply("PostToolUse", tool_name="Bash", tool_input={"command": "make"}, **call)
    return reply["hookSpecificOutput"]["additionalContext"] if reply else ""


def follow_the_advice(agent, told):
    [undo] = re.findall("To undo it, run `(.*)`", told)
    assert not agent.bash(undo)


def saved(repo, path):
    """The text of each saved version, newest first."""
    tree = WorkTree(str(repo.path), str(repo.path / ".git"))
    store = Store(LocalState(tree), tree)
    return [store.read(version).decode() for version in store.versions(path)]


@pytest.mark.parametrize("path", ["docs/a.md", "docs/new.md", "vault/key"])
def test_what_a_person_saves_during_a_command_outlives_the_undo(repo, path):
    agent = begin(repo)
    for text in ("first\n", "second\n"):
        told = saves_during_a_command(agent, {path: text, "app/cart.py": text})
        follow_the_advice(agent, told)
        assert repo.check()["reasons"] == []
    assert saved(repo, path) == ["second\n", "first\n"]


@pytest.mark.parametrize(
    "undo", ["rm docs/new.md", "git clean -fdq docs", "perl -e 'unlink q(docs/new.md)'"]
)
def test_a_copy_is_kept_though_the_file_was_in_scope_when_it_was_saved(repo, undo):
    agent = begin(repo, None)
    assert saves_during_a_command(agent, {"docs/new.md": "mine\n"}) == ""
    repo.write({TASK_FILE: TASK})
    assert not agent.bash(undo)
    assert not (repo.path / "docs/new.md").exists()
    assert saved(repo, "docs/new.md") == ["mine\n"]


def test_a_file_that_cannot_be_saved_is_not_undone(repo):
    agent = begin(repo)
    told = saves_during_a_command(agent, {"docs/new.md": ""})
    size = LARGEST_FILE + 1
    os.truncate(repo.path / "docs/new.md", size)
    [undo] = re.findall("To undo it, run `(.*)`", told)
    assert "could not be saved" in repo.run("bash", "-c", undo).stderr
    assert (repo.path / "docs/new.md").stat().st_size == size


@pytest.mark.parametrize("is_persons", [True, False])
def test_an_undo_that_would_take_a_persons_commit_says_so(repo, is_persons):
    agent = begin_task(repo, "allowed_paths: [app]\n")
    if is_persons:
        repo.commit({"docs/a.md": "mine\n"})
    assert not agent.bash("""python3 -c 'open("docs/a.md", "a").write("more")'""")
    assert "scopegate undo docs/a.md" in agent.told
    assert ("also hold a person's work" in agent.told) == is_persons


@pytest.mark.parametrize(
    ("line", "is_told"),
    [("git checkout -- app", True), ("git restore app", True), ("date >> app/cart.py", False)],
)
def test_discarding_a_persons_work_in_scope_is_told(repo, line, is_told):
    agent = begin_task(repo, "allowed_paths: [app]\n")
    repo.write({"app/cart.py": "mine\n"})
    assert not agent.bash(line)
    assert ("Their version is saved" in agent.told) == is_told


def test_the_line_for_a_persons_version_still_gives_it_after_an_undo(repo):
    agent = begin_task(repo, "allowed_paths: [app]\n")
    repo.write({"docs/a.md": "mine\n"})
    assert not agent.bash("""python3 -c 'open("docs/a.md", "w").write("the agent")'""")
    [version] = re.findall(r"docs/a.md \(ID (\w+)\)", agent.told)
    assert not agent.bash("scopegate undo docs/a.md")
    assert repo.scopegate("undo", "--restore", "docs/a.md", "--from", version).returncode == 0
    assert (repo.path / "docs/a.md").read_text() == "mine\n"
