"""List a thread's comments, and create or update the one that holds the report."""

import re
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from scopegate.core.pull_record import PullRecord, UnreadableRecordError, decode, encode
from scopegate.github.client import ApiError, Client, segment
from scopegate.github.graphql import ACCOUNT, EDITS_KEPT, PagedList, ask_repository, login_of

NO_ACCOUNT = "no account"  # the permission of a login that nobody has
_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")


class ListedComment(NamedTuple):
    """A comment as GitHub lists it."""

    id: int
    author: str
    body: str
    via_app: bool
    by_outsider: bool = False  # as far as GitHub shows this reader
    is_altered: bool | None = None  # someone else edited it last; REST does not tell

    @classmethod
    def parse(cls, data: dict[str, Any]) -> "ListedComment":
        user = data["user"] or {"login": "ghost"}  # a deleted account
        return cls(
            id=data["id"],
            author=user["login"],
            body=data.get("body") or "",
            via_app=bool(data.get("performed_via_github_app")),
            by_outsider=data.get("author_association") not in (None, *_INSIDERS),
        )


def is_report(body: str) -> bool:
    """Return whether a comment is a scopegate report.

    A report quotes the line that approves, and must never be taken for that approval.
    """
    return body.startswith(MARKER)


def list_comments(client: Client, number: int) -> list[ListedComment]:
    """Return every comment on an issue or pull request, through REST."""
    return [ListedComment.parse(data) for data in client.get_all(f"/issues/{number}/comments")]


def permission_of(client: Client, login: str) -> str | None:
    """Return GitHub's word for what the account may do here, or None if the lookup failed."""
    try:
        answer = client.get(f"/collaborators/{segment(login)}/permission")
    except ApiError as error:
        # Any other 404 is a failure: taken for an outsider, a maintainer would lose their task.
        return NO_ACCOUNT if "is not a user" in error.problems[0].cause else None
    return answer.get("permission") if isinstance(answer, dict) else None


MARKER = "<!-- scopegate report -->"
WORKFLOW_LOGIN = "github-actions[bot]"
REPORT_BYTES = 24_000  # two reports and the record must fit in a comment

_COMMENT_BYTES = 65_536
_RECORD = "<!-- scopegate record "
_FOLD = "\n<!-- scopegate first blocked -->\n"
_BODY = re.compile(
    re.escape(MARKER)
    + r"\n<!-- (?P<state>\w+) -->\n(?:(?P<record><!-- scopegate record .*?)\n)?\n(?P<report>.*)"
    + r"\n\n<sub>Commit (?P<commit>[0-9a-f]+), (?P<time>[0-9 :-]+ UTC)</sub>\s*",
    re.DOTALL,
)


def read_record(body: str) -> PullRecord | None:
    """Return the record in a report's comment, if any. Raises `UnreadableRecordError`.

    Only the third line can hold it, and no text of a user's comes before that.
    """
    lines = body.replace("\r\n", "\n").split("\n", 3)
    if lines[0] != MARKER or len(lines) < 3 or not lines[2].startswith(_RECORD):
        return None
    return decode(lines[2])


class PreviousComment(NamedTuple):
    """The report's comment as an earlier run left it."""

    body: str = ""  # empty: there is none
    is_altered: bool | None = False  # someone else edited it last; None: GitHub did not say
    is_cleared: bool = False  # its whole history was read, and nobody else ever edited it

    def record(self) -> PullRecord:
        """Return the record to add this run to.

        If the old one can't be trusted, the result is a new record that notes the gap.
        """
        if self.is_altered:
            return PullRecord(gap="edited")
        try:
            record = read_record(self.body)
        except UnreadableRecordError:
            record = None
        if record is None:
            record = PullRecord(gap="older" if self.body else None)
        if self.is_altered is None:
            return record._replace(unverified=True)
        if self.is_cleared:
            return record._replace(unverified=False)
        return record


