"""The rows of the budget table."""

from typing import NamedTuple

from scopegate.core.report import Report, Usage

_BAR_WIDTH = 10


class BudgetRow(NamedTuple):
    label: str
    used: str
    limit: str  # empty where there is none
    bar: str  # empty where there is no limit, or nothing to count
    excess: str  # empty within the limit


def budget_rows(report: Report) -> list[BudgetRow]:
    return [_row(usage, _label(usage, report)) for usage in report.usages]


def _label(usage: Usage, report: Report) -> str:
    added, removed = report.observed.diff_added, report.observed.diff_removed
    # A contract's own `uncounted_paths` can make its count differ from the observed sum.
    if usage.name == "diff_lines" and usage.used == added + removed > 0:
        return f"Diff lines (+{added:,} -{removed:,})"
    return usage.name.replace("_", " ").capitalize()


def _row(usage: Usage, label: str) -> BudgetRow:
    used, limit = usage.used, usage.limit
    bar = excess = ""
    if used is not None and limit is not None:
        bar = _bar(used, limit)
        excess = f"{_number(used - limit)} over" if used > limit else ""
    return BudgetRow(
        label,
        "no log" if used is None else _number(used),
        "" if limit is None else _number(limit),
        bar,
        excess,
    )


def _bar(used: float, limit: float) -> str:
    """Empty only when unused and full only when spent, however the share rounds."""
    if used == 0:
        filled = 0
    elif used >= limit:
        filled = _BAR_WIDTH
    else:
        filled = min(max(round(_BAR_WIDTH * used / limit), 1), _BAR_WIDTH - 1)
    return "■" * filled + "□" * (_BAR_WIDTH - filled)


def _number(value: float) -> str:
    return f"{int(value):,}" if value == int(value) else f"{value:,.2f}".rstrip("0").rstrip(".")
