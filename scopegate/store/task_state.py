"""What a branch remembers of its task. This file is the user's data, so it has a version."""

import json
import os
from typing import NamedTuple

from scopegate.core.errors import failure
from scopegate.store.branch import BranchStore
from scopegate.store.checkout import birth_of
from scopegate.store.files import read_if_there, write_whole

_NAME = "task.json"
_VERSION = 1


class TaskState(NamedTuple):
    task: str | None = None
    state: str | None = None
    file: str | None = None  # from the root, or absolute
    text: str | None = None  # the frozen contract; None once it is closed or replanned
    starts: int = 0  # 0: a hook pinned it, and no person has started it
    base: str | None = None
    approved: tuple[str, ...] = ()  # the digests that a person has started
    runs: tuple[str, ...] = ()  # the live logs, oldest first
    run_task: str | None = None  # the task that the newest one names
    feature_begun: bool = False
    born: str | None = None
    left: str | None = None  # the base branch, if the task has just moved here from it


def load_state(store: BranchStore) -> TaskState:
    """A deleted branch's state does not pass to a new branch of the same name."""
    born = birth_of(store.git_dir, store.branch)
    data = read_if_there(store.path(_NAME))
    if data is None:
        return TaskState(born=born)
    try:
        fields = json.loads(data)
        if fields.pop("version") != _VERSION:
            raise ValueError("a later scopegate wrote it")
        state = TaskState(**fields)
        state = state._replace(approved=tuple(state.approved), runs=tuple(state.runs))
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        cause = f"The local state in {store.path(_NAME)} cannot be read: {error}."
        raise failure("internal_error", cause, "Upgrade, or remove it and start again.") from None
    return TaskState(born=born) if born and state.born not in (None, born) else state


def save_state(store: BranchStore, state: TaskState) -> None:
    text = json.dumps({"version": _VERSION, **state._asdict()}, indent=2)
    write_whole(store.path(_NAME), text.encode() + b"\n")


def retire_state(store: BranchStore) -> None:
    os.replace(store.path(_NAME), store.path("retired-" + _NAME))
