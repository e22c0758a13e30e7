"""The drafts in one work tree: which session wrote each, and which record froze it."""

import os
import time

from scopegate.core import layout
from scopegate.git.work_tree import WorkTree
from scopegate.state.record import ANOTHER_SESSION, Record
from scopegate.state.state_file import StateFile

# After that, a new draft is not put down to a call that never reported back.
_LONGEST_CALL_SECONDS = 600


class Drafts(StateFile):
    """The authors and records of a work tree's drafts, and the call that may be writing one."""

    def __init__(self) -> None:
        self.authors: dict[str, str] = {}  # sessions, by path; a person's draft has none
        self.records: dict[str, str] = {}  # keys, by path
        self.writer: str | None = None  # the session whose call may be writing a draft
        self.writing_since = 0.0
        self.there_before: list[str] = []

    def expect(self, tree: WorkTree, session: str) -> None:
        """Note that a session's call may write a draft, and forget the drafts that are gone."""
        there = _task_files(tree)
        self.writer, self.writing_since, self.there_before = session, time.time(), there
        self.authors = {path: name for path, name in self.authors.items() if path in there}
        self.records = {path: key for path, key in self.records.items() if path in there}

    def settle(self, tree: WorkTree, session: str | None, call_is_over: bool) -> None:
        """Credit the drafts that have appeared since `expect` to that call's session."""
        if self.writer is None:
            return
        is_writer = session == self.writer
        is_late = time.time() - self.writing_since > _LONGEST_CALL_SECONDS
        new = set(_task_files(tree)).difference(self.there_before)
        if is_writer or not is_late:
            self.authors |= dict.fromkeys(sorted(new), self.writer)
        if new or is_late or (is_writer and call_is_over):
            self.writer, self.there_before = None, []

    def note_frozen(self, path: str, record: Record) -> None:
        """Note which record froze the draft at this path."""
        self.records.pop(path, None)  # the newest comes last
        self.records[path] = record.key
        if record.drafter is not None:
            self.authors[path] = record.drafter

    def waiting(self, tree: WorkTree, session: str | None) -> str | None:
        """Return the id of a draft that this session wrote, and that nothing has frozen."""
        for path, author in reversed(self.authors.items()):
            is_there = os.path.isfile(os.path.join(tree.root, path))
            if author == session and path not in self.records and is_there:
                return layout.default_id(path)
        return None

    def of_others(self, session: str | None) -> list[str]:
        """Return the paths of other sessions' drafts. For a command, all that are frozen."""
        if session is None:
            return [path for path in self.authors if path in self.records]
        return [path for path, author in self.authors.items() if author != session]


def _task_files(tree: WorkTree) -> list[str]:
    folder = os.path.join(tree.root, layout.TASKS)
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return sorted(layout.TASKS + name for name in names if name.endswith(layout.ENDINGS))


def lies_uncommitted(tree: WorkTree, record: Record) -> bool:
    """Whether the task's file is in the work tree, and not in its HEAD."""
    return _has_file(tree, record) and not tree.has_committed("HEAD", record.file or "")


def is_under_way(tree: WorkTree, record: Record) -> bool:
    """Whether this is a draft under way here, though the branch doesn't point at it."""
    if not record.is_draft:
        return False
    if tree.branch is not None and tree.branch == record.drafted_on:
        return _has_file(tree, record)
    return lies_uncommitted(tree, record)


def _has_file(tree: WorkTree, record: Record) -> bool:
    return os.path.isfile(os.path.join(tree.root, record.file or ""))


def wrongly_bound(tree: WorkTree, record: Record, branches: list[str]) -> list[str]:
    """Return the branches that must not point at a draft: the base, and those that lack it."""
    from scopegate.git.repository import Repository  # no other step of a hook needs it

    assert record.drafter == ANOTHER_SESSION
    base = Repository(tree.root).default_branch()
    checked_out = {t.branch for t in (tree, *tree.others()) if _has_file(t, record)}

    def has_draft(branch: str) -> bool:
        committed = tree.has_committed(f"refs/heads/{branch}", record.file or "")
        return committed or branch in checked_out

    return [name for name in branches if (base and name == base.branch) or not has_draft(name)]
