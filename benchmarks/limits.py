"""How soon each limit refuses, and how cost grows below the limits, in 1 GB of address space."""

import json
import tempfile
from pathlib import Path

from benchmarks.harness import Job, once, peak_megabytes, race, row
from scopegate.core.limits import COMMAND_BYTES
from tests.robustness import sized
from tests.support.agent import begin_task
from tests.support.scratch import Scratch

# Large enough that start-up does not hide the growth.
USUAL = {
    sized.patterns: 1000,
    sized.log_records: 5000,
    sized.command_bytes: 100_000,
    sized.observed_files: 20_000,
    sized.features: 2000,
    sized.edited_files: 200,
}


def _scratch(folder):
    return Scratch.create(Path(tempfile.mkdtemp(dir=folder)))


def _check(tools, folder, make, size, status=0):
    repo = _scratch(folder)
    repo.begin(sized.POLICY)
    argv = [*sized.GIGABYTE_CAP, tools / "scopegate", "check", *make(repo, size)]
    return Job(argv, repo.path, status)


def _long_hook_call(tools, folder):
    repo = _scratch(folder)
    begin_task(repo)
    call = {"tool_name": "Bash", "tool_input": {"command": sized.command(COMMAND_BYTES + 1)}}
    payload = json.dumps({"hook_event_name": "PreToolUse", "cwd": str(repo.path), **call})
    argv = [*sized.GIGABYTE_CAP, tools / "scopegate", "hook", "claude"]
    return Job(argv, repo.path, 2, payload.encode)


def _name(make):
    return make.__name__.replace("_", " ")


def limits(tools, folder):
    over = {_name(m): _check(tools, folder, m, limit + 1, 2) for m, limit in sized.LIMITS.items()}
    over["command bytes in a hook call"] = _long_hook_call(tools, folder)
    for name, job in over.items():
        row(f"Refusing too many: {name}", *race(job, seconds=0))
    for make in (sized.log_bytes, sized.observed_files, sized.changed_files):
        job = _check(tools, folder, make, sized.LIMITS[make])
        once(job)  # stops the benchmark unless it passes under the cap
        what = f"At the limit of {_name(make)}, memory"
        row(what, peak_megabytes(job), unit="MB")
    for make, size in USUAL.items():
        jobs = [_check(tools, folder, make, scale * size) for scale in (10, 1)]
        what = f"{10 * size:,} {_name(make)} against {size:,}"
        row(f"{what}, time", *race(*jobs, seconds=0))
        row(f"{what}, memory", *map(peak_megabytes, jobs), "MB")
