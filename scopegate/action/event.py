"""Read the event that started this run.

A re-run replays the old payload, so facts that can change come from the API instead.
"""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from scopegate.core.errors import CheckError, failure

_QUEUE_BRANCH = re.compile(
    r"refs/heads/gh-readonly-queue/(?P<base>.+)/pr-(?P<number>\d+)-[0-9a-f]+"
)
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class GateEvent(NamedTuple):
    """An event that asks for a verdict on a pull request, which may be in the merge queue."""

    number: int
    commit: str  # the one that the check belongs to
    base_branch: str
    queued: bool = False  # then `commit` is the queue's batch, and not the one to judge


class CommentEvent(NamedTuple):
    number: int
    on_pull: bool
    author: str
    by_bot: bool
    bodies: tuple[str, ...]  # what it says, and what it said before an edit


class IssueEvent(NamedTuple):
    number: int
    edited: bool  # if not, it was closed or reopened
    retitled: bool
    bodies: tuple[str, ...]


class ReviewEvent(NamedTuple):
    """A review, which arrives as the end of the workflow that it started."""

    commit: str
    branch: str | None
    author: str  # of the review, or of its dismissal
    by_bot: bool


RerunEvent = CommentEvent | IssueEvent | ReviewEvent


def read_event(name: str, path: str) -> GateEvent | RerunEvent:
    if name not in _PARSERS:
        fix = f"Run it on these events only: {', '.join(_PARSERS)}."
        raise failure("github_error", f"scopegate cannot judge a `{name}` event.", fix)
    try:
        with open(path, "rb") as file:
            return _PARSERS[name](json.load(file))
    except (OSError, AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"The `{name}` event's payload cannot be read ({type(error).__name__}: {error})."
        raise failure("github_error", cause, "Start a new run of the workflow.") from error


def unidentified_in_queue(cause: str) -> CheckError:
    """Return the error for a merge queue entry that can't be matched to its pull request."""
    return failure(
        "github_error", cause, "Take the pull request out of the queue, and add it again."
    )


def _commit(text: str) -> str:
    if not _COMMIT.fullmatch(text):
        raise ValueError("the head is not a commit id")
    return text


def _pull_request(payload: Any) -> GateEvent:
    pull = payload["pull_request"]
    return GateEvent(int(pull["number"]), _commit(pull["head"]["sha"]), pull["base"]["ref"])


def _merge_group(payload: Any) -> GateEvent:
    group = payload["merge_group"]
    named = _QUEUE_BRANCH.fullmatch(group["head_ref"])
    if not named:
        raise unidentified_in_queue(
            f"The queue's branch {group['head_ref']} names no pull request."
        )
    return GateEvent(int(named["number"]), _commit(group["head_sha"]), named["base"], queued=True)


def _issue_comment(payload: Any) -> CommentEvent:
    issue, comment = payload["issue"], payload["comment"]
    on_pull = bool(issue.get("pull_request"))
    return CommentEvent(
        int(issue["number"]), on_pull, *_account(comment["user"]), _bodies(comment, payload)
    )


def _issues(payload: Any) -> IssueEvent:
    return IssueEvent(
        number=int(payload["issue"]["number"]),
        edited=payload["action"] == "edited",
        retitled="title" in (payload.get("changes") or {}),
        bodies=_bodies(payload["issue"], payload),
    )


def _workflow_run(payload: Any) -> ReviewEvent:
    run = payload["workflow_run"]
    actor = run.get("actor") or payload["sender"]
    return ReviewEvent(run["head_sha"], run["head_branch"], *_account(actor))


def _account(user: Any) -> tuple[str, bool]:
    return (user["login"], user["type"] != "User") if user else ("ghost", False)


def _bodies(post: Any, payload: Any) -> tuple[str, ...]:
    before = (payload.get("changes") or {}).get("body", {}).get("from")
    return tuple(body for body in (post["body"], before) if body)


_PARSERS: dict[str, Callable[[Any], GateEvent | RerunEvent]] = {
    "pull_request_target": _pull_request,
    "pull_request": _pull_request,
    "merge_group": _merge_group,
    "issue_comment": _issue_comment,
    "issues": _issues,
    "workflow_run": _workflow_run,
}
