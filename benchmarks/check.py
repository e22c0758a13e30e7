"""`scopegate check` beside the fastest rival, bare git, and itself on larger inputs."""

import json

from benchmarks.harness import Job, peak_megabytes, race, row
from benchmarks.repositories import (
    binary_text,
    build,
    git,
    settle_index,
    source_path,
    source_text,
    with_change,
)

ALLOWED = ["src/**", "tests/**", "docs/*.md", "README.md"]
FORBIDDEN = ["src/billing/**", "deploy/**", "*.pem"]
NUMSTAT = ["git", "diff", "--numstat", "main...HEAD"]
POLICY = f"""\
allowed_paths: {json.dumps(ALLOWED)}
forbidden_paths: {json.dumps(FORBIDDEN)}
max_files_changed: 200000
max_diff_lines: 2000000
content_checks: off
"""
# The same work as POLICY asks for: paths and sizes.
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
        ours, other, bare = race(job, theirs, Job(NUMSTAT, repo), seconds=8)
        row(f"`check`, {files:,} files, against diff-contract", ours, other)
        if files == 5:
            imports = Job([tools / "python", "-c", "import argparse, json, subprocess, yaml"], repo)
            row(
                "Python, PyYAML and three standard modules alone, against it",
                *race(imports, theirs),
            )
        row(f"`check`, {files:,} files, against `git diff --numstat`", ours, bare)
    row("`check`, 10,000 files, memory", peak_megabytes(job), unit="MB")


def with_renames(repo, length, new_files):
    """2,000 files move, two thirds of them edited, while the base moves on."""
    base = {source_path(n): source_text(n, 0, length) for n in range(2000)}
    moved = {f"tests/{source_path(n)}": source_text(n, n % 3, length) for n in range(2000)}
    commits = [("main", base | CONTRACTS), ("work", dict.fromkeys(base) | moved | new_files)]
    build(repo, [*commits, ("main", {"README.md": "moved on\n"})])
    git(repo, "symbolic-ref", "HEAD", "refs/heads/work")
    (repo / ".diffcontract.yml").write_text(RIVAL_CONTRACT)
    return repo


def renames(tools, folder):
    binaries = {f"tests/data/{n}.bin": binary_text(n, 500_000) for n in range(30)}
    for what, length, new_files in (
        ("and a moved base", 40, {}),
        ("of 20 kB files, 15 MB of binaries and a moved base", 500, binaries),
    ):
        repo = with_renames(folder / f"renames-{length}", length, new_files)
        theirs = Job([tools / "diff-contract", "check", "--base", "main"], repo)
        times = race(check_job(tools, repo), theirs, seconds=8)
        row(f"`check`, 2,000 renames {what}, against diff-contract", *times)


def mixed_patterns(word, count):
    shapes = ("{0}{1}/**", "**/*.{0}{1}", "src/**/{0}_{1}_*.py", "src/area{1}/*/{0}_*.md")
    return [shapes[n % 4].format(word, n) for n in range(count)]


def layered_files(patterns, commands):
    share = patterns // 5
    policy = {
        "allowed_paths": ["src/**", *mixed_patterns("a", share)],
        "forbidden_paths": mixed_patterns("f", share),
    }
    task = {
        "allowed_paths": ["src/**", *mixed_patterns("t", share)],
        "forbidden_paths": mixed_patterns("x", share),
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
    row("`check`, 1,000 patterns and 5,000 commands, against 100 and 500", *times)


def huge(tools, folder):
    repo = with_change(folder / "huge", 100_000, CONTRACTS)
    job = check_job(tools, repo)
    row("`check`, 100,000 files, against `git diff --numstat`", *race(job, Job(NUMSTAT, repo)))
    row("`check`, 100,000 files, memory", peak_megabytes(job), unit="MB")


def patterns(tools, folder):
    """Through `--observation`, so that git's time does not hide the matcher's."""
    paths = [source_path(number) for number in range(100_000)]
    observation = {"paths_changed": paths, "diff_added": 1, "diff_removed": 1}
    (folder / "observed.json").write_text(json.dumps(observation))
    jobs = []
    for count in (1000, 10):
        lists = {
            "allowed_paths": ["src/**/*.*", *mixed_patterns("a", count // 2 - 1)],
            "forbidden_paths": mixed_patterns("f", count // 2),
        }
        (folder / f"{count}.json").write_text(json.dumps(lists))
        flags = ["--policy", f"{count}.json", "--observation", "observed.json"]
        jobs.append(Job([tools / "scopegate", "check", *flags], folder))
    row("`check`, 100,000 paths, 1,000 patterns against 10", *race(*jobs))


def work_tree(tools, folder):
    repo = with_change(folder / "work-tree", 0, CONTRACTS, total=100_000, checkout=True)
    settle_index(repo)
    for number in range(0, 100_000, 10_000):
        (repo / source_path(number)).write_text(source_text(number, 1))
    jobs = Job([tools / "scopegate", "check"], repo), Job(["git", "status"], repo)
    row("`check` of a 100,000-file work tree, against `git status`", *race(*jobs))
