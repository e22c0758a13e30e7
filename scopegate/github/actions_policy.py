"""GitHub's Actions policies, which say what may start a workflow.

An event rule is an allowlist, and a policy that names no workflow covers them all.
"""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from pathspec import PathSpec

BLOCKED_IN_PUBLIC = "pull_request_target"  # unless a policy allows it


class ActionsPolicy(NamedTuple):
    """One policy, reduced to the workflows that it covers and the events that it allows."""

    name: str
    source: str  # the repository, organisation or enterprise that set it
    included: list[str]  # patterns of workflows' paths
    excluded: list[str]
    events: set[str] | None  # the only ones that it allows; None if it has no such rule
    limits_actors: bool

    @classmethod
    def parse(cls, data: Any) -> Self:
        paths = (data.get("conditions") or {}).get("workflow_path") or {}
        rules = {rule["type"]: rule.get("parameters") or {} for rule in data.get("rules") or ()}
        events = None
        if "restrict_action_events" in rules:
            events = set(rules["restrict_action_events"].get("allowed_events", ()))
        return cls(
            name=data["name"],
            source=data["source"],
            included=paths.get("include") or ["~ALL"],
            excluded=paths.get("exclude") or [],
            events=events,
            limits_actors="restrict_actions_actors" in rules,
        )

    def covers(self, workflow: str) -> bool:
        """Return whether the policy applies to the workflow at this path."""
        return _matches(self.included, workflow) and not _matches(self.excluded, workflow)

    def allows(self, workflow: str, event: str) -> bool:
        """Return whether the policy lists the event for that workflow."""
        return self.covers(workflow) and event in (self.events or ())

    def stops(self, workflow: str, events: set[str]) -> list[str]:
        """Return those of the events that the policy keeps from starting the workflow."""
        if self.events is None or not self.covers(workflow):
            return []
        return sorted(events - self.events)


def _matches(patterns: list[str], path: str) -> bool:
    anchored = ["/" + pattern.lstrip("/") for pattern in patterns]
    return "~ALL" in patterns or PathSpec.from_lines("gitignore", anchored).match_file(path)


def command_to_allow(workflows: Iterable[str], events: Iterable[str]) -> str:
    """Return a bash or PowerShell line that allows the events for these workflows only."""
    rule = {"type": "restrict_action_events", "parameters": {"allowed_events": list(events)}}
    policy = {
        "name": "scopegate",
        "enforcement": "active",
        "conditions": {"workflow_path": {"include": list(workflows), "exclude": []}},
        "rules": [rule],
    }
    body = json.dumps(policy).replace("'", r"\u0027")  # a quote would end the shell's string
    return f"echo '{body}' | gh api -X POST 'repos/{{owner}}/{{repo}}/actions/policies' --input -"
