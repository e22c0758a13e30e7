"""How well `new --goal` foresees a change: `python -m benchmarks.drafts REPOSITORY...`.

Each past commit's title is the goal, in a clone that has the commit's parent checked out.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean

from scopegate.contract.load import load_contract
from scopegate.git.process import user_git
from scopegate.git.repository import project_files

STRIDE = 5  # neighbours are often one piece of work


def past_changes(repository, clone, count, most_files):
    """Each title with the files that it changed, while `clone` stands just before it."""
    user_git(".").run("clone", "--quiet", "--shared", "--no-checkout", repository, clone)
    git = user_git(clone)
    log = git.run("log", "--no-merges", "--min-parents=1", "--format=%H%x00%an%x00%s")
    git.run("remote", "remove", "origin")
    for line in log.split("\n")[::STRIDE]:
        commit, author, title = line.split("\0")
        changed = git.paths("diff", "--name-only", "--no-renames", "-z", f"{commit}^", commit)
        if count and "[bot]" not in author and 0 < len(changed) <= most_files:
            count -= 1
            git.run("checkout", "--quiet", "--force", "-B", "main", f"{commit}^")
            yield re.sub(r"\s*\(#\d+\)", "", title), changed
        if not count:
            return


def measure(program, clone, title, changed):
    """Whole change covered, recall, share allowed, patterns, seconds. A refusal allows nothing."""
    began = time.monotonic()
    argv = [program, "new", f"--goal={title}", "--print"]
    done = subprocess.run(argv, cwd=clone, capture_output=True, text=True, check=False)
    seconds = time.monotonic() - began
    if done.returncode:
        if "Name the paths" not in done.stderr:
            sys.exit(f"{title}: {done.stderr}")
        return 0, 0, 0, 0, seconds
    block = "\n".join(["id: draft", *done.stdout.splitlines()[1:-1]])
    task = load_contract(block.encode(), "draft.yml", "task")
    recall, share = (
        mean(bool(task.allowed_paths.match(path)) for path in paths)
        for paths in (changed, project_files(clone))
    )
    return recall == 1, recall, share, len(task.stated["allowed_paths"]), seconds


def row(name, program, results):
    whole, recall, share, patterns, seconds = zip(*results, strict=True)
    print(
        f"{name}, {program}: {len(results)} commits, whole change {mean(whole):.1%}, recall"
        f" {mean(recall):.1%}, allowed {mean(share):.1%}, at most {max(patterns)} patterns,"
        f" {mean(seconds):.2f} s",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--commits", type=int, default=60, help="of each repository")
    parser.add_argument("--most-files", type=int, default=10, help="skip larger commits")
    parser.add_argument("--beside", metavar="PROGRAM", help="another version of scopegate")
    args = parser.parse_args()
    programs = {"this version": str(Path(sys.executable).with_name("scopegate"))}
    programs |= {"the other": args.beside} if args.beside else {}
    totals = {label: [] for label in programs}
    for repository in args.repositories:
        with tempfile.TemporaryDirectory() as clone:
            measured = [
                [measure(program, clone, *change) for program in programs.values()]
                for change in past_changes(repository, clone, args.commits, args.most_files)
            ]
        for label, results in zip(programs, zip(*measured, strict=True), strict=True):
            row(repository, label, results)
            totals[label] += results
    for label, results in totals.items():
        row("All", label, results)


if __name__ == "__main__":
    main()
