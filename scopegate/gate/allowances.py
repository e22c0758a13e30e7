"""Add what `/scopegate allow` lines name to the paths of the tasks that apply."""

from collections.abc import Iterable, Sequence
from typing import Any

from scopegate.contract.patterns import BadValueError, PatternCompiler
from scopegate.core.allowances import NOT_UNDERSTOOD, Remark, did_not_count, read_remark
from scopegate.core.case import Case
from scopegate.core.contract import Contract
from scopegate.core.digest import as_sets
from scopegate.core.errors import CheckError
from scopegate.core.path_set import PathSet, Pattern
from scopegate.core.report import Widening
from scopegate.core.select import Candidate


class _WiderPaths(PathSet):
    """A task's paths and those added, which the task's own `!` patterns don't take away."""

    def __init__(self, own: PathSet, added: list[Pattern]) -> None:
        super().__init__([*own.included, *added], own.excluded, restricts=False)
        extra = PathSet(added, [], restricts=False)
        self.match = lambda path: own.match(path) or extra.match(path)


def widen_case(case: Case, remarks: Iterable[Remark], change_author: str | None) -> Case:
    """Each task keeps its digest, and so its approval. No other contract is touched."""
    layers, widenings, notes = list(case.layers), list[Widening](), list[str]()
    for remark in remarks:
        asked, complaints = read_remark(remark, case.policy, change_author)
        notes += complaints
        for widening in asked:
            patterns = _compiled(widening.paths)
            if patterns is None:
                notes += [did_not_count(widening.by, "a path is no valid pattern"), NOT_UNDERSTOOD]
                continue
            widened = False
            for place, layer in enumerate(layers):
                task = layer.contract
                if layer.is_task and task.allowed_paths and remark.only_for in (None, task.id):
                    task = task._replace(allowed_paths=_WiderPaths(task.allowed_paths, patterns))
                    layers[place] = layer._replace(contract=task)
                    widened = True
            if widened:
                widenings.append(widening)
            else:
                notes.append(did_not_count(widening.by, _no_task(remark)))
    return case._replace(
        layers=tuple(layers),
        widenings=tuple(dict.fromkeys(widenings)),
        notes=(*case.notes, *dict.fromkeys(notes)),
    )


def _no_task(remark: Remark) -> str:
    if remark.only_for:
        return f"it is for the task of issue #{remark.issue}; post it on the pull request"
    return "no task limits the paths, and it never passes the policy"


def _compiled(paths: Iterable[str]) -> list[Pattern] | None:
    compiler = PatternCompiler("a comment")
    try:
        return [pattern for path in paths for pattern in compiler.compile(path, 1, False)]
    except (BadValueError, CheckError):
        return None


def widened_keys(task: Contract, widenings: Iterable[Widening]) -> dict[str, Any]:
    """The task's keys with the added paths written in, for a file that hooks can enforce."""
    added = [path for widening in widenings for path in widening.paths]
    if not added:
        return dict(task.stated)
    lifted = {f"!{path}" for path in added}
    kept = [path for path in task.stated["allowed_paths"] if path not in lifted]
    return {**task.stated, "allowed_paths": list(dict.fromkeys([*kept, *added]))}


def without_widened_copies(
    candidates: list[Candidate], remarks: Sequence[Remark], change_author: str | None
) -> list[Candidate]:
    """Leave out a posted task's draft from `new --issue`, which would need a second approval."""
    policy = next((c.contract for c in candidates if c.origin == "policy"), None)
    posted = [c.contract for c in candidates if c.origin == "posted" and c.contract]
    on_issues = [remark for remark in remarks if remark.issue]
    asked = [one for remark in on_issues for one in read_remark(remark, policy, change_author)[0]]
    asked = [widening for widening in asked if _compiled(widening.paths)]
    copies = [
        as_sets(widened_keys(task, asked[:count]))
        for task in posted
        if task.allowed_paths
        for count in range(1, len(asked) + 1)
    ]

    def is_copy(candidate: Candidate) -> bool:
        if candidate.contract is None or candidate.origin not in ("brought", "logged"):
            return False
        return as_sets(dict(candidate.contract.stated)) in copies

    return [candidate for candidate in candidates if not is_copy(candidate)]
