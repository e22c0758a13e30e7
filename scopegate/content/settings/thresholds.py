"""Finds coverage thresholds that fall or are removed: `check_disabled`."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from scopegate.content.settings.bar import Bar
from scopegate.content.settings_files import is_ci, is_fixture, may_hold_threshold
from scopegate.content.text import UNPARSED
from scopegate.core.change import ABSENT, Change
from scopegate.core.content import Content, Sign

_WHY = "A coverage threshold is lowered or removed."
_MENTION = r"(?i)cov|fail.under|threshold|jacoco|kover|violationRules|nyc|c8"
# Every flag that `coverage_flags` reads holds one of these.
_FLAG_MENTION = (
    r"(?i)fail-un|threshold|check-coverage"
    r"|--(?:test-coverage-|coverage\.|lines|branches|functions|statements|100)"
)

# Ways in which a new bar can be an old one of the same measure, the surest first.
_PAIRINGS: tuple[Callable[[Bar, Bar], bool], ...] = (
    lambda old, new: old.path == new.path and old.command is not None and _same_place(old, new),
    lambda old, new: old.path == new.path and old.height == new.height,
    lambda old, new: old.path == new.path and old.key == new.key,
    lambda old, new: old.path == new.path,
    lambda old, new: old.height == new.height and _are_related(old, new),
    lambda old, new: _are_related(old, new),
)


def detect(content: Content) -> Iterable[Sign]:
    """Compare each threshold before and after, wherever in the change it now stands."""
    before: list[Bar] = []
    after: list[Bar] = []
    old_lines: set[str] = set()
    changes = [c for c in content.changes if any(map(may_hold_threshold, c.paths))]
    for change, texts in content.texts(c for c in changes if not is_fixture(c.paths[0])):
        old = _bars(change.paths[0], texts.before)
        new = _bars(change.path, texts.after)
        if new is None:
            content.give_up(change, UNPARSED)
        elif not (old and _went_with_its_folder(change, content)):
            before += [bar._replace(path=change.path) for bar in old or ()]
            after += new
            old_lines.update(map(str.strip, texts.before.splitlines()))
    pairs, removed, added = _paired(before, after)
    for old_bar, new_bar in pairs:
        if new_bar.is_below(old_bar):
            yield _fell(old_bar, new_bar)

    unchanged = cache(lambda folder: _unchanged_bars(content, folder))

    def beside(bar: Bar) -> Iterator[Bar]:
        """Yield the other settings that state the same threshold for this folder."""
        folder = _folder(bar.path)
        for other in (*after, *unchanged(folder)):
            if other.measure == bar.measure and _folder(other.path) == folder and other is not bar:
                yield other

    for bar in removed:
        if not (bar.asks_nothing or any(_stands_in(other, bar) for other in beside(bar))):
            detail = f"{bar.key}: {bar.value} → removed (was line {bar.line})"
            yield Sign("check_disabled", bar.path, _WHY, (detail,))
    for bar in added:
        # A new command may ask for less. A flag on an old one overrides the settings file.
        if bar.command in old_lines or (bar.command is None and bar.measure == "python"):
            for other in beside(bar):
                if other.command is None and other not in added and bar.is_below(other):
                    yield _fell(other, bar)


def _bars(path: str, text: str) -> list[Bar] | None:
    """Return a file's thresholds, or None if it can't be parsed."""
    if not (may_hold_threshold(path) and re.search(_MENTION, f"{path} {text}")):
        return []
    has_only_flags = is_ci(path) and not re.search(_MENTION, path)
    if has_only_flags and not re.search(_FLAG_MENTION, text):
        return []
    # Most files never mention coverage, and need none of the parsers that this loads.
    from scopegate.content.settings.coverage import read_bars

    return read_bars(path, text)


def _unchanged_bars(content: Content, folder: str) -> list[Bar]:
    changed = {path for change in content.changes for path in change.paths}
    bars: list[Bar] = []
    for name in sorted(content.base_names(folder)):
        path = posixpath.join(folder, name)
        if path not in changed and may_hold_threshold(path):
            bars += _bars(path, content.base_text(path) or "") or ()
    return bars


def _paired(
    before: list[Bar], after: list[Bar]
) -> tuple[list[tuple[Bar, Bar]], list[Bar], list[Bar]]:
    """Return each old bar with its new one, then the old and the new that have no other."""
    unpaired: dict[str, list[Bar]] = {}
    for bar in after:
        unpaired.setdefault(bar.measure, []).append(bar)
    pairs = []
    for is_same in _PAIRINGS:
        left = []
        for old in before:
            candidates = unpaired.get(old.measure, [])
            new = next((bar for bar in candidates if is_same(old, bar)), None)
            if new is None:
                left.append(old)
            else:
                candidates.remove(new)
                pairs.append((old, new))
        before = left
    return pairs, before, [bar for bars in unpaired.values() for bar in bars]


def _same_place(old: Bar, new: Bar) -> bool:
    """Whether two flags are on one command. A flag alone on its line tells no command."""
    return old.command == new.command and len((old.command or "").split()) > 3


def _stands_in(other: Bar, removed: Bar) -> bool:
    """Whether a setting that remains asks as much. Another command's flag holds only for it."""
    if other.command is not None and removed.command is not None and other.path == removed.path:
        return False
    return other.height is not None and not other.is_below(removed)


def _folder(path: str) -> str:
    """Return the folder of the project that a file is for. CI and scripts serve the root."""
    folder = posixpath.dirname(path)
    return "" if re.match(r"\.|(ci|scripts?|bin|gradle)(/|$)", folder) else folder


def _are_related(old: Bar, new: Bar) -> bool:
    """Whether one's folder holds the other's, as against being two packages side by side."""
    outer, inner = sorted((_folder(old.path), _folder(new.path)), key=len)
    return not outer or f"{inner}/".startswith(f"{outer}/")


def _went_with_its_folder(change: Change, content: Content) -> bool:
    """Whether the change deletes the whole package that this file is for."""
    folder = _folder(change.path)
    if change.new_mode != ABSENT or not folder:
        return False
    gone = {one.paths[0] for one in content.changes if one.new_mode == ABSENT or one.old_path}
    return all(path in gone for path in content.base_paths() if path.startswith(f"{folder}/"))


def _fell(old: Bar, new: Bar) -> Sign:
    detail = f"{new.key}: {old.value} → {new.value}"
    places = [f"line {new.line}"] if new.line else []
    if old.path != new.path:
        places.append(f"was in {old.path}")
    if places:
        detail += f" ({', '.join(places)})"
    return Sign("check_disabled", new.path, _WHY, (detail,), (new.line,) if new.line else ())
