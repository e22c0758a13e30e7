"""The one owner of a clone's local state: its lock, and where each of its files lies.

    lock
    KEY/task.json, logs/, evidence/, totals.json     a record
    sessions/, trees/                                sessions; ledgers, drafts, compiled contracts
    supervisor/KEY.RUN.hosts                         what a confined command cannot write
    saved/, at-risk.json, stashes.json               see store.py, at_risk.py and stashes.py
    kept/                                            earlier releases' copies, never deleted
    pointers.json                                    which record each branch points at

The pointers themselves are `branch.NAME.scopegate` settings, which git renames and deletes with
their branch. What is loaded inside `with state:` is saved at its end. Outside it, nothing is.
"""

import errno
import json
import os
import sys
import time
from collections.abc import Callable, Container
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar
from zlib import crc32

from scopegate.core import layout
from scopegate.core.errors import CheckError, failure
from scopegate.files import (
    below,
    changed_at,
    open_no_link,
    overwrite,
    read_if_there,
    replace_whole,
    stamp,
)
from scopegate.git.status import finish_status, start_status
from scopegate.git.work_tree import WorkTree, has_tracked_files
from scopegate.state.compiled import Compiled, edition_for
from scopegate.state.drafts import Drafts, is_under_way, wrongly_bound
from scopegate.state.ledger import Ledger
from scopegate.state.record import FILE, Record, Totals, read_record
from scopegate.state.session import Session, new_id
from scopegate.state.state_file import StateFile

if TYPE_CHECKING:
    from scopegate.git.running import Process

if sys.platform == "win32":
    from scopegate.windows import lock, unlock
else:
    import fcntl

    def lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX)


_SETTING = "scopegate"
_HOSTS_HEADING = "version 1"
_SESSION_SECONDS = 90 * 24 * 3600
_File = TypeVar("_File", bound=StateFile)


class _Pointers(StateFile):
    """Which record each branch points at: a cache of git's settings, and what they can't hold."""

    def __init__(self) -> None:
        self.settings_stamp = ""
        self.in_settings: dict[str, str] = {}
        # For a detached HEAD, and where git's settings are read-only.
        self.beside: dict[str, str] = {}

    def read_settings(self, found: dict[str, str], settings_stamp: str) -> None:
        self.in_settings, self.settings_stamp = found, settings_stamp

    def expire(self) -> None:
        self.settings_stamp = ""

    def set_beside(self, place: str, key: str) -> None:
        self.beside[place] = key

    def remove(self, place: str) -> None:
        self.beside.pop(place, None)
        self.in_settings.pop(place, None)


