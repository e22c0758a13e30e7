"""The contracts of a report, as people read them."""

from collections.abc import Mapping

from scopegate.core.contract import Contract, Layer
from scopegate.core.report import Report
from scopegate.render.wording import Quote, clip


def describe(layer: Layer, quote: Quote) -> str:
    contract = layer.contract
    if contract.kind == "policy":
        return f"Policy {quote(clip(contract.path))}"
    line = f"{contract.kind.capitalize()} {quote(clip(contract.id))}"
    if layer.approved_by:
        line += f" (approved by {quote(clip(layer.approved_by))})"
    elif not layer.vouched:
        return f"{line} (not approved)"  # its goal is among the terms shown for approval
    if contract.goal:
        line += f": {quote(clip(contract.goal.strip()))}"
    if done_when := contract.stated.get("done_when"):
        line += f" — done when: {quote(clip(_plain(done_when)))}"
    return line


def awaiting_approval(report: Report) -> list[Contract]:
    return [layer.contract for layer in report.layers if not layer.vouched]


def terms(contract: Contract, quote: Quote) -> list[tuple[str, list[str]]]:
    """Each stated key's label and values, never clipped: an approver signs all of it."""
    keys = sorted(contract.stated, key=_reading_order)
    return [(_label(key, quote), _values(contract.stated[key], quote)) for key in keys]


def rollback_plans(report: Report, quote: Quote) -> list[str]:
    if report.state != "blocked":
        return []
    plans = dict.fromkeys(layer.contract.rollback_plan for layer in report.layers)
    return [quote(clip(plan.strip(), 2000)) for plan in plans if plan]


def digests(report: Report, override: bool) -> list[str]:
    needed = (need.digest for need in report.approvals_needed if need.override == override)
    return list(dict.fromkeys(needed))


def covered(report: Report, override: bool) -> str:
    """The codes that those digests would approve."""
    codes = (f"`{need.code}`" for need in report.approvals_needed if need.override == override)
    return ", ".join(dict.fromkeys(codes))


def _reading_order(key: str) -> tuple[int, str]:
    fields = Contract._fields
    return fields.index(key) if key in fields else len(fields), key


def _label(key: str, quote: Quote) -> str:
    """An `x-*` key is the user's text."""
    return key.replace("_", " ").capitalize() if key in Contract._fields else quote(key)


def _values(value: object, quote: Quote) -> list[str]:
    if isinstance(value, list | tuple):
        return [quote(_plain(item)) for item in value] or ["none"]
    if value is None:
        return ["not set"]
    return [quote(_plain(value).rstrip("\n"))]


def _plain(value: object) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{key}: {_plain(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_plain, value)) + "]"
    return str(value).lower() if isinstance(value, bool) else str(value)
