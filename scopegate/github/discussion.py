"""What people have written around a pull request: approvals, reviews and posted tasks."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from scopegate.core.comments import COMMAND, Comment
from scopegate.core.contract import Contract
from scopegate.core.errors import CheckError, failure
from scopegate.core.posted import Choice, Issue, Post, Postings, choose
from scopegate.core.reviews import Review
from scopegate.github.client import ApiError, Client
from scopegate.github.comments import is_report, list_comments, permission_of
from scopegate.github.connection import Connection
from scopegate.github.graphql import Listing, ask_repository
from scopegate.github.pulls import Pull, issue_in_branch
from scopegate.inputs.markdown import own_words, task_blocks

_NO_SUCH_ISSUE = ("NOT_FOUND", ["issue"])


def _is_no_issue_of_ours(kind: str, path: list[object]) -> bool:
    """A link may lead to a repository that the token cannot see, and a branch to no issue."""
    linked = path[-3:-1] == ["closingIssuesReferences", "nodes"]
    return kind in ("FORBIDDEN", "NOT_FOUND") if linked else (kind, path[-1:]) == _NO_SUCH_ISSUE


_WHO = "{ __typename login }"
_TEXT = f"author {_WHO} body createdAt lastEditedAt"
_PULL_COMMENTS = Listing("PullRequest", "comments", f"fullDatabaseId {_TEXT}")
_ISSUE_COMMENTS = _PULL_COMMENTS._replace(owner="Issue")
_EDITS = Listing("Issue", "userContentEdits", f"editor {_WHO} editedAt diff")
_ISSUE = (
    f"number title state repository {{ nameWithOwner }} {_TEXT} editor {_WHO}"
    f" {_EDITS} {_ISSUE_COMMENTS}"
)
_CLOSES = Listing("PullRequest", "closingIssuesReferences", _ISSUE, "", 10, _is_no_issue_of_ours)
_REVIEWS = Listing(
    "PullRequest",
    "reviews",
    f"{_TEXT} state submittedAt commit {{ oid }}",
    "states: [APPROVED, CHANGES_REQUESTED, DISMISSED]",
)


def _events(with_tasks: bool) -> Listing:
    kinds = {
        "BASE_REF_CHANGED_EVENT": "BaseRefChangedEvent { createdAt }",
        "CONNECTED_EVENT": "ConnectedEvent { createdAt }",
    }
    names = list(kinds)[: None if with_tasks else 1]
    nodes = " ".join(f"... on {kinds[name]}" for name in names)
    return Listing(
        "PullRequest",
        "timelineItems",
        f"__typename {nodes}",
        f"itemTypes: [{', '.join(names)}]",
        20,
    )


class Discussion:
    """One query reads it all. REST adds only what GraphQL leaves out, where it matters."""

    def __init__(self, client: Client, pull: Pull, with_tasks: bool) -> None:
        self._client, self._number = client, pull.number
        self._voices = _Voices(client, pull.number)
        events = _events(with_tasks)
        fields, beside = f"title lastEditedAt {_PULL_COMMENTS} {_REVIEWS} {events}", ""
        if with_tasks:
            fields += f" {_CLOSES}"
            # Without the permission, links could come back empty; this field is refused.
            beside = "issues(first: 1) { nodes { id } }"
            if number := issue_in_branch(pull.head_branch):
                beside += f" issue(number: {number}) {{ {_ISSUE} }}"
        selection = f"nameWithOwner pullRequest(number: {pull.number}) {{ {fields} }} {beside}"
        with well_formed():
            self._repository = ask_repository(client, selection, _is_no_issue_of_ours)
            self._pull = self._repository["pullRequest"]
            self._comments = _PULL_COMMENTS.of(client, self._pull)
            self._events = events.of(client, self._pull)

    def approvals(self) -> tuple[Comment, ...]:
        with well_formed():
            return tuple(
                self._voices.comment(data, self._number)
                for data in self._comments
                if COMMAND in data["body"] and not is_report(data["body"])
            )

    def reviews(self) -> tuple[Review, ...]:
        """The approvals that stand: each reviewer's last word."""
        with well_formed():
            last = {_login(data["author"]): data for data in _REVIEWS.of(self._client, self._pull)}
            retargeted = self._latest("BaseRefChangedEvent")
            return tuple(
                Review(
                    comment=self._voices.writer(data["author"])._replace(
                        body="" if data["lastEditedAt"] else own_words(data["body"])
                    ),
                    commit=(data["commit"] or {}).get("oid"),
                    time=data["submittedAt"],
                    before_retarget=data["submittedAt"] <= retargeted,
                )
                for data in last.values()
                if data["state"] == "APPROVED"
            )

    def postings(self) -> Postings:
        with well_formed():
            linked = [*_CLOSES.of(self._client, self._pull), self._repository.get("issue")]
            issues = {
                _issue(data): data
                for data in filter(None, linked)
                if data["repository"]["nameWithOwner"] == self._repository["nameWithOwner"]
            }
            posts = [post for issue in issues.items() for post in self._voices.posts_in(*issue)]
            posts += self._voices.posted_comments(self._comments, None)
            return Postings(
                number=self._number,
                title=self._pull["title"],
                issues=tuple(issues),
                posts=tuple(posts),
                linked_at=max(self._pull["lastEditedAt"] or "", self._latest("ConnectedEvent")),
            )

    def _latest(self, kind: str) -> str:
        times = (event["createdAt"] for event in self._events if event["__typename"] == kind)
        return str(max(times, default=""))


