"""Widen a task: write its new text, check that against the other contracts, word the command."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import bracex

from scopegate.contract.load import load_contract
from scopegate.contract.patterns import literal
from scopegate.contract.write import with_values
from scopegate.core import layout
from scopegate.core.command_line import PRESETS, CommandLine, Place
from scopegate.core.contract import Contract
from scopegate.core.errors import CheckError, RefusedError
from scopegate.core.finding import Finding
from scopegate.core.rules.commands import judge_host, judge_line
from scopegate.core.widening_notes import WideningNote, with_note
from scopegate.gate.frozen import frozen_task
from scopegate.guard.judge import Action, ActionVerdict, judge_action
from scopegate.guard.scope import Scope
from scopegate.render.wording import clip, inert


class TaskAdditions(NamedTuple):
    """By the task's keys: entries to add, and new limits."""

    allowed_paths: Sequence[str] = ()
    allowed_commands: Sequence[str] = ()
    network_egress: Sequence[str] = ()
    max_files_changed: int | None = None
    max_diff_lines: int | None = None


def widened(scope: Scope, task: Contract, more: TaskAdditions) -> Contract:
    """Return the task with these additions. Refuses what any contract would still rule out."""
    if any(path.startswith("!") for path in more.allowed_paths):
        raise RefusedError("A `!` pattern narrows the task. Edit it, and run `scopegate start`.")
    data = with_values(task.text, task, dict(_new_values(task, more))).encode()
    wider = load_contract(data, task.path, "task")
    scope.add_folder_policies(f"{path}/" for path in more.allowed_paths)
    for applied in scope.applied_contracts:
        is_own = applied.contract.digest == task.digest
        if is_own and (applied.is_standing or applied.is_callers):
            raise RefusedError(f"`{task.id}` applies from {task.path}. Change it there instead.")
        contract = wider if is_own else applied.contract
        for key, what in _still_refused(contract, more):
            if is_own:
                fix = "Edit the task, and run `scopegate start`."
            else:
                fix = "Ask for less, or have a maintainer change that on the base branch."
            raise RefusedError(
                f"Nothing was widened: the {contract.title}'s `{key}` ({contract.source(key)})"
                f" rules out {what}. {fix}"
            )
    return wider


def with_reason(old: Contract, new: Contract, more: TaskAdditions, why: str) -> Contract:
    """Return the wider task with a comment on what it gained, and why. JSON has no comments."""
    if layout.ending(new.path) == ".json":
        return new
    text = with_note(new.text, WideningNote(dict(_new_values(old, more)), clip(why)))
    noted = load_contract(text.encode(), new.path, "task")
    # Ending the last line changes a block scalar that stands there.
    return noted if noted.digest == new.digest else new


def _new_values(task: Contract, more: TaskAdditions) -> Iterator[tuple[str, Any]]:
    """Yield each key of the task that changes, with its added entries or its new limit.

    A key that the task leaves out limits nothing, so stating it would narrow the task.
    """
    for key, asked in more._asdict().items():
        now = task.stated.get(key)
        if now is None or asked is None:
            continue
        if not isinstance(asked, int):
            added = [entry for entry in dict.fromkeys(asked) if entry not in now]
            if added:
                yield key, added
        elif asked < now:
            raise RefusedError(f"`{key}` is {now} already. Give the new limit, not the increase.")
        else:
            yield key, asked


def _still_refused(contract: Contract, more: TaskAdditions) -> Iterator[tuple[str, str]]:
    """Yield each key of the contract that would still refuse an addition, with that addition."""
    allowed, forbidden = contract.allowed_paths, contract.forbidden_paths
    for pattern in more.allowed_paths:
        # Read as a path, a pattern stands for all that it matches.
        for path in bracex.expand(pattern.replace("\\", "/")):
            path = posixpath.normpath(path).lstrip("/")
            if forbidden and forbidden.match(path):
                yield "forbidden_paths", f"`{path}`"
            if (
                allowed
                and contract.rules_over(path)
                and not (allowed.match(path) or allowed.match(f"{path}/*"))
            ):
                yield "allowed_paths", f"all or part of `{path}`"
    for command in more.allowed_commands:
        if command in PRESETS:
            if contract.allowed_commands and command not in contract.allowed_commands.presets:
                yield "allowed_commands", f"`{command}`"
            continue
        finding = judge_line([contract], _read(command))
        if finding and finding.code == "command_forbidden":
            yield "forbidden_commands", f"`{command}`"
        elif finding:
            yield "allowed_commands", f"`{command}`"
    for host in more.network_egress:
        if any(judge_host([contract], host.lower().rstrip(".").strip("[]"))):
            yield "network_egress", f"`{host}`"
    for key in ("max_files_changed", "max_diff_lines"):
        asked, most = getattr(more, key), getattr(contract, key)
        if asked is not None and most is not None and asked > most and not contract.folder:
            yield key, f"more than {most:,}"


def _read(command: str) -> CommandLine:
    from scopegate.shell.analyse import analyse  # a refused edit has no use for it

    return analyse(command, Place())


def widen_line_for(scope: Scope, action: Action, verdict: ActionVerdict) -> str | None:
    """Return the `scopegate widen` line after which the refused action would pass, if any."""
    paths: list[str] = []
    commands: list[str] = []
    hosts: list[str] = []
    for finding in verdict.blocks:
        if finding.code == "path_out_of_scope" and finding.source is None:
            return None  # it is a person's work, or outside the repository
        if finding.code in ("path_out_of_scope", "path_protected"):
            pattern = literal((finding.subject or "").removesuffix("/*"))
            paths.append(re.sub("^-", "?", pattern))  # or it would be read as an option
        elif finding.code == "command_not_allowed" and finding.source and verdict.line:
            commands += _as_entries(finding, verdict.line)
        elif finding.code == "network_host_not_allowed" and finding.subject != "unknown.invalid":
            hosts.append(finding.subject or "")
    paths, commands, hosts = (list(dict.fromkeys(found)) for found in (paths, commands, hosts))
    more = TaskAdditions(paths, commands, hosts)
    if not any(more):
        return None
    task = frozen_task(scope.record)
    if task is None:
        return None
    try:
        wider = widened(scope, task, more)
    except (RefusedError, CheckError):
        return None
    with scope.supposing(wider):
        if judge_action(action, scope).blocks:
            return None
    return _as_line(more)


def _as_entries(finding: Finding, line: CommandLine) -> Sequence[str]:
    """Return entries for `allowed_commands`: the refused steps if they are plain, else the line."""
    steps = {step.text for step in line.steps if re.fullmatch(r"[\w./][\w ./=:@,+-]*", step.text)}
    by_step = finding.details and steps.issuperset(finding.details) and not line.stray_write
    return finding.details if by_step else [line.text.strip()]


def _as_line(more: TaskAdditions) -> str | None:
    """Return the `widen` line for these additions. None if it can't be shown as it is typed."""
    words = ["scopegate", "widen", *more.allowed_paths]
    for option, values in (("--command", more.allowed_commands), ("--host", more.network_egress)):
        for value in values:
            if value.startswith("-"):
                words.append(f"{option}={value}")
            else:
                words += [option, value]
    line = shlex.join([*words, "--why", "The task needs it"])
    return line if inert(line) == line else None
