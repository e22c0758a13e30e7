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
    words = []
    for token in _unquoted(body):
        tags = 0
        for child in token.children or ():
            if child.type == "html_inline" and _HTML_MARK.match(child.content):
                tags = _open_tags(child.content, tags, hidden=False)[0]
            elif not tags:
                code = f"`{child.content}`" if child.type == "code_inline" else child.content
                words.append("\n" if child.type.endswith("break") else code)
        words.append("\n" if token.type == "inline" else "")
    return "".join(words)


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
    """A block of HTML can open a comment or a quote that runs on over the Markdown after it."""
    quotes, tags, hidden = 0, 0, False
    for token in _PARSER.parse(body.removeprefix("\ufeff")):
        quotes += token.nesting if token.tag == "blockquote" else 0
        if token.type == "html_block":
            tags, hidden = _open_tags(token.content, tags, hidden)
        elif not (quotes or tags or hidden):
            yield token


def _open_tags(html: str, tags: int, hidden: bool) -> tuple[int, bool]:
    """How many quoting tags are open after this HTML, and whether a comment is."""
    for mark in _HTML_MARK.findall(html):
        if mark in ("<!--", "-->"):
            hidden = mark == "<!--"
        elif not hidden:
            tags = max(0, tags + (-1 if mark[1] == "/" else 1))
    return tags, hidden
