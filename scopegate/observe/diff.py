"""The files and lines that differ between two trees."""

import os
from tempfile import TemporaryFile

from scopegate.core import limits
from scopegate.core.change import Change
from scopegate.observe.process import as_text, git_failure
from scopegate.observe.sandbox import Sandbox

_MOST_EDITED_RENAMES = 5000
_TOO_MANY_RENAMES = (
    f"Over {_MOST_EDITED_RENAMES:,} files may be edited renames, so each counts as one file"
    " deleted and one added."
)
COUNTING = ("--diff-algorithm=myers", "--no-ext-diff", "--no-textconv")
_WALK = ("diff-tree", "-r", "--ignore-submodules=none")


def diff(sandbox: Sandbox, old: str, new: str) -> tuple[list[Change], list[str]]:
    """The changes, and notes on how they were counted."""
    sandbox.fetch_for(*_WALK, "--shortstat", "--no-renames", old, new)
    output, warnings = _run(sandbox, old, new)
    changes = parse(output)
    if len(changes) > limits.CHANGED_FILES:
        raise _too_many_files()
    if any(change.binary for change in changes):
        from scopegate.observe.binaries import recount

        changes = recount(sandbox, changes)
    return changes, [_TOO_MANY_RENAMES] if "rename detection was skipped" in warnings else []


def _run(sandbox: Sandbox, old: str, new: str) -> tuple[str, str]:
    renames = ("-M50%", f"-l{_MOST_EDITED_RENAMES}")
    command = (*_WALK, "-z", "--raw", "--numstat", "--no-abbrev", *renames, *COUNTING, old, new)
    with TemporaryFile() as errors, sandbox.git.start(*command, stderr=errors.fileno()) as process:
        assert process.stdout
        chunks, records = [], 0
        while chunk := os.read(process.stdout.fileno(), 1 << 16):
            chunks.append(chunk)
            # git lists the files before it counts lines, which is the slow part.
            records += chunk.count(b"\0:")
            if records > limits.CHANGED_FILES:
                process.kill()
                raise _too_many_files()
        status = process.wait()
        errors.seek(0)
        said = as_text(errors.read())
    if status:
        raise git_failure("diff-tree", said)
    return as_text(b"".join(chunks)), said


def parse(output: str) -> list[Change]:
    """`--raw --numstat -z`: every raw record, then the counts in the same order."""
    fields = output.split("\0")
    records, at = [], 0
    while fields[at].startswith(":"):
        old_mode, new_mode, old_id, new_id, status = fields[at][1:].split(" ")
        old_path = fields[at + 1] if status[0] == "R" else None
        at += 2 if old_path is None else 3
        records.append((fields[at - 1], old_path, old_mode, new_mode, old_id, new_id))
    changes = []
    for path, old_path, old_mode, new_mode, old_id, new_id in records:
        added, removed, _ = fields[at].split("\t", 2)
        at += 1 if old_path is None else 3
        binary = added == "-"
        counts = (0, 0) if binary else (int(added), int(removed))
        changes.append(Change(path, old_path, *counts, old_mode, new_mode, old_id, new_id, binary))
    return changes


def _too_many_files() -> Exception:
    return limits.exceeded("The change", limits.CHANGED_FILES, "files", "Split it.")
