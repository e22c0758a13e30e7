"""Sort a program's arguments into options and operands, as getopt would."""

from collections.abc import Sequence

from scopegate.shell.arguments import Argument
from scopegate.shell.paths import has_glob


class Options:
    """Options are named as typed, `-o` or `--output`, with clusters taken apart.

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
