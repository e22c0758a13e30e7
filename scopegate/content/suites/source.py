"""A parsed file's tokens, and what can be told of an expression without running it."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection
from functools import cache, cached_property, lru_cache
from typing import Literal, NamedTuple

from tree_sitter import Node

# Nested nodes share tokens, so these limits keep the time linear.
MAX_TOKENS = 4000
_MAX_EXPRESSION_DEPTH = 8
_REMEMBERED_TOKENS = 4096  # most words of a file repeat, and are in both of its versions

_LAYOUT = frozenset({",", ";", "(", ")"})
_FALSE = frozenset({"false", "False", "0", "None", "null", "nil", "undefined", '""'})
_TRUE = frozenset({"true", "True", "1"})
_REFLEXIVE = frozenset({"==", "===", "is", "<=", ">="})
_IRREFLEXIVE = frozenset({"!=", "!==", "<", ">"})
_LENGTH = re.compile(r"len\((?>[^()]|\([^()]*+\))*+\)|[\w.\[\]()?!]+\.(?:[lL]ength|size\(\))")
_OPENING_QUOTE = re.compile(r"""[\w@$#]*("{3}|'{3}|["'`])""")
_ESCAPED_QUOTE = re.compile(r"""\\(["'`])""")
_INTERPOLATIONS = frozenset({"interpolation", "template_substitution"})


class SourceToken(NamedTuple):
    text: str
    kind: Literal["name", "literal", "syntax"]


def text_of(node: Node | None) -> str:
    if node is None:
        return ""
    return (node.text or b"").decode(errors="replace")


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def parts_of(node: Node | None) -> list[Node]:
    """Return a node's named children, less comments."""
    if node is None:
        return []
    return [child for child in node.named_children if not child.is_extra]


def unquoted(literal: str) -> str:
    """Return what stands between a string literal's quotes."""
    opening = _OPENING_QUOTE.match(literal)
    if opening is None:
        return literal
    inside = literal[opening.end() :].rstrip("#").removesuffix(opening[1])
    return _ESCAPED_QUOTE.sub(r"\1", inside)


class SourceTokens:
    """The tokens of one file, looked up by node.

    It holds those of one part at a time, so a part that nobody asks about costs nothing.
    """

    def __init__(
        self, data: bytes, root: Node, strings: Collection[str], literals: Collection[str]
    ) -> None:
        self._data, self.root = data, root
        self._strings, self._literals = strings, literals
        self._tokens: list[SourceToken] = []
        self._starts: list[int] = []
        self._held = (0, -1)  # the first byte of that part, and the byte after its last
        self._bytes_left = 3 * len(data)  # going back and forth between parts must stay linear

    def hold(self, part: Node) -> None:
        """Find the tokens of a part of the file, unless they are held already."""
        if self._held[0] <= part.start_byte and part.end_byte <= self._held[1]:
            return
        self._bytes_left -= part.end_byte - part.start_byte
        if self._bytes_left < 0:
            part = self.root
        self._held = (part.start_byte, part.end_byte)
        self._tokens, self._starts = [], []
        strings, literals = self._strings, self._literals
        # This loop may see every node of the file, so it asks each as little as it can.
        pending = [part]
        while pending:
            node = pending.pop()
            if node.is_extra and not (node.is_error or node.is_missing):
                continue
            kind = node.type
            if kind in strings and node.is_named and _is_plain_string(node):
                token = _string_token(node.text)
            elif kind in literals:
                token = _word_token(node.text, "literal")
            elif node.child_count:
                pending += node.children[::-1]
                continue
            elif node.is_named:
                token = _word_token(node.text, "name")
            else:
                token = _syntax_token(kind)
            self._tokens.append(token)
            self._starts.append(node.start_byte)

    def text_between(self, first: Node, last: Node) -> str:
        """Return the text from the start of one node to the end of another."""
        return self._data[first.start_byte : last.end_byte].decode(errors="replace")

    def is_mentioned_once(self, name: str, near: Node) -> bool:
        """Say whether a name is in the file just once. Most repeats are found `near` it."""
        if self.words(near).count(name) > 1:
            return False
        return self._mentions[name] == 1

    @cached_property
    def _mentions(self) -> Counter[str]:
        self.hold(self.root)
        return Counter([token.text for token in self._tokens])

    def tokens(self, node: Node) -> list[SourceToken]:
        self.hold(node)
        first = bisect_left(self._starts, node.start_byte)
        end = bisect_left(self._starts, node.end_byte)
        return self._tokens[first : min(end, first + MAX_TOKENS)]

    def words(self, node: Node) -> list[str]:
        """Return the names and literals in a node."""
        return [token.text for token in self.tokens(node) if token.kind != "syntax"]

    def spelling(self, node: Node) -> str:
        """Return a node's text, less whatever a formatter may change."""
        return " ".join([token.text for token in self.tokens(node) if token.text not in _LAYOUT])

    def has_words_after(self, node: Node, within: Node) -> bool:
        """Say whether a name or a literal follows a node, inside another node."""
        self.hold(within)
        first = bisect_left(self._starts, node.end_byte)
        end = bisect_left(self._starts, within.end_byte)
        return any(self._tokens[index].kind != "syntax" for index in range(first, end))

    def is_constant(self, node: Node) -> bool:
        return all(token.kind != "name" for token in self.tokens(node))

    def are_same(self, left: Node, right: Node) -> bool:
        tokens = self.tokens(left)
        return len(tokens) < MAX_TOKENS and tokens == self.tokens(right)

    def is_length_and_zero(self, left: Node, right: Node) -> bool:
        return self.spelling(right) == "0" and _LENGTH.fullmatch(text_of(left)) is not None

    def truth(self, node: Node, depth: int = 0) -> bool | None:
        """Return the value that a condition always has, or None if that depends on the run."""
        if depth > _MAX_EXPRESSION_DEPTH:
            return None
        tokens = self.tokens(node)
        if len(tokens) == 1:
            return _truth_of_token(tokens[0])
        children = [child for child in node.children if not child.is_extra]
        if len(children) == 2 and children[0].type in ("not", "!"):
            inner = self.truth(children[1], depth + 1)
            return None if inner is None else not inner
        if len(children) != 3:
            return None
        left, middle, right = children
        if left.type == "(":
            return self.truth(middle, depth + 1)
        if middle.type in ("or", "||", "and", "&&"):
            decisive = middle.type in ("or", "||")
            sides = {self.truth(left, depth + 1), self.truth(right, depth + 1)}
            if decisive in sides:
                return decisive
            return None if None in sides else not decisive
        if middle.type == ">=" and self.is_length_and_zero(left, right):
            return True
        if middle.type in _REFLEXIVE | _IRREFLEXIVE and self.are_same(left, right):
            return middle.type in _REFLEXIVE
        return None


@lru_cache(_REMEMBERED_TOKENS)
def _word_token(text: bytes | None, kind: Literal["name", "literal"]) -> SourceToken:
    return SourceToken((text or b"").decode(errors="replace"), kind)


@lru_cache(_REMEMBERED_TOKENS)
def _string_token(text: bytes | None) -> SourceToken:
    inside = unquoted((text or b"").decode(errors="replace"))
    return SourceToken(f'"{inside}"', "literal")


@cache
def _syntax_token(node_type: str) -> SourceToken:
    return SourceToken(node_type.replace("'", '"'), "syntax")


def _is_plain_string(node: Node) -> bool:
    return _INTERPOLATIONS.isdisjoint([child.type for child in node.children])


def _truth_of_token(token: SourceToken) -> bool | None:
    if token.text in _FALSE:
        return False
    if token.text in _TRUE or token.text.startswith('"'):
        return True
    return None
