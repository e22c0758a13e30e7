"""What each blocked checkpoint saw. Nothing here is ever overwritten.

A checkpoint lists only what the earlier ones don't, so that evidence grows in line with the work.
"""

import json
import os
from typing import Any
from zlib import crc32

from scopegate.files import read_if_there, write_whole
from scopegate.state.local_state import LocalState
from scopegate.state.record import Record

Checkpoint = dict[str, Any]
_SETS = ("reasons", "warnings", "paths_changed")


def _folder(state: LocalState, record: Record, task: str | None) -> str:
    return state.path(record, "evidence", task or ".no-task")


def saved_evidence(state: LocalState, record: Record, task: str | None) -> list[Checkpoint]:
    folder = _folder(state, record, task)
    names = sorted(os.listdir(folder) if os.path.isdir(folder) else ())
    files = (os.path.join(folder, name) for name in names if name.endswith(".json"))
    return _only_news([json.loads(read_if_there(file) or b"") for file in files])


def save_evidence(
    state: LocalState, record: Record, task: str | None, whole: Checkpoint, patch: bytes
) -> None:
    folder, earlier = _folder(state, record, task), saved_evidence(state, record, task)
    if earlier:
        whole = whole | {"first_excess": earlier[0]["first_excess"]}
    patch_name = f"{len(patch)}-{crc32(patch):08x}.patch"
    write_whole(os.path.join(folder, patch_name), patch)
    news = _only_news([*earlier, whole | {"patch": patch_name}])[-1]
    write_whole(os.path.join(folder, f"{len(earlier) + 1:06}.json"), as_json(news))


def _only_news(checkpoints: list[Checkpoint]) -> list[Checkpoint]:
    """Version 1 listed everything each time."""
    seen: dict[str, set[str]] = {key: set() for key in _SETS}
    commands, news = 0, []
    for checkpoint in checkpoints:
        lists = {key: [x for x in checkpoint[key] if x not in seen[key]] for key in _SETS}
        known = commands - checkpoint.get("earlier_commands", 0)
        lists["commands"] = list(checkpoint["commands"][known:])
        news.append(checkpoint | lists | {"version": 2, "earlier_commands": commands})
        commands += len(lists["commands"])
        for key in _SETS:
            seen[key].update(lists[key])
    return news


def as_json(value: Any) -> bytes:
    # A file name's undecodable bytes come out as JSON's own escapes.
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode(
        errors="backslashreplace"
    )
