"""Who an `approvers` list stands for, and whether a person is one of them.

A list's entries are alternatives. Each is a login, `@org/team`, `CODEOWNERS` or `ADMIN`, or two of
those joined by `BOTH`, which one person must satisfy together.
"""

from collections.abc import Iterable
from itertools import product

from scopegate.core.comments import CALLER, STARTED, Approval, Comment
from scopegate.core.contract import CODEOWNERS, Contract
from scopegate.core.report import Report
from scopegate.core.roster import Roster, TeamUnreadError

Approvers = tuple[str, ...] | None  # None: any writer

ADMIN = "an admin"
BOTH = " & "
_REPAIR = "an admin can approve a pull request that changes only `approvers`"


def is_team(name: str) -> bool:
    return name.startswith("@")


def is_login(name: str) -> bool:
    return not is_team(name) and name not in (CODEOWNERS, ADMIN)


def teams_in(approvers: Approvers) -> list[str]:
    """Return the teams that a list of approvers names."""
    return [name for entry in approvers or () for name in entry.split(BOTH) if is_team(name)]


def lists_for(policy: Contract | None, own: Approvers) -> list[tuple[str, ...]]:
    """Return the lists that an approver must all be on: a finding's own, or else the policy's."""
    lists = [own]
    if own is None and policy:
        lists = [policy.approvers, policy.shared_approvers]
    return [entries for entries in lists if entries is not None]


def approvers_for(
    policy: Contract | None, own: Approvers = None, owners: tuple[str, ...] = ()
) -> Approvers:
    """Return one list of who may approve, with `owners` in the place of `CODEOWNERS`."""
    lists = [_with_owners(entries, owners) for entries in lists_for(policy, own)]
    if not lists:
        return None
    together = (tuple(dict.fromkeys(names)) for names in product(*lists))
    possible = (names for names in together if sum(map(is_login, names)) <= 1)
    return tuple(dict.fromkeys(BOTH.join(names) for names in possible))


def _with_owners(entries: tuple[str, ...], owners: tuple[str, ...]) -> tuple[str, ...]:
    if CODEOWNERS not in entries:
        return entries
    others = tuple(entry for entry in entries if entry != CODEOWNERS)
    return owners + others or (ADMIN,)


def awaits_a_team(report: Report) -> bool:
    """Return whether a team could give an approval that is still needed."""
    needs = report.approvals_needed
    return any(teams_in(approvers_for(report.policy, need.approvers)) for need in needs)


def unlisted(
    written: Approval | Comment, policy: Contract | None, own: Approvers = None
) -> str | None:
    """Return why the writer is not among those who may approve, or None if they are.

    `own` is a finding's own list of approvers, which replaces the policy's.
    """
    login = written.by if isinstance(written, Approval) else written.author
    approvers = approvers_for(policy, own)
    if approvers is None or login in (CALLER, STARTED):
        return None
    why = "its author is not in `approvers`"
    if approvers == (ADMIN,):
        why = "this has no code owner, and its author is not an admin"
    elif own is not None:
        why += " for this"
    is_unread = False
    # Teams come last, as each costs a request.
    for entry in sorted(approvers, key=lambda entry: "@" in entry):
        try:
            if _is_all_of(login, entry.split(BOTH), written.roster):
                return None
        except TeamUnreadError as error:
            why = str(error)
            is_unread = True
    if isinstance(written, Approval) and not is_unread and written.roster.is_admin(login):
        return f"{why}; if that list is wrong, {_REPAIR}"
    return why


def _is_all_of(login: str, names: Iterable[str], roster: Roster) -> bool:
    return all(_matches(login, name, roster) for name in sorted(names, key=is_team))


def _matches(login: str, name: str, roster: Roster) -> bool:
    if name == ADMIN:
        return roster.is_admin(login)
    if not is_team(name):
        return login.lower() == name
    try:
        return roster.is_in_team(name, login)
    except TeamUnreadError as error:
        raise TeamUnreadError(f"the team `{name}` could not be read; {error}") from error
