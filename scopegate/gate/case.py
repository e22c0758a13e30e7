"""Build the `Case`: everything that one verdict rests on."""

import os
from collections.abc import Iterable, Iterator, Mapping

from scopegate.core import layout, limits
from scopegate.core.applies_to import heeds_marks, is_unlisted, mark_in_commit, mark_in_names
from scopegate.core.case import Case, SourceCommit
from scopegate.core.change import REGULAR, Change, paths_in
from scopegate.core.command_line import Place
from scopegate.core.comments import CALLER, Approval, Comment, read_approvals
from scopegate.core.contract import Contract
from scopegate.core.decide import decide, paths_to_undo
from scopegate.core.errors import failure, trace
from scopegate.core.report import Report
from scopegate.core.rules.acceptance import change_digest
from scopegate.core.run import Run
from scopegate.core.select import Candidate, select
from scopegate.files import read_file
from scopegate.gate.allowances import widen_case, without_drafts
from scopegate.gate.content import with_content
from scopegate.gate.contracts import (
    ContractFiles,
    Found,
    by_id,
    folder_candidates,
    requested,
    rule_edits,
    superseded_by,
    task_candidate,
)
from scopegate.gate.history import forbidden_in_history
from scopegate.gate.local import Local, beside_the_change, sparing_persons_work
from scopegate.gate.paperwork import (
    Features,
    cleared_away,
    read_features,
    read_paperwork,
    without_paperwork,
)
from scopegate.gate.posted import posted_candidates, with_remarks
from scopegate.gate.request import Request
from scopegate.gate.trees import Trees
from scopegate.git.history import moved_since, own_commits
from scopegate.git.listing import holding


def report_on(request: Request, trees: Trees | None, to_agent: bool) -> Report:
    if trees is None or request.observation is not None:
        return decide(case_from_observation(request, trees))
    stored = trees.stored if request.head is None else None
    report = decide(build_case(trees))
    undo = report.undo
    advises_undo = undo and undo.root and paths_to_undo(report.findings, undo)
    if undo and advises_undo and request.base and not trees.has_the_usual_merge_base():
        report = report._replace(undo=undo._replace(base=request.base))
    return sparing_persons_work(report, stored, to_agent)


def build_case(trees: Trees) -> Case:
    request, files, local = trees.request, ContractFiles(trees), Local.of(trees)
    found = list(requested(request, files))
    paperwork = read_paperwork(files)
    runs = _runs(trees, paperwork.logs, local.logs if local else {})
    logged = sorted({start.task for run in runs for start in run.starts if start.task})

    candidates = [one.candidate for one in found]
    brought = [task for task in paperwork.brought if not (local and local.passes_over(task))]
    candidates += (task_candidate(files, "brought", task) for task in brought)
    in_force = next((c.contract for c in candidates if c.origin == "policy"), None)
    if in_force and not request.contracts_only:
        candidates += folder_candidates(files, in_force, paths_in(trees.comparison.changes))
    comments, posted = request.hearing.hear(in_force) if request.hearing else ((), None)
    if posted:
        candidates += posted_candidates(posted, in_force)
    if started := local and local.candidate(files):
        candidates.append(started)
    else:
        named = (by_id(files, "logged", name) for name in logged)
        candidates += (one for one in named if not (local and local.passes_over(one.contract)))
    if posted and request.hearing:
        candidates = without_drafts(candidates, request.hearing.remarks, in_force)
    candidates += list(superseded_by(files, candidates))
    policy = _policy_among(candidates, trees)

    # A session that only looked doesn't make a person's branch an agent's.
    has_log = bool(paperwork.logs or request.logs or (local and local.record.worked))
    had_task = bool(posted and posted.makes_judged)
    is_left_out, marks = _audience(request, trees, candidates, has_log or had_task)
    if is_left_out:
        candidates = [one for one in candidates if one.origin != "posted"]
    features = None
    if policy and policy.feature_list and not is_left_out:
        features = read_features(trees, policy)
        candidates += _feature_candidates(features, candidates)
    case = _selected(request, found, candidates, comments)
    if posted:
        case = with_remarks(case, posted, is_left_out)
    if request.hearing:
        case = widen_case(case, request.hearing.remarks, request.author)

    set_aside = paperwork.paths | cleared_away(files, {*logged, *(t.id for t in case.tasks)})
    set_aside.update(one.paperwork for one in found if one.paperwork)
    set_aside.update(features.paperwork if features else (), local.paperwork() if local else ())
    changes = without_paperwork(trees, set_aside)
    judged = [] if is_left_out or request.contracts_only else case.contracts
    commits = {contract.source_commit for contract in judged if contract.source_commit}
    tested = runs and any(contract.acceptance_criteria for contract in judged)
    case = case._replace(
        changes=changes,
        runs=tuple(runs),
        notes=(*trees.comparison.notes, *files.notes, *marks, *case.notes),
        outside_audience=is_left_out,
        rule_edits=rule_edits(files, changes, case.contracts),
        gate_workflows=_gate_workflows(trees) if is_left_out else (),
        features=features.statuses if features else None,
        source_commits={commit: _source_commit(trees, commit) for commit in commits},
        new_dependencies=new_dependencies(judged, changes, trees),
        in_history=forbidden_in_history(trees, files, judged),
        change_digests=_change_digests(trees, changes) if tested else frozenset(),
        first_lines=trees.first_lines() if request.with_lines else {},
        undo=None if request.contracts_only else trees.undo(),
    )
    if judged and request.with_content:
        case = with_content(case, trees)
    return local.added_to(case) if local else case


