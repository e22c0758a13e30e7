"""What a task costs: drafting, widening, `doctor`, and the action with a posted task."""

import itertools
import statistics

from benchmarks.folders import action_ms
from benchmarks.harness import ENV, Job, once, race, row
from benchmarks.repositories import git, with_change
from tests.support.github import LoopbackGitHub
from tests.support.scratch import Scratch

POLICY = "forbidden_paths: [deploy]\nmax_diff_lines: 400\n"
GOAL = "Round the value that compute returns for file12 when the area has no part, and say why"


def tasks(tools, folder):
    for files in (100, 10_000):
        _locally(tools / "scopegate", folder, files)
    plain, posted = (
        LoopbackGitHub(Scratch(_repository(folder / f"posted-{on}", 100, on), ENV))
        for on in (False, True)
    )
    with plain, posted:
        posted.open_issue("```scopegate\nallowed_paths: [src]\n```")
        pulls = [(github, github.open_pull(body="Fixes #1")) for github in (posted, plain)]
        rounds = [[action_ms(*pull) for pull in pulls] for _ in range(7)]
    times = map(statistics.median, zip(*rounds, strict=True))
    row("Action with a posted task, against none", *times)


def _locally(scopegate, folder, files):
    repo = _repository(folder / f"tasks-{files}", files)
    once(Job([scopegate, "new", "T", "--goal", "x", "--allow", "src", "--start"], repo))
    places = (f"new{number}" for number in itertools.count())
    widening = ["sh", "-c", f'read place; exec "{scopegate}" widen "$place" --why x']
    env = {"HOME": str(folder)}
    jobs = {
        "`widen`": Job(widening, repo, stdin=lambda: f"{next(places)}\n".encode()),
        "`doctor`": Job([scopegate, "doctor"], repo, status=1, env=env),
    }
    *times, draft_ms, check_ms = race(
        *jobs.values(),
        Job([scopegate, "new", "--goal", GOAL, "--print"], repo),
        Job([scopegate, "check"], repo),
    )
    for name, ms in zip(jobs, times, strict=True):
        row(f"{name}, {files:,} files, against `check`", ms, check_ms)
    row(f"`new --goal`, {files:,} files", draft_ms)


def _repository(path, files, posted=False):
    policy = POLICY + "tasks_from_issues: true\n" * posted
    with_change(path, 5, {".scopegate/policy.yml": policy}, total=files, checkout=True)
    git(path, "update-index", "--refresh")
    return path
