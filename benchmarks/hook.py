"""One hook call beside a Python process that does nothing."""

import itertools
import json

from benchmarks.harness import Job, once, race, row
from benchmarks.repositories import with_change

TASK = """\
allowed_paths: ["src/**", "tests/test_*.py"]
forbidden_paths: ["*.pem", "src/billing/**"]
allowed_commands: ["pytest *", "@read-only", "@edit", "@git-commit", "@git-push"]
forbidden_commands: ["sudo *"]
max_commands: 1000000
time_budget_minutes: 600
network_egress: []
"""
CALLS = (
    ("an edit", "Edit", {"file_path": "src/app.py"}, "at most 3"),
    ("a plain command", "Bash", {"command": "pytest -q tests/test_app.py"}, "at most 4"),
    ("a compound command", "Bash", {"command": "cd src && git diff 2>&1 | head -20"}, "at most 4"),
)


def hook_job(tools, repo, tool, fields):
    numbers = itertools.count()

    def payload():
        call = {"tool_name": tool, "tool_input": fields, "tool_use_id": f"call-{next(numbers)}"}
        event = {"session_id": "s", "cwd": str(repo), "hook_event_name": "PreToolUse"}
        return json.dumps(event | call).encode()

    return Job([tools / "scopegate", "hook", "claude"], repo, stdin=payload)


def started(tools, repo, records):
    policy = {".scopegate/policy.yml": "forbidden_paths: [deploy]\n"}
    with_change(repo, 1, policy, {".scopegate/tasks/task.yml": TASK}, total=200, checkout=True)
    once(Job([tools / "scopegate", "start", "task"], repo))
    [log] = repo.glob(".git/scopegate/*/logs/*.jsonl")
    at = json.loads(log.read_text())["at"]
    with log.open("a") as file:
        for number in range(records):
            print(
                json.dumps({"type": "command", "at": at, "command": f"pytest t{number}"}), file=file
            )
    return repo


def hook(tools, folder):
    empty, long = (started(tools, folder / f"hook-{n}", n) for n in (0, 10_000))
    bare = Job([tools / "python", "-c", "pass"], empty)
    for name, tool, fields, target in CALLS:
        jobs = [hook_job(tools, repo, tool, fields) for repo in (empty, long)]
        once(jobs[1])  # the one call that totals the records added behind the hook's back
        short_ms, long_ms, bare_ms = race(*jobs, bare)
        row(f"Hook, {name}, against `python -c pass`", short_ms, bare_ms, target)
        row(f"Hook, {name}, 10,000 records against none", long_ms, short_ms, "about 1")
