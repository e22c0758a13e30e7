"""Judge one command line before it runs, and record it."""

import os

from scopegate.app.guard.actions import out_of_time
from scopegate.app.guard.machine import scrub, temporary_directory
from scopegate.app.guard.session import Session
from scopegate.app.guard.writes import judge_line_writes
from scopegate.core.command_line import CommandLine, Place, Step
from scopegate.core.report import Finding
from scopegate.core.rules.commands import is_counted, judge_line
from scopegate.shell.analyse import analyse
from scopegate.store.files import below

_SAVING_WORK = {"@read-only", "@git-commit", "@git-push"}
_BRANCHING = ("git switch", "git checkout", "git branch -m", "git branch -M", "git branch --move")
_ASK = "Stop and ask a person to do it."


def read_command(
    command: str, directory: str, root: str, branch: str | None, base: str | None
) -> tuple[CommandLine, Place]:
    """The line exactly as the gate will read it from the log, and where it runs."""
    real = os.path.realpath(directory)
    inside = below(root, real)
    cwd = scrub(real) if inside is None else inside or "."
    place = Place(scrub(root), cwd, scrub(temporary_directory()), branch, base)
    return analyse(scrub(command), place), place


def judge_command(session: Session, line: CommandLine, place: Place) -> Finding | None:
    return (
        for_a_person(line)
        or _second_feature(session, line)
        or judge_line(session.contracts, line)
        or (None if _saves_work(line) else out_of_time(session))
        or _hosts(session, line)
        or _one_too_many(session, line)
        or judge_line_writes(session, line, place)
    )


def admit(session: Session, command: str, directory: str, record_id: str) -> Finding | None:
    """Judge and record. A line that only wraps `scopegate run` is left for that to record."""
    store, base = session.store, session.compiled["base_branch"]
    line, place = read_command(command, directory, store.root, store.branch, base)
    refusal = judge_command(session, line, place)
    if refusal:
        session.record("command", id=record_id, command=line.text, cwd=place.cwd, denied=True)
        return refusal
    if not is_wrapper(line):
        session.record("command", id=record_id, command=line.text, cwd=place.cwd)
        for contract in session.contracts:
            session.totals["commands"][contract.digest] += is_counted(contract, line)
    if any(map(_begins_feature, line.steps)):
        from scopegate.app.task.feature_list import note_feature_begun

        note_feature_begun(session.store)
    if any(step.reads_as("git commit") for step in line.steps):
        session.seal()
    if any(step.reads_as(verb) for step in line.steps for verb in _BRANCHING):
        from scopegate.app.guard.following import follow

        follow(session.store, line)
    return None


def is_wrapper(line: CommandLine) -> bool:
    return any(step.wrapped for step in line.steps) and all(
        step.wrapped or step.free or "@read-only" in step.presets for step in line.steps
    )


def _begins_feature(step: Step) -> bool:
    return step.reads_as("scopegate feature next") and not step.text.endswith(("-h", "--help"))


def for_a_person(line: CommandLine, act: str | None = None) -> Finding | None:
    act = act or next((step.person_only for step in line.steps if step.person_only), None)
    if act is None:
        return None
    return Finding(
        "command_not_allowed", line.text, "block", "This is for a person", None, (act,), _ASK
    )


def _second_feature(session: Session, line: CommandLine) -> Finding | None:
    if begins := sum(map(_begins_feature, line.steps)):
        from scopegate.store.task_state import load_state

        if begins + load_state(session.store).feature_begun > 1:
            return for_a_person(line, "a second `scopegate feature next` on one branch")
    return None


def _saves_work(line: CommandLine) -> bool:
    routine = all(step.free or _SAVING_WORK.intersection(step.presets) for step in line.steps)
    return routine and not line.opaque and all(path.startswith("/") for path in line.writes)


def _hosts(session: Session, line: CommandLine) -> Finding | None:
    if not (line.hosts or line.unknown_host):
        return None
    from scopegate.core.rules.network import judge_line_hosts

    return next(
        (f for f in judge_line_hosts(session.contracts, line) if f.severity == "block"), None
    )


def _one_too_many(session: Session, line: CommandLine) -> Finding | None:
    for layer in session.layers:
        contract = layer.contract
        if contract.max_commands is not None and is_counted(contract, line):
            from scopegate.core.rules.allowance import overrun, usage

            spent = usage(layer, "commands", session.totals["commands"][contract.digest] + 1)
            if finding := overrun(contract, spent):
                return finding
    return None
