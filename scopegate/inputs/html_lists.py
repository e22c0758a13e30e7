"""Read headings and lists that are written in HTML, as a paste from a web page leaves them."""

import re
from html import unescape

from scopegate.inputs.markdown import Piece

_CODE = re.compile(r"(?i)<code(?: class=\"[\w -]*\")?>([^<>`\n]*)</code>")
_INLINE_TAG = re.compile(r"(?i)</?(?:a|b|em|i|img|strong)\b[^<>]*>")
_TAG = re.compile(r"(?i)<(/?)(h[1-6]|p|ul|ol|li)(?: (?:dir|class)=\"[\w -]*\")*>")


def list_pieces(block: Piece) -> list[Piece]:
    """Return the headings, paragraphs and list items in a block of HTML.

    The result is empty unless the block has a list and no other markup, which might quote or hide a
    path.
    """
    html = _CODE.sub(r"`\1`", block.text)
    if "<li" not in html.lower():
        return []
    found: list[Piece] = []
    line, depth, element = block.line, block.depth, ""
    parts = _TAG.split(f"<p></p>{html}")
    for closing, name, content in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        name = name.lower()
        if name in ("ul", "ol"):
            depth = max(block.depth, depth + (-1 if closing else 1))
            element = ""
        elif closing:
            element = ""
        elif not (name == "p" and element == "li"):
            element = name
        words = _INLINE_TAG.sub("", content)
        if "<" in words or (words.strip() and not element):
            return []
        if words.strip():
            start = line + content.count("\n", 0, len(content) - len(content.lstrip()))
            found.append(_piece(element, start, unescape(" ".join(content.split())), depth))
        line += content.count("\n")
    return found


def _piece(element: str, line: int, text: str, depth: int) -> Piece:
    if element == "li":
        return Piece("item", line, text, depth)
    if element == "p":
        return Piece("text", line, text, depth, starts_paragraph=True)
    return Piece("heading", line, text, depth)
