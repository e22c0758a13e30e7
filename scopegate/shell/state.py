"""What is known of the shell at one point of a line: its directory and some variables."""

from collections.abc import Iterable

Values = tuple[str, ...]  # every value that something may have; empty is "not known"

MOST_VALUES = 32
# Ends a value that only stands for the real ones: a loop's glob, say.
VAGUE = "\0"
# The checked-out branch is kept as a variable, under a name that no script can set.
BRANCH = "@branch"
_MOST_VARIABLES = 48
_MOST_DIRECTORIES = 8
_LONGEST_VALUE = 4096


class ShellState:
    """The directories that the shell may be in, and the values that its variables may have.

    It is never changed in place. With no `directories`, the shell has exited.
    """

    __slots__ = ("directories", "variables")

    def __init__(self, directories: Iterable[str | None], variables: dict[str, Values]) -> None:
        self.directories = tuple(dict.fromkeys(directories))  # None is an unknown one
        if len(self.directories) > _MOST_DIRECTORIES:
            self.directories = (None,)
        self.variables = variables

    def moved(self, directories: Iterable[str | None]) -> "ShellState":
        return ShellState(directories, self.variables)

    def assigned(self, name: str, values: Values) -> "ShellState":
        variables = dict(self.variables)
        variables.pop(name, None)
        # The shell overwrites `_` after every command.
        if (
            values
            and name != "_"
            and len(variables) < _MOST_VARIABLES
            and sum(map(len, values)) < _LONGEST_VALUE
        ):
            variables[name] = values
        return ShellState(self.directories, variables)

    def merged(self, other: "ShellState") -> "ShellState":
        """Return what is known of a shell that may be in either of the two states."""
        if other is self or not other.directories:
            return self
        if not self.directories:
            return other
        variables = self.variables
        if variables is not other.variables:
            variables = {}
            for name, values in self.variables.items():
                either = tuple(dict.fromkeys(values + other.variables.get(name, ())))
                if name in other.variables and len(either) <= MOST_VALUES:
                    variables[name] = either
        return ShellState(self.directories + other.directories, variables)


ExitStates = tuple[ShellState, ShellState]  # after success, and after failure
