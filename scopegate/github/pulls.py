"""A pull request as it stands now, and the branches whose rules judge it."""

from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

from scopegate.core.errors import failure

if TYPE_CHECKING:
    from scopegate.github.client import Client

_TALLEST_STACK = 25
_RULES_AGAINST_PUSHES = ("pull_request", "update")


class Pull(NamedTuple):
    """The facts about a pull request that the gate uses."""

    number: int
    is_open: bool
    author: str | None
    head_commit: str
    head_branch: str
    base_branch: str
    default_branch: str
    stack_base: str | None  # where GitHub itself knows of a stack
    title: str = ""
    description: str = ""

    @classmethod
    def parse(cls, data: Any) -> "Pull":
        try:
            return cls(
                number=int(data["number"]),
                is_open=data["state"] == "open",
                author=(data["user"] or {}).get("login"),
                head_commit=data["head"]["sha"],
                head_branch=data["head"]["ref"],
                base_branch=data["base"]["ref"],
                default_branch=data["base"]["repo"]["default_branch"],
                stack_base=data["stack"]["base"]["ref"] if data.get("stack") else None,
                title=data.get("title", ""),
                description=data.get("body") or "",
            )
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            cause = f"GitHub's description of the pull request is incomplete ({error})."
            raise failure("github_error", cause, "Run the job again.") from error


def read_pull(client: "Client", number: int) -> Pull:
    return Pull.parse(client.get(f"/pulls/{number}"))


def final_target(client: "Client", pull: Pull) -> str:
    """Return the branch that the change will end up in, following a stack to its bottom.

    Rules come from there, because the stack's other branches are not reviewed yet.
    """
    for _ in range(_TALLEST_STACK):
        if pull.stack_base:
            return pull.stack_base
        below = _layer_below(client, pull)
        if below is None:
            return pull.base_branch
        pull = below
    raise failure(
        "github_error",
        f"The stack is a loop, or has more than {_TALLEST_STACK} pull requests.",
        "Merge or retarget the pull requests below this one.",
    )


def _layer_below(client: "Client", pull: Pull) -> Pull | None:
    """Return the open pull request whose branch this one is stacked on, if any."""
    branch = pull.base_branch
    if branch == pull.default_branch:
        return None
    owner = client.connection.repository.partition("/")[0]
    found = client.get_all("/pulls", state="open", head=f"{owner}:{branch}")
    # Anyone can open a pull request from a guarded branch; that must not replace its rules.
    if not found or _is_guarded(client, branch):
        return None
    return min(map(Pull.parse, found), key=lambda below: below.number)


def _is_guarded(client: "Client", branch: str) -> bool:
    """Return whether a rule keeps people from pushing straight to the branch.

    `protected` alone says little: any ruleset sets it, even one about signatures.
    """
    described = client.get(f"/branches/{quote(branch)}")
    if not described["protected"]:
        return False
    if described["protection"].get("enabled"):  # a classic rule, whose terms only admins can read
        return True
    rules = client.get_all(f"/rules/branches/{quote(branch)}")
    return any(rule["type"] in _RULES_AGAINST_PUSHES for rule in rules)