def case_from_observation(request: Request, trees: Trees | None) -> Case:
    from scopegate.inputs.observation import read_observation

    files = ContractFiles(trees) if trees else None
    found = list(requested(request, files))
    candidates = [one.candidate for one in found]
    candidates += list(superseded_by(files, candidates)) if files else ()
    policy, path = _policy_among(candidates, trees), request.observation or ""
    data = read_file(path, limits.LOG_BYTES, "observation_invalid")
    observation, changes, runs = read_observation(data, path, _place(request, trees))
    if files and policy:
        candidates += folder_candidates(files, policy, paths_in(changes))
    case = _selected(request, found, candidates)
    is_left_out, marks = _audience(request, None, candidates, has_log=bool(runs))
    return case._replace(
        observation=observation,
        changes=tuple(changes),
        runs=tuple(runs),
        notes=(*(files.notes if files else ()), *marks),
        outside_audience=is_left_out,
        # With no content to read, any workflow may be the gate's.
        gate_workflows=(layout.WORKFLOWS.rstrip("/"),),
        new_dependencies=new_dependencies(case.contracts, changes, None),
    )


def _policy_among(candidates: list[Candidate], trees: Trees | None) -> Contract | None:
    """With no candidate at all, there is nothing to check against."""
    if candidates:
        return next((c.contract for c in candidates if c.origin == "policy"), None)
    cause = "No policy or task applies."
    fix = "Run `scopegate init` and commit on the base branch, or pass `--contract FILE`."
    if trees and trees.has_policy(trees.comparison.new):
        cause = "The policy is not on the base branch yet, and rules come only from there."
        fix = f"Merge and push it first, or try it out with `--policy {layout.POLICIES[0]}`."
    raise failure("contract_missing", cause, fix)


def _feature_candidates(features: Features, tasks: list[Candidate]) -> list[Candidate]:
    ruling, ids = features.ruling, dict.fromkeys(c.id for c in tasks if c.is_task)
    if ruling is None:
        return []
    names = (name for name in ids if name in ruling.features)
    return [Candidate("feature", name, ruling.contract(name), "base") for name in names]


def _selected(
    request: Request,
    found: list[Found],
    candidates: list[Candidate],
    comments: Iterable[Comment] = (),
) -> Case:
    selection = select(candidates)
    for candidate in candidates:
        trace(selection.why(candidate))
    case = Case(selection.layers)
    approvals, ignored = read_approvals(comments, case.policy, request.author)
    protected = [*(one.protected for one in found), case.policy and case.policy.feature_list]
    return case._replace(
        context=request.context,
        selection=selection.findings,
        superseded=selection.superseded,
        chains=selection.chains,
        protected_files=tuple(path for path in protected if isinstance(path, str)),
        approvals=(*approvals, *(Approval(digest, CALLER) for digest in request.approved)),
        ignored_approvals=tuple(ignored),
    )


