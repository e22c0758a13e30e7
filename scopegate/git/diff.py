"""List the files that differ between two trees, and count their added and removed lines.

Counting is nearly all of a large diff's time, and git does it on one thread. The file pairs are
dealt into flat, numbered trees, one pair of trees for each process, so renames are never split.
For 1,766 files of giselle on two cores, two processes took 131 ms and one took 151 ms.

Listing and counting must be separate calls. Once git has read a large file to find renames, it
ignores `core.bigFileThreshold` for that file, and counting its lines can exhaust memory.
"""

import codecs
import hashlib
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, pairwise
from tempfile import mkdtemp
from typing import NamedTuple

from scopegate.core import limits
from scopegate.core.change import ABSENT, REGULAR, SUBMODULE, Change
from scopegate.git.history import merge_bases, merge_result
from scopegate.git.process import as_text, git_failure, output_of
from scopegate.git.running import Process
from scopegate.git.scratch import ScratchGit

_MOST_EDITED_RENAMES = 5000
_TOO_MANY_RENAMES = (
    f"Over {_MOST_EDITED_RENAMES:,} files may be edited renames, so each counts as one file"
    " deleted and one added."
)
_WALK = ("diff-tree", "-r", "--ignore-submodules=none")
_REHEARSAL = (*_WALK, "--shortstat", "--no-renames")
_RAW = (*_WALK, "-z", "--raw", "--no-abbrev")
_LIST = (*_RAW, "-M50%", f"-l{_MOST_EDITED_RENAMES}")

Count = tuple[int, int, bool]  # added, removed, and whether git calls the file binary


def diff(scratch: ScratchGit, old: str, new: str, *only: str) -> tuple[list[Change], list[str]]:
    """Return the changes from `old` to `new`, and notes on how they were counted.

    If any paths are given as `only`, just the changes under them are returned.
    """
    scratch.fetch_for(*_REHEARSAL, old, new, "--", *only)
    what = (old, new, "--", *only)
    with scratch.git.start(*_LIST, *what) as listing:
        changes, _, notes = _counted(scratch, listing)
    return changes, notes


def diff_each(
    scratch: ScratchGit, pairs: list[tuple[str, str]]
) -> tuple[list[list[Change]], list[str]]:
    """Do what `diff` does for many (old, new) pairs of commits, in as few processes as for one."""
    for pair in pairs:
        scratch.fetch_for(*_REHEARSAL, *pair)
    asked = "".join(f"{new} {old}\n" for old, new in pairs)
    with scratch.git.start(*_LIST, "--stdin", "--always") as listing:
        listing.send(asked, last=True)
        changes, starts, notes = _counted(scratch, listing)
    return [changes[start:end] for start, end in pairwise([*starts, len(changes)])], notes


def _counted(scratch: ScratchGit, listing: Process) -> tuple[list[Change], list[int], list[str]]:
    output, warnings = _read_listing(listing)
    headers, paths, old_paths, starts = _parse(output)
    counts = count_lines(scratch, headers)
    changes = [
        Change(path, old_path, added, removed, h[0], h[1], h[2], h[3], binary)
        for path, old_path, h, (added, removed, binary) in zip(
            paths, old_paths, headers, counts, strict=True
        )
    ]
    skipped = "rename detection was skipped" in warnings
    return recount(scratch, changes), starts, [_TOO_MANY_RENAMES] if skipped else []


def first_added_lines(scratch: ScratchGit, old: str, new: str) -> dict[str, int]:
    """Return, for each file that gains a line, the number of its first added line."""
    scratch.fetch_for(*_REHEARSAL, old, new)
    # With other marks for its lines, no file's text can pass for a header.
    marks = ("--output-indicator-new=>", "--output-indicator-old=<")
    text = scratch.git.run(*_WALK, "--patch", "-U0", "-M", "--no-prefix", *marks, old, new)
    lines: dict[str, int] = {}
    path = ""
    for name, start, count in re.findall(r"(?m)^(?:\+\+\+ (.+)|@@ \S+ \+(\d+)(,0)?)", text):
        if name:
            spelled = name.removesuffix("\t").removeprefix('"').removesuffix('"')
            path = as_text(spelled.encode().decode("unicode_escape").encode("latin-1"))
        elif not count:
            lines.setdefault(path, int(start))
    return lines


