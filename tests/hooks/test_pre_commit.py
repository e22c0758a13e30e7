"""git's hook: whose commits it refuses, for what, and what it then says."""

import pytest

from tests.support.agent import begin_task

POLICY = """\
applies_to: {branches: ["claude/**"]}
forbidden_paths: ["*.pem"]
max_diff_lines: 20
allow_overrides: true
"""
LONG = "line\n" * 30
MAKE_A_KEY = """python3 -c 'open("app/k.pem", "w").write("made up")'"""


def begin(repo, task=None, policy=POLICY, branch="work", with_hook=True):
    agent = begin_task(repo, task, policy)
    repo.git("clone", "-q", "--bare", ".", "../origin")
    repo.git("remote", "add", "-f", "origin", "../origin")
    repo.git("switch", "-q", branch)
    if with_hook:
        assert repo.scopegate("hooks", "install", "git").returncode == 0
    return agent


def commit(repo, files, *options):
    repo.write(files)
    repo.git("add", *files)
    return repo.run("git", "commit", "-qm", "A commit", *options)


@pytest.mark.parametrize("rules", ["", "max_commands: 99\n"], ids=["no log", "a log"])
@pytest.mark.parametrize(
    "line",
    ["git switch -qc claude/x && git commit -qam x && git switch -q main", "git commit -qam x"],
)
def test_an_agents_work_on_the_base_holds_no_later_commit_of_a_person(repo, line, rules):
    agent = begin(repo, policy=POLICY + rules, branch="main")
    assert not agent.write("app/cart.py", "a = 2\n")
    assert repo.check()["judged"]
    assert not agent.bash(line)
    repo.git("push", "-q", "origin", "main")
    assert commit(repo, {"docs/data.txt": LONG}).returncode == 0
    assert repo.git("show", "--format=", "--name-only") == "docs/data.txt"
    assert not repo.check()["judged"]


def test_an_agents_own_commit_on_the_base_is_held(repo):
    agent = begin(repo, branch="main")
    before = repo.git("rev-parse", "HEAD")
    assert not agent.write("app/cart.py", LONG)
    assert not agent.bash("git commit -qam x 2> ../said")
    assert repo.git("rev-parse", "HEAD") == before
    said = (repo.path.parent / "said").read_text()
    assert "max_diff_lines_exceeded" in said
    assert "--no-verify" not in said


@pytest.mark.parametrize("earlier", [{"docs/a.md": "mine\n"}, {"app/data.txt": LONG}])
def test_a_commit_is_refused_only_for_what_it_brings(repo, earlier):
    begin(repo, "allowed_paths: [app]\n")
    refused = commit(repo, earlier)
    assert refused.returncode == 1
    assert "git commit --no-verify" in refused.stderr
    assert "--approved" not in refused.stderr
    assert commit(repo, earlier, "--no-verify").returncode == 0

    passed = commit(repo, {"app/cart.py": "a = 2\n"})
    assert passed.returncode == 0
    assert "an earlier commit goes beyond" in passed.stderr
    assert not repo.check()["allowed"]
    assert commit(repo, {"docs/a.md": "more\n"}).returncode == 1


def test_a_file_that_the_committing_line_made_is_the_agents(repo):
    agent = begin(repo, "allowed_paths: [app]\n")
    assert not agent.bash(f"{MAKE_A_KEY} && git add -A && git commit -qm x 2> ../said")
    said = (repo.path.parent / "said").read_text()
    assert "scopegate undo app/k.pem" in said
    assert "a person's work" not in said


@pytest.mark.parametrize(
    ("ending", "advice"),
    [("", "First run `scopegate uncommit`"), (" && git push -q origin HEAD", "replace any secret")],
)
def test_without_it_the_agent_is_told_what_the_history_keeps(repo, ending, advice):
    agent = begin(repo, "allowed_paths: [app]\n", with_hook=False)
    assert not agent.bash(f"{MAKE_A_KEY} && git add -A && git commit -qm x{ending}")
    assert "committed forbidden files: app/k.pem" in agent.told
    assert advice in agent.told
