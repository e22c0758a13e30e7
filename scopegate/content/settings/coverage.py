"""All the coverage thresholds of one file, from its keys and its command lines."""

from scopegate.content.settings.bar import Bar
from scopegate.content.settings.coverage_flags import flag_bars
from scopegate.content.settings.coverage_keys import key_bars
from scopegate.content.settings.other_formats import OTHER_PARSE_ERRORS
from scopegate.content.settings.tree import PARSE_ERRORS

_MOST_BARS = 1000


def read_bars(path: str, text: str) -> list[Bar] | None:
    """Return a file's thresholds, or None if it can't be parsed or has too many."""
    bars: list[Bar] = []
    try:
        for found in (key_bars(path, text), flag_bars(text)):
            for bar in found:
                bars.append(bar._replace(path=path))
                if len(bars) > _MOST_BARS:
                    return None
    except (*PARSE_ERRORS, *OTHER_PARSE_ERRORS):
        return None
    return bars
