"""Keep exactly one scopegate comment on a pull request."""

import time
from collections.abc import Callable

from scopegate.github.client import Client
from scopegate.github.comments import Posted, is_report, list_comments
from scopegate.github.errors import ApiError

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


def _create(client: Client, number: int, body: str) -> list[Posted]:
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


def _list_own(client: Client, number: int) -> list[Posted]:
    """Anyone can copy the marker, so the author must match too."""
    marked = [comment for comment in list_comments(client, number) if is_report(comment.body)]
    by_workflow = [comment for comment in marked if comment.author == _WORKFLOW_LOGIN]
    if by_workflow or not marked:
        return by_workflow
    login = client.own_login()
    return [comment for comment in marked if comment.author == login]
