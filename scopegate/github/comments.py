"""A pull request's comments, and the facts that decide whether one is an approval."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from scopegate.core.comments import COMMAND, Comment
from scopegate.github.client import Client, segment
from scopegate.github.comment_body import MARKER
from scopegate.github.errors import ApiError


class Posted(NamedTuple):
    id: int
    author: str
    body: str
    edited: bool
    by_bot: bool
    via_app: bool

    @classmethod
    def parse(cls, data: dict[str, Any]) -> "Posted":
        user = data["user"] or {"login": "ghost", "type": "User"}  # a deleted account
        return cls(
            id=data["id"],
            author=user["login"],
            body=data.get("body") or "",
            edited=data["updated_at"] != data["created_at"],
            by_bot=user["type"] != "User",
            via_app=bool(data.get("performed_via_github_app")),
        )


def is_report(body: str) -> bool:
    """A report holds the line to paste, and must never be taken for the pasted line."""
    return body.startswith(MARKER)


def list_comments(client: Client, number: int) -> list[Posted]:
    return [Posted.parse(data) for data in client.get_all(f"/issues/{number}/comments")]


def permission_of(client: Client, login: str) -> str | None:
    """GitHub's word for what the account may do here; None if the lookup failed."""
    try:
        answer = client.get(f"/collaborators/{segment(login)}/permission")
    except ApiError as error:
        return "none" if error.status == 404 else None
    return answer.get("permission") if isinstance(answer, dict) else None


def approval_comments(client: Client, comments: Iterable[Posted]) -> tuple[Comment, ...]:
    permission = cache(lambda login: permission_of(client, login))
    return tuple(
        Comment(
            author=comment.author,
            body=comment.body,
            permission="none" if comment.by_bot else permission(comment.author),
            edited=comment.edited,
            by_bot=comment.by_bot,
            via_app=comment.via_app,
        )
        for comment in comments
        if COMMAND in comment.body and not is_report(comment.body)
    )
