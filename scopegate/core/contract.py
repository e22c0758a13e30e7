"""A loaded contract, and the part that it plays in one check."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from scopegate.core.command_set import CommandSet, Entry
from scopegate.core.errors import Source
from scopegate.core.path_set import PathSet

Kind = Literal["policy", "task", "feature"]

BUILT_IN_TRIGGERS = (
    "new_dependency",
    "file_deletion",
    "binary_file",
    "executable_bit",
    "symlink",
    "submodule",
)


class Trigger(NamedTuple):
    """An `approvals_required` entry. Without paths or commands it is built in, or free text."""

    name: str
    line: int
    paths: PathSet | None = None
    commands: CommandSet | None = None


class Contract(NamedTuple):
    """Fields carry the contract keys' names. None is "not stated"."""

    kind: Kind
    id: str
    path: str
    digest: str
    stated: Mapping[str, Any]  # each stated key's value as JSON-like data, for showing
    lines: Mapping[str, int]
    text: str = ""  # the file, for excerpts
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
    acceptance_steps: Mapping[str, Entry] = {}  # each criterion, by its spelling as a step
    approvals_required: tuple[Trigger, ...] = ()
    branches: PathSet | None = None
    supersedes: str | None = None
    require_task: bool = False
    require_log: bool = True
    required_fields: tuple[str, ...] = ()
    applies_to_authors: CommandSet | None = None
    applies_to_branches: PathSet | None = None
    applies_to_agents: bool = True
    approvers: tuple[str, ...] | None = None
    allow_self_approval: bool = False
    allow_overrides: bool = False
    feature_list: str | None = None

    def source(self, key: str) -> Source:
        return Source(self.path, self.lines.get(key, 1))


class Layer(NamedTuple):
    contract: Contract
    vouched: bool = True  # by the base branch, the caller, or an approval
    approved_by: str | None = None
    standing: bool = False  # selected by its `branches`
    named_by_caller: bool = False
    named_by_log: bool = False  # and selected in no other way
    time_grants: int = 1  # each `start` grants one time budget


def in_order(layers: tuple[Layer, ...]) -> tuple[Layer, ...]:
    """The policy first, then a fixed order, so that the order of selection never shows."""

    def position(layer: Layer) -> tuple[int, str, str, str]:
        contract = layer.contract
        rank = ("policy", "feature", "task").index(contract.kind)
        return rank, contract.id, contract.path, contract.digest

    return tuple(sorted(layers, key=position))
