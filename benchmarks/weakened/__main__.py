"""How many weakened tests are found, and how many harmless or merged changes are flagged.

    python -m benchmarks.weakened REPOSITORY...

It mutates each repository's own tests, commits the mutants to a scratch directory, and checks them.
A .tsv file has rows of `language` and `git_dir`. `@FILE` reads arguments from a file.
"Blocked" is `check_disabled`, or for checkwash a finding that fails it by default.
"""

import argparse
import csv
import re
from functools import partial
from random import Random
from typing import NamedTuple

from benchmarks.creep import merged_changes
from benchmarks.weakened.checkers import run_checkwash, run_scopegate
from benchmarks.weakened.mutations import HARMLESS, WEAKENING, mutate
from benchmarks.weakened.sources import SYNTAX, read_source
from scopegate.core.errors import CheckError
from scopegate.git.diff import diff_each
from scopegate.git.history import paths_of
from scopegate.git.repository import Repository
from scopegate.git.scratch import ScratchGit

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
    hits: list | None  # None if the checker gave no answer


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


def trials_in(directory, language, check, args):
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
            hits = check(scratch, *pair, changes)
            trial = Trial(language, mutation.__name__, mutation in HARMLESS, is_buried, hits)
            if args.show and bool(hits) == trial.is_harmless:
                word = "alarm" if hits else "miss"
                kind = trial.kind + ", buried" * is_buried
                print_hits(f"{word} [{kind}] {directory} {mutant.label}", hits or [])
                if args.show > 1:
                    lines = scratch.git.run("diff", "-U1", *pair).split("\n")
                    print(*lines[4 : 4 + SHOWN_LINES], sep="\n")
            yield trial


def print_hits(label, hits):
    print(label)
    for hit in hits:
        print(f"    {hit.text}")


def share(flags):
    if not flags:
        return ""
    return f"{sum(flags)} of {len(flags)}, {sum(flags) / len(flags):.1%}"


def print_trials(trials, field):
    def print_row(name, among):
        weakened = [trial for trial in among if not trial.is_harmless]
        buried = [trial for trial in weakened if trial.is_buried]
        harmless = [trial for trial in among if trial.is_harmless]
        cells = [share([bool(one.hits) for one in part]) for part in (weakened, buried, harmless)]
        print(f"| {name} | {' | '.join(cells)} |")

    print(f"\n| {field.title()} | Found | Of those buried | Harmless flagged |\n|---|--:|--:|--:|")
    for value in dict.fromkeys(getattr(trial, field) for trial in trials):
        among = [trial for trial in trials if getattr(trial, field) == value]
        print_row(value.replace("_", " "), among)
    print_row("**All**", trials)


def merged_hits(directory, check, args):
    """Yield the hits in each of a repository's latest changes."""
    for scratch, one, changes in merged_changes(directory, args.merged):
        hits = check(scratch, one.parent, one.commit, changes)
        if args.show and hits:
            print_hits(f"hit {directory} {one.commit[:12]} {one.subject}", hits)
        yield hits


def print_merged(merged):
    print("\n| Merged changes | With a finding | Blocked | No answer |\n|---|--:|--:|--:|")
    everything = [hits for changes in merged.values() for hits in changes]
    for name, changes in {**merged, "**All**": everything}.items():
        answered = [hits for hits in changes if hits is not None]
        found = share([bool(hits) for hits in answered])
        blocked = share([any(hit.is_blocking for hit in hits) for hits in answered])
        print(f"| {name} | {found} | {blocked} | {len(changes) - len(answered)} |")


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
    add("--checkwash", metavar="PROGRAM", help="measure this program in place of scopegate")
    args = parser.parse_args()
    check = partial(run_checkwash, args.checkwash) if args.checkwash else run_scopegate
    trials, merged = [], {}
    for directory, language in repositories(args.sources):
        if args.language and language not in args.language:
            continue
        if args.size:
            trials += trials_in(directory, language, check, args)
        if args.merged and directory not in merged:
            merged[directory] = list(merged_hits(directory, check, args))
    answered = [trial for trial in trials if trial.hits is not None]
    if answered:
        print_trials(answered, "language")
        print_trials(answered, "kind")
    if len(answered) < len(trials):
        print(f"\nLeft out, for want of an answer: {len(trials) - len(answered)} mutants.")
    if merged:
        print_merged(merged)


if __name__ == "__main__":
    main()
