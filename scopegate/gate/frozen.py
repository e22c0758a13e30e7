"""The task that a record froze. Apart from `local.py`, as a refusal needs no more of the gate."""

import os
from typing import TYPE_CHECKING

from scopegate.contract.load import load_contract
from scopegate.core.contract import Contract

if TYPE_CHECKING:
    from scopegate.state.record import Record


def shown_path(file: str) -> str:
    """Reports get committed, so they name no folder outside the repository."""
    return os.path.basename(file) if os.path.isabs(file) else file


def frozen_task(record: "Record") -> Contract | None:
    if record.text is None or record.file is None:
        return None
    return load_contract(record.text.encode(), shown_path(record.file), "task")
