"""Lines up two versions of a file, without the quadratic worst case of a full diff."""

import itertools
import operator
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from os.path import commonprefix


def shared_length(first: str, second: str) -> int:
    """Return how many characters two texts share at their start."""
    return len(commonprefix([first, second]))  # noqa: RUF071 - these are texts, not paths


def first_difference(before: str, after: str) -> int:
    """Return the first line of `after` that differs, or 1 if none does."""
    if before == after:
        return 1
    return after.count("\n", 0, shared_length(before, after.removesuffix("\n"))) + 1


def surplus_lines(one: Sequence[str], other: Sequence[str]) -> tuple[Counter[str], Counter[str]]:
    """Return the lines that each version has more often than the other, and how much more."""
    # Most edits leave a long start and end alone, and those need not be counted.
    start = _shared_lines(one, other)
    one, other = one[start:], other[start:]
    end = _shared_lines(one[::-1], other[::-1])
    ones, others = Counter(one[: len(one) - end]), Counter(other[: len(other) - end])
    uneven = {line for line, _ in ones.items() ^ others.items()}
    ones, others = _only(uneven, ones), _only(uneven, others)
    return ones - others, others - ones


def _only(lines: set[str], counts: Counter[str]) -> Counter[str]:
    """Return the counts of just these lines, in the order that they had."""
    return Counter({line: counts[line] for line in filter(lines.__contains__, counts)})


def _shared_lines(one: Sequence[str], other: Sequence[str]) -> int:
    """Return how many lines two versions share at their start."""
    differences = itertools.compress(itertools.count(), map(operator.ne, one, other))
    return next(differences, min(len(one), len(other)))


def stretches(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[range, range]]:
    """Cut both versions into stretches that correspond, as ranges of their lines.

    Each but the first starts at a line that both versions have exactly once.
    """
    cuts = [(0, 0), *_landmarks(old, new), (len(old), len(new))]
    for (old_start, new_start), (old_end, new_end) in itertools.pairwise(cuts):
        yield range(old_start, old_end), range(new_start, new_end)


def _landmarks(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Return the places of the most lines that are unique, and in the same order, in both."""
    old_counts, new_counts = Counter(old), Counter(new)
    old_places = {line: at for at, line in enumerate(old) if line and old_counts[line] == 1}
    # The best run of each length ends at ends[length - 1]; `previous` links it backwards.
    ends: list[tuple[int, int]] = []
    previous: dict[tuple[int, int], tuple[int, int]] = {}
    for at, line in enumerate(new):
        if new_counts[line] == 1 and line in old_places:
            pair = (old_places[line], at)
            length = bisect_left(ends, pair)
            if length:
                previous[pair] = ends[length - 1]
            ends[length : length + 1] = [pair]
    run = ends[-1:]
    while run and run[-1] in previous:
        run.append(previous[run[-1]])
    return run[::-1]
