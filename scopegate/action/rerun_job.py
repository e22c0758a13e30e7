"""The job that gives no verdict, and only has the gate job run again."""

import posixpath

from scopegate.action.event import CommentEvent
from scopegate.action.settings import Settings
from scopegate.core.errors import failure
from scopegate.github.client import Client
from scopegate.github.comments import (
    permission_of,
)
from scopegate.github.pulls import read_pull
from scopegate.github.rerun import rerun_gate


def answer_comment(event: CommentEvent, settings: Settings) -> str:
    """Gives no verdict, and only has the gate job run again. Returns a line for the log."""
    client, workflow = Client(settings.connection), settings.workflow
    if event.number is None:
        return "Nothing to do: the comment is not on a pull request."
    if event.by_bot or not any(map(_is_command, event.bodies)):
        return "Nothing to do: the comment is not a person's `/scopegate` command."
    # Where the lookup fails, run the gate: it decides for itself, and a withdrawn approval
    # must not keep its green check.
    if permission_of(client, event.author) in ("read", "none"):
        return f"Nothing to do: {event.author} has no write permission."
    pull = read_pull(client, event.number)
    if not pull.is_open:
        return "Nothing to do: the pull request is closed."
    if workflow is None:
        cause = "GITHUB_WORKFLOW_REF names no workflow of this repository."
        raise failure("github_error", cause, "Put the comment job in the gate's own workflow.")
    if rerun_gate(client, posixpath.basename(workflow), pull):
        return f"The gate job of pull request {pull.number} will run again."
    return f"A gate job of pull request {pull.number} is starting, and will read the comment."


def _is_command(body: str) -> bool:
    return body.lstrip().startswith("/scopegate")
