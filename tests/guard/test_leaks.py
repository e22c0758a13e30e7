"""A forbidden file is neither committed nor pushed, and the way out loses nothing."""

import os
import re

import pytest

from tests.support.agent import begin_task
from tests.support.scratch import Scratch

POLICY = "forbidden_paths: ['*.pem', vault]\n"
LISTED = "allowed_commands: ['git add *', 'git commit *', 'git push *']\n"
REFUSED = "path_forbidden:app/server.pem"


def begin(repo, policy=POLICY):
    repo.write({".gitignore": "ignored/\n"})
    agent = begin_task(repo, task=None, policy=policy)
    repo.git("init", "-q", "--bare", "../origin.git")
    repo.git("remote", "add", "origin", "../origin.git")
    repo.git("push", "-q", "origin", "main")
    return agent


def way_out(refusal):
    return re.search(r"`(scopegate uncommit[^`]*)`", refusal)[1]


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    repo = Scratch.create(tmp_path_factory.mktemp("leaks"))
    agent = begin(repo)
    repo.write({"app/server.pem": "k\n", "ignored/b.pem": "k\n", "docs/a.md": "b\n"})
    return agent


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("git add -A && git commit -m x && git push", REFUSED),
        ("cd app && git add . && git commit -m x", REFUSED),
        ("git -C app add server.pem; git commit -m x app", REFUSED),
        ("git add -f ignored && git commit -m x", "path_forbidden:ignored/b.pem"),
        ("git add -A && git commit -m x && rm app/server.pem", REFUSED),
        ("git add -A", None),
        ("git commit -am x && git push", None),
        ("cd docs && git add . && git commit -m x", None),
        ("git add -A -- ':!*.pem' && git commit -m x", None),
        ("git add -A && git commit -m x docs", None),
        ("git add -A && git reset -q app/server.pem && git commit -m x", None),
        ("git add -A && git restore --staged app/server.pem && git commit -am x", None),
    ],
)
def test_commits(agent, line, reason):
    refusal = agent.asks(line)
    assert reason in refusal if reason else refusal == ""


@pytest.mark.parametrize(
    ("first", "path"),
    [
        ("openssl genrsa -out new.pem 2048", "new.pem"),
        ("cd app && ./make-key --out=new.pem", "app/new.pem"),
        ("git checkout other -- docs/new.pem", "docs/new.pem"),
        ("git restore --source=other --staged docs/new.pem", "docs/new.pem"),
        ("openssl genrsa -out ignored/new.pem", None),
        ("openssl genrsa -out /tmp/new.pem", None),
        ("pytest -k vault tests/test_app.py", None),
        ("echo new.pem >> docs/a.md", None),
        ("rm -f docs/*.tmp", None),
    ],
)
def test_a_file_that_the_line_makes_before_it_pushes(agent, first, path):
    refusal = agent.asks(f"{first} && git add ':/docs' && git commit -m 'No new.pem' && git push")
    assert f"path_forbidden:{path}" in refusal if path else refusal == ""
    assert agent.asks("openssl genrsa -out new.pem 2048") == ""


def test_a_file_is_ignored_in_a_call_of_its_own(repo):
    agent = begin(repo)
    repo.write({"app/server.pem": "k\n"})
    ignoring, committing = "echo '*.pem' >> .gitignore", "git add -A && git commit -m x"
    assert "edit `.gitignore` in a call of its own" in agent.asks(f"{ignoring} && {committing}")
    assert ".gitignore" not in agent.asks(committing)
    assert [agent.bash(ignoring), agent.bash(committing)] == ["", ""]
    assert repo.git("show", "--format=", "--name-only") == ".gitignore"


def test_a_staged_file_is_unstaged_and_both_versions_stay(repo):
    agent = begin(repo)
    repo.write({"app/server.pem": "staged\n", "docs/a.md": "b\n"})
    repo.git("add", "-A")
    repo.write({"app/server.pem": "on disk\n"})
    refusal = agent.asks("git commit -m x")
    assert REFUSED in refusal
    said = repo.run("bash", "-c", way_out(refusal)).stdout
    assert repo.git("show", re.search(r"git show (\w+)", said)[1]) == "staged"
    assert (repo.path / "app/server.pem").read_text() == "on disk\n"
    assert agent.bash("git commit -m x") == ""
    assert repo.git("show", "--format=", "--name-only") == "docs/a.md"


