"""Check additions to a task against the other contracts, and offer the `widen` line for them."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from scopegate.contract.keys import BY_SPELLING
from scopegate.contract.patterns import PatternCompiler, literal
from scopegate.contract.tree import Node, TreeBuilder
from scopegate.contract.values import Reader
from scopegate.core.command_line import PRESETS, CommandLine, Place
from scopegate.core.contract import Contract
from scopegate.core.errors import CheckError, RefusedError
from scopegate.core.finding import Finding
from scopegate.core.rules.commands import judge_host, judge_line
from scopegate.guard.judge import Action, ActionVerdict, judge_action
from scopegate.guard.scope import Scope
from scopegate.render.wording import inert


class TaskAdditions(NamedTuple):
    """By the task's keys: entries to add, and new limits."""

    allowed_paths: Sequence[str] = ()
    allowed_commands: Sequence[str] = ()
    network_egress: Sequence[str] = ()
    max_files_changed: int | None = None
    max_diff_lines: int | None = None


def check_widening(scope: Scope, task: Contract, wider: Contract, more: TaskAdditions) -> None:
    """Raise `RefusedError` if any contract would rule out an addition, once the task is `wider`."""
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


def new_values(task: Contract, more: TaskAdditions) -> Iterator[tuple[str, Any]]:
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
        for path in PatternCompiler(contract.path).expand(pattern.replace("\\", "/")):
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
    """Return the `scopegate widen` line after which the contracts allow the action, if any."""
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
    task = next((one.contract for one in scope.applied_contracts if "started" in one.origins), None)
    if task is None:
        return None
    try:
        wider = _with_entries(task, more)
        check_widening(scope, task, wider, more)
    except (RefusedError, CheckError):
        return None
    with scope.supposing(wider):
        # The agent can mend its commits by itself, and would still need the wider task then.
        if judge_action(action, scope, with_commits=False).blocks:
            return None
    return _as_line(more)


def _with_entries(task: Contract, more: TaskAdditions) -> Contract:
    """Return the task with longer lists. Its text is not rewritten, so no YAML is loaded."""
    tree = TreeBuilder(task.path)
    reader = Reader(tree)
    lists: dict[str, Any] = {}
    for key, added in new_values(task, more):
        entries = [Node(entry, 1, "quoted") for entry in task.stated[key] + added]
        lists[key] = BY_SPELLING[key].type.read(reader, Node(entries, 1))[1]
    if tree.problems:
        raise CheckError("contract_invalid", *tree.problems)
    return task._replace(**lists)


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
