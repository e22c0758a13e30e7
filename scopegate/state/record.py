"""A task's one record for the whole clone, and every transition that it can make.

Work on a branch with no task has a record too, for its log and the policy's budgets.
"""

import json
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from scopegate.core.errors import failure
from scopegate.files import read_if_there
from scopegate.state.state_file import StateFile, known_fields

if TYPE_CHECKING:
    from scopegate.core.contract import Contract

Stage = Literal[
    "PLANNED", "RUNNING", "VERIFYING", "READY_VERIFY", "BLOCKED_BUDGET", "NEEDS_REPLAN", "CLOSED"
]
FILE = "task.json"
_VERSION = 2
ANOTHER_SESSION = "\0"  # in place of a drafter whose name is not known


class Record:
    """A task's state, its frozen contract and its runs.

    This is the user's data: every later release has to open it. The attributes are the file's
    fields.
    """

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
        self.drafter: str | None = None  # the session that wrote it; None if a person did
        self.drafted_on: str | None = None  # the branch, unless that was the base
        self.may_hold_the_base = False  # an earlier release froze it, and bound branches freely

    @classmethod
    def on_trial(cls, file: str, text: str) -> "Record":
        """Make a record that is never saved, to see what a task would come to."""
        record = cls("")
        record.file, record.text = file, text
        return record

    def as_json(self) -> str:
        return json.dumps(vars(self))

    @property
    def is_frozen(self) -> bool:
        """Whether it holds a task's contract, so that edits to the task's file don't count."""
        return self.text is not None

    @property
    def is_draft(self) -> bool:
        """Whether a hook froze the task, and no person has started it."""
        return self.is_frozen and not self.started

    def follows_session(self, session: str) -> bool:
        """Whether the task still applies to this session after it leaves the task's branches."""
        return self.is_frozen and (self.started or self.drafter in (None, session))

    @property
    def began_on_base(self) -> bool:
        return self.base is not None and not self.base.startswith("refs/")

    @property
    def edition(self) -> list[object]:
        """The fields that compiled contracts depend on."""
        facts = (self.key, self.file, self.text, self.started, self.time_grants, self.base)
        return [*facts, self.state == "NEEDS_REPLAN", *self.runs]

    def freeze(self, task: "Contract", file: str) -> None:
        """Keep the task's text as it is now, and set it running."""
        self.task, self.file, self.text = task.id, file, task.text
        self.state, self.started = "RUNNING", False

    def freeze_draft(self, task: "Contract", drafter: str | None, branch: str | None) -> None:
        self.freeze(task, task.path)
        self.drafter, self.drafted_on = drafter, branch

    def adopt(self, session: str) -> None:
        """Name the drafter, which an earlier release did not record."""
        self.drafter = session

    def note_base_freed(self) -> None:
        """Note that the branches which an earlier release bound wrongly have been let go."""
        self.may_hold_the_base = False

    def note_found(self, on_base: bool) -> None:
        self.found_on_base = on_base

    def note_work(self) -> None:
        self.worked = True

    def note_travel(self) -> None:
        """Note that the task has been on a branch that may lack its file."""
        self.travelled = True

    def note_feature_begun(self) -> None:
        self.feature_begun = True

    def leave_the_base(self) -> None:
        self.base = None

    def set_slips(self, slips: list[list[str]]) -> None:
        self.slips = slips

    def begin_run(self, run: str, task: str | None) -> None:
        self.runs, self.run_task = [*self.runs, run], task

    def keep_unmerged(self, runs: list[str]) -> None:
        """Keep only these runs, as the others have reached the base."""
        if runs != self.runs:
            self.merged = True
        self.runs = runs

    def drop_runs(self, runs: list[str]) -> None:
        self.runs = [run for run in self.runs if run not in runs]

    def start(self, task: "Contract", file: str, base: str | None) -> None:
        """Freeze the task as one that a person has started.

        Starting it again grants one more time budget. A successor inherits what was granted.
        """
        if self.is_frozen and self.task == task.id:
            self.time_grants += 1
        self.time_grants = max(self.time_grants, 1)
        self.freeze(task, file)
        self.started, self.base = True, base
        self.approved = list(dict.fromkeys([*self.approved, task.digest]))

    def widen(self, task: "Contract", file: str) -> None:
        """Replace the frozen task with a wider one. That grants no time, and starts no draft."""
        self.file, self.text, self.state = file, task.text, "RUNNING"
        if self.started:
            self.approved = list(dict.fromkeys([*self.approved, task.digest]))

    def reach(self, state: Literal["VERIFYING", "READY_VERIFY", "BLOCKED_BUDGET"]) -> None:
        """Move a frozen task to this state. A record with no task has none."""
        if self.is_frozen:
            self.state = state

    def end(self, state: Literal["NEEDS_REPLAN", "CLOSED"]) -> None:
        """Let go of the frozen contract, as the task is closed or replanned."""
        self.state, self.file, self.text, self.started = state, None, None, False


class Totals(StateFile):
    """What the record's logs add up to, which spares a hook from reading them. A cache."""

    def __init__(self) -> None:
        self.log_size = -1
        self.last_at = 0.0
        self.seconds = 0.0
        self.commands: dict[str, int] = {}  # as each contract counts them, by its digest
        self.last_hook: tuple[str, float] | None = None  # the agent, and when

    def recount(
        self, log_size: int, last_at: float, seconds: float, commands: dict[str, int]
    ) -> None:
        self.log_size, self.last_at = log_size, last_at
        self.seconds, self.commands = seconds, commands

    def add_bytes(self, count: int) -> None:
        self.log_size += count

    def add_time(self, seconds: float, now: float) -> None:
        self.seconds += seconds
        self.last_at = now

    def add_command(self, digests: Iterable[str]) -> None:
        for digest in digests:
            self.commands[digest] = self.commands.get(digest, 0) + 1

    def note_hook(self, agent: str, now: float) -> None:
        # To the minute, so that an edit seldom has anything to write.
        self.last_hook = agent, now // 60 * 60


def read_record(folder: str, key: str) -> tuple[Record, str | None] | None:
    """Read the record in a folder. None if there is none.

    The second value is only for version 1: `WorkTree.birth` of the branch that it belonged to.
    """
    path = os.path.join(folder, FILE)
    record, born = Record(key), None
    try:
        data = read_if_there(path)
        if data is None:
            return None
        fields = json.loads(data)
        if fields["version"] == 1:
            fields, born = _from_version_1(fields, folder), fields.get("born")
        elif fields["version"] != _VERSION:
            raise ValueError("a later scopegate wrote it")
        vars(record).update(known_fields(record, fields), key=key)
    except (OSError, ValueError, TypeError, KeyError) as error:
        cause = f"The local state in {path} cannot be read: {error}."
        fix = "Upgrade; or run `scopegate close`, or remove it, and start again."
        raise failure("internal_error", cause, fix) from error
    if record.is_draft and "drafter" not in fields:
        vars(record).update(drafter=ANOTHER_SESSION, may_hold_the_base=True)
    return record, born


def _from_version_1(old: dict[str, Any], folder: str) -> dict[str, Any]:
    """Return the fields of a version 1 record as the present version has them."""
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
