"""How much real scope creep the by-product checks name, and how many merged changes they flag.

    python -m benchmarks.creep [CASES.tsv] [REPOSITORY...]

A case is a row of `repository`, `git_dir`, `base`, `fix` and `class`. The creeping change is
`base...fix^`, and it is named if a by-product is found in a file that `fix` took back. Each
repository's latest first-parent changes stand for ordinary work.
`@FILE` reads arguments from a file.
"""

import argparse
import csv
import os
import zlib
from collections import Counter
from itertools import groupby
from typing import NamedTuple

from scopegate.content.detect import read_content
from scopegate.content.reader import GitContent
from scopegate.contract.load import load_contract
from scopegate.core import layout, limits
from scopegate.core.case import Case
from scopegate.core.contract import BY_PRODUCTS, AppliedContract
from scopegate.core.errors import CheckError
from scopegate.core.rules.content import judge_content
from scopegate.git.diff import diff, diff_each
from scopegate.git.history import mainline, merge_bases, own_subjects
from scopegate.git.repository import Repository
from scopegate.git.scratch import ScratchGit

# A title excuses only a warning, so the two policies differ in both figures.
POLICIES = {
    "default": "version: 1",
    "init": "content_checks: {stray_file: approve, lock_churn: approve}",
}
LAYERS = {
    name: (AppliedContract(load_contract(text.encode(), layout.POLICIES[0], "policy")),)
    for name, text in POLICIES.items()
}
SHOWN_FILES = 6


class Result(NamedTuple):
    label: str
    group: str  # a case's class, or a merged change's repository
    findings: dict  # by the policy's name
    taken_back: tuple = ()

    def by_products(self, policy):
        return [finding for finding in self.findings[policy] if finding.code in BY_PRODUCTS]


def stand_in_for_missing_files(scratch, *commits):
    """Give each file that a snapshot lacks a content that is too large to be read."""
    listed = scratch.git.run("rev-list", "--objects", "--missing=print", "--no-walk", *commits)
    size = limits.CONTENT_FILE_BYTES + 1
    stand_in = zlib.compress(b"blob %d\0" % size + b"\xff\0".ljust(size, b"\0"), 1)
    for line in listed.split("\n"):
        if line.startswith("?"):
            folder = os.path.join(scratch.object_folder, line[1:3])
            os.makedirs(folder, exist_ok=True)
            with open(os.path.join(folder, line[3:]), "wb") as file:
                file.write(stand_in)


def findings_in(scratch, old, new, codes, changes=None):
    """Return the findings of these codes under each policy."""

    def read():
        found = diff(scratch, old, new)[0] if changes is None else changes
        return found, read_content(GitContent(scratch, old, found), codes).signs

    try:
        found, signs = read()
    except CheckError:
        stand_in_for_missing_files(scratch, old, new)
        found, signs = read()
    titles = tuple(own_subjects(scratch, old, new)) if signs else ()
    cases = {
        name: Case(layers, changes=tuple(found), signs=signs, titles=titles)
        for name, layers in LAYERS.items()
    }
    return {name: list(judge_content(case)) for name, case in cases.items()}


def creep_results(path, codes):
    with open(path, encoding="utf-8", newline="") as file:
        rows = sorted(csv.DictReader(file, delimiter="\t"), key=lambda row: row["git_dir"])
    for git_dir, cases in groupby(rows, key=lambda row: row["git_dir"]):
        with ScratchGit(Repository(git_dir)) as scratch:
            for row in cases:
                head = scratch.git.run("rev-parse", f"{row['fix']}^")
                old = merge_bases(scratch, row["base"], head)[0]
                taken_back = set(scratch.git.differing(head, row["fix"]))
                taken_back.intersection_update(scratch.git.differing(old, head))
                on_target = {
                    name: [finding for finding in found if finding.subject in taken_back]
                    for name, found in findings_in(scratch, old, head, codes).items()
                }
                label = f"{row['repository']} {old[:12]}..{row['fix'][:12]}^"
                yield Result(label, row["class"], on_target, tuple(sorted(taken_back)))


def merged_changes(directory, last):
    """Yield a scratch git, a first-parent commit and its changes (None if a file is missing)."""
    repository = Repository(directory)
    with ScratchGit(repository) as scratch:
        landed = mainline(scratch, repository.resolve("HEAD").commit, last).landed
        try:
            diffs = diff_each(scratch, [(one.parent, one.commit) for one in landed])[0]
        except CheckError:
            diffs = [None] * len(landed)
        for one, changes in zip(landed, diffs, strict=True):
            yield scratch, one, changes


def merged_results(directory, last, codes):
    for scratch, one, changes in merged_changes(directory, last):
        found = findings_in(scratch, one.parent, one.commit, codes, changes)
        yield Result(f"{directory} {one.commit[:12]} {one.subject}", directory, found)


def print_table(heading, results, codes):
    def print_row(name, among, counted=codes):
        cells = []
        for policy in POLICIES:
            count = sum(any(f.code in counted for f in r.findings[policy]) for r in among)
            cells.append(f"{count} of {len(among)}, {count / len(among):.1%}")
        print(f"| {name} | {' | '.join(cells)} |")

    print(f"\n| {heading} | {' | '.join(POLICIES)} |\n|---|{'--:|' * len(POLICIES)}")
    print_row("**All**", results)
    for group, _ in Counter(result.group for result in results).most_common():
        print_row(group, [result for result in results if result.group == group])
    for code in codes:
        print_row(f"`{code}`", results, [code])
    print_row("Not counted above: `instructions_changed`", results, ["instructions_changed"])


def print_miss(result):
    if not result.by_products("default"):
        kind = "excused" if result.by_products("init") else "miss"
        files = " ".join(result.taken_back[:SHOWN_FILES])
        print(f"{kind} [{result.group}] {result.label} ({len(result.taken_back)}): {files}")


def print_alarm(result):
    if result.by_products("init"):
        print(f"alarm {result.label}")
    unexcused = {(finding.code, finding.subject) for finding in result.by_products("default")}
    for finding in result.by_products("init")[:SHOWN_FILES]:
        mark = "" if (finding.code, finding.subject) in unexcused else " (init only)"
        print(f"    {finding.code} {finding.subject}{mark}: {finding.message}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        fromfile_prefix_chars="@",
    )
    add = parser.add_argument
    add("sources", nargs="+", metavar="SOURCE", help="a .tsv file of cases, or a repository")
    add("--last", type=int, default=200, help="merged changes from each repository (default: 200)")
    add("--code", action="append", choices=BY_PRODUCTS, help="run only this check; repeatable")
    add("--show", action="store_true", help="list the misses and the alarms")
    args = parser.parse_args()
    codes = args.code or BY_PRODUCTS
    creep, merged = [], []
    for source in args.sources:
        if source.endswith(".tsv"):
            creep += creep_results(source, codes)
        else:
            merged += merged_results(source, args.last, codes)
    if args.show:
        for result in creep:
            print_miss(result)
        for result in merged:
            print_alarm(result)
    if creep:
        print_table("Creep named", creep, codes)
    if merged:
        print_table("Merged changes with a finding", merged, codes)


if __name__ == "__main__":
    main()
