"""The one store of saved work, which all of a clone's work trees share.

    saved/contents/HASH    each content, once; its file's time is when it was last seen in use
    saved/versions.jsonl   which file held which content when, oldest first
    saved/seen.json        stamps of files that need not be read again; can be lost without harm

A content gets its name by a rename once it is whole, and is listed only after that. So a kill or a
full disk never leaves a version that can't be put back. Callers that save hold the state's lock.
"""

import json
import os
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple

from scopegate.core.errors import RefusedError
from scopegate.files import below, open_no_link, overwrite, put_in_place, remove_if_there
from scopegate.git.status import staged_blob
from scopegate.git.work_tree import WorkTree
from scopegate.state.at_risk import Saved
from scopegate.state.local_state import LocalState

LARGEST_FILE = 100 << 20
MOST_BYTES = 512 << 20
MOST_DAYS = 30
ID_LENGTH = 12

_FORMAT = 1
_MINUTE = 60
_DAY = 24 * 3600
_BLOCK = 4096  # what a content takes up at the least
_READS = 3
_MOST_RESERVED_BLOCKS = 1024
_TOO_LARGE = f"it is larger than {LARGEST_FILE >> 20} MB"
_NO_ROOM = f"uncommitted work comes to more than {MOST_BYTES >> 20} MB"


class Version(NamedTuple):
    """One saved state of one file."""

    path: str  # from the root of the store's work tree; absolute for a file outside that
    content: str  # its hash
    mode: int  # as `lstat` gives it
    size: int
    time: float  # when it was saved
    staged: bool  # it was in the index, while the file held something else

    @property
    def id(self) -> str:
        return self.content[:ID_LENGTH]


class _Seen:
    """The fields of `seen.json`."""

    def __init__(self) -> None:
        self.version = _FORMAT
        self.bytes = 0  # at least what the store takes up
        self.tidied = 0.0
        self.renewed = ""  # as `Store._renewal` was when every content in use was last renewed
        # By the work tree's root, then by path. A staged one's path starts with a slash.
        self.files: dict[str, dict[str, Saved]] = {}


class _NotSavedError(Exception):
    """A file can't be saved. The text says why."""


