"""Count the lines of what git calls binary but is text: a stray NUL, or UTF-16."""

import codecs
import os
import tempfile

from scopegate.core.change import ABSENT, SUBMODULE, Change
from scopegate.observe.process import git_failure
from scopegate.observe.sandbox import Sandbox


def recount(sandbox: Sandbox, changes: list[Change]) -> list[Change]:
    """Write both sides out as plain UTF-8, a true binary as nothing, and have git count those."""
    folder = tempfile.mkdtemp(dir=sandbox.path)
    for side in ("old", "new"):
        os.mkdir(os.path.join(folder, side))
    changes = list(changes)
    for index, change in enumerate(changes):
        if not change.binary:
            continue
        old = _write_text(sandbox, change.old_mode, change.old_id, f"{folder}/old/{index}")
        new = _write_text(sandbox, change.new_mode, change.new_id, f"{folder}/new/{index}")
        size = new if new and change.old_id != change.new_id else 0
        binary = bool(old if change.new_mode == ABSENT else new)
        changes[index] = change._replace(binary=binary, binary_bytes=size)
    git = sandbox.git._replace(directory=folder).but("core.bigFileThreshold=1g")
    status, out, err = git.attempt("diff", "--no-index", "--no-renames", "--numstat", "old", "new")
    if status and not out:
        raise git_failure("diff", err)
    for line in out.splitlines():
        added, removed, name = line.split("\t")
        index = int(name.rpartition("/")[2])
        if added == "-":
            raise git_failure("diff", f"{changes[index].path} is too large to count")
        changes[index] = changes[index]._replace(added=int(added), removed=int(removed))
    return changes


def _write_text(sandbox: Sandbox, mode: str, object_id: str, path: str) -> int:
    """The size if the object is a true binary, else 0."""
    with open(path, "wb") as file:
        if mode in (ABSENT, SUBMODULE):
            return 0
        size, chunks = sandbox.objects.stream(object_id)
        decoder = None
        try:
            for chunk in chunks:
                decoder = decoder or _decoder(chunk)
                file.write(decoder.decode(chunk).replace("\0", "\u2400").encode())
            if decoder:
                decoder.decode(b"", final=True)
        except UnicodeDecodeError:
            for _ in chunks:
                pass
            file.truncate(0)
            return size
    return 0


def _decoder(start: bytes) -> codecs.IncrementalDecoder:
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return codecs.getincrementaldecoder("utf-16")("replace")
    return codecs.getincrementaldecoder("utf-8")()
