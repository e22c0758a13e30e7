"""Limits on size, commands and time. Each contract counts by its own lists."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from scopegate.core.change import Change
from scopegate.core.contract import Contract, Layer, advice_for, inherited
from scopegate.core.finding import Finding, Usage
from scopegate.core.policies import changes_under
from scopegate.core.rules.commands import is_counted

if TYPE_CHECKING:  # a hook needs these limits, and no case
    from scopegate.core.case import Case

_SHRINK = "Shrink or split the change."
# By usage name: the key that limits it, the reason code, what is counted, and the way back.
BUDGETS = {
    "files_changed": ("max_files_changed", "max_files_changed_exceeded", "files changed", _SHRINK),
    "diff_lines": ("max_diff_lines", "max_diff_lines_exceeded", "lines changed", _SHRINK),
    "binary_bytes": ("max_binary_bytes", "max_binary_bytes_exceeded", "binary bytes", _SHRINK),
    "commands": ("max_commands", "max_commands_exceeded", "commands", "Split the work."),
    "elapsed_minutes": ("time_budget_minutes", "time_budget_exceeded", "minutes", ""),
}
_SIZES = ("files_changed", "diff_lines", "binary_bytes")


def usage(layer: Layer, name: str, used: float | None) -> Usage:
    key = BUDGETS[name][0]
    limit = getattr(layer.contract, key)
    if limit is None:
        return Usage(name, key, used, None)
    if name == "elapsed_minutes":
        limit *= layer.time_grants
    return Usage(name, key, used, limit, layer.contract.source(key))


def overrun(contract: Contract, spent: Usage) -> Finding | None:
    if spent.used is None or spent.limit is None or spent.used <= spent.limit:
        return None
    key, code, counted, way_back = BUDGETS[spent.name]
    counted += " in this policy's folder" if contract.folder else ""
    message = f"{spent.used:,} {counted}; the limit is {spent.limit:,}."
    advice = advice_for(contract, way_back, key) if way_back else None
    return Finding(
        code,
        message=message,
        source=spent.source,
        advice=advice,
        approvable=not way_back,
        size=int(spent.used) if spent.name in _SIZES else None,
    )


def rounded_minutes(minutes: float) -> float:
    """Up to the next hundredth, so that no overrun is rounded away."""
    rounded = -(-round(minutes * 100.0, 4) // 1) / 100
    return int(rounded) if rounded.is_integer() else rounded


_ALWAYS_SHOWN = ("files_changed", "diff_lines", "commands")


class Spending(NamedTuple):
    contract: Contract
    usages: dict[str, Usage]
    uncounted: list[Change]


def measure(case: "Case") -> list[Spending]:
    return [_spending(layer, case) for layer in case.layers]


def judge_budgets(spendings: list[Spending]) -> Iterator[Finding]:
    for spending in spendings:
        for spent in spending.usages.values():
            if finding := overrun(spending.contract, spent):
                yield finding


def tightest(spendings: list[Spending]) -> Iterator[Usage]:
    """The smallest limit with that contract's count; with no limit, the task's count."""
    for name in BUDGETS if spendings else ():
        usages = [s.usages[name] for s in spendings if not s.contract.folder]
        limited = [spent for spent in usages if spent.limit is not None]
        if limited:
            yield min(limited, key=lambda spent: (spent.limit, -(spent.used or 0)))
        elif name in _ALWAYS_SHOWN:
            yield leading(spendings).usages[name]


def in_folders(spendings: list[Spending]) -> tuple[tuple[str, Usage], ...]:
    limited = [
        (spending.contract.folder, spent)
        for spending in spendings
        for spent in spending.usages.values()
        if spending.contract.folder and spent.limit is not None
    ]
    return tuple(sorted(limited, key=lambda one: -(one[1].used or 0) / (one[1].limit or 0.1)))


def leading(spendings: list[Spending]) -> Spending:
    return next((s for s in spendings if s.contract.kind == "task"), spendings[0])


def _spending(layer: Layer, case: "Case") -> Spending:
    contract = layer.contract
    lists = [c.uncounted_paths for c in inherited(contract, case.contracts) if c.uncounted_paths]
    counted = changes_under(contract, case.changes)
    uncounted: list[Change] = []
    if lists:
        kept: list[Change] = []
        for change in counted:
            # A rename into a generated folder must not hide the edits that come with it.
            free = all(any(paths.match(path) for paths in lists) for path in change.paths)
            (uncounted if free else kept).append(change)
        counted = tuple(kept)
    lines = sum(change.added + change.removed for change in counted)
    if case.observation:
        lines = case.observation.diff_added + case.observation.diff_removed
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
