"""The errors that mean "could not check", and the trace that the debug log listens to."""

from collections.abc import Callable
from typing import NamedTuple


class Source(NamedTuple):
    """A line of a contract, log or other input file."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Problem(NamedTuple):
    """A cause and its fix. Both may quote the user's text."""

    cause: str
    fix: str = ""
    source: Source | None = None

    def __str__(self) -> str:
        where = f"{self.source}: " if self.source else ""
        return f"{where}{self.cause} {self.fix}".rstrip()


class CheckError(Exception):
    """No verdict is possible. `code` is one of the catalogue's exit-2 codes."""

    def __init__(self, code: str, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.code = code
        self.problems = problems


class ShallowHistoryError(CheckError):
    """The history at hand cannot prove the verdict; fetching more of it may."""


class RefusedError(Exception):
    """A command will not do what was asked. The message says why, and what to do."""


def failure(code: str, cause: str, fix: str = "", source: Source | None = None) -> CheckError:
    """Return a `CheckError` with one problem, for the caller to raise."""
    return CheckError(code, Problem(cause, fix, source))


# A front end adds one when it is asked to debug. `logging` would cost each hook call a third more.
listeners: list[Callable[[str | BaseException], None]] = []


def trace(event: str | BaseException) -> None:
    """Pass a line or an exception to the debug log, if it is on."""
    for listener in listeners:
        listener(event)
