"""What an agent is told of the content findings in its work, and how they are undone."""

import json
import re

import pytest

from tests.support.agent import begin_task
from tests.support.github import LoopbackGitHub


def begin(repo, level):
    return begin_task(repo, task=None, policy=f"content_checks: {{stray_file: {level}}}\n")


@pytest.mark.parametrize("level", ["warn", "approve"])
def test_an_agent_is_told_of_each_of_its_own_once(repo, level):
    agent = begin(repo, level)
    repo.write({"mine.bak": "a person's\n"})
    agent.bash("cp app/cart.py app/cart.py.bak && echo 'b = 2' >> app/cart.py")

    told = agent.stop()
    assert "stray_file:app/cart.py.bak" in told
    assert "`scopegate undo app/cart.py.bak`" in told
    assert "mine.bak" not in told
    assert not agent.stop()

    agent.bash("cp app/cart.py app/cart.py.orig")
    told = agent.stop()
    assert "cart.py.orig" in told
    assert "cart.py.bak" not in told


def test_a_block_sends_the_agent_back_and_its_undo_passes(repo):
    agent = begin(repo, "block")
    agent.bash("cp app/cart.py app/cart.py.bak && echo 'b = 2' >> app/cart.py")

    assert "would block" in agent.stop()
    agent.bash("scopegate undo app/cart.py.bak")
    assert not agent.stop()
    assert repo.check()["state"] == "allowed"


def test_a_persons_scratch_file_does_not_stop_their_commit(repo):
    repo.begin("content_checks: {stray_file: block}\n", {"a.py": "a = 1\n"})
    assert repo.scopegate("hooks", "install", "git").returncode == 0
    repo.write({"a.py": "a = 2\n", "a.py.bak": "a = 1\n"})

    assert repo.run("git", "commit", "-m", "Raise it", "a.py").returncode == 0


def test_undo_all_takes_by_products_and_leaves_the_work(repo):
    repo.begin("version: 1\n", {"a.py": "a = 1\n"})
    repo.write({"a.py": "a = 2\n", "a.py.bak": "a = 1\n", "AGENTS.md": "Be brief.\n"})

    assert "scopegate undo a.py.bak" in repo.scopegate("check").stdout
    assert repo.scopegate("undo", "--all").returncode == 0
    assert repo.check()["warnings"] == ["instructions_changed:AGENTS.md"]
    assert (repo.path / "a.py").read_text() == "a = 2\n"


def test_dropped_code_is_shown_on_its_line_and_is_not_undone_whole(repo):
    functions = [f"function f{n}() {{ return {n}; }}\n" for n in range(60)]
    repo.begin("version: 1\n", {"a.js": "".join(functions)})
    repo.write(
        {"a.js": "const b = 2;\n" + functions[0] + "// ... rest of the file unchanged ...\n"}
    )

    sarif = json.loads(repo.scopegate("check", "--format", "sarif").stdout)
    (result,) = sarif["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["region"]["startLine"] == 3
    # Uncommitted work can share a hunk with it, and `git restore` would keep no copy.
    said = repo.scopegate("check").stdout
    assert ("git diff" in said, "git restore" in said) == (True, False)
    assert "Nothing to undo" in repo.scopegate("undo", "--all").stdout


FUNCTIONS = [f"function f{n}() {{ return {n}; }}\n" for n in range(60)]
CUT_SHORT = "const b = 2;\n" + FUNCTIONS[0] + "// ... rest of the file unchanged ...\n"


def command_in(text):
    (command,) = re.findall(r"`((?:scopegate undo|git restore|git diff) [^`]*)`", text)
    return command


def test_an_annotation_sits_on_the_line_concerned(repo):
    repo.begin("version: 1\n", {"a.js": "".join(FUNCTIONS)})
    repo.commit({"a.js": CUT_SHORT, "a.js.bak": "old\n"})
    with LoopbackGitHub(repo) as github:
        github.run_gate(github.open_pull())
        (check,) = github.check_runs

    places = {(a["title"], a["path"], a["start_line"]) for a in check["annotations"]}
    assert places == {("code_dropped", "a.js", 3), ("stray_file", "a.js.bak", 1)}


def test_an_agent_is_shown_the_changes_to_a_file_that_also_holds_real_work(repo):
    repo.commit({"a.js": "".join(FUNCTIONS)})
    agent = begin(repo, "warn")
    agent.bash(f"printf %s '{CUT_SHORT}' > a.js")

    command = command_in(agent.stop())
    assert command.startswith("git diff ")
    assert "-function f59" in repo.run("bash", "-c", command).stdout


SCATTERED = [f"src/components/part{number}/index.py.bak" for number in range(100)]


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_one_line_mends_a_hundred_scattered_files(repo, form):
    repo.begin("content_checks: {stray_file: approve}\n")
    repo.commit({"src/components/real.py": "a = 1\n", **dict.fromkeys(SCATTERED, "old\n")})

    command = command_in(repo.scopegate("check", "--format", form).stdout)
    assert SCATTERED[0] in command  # not its folder, which may hold other work by then
    assert repo.run("bash", "-c", command).returncode == 0
    assert repo.git("diff", "--name-only", "main") == "src/components/real.py"


def test_a_hundred_files_do_not_crowd_another_finding_out_of_the_stop(repo):
    agent = begin(repo, "approve")
    agent.bash(
        "for n in $(seq 100); do mkdir app/p$n; echo old > app/p$n/a.bak; done;"
        " echo 'Be brief.' > AGENTS.md; echo 'b = 2' >> app/cart.py"
    )

    told = agent.stop()
    assert "instructions_changed:AGENTS.md" in told
    assert "- stray_file, 95 more: " in told
    agent.bash(re.findall(r"run `([^`]*)`", told)[0])
    assert repo.check()["findings"] == []


def test_a_limit_does_not_speak_of_replanning_where_there_is_no_task(repo):
    repo.begin("max_files_changed: 0\n")
    repo.write({"a.py": "a = 1\n"})

    (finding,) = repo.check()["findings"]
    assert "only a maintainer can change `max_files_changed`" in finding["next_step"]
    assert "replan" not in finding["next_step"]


@pytest.mark.parametrize(("pattern", "is_doubted"), [("*.bak", True), ("**/*.bak", False)])
def test_lint_doubts_an_exception_that_holds_only_at_the_root(repo, pattern, is_doubted):
    repo.begin(f"content_checks: {{stray_file: {{except: '{pattern}'}}}}\n")

    assert ("Write `**/*.bak`" in repo.scopegate("lint").stdout) == is_doubted
