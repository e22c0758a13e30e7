"""Copy the live logs into the work tree, and stage them with the task's contract."""

import os
import time

from scopegate.core import layout
from scopegate.core.errors import CheckError
from scopegate.observe.process import user_git
from scopegate.store.branch import BranchStore
from scopegate.store.files import read_if_there, write_in_tree
from scopegate.store.live_log import whole_records
from scopegate.store.task_state import load_state

_STAGING_TRIES = 5


def seal(store: BranchStore) -> list[str]:
    """Returns the paths staged. Callers hold the branch's lock."""
    state = load_state(store)
    files = {f"{layout.LOGS}{run}.jsonl": whole_records(store.log_path(run)) for run in state.runs}
    paths = []
    if state.text and state.file:
        if state.file.startswith(layout.TASKS) or state.file == layout.ROOT_CONTRACT:
            paths.append(state.file)
        elif not state.file.startswith(layout.APPROVED):
            # The gate looks for the task that a log names only in the repository.
            files[f"{layout.TASKS}{state.task}{layout.ending(state.file)}"] = state.text.encode()
    for path, data in files.items():
        if data and read_if_there(os.path.join(store.root, path)) != data:
            write_in_tree(store.root, path, data)
    paths = [path for path in (*paths, *files) if os.path.exists(os.path.join(store.root, path))]
    stage(store.root, paths)
    return paths


def stage(root: str, paths: list[str]) -> None:
    """Forced, since many projects ignore `logs/`. Removed files are staged as removed."""
    git = user_git(root)
    for tries_left in reversed(range(_STAGING_TRIES if paths else 0)):
        try:
            git.run("update-index", "--add", "--remove", "--", *paths)
            return
        except CheckError as error:
            # The agent's own git command, running in parallel, may hold the index.
            if not tries_left or ".lock" not in str(error):
                raise
            time.sleep(0.2)
