"""Time whole processes side by side. Only ratios within one run mean anything."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).resolve().parents[1]
RIVAL = "diff-contract==0.1.7"
ENV = {
    "PATH": os.environ["PATH"],
    "LANG": "C.UTF-8",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "bench" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "bench@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}


class Job(NamedTuple):
    argv: list
    cwd: Path
    status: int = 0  # a run that ends otherwise did other work, and stops the benchmark
    stdin: Callable[[], bytes] = bytes
    env: dict = {}  # noqa: RUF012


def install(folder):
    """scopegate and the rival as users get them, in one environment so both start alike."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pins = PROJECT / "requirements.txt"
    pip = [folder / "bin/pip", "install", "-q", "-r", pins, f"{PROJECT}[mcp]", RIVAL]
    subprocess.run(pip, check=True, capture_output=True)
    return folder / "bin"


def once(job):
    payload = job.stdin()
    started = time.perf_counter()
    with subprocess.Popen(
        job.argv, cwd=job.cwd, env=ENV | job.env, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
    ) as process:
        process.stdin.write(payload)
        process.stdin.close()
        process.wait()
    elapsed = time.perf_counter() - started
    if process.returncode != job.status:
        raise SystemExit(f"{job.argv} exited with {process.returncode}, not {job.status}")
    return elapsed * 1000


def race(*jobs, seconds=4):
    """Each job's median in ms. They take turns, so that a busy machine slows all alike."""
    warm_up = sum(map(once, jobs)) / 1000
    rounds = [list(map(once, jobs)) for _ in range(max(3, min(60, int(seconds / warm_up))))]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def peak_megabytes(job):
    """The largest process's peak, measured from a small parent: a child starts at its parent's."""
    probe = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    argv = [sys.executable, "-c", probe, *job.argv]
    peak = int(subprocess.check_output(argv, cwd=job.cwd, env=ENV | job.env))
    return peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def row(what, figure, reference, target, unit="ms"):
    ratio = f"{figure / reference:.2f}"
    print(
        f"| {what} | {figure:,.0f} {unit} | {reference:,.0f} {unit} | {ratio} | {target} |",
        flush=True,
    )
