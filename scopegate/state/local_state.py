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
from scopegate.state.drafts import Drafts, is_at_hand, wrongly_bound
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
        for path, (part, saved) in self._loaded.items() if self.is_writable else ():
            if (text := part.as_json()) != saved:
                if isinstance(part, Record) or path in self.unreadable:
                    replace_whole(path, text.encode())
                else:
                    overwrite(path, text.encode())
                self._loaded[path] = part, text

    def _load(self, kind: Callable[[], _File], *names: str) -> _File:
        """Load a file that can be lost without harm. One that can't be read starts afresh."""
        path = os.path.join(self.home, *names)
        if path not in self._loaded:
            fresh = kind()
            saved = fresh.as_json()
            try:
                if data := read_if_there(path):
                    saved = os.fsdecode(data)
                    fresh.load(saved)
            except (OSError, ValueError) as error:
                self.unreadable[path] = str(error)
            self._loaded[path] = fresh, saved
        part: _File = self._loaded[path][0]
        return part

    def load_every_file(self) -> None:
        """Those of this work tree, its record and all sessions, to fill in `unreadable`."""
        self.compiled(self.tree)
        self.ledger(self.tree)
        self.drafts(self.tree)
        if record := self.record_at(self.tree):
            self.totals(record)
        folder = os.path.join(self.home, "sessions")
        for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
            self._load(Session, "sessions", name)

    def act_for(self, session: str | None) -> None:
        self.caller = session

    # Records, and the branches that point at them.

    def record(self, key: str | None) -> Record | None:
        path = os.path.join(self.home, key or "", FILE)
        if key and path not in self._loaded and (found := read_record(self._folder(key), key)):
            self._loaded[path] = found[0], found[0].as_json()
        return self._loaded[path][0] if path in self._loaded else None

    def new_record(self) -> Record:
        return self._keep(Record(new_id()))

    def new_record_on(self, tree: WorkTree) -> Record:
        record = self.new_record()
        self.point(tree, record)
        return record

    def _keep(self, record: Record) -> Record:
        self._loaded[os.path.join(self.home, record.key, FILE)] = record, ""
        return record

    def record_on(self, tree: WorkTree) -> Record | None:
        """The record that the work tree's branch points at."""
        record = self.record(self.pointers().get(_place(tree))) or self._from_version_1(tree)
        if record and record.may_hold_the_base:
            self._free_the_base(tree, record)
            return self.record(self.pointers().get(_place(tree)))
        return record

    def _free_the_base(self, tree: WorkTree, record: Record) -> None:
        """Undo what an earlier release bound to a draft, and this one would not."""
        if record.is_draft:
            for branch in wrongly_bound(tree, record, self.branches_of(record)):
                self.unpoint(branch)
            self.drafts(tree).note_frozen(record.file or "", record)
        record.note_base_freed()

    def record_at(self, tree: WorkTree) -> Record | None:
        """As `record_on`, but for a branch with no task, the newest draft under way here."""
        own = self.record_on(tree)
        if own and own.is_frozen:
            return own
        keys = reversed(self.drafts(tree).records.values())
        drafts = filter(None, map(self.readable_record, keys))
        return next((draft for draft in drafts if is_at_hand(tree, draft)), own)

    def record_for_command(self, tree: WorkTree) -> Record | None:
        """As `record_at`, but a command that an agent runs is under its session's task."""
        caller = self.ledger(tree).calling_session
        if caller and caller["branch"] == tree.branch:
            return self.record(caller["record"]) or self.record_at(tree)
        return self.record_at(tree)

    def record_of(self, *tasks: str) -> Record | None:
        """The record of one of these tasks, if a branch points at it or its draft is at hand."""
        pointed = filter(None, map(self.readable_record, dict.fromkeys(self.pointers().values())))
        drafts = filter(None, map(self.readable_record, self.drafts(self.tree).records.values()))
        for record in (*pointed, *(draft for draft in drafts if draft.is_draft)):
            if record.task in tasks and record.state != "CLOSED":
                return record
        return None

    def readable_record(self, key: str) -> Record | None:
        """For a search, which another task's damaged record must not stop."""
        try:
            return self.record(key)
        except CheckError as error:
            self.unreadable[os.path.join(self.home, key, FILE)] = str(error.__cause__)
            return None

    def branches_of(self, record: Record) -> list[str]:
        return [
            name for name, key in self.pointers().items() if key == record.key and name[0] != ":"
        ]

    def pointers(self) -> dict[str, str]:
        pointers = self._load(_Pointers, "pointers.json")
        settings = stamp(os.path.join(self.tree.common_dir, "config"))
        if pointers.settings_stamp != settings:
            listed = self.tree.branch_settings(_SETTING)
            found = {branch: key for branch, key in listed.items() if key.isalnum()}
            pointers.read_settings(found, settings)
        return pointers.in_settings | pointers.beside

    def point(self, tree: WorkTree, record: Record) -> None:
        self._set_pointer(_place(tree), record.key)

    def unpoint(self, branch: str) -> None:
        self._set_pointer(branch, None)

    def unpoint_here(self, tree: WorkTree) -> None:
        self._set_pointer(_place(tree), None)

    def key_on(self, tree: WorkTree) -> str | None:
        return self.pointers().get(_place(tree))

    def _set_pointer(self, place: str, key: str | None) -> None:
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
        """Version 1 kept a folder for each branch of each work tree."""
        home = os.path.join(tree.git_dir, "scopegate")
        if self._moved_to:
            moved = os.path.realpath(os.path.join(tree.root, self._moved_to))
            home = os.path.join(moved, _file_name(tree.root))
        return os.path.join(home, _file_name(tree.branch or "HEAD"))

    def _from_version_1(self, tree: WorkTree) -> Record | None:
        """Read where it lies until there is a writer, whose every step can be taken again."""
        old = self._old_folder(tree)
        found = read_record(old, f"{crc32(os.fsencode(old) + stamp(old).encode()):010x}")
        if found is None or (found[1] and tree.birth() not in (None, found[1])):
            return None
        record = self._keep(found[0])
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
        return os.path.join(self._folder(record.key), *names)

    # Logs.

    def totals(self, record: Record) -> Totals:
        return self._load(Totals, record.key, "totals.json")

    def last_hook(self) -> tuple[str, float] | None:
        """On any branch, deleted ones too."""
        keys = os.listdir(self.home) if os.path.isdir(self.home) else []
        fired = filter(None, (self.totals(Record(key)).last_hook for key in keys))
        return max(fired, key=lambda hook: hook[1], default=None)

    def log_path(self, record: Record, run: str | None = None) -> str:
        return self.path(record, "logs", f"{run or record.runs[-1]}.jsonl")

    def _log_files(self, record: Record, run: str) -> list[str]:
        deferred = [self._deferred(record, ".jsonl")] if run == record.runs[-1] else []
        return [self.log_path(record, run), *deferred]

    def log(self, record: Record, run: str) -> bytes:
        return b"".join(map(_whole_records, self._log_files(record, run)))

    def log_size(self, record: Record) -> int:
        return sum(
            map(os.path.getsize, filter(os.path.exists, self._log_files(record, record.runs[-1])))
        )

    def begin_run(self, record: Record, start: dict[str, Any]) -> None:
        if self.is_writable:
            replace_whole(self.log_path(record, start["run"]), as_lines([start]))
        record.begin_run(start["run"], start.get("task"))

    def append(self, record: Record, entry: dict[str, Any]) -> None:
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
        """Whether there was such a file. Its lines go into the log, each of them once."""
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

    def witness(self, record: Record, host: str, outcome: str) -> None:
        file = os.path.join(self.supervisors_folder, f"{record.key}.{record.runs[-1]}.hosts")
        heading = "" if os.path.exists(file) else f"{_HOSTS_HEADING}\n"
        _append_whole(file, f"{heading}{outcome} {host}\n".encode())

    def hosts_files(self, record: Record) -> list[str]:
        """Found by name, as the record's own list of runs may have been edited."""
        folder = self.supervisors_folder
        names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
        own = (n for n in names if n.startswith(f"{record.key}.") and n.endswith(".hosts"))
        return [os.path.join(folder, name) for name in own]

    def witnessed(self, record: Record) -> dict[str, list[str]]:
        """By run, `OUTCOME HOST` lines."""
        files = self.hosts_files(record)
        return {os.path.basename(file).split(".")[1]: read_hosts(file) for file in files}

    # Sessions and work trees.

    def session(self, name: str) -> Session:
        return self._load(Session, "sessions", f"{_file_name(ascii(name))}.json")

    def forget_old_sessions(self) -> None:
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
        """The drafts in a work tree that are not the caller's."""
        return self.drafts(tree).of_others(self.caller)

    def edition(self, tree: WorkTree, record: Record) -> list[object]:
        return edition_for(tree, record, self.drafts_passed_over(tree))

    def ledger(self, tree: WorkTree) -> Ledger:
        return self._load(Ledger, "trees", _tree_name(tree), "ledger.json")

    def settle_edits(self, tree: WorkTree, reported: Container[str] = ()) -> None:
        """Credit the edits that passed the hook and have happened since."""
        ledger = self.ledger(tree)
        happened = ledger.settle_edits(tree, self.now(), reported) if ledger.edits else []
        for edit in happened:
            if record := self.record(edit["record"]):
                self.note_work(tree, record, edit["session"])

    def has_looked(self, tree: WorkTree) -> bool:
        return tree.root in self._looked

    def begin_look(self, tree: WorkTree) -> None:
        """Let git run beside other work, which must leave the tree and the index as they are."""
        if tree.root not in self._looked and tree.root not in self._looking:
            self.settle_edits(tree)
            self._looking[tree.root] = self.now(), start_status(tree)

    def look(self, tree: WorkTree) -> Ledger:
        """The ledger, brought up to date. It runs git, once for each hold of the lock."""
        ledger = self.ledger(tree)
        if tree.root not in self._looked:
            self.begin_look(tree)
            self._looked.add(tree.root)
            began, process = self._looking.pop(tree.root)
            ledger.look(tree, finish_status(process), began)
        return ledger

    def note_work(self, tree: WorkTree, record: Record, session: str) -> None:
        """A session has changed the work tree, under this record."""
        record.note_work()
        self.session(session).note_change_in(tree.root)
        if self.session(session).has_entered(tree.root, tree.branch):
            self.follow(tree, record)

    def follow(self, tree: WorkTree, record: Record) -> None:
        """Point a branch at a session's task, unless it is the base or has a task of its own."""
        compiled = self.compiled(tree)
        if record.is_frozen and tree.branch == compiled.branch not in (None, compiled.base_branch):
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
        """By the clock that stamps files, which lags the system's and may be far coarser."""
        if self._lock is None:
            return time.time_ns()
        os.utime(file := os.path.join(self.home, "lock"))
        return changed_at(file)


