"""Users' bytes as text, and the nearest spelling of a misspelt word."""

import json
from collections.abc import Iterable

from scopegate.core.errors import Source, failure


def decode(data: bytes, file: str, code: str) -> str:
    """Decode UTF-8, or UTF-16 as PowerShell writes it. Otherwise fail with the reason `code`."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        where = Source(file, data.count(b"\n", 0, error.start) + 1)
        raise failure(code, "The text is not valid UTF-8.", "Save it as UTF-8.", where) from None


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.5) -> str | None:
    """Return the choice that a misspelt word most likely stands for, if any is close."""
    from difflib import get_close_matches

    words = list(choices)
    longer = [choice for choice in words if len(word) > 3 and choice.startswith(word)]
    matches = longer or get_close_matches(word[:80], words, n=1, cutoff=cutoff)
    return matches[0] if matches else None


def plural(count: float, noun: str) -> str:
    """Return a count with its noun, as in "1 file" or "1,200 files"."""
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"