class _Voices:
    """Who wrote each text, and what they may do here."""

    def __init__(self, client: Client, number: int) -> None:
        self._client, self._number = client, number
        self._permission = cache(lambda login: permission_of(client, login))
        self._through_apps = cache(
            lambda number: {one.id: one.via_app for one in list_comments(client, number)}
        )

    def posts_in(self, issue: Issue, data: Any) -> Iterator[Post]:
        if blocks := task_blocks(data["body"]):
            edits = sorted(_EDITS.of(self._client, data), key=lambda edit: edit["editedAt"])
            # An edit that leaves the block alone must not make it newer than a later comment,
            # and nor must deleting a revision's text, which any writer can do.
            time = data["lastEditedAt"] or data["createdAt"]
            for edit in reversed(edits):
                if edit["diff"] is not None and task_blocks(edit["diff"]) != blocks:
                    break
                time = edit["editedAt"]
            people = [data["author"], *(edit["editor"] for edit in edits)]
            people += [data["editor"]] if data["lastEditedAt"] else []
            yield Post(issue, blocks, time, partial(self._writers, people), is_comment=False)
        yield from self.posted_comments(_ISSUE_COMMENTS.of(self._client, data), issue)

    def posted_comments(self, comments: list[Any], issue: Issue | None) -> Iterator[Post]:
        for data in comments:
            if not is_report(data["body"]) and (blocks := task_blocks(data["body"])):
                writers = partial(self._poster, data, issue.number if issue else self._number)
                time = data["lastEditedAt"] or data["createdAt"]
                yield Post(issue, blocks, time, writers, is_comment=True)

    def _writers(self, people: list[Any]) -> tuple[Comment, ...]:
        with well_formed():
            return tuple(map(self.writer, people))

    def _poster(self, data: Any, thread: int) -> tuple[Comment, ...]:
        with well_formed():
            return (self.comment(data, thread),)

    def comment(self, data: Any, thread: int) -> Comment:
        return self.writer(data["author"])._replace(
            body=own_words(data["body"]),
            edited=data["lastEditedAt"] is not None,
            # One that REST no longer lists has just been deleted.
            via_app=self._through_apps(thread).get(int(data["fullDatabaseId"]), True),
        )

    def writer(self, who: Any) -> Comment:
        is_user = who is not None and who["__typename"] == "User"
        permission = self._permission(who["login"]) if is_user else "none"
        by_bot = who is not None and who["__typename"] == "Bot"
        return Comment(_login(who), "", permission, by_bot=by_bot)


def task_in_issue(connection: Connection, number: int, policy: Contract | None) -> Choice:
    """Before there is a pull request."""
    client = Client(connection)
    try:
        with well_formed():
            data = ask_repository(client, f"issue(number: {number}) {{ {_ISSUE} }}")["issue"]
            issue = _issue(data)
            posts = tuple(_Voices(client, number).posts_in(issue, data))
    except ApiError as error:
        fix = "Check the issue's number, and that the token may read this repository's issues."
        raise failure("github_error", error.problems[0].cause, fix) from error
    return choose(Postings(number, issue.title, (issue,), posts), policy, change_author=None)


def _issue(data: Any) -> Issue:
    return Issue(data["number"], data["title"], data["state"] == "OPEN")


def needing(permission: str, what: str, error: CheckError) -> CheckError:
    fix = f"Check that the job has `{permission}`, then run it again."
    return failure("github_error", f"{what} {error.problems[0].cause}", fix)


def _login(who: Any) -> str:
    if who is None:
        return "ghost"  # a deleted account
    return f"{who['login']}[bot]" if who["__typename"] == "Bot" else str(who["login"])


@contextmanager
def well_formed() -> Iterator[None]:
    """Turn a slip over the shape of an answer into an `ApiError`."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ApiError(f"GitHub's answer to a query is incomplete ({error}).") from error
