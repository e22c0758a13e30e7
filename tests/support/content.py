"""A `Content` in memory, so that a detector's tests need no git."""

from difflib import SequenceMatcher
from hashlib import sha1

from scopegate.content.text import UnreadableError, decode
from scopegate.core.change import ABSENT, Change
from scopegate.core.content import NotRead, Texts


class MemoryContent:
    """`base` has each file's text or bytes by path, and `edits` what the change makes of them.

    An edit of None deletes the file. `renames` has the old path by the new one.
    """

    def __init__(self, base, edits, renames=None):
        renames = renames or {}
        self._base = {path: _as_bytes(text) for path, text in base.items()}
        self._head = {**self._base, **{new: self._base[old] for new, old in renames.items()}}
        self._head |= {path: _as_bytes(text) for path, text in edits.items()}
        self._head |= dict.fromkeys(renames.values())
        self.changes = [self._change(path, renames.get(path)) for path in sorted(edits | renames)]
        self.not_read = {}

    def _change(self, path, old_path):
        old, new = self._base.get(old_path or path), self._head[path]
        lines = [(side or b"").splitlines(keepends=True) for side in (old, new)]
        kept = sum(block.size for block in SequenceMatcher(None, *lines).get_matching_blocks())
        modes = [ABSENT if side is None else "100644" for side in (old, new)]
        ids = ["0" * 40 if side is None else sha1(side).hexdigest() for side in (old, new)]
        if b"\0" in (new or old or b""):
            return Change(path, old_path, 0, 0, *modes, *ids, True, len(new or b""))
        return Change(path, old_path, len(lines[1]) - kept, len(lines[0]) - kept, *modes, *ids)

    def texts(self, changes):
        for change in changes:
            sides = self._base.get(change.paths[0]), self._head[change.path]
            try:
                yield change, Texts(*(decode(side or b"") for side in sides))
            except UnreadableError as error:
                self.give_up(change, str(error))

    def give_up(self, change, why):
        self.not_read[change.path] = NotRead(change.path, why)

    def give_up_tests(self, change, why, is_lost):
        known = self.not_read.get(change.path)
        self.not_read[change.path] = NotRead(
            change.path, known.why if known else why, is_lost, True
        )

    def base_paths(self):
        return self._base.keys()

    def base_names(self, folder):
        prefix = f"{folder.rstrip('/')}/" if folder else ""
        below = (path.removeprefix(prefix) for path in self._base if path.startswith(prefix))
        return {path.partition("/")[0] for path in below}

    def base_text(self, path):
        try:
            return decode(self._base[path])
        except (KeyError, UnreadableError):
            return None


def _as_bytes(text):
    return text.encode() if isinstance(text, str) else text