def _audience(
    request: Request, trees: Trees | None, candidates: list[Candidate], has_log: bool
) -> tuple[bool, tuple[str, ...]]:
    """Whether `applies_to` leaves the change out, and a note of any agent's mark that decides."""
    candidates = [candidate for candidate in candidates if candidate.origin != "posted"]
    if has_log or request.contracts_only or any(candidate.is_task for candidate in candidates):
        return False, ()
    policies = [candidate.contract for candidate in candidates if candidate.contract]
    if not is_unlisted(policies, request.author, request.branch):
        return False, ()
    mark = mark_in_names(request.author, request.branch) if heeds_marks(policies) else None
    if trees and heeds_marks(policies) and not mark:
        commits = own_commits(trees.scratch, trees.comparison.base, trees.head)
        mark = next(filter(None, map(mark_in_commit, commits)), None)
    return not mark, (f"This change is judged in full, as an agent's: {mark}.",) if mark else ()


def _change_digests(trees: Trees, changes: tuple[Change, ...]) -> frozenset[str]:
    """In a work tree, also without the untracked files that may never be committed."""
    return frozenset({change_digest(changes), change_digest(changes, beside_the_change(trees))})


def _place(request: Request, trees: Trees | None) -> Place:
    root, is_folder = (trees.repository.root, trees.is_folder) if trees else (None, None)
    return Place(root, branch=request.branch, base=request.base_branch, is_folder=is_folder)


def _runs(trees: Trees, committed: list[str], live: dict[str, bytes]) -> list[Run]:
    request = trees.request
    if not (committed or request.logs or live):
        return []
    from scopegate.inputs.logs import read_runs

    def logs() -> Iterator[tuple[str, bytes]]:
        yield from live.items()
        for path in committed:
            yield path, trees.read(trees.comparison.new, path, limits.LOG_BYTES) or b""
        for path in {os.path.realpath(typed): typed for typed in request.logs}.values():
            yield path, read_file(path, limits.LOG_BYTES, "command_log_invalid")

    return read_runs(logs(), _place(request, trees), request.logs)


def _source_commit(trees: Trees, commit: str) -> SourceCommit:
    merge_base = trees.comparison.merge_base
    moved = moved_since(trees.scratch, commit, merge_base)
    return SourceCommit(merge_base, moved is not None, moved or ())


def new_dependencies(
    contracts: list[Contract], changes: Iterable[Change], trees: Trees | None, head: str = ""
) -> Mapping[str, tuple[str, ...]]:
    if not any(s.name == "new_dependency" for c in contracts for s in c.approvals_required):
        return {}
    from scopegate.inputs import manifests

    def read(object_id: str) -> Iterable[bytes]:
        assert trees, "an observation has no regular file to read"
        return trees.scratch.objects.stream(object_id)[1]

    def files() -> dict[str, str]:
        assert trees, "an observation has no regular file to read"
        listing = trees.scratch.git.paths("ls-tree", "-rz", head or trees.comparison.new)
        rows = (row.split("\t", 1) for row in listing if row.startswith("100"))
        return {path: about.split()[2] for about, path in rows}

    def search(text: str, paths: list[str]) -> Iterable[str]:
        assert trees, "an observation has no regular file to read"
        return holding(trees.scratch.git, head or trees.comparison.new, text, paths)

    return manifests.new_dependencies(changes, read, files, search)


def _gate_workflows(trees: Trees) -> tuple[str, ...]:
    """The running workflow, and each changed one that runs the gate or could pose as it."""
    found = [trees.request.own_workflow] if trees.request.own_workflow else []
    for change in trees.comparison.changes:
        if any(path.startswith(layout.WORKFLOWS) for path in change.paths):
            sides = ((change.old_mode, change.old_id), (change.new_mode, change.new_id))
            read = trees.scratch.objects.read
            texts = [
                read(id_, change.path, limits.LOG_BYTES) for mode, id_ in sides if mode in REGULAR
            ]
            if "scopegate" in change.path or any(b"scopegate" in text.lower() for text in texts):
                found += change.paths
    return tuple(found)
