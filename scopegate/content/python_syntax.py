"""Python's own parser, for source that is never run."""

import ast
import warnings


def parse_python(text: str) -> ast.Module | None:
    """Return the syntax tree, or None if Python rejects the text."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
