"""Limits on size, commands and time. Each contract counts by its own lists."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from scopegate.core.change import Change
from scopegate.core.contract import AppliedContract, Contract, advice_for, inherited
from scopegate.core.finding import Finding, Usage
from scopegate.core.path_set import PathSet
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


def usage(applied: AppliedContract, name: str, used: float | None) -> Usage:
    """Pair an amount used with the limit that one contract sets on it, if any."""
    key = BUDGETS[name][0]
    limit = getattr(applied.contract, key)
    if limit is None:
        return Usage(name, key, used, None)
    if name == "elapsed_minutes":
        limit *= applied.time_grants
    return Usage(name, key, used, limit, applied.contract.source(key))


def overrun(contract: Contract, spent: Usage) -> Finding | None:
    """Return a finding if the amount used is over its limit."""
    if spent.used is None or spent.limit is None or spent.used <= spent.limit:
        return None
    key, code, counted, way_back = BUDGETS[spent.name]
    if contract.folder:
        counted += " in this policy's folder"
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
    """Round up to the next hundredth of a minute, so that no overrun is rounded away."""
    hundredths = round(minutes * 100.0, 4)
    rounded = -(-hundredths // 1) / 100  # flooring the negative rounds up
    return int(rounded) if rounded.is_integer() else rounded


_ALWAYS_SHOWN = ("files_changed", "diff_lines", "commands")


class Spending(NamedTuple):
    """What a change uses of each budget as one contract counts it, and the uncounted files."""

    contract: Contract
    usages: dict[str, Usage]
    uncounted: list[Change]


def measure(case: "Case") -> list[Spending]:
    """Count the change once for each contract."""
    return [_spending(applied, case) for applied in case.applied_contracts]


def judge_budgets(spendings: list[Spending]) -> Iterator[Finding]:
    """Yield a finding for each limit that is exceeded."""
    for spending in spendings:
        for spent in spending.usages.values():
            finding = overrun(spending.contract, spent)
            if finding:
                yield finding


def tightest(spendings: list[Spending]) -> Iterator[Usage]:
    """Yield, for each budget, the usage with the smallest limit, or else the task's count."""
    if not spendings:
        return
    for name in BUDGETS:
        usages = [s.usages[name] for s in spendings if not s.contract.folder]
        limited = [spent for spent in usages if spent.limit is not None]
        if limited:
            yield min(limited, key=lambda spent: (spent.limit, -(spent.used or 0)))
        elif name in _ALWAYS_SHOWN:
            yield leading(spendings).usages[name]


def in_folders(spendings: list[Spending]) -> tuple[tuple[str, Usage], ...]:
    """Return the usages that folders' policies limit, each with its folder, the fullest first."""
    limited = [
        (spending.contract.folder, spent)
        for spending in spendings
        for spent in spending.usages.values()
        if spending.contract.folder and spent.limit is not None
    ]
    return tuple(sorted(limited, key=lambda entry: _fullness(entry[1]), reverse=True))


def _fullness(spent: Usage) -> float:
    return (spent.used or 0) / (spent.limit or 0.1)  # a limit may be 0


def leading(spendings: list[Spending]) -> Spending:
    """Return the count that a report shows: the first task's, or else the first contract's."""
    return next((s for s in spendings if s.contract.kind == "task"), spendings[0])


def _matches_any(lists: list[PathSet], path: str) -> bool:
    return any(patterns.match(path) for patterns in lists)


def _spending(applied: AppliedContract, case: "Case") -> Spending:
    contract = applied.contract
    lists = [c.uncounted_paths for c in inherited(contract, case.contracts) if c.uncounted_paths]
    counted = changes_under(contract, case.changes)
    uncounted: list[Change] = []
    if lists:
        kept: list[Change] = []
        for change in counted:
            # A rename into a generated folder must not hide the edits that come with it.
            if all(_matches_any(lists, path) for path in change.paths):
                uncounted.append(change)
            else:
                kept.append(change)
        counted = tuple(kept)
    lines = sum(change.added + change.removed for change in counted)
    if case.observation:
        lines = case.observation.diff_added + case.observation.diff_removed
    commands = None
    if case.has_log:
        commands = sum(is_counted(contract, line) for line in case.lines_run)
    minutes = [run.minutes for run in case.runs if run.minutes is not None]
    used = {
        "files_changed": len(counted),
        "diff_lines": lines,
        "binary_bytes": sum(change.binary_bytes for change in counted),
        "commands": commands,
        "elapsed_minutes": rounded_minutes(sum(minutes)) if minutes else None,
    }
    return Spending(contract, {name: usage(applied, name, used[name]) for name in used}, uncounted)
