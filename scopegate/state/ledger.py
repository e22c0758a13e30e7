"""Whose change is whose in one work tree.

Each look lists what is uncommitted. Whatever has changed since the last look is the person's,
until a session's call is found to have written it. So doubt, and a lost ledger, spare a file.
"""

import os
import stat
from collections.abc import Container, Iterable
from typing import TypedDict
from zlib import crc32

from scopegate.core import layout
from scopegate.files import changed_at, stamp
from scopegate.git.work_tree import WorkTree

_STATUS = ("status", "--porcelain=v2", "--branch", "--no-ahead-behind", "-z", "--no-renames")
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
_UNDER_WAY = {
    "MERGE_HEAD": "HEAD...MERGE_HEAD",
    "rebase-merge": "REBASE_HEAD^!",
    "rebase-apply": "REBASE_HEAD^!",
}
_PAPERWORK = (layout.TASKS, layout.LOGS)
_LARGEST_READ = 1 << 20
_MOST_SET_ASIDE = 2000
_MOST_SESSIONS = 8
_GONE = ""


class Uncommitted(TypedDict):
    stamp: str
    content: str
    seen: int  # the look that first found this content
    persons: int  # the look since which it holds a person's work; else 0
    untracked: bool
    by_product: bool  # an acceptance command made it


class Author(TypedDict):
    session: str
    content: str  # as the session left it
    undo_to: str | None  # HEAD before the session first changed it; None if a person had too
    is_copied: bool
    held_to: str  # the mark of the contracts that it was last held to, to see if it needs a copy


class Edit(TypedDict):
    """An edit that passed the hook, and may or may not have happened since."""

    session: str
    stamp: str
    record: str
    began: int
    reports_back: bool  # its agent says when an edit is done, so until then it hasn't happened


class Backup(TypedDict):
    """A person's version of a file, copied before a call that could destroy it."""

    path: str
    content: str
    size: int
    taken: int
    until: int  # the look that found another version, or none uncommitted; else 0


