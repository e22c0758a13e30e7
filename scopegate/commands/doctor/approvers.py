"""Check that each person and team in an `approvers` list exists, and could approve."""

import re
from collections.abc import Iterator
from contextlib import suppress

from scopegate.commands.doctor.set_up import Result, SetUp
from scopegate.core.approvers import is_login, is_team
from scopegate.core.comments import WRITERS
from scopegate.core.contract import Contract
from scopegate.core.errors import CheckError, Source
from scopegate.github.client import ApiError, Client
from scopegate.github.comments import NO_ACCOUNT, permission_of
from scopegate.github.teams import team_path

_TOKEN_INPUT = re.compile(rb"(?m)^[^#\n]*members-token")  # and not in a comment
_ADMIN_MAY = "An admin can approve a change that only edits `approvers`."


def check_approvers(set_up: SetUp) -> Iterator[Result]:
    named: dict[str, tuple[Contract, Source]] = {}
    for policy in _policies(set_up):
        for name, source in _entries(policy):
            if is_login(name) or is_team(name):
                named.setdefault(name, (policy, source))
    if not named:
        return
    if any(map(is_team, named)):
        yield from _check_members_token(set_up)
    faults = []
    for name, (policy, source) in named.items():
        if is_team(name):
            fault = _check_team(set_up.client, name)
        else:
            fault = _check_login(set_up.client, name, must_write=policy.kind != "shared")
        if fault:
            faults.append(fault._replace(message=f"{source}: {fault.message}"))
    yield from faults or [Result("ok", "Everyone whom `approvers` names exists.")]


def _policies(set_up: SetUp) -> list[Contract]:
    """Return the root, shared and folder policies that load. The `policy` check names the rest."""
    policies: list[Contract] = []
    with suppress(CheckError):
        if set_up.policy is None:
            return []
        files = set_up.contracts
        root = files.policy(files.trees.rules)
        assert root is not None
        policies = [root, *files.with_shared(root)[1:]]
        for folder in files.folders_with_policies(set_up.policy):
            with suppress(CheckError):
                policies += filter(None, [files.policy(files.trees.rules, folder)])
    return policies


def _entries(policy: Contract) -> Iterator[tuple[str, Source]]:
    for name in policy.approvers or ():
        yield name, policy.source("approvers")
    for sign_off in policy.approvals_required:
        for name in sign_off.approvers or ():
            yield name, Source(policy.path, sign_off.line)


def _check_members_token(set_up: SetUp) -> Iterator[Result]:
    workflows = [job.workflow for job in set_up.jobs]
    if workflows and not any(_TOKEN_INPUT.search(set_up.workflows[path]) for path in workflows):
        message = f"{workflows[0]} has no `members-token`, so no team's member can approve."
        fix = "Give that input a token that may read the organisation's members."
        yield Result("problem", message, fix)


def _check_login(client: Client, login: str, must_write: bool) -> Result | None:
    """Return what may keep this account from approving, or None if nothing does.

    `must_write` is false for a shared policy, which may list people who work only in other
    repositories.
    """
    permission = permission_of(client, login)
    if permission is None:
        return Result("unchecked", f"`{login}` could not be looked up.", "Use a writer's token.")
    if permission == NO_ACCOUNT:
        fix = f"Correct it; a team is written `@ORG/{login}`. {_ADMIN_MAY}"
        return Result("problem", f"The account `{login}` does not exist.", fix)
    if must_write and permission not in WRITERS:
        fix = f"Give them write permission, or take them off the list. {_ADMIN_MAY}"
        return Result("problem", f"`{login}` has no write permission, so can't approve.", fix)
    return None


def _check_team(client: Client, team: str) -> Result | None:
    use_token = "a token that may read the organisation's members"
    try:
        client.get_outside(team_path(team))
    except ApiError as error:
        if error.status == 404:
            message = f"The team `{team}` does not exist, or this token can't see it."
            return Result("problem", message, f"Correct it, or use {use_token}. {_ADMIN_MAY}")
        if error.status == 403 and not error.rate_limited:
            return Result("unchecked", f"This token can't read `{team}`.", f"Use {use_token}.")
        raise
    return None