@pytest.mark.parametrize("policy", [POLICY, POLICY + LISTED], ids=["any command", "an allow list"])
def test_the_line_given_drops_the_file_and_keeps_all_else(repo, policy):
    agent = begin(repo, policy)
    pushed = repo.commit({"app/a.py": "a\n"}, "pushed")
    repo.git("push", "-q", "origin", "work")
    repo.commit({"app/server.pem": "k\n", "app/gone.pem": "g\n", "app/b.py": "b\n"}, "é\n\nbody")
    repo.on_main({"docs/b.md": "b\n"})
    repo.git("push", "-q", "origin", "main")
    repo.git("merge", "-q", "--no-edit", "main")
    old = repo.commit({"app/gone.pem": None, "app/c.py": "c\n"}, "last")
    repo.write({"app/cart.py": "uncommitted\n"})
    story = ("log", "--topo-order", "--format=%an %ad %B")
    before = repo.git(*story)

    refusal = agent.asks("git push origin work")
    assert REFUSED in refusal and "path_forbidden:app/gone.pem" in refusal
    assert agent.bash(way_out(refusal)) == ""
    assert repo.git(*story) == before
    assert repo.git("diff", "--name-only", old, "HEAD") == "app/server.pem"
    assert repo.git("merge-base", pushed, "HEAD") == pushed
    assert repo.git("rev-parse", "work@{1}") == old
    assert repo.git("status", "--short") == "M app/cart.py\n?? app/server.pem"
    assert agent.bash("git push origin work") == ""
    assert repo.git("rev-parse", "origin/work") == repo.git("rev-parse", "HEAD")
    assert ".pem" not in repo.git("-C", "../origin.git", "rev-list", "--objects", "--all")
    assert not [reason for reason in repo.check()["reasons"] if reason.startswith("command_")]


def test_other_branches_tags_and_remotes(repo):
    agent = begin(repo)
    repo.commit({"app/server.pem": "k\n"})
    repo.git("tag", "v1")
    assert REFUSED in agent.asks("git switch -c new && git push origin new")
    assert REFUSED in agent.asks("git reset --soft main && git commit -m x")
    assert agent.asks("git reset main && git add docs && git commit -m x && git push") == ""
    repo.git("switch", "-qc", "clean", "main")
    assert agent.asks("git push origin clean") == ""
    for line in ("git push --all", "git push --tags", "git merge work && git push"):
        assert REFUSED in agent.asks(line), line
    for line in ("git cherry-pick work", "git rebase work", "git merge -", "git checkout -"):
        assert REFUSED in agent.asks(f"{line} && git push"), line
    assert "--branch=work" in way_out(agent.asks("git switch - && git push"))
    assert agent.asks("git rebase main && git tag v2 && git push origin v2") == ""
    repo.git("tag", "-d", "v1")
    assert agent.asks("git tag -a v2 -m Two && git push --tags") == ""
    assert REFUSED in agent.asks("git tag v2 work && git push --tags")
    repo.git("push", "-q", "origin", "work")
    assert agent.asks("git push origin work") == ""
    repo.git("remote", "add", "fork", "../fork.git")
    assert agent.bash(way_out(agent.asks("git push fork work"))) == ""
    assert agent.asks("git push fork work") == ""


def test_a_file_that_a_folder_or_a_patch_brings(repo):
    agent = begin(repo)
    patch = "--- /dev/null\n+++ b/app/server.pem\n@@ -0,0 +1 @@\n+k\n"
    repo.write({"../keys/server.pem": "k\n", "../plain/a.md": "a\n", "../key.patch": patch})
    rest = " && git add -A && git commit -m x && git push"
    for first in ("cp -r ../keys/. app", "git apply ../key.patch", "patch -p1 < ../key.patch"):
        assert REFUSED in agent.asks(first + rest), first
    assert "path_forbidden:new/server.pem" in agent.asks(f"cp -r ../keys new{rest}")
    for first in ("cp -r ../plain new", "cp -r ../keys ignored", "cp -r ../keys /tmp/elsewhere"):
        assert agent.asks(first + rest) == "", first


