"""Users' text, made harmless for terminals, CI logs and Markdown."""

from scopegate.core.report import Finding

# Python calls these unprintable, but they are ordinary spaces in French and Chinese prose.
_PLAIN_SPACES = "\u00a0\u3000"
_SHORT_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
# GitHub's parser gives up on very long fences, so no run of backticks may call for one.
_LONG_RUN = 20


def inert(text: str) -> str:
    """One visible line, which neither a terminal nor a GitHub runner takes for a command."""
    if not text.isprintable():
        text = text.translate({ord(char): _visible(char) for char in set(text)})
    text = text.replace("##[", "##\\[")
    return text.replace("::", "\\::", 1) if text.lstrip().startswith("::") else text


def code_span(text: str) -> str:
    """Markdown that shows `inert(text)` literally: no link, mention, emphasis or HTML."""
    text = inert(text).replace("`" * _LONG_RUN, "\\x60" * _LONG_RUN)
    if not text.strip():
        return "*(blank)*"
    fence = "`"
    while fence in text:
        fence += "`"
    pad = " " if text[0] in "` " or text[-1] in "` " else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def sentence(finding: Finding) -> str:
    """The message followed by its details. Nothing is escaped yet."""
    return introduce(finding.message, ", ".join(finding.details))


def introduce(message: str, details: str) -> str:
    return f"{message.rstrip('.:')}: {details}" if details else message


def _visible(char: str) -> str:
    if char.isprintable() or char in _PLAIN_SPACES:
        return char
    point = ord(char)
    if point < 0x80:
        return _SHORT_ESCAPES.get(char, f"\\x{point:02x}")
    if 0xDC80 <= point <= 0xDCFF:  # a byte that `surrogateescape` could not decode
        return f"\\x{point - 0xDC00:02x}"
    return f"\\u{point:04x}" if point <= 0xFFFF else f"\\U{point:08x}"
