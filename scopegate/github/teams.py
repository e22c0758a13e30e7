"""Who is in an organisation's teams. A workflow's own token can't read that."""

from functools import cache

from scopegate.core.errors import trace
from scopegate.core.roster import TeamUnreadError
from scopegate.github.client import ApiError, Client, segment
from scopegate.github.connection import Connection

_CHECK_TOKEN = (
    "check the team's name, and that `members-token` is valid and may read the organisation's"
    " members"
)


def team_path(team: str) -> str:
    """Return the API's path for a team that is written as `@organisation/team`."""
    organisation, slug = map(segment, team.removeprefix("@").split("/"))
    return f"/orgs/{organisation}/teams/{slug}"


class Teams:
    """Looks up team membership, asking each question once. Its token is used for nothing else."""

    def __init__(self, connection: Connection) -> None:
        self._client = Client(connection)
        self._read = cache(self._ask)

    def has_member(self, team: str, login: str) -> bool:
        """Return whether the account is in the team, or raise `TeamUnreadError`.

        A child team's members count, and someone who is only invited does not.
        """
        path = team_path(team)
        # The team comes first: a token that can't see it gets the same 404 as a non-member.
        answer = self._read(path)
        if not isinstance(answer, ApiError):
            answer = self._read(f"{path}/memberships/{segment(login)}")
            if not isinstance(answer, ApiError):
                return isinstance(answer, dict) and answer.get("state") == "active"
            if answer.status == 404:
                return False
        is_refused = answer.refused and not answer.rate_limited
        raise TeamUnreadError(_CHECK_TOKEN if is_refused else "run the job again")

    def _ask(self, path: str) -> object:
        """Return GitHub's answer, or the `ApiError`, so that a failure is remembered too."""
        try:
            return self._client.get_outside(path)
        except ApiError as error:
            trace(error.problems[0].cause)
            return error
