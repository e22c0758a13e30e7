"""Turn the blocks and lists of one posted text into the scopes that they state."""

import json
from collections.abc import Iterator

from scopegate.contract.load import only_forbids
from scopegate.core.posts import PostedScope
from scopegate.core.stated import StatedScope, UnreadScope
from scopegate.inputs.scope_text import read_scope


def scopes_in(stated: StatedScope) -> Iterator[PostedScope]:
    """Yield each task, ban and guess that a text states, as YAML."""
    tasks = _task_blocks(stated)
    if tasks:
        yield PostedScope("task", tasks)
    for block in stated.blocks:
        if block not in tasks:
            yield PostedScope("ban", (block,), ban=block)
    allowed = _key("allowed_paths", stated.allowed)
    forbidden = _key("forbidden_paths", stated.forbidden)
    if allowed and not tasks:
        yield PostedScope("task", (allowed + forbidden,), is_list=True, ban=forbidden)
    if forbidden:  # it outlasts the allowed paths beside it
        yield PostedScope("ban", (forbidden,), is_list=True, ban=forbidden)
    if stated.suggested:
        guess = _key("allowed_paths", stated.suggested) + "violation_severity: warning\n"
        yield PostedScope("guess", (guess,), is_list=True)


def line_of(scope: PostedScope, body: str) -> int:
    """Return the number of the line where a scope starts in the text that states it."""
    if scope.is_list:
        return read_scope(body).line
    first = scope.blocks[0].strip().partition("\n")[0]
    lines = enumerate(body.split("\n"), 1)
    return next((number for number, line in lines if first in line), 1)


def unread_in(stated: StatedScope) -> tuple[UnreadScope, ...]:
    """Return the places that look like a scope and were not used, such as a list beside a block."""
    if stated.allowed and _task_blocks(stated):
        cause = "a block in the same text takes the place of its list of allowed paths"
        return (*stated.unread, UnreadScope(stated.line, cause, "Move those paths into the block."))
    return stated.unread


def _task_blocks(stated: StatedScope) -> tuple[str, ...]:
    return tuple(block for block in stated.blocks if not only_forbids(block))


def _key(name: str, paths: tuple[str, ...]) -> str:
    items = "".join(f"  - {json.dumps(path, ensure_ascii=False)}\n" for path in paths)
    return f"{name}:\n{items}" if paths else ""
