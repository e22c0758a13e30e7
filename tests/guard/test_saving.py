"""What the hooks save before a call, and what they say of work that is lost or stashed."""

import json

import pytest

from tests.guard.test_work_in_hand import begin
from tests.state.test_store import saved
from tests.support.scratch import Scratch

NO_COPY = "scopegate has no copy"


def test_every_version_that_a_call_began_with_is_saved_whoever_wrote_it(repo):
    agent = begin(repo)
    agent.write("app/cart.py", "by an edit\n")
    agent.bash("echo by a command > app/cart.py")
    agent.write("app/cart.py", "staged\n")
    repo.git("add", "app")
    repo.write({"app/cart.py": "typed\n", "build": "ignored\n"})
    assert not agent.bash("sh -c 'git checkout HEAD -- app'")
    assert saved(repo, "app/cart.py") == ["by an edit\n", "by a command\n", "staged\n", "typed\n"]
    assert saved(repo, "build") == []


def test_an_ignored_file_is_not_saved_though_an_edit_wrote_it(repo):
    agent = begin(repo)
    for text in "ab":
        assert not agent.write("app/key.pem", text)
    assert saved(repo, "app/key.pem") == []


@pytest.mark.parametrize(
    "command",
    [
        "git -C ../other reset --hard",
        "git worktree remove --force other",
        'for tree in ../oth*; do git -C "$tree" checkout .; done',
        'for tree in ../oth*/; do (cd "$tree" && git restore .); done',
        "echo ../other | xargs -I{} git -C {} reset --hard",
        "export GIT_DIR=../other/.git GIT_WORK_TREE=../other; git reset --hard",
        "rm ../oth*/app/cart.py",
    ],
)
def test_another_work_tree_is_saved(repo, command):
    agent, file = begin(repo), repo.path.parent / "other/app/cart.py"
    repo.git("worktree", "add", "-qb", "other", "../other")
    file.write_text("elsewhere\n")
    assert not agent.bash(command)
    assert saved(repo, str(file)) == ["elsewhere\n"]


def test_a_line_that_plainly_stays_here_saves_no_other_place(repo):
    agent = begin(repo)
    repo.git("worktree", "add", "-qb", "other", "../other")
    repo.git("init", "-q", "app/lib")
    repo.write({"../other/app/cart.py": "elsewhere\n", "app/lib/code": "mine\n"})
    for line in ("git -C app checkout .", "rm -f app/*.tmp", "sh -c true"):
        assert (agent.bash(line), agent.told) == ("", "")
    assert repo.scopegate("undo", "--list").stdout.count("other/") == 0
    assert saved(repo, "app/lib/code") == []


@pytest.mark.parametrize("command", ["git clean -ffdx", "rm -rf build"])
def test_a_work_tree_in_an_ignored_folder_is_saved(repo, command):
    agent = begin(repo, task=None)
    repo.git("worktree", "add", "-qb", "other", "build/other")
    repo.write({"build/other/app/cart.py": "elsewhere\n"})
    assert not agent.bash(command)
    assert not (repo.path / "build").exists()
    repo.scopegate("undo", "--restore", "build/other")
    assert (repo.path / "build/other/app/cart.py").read_text() == "elsewhere\n"


@pytest.mark.parametrize(
    "command", ["rm -rf app/vendor/lib", "rm -rf app/vendor", "rm -r app/v*", "git clean -ffd app"]
)
def test_a_nested_repository_is_saved_and_its_lost_commits_are_mentioned(repo, command):
    agent = begin(repo)
    for folder in ("app/vendor/lib", "app/vendor/lib/inner"):
        repo.git("init", "-q", folder)
        repo.write({f"{folder}/code": folder})
    assert not agent.bash(command)
    assert "nested repository: app/vendor/lib" in agent.told
    repo.scopegate("undo", "--restore", "app/vendor")
    for folder in ("app/vendor/lib", "app/vendor/lib/inner"):
        assert (repo.path / folder / "code").read_text() == folder


def test_saving_a_nested_repository_runs_none_of_its_filters(repo):
    agent, ran = begin(repo), repo.path.parent / "ran"
    repo.git("init", "-q", "app/lib")
    repo.write({"app/lib/code": "old\n", "app/lib/.gitattributes": "code filter=a=b\n"})
    repo.git("-C", "app/lib", "add", "-A")
    repo.git("-C", "app/lib", "config", "filter.a=b.clean", f"touch {ran}; cat")
    repo.git("-C", "app/lib", "config", "filter.a=b.required", "true")
    repo.write({"app/lib/code": "new\n"})
    assert agent.asks("git clean -fd app") == ""
    assert "new\n" in saved(repo, "app/lib/code")
    assert not ran.exists()


