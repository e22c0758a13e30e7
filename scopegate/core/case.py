"""The facts that one verdict rests on. `gate` gathers them, and `decide` only reads them."""

from collections.abc import Mapping
from typing import NamedTuple

from scopegate.core.change import Change
from scopegate.core.codeowners import CodeOwners
from scopegate.core.command_line import CommandLine
from scopegate.core.comments import Approval
from scopegate.core.content import Counts, NotRead, Sign
from scopegate.core.contract import AppliedContract, Contract
from scopegate.core.finding import Finding
from scopegate.core.report import IgnoredApproval, RuleEdit, Undo, Widening
from scopegate.core.run import Run


class SourceCommit(NamedTuple):
    """How a contract's `source_commit` stands to the merge base."""

    merge_base: str
    is_ancestor: bool
    moved: tuple[str, ...] = ()  # the paths that changed between the two


class Observation(NamedTuple):
    """What `--observation` gives in place of git."""

    diff_added: int
    diff_removed: int
    intent_id: str | None = None
    context_id: str | None = None
    source_commit: str | None = None


class Statuses(NamedTuple):
    """Each feature's status, on the base and at the head."""

    base: Mapping[str, str]
    head: Mapping[str, str]


class Case(NamedTuple):
    """One change, the contracts that apply to it, and all else that the rules need to know."""

    applied_contracts: tuple[AppliedContract, ...]
    changes: tuple[Change, ...] = ()  # without scopegate's own tasks and logs
    runs: tuple[Run, ...] = ()  # empty if there is no log
    observation: Observation | None = None
    context: str | None = None
    author: str | None = None  # of the pull request
    is_exempt: bool = False  # `applies_to` leaves it out, and it has no agent's mark, task or log
    selection: tuple[Finding, ...] = ()  # what went wrong in choosing the tasks
    unread_scopes: tuple[Finding, ...] = ()  # warnings, also for a change that is not judged
    superseded: Mapping[str, tuple[str, ...]] = {}  # for each task, those it replans, newest first
    # By a task's digest: the digests of the contracts that it supersedes, however indirectly.
    chains: Mapping[str, tuple[str, ...]] = {}
    protected_files: tuple[str, ...] = ()  # beside the fixed protected paths
    rule_edits: tuple[RuleEdit, ...] = ()
    gate_workflows: tuple[str, ...] = ()
    source_commits: Mapping[str, SourceCommit] = {}  # by `source_commit` as typed
    new_dependencies: Mapping[str, tuple[str, ...]] = {}  # by manifest; empty: can't be compared
    in_history: tuple[Finding, ...] = ()  # forbidden files that only its earlier commits hold
    signs: tuple[Sign, ...] = ()  # what the detectors saw in the changed files
    not_read: tuple[NotRead, ...] = ()
    counts: Counts = Counts()
    titles: tuple[str, ...] = ()  # what the change calls itself; read only if there is a sign
    features: Statuses | None = None
    approvals: tuple[Approval, ...] = ()
    code_owners: CodeOwners | None = None  # the base's; read only if some `approvers` ask for it
    ignored_approvals: tuple[IgnoredApproval, ...] = ()
    widenings: tuple[Widening, ...] = ()  # already among the tasks' paths
    notes: tuple[str, ...] = ()
    change_digests: frozenset[str] = frozenset()  # an acceptance result for this change has one
    first_lines: Mapping[str, int] = {}  # by path, if asked for: the first line that it gains
    undo: Undo | None = None

    @property
    def contracts(self) -> list[Contract]:
        return [applied.contract for applied in self.applied_contracts]

    @property
    def has_log(self) -> bool:
        """Whether any run records work. A run that only names its task does not."""
        return not all(run.names_only for run in self.runs)

    @property
    def lines_run(self) -> list[CommandLine]:
        """The command lines in the logs, less those that were refused."""
        lines: list[CommandLine] = []
        for run in self.runs:
            lines += [command.line for command in run.commands if not command.denied]
        return lines

    @property
    def policy(self) -> Contract | None:
        """The repository's root policy, if it has one."""
        return next((c for c in self.contracts if c.kind == "policy"), None)

    @property
    def tasks(self) -> list[Contract]:
        """The tasks that the change is held to.

        Paths that an issue only suggests are no task. A task without `allowed_paths` counts only if
        no other task has them.
        """
        tasks = [c for c in self.contracts if c.kind == "task" and not c.is_guess]
        return [task for task in tasks if task.allowed_paths is not None] or tasks