def _read_listing(listing: Process) -> tuple[str, str]:
    chunks, records = [], 1
    while chunk := listing.read():
        chunks.append(chunk)
        records += chunk.count(b"\0:")
        if records > limits.CHANGED_FILES:
            raise limits.too_many_files()
    status, _, said = listing.finish()
    if status:
        raise git_failure("diff-tree", said)
    return as_text(b"".join(chunks)), said


def _parse(output: str) -> tuple[list[list[str]], list[str], list[str | None], list[int]]:
    """Split git's raw diff into four lists.

    Three have an item for each file: its header (modes, ids and status), its path, and its old path
    if it was renamed. Where the output names commits, the fourth has the index at which each
    commit's files start.
    """
    fields = iter(output.split("\0")[:-1])
    headers: list[list[str]] = []
    paths, old_paths, starts = [], [], []
    for field in fields:
        if field[0] != ":":
            starts.append(len(headers))
            continue
        header = field[1:].split(" ")
        headers.append(header)
        old_paths.append(next(fields) if header[4][0] == "R" else None)
        paths.append(next(fields))
    if len(paths) > limits.CHANGED_FILES:
        raise limits.too_many_files()
    return headers, paths, old_paths, starts


_CONFLICT = "The change conflicts with the base, so it is measured from the merge base."
_EMPTY = "Nothing differs from the base. If that is a surprise, name the right base."
_LINE_ENDS = "Some files change only their line ends (LF and CRLF), so each line counts twice."


class Comparison(NamedTuple):
    base: str
    merge_base: str
    old: str  # the two trees that `changes` leads between
    new: str
    changes: list[Change]
    notes: list[str]


def compare(scratch: ScratchGit, base: str, head: str) -> Comparison:
    """Return what merging the head would change on the base.

    If the two conflict, the change is measured from the merge base instead.
    """
    found = merge_bases(scratch, base, head)
    merged = head if found == [base] else merge_result(scratch, base, head)
    old, new = (base, merged) if merged else (found[0], head)
    comparison = Comparison(base, found[0], old, new, *diff(scratch, old, new))
    applies = {
        _EMPTY: not comparison.changes,
        _CONFLICT: not merged,
        _LINE_ENDS: _flips_line_ends(scratch, comparison.changes),
    }
    comparison.notes.extend(filter(applies.get, applies))
    return comparison


def _flips_line_ends(scratch: ScratchGit, changes: list[Change]) -> bool:
    """Say whether a file seems to change only its line ends, between LF and CRLF.

    Only the largest change that adds as many lines as it removes is looked at: a hint is not worth
    reading every file for.
    """
    even = [change for change in changes if change.added == change.removed >= 10]
    if not even:
        return False
    largest = max(even, key=lambda change: change.added)
    old, new = (
        sum(chunk.count(b"\r") for chunk in scratch.objects.stream(object_id)[1])
        for object_id in (largest.old_id, largest.new_id)
    )
    return abs(old - new) >= largest.added - 1


_FILES_WORTH_A_PROCESS = 150
_MOST_PROCESSES = 8
_NUMSTAT = ("diff-tree", "--numstat", "--no-renames", "--diff-algorithm=myers")


