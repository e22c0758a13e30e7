"""Read a workflow's events, and find its jobs that give scopegate's verdict."""

import re
from functools import cache
from typing import Any, NamedTuple

import yaml


class WorkflowJob(NamedTuple):
    """A workflow's job that gives scopegate's verdict."""

    workflow: str
    name: str  # of its check
    reads_issues: bool


def _mapping(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


@cache
def parse_workflow(data: bytes) -> dict[str, Any]:
    """Parse a workflow file, or return an empty mapping if it is not valid.

    Every scalar stays text, since YAML 1.1 would read the key `on` as true.
    """
    try:
        return _mapping(yaml.load(data, Loader=yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        return {}


def events_of(workflow: dict[str, Any]) -> set[str]:
    events = workflow.get("on", ())
    return {events} if isinstance(events, str) else set(map(str, events))


def gate_jobs(path: str, data: bytes) -> list[WorkflowJob]:
    workflow = parse_workflow(data)
    if not events_of(workflow) & {"pull_request_target", "pull_request"}:
        return []
    gates, rerunners = list[WorkflowJob](), list[WorkflowJob]()
    for name, value in _mapping(workflow.get("jobs")).items():
        job = _mapping(value)
        steps = [step for step in map(_mapping, [job, *job.get("steps", ())]) if _judges(step)]
        if not steps:
            continue
        granted = job.get("permissions", workflow.get("permissions"))
        reads_issues = (
            granted in ("read-all", "write-all")
            or _mapping(granted).get("issues") in ("read", "write")
            or "secrets." in str(_mapping(steps[0].get("with")).get("token"))
        )
        kind = rerunners if _mapping(granted).get("actions") == "write" else gates
        # The job that `init` writes has another name when it is skipped. Take its usual one.
        shown = re.sub(r"^\$\{\{.*\|\| *'([^']+)' *\}\}$", r"\1", str(job.get("name", name)))
        kind.append(WorkflowJob(path, shown, reads_issues))
    return gates or rerunners


def _judges(step: dict[str, Any]) -> bool:
    return "scopegate" in str(step.get("uses")).lower() or "scopegate check" in str(step.get("run"))


def runner_labels(data: bytes) -> set[str]:
    """Return each `runs-on` value that is a single label, and not a list or a group."""
    jobs = _mapping(parse_workflow(data).get("jobs")).values()
    labels = (_mapping(job).get("runs-on") for job in jobs)
    return {label for label in labels if isinstance(label, str)}


def is_review_relay(data: bytes) -> bool:
    """Whether it is the workflow whose end tells the gate of a review."""
    workflow = parse_workflow(data)
    return "pull_request_review" in events_of(workflow) and "scopegate" in str(workflow.get("name"))