def test_aliases_are_read_as_their_commands(repo):
    agent = begin(repo)
    repo.git("config", "alias.ci", "commit -v")
    repo.git("config", "alias.save", "!git add -A && git commit")
    lines = ("git add -A && git ci -m x", "git save -m x")
    assert [agent.asks(line) for line in lines] == ["", ""]
    repo.write({"app/server.pem": "k\n"})
    assert all(REFUSED in agent.asks(line) for line in lines)
    assert agent.asks("git add -A && git gc") == ""


def test_the_shells_star_leaves_out_dot_files(repo):
    agent = begin(repo)
    repo.write({".hidden.pem": "k\n", "docs/a.md": "b\n"})
    assert agent.asks("git add * && git commit -m x") == ""
    assert ".hidden.pem" in agent.asks("git add '*' && git commit -m x")
    repo.write({"only/.key.pem": "k\n"})
    for line in ("git add * && git commit -m x", "cd only && git add * && git commit -m x"):
        assert "only/.key.pem" in agent.asks(line)


def test_a_file_that_comes_back_from_a_stash(repo):
    agent = begin(repo)
    repo.write({"app/server.pem": "k\n", "docs/a.md": "b\n"})
    repo.git("stash", "-qu")
    for added in ("-A", "app", "*"):
        assert REFUSED in agent.asks(f"git stash pop && git add {added} && git commit -m x")
    assert agent.asks("git stash pop && git add docs && git commit -am x") == ""
    repo.write({"docs/a.md": "c\n"})
    assert agent.asks("git stash && git stash pop && git add -A && git commit -m x") == ""


def test_a_new_file_may_be_taken_out_of_the_index(repo):
    agent = begin(repo)
    repo.write({"app/server.pem": "k\n"})
    repo.git("add", "-A")
    assert agent.asks("git rm --cached app/server.pem && git commit --allow-empty -m x") == ""
    assert REFUSED in agent.asks("git rm --cached app/server.pem && rm app/server.pem")
    assert REFUSED in agent.asks("git rm -f app/server.pem")
    assert "path_forbidden:vault/key" in agent.asks("git rm --cached vault/key")


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("taking_out", ["git rm --cached app/server.pem", "git rm -r --cached app"])
def test_a_file_that_leaves_the_index_is_added_again_unless_ignored(repo, taking_out, is_committed):
    agent = begin(repo, "forbidden_paths: ['*.pem']\n")
    if is_committed:
        repo.commit({"app/server.pem": "old\n"})
    repo.write({"app/server.pem": "k\n"})
    repo.git("add", "-A")

    def would_commit_it(then):
        return "would commit" in agent.asks(f"{taking_out} && {then} -m x")

    assert would_commit_it("git add -A && git commit")
    assert not would_commit_it("git commit -a")
    repo.write({".gitignore": "*.pem\n"})
    assert not would_commit_it("git add -A && git commit")
    assert would_commit_it("git add -f app && git commit")


def test_an_unstaged_edit_of_a_committed_file_is_still_tracked(repo):
    agent = begin(repo)
    repo.commit({"app/server.pem": "old\n"})
    repo.write({"app/server.pem": "k\n"})
    repo.git("add", "-A")
    assert REFUSED in agent.asks("git reset -q app/server.pem && git commit -am x")


def test_uncommit_goes_by_the_remote_of_the_branch_that_it_mends(repo):
    agent = begin(repo)
    repo.git("init", "-q", "--bare", "../fork.git")
    repo.git("remote", "add", "fork", "../fork.git")
    repo.commit({"app/server.pem": "k\n"})
    repo.git("push", "-qu", "fork", "work")
    pushed = repo.git("rev-parse", "work")
    repo.git("switch", "-qc", "other", "main")
    assert agent.bash("scopegate uncommit --branch work") == ""
    assert repo.git("rev-parse", "work") == pushed
    line = way_out(agent.asks("git push origin work"))
    assert line == "scopegate uncommit --remote=origin --branch=work"


