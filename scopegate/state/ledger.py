"""Whose change is whose in one work tree, as remembered from one hook to the next.

The ledger reads the tree and keeps the result; `attribution.py` does the guessing. If the author is
unknown, or the ledger is lost, a change counts as the person's. Only its methods change its fields.
"""

import os
import stat
from collections.abc import Container, Iterable, Mapping
from typing import Any, TypedDict
from zlib import crc32

from scopegate.core import layout
from scopegate.files import changed_at, stamp
from scopegate.git.status import Status
from scopegate.git.work_tree import WorkTree
from scopegate.state.attribution import (
    GONE,
    Authorship,
    FinishedCall,
    Snapshot,
    Uncommitted,
    attribute,
    credited,
    observe,
)
from scopegate.state.state_file import StateFile

_PAPERWORK = (layout.TASKS, layout.LOGS)
_LARGEST_READ = 1 << 20
_MOST_SESSIONS = 8
_MOST_OPEN_CALLS = 32


class Edit(TypedDict):
    """An edit that passed the hook, and may or may not have happened since."""

    session: str
    stamp: str
    record: str
    began: int
    reports_back: bool  # its agent says when an edit is done, so until then it hasn't happened
    persons: bool  # the file held a person's work


class OpenCall(TypedDict):
    """A command that passed the hook, and has not reported back."""

    session: str
    head: str
    earlier: dict[str, Uncommitted | None]  # each file that has changed since, as it was then


class CallingSession(TypedDict):
    """The session whose command is about to run scopegate, or git's hook."""

    record: str  # the key of the record that it is under
    branch: str | None