def _tree_name(tree: WorkTree) -> str:
    return _folder_name(tree.git_dir, tree.common_dir)


@cache
def _folder_name(git_dir: str, common_dir: str) -> str:
    return _file_name(os.path.relpath(git_dir, common_dir))


def _place(tree: WorkTree) -> str:
    """No branch's name holds a colon."""
    return tree.branch or f":{_tree_name(tree)}"


def _file_name(name: str) -> str:
    """Readable, and distinct even where names differ only in case or punctuation."""
    plain = "".join(char if char.isascii() and char.isalnum() else "-" for char in name[-40:])
    return f"{plain.strip('-')}-{crc32(os.fsencode(name)):08x}"


def _refuse_tracked(tree: WorkTree, folder: str) -> None:
    """State that a commit could bring would let a change vouch for itself."""
    if not os.path.isdir(folder):
        return
    is_outside = below(tree.root, folder) is None
    if has_tracked_files(folder if is_outside else tree.root, folder):
        cause = f"{layout.STATE_DIR} names a folder that holds tracked files."
        raise failure("git_error", cause, "Point it at a folder that git does not track.")


def timestamp(seconds: float) -> str:
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(whole)) + f".{thousandths:03}Z"


def as_lines(records: list[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records).encode()


def _append_whole(path: str, data: bytes) -> None:
    """All of it or none."""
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
    """The log, less a last line that a killed writer left unfinished."""
    data = read_if_there(path) or b""
    return data[: data.rfind(b"\n") + 1]


def read_hosts(file: str) -> list[str]:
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
