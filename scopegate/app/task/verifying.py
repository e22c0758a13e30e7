"""`verify`: run the acceptance commands, make a checkpoint, and seal."""

import shutil
import sys
from collections.abc import Callable

from scopegate.app.gate.check import opened
from scopegate.app.gate.request import Request
from scopegate.app.guard.visit import Visit
from scopegate.app.task.checkpoint import checkpoint
from scopegate.app.task.running import run_recorded
from scopegate.app.task.sealing import seal
from scopegate.core.decide import decide
from scopegate.core.report import Report
from scopegate.core.resolvable import before_verifying
from scopegate.store.state import LocalState


def verify(state: LocalState, announce: Callable[[str], None]) -> Report:
    root = state.tree.root
    with opened(Request(root)) as (case, _), state:
        # A person's work is not an agent's to clear away first.
        persons = state.look(state.tree).persons if state.ledger(state.tree).lent else set()
        changes = tuple(change for change in case.changes if not persons >= set(change.paths))
        if before_verifying(decide(case._replace(changes=changes))):
            announce("nothing was run: resolve these blocks first.")
            return checkpoint(state, "verify")
        if scope := Visit(state).arrive():
            scope.record.reach("VERIFYING")
    for line in dict.fromkeys(line for c in case.contracts for line in c.acceptance_criteria):
        announce(f"running {line}")
        shell = [shutil.which("bash") or "sh", "-c", line]
        # Standard output is the report's.
        run_recorded(state, line, shell, root, stdout=sys.stderr.fileno())
    with state:
        if scope := Visit(state).arrive():
            seal(scope)
        return checkpoint(state, "verify")
