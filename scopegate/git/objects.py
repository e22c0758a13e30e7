"""Read trees and files out of git, through one long-lived `git cat-file`."""

import os
from collections.abc import Iterator
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from scopegate.core import limits
from scopegate.core.change import REGULAR
from scopegate.core.errors import CheckError
from scopegate.git.process import Git, Process, as_text, git_failure

FOLDER = "40000"
_CHUNK = 1 << 20


class TreeEntry(NamedTuple):
    mode: str
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode in REGULAR


class Objects:
    def __init__(self, git: Git, object_format: str) -> None:
        self._git = git
        self._id_bytes = 32 if object_format == "sha256" else 20
        self._process: Process | None = None
        self._errors: IO[bytes] | None = None
        self._folders: dict[str, dict[str, TreeEntry]] = {}

    def close(self) -> None:
        if self._process and self._errors:
            self._process.kill()
            with suppress(OSError), self._errors, self._process:
                self._process = None

    def entry(self, commit: str, path: str) -> TreeEntry | None:
        folder, _, name = path.rpartition("/")
        return self.listing(commit, folder).get(name)

    def listing(self, commit: str, folder: str) -> dict[str, TreeEntry]:
        """A folder's entries by name, in a commit or tree; none if there is no such folder."""
        if not folder:
            return self._tree(f"{commit}^{{tree}}")
        found = self.entry(commit, folder.rstrip("/"))
        return self._tree(found.id) if found and found.mode == FOLDER else {}

    def read(self, object_id: str, name: str, limit: int) -> bytes:
        size, chunks = self.stream(object_id)
        if size > limit:
            self.close()
            raise limits.exceeded(name, limit, "bytes", "Make it smaller.")
        return b"".join(chunks)

    def stream(self, object_id: str) -> tuple[int, Iterator[bytes]]:
        """The size and content. Read the content to its end before the next call."""
        if self._process is None:
            # A file, since nobody would drain a pipe while the answers are read.
            self._errors = TemporaryFile()  # noqa: SIM115
            self._process = self._git.start("cat-file", "--batch", stderr=self._errors.fileno())
        assert self._process.stdin and self._process.stdout
        with suppress(OSError):
            os.write(self._process.stdin.fileno(), f"{object_id}\n".encode())
        header = self._process.stdout.readline().split()
        if len(header) != 3:
            raise self._failure(object_id)
        size = int(header[2])
        return size, self._chunks(self._process.stdout, size, object_id)

    def _chunks(self, output: IO[bytes], size: int, object_id: str) -> Iterator[bytes]:
        while size:
            chunk = output.read(min(size, _CHUNK))
            if not chunk:
                raise self._failure(object_id)
            size -= len(chunk)
            yield chunk
        output.read(1)

    def _failure(self, object_id: str) -> CheckError:
        assert self._errors
        self._errors.seek(0)
        return git_failure("cat-file", as_text(self._errors.read()) or f"{object_id} is missing")

    def _tree(self, object_id: str) -> dict[str, TreeEntry]:
        if object_id not in self._folders:
            data = b"".join(self.stream(object_id)[1])
            entries, start = {}, 0
            while start < len(data):
                end = data.index(b"\0", start) + 1
                mode, _, name = as_text(data[start : end - 1]).partition(" ")
                start = end + self._id_bytes
                entries[name] = TreeEntry(mode.lstrip("0"), data[end:start].hex())
            self._folders[object_id] = entries
        return self._folders[object_id]
