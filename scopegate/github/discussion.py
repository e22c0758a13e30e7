"""What people have written around a pull request: approvals, reviews and posted tasks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, NamedTuple

from scopegate.core.allowances import ALLOW, CommandComment, command_lines
from scopegate.core.comments import COMMAND, Comment
from scopegate.core.contract import Contract
from scopegate.core.errors import CheckError, failure
from scopegate.core.posted import Choice, choose
from scopegate.core.posts import Issue, Post, PostedScope, Postings, Text, Tie
from scopegate.core.reviews import Review
from scopegate.core.roster import Roster
from scopegate.github.client import ApiError, Client
from scopegate.github.comments import is_report, list_comments, permission_of
from scopegate.github.connection import Connection
from scopegate.github.graphql import Listing, ask_repository, login_of
from scopegate.github.pulls import Pull
from scopegate.github.teams import Teams
from scopegate.inputs.links import named_issues
from scopegate.inputs.markdown import own_words
from scopegate.inputs.scope_text import read_scope
from scopegate.inputs.scopes import line_of, scopes_in, unread_in

_NAMED = "named"  # before its number, the alias of an issue that the pull request names
_MOST_NAMED = 1000  # more would pass the size that GitHub allows a query
_EDITS_KEPT = 100  # GitHub drops the oldest edits of a longer history


def _is_no_issue_of_ours(kind: str, path: list[object]) -> bool:
    """A link may lead to a repository that the token cannot see, and a number to no issue."""
    linked = path[-3:-1] == ["closingIssuesReferences", "nodes"]
    if linked:
        return kind in ("FORBIDDEN", "NOT_FOUND")
    return kind == "NOT_FOUND" and len(path) == 2 and str(path[1]).startswith(_NAMED)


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
    "states: [APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED]",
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

    def __init__(
        self,
        client: Client,
        pull: Pull,
        with_tasks: bool,
        ask: Callable[..., Any],
        teams: Teams | None = None,
    ) -> None:
        """`ask` is `ask_repository`, or something that adds its own fields to the query."""
        self._client, self._number = client, pull.number
        self._authors = _AuthorLookup(client, pull.number, teams)
        events = _events(with_tasks)
        fields, beside = f"title lastEditedAt {_PULL_COMMENTS} {_REVIEWS} {events}", ""
        self._ties: dict[int, Tie] = {}
        if with_tasks:
            fields += f" {_CLOSES}"
            # Without the permission, links could come back empty; this field is refused.
            beside = "issues(first: 1) { nodes { id } }"
            repository = client.connection.repository
            named = named_issues(pull.title, pull.description, pull.head_branch, repository)
            self._ties = dict(list(named.items())[:_MOST_NAMED])
            for number in self._ties:
                beside += f" {_NAMED}{number}: issue(number: {number}) {{ {_ISSUE} }}"
        selection = f"nameWithOwner pullRequest(number: {pull.number}) {{ {fields} }} {beside}"
        with well_formed():
            self._repository = ask(client, selection, _is_no_issue_of_ours)
            self._pull = self._repository["pullRequest"]
            self._comments = _PULL_COMMENTS.of(client, self._pull)
            self._events = events.of(client, self._pull)
            self._reviews = _REVIEWS.of(client, self._pull)
        self._issues: dict[Issue, Any] = {}  # once `postings` has read them

    def approvals(self) -> tuple[Comment, ...]:
        with well_formed():
            return tuple(
                self._authors.comment(data, self._number)
                for data in self._comments
                if COMMAND in data["body"] and not is_report(data["body"])
            )

    def reviews(self) -> tuple[Review, ...]:
        """The approvals that stand: each reviewer's last word."""
        with well_formed():
            verdicts = [data for data in self._reviews if data["state"] != "COMMENTED"]
            last = {login_of(data["author"]): data for data in verdicts}
            retargeted = self._latest("BaseRefChangedEvent")
            return tuple(
                Review(
                    comment=self._authors.writer(data["author"])._replace(
                        body="" if data["lastEditedAt"] else own_words(data["body"])
                    ),
                    commit=(data["commit"] or {}).get("oid"),
                    time=data["submittedAt"],
                    before_retarget=data["submittedAt"] <= retargeted,
                )
                for data in last.values()
                if data["state"] == "APPROVED"
            )

    def remarks(self, choice: Choice) -> tuple[CommandComment, ...]:
        """Where `/scopegate allow` may be: the issues first, then the comments and reviews."""
        remarks: list[CommandComment] = []
        with well_formed():
            for issue, data in self._issues.items():
                # Naming an issue must not bring what was allowed there to some other task.
                has_other_task = choice.task and choice.task.issue != issue.number
                is_own = issue.tie == Tie.CLOSES and not has_other_task
                if issue.tie != Tie.MENTIONS:
                    remarks += self._authors.remarks_in(issue, data, for_any_task=is_own)
            for data in filter(_is_remark, self._comments):
                remarks.append(CommandComment(self._authors.comment(data, self._number)))
            for data in filter(_is_remark, self._reviews):
                flaw = "the review was dismissed" if data["state"] == "DISMISSED" else None
                remarks.append(CommandComment(self._authors.said(data), flaw=flaw))
        return tuple(remarks)

    def postings(self) -> Postings:
        with well_formed():
            found = [(self._repository[f"{_NAMED}{n}"], tie) for n, tie in self._ties.items()]
            found += [(data, Tie.CLOSES) for data in _CLOSES.of(self._client, self._pull)]
            ours = {
                data["number"]: (data, tie)  # GitHub's own link comes last, and so counts
                for data, tie in found
                if data and data["repository"]["nameWithOwner"] == self._repository["nameWithOwner"]
            }
            issues = {_issue(data, tie): data for data, tie in ours.values()}
            self._issues = issues
            read = [one for issue in issues.items() for one in self._authors.texts_in(*issue)]
            read += self._authors.comment_texts(self._comments, None)
            return Postings(
                number=self._number,
                title=self._pull["title"],
                issues=tuple(issues),
                posts=tuple(post for _, posts in read for post in posts),
                texts=tuple(text for text, _ in read),
                linked_at=max(self._pull["lastEditedAt"] or "", self._latest("ConnectedEvent")),
            )

    def _latest(self, kind: str) -> str:
        times = (event["createdAt"] for event in self._events if event["__typename"] == kind)
        return str(max(times, default=""))


