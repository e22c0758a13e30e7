"""How many weakened tests are found, and how many harmless or merged changes are flagged.

    python -m benchmarks.weakened REPOSITORY...

It mutates each repository's own tests, commits the mutants to a scratch directory, and checks them.
A .tsv file has rows of `language` and `git_dir`. `@FILE` reads arguments from a file.
"""

import argparse
import csv
import re
from random import Random
from typing import NamedTuple

from benchmarks.creep import findings_in, merged_results
from benchmarks.weakened.mutations import HARMLESS, WEAKENING, mutate
from benchmarks.weakened.sources import SYNTAX, read_source
from scopegate.core.errors import CheckError
from scopegate.git.diff import diff_each
from scopegate.git.history import paths_of
from scopegate.git.repository import Repository
from scopegate.git.scratch import ScratchGit

CODES = ("check_disabled", "test_weakened")
KINDS = [(mutation, is_buried) for mutation in WEAKENING for is_buried in (False, True)]
KINDS += [(mutation, False) for mutation in HARMLESS]
FILE_BYTES = 200_000
FILES = 40  # from each repository, in each language
TRIES = 20  # for each mutant that is wanted
SHOWN_LINES = 30


class Trial(NamedTuple):
    language: str
    kind: str
    is_harmless: bool
    is_buried: bool
    codes: frozenset


def sample_sources(scratch, head, language, random):
    paths = [path for path in paths_of(scratch, head) if re.search(SYNTAX[language].paths, path)]
    random.shuffle(paths)
    sources = []
    for path in paths:
        entry = scratch.objects.entry(head, path)
        try:
            data = scratch.objects.read(entry.id, path, FILE_BYTES)
            data.decode()
        except (CheckError, UnicodeDecodeError):
            continue
        source = read_source(language, path, data)
        if entry.is_file and source.tests:
            sources.append(source)
        if len(sources) == FILES:
            break
    return sources


def sample_mutants(sources, mutation, is_buried, size, random):
    mutants = {}
    for _ in range(size * TRIES):
        mutant = mutate(random.choice(sources), mutation, is_buried, random)
        if mutant:
            mutants[mutant.label] = mutant
        if len(mutants) == size:
            break
    return mutants.values()


def commit_all(scratch, head, mutants):
    """Return a base commit and a changed commit for each mutant."""
    stream = []
    for mutant in mutants:
        for mark, parent, files in ((1, head, mutant.before), (2, ":1", mutant.after)):
            stream.append(
                f"commit refs/heads/mutant\nmark :{mark}\n"
                f"committer bench <bench@example.invalid> 0 +0000\ndata 4\nEdit\nfrom {parent}\n"
            )
            for path, data in files.items():
                if data is None:
                    stream.append(f"D {path}\n")
                else:
                    stream.append(f"M 100644 inline {path}\ndata {len(data)}\n{data.decode()}\n")
            stream.append(f"\nget-mark :{mark}\n")
    git = scratch.git.but("pack.compression=1")
    status, output, complaint = git.attempt("fast-import", "--force", stdin="".join(stream))
    if status:
        raise SystemExit(complaint)
    commits = output.split()
    return list(zip(commits[::2], commits[1::2], strict=True))


def trials_in(directory, language, args):
    repository = Repository(directory)
    head = repository.resolve("HEAD").commit
    with ScratchGit(repository) as scratch:
        sources = sample_sources(scratch, head, language, Random(f"{args.seed} {head}"))
        if not sources:
            return
        made = []
        for mutation, is_buried in KINDS:
            if not args.kind or mutation.__name__ in args.kind:
                random = Random(f"{args.seed} {head} {mutation.__name__} {is_buried}")
                mutants = sample_mutants(sources, mutation, is_buried, args.size, random)
                made += [(mutation, is_buried, mutant) for mutant in mutants]
        if not made:
            return
        pairs = commit_all(scratch, head, [mutant for _, _, mutant in made])
        diffs = diff_each(scratch, pairs)[0]
        for (mutation, is_buried, mutant), pair, changes in zip(made, pairs, diffs, strict=True):
            findings = findings_in(scratch, *pair, CODES, changes)["default"]
            findings = [finding for finding in findings if finding.code in CODES]
            codes = frozenset(finding.code for finding in findings)
            trial = Trial(language, mutation.__name__, mutation in HARMLESS, is_buried, codes)
            if args.show and bool(codes) == trial.is_harmless:
                word = "alarm" if codes else "miss"
                print(f"{word} [{trial.kind}{', buried' * is_buried}] {directory} {mutant.label}")
                print_findings(findings)
                if args.show > 1:
                    lines = scratch.git.run("diff", "-U1", *pair).split("\n")
                    print(*lines[4 : 4 + SHOWN_LINES], sep="\n")
            yield trial


