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


def rollback_plans(report: Report, quote: Quote) -> list[tuple[str, str]]:
    """Each plan's label and text. An unapproved task's is already among its terms."""
    if report.state != "blocked":
        return []
    owners: dict[str, Layer] = {}
    for layer in report.layers:
        if layer.contract.rollback_plan:
            owners.setdefault(layer.contract.rollback_plan.strip(), layer)
    plans = []
    for plan, layer in owners.items():
        if layer.vouched:
            whose = f" ({_name(layer.contract, quote)})" if len(owners) > 1 else ""
            plans.append((f"Rollback plan{whose}:", quote(clip(plan, 2000))))
    return plans


def digests(report: Report, override: bool) -> list[str]:
    needed = (need.digest for need in report.approvals_needed if need.override == override)
    return list(dict.fromkeys(needed))


def covered(report: Report, override: bool) -> str:
    """The codes that those digests would approve."""
    codes = (f"`{need.code}`" for need in report.approvals_needed if need.override == override)
    return ", ".join(dict.fromkeys(codes))


def not_covered(report: Report) -> str:
    """Warns an approver who expects the check to pass. Empty if it would, or nothing is asked."""
    asked = {need.code for need in report.approvals_needed}
    blocks = (finding.code for finding in report.findings if finding.severity == "block")
    left = ", ".join(dict.fromkeys(f"`{code}`" for code in blocks if code not in asked))
    return f"That does not clear {left}." if asked and left else ""


def _name(contract: Contract, quote: Quote) -> str:
    return "policy" if contract.kind == "policy" else f"{contract.kind} {quote(clip(contract.id))}"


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