class Store:
    """Saved work as one work tree sees it. That may be a repository inside the state's clone."""

    def __init__(self, state: LocalState, tree: WorkTree) -> None:
        self._state, self._tree = state, tree
        self._main_root = state.tree.main_checkout().root
        self._folder = os.path.join(state.home, "saved")
        self._contents = os.path.join(self._folder, "contents")
        self._versions = os.path.join(self._folder, "versions.jsonl")
        self._seen = os.path.join(self._folder, "seen.json")
        self.saved: dict[str, Saved] = {}  # by path, the files that the last save found safe

    @property
    def ids(self) -> dict[str, str]:
        """By path, the version of each file that the last save found safe."""
        return {path: content[:ID_LENGTH] for path, (_, content, _) in self.saved.items()}

    # Saving.

    def save(
        self, paths: Iterable[str], staged: Mapping[str, str] | None = None, is_all: bool = False
    ) -> dict[str, str]:
        """Save these files and links, and the versions that `Status.staged` names.

        Returns each path that could not be saved, with the reason. Where there is no file, there
        is nothing to save. `is_all` says that nothing else in the work tree is uncommitted.
        """
        self.saved, staged = {}, staged or {}
        found = {path: _file_status(self._file(path)) for path in paths}
        files = {path: status for path, status in found.items() if status}
        if not (files or staged or os.path.isdir(self._folder)):
            return {}
        if not self._state.is_writable:
            return dict.fromkeys([*staged, *files], "local state is read-only here")
        try:
            self._make_folders()
            return self._save(files, staged, is_all)
        except OSError as error:
            self.saved = {}
            return dict.fromkeys([*staged, *files], _reason(error))

    def _save(
        self, files: dict[str, os.stat_result], staged: Mapping[str, str], is_all: bool
    ) -> dict[str, str]:
        seen, began, now = self._read_seen(), self._state.now(), time.time()
        earlier = seen.files.get(self._tree.root, {})
        # The smallest first: if there is no room for all, those are the likeliest to be typed.
        by_size = sorted(files, key=lambda path: files[path].st_size)
        stamps = {f"/{path}": entry for path, entry in staged.items()}
        stamps |= {path: _stamp(files[path]) for path in by_size}
        safe: dict[str, Saved] = {}
        is_renewed = seen.renewed == self._renewal(now)
        for name, stamp in stamps.items():
            known = earlier.get(name)
            # A file is listed again after a new staged version of it, to count as the later.
            is_listed_last = name not in staged or f"/{name}" in safe
            is_same = known and known[0] == stamp and is_listed_last
            if known and is_same and (is_renewed or self._renew(known, now)):
                safe[name] = known
        changed = {name: stamp for name, stamp in stamps.items() if name not in safe}
        unsaved: dict[str, str] = {}
        news: dict[str, Version] = {}
        room = MOST_BYTES - sum(size for _, _, size in safe.values())
        with self._room_held_back(len(changed)):
            for name, stamp in changed.items():
                path = name.removeprefix("/")
                try:
                    if name == path:
                        data, mode, stamp = _read_to_save(self._file(path), room, began)
                    else:
                        data, mode = self._read_staged(stamp)
                    safe[name] = self._write_content(stamp, data, now)
                except FileNotFoundError:
                    continue  # it has just been removed
                except (OSError, _NotSavedError) as error:
                    unsaved[path] = _reason(error)
                    continue
                room -= len(data)
                seen.bytes += len(data) + _BLOCK
                content, is_staged = safe[name][1], name != path
                news[name] = Version(self._place(path), content, mode, len(data), now, is_staged)
        try:
            self._list(news.values())
        except OSError as error:
            for name in news:
                unsaved[name.removeprefix("/")] = _reason(error)
                del safe[name]
        self.saved = {path: safe[path] for path in files if path in safe}
        seen.files[self._tree.root] = safe if is_all else earlier | safe
        is_due = seen.bytes > MOST_BYTES or abs(now - seen.tidied) > _DAY
        with suppress(OSError):  # what was saved is safe without either
            if is_due:
                self._tidy(seen, now)
            if is_due or not is_renewed or seen.files[self._tree.root] != earlier:
                is_whole = seen.files[self._tree.root] == safe
                seen.renewed = self._renewal(now) if is_whole else ""
                overwrite(self._seen, json.dumps(vars(seen)).encode())
        return unsaved

    @contextmanager
    def _room_held_back(self, files: int) -> Iterator[None]:
        """Reserve disk space, so that these files can be listed even if they fill the disk."""
        reserve = os.path.join(self._contents, "reserve")
        if files > 1:
            with suppress(OSError):
                self._write_own(reserve, bytes(min(files, _MOST_RESERVED_BLOCKS) * _BLOCK))
        try:
            yield
        finally:
            remove_if_there(reserve)

    def _make_folders(self) -> None:
        """Make the store's folders. Links, which a confined command can plant, are removed."""
        for folder in (self._folder, self._contents):
            if os.path.islink(folder) or not os.path.isdir(folder):
                remove_if_there(folder)
                os.mkdir(folder, 0o700)
        for file in (self._versions, self._seen):
            if not _is_plain_file(file):
                remove_if_there(file)

    def _read_seen(self) -> _Seen:
        seen = _Seen()
        try:
            saved = json.loads(self._read_own(self._seen) or b"")
            if saved["version"] == _FORMAT and os.path.exists(self._versions):
                seen.bytes, seen.tidied = int(saved["bytes"]), float(saved["tidied"])
                seen.renewed = saved.get("renewed", "")
                for root, files in saved["files"].items():
                    seen.files[root] = {name: (a, b, c) for name, (a, b, c) in files.items()}
        except (ValueError, TypeError, KeyError, AttributeError):
            return _Seen()
        return seen

    def _read_staged(self, entry: str) -> tuple[bytes, int]:
        mode, object_id = entry.split()
        data = staged_blob(self._tree, object_id, LARGEST_FILE)
        if data is None:
            raise _NotSavedError("its staged version is too large, or can't be read")
        return data, int(mode, 8)

    def _renewal(self, now: float) -> str:
        """Return a mark that lasts a minute, unless the contents or the work tree change."""
        return f"{now // _MINUTE} {_stamp(os.lstat(self._contents))} {self._tree.root}"

    def _renew(self, known: Saved, now: float) -> bool:
        """Whether the content is still there. If so, its age starts again."""
        file = f"{self._contents}{os.sep}{known[1]}"
        status = _file_status(file) if known[1].isalnum() else None
        if not (status and stat.S_ISREG(status.st_mode) and status.st_size == known[2]):
            return False
        if now - status.st_mtime > _MINUTE:
            os.utime(file)
        return True

    def _write_content(self, stamp: str, data: bytes, now: float) -> Saved:
        content = _hash(data)
        known = stamp, content, len(data)
        file = os.path.join(self._contents, content)
        if not (self._renew(known, now) and self._read_own(file) == data):
            self._write_own(file, data)
        return known

    def _write_own(self, file: str, data: bytes) -> None:
        put_in_place(file, data, stat.S_IFREG | 0o600, os.path.join(self._contents, "draft"))

    def _list(self, versions: Iterable[Version]) -> None:
        lines = _as_lines(versions)
        if lines:
            flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
            with open(open_no_link(self._versions, flags, 0o600), "ab") as file:
                file.write(b"\n" + lines)  # a kill may have left the last line unfinished

    def _tidy(self, seen: _Seen, now: float) -> None:
        """Drop contents, oldest first, until the store is within its bounds. Not those in use."""
        in_use = {self._tree.root: seen.files[self._tree.root]}
        spared = {content for _, content, _ in in_use[self._tree.root].values()}
        statuses = {e.name: e.stat(follow_symlinks=False) for e in os.scandir(self._contents)}
        total = sum(status.st_size + _BLOCK for status in statuses.values())
        # Some room is left, so that the next save need not do this again.
        wanted = MOST_BYTES * 9 // 10 if total > MOST_BYTES else MOST_BYTES
        for name in sorted(statuses.keys() - spared, key=lambda name: statuses[name].st_mtime_ns):
            if total > wanted or now - statuses[name].st_mtime > MOST_DAYS * _DAY:
                os.remove(os.path.join(self._contents, name))
                total -= statuses[name].st_size + _BLOCK
        seen.bytes, seen.tidied, seen.files = total, now, in_use
        self._write_own(self._versions, _as_lines(self._whole_versions()))

    # Reading.

    def versions(self, path: str | None = None) -> list[Version]:
        """Return the saved versions of one file, or of all the clone's files, newest first."""
        found = []
        for version in reversed(self._whole_versions()):
            file = os.path.normpath(os.path.join(self._main_root, version.path))
            seen_from_here = below(self._tree.root, file) or file
            if path in (None, seen_from_here):
                found.append(version._replace(path=seen_from_here))
        return found

    def _whole_versions(self) -> list[Version]:
        """Return each listed version whose content is there, once, oldest first."""
        latest: dict[tuple[str, str, int], Version] = {}
        for line in (self._read_own(self._versions) or b"").splitlines():
            version = _parsed(line)
            if version:
                key = version.path, version.content, version.mode
                latest.pop(key, None)
                latest[key] = version
        return [version for version in latest.values() if self._holds(version)]

    def _holds(self, version: Version) -> bool:
        file = os.path.join(self._contents, version.content)
        return _is_plain_file(file) and os.path.getsize(file) == version.size

    def _read_own(self, file: str) -> bytes | None:
        if os.path.islink(self._folder) or os.path.islink(self._contents):
            return None
        if not _is_plain_file(file):
            return None
        with open(file, "rb", opener=open_no_link) as opened:
            return opened.read()

    def read(self, version: Version) -> bytes:
        """Return a version's content, checked against its hash. A link's is its target."""
        data = self._read_own(os.path.join(self._contents, version.content))
        if data is None or _hash(data) != version.content:
            raise RefusedError(f"The saved version {version.id} of `{version.path}` is damaged.")
        return data

    def is_present(self, version: Version) -> bool:
        """Whether the file now stands as this version has it."""
        try:
            data, status = _read_file(self._file(version.path), version.size)
        except (OSError, _NotSavedError):
            return False
        return _hash(data) == version.content and _kind(status.st_mode) == _kind(version.mode)

    def still_stands(self, path: str, saved: Saved) -> bool:
        """Whether the file still holds what was saved of it, perhaps with more at its end."""
        stamp, content, size = saved
        file = self._file(path)
        status = _file_status(file)
        if status is None or _stamp(status) == stamp:
            return status is not None
        try:
            return _hash(_read_file(file, LARGEST_FILE)[0][:size]) == content
        except (OSError, _NotSavedError):
            return False

    def put_back(self, version: Version, data: bytes | None = None) -> None:
        """Replace the file in one step, or raise and leave it. This does not save it first.

        `data` is the version's content, from a caller that has already read it.
        """
        file = self._file(version.path)
        if data is None:
            data = self.read(version)
        folder = os.path.dirname(os.path.normpath(file))
        if os.path.realpath(folder) != folder:
            raise RefusedError(f"`{version.path}` now lies behind a link. Remove the link.")
        os.makedirs(folder, exist_ok=True)
        if not os.path.islink(file):
            for empty, _, _ in os.walk(file, topdown=False):
                os.rmdir(empty)  # as git does; one that holds a file raises
        # In git's folder, a draft that a kill leaves is no part of the change.
        is_same_disk = os.stat(folder).st_dev == os.stat(self._tree.git_dir).st_dev
        drafts = self._tree.git_dir if is_same_disk else folder
        put_in_place(file, data, version.mode, os.path.join(drafts, "scopegate-restore.tmp"))

    def earlier_copies(self) -> list[str]:
        """Return the folders in which earlier releases kept copies. Nothing deletes those."""
        folders = [os.path.join(self._state.home, "kept")]
        trees = os.path.join(self._state.home, "trees")
        for name in sorted(os.listdir(trees)) if os.path.isdir(trees) else ():
            folders.append(os.path.join(trees, name, "backups"))
        return [folder for folder in folders if os.path.isdir(folder) and os.listdir(folder)]

    def _file(self, path: str) -> str:
        # As `os.path.join`, which for hundreds of files would take longer than looking at them.
        is_absolute = path.startswith(os.sep) or (os.name == "nt" and ":" in path)
        return path if is_absolute else f"{self._tree.root}{os.sep}{path}"

    def _place(self, path: str) -> str:
        """Return the path to list: from the main checkout if it can, so the clone can move."""
        file = os.path.normpath(self._file(path))
        return below(self._main_root, file) or file


