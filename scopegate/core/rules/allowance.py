"""One figure against one contract's limit on it."""

from scopegate.core.contract import Contract, Layer
from scopegate.core.report import Finding, Usage
from scopegate.core.rules.common import advice_for

_SHRINK = "Shrink or split the change."
# By usage name: the key that limits it, the reason code, what is counted, and the way back.
BUDGETS = {
    "files_changed": ("max_files_changed", "max_files_changed_exceeded", "files changed", _SHRINK),
    "diff_lines": ("max_diff_lines", "max_diff_lines_exceeded", "lines changed", _SHRINK),
    "binary_bytes": ("max_binary_bytes", "max_binary_bytes_exceeded", "binary bytes", _SHRINK),
    "commands": ("max_commands", "max_commands_exceeded", "commands", "Split the work."),
    "elapsed_minutes": ("time_budget_minutes", "time_budget_exceeded", "minutes", ""),
}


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
    message = f"{spent.used:,} {counted}; the limit is {spent.limit:,}."
    advice = advice_for(contract, way_back, key) if way_back else None
    return Finding(code, None, "block", message, spent.source, (), advice, (), not way_back)


def rounded_minutes(minutes: float) -> float:
    """Up to the next hundredth, so that no overrun is rounded away."""
    rounded = -(-round(minutes * 100.0, 4) // 1) / 100
    return int(rounded) if rounded.is_integer() else rounded
