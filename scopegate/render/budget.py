"""One row of the budget table."""

from typing import NamedTuple

from scopegate.core.errors import Source
from scopegate.core.report import Usage

_LABELS = {"diff_lines": "Lines changed", "elapsed_minutes": "Minutes"}


class BudgetRow(NamedTuple):
    label: str
    used: str
    limit: str
    bar: str  # empty where there is no limit, or nothing to count
    excess: str  # empty within the limit
    source: Source | None


def budget_row(usage: Usage, bar_width: int) -> BudgetRow:
    used, limit = usage.used, usage.limit
    bar = excess = ""
    if used is not None and limit is not None:
        bar = _bar(used, limit, bar_width)
        excess = f"{_number(used - limit)} over" if used > limit else ""
    return BudgetRow(
        _LABELS.get(usage.name) or usage.name.replace("_", " ").capitalize(),
        "no log" if used is None else _number(used),
        "none" if limit is None else _number(limit),
        bar,
        excess,
        usage.source,
    )


def _bar(used: float, limit: float, width: int) -> str:
    """Empty only when unused and full only when spent, however the share rounds."""
    if used == 0:
        filled = 0
    elif used >= limit:
        filled = width
    else:
        filled = min(max(round(width * used / limit), 1), width - 1)
    return "█" * filled + "░" * (width - filled)


def _number(value: float) -> str:
    return f"{int(value):,}" if value == int(value) else f"{value:,.2f}".rstrip("0").rstrip(".")
