"""Read the scope that an issue or a comment states."""

from scopegate.core.stated import StatedScope
from scopegate.inputs.markdown import task_blocks


def read_scope(body: str) -> StatedScope:
    return StatedScope(task_blocks(body))
