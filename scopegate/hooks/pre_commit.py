"""git's pre-commit hook: seal the log, and refuse a commit that would have to be undone."""

import sys

from scopegate.core.decide import before_committing
from scopegate.core.errors import CheckError
from scopegate.gate.check import check
from scopegate.gate.request import Request
from scopegate.git.repository import Repository
from scopegate.guard.seal import seal_scope
from scopegate.guard.visit import Visit, state_of
from scopegate.render.text import render_text


def pre_commit() -> int:
    repository = Repository()
    if repository.is_empty():
        return 0
    state = state_of(repository)
    if state.exists():
        with state:
            state.settle_edits(state.tree)
            record = state.record_on(state.tree)
            # A log makes a change an agent's, and one that only looked has had no part in it.
            if record and (record.task or record.worked):
                scope = Visit(state, freezes=False).arrive()
                if scope:
                    seal_scope(scope)
    try:
        report = check(Request(staged=True))
    except CheckError as error:
        if error.code == "contract_missing":
            return 0
        raise
    if not before_committing(report):
        return 0
    print(render_text(report), end="", file=sys.stderr)
    return 1
