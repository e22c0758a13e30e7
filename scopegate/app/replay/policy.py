"""Today's policy, and the part of it that a past change can answer to."""

import os
from typing import Any

from scopegate.app.gate.library import Library
from scopegate.app.gate.named_files import load_file, repository_path
from scopegate.core import layout
from scopegate.core.contract import BUILT_IN_TRIGGERS, Contract
from scopegate.core.errors import failure
from scopegate.core.rules.logs import LOG_KEYS

# A commit shows only its diff: no log, task, branch, account or approval.
_UNANSWERABLE = (
    *LOG_KEYS,
    "context_id",
    "source_commit",
    "require_task",
    "required_fields",
    "applies_to",
    "feature_list",
)


def todays_policy(library: Library, typed: str | None) -> Contract:
    """The file named, else the work tree's, which may not be committed yet, else the base's."""
    if typed is not None:
        return load_file(typed, "policy", repository_path(library, typed))
    root = library.view.sandbox.repository.root
    paths = [path for path in layout.POLICIES if root and os.path.lexists(f"{root}/{path}")]
    if path := layout.sole_policy(paths):
        return load_file(f"{root}/{path}", "policy", path)
    if policy := library.policy(library.view.rules):
        return policy
    cause = "There is no policy in the work tree or on the base."
    raise failure("contract_missing", cause, "Run `scopegate init`, or pass `--policy FILE`.")


def replayable(policy: Contract) -> tuple[Contract, tuple[str, ...]]:
    """The policy less the rules that need more than a diff, and the keys of those rules."""
    absent: dict[str, Any] = {
        field: default
        for field, default in Contract._field_defaults.items()
        if field.startswith(_UNANSWERABLE)  # `applies_to` is several fields
    }
    left_out = [key for key in _UNANSWERABLE if policy.stated.get(key, False) is not False]
    triggers = []
    for trigger in policy.approvals_required:
        in_a_diff = trigger.paths or (trigger.name in BUILT_IN_TRIGGERS and not trigger.commands)
        if in_a_diff:
            triggers.append(trigger._replace(commands=None))
        if trigger.commands or not in_a_diff:
            part = " (its commands)" if in_a_diff else ""
            left_out.append(f"approvals_required: {trigger.name}{part}")
    return policy._replace(**absent, approvals_required=tuple(triggers)), tuple(left_out)