def _stamp(status: os.stat_result) -> str:
    """Return a text that changes when the file does, even if its time is then set back."""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _file_status(file: str) -> os.stat_result | None:
    """Return the status of a file or a link. None for anything else."""
    try:
        status = os.lstat(file)
    except OSError:
        return None
    return status if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode) else None


def _is_plain_file(file: str) -> bool:
    status = _file_status(file)
    return status is not None and stat.S_ISREG(status.st_mode)


def _read_file(file: str, room: int) -> tuple[bytes, os.stat_result]:
    """Return a file's content and its status at one moment."""
    for _ in range(_READS):
        status = _file_status(file)
        if status is None:
            raise FileNotFoundError(file)
        if status.st_size > LARGEST_FILE:
            raise _NotSavedError(_TOO_LARGE)
        if stat.S_ISLNK(status.st_mode):
            return os.fsencode(os.readlink(file)), status
        if status.st_size > room:
            raise _NotSavedError(_NO_ROOM)
        with open(file, "rb", opener=open_no_link) as opened:
            data = opened.read(status.st_size + 1)
        if _stamp(os.lstat(file)) == _stamp(status):
            return data, status
    raise _NotSavedError("it kept changing while it was read")


def _read_to_save(file: str, room: int, now: int) -> tuple[bytes, int, str]:
    """Return its content, mode and stamp. No stamp if it may change again in this tick."""
    data, status = _read_file(file, room)
    is_settled = max(status.st_ctime_ns, status.st_mtime_ns) < now
    return data, status.st_mode, _stamp(status) if is_settled else ""


def _hash(data: bytes) -> str:
    import hashlib  # it loads OpenSSL, and most hook calls have nothing new to save

    return hashlib.blake2b(data, digest_size=20).hexdigest()


def _kind(mode: int) -> str:
    """Return the kind of file, of those that git tells apart."""
    if stat.S_ISLNK(mode):
        return "link"
    return "program" if mode & stat.S_IXUSR else "file"


def _reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return str(error)


def _as_lines(versions: Iterable[Version]) -> bytes:
    lines = (json.dumps({"version": _FORMAT, **one._asdict()}) + "\n" for one in versions)
    return "".join(lines).encode()


def _parsed(line: bytes) -> Version | None:
    """Return the version on a line of the list. None if a kill left the line unfinished."""
    try:
        fields = json.loads(line)
        version = Version(*(kind(fields[name]) for name, kind in Version.__annotations__.items()))
    except (ValueError, TypeError, KeyError):
        return None
    return version if version.content.isalnum() else None