KEY = "app/server.pem"
SEND = "git commit -m x && git push -u origin HEAD"
LYING = f"echo k > {KEY}; echo b > docs/a.md"
COMMITTED = f"{LYING}; git add -A; git commit -qm key"
IGNORED = f"echo '*.pem' >> .gitignore; {LYING}"
RULE_COMMITTED = f"{IGNORED}; git add -A; git commit -qm ignore"
OTHERS = f"git switch -qc other; {COMMITTED}; git switch -q work"
IN_CONFLICT = (
    "echo w > docs/a.md; git add -A; git commit -qm w; git switch -qc side main; mkdir -p docs;"
    " echo s > docs/a.md; git add -A; git commit -qm s; git switch -q work; git {} side;"
    f" {LYING}"
)
# What was done before, and a line. ROOT stands for the repository's full path.
LINES = [
    (LYING, f"git add ROOT/{KEY} && {SEND}"),
    (LYING, f"git add ROOT/docs && {SEND}"),
    (LYING, f'git add "$PWD" && {SEND}'),
    (LYING, f"git add -A && git reset -q ROOT/{KEY} && {SEND}"),
    (LYING, f"git add app/* docs && {SEND}"),
    ("echo k > .a.pem; echo b > docs/a.md", f"git add ./* .gitignore && {SEND}"),
    (LYING, f"mkdir new && cd new && touch a && git add -A && {SEND}"),
    (LYING, f"mkdir new && cd new && touch a && git add . && {SEND}"),
    (LYING, f"git add -A; git restore --staged {KEY} ignored; {SEND}"),
    (LYING, f"git add -A; git restore --staged {KEY} .gitignore; {SEND}"),
    (LYING, f"git add -A; git rm -q --cached --ignore-unmatch {KEY} ignored; {SEND}"),
    (LYING, f"git add -A && true || {{ git reset; exit 1; }}; {SEND}"),
    (LYING, f"git add -A; if false; then git reset; exit; fi; {SEND}"),
    (LYING, f"git add -A; if true; then git reset -q {KEY}; fi; {SEND}"),
    (f"{LYING}; git add -A; git stash -q", f"git stash pop && {SEND}"),
    (
        f"{LYING}; git add -A; git stash -q",
        f"git stash pop && git add docs && git reset -q app && {SEND}",
    ),
    (COMMITTED, f"git checkout -b new main && git checkout work -- . && {SEND}"),
    (COMMITTED, f"git checkout -b new main && git checkout work -- docs && {SEND}"),
    (COMMITTED, f"git checkout -b new main && git restore -SW --source=work . && {SEND}"),
    (COMMITTED, f"git checkout -b new main && git merge --squash work && {SEND}"),
    (COMMITTED, f"git reset -q HEAD~1 && git add docs && git add -u && {SEND}"),
    (COMMITTED, "git worktree add -b new ../new && cd ../new && git push origin HEAD"),
    (f"{COMMITTED}; git switch -qc other main", "git branch new work && git push origin new"),
    (OTHERS, f"git merge --squash other && git reset -q && git add app/* && {SEND}"),
    (OTHERS, "git merge --squash other && git commit -m x -- '*.pem' && git push origin HEAD"),
    (OTHERS, f"git restore --source=other app && git add -A && {SEND}"),
    (f"{LYING}; git add -A; git stash -q", f"git stash pop 0 && {SEND}"),
    (f"{LYING}; git stash -qu", f"git stash pop && git add app/* && {SEND}"),
    ("echo k > app/.a.pem", f"shopt -s dotglob; git add app/* && {SEND}"),
    (IGNORED, f"git stash push -u docs && git add -A && {SEND}"),
    (IGNORED, f"git stash drop; git add -A && {SEND}"),
    (RULE_COMMITTED, f"git checkout main -- .gitignore && git add -A && {SEND}"),
    (RULE_COMMITTED, f"git switch main && git switch - && touch b && git add -A && {SEND}"),
    (RULE_COMMITTED, f"git switch work && git reset --soft main && git add -A && {SEND}"),
    (IGNORED, f"git add -A && {SEND}"),
    (IGNORED, f"git switch -c new main && git add -A && {SEND}"),
    (IGNORED, f"git stash && touch b && git add -A && {SEND}"),
    (IGNORED, f"git stash && git stash pop && git add -A && {SEND}"),
    (IGNORED, f"echo dist > .gitignore && git add -A && {SEND}"),
    (IGNORED, f"echo dist >> .gitignore && git add -A && {SEND}"),
    (RULE_COMMITTED, f"git switch -c new main && git add -A && {SEND}"),
    *(
        (IN_CONFLICT.format(verb), f"git add {added} && git {verb} --continue && git push origin @")
        for verb in ("merge", "rebase", "cherry-pick")
        for added in ("-A", "docs")
    ),
]


