"""Choose the contracts that apply to a change, and say who vouches for each.

This is the decision that security rests on. `gate.load` finds every candidate, and
`core.authorship` says who could have written it.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from scopegate.core import layout
from scopegate.core.comments import STARTED
from scopegate.core.contract import POLICY_KINDS, AppliedContract, Contract, Origin
from scopegate.core.errors import Source, failure
from scopegate.core.finding import Finding
from scopegate.core.rules.features import feature_of

Author = Literal["base", "caller", "person", "change", "discussion"]


class Candidate(NamedTuple):
    """A contract that may apply, with where it was found and who could have written it."""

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
    """The contracts that apply, and the problems met in choosing them."""

    applied_contracts: tuple[AppliedContract, ...]
    findings: tuple[Finding, ...]
    superseded: Mapping[str, tuple[str, ...]]  # for each task, those it replans, newest first
    chains: Mapping[str, tuple[str, ...]]  # the same by digest, which an approval covers

    def why(self, candidate: Candidate) -> str:
        """Return one line for the debug log, saying what became of a candidate."""
        contract = candidate.contract
        applied = None
        if contract:
            applied = next(
                (x for x in self.applied_contracts if x.contract.digest == contract.digest), None
            )
        fate = "does not apply"
        if applied and candidate.origin not in applied.origins:
            fate = f"is the same as the {applied.origins[0]} contract"
        elif applied:
            fate = "applies, vouched for" if applied.vouched else "applies, and needs an approval"
        where = f"{contract.path}, text from the {candidate.author}" if contract else "not found"
        return f"contract {candidate.id} ({candidate.origin}; {where}) {fate}"


def select(candidates: Sequence[Candidate]) -> Selection:
    """Choose among the candidates.

    The policies always apply, as do standing, named and posted tasks. To those are added the
    change's own task, and the feature that a task belongs to.
    """

    def with_origin(*origins: Origin) -> list[Candidate]:
        return [candidate for candidate in candidates if candidate.origin in origins]

    always = with_origin(*POLICY_KINDS, "standing", "named", "file", "posted")
    superseded = _superseded(candidates, [*always, *with_origin("brought", "started")])
    # The change's own task: the one started here, else the one it adds, else the one a log names.
    own = with_origin("started") or _not_superseded(with_origin("brought"), superseded)
    if not own:
        taken = {task.id for task in always if _outranks_a_log(task)}
        logged = _not_superseded(with_origin("logged"), superseded)
        logged = [task for task in logged if task.id not in taken]
        superseded |= _superseded(candidates, logged)
        own = _not_superseded(logged, superseded)
    # A copy of a posted task must not hold the change to the old text once it is posted again.
    reposted = {c.id for c in always if c.poster and _limits_paths(c)}
    own = [task for task in own if task.id not in reposted]
    chosen = [*always, *own]
    if any(map(_limits_paths, chosen)):
        chosen = [c for c in chosen if not (c.contract and c.contract.is_guess)]
    applied_contracts = _applied(chosen)
    applied_contracts += _applied(
        _features_for(applied_contracts, with_origin("feature"), superseded)
    )
    findings = tuple(_problems(always, own, applied_contracts))
    return Selection(
        applied_contracts,
        findings,
        superseded,
        _chain_digests(candidates, applied_contracts, superseded),
    )


def _outranks_a_log(candidate: Candidate) -> bool:
    """Return whether this task takes the place of one with the same id that a log names."""
    if candidate.origin == "posted":
        return _limits_paths(candidate)
    return candidate.is_task


def _features_for(
    applied_contracts: tuple[AppliedContract, ...],
    features: list[Candidate],
    superseded: Mapping[str, tuple[str, ...]],
) -> list[Candidate]:
    """Return the features that the chosen tasks belong to."""
    by_id = {feature.id: feature for feature in features}
    wanted = set()
    for applied in applied_contracts:
        task = applied.contract
        if applied.is_task and not applied.is_standing and not task.is_guess:
            wanted.add(feature_of(task.id, superseded.get(task.id, ()), by_id))
    return [feature for name, feature in by_id.items() if name in wanted]


def is_vouched(candidate: Candidate) -> bool:
    """Return whether someone other than the change's author stands behind this contract.

    If nobody does, it is enforced all the same, and waits for an approval.
    """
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


def _applied(chosen: list[Candidate]) -> tuple[AppliedContract, ...]:
    """Merge the candidates that have the same digest, preferring one that is vouched for."""
    same: dict[str, list[Candidate]] = {}
    for candidate in chosen:
        if candidate.contract:
            same.setdefault(candidate.contract.digest, []).append(candidate)
    applied_contracts = []
    for ways in same.values():
        first = next(filter(is_vouched, ways), ways[0])
        assert first.contract
        applied = AppliedContract(
            contract=first.contract,
            vouched=is_vouched(first),
            approved_by=STARTED if first.author == "person" else first.poster,
            origins=tuple(way.origin for way in ways),
            time_grants=max(way.time_grants for way in ways),
        )
        applied_contracts.append(applied)
    return tuple(applied_contracts)


def _problems(
    always: list[Candidate], own: list[Candidate], applied_contracts: tuple[AppliedContract, ...]
) -> Iterator[Finding]:
    """Yield a finding for each closed or missing task, and one if the change has several."""
    # A log's word does not count against a task that the caller chose.
    caller_chose = any(applied.is_callers for applied in applied_contracts)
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
            who = "A log" if by_log else "The caller"
            yield Finding(
                "task_missing",
                message=f"{who} names a task that is in neither"
                " `approved/` on the base nor `tasks/`",
                details=(candidate.id,),
                advice="To name a file, use `--contract`." if is_file else None,
            )
    if len(own) > 1:
        names = []
        for task in own:
            if task.contract and task.origin == "brought":
                names.append(task.contract.path)
            else:
                names.append(task.id)
        message = "The change brings more than one task"
        yield Finding("task_ambiguous", message=message, details=tuple(names))


def _not_superseded(
    tasks: list[Candidate], superseded: Mapping[str, tuple[str, ...]]
) -> list[Candidate]:
    replaced = {name for names in superseded.values() for name in names}
    return [task for task in tasks if task.id not in replaced]


def _superseded(
    candidates: Sequence[Candidate], tasks: list[Candidate]
) -> dict[str, tuple[str, ...]]:
    """Map each task's id to the ids of the tasks that it replaces, newest first."""
    links = ("superseded", "brought", "started")  # the later one speaks for an id
    known: dict[str, Contract | None] = {}
    for origin in links:
        known |= {found.id: found.contract for found in candidates if found.origin == origin}
    return {task.id: _predecessors(task.contract, known) for task in tasks if task.contract}


