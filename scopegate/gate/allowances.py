"""Add what `/scopegate allow` lines name to the paths of the tasks that apply."""

from collections.abc import Iterable, Sequence
from typing import Any

from scopegate.contract.patterns import BadValueError, PatternCompiler
from scopegate.core.allowances import NOT_UNDERSTOOD, CommandComment, did_not_count, read_remark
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


def widen_case(case: Case, remarks: Iterable[CommandComment], change_author: str | None) -> Case:
    """Return the case with the allowed paths added to each task that limits its paths.

    Each task keeps its digest, and so its approval. No other contract is touched.
    """
    applied_contracts = list(case.applied_contracts)
    widenings: list[Widening] = []
    notes: list[str] = []
    for remark in remarks:
        asked, complaints = read_widenings(remark, case.policy, change_author)
        notes += complaints
        for widening in asked:
            patterns = _compiled(widening.paths)
            widened = False
            for index, applied in enumerate(applied_contracts):
                task = applied.contract
                if applied.is_task and task.allowed_paths and remark.only_for in (None, task.id):
                    task = task._replace(allowed_paths=_WiderPaths(task.allowed_paths, patterns))
                    applied_contracts[index] = applied._replace(contract=task)
                    widened = True
            if widened:
                widenings.append(widening)
            else:
                notes.append(did_not_count(widening.by, _no_task(remark)))
    return case._replace(
        applied_contracts=tuple(applied_contracts),
        widenings=tuple(dict.fromkeys(widenings)),
        notes=(*case.notes, *dict.fromkeys(notes)),
    )


def _no_task(remark: CommandComment) -> str:
    """Return the reason to give when an `allow` line found no task to widen."""
    if remark.only_for:
        return f"it is for the task of issue #{remark.issue}; post it on the pull request"
    return "it widens only a task's paths, and no task limits them here"


def _compiled(paths: Iterable[str]) -> list[Pattern]:
    """Compile the paths as patterns. Return none at all if any of them is invalid."""
    compiler = PatternCompiler("a comment")
    try:
        return [pattern for path in paths for pattern in compiler.compile(path, 1, False)]
    except (BadValueError, CheckError):
        return []


def read_widenings(
    remark: CommandComment, policy: Contract | None, change_author: str | None
) -> tuple[list[Widening], list[str]]:
    """Return the valid paths that a comment allows, and a note on each line that does nothing."""
    asked, notes = read_remark(remark, policy, change_author)
    valid = [widening for widening in asked if _compiled(widening.paths)]
    if valid != asked:
        why = "a path is no valid pattern; spell it from the repository's root"
        notes += [did_not_count(remark.comment.author, why), NOT_UNDERSTOOD]
    return valid, notes


def drafted_keys(scopes: Sequence[Contract], widenings: Iterable[Widening]) -> dict[str, Any]:
    """Merge an issue's scopes, and what was allowed there, into the keys of one task file."""
    bans = [scope for scope in scopes if scope.allowed_paths is None]
    task = next((scope for scope in scopes if scope.allowed_paths), scopes[0])
    keys = dict(task.stated)
    if task.is_guess:
        keys.pop("forbidden_paths", None)
    for ban in bans:
        forbidden = [*keys.get("forbidden_paths", ()), *ban.stated["forbidden_paths"]]
        keys = {**ban.stated, **keys, "forbidden_paths": list(dict.fromkeys(forbidden))}
    if task.allowed_paths:
        added = [path for widening in widenings for path in widening.paths]
        lifted = {f"!{path}" for path in added}
        kept = [path for path in keys["allowed_paths"] if path not in lifted]
        keys["allowed_paths"] = list(dict.fromkeys([*kept, *added]))
    return keys


def without_drafts(
    candidates: list[Candidate], remarks: Sequence[CommandComment], policy: Contract | None
) -> list[Candidate]:
    """Leave out a task file that `new --issue` made from the posted scopes.

    The scopes judge in its place, so the file needs no approval of its own. A file with a posted
    scope's digest stays, since it shares that scope's approval.
    """
    posted = [c.contract for c in candidates if c.origin == "posted" and c.contract]
    if not posted:
        return candidates
    asked: list[Widening] = []
    for remark in remarks:
        if remark.issue:
            widenings, _ = read_widenings(remark, policy, None)
            asked += widenings
    # The file may have been drafted before or after any of the `allow` lines.
    drafts = [as_sets(drafted_keys(posted, asked[:count])) for count in range(len(asked) + 1)]
    digests = {scope.digest for scope in posted}

    def is_draft(candidate: Candidate) -> bool:
        task = candidate.contract
        if task is None or candidate.origin not in ("brought", "logged"):
            return False
        return task.digest not in digests and as_sets(dict(task.stated)) in drafts

    return [candidate for candidate in candidates if not is_draft(candidate)]
