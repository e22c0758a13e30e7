"""One coverage threshold, and how two of them compare."""

import re
from typing import NamedTuple

_NUMBER = r"-?(?:\d++(?:\.\d*+)?|\.\d++)"
_SWITCHES = {"true": 1.0, "yes": 1.0, "on": 1.0, "false": 0.0, "no": 0.0, "off": 0.0}


class Bar(NamedTuple):
    """A setting that coverage must meet."""

    measure: str  # the same wherever, and however, this threshold is written
    key: str  # as this file writes it
    value: str  # likewise
    height: float | None  # higher is stricter. None: it is computed, and can't be compared
    line: int
    is_ceiling: bool = False  # it limits what is missed, so its height is the limit's negative
    is_default: bool = False  # the file leaves it unsaid, or says only what the default is
    command: str | None = None  # for a flag, the rest of its line
    path: str = ""

    @property
    def asks_nothing(self) -> bool:
        return self.is_default or (self.height == 0 and not self.is_ceiling)

    def is_below(self, old: "Bar") -> bool:
        if self.height is None or old.height is None or old.height == self.height:
            return False
        if not old.is_ceiling and 0 in (old.height, self.height):
            return self.height == 0  # Jest's negative counts are stricter than no threshold
        return self.height < old.height


def bar_of(measure: str, key: str, value: str, line: int, text: str, scale: float = 1) -> Bar:
    """Make a bar of a value, or of the variable in `text` that it names.

    `scale` turns the value into a height: 100 for a ratio, and negative for a ceiling.
    """
    number = number_in(value)
    if number is None:
        value = _variable(value, text) or value
        number = number_in(value)
    if number is not None:
        number = round(number * (scale / abs(scale) if "%" in value else scale), 6)
    return Bar(measure, key, value, number, line, is_ceiling=scale < 0)


def number_in(value: str) -> float | None:
    """Return the number that a value states. A switch is 1 or 0."""
    found = re.fullmatch(rf"({_NUMBER})(?: ?%|[dDfFgG]|\.toBigDecimal)?", value.strip())
    return float(found[1]) if found else _SWITCHES.get(value.lower())


def _variable(value: str, text: str) -> str | None:
    """Return the number that the same file gives to `$MIN`, `${{ env.MIN }}` or `MIN`."""
    if default := re.search(rf":-({_NUMBER})\}}", value):
        return default[1]
    names = re.findall(r"[A-Za-z_][\w-]*+", value.removesuffix(".toBigDecimal"))
    if not names:
        return None
    assigned = rf"""\b{names[-1]}["']?[ \t]*+(?:[:?]?=|:|>)[ \t]*+["']?({_NUMBER}%?)"""
    found = re.search(assigned, text)
    return found[1] if found else None