class Ledger:
    def __init__(self) -> None:
        self.looked_at = 0  # like every time here, by the file system's clock
        self.written_at = 0
        self.head = ""
        self.uncommitted: dict[str, Uncommitted] = {}
        self.set_aside: dict[str, tuple[str, int]] = {}  # a person's content that went, and when
        self.authors: dict[str, Author] = {}
        self.displaced: list[str] = []  # authored files of which HEAD has since brought other text
        self.edits: dict[str, Edit] = {}
        self.backups: dict[str, Backup] = {}  # by the name of the copy
        # While an agent's command runs scopegate: the key of its session's record, and the branch.
        self.lent: tuple[str, str | None] | None = None
        self.asked = False  # the agent's latest command runs only if a person says yes

    @property
    def persons(self) -> set[str]:
        """The files that hold a person's uncommitted work."""
        return {path for path, file in self.uncommitted.items() if file["persons"]}

    @property
    def persons_alone(self) -> set[str]:
        """Those of them in which no session has had a hand."""
        return self.persons - self.authors.keys()

    @property
    def beside_the_change(self) -> set[str]:
        """Untracked files that no session meant to add."""
        files = self.uncommitted.items()
        return {p for p, f in files if f["untracked"] and (f["persons"] or f["by_product"])}

    def written_by(self, tree: WorkTree, session: str) -> dict[str, Author]:
        """The files that stand as the session left them."""
        return {
            path: author
            for path, author in self.authors.items()
            if author["session"] == session and author["content"] == _content(tree, path)
        }

    def stands_as_set_aside(self, tree: WorkTree, path: str) -> bool:
        """Whether a person's version went into a commit, as it is still there."""
        is_theirs = self.set_aside[path][0] == _content(tree, path) != _GONE
        return is_theirs and not path.startswith(_PAPERWORK)

    def is_current(self, tree: WorkTree, path: str) -> bool:
        """Whether the file is as the last look, or the last edit, left it."""
        file = os.path.join(tree.root, path)
        if path in self.uncommitted:
            return self.uncommitted[path]["stamp"] == stamp(file)
        return bool(self.looked_at) and (_changed_at(file) or 0) < self.looked_at

    def look(self, tree: WorkTree, now: int) -> None:
        head, listed = _status(tree)
        for path, file in self.uncommitted.items():
            if path not in listed and file["persons"]:
                self.set_aside.pop(path, None)
                self.set_aside[path] = file["content"], now
        self.set_aside = dict(list(self.set_aside.items())[-_MOST_SET_ASIDE:])
        self.uncommitted = {path: self._seen(tree, path, listed[path], now) for path in listed}
        self.head, self.looked_at = head, now

    def _seen(self, tree: WorkTree, path: str, untracked: bool, now: int) -> Uncommitted:
        old, stamped = self.uncommitted.get(path), stamp(os.path.join(tree.root, path))
        content = old["content"] if old and old["stamp"] == stamped else _content(tree, path)
        if old and old["content"] == content:
            return {**old, "stamp": stamped, "untracked": untracked}
        author = self.authors.get(path)
        is_back = bool(author and author["content"] == content and author["undo_to"])
        persons = (old and old["persons"]) or (0 if is_back else now)
        by_product = bool(old and old["by_product"])
        return Uncommitted(
            stamp=stamped, content=content, seen=now, persons=persons,
            untracked=untracked, by_product=by_product,
        )  # fmt: skip

    def settle_edits(self, tree: WorkTree, now: int, reported: Container[str]) -> list[Edit]:
        """Credit the edits that have happened to their sessions, and return them."""
        happened = []
        for path, edit in list(self.edits.items()):
            changed = edit["stamp"] != stamp(os.path.join(tree.root, path))
            if changed and (path in reported or not edit["reports_back"]):
                self.uncommitted[path] = self._seen(tree, path, not edit["stamp"], now)
                self._credit(tree, path, edit["session"], edit["began"], self.head)
                self.written_at = now
                happened.append(self.edits.pop(path))
        return happened

    def claim(
        self,
        tree: WorkTree,
        session: str,
        began: int,
        head: str | None,
        committed: Iterable[str] = (),
        unstashes: bool = False,
        by_products: bool = False,
        carried: Container[str] = (),
    ) -> list[str]:
        """After a look: credit the session with what its call wrote, and return those paths.

        `head` is from the look before the call. Without one, any file may hold a person's work too.
        """
        went = {content for content, when in self.set_aside.values() if when > began} - {_GONE}
        fresh = [path for path, file in self.uncommitted.items() if file["seen"] > began]
        has_taken, incoming = self._took_a_persons_file(tree, began), _incoming(tree)
        claimed = []
        for path in dict.fromkeys([*fresh, *committed]):
            file = self.uncommitted.get(path)
            content = self.content(tree, path)
            aside = self.set_aside.get(path)
            if file and path in incoming:  # a commit holds it, so it is nobody's uncommitted work
                file["persons"] = 0 if file["persons"] > began else file["persons"]
                continue
            # A reset or an edited .gitignore uncovers a file, and a stash or a move brings it back.
            uncovered = (_changed_at(os.path.join(tree.root, path)) or began) < began
            returned = (aside and aside[0] == content) or (file and content in went)
            unstashed = path in carried or (unstashes and (aside or path not in self.authors))
            if uncovered or returned or unstashed:
                continue
            if file and file["untracked"]:
                file["by_product"] = by_products and (
                    file["by_product"] or path not in self.authors
                )
            may_hold_it = has_taken and file and file["content"] != _GONE
            self._credit(tree, path, session, began, None if may_hold_it else head)
            if aside and aside[1] > began:
                self.authors[path]["undo_to"] = None
            claimed.append(path)
        if claimed and not by_products:
            self.written_at = self.looked_at
        return claimed

    def carried(self, tree: WorkTree, began: int, old: str, new: str) -> set[str]:
        """A person's files in which a move of HEAD brought new text, as only an autostash can."""
        theirs = {p for p, file in self.uncommitted.items() if 0 < file["persons"] <= began}
        if not theirs or old == new:
            return set()
        return theirs.intersection(tree.git.differing(old, new))

    def _took_a_persons_file(self, tree: WorkTree, began: int) -> bool:
        """Its text may now be in any file that the call wrote."""
        gone = [p for p, (was, when) in self.set_aside.items() if when > began and was != _GONE]
        gone += (p for p, f in self.uncommitted.items() if 0 < f["persons"] <= began < f["seen"])
        return not all(os.path.lexists(os.path.join(tree.root, path)) for path in gone)

    def _credit(
        self, tree: WorkTree, path: str, session: str, began: int, head: str | None
    ) -> None:
        file, earlier = self.uncommitted.get(path), self.authors.pop(path, None)
        if head and file and file["persons"] > began:
            file["persons"] = 0
        if path in self.displaced:
            self.displaced.remove(path)
            earlier = None
        undo_to = earlier["undo_to"] if earlier and earlier["session"] == session else head
        content = self.content(tree, path)
        shared = file and file["persons"]
        self.authors[path] = Author(
            session=session, content=content, undo_to=None if shared else undo_to,
            is_copied=False, held_to="",
        )  # fmt: skip

    def uncopied(self, contracts: str) -> list[str]:
        """The sessions' files that have no copy, and have not been held to these contracts."""
        return [
            path
            for path, author in self.authors.items()
            if not (author["is_copied"] or author["held_to"] == contracts)
            and (path in self.uncommitted or not author["held_to"])
        ]

    def is_as_a_person_left_it(self, path: str) -> bool:
        file, author = self.uncommitted.get(path), self.authors.get(path)
        if not (file and file["persons"] and file["stamp"]) or path.startswith(_PAPERWORK):
            return False
        return not author or author["content"] != file["content"]

    def content(self, tree: WorkTree, path: str) -> str:
        """As the last look found it."""
        file = self.uncommitted.get(path)
        return file["content"] if file else _content(tree, path)

    def spare(self, path: str) -> None:
        """From now on it counts as holding a person's work too."""
        self.authors[path]["undo_to"] = None
        if file := self.uncommitted.get(path):
            file["persons"] = file["persons"] or file["seen"]

    def note_displaced(self, tree: WorkTree) -> None:
        """After HEAD has moved: to undo such a file's next change, go back no further than here."""
        authors = self.authors.items()
        self.displaced = [p for p, author in authors if author["content"] != _content(tree, p)]

    def forget_old_sessions(self) -> None:
        sessions = dict.fromkeys(author["session"] for author in reversed(self.authors.values()))
        recent = list(sessions)[:_MOST_SESSIONS]
        self.authors = {p: a for p, a in self.authors.items() if a["session"] in recent}


