"""The folders that made past changes too large, and what leaving them uncounted would do."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from scopegate.core.catalogue import CATALOGUE
from scopegate.core.change import Change
from scopegate.core.contract import Contract
from scopegate.core.finding import Finding
from scopegate.core.kinds import FileKind, is_lock_file, kind_of
from scopegate.core.replay import CommitVerdict

_MOST_FOLDERS = 8
_LEAST_SHARE = 1 / 4  # of a change, for one kind of file to be behind its size
_DESCENDING_SHARE = 2 / 3  # of a folder, for its subfolder to be named in its place
_REVIEWED_KINDS = ("code", "tests", "CI")


class Folder(NamedTuple):
    """A folder that made changes too large, with its share of them."""

    path: str  # with its last slash; without one it is a lock file, or a file at the root
    kind: FileKind  # of most of its lines
    changes: int  # the oversized ones that touch it
    files: int
    lines: int
    would_fit: int  # of those changes, if it alone were uncounted


class Oversized(NamedTuple):
    """How many changes were too large, and the folders behind that."""

    changes: int
    folders: list[Folder]
    suggested: list[str]  # the paths of those that are worth leaving uncounted
    would_fit: int  # if all of those were


class _Overrun(NamedTuple):
    counted: list[Change]
    findings: list[Finding]


def oversized(verdicts: Sequence[CommitVerdict], policy: Contract) -> Oversized:
    """Find the folders behind the oversized changes, and suggest which to leave uncounted."""
    overruns = []
    for verdict in verdicts:
        findings = [f for f in verdict.findings if CATALOGUE[f.code].about == "size"]
        if findings:
            counted = [c for c in verdict.changes if not _is_uncounted(c, policy)]
            overruns.append(_Overrun(counted, findings))
    behind = Counter(path for overrun in overruns for path in _paths_behind(overrun, policy))
    folders = [_folder(path, overruns, policy) for path, _ in behind.most_common(5 * _MOST_FOLDERS)]
    folders.sort(key=lambda folder: (-behind[folder.path], -folder.lines, folder.path))
    suggested = _worth_uncounting(folders, verdicts, overruns, policy)
    shown = [f for rank, f in enumerate(folders) if rank < _MOST_FOLDERS or f.path in suggested]
    return Oversized(len(overruns), shown, suggested, _fitting(overruns, suggested, policy))


def _is_uncounted(change: Change, policy: Contract) -> bool:
    patterns = policy.uncounted_paths
    return patterns is not None and all(map(patterns.match, change.paths))


def _lies_in(change: Change, place: str) -> bool:
    if place.endswith("/"):
        return all(path.startswith(place) for path in change.paths)
    return change.paths == (place,)


def _shares(change: Change, policy: Contract) -> list[tuple[int, int | None]]:
    """Return what the file adds to each size, with that size's limit."""
    return [
        (1, policy.max_files_changed),
        (change.added + change.removed, policy.max_diff_lines),
        (change.binary_bytes, policy.max_binary_bytes),
    ]


def _weight(changes: list[Change], policy: Contract) -> float:
    """Return how much of the limits these files take up."""
    shares = [share for change in changes for share in _shares(change, policy)]
    taken = sum(size / (limit or 1) for size, limit in shares if limit is not None)
    return taken or len(changes)


def _paths_behind(overrun: _Overrun, policy: Contract) -> list[str]:
    by_kind: dict[FileKind, list[Change]] = {}
    for change in overrun.counted:
        by_kind.setdefault(kind_of(change.path), []).append(change)
    least = _weight(overrun.counted, policy) * _LEAST_SHARE
    heavy = [changes for changes in by_kind.values() if _weight(changes, policy) >= least]
    return sorted({_heaviest_place(changes, policy) for changes in heavy})


def _heaviest_place(changes: list[Change], policy: Contract) -> str:
    """Return the deepest folder that holds the bulk of these files."""
    place = ""
    while True:
        inside: dict[str, list[Change]] = {}
        for change in changes:
            name, slash, _ = change.path.removeprefix(place).partition("/")
            inside.setdefault(place + name + slash, []).append(change)
        weights = {path: _weight(held, policy) for path, held in inside.items()}
        heaviest = max(weights, key=weights.__getitem__)
        if place and weights[heaviest] < sum(weights.values()) * _DESCENDING_SHARE:
            return place
        if not heaviest.endswith("/"):
            return heaviest if is_lock_file(heaviest) or not place else place
        place, changes = heaviest, inside[heaviest]


def _folder(path: str, overruns: list[_Overrun], policy: Contract) -> Folder:
    lines: Counter[FileKind] = Counter()
    touching, files = 0, 0
    for overrun in overruns:
        held = [change for change in overrun.counted if change.path.startswith(path)]
        if held:
            touching += 1
        files += len(held)
        for change in held:
            lines[kind_of(change.path)] += change.added + change.removed
    kind = lines.most_common(1)[0][0]
    return Folder(path, kind, touching, files, lines.total(), _fitting(overruns, [path], policy))


def _fitting(overruns: list[_Overrun], uncounted: list[str], policy: Contract) -> int:
    """Count the changes that would have fitted with these places uncounted.

    A change that is over another contract's limit never fits, as this list has no say there.
    """
    count = 0
    for counted, findings in overruns:
        if any(finding.source and finding.source.file != policy.path for finding in findings):
            continue
        left = [c for c in counted if not any(_lies_in(c, place) for place in uncounted)]
        sizes = zip(*(_shares(change, policy) for change in left), strict=True)
        if all(map(_is_within, sizes)):
            count += 1
    return count


def _is_within(shares: tuple[tuple[int, int | None], ...]) -> bool:
    limit = shares[0][1]
    return limit is None or sum(size for size, _ in shares) <= limit


def _worth_uncounting(
    folders: list[Folder],
    verdicts: Sequence[CommitVerdict],
    overruns: list[_Overrun],
    policy: Contract,
) -> list[str]:
    """Return the folders that bring a change within the limits, but not those of daily work."""

    def is_only_changed_in_bulk(folder: Folder) -> bool:
        touched = (any(_lies_in(c, folder.path) for c in one.changes) for one in verdicts)
        return sum(touched) == folder.would_fit

    chosen = [folder.path for folder in folders if folder.kind not in _REVIEWED_KINDS]
    # Code that never changes but in bulk may be generated, whatever it is called.
    least = 2 if _fitting(overruns, chosen, policy) or len(overruns) > 1 else 1
    for folder in folders:
        is_candidate = folder.path not in chosen and folder.would_fit >= least
        if is_candidate and is_only_changed_in_bulk(folder):
            chosen.append(folder.path)
    best = _fitting(overruns, chosen, policy)
    for path in reversed(chosen.copy()):
        others = [other for other in chosen if other != path]
        if _fitting(overruns, others, policy) == best:
            chosen = others
    return chosen
