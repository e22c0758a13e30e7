"""One program being run, and what its surroundings add."""

from scopegate.shell.arguments import Argument
from scopegate.shell.findings import Findings
from scopegate.shell.state import State

READ_ONLY = ("@read-only",)
EDIT = ("@edit",)
GIT_COMMIT = ("@git-commit",)
GIT_PUSH = ("@git-push",)
Presets = tuple[str, ...]


class Context:
    """What the wrappers around a command hand down to it."""

    __slots__ = ("depth", "variables", "wrapped")

    def __init__(
        self, variables: tuple[str, ...] = (), wrapped: bool = False, depth: int = 0
    ) -> None:
        self.variables = variables  # assignments that a pattern has to name
        self.wrapped = wrapped
        self.depth = depth

    def deeper(self, variables: tuple[str, ...] = (), wrapped: bool = False) -> "Context":
        return Context(self.variables + variables, self.wrapped or wrapped, self.depth + 1)


class Call:
    """A program's judge reads the first group of fields and may set the second."""

    def __init__(
        self, words: list[Argument], state: State, stdin: Argument | None, findings: Findings
    ) -> None:
        self.name = program_name(words[0].text)
        self.program = self.name.rpartition("/")[2]
        self.arguments = words[1:]
        self.state = state
        self.stdin = stdin  # a heredoc or here-string
        self.findings = findings

        self.free = False
        self.person_only: str | None = None
        self.readings: list[str] = []
        self.succeeded = state
        self.failed = state

    def assign(self, name: str, values: tuple[str, ...] = ()) -> None:
        numeric = bool(values) and all(map(is_number, values))
        (self.findings.numbers if numeric else self.findings.not_numbers).add(name)
        self.succeeded = self.failed = self.succeeded.assigned(name, values)


def is_number(value: str) -> bool:
    return not value or (value.isascii() and value.removeprefix("-").isdigit())


def program_name(word: str) -> str:
    """`/usr/bin/X` and `/bin/X` are `X`. A `..` is resolved, so that it cannot fool a pattern."""
    if "/../" in word:
        from posixpath import normpath

        word = normpath(word)
        word = word if "/" in word else "./" + word
    directory, _, name = word.rpartition("/")
    return name if name and directory in ("/usr/bin", "/bin") else word
