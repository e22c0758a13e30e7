"""Read trees and files out of git, through one long-lived `git cat-file`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from scopegate.core import limits
from scopegate.core.change import REGULAR
from scopegate.core.errors import CheckError
from scopegate.git.process import Git, as_text, git_failure

if TYPE_CHECKING:
    from scopegate.git.running import Process

FOLDER = "40000"
_CHUNK = 1 << 16
# git 2.39 crashes on a format without the type.
_CAT_FILE = ("cat-file", "--batch-command=%(objectsize) %(objecttype)", "--buffer")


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
        self._unread = b""
        self.sizes: dict[str, int] = {}  # by object id, those that have been learnt
        self._folders: dict[str, dict[str, TreeEntry]] = {}

    def close(self) -> None:
        if self._process:
            self._process.end()
        self._process, self._unread = None, b""

    def entry(self, commit: str, path: str) -> TreeEntry | None:
        folder, _, name = path.rpartition("/")
        return self.listing(commit, folder).get(name)

    def listing(self, commit: str, folder: str) -> dict[str, TreeEntry]:
        """Return a folder's entries by name, in a commit or tree. Empty if it is not there."""
        if not folder:
            return self._tree(f"{commit}^{{tree}}")
        found = self.entry(commit, folder.rstrip("/"))
        return self._tree(found.id) if found and found.mode == FOLDER else {}

    def read(self, object_id: str, name: str, limit: int) -> bytes:
        """Return an object's content. Raise if it is over `limit` bytes, calling it `name`."""
        size, chunks = self.stream(object_id)
        if size > limit:
            self.close()
            raise limits.exceeded(name, limit, "bytes", "Make it smaller.")
        return b"".join(chunks)

    def stream(self, object_id: str) -> tuple[int, Iterator[bytes]]:
        """Return an object's size, and its content in chunks. Read all before the next call."""
        process = self._ask(f"contents {object_id}\nflush\n")
        while b"\n" not in self._unread:
            self._read_more(process, object_id)
        line, _, self._unread = self._unread.partition(b"\n")
        if line.endswith((b"missing", b"ambiguous")):
            raise self._failure(process, object_id)
        size = int(line.split()[0])
        return size, self._chunks(process, size, object_id)

    def read_each(self, object_ids: list[str]) -> dict[str, bytes]:
        """Return files' contents by id, in one request to git. Call `learn_sizes` on them first."""
        if not object_ids:
            return {}
        places, end = {}, 0
        for object_id in object_ids:
            size = self.sizes[object_id]
            start = end + len(f"{size} blob\n")
            places[object_id] = slice(start, start + size)
            end = start + size + 1
        process = self._ask("contents " + "\ncontents ".join(object_ids) + "\nflush\n")
        pieces, received = [], 0
        while received < end:
            self._read_more(process, "an object")
            pieces.append(self._unread)
            received, self._unread = received + len(self._unread), b""
        answers = b"".join(pieces)
        return {object_id: answers[place] for object_id, place in places.items()}

    def learn_sizes(self, object_ids: list[str]) -> None:
        """Ask git for these objects' sizes, and keep them in `sizes`."""
        if not object_ids:
            return
        process = self._ask("info " + "\ninfo ".join(object_ids) + "\nflush\n")
        pieces, lines = [], 0
        while lines < len(object_ids):
            self._read_more(process, object_ids[0])
            pieces.append(self._unread)
            lines, self._unread = lines + self._unread.count(b"\n"), b""
        answers = b"".join(pieces)
        if b"missing" in answers:
            raise self._failure(process, "an object")
        self.sizes.update(zip(object_ids, map(int, answers.split()[::2]), strict=True))

    def _ask(self, commands: str) -> "Process":
        self._process = self._process or self._git.start(*_CAT_FILE)
        self._process.send(commands)
        return self._process

    def _chunks(self, process: "Process", size: int, object_id: str) -> Iterator[bytes]:
        while size:
            # Whole chunks, however the pipe cuts them, and the newline that follows the last.
            wanted = min(size, _CHUNK)
            while len(self._unread) <= wanted:
                self._read_more(process, object_id)
            chunk, self._unread = self._unread[:wanted], self._unread[wanted:]
            size -= wanted
            yield chunk
        if not self._unread:
            self._read_more(process, object_id)
        self._unread = self._unread[1:]

    def _read_more(self, process: "Process", object_id: str) -> None:
        if not (piece := process.read()):
            raise self._failure(process, object_id)
        self._unread += piece

    def _failure(self, process: "Process", object_id: str) -> CheckError:
        process.send("", last=True)
        complaint = process.finish()[2]
        self.close()
        return git_failure("cat-file", complaint or f"{object_id} is missing")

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
