"""What people have written around a pull request: approvals, reviews and posted tasks."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from scopegate.core.allowances import ALLOW, CommandComment, command_lines
from scopegate.core.comments import COMMAND, Comment, digests_in
from scopegate.core.contract import Contract
from scopegate.core.errors import CheckError, failure
from scopegate.core.posted import Choice, choose
from scopegate.core.posts import Issue, Post, PostedScope, Postings, Text, Tie
from scopegate.core.report import IgnoredApproval
from scopegate.core.reviews import Review
from scopegate.core.roster import Roster
from scopegate.core.stated import UnreadScope
from scopegate.github.client import ApiError, Client
from scopegate.github.comments import is_report, list_comments, permission_of
from scopegate.github.connection import Connection
from scopegate.github.graphql import (
    ACCOUNT,
    EDITS_KEPT,
    PagedList,
    ask_repository,
    checking_shape,
    login_of,
)
from scopegate.github.pulls import Pull
from scopegate.github.teams import Teams
from scopegate.inputs.links import named_issues
from scopegate.inputs.markdown import own_words
from scopegate.inputs.scope_text import read_scope
from scopegate.inputs.scopes import line_of, scopes_in, unread_in

_NAMED = "named"  # before its number, the alias of an issue that the pull request names
_MOST_NAMED = 1000  # more would pass the size that GitHub allows a query


def _is_no_issue_of_ours(kind: str, path: list[object]) -> bool:
    """Return whether a query's error only means that some issue can't be read.

    A link may lead to a repository that the token cannot see, and a number to no issue.
    """
    linked = path[-3:-1] == ["closingIssuesReferences", "nodes"]
    if linked:
        return kind in ("FORBIDDEN", "NOT_FOUND")
    return kind == "NOT_FOUND" and len(path) == 2 and str(path[1]).startswith(_NAMED)


_TEXT = f"author {ACCOUNT} body createdAt lastEditedAt"
_PULL_COMMENTS = PagedList("PullRequest", "comments", f"fullDatabaseId {_TEXT}")
_ISSUE_COMMENTS = _PULL_COMMENTS._replace(owner="Issue")
_EDITS = PagedList("Issue", "userContentEdits", f"editor {ACCOUNT} editedAt diff")
_ISSUE = (
    f"number title state repository {{ nameWithOwner }} {_TEXT} editor {ACCOUNT}"
    f" {_EDITS} {_ISSUE_COMMENTS}"
)
_CLOSES = PagedList("PullRequest", "closingIssuesReferences", _ISSUE, "", 10, _is_no_issue_of_ours)
_REVIEWS = PagedList(
    "PullRequest",
    "reviews",
    f"{_TEXT} state submittedAt commit {{ oid }}",
    "states: [APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED]",
)


def _events(with_tasks: bool) -> PagedList:
    """Return the list of timeline events to ask for: changes of base and, for tasks, new links."""
    item_types = "BASE_REF_CHANGED_EVENT"
    nodes = "__typename ... on BaseRefChangedEvent { createdAt }"
    if with_tasks:
        item_types += ", CONNECTED_EVENT"
        nodes += " ... on ConnectedEvent { createdAt }"
    return PagedList("PullRequest", "timelineItems", nodes, f"itemTypes: [{item_types}]", size=20)


class Discussion:
    """A pull request's comments, reviews and linked issues.

    One query reads it all. REST adds only what GraphQL leaves out, where it matters.
    """

    def __init__(
        self,
        client: Client,
        pull: Pull,
        with_tasks: bool,
        ask: Callable[..., Any],
        teams: Teams | None = None,
    ) -> None:
        """`ask` is `ask_repository`, or something that adds its own fields to the query."""
        self._client = client
        self._number = pull.number
        self._authors = _AuthorLookup(client, pull.number, teams)
        events = _events(with_tasks)
        fields = f"title lastEditedAt {_PULL_COMMENTS} {_REVIEWS} {events}"
        issue_fields = ""
        self._ties: dict[int, Tie] = {}
        if with_tasks:
            fields += f" {_CLOSES}"
            # Without the permission, links could come back empty; this field is refused.
            issue_fields = "issues(first: 1) { nodes { id } }"
            repository = client.connection.repository
            named = named_issues(pull.title, pull.description, pull.head_branch, repository)
            self._ties = dict(list(named.items())[:_MOST_NAMED])
            for number in self._ties:
                issue_fields += f" {_NAMED}{number}: issue(number: {number}) {{ {_ISSUE} }}"
        selection = (
            f"nameWithOwner pullRequest(number: {pull.number}) {{ {fields} }} {issue_fields}"
        )
        with checking_shape():
            self._repository = ask(client, selection, _is_no_issue_of_ours)
            self._pull = self._repository["pullRequest"]
            self._comments = _PULL_COMMENTS.read_all(client, self._pull)
            self._events = events.read_all(client, self._pull)
            self._reviews = _REVIEWS.read_all(client, self._pull)
        self._issues: dict[Issue, Any] = {}  # once `postings` has read them

    def approvals(self) -> tuple[Comment, ...]:
        """Return the pull request's comments that may hold an approving line."""
        with checking_shape():
            return tuple(
                self._authors.comment(data, self._number)
                for data in self._comments
                if COMMAND in data["body"] and not is_report(data["body"])
            )

    def reviews(self) -> tuple[Review, ...]:
        """Return each person's last Approve review, and their earlier ones that name digests.

        A dismissal or a request for changes withdraws all of that person's earlier reviews.
        """
        with checking_shape():
            standing: dict[str, list[Any]] = {}
            for data in self._reviews:
                login = login_of(data["author"])
                if data["state"] == "APPROVED":
                    standing.setdefault(login, []).append(data)
                elif data["state"] != "COMMENTED":
                    standing.pop(login, None)
            retargeted_at = self._latest("BaseRefChangedEvent")
            reviews = []
            for approving in standing.values():
                *earlier, last = (self._review(data, retargeted_at) for data in approving)
                reviews += [review for review in earlier if digests_in(review.comment)]
                reviews.append(last)
            return tuple(reviews)

    def _review(self, data: Any, retargeted_at: str) -> Review:
        comment = self._authors.writer(data["author"])
        if not data["lastEditedAt"]:
            comment = comment._replace(body=own_words(data["body"]))
        return Review(
            comment=comment,
            commit=(data["commit"] or {}).get("oid"),
            time=data["submittedAt"],
            before_retarget=data["submittedAt"] <= retargeted_at,
        )

    def misplaced_approvals(self, by_review: bool) -> tuple[IgnoredApproval, ...]:
        """Say why each approving line in a review that can't approve did not count.

        `by_review` is the policy's `approve_by_review`. Such a line is never taken for a
        comment's, since GitHub doesn't say whether a review came through an app.
        """
        ignored = []
        with checking_shape():
            for data in filter(_is_remark, self._reviews):
                lines = command_lines(own_words(data["body"]))
                has_line = any(line.startswith(COMMAND) for line in lines)
                if not has_line or data["state"] == "DISMISSED":
                    continue
                if not by_review:
                    why = "it is in a review, and `approve_by_review` is off"
                elif data["state"] != "APPROVED":
                    why = "it is in a review that does not approve"
                elif data["lastEditedAt"]:
                    why = "it is in a review that was edited"
                else:
                    continue
                author = login_of(data["author"])
                ignored.append(IgnoredApproval(author, f"{why}; post it as a comment"))
        return tuple(ignored)

    def remarks(self, choice: Choice) -> tuple[CommandComment, ...]:
        """Return the texts that may say `/scopegate allow`: issues, then comments, then reviews."""
        remarks: list[CommandComment] = []
        with checking_shape():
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
                remarks.append(CommandComment(self._authors.with_author(data), flaw=flaw))
        return tuple(remarks)

    def postings(self) -> Postings:
        """Return the issues that the pull request links or names, and every scope posted."""
        with checking_shape():
            found = [(self._repository[f"{_NAMED}{n}"], tie) for n, tie in self._ties.items()]
            found += [(data, Tie.CLOSES) for data in _CLOSES.read_all(self._client, self._pull)]
            repository = self._repository["nameWithOwner"]
            by_number = {}
            elsewhere = []
            for data, tie in found:  # GitHub's own link comes last, and so is the one kept
                if data and data["repository"]["nameWithOwner"] == repository:
                    by_number[data["number"]] = (data, tie)
                elif data and read_scope(data["body"]).binds:
                    elsewhere.append(f"{data['repository']['nameWithOwner']}#{data['number']}")
            self._issues = {_issue(data, tie): data for data, tie in by_number.values()}
            read: list[tuple[Text, list[Post]]] = []
            for issue, data in self._issues.items():
                read += self._authors.texts_in(issue, data)
            read += self._authors.comment_texts(self._comments, None)
            read += ((text, []) for text in self._authors.scopes_in_reviews(self._reviews))
            return Postings(
                number=self._number,
                title=self._pull["title"],
                issues=tuple(self._issues),
                posts=tuple(post for _, posts in read for post in posts),
                texts=tuple(text for text, _ in read),
                linked_at=max(self._pull["lastEditedAt"] or "", self._latest("ConnectedEvent")),
                elsewhere=tuple(dict.fromkeys(elsewhere)),
            )

    def _latest(self, kind: str) -> str:
        """Return the time of the latest event of this kind, or "" if there was none."""
        times = (event["createdAt"] for event in self._events if event["__typename"] == kind)
        return str(max(times, default=""))


