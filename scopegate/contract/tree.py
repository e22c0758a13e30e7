"""A contract's text as a tree that keeps each value's line, and its text as typed."""

from typing import Literal

from scopegate.core import limits
from scopegate.core.errors import CheckError, Problem, Source

# `bare` text was typed with no quotes. `broken` marks a value whose problem is already noted.
Style = Literal["bare", "quoted", "wrapped", "broken"]


class Node:
    __slots__ = ("key_line", "line", "style", "value")

    def __init__(
        self, value: "str | list[Node] | dict[str, Node] | None", line: int, style: Style = "bare"
    ) -> None:
        self.value = value
        self.line = line
        self.key_line = line
        self.style = style


def too_deep(where: str) -> CheckError:
    return limits.exceeded(f"The nesting in {where}", limits.NESTING, "levels", "Flatten it.")


class TreeBuilder:
    """Builds the tree from a parser's events, in order. It notes each problem and carries on."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.problems: list[Problem] = []
        self.root: Node | None = None
        self.cut_short: list[tuple[int, str]] = []  # lines, and comments that may be text
        self._open: list[Node] = []
        self._keys: list[Node | None] = []

    def note(self, line: int, cause: str, fix: str) -> None:
        self.problems.append(Problem(cause, fix, Source(self.file, line)))

    def open(self, node: Node) -> None:
        """Add a list or mapping, which takes the nodes that follow until `close`."""
        self.add(node)
        self._open.append(node)
        self._keys.append(None)
        if len(self._open) > limits.NESTING:
            raise too_deep(f"{self.file}:{node.line}")

    def close(self) -> None:
        self._keys.pop()
        self._open.pop()

    def add(self, node: Node) -> None:
        """Add a node to the open list or mapping, or as the root.

        In a mapping, the nodes are a key and its value by turns.
        """
        parent = self._open[-1].value if self._open else None
        if isinstance(parent, list):
            parent.append(node)
        elif isinstance(parent, dict):
            key, self._keys[-1] = self._keys[-1], None if self._keys[-1] else node
            if key:
                self._assign(parent, key, node)
        elif self.root is None:
            self.root = node
        elif node.value != "":
            self.note(node.line, "A second document starts here.", "Remove the `---` above it.")

    def _assign(self, mapping: dict[str, Node], key: Node, node: Node) -> None:
        node.key_line = key.line
        if not isinstance(key.value, str):
            self.note(key.line, "A key must be plain text.", "Quote this pattern.")
        elif key.value in mapping:
            first = mapping[key.value].key_line
            self.note(key.line, f"Duplicate key `{key.value}`.", f"Merge it into line {first}.")
        else:
            mapping[key.value] = node
