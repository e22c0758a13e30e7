"""What only GitHub knows of people: who is an admin, and who is in which team."""

from collections.abc import Callable
from typing import NamedTuple

NEEDS_TOKEN = "give the action a `members-token` that may read the organisation's members"


class TeamUnreadError(Exception):
    """A team's members are not known. The text is the fix, in scopegate's own words."""


def _no_teams(_team: str, _login: str) -> bool:
    raise TeamUnreadError(NEEDS_TOKEN)


class Roster(NamedTuple):
    """Two questions that can be put to GitHub about a person.

    Asking may cost a call, so it is asked only about those who try to approve.
    """

    is_admin: Callable[[str], bool] = lambda _login: False
    is_in_team: Callable[[str, str], bool] = _no_teams  # given `@org/team` and a login


NO_ROSTER = Roster()
