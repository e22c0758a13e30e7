"""The rules that check that this is the work that a contract was written for."""

from collections.abc import Iterator

from scopegate.core import layout
from scopegate.core.case import Case, Observation, SourceCommit
from scopegate.core.contract import Contract
from scopegate.core.finding import Finding
from scopegate.core.run import Start

_REPLAN = "The log is fixed to its task as it was started: ask a person to replan the task."

_MISMATCHES = {
    "id": "intent_id_mismatch",
    "context_id": "context_id_mismatch",
    "source_commit": "source_commit_mismatch",
}


def judge_identity(case: Case) -> Iterator[Finding]:
    """Compare each contract's id, context and source commit with those of the work."""
    replaced = {name for names in case.superseded.values() for name in names}
    starts = [start for run in case.runs for start in run.starts if start.task not in replaced]
    yield from _judge_task_names(case, starts)
    for contract in case.contracts:
        if case.context is not None and contract.context_id not in (None, case.context):
            yield _mismatch(contract, "context_id", "the caller's", case.context)
        if case.observation:
            yield from _judge_observation(contract, case.observation)
        elif contract.source_commit:
            yield from _judge_source_commit(contract, case.source_commits[contract.source_commit])
        for start in starts:
            yield from _judge_start(contract, start)


def _mismatch(contract: Contract, key: str, whose: str, seen: str | None) -> Finding:
    message = f"The contract's `{key}` is not {whose}"
    details = (f"expected {getattr(contract, key)}", f"found {seen or 'none'}")
    return Finding(_MISMATCHES[key], message=message, source=contract.source(key), details=details)


def _judge_task_names(case: Case, starts: list[Start]) -> Iterator[Finding]:
    """Yield a finding if a log or an observation names a task that does not apply."""
    named = case.tasks or [contract for contract in case.contracts if "id" in contract.stated]
    chosen_by_log = {
        applied.contract.id
        for applied in case.applied_contracts
        if set(applied.origins) == {"logged"}
    }
    by_caller = [applied.contract for applied in case.applied_contracts if applied.is_callers]
    # A log cannot answer for itself by naming a task other than the one that the caller chose.
    expected = [task for task in named if not (by_caller and task.id in chosen_by_log)]
    seen = [("the log's", start.task) for start in starts]
    if case.observation:
        seen.append(("the observation's", case.observation.intent_id))
    if any(finding.code == "task_missing" for finding in case.selection):
        return
    for whose, name in seen:
        if expected and name is not None and all(name != task.id for task in expected):
            yield _mismatch(expected[0], "id", whose, name)


def _judge_observation(contract: Contract, supplied: Observation) -> Iterator[Finding]:
    for key in ("context_id", "source_commit"):
        if getattr(contract, key) not in (None, getattr(supplied, key)):
            advice = "Check the observation against the contract that was written for its work."
            finding = _mismatch(contract, key, "the observation's", getattr(supplied, key))
            yield finding._replace(advice=advice)


def _judge_start(contract: Contract, start: Start) -> Iterator[Finding]:
    if start.context_id and contract.context_id not in (None, start.context_id):
        yield _mismatch(contract, "context_id", "the log's", start.context_id)
    if start.source_commit and contract.source_commit:
        short, long = sorted((start.source_commit.lower(), contract.source_commit.lower()), key=len)
        if short != long and not (len(short) >= 4 and long.startswith(short)):
            finding = _mismatch(contract, "source_commit", "the log's", start.source_commit)
            yield finding._replace(advice=_REPLAN)


def _judge_source_commit(contract: Contract, standing: SourceCommit) -> Iterator[Finding]:
    """Check that `source_commit` is in the history, and the task's files are as they were."""
    source = contract.source("source_commit")
    repin = f"set `source_commit` to `{standing.merge_base}`"
    moved = tuple(path for path in standing.moved if _allows(contract, path))
    if not standing.is_ancestor:
        message = "`source_commit` is not in the history of the merge base"
        details = (str(contract.source_commit),)
        advice = f"Check that the task still makes sense, then {repin}."
        yield Finding(
            "source_commit_mismatch", message=message, source=source, details=details, advice=advice
        )
    elif moved:
        message = "Files that the task allows have changed on the base since `source_commit`"
        advice = f"If the task still makes sense, have it approved, or replan it and {repin}."
        yield Finding(
            "source_commit_mismatch",
            message=message,
            source=source,
            details=moved,
            advice=advice,
            approvable=True,
        )


def _allows(contract: Contract, path: str) -> bool:
    allowed, forbidden = contract.allowed_paths, contract.forbidden_paths
    return (
        not path.startswith(layout.HOME)
        and (allowed is None or allowed.match(path) is not None)
        and not (forbidden and forbidden.match(path))
    )
