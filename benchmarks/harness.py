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
RIVALS = ("diff-contract==0.1.7", "checkwash==0.9.0")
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
    """scopegate and its rivals as users get them, in one environment so all start alike."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pins = PROJECT / "requirements.txt"
    pip = [folder / "bin/pip", "install", "-q", "-r", pins, f"{PROJECT}[mcp]", *RIVALS]
    subprocess.run(pip, check=True, capture_output=True)
    return folder / "bin"


def once(job):
    payload = job.stdin()
    started = time.perf_counter()
    done = subprocess.run(
        job.argv,
        cwd=job.cwd,
        env=ENV | job.env,
        input=payload,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    elapsed = time.perf_counter() - started
    if done.returncode != job.status:
        problem = f"{job.argv} exited with {done.returncode}, not {job.status}"
        raise SystemExit(f"{problem}\n{done.stderr.decode()}")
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


def row(what, figure, reference=None, unit="ms"):
    """Print one line of the table. Without a reference, the figure stands alone."""
    comparison = "|"
    if reference is not None:
        comparison = f"{reference:,.0f} {unit} | {figure / reference:.2f}"
    print(f"| {what} | {figure:,.0f} {unit} | {comparison} |", flush=True)
