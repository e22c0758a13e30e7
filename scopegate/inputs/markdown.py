"""What an issue or a comment says in its writer's own voice: not quoted, and not hidden."""

import re
from collections.abc import Iterator
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

# Inline marks stay as typed: only code and HTML change what a line says.
_PARSER = MarkdownIt("commonmark").disable(["emphasis", "link", "autolink", "entity", "escape"])
_HEADING = "scope contract"
_HTML_MARK = re.compile(r"(?i)<!--|-->|</?(?:blockquote|pre|code)\b")


def own_words(body: str) -> str:
    """The lines of text. Inline code keeps its backticks, so that it starts no command."""
    lines = []
    for token in _unquoted(body):
        for child in token.children or ():
            if child.type == "code_inline":
                lines.append(f"`{child.content}`")
            elif child.type in ("softbreak", "hardbreak"):
                lines.append("\n")
            elif not child.content.startswith("<!--"):
                lines.append(child.content)
        lines.append("\n" if token.type == "inline" else "")
    return "".join(lines)


def task_blocks(body: str) -> tuple[str, ...]:
    """Each fenced block marked `scopegate`, and the first under a `Scope contract` heading."""
    if not re.search(r"(?i)scope(gate|\s+contract)", body):
        return ()
    blocks, under_heading = [], False
    for before, token in pairwise([None, *_unquoted(body)]):
        assert token
        if before and before.type == "heading_open":
            under_heading = " ".join(token.content.strip("*_: ").lower().split()) == _HEADING
        elif token.type == "fence":
            if under_heading or "scopegate" in token.info.lower().split():
                # Pasting from a web page leaves these where spaces were meant.
                blocks.append(token.content.replace("\xa0", " "))
            under_heading = False
    return tuple(dict.fromkeys(block for block in blocks if block.strip()))


def _unquoted(body: str) -> Iterator[Token]:
    """Raw HTML can open a comment or a quote that runs on over the Markdown after it."""
    quotes, tags, hidden = 0, 0, False
    for token in _PARSER.parse(body.removeprefix("\ufeff")):
        quotes += token.nesting if token.tag == "blockquote" else 0
        html = [t.content for t in (token, *(token.children or ())) if t.type.startswith("html_")]
        was_quoted = quotes or tags or hidden
        for mark in _HTML_MARK.findall("".join(html)):
            if mark in ("<!--", "-->"):
                hidden = mark == "<!--"
            elif not hidden:
                tags = max(0, tags + (-1 if mark[1] == "/" else 1))
        if not was_quoted:
            yield token