def _predecessors(task: Contract, known: Mapping[str, Contract | None]) -> tuple[str, ...]:
    """Follow `supersedes` from a task, and return the ids on the way. A cycle is an error."""
    chain = {task.id: None}
    current: Contract | None = task
    while current and current.supersedes:
        name = current.supersedes
        if name in chain:
            cause = f"`supersedes` runs in a cycle: {' -> '.join([*chain, name])}."
            fix = "Only the newer task names the older."
            raise failure("contract_invalid", cause, fix, current.source("supersedes"))
        chain[name] = None
        current = known.get(name)
    return tuple(chain)[1:]


def _chain_digests(
    candidates: Sequence[Candidate],
    applied_contracts: tuple[AppliedContract, ...],
    superseded: Mapping[str, tuple[str, ...]],
) -> dict[str, tuple[str, ...]]:
    """Map each replanned task's digest to the digests of all the tasks that it replaces."""
    at_hand = [applied.contract for applied in applied_contracts if applied.is_task]
    at_hand += [c.contract for c in candidates if c.contract and c.origin == "brought"]
    looked_up = [c.contract for c in candidates if c.contract and c.origin == "superseded"]

    chains = {}
    for applied in applied_contracts:
        replanned = applied.contract
        if not replanned.supersedes:
            continue
        digests: set[str] = set()
        for name in superseded[replanned.id]:
            versions = [task for task in at_hand if task.id == name]
            if not versions:
                versions = [task for task in looked_up if task.id == name]
            digests.update(task.digest for task in versions)
        chains[replanned.digest] = tuple(sorted(digests))
    return chains