class Ledger(StateFile):
    """A work tree's uncommitted files, who wrote each, and the calls that are under way."""

    def __init__(self) -> None:
        self.looked_at = 0  # like every time here, by the file system's clock
        self.written_at = 0  # when a session was last credited with more than by-products
        self.head = ""
        self.branch: str | None = None
        self.uncommitted: Mapping[str, Uncommitted] = {}
        self.staged: dict[str, str] = {}  # as `Status` has it
        self.nested: list[str] = []  # likewise
        self.authors: Mapping[str, Authorship] = {}
        self.set_aside: Mapping[str, str] = {}
        self.edits: dict[str, Edit] = {}
        self.open_calls: dict[str, OpenCall] = {}
        self.calling_session: CallingSession | None = None
        self.asked = False  # the agent's latest command runs only if a person says yes

    # Its file.

    def load(self, text: str) -> None:
        """As `StateFile.load`, and an entry that lacks a field is a ValueError too."""
        loaded = Ledger()
        StateFile.load(loaded, text)
        _check_entries(Uncommitted, loaded.uncommitted.values())
        _check_entries(Authorship, loaded.authors.values())
        _check_entries(Edit, loaded.edits.values())
        _check_entries(CallingSession, filter(None, [loaded.calling_session]))
        _check_entries(OpenCall, loaded.open_calls.values())
        for call in loaded.open_calls.values():
            _check_entries(Uncommitted, filter(None, call["earlier"].values()))
        vars(self).update(vars(loaded))

    def upgraded(self, fields: dict[str, Any], version: int) -> dict[str, Any]:
        return _from_version_0(fields)

    # What it knows.

    @property
    def persons(self) -> set[str]:
        """The files that hold a person's uncommitted work."""
        return {path for path, file in self.uncommitted.items() if file["persons"]}

    @property
    def as_a_person_left_them(self) -> set[str]:
        """Those of `persons` that no session wrote last, less scopegate's own paperwork."""
        sessions_last = {
            path
            for path, author in self.authors.items()
            if path in self.uncommitted and author["content"] == self.uncommitted[path]["content"]
        }
        return {path for path in self.persons - sessions_last if not path.startswith(_PAPERWORK)}

    @property
    def sessions_files(self) -> set[str]:
        """The files that hold any session's work, committed or not."""
        return {path for path, author in self.authors.items() if author["stands"]}

    @property
    def written_by_running_call(self) -> set[str]:
        """After a look: the files that the calling session's command has changed so far."""
        if not (self.calling_session and self.open_calls):
            return set()
        earlier = [*self.open_calls.values()][-1]["earlier"]
        return {path for path, file in earlier.items() if not (file and file["persons"])}

    @property
    def persons_alone(self) -> set[str]:
        """The files that hold a person's uncommitted work, and no session's."""
        return self.persons - self.sessions_files

    @property
    def stray_untracked(self) -> set[str]:
        """Untracked files that no session meant to add."""
        files = self.uncommitted.items()
        return {p for p, f in files if f["untracked"] and (f["persons"] or f["by_product"])}

    def written_by(self, session: str) -> set[str]:
        """The files that hold the session's work, whoever has touched them since."""
        return {path for path in self.sessions_files if session in self.authors[path]["sessions"]}

    def stands_as_set_aside(self, tree: WorkTree, path: str) -> bool:
        """Whether the file still holds a person's version that went into a commit."""
        content = content_of(tree, path)
        is_theirs = content != GONE and content == self.set_aside[path]
        return is_theirs and not path.startswith(_PAPERWORK)

    def is_current(self, tree: WorkTree, path: str) -> bool:
        """Whether the file is as the last look, or the last edit, left it."""
        file = os.path.join(tree.root, path)
        if path in self.uncommitted:
            return self.uncommitted[path]["stamp"] == stamp(file)
        if not os.path.lexists(file):
            return bool(self.looked_at)
        return changed_at(file) < self.looked_at

    # Looking at the tree.

    def stamps(self, tree: WorkTree) -> dict[str, str]:
        """Return the present stamp of each file that is known to be uncommitted."""
        return {path: stamp(f"{tree.root}{os.sep}{path}") for path in self.uncommitted}

    def look(self, tree: WorkTree, status: Status, stamps: Mapping[str, str], now: int) -> None:
        """Take in what is uncommitted now. What has changed is credited to no session.

        `stamps` must have been taken since `now`.
        """
        head, listed, self.staged, self.nested = status
        found = {
            path: self._read(tree, path, untracked, stamps.get(path))
            for path, untracked in listed.items()
        }
        has_moved = head != self.head
        clean = {
            path: content_of(tree, path)
            for path in self.authors.keys() - found.keys()
            if has_moved or path in self.uncommitted
        }
        recommitted: set[str] = set()
        if has_moved and any(clean[path] != self.authors[path]["committed"] for path in clean):
            recommitted.update(tree.git.differing(self.head, head))
        self._take(observe(self._snapshot(), found, clean, recommitted, tree.branch != self.branch))
        self.head, self.branch, self.looked_at = head, tree.branch, now

    def _read(
        self, tree: WorkTree, path: str, untracked: bool, stamped: str | None = None
    ) -> Uncommitted:
        """Return a file's entry. Its content is read only if its stamp has changed."""
        old = self.uncommitted.get(path)
        stamped = stamped or stamp(f"{tree.root}{os.sep}{path}")
        if old and old["stamp"] == stamped:
            return old if old["untracked"] == untracked else {**old, "untracked": untracked}
        content = content_of(tree, path)
        return Uncommitted(
            stamp=stamped, content=content, untracked=untracked, persons=False, by_product=False
        )

    def _snapshot(self) -> Snapshot:
        return Snapshot(self.uncommitted, self.authors, self.set_aside)

    def _take(self, new: Snapshot) -> None:
        """Replace the snapshot, leaving each open call able to tell how the files stood."""
        if new.files != self.uncommitted:
            paths = self.uncommitted.keys() | new.files.keys()
            changed = [path for path in paths if self.uncommitted.get(path) != new.files.get(path)]
            for call in self.open_calls.values():
                for path in changed:
                    call["earlier"].setdefault(path, self.uncommitted.get(path))
        self.uncommitted, self.authors, self.set_aside = new

    # Commands.

    def begin_call(self, call_id: str, session: str) -> None:
        """After a look: remember how the tree stands as a command begins."""
        self.open_calls[call_id] = OpenCall(session=session, head=self.head, earlier={})
        self.open_calls = dict(list(self.open_calls.items())[-_MOST_OPEN_CALLS:])

    def end_call(self, call_id: str) -> tuple[str, dict[str, Uncommitted]]:
        """Forget a call. Return HEAD and the uncommitted files as they were when it began.

        For a call that it does not know, those of the last look have to serve.
        """
        call = self.open_calls.pop(call_id, None)
        if call is None:
            return self.head, dict(self.uncommitted)
        files = {**self.uncommitted, **call["earlier"]}
        return call["head"], {path: file for path, file in files.items() if file}

    def calls_of(self, session: str) -> list[str]:
        """The ids of the session's commands that have not reported back."""
        return [id_ for id_, call in self.open_calls.items() if call["session"] == session]

    def credit(self, before: Mapping[str, Uncommitted], call: FinishedCall) -> list[str]:
        """After a look: credit a call with what it wrote, and return those paths."""
        snapshot, written = attribute(before, self._snapshot(), call)
        self._take(snapshot)
        if written and not call.runs_tests:
            self.written_at = call.ended
        return written

    def give_to_person(self, paths: Container[str]) -> None:
        """Forget what is known of these files, so that the next look takes them for a person's."""
        files = {path: file for path, file in self.uncommitted.items() if path not in paths}
        authors = {path: author for path, author in self.authors.items() if path not in paths}
        self._take(Snapshot(files, authors, self.set_aside))

    def set_calling_session(self, record: str, branch: str | None) -> None:
        """Note the record that an agent's command is under, in case that runs scopegate."""
        self.calling_session = CallingSession(record=record, branch=branch)

    def set_asked(self, asked: bool) -> None:
        self.asked = asked

    def clear_calling_session(self) -> None:
        self.calling_session, self.asked = None, False

    # Edits.

    def begin_edit(
        self, tree: WorkTree, path: str, session: str, record: str, now: int, reports_back: bool
    ) -> None:
        """Remember how a file stands as an edit tool is let at it."""
        self.edits[path] = Edit(
            session=session,
            stamp=stamp(os.path.join(tree.root, path)),
            record=record,
            began=now,
            reports_back=reports_back,
            persons=path in self.uncommitted and self.uncommitted[path]["persons"],
        )

    def edits_under_way(self, tree: WorkTree) -> list[str]:
        """The files that have changed since an edit tool was let at them."""
        edits = self.edits.items()
        return [p for p, edit in edits if edit["stamp"] != stamp(os.path.join(tree.root, p))]

    def settle_edits(self, tree: WorkTree, now: int, reported: Container[str]) -> list[Edit]:
        """Credit the edits that have happened to their sessions, and return them."""
        happened = []
        for path in self.edits_under_way(tree):
            if path in reported or not self.edits[path]["reports_back"]:
                happened.append(self._credit_edit(tree, path, now))
        return happened

    def _credit_edit(self, tree: WorkTree, path: str, now: int) -> Edit:
        edit, old = self.edits.pop(path), self.uncommitted.get(path)
        file = self._read(tree, path, old["untracked"] if old else not edit["stamp"]).copy()
        file["persons"], file["by_product"] = edit["persons"], False
        author = credited(self.authors.get(path), edit["session"], file["content"], now)
        others = {p: a for p, a in self.authors.items() if p != path}
        files = {**self.uncommitted, path: file}
        self._take(Snapshot(files, {**others, path: author}, self.set_aside))
        self.written_at = now
        return edit

    def drop_edit(self, path: str) -> Edit | None:
        return self.edits.pop(path, None)

    def drop_edits_of(self, session: str) -> None:
        self.edits = {p: edit for p, edit in self.edits.items() if edit["session"] != session}

    def forget_old_sessions(self) -> None:
        """Forget who wrote the files that none of the latest sessions wrote last."""
        latest_first = (author["sessions"][-1] for author in reversed([*self.authors.values()]))
        recent = list(dict.fromkeys(latest_first))[:_MOST_SESSIONS]
        self.authors = {p: a for p, a in self.authors.items() if a["sessions"][-1] in recent}


