"""`scopegate check` beside the fastest rival, bare git, and itself on larger inputs."""

import json

from benchmarks.harness import Job, peak_megabytes, race, row
from benchmarks.repositories import with_change

ALLOWED = ["src/**", "tests/**", "docs/*.md", "README.md"]
FORBIDDEN = ["src/billing/**", "deploy/**", "*.pem"]
NUMSTAT = ["git", "diff", "--numstat", "main...HEAD"]
POLICY = f"""\
allowed_paths: {json.dumps(ALLOWED)}
forbidden_paths: {json.dumps(FORBIDDEN)}
max_files_changed: 200000
max_diff_lines: 2000000
"""
RIVAL_CONTRACT = f"""\
version: 1
rules:
  - name: scope
    allow: {json.dumps(ALLOWED)}
    deny: {json.dumps(FORBIDDEN)}
    max_files: 200000
    max_lines: 2000000
"""
CONTRACTS = {".scopegate/policy.yml": POLICY, ".diffcontract.yml": RIVAL_CONTRACT}


def check_job(tools, repo, *flags):
    return Job([tools / "scopegate", "check", "--base", "main", "--head", "HEAD", *flags], repo)


def rival(tools, folder):
    for files in (5, 1000, 10_000):
        repo = with_change(folder / f"rival-{files}", files, CONTRACTS)
        (repo / ".diffcontract.yml").write_text(RIVAL_CONTRACT)
        job = check_job(tools, repo)
        theirs = Job([tools / "diff-contract", "check", "--base", "main"], repo)
        ours, other, git = race(job, theirs, Job(NUMSTAT, repo), seconds=8)
        row(f"`check`, {files:,} files, against diff-contract", ours, other, "below 1; goal 0.5")
        row(f"`check`, {files:,} files, against `git diff --numstat`", ours, git, "")
    row("`check`, 10,000 files, memory against 100 MB", peak_megabytes(job), 100, "below 1", "MB")


def layered_files(patterns, commands):
    def paths(kind, count):
        shapes = (
            f"{kind}{{0}}/**",
            f"**/*.{kind}{{0}}",
            f"src/**/{kind}_{{0}}_*.py",
            f"{kind}/f{{0}}.md",
        )
        return [shapes[n % 4].format(n) for n in range(count)]

    share = patterns // 5
    policy = {"allowed_paths": ["src/**", *paths("a", share)], "forbidden_paths": paths("f", share)}
    task = {
        "allowed_paths": ["src/**", *paths("t", share)],
        "forbidden_paths": paths("x", share),
        "allowed_commands": ["@read-only", "pytest *", *(f"tool{n} *" for n in range(share))],
    }
    shapes = (
        "pytest -q tests/t{}.py 2>&1 | tail -5",
        "cd src && grep -rn 'name{}' .",
        "sed -n 1,{}p a.py",
    )
    at = "2030-01-01T00:00:00Z"
    records = [
        {"type": "command", "at": at, "command": shapes[n % 3].format(n)} for n in range(commands)
    ]
    return {
        ".scopegate/policy.yml": json.dumps(policy),
        ".scopegate/approved/task.yml": json.dumps(task),
    }, {".scopegate/logs/run.jsonl": "".join(json.dumps(record) + "\n" for record in records)}


def layers(tools, folder):
    small, large = (
        with_change(folder / f"layers-{scale}", 50, *layered_files(100 * scale, 500 * scale))
        for scale in (1, 10)
    )
    times = race(*(check_job(tools, repo, "--task", "task") for repo in (large, small)))
    row("`check`, 1,000 patterns and 5,000 commands, against 100 and 500", *times, "at most 10")
