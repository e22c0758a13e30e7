"""Hook calls beside a Python process that does nothing, the fastest rival guard, and git."""

import itertools
import json
import subprocess

from benchmarks.harness import Job, once, race, row
from benchmarks.repositories import settle_index, source_path, source_text, with_change

RIVAL = "cc-safety-net@2.4.5"
TASK = """\
allowed_paths: ["src/**", "tests/test_*.py"]
forbidden_paths: ["*.pem", "src/billing/**"]
allowed_commands: ["pytest *", "@read-only", "@edit", "@git-commit", "@git-push"]
forbidden_commands: ["sudo *"]
max_commands: 1000000
time_budget_minutes: 600
network_egress: []
"""
WRITING = {"command": "pytest -q tests/test_app.py"}
CALLS = (
    ("an edit", "Edit", {"file_path": source_path(1)}),
    ("a command that may write", "Bash", WRITING),
    ("a compound command", "Bash", {"command": "cd src && git diff 2>&1 | head -20"}),
)


def hook_job(argv, repo, tool, fields, event="PreToolUse", **options):
    numbers = itertools.count()

    def payload():
        call = {"tool_name": tool, "tool_input": fields, "tool_use_id": f"call-{next(numbers)}"}
        where = {"session_id": "s", "cwd": str(repo), "hook_event_name": event}
        return json.dumps(where | call | {"tool_response": {}}).encode()

    return Job(argv, repo, stdin=payload, **options)


def started(tools, repo, records=0, files=100):
    policy = {".scopegate/policy.yml": "forbidden_paths: [deploy]\n"}
    with_change(repo, 1, policy, {".scopegate/tasks/task.yml": TASK}, total=files, checkout=True)
    settle_index(repo)
    once(Job([tools / "scopegate", "start", "task"], repo))
    [log] = repo.glob(".git/scopegate/*/logs/*.jsonl")
    at = json.loads(log.read_text())["at"]
    with log.open("a") as file:
        for number in range(records):
            print(
                json.dumps({"type": "command", "at": at, "command": f"pytest t{number}"}), file=file
            )
    return repo


def rival_job(folder, repo, tool, fields):
    """Return the same call to cc-safety-net, which is installed on first use."""
    home = folder / "rival"
    if not home.exists():
        install = ["npm", "install", "--prefix", home, "--ignore-scripts", "--silent", RIVAL]
        subprocess.run(install, check=True)
    argv = [home / "node_modules/.bin/cc-safety-net", "hook", "--claude-code"]
    return hook_job(argv, repo, tool, fields, env={"HOME": str(home)})


def hook(tools, folder):
    ours = [tools / "scopegate", "hook", "claude"]
    empty, long = (started(tools, folder / f"hook-{n}", n) for n in (0, 10_000))
    bare = Job([tools / "python", "-c", "pass"], empty)
    for name, tool, fields in CALLS:
        jobs = [hook_job(ours, repo, tool, fields) for repo in (empty, long)]
        theirs = rival_job(folder, empty, tool, fields)
        once(jobs[1])  # the one call that totals the records added behind the hook's back
        short_ms, long_ms, bare_ms, rival_ms = race(*jobs, bare, theirs)
        row(f"Hook before {name}, against `python -c pass`", short_ms, bare_ms)
        row("The same, against cc-safety-net", short_ms, rival_ms)
        row("The same, 10,000 records against none", long_ms, short_ms)
    for files, dirty in ((100, 0), (50_000, 0), (2000, 500)):
        repo = started(tools, folder / f"look-{files}", files=files)
        for number in range(1, dirty + 1):
            (repo / source_path(number)).write_text(source_text(number, 2))
        both = [hook_job(ours, repo, "Bash", WRITING, e) for e in ("PreToolUse", "PostToolUse")]
        before, after, python, status = race(*both, bare, Job(["git", "status"], repo))
        what = f"Both hooks of a command, {files:,} files, {dirty} dirty"
        reference = 7 * python + 2.5 * status
        row(f"{what}, against 7 Pythons + 2.5 `git status`", before + after, reference)
    repo = with_packages(started(tools, folder / "packages"), 1000)
    removal = {"command": "rm -rf node_modules/*"}
    theirs = rival_job(folder, repo, "Bash", removal)
    times = race(hook_job(ours, repo, "Bash", removal), theirs)
    what = "Hook before `rm -rf node_modules/*`, 1,000 packages, against cc-safety-net"
    row(what, *times)


def with_packages(repo, count):
    (repo / ".git/info/exclude").write_text("node_modules/\n")
    for number in range(count):
        package = repo / "node_modules" / f"package-{number}"
        package.mkdir(parents=True)
        for name in ("index.js", "package.json", "README.md"):
            (package / name).touch()
    return repo
