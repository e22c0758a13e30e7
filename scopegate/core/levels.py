"""Which content checks are on, and at what level for each file."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scopegate.core.contract import CONTENT_CHECKS, LEVELS, ContentCheck, Contract, Level
from scopegate.core.errors import Source


class Demand(NamedTuple):
    """The level that one contract asks for. With no contract, it is the default."""

    level: Level
    contract: Contract | None = None
    source: Source | None = None


def rank(level: Level) -> int:
    """Return a number that is higher for a stricter level."""
    return LEVELS.index(level)


def stated_check(contract: Contract, code: str) -> ContentCheck | None:
    """Return a contract's `content_checks` entry for a code, if it has one."""
    return next((check for check in contract.content_checks if check.code == code), None)


def demands(contracts: Sequence[Contract], code: str, path: str | None = None) -> list[Demand]:
    """Return what each contract asks of a check on this file, or on any. The highest holds.

    The root policy's setting replaces the default, as the shared policy's does where the root has
    none. Every other setting only adds a demand, so it can't lower a level.
    """
    stated = []
    for contract in contracts:
        entry = stated_check(contract, code)
        if entry:
            stated.append((contract, entry))
    setters = [contract for contract, _ in stated if contract.kind == "policy"]
    setters = setters or [contract for contract, _ in stated if contract.kind == "shared"]
    found = [] if setters else [Demand("warn")]
    for contract, check in stated:
        if path is not None and not _covers(contract, check, path):
            continue
        if check.level is not None:
            found.append(Demand(check.level, contract, Source(contract.path, check.line)))
        elif contract in setters:
            found.append(Demand("warn"))
    return [demand for demand in found if demand.level != "off"]


def _covers(contract: Contract, check: ContentCheck, path: str) -> bool:
    is_excepted = check.excepted is not None and check.excepted.match(path)
    return contract.rules_over(path) and not is_excepted


def highest(found: Iterable[Demand]) -> Demand:
    """Return the strictest demand, and the first among equals. With none, the check is off."""
    return max(found, key=lambda demand: rank(demand.level), default=Demand("off"))


def codes_on(contracts: Sequence[Contract]) -> frozenset[str]:
    """Return the checks that are on for at least some files."""
    return frozenset(code for code in CONTENT_CHECKS if demands(contracts, code))
