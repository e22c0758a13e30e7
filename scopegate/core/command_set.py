"""Match simple commands against a contract's command list."""

import re
from collections.abc import Iterable

from scopegate.core.command_line import PRESETS

CommandEntry = tuple[str, int]  # an entry as typed, and its line

_VARIABLE = r"([\w…]+\+?=(?>'[^']*'|\\'|\S)*+) ?"  # `…` is a masked name


def without_tool_name(entry: str) -> str:
    """Return an entry without `Bash(…)` around it.

    An agent's settings spell the entry `make *` as `Bash(make *)`.
    """
    return entry[5:-1].strip() if entry.startswith("Bash(") and entry.endswith(")") else entry


class CommandSet:
    """One list of commands in a contract.

    In a pattern `*` is any text, and a final ` *` may also be nothing.
    """

    def __init__(
        self,
        entries: list[CommandEntry],
        patterns: Iterable[tuple[str, CommandEntry]],
        restricts: bool = True,
    ) -> None:
        """`patterns` are the entries spelled as simple commands are: unquoted, single-spaced."""
        self.entries = entries
        self.patterns = list(patterns)
        self.restricts = restricts
        self.presets = frozenset(text for text, _ in entries if text in PRESETS)
        self.lines = {without_tool_name(entry[0]): entry for entry in entries}
        self._plain: dict[str, CommandEntry] = {}
        # By the length, then the text, of what precedes the first `*`.
        self._starred: dict[int, dict[str, list[tuple[list[str], CommandEntry]]]] = {}
        for pattern, entry in self.patterns:
            bare = pattern.removesuffix(" *")
            for spelling in map(self._fenced, {pattern, bare}):
                head, *rest = spelling.split("*")
                if rest:
                    by_head = self._starred.setdefault(len(head), {})
                    by_head.setdefault(head, []).append((rest, entry))
                else:
                    self._plain.setdefault(spelling, entry)

    def exact(self, line: str) -> CommandEntry | None:
        """The entry that is this whole command line."""
        return None if line in self.presets else self.lines.get(line)

    def match(self, command: str) -> CommandEntry | None:
        """The entry that covers this simple command."""
        command = self._fenced(command)
        if command in self._plain:
            return self._plain[command]
        for length, by_head in self._starred.items():
            for pieces, entry in by_head.get(command[:length], ()):
                fences = command.count("\0", 0, length) + sum(p.count("\0") for p in pieces)
                if fences in (0, command.count("\0")) and _has_in_order(command, length, pieces):
                    return entry
        return None

    def _fenced(self, text: str) -> str:
        """End each leading variable with a NUL, so that `A=* make` cannot allow `A=1 rm make`."""
        if self.restricts or "=" not in text.partition(" ")[0]:
            return text
        variables, rest = _leading_variables(text)
        return "\0".join([*variables, rest])


def variables_set(command: str) -> list[str]:
    """Return the names of the variables that a simple command sets or exports."""
    variables, _ = _leading_variables(command.removeprefix("export "))
    return [variable.partition("=")[0].removesuffix("+") for variable in variables]


def _leading_variables(text: str) -> tuple[list[str], str]:
    """Split a command into its leading `NAME=value` words and the rest."""
    pattern = re.compile(_VARIABLE)
    variables: list[str] = []
    position = 0
    while True:
        found = pattern.match(text, position)
        if found is None:
            return variables, text[position:]
        variables.append(found[1])
        position = found.end()


def _has_in_order(text: str, position: int, pieces: list[str]) -> bool:
    """Return whether the pieces follow each other from `position`, the last ending the text."""
    for piece in pieces[:-1]:
        position = text.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return text.endswith(pieces[-1], position)
