"""May this command line run, or this address be fetched?"""

import os
from collections.abc import Iterator, Sequence

from scopegate.core.command_line import WIDEN, CommandLine, Place, Step
from scopegate.core.finding import Finding
from scopegate.core.rules.budgets import overrun, usage
from scopegate.core.rules.commands import is_counted, judge_host, judge_line, judge_line_hosts
from scopegate.files import below, expanded, removed_file, written_file
from scopegate.guard.files import Slips, about_persons_work, judge_files, judge_folders, off_limits
from scopegate.guard.git_acts import discarded
from scopegate.guard.reading import scrub
from scopegate.guard.scope import Scope
from scopegate.shell.hosts import url_hosts
from scopegate.shell.programs.own import RESTORE_SAVED, UNDO_FILES

_SAVING_WORK = {"@read-only", "@git-commit", "@git-push"}
_SIGNS_OF_GUARDED = (".scopegate/tasks/", ".git/scopegate", "settings.", "hooks.json", "/hooks/")


def judge_command(
    scope: Scope, line: CommandLine, place: Place, slips: Slips, may_ask: bool
) -> Iterator[Finding]:
    """Yield the findings about a line: its commands, hosts, budget and writes."""
    yield from _for_a_person(scope, line, may_ask)
    refusal = judge_line(scope.contracts, line)
    if refusal:
        yield refusal
    yield from judge_line_hosts(scope.contracts, line)
    for applied in scope.applied_contracts:
        if is_counted(applied.contract, line):
            count = scope.totals.commands[applied.contract.digest] + 1
            over_budget = overrun(applied.contract, usage(applied, "commands", count))
            if over_budget:
                yield over_budget
    yield from _judge_guarded_arguments(scope, line, place)
    yield from _judge_writes(scope, line, slips)


def judge_fetch(scope: Scope, urls: Sequence[str]) -> tuple[list[str], list[Finding]]:
    """Return the hosts to log for a fetch, and its findings. An unreadable host matches no list."""
    hosts: list[str] = []
    for url in urls or [""]:
        hosts += map(scrub, url_hosts(url) or ["unknown.invalid"])
    refused = {}
    for host in hosts:
        for finding in judge_host(scope.contracts, host):
            refused[host] = finding
    return list(dict.fromkeys(refused or hosts)), list(refused.values())


def counted_by(scope: Scope, line: CommandLine) -> list[str]:
    """Return the digests of the contracts whose command budget this line spends."""
    return [contract.digest for contract in scope.contracts if is_counted(contract, line)]


def saves_work(line: CommandLine) -> bool:
    """Whether the line only reads, commits or pushes, which it may do even when time is up."""
    if line.opaque or any(act.kind == RESTORE_SAVED for act in line.git_acts):
        return False
    is_routine = all(step.free or _SAVING_WORK.intersection(step.presets) for step in line.steps)
    return is_routine and all(path.startswith("/") for path in line.writes)


def begins_feature(step: Step) -> bool:
    """Whether this step takes the next feature from the feature list."""
    return step.reads_as("scopegate feature next") and not step.text.endswith(("-h", "--help"))


def _for_a_person(scope: Scope, line: CommandLine, may_ask: bool) -> Iterator[Finding]:
    """Refuse a line that does something which only a person may do."""
    acts = [step.person_only for step in line.steps if step.person_only]
    acts = [act for act in acts if not (may_ask and act == WIDEN)]
    features = sum(map(begins_feature, line.steps))
    if features > 1 or (features and scope.record.feature_begun):
        acts.append("a second `scopegate feature next` on one branch")
    if acts:
        yield Finding(
            "command_not_allowed",
            subject=line.text,
            message="This is for a person",
            details=(acts[0],),
            advice="Stop and ask a person to do it.",
        )


def _judge_writes(scope: Scope, line: CommandLine, slips: Slips) -> Iterator[Finding]:
    """Judge every file and folder that the line would write, remove or move."""
    root = scope.tree.root
    written, removed = discarded(scope, line)
    removes, persons = set(line.removes), {below(root, file) for file in written}
    unstaged: dict[str, list[str]] = {}
    if any("--cached" in call.words for call in line.git_calls):
        from scopegate.guard.unstaging import only_unstaged  # it loads more of `git/`

        unstaged = only_unstaged(scope, line)
    for typed in line.writes:
        for name in expanded(typed, root):
            if typed in removes:
                file = removed_file(name, root)
                removed += unstaged.get(file, [file])
            else:
                file = written_file(name, root)
                # The name that a copy gets inside a folder is not known here.
                written.append(os.path.join(file, "*") if os.path.isdir(file) else file)
    if any(act.kind in (UNDO_FILES, RESTORE_SAVED) for act in line.git_acts):
        from scopegate.guard.undoing import effect_of  # it loads the gate

        effect = effect_of(
            scope, _named(scope, line, UNDO_FILES), _named(scope, line, RESTORE_SAVED)
        )
        yield from effect.refusals
        written += effect.written
        removed += effect.removed
    moves = [(removed_file(old, root), written_file(new, root)) for old, new in line.moves]
    yield from judge_folders(scope, map(scope.absolute, line.folders))
    for finding in judge_files(scope, written, removed, moves, slips):
        is_theirs = finding.severity == "block" and finding.subject and finding.subject in persons
        yield about_persons_work(finding) if is_theirs else finding


def _named(scope: Scope, line: CommandLine, kind: str) -> list[str]:
    """Return the files and folders that acts of this kind name. A pattern may be a file's name."""
    files: list[str] = []
    for act in line.git_acts:
        if act.kind == kind:
            directory = scope.absolute(act.directory or ".")
            for typed in act.operands:
                names = expanded(typed, directory)
                if os.path.lexists(removed_file(typed, directory)):
                    names.insert(0, typed)
                files += (removed_file(name, directory) for name in names)
    return files


def _judge_guarded_arguments(scope: Scope, line: CommandLine, place: Place) -> Iterator[Finding]:
    """Refuse a line that passes one of scopegate's own files to a program that may write.

    What an unknown program writes can't be told, so it is not given these files at all.
    """
    for step in line.steps:
        restores_other_text = step.reads_as("git restore") and (
            " -s" in step.text or "--source" in step.text
        )
        if step.free or (set(step.presets) - {"@git-sync"} and not restores_other_text):
            continue
        for word in step.arguments:
            if any(sign in word for sign in _SIGNS_OF_GUARDED):
                file = written_file(word, scope.absolute(place.cwd))
                tree_scope = scope.for_path(file)
                refusal = off_limits(tree_scope, file) if tree_scope else None
                if refusal:
                    yield refusal
