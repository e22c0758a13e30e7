"""GitHub's GraphQL API, for what REST does not tell. Every failure is an `ApiError`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from scopegate.github.client import MOST_PAGES, ApiError, Client, is_rate_limit_error

ACCOUNT = "{ __typename login }"  # the fields that `login_of` reads
EDITS_KEPT = 100  # GitHub drops the oldest edits of a longer history

# Says, from an error's type and path, whether the rest of the answer can still be used.
Tolerate = Callable[[str, list[object]], bool]


@contextmanager
def checking_shape() -> Iterator[None]:
    """Raise an `ApiError` if the enclosed code finds that an answer lacks the expected shape."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ApiError(f"GitHub's answer to a query is incomplete ({error}).") from error


def ask_repository(
    client: Client, selection: str, tolerate: Tolerate | None = None, **texts: str
) -> Any:
    """Query these fields of the repository, and return them.

    `selection` must be our own text. Anyone else's goes in `texts`, which become variables.
    """
    owner, _, name = client.connection.repository.partition("/")
    variables = {"owner": owner, "name": name, **texts}
    parameters = ", ".join(f"${key}: String!" for key in variables)
    text = f"query({parameters}) {{ repository(owner: $owner, name: $name) {{ {selection} }} }}"
    return _ask(client, text, variables, "repository", tolerate)


class PagedList(NamedTuple):
    """A GraphQL list with pages. As text, it selects the first page in its owner's fields."""

    owner: str  # the type that has the field
    field: str
    nodes: str
    arguments: str = ""
    size: int = 100  # GitHub charges for the product of nested sizes
    tolerate: Tolerate | None = None

    def __str__(self) -> str:
        return f"id {self._page('')}"

    def read_all(self, client: Client, owner: Any) -> list[Any]:
        """Return every item, starting from the first page, which `owner` already holds."""
        text = (
            "query($id: ID!, $after: String!)"
            f" {{ node(id: $id) {{ ... on {self.owner} {{ {self._page('after: $after')} }} }} }}"
        )
        items: list[Any] = []
        page = owner[self.field]
        for _ in range(MOST_PAGES):
            if page is None:  # how GitHub says "none" for some lists
                return items
            items += filter(None, page["nodes"])
            if not page["pageInfo"]["hasNextPage"]:
                return items
            variables = {"id": owner["id"], "after": page["pageInfo"]["endCursor"]}
            page = _ask(client, text, variables, "node", self.tolerate)[self.field]
        raise ApiError(f"GitHub's list of {self.field} has more than {MOST_PAGES} pages.")

    def _page(self, after: str) -> str:
        return (
            f"{self.field}(first: {self.size} {self.arguments} {after})"
            f" {{ pageInfo {{ hasNextPage endCursor }} nodes {{ {self.nodes} }} }}"
        )


def _ask(
    client: Client, text: str, variables: dict[str, str], root: str, tolerate: Tolerate | None
) -> Any:
    """Send a query and return its `root` field. Raise for any error that is not tolerated."""
    answer = client.query(text, variables)
    # An answer with errors still has the status 200, and a null where data is missing.
    for error in answer.get("errors") or ():
        kind = error.get("type", "")
        if not (tolerate and tolerate(kind, error.get("path") or [])):
            message = str(error.get("message"))[:200].rstrip(".")
            status = 403 if kind == "FORBIDDEN" else None
            raise ApiError(
                f"GitHub refused a query: {message}.", status, is_rate_limit_error(error)
            )
    data = answer.get("data") or {}
    if not data.get(root):
        raise ApiError("GitHub's answer to a query holds no data.")
    return data[root]


def login_of(account: Any) -> str:
    """Return the login as REST spells it, which tells an App from a person of the same name."""
    if account is None:
        return "ghost"  # a deleted account
    if account["__typename"] == "Bot":
        return f"{account['login']}[bot]"
    return str(account["login"])
