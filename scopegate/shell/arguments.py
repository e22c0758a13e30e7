"""Words as a program will receive them, sorted into options and operands as getopt would."""

from collections.abc import Callable, Sequence
from itertools import product

from scopegate.shell.lexer import PLAIN, PROCESS, WordPart
from scopegate.shell.paths import has_glob
from scopegate.shell.state import MOST_VALUES, VAGUE, Values


class Argument:
    __slots__ = ("computed", "glob", "guesses", "known_start", "splits", "text", "vague", "values")

    def __init__(self, text: str) -> None:
        self.text = text  # unquoted, with expansions as typed
        self.values: Values = (text,)
        self.known_start = text
        self.computed = False
        self.glob = False
        self.splits = False  # it may become no word, or several that are not known
        self.vague = False  # `values` only stand for the real ones
        self.guesses: Sequence[list[str]] = ()  # words that the line shows it may turn into

    @property
    def value(self) -> str | None:
        return self.values[0] if len(self.values) == 1 and not self.vague else None

    @property
    def may_be_option(self) -> bool:
        if self.values:
            return any(value.startswith("-") and value != "-" for value in self.values)
        return self.splits or self.known_start[:1] in ("", "-")

    @property
    def stored(self) -> Values:
        """Its values as a variable would hold them: those of a glob or a vague word are marked."""
        return tuple(value + VAGUE * (self.glob or self.vague) for value in self.values)

    def after(self, length: int) -> "Argument":
        """Return the argument without its first `length` characters, which must be known."""
        rest = Argument(self.text[length:] if self.computed else self.known_start[length:])
        rest.values = tuple(value[length:] for value in self.values)
        rest.known_start = self.known_start[length:]
        rest.computed, rest.glob = self.computed, self.glob
        rest.splits, rest.vague = self.splits, self.vague
        return rest


def unknown(text: str, known_start: str = "", splits: bool = False) -> Argument:
    """Return an argument whose value is not known, except that it begins with `known_start`."""
    argument = Argument(text)
    argument.values, argument.known_start = (), known_start
    argument.computed, argument.splits = True, splits
    return argument


def argument_of(
    parts: Sequence[WordPart], values_of: Callable[[WordPart], Values], splitting: bool = True
) -> Argument:
    """Build the argument that a word's parts expand to.

    `values_of` is called once for each expansion, in order.
    """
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
    return ["".join(choice) for choice in product(*choices)]


def spelled(arguments: Sequence[Argument]) -> str:
    return " ".join([argument.text for argument in arguments])


class Options:
    """A program's arguments, sorted into options and operands.

    Options are named as typed, `-o` or `--output`, with clusters such as `-rf` taken apart.
    `valued` names those that take a value, separated by blanks; one ending in `?` takes a value
    only if it is attached. With `in_order`, the first operand ends the options.
    """

    def __init__(self, words: Sequence[Argument], valued: str = "", in_order: bool = False) -> None:
        self.given: list[tuple[str, Argument | None]] = []
        self.operands: list[Argument] = []
        # A computed word may hold options that cannot be seen.
        self.unsure = False
        self._valued = valued.split()
        self._words = iter(words)
        for word in self._words:
            if word.value == "--":
                self.operands += self._words
            elif word.may_be_option and self._is_legible(word):
                self._read(word)
            else:
                self.unsure |= word.may_be_option
                self.operands.append(word)
                if in_order:
                    self.operands += self._words

    def _is_legible(self, word: Argument) -> bool:
        start = word.known_start
        if word.splits:
            return False
        if word.glob:  # in `--include=*.py` it cannot change the option's name
            return "=" in start and not has_glob(start.partition("=")[0]) and start[:2] == "--"
        if word.value is not None:
            return True
        return (start.startswith("--") and "=" in start) or start[:2] in self._valued

    def _read(self, word: Argument) -> None:
        text = word.known_start
        if text.startswith("--"):
            name, equals, _ = text.partition("=")
            if equals:
                self.given.append((name, word.after(len(name) + 1)))
            else:
                self.given.append((name, self._next() if name in self._valued else None))
            return
        for position, letter in enumerate(text[1:], start=2):
            name = "-" + letter
            if name in self._valued or name + "?" in self._valued:
                attached = position < len(text) or word.value is None
                detached = not attached and name in self._valued
                value = word.after(position) if attached else self._next() if detached else None
                self.given.append((name, value))
                return
            self.given.append((name, None))

    def _next(self) -> Argument | None:
        value = next(self._words, None)
        self.unsure |= value is not None and value.splits
        return value

    def has(self, names: str) -> bool:
        """Whether any of these was given, in full or abbreviated."""
        wanted = names.split()
        return any(_is_one_of(name, wanted) for name, _ in self.given)

    def values(self, names: str) -> list[Argument]:
        wanted = names.split()
        return [value for name, value in self.given if value and _is_one_of(name, wanted)]

    def lacks(self, names: str) -> bool:
        """Whether it is certain that none of these was given."""
        return not self.unsure and not self.has(names)

    def only(self, flags: str) -> bool:
        """Whether it is certain that no option was given but these flags and the valued ones."""
        known = {*flags.split(), *(name.rstrip("?") for name in self._valued)}
        return not self.unsure and all(name in known for name, _ in self.given)


def _is_one_of(name: str, wanted: list[str]) -> bool:
    if name.startswith("--"):
        return any(option.startswith(name) for option in wanted)
    return name in wanted