def test_a_loop_over_work_trees_is_judged_in_each(repo):
    agent = begin(repo)
    repo.git("worktree", "add", "-qb", "other", "../other")
    repo.write({"../other/docs/a.md": "a person's\n"})
    refusal = agent.asks("git -C ../other reset --hard")
    assert "docs/a.md" in refusal
    assert agent.asks('for tree in ../oth*; do git -C "$tree" reset --hard; done') == refusal


def test_a_nested_repository_that_a_program_removes_is_mentioned(repo):
    agent = begin(repo)
    repo.git("init", "-q", "app/lib")
    assert not agent.bash("find app/lib -delete")
    assert NO_COPY in agent.told


def test_a_repository_that_git_cannot_read_stops_no_call(repo):
    agent = begin(repo)
    repo.git("init", "-q", "app/lib")
    repo.write({"app/lib/.git/index": "torn", "app/lib/code": "mine\n"})
    assert not agent.bash("rm -rf app/lib")
    assert "git can't read that repository" in agent.told


@pytest.mark.parametrize(
    "command",
    [
        "git -C app/lib checkout .",
        "cd app/lib && git reset --hard",
        "git submodule update --force",
        "git checkout --recurse-submodules -- app",
    ],
)
def test_a_submodule_is_saved(repo, command):
    library = Scratch.create(repo.path.parent, name="library")
    library.commit({"code": "theirs\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "app/lib")
    agent = begin(repo)
    repo.write({"app/lib/code": "mine\n"})
    assert not agent.bash(command)
    assert saved(repo, "app/lib/code") == ["mine\n"]


def test_what_could_not_be_saved_is_counted_and_no_copy_is_claimed(repo):
    agent = begin(repo)
    repo.write({f"app/{'long' * 40}{n}": "mine\n" for n in range(40)} | {"app/edited": "mine\n"})
    repo.write({"app/beside-a-stash": "mine\n"})
    (repo.path / ".git/scopegate/saved/seen.json").mkdir(parents=True)
    assert (agent.bash("sh -c true"), agent.told) == ("", "")
    agent.bash("find app -name 'long*' -delete")
    assert "in 40 files that could not be saved" in agent.told
    assert (NO_COPY in agent.told, len(agent.told) < 1000) == (True, True)
    agent.bash("git stash && sh -c 'rm app/beside-a-stash'")
    assert "in 1 file that could not be saved" in agent.told
    assert (agent.bash("git stash -u && git stash pop"), agent.told) == ("", "")
    agent.write("app/edited", "the agent's\n")
    assert "in 1 file that could not be saved" in agent.told


def test_a_stash_that_a_session_left_is_mentioned_until_it_is_gone(repo):
    agent = begin(repo)
    repo.commit()
    repo.write({"docs/a.md": "the person's\n"})
    repo.git("stash")
    agent.write("app/cart.py", "a = 2\n")
    agent.bash("git stash && git stash pop")
    assert "stash" not in agent.stop() + repo.scopegate("status").stdout
    agent.bash("git stash")
    assert "left work in a stash: stash@{0}." in agent.stop()
    assert agent.stop() == ""
    assert "left work in a stash: stash@{0}." in repo.scopegate("status").stdout
    repo.git("stash", "pop")
    assert json.loads(repo.scopegate("status", "--format", "json").stdout)["stashes"] == []


def test_evidence_points_into_the_store_and_only_locally(repo):
    agent = begin(repo)
    agent.bash("sh tool.sh docs/a.md")
    for _ in range(2):
        repo.scopegate("checkpoint")
    files = sorted(repo.path.glob(".git/scopegate/*/evidence/T/*"))
    first, second = (json.loads(file.read_text()) for file in files)
    assert (first["version"], second["saved"]) == (3, {})
    repo.git("checkout", "--", "docs")
    repo.scopegate("undo", "--restore", "--from", first["saved"]["docs/a.md"], "docs/a.md")
    assert (repo.path / "docs/a.md").read_text() == "a\ntool\n"
    repo.scopegate("close")
    assert '"saved"' not in (repo.path / ".scopegate/closed/T/evidence.json").read_text()


def test_a_drop_after_a_pop_saves_the_stash_that_it_takes(repo):
    agent = begin(repo)
    for name in ("older", "newer"):
        assert not agent.bash(f"echo {name} > app/{name}.py && git stash push -u app/{name}.py")
    assert not agent.bash("git stash pop; git stash drop")
    repo.scopegate("undo", "--restore", "app/older.py")
    assert (repo.path / "app/older.py").read_text() == "older\n"


@pytest.mark.parametrize("command", ["git stash drop", "git stash clear"])
def test_a_dropped_stash_that_no_hook_saw_can_be_restored(repo, command):
    agent = begin(repo)
    agent.bash("echo ours > app/new.py")
    repo.write({"app/new.py": "mine\n"})
    repo.git("stash", "push", "-u", "app/new.py")
    assert not agent.bash(command)
    assert not repo.git("stash", "list")
    repo.scopegate("undo", "--restore", "app/new.py")
    assert (repo.path / "app/new.py").read_text() == "mine\n"