class _AuthorLookup:
    """Who wrote each text, and what they may do here."""

    def __init__(self, client: Client, number: int, teams: Teams | None) -> None:
        self._client, self._number = client, number
        self._permission = cache(self._look_up)
        self._roster = Roster(is_admin=lambda login: self._permission(login) == "admin")
        if teams:
            self._roster = self._roster._replace(is_in_team=teams.has_member)
        self._listed = cache(lambda number: {one.id: one for one in list_comments(client, number)})
        self._issue_comments: dict[int, list[Any]] = {}

    def _look_up(self, login: str) -> str | None:
        return permission_of(self._client, login)

    def _comments_on(self, issue: Issue, data: Any) -> list[Any]:
        if issue.number not in self._issue_comments:
            self._issue_comments[issue.number] = _ISSUE_COMMENTS.of(self._client, data)
        return self._issue_comments[issue.number]

    def remarks_in(self, issue: Issue, data: Any, for_any_task: bool) -> list[CommandComment]:
        said = [self.said(data)] if _is_remark(data) else []
        comments = filter(_is_remark, self._comments_on(issue, data))
        said += (self.comment(comment, issue.number) for comment in comments)
        only_for = None if for_any_task else f"issue-{issue.number}"
        flaw = None if issue.is_open else "the issue is closed"
        return [CommandComment(comment, issue.number, only_for, flaw) for comment in said]

    def texts_in(self, issue: Issue, data: Any) -> Iterator[tuple[Text, list[Post]]]:
        """The body and each comment that has to do with a scope, with the posts that it holds."""
        stated = read_scope(data["body"])
        scopes = list(scopes_in(stated))
        if scopes or stated.unread:
            edits = sorted(_EDITS.of(self._client, data), key=lambda edit: edit["editedAt"])
            people = [data["author"], *(edit["editor"] for edit in edits)]
            people += [data["editor"]] if data["lastEditedAt"] else []
            text = Text(
                issue,
                is_comment=False,
                writers=partial(self._writers, people),
                has_all_edits=len(edits) < _EDITS_KEPT,
                unread=unread_in(stated),
                passed_over=stated.passed_over,
            )
            posts = [
                Post(text, scope, _held_since(scope, data, edits), line_of(scope, data["body"]))
                for scope in scopes
            ]
            yield text, posts
        yield from self.comment_texts(self._comments_on(issue, data), issue)

    def comment_texts(
        self, comments: list[Any], issue: Issue | None
    ) -> Iterator[tuple[Text, list[Post]]]:
        for data in comments:
            if is_report(data["body"]):
                continue
            stated = read_scope(data["body"])
            text = Text(
                issue,
                is_comment=True,
                writers=partial(self._poster, data, issue.number if issue else self._number),
                unread=unread_in(stated),
                passed_over=stated.passed_over,
            )
            time = data["lastEditedAt"] or data["createdAt"]
            scopes = scopes_in(stated)
            yield text, [Post(text, scope, time, line_of(scope, data["body"])) for scope in scopes]

    def _writers(self, people: list[Any]) -> tuple[Comment, ...]:
        with well_formed():
            return tuple(map(self.writer, people))

    def _poster(self, data: Any, thread: int) -> tuple[Comment, ...]:
        with well_formed():
            return (self.comment(data, thread),)

    def comment(self, data: Any, thread: int) -> Comment:
        listed = self._listed(thread).get(int(data["fullDatabaseId"]))
        # One that REST no longer lists has just been deleted.
        return self.said(data)._replace(via_app=listed is None or listed.via_app)

    def said(self, data: Any) -> Comment:
        return self.writer(data["author"])._replace(
            body=own_words(data["body"]), edited=data["lastEditedAt"] is not None
        )

    def writer(self, who: Any) -> Comment:
        is_user = who is not None and who["__typename"] == "User"
        permission = self._permission(who["login"]) if is_user else "none"
        by_bot = who is not None and who["__typename"] == "Bot"
        return Comment(login_of(who), "", permission, by_bot=by_bot, roster=self._roster)


