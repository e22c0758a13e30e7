"""A task follows the agent onto a branch that it makes, so that branching sheds nothing."""

import os
import re
import shutil

from scopegate.app.guard.session import COMPILED
from scopegate.core.command_line import CommandLine
from scopegate.store.branch import BranchStore
from scopegate.store.task_state import TaskState, load_state, retire_state, save_state

_MOVES_TO = (
    r"git (?:(?:switch|checkout) (?:\S+ )*?(?:-[a-z]*[bBcC]|--(?:force-)?create|--orphan)[ =]"
    r"|branch (?:-[mM]|--move) (?:\S+ (?=\S+$))?)(\S+)"
)


def follow(store: BranchStore, line: CommandLine) -> None:
    """Before the line runs. Callers hold the present branch's lock."""
    texts = (text for step in line.steps for text in (step.text, *step.readings))
    for name in {found[1] for text in texts if (found := re.match(_MOVES_TO, text))}:
        target = BranchStore(store.root, store.git_dir, name)
        if target.exists():
            continue
        state = load_state(store)
        shutil.copytree(store.folder, target.folder, ignore=shutil.ignore_patterns(COMPILED))
        # Work begun on the base branch is measured from a commit; a branch can use the real base.
        on_base = state.base is not None and not state.base.startswith("refs/")
        left = store.branch if on_base else None
        save_state(
            target, state._replace(born=None, base=None if on_base else state.base, left=left)
        )


def settle(store: BranchStore, state: TaskState) -> TaskState:
    """Once the new branch is in use, free the base branch of the task that moved off it."""
    if state.left is None:
        return state
    base = BranchStore(store.root, store.git_dir, state.left)
    if load_state(base).runs == state.runs:
        retire_state(base)
        if os.path.exists(base.path(COMPILED)):
            os.remove(base.path(COMPILED))
    return state._replace(left=None)
