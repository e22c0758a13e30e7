"""What started this run. A re-run replays the old payload, so live facts come from the API."""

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
    number: int
    commit: str  # the one that the check belongs to
    base_branch: str
    queued: bool = False  # then `commit` is the queue's batch, and not the one to judge


class CommentEvent(NamedTuple):
    number: int | None  # None on a plain issue
    author: str
    by_bot: bool
    bodies: tuple[str, ...]  # what it says, and what it said before an edit


def read_event(name: str, path: str) -> GateEvent | CommentEvent:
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
    user = comment["user"] or {"login": "ghost", "type": "User"}
    before = payload.get("changes", {}).get("body", {}).get("from")
    return CommentEvent(
        number=int(issue["number"]) if issue.get("pull_request") else None,
        author=user["login"],
        by_bot=user["type"] != "User",
        bodies=tuple(body for body in (comment["body"], before) if body),
    )


_PARSERS: dict[str, Callable[[Any], GateEvent | CommentEvent]] = {
    "pull_request_target": _pull_request,
    "pull_request": _pull_request,
    "merge_group": _merge_group,
    "issue_comment": _issue_comment,
}
