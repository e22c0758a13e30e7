"""`scopegate undo`: what it puts back, what it saves first, and the line that reports give."""

import os
import re

import pytest

from tests.guard.test_work_in_hand import begin
from tests.support.agent import TASK_FILE, begin_task

POLICY = "allowed_paths: [app]\nforbidden_paths: [vault]\n"
FILES = {"app/a.py": "a\n", "docs/a.md": "a\n", "vault/key": "k\n", ".gitignore": "*.log\n"}
ODD = [
    "-rf",
    "~x",
    "a b",
    "it's",
    "*",
    ":(top)x",
    "new\nline",
    "`id`",
    "##[x]",
    "caf\udce9",
    "$HOME",
]


@pytest.fixture
def work(repo):
    repo.begin(POLICY, FILES)
    return repo


def undo(repo, *args, **options):
    done = repo.scopegate("undo", *args, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(repo, *args):
    before = status(repo)
    done = repo.scopegate("undo", *args)
    assert (done.returncode, status(repo)) == (1, before)
    return done.stderr


def status(repo):
    return repo.git("status", "--porcelain", "--untracked-files=all").splitlines()


def text(repo, path):
    return (repo.path / path).read_text()


def lines_in(advice):
    return re.findall(r"To undo [^`]*`(.*)`", advice)


def follow(repo, advice, cwd="."):
    assert lines_in(advice)
    for line in lines_in(advice):
        done = repo.run("bash", "-c", line, cwd=cwd)
        assert done.returncode == 0, done.stderr


def test_edits_additions_and_removals_go_back_and_can_be_restored(work):
    work.commit({"docs/committed.md": "committed\n"})
    work.on_main({"docs/a.md": "main has moved\n"})
    work.write({"docs/a.md": "mine\n", "new/deep/b": "b\n", "vault/key": None, "app/a.py": "b\n"})
    undo(work, "docs", "new", "vault/key")

    assert work.git("diff", "--name-only", "--merge-base", "main") == "app/a.py"
    assert work.git("diff", "--name-only", "--cached", "--merge-base", "main") == ""
    assert not (work.path / "new").exists()
    assert "new/deep/b" in undo(work, "--list")
    assert "new/deep/b" not in undo(work, "--list", "docs")
    undo(work, "--restore", "docs", "new/deep/b")
    restored = [text(work, path) for path in ("docs/a.md", "docs/committed.md", "new/deep/b")]
    assert restored == ["mine\n", "committed\n", "b\n"]


def test_a_staged_version_is_saved_too_and_a_restore_saves_first(work):
    work.write({"docs/a.md": "staged\n"})
    work.git("add", "docs")
    work.write({"docs/a.md": "typed\n"})
    undo(work, "docs/a.md")
    assert status(work) == []
    [staged] = re.findall(r"(?m)^(\w+) .*\(staged\)", undo(work, "--list"))

    undo(work, "--restore", "docs/a.md")
    assert text(work, "docs/a.md") == "typed\n"
    work.write({"docs/a.md": "later\n"})
    undo(work, "--restore", "docs/a.md", "--from", staged)
    assert text(work, "docs/a.md") == "staged\n"
    undo(work, "--restore", "docs/a.md")
    assert text(work, "docs/a.md") == "later\n"
    assert "No version 0000" in refusal(work, "--restore", "docs/a.md", "--from", "0000")


@pytest.fixture
def left_behind(work):
    """The full path of a file that was saved in another work tree, and then undone there."""
    work.git("worktree", "add", "-qb", "other", "../old place")
    work.write({"../old place/docs/a.md": "mine\n"})
    undo(work, "docs", cwd="../old place")
    return work.path.parent / "old place/docs/a.md"


@pytest.mark.parametrize("levels_up", [0, 2])
def test_a_removed_work_trees_file_comes_back_where_it_is_listed(work, left_behind, levels_up):
    place = str([left_behind, *left_behind.parents][levels_up])
    work.git("worktree", "remove", "../old place")
    assert str(left_behind) in undo(work, "--list", place)
    undo(work, "--restore", place)
    assert (left_behind.read_text(), status(work)) == ("mine\n", [])

    left_behind.write_text("later\n")
    assert "in the way" in refusal(work, "--restore", place)
    assert left_behind.read_text() == "later\n"


def test_an_id_brings_a_moved_work_trees_file_to_its_new_place(work, left_behind):
    work.git("worktree", "move", "../old place", "../new")
    refused = work.scopegate("undo", "--restore", "docs/a.md", cwd="../new").stderr
    [id_] = re.findall(r"add `--from (\w+)`", refused)
    undo(work, "--restore", "docs/a.md", "--from", id_, cwd="../new")
    assert text(work, "../new/docs/a.md") == "mine\n"
    for no_file_here in ("docs", ".", "../outside"):
        assert "No version" in refusal(work, "--restore", no_file_here, "--from", id_)


def test_another_work_trees_file_is_named_in_full(work, left_behind):
    assert f"Restored {left_behind} from" in undo(work, "--restore", str(left_behind))


def test_a_folder_above_a_work_tree_restores_nothing_in_it(work, left_behind):
    assert "No version" in refusal(work, "--restore", "..")
    assert left_behind.read_text() == "a\n"


def test_links_and_modes_come_back_and_no_link_is_followed(work):
    work.write({"../outside/a.md": "outside\n", "docs/a.md": None, "run.sh": "true\n"})
    (work.path / "run.sh").chmod(0o755)
    (work.path / "docs").rmdir()
    (work.path / "docs").symlink_to("../outside")
    assert "outside the repository" in refusal(work, "docs/a.md")
    undo(work, "docs", "run.sh")

    assert (status(work), text(work, "../outside/a.md")) == ([], "outside\n")
    assert "in the way" in refusal(work, "--restore", "docs")
    undo(work, "--restore", "run.sh")
    assert os.access(work.path / "run.sh", os.X_OK)


def test_empty_folders_give_way_to_a_restored_file_and_a_links_folder_stays(work):
    work.write({"one": "1\n", "two": "2\n"})
    undo(work, "one", "two")
    (work.path / "one/deep/er").mkdir(parents=True)
    (work.path / "../outside/empty").mkdir(parents=True)
    (work.path / "two").symlink_to("../outside")
    undo(work, "--restore", "one", "two")
    assert (text(work, "one"), text(work, "two")) == ("1\n", "2\n")
    assert (work.path / "../outside/empty").is_dir()


def test_an_ignored_file_is_never_touched(work):
    work.write({"docs/a.md": None})
    work.write({"docs/a.md/x.log": "x\n", "new/y.log": "y\n", "new/y": "y\n"})
    assert "`docs/a.md/x.log` is in the way" in refusal(work, "docs")
    assert "ignored" in refusal(work, "new/y.log")
    undo(work, "new")
    assert os.listdir(work.path / "new") == ["y.log"]


def test_a_mistake_in_one_path_changes_no_other(work):
    work.write({"docs/a.md": "mine\n"})
    work.git("init", "-q", "nested")
    work.git("commit", "-q", "--allow-empty", "-m", "first", cwd="nested")
    assert "There is no `docs/b.md`" in refusal(work, "docs/a.md", "docs/b.md")
    assert "repository of its own" in refusal(work, "docs/a.md", "nested")
    refusal(work, "docs/a.md", ".git/config")
    assert work.scopegate("undo", "").returncode == 2
    assert undo(work, "app/a.py") == "Nothing to undo.\n"


def test_nothing_is_replaced_unless_all_was_saved_whole(work):
    work.write({"docs/a.md": "mine\n", "vault/key": "x" * 300_000})
    # The limit on a file's size stands in for a full disk. git's own copy is compressed.
    work.git("add", "-A")
    done = work.run("bash", "-c", "trap '' XFSZ; ulimit -f 100; scopegate undo docs vault")

    assert (done.returncode, done.stdout) == (1, "")
    assert "`vault/key` could not be saved" in done.stderr
    assert (text(work, "docs/a.md"), len(text(work, "vault/key"))) == ("mine\n", 300_000)
    assert "vault/key" not in undo(work, "--list")


def test_a_kill_while_files_are_replaced_loses_nothing(work):
    work.write({"docs/a.md": "mine\n", "docs/new.md": "new\n"})
    work.write({".git/info/attributes": "docs/a.md filter=kill\n"})
    work.git("config", "filter.kill.smudge", "kill -9 0")
    killed = work.run("setsid", "--wait", "scopegate", "undo", "docs")
    assert killed.returncode != 0
    assert not (work.path / "docs/new.md").exists()

    undo(work, "--restore", "docs")
    assert (text(work, "docs/a.md"), text(work, "docs/new.md")) == ("mine\n", "new\n")


def test_all_takes_what_blocks_and_gives_a_moved_file_its_name_back(work):
    work.git("mv", "app/a.py", "docs/moved.py")
    work.write(
        {"vault/key": "x\n", "app/b.py": "stays\n", ".github/workflows/ci.yml": "on: push\n"}
    )
    undo(work, "--all")
    assert status(work) == ["?? app/b.py"]


def test_the_reports_line_works_from_a_subfolder_whatever_the_names(work):
    work.write(
        {folder + name: name.encode(errors="replace") for name in ODD for folder in ("", "docs/")}
    )
    work.write({"app/b.py": "stays\n"})
    follow(work, work.scopegate("check", cwd="docs").stdout, cwd="docs")
    assert status(work) == ["?? app/b.py"]


def test_many_files_are_named_by_their_folder(work):
    work.write({f"build/{number}.o": str(number) for number in range(60)})
    assert lines_in(work.scopegate("check").stdout) == ["scopegate undo build"]


def test_a_check_against_another_base_passes_it_on(work):
    work.commit({"docs/a.md": "released\n"})
    work.git("switch", "-qc", "fix")
    work.write({"docs/a.md": "slip\n"})
    assert lines_in(work.scopegate("check", "--base", "main").stdout) == [
        "scopegate undo docs/a.md"
    ]
    follow(work, work.scopegate("check", "--base", "work").stdout)
    assert status(work) == []


def test_a_comment_gives_the_plain_git_line(work):
    work.commit({"docs/a.md": "b\n", "docs/*": "new\n", "vault/key": None, "app/a.py": "b\n"})
    comment = work.scopegate("check", "--head", "HEAD", "--format", "markdown").stdout
    assert "scopegate undo" not in comment
    follow(work, comment)
    assert work.git("diff", "--name-only", "main") == "app/a.py"


def test_a_refused_commit_gives_the_line(work):
    work.scopegate("hooks", "install", "git")
    work.write({"vault/key": "x\n"})
    follow(work, work.run("git", "commit", "-am", "slip", cwd="app").stderr, cwd="app")
    assert status(work) == []


STRICT = """\
allowed_paths: [app]
allowed_commands: ['sh *']
forbidden_commands: ['scopegate *', '*vault*', 'nice *']
"""


def test_the_hook_passes_an_undo_only_for_what_a_finding_names(repo):
    agent = begin_task(repo, STRICT)
    assert "path_forbidden:vault/key" in agent.asks("scopegate undo vault/key")  # it is unchanged
    repo.write({"vault/key": "a person's\n", "docs/new.md": "new\n", "app/cart.py": "a = 2\n"})
    for files in ("vault/key", "docs app/cart.py", "-- docs/n*.md", f"{repo.path}/vault"):
        assert agent.asks(f"scopegate undo {files}") == ""

    repo.write({".claude/settings.json": text(repo, ".claude/settings.json") + "\n"})
    repo.write({".scopegate/logs/run.jsonl": ""})
    refused = {
        ".claude/settings.json": "hooks' settings",
        ".": "hooks' settings",
        TASK_FILE: "contract_modified",
        ".scopegate/logs/run.jsonl": "its logs",
        "--all": "for a person",
        "docs --base HEAD~1": "for a person",
        '"$FILE"': "for a person",
        "vault/key > docs/out": "path_out_of_scope:docs/out",
    }
    for words, why in refused.items():
        assert why in agent.asks(f"scopegate undo {words}"), words
    assert "command_forbidden" in agent.asks("nice scopegate undo docs")


def test_a_restore_is_judged_as_an_edit(repo):
    agent = begin_task(repo)
    repo.write({"vault/key": "x\n", "app/cart.py": "a = 2\n"})
    undo(repo, "vault", "app")
    assert agent.asks("scopegate undo --list") == agent.asks("scopegate undo --restore app") == ""
    for place in ("vault/key", "."):
        assert "path_forbidden:vault/key" in agent.asks(f"scopegate undo --restore {place}")


@pytest.mark.parametrize("folder", [".", "app"])
def test_an_agent_undoes_a_slip_and_the_gate_passes_its_log(repo, folder):
    agent = begin_task(repo, STRICT)
    agent.cwd = repo.path / folder
    repo.write({"../slip.sh": f"cd {repo.path}; echo x | tee vault/key 'docs/a b' 'docs/a\nb'"})
    assert not agent.bash(f"sh {repo.path.parent}/slip.sh")
    [line] = lines_in(agent.told)
    assert lines_in(agent.stop()) == [line]
    assert not agent.bash(line)
    assert (agent.told, text(repo, "vault/key")) == ("", "k\n")

    repo.scopegate("seal")
    repo.commit()
    assert repo.clone("fresh").check("--base", "origin/main")["reasons"] == [
        "contract_unapproved:T"
    ]


def test_what_a_person_restores_is_theirs_whoever_was_thought_to_have_written_it(repo):
    agent = begin(repo)
    agent.bash("perl -i -pe 's/$/ mine/' docs/a.md")
    assert not agent.bash("scopegate undo docs/a.md")
    undo(repo, "--restore", "docs/a.md")
    assert "docs/a.md" not in agent.stop()
    refused = agent.bash("git checkout -- docs/a.md")
    assert "a person's uncommitted work" in refused
    assert "scopegate widen" not in refused
