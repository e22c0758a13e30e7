"""What a change's content shows, and the view of that content that detectors read."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Protocol

from scopegate.core.change import Change


class Sign(NamedTuple):
    """Something that a detector saw in one changed file. The content rule gives it a level."""

    code: str
    path: str
    why: str  # one sentence, in scopegate's own words
    details: tuple[str, ...] = ()  # names from the change, such as tests or packages
    lines: tuple[int, ...] = ()  # in the new text
    is_whole: bool = False  # it is all that changed in the file, so undoing the file mends it
    topic: str | None = None  # a regex: a title or a goal that matches it is about this


class NotRead(NamedTuple):
    """A changed file whose content was not judged."""

    path: str
    why: str  # a few words that could follow "it is", such as "binary"
    is_lost: bool = False  # the base's version could be read, or it was skipped only for size
    is_test: bool = False  # a detector knows so, whatever the path suggests


class Counts(NamedTuple):
    """What a reviewer is told of the whole change, with no finding. A detector sets its own."""

    tests_added: int = 0
    tests_removed: int = 0
    suppressions: tuple[tuple[str, int], ...] = ()  # each directive that grew, and by how many
    retired_tests: tuple[tuple[str, int], ...] = ()  # by file, those removed with their feature

    def joined(self, other: "Counts") -> "Counts":
        return Counts(
            self.tests_added + other.tests_added,
            self.tests_removed + other.tests_removed,
            self.suppressions + other.suppressions,
            self.retired_tests + other.retired_tests,
        )


class Reading(NamedTuple):
    """All that the detectors made of one change."""

    signs: tuple[Sign, ...] = ()
    not_read: tuple[NotRead, ...] = ()
    counts: Counts = Counts()


class Texts(NamedTuple):
    """A changed file before and after. An absent side is empty.

    Line ends are as they are in the file, and a byte order mark is removed.
    """

    before: str
    after: str


class Content(Protocol):
    """One change and the repository around it. Nothing is read until it is asked for."""

    @property
    def changes(self) -> Sequence[Change]: ...

    def texts(self, changes: Iterable[Change]) -> Iterable[tuple[Change, Texts]]:
        """Read these files. One that can't be read is left out, and the report names it."""

    def give_up(self, change: Change, why: str) -> None:
        """Have the report name a file that a detector can't parse. See `NotRead.why`."""

    def give_up_tests(self, change: Change, why: str, is_lost: bool) -> None:
        """Have the report name a file of tests, even a deleted one. An earlier cause stands."""

    def base_paths(self) -> Collection[str]:
        """Return every file that the base has."""

    def base_names(self, folder: str) -> Collection[str]:
        """Return the names in one of the base's folders. The root is ""."""

    def base_text(self, path: str) -> str | None:
        """Return a file as the base has it, or None if it is absent or can't be read."""
