"""Load the task that a local record froze.

This is apart from `local.py` so that a hook can refuse a call without importing the gate.
"""

import os
from typing import TYPE_CHECKING

from scopegate.contract.load import load_contract
from scopegate.core.contract import Contract

if TYPE_CHECKING:
    from scopegate.state.record import Record


def shown_path(file: str) -> str:
    """Return a file's path for a report, which may be committed and so names no outside folder."""
    return os.path.basename(file) if os.path.isabs(file) else file


def frozen_task(record: "Record") -> Contract | None:
    """Return the task as it was when it was frozen, or None if the record has none."""
    if record.text is None or record.file is None:
        return None
    return load_contract(record.text.encode(), shown_path(record.file), "task")
