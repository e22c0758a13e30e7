"""The first step to a `Case`: load the contracts that may apply, and the logs that name them."""

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from scopegate.core import layout, limits
from scopegate.core.applies_to import Commit
from scopegate.core.case import Observation, Statuses
from scopegate.core.change import ABSENT, Change, paths_in
from scopegate.core.command_line import Place
from scopegate.core.contract import Contract
from scopegate.core.errors import failure
from scopegate.core.exemption import Exemption, exemption
from scopegate.core.run import Run
from scopegate.core.select import Candidate
from scopegate.files import read_file
from scopegate.gate.contracts import (
    ContractFiles,
    FoundContract,
    candidate_by_id,
    folder_candidates,
    policy_candidate,
    requested_contracts,
    superseded_by,
    task_candidate,
)
from scopegate.gate.local import LocalFacts
from scopegate.gate.paperwork import read_paperwork
from scopegate.gate.request import DiscussionTexts, Request
from scopegate.gate.trees import Trees
from scopegate.git.history import own_commits

if TYPE_CHECKING:
    from scopegate.gate.features import Features


class ReplayRules(NamedTuple):
    """Today's rules, to which `replay` holds a change that has landed."""

    policy: Contract  # the root's, whole
    rules: Sequence[Contract]  # of each policy over the change, the part that a diff can answer


class LoadedContracts(NamedTuple):
    """The contracts that may apply, and all that was read on the way to them."""

    candidates: Sequence[Candidate]
    changes: Sequence[Change]  # paperwork included
    trees: Trees | None = None  # where the change's content is; an observation has none
    files: ContractFiles | None = None  # None: there is no branch, only a diff
    paperwork: frozenset[str] = frozenset()
    protected: tuple[str, ...] = ()  # beside the fixed protected paths
    runs: tuple[Run, ...] = ()
    exemption: Exemption = Exemption()
    features: Statuses | None = None
    discussion: DiscussionTexts | None = None
    local: LocalFacts | None = None
    observation: Observation | None = None
    notes: tuple[str, ...] = ()  # on an observation's contracts; `files` holds a branch's


def load_contracts(
    request: Request, trees: Trees | None, replayed: ReplayRules | None
) -> LoadedContracts:
    """Find the contracts that may apply to a branch, an observation or a replayed change."""
    if trees is None or request.given.observation is not None:
        return _for_observation(request, trees)
    if replayed:
        return _for_replay(trees, replayed)
    return _for_branch(request, trees)


def logged_tasks(runs: Sequence[Run]) -> list[str]:
    """Return the ids of the tasks that these runs were started under."""
    return sorted({start.task for run in runs for start in run.starts if start.task})


def _for_branch(request: Request, trees: Trees) -> LoadedContracts:
    """Find a branch's contracts: on the base, in the change, in the discussion and in logs."""
    files = ContractFiles(trees)
    local = LocalFacts.of(trees)
    found = list(requested_contracts(request, files))
    paperwork = read_paperwork(files)
    runs = _read_runs(trees, paperwork.logs, local.logs if local else {})

    candidates = [one.candidate for one in found]
    brought = [task for task in paperwork.brought if not (local and local.passes_over(task))]
    candidates += (task_candidate(files, "brought", task) for task in brought)
    in_force = next((c.contract for c in candidates if c.origin == "policy"), None)
    if in_force and not request.contracts_only:
        candidates += folder_candidates(files, in_force, paths_in(trees.comparison.changes))
    discussion = None
    if request.github.discussion:
        from scopegate.gate.posted import posted_candidates

        discussion = request.github.discussion.read(in_force)
        candidates += posted_candidates(discussion.choice, in_force)
    candidates += _started_or_logged(files, local, runs)
    if discussion:
        from scopegate.gate.allowances import without_drafts

        candidates = without_drafts(candidates, discussion.remarks, in_force)
    candidates += list(superseded_by(files, candidates))
    policy = _policy_among(candidates, trees)

    # The core is asked this early, as a broken feature list must not stop an exempt change.
    exempt = Exemption()
    if not request.contracts_only:
        # A session that only looked doesn't make a person's branch an agent's.
        has_log = bool(paperwork.logs or request.given.logs or (local and local.shows_an_agent()))
        has_record = has_log or bool(discussion and discussion.choice.makes_judged)
        exempt = exemption(
            candidates, request.author, request.branch, has_record, commits_of(trees)
        )
    set_aside = paperwork.paths | {one.paperwork for one in found if one.paperwork}
    features = None
    if policy and policy.feature_list and not exempt.is_exempt:
        features = _read_features(trees, policy)
        candidates += _feature_candidates(features, candidates)
        set_aside |= features.paperwork
    if local:
        set_aside.update(local.paperwork())
    return LoadedContracts(
        candidates,
        trees.comparison.changes,
        trees=trees,
        files=files,
        paperwork=frozenset(set_aside),
        protected=_protected(found),
        runs=tuple(runs),
        exemption=exempt,
        features=features.statuses if features else None,
        discussion=discussion,
        local=local,
    )


