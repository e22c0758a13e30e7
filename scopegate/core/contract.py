"""A loaded contract, and how it came to apply to one change."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, get_args

from scopegate.core import layout
from scopegate.core.command_set import CommandEntry, CommandSet
from scopegate.core.errors import Source
from scopegate.core.path_set import PathSet, fold

Kind = Literal["policy", "shared", "folder", "feature", "task"]  # in the order of a report
POLICY_KINDS: tuple[Literal["policy", "shared", "folder"], ...] = ("policy", "shared", "folder")
Origin = Literal[
    "policy",
    "shared",  # named by the policy's `extends`
    "folder",  # over the part of a change that is under it
    "standing",  # in `approved/`, and selected by its `branches`
    "named",  # by the caller, with `--task`
    "file",  # by the caller, with `--contract`; or the root contract
    "posted",  # in an issue, or a comment
    "started",  # frozen in this clone
    "brought",  # added by the change
    "logged",  # named by a log
    "feature",
    "superseded",  # only a link in another task's chain
]

BUILT_IN_SIGN_OFFS = (
    "new_dependency",
    "file_deletion",
    "binary_file",
    "executable_bit",
    "symlink",
    "submodule",
)

CODEOWNERS = "CODEOWNERS"  # as an entry of `approvers`

Level = Literal["off", "warn", "approve", "block"]
LEVELS: tuple[Level, ...] = get_args(Level)
# A change that is about a by-product is excused for it. Nothing excuses a weakened check.
BY_PRODUCTS = ("stray_file", "lock_churn", "format_only", "code_dropped", "generated_churn")
CONTENT_CHECKS = (*BY_PRODUCTS, "check_disabled", "test_weakened", "instructions_changed")


class ContentCheck(NamedTuple):
    """A `content_checks` entry. It has no level if it only gives `except`."""

    code: str
    line: int
    level: Level | None = None
    excepted: PathSet | None = None


class SignOff(NamedTuple):
    """An `approvals_required` entry. Without paths or commands it is built in, or free text."""

    name: str
    line: int
    paths: PathSet | None = None
    commands: CommandSet | None = None
    approvers: tuple[str, ...] | None = None


class Contract(NamedTuple):
    """A policy or a task, loaded and validated.

    Most fields have the name of a contract key. None means that the key is not stated.
    """

    kind: Kind
    id: str
    path: str
    digest: str
    stated: Mapping[str, Any]  # each stated key's value as JSON-like data, for showing
    lines: Mapping[str, int]
    text: str = ""  # the file, for excerpts
    is_posted: bool = False  # then `path` says where, in scopegate's own words
    is_list: bool = False  # it was posted as a list under a label, and not as a block
    is_guess: bool = False  # its paths are ones that an issue only suggests
    goal: str | None = None
    rollback_plan: str | None = None
    owner: str | None = None
    acceptance_ids: tuple[str, ...] = ()
    context_id: str | None = None
    source_commit: str | None = None
    allowed_paths: PathSet | None = None
    forbidden_paths: PathSet | None = None
    warn_paths: PathSet | None = None
    block_paths: PathSet | None = None
    violation_budget: int | None = None
    violation_severity: str | None = None
    max_files_changed: int | None = None
    max_diff_lines: int | None = None
    max_binary_bytes: int | None = None
    uncounted_paths: PathSet | None = None
    allowed_commands: CommandSet | None = None
    forbidden_commands: CommandSet | None = None
    max_commands: int | None = None
    time_budget_minutes: float | None = None
    network_egress: tuple[str, ...] | None = None
    acceptance_criteria: tuple[str, ...] = ()
    acceptance_steps: Mapping[str, CommandEntry] = {}  # each criterion, by its spelling as a step
    approvals_required: tuple[SignOff, ...] = ()
    content_checks: tuple[ContentCheck, ...] = ()
    branches: PathSet | None = None
    supersedes: str | None = None
    require_task: bool = False
    require_log: bool = True
    required_fields: tuple[str, ...] = ()
    applies_to_authors: CommandSet | None = None
    applies_to_branches: PathSet | None = None
    applies_to_agents: bool = True
    approvers: tuple[str, ...] | None = None
    shared_approvers: tuple[str, ...] | None = None  # an approver must be on this list as well
    allow_self_approval: bool = False
    allow_overrides: bool = False
    tasks_from_issues: bool = False
    approve_by_review: bool = False
    feature_list: str | None = None
    folder_policies: tuple[PathSet, ...] = ()
    extends: tuple[str, str, str] | None = None  # OWNER/REPO, the path and the ref
    inherited_from: Mapping[str, Source] = {}  # the switches that the shared policy decided
    folder: str = ""  # what a folder's policy rules, with its last slash

    def source(self, key: str) -> Source:
        """Return the file and line that state a key, which may be in the shared policy."""
        return Source(*self.inherited_from.get(key, (self.path, self.lines.get(key, 1))))

    def rules_over(self, path: str) -> bool:
        """Return whether a path is within this contract's folder, if it has one.

        Letter case is ignored, as a file system may take two spellings for one folder.
        """
        return not self.folder or fold(path, True).startswith(fold(self.folder, True))

    @property
    def is_policy(self) -> bool:
        return self.kind in POLICY_KINDS

    @property
    def title(self) -> str:
        """What a message calls this kind of contract, such as "shared policy"."""
        return {"shared": "shared policy", "folder": "folder policy"}.get(self.kind, self.kind)


class AppliedContract(NamedTuple):
    """A contract that applies to a change, with how it was chosen and who stands behind it.

    A contract that is not `vouched` for is still enforced, and also needs a person's approval.
    """

    contract: Contract
    vouched: bool = True  # by the base branch, the caller, or an approval
    approved_by: str | None = None
    origins: Sequence[Origin] = ()  # each way in which it was chosen
    time_grants: int = 1  # each `start` grants one time budget

    @property
    def is_task(self) -> bool:
        return self.contract.kind == "task"

    @property
    def is_standing(self) -> bool:
        """Whether it is a task in `approved/` that its `branches` selected."""
        return "standing" in self.origins

    @property
    def is_callers(self) -> bool:
        """Whether the caller chose it, with `--task` or `--contract`."""
        return "named" in self.origins or "file" in self.origins


def in_order(applied_contracts: tuple[AppliedContract, ...]) -> tuple[AppliedContract, ...]:
    """Sort contracts with the policy first, so that the order of selection never shows."""

    def position(applied: AppliedContract) -> tuple[int, str, str, str]:
        contract = applied.contract
        rank = get_args(Kind).index(contract.kind)
        return rank, contract.id, contract.path, contract.digest

    return tuple(sorted(applied_contracts, key=position))


REDO = "Redo the work on a new branch without it."


def advice_for(contract: Contract, undo: str, key: str) -> str | None:
    """Return the next step for a block by `key`, starting with the sentence `undo`.

    For an ordinary task this is None, and the catalogue's advice to replan stands.
    """
    if contract.is_posted and key == "allowed_paths":
        return f"{undo} Or ask a maintainer to add to the task's paths, with `/scopegate allow`."
    if contract.is_posted:
        return f"{undo} Or ask a maintainer to post the task's block again, with a wider `{key}`."
    standing = contract.branches is not None and contract.path.startswith(layout.APPROVED)
    if contract.kind == "task" and not standing:
        return None
    where = "in its own repository" if contract.kind == "shared" else "on the base branch"
    title = f"standing {contract.title}" if standing else contract.title
    return f"{undo} This rule is the {title}'s: only a maintainer can change `{key}`, {where}."


_LENIENT = ("warn_paths", "uncounted_paths")


def inherited(contract: Contract, contracts: list[Contract]) -> list[Contract]:
    """Return the contract, then the policies whose `warn_paths` and the like also hold for it.

    A task inherits from a policy, and never the other way round. Where the root policy states such
    a list, it replaces the shared policy's.
    """
    if contract.kind in ("policy", "shared") or contract.is_guess:
        return [contract]
    roots = [c for c in contracts if c.kind == "policy"]
    replaced: dict[str, Any] = {}
    for key in _LENIENT:
        if any(key in root.stated for root in roots):
            replaced[key] = None
    shared = [other._replace(**replaced) for other in contracts if other.kind == "shared"]
    return [contract, *roots, *shared]
