"""What is remembered of one conversation of an agent: its task, its place and its open calls."""

import os
import time
from typing import TypedDict
from zlib import crc32

_MOST_OPEN_CALLS = 64
_TWICE_WITHIN_SECONDS = 10


class Watch(TypedDict):
    """What the look after a command needs to know of the time before it."""

    began: int  # by the file system's clock
    heads: dict[str, tuple[str, str | None]]  # each work tree's commit and branch, by its root
    directories: list[str]
    acts: list[str]  # the kinds of what it does with git, and "autostash" if one was waiting
    accepts: bool  # it is an acceptance command
    tests: bool  # it runs acceptance commands, so what it leaves behind is a by-product
    sealed: dict[str, dict[str, bool]]  # what was staged for its commit, and if written too
    made_way: bool  # the task's untracked file was taken away, for git to bring its own


class Call(TypedDict):
    mark: str
    agents_id: str | None
    via: list[str]  # the hooks that it has come through
    at: float
    id: str  # of its line in the log
    record: str | None  # the key of the record whose log that is
    refusal: str | None
    asks: bool  # it waits for a person's yes
    watch: Watch | None  # None for a command that only reads


class Session:
    def __init__(self) -> None:
        self.record: str | None = None  # the key of the task that it is under
        self.branches: dict[str, str | None] = {}  # as its last call left them, by root
        self.may_switch = False  # a call that may change the branch has not reported back
        self.reports_edits = False
        self.changed_in: list[str] = []  # roots
        self.calls: list[Call] = []
        self.results_due: list[str] = []  # the last call's, from its other hooks
        self.sent_back_for: str | None = None

    def arrive(self, subject: str, via: str, agents_id: str | None) -> tuple[Call, bool]:
        """The call, and whether this is its first arrival.

        It can arrive through a user's settings, a project's, and those of another agent.
        """
        mark, theirs, now = _mark(subject), agents_id and _mark(agents_id), time.time()
        for call in self.calls:
            by_id = theirs and call["agents_id"]
            same = call["agents_id"] == theirs if by_id else via not in call["via"]
            if same and call["mark"] == mark and now - call["at"] < _TWICE_WITHIN_SECONDS:
                call["via"].append(via)
                return call, False
        call = Call(
            mark=mark, agents_id=theirs, via=[via], at=now, id=new_id(),
            record=None, refusal=None, asks=False, watch=None,
        )  # fmt: skip
        self.calls = [*self.calls[-_MOST_OPEN_CALLS:], call]
        return call, True

    def end(self, subject: str, via: str, agents_id: str | None) -> Call | None:
        """The call that this result belongs to, the first time that it arrives."""
        mark, theirs = _mark(subject), agents_id and _mark(agents_id)
        if not theirs and f"{mark} {via}" in self.results_due:
            self.results_due.remove(f"{mark} {via}")
            return None
        # The newest first: an older one may never have run, if the user refused it.
        for call in reversed(self.calls):
            by_id = theirs and call["agents_id"]
            if (call["agents_id"] == theirs if by_id else call["mark"] == mark) and call["record"]:
                self.calls.remove(call)
                self.results_due = [f"{mark} {other}" for other in call["via"] if other != via]
                return call
        return None


def new_id() -> str:
    return os.urandom(5).hex()


def _mark(text: str) -> str:
    """Not the text itself, which may hold a secret."""
    return f"{len(text)}-{crc32(text.encode(errors='replace')):x}"
