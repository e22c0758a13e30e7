"""Find the files of local state that can't be read, so that `status` and `close` can name them."""

import glob
import json
import os
from collections.abc import Callable

from scopegate.core.errors import CheckError
from scopegate.files import read_if_there
from scopegate.guard.checkpoint import read_checkpoint, read_widenings
from scopegate.inputs.log_format import parse_records
from scopegate.state.local_state import LocalState, read_hosts
from scopegate.state.record import Record


def unreadable_caches(state: LocalState) -> list[str]:
    """Return a line for each unreadable file that the next hook call will start afresh."""
    state.load_every_file()
    causes = dict(state.unreadable)
    # Those that other modules own, and read for themselves.
    for pattern in ("*.json", "saved/*.json"):
        for file in glob.glob(os.path.join(glob.escape(state.home), pattern)):
            try:
                json.loads(read_if_there(file) or b"{}")
            except (OSError, ValueError) as error:
                causes.setdefault(file, str(error))
    return [f"{file} cannot be read, and is passed over: {why}." for file, why in causes.items()]


def set_aside_unreadable(state: LocalState) -> list[str]:
    """Stop using the record's unreadable files, deleting none. Return a line for each."""
    key = state.key_on(state.tree)
    if key and state.readable_record(key) is None:
        state.unpoint_here(state.tree)
    record = state.record_at(state.tree)
    lines = unreadable_caches(state)
    if record is None:
        return lines
    evidence = glob.escape(state.path(record, "evidence"))
    kinds = (
        (glob.glob(f"{evidence}/*/*.json", include_hidden=True), read_checkpoint),
        (glob.glob(f"{evidence}/*/widenings/*.json"), read_widenings),
        (state.hosts_files(record), read_hosts),
    )
    for files, read in kinds:
        for file in sorted(files):
            if _fails(read, file):
                os.replace(file, f"{file}.unreadable")
                lines.append(f"{file} cannot be read. It is kept, with `.unreadable` added.")
    return lines + _drop_unreadable_logs(state, record)


def _drop_unreadable_logs(state: LocalState, record: Record) -> list[str]:
    def read(run: str) -> object:
        return parse_records(state.log(record, run), run)

    runs = [run for run in record.runs if _fails(read, run)]
    record.drop_runs(runs)
    files = (state.log_path(record, run) for run in runs)
    return [f"{file} cannot be read. It is kept, and the report leaves it out." for file in files]


def _fails(read: Callable[[str], object], name: str) -> bool:
    try:
        read(name)
    except (CheckError, OSError):
        return True
    return False
