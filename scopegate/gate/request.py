"""What a front end asks the gate to check."""

from typing import TYPE_CHECKING, NamedTuple, Protocol

from scopegate.core.comments import Comment
from scopegate.core.contract import Contract

if TYPE_CHECKING:
    from scopegate.core.allowances import CommandComment
    from scopegate.core.posted import Choice
    from scopegate.git.work_tree import WorkTree
    from scopegate.state.local_state import LocalState
    from scopegate.state.record import Record


class StoredState:
    """The local state that belongs to a check's head."""

    def __init__(self, state: "LocalState", tree: "WorkTree", record: "Record | None") -> None:
        self.state = state
        self.tree = tree
        self.record = record


class DiscussionTexts:
    """What people have said on a pull request and its issues."""

    def __init__(
        self, comments: tuple[Comment, ...], choice: "Choice", remarks: "tuple[CommandComment, ...]"
    ) -> None:
        self.comments = comments  # those that may approve
        self.choice = choice  # the posted scopes, if the policy takes them
        self.remarks = remarks  # the texts that may widen a task


class DiscussionSource(Protocol):
    """Where the gate gets a pull request's comments from, without knowing about GitHub."""

    def read(self, policy: Contract | None) -> DiscussionTexts:
        """Fetch what this policy needs of the discussion. Nothing is posted."""


class CallerInputs(NamedTuple):
    """What the caller names, in options or the action's inputs."""

    policy: str | None = None
    tasks: tuple[str, ...] = ()
    contracts: tuple[str, ...] = ()  # in a bare repository, a relative one is a path in its commits
    logs: tuple[str, ...] = ()
    observation: str | None = None
    context: str | None = None
    approved: tuple[str, ...] = ()  # digests


class ActionContext(NamedTuple):
    """What only the action knows."""

    # Commits to take rules from, in place of `base`: the first that has a policy, else the first.
    rules_from: tuple[str, ...] = ()
    discussion: DiscussionSource | None = None
    own_workflow: str | None = None  # the path of the workflow that runs the gate
    # Added to git's environment wherever it may fetch: credentials for a partial clone.
    git_env: tuple[tuple[str, str], ...] = ()
    policy_env: tuple[tuple[str, str], ...] = ()  # the same, for the shared policy alone


class Request(NamedTuple):
    """One check: which change, which contracts, and how much of it to read."""

    # Which change.
    directory: str = "."  # in the repository, which may be bare or a partial clone
    base: str | None = None
    head: str | None = None  # None: the work tree, or the index if `staged`
    staged: bool = False
    branch: str | None = None
    base_branch: str | None = None  # the base's name, where `base` is a commit id
    author: str | None = None
    title: str | None = None  # the pull request's; without one, the commits' subjects serve
    # What it is held to, besides the repository's own contracts.
    given: CallerInputs = CallerInputs()
    github: ActionContext = ActionContext()
    local_state: bool = True
    stored: StoredState | None = None  # from a caller that already holds the local state
    # How much to read.
    contracts_only: bool = False  # find the contracts and logs, and leave the change unread
    with_content: bool = True  # run the content checks, which a hook around a call can't afford
    with_lines: bool = False  # find where each file's change starts, at the cost of a second diff
    with_dependencies: bool = False  # find the new ones, even where no sign-off asks for them
    refreshes: bool = False  # fetch the shared policy even if there is a copy
