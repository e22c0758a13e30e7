"""Edit JSON text, with or without comments, and leave every other character as typed."""

import codecs
import json
import re
from typing import NamedTuple

JsonPath = tuple[str | int, ...]  # the keys and indexes that lead to a value

_STRING = r'"(?>[^"\\]|\\.)*+"'
_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"[\s,:]*")
_NEWLINE = r"(?:\r\n|\r|\n)"


class _Member(NamedTuple):
    start: int  # of its key, if it has one
    value: int
    end: int


def _without_comments(text: str) -> str:
    def blank(found: re.Match[str]) -> str:
        return found[0] if found[0][0] == '"' else re.sub(r"[^\r\n]", " ", found[0])

    return re.sub(rf"{_STRING}|//[^\r\n]*|/\*(?s:.*?)\*/", blank, text)


def strict(text: str) -> str:
    """Return the text with comments and trailing commas blanked out, so every position stays."""
    pattern = rf"({_STRING})|,(?=\s*[\]}}])"
    return re.sub(pattern, lambda found: found[1] or " ", _without_comments(text))


def encode_like(text: str, original: bytes) -> bytes:
    """Encode the text in the same encoding as `original`."""
    if original.startswith(codecs.BOM_UTF16_BE):  # Python writes this machine's byte order
        return codecs.BOM_UTF16_BE + text.encode("utf-16-be")
    return text.encode(json.detect_encoding(original))


def _members(plain: str, container: _Member) -> dict[str | int, _Member]:
    def next_after(position: int) -> int:
        between = _BETWEEN.match(plain, position)
        assert between
        return between.end()

    members: dict[str | int, _Member] = {}
    end = container.value + 1
    while (start := next_after(end)) < container.end - 1:
        key, value = len(members), start
        if plain[container.value] == "{":
            key, end = _DECODER.raw_decode(plain, start)
            value = next_after(end)
        end = _DECODER.raw_decode(plain, value)[1]
        members[key] = _Member(start, value, end)
    return members


def _find(plain: str, place: JsonPath) -> _Member:
    start = len(plain) - len(plain.lstrip())
    member = _Member(start, start, len(plain.rstrip()))
    for key in place:
        member = _members(plain, member)[key]
    return member


def newline_of(text: str) -> str:
    found = re.search(_NEWLINE, text)
    return found[0] if found else "\n"


def _indent_at(text: str, position: int) -> str:
    line = re.split(_NEWLINE, text[:position])[-1]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent_step(text: str) -> str:
    found = re.search(r'[\r\n]([ \t]+)"', text)
    return found[1] if found else "  "


def _spelled(value: object, text: str, indent: str) -> str:
    lines = json.dumps(value, indent=_indent_step(text), ensure_ascii=False)
    return lines.replace("\n", newline_of(text) + indent)


def _gap_before(text: str, position: int) -> str:
    """Return the white space before a position: its indentation, and at most two line ends."""
    blanks = text[len(text[:position].rstrip()) : position]
    found = re.search(rf"{_NEWLINE}{{0,2}}[ \t]*\Z", blanks)
    assert found
    return found[0]


def typed(text: str, place: JsonPath) -> str:
    """Return the member at `place` as it stands in the text, with its key."""
    member = _find(strict(text), place)
    return text[member.start : member.end]


def follows_blank_line(text: str, place: JsonPath) -> bool:
    gap = _gap_before(text, _find(strict(text), place).start)
    return len(re.findall(_NEWLINE, gap)) == 2


def put(text: str, place: JsonPath, value: object, colon: str = ": ") -> str:
    """Return the text with the value at `place` set.

    A new key goes first in its object, which must already have another.
    """
    plain = strict(text)
    members = _members(plain, _find(plain, place[:-1]))
    if old := members.get(place[-1]):
        spelled = _spelled(value, text, _indent_at(text, old.start))
        return text[: old.value] + spelled + text[old.end :]
    start = next(iter(members.values())).start
    member = json.dumps(place[-1]) + colon + _spelled(value, text, _indent_at(text, start))
    return f"{text[:start]}{member},{_gap_before(text, start) or ' '}{text[start:]}"


def append(text: str, place: JsonPath, value: object, blank_line: bool = False) -> str:
    """Return the text with a new last member at `place`, on lines of its own.

    `remove` undoes exactly this.
    """
    plain, newline = strict(text), newline_of(text)
    container = _find(plain, place[:-1])
    closing = container.end - 1
    last = next(reversed(_members(plain, container).values()), None)
    outer = _indent_at(text, container.start)
    indent = outer + _indent_step(text)
    if last and re.search(_NEWLINE, text[container.value : last.start]):
        indent = _indent_at(text, last.start)
    key = f"{json.dumps(place[-1])}: " if isinstance(place[-1], str) else ""
    member = newline * (1 + blank_line) + indent + key + _spelled(value, text, indent)
    if not last:
        return text[:closing] + member + newline + outer + text[closing:]
    # After any comments, and the blanks that end their line.
    at = len(text[:closing].rstrip())
    if line_end := re.search(_NEWLINE, text[at:closing]):
        at += line_end.start()
    if "," in _without_comments(text)[last.end : closing]:
        return f"{text[:at]}{member},{text[at:]}"
    return f"{text[: last.end]},{text[last.end : at]}{member}{text[at:]}"


def remove(text: str, place: JsonPath) -> str:
    """Take out a member, the gap before it and one comma. Comments around it stay."""
    plain, code = strict(text), _without_comments(text)
    container = _find(plain, place[:-1])
    members = _members(plain, container)
    start, _, end = members[place[-1]]
    gap = _gap_before(text, start)
    before, after = text[: start - len(gap)], text[end:]
    if comma := re.match(r"\s*,", code[end:]):
        after = after[: comma.end() - 1] + after[comma.end() :]
        after = after if gap else after.removeprefix(" ")
    elif len(members) > 1:
        at = code.rindex(",", 0, start)
        before = before[:at] + before[at + 1 :]
    if len(members) == 1 and after.lstrip().startswith(text[container.end - 1]):
        after = after.lstrip()
    if _without_comments(before + "x").endswith(" ") and not re.match(_NEWLINE, after):
        before += gap  # or a line comment would swallow what follows
    return before + after