def _for_observation(request: Request, trees: Trees | None) -> LoadedContracts:
    """Find the contracts for a supplied observation, which stands in for the change."""
    from scopegate.inputs.observation import read_observation

    files = ContractFiles(trees) if trees else None
    found = list(requested_contracts(request, files))
    candidates = [one.candidate for one in found]
    if files:
        candidates += list(superseded_by(files, candidates))
    policy = _policy_among(candidates, trees)
    path = request.given.observation or ""
    data = read_file(path, limits.LOG_BYTES, "observation_invalid")
    observation, changes, runs = read_observation(data, path, _place(request, trees))
    if files and policy:
        candidates += folder_candidates(files, policy, paths_in(changes))
    return LoadedContracts(
        candidates,
        changes,
        protected=_protected(found),
        runs=tuple(runs),
        exemption=exemption(candidates, request.author, request.branch, has_record=bool(runs)),
        observation=observation,
        notes=tuple(files.notes) if files else (),
    )


def _for_replay(trees: Trees, replayed: ReplayRules) -> LoadedContracts:
    """Hold a landed change to today's rules. No task applies."""
    policy = replayed.policy
    changes = trees.comparison.changes
    candidates = [policy_candidate(rules) for rules in replayed.rules]
    protected = [policy.feature_list] if policy.feature_list else []
    if any(change.paths[0] == policy.path and change.old_mode != ABSENT for change in changes):
        protected.append(policy.path)
    paths = paths_in(changes)
    paperwork: set[str] = set()
    # Most changes hold no paperwork, and reading it costs several questions to git.
    if policy.feature_list in paths:
        paperwork |= _read_features(trees, policy).paperwork
    if any(path.startswith(layout.HOME) for path in paths):
        paperwork |= read_paperwork(ContractFiles(trees)).paths
    return LoadedContracts(
        candidates, changes, trees=trees, paperwork=frozenset(paperwork), protected=tuple(protected)
    )


def _started_or_logged(
    files: ContractFiles, local: LocalFacts | None, runs: list[Run]
) -> list[Candidate]:
    """Return the task that was started in this clone, or else those that the logs name."""
    started = local.candidate(files) if local else None
    if started:
        return [started]
    logged = (candidate_by_id(files, "logged", name) for name in logged_tasks(runs))
    return [one for one in logged if not (local and local.passes_over(one.contract))]


def commits_of(trees: Trees) -> Iterator[Commit]:
    """Yield the change's commits. Git is asked only once the first is wanted."""
    yield from own_commits(trees.scratch, trees.comparison.base, trees.head)


def _protected(found: list[FoundContract]) -> tuple[str, ...]:
    return tuple(one.protected for one in found if one.protected)


def _policy_among(candidates: list[Candidate], trees: Trees | None) -> Contract | None:
    """Return the root policy, if there is one. Raise if there is no contract at all."""
    if candidates:
        return next((c.contract for c in candidates if c.origin == "policy"), None)
    cause = "No policy or task applies."
    fix = "Run `scopegate init` and commit on the base branch, or pass `--contract FILE`."
    if trees and trees.has_policy(trees.comparison.new):
        cause = "The policy is not on the base branch yet, and rules come only from there."
        fix = (
            "Merge and push it first. Until then, give `--base` a local branch that has it, or"
            f" judge other work with `scopegate check --policy {layout.POLICIES[0]}`."
        )
    raise failure("contract_missing", cause, fix)


def _read_features(trees: Trees, policy: Contract) -> "Features":
    from scopegate.gate.features import read_features  # few policies have a feature list

    return read_features(trees, policy)


def _feature_candidates(features: "Features", tasks: list[Candidate]) -> list[Candidate]:
    """Return the feature list's contract for each task that has a feature's id."""
    feature_list = features.ruling
    if feature_list is None:
        return []
    task_ids = dict.fromkeys(task.id for task in tasks if task.is_task)
    return [
        Candidate("feature", name, feature_list.contract(name), "base")
        for name in task_ids
        if name in feature_list.features
    ]


def _place(request: Request, trees: Trees | None) -> Place:
    """Return what the shell analyser needs to know of where logged commands ran."""
    root = is_folder = None
    if trees:
        root = trees.repository.root
        is_folder = trees.is_folder
    return Place(root, branch=request.branch, base=request.base_branch, is_folder=is_folder)


def _read_runs(trees: Trees, committed: list[str], live: dict[str, bytes]) -> list[Run]:
    """Read the runs in the live logs, the committed logs and those that the caller names."""
    request = trees.request
    if not (committed or request.given.logs or live):
        return []
    from scopegate.inputs.logs import read_runs

    def logs() -> Iterator[tuple[str, bytes]]:
        yield from live.items()
        for path in committed:
            yield path, trees.read(trees.comparison.new, path, limits.LOG_BYTES) or b""
        for path in {os.path.realpath(typed): typed for typed in request.given.logs}.values():
            yield path, read_file(path, limits.LOG_BYTES, "command_log_invalid")

    return read_runs(logs(), _place(request, trees), request.given.logs)