class LocalState:
    """A clone's local state, as one work tree sees it.

    `with state:` takes the lock. Files are loaded when first asked for, and saved at its end.
    """

    def __init__(self, tree: WorkTree) -> None:
        self.tree = tree
        self.may_defer = True  # what an agent's sandbox won't let be written waits for a hook
        self.is_writable = False
        self.caller: str | None = None  # the session that a hook acts for; None for a command
        self.unreadable: dict[str, str] = {}  # the files that started afresh, and why
        self._lock: int | None = None
        self._loaded: dict[str, tuple[Any, str]] = {}  # by path, each with its JSON as saved
        self._old_folders: dict[str, str] = {}
        self._looked: set[str] = set()
        self._looking: dict[str, tuple[int, Process]] = {}  # by root: since when, and its git
        self._moved_to = os.environ.get(layout.STATE_DIR)
        self.home = os.path.join(tree.common_dir, "scopegate")
        if self._moved_to:
            folder = os.path.realpath(os.path.join(tree.main_checkout().root, self._moved_to))
            _refuse_tracked(tree, folder)
            self.home = os.path.join(folder, _file_name(tree.common_dir))

    def exists(self) -> bool:
        return os.path.isdir(self.home) or os.path.isdir(self._old_folder(self.tree))

    def __enter__(self) -> "LocalState":
        try:
            if not os.path.isdir(self.home):
                os.makedirs(self.home, mode=0o700, exist_ok=True)
                # Moved into the work tree, the state must still never reach a commit.
                overwrite(os.path.join(self.home, ".gitignore"), b"*\n")
            self._lock = open_no_link(
                os.path.join(self.home, "lock"), os.O_RDWR | os.O_CREAT, 0o600
            )
        except OSError as error:
            if not (self.may_defer and error.errno in (errno.EROFS, errno.EACCES, errno.EPERM)):
                raise
        else:
            lock(self._lock)
        self.is_writable = self._lock is not None
        self._loaded.clear()
        self._looked.clear()
        return self

    def __exit__(self, failed: object, *_details: object) -> None:
        try:
            if not failed:
                self.save()
        finally:
            for _, process in self._looking.values():
                process.end()
            self._looking.clear()
            if self._lock is not None:
                if sys.platform == "win32":  # where closing frees it only in due course
                    unlock(self._lock)
                os.close(self._lock)
            self._lock, self.is_writable = None, False

    def save(self) -> None:
        """Write each loaded file that has changed. Without the lock, this does nothing."""
        if not self.is_writable:
            return
        for path, (file, saved) in self._loaded.items():
            text = file.as_json()
            if text == saved:
                continue
            if isinstance(file, Record) or path in self.unreadable:
                replace_whole(path, text.encode())
            else:
                overwrite(path, text.encode())
            self._loaded[path] = file, text

    def _load(self, kind: Callable[[], _File], *names: str) -> _File:
        """Load a file that can be lost without harm. One that can't be read starts afresh."""
        path = os.path.join(self.home, *names)
        if path not in self._loaded:
            fresh = kind()
            saved = fresh.as_json()
            try:
                data = read_if_there(path)
                if data:
                    saved = os.fsdecode(data)
                    fresh.load(saved)
            except (OSError, ValueError) as error:
                self.unreadable[path] = str(error)
            self._loaded[path] = fresh, saved
        file: _File = self._loaded[path][0]
        return file

    def load_every_file(self) -> None:
        """Load the files of this work tree, its record and all sessions, to fill `unreadable`."""
        self.compiled(self.tree)
        self.ledger(self.tree)
        self.drafts(self.tree)
        record = self.record_at(self.tree)
        if record:
            self.totals(record)
        for name in _names_in(os.path.join(self.home, "sessions")):
            self._load(Session, "sessions", name)

    def act_for(self, session: str | None) -> None:
        """Set the session that a hook acts for. None for a command."""
        self.caller = session

    # Records, and the branches that point at them.

    def record(self, key: str | None) -> Record | None:
        """Return the record with this key, if there is one. An unreadable one is a CheckError."""
        if not key:
            return None
        path = os.path.join(self.home, key, FILE)
        if path not in self._loaded:
            found = read_record(self._folder(key), key)
            if found is None:
                return None
            self._loaded[path] = found[0], found[0].as_json()
        record: Record = self._loaded[path][0]
        return record

    def new_record(self) -> Record:
        return self._keep(Record(new_id()))

    def new_record_on(self, tree: WorkTree) -> Record:
        """Make a record, and point the work tree's branch at it."""
        record = self.new_record()
        self.point(tree, record)
        return record

    def _keep(self, record: Record) -> Record:
        self._loaded[os.path.join(self.home, record.key, FILE)] = record, ""
        return record

    def record_on(self, tree: WorkTree) -> Record | None:
        """Return the record that the work tree's branch points at."""
        record = self.record(self.pointers().get(_place(tree))) or self._from_version_1(tree)
        if record and record.may_hold_the_base:
            self._free_the_base(tree, record)
            return self.record(self.pointers().get(_place(tree)))
        return record

    def _free_the_base(self, tree: WorkTree, record: Record) -> None:
        """Unpoint the branches that an earlier release bound to a draft, and this one would not."""
        if record.is_draft:
            for branch in wrongly_bound(tree, record, self.branches_of(record)):
                self.unpoint(branch)
            self.drafts(tree).note_frozen(record.file or "", record)
        record.note_base_freed()

    def record_at(self, tree: WorkTree) -> Record | None:
        """As `record_on`, but for a branch with no task, return the newest draft under way here."""
        own = self.record_on(tree)
        if own and own.is_frozen:
            return own
        for key in reversed(self.drafts(tree).records.values()):
            draft = self.readable_record(key)
            if draft and is_under_way(tree, draft):
                return draft
        return own

    def record_for_command(self, tree: WorkTree) -> Record | None:
        """As `record_at`, but a command that an agent runs is under its session's task."""
        caller = self.ledger(tree).calling_session
        if caller and caller["branch"] == tree.branch:
            return self.record(caller["record"]) or self.record_at(tree)
        return self.record_at(tree)

    def record_of_task(self, *tasks: str) -> Record | None:
        """Return the open record of one of these tasks, among the branches' and the drafts'."""
        pointed = filter(None, map(self.readable_record, dict.fromkeys(self.pointers().values())))
        drafts = filter(None, map(self.readable_record, self.drafts(self.tree).records.values()))
        for record in (*pointed, *(draft for draft in drafts if draft.is_draft)):
            if record.task in tasks and record.state != "CLOSED":
                return record
        return None

    def has_frozen(self, path: str) -> bool:
        """Whether any record, even a deleted branch's, has frozen the task at this path."""
        for key in _names_in(self.home):
            is_record = os.path.isfile(os.path.join(self.home, key, FILE))
            record = self.readable_record(key) if is_record else None
            if record and record.is_frozen and record.file == path:
                return True
        return False

    def readable_record(self, key: str) -> Record | None:
        """As `record`, but None for a damaged one, which must not stop a search for another."""
        try:
            return self.record(key)
        except CheckError as error:
            self.unreadable[os.path.join(self.home, key, FILE)] = str(error.__cause__)
            return None

    def branches_of(self, record: Record) -> list[str]:
        """Return the branches that point at the record."""
        return [
            name for name, key in self.pointers().items() if key == record.key and name[0] != ":"
        ]

    def pointers(self) -> dict[str, str]:
        """Return the key of the record that each branch, or detached HEAD, points at."""
        pointers = self._load(_Pointers, "pointers.json")
        settings = stamp(os.path.join(self.tree.common_dir, "config"))
        if pointers.settings_stamp != settings:
            listed = self.tree.branch_settings(_SETTING)
            found = {branch: key for branch, key in listed.items() if key.isalnum()}
            pointers.read_settings(found, settings)
        return pointers.in_settings | pointers.beside

    def point(self, tree: WorkTree, record: Record) -> None:
        """Point the work tree's branch at the record."""
        self._set_pointer(_place(tree), record.key)

    def unpoint(self, branch: str) -> None:
        self._set_pointer(branch, None)

    def unpoint_here(self, tree: WorkTree) -> None:
        self._set_pointer(_place(tree), None)

    def key_on(self, tree: WorkTree) -> str | None:
        """Return the key that the work tree's branch points at, without reading its record."""
        return self.pointers().get(_place(tree))

    def _set_pointer(self, place: str, key: str | None) -> None:
        """Set a pointer, or remove it: in git's settings if it can, else in `pointers.json`."""
        if self.pointers().get(place) == key:
            return
        self.save()  # the record first, so that a kill leaves no pointer to nothing
        pointers = self._load(_Pointers, "pointers.json")
        was_in_settings = place in pointers.in_settings
        pointers.remove(place)
        needed = (self.tree.common_dir, os.path.join(self.tree.common_dir, "config"))
        in_settings = (
            self.is_writable and place[0] != ":" and all(os.access(p, os.W_OK) for p in needed)
        )
        if in_settings and (key or was_in_settings):
            self.tree.set_branch_setting(place, _SETTING, key)
            pointers.expire()
        elif key:
            pointers.set_beside(place, key)

    def _old_folder(self, tree: WorkTree) -> str:
        """Return the folder in which version 1 kept the state of this work tree's branch."""
        home = os.path.join(tree.git_dir, "scopegate")
        if self._moved_to:
            moved = os.path.realpath(os.path.join(tree.root, self._moved_to))
            home = os.path.join(moved, _file_name(tree.root))
        return os.path.join(home, _file_name(tree.branch or "HEAD"))

    def _from_version_1(self, tree: WorkTree) -> Record | None:
        """Return the branch's record from version 1, and move it to its new folder.

        Without the lock, it is read where it lies. Each step of the move can be repeated after a
        kill.
        """
        old = self._old_folder(tree)
        found = read_record(old, f"{crc32(os.fsencode(old) + stamp(old).encode()):010x}")
        if found is None:
            return None
        record, branch_birth = found
        if branch_birth and tree.birth() not in (None, branch_birth):
            return None  # it belonged to an earlier branch of this name
        self._keep(record)
        if not self.is_writable:
            self._old_folders[record.key] = old
            self.point(tree, record)
            return record
        import shutil

        self._old_folders.pop(record.key, None)
        caches = shutil.ignore_patterns("compiled.json", "counter.json")
        shutil.copytree(old, self._folder(record.key), ignore=caches, dirs_exist_ok=True)
        self.point(tree, record)
        self.save()
        shutil.rmtree(old)
        return record

    def _folder(self, key: str) -> str:
        return self._old_folders.get(key) or os.path.join(self.home, key)

    def path(self, record: Record, *names: str) -> str:
        """Return the path of a file in the record's folder."""
        return os.path.join(self._folder(record.key), *names)

    # Logs.

    def totals(self, record: Record) -> Totals:
        return self._load(Totals, record.key, "totals.json")

    def last_hook(self) -> tuple[str, float] | None:
        """Return the agent and the time of the last hook call on any branch, deleted ones too."""
        hooks = [self.totals(Record(key)).last_hook for key in _names_in(self.home)]
        return max(filter(None, hooks), key=lambda hook: hook[1], default=None)

    def log_path(self, record: Record, run: str | None = None) -> str:
        """Return the path of a run's live log; by default, the newest run's."""
        return self.path(record, "logs", f"{run or record.runs[-1]}.jsonl")

    def _log_files(self, record: Record, run: str) -> list[str]:
        files = [self.log_path(record, run)]
        if run == record.runs[-1]:
            files.append(self._deferred(record, ".jsonl"))
        return files

    def log(self, record: Record, run: str) -> bytes:
        """Return a run's log, with any lines that were deferred inside a sandbox."""
        return b"".join(map(_whole_records, self._log_files(record, run)))

    def log_size(self, record: Record) -> int:
        """Return the size of the newest log, which shows whether the totals are up to date."""
        files = self._log_files(record, record.runs[-1])
        return sum(os.path.getsize(file) for file in files if os.path.exists(file))

    def begin_run(self, record: Record, start: dict[str, Any]) -> None:
        """Begin a new log for the record, with `start` as its first entry."""
        if self.is_writable:
            replace_whole(self.log_path(record, start["run"]), as_lines([start]))
        record.begin_run(start["run"], start.get("task"))

    def append(self, record: Record, entry: dict[str, Any]) -> None:
        """Add an entry to the record's newest log. Where that is read-only, defer it."""
        data = as_lines([entry])
        if self.is_writable:
            _append_whole(self.log_path(record), data)
        elif os.path.exists(self.log_path(record)):
            self.defer(record, ".jsonl", data)
        else:
            fix = f"Start the task outside the sandbox, or set {layout.STATE_DIR}."
            raise failure("internal_error", f"{self.home} is read-only, and has no log yet.", fix)
        self.totals(record).add_bytes(len(data))

    def _deferred(self, record: Record, ending: str) -> str:
        return os.path.join(self.tree.root, layout.DEFERRED, record.key + ending)

    def defer(self, record: Record, ending: str, data: bytes = b"") -> None:
        """Leave log lines, or a step to take, in the work tree, which an agent can always write."""
        overwrite(os.path.join(self.tree.root, layout.DEFERRED, ".gitignore"), b"*\n")
        _append_whole(self._deferred(record, ending), data)

    def take_deferred(self, record: Record, ending: str = ".jsonl") -> bool:
        """Move a deferred file's lines into the log, each once. Return whether there was one."""
        file = self._deferred(record, ending)
        if not (self.is_writable and record.runs and os.path.exists(file)):
            return False
        log = mend_log(self.log_path(record))
        lines = _whole_records(file).splitlines(keepends=True)
        _append_whole(self.log_path(record), b"".join(x for x in lines if x not in log))
        os.remove(file)
        folder = os.path.dirname(file)
        if os.listdir(folder) == [".gitignore"]:
            os.remove(os.path.join(folder, ".gitignore"))
            os.rmdir(folder)
        return True

    # The supervisor's records.

    @property
    def supervisors_folder(self) -> str:
        return os.path.join(self.home, "supervisor")

    def note_host(self, record: Record, host: str, outcome: str) -> None:
        """Record that the supervisor allowed or refused a connection to this host."""
        file = os.path.join(self.supervisors_folder, f"{record.key}.{record.runs[-1]}.hosts")
        heading = "" if os.path.exists(file) else f"{_HOSTS_HEADING}\n"
        _append_whole(file, f"{heading}{outcome} {host}\n".encode())

    def hosts_files(self, record: Record) -> list[str]:
        """Return the supervisor's files for the record.

        They are found by name, as the record's own list of runs may have been edited.
        """
        folder = self.supervisors_folder
        return [
            os.path.join(folder, name)
            for name in _names_in(folder)
            if name.startswith(f"{record.key}.") and name.endswith(".hosts")
        ]

    def hosts_seen(self, record: Record) -> dict[str, list[str]]:
        """Return, by run, the `OUTCOME HOST` lines that the supervisor recorded."""
        files = self.hosts_files(record)
        return {os.path.basename(file).split(".")[1]: read_hosts(file) for file in files}

    # Sessions and work trees.

    def session(self, name: str) -> Session:
        return self._load(Session, "sessions", f"{_file_name(ascii(name))}.json")

    def forget_old_sessions(self) -> None:
        """Delete the files of sessions that have long been idle, and trim the ledger."""
        folder = os.path.join(self.home, "sessions")
        is_ours = os.path.isdir(folder) and not os.path.islink(folder)  # a link may be planted
        for entry in os.scandir(folder) if is_ours else ():
            stale = time.time() - entry.stat().st_mtime > _SESSION_SECONDS
            if stale and entry.path not in self._loaded:
                os.remove(entry.path)
        self.ledger(self.tree).forget_old_sessions()

    def compiled(self, tree: WorkTree) -> Compiled:
        return self._load(Compiled, "trees", _tree_name(tree), "compiled.json")

    def drafts(self, tree: WorkTree) -> Drafts:
        return self._load(Drafts, "trees", _tree_name(tree), "drafts.json")

    def drafts_passed_over(self, tree: WorkTree) -> list[str]:
        """Return the paths of the drafts in a work tree that are not the caller's."""
        return self.drafts(tree).of_others(self.caller)

    def edition(self, tree: WorkTree, record: Record) -> list[object]:
        """Return the values that the work tree's compiled contracts depend on."""
        return edition_for(tree, record, self.drafts_passed_over(tree))

    def ledger(self, tree: WorkTree) -> Ledger:
        return self._load(Ledger, "trees", _tree_name(tree), "ledger.json")

    def settle_edits(self, tree: WorkTree, reported: Container[str] = ()) -> None:
        """Credit the edits that passed the hook and have happened since."""
        ledger = self.ledger(tree)
        if not ledger.edits:
            return
        for edit in ledger.settle_edits(tree, self.now(), reported):
            record = self.record(edit["record"])
            if record:
                self.note_work(tree, record, edit["session"])

    def has_looked(self, tree: WorkTree) -> bool:
        """Whether `look` has brought the work tree's ledger up to date under this lock."""
        return tree.root in self._looked

    def begin_look(self, tree: WorkTree) -> None:
        """Start the `git status` that `look` needs, so that it runs beside other work.

        That work must leave the tree and the index as they are.
        """
        if tree.root not in self._looked and tree.root not in self._looking:
            self.settle_edits(tree)
            self._looking[tree.root] = self.now(), start_status(tree)

    def look(self, tree: WorkTree) -> Ledger:
        """Bring the ledger up to date, and return it. git runs once for each hold of the lock."""
        ledger = self.ledger(tree)
        if tree.root not in self._looked:
            self.begin_look(tree)
            self._looked.add(tree.root)
            began, process = self._looking.pop(tree.root)
            stamps = ledger.stamps(tree)  # while git still runs
            ledger.look(tree, finish_status(process), stamps, began)
        return ledger

    def note_work(self, tree: WorkTree, record: Record, session: str) -> None:
        """Note that a session has changed the work tree, under this record."""
        record.note_work()
        self.session(session).note_change_in(tree.root)
        if self.session(session).has_entered(tree.root, tree.branch):
            self.follow(tree, record)

    def follow(self, tree: WorkTree, record: Record) -> None:
        """Point a branch at a session's task, unless it is the base or has a task of its own."""
        compiled = self.compiled(tree)
        is_work_branch = tree.branch not in (None, compiled.base_branch)
        if record.is_frozen and is_work_branch and tree.branch == compiled.branch:
            own = self.record_on(tree)
            if not (own and own.is_frozen):
                self.join(tree, record)

    def join(self, tree: WorkTree, record: Record) -> None:
        """Point one more branch at a task. One begun on the base moves off it."""
        if record.began_on_base:
            record.leave_the_base()
            for branch in self.branches_of(record):
                self.unpoint(branch)
        record.note_travel()
        self.point(tree, record)

    def now(self) -> int:
        """Return the time in nanoseconds, by the clock that stamps files.

        That clock lags the system's, and may be far coarser.
        """
        if self._lock is None:
            return time.time_ns()
        file = os.path.join(self.home, "lock")
        os.utime(file)
        return changed_at(file)


