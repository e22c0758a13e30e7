"""Tells a broken file from a gap in its grammar, which lags behind the language."""

import re
from collections import Counter

from tree_sitter import Node

from scopegate.content.suites.source import line_of

_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_QUOTES = ('"', "`")
_CONFLICT = re.compile(r"(?m)^<{7} ")
_COMMENT_START = re.compile(r"(?m)^[ \t]*+/\*")
_SWITCH = re.compile(
    r"(?i)\.\s*+only\b|\b(?:[fx](?:it|test|describe|context)|focus)\b|skip|ignore|disabled"
)


def error_lines(root: Node) -> tuple[int, ...]:
    """Return the lines where the parser met a syntax error."""
    lines = set()
    pending = [root]
    while pending:
        node = pending.pop()
        if node.is_error or node.is_missing:
            lines.add(line_of(node))
        pending += [child for child in node.children if child.has_error or child.is_error]
    return tuple(sorted(lines))


def is_malformed(root: Node, text: str) -> bool:
    """Whether a file has an unpaired bracket, quote or comment mark, or a merge conflict.

    A token that the parser made up is no sign: it does that for valid code too.
    """
    counts: Counter[str] = Counter()
    pending = [root]
    while pending:
        node = pending.pop()
        for child in node.children:
            if child.child_count:
                pending.append(child)
            elif child.is_named or child.is_missing:
                continue
            elif child.type not in _QUOTES or node.is_error:
                counts[child.type[-1:]] += 1  # `${` opens a brace
    if any(counts[opening] != counts[closing] for opening, closing in _BRACKETS.items()):
        return True
    if any(counts[quote] % 2 for quote in _QUOTES):
        return True
    return bool(_CONFLICT.search(text) or _COMMENT_START.search(text, max(text.rfind("*/"), 0)))


def unread_switches(root: Node) -> int:
    """Count the words such as `skip` and `.only` in the code that the parser gave up on."""
    count = 0
    pending = [root]
    while pending:
        node = pending.pop()
        if node.is_error:
            count += len(_SWITCH.findall((node.text or b"").decode(errors="replace")))
        else:
            pending += [child for child in node.children if child.has_error or child.is_error]
    return count
