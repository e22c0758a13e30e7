"""`content_checks`: gives each sign in the change's content its level, or excuses it."""

import re
from collections.abc import Iterator, Sequence

from scopegate.core import levels
from scopegate.core.approvals import is_vouched
from scopegate.core.case import Case
from scopegate.core.change import paths_in
from scopegate.core.content import Sign
from scopegate.core.contract import BY_PRODUCTS, Contract, advice_for
from scopegate.core.finding import Finding
from scopegate.core.instructions import changed_instructions
from scopegate.core.levels import Demand
from scopegate.core.overrides import ROOT, layer_of
from scopegate.core.path_set import fold

_UNDO_IT = "Undo what is named."
_READ_IT = "Make it readable again, or ask a maintainer to approve it."
# Such a title owns up to a by-product, and gives no reason to keep it.
_DISOWNING = (
    r"(?i)\b(?:accidental(?:ly)?|unrelated|unintended|unintentional(?:ly)?|by mistake"
    r"|temporar(?:y|ily)(?! (?:files?|folders?|dir)))\b"
)
# Words that rule a thing out. A title or a goal is not about what they cover.
_RULED_OUT = (
    r"(?i)\b(?:(?:do|must|should|may) not|(?:do|must|should)n['\u2019]t|never|without|avoid\w*)\b"
    r"(?>(?![.!?]\s|[;)]| (?:but|by|so|just|only) ).)*+"
    r"|\b(?:no|not) (?!longer)(?:[^\s,;]++ ?){1,3}"
)
# The same, where they follow the thing.
_LEFT_ALONE = (
    r"(?i)(?<!\S)(?:[^\s,;]++(?<!\.) ){1,3}"
    r"(?=(?:must|should|may)(?: not|n['\u2019]t)|alone\b|unchanged|untouched|as (?:it )?is\b)"
)


def judge_content(case: Case) -> Iterator[Finding]:
    """Yield a finding for each sign that a detector saw, unless it is off or excused."""
    contracts = case.contracts
    tasks, vouched = [], []
    for applied in case.applied_contracts:
        if applied.is_task and not applied.contract.is_guess:
            tasks.append(applied.contract)
            if is_vouched(applied, case):
                vouched.append(applied.contract)
    changed = set(paths_in(case.changes))  # a caller may judge only a part of the change
    signs = list(case.signs)
    if levels.demands(contracts, "instructions_changed"):
        signs += changed_instructions(case.changes)
    for sign in _merged(signs):
        if sign.path not in changed:
            continue
        findings = []
        for demands in _by_layer(levels.demands(contracts, sign.code, sign.path)):
            demand = _unexcused(demands, sign, case.titles, vouched)
            if demand.level != "off":
                awaits_task = _unexcused(demands, sign, case.titles, tasks).level != demand.level
                findings.append(_finding(sign, demand)._replace(awaits_task=awaits_task))
        blocks = [finding for finding in findings if finding.severity == "block"]
        yield from blocks or findings[:1]  # one warning is enough


def _by_layer(demands: list[Demand]) -> list[list[Demand]]:
    """Group the demands, since each layer's block has to be lifted on that layer's terms."""
    layers: dict[str, list[Demand]] = {}
    for demand in demands:
        layer = layer_of(demand.contract) if demand.contract else ROOT
        layers.setdefault(layer, []).append(demand)
    return list(layers.values())


def judge_unread_tests(case: Case) -> Iterator[Finding]:
    """Ask for an approval of each test file that the change makes unreadable.

    This applies only where weakening a test would take an approval too.
    """
    contracts, changed = case.contracts, set(paths_in(case.changes))
    for file in case.not_read:
        is_test = file.is_test or _is_test_code(file.path)
        if not (file.is_lost and file.path in changed and is_test):
            continue
        why = f"This test file was not read, as it is {file.why}, so a person must read it."
        codes: dict[str, str] = {}  # by layer, the first check that it wants a person for
        for code in ("check_disabled", "test_weakened"):
            for demands in _by_layer(levels.demands(contracts, code, file.path)):
                demand = levels.highest(demands)
                if demand.contract is None or demand.level not in ("approve", "block"):
                    continue
                if codes.setdefault(layer_of(demand.contract), code) == code:
                    finding = _finding(Sign(code, file.path, why), demand._replace(level="approve"))
                    yield finding._replace(advice=_READ_IT)


