"""What is remembered of one conversation of an agent: its task, its place and its open calls."""

import os
import time
from typing import TypedDict
from zlib import crc32

from scopegate.state.state_file import StateFile

ANY_BRANCH = "*"  # which no branch is named
_MOST_OPEN_CALLS = 64
_MOST_NAMES = 128
_TWICE_WITHIN_SECONDS = 10


class BeforeCommand(TypedDict):
    """What the look after a command needs to know of the time before it."""

    began: int  # by the file system's clock
    heads: dict[str, tuple[str, str | None]]  # each work tree's commit and branch, by its root
    directories: list[str]
    acts: list[str]  # the kinds of what it does with git, and "autostash" if one was waiting
    accepts: bool  # it is an acceptance command
    tests: bool  # it runs acceptance commands, so what it leaves behind is a by-product
    sealed: dict[str, dict[str, bool]]  # what was staged for its commit, and if written too
    made_way: bool  # the task's untracked file was taken away, for git to bring its own


class AgentCall(TypedDict):
    """A command or a fetch of the agent's, from the hook before it to the hook after it."""

    mark: str  # of its text
    agents_id: str | None  # a mark of the id that the agent gave it
    via: list[str]  # the hooks that it has come through
    at: float
    id: str  # of its line in the log
    record: str | None  # the key of the record whose log that is
    refusal: str | None
    asks: bool  # it waits for a person's yes
    watch: BeforeCommand | None  # None for a command that only reads


class Session(StateFile):
    """One conversation's file. A "mark" in it is a checksum that stands for a text."""

    def __init__(self) -> None:
        self.record: str | None = None  # the key of the task that it is under
        self.branches: dict[str, str | None] = {}  # as its last call left them, by root
        self.found_in: list[str] = []  # the roots whose branch it did not enter by its own line
        # Marks of the branches that its open calls name.
        self.making: list[str] = []
        self.entering: list[str] = []
        self.reports_edits = False
        self.changed_in: list[str] = []  # roots
        self.calls: list[AgentCall] = []
        self.results_due: list[str] = []  # the last call's, from its other hooks
        self.sent_back_for: str | None = None
        self.told_of: list[str] = []  # marks of the content findings that a stop has mentioned

    def set_record(self, key: str | None) -> None:
        """Put the session under the record with this key, or under none."""
        self.record = key

    def expect_switch(self, making: list[str], entering: list[str]) -> None:
        """Note the branches that a command is about to make, or to switch to."""
        self.making = [*self.making, *map(_mark, making)][-_MOST_NAMES:]
        self.entering = [*self.entering, *map(_mark, entering)][-_MOST_NAMES:]

    def forget_switches(self) -> None:
        self.making, self.entering = [], []

    def see_branch(self, root: str, branch: str | None, during_call: bool) -> bool:
        """Note which branch a work tree is on. Returns whether the session's own line made it."""
        if root in self.branches and self.branches[root] == branch:
            return False
        names = {_mark(ANY_BRANCH), _mark(branch or "")}
        made = branch is not None and not names.isdisjoint(self.making)
        if root not in self.branches:
            entered = bool(self.branches)  # all but the work tree that it began in
        elif branch is None:
            entered = bool(self.making or self.entering)
        else:
            entered = made or not names.isdisjoint(self.entering)
        if root in self.branches and not (entered or during_call):
            self.record = None  # a person has changed the branch
        self.branches[root] = branch
        self.found_in = [other for other in self.found_in if other != root]
        if not entered:
            self.found_in.append(root)
        return made

    def has_entered(self, root: str, branch: str | None) -> bool:
        """Whether it came to this branch by itself, and not by another's switch."""
        return root not in self.found_in and self.branches.get(root, branch) == branch

    def note_change_in(self, root: str) -> None:
        if root not in self.changed_in:
            self.changed_in.append(root)

    def note_edit_reported(self) -> None:
        self.reports_edits = True

    def note_sent_back(self, mark: str) -> bool:
        """Note which findings sent the agent back. Return whether it was the same last time."""
        repeated = self.sent_back_for == mark
        self.sent_back_for = mark
        return repeated

    def has_been_told(self, reason: str) -> bool:
        return _mark(reason) in self.told_of

    def note_told(self, reasons: list[str]) -> None:
        self.told_of += map(_mark, reasons)

    def answer(self, call: AgentCall, refusal: str | None, asks: bool) -> None:
        """Keep the answer to a call, in case it arrives again through another hook."""
        call["refusal"], call["asks"] = refusal, asks

    def note_logged(self, call: AgentCall, record: str) -> None:
        """Note the key of the record in whose log the call stands."""
        call["record"] = record

    def note_before(self, call: AgentCall, watch: BeforeCommand) -> None:
        """Keep how things stood before a command, for the hook after it."""
        call["watch"] = watch

    def only_looks_after(self, command: str, root: str) -> bool:
        """Whether the hook after this command will look at the tree, and change nothing first."""
        watches = [(call["mark"], call["watch"]) for call in self.calls if call["watch"]]
        if any(watch["sealed"] or watch["made_way"] for _, watch in watches):
            return False
        own = _mark(command)
        return any(mark == own and root in watch["heads"] for mark, watch in watches)

    def begin_call(self, subject: str, via: str, agents_id: str | None) -> tuple[AgentCall, bool]:
        """Find or open the call. Return it, and whether this is its first arrival.

        One call can arrive through a user's settings, a project's, and those of another agent.
        """
        mark = _mark(subject)
        id_mark = agents_id and _mark(agents_id)
        now = time.time()
        for call in self.calls:
            has_ids = id_mark and call["agents_id"]
            is_same = call["agents_id"] == id_mark if has_ids else via not in call["via"]
            if is_same and call["mark"] == mark and now - call["at"] < _TWICE_WITHIN_SECONDS:
                call["via"].append(via)
                return call, False
        call = AgentCall(
            mark=mark,
            agents_id=id_mark,
            via=[via],
            at=now,
            id=new_id(),
            record=None,
            refusal=None,
            asks=False,
            watch=None,
        )
        self.calls = [*self.calls[-_MOST_OPEN_CALLS:], call]
        return call, True

    def end_call(self, subject: str, via: str, agents_id: str | None) -> AgentCall | None:
        """Close the call that a result belongs to, and return it. None if it arrived before."""
        mark = _mark(subject)
        id_mark = agents_id and _mark(agents_id)
        if not id_mark and f"{mark} {via}" in self.results_due:
            self.results_due.remove(f"{mark} {via}")
            return None
        # The newest first: an older one may never have run, if the user refused it.
        for call in reversed(self.calls):
            has_ids = id_mark and call["agents_id"]
            is_same = call["agents_id"] == id_mark if has_ids else call["mark"] == mark
            if is_same and call["record"]:
                self.calls.remove(call)
                self.results_due = [f"{mark} {other}" for other in call["via"] if other != via]
                return call
        return None


def new_id() -> str:
    """Return a random id for a record or a call."""
    return os.urandom(5).hex()


def _mark(text: str) -> str:
    """Return a checksum to store in place of the text, which may hold a secret."""
    return f"{len(text)}-{crc32(text.encode(errors='replace')):x}"
