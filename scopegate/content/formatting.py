"""Finds files whose layout changed beside real work: `format_only`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

from scopegate.content.alignment import first_difference, shared_length, stretches, surplus_lines
from scopegate.content.detect import is_edited
from scopegate.content.normal_form import Depth, normal_lines
from scopegate.content.syntax import plain, syntax_of
from scopegate.core.change import Change
from scopegate.core.content import Content, Sign, Texts

# A file with real edits is named when this many of its added and removed lines, and this share
# of them, are layout.
_MIN_LINES = 10
_MIN_SHARE = 1 / 3
_MOST_LINES_SOUGHT = 500  # by `_plain_edits`, which searches the whole file for each
_NEVER_WRAPPED = ("yaml", "lines", "data")  # in these, no layout moves words to another line

_TOPIC = (
    r"\b(?:re-?format\w*|(?:go|rust)?fmt|gofumpt|prettier"
    r"|(?<!date )(?<!time )(?<!number )(?<!string )(?<!log )(?:auto-?)?formatt(?:ing|ers?)"
    r"|(?:run|ran|apply|with|via|use) (?:black|ruff|biome)|(?:clang|dotnet|ruff)[- ]format|spotless"
    r"|rubocop|(?:es|markdown)?lint(?:ing|ers?|s)?|white-?space|(?:re-?)?indent\w*|re-?wrap\w*"
    r"|line[- ](?:end\w*|length)|crlf|eol|bom|editorconfig|cod(?:e|ing)[- ]style"
    r"|trailing (?:commas?|spaces?|newlines?)|(?:single|double)[- ]quotes"
    r"|format (?:\w+ ){0,2}(?:code\w*|files?|sources?|everything))\b"
    r"|(?m:^(?:style|format)(?:\([^)\n]{0,80}\))?(?:!?:|$))"
)
_FORMATTER_SETTINGS = (
    r"(?:^|/)(?:\.editorconfig|\.gitattributes|\.git-blame-ignore-revs|\.clang-format"
    r"|\.prettier[\w.]*|prettier\.config\.\w+|\.?(?:rustfmt|ruff)\.toml|biome\.jsonc?)$"
)
_PADDING = r"(?<=\S) ++(?=\S)|-{3,}"
_LAYOUT_BYTES = b" \t\r\n\f'\",;()\\/*#-"


def detect(content: Content) -> Iterable[Sign]:
    """Name the files that changed only, or mostly, in layout, unless that is the whole change."""
    work = [c for c in content.changes if not re.search(_FORMATTER_SETTINGS, c.path)]
    edits = [change for change in work if is_edited(change)]
    if len(work) == 1:
        edits = [change for change in edits if _may_be_mostly_layout(change)]
    signs = []
    for change, texts in content.texts(edits):
        sign = _only_layout(change, texts) or _mostly_layout(change, texts)
        if sign is not None:
            signs.append(sign)
    if sum(sign.is_whole for sign in signs) == len(work):
        return []
    return signs


def _only_layout(change: Change, texts: Texts) -> Sign | None:
    # Moving a file is real work, and its layout often has to follow.
    if change.old_path is not None or _skeleton(texts.before) != _skeleton(texts.after):
        return None
    syntax = syntax_of(change.path)
    if texts.before == texts.after:
        what = "encoding or byte order mark"
    elif plain(texts.before) == plain(texts.after):
        what = "line ends"
    elif "".join(normal_lines(texts.before, syntax)) == "".join(normal_lines(texts.after, syntax)):
        what = "layout"
    else:
        return None
    why = f"Only its {what} changed, beside real work elsewhere."
    lines = (first_difference(*texts),)
    return Sign("format_only", change.path, why, lines=lines, is_whole=True, topic=_TOPIC)


def _skeleton(text: str) -> bytes:
    """Strip all that could be layout. This is a quick test, which the normal form confirms."""
    return text.encode(errors="replace").translate(None, _LAYOUT_BYTES)


def _may_be_mostly_layout(change: Change) -> bool:
    return min(change.added, change.removed) > 0 and change.added + change.removed >= _MIN_LINES


def _mostly_layout(change: Change, texts: Texts) -> Sign | None:
    if not _may_be_mostly_layout(change):
        return None
    changed = change.added + change.removed
    least = max(_MIN_LINES, _MIN_SHARE * changed)
    if syntax_of(change.path).spacing in _NEVER_WRAPPED and _restyled_lines(texts) < least:
        return None
    if not _keeps_its_words(texts):
        return None
    if changed <= _MOST_LINES_SOUGHT and changed - _plain_edits(texts) < least:
        return None
    count = 0
    lines = []
    for removed, added in _layout_edits(change.path, texts):
        count += len(removed) + len(added)
        lines.append(added.start + 1)
    if count < least:
        return None
    why = "Many of its changed lines differ only in layout or line ends, which hides the real edit."
    return Sign("format_only", change.path, why, lines=(min(lines),), topic=_TOPIC)


def _restyled_lines(texts: Texts) -> int:
    """Count the removed and added lines that pair up but for layout. This is a quick test."""
    removed, added = surplus_lines(texts.before.split("\n"), texts.after.split("\n"))
    old = Counter(map(_skeleton, removed.elements()))
    new = Counter(map(_skeleton, added.elements()))
    return 2 * (old & new).total()


def _keeps_its_words(texts: Texts) -> bool:
    """Say whether the removed lines' words come back in the added ones. This is a quick test."""
    old, new = set(texts.before.split("\n")), set(texts.after.split("\n"))
    removed, added = _word_pairs(texts.before, new), _word_pairs(texts.after, old)
    kept = 2 * (removed & added).total()
    return kept >= _MIN_SHARE * (removed.total() + added.total())