def print_findings(findings):
    for finding in findings:
        print(f"    {finding.code} {finding.subject}: {finding.message} {finding.details[:3]}")


def share(flags):
    if not flags:
        return ""
    return f"{sum(flags)} of {len(flags)}, {sum(flags) / len(flags):.1%}"


def print_trials(trials, field):
    def print_row(name, among):
        weakened = [trial for trial in among if not trial.is_harmless]
        buried = [trial for trial in weakened if trial.is_buried]
        harmless = [trial for trial in among if trial.is_harmless]
        cells = [share([bool(one.codes) for one in part]) for part in (weakened, buried, harmless)]
        print(f"| {name} | {' | '.join(cells)} |")

    print(f"\n| {field.title()} | Found | Of those buried | Harmless flagged |\n|---|--:|--:|--:|")
    for value in dict.fromkeys(getattr(trial, field) for trial in trials):
        among = [trial for trial in trials if getattr(trial, field) == value]
        print_row(value.replace("_", " "), among)
    print_row("**All**", trials)


def merged_codes(directory, args):
    """Yield the codes that each of a repository's latest changes gets."""
    for result in merged_results(directory, args.merged, CODES):
        findings = [finding for finding in result.findings["default"] if finding.code in CODES]
        if args.show and findings:
            print(f"hit {result.label}")
            print_findings(findings)
        yield {finding.code for finding in findings}


def print_merged(merged):
    print("\n| Merged changes | Either finding | `check_disabled` |\n|---|--:|--:|")
    everything = [codes for changes in merged.values() for codes in changes]
    for name, changes in {**merged, "**All**": everything}.items():
        either = share([bool(codes) for codes in changes])
        print(f"| {name} | {either} | {share(['check_disabled' in codes for codes in changes])} |")


def repositories(names):
    """Yield each directory with a language to look for in it."""
    for name in names:
        if name.endswith(".tsv"):
            with open(name, encoding="utf-8", newline="") as file:
                for row in csv.DictReader(file, delimiter="\t"):
                    yield row["git_dir"], row["language"]
        else:
            yield from ((name, language) for language in SYNTAX)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        fromfile_prefix_chars="@",
    )
    add = parser.add_argument
    kinds = [mutation.__name__ for mutation in (*WEAKENING, *HARMLESS)]
    add("sources", nargs="+", metavar="REPOSITORY", help="a repository, or a .tsv file of them")
    add("--size", type=int, default=5, help="mutants of a kind from each repository (default: 5)")
    add("--seed", type=int, default=1)
    add("--language", action="append", choices=SYNTAX, help="only this language; repeatable")
    add("--kind", action="append", choices=kinds, help="only this mutation; repeatable")
    add("--merged", type=int, default=0, metavar="N", help="also check the last N merged changes")
    add("--show", action="count", default=0, help="list misses and alarms; twice, with their diffs")
    args = parser.parse_args()
    trials, merged = [], {}
    for directory, language in repositories(args.sources):
        if args.language and language not in args.language:
            continue
        if args.size:
            trials += trials_in(directory, language, args)
        if args.merged and directory not in merged:
            merged[directory] = list(merged_codes(directory, args))
    if trials:
        print_trials(trials, "language")
        print_trials(trials, "kind")
    if merged:
        print_merged(merged)


if __name__ == "__main__":
    main()