class _DraftAuthorLookup(_AuthorLookup):
    """For a draft, which vouches for nothing. GitHub tells permissions only to who can push."""

    has_guessed = False

    def _look_up(self, login: str) -> str:
        permission = super()._look_up(login)
        if permission is not None:
            return permission
        self.has_guessed = True
        comments = self._listed(self._number).values()
        is_outsider = any(one.by_outsider for one in comments if one.author == login)
        return "read" if is_outsider else "write"


class IssueReading(NamedTuple):
    choice: Choice
    remarks: list[CommandComment]
    knows_permissions: bool  # if not, `choice` rests on a guess at who has write permission


def read_issue(connection: Connection, number: int, policy: Contract | None) -> IssueReading:
    """What an issue says of its task, before there is a pull request."""
    client = Client(connection)
    authors = _DraftAuthorLookup(client, number, Teams(connection))
    try:
        with well_formed():
            data = ask_repository(client, f"issue(number: {number}) {{ {_ISSUE} }}")["issue"]
            issue = _issue(data, Tie.CLOSES)
            read = list(authors.texts_in(issue, data))
            remarks = authors.remarks_in(issue, data, for_any_task=True)
    except ApiError as error:
        fix = "Check the issue's number, and that the token may read this repository's issues."
        raise failure("github_error", error.problems[0].cause, fix) from error
    posts = tuple(post for _, posts in read for post in posts)
    postings = Postings(number, issue.title, (issue,), posts, tuple(text for text, _ in read))
    choice = choose(postings, policy, change_author=None)
    return IssueReading(choice, remarks, knows_permissions=not authors.has_guessed)


def _is_remark(data: Any) -> bool:
    body = data["body"]
    if is_report(body) or "/scopegate" not in body.lower():
        return False
    return ALLOW in body or bool(command_lines(own_words(body)))


def _held_since(scope: PostedScope, issue: Any, edits: list[Any]) -> str:
    """When an issue's body came to state this scope.

    An edit that leaves it alone must not make it newer than a later comment, and nor must
    deleting a revision's text, which any writer can do.
    """
    time = issue["lastEditedAt"] or issue["createdAt"]
    for edit in reversed(edits):
        if edit["diff"] is not None and scope not in scopes_in(read_scope(edit["diff"])):
            break
        time = edit["editedAt"]
    return str(time)


def _issue(data: Any, tie: Tie) -> Issue:
    return Issue(data["number"], data["title"], data["state"] == "OPEN", tie)


def needing(permission: str, what: str, error: CheckError) -> CheckError:
    fix = f"Check that the job has `{permission}`, then run it again."
    return failure("github_error", f"{what} {error.problems[0].cause}", fix)


@contextmanager
def well_formed() -> Iterator[None]:
    """Turn a slip over the shape of an answer into an `ApiError`."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ApiError(f"GitHub's answer to a query is incomplete ({error}).") from error
