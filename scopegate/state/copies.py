"""Copies of work that a call, or an undo, could destroy.

A backup is taken before a command and expires. A kept copy is for a person to find, and stays.
"""

import os
import posixpath
import time
from collections.abc import Iterable
from itertools import accumulate

from scopegate.files import overwrite, read_if_there, remove_if_there
from scopegate.git.work_tree import WorkTree
from scopegate.state.ledger import Backup
from scopegate.state.local_state import LocalState
from scopegate.state.session import new_id

_LARGEST_COPY = 100 << 20
_LARGEST_BACKUP = 10 << 20
_MOST_BACKUPS = 1000
_MOST_BACKUP_BYTES = 100 << 20
_BACKUP_NANOSECONDS = 24 * 3600 * 10**9  # longer than any call that began with that version


class Copies:
    def __init__(self, state: LocalState, tree: WorkTree) -> None:
        self._state, self._tree, self._ledger = state, tree, state.ledger(tree)
        kept = os.path.join(state.kept_folder, time.strftime("%Y%m%d-%H%M%S-") + new_id())
        # One call can leave two copies of a file, and a person must be able to tell them apart.
        self.before_call, self._after_call = f"{kept}-before", f"{kept}-after"

    def keep_sessions_files(self, paths: Iterable[str]) -> None:
        """One that can't be copied is spared instead."""
        for path in paths:
            if _copy(self._file(path), _inside(self._after_call, path)):
                self._ledger.authors[path]["is_copied"] = True
            else:
                self._ledger.spare(path)

    def keep_committed(self, paths: Iterable[str]) -> None:
        """A person's files that a commit took, which a revert would remove."""
        for path in paths if self._state.is_writable else ():
            _copy(self._file(path), _inside(self.before_call, path))

    def keep_persons_version(self, path: str) -> None:
        """Before an edit, which may replace the whole file."""
        if self._state.is_writable and self._ledger.is_as_a_person_left_it(path):
            _copy(self._file(path), _inside(self.before_call, path))

    def back_up(self) -> None:
        """Before a command, whose text can't show all that it will destroy."""
        ledger = self._state.look(self._tree)
        if not self._state.is_writable:
            return
        ranked = self._wanted_backups()[:_MOST_BACKUPS]
        totals = accumulate(backup["size"] for _, backup in ranked)
        fitting = ranked[: sum(total <= _MOST_BACKUP_BYTES for total in totals)]
        before, ledger.backups = ledger.backups, dict(fitting)
        for name in before.keys() - ledger.backups.keys():
            remove_if_there(self._backup_file(name))
        for name in ledger.backups.keys() - before.keys():
            _copy(self._file(ledger.backups[name]["path"]), self._backup_file(name))

    def keep_what_was_lost(self, began: int) -> list[str]:
        """After a command and a look: the person's files that it overwrote or removed."""
        ledger, lost = self._ledger, list[str]()
        for name, backup in list(ledger.backups.items()) if self._state.is_writable else ():
            path, until = backup["path"], backup["until"]
            stood_so = backup["taken"] <= began and (not until or began < until)
            if not stood_so or backup["content"] == ledger.content(self._tree, path):
                continue
            file = self._backup_file(name)
            if not _starts_with(self._file(path), read_if_there(file) or b""):
                if not _copy(file, _inside(self.before_call, path)):
                    continue
                lost.append(path)
            del ledger.backups[name]
            remove_if_there(file)
        return lost

    def _wanted_backups(self) -> list[tuple[str, Backup]]:
        """Each with its name, the most wanted first."""
        ledger = self._ledger
        now, files = ledger.looked_at, ledger.uncommitted
        lacking = {p: f["content"] for p, f in files.items() if ledger.is_as_a_person_left_it(p)}
        current, outdated = list[tuple[str, Backup]](), list[tuple[str, Backup]]()
        for name, backup in ledger.backups.items():
            if not backup["until"] and lacking.get(backup["path"]) == backup["content"]:
                del lacking[backup["path"]]
                current.append((name, backup))
            elif now - (until := backup["until"] or now) < _BACKUP_NANOSECONDS:
                outdated.append((name, {**backup, "until": until}))
        for path, content in lacking.items():
            if (size := int(files[path]["stamp"].split()[1])) <= _LARGEST_BACKUP:
                backup = Backup(path=path, content=content, size=size, taken=now, until=0)
                current.append((f"{now}-{new_id()}", backup))
        # What a person typed is likelier to be in a tracked file, or a small one.
        current.sort(key=lambda item: (files[item[1]["path"]]["untracked"], item[1]["size"]))
        return current + sorted(outdated, key=lambda item: -item[1]["until"])

    def _file(self, path: str) -> str:
        return os.path.join(self._tree.root, path)

    def _backup_file(self, name: str) -> str:
        return _inside(self._state.backups_folder(self._tree), f"{name}.backup")


def _inside(folder: str, path: str) -> str:
    """A confined command can edit the ledger, whose names must then not lead elsewhere."""
    return folder + posixpath.normpath(f"/{path}")


def _copy(file: str, copy: str) -> bool:
    """Whether its text, if it has any, is now safe."""
    if os.path.islink(file) or not os.path.isfile(file):
        return True
    try:
        if os.path.getsize(file) > _LARGEST_COPY:
            return False
        overwrite(copy, read_if_there(file) or b"")
    except OSError:
        return False
    return True


def _starts_with(file: str, text: bytes) -> bool:
    if not (os.path.isfile(file) and os.access(file, os.R_OK)):
        return not text
    with open(file, "rb") as opened:
        return opened.read(len(text)) == text