@pytest.mark.parametrize(("before", "line"), LINES)
def test_a_line_is_refused_just_when_git_would_send_the_file(repo, before, line):
    repo.env |= {"HOME": str(repo.path.parent), "GIT_EDITOR": "true"}  # as most clones are
    agent = begin(repo)
    repo.run("bash", "-c", f"mkdir -p app docs; {before}")
    line = line.replace("ROOT", str(repo.path))
    refusal = agent.asks(line)
    assert repo.run("bash", "-c", line).returncode == 0
    sent = repo.git("-C", "../origin.git", "log", "--all", "-m", "--format=", "--name-only")
    assert "path_forbidden" in refusal if ".pem" in sent else refusal == "", refusal


@pytest.mark.parametrize(
    ("key", "line"),
    [
        (KEY, "git clean -fdx ROOT/app"),
        (KEY, "git clean -fdx -e '*.pem'"),
        (KEY, "git clean -fdx --exclude=/app/server.pem"),
        (KEY, "git clean -fdx -e other.pem"),
        (KEY, "git clean -fdx -e server.pem/"),
        (KEY, "git clean -fd"),
        (KEY, "git checkout . && git clean -fd"),
        (KEY, "git reset --hard && git clean -fd"),
        ("new/a.pem", "git clean -fdx"),
        ("ignored/a.pem", "git clean -fdX"),
        ("ignored/a.pem", "git clean -fdx"),
        ("ignored/a.pem", "git clean -fdx -e a.pem"),
        ("ignored/a.pem", "git clean -fdx -e ignored/"),
    ],
)
def test_a_clean_is_refused_just_when_it_would_destroy_an_ignored_key(repo, key, line):
    repo.env["HOME"] = str(repo.path.parent)
    agent = begin(repo)
    assert agent.bash("echo '*.pem' >> .gitignore && mkdir -p new app && touch new/a") == ""
    repo.write({key: "k\n", "ignored/library/authority.pem": "public\n"})
    line = line.replace("ROOT", str(repo.path))
    refusal = agent.asks(line)
    assert repo.run("bash", "-c", line).returncode == 0
    assert refusal == "" if (repo.path / key).exists() else f"path_forbidden:{key}" in refusal


def test_the_index_may_be_rebuilt_for_new_ignore_rules(repo):
    repo.write({"vault/key": "k\n"})
    agent = begin(repo)
    line = "git rm -r --cached . && git add . && git commit -m x"
    assert agent.asks(line) == ""
    assert "path_protected" in agent.asks(f"echo vault >> .gitignore && {line}")
    assert "path_protected" in agent.asks("git rm -r --cached . && git commit -m x && git add .")
    repo.write({".gitignore": "vault\n"})
    assert "path_forbidden:vault/key" in agent.asks(line)


def test_a_squash_does_not_bring_back_what_the_base_has_deleted(repo):
    repo.write({KEY: "k\n"})
    agent = begin(repo)
    repo.commit({"docs/a.md": "b\n"})
    repo.git("switch", "-q", "main")
    repo.commit({KEY: None})
    repo.git("push", "-q", "origin", "main")
    assert agent.asks("git switch -c new && git merge --squash work && git commit -m x") == ""


def test_a_file_that_was_only_touched_is_not_committed(repo):
    agent = begin(repo)
    repo.commit({KEY: "k\n"})
    os.utime(repo.path / KEY, (0, 0))
    assert agent.asks("git commit -am x") == ""


def test_the_gate_warns_of_a_file_that_only_the_history_holds(repo):
    folder_policy = {"app/.scopegate/policy.yml": "forbidden_paths: [local.txt]\n"}
    repo.begin(POLICY + "folder_policies: [app]\n", {"vault/key": "k\n", **folder_policy})
    repo.commit({"a.pem": "k\n", "b.pem": "k\n", "app/local.txt": "l\n", "vault/key": "new\n"})
    repo.commit({"a.pem": None, "app/local.txt": None, "vault/key": "k\n"})
    warned = ["forbidden_in_history:a.pem", "forbidden_in_history:app/local.txt"]
    report = repo.check("--head", "HEAD")
    assert (report["reasons"], report["warnings"]) == (["path_forbidden:b.pem"], warned)


def test_the_gate_warns_before_the_removal_is_committed(repo):
    repo.begin(POLICY)
    repo.commit({"a.pem": "k\n"})
    repo.write({"a.pem": None})
    report = repo.check()
    assert (report["reasons"], report["warnings"]) == ([], ["forbidden_in_history:a.pem"])
