"""The action over loopback, beside cloning the repository and diffing it."""

import base64
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.check import POLICY
from benchmarks.harness import ENV, PROJECT, RIVALS, row
from benchmarks.repositories import build, git
from tests.support.github import LoopbackGitHub
from tests.support.github_runner import prepare_job
from tests.support.scratch import Scratch


def long_history(path):
    """5,000 commits of four edited files each, and a 20-file change that forked 200 back."""
    noise = random.Random(0)

    def line():
        return f"v_{noise.randbytes(6).hex()} = call({noise.randbytes(12).hex()})\n"

    files = {
        f"src/p{n % 40}/m{n // 40 % 5}/f{n}.py": [line() for _ in range(100)] for n in range(2000)
    }

    def edit(count, lines):
        names = noise.sample(list(files), count)
        for name in names * lines:
            files[name][noise.randrange(100)] = line()
        return {name: "".join(files[name]) for name in names}

    commits = [("main", edit(2000, 0) | {".scopegate/policy.yml": POLICY})]
    commits += [("main", edit(4, 40)) for _ in range(4800)]
    commits.append(("work", edit(20, 2)))
    commits += [("main", edit(4, 40)) for _ in range(200)]
    build(path, commits)
    git(path, "symbolic-ref", "HEAD", "refs/heads/main")
    git(path, "commit-graph", "write", "--reachable")
    return path


def action(tools, folder):
    repo = Scratch(long_history(folder / "history"), ENV | {"HOME": str(folder)})
    with LoopbackGitHub(repo) as github:
        pull = github.open_pull()
        login = base64.b64encode(f"x-access-token:{github.token}".encode()).decode()

        def measured(work):
            github.calls.clear()
            started = time.perf_counter()
            work()
            return (
                (time.perf_counter() - started) * 1000,
                github.bytes_served / 1000,
                len(github.api_calls),
            )

        def clone_and_diff():
            header = f"http.extraHeader=Authorization: Basic {login}"
            git(folder, "-c", header, "clone", "-q", f"{github.url}/{github.repository}", "full")
            git(folder / "full", "diff", "--numstat", "origin/main...origin/work")

        rounds = []
        for _ in range(7):
            pull.comments.clear()
            job = prepare_job(github, "pull_request_target", pull.event())
            rounds.append((*measured(job.run), *measured(clone_and_diff)))
            shutil.rmtree(folder / "full")
            if "scopegate: allowed" not in pull.report:
                raise SystemExit(pull.report)
    ms, kilobytes, calls, their_ms, their_kilobytes, _ = map(
        statistics.median, zip(*rounds, strict=True)
    )
    row("Action, 5,000 commits, against a clone and diff", ms, their_ms)
    row("Action, bytes fetched, against the same", kilobytes, their_kilobytes, "kB")
    row("Action, API calls", calls, unit="calls")


def set_up(tools, folder):
    """The native action's first step, beside making a venv and installing diff-contract.

    Both install from wheels that are already on disk, so that the network favours neither.
    """
    wheels, rival = folder / "wheels", RIVALS[0]
    download = [tools / "pip", "wheel", "-q", "-w", wheels, "-r", PROJECT / "requirements.txt"]
    subprocess.run([*download, rival], check=True, capture_output=True)
    temporary = folder / "runner"
    python = Path(sys.executable).resolve()
    env = ENV | {
        "PATH": f"{python.parent}{os.pathsep}{ENV['PATH']}",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(wheels),
        "GITHUB_ACTION_PATH": str(PROJECT / "native"),
        "GITHUB_OUTPUT": str(temporary / "output"),
        "GITHUB_WORKSPACE": str(temporary / "workspace"),
        "RUNNER_TEMP": str(temporary),
    }

    def timed(*commands):
        started = time.perf_counter()
        for command in commands:
            subprocess.run(command, env=env, cwd=temporary, check=True, capture_output=True)
        return (time.perf_counter() - started) * 1000

    rounds = []
    for _ in range(3):
        (temporary / "workspace").mkdir(parents=True)
        ours = timed(["bash", PROJECT / "native/install.sh"])
        [installed] = temporary.glob("scopegate.*/venv/bin/python")
        imports = timed(
            [installed, "-I", "-c", "import git, markdown_it, pathspec, requests, yaml"]
        )
        theirs = timed([python, "-m", "venv", "rival"], ["rival/bin/pip", "install", "-q", rival])
        rounds.append((ours, ours + imports, theirs))
        shutil.rmtree(temporary)
    ours, with_imports, theirs = map(statistics.median, zip(*rounds, strict=True))
    row("Native action's set-up, against a venv with diff-contract", ours, theirs)
    row("The same, and the first import of its libraries", with_imports, theirs)
