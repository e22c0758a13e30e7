"""Comments through REST, and the one that holds the report."""

import re
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from scopegate.github.client import ApiError, Client, segment

_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")


class Listed(NamedTuple):
    id: int
    author: str
    body: str
    via_app: bool
    by_outsider: bool = False  # as far as GitHub shows this reader

    @classmethod
    def parse(cls, data: dict[str, Any]) -> "Listed":
        user = data["user"] or {"login": "ghost"}  # a deleted account
        return cls(
            id=data["id"],
            author=user["login"],
            body=data.get("body") or "",
            via_app=bool(data.get("performed_via_github_app")),
            by_outsider=data.get("author_association") not in (None, *_INSIDERS),
        )


def is_report(body: str) -> bool:
    """A report holds the line to paste, and must never be taken for the pasted line."""
    return body.startswith(MARKER)


def list_comments(client: Client, number: int) -> list[Listed]:
    return [Listed.parse(data) for data in client.get_all(f"/issues/{number}/comments")]


def permission_of(client: Client, login: str) -> str | None:
    """GitHub's word for what the account may do here; None if the lookup failed."""
    try:
        answer = client.get(f"/collaborators/{segment(login)}/permission")
    except ApiError as error:
        # Any other 404 is a failure: taken for an outsider, a maintainer would lose their task.
        return "none" if "is not a user" in error.problems[0].cause else None
    return answer.get("permission") if isinstance(answer, dict) else None


MARKER = "<!-- scopegate report -->"
REPORT_BYTES = 30_000  # two reports must fit in GitHub's 65,536 characters

_FOLD = "\n<!-- scopegate first blocked -->\n"
_BODY = re.compile(
    re.escape(MARKER)
    + r"\n<!-- (?P<state>\w+) -->\n\n(?P<report>.*)"
    + r"\n\n<sub>Commit (?P<commit>[0-9a-f]+), (?P<time>[0-9 :-]+ UTC)</sub>\s*",
    re.DOTALL,
)


def compose(report: str, state: str, commit: str, now: datetime, previous: str = "") -> str:
    """The new body, or `previous` itself where that already says the same."""
    # A file name can hold one of our markers. Removing it would break the code span around it.
    report = report.strip().replace("<!-- scopegate ", "<!--  scopegate ")
    latest, _, first_blocked = previous.replace("\r\n", "\n").partition(_FOLD)
    old = _BODY.fullmatch(latest)
    if old and (old["state"], old["commit"], old["report"]) == (state, commit, report):
        return previous
    if old and old["state"] == "blocked" and not first_blocked:
        title = f"First blocked report: commit {old['commit']}, {old['time']}"
        first_blocked = f"<details><summary>{title}</summary>\n\n{old['report']}\n\n</details>"
    footer = f"<sub>Commit {commit}, {now.astimezone(UTC):%Y-%m-%d %H:%M} UTC</sub>"
    body = f"{MARKER}\n<!-- {state} -->\n\n{report}\n\n{footer}\n"
    # Writers can edit the comment, and a kept part that has grown would get every update refused.
    if first_blocked and len(first_blocked.encode()) <= REPORT_BYTES + 1000:
        return body + _FOLD + first_blocked
    return body


_WORKFLOW_LOGIN = "github-actions[bot]"


def keep_comment(
    client: Client, number: int, compose: Callable[[str], str], may_create: bool
) -> None:
    """`compose` makes the new body from the old one, or from "" for a first comment."""
    own = _list_own(client, number)
    if not own and may_create:
        own = _create(client, number, compose(""))
    if not own:
        return
    oldest, *doubles = own
    body = compose(oldest.body)
    if body != oldest.body:
        client.write("PATCH", f"/issues/comments/{oldest.id}", {"body": body})
    for double in doubles:  # left by runs that raced each other
        client.write("DELETE", f"/issues/comments/{double.id}")


def _create(client: Client, number: int, body: str) -> list[Listed]:
    """Post the comment. After any trouble, return ours as GitHub now lists them."""
    path = f"/issues/{number}/comments"
    try:
        client.write("POST", path, {"body": body})
        return []
    except ApiError as error:
        if error.refused:
            raise
    # The answer was lost, but the comment may have been made, even a moment from now.
    time.sleep(client.connection.pause)
    if own := _list_own(client, number):
        return own
    client.write("POST", path, {"body": body})
    return _list_own(client, number)


def _list_own(client: Client, number: int) -> list[Listed]:
    """Anyone can copy the marker, so the author must match too."""
    marked = [comment for comment in list_comments(client, number) if is_report(comment.body)]
    by_workflow = [comment for comment in marked if comment.author == _WORKFLOW_LOGIN]
    if by_workflow or not marked:
        return by_workflow
    login = client.own_login()
    return [comment for comment in marked if comment.author == login]
