"""What a front end asks the gate to check."""

from typing import TYPE_CHECKING, NamedTuple, Protocol

from scopegate.core.comments import Comment
from scopegate.core.contract import Contract

if TYPE_CHECKING:
    from scopegate.core.allowances import Remark
    from scopegate.core.posted import Choice
    from scopegate.git.work_tree import WorkTree
    from scopegate.state.local_state import LocalState
    from scopegate.state.record import Record


class Stored:
    """The local state that belongs to a check's head."""

    def __init__(self, state: "LocalState", tree: "WorkTree", record: "Record | None") -> None:
        self.state, self.tree, self.record = state, tree, record


class Hearing(Protocol):
    def hear(self, policy: Contract | None) -> "tuple[tuple[Comment, ...], Choice]":
        """The approving comments, and the posted task if the policy takes one."""

    @property
    def remarks(self) -> "tuple[Remark, ...]":
        """The texts that may widen a task, once `hear` has been called."""


class Request(NamedTuple):
    directory: str = "."  # in the repository, which may be bare or a partial clone
    base: str | None = None
    head: str | None = None  # None: the work tree, or the index if `staged`
    staged: bool = False
    # Commits to take rules from, in place of `base`: the first that has a policy, else the first.
    rules_from: tuple[str, ...] = ()
    policy: str | None = None
    tasks: tuple[str, ...] = ()
    contracts: tuple[str, ...] = ()  # in a bare repository, a relative one is a path in its commits
    logs: tuple[str, ...] = ()
    observation: str | None = None
    context: str | None = None
    branch: str | None = None
    base_branch: str | None = None  # the base's name, where `base` is a commit id
    author: str | None = None
    approved: tuple[str, ...] = ()  # digests that the caller approves
    hearing: Hearing | None = None
    own_workflow: str | None = None  # the path of the workflow that runs the gate
    local_state: bool = True
    stored: Stored | None = None  # from a caller that already holds the local state
    contracts_only: bool = False  # find the contracts and logs, and leave the change unread
    with_content: bool = True  # run the content checks, which a hook around a call can't afford
    title: str | None = None  # the pull request's; without one, the commits' subjects serve
    with_lines: bool = False  # find where each file's change starts, at the cost of a second diff
    # Added to git's environment wherever it may fetch: credentials for a partial clone.
    git_env: tuple[tuple[str, str], ...] = ()
    policy_env: tuple[tuple[str, str], ...] = ()  # the same, for the shared policy alone
    refreshes: bool = False  # fetch the shared policy even if there is a copy
