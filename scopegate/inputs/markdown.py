"""Read what an issue or a comment says in its writer's own words: not quoted, and not hidden."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

# Inline marks stay as typed: only code and HTML change what a line says.
_PARSER = MarkdownIt("commonmark").disable(["emphasis", "link", "autolink", "entity", "escape"])
_HTML_MARK = re.compile(r"(?i)<!--|-->|</?(?:blockquote|pre|code)\b")


class Piece(NamedTuple):
    """A line of text, or a whole fence or block of HTML."""

    kind: Literal["heading", "item", "text", "fence", "html", "rule"]
    line: int  # counted from 1
    text: str = ""
    depth: int = 0  # how many lists it is in
    starts_paragraph: bool = False
    info: str = ""  # what a fence is marked with, or a heading's `#` marks


def own_words(body: str) -> str:
    """Return the lines of text that are not quoted, hidden or in a block of code.

    Inline code keeps its backticks, so that it can't be taken for a `/scopegate` command.
    """
    paragraphs = (token for token in _unquoted(body) if token.type == "inline")
    return "".join(f"{text}\n" for token in paragraphs for _, text in _lines(token))


def source_lines(body: str) -> list[str]:
    """Return the lines as typed, split where Markdown splits them."""
    return re.split(r"\r\n?|\n", body.removeprefix("\ufeff"))


def pieces(body: str) -> Iterator[Piece]:
    """Yield each piece of the text that is neither quoted nor hidden, in order."""
    source = source_lines(body)
    depth, starts_item, heading = 0, False, ""
    for token in _unquoted(body):
        first = token.map[0] + 1 if token.map else 0
        if token.tag == "li":
            depth += token.nesting
            starts_item = token.nesting > 0
        elif token.type == "fence":
            # Pasting from a web page leaves these where spaces were meant.
            text = token.content.replace("\xa0", " ")
            yield Piece("fence", first, text, depth, info=token.info)
        elif token.type == "html_block":
            yield Piece("html", first, token.content, depth)
        elif token.type == "heading_open":
            heading = token.markup
        elif token.type == "hr":
            yield Piece("rule", first)
        elif token.type == "inline":
            # A rule typed right under some lines makes a heading of them.
            is_underlined = heading in ("-", "=") and re.search(r"[/\n]", token.content)
            for offset, text in _lines(token):
                line = first + offset
                if heading and not is_underlined:
                    yield Piece("heading", line, text, depth, info=heading)
                elif starts_item:
                    yield Piece("item", line, text, depth)
                else:
                    # Markdown joins a line to the item above it, even with no indent.
                    inside = depth if source[line - 1].startswith((" ", "\t")) else 0
                    yield Piece("text", line, text, inside, starts_paragraph=not offset)
                starts_item = False
            if is_underlined:
                yield Piece("rule", first)
            heading = ""


def _lines(paragraph: Token) -> list[tuple[int, str]]:
    """Return each line of a paragraph as its offset from the first line, and its text."""
    lines: list[tuple[int, list[str]]] = [(0, [])]
    tags = offset = 0
    for child in paragraph.children or ():
        is_break = child.type.endswith("break")
        offset += is_break + child.content.count("\n")
        if child.type == "html_inline" and _HTML_MARK.match(child.content):
            tags = _open_tags(child.content, tags, hidden=False)[0]
        elif tags:
            continue
        elif is_break:
            lines.append((offset, []))
        elif child.type == "code_inline":
            lines[-1][1].append(f"`{child.content}`")
        else:
            lines[-1][1].append(child.content)
    return [(distance, "".join(words)) for distance, words in lines]


def _unquoted(body: str) -> Iterator[Token]:
    """Yield the Markdown tokens outside quotations and HTML comments, and every list item's marks.

    A block of HTML can open a comment or a quote that runs on over the Markdown after it.
    """
    quotes, tags, hidden = 0, 0, False
    for token in _PARSER.parse(body.removeprefix("\ufeff")):
        quotes += token.nesting if token.tag == "blockquote" else 0
        is_own = not (quotes or tags or hidden)
        if token.type == "html_block":
            tags, hidden = _open_tags(token.content, tags, hidden)
        if is_own or token.tag == "li":
            yield token


def _open_tags(html: str, tags: int, hidden: bool) -> tuple[int, bool]:
    """Return how many quoting tags are open after this HTML, and whether a comment is."""
    for mark in _HTML_MARK.findall(html):
        if mark in ("<!--", "-->"):
            hidden = mark == "<!--"
        elif not hidden:
            tags = max(0, tags + (-1 if mark[1] == "/" else 1))
    return tags, hidden