class _AuthorLookup:
    """Pairs each text with its author and that author's permission, looked up once."""

    def __init__(self, client: Client, number: int, teams: Teams | None) -> None:
        self._client = client
        self._number = number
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
            self._issue_comments[issue.number] = _ISSUE_COMMENTS.read_all(self._client, data)
        return self._issue_comments[issue.number]

    def remarks_in(self, issue: Issue, data: Any, for_any_task: bool) -> list[CommandComment]:
        """Return the issue's body and comments, where they may say `/scopegate allow`."""
        texts = []
        if _is_remark(data):
            texts.append(self.with_author(data))
        for comment in self._comments_on(issue, data):
            if _is_remark(comment):
                texts.append(self.comment(comment, issue.number))
        only_for = None if for_any_task else f"issue-{issue.number}"
        flaw = None if issue.is_open else "the issue is closed"
        return [CommandComment(text, issue.number, only_for, flaw) for text in texts]

    def texts_in(self, issue: Issue, data: Any) -> Iterator[tuple[Text, list[Post]]]:
        """Yield the issue's body, if it is about a scope, and each comment, with their scopes."""
        stated = read_scope(data["body"])
        scopes = list(scopes_in(stated))
        if scopes or stated.unread:
            edits = sorted(_EDITS.read_all(self._client, data), key=lambda edit: edit["editedAt"])
            people = [data["author"], *(edit["editor"] for edit in edits)]
            if data["lastEditedAt"]:
                people.append(data["editor"])
            text = Text(
                issue,
                is_comment=False,
                writers=partial(self._writers, people),
                has_all_edits=len(edits) < EDITS_KEPT,
                unread=unread_in(stated),
                passed_over=stated.passed_over,
                id=f"issue-{issue.number}",
            )
            yield text, [_post_in_body(text, scope, data, edits) for scope in scopes]
        yield from self.comment_texts(self._comments_on(issue, data), issue)

    def comment_texts(
        self, comments: list[Any], issue: Issue | None
    ) -> Iterator[tuple[Text, list[Post]]]:
        """Yield each comment but a report, with the scopes that it posts."""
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
                id=str(data["fullDatabaseId"]),
            )
            time = data["lastEditedAt"] or data["createdAt"]
            posts = [
                Post(text, scope, time, line_of(scope, data["body"]), changed_at=time)
                for scope in scopes_in(stated)
            ]
            yield text, posts

    def scopes_in_reviews(self, reviews: list[Any]) -> Iterator[Text]:
        """Yield each review whose summary states a scope, which is not read there."""
        for data in reviews:
            stated = read_scope(data["body"])
            if data["state"] != "DISMISSED" and stated.binds:
                cause, cure = "it is a review's summary", "Post it as a comment of its own."
                unread = (UnreadScope(stated.line or 1, cause, cure),)
                writers = partial(self._writers, [data["author"]])
                yield Text(None, is_comment=True, writers=writers, unread=unread)

    def _writers(self, people: list[Any]) -> tuple[Comment, ...]:
        with checking_shape():
            return tuple(map(self.writer, people))

    def _poster(self, data: Any, thread: int) -> tuple[Comment, ...]:
        with checking_shape():
            return (self.comment(data, thread),)

    def comment(self, data: Any, thread: int) -> Comment:
        """Return a comment with its author, and whether an App posted it for them."""
        listed = self._listed(thread).get(int(data["fullDatabaseId"]))
        # One that REST no longer lists has just been deleted.
        return self.with_author(data)._replace(via_app=listed is None or listed.via_app)

    def with_author(self, data: Any) -> Comment:
        """Return any text with its author. What the text only quotes is left out."""
        return self.writer(data["author"])._replace(
            body=own_words(data["body"]), edited=data["lastEditedAt"] is not None
        )

    def writer(self, account: Any) -> Comment:
        """Return an account and its permission, as a comment with no text."""
        kind = None if account is None else account["__typename"]
        permission: str | None = "none"
        if kind == "User":
            permission = self._permission(account["login"])
        return Comment(login_of(account), "", permission, by_bot=kind == "Bot", roster=self._roster)


