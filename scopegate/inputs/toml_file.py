"""Parse TOML that may be hostile."""

import re
import tomllib
from functools import lru_cache
from typing import Any

from scopegate.core import limits

_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?>[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(f"{_KEY_PART}(?:{_KEY_PART}){{{limits.NESTING}}}")


@lru_cache(4)  # several checks read both versions of one manifest
def parse_toml(text: str) -> dict[str, Any]:
    """Return a file's tables. Callers share them, so none may change them."""
    # tomllib's time and memory grow with the square of a dotted key's length.
    if _DEEP_KEY.search(text):
        raise ValueError("a key is nested too deeply")
    return tomllib.loads(text)