def _tree_name(tree: WorkTree) -> str:
    return _folder_name(tree.git_dir, tree.common_dir)


@cache
def _folder_name(git_dir: str, common_dir: str) -> str:
    return _file_name(os.path.relpath(git_dir, common_dir))


def _names_in(folder: str) -> list[str]:
    """Return the names in a folder, sorted. Empty if there is no such folder."""
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []


def _place(tree: WorkTree) -> str:
    """Return the name of the work tree's pointer: its branch or, detached, `:` and its own name."""
    return tree.branch or f":{_tree_name(tree)}"


def _file_name(name: str) -> str:
    """Return a readable file name, distinct even where names differ in case or punctuation."""
    plain = "".join(char if char.isascii() and char.isalnum() else "-" for char in name[-40:])
    return f"{plain.strip('-')}-{crc32(os.fsencode(name)):08x}"


def _refuse_tracked(tree: WorkTree, folder: str) -> None:
    """Refuse a state folder with tracked files, which would let a change vouch for itself."""
    if not os.path.isdir(folder):
        return
    is_outside = below(tree.root, folder) is None
    if has_tracked_files(folder if is_outside else tree.root, folder):
        cause = f"{layout.STATE_DIR} names a folder that holds tracked files."
        raise failure("git_error", cause, "Point it at a folder that git does not track.")


