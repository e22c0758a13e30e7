"""The rules of the feature list: a change works on one feature at a time."""

from collections.abc import Container, Iterator

from scopegate.core.case import Case
from scopegate.core.finding import Finding

_WAIT = (
    "The base already has a feature in progress. Merge a change that finishes it or sets it aside"
    " (`scopegate feature block ID`) first, then update this branch."
)


def feature_of(task: str, superseded: tuple[str, ...], features: Container[str]) -> str | None:
    """Return the id of the feature that a task belongs to, if any.

    A replanned task has a new id, and keeps the feature of the task that it replaces.
    """
    return next((name for name in (task, *superseded) if name in features), None)


def judge_features(case: Case) -> Iterator[Finding]:
    """Check that at most one feature is in progress or changes, and that it is the task's."""
    if case.features is None or case.policy is None:
        return
    base, head = case.features
    source = case.policy.source("feature_list")
    active = tuple(name for name, status in head.items() if status == "in_progress")
    begun = [name for name, status in base.items() if status == "in_progress"]
    if len(active) > 1:
        message = "These features are all in progress"
        advice = _WAIT if len(begun) == 1 and begun[0] in active else None
        yield Finding(
            "feature_multiple_in_progress",
            message=message,
            source=source,
            details=active,
            advice=advice,
        )
    moved = tuple(name for name in base if head.get(name, base[name]) != base[name])
    if len(begun) > 2:  # or no single change could bring the base back to one
        moved = tuple(name for name in moved if name not in begun or head[name] == "done")
    if len(moved) > 1:
        message = "The change moves the status of each of these"
        yield Finding("feature_multiple_changed", message=message, source=source, details=moved)
    for applied in case.applied_contracts:
        task = applied.contract
        if task not in case.tasks or applied.is_standing:
            continue
        if task.is_list or task.allowed_paths is None:
            continue  # a list has no way to name a feature, and a ban begins no work
        feature = feature_of(task.id, case.superseded.get(task.id, ()), base)
        if feature is None:
            why = "The base's feature list has no feature with this id."
        elif base[feature] == "done":
            why = "The feature is already done on the base."
        elif head.get(feature) not in ("in_progress", "done"):
            why = "The change leaves the feature neither in progress nor done."
        else:
            continue
        yield Finding("feature_not_active", subject=task.id, message=why, source=source)