class _DraftAuthorLookup(_AuthorLookup):
    """Guesses a permission where GitHub withholds it, as it does from those who can't push.

    A guess is safe here because the result is only a draft, which vouches for nothing.
    """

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
    """The task that an issue states, and the texts there that may widen it."""

    choice: Choice
    remarks: list[CommandComment]
    knows_permissions: bool  # if not, `choice` rests on a guess at who has write permission


def read_issue(connection: Connection, number: int, policy: Contract | None) -> IssueReading:
    """Read what an issue says of its task, before there is a pull request."""
    client = Client(connection)
    authors = _DraftAuthorLookup(client, number, Teams(connection))
    try:
        with checking_shape():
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
    """Return whether a text may hold a `/scopegate allow` line, even a mistyped one."""
    body = data["body"]
    if is_report(body) or "/scopegate" not in body.lower():
        return False
    return ALLOW in body or bool(command_lines(own_words(body)))


def _post_in_body(text: Text, scope: PostedScope, issue: Any, edits: list[Any]) -> Post:
    """Return a scope in an issue's body, dated by the edits that gave it its present form.

    An edit that leaves it alone must not make it newer than a later comment. Nor must an edit to
    the forbidden paths beside it, or deleting a revision's text, which any writer can do.
    """
    time = changed_at = issue["lastEditedAt"] or issue["createdAt"]
    is_unchanged = True
    for edit in reversed(edits):
        if edit["diff"] is not None:
            stated = list(scopes_in(read_scope(edit["diff"])))
            if scope.without_ban() not in [one.without_ban() for one in stated]:
                break
            is_unchanged = is_unchanged and scope in stated
        time = edit["editedAt"]
        if is_unchanged:
            changed_at = time
    return Post(text, scope, time, line_of(scope, issue["body"]), changed_at)


def _issue(data: Any, tie: Tie) -> Issue:
    return Issue(data["number"], data["title"], data["state"] == "OPEN", tie)


def permission_error(permission: str, what: str, error: CheckError) -> CheckError:
    """Return the error reworded to say what failed, and which permission the job needs."""
    fix = f"Check that the job has `{permission}`, then run it again."
    return failure("github_error", f"{what} {error.problems[0].cause}", fix)
