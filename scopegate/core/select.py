"""Which contracts apply, and who vouches for each. This is the security decision.

`gate.load` finds every candidate, and `core.authorship` says who could have written it.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from scopegate.core import layout
from scopegate.core.comments import STARTED
from scopegate.core.contract import POLICY_KINDS, Contract, Layer, Origin
from scopegate.core.errors import Source, failure
from scopegate.core.finding import Finding
from scopegate.core.rules.features import feature_of

Author = Literal["base", "caller", "person", "change", "discussion"]


class Candidate(NamedTuple):
    origin: Origin
    id: str
    contract: Contract | None  # None: it is named, and there is no such task
    author: Author = "change"  # who could have written this text
    travels: bool = False  # it lies in `tasks/` or `closed/`, where any change may put one
    closed_at: str | None = None  # the path of its contract, if the base has closed it
    time_grants: int = 1
    poster: str | None = None  # who posted it, if they could have approved it

    @property
    def is_task(self) -> bool:
        return self.origin not in POLICY_KINDS


class Selection(NamedTuple):
    layers: tuple[Layer, ...]
    findings: tuple[Finding, ...]
    superseded: Mapping[str, tuple[str, ...]]  # for each task, those it replans, newest first
    chains: Mapping[str, tuple[str, ...]]  # the same by digest, which an approval covers

    def why(self, candidate: Candidate) -> str:
        """One line, for the debug log."""
        contract = candidate.contract
        layer = next(
            (x for x in self.layers if contract and x.contract.digest == contract.digest), None
        )
        fate = "does not apply"
        if layer and candidate.origin not in layer.origins:
            fate = f"is the same as the {layer.origins[0]} contract"
        elif layer:
            fate = "applies, vouched for" if layer.vouched else "applies, and needs an approval"
        where = f"{contract.path}, text from the {candidate.author}" if contract else "not found"
        return f"contract {candidate.id} ({candidate.origin}; {where}) {fate}"


def select(candidates: Sequence[Candidate]) -> Selection:
    def of(*origins: Origin) -> list[Candidate]:
        return [candidate for candidate in candidates if candidate.origin in origins]

    always = of(*POLICY_KINDS, "standing", "named", "file", "posted")
    superseded = _superseded(candidates, [*always, *of("brought", "started")])
    # The change's own task: the one started here, else the one it adds, else the one a log names.
    own = of("started") or _newest(of("brought"), superseded)
    if not own:
        chosen = {c.id for c in always if c.is_task and (c.origin != "posted" or _limits_paths(c))}
        logged = [c for c in _newest(of("logged"), superseded) if c.id not in chosen]
        superseded |= _superseded(candidates, logged)
        own = _newest(logged, superseded)
    # A copy of a posted task must not hold the change to the old text once it is posted again.
    reposted = {c.id for c in always if c.poster and _limits_paths(c)}
    own = [task for task in own if task.id not in reposted]
    chosen_ones = [*always, *own]
    if any(map(_limits_paths, chosen_ones)):
        chosen_ones = [c for c in chosen_ones if not (c.contract and c.contract.is_guess)]
    layers = _layers(chosen_ones)
    features = {candidate.id: candidate for candidate in of("feature")}
    tasks = [layer.contract for layer in layers if layer.is_task and not layer.is_standing]
    tasks = [task for task in tasks if not task.is_guess]
    names = {feature_of(task.id, superseded.get(task.id, ()), features) for task in tasks}
    layers += _layers([features[name] for name in features if name in names])
    findings = tuple(_problems(always, own, layers))
    return Selection(layers, findings, superseded, _chains(candidates, layers, superseded))


def is_vouched(candidate: Candidate) -> bool:
    """Otherwise it is enforced all the same, and waits for an approval."""
    match candidate.origin:
        case "policy" | "shared" | "folder" | "standing" | "feature":
            return True
        case "named" | "file":
            return candidate.author in ("base", "caller") and not candidate.travels
        case "posted":
            is_guess = candidate.contract is not None and candidate.contract.is_guess
            return is_guess or candidate.poster is not None
        case "started":
            return candidate.author == "person"
        case "brought" | "logged" | "superseded":
            return False


def _limits_paths(candidate: Candidate) -> bool:
    task = candidate.contract
    if task is None or not candidate.is_task:
        return False
    return task.allowed_paths is not None and not task.is_guess


def _layers(chosen: list[Candidate]) -> tuple[Layer, ...]:
    """One for each meaning, however many ways it was chosen."""
    same: dict[str, list[Candidate]] = {}
    for candidate in chosen:
        if candidate.contract:
            same.setdefault(candidate.contract.digest, []).append(candidate)
    layers = []
    for ways in same.values():
        first = next(filter(is_vouched, ways), ways[0])
        assert first.contract
        layer = Layer(
            contract=first.contract,
            vouched=is_vouched(first),
            approved_by=STARTED if first.author == "person" else first.poster,
            origins=tuple(way.origin for way in ways),
            time_grants=max(way.time_grants for way in ways),
        )
        layers.append(layer)
    return tuple(layers)


def _problems(
    always: list[Candidate], own: list[Candidate], layers: tuple[Layer, ...]
) -> Iterator[Finding]:
    # A log's word does not count against a task that the caller chose.
    caller_chose = any(layer.is_callers for layer in layers)
    for candidate in (*always, *own):
        by_log = candidate.origin == "logged"
        if candidate.closed_at:
            yield Finding(
                "task_closed",
                subject=candidate.id,
                message="It is closed on the base branch.",
                source=Source(candidate.closed_at, 1),
            )
        elif candidate.contract is None and not (by_log and caller_chose):
            is_file = candidate.id.endswith(layout.ENDINGS)
            yield Finding(
                "task_missing",
                message=f"{'A log' if by_log else 'The caller'} names a task that is in neither"
                " `approved/` on the base nor `tasks/`",
                details=(candidate.id,),
                advice="To name a file, use `--contract`." if is_file else None,
            )
    if len(own) > 1:
        names = (c.contract.path if c.contract and c.origin == "brought" else c.id for c in own)
        message = "The change brings more than one task"
        yield Finding("task_ambiguous", message=message, details=tuple(names))


def _newest(tasks: list[Candidate], superseded: Mapping[str, tuple[str, ...]]) -> list[Candidate]:
    replaced = {name for names in superseded.values() for name in names}
    return [task for task in tasks if task.id not in replaced]


def _superseded(
    candidates: Sequence[Candidate], tasks: list[Candidate]
) -> dict[str, tuple[str, ...]]:
    links = ("superseded", "brought", "started")  # the later one speaks for an id
    known = {c.id: c.contract for origin in links for c in candidates if c.origin == origin}
    return {task.id: _chain(task.contract, known) for task in tasks if task.contract}


def _chain(task: Contract, known: Mapping[str, Contract | None]) -> tuple[str, ...]:
    chain = {task.id: None}
    current: Contract | None = task
    while current and (name := current.supersedes):
        if name in chain:
            cause = f"`supersedes` runs in a cycle: {' -> '.join([*chain, name])}."
            fix = "Only the newer task names the older."
            raise failure("contract_invalid", cause, fix, current.source("supersedes"))
        chain[name] = None
        current = known.get(name)
    return tuple(chain)[1:]


def _chains(
    candidates: Sequence[Candidate],
    layers: tuple[Layer, ...],
    superseded: Mapping[str, tuple[str, ...]],
) -> dict[str, tuple[str, ...]]:
    at_hand = [layer.contract for layer in layers if layer.is_task]
    at_hand += [c.contract for c in candidates if c.contract and c.origin == "brought"]
    looked_up = [c.contract for c in candidates if c.contract and c.origin == "superseded"]

    def digests(name: str) -> set[str]:
        versions = [task for task in at_hand if task.id == name]
        return {task.digest for task in versions or looked_up if task.id == name}

    return {
        task.digest: tuple(sorted(set[str]().union(*map(digests, superseded[task.id]))))
        for task in (layer.contract for layer in layers if layer.contract.supersedes)
    }
