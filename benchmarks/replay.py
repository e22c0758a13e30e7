"""`scopegate replay` beside `git log --numstat` over the same changes."""

import random

from benchmarks.harness import Job, race, row
from benchmarks.repositories import git, source_path, source_text

CHANGES = 500
FILES = 2000
POLICY = """\
allowed_paths: ["src/**", "tests/**", "docs/*.md"]
forbidden_paths: ["src/area7/**", "*.pem"]
uncounted_paths: ["**/*.lock"]
max_files_changed: 15
max_diff_lines: 200
approvals_required: [new_dependency, file_deletion]
"""
# Without the second flag, whether a merge gets a diff is up to git's version and settings.
NUMSTAT = ["git", "log", "--first-parent", "--diff-merges=first-parent", "--numstat"]


def commit(branch, mark, files, *parents):
    yield f"commit refs/heads/{branch}\nmark :{mark}\n"
    yield f"committer bench <bench@example.invalid> {1_900_000_000 + mark} +0000\ndata 7\nchange\n"
    yield from (f"{verb} :{at}\n" for verb, at in zip(("from", "merge"), parents, strict=False))
    for path, text in files.items():
        yield f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n"


def history():
    """Half merges and half squashes. Most touch a few files, and some over a hundred."""
    noise = random.Random(0)
    files = {source_path(n): source_text(n) for n in range(FILES)}
    tip = 1
    yield from commit("main", tip, files | {".scopegate/policy.yml": POLICY})
    for version in range(1, CHANGES + 1):
        size = min(1 + int(noise.lognormvariate(1.2, 1.2)), 300)
        # Numbers past `FILES` are new files.
        numbers = noise.sample(range(FILES + FILES // 5), size)
        files = {source_path(n): source_text(n, version) for n in numbers}
        parents = [tip]
        if version % 2:
            yield from commit("topic", tip + 1, files, tip)
            parents.append(tip + 1)
        tip += 2
        yield from commit("main", tip, files, *parents)


def replay(tools, folder):
    repo = folder / "replay"
    repo.mkdir()
    git(repo, "init", "-q", "-b", "main")
    git(repo, "fast-import", "--quiet", stdin="".join(history()).encode())
    git(repo, "repack", "-adfq")
    jobs = [Job([tools / "scopegate", "replay", "--last", str(n)], repo) for n in (CHANGES, 1)]
    ours, start_up, log = race(*jobs, Job([*NUMSTAT, f"-{CHANGES}"], repo), seconds=8)
    what = f"`replay`, {CHANGES} changes, less {start_up:.0f} ms of start-up"
    row(f"{what}, against `git log --numstat`", ours - start_up, log)
