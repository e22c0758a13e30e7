"""A word as the program will receive it, as far as that can be told."""

from collections.abc import Callable, Sequence

from scopegate.shell.paths import has_glob
from scopegate.shell.state import MOST_VALUES, VAGUE, Values
from scopegate.shell.tokens import PLAIN, PROCESS, Part


class Argument:
    __slots__ = ("computed", "glob", "known_start", "splits", "text", "vague", "values")

    def __init__(self, text: str) -> None:
        self.text = text  # unquoted, with expansions as typed
        self.values: Values = (text,)
        self.known_start = text
        self.computed = False
        self.glob = False
        self.splits = False  # it may become no word, or several that are not known
        self.vague = False  # `values` only stand for the real ones

    @property
    def value(self) -> str | None:
        return self.values[0] if len(self.values) == 1 and not self.vague else None

    @property
    def may_be_option(self) -> bool:
        if self.values:
            return any(value.startswith("-") and value != "-" for value in self.values)
        return self.splits or self.known_start[:1] in ("", "-")

    def after(self, length: int) -> "Argument":
        """What is left without the first characters, which must be known."""
        rest = Argument(self.text[length:] if self.computed else self.known_start[length:])
        rest.values = tuple(value[length:] for value in self.values)
        rest.known_start = self.known_start[length:]
        rest.computed, rest.glob = self.computed, self.glob
        rest.splits, rest.vague = self.splits, self.vague
        return rest


def unknown(text: str, known_start: str = "", splits: bool = False) -> Argument:
    argument = Argument(text)
    argument.values, argument.known_start = (), known_start
    argument.computed, argument.splits = True, splits
    return argument


def argument_of(
    parts: Sequence[Part], values_of: Callable[[Part], Values], splitting: bool = True
) -> Argument:
    """`values_of` is called once for each expansion, in order."""
    argument = Argument("".join([part.text for part in parts]))
    plain = "".join([part.text for part in parts if part.kind == PLAIN])
    argument.glob = splitting and has_glob(plain)
    if all(part.literal for part in parts):
        return argument
    choices: list[Values] = []
    count = 1
    for part in parts:
        values = (part.text,) if part.literal else values_of(part)
        unquoted = splitting and not (part.literal or part.quoted or part.kind == PROCESS)
        if unquoted and any(char in value for value in values for char in " \t\n"):
            values = ()
        argument.vague |= unquoted and any(map(has_glob, values))
        is_list = part.text.startswith(("$@", "${@")) or "[@]" in part.text
        argument.splits |= not values and (unquoted or (splitting and is_list))
        count = min(count * len(values), MOST_VALUES + 1)
        choices.append(values)
    fixed = next((n for n, values in enumerate(choices) if len(values) != 1), len(choices))
    start = "".join([values[0] for values in choices[:fixed]])
    argument.computed, argument.known_start = True, start.partition(VAGUE)[0]
    joined = _combinations(choices) if 0 < count <= MOST_VALUES else []
    argument.vague |= any(VAGUE in value for value in joined)
    argument.values = tuple(value.replace(VAGUE, "") for value in joined)
    argument.splits |= splitting and "" in joined and not any(part.quoted for part in parts)
    return argument


def _combinations(choices: list[Values]) -> list[str]:
    from itertools import product

    return ["".join(choice) for choice in product(*choices)]


def spelled(arguments: Sequence[Argument]) -> str:
    return " ".join([argument.text for argument in arguments])
