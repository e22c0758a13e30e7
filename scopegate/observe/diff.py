"""The files that differ between two trees."""

import os
from itertools import pairwise
from subprocess import PIPE
from tempfile import TemporaryFile

from scopegate.core import limits
from scopegate.core.change import Change
from scopegate.observe.line_counts import count_lines
from scopegate.observe.process import as_text, git_failure
from scopegate.observe.sandbox import Sandbox

_MOST_EDITED_RENAMES = 5000
_TOO_MANY_RENAMES = (
    f"Over {_MOST_EDITED_RENAMES:,} files may be edited renames, so each counts as one file"
    " deleted and one added."
)
_WALK = ("diff-tree", "-r", "--ignore-submodules=none")
_REHEARSAL = (*_WALK, "--shortstat", "--no-renames")


def diff(sandbox: Sandbox, old: str, new: str, *only: str) -> tuple[list[Change], list[str]]:
    """The changes, under the paths `only` if any are given, and notes on how they were counted."""
    sandbox.fetch_for(*_REHEARSAL, old, new, "--", *only)
    changes, _, notes = _counted(sandbox, *_list_files(sandbox, old, new, "--", *only))
    return changes, notes


def diff_each(
    sandbox: Sandbox, pairs: list[tuple[str, str]]
) -> tuple[list[list[Change]], list[str]]:
    """`diff` for many pairs of commits, old then new, in as few processes as for one."""
    for pair in pairs:
        sandbox.fetch_for(*_REHEARSAL, *pair)
    with TemporaryFile() as asked:  # a pipe could fill while git waits to be read
        asked.write("".join(f"{new} {old}\n" for old, new in pairs).encode())
        asked.seek(0)
        listed = _list_files(sandbox, "--stdin", "--always", stdin=asked.fileno())
    changes, starts, notes = _counted(sandbox, *listed)
    return [changes[start:end] for start, end in pairwise([*starts, len(changes)])], notes


def _counted(
    sandbox: Sandbox, output: str, warnings: str
) -> tuple[list[Change], list[int], list[str]]:
    headers, paths, old_paths, starts = _parse(output)
    counts = count_lines(sandbox, headers)
    changes = [
        Change(path, old_path, added, removed, h[0], h[1], h[2], h[3], binary)
        for path, old_path, h, (added, removed, binary) in zip(
            paths, old_paths, headers, counts, strict=True
        )
    ]
    if any(change.binary for change in changes):
        from scopegate.observe.binaries import recount

        changes = recount(sandbox, changes)
    skipped = "rename detection was skipped" in warnings
    return changes, starts, [_TOO_MANY_RENAMES] if skipped else []


def patch(sandbox: Sandbox, old: str, new: str) -> bytes:
    text = sandbox.git.run(*_WALK, "--patch", "--binary", "-M", old, new)
    return (text + "\n").encode(errors="surrogateescape") if text else b""


def _list_files(sandbox: Sandbox, *what: str, stdin: int = PIPE) -> tuple[str, str]:
    command = (*_WALK, "-z", "--raw", "--no-abbrev", "-M50%", f"-l{_MOST_EDITED_RENAMES}", *what)
    with (
        TemporaryFile() as errors,
        sandbox.git.start(*command, stdin=stdin, stderr=errors.fileno()) as process,
    ):
        assert process.stdout
        chunks, records = [], 1
        while chunk := os.read(process.stdout.fileno(), 1 << 16):
            chunks.append(chunk)
            records += chunk.count(b"\0:")
            if records > limits.CHANGED_FILES:
                process.kill()
                raise limits.too_many_files()
        status = process.wait()
        errors.seek(0)
        said = as_text(errors.read())
    if status:
        raise git_failure("diff-tree", said)
    return as_text(b"".join(chunks)), said


def _parse(output: str) -> tuple[list[list[str]], list[str], list[str | None], list[int]]:
    """Each file's modes, ids and status; its path; and its old path if it was renamed.

    Last, where the output names commits, the index at which each one's files start.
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