def timestamp(seconds: float) -> str:
    """Return the time as a log has it: ISO 8601 in UTC, to the millisecond."""
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(whole)) + f".{thousandths:03}Z"


def as_lines(records: list[dict[str, Any]]) -> bytes:
    """Return the records as JSON Lines."""
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records).encode()


def _append_whole(path: str, data: bytes) -> None:
    """Append the data to a file: all of it or, if a write fails, none."""
    with open(path, "ab", buffering=0, opener=open_no_link) as file:
        size = file.tell()
        try:
            written = 0
            while written < len(data):
                written += file.write(data[written:])
        except OSError as error:
            file.truncate(size)
            raise OSError(error.errno, error.strerror, path) from None


def _whole_records(path: str) -> bytes:
    """Return a log's bytes, less a last line that a killed writer left unfinished."""
    data = read_if_there(path) or b""
    return data[: data.rfind(b"\n") + 1]


def read_hosts(file: str) -> list[str]:
    """Return the `OUTCOME HOST` lines in one of the supervisor's files."""
    lines = _whole_records(file).decode(errors="replace").splitlines()
    hosts = [line for line in lines if line != _HOSTS_HEADING]
    if not all(len(line.split()) == 2 and not line.startswith("version ") for line in hosts):
        cause = f"The supervisor's record in {file} cannot be read."
        raise failure("internal_error", cause, "Upgrade, or run `scopegate close`.")
    return hosts


def mend_log(path: str) -> bytes:
    """Cut off an unfinished last line. Returns what is left."""
    records = _whole_records(path)
    if os.path.exists(path) and os.path.getsize(path) != len(records):
        with open(path, "r+b", opener=open_no_link) as file:
            file.truncate(len(records))
    return records