def compose(report: str, record: PullRecord, now: datetime, previous: str = "") -> str:
    """Return the comment's new body, or `previous` itself if that already says the same.

    The first report that blocked is kept, folded, below the latest one.
    """
    # A file name can hold one of our markers. Removing it would break the code span around it.
    report = report.strip().replace("<!-- scopegate ", "<!--  scopegate ")
    latest, _, first_blocked = previous.replace("\r\n", "\n").partition(_FOLD)
    old = _BODY.fullmatch(latest)
    state = record.state
    commit = record.commit
    record_line = encode(record)
    if old and old.group("record", "commit", "report") == (record_line, commit, report):
        return previous
    has_changed = old and old.group("state", "commit", "report") != (state, commit, report)
    if old and has_changed and old["state"] == "blocked" and not first_blocked:
        title = f"First blocked report: commit {old['commit']}, {old['time']}"
        first_blocked = f"<details><summary>{title}</summary>\n\n{old['report']}\n\n</details>"
    footer = f"<sub>Commit {commit}, {now.astimezone(UTC):%Y-%m-%d %H:%M} UTC</sub>"
    body = f"{MARKER}\n<!-- {state} -->\n{record_line}\n\n{report}\n\n{footer}\n"
    # Writers can edit the comment, and a kept part that has grown would get every update refused.
    if first_blocked and len((body + _FOLD + first_blocked).encode()) <= _COMMENT_BYTES:
        return body + _FOLD + first_blocked
    return body


def update_report_comment(
    client: Client, number: int, compose: Callable[[PreviousComment], str], may_create: bool
) -> None:
    """Create or update the report's comment, and delete any duplicates of it.

    `compose` makes the new body from the old one.
    """
    own = _list_own(client, number)
    if not own and may_create:
        own = _create(client, number, compose(PreviousComment()))
    if not own:
        return
    oldest, *duplicates = own
    previous = _previous(client, number, oldest)
    body = compose(previous)
    if body != previous.body or previous.is_altered:
        client.write("PATCH", f"/issues/comments/{oldest.id}", {"body": body})
    for duplicate in duplicates:  # left by runs that raced each other
        client.write("DELETE", f"/issues/comments/{duplicate.id}")


def _previous(client: Client, number: int, comment: ListedComment) -> PreviousComment:
    """Settle an unverified record from the comment's history, which outlasts the gate's writes."""
    previous = PreviousComment(comment.body, comment.is_altered)
    if comment.is_altered is not False or not previous.record().unverified:
        return previous
    editors = _all_editors(client, number, comment.id)
    if not editors:
        return previous
    if editors == {comment.author}:
        return previous._replace(is_cleared=True)
    return previous._replace(is_altered=True)


def _create(client: Client, number: int, body: str) -> list[ListedComment]:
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
    own = _list_own(client, number)
    if own:
        return own
    client.write("POST", path, {"body": body})
    return _list_own(client, number)


def _list_own(client: Client, number: int) -> list[ListedComment]:
    """Return the reports that this gate posted, oldest first.

    Anyone can copy the marker, so the author must match too.
    """
    marked = [comment for comment in _with_editors(client, number) if is_report(comment.body)]
    by_workflow = [comment for comment in marked if comment.author == WORKFLOW_LOGIN]
    if by_workflow or not marked:
        return by_workflow
    login = client.own_login()
    return [comment for comment in marked if comment.author == login]


_COMMENTS = PagedList(
    "PullRequest", "comments", f"fullDatabaseId body lastEditedAt author {ACCOUNT} editor {ACCOUNT}"
)


def _with_editors(client: Client, number: int) -> list[ListedComment]:
    """List the comments, noting which were last edited by someone other than their author.

    Each body comes in one answer with its last editor, so no edit can come between them.
    """
    try:
        pull = ask_repository(client, f"pullRequest(number: {number}) {{ {_COMMENTS} }}")
        return [
            ListedComment(
                id=int(data["fullDatabaseId"]),
                author=login_of(data["author"]),
                body=data["body"],
                via_app=False,
                is_altered=bool(data["lastEditedAt"]) and data["editor"] != data["author"],
            )
            for data in _COMMENTS.read_all(client, pull["pullRequest"])
        ]
    except (ApiError, LookupError, TypeError):  # the comment must still show the verdict
        return list_comments(client, number)


_HISTORIES = PagedList(
    "PullRequest",
    "comments",
    f"fullDatabaseId userContentEdits(first: {EDITS_KEPT})"
    f" {{ totalCount nodes {{ editor {ACCOUNT} }} }}",
)


def _all_editors(client: Client, number: int, comment_id: int) -> set[str] | None:
    """Return everyone who ever edited the comment; None unless GitHub gives its whole history."""
    try:
        pull = ask_repository(client, f"pullRequest(number: {number}) {{ {_HISTORIES} }}")
        comments = _HISTORIES.read_all(client, pull["pullRequest"])
        histories = {int(data["fullDatabaseId"]): data["userContentEdits"] for data in comments}
        edits = histories[comment_id]["nodes"]
        count = histories[comment_id]["totalCount"]
        if count >= EDITS_KEPT or count != len(edits):
            return None
        return {login_of(edit["editor"]) for edit in edits}
    except (ApiError, LookupError, TypeError):  # a later run asks again
        return None