def content_of(tree: WorkTree, path: str) -> str:
    """Return a mark of the file's present version. A large file is known by its size and time."""
    file = os.path.join(tree.root, path)
    if not os.path.lexists(file):
        return GONE
    status = os.lstat(file)
    if stat.S_ISLNK(status.st_mode):
        return f"link {crc32(os.fsencode(os.readlink(file)))}"
    mark = status.st_mtime_ns
    readable = stat.S_ISREG(status.st_mode) and os.access(file, os.R_OK)
    if readable and status.st_size <= _LARGEST_READ:
        with open(file, "rb") as opened:
            mark = crc32(opened.read())
    return f"{status.st_mode & 0o100} {status.st_size} {mark}"


def _check_entries(kind: type, entries: Iterable[object]) -> None:
    names = kind.__annotations__.keys()
    if not all(isinstance(entry, dict) and entry.keys() >= names for entry in entries):
        raise ValueError("one of its entries is incomplete")


def _from_version_0(old: dict[str, Any]) -> dict[str, Any]:
    """Convert a ledger that has no version. Its backups stay on the disk, where they are."""
    files = {
        path: Uncommitted(
            stamp=file["stamp"],
            content=file["content"],
            untracked=file["untracked"],
            persons=bool(file["persons"]),
            by_product=file["by_product"],
        )
        for path, file in old["uncommitted"].items()
    }
    authors = {}
    for path, author in old["authors"].items():
        authors[path] = Authorship(
            sessions=[author["session"]],
            content=author["content"],
            committed=None if path in files else author["content"],
            at=0,
            stands=path not in files or files[path]["content"] == author["content"],
        )
    new = {name: old[name] for name in ("written_at", "asked")}
    new |= {"uncommitted": files, "authors": authors, "edits": {}}
    new["set_aside"] = {path: content for path, (content, _) in old["set_aside"].items()}
    for path, edit in old["edits"].items():
        new["edits"][path] = {**edit, "persons": path in files and files[path]["persons"]}
    if old["lent"]:
        new["calling_session"] = CallingSession(record=old["lent"][0], branch=old["lent"][1])
    return new
