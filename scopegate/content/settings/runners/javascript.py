"""Reads the lists of Jest, Vitest and Playwright, in JSON or in a script that is never run."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from scopegate.content.settings.runners.entry import EntryEffect, ListEntry, RunnerName
from scopegate.content.settings.tree import COMMENT, STRING

_KEYS: dict[str, tuple[RunnerName, EntryEffect]] = {
    "testPathIgnorePatterns": ("jest", "always"),
    "modulePathIgnorePatterns": ("jest", "always"),
    "testMatch": ("jest", "runs"),
    "testRegex": ("jest", "runs"),
    "roots": ("jest", "runs"),
    "test.exclude": ("vitest", "always"),
    "test.include": ("vitest", "runs"),
    "testIgnore": ("playwright", "always"),
    "testDir": ("playwright", "runs"),
}
_REGEX = r"(?<![\w)\]])/(?![ /*])(?>[^/\\\n]|\\.)*+/?"
_TOKEN = rf"(?s){COMMENT}|{STRING}|{_REGEX}|[\w$]++|\.\.\.|[=!]=++|=>|&&|\?[?.]?|[{{}}\[\]():,=;]"
_BEFORE_A_VALUE = (":", "[", ",", "?", "=", "...")
_DECLARING = ("const", "let", "var")


class _KeyPath(NamedTuple):
    """Where a token stands in the settings."""

    keys: tuple[str, ...] = ()  # the nearest ones above it, or the variable that it is given to
    is_conditional: bool = False

    def under(self, key: str) -> "_KeyPath":
        # One of several projects is a condition too: another may run the tests.
        return _KeyPath((*self.keys[-1:], key), self.is_conditional or key == "projects")

    @property
    def key(self) -> str:
        is_vague = self.keys[-1:] in (("exclude",), ("include",))
        return ".".join(self.keys if is_vague else self.keys[-1:])


class _PlacedToken(NamedTuple):
    place: _KeyPath
    token: str  # a string, a regular expression or a name
    line: int


def entries_in(text: str) -> Iterator[ListEntry]:
    """Yield each entry of a known list, even if it gets there by way of a variable."""
    values = list(_values(text))
    variables = defaultdict(list)
    for value in values:
        if len(value.place.keys) == 1 and value.place.key not in _KEYS:
            variables[value.place.key].append(value)
    for value in values:
        if value.place.key in _KEYS:
            # Each variable is followed once, so that the work grows only with the file.
            for item in variables.pop(value.token, [value]):
                if item.token[0] in "\"'`/":
                    yield _entry(value.place, item)


def _entry(place: _KeyPath, item: _PlacedToken) -> ListEntry:
    """Return the entry for a string or a regular expression in the list at this place."""
    runner, effect = _KEYS[place.key]
    text = item.token[1:-1]
    if effect == "runs" and text.startswith("!"):
        effect, text = "always", text[1:]
    if effect == "always" and (place.is_conditional or item.place.is_conditional):
        effect = "sometimes"
    is_regex = item.token[0] == "/" or place.key.endswith(("Patterns", "Regex"))
    return ListEntry(runner, effect, place.key, text, item.line, is_regex)


def _values(text: str) -> Iterator[_PlacedToken]:
    """Yield each string, regular expression or name that stands where a value can."""
    opened = [("{", _KeyPath())]  # each open bracket, and the place that its items start from
    place = _KeyPath()
    before_last = last = ""
    line, counted_to = 1, 0
    for found in re.finditer(_TOKEN, text):
        token = found[0]
        if token.startswith(("//", "/*")):
            continue
        bracket, start = opened[-1]
        if token in ("{", "[", "("):
            opened.append((token, place))
        elif token in ("}", "]", ")"):
            place = opened.pop()[1] if len(opened) > 1 else start
        elif token in (",", ";", *_DECLARING):
            place = start
        elif token in ("?", "&&"):
            place = place._replace(is_conditional=True)
        elif token == "=" or (token == ":" and bracket == "{" and before_last in ("{", ",")):
            place = start.under(last.strip("\"'"))
        elif last in _BEFORE_A_VALUE:
            line += text.count("\n", counted_to, found.start())
            counted_to = found.start()
            yield _PlacedToken(place, token, line)
        before_last, last = last, token