def _status(tree: WorkTree) -> tuple[str, dict[str, bool]]:
    """HEAD, and each uncommitted path with whether it is untracked."""
    git = tree.git.but(GIT_OPTIONAL_LOCKS="0")
    head, listed = "", dict[str, bool]()
    for line in git.paths(*_STATUS, "--untracked-files=all", "--ignore-submodules=dirty"):
        if line.startswith("# branch.oid "):
            head = line.split()[2]
        # A name that ends in a slash is another work tree or repository.
        elif line[0] in _FIELDS_BEFORE_PATH and not line.endswith("/"):
            listed.setdefault(line.split(" ", _FIELDS_BEFORE_PATH[line[0]])[-1], line[0] == "?")
    return head, listed


def _incoming(tree: WorkTree) -> set[str]:
    """The paths that a merge or a rebase was bringing in when it stopped."""
    for sign, commits in _UNDER_WAY.items():
        if os.path.exists(os.path.join(tree.git_dir, sign)):
            listing = ("diff", "-z", "--name-only", "--no-renames", commits, "--")
            return set(tree.git.paths_if_any(*listing))
    return set()


def _changed_at(file: str) -> int | None:
    return changed_at(file) if os.path.lexists(file) else None


def _content(tree: WorkTree, path: str) -> str:
    """Tells one version of a file from another. A large file is known by its size and time."""
    file = os.path.join(tree.root, path)
    if not os.path.lexists(file):
        return _GONE
    status = os.lstat(file)
    if stat.S_ISLNK(status.st_mode):
        return f"link {crc32(os.fsencode(os.readlink(file)))}"
    mark = status.st_mtime_ns
    readable = stat.S_ISREG(status.st_mode) and os.access(file, os.R_OK)
    if readable and status.st_size <= _LARGEST_READ:
        with open(file, "rb") as opened:
            mark = crc32(opened.read())
    return f"{status.st_mode & 0o100} {status.st_size} {mark}"
