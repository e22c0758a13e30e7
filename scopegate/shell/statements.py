"""The shape of a parsed script."""

from collections.abc import Iterator, Sequence

from scopegate.shell.tokens import Item, Word


class Statement:
    """By `kind`:

    simple                 `items` are its words and redirects
    sequence, group, subshell, not
    list, pipeline         each child's kind is the operator in front of its one child
    redirected             a compound statement, with its redirects as `items`
    if                     conditions and bodies, alternating
    case, for              `items` are the words in the head
    loop                   a condition and a body
    """

    __slots__ = ("children", "items", "kind")

    def __init__(
        self, kind: str, children: Sequence["Statement"] = (), items: Sequence[Item] = ()
    ) -> None:
        self.kind = kind
        self.children = children
        self.items = items

    def words(self) -> Iterator[Word]:
        """Those outside subshells: only they can change this shell."""
        waiting = [self]
        while waiting:
            statement = waiting.pop()
            waiting += statement.children if statement.kind != "subshell" else ()
            yield from (item for item in statement.items if isinstance(item, Word))
