"""One hook call's hold on a branch: its lock, its compiled contracts and its running totals.

This is the hot path. It runs no git, and leaves compiling to `binding`.
"""

import json
import os
import time
from typing import Any

from scopegate import __version__
from scopegate.core import layout
from scopegate.core.clock import IDLE_SECONDS, worked
from scopegate.core.contract import Contract, Layer
from scopegate.store import live_log
from scopegate.store.branch import BranchStore
from scopegate.store.checkout import enclosing_checkouts
from scopegate.store.compiled import unpack
from scopegate.store.counter import Counter
from scopegate.store.files import read_if_there, stamp

COMPILED = "compiled.json"
_SESSIONS_KEPT = 16


def governing_store(*directories: str) -> BranchStore | None:
    """The first repository that has a contract: an agent may have left its project with `cd`."""
    found = dict.fromkeys(
        pair for directory in directories for pair in enclosing_checkouts(directory)
    )
    stores = [BranchStore(*pair) for pair in found]
    for store in stores:
        signs = (layout.HOME, layout.ROOT_CONTRACT)
        if store.exists() or any(os.path.exists(os.path.join(store.root, s)) for s in signs):
            return store
    from scopegate.app.guard.binding import contracts_for

    # The policy may be on the base only.
    return next((store for store in stores if contracts_for(store)), None)


class Session:
    def __init__(self, store: BranchStore, name: str | None = None) -> None:
        self.store = store
        self._name = name
        self.compiled: dict[str, Any] = {}
        self.layers: list[Layer] = []
        self.contracts: list[Contract] = []

    def __enter__(self) -> "Session":
        if self.store.moved_to and not self.store.exists():
            from scopegate.app.gate.local_lookup import refuse_tracked

            refuse_tracked(self.store)
        self._counter = Counter(self.store)
        self.totals = self._counter.__enter__()
        try:
            self._load()
        except BaseException as error:
            self.__exit__(error)
            raise
        return self

    def __exit__(self, failed: object, *_: object) -> None:
        self._counter.__exit__(failed)

    def _load(self) -> None:
        sessions = self.totals.setdefault("sessions", [])
        # The first session after `start` finds the contracts already compiled.
        known = self._name is None or self._name in sessions or not sessions
        if not (known and self._read_compiled()):
            from scopegate.app.guard.binding import bind

            self.compiled = bind(self.store, self.totals)
        if self._name is not None and self._name not in sessions:
            sessions[:] = [*sessions[-_SESSIONS_KEPT:], self._name]
        self.layers = list(map(unpack, self.compiled["layers"]))
        self.contracts = [layer.contract for layer in self.layers]

    def _read_compiled(self) -> bool:
        """False if it is missing or stale, or if the totals have fallen behind the log."""
        try:
            self.compiled = json.loads(read_if_there(self.store.path(COMPILED)) or b"")
            log = self.compiled["log"]
            return bool(
                self.compiled["release"] == __version__
                and self.compiled["edition"] == self.totals["edition"]
                and all(stamp(path) == was for path, was in self.compiled["watched"].items())
                and (log is None or os.path.getsize(log) == self.totals["log_size"])
            )
        except (ValueError, KeyError, TypeError, OSError):
            return False

    def seconds_worked(self) -> float:
        """As the log would show if a command came now."""
        gap: float = time.time() - self.totals["last_at"]
        spent: float = self.totals["seconds"]
        return spent + worked(gap, {"type": "command"})

    def record(self, kind: str, may_have_waited: bool = False, **fields: Any) -> None:
        now = round(time.time(), 3)
        gap = now - self.totals["last_at"]
        record: dict[str, Any] = {"type": kind, "at": live_log.timestamp(now)}
        record |= {name: v for name, v in fields.items() if v is not None and v is not False}
        if may_have_waited and gap > IDLE_SECONDS:
            record["idle"] = True
        self.totals["log_size"] = live_log.append(self.compiled["log"], [record])
        self.totals["seconds"] += worked(gap, record)
        self.totals["last_at"] = now
        if any(
            map(os.environ.get, ("COPILOT_AGENT_PROMPT", "CLAUDE_CODE_REMOTE", "GITHUB_ACTIONS"))
        ):
            # A cloud job's platform commits without a hook, and the job's files vanish after.
            self.seal()

    def seal(self) -> None:
        from scopegate.app.task.sealing import seal

        seal(self.store)
