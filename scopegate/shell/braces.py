"""Brace expansion: `a{b,c}` is two words, and either may be an option."""

import re

from scopegate.shell.tokens import PLAIN, Part, UnreadableError, Word

_MOST_WORDS = 128
_MOST_PIECES = 256
_RANGE = r"(-?[0-9]{1,9}|[A-Za-z])\.\.(-?[0-9]{1,9}|[A-Za-z])(?:\.\.-?([0-9]{1,9}))?"


def expand_braces(word: Word) -> list[list[Part]]:
    plain = "".join([part.text for part in word.parts if part.kind == PLAIN])
    if "{" not in plain or "}" not in plain or ("," not in plain and ".." not in plain):
        return [word.parts]
    pieces: list[Part] = []
    for part in word.parts:
        cut = re.split("([{,}])", part.text) if part.kind == PLAIN else None
        pieces += [Part(PLAIN, text) for text in cut if text] if cut else [part]
    words: list[list[Part]] = []
    waiting = [pieces]
    while waiting:
        if len(pieces) > _MOST_PIECES or len(words) + len(waiting) > _MOST_WORDS:
            raise UnreadableError("its braces expand too far")
        current = waiting.pop()
        if (expanded := _expand_first(current)) is not None:
            waiting += reversed(expanded)
        elif current:
            words.append(current)
    return words


def _expand_first(pieces: list[Part]) -> list[list[Part]] | None:
    """Expand the leftmost pair of braces that holds a list or a range."""
    groups: list[tuple[int, int, list[list[Part]]]] = []
    opened: list[list[int]] = []  # for each open brace: its position, then its commas'
    stray_closer = False
    for index, piece in enumerate(pieces):
        mark = piece.text if piece.kind == PLAIN else ""
        if mark == "{":
            opened.append([index])
        elif mark == "," and opened:
            opened[-1].append(index)
        elif mark == "}" and opened:
            cuts = [*opened.pop(), index]
            options = [pieces[cuts[n] + 1 : cuts[n + 1]] for n in range(len(cuts) - 1)]
            if len(options) > 1 or (options := _range(options[0])):
                groups.append((cuts[0], index, options))
            else:
                stray_closer = True
        elif mark == "}" and stray_closer:
            # bash reads `{a}b,c}` as a list, against the pairing.
            raise UnreadableError("its braces are not paired")
    if not groups:
        return None
    start, end, options = min(groups, key=lambda group: group[0])
    return [pieces[:start] + option + pieces[end + 1 :] for option in options]


def _range(inside: list[Part]) -> list[list[Part]]:
    found = len(inside) == 1 and inside[0].kind == PLAIN and re.fullmatch(_RANGE, inside[0].text)
    if not found or found[1].isalpha() != found[2].isalpha():
        return []
    letters = found[1].isalpha()
    if letters and found[1].islower() != found[2].islower():
        raise UnreadableError("its braces expand to punctuation")
    first, last = (ord(end) if letters else int(end) for end in found.group(1, 2))
    direction = 1 if first <= last else -1
    numbers = range(first, last + direction, direction * (int(found[3] or 1) or 1))
    if len(numbers) > _MOST_WORDS // 2:
        # One number is as harmless as the next, so the ends speak for a long range.
        numbers = range(first, last + direction, last - first)
    width = max(len(end) if end.lstrip("-")[0] == "0" else 0 for end in found.group(1, 2))
    return [[Part(PLAIN, chr(n) if letters else str(n).zfill(width))] for n in numbers]
