"""GitHub's GraphQL API, for what REST does not tell. Every failure is an `ApiError`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from scopegate.github.client import MOST_PAGES, ApiError, Client, is_rate_limit_error

Tolerate = Callable[[str, list[object]], bool]  # given an error's type and path


def ask_repository(
    client: Client, selection: str, tolerate: Tolerate | None = None, **texts: str
) -> Any:
    """The repository's fields. `selection` is our own text, and names `texts` as variables."""
    owner, _, name = client.connection.repository.partition("/")
    variables = {"owner": owner, "name": name, **texts}
    text = (
        f"query({', '.join(f'${key}: String!' for key in variables)})"
        f" {{ repository(owner: $owner, name: $name) {{ {selection} }} }}"
    )
    return _ask(client, text, variables, "repository", tolerate)


class Listing(NamedTuple):
    """A paged list. As text, it selects the first page within its owner's fields."""

    owner: str  # the type that has the field
    field: str
    nodes: str
    arguments: str = ""
    size: int = 100  # GitHub charges for the product of nested sizes
    tolerate: Tolerate | None = None

    def __str__(self) -> str:
        return f"id {self._page('')}"

    def of(self, client: Client, owner: Any) -> list[Any]:
        """Every item, from the owner that holds the first page."""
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
            place = {"id": owner["id"], "after": page["pageInfo"]["endCursor"]}
            page = _ask(client, text, place, "node", self.tolerate)[self.field]
        raise ApiError(f"GitHub's list of {self.field} has more than {MOST_PAGES} pages.")

    def _page(self, after: str) -> str:
        return (
            f"{self.field}(first: {self.size} {self.arguments} {after})"
            f" {{ pageInfo {{ hasNextPage endCursor }} nodes {{ {self.nodes} }} }}"
        )


def _ask(
    client: Client, text: str, variables: dict[str, str], root: str, tolerate: Tolerate | None
) -> Any:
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
    if not (found := (answer.get("data") or {}).get(root)):
        raise ApiError("GitHub's answer to a query holds no data.")
    return found


def login_of(account: Any) -> str:
    """The login as REST spells it, which tells an App from a person of the same name."""
    if account is None:
        return "ghost"  # a deleted account
    return f"{account['login']}[bot]" if account["__typename"] == "Bot" else str(account["login"])
