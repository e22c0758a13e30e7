"""The rules that a change has a task where it needs one, complete and vouched for."""

from collections.abc import Iterator

from scopegate.core.case import Case
from scopegate.core.contract import Contract
from scopegate.core.errors import Source
from scopegate.core.finding import Finding

_ADVISED = ("forbidden_paths", "rollback_plan")
# Here `[]` is a rule of its own, not a blank.
_FILLED_WHEN_EMPTY = ("allowed_paths", "allowed_commands", "network_egress")


def judge_tasks(case: Case) -> Iterator[Finding]:
    """Yield a finding for each task that is missing, unapproved or incomplete."""
    yield from case.selection
    policies = [contract for contract in case.contracts if contract.is_policy]
    named = any(finding.code == "task_closed" or finding.approvable for finding in case.selection)
    for policy in policies:
        if policy.require_task and not case.tasks and not named:
            message = "The policy requires a task, and this change has none."
            yield Finding("task_missing", message=message, source=policy.source("require_task"))
    for applied in case.applied_contracts:
        task = applied.contract
        if task.kind != "task":
            continue
        if not applied.vouched:
            message = "No person has approved this contract."
            yield Finding(
                "contract_unapproved", subject=task.id, message=message, source=task.source("id")
            )
        if task not in case.tasks:
            continue
        for policy in policies:
            yield from _unfilled(task, policy)
        for key in _ADVISED:
            if not _fills(task, key):
                message = "The task leaves this key out, or empty."
                yield Finding(
                    "contract_incomplete",
                    subject=key,
                    severity="warning",
                    message=message,
                    source=task.source("id"),
                )


def _unfilled(task: Contract, policy: Contract) -> Iterator[Finding]:
    """Yield a finding for each key that a policy requires and the task leaves empty.

    Only the keys that this very file states count: the root's list also holds the shared policy's.
    """
    stated = policy.stated.get("required_fields", ())
    for key in policy.required_fields:
        if key in stated and not _fills(task, key):
            yield Finding(
                "contract_incomplete",
                subject=key,
                message="The policy requires this key, and a task does not fill it",
                source=Source(policy.path, policy.lines["required_fields"]),
                details=(task.path,),
            )


def _fills(task: Contract, key: str) -> bool:
    if key not in task.stated:
        return key == "id"
    return task.stated[key] != [] or key in _FILLED_WHEN_EMPTY
