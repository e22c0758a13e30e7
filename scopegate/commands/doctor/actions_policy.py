"""Check that GitHub's Actions policies let the gate start, and stop no other CI for its sake."""

from collections.abc import Iterator

from scopegate.commands.doctor.set_up import Result, SetUp, UncheckedError
from scopegate.commands.doctor.workflow_files import events_of, parse_workflow
from scopegate.github.actions_policy import BLOCKED_IN_PUBLIC, ActionsPolicy, command_to_allow
from scopegate.github.client import ApiError
from scopegate.github.rules import is_public, read_actions_policies

_PAGE = "Settings, Actions, Policies"


def check_actions_policy(set_up: SetUp) -> Iterator[Result]:
    client = set_up.client
    own = _events_by_path(set_up.own_workflows)
    if not own:
        raise UncheckedError(f"No workflow on {set_up.base} runs scopegate yet.")
    try:
        policies = read_actions_policies(client)
        blocks_by_default = not client.connection.is_enterprise_server and is_public(client)
    except ApiError as error:
        if error.status not in (403, 404):
            raise
        raise UncheckedError(
            "GitHub does not show this token the Actions policies.",
            f"Use an admin's token, or look under {_PAGE}. A public repository needs one that"
            f" allows `{BLOCKED_IN_PUBLIC}` and targets only scopegate's workflows.",
        ) from error
    results = list(_missing_policy(policies, own)) if blocks_by_default else []
    for policy in policies:
        results += _effects(policy, own, _events_by_path(set_up.workflows))
    yield from results or [Result("ok", "No Actions policy keeps the gate from starting.")]


def _events_by_path(workflows: dict[str, bytes]) -> dict[str, set[str]]:
    return {path: events_of(parse_workflow(data)) for path, data in workflows.items()}


def _missing_policy(policies: list[ActionsPolicy], own: dict[str, set[str]]) -> Iterator[Result]:
    """Yield a problem for each of scopegate's workflows that GitHub blocks by default.

    That default applies to a workflow that no policy's event rule covers.
    """
    for path, events in own.items():
        has_rule = any(policy.events is not None and policy.covers(path) for policy in policies)
        if BLOCKED_IN_PUBLIC in events and not has_rule:
            message = (
                f"{path} cannot start: in a public repository, GitHub blocks"
                f" `{BLOCKED_IN_PUBLIC}` unless a policy allows it."
            )
            command = command_to_allow(own, sorted(set[str]().union(*own.values())))
            yield Result("problem", message, f"As an admin, run: {command}")


def _effects(
    policy: ActionsPolicy, own: dict[str, set[str]], every: dict[str, set[str]]
) -> Iterator[Result]:
    name = f"The policy `{policy.name}` of {policy.source}"
    # Any other policy's effect on other workflows is its owner's choice.
    serves_gate = any(policy.allows(path, BLOCKED_IN_PUBLIC) for path in own)
    for path, events in every.items():
        stopped = ", ".join(f"`{event}`" for event in policy.stops(path, events))
        message = f"{name} keeps {path} from running on {stopped}."
        if stopped and path in own:
            yield Result("problem", message, f"Under {_PAGE}, add that to the policy's events.")
        elif stopped and serves_gate:
            fix = f"Under {_PAGE}, make it target only {' and '.join(own)}, or allow that too."
            yield Result("problem", message, fix)
    if policy.limits_actors and any(map(policy.covers, own)):
        fix = f"Under {_PAGE}, see that it lists the agents' bots and all who open pull requests."
        yield Result("unchecked", f"{name} limits who may start the gate.", fix)
