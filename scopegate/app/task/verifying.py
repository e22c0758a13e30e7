"""`verify`: run the acceptance commands, make a checkpoint, and seal."""

import shutil
import sys
from collections.abc import Callable

from scopegate.app.gate.check import check
from scopegate.app.gate.request import Request
from scopegate.app.guard.session import Session
from scopegate.app.task.checkpoint import checkpoint
from scopegate.app.task.running import run_recorded
from scopegate.app.task.sealing import seal
from scopegate.core import lifecycle
from scopegate.core.report import Report
from scopegate.core.resolvable import before_verifying
from scopegate.store.branch import BranchStore
from scopegate.store.counter import Counter
from scopegate.store.task_state import load_state, save_state


def verify(store: BranchStore, announce: Callable[[str], None]) -> Report:
    report = check(Request(store.root))
    if before_verifying(report):
        announce("nothing was run: resolve these blocks first.")
        return checkpoint(store, "verify")
    with Session(store):
        state = load_state(store)
        if state.text is not None:
            save_state(store, state._replace(state=lifecycle.VERIFYING))
    criteria = (line for layer in report.layers for line in layer.contract.acceptance_criteria)
    for line in dict.fromkeys(criteria):
        announce(f"running {line}")
        shell = [shutil.which("bash") or "sh", "-c", line]
        # Standard output is the report's.
        run_recorded(store, line, shell, store.root, stdout=sys.stderr.fileno())
    with Counter(store):
        seal(store)
    return checkpoint(store, "verify")
