"""What each blocked checkpoint saw. Nothing here is ever overwritten."""

import json
import os
from typing import Any

from scopegate.store.branch import BranchStore
from scopegate.store.files import read_if_there, write_whole


def _folder(store: BranchStore, task: str | None) -> str:
    return store.path("evidence", task or ".no-task")


def saved_evidence(store: BranchStore, task: str | None, most: int | None = None) -> list[Any]:
    return [json.loads(read_if_there(path) or b"") for path in _records(store, task)[:most]]


def _records(store: BranchStore, task: str | None) -> list[str]:
    folder = _folder(store, task)
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return [os.path.join(folder, name) for name in sorted(names) if name.endswith(".json")]


def save_evidence(store: BranchStore, task: str | None, record: Any, patch: bytes) -> str:
    taken = [int(os.path.basename(path)[:-5]) for path in _records(store, task)]
    stem = os.path.join(_folder(store, task), f"{max(taken, default=0) + 1:06}")
    write_whole(f"{stem}.patch", patch)
    write_whole(f"{stem}.json", as_json(record))
    return f"{stem}.json"


def as_json(value: Any) -> bytes:
    # A file name's undecodable bytes come out as JSON's own escapes.
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode(
        errors="backslashreplace"
    )
