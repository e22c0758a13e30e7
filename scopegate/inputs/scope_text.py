"""Read the scope that an issue or a comment states: fenced blocks, and lists under labels."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from scopegate.contract.keys import BY_SPELLING
from scopegate.core.stated import StatedScope, UnreadScope
from scopegate.inputs.html_lists import list_pieces
from scopegate.inputs.markdown import Piece, pieces, source_lines
from scopegate.inputs.near_scopes import (
    FILLER,
    MAY_BE_NEAR,
    TO_FORBID,
    excepted_paths,
    is_crossed_out,
    may_refuse,
    may_reverse,
    maybe_excepted,
    maybe_forbidden,
    named_paths,
    near_scopes,
    only_paths,
    opens_exceptions,
    refuses,
)
from scopegate.inputs.path_items import (
    has_shape,
    is_covered,
    leading_paths,
    lineage,
    noted_paths,
    stems,
)

_CONTRACT = "scope contract"
_LABELS = {
    **dict.fromkeys(("allowed paths", "allowed files", _CONTRACT), "allowed"),
    **dict.fromkeys(("forbidden paths", "forbidden files"), "forbidden"),
    **dict.fromkeys(("do not touch", "do not modify", "do not change"), "forbidden"),
    **dict.fromkeys(("don't touch", "don't modify", "don't change"), "forbidden"),
    **dict.fromkeys(
        (f"files not to {verb}" for verb in ("touch", "modify", "change")), "forbidden"
    ),
    **dict.fromkeys(("files to change", "files to modify", "affected files"), "suggested"),
}
_NAMES = "|".join(name.replace(" ", r"\s+").replace("'", "['’]") for name in _LABELS)
_ORNAMENT = r"(?::[a-z_]+:|[^\w`\"'~>]|[_\dℹ])"  # emoji, a number, or a mark of emphasis
_LABEL = re.compile(
    rf"({_ORNAMENT}{{0,40}}?)((?i:{_NAMES}))(?i:{FILLER})(?![^\W_])"
    r"((?:\s*\([^()/]*\)|\s*:[a-z_]+:|\s*[^\x00-\x7f\w“‘]|\s*:|\*\*|__|[.!](?=\*\*|$)|[*_]$)*)(.*)"
)
_MAY_STATE = re.compile(rf"(?i)scopegate|{_NAMES}|(allowed|forbidden)_(paths|files)")
_BOLD_LINE = re.compile(r"\W{0,8}(\*\*|__)[^\s/*]")
_BOLD_TAG = re.compile(r"(?i)</?(?:b|strong)>")
_OTHER_TAG = re.compile(r"(?i)</?(?:img|br|p|a|em|i|u|kbd|span|div|ul|ol|li|details)\b[^<>]*>")
_HTML_HEADING = re.compile(r"(?is)<(summary|h[1-6])\b[^<>]*>(.{0,200}?)</\1>")
_QUOTING_HTML = re.compile(r"(?is)<!--.*?(-->|\Z)|<(blockquote|pre|code)\b.*?(</\2>|\Z)")
_LEFT_EMPTY = re.compile(r"(?i)[\W_]*(no response|none|nothing|n/a)[\W_]*")
_NEXT_LABEL = re.compile(
    rf"(?i)\s(?=(?:\*\*|__)(?:{_NAMES}){FILLER}[*_]{{0,2}}:[*_]{{0,2}} (?:`|\S{{0,80}}/))"
)
_LIFTS_A_BAN = re.compile(r"(?i)\b(?:except|excluding|but not|other than|apart from)")
_ENDS_A_CLAUSE = re.compile(r"\s*(?:$|[.,;:!(—–-]|because\b)")
# A path and then a verb, as in "`src/a.py` is where the bug is."
_SENTENCE = re.compile(r"\S+ (?!only\b|and\b|or\b)[a-z]+ [a-z]")
_ALERT = re.compile(r"(?m)^> ?\[![A-Za-z]+\].*(?:\n>.*)+")
_MARKED_FENCE = re.compile(r"(?i)(```|~~~)[ \t]*(\w+[ \t]+)?scopegate\s*$")
_PATH_KEY = re.compile(r"""(?:[\s`"'-]*|\s*\{.*)(allowed|forbidden)_(paths|files)["']?\s*:""")
_KEY = re.compile(r"""(?m)^[ \t{]*["']?(\w+)["']?[ \t]*(:|=|\[)""")

_SWALLOWED = "Markdown takes it for part of what comes before it"
_SET_APART = "Put an empty line before it, don't indent it, and close any fence or tag above it."


class _Label(NamedTuple):
    name: str
    rest: str  # what follows it on its line
    is_bold: bool
    has_colon: bool


class _LabelledSection:
    """A label, and what has been seen under it so far."""

    def __init__(self, name: str, start: Piece) -> None:
        self.name, self.start = name, start
        self.field = _LABELS[name]
        self.has_paths = False
        self.is_answered = False  # by a block, or by saying that there is nothing
        self.list_has_ended = False
        self.owns_later_paths = start.kind == "heading" or self.field == "forbidden"
        self.has_lower_heading = False
        self.doubted: Piece | None = None  # a lead-in that may rule out the paths under it
        self.exceptions_below: int | None = None  # deeper items are under one such as "but not:"

    def unread(self, line: int, cause: str, cure: str) -> UnreadScope:
        """Return a place in this section that was not read. `{}` in the cause is its label."""
        return UnreadScope(line, cause.format(f"`{self.name.capitalize()}`"), cure)


class _Mention(NamedTuple):
    """A path that a section rules out, or may. What follows from it depends on all the lists."""

    section: _LabelledSection
    line: int
    path: str


def read_scope(body: str) -> StatedScope:
    """Return the scope that an issue's or a comment's text states.

    It never raises: what can't be read is counted in `passed_over`, or named in `unread`.
    """
    if not (_MAY_STATE.search(body) or MAY_BE_NEAR.search(body)):
        return StatedScope()
    reader = _ScopeReader()
    for piece in _statements(pieces(body)):
        reader.read(piece)
    reader.finish()
    unread = [*reader.unread, *_missed(body, reader.lines_read, reader.fenced_lines)]
    unread += _labels_without_paths(reader.sections)
    unread += _in_alerts(body)
    named = reader.lines_read | {place.line for place in unread}
    near = near_scopes(reader.texts, reader.lines_read)
    unread += [place for place in near if place.line not in named]
    return StatedScope(
        blocks=tuple(dict.fromkeys(reader.blocks)),
        allowed=tuple(dict.fromkeys(reader.paths["allowed"])),
        forbidden=tuple(dict.fromkeys(reader.paths["forbidden"])),
        suggested=tuple(dict.fromkeys(reader.paths["suggested"])),
        passed_over=reader.passed_over,
        unread=tuple(sorted(set(unread))),
        line=reader.first_line,
    )


def _statements(parts: Iterable[Piece]) -> Iterator[Piece]:
    """Yield the pieces, with a wrapped item as one, and a line of several labels as several."""
    item = None
    for piece in parts:
        is_label = piece.kind in ("item", "text") and _label(_without_tags(piece.text))
        if item and piece.kind == "text" and piece.depth == item.depth and not is_label:
            item = item._replace(text=f"{item.text}\n{piece.text}")
            continue
        if item:
            yield item
        item = None
        if is_label:
            yield from (piece._replace(text=text) for text in _NEXT_LABEL.split(piece.text))
        elif piece.kind == "item":
            item = piece
        else:
            yield piece
    if item:
        yield item


class _ScopeReader:
    """Takes a text's pieces in order, and gathers what they state."""

    def __init__(self) -> None:
        self.blocks: list[str] = []
        self.paths: dict[str, list[str]] = {field: [] for field in _LABELS.values()}
        self.passed_over = 0
        self.first_line = 0
        self.unread: list[UnreadScope] = []
        self.sections: list[_LabelledSection] = []
        self.texts: list[Piece] = []
        self.lines_read: set[int] = set()
        self.fenced_lines: set[int] = set()
        self._exceptions: list[_Mention] = []
        self._doubts: list[_Mention] = []
        self._section: _LabelledSection | None = None
        # A `Scope contract` that may still get its fence.
        self._contract: _LabelledSection | None = None

    def read(self, piece: Piece) -> None:
        if piece.kind == "fence":
            self._fence(piece)
        elif piece.kind == "html":
            self._html(piece)
        elif piece.kind == "rule":
            if self._section and self._section.has_paths:
                self.end_section()
        else:
            self._text(piece._replace(text=_without_tags(piece.text)))

    def finish(self) -> None:
        """Apply the exceptions, then name each doubtful path that the lists leave open."""
        self.end_section()
        starts = {field: stems(paths) for field, paths in self.paths.items()}
        listed = {name for path in self.paths["allowed"] for name in lineage(path)}
        settled = {lineage(path)[-1] for path in self.paths["forbidden"]}
        for mention in self._exceptions:
            section, line, path = mention
            # An exception never takes away what another item allows by name.
            is_sure = has_shape(path) and lineage(path)[-1] not in listed
            if is_sure and is_covered(path, starts[section.field]):
                self.paths[section.field].append(f"!{path}")
                if section.field == "allowed":
                    settled.add(lineage(path)[-1])
                    self.lines_read.add(line)
            elif section.field == "allowed" and listed:
                self._doubts.append(mention)
        self._name_doubts(settled)

    def _name_doubts(self, settled: set[str]) -> None:
        """Report each line with a path that its words may rule out, and that nothing keeps out."""
        named = {place.line for place in self.unread}
        for section, line, path in self._doubts:
            if line in named or settled.intersection(lineage(path)):
                continue
            cause, cure = "its words may rule out a path under {}", TO_FORBID
            if section.field == "forbidden":
                cause = "a path under {} does not start an item of its list"
                cure = "To forbid it, give it an item. Put the path first, and any note after."
            self.unread.append(section.unread(line, cause, cure))
            section.is_answered = True
            named.add(line)

    def end_section(self) -> None:
        section, self._section = self._section, None
        if section:
            self.sections.append(section)

    def _text(self, piece: Piece) -> None:
        self.texts.append(piece)
        label = _label(piece.text)
        opens = label and (piece.kind == "heading" or label.is_bold)
        if opens and self._contract:
            self._contract.is_answered = True  # it is a title over other labels
        if opens or piece.kind == "heading":
            self._contract = None
        if label and opens:
            self.end_section()
            self._section = _LabelledSection(label.name, piece)
            if label.name == _CONTRACT:
                self._contract = self._section
            self.lines_read.add(piece.line)
            self._item(self._section, piece._replace(kind="item", text=label.rest, depth=0))
        elif self._section and _is_title_of_exceptions(self._section, piece):
            self._section.exceptions_below = 0
        elif self._section and _is_group_in_a_ban(self._section, piece):
            self._section.list_has_ended = self._section.has_lower_heading = True
        elif self._section and _ends(self._section, piece, label):
            self.end_section()
        elif self._section and _is_another_label(piece):
            self._section.list_has_ended |= self._section.field != "suggested"
            if self._section.start.kind == "heading":
                self._paths_in_prose(self._section, piece)
            else:
                self.end_section()
        elif self._section and (piece.kind == "item" or piece.depth <= self._section.start.depth):
            self._item(self._section, piece)

    def _item(self, section: _LabelledSection, piece: Piece) -> None:
        if not re.search(r"[^\W_]|\*", piece.text):
            if piece.kind == "item" and piece.depth and not piece.text:
                self.passed_over += 1  # all of it is quoted or hidden
            return
        if _LEFT_EMPTY.fullmatch(piece.text):
            section.is_answered = True
            return
        if section.exceptions_below is not None and piece.depth <= section.exceptions_below:
            section.exceptions_below = None
        if section.doubted and section.doubted.depth >= max(piece.depth, 1):
            section.doubted = None
        noted = noted_paths(piece.text)
        is_sentence = section.has_paths and piece.starts_paragraph and _SENTENCE.match(piece.text)
        is_crossed = section.field != "forbidden" and is_crossed_out(piece.text)
        is_excepted = is_crossed or section.exceptions_below is not None
        if is_excepted and noted and (only_paths(piece.text) or refuses(noted[-1][1])):
            self._except(section, piece, leading_paths(piece.text))
        elif noted and section.exceptions_below is not None:
            self._doubt(section, piece, leading_paths(piece.text))
        elif not noted or is_sentence:
            self._prose(section, piece)
        elif section.list_has_ended:
            self._apart(section, piece.line)
        else:
            self._take(section, piece, noted)

    def _take(self, section: _LabelledSection, piece: Piece, noted: list[tuple[str, str]]) -> None:
        """Add an item's paths to the section's list, but for those that their notes rule out."""
        refused = [path for path, note in noted if section.field != "forbidden" and refuses(note)]
        paths = [path for path, _ in noted if path not in refused]
        self._except(section, piece, refused)
        if section.field == "suggested":
            self._doubt(section, piece, refused)  # a guess keeps nothing out
        if not paths:
            return
        self.paths[section.field] += paths
        self.first_line = self.first_line or section.start.line
        section.has_paths = True
        self.lines_read.add(piece.line)
        if section.field == "allowed" and (section.doubted or is_crossed_out(piece.text)):
            self._doubt(section, section.doubted or piece, paths)
        for _, note in noted:
            self._note(section, piece, paths, note)

    def _note(self, section: _LabelledSection, piece: Piece, paths: list[str], note: str) -> None:
        """Handle what an item says after one of its paths."""
        if opens_exceptions(note) and note.rstrip("*_) ").endswith(":"):
            section.exceptions_below = piece.depth
        elif section.field == "forbidden":
            if lifts := _LIFTS_A_BAN.search(note):
                self._except(section, piece, named_paths(note[lifts.end() :]))
            self._doubt(section, piece, maybe_forbidden(note))
        else:
            excepted = excepted_paths(note)
            self._except(section, piece, excepted)
            doubtful = maybe_excepted(note, only_bans=section.field == "suggested")
            is_own = may_refuse(note) and not excepted
            if note.endswith(":") and may_reverse(note, in_a_ban=False):
                section.doubted = section.doubted or piece
            self._doubt(section, piece, paths[-1:] if is_own else doubtful)

    def _except(self, section: _LabelledSection, piece: Piece, paths: list[str]) -> None:
        """Take these paths out of the section's allowed or suggested ones, once all are known.

        Prose never lifts a ban, so an exception to forbidden paths is reported as unread instead.
        """
        if section.field != "forbidden":
            plain = (path for path in paths if not path.startswith("!"))
            self._exceptions += [_Mention(section, piece.line, path) for path in plain]
        elif paths:
            cause = "it makes an exception to the list under {}"
            cure = "Give it an item of its own in that list, with `!` before the path."
            self.unread.append(section.unread(piece.line, cause, cure))

    def _doubt(self, section: _LabelledSection, piece: Piece, paths: Iterable[str]) -> None:
        """Note paths that the words around them may rule out."""
        self._doubts += [_Mention(section, piece.line, path) for path in paths]

    def _apart(self, section: _LabelledSection, line: int) -> None:
        """End the section at paths that something parts from its list, naming them if its own."""
        if section.has_paths and section.owns_later_paths:
            cause = "text parts these paths from the list under {}"
            cure = "Move them into that list, or give them a heading of their own."
            self.unread.append(section.unread(line, cause, cure))
        self.end_section()

    def _prose(self, section: _LabelledSection, piece: Piece) -> None:
        """Handle a line of a section that adds no paths, noting whether it ends the list.

        Prose can reverse the meaning of the paths after it, so those are not read as part of the
        list.
        """
        if section.list_has_ended and section.start.kind != "heading":
            return  # a bold label has no end of its own, so this is about something else
        is_item = piece.kind == "item" and piece.depth > 0
        makes_exceptions = self._paths_in_prose(section, piece)
        if section.list_has_ended:
            return
        is_ban = section.field == "forbidden"
        may_turn = may_reverse(piece.text, in_a_ban=is_ban)
        turns = may_turn if is_ban else opens_exceptions(piece.text)
        introduces = piece.text.rstrip("*_ ").endswith(":")
        if may_turn and (is_item or introduces):
            section.doubted = section.doubted or piece
        if is_item:
            self.passed_over += not makes_exceptions
            if turns and section.exceptions_below is None:
                section.exceptions_below = piece.depth
                if section.field == "allowed":
                    self.lines_read.add(piece.line)
        elif introduces:
            section.list_has_ended = section.has_paths or turns
            section.owns_later_paths |= may_turn
        elif section.has_paths and piece.starts_paragraph:
            section.list_has_ended = True
        else:
            self.passed_over += not makes_exceptions

    def _paths_in_prose(self, section: _LabelledSection, piece: Piece) -> bool:
        """Note each path in a line of prose that matters, and say whether one is an exception."""
        if section.has_lower_heading:
            return False
        if section.field == "forbidden":
            is_after = section.list_has_ended or (section.has_paths and piece.starts_paragraph)
            paths = list(maybe_forbidden(piece.text)) if is_after else named_paths(piece.text)
            if section.exceptions_below is not None or may_reverse(piece.text, in_a_ban=True):
                self._except(section, piece, paths)
            else:
                self._doubt(section, piece, paths)
            return False
        refused = [path for path, note in noted_paths(piece.text) if refuses(note)]
        excepted = excepted_paths(piece.text) + refused
        self._except(section, piece, excepted)
        doubtful = maybe_excepted(piece.text, only_bans=section.field == "suggested")
        self._doubt(section, piece, doubtful)
        return bool(excepted)

    def _fence(self, piece: Piece) -> None:
        section = self._section
        lines = piece.text.split("\n")
        numbers = range(piece.line, piece.line + len(lines))
        contract, self._contract = self._contract, None
        if "scopegate" in piece.info.lower().split() or (contract and _has_keys(piece, contract)):
            if contract:
                contract.is_answered = True
            self.blocks += [piece.text] if piece.text.strip() else []
            self.lines_read.update(numbers)
            if section:
                section.is_answered = True
                section.list_has_ended = section.list_has_ended or not section.has_paths
            return
        self.fenced_lines.update(numbers)
        is_plain = piece.info.lower() in ("", "text", "txt", "plain", "shell", "sh", "bash", "yaml")
        if not section or (section.list_has_ended and section.start.kind != "heading"):
            return
        if section.has_paths or section.list_has_ended:
            if is_plain and _is_only_paths(lines):
                self._apart(section, piece.line + 1)
        elif not piece.text.strip() or any(map(_PATH_KEY.match, lines)):
            section.is_answered = True  # an empty field of a form, or keys that `_missed` names
        elif is_plain:
            for number, line in zip(numbers[1:], lines, strict=False):
                if _label(line) or line.startswith("# "):
                    continue
                self._item(section, Piece("text", number, line))

    def _html(self, piece: Piece) -> None:
        listed = list_pieces(piece)
        if listed:
            for part in listed:
                self.read(part)
            return
        html = _QUOTING_HTML.sub(_line_ends, piece.text)
        headings = list(_HTML_HEADING.finditer(html))
        last = headings[-1] if headings else None
        if last and not _without_tags(html[last.end() :]):
            label = _label(_without_tags(last[2]))
            is_group = last[1].lower() == "summary" and not label
            if not (is_group and self._section and not self._section.has_paths):
                line = piece.line + html.count("\n", 0, last.start(2))
                self._text(Piece("heading", line, _without_tags(last[2])))
            return
        if self._section and not self._section.list_has_ended:
            for offset, text in enumerate(html.split("\n")):
                if leading_paths(_without_tags(text)):
                    cause = f"a path was not read: {_SWALLOWED}"
                    cure = _SET_APART
                    if "<li" in text.lower():
                        cause = "its list is among other HTML"
                        cure = "Write the list in Markdown, with an empty line before it."
                    self.unread.append(UnreadScope(piece.line + offset, cause, cure))
                    self._section.is_answered = True
                    break
        if last or "</details" in html.lower() or any(map(_label, html.split("\n"))):
            self.end_section()


def _label(text: str) -> _Label | None:
    found = _LABEL.fullmatch(text.strip())
    if not found:
        return None
    before, name, after, rest = found.groups()
    name = " ".join(name.lower().replace("’", "'").split())
    if name not in _LABELS:  # a letter that only matches when case is ignored
        return None
    is_bold = any(mark in before and mark in after + rest for mark in ("**", "__"))
    is_closed = "**" in after or "__" in after
    if is_bold and not is_closed:
        rest = re.sub(r"\*\*|__", "", rest, count=1)
    has_colon = ":" in after or "：" in after
    rest = re.sub(r"^\s*-\s", "", rest).strip()
    # "Do not change the API" is a sentence, even as a heading.
    if rest and not (has_colon or leading_paths(rest)):
        return None
    if rest and not (has_colon or is_closed) and not re.search(r"[`/.*]", rest):
        return None
    # So is "Do not change the `a.py` defaults", which is about a part of that file.
    is_inline_ban = rest and not has_colon and _LABELS[name] == "forbidden"
    if is_inline_ban and not _ENDS_A_CLAUSE.match(noted_paths(rest)[-1][1]):
        return None
    return _Label(name, rest, is_bold, has_colon)


def _ends(section: _LabelledSection, piece: Piece, label: _Label | None) -> bool:
    """Whether the piece starts another subject."""
    if piece.kind == "heading" or (label and (label.has_colon or not label.rest)):
        return True
    if section.start.depth:
        is_beside = piece.kind == "item" and piece.depth == section.start.depth
        return is_beside or piece.depth < section.start.depth
    return False


def _is_title_of_exceptions(section: _LabelledSection, piece: Piece) -> bool:
    """Whether the piece is a line or a lower heading such as "Except:", right after the list."""
    if piece.depth or section.start.depth or section.field == "forbidden":
        return False
    is_within = piece.kind != "heading" or _is_lower_heading(section, piece)
    is_next = section.has_paths and not section.list_has_ended
    return is_within and is_next and not _label(piece.text) and opens_exceptions(piece.text)


def _is_group_in_a_ban(section: _LabelledSection, piece: Piece) -> bool:
    """Whether the piece is a lower heading under a heading that forbids paths."""
    return _is_lower_heading(section, piece) and section.field == "forbidden"


def _is_lower_heading(section: _LabelledSection, piece: Piece) -> bool:
    start = section.start
    return start.kind == piece.kind == "heading" and 0 < len(start.info) < len(piece.info)


def _is_another_label(piece: Piece) -> bool:
    is_bold = piece.depth == 0 and _BOLD_LINE.match(piece.text)
    return bool(is_bold and not leading_paths(piece.text))


def _is_only_paths(lines: list[str]) -> bool:
    """Whether a fence's lines are a list of paths, and no log or code."""
    entries = [line.partition(" #")[0].strip("- ") for line in lines if not line.startswith("#")]
    entries = list(filter(None, entries))
    is_a_list = all(" " not in entry and leading_paths(entry) for entry in entries)
    return is_a_list and any(map(has_shape, entries))


def _has_keys(fence: Piece, section: _LabelledSection) -> bool:
    """Say whether a fenced block has keys that look meant for a contract.

    Unless the section already lists paths, a misspelt key counts too, so that it becomes an error.
    """
    keys = [found[1] for found in _KEY.finditer(fence.text)]
    if section.has_paths:
        return any(key in BY_SPELLING for key in keys)
    return any(key in BY_SPELLING or "_" in key or "allow" in key.lower() for key in keys)


def _labels_without_paths(sections: list[_LabelledSection]) -> Iterator[UnreadScope]:
    for section in sections:
        if not (section.has_paths or section.is_answered):
            cause = f"the label `{section.name.capitalize()}` has no paths under it"
            cure = "List one path a line under it, as in `src/export/`."
            yield UnreadScope(section.start.line, cause, cure)


def _in_alerts(body: str) -> Iterator[UnreadScope]:
    """Yield each alert, such as `> [!WARNING]`, that states a scope. It is typed as a quotation."""
    text = _without_quoting_html("\n".join(source_lines(body)))
    for alert in _ALERT.finditer(text):
        inside = re.sub(r"(?m)^[> ]+", "", alert[0].partition("\n")[2])
        scope = read_scope(inside)
        if scope.binds or scope.unread:
            line = text.count("\n", 0, alert.start()) + 1
            yield UnreadScope(line, "it is in an alert, which is a quotation", "Remove each `>`.")


def _missed(body: str, lines_read: set[int], fenced_lines: set[int]) -> Iterator[UnreadScope]:
    """Yield each line that seems to start a scope, isn't quoted or hidden, and wasn't read."""
    lines = _without_quoting_html("\n".join(source_lines(body))).split("\n")
    in_named_block = False
    for number, line in enumerate(lines, 1):
        if number in lines_read or line.lstrip().startswith(">"):
            continue
        if _MARKED_FENCE.search(line) and line.count("```") < 2:
            in_named_block = True
            yield UnreadScope(number, f"a `scopegate` block was not read: {_SWALLOWED}", _SET_APART)
        elif line.lstrip().startswith(("```", "~~~")):
            in_named_block = False
        elif _PATH_KEY.match(line) and not in_named_block:
            in_named_block = True
            place = (
                "in a fence that is not marked"
                if number in fenced_lines
                else "outside a fence marked"
            )
            cure = "Put them in a fence, with `scopegate` right after its three opening backticks."
            yield UnreadScope(number, f"a contract's keys are {place} `scopegate`", cure)
        elif label := _label(_without_tags(_HTML_HEADING.sub(r"# \2", line))):
            name = label.name.capitalize()
            following = next((text for text in lines[number : number + 3] if text.strip()), "")
            if label.is_bold or re.match(r"\s*#|.*<(summary|h\d)", line):
                yield UnreadScope(
                    number, f"the label `{name}` was not read: {_SWALLOWED}", _SET_APART
                )
            elif leading_paths(label.rest or following) and (label.has_colon or not label.rest):
                cause = f"the label `{name}` is neither a heading nor bold"
                yield UnreadScope(number, cause, f"Write `### {name}`, with the paths under it.")


def _without_tags(text: str) -> str:
    return _OTHER_TAG.sub("", _BOLD_TAG.sub("**", text)).replace("\xa0", " ").strip()


def _without_quoting_html(text: str) -> str:
    """Blank out HTML comments and quoting elements, keeping every line's number.

    A tag that never closes is taken for a slip, so what follows it stays.
    """

    def blank(found: re.Match[str]) -> str:
        is_closed = found[1] or found[3]
        return _line_ends(found) if is_closed else found[0]

    return _QUOTING_HTML.sub(blank, text)


def _line_ends(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")