def count_lines(scratch: ScratchGit, headers: list[list[str]]) -> list[Count]:
    """Return a `Count` for each header, in order.

    A header starts with a file's old mode, new mode, old id and new id.
    """
    wanted = min(len(headers) // _FILES_WORTH_A_PROCESS, os.cpu_count() or 1, _MOST_PROCESSES)
    # Neighbours stay together, since a pack stores them as deltas of one another.
    share = len(headers) // max(wanted, 1) + 1
    counts = [(0, 0, False)] * len(headers)
    with ExitStack() as stack:
        processes = {}
        for first in range(0, len(headers), share):
            trees = (_flat_tree(scratch, headers[first : first + share], side) for side in (0, 1))
            processes[first] = stack.enter_context(scratch.git.start(*_NUMSTAT, *trees))
        # For `_with_pointers`. Asked while git counts, 10,000 sizes cost half the time.
        scratch.objects.learn_sizes([h[3] for h in headers if h[0] == h[1] in REGULAR])
        for first, process in processes.items():
            words = iter(output_of(process, "diff-tree").split())
            for added, removed, name in zip(words, words, words, strict=True):
                count = (0, 0, True) if added == "-" else (int(added), int(removed), False)
                counts[first + int(name)] = count
    return counts


def _flat_tree(scratch: ScratchGit, headers: list[list[str]], side: int) -> str:
    """Write a tree of one side's files, named by number, and return its id.

    `git mktree` would cost 2 ms more for 8 files of giselle, and 5 ms more for 1,766.
    """
    # The two sides' modes differ, so that a file that only moved is listed too.
    file, link = (b"100644", b"100755")[side], SUBMODULE.encode()
    body = b"".join(
        b"%b %06d\0%b" % (link if h[side] == SUBMODULE else file, n, bytes.fromhex(h[2 + side]))
        for n, h in enumerate(headers)
        if h[side] != ABSENT
    )
    content = b"tree %d\0%b" % (len(body), body)
    tree = hashlib.new(scratch.repository.object_format, content, usedforsecurity=False).hexdigest()
    folder = os.path.join(scratch.object_folder, tree[:2])
    os.makedirs(folder, exist_ok=True)
    # An equal tree may be there already, and being read.
    if not os.path.exists(path := os.path.join(folder, tree[2:])):
        with open(path, "wb") as loose:
            loose.write(zlib.compress(content, 0))
    return tree


_POINTER = (
    rb"version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n(?:ext-.*\n)*"
    rb"oid sha256:[0-9a-f]{64}\r?\nsize (\d{1,19})\s*"
)
_POINTER_BYTES = range(120, 1024)
_PLAIN_POINTER_BYTES = range(120, 150)  # with no extension
_POINTER_LINES = range(3, 6)
_POINTERS_PER_READ = 2000
_BLOCK = 1 << 16
_BATCH_BYTES = 32 << 20


def _with_pointers(scratch: ScratchGit, changes: list[Change]) -> set[str]:
    """Return the changed paths that hold a Git LFS pointer, before or after the change.

    Line counts and sizes rule out nearly all files without a read.
    """
    sizes, most_bytes, most_lines = scratch.objects.sizes, _POINTER_BYTES.stop, _POINTER_LINES.stop
    sides = [
        (c.path, c.new_id, c.added)
        for c in changes
        if c.added < most_lines and sizes.get(c.new_id, 0) < most_bytes
        if (c.added or c.removed) and c.new_mode in REGULAR
    ]
    sides += [
        (c.path, c.old_id, c.removed)
        for c in changes
        if c.removed in _POINTER_LINES and c.old_mode in REGULAR
    ]
    scratch.objects.learn_sizes([side[1] for side in sides if side[1] not in sizes])
    candidates = [
        (path, object_id)
        for path, object_id, lines in sides
        if sizes[object_id] in (_POINTER_BYTES if lines in _POINTER_LINES else _PLAIN_POINTER_BYTES)
    ]
    paths = set()
    for first in range(0, len(candidates), _POINTERS_PER_READ):
        batch = candidates[first : first + _POINTERS_PER_READ]
        contents = scratch.objects.read_each([object_id for _, object_id in batch])
        for path, object_id in batch:
            if _stated_size(contents[object_id]) is not None:
                paths.add(path)
    return paths


def _stated_size(content: bytes) -> int | None:
    found = content.startswith(b"version ") and re.fullmatch(_POINTER, content)
    return int(found[1]) if found and len(content) in _POINTER_BYTES else None


class _Side(NamedTuple):
    size: int = 0
    lines: int = 0
    binary_bytes: int | None = None  # set for a true binary
    text: bytearray | None = None  # as plain UTF-8, where it was wanted and is within the limit


def recount(scratch: ScratchGit, changes: list[Change]) -> list[Change]:
    """Return the changes, with new counts for the files that git may have miscounted.

    Those are the files that it calls binary, which include large text, and Git LFS pointers, which
    it takes for text.
    """
    pointers = _with_pointers(scratch, changes)
    changes, written = list(changes), 0
    edits: dict[int, tuple[bytearray, bytearray]] = {}
    for index, change in enumerate(changes):
        if not (change.binary or change.path in pointers):
            continue
        is_same = change.old_id == change.new_id
        is_edit = not is_same and ABSENT not in (change.old_mode, change.new_mode)
        old = _read_side(scratch, change.old_mode, change.old_id, is_edit)
        new = old if is_same else _read_side(scratch, change.new_mode, change.new_id, is_edit)
        changes[index] = change._replace(
            added=0 if is_same else new.lines,
            removed=0 if is_same else old.lines,
            binary=(old if change.new_mode == ABSENT else new).binary_bytes is not None,
            binary_bytes=0 if is_same else new.binary_bytes or 0,
        )
        if is_edit and old.lines and new.lines:
            if old.text is None or new.text is None:
                what, fix = f"The edited text file {change.path}", "Split it, or keep it in LFS."
                raise limits.exceeded(what, limits.EDITED_TEXT_BYTES, "bytes", fix)
            _drop_shared_ends(old.text, new.text)
            edits[index] = old.text, new.text
            written += len(old.text) + len(new.text)
        if written > _BATCH_BYTES:
            _count_edits(scratch, edits, changes)
            written = 0
    if edits:
        _count_edits(scratch, edits, changes)
    return changes


def _read_side(scratch: ScratchGit, mode: str, object_id: str, keep: bool) -> _Side:
    if mode in (ABSENT, SUBMODULE):
        return _Side()
    size, chunks = scratch.objects.stream(object_id)
    first = next(chunks, b"")
    text = bytearray() if keep else None
    lines, last, is_blank = 0, b"\n", bool(size)
    try:
        for piece in _as_utf8(first, chunks):
            if is_blank and piece == bytes(len(piece)):
                last = b"\0"
            else:
                lines, last, is_blank = lines + piece.count(b"\n"), piece[-1:] or last, False
            if text is not None and len(text) + len(piece) <= limits.EDITED_TEXT_BYTES:
                text += piece
            else:
                text = None
    except UnicodeDecodeError:
        if size > _BATCH_BYTES:  # starting git again is quicker than reading on
            scratch.objects.close()
        else:
            for _ in chunks:
                pass
        return _Side(size, binary_bytes=size)
    binary_bytes = size if is_blank else _stated_size(first)
    if binary_bytes is not None:
        return _Side(size, binary_bytes=binary_bytes)
    return _Side(size, lines + (last != b"\n"), None, text)


def _as_utf8(first: bytes, rest: Iterator[bytes]) -> Iterator[bytes]:
    """Return a file's chunks, with UTF-16 text converted to UTF-8.

    Reading them raises `UnicodeDecodeError` for a true binary: a file with an early NUL that is
    neither UTF-8 nor UTF-16.
    """
    chunks = chain([first], rest)
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return map(str.encode, codecs.iterdecode(chunks, "utf-16", "replace"))
    if b"\0" in first[:8000]:  # as far as git looks
        return map(str.encode, codecs.iterdecode(chunks, "utf-8"))
    return chunks


def _drop_shared_ends(old: bytearray, new: bytearray) -> None:
    """Shorten both texts in place, by cutting off lines that they share at the start and end.

    Only whole lines go, so the counts of added and removed lines stay the same.
    """
    same = 0
    while same < len(old) and old[same : same + _BLOCK] == new[same : same + _BLOCK]:
        same += _BLOCK
    start = old.rfind(b"\n", 0, same) + 1
    del old[:start], new[:start]
    same = 1
    while same < len(old) and old[-same - _BLOCK : -same] == new[-same - _BLOCK : -same]:
        same += _BLOCK
    if old[-1:] == new[-1:] and (cut := old.find(b"\n", max(len(old) - same, 0)) + 1):
        tail = len(old) - cut
        del old[cut:], new[len(new) - tail :]


def _count_edits(
    scratch: ScratchGit, edits: dict[int, tuple[bytearray, bytearray]], changes: list[Change]
) -> None:
    """Have git compare each pair of texts, put the counts in `changes`, and empty `edits`."""
    folder = mkdtemp(dir=scratch.path)
    paths = []
    for side, name in enumerate(("old", "new")):
        os.mkdir(os.path.join(folder, name))
        for index, texts in edits.items():
            paths.append(f"{folder}/{name}/{index}")
            with open(paths[-1], "wb") as file:
                for start in range(0, len(texts[side]), _BLOCK):
                    # Escaped, since git counts no lines in a file with a NUL.
                    block = texts[side][start : start + _BLOCK]
                    file.write(block.replace(b"\xff", b"\xff1").replace(b"\0", b"\xff0"))
            texts[side].clear()
            changes[index] = changes[index]._replace(added=0, removed=0)
    edits.clear()
    git = scratch.git._replace(directory=folder).but("core.bigFileThreshold=1g")
    status, out, err = git.attempt("diff", "--no-index", "--no-renames", "--numstat", "old", "new")
    if status not in (0, 1) or (status and not out):
        raise git_failure("diff", err)
    for line in out.splitlines():
        added, removed, name = line.split("\t")
        index = int(name.rpartition("/")[2])
        changes[index] = changes[index]._replace(added=int(added), removed=int(removed))
    for path in paths:
        os.remove(path)
