"""git's hook beside the real husky and pre-commit."""

import pytest

from tests.action.tools import installed
from tests.support.agent import begin_task

pytestmark = pytest.mark.tools

MANAGERS = ["husky-8", "husky-9", "pre-commit"]
THEIRS = "touch ../theirs-ran"
CONFIG = f"""\
repos:
- repo: local
  hooks: [{{id: a, name: a, entry: {THEIRS}, language: system, always_run: true,
           pass_filenames: false}}]
"""
FILES = {
    "husky-8": {".husky/pre-commit": f'#!/bin/sh\n. "$(dirname -- "$0")/_/husky.sh"\n{THEIRS}\n'},
    "husky-9": {".husky/pre-commit": THEIRS},
    "pre-commit": {".pre-commit-config.yaml": CONFIG},
}


def adopt(repo, manager):
    repo.write(FILES[manager])
    if manager == "husky-8":
        (repo.path / ".husky/pre-commit").chmod(0o755)
    repo.git("add", *FILES[manager])


def install(repo, manager, *options):
    if manager == "pre-commit":
        command = [installed("python/bin/pre-commit"), "install", *options]
    else:
        script, *words = ["lib/bin.js", "install"] if manager == "husky-8" else ["bin.js"]
        husky = installed(f"npm/node_modules/{manager}/{script}")
        command = ["node", husky, *words]
    done = repo.run(*command)
    assert done.returncode == 0, done.stderr


def refusals(repo, git="git"):
    repo.write({"vault/key": "changed\n"})
    repo.git("add", "vault")
    done = repo.run(git, "commit", "-m", "x")
    assert bool(done.returncode) == ("path_forbidden" in done.stderr), done.stderr
    return done.stderr.count("path_forbidden")


@pytest.mark.parametrize("scopegate_first", [True, False])
@pytest.mark.parametrize("manager", MANAGERS)
def test_both_run_in_either_order_and_after_a_reinstall(repo, manager, scopegate_first):
    begin_task(repo, "allowed_paths: [app]")
    adopt(repo, manager)
    if not scopegate_first:
        install(repo, manager)
    repo.scopegate("hooks", "install", "git")
    for _ in range(2):
        install(repo, manager)
    assert refusals(repo) == refusals(repo, installed("git/bin/git")) == 1
    repo.scopegate("hooks", "uninstall", "git")
    assert repo.git("diff", "--", *FILES[manager]) == ""
    assert refusals(repo, installed("git/bin/git")) == 0
    assert (repo.path.parent / "theirs-ran").exists()


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_displaced_hook_still_runs_and_is_mended(repo, manager):
    begin_task(repo, "allowed_paths: [app]")
    repo.scopegate("hooks", "install", "git")
    adopt(repo, manager)
    install(repo, manager, "--overwrite")
    assert refusals(repo, installed("git/bin/git")) == 1
    assert "replaced git's pre-commit hook" in repo.scopegate("doctor").stdout
    repo.scopegate("hooks", "install", "git")
    assert refusals(repo) == 1
    assert "replaced git's pre-commit hook" not in repo.scopegate("doctor").stdout


def test_a_colleague_with_no_scopegate_can_still_commit(repo):
    begin_task(repo, "allowed_paths: [app]")
    repo.git("config", "core.hooksPath", ".husky")
    repo.scopegate("hooks", "install", "git")
    script = ("sh", "-e", ".husky/pre-commit")
    repo.write({"stray": ""})
    repo.git("add", "stray")
    assert repo.run(*script).returncode == 1
    assert repo.run(*script, env={"PATH": "/usr/bin:/bin"}).returncode == 0
