"""What the text of an issue or a comment says about a scope."""

from typing import NamedTuple


class UnreadScope(NamedTuple):
    """A place that looks like a scope, and was not read as one."""

    line: int  # counted from 1
    cause: str  # a clause, with no capital and no full stop
    cure: str  # a sentence


class StatedScope(NamedTuple):
    """The fenced blocks of one text, and the paths that it lists under labels."""

    blocks: tuple[str, ...] = ()
    allowed: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()
    suggested: tuple[str, ...] = ()  # a guess at what will change
    passed_over: int = 0  # the items under a label that are prose
    unread: tuple[UnreadScope, ...] = ()
    line: int = 0  # that of the first label with paths

    @property
    def has_lists(self) -> bool:
        return bool(self.allowed or self.forbidden or self.suggested)

    @property
    def binds(self) -> bool:
        """Whether it states more than a guess."""
        return bool(self.blocks or self.allowed or self.forbidden)
