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
