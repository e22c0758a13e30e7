"""List a period's pull requests, each with the gate's comment if nobody else has changed it."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from scopegate.core.stats import LeftOut
from scopegate.github.client import MOST_PAGES, ApiError, Client
from scopegate.github.comments import WORKFLOW_LOGIN, is_report
from scopegate.github.graphql import ACCOUNT, ask_repository, checking_shape, login_of

_PAGE = 100  # pull requests in one query
_SMALLEST_PAGE = 25  # GitHub gives up on a query after ten seconds; then half as many are asked for
_PAGE_INFO = "pageInfo { hasNextPage endCursor }"
_COMMENTS = f"{{ {_PAGE_INFO} nodes {{ author {ACCOUNT} editor {ACCOUNT} lastEditedAt body }} }}"
_PULL = (
    f"number title url state createdAt updatedAt closedAt mergedBy {ACCOUNT}"
    f" comments(first: 100) {_COMMENTS}"
)


class PastPull(NamedTuple):
    """A pull request of the period, with the gate's comment on it."""

    number: int
    title: str
    url: str
    state: str  # open, closed or merged
    opened: datetime
    merged_by: str | None
    comment: str = ""  # the body of the gate's comment
    left_out: LeftOut | None = "no_record"  # why there is no such body


class _Thread(NamedTuple):
    """A pull request whose comments are still being searched."""

    pull: PastPull
    cursor: str
    pages: int


class PastPulls:
    """One repository's pull requests that were open, and changed, at some time after `since`."""

    def __init__(self, client: Client, since: datetime, gate_logins: list[str]) -> None:
        self._client = client
        self._since = since
        self._gate_logins = {login.lower() for login in (WORKFLOW_LOGIN, *gate_logins)}
        self._own_login: str | None = None
        self._page_size = _PAGE
        self._long_threads: list[_Thread] = []
        self.share_read = 0.0  # an estimate, from 0 to 1

    def __iter__(self) -> Iterator[PastPull]:
        with checking_shape():
            for node in self._nodes():
                yield from self._search(_parse(node), node["comments"], pages=1)
                # Long threads wait for each other, so that one query serves many.
                while len(self._long_threads) >= self._page_size:
                    yield from self._search_long_threads()
            while self._long_threads:
                yield from self._search_long_threads()

    def _nodes(self) -> Iterator[Any]:
        """Yield the period's pull requests, last updated first, and keep `share_read` current."""
        cursor: dict[str, str] = {}
        newest = None
        listed = 0
        while True:
            page = self._page(cursor)
            for node in page["nodes"]:
                updated = datetime.fromisoformat(node["updatedAt"])
                if updated < self._since:
                    return
                newest = newest or updated
                listed += 1
                period = max((newest - self._since).total_seconds(), 1)
                by_time = (newest - updated).total_seconds() / period
                self.share_read = max(by_time, listed / max(page["totalCount"], listed))
                closed = node["closedAt"]
                if not closed or datetime.fromisoformat(closed) >= self._since:
                    yield node
            if not page["pageInfo"]["hasNextPage"]:
                return
            following = {"after": page["pageInfo"]["endCursor"]}
            if following == cursor:
                raise ApiError("GitHub's list of pull requests repeats a page.")
            cursor = following

    def _page(self, cursor: dict[str, str]) -> Any:
        """Fetch one page of pull requests, and ask for fewer if GitHub times out."""
        after = "after: $after" if cursor else ""
        selection = (
            f"pullRequests(first: {self._page_size} {after}"
            " orderBy: { field: UPDATED_AT direction: DESC })"
            f" {{ totalCount {_PAGE_INFO} nodes {{ {_PULL} }} }}"
        )
        try:
            return ask_repository(self._client, selection, None, **cursor)["pullRequests"]
        except ApiError as error:
            if error.status not in (502, 504) or self._page_size <= _SMALLEST_PAGE:
                raise
        self._page_size //= 2
        return self._page(cursor)

    def _search_long_threads(self) -> Iterator[PastPull]:
        """Search the next page of each long thread."""
        threads = self._long_threads
        self._long_threads = []
        cursors = {f"after{index}": thread.cursor for index, thread in enumerate(threads)}
        selection = " ".join(
            f"pull{index}: pullRequest(number: {thread.pull.number:d})"
            f" {{ comments(first: 100 after: $after{index}) {_COMMENTS} }}"
            for index, thread in enumerate(threads)
        )
        answer = ask_repository(self._client, selection, None, **cursors)
        for index, thread in enumerate(threads):
            comments = answer[f"pull{index}"]["comments"]
            yield from self._search(thread.pull, comments, thread.pages + 1)

    def _search(self, pull: PastPull, comments: Any, pages: int) -> Iterator[PastPull]:
        """Yield the pull request if this page of its comments settles it. Otherwise it waits."""
        for comment in filter(None, comments["nodes"]):
            if not is_report(comment["body"]):
                continue
            author = login_of(comment["author"])
            if not self._is_gate(author):
                pull = pull._replace(left_out="forged")
                continue
            # The gate keeps its oldest comment, so no later one is looked at.
            if comment["lastEditedAt"] and login_of(comment["editor"]) != author:
                yield pull._replace(left_out="edited")
            else:
                yield pull._replace(comment=comment["body"], left_out=None)
            return
        if not comments["pageInfo"]["hasNextPage"]:
            yield pull
        elif pages < MOST_PAGES:
            self._long_threads.append(_Thread(pull, comments["pageInfo"]["endCursor"], pages))
        else:
            raise ApiError(f"#{pull.number} has more than {MOST_PAGES} pages of comments.")

    def _is_gate(self, login: str) -> bool:
        """Return whether this account's reports are the gate's.

        With an App's token, that App's are too. A person's own never are.
        """
        if login.lower() in self._gate_logins:
            return True
        if not login.endswith("[bot]"):
            return False
        if self._own_login is None:
            self._own_login = self._client.own_login()
        return login == self._own_login


def _parse(node: Any) -> PastPull:
    return PastPull(
        number=node["number"],
        title=node["title"],
        url=node["url"],
        state=node["state"].lower(),
        opened=datetime.fromisoformat(node["createdAt"]),
        merged_by=node["mergedBy"] and login_of(node["mergedBy"]),
    )