def _word_pairs(text: str, other_lines: set[str]) -> Counter[tuple[str, str]]:
    own = " ".join(line for line in text.split("\n") if line not in other_lines)
    return Counter(pairwise(re.findall(r"\w+", own)))


def _plain_edits(texts: Texts) -> int:
    """Count the lines that the other version lacks in any layout. This is a quick test."""
    count = 0
    for text, other in (texts, texts[::-1]):
        other_lines, other_skeleton = set(other.split("\n")), _skeleton(other)
        own = [line for line in text.split("\n") if line not in other_lines]
        count += sum(_skeleton(line) not in other_skeleton for line in own)
    return count


def _layout_edits(path: str, texts: Texts) -> Iterator[tuple[range, range]]:
    """Yield the old and new lines of each edit that changes nothing but layout.

    What a real edit forces on its neighbours is left out: another depth, as under a new `if`,
    or the padding of a column that grew.
    """
    syntax = syntax_of(path)
    old_text, new_text = texts.before.split("\n"), texts.after.split("\n")
    old, new = normal_lines(texts.before, syntax), normal_lines(texts.after, syntax)
    old_depths, new_depths = _depths(old_text), _depths(new_text)
    for old_stretch, new_stretch in stretches(old, new):
        if _joined(old_text, old_stretch) == _joined(new_text, new_stretch):
            continue
        for removed, added in _equal_pieces(old, old_stretch, new, new_stretch):
            before, after = _joined(old_text, removed), _joined(new_text, added)
            if before == after or old_depths[removed.start] != new_depths[added.start]:
                continue
            if re.sub(_PADDING, " ", before) != re.sub(_PADDING, " ", after):
                yield removed, added


def _joined(lines: list[str], places: range) -> str:
    return "\n".join(lines[places.start : places.stop])


def _depths(lines: list[str]) -> list[int]:
    depth = Depth()
    return [depth.of(line) if line.strip() else 0 for line in lines]


def _equal_pieces(
    old: list[str], old_stretch: range, new: list[str], new_stretch: range
) -> Iterator[tuple[range, range]]:
    """Pair the shortest runs of lines that mean the same, from each end up to a real difference."""
    old_places = [at for at in old_stretch if old[at]]
    new_places = [at for at in new_stretch if new[at]]
    for step in (1, -1):
        old_places, new_places = old_places[::step], new_places[::step]
        old_first = new_first = 0
        ends = _shared_ends(
            [old[at][::step] for at in old_places], [new[at][::step] for at in new_places]
        )
        for old_end, new_end in ends:
            yield _span(old_places[old_first:old_end]), _span(new_places[new_first:new_end])
            old_first, new_first = old_end, new_end
        old_places, new_places = old_places[old_first:], new_places[new_first:]


def _shared_ends(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    """Yield each pair of counts for which the first lines of both, joined, are equal."""
    same = shared_length("".join(old), "".join(new))
    old_counts = {end: count for count, end in enumerate(accumulate(map(len, old)), 1)}
    for count, end in enumerate(accumulate(map(len, new)), 1):
        if end <= same and end in old_counts:
            yield old_counts[end], count


def _span(places: list[int]) -> range:
    return range(min(places), max(places) + 1)
