"""Limits on size, commands and time. Each contract counts by its own lists."""

from collections.abc import Iterator
from typing import NamedTuple

from scopegate.core.case import Case
from scopegate.core.change import Change
from scopegate.core.contract import Contract, Layer
from scopegate.core.report import Finding, Usage
from scopegate.core.rules.allowance import BUDGETS, overrun, rounded_minutes, usage
from scopegate.core.rules.commands import is_counted
from scopegate.core.rules.common import inherited

_ALWAYS_SHOWN = ("files_changed", "diff_lines", "commands")


class Spending(NamedTuple):
    contract: Contract
    usages: dict[str, Usage]
    uncounted: list[Change]


def measure(case: Case) -> list[Spending]:
    return [_spending(layer, case) for layer in case.layers]


def judge(spendings: list[Spending]) -> Iterator[Finding]:
    for spending in spendings:
        for spent in spending.usages.values():
            if finding := overrun(spending.contract, spent):
                yield finding


def tightest(spendings: list[Spending]) -> Iterator[Usage]:
    """The smallest limit with that contract's count; with no limit, the task's count."""
    for name in BUDGETS if spendings else ():
        usages = [spending.usages[name] for spending in spendings]
        limited = [spent for spent in usages if spent.limit is not None]
        if limited:
            yield min(limited, key=lambda spent: (spent.limit, -(spent.used or 0)))
        elif name in _ALWAYS_SHOWN:
            yield leading(spendings).usages[name]


def leading(spendings: list[Spending]) -> Spending:
    return next((s for s in spendings if s.contract.kind == "task"), spendings[0])


def _spending(layer: Layer, case: Case) -> Spending:
    contract = layer.contract
    lists = [c.uncounted_paths for c in inherited(contract, case.contracts) if c.uncounted_paths]
    counted = case.changes
    uncounted: list[Change] = []
    if lists:
        kept: list[Change] = []
        for change in case.changes:
            # A rename into a generated folder must not hide the edits that come with it.
            free = all(any(paths.match(path) for paths in lists) for path in change.paths)
            (uncounted if free else kept).append(change)
        counted = tuple(kept)
    lines = sum(change.added + change.removed for change in counted)
    if case.supplied:
        lines = case.supplied.diff_added + case.supplied.diff_removed
    ran = [command.line for run in case.runs for command in run.commands if not command.denied]
    minutes = [run.minutes for run in case.runs if run.minutes is not None]
    used = {
        "files_changed": len(counted),
        "diff_lines": lines,
        "binary_bytes": sum(change.binary_bytes for change in counted),
        "commands": sum(is_counted(contract, line) for line in ran) if case.has_log else None,
        "elapsed_minutes": rounded_minutes(sum(minutes)) if minutes else None,
    }
    return Spending(contract, {name: usage(layer, name, used[name]) for name in used}, uncounted)
