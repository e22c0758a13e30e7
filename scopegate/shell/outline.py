"""A script's shape, and its outline: `a x | b > f && c` is `w | w && w`."""

from collections.abc import Iterator, Sequence

from scopegate.core.limits import NESTING
from scopegate.shell.lexer import (
    KEYWORDS,
    QUOTED,
    Item,
    Part,
    Redirect,
    Token,
    UnreadableError,
    Word,
)

MASK = "w"
_OPENERS = frozenset({"(", "{", "if", "for", "while", "until", "case"})
_CLOSERS = frozenset({")", "}", "fi", "done", "esac"})
_BEFORE_PATTERN = ("in", ";;", ";&", ";;&")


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


class Outline:
    """`items[n]` is what `pieces[n]` masks, or the redirects that follow a closing piece."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.pieces: list[str] = []
        self.items: list[list[Item]] = []
        self._open: list[str] = []
        self._after_compound = False
        self._in_condition = False
        for index, token in enumerate(tokens):
            following = tokens[index + 1] if index + 1 < len(tokens) else None
            if self._in_condition:
                self._add_to_condition(token)
            elif isinstance(token, str):
                self._add_operator(token)
            elif isinstance(token, Word):
                self._add_word(token, following)
            elif self._after_compound:
                self.items[-1].append(token)
            else:
                self._mask(token)
        if self._in_condition:
            raise UnreadableError("a [[ is not closed")

    def _last(self, back: int = 1) -> str:
        return self.pieces[-back] if len(self.pieces) >= back else ""

    def _add_operator(self, operator: str) -> None:
        if operator != "\n":
            self._keep(operator)
        elif self._last() == MASK or self._after_compound:
            self._keep(";")

    def _add_word(self, word: Word, following: Token | None) -> None:
        bare = word.bare
        if self._last() == MASK:
            if bare in ("in", "do") and self._last(2) in ("for", "case"):
                self._keep(bare)
            else:
                self._mask(word)
        elif bare is None or self._is_data(bare):
            self._mask(word)
        elif bare == "[[":
            self._in_condition = True
            self._mask(word)
        elif bare in KEYWORDS:
            self._keep(bare)
        elif bare != "time" or not _starts_compound(following):
            self._mask(word)

    def _is_data(self, word: str) -> bool:
        """Whether this is a loop's list or a case's pattern, where keywords mean nothing."""
        if self._last() in ("for", "case"):
            return True
        if self._open[-1:] == ["case"]:
            return self._last() in _BEFORE_PATTERN and word != "esac"
        return self._last() == "in"

    def _add_to_condition(self, token: Token) -> None:
        """Between `[[` and `]]`, operators are operands."""
        if isinstance(token, Word):
            self._in_condition = token.bare != "]]"
            self._mask(token)
        elif isinstance(token, Redirect) and token.operator in ("<", ">"):
            self._mask(Word([Part(QUOTED, token.operator)]))
            self._add_to_condition(token.target)
        elif isinstance(token, str) and token in ("&&", "||", "|", "(", ")"):
            self._mask(Word([Part(QUOTED, token)]))
        else:
            raise UnreadableError("a [[ is not plain")

    def _mask(self, item: Item) -> None:
        if self._last() != MASK:
            self._keep(MASK)
        self.items[-1].append(item)

    def _keep(self, piece: str) -> None:
        ends_pattern = piece == ")" and self._open[-1:] == ["case"]
        self._after_compound = piece in _CLOSERS and not ends_pattern
        if self._after_compound:
            del self._open[-1:]
        elif piece in _OPENERS:
            self._open.append(piece)
            if len(self._open) > NESTING:
                raise UnreadableError("it is nested too deeply")
        elif piece.startswith(";") and piece != ";" and self._last() == ";":
            del self.pieces[-1], self.items[-1]
        self.pieces.append(piece)
        self.items.append([])


def _starts_compound(token: Token | None) -> bool:
    return (token.bare if isinstance(token, Word) else token) in (*_OPENERS, "!", "[[")
