"""`Content` over git: capped, lazy and batched.

It reads objects through the scratch git, so no attribute or filter alters what a detector sees.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from scopegate.content.text import (
    BINARY,
    PAST_THE_LIMIT,
    TOO_LARGE,
    UnreadableError,
    decode,
    is_asset,
)
from scopegate.core import limits
from scopegate.core.change import ABSENT, REGULAR, Change
from scopegate.core.content import NotRead, Texts
from scopegate.core.kinds import kind_of
from scopegate.git.history import paths_of
from scopegate.git.scratch import ScratchGit

_BATCH_BYTES = 8 << 20


class GitContent:
    """A change's files, and the tree `old` that it starts from."""

    def __init__(self, scratch: ScratchGit, old: str, changes: Sequence[Change]) -> None:
        self.changes = changes
        self.not_read: dict[str, NotRead] = {}
        self._scratch, self._objects = scratch, scratch.objects
        self._old = old
        self._asked: set[str] = set()  # the paths that some detector has asked for
        self._causes: dict[str, str] = {}  # why a file was given up, even if it is not named
        # The files read last, by object id. For most changes, that is every file.
        self._batch: dict[str, str | UnreadableError] = {}
        self._base_paths: frozenset[str] | None = None
        self.renew_allowance()

    def renew_allowance(self) -> None:
        """Give the next detector limits of its own, so that no flood of other files starves it."""
        self._paid: set[str] = set()
        self._bytes_left = limits.CONTENT_BYTES

    def texts(self, changes: Iterable[Change]) -> Iterator[tuple[Change, Texts]]:
        for batch in self._batches(self._affordable(changes)):
            wanted = dict.fromkeys(one for change in batch for one in _ids(change))
            if not wanted.keys() <= self._batch.keys():
                self._read_batch(wanted)
            read = self._batch  # the detector may ask for other files between two of these
            for change in batch:
                texts = self._texts_in(read, change)
                if texts is not None:
                    yield change, texts

    def _read_batch(self, wanted: Collection[str]) -> None:
        """Add these files to the batch. A full batch first drops the files that are not wanted."""
        batch = self._batch
        if sum(self._objects.sizes[one] for one in {*batch, *wanted}) > _BATCH_BYTES:
            batch = {one: batch[one] for one in wanted if one in batch}
        missing = [one for one in wanted if one not in batch]
        for object_id, data in self._objects.read_each(missing).items():
            try:
                batch[object_id] = decode(data)
            except UnreadableError as error:
                batch[object_id] = UnreadableError(str(error))  # the original holds the data
        self._batch = batch

    def look_at_the_rest(self) -> None:
        """Learn which of the files that no detector asked for could not have been read."""
        self.renew_allowance()
        written = filter(_is_written, self.changes)
        for _ in self.texts(c for c in written if c.path not in self._asked):
            pass

    def give_up(self, change: Change, why: str, is_lost: bool = False) -> None:
        self._causes[change.path] = why
        known = self.not_read.get(change.path)
        is_news = known is None or (is_lost and not known.is_lost)
        if is_news and _is_written(change) and not is_asset(change.path):
            self.not_read[change.path] = NotRead(change.path, why, is_lost)

    def give_up_tests(self, change: Change, why: str, is_lost: bool) -> None:
        why = self._causes.get(change.path, why)
        known = self.not_read.get(change.path)
        is_lost = is_lost or (known is not None and known.is_lost)
        self.not_read[change.path] = NotRead(change.path, why, is_lost, is_test=True)

    def base_paths(self) -> Collection[str]:
        if self._base_paths is None:
            self._base_paths = frozenset(paths_of(self._scratch, self._old))
        return self._base_paths

    def base_names(self, folder: str) -> Collection[str]:
        return self._objects.listing(self._old, folder).keys()

    def base_text(self, path: str) -> str | None:
        entry = self._objects.entry(self._old, path)
        if entry is None or not entry.is_file:
            return None
        return self._text_of(entry.id)

    def _affordable(self, changes: Iterable[Change]) -> list[Change]:
        """Return the files that fit the limits, in the order asked, and give up on the others."""
        files = [change for change in changes if _is_file(change)]
        self._asked.update(change.path for change in files)
        unpaid = [change for change in files if change.path not in self._paid]
        for change in unpaid:
            if change.binary:
                self.give_up(change, BINARY, is_lost=self._was_readable(change))
        wanted = [change for change in unpaid if not change.binary]
        room = limits.CONTENT_FILES - len(self._paid)
        if len(wanted) > room:
            wanted.sort(key=lambda change: change.path not in self._urgent)
        for change in wanted[room:]:  # not even their sizes are asked for
            self.give_up(change, PAST_THE_LIMIT, is_lost=True)
        self._pay_for(wanted[:room])
        return [change for change in files if change.path in self._paid]

    @cached_property
    def _urgent(self) -> set[str]:
        """The paths that go first, where not every file can be read."""
        kinds = ("tests", "CI", "dependencies")
        return {change.path for change in self.changes if kind_of(change.path) in kinds}

    def _pay_for(self, changes: list[Change]) -> None:
        sizes = self._objects.sizes
        self._objects.learn_sizes([one for c in changes for one in _ids(c) if one not in sizes])
        if sum(map(self._size, changes)) > self._bytes_left:
            changes.sort(key=lambda change: (change.path not in self._urgent, self._size(change)))
        for change in changes:
            old, new = sizes.get(change.old_id, 0), sizes.get(change.new_id, 0)
            if max(old, new) > limits.CONTENT_FILE_BYTES:
                self.give_up(change, TOO_LARGE, is_lost=True)
            elif old + new > self._bytes_left:
                self.give_up(change, PAST_THE_LIMIT, is_lost=True)
            else:
                self._paid.add(change.path)
                self._bytes_left -= old + new

    def _batches(self, changes: list[Change]) -> Iterator[list[Change]]:
        batch: list[Change] = []
        size = 0
        for change in changes:
            batch.append(change)
            size += self._size(change)
            if size > _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        yield batch

    def _size(self, change: Change) -> int:
        sizes = self._objects.sizes  # an absent side has none
        return sizes.get(change.old_id, 0) + sizes.get(change.new_id, 0)

    def _texts_in(self, batch: Mapping[str, str | UnreadableError], change: Change) -> Texts | None:
        """Return both versions of a file, or give up on it if either is unreadable."""
        before, after = batch.get(change.old_id, ""), batch.get(change.new_id, "")
        if isinstance(before, UnreadableError):
            self.give_up(change, str(before))
            return None
        if isinstance(after, UnreadableError):
            self.give_up(change, str(after), is_lost=change.old_mode != ABSENT)
            return None
        return Texts(before, after)

    def _was_readable(self, change: Change) -> bool:
        if change.old_mode == ABSENT or not _is_written(change) or is_asset(change.path):
            return False
        return self._text_of(change.old_id) is not None

    def _text_of(self, object_id: str) -> str | None:
        if object_id not in self._objects.sizes:
            self._objects.learn_sizes([object_id])
        if self._objects.sizes[object_id] <= limits.CONTENT_FILE_BYTES:
            with suppress(UnreadableError):
                return decode(self._objects.read_each([object_id])[object_id])
        return None


def _ids(change: Change) -> list[str]:
    """Return the object ids of the sides that exist."""
    sides = ((change.old_mode, change.old_id), (change.new_mode, change.new_id))
    return [object_id for mode, object_id in sides if mode != ABSENT]


def _is_written(change: Change) -> bool:
    """Whether the change brings content. Deleting or moving a file brings none."""
    return change.new_mode in REGULAR and change.new_id != change.old_id


def _is_file(change: Change) -> bool:
    """Whether it is a regular file on each side that exists. A link or submodule has no text."""
    return {change.old_mode, change.new_mode} <= {ABSENT, *REGULAR}
