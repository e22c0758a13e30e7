"""A task's one record for the whole clone, and every transition that it can make.

Work on a branch with no task has a record too, for its log and the policy's budgets.
"""

import json
import os
from typing import Any, Literal

from scopegate.core.contract import Contract
from scopegate.core.errors import failure
from scopegate.files import read_if_there

Stage = Literal[
    "PLANNED", "RUNNING", "VERIFYING", "READY_VERIFY", "BLOCKED_BUDGET", "NEEDS_REPLAN", "CLOSED"
]
FILE = "task.json"
_VERSION = 2


class Record:
    """The user's data: every later release has to open it."""

    def __init__(self, key: str) -> None:
        self.version = _VERSION
        self.key = key  # what branches and sessions point at
        self.task: str | None = None
        self.state: Stage | None = None
        self.file: str | None = None  # from the root, or absolute
        self.text: str | None = None  # the frozen contract, until it is closed or replanned
        self.started = False  # by a person; else a hook froze it
        self.time_grants = 0
        self.approved: list[str] = []  # the digests that a person has started
        self.base: str | None = None  # a ref's full name, or a commit for work on the base itself
        self.runs: list[str] = []  # the live logs, oldest first
        self.run_task: str | None = None  # the task that the newest one names
        self.slips: list[list[str]] = []  # each change that spends the violation budget
        self.feature_begun = False
        self.worked = False  # an agent has changed something, and not only looked
        self.travelled = False  # it has been on a branch that may lack its file
        self.found_on_base = False  # its file was there before the work, so that proves no merge
        self.merged = False  # one of its runs has reached the base

    @property
    def is_frozen(self) -> bool:
        return self.text is not None

    @property
    def began_on_base(self) -> bool:
        return self.base is not None and not self.base.startswith("refs/")

    @property
    def edition(self) -> list[object]:
        """All that compiled contracts depend on."""
        facts = (self.key, self.file, self.text, self.started, self.time_grants, self.base)
        return [*facts, self.state == "NEEDS_REPLAN", *self.runs]

    def freeze(self, task: Contract, file: str) -> None:
        self.task, self.file, self.text = task.id, file, task.text
        self.state, self.started = "RUNNING", False

    def start(self, task: Contract, file: str, base: str | None) -> None:
        """Starting again grants one more time budget. A successor inherits what was granted."""
        again = self.is_frozen and self.task == task.id
        self.time_grants = max(self.time_grants + again, 1)
        self.freeze(task, file)
        self.started, self.base = True, base
        self.approved = list(dict.fromkeys([*self.approved, task.digest]))

    def widen(self, task: Contract, file: str) -> None:
        """It grants no time, and a task that no person has started stays so."""
        self.file, self.text, self.state = file, task.text, "RUNNING"
        if self.started:
            self.approved = list(dict.fromkeys([*self.approved, task.digest]))

    def reach(self, state: Literal["VERIFYING", "READY_VERIFY", "BLOCKED_BUDGET"]) -> None:
        if self.is_frozen:
            self.state = state

    def end(self, state: Literal["NEEDS_REPLAN", "CLOSED"]) -> None:
        self.state, self.file, self.text, self.started = state, None, None, False


class Totals:
    """What the record's logs add up to, which spares a hook from reading them. A cache."""

    def __init__(self) -> None:
        self.log_size = -1
        self.last_at = 0.0
        self.seconds = 0.0
        self.commands: dict[str, int] = {}  # as each contract counts them, by its digest
        self.last_hook: tuple[str, float] | None = None  # the agent, and when


def read_record(folder: str, key: str) -> tuple[Record, str | None] | None:
    """With it, for version 1, the birth of the branch that it belonged to."""
    path = os.path.join(folder, FILE)
    data = read_if_there(path)
    if data is None:
        return None
    record, born = Record(key), None
    try:
        fields = json.loads(data)
        if fields["version"] == 1:
            fields, born = _from_version_1(fields, folder), fields.get("born")
        elif fields["version"] != _VERSION:
            raise ValueError("a later scopegate wrote it")
    except (ValueError, TypeError, KeyError) as error:
        cause = f"The local state in {path} cannot be read: {error}."
        raise failure("internal_error", cause, "Upgrade, or remove it and start again.") from None
    vars(record).update(fields, key=key)
    return record, born


def _from_version_1(old: dict[str, Any], folder: str) -> dict[str, Any]:
    same = ("task", "state", "file", "text", "base", "approved", "runs", "run_task")
    try:
        slips = json.loads(read_if_there(os.path.join(folder, "counter.json")) or b"")["slips"]
    except (ValueError, KeyError):  # that file was a cache
        slips = []
    return {name: old[name] for name in (*same, "feature_begun")} | {
        "started": old["starts"] > 0,
        "time_grants": old["starts"],
        "slips": [[path] for path in slips],
        "worked": old["task"] is not None,
    }
