"""git's pre-commit hook: seal the log, and refuse a commit that would have to be undone."""

import sys

from scopegate.app.gate.check import check
from scopegate.app.gate.local_lookup import store_of
from scopegate.app.gate.request import Request
from scopegate.app.task.sealing import seal
from scopegate.core.errors import CheckError
from scopegate.core.resolvable import before_committing
from scopegate.observe.repository import Repository
from scopegate.render.text import render_text
from scopegate.store.counter import Counter


def pre_commit() -> int:
    repository = Repository()
    if repository.is_empty():
        return 0
    store = store_of(repository)
    if store.exists():
        with Counter(store):
            seal(store)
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