def _is_test_code(path: str) -> bool:
    """Whether a file is a test, as against the data or pictures that lie beside one."""
    from scopegate.core.kinds import kind_of

    return kind_of(path) == "tests" and kind_of(path.rpartition("/")[2]) in ("tests", "code")


def _merged(signs: list[Sign]) -> list[Sign]:
    """Make one sign of those that have the same code and file."""
    merged: dict[tuple[str, str], Sign] = {}
    for sign in signs:
        first = merged.setdefault((sign.code, sign.path), sign)
        if first is not sign:
            merged[sign.code, sign.path] = first._replace(
                details=tuple(dict.fromkeys(first.details + sign.details)),
                lines=tuple(sorted({*first.lines, *sign.lines})),
                topic=first.topic if first.topic == sign.topic else None,
            )
    return list(merged.values())


def _finding(sign: Sign, demand: Demand) -> Finding:
    contract, advice = demand.contract, None
    if contract and demand.level == "block":  # here it is no use to say why it is needed
        advice = advice_for(contract, _UNDO_IT, "content_checks") or _UNDO_IT
    return Finding(
        sign.code,
        message=sign.why,
        subject=sign.path,
        severity="warning" if demand.level == "warn" else "block",
        source=demand.source,
        details=sign.details,
        advice=advice,
        files=(sign.path,),
        approvable=demand.level == "approve",
        approvers=contract.approvers if contract and contract.folder else None,
        lines=sign.lines,
        is_whole=sign.is_whole,
    )


def _unexcused(
    demands: list[Demand], sign: Sign, titles: Sequence[str], tasks: list[Contract]
) -> Demand:
    """Return the highest demand that neither a title nor one of these tasks excuses."""
    if sign.code not in BY_PRODUCTS:
        return levels.highest(demands)
    excused: tuple[str, ...] = ()
    if any(is_about(sign, task.goal or "") or _allows_by_name(task, sign.path) for task in tasks):
        excused = ("warn", "approve")
    elif _titles_are_about(sign, titles):
        excused = ("warn",)
    return levels.highest(d for d in demands if d.level not in excused or _is_shared(d))


def _titles_are_about(sign: Sign, titles: Sequence[str]) -> bool:
    """Whether a third of the titles are about a sign. One "fmt" among many is not enough."""
    count = sum(is_about(sign, title) and not re.search(_DISOWNING, title) for title in titles)
    return count > 0 and 3 * count >= len(titles)


def _is_shared(demand: Demand) -> bool:
    return demand.contract is not None and demand.contract.kind == "shared"


def is_about(sign: Sign, text: str) -> bool:
    """Whether a title or a goal asks for the sign's topic, or for its file by name."""
    text = re.sub(_RULED_OUT, ";", re.sub(_LEFT_ALONE, ";", text))
    if sign.topic and re.search(sign.topic, text, re.IGNORECASE):
        return True
    name = sign.path.rpartition("/")[2]
    if "." not in name or name not in text:  # a name such as `test` is also a word
        return False
    words = (word.rstrip(".") for word in re.split(r"[\s`'\"(),:;]+", text))
    return any(word in (name, sign.path) for word in words)


def _allows_by_name(task: Contract, path: str) -> bool:
    """Whether the task allows this very file, with no wildcard."""
    allowed = task.allowed_paths
    if allowed is None or not allowed.match(path):
        return False
    names = tuple(fold(path, any_case=False).split("/"))
    return any(tuple(pattern.segments) == names for pattern in allowed.included)
