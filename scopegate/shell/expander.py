"""Turn words into arguments, visiting the commands that their expansions run."""

import re
from collections.abc import Callable, Sequence

from scopegate.shell.arguments import Argument, argument_of
from scopegate.shell.braces import expand_braces
from scopegate.shell.call import is_number
from scopegate.shell.findings import Findings
from scopegate.shell.outputs import NUMBER, heredoc_text, output_of, working_directory
from scopegate.shell.paths import has_glob
from scopegate.shell.state import State, Values
from scopegate.shell.tokens import (
    ARITHMETIC,
    PROCESS,
    SUBSTITUTION,
    VARIABLE,
    Part,
    Token,
    Word,
)
from scopegate.shell.variables import is_harmless

_SHELL_NUMBERS = ("?", "$", "!", "#", "RANDOM", "SECONDS", "LINENO", "BASHPID", "EPOCHSECONDS")
# A log drops heredoc bodies, so a step's text must not depend on one.
_HEREDOC_TEXT = "$(cat <<EOF)"


class Expander:
    def __init__(
        self, state: State, findings: Findings, visit: Callable[[Sequence[Token]], object]
    ) -> None:
        self.state = state
        self._findings = findings
        self._visit = visit
        self._seen: dict[Part, Values] = {}

    def arguments(self, word: Word) -> list[Argument]:
        if word.bare and "{" not in word.bare and not has_glob(word.bare):
            return [Argument(word.bare)]
        return [self._argument(parts, splitting=True) for parts in expand_braces(word)]

    def single(self, word: Word) -> Argument:
        """A word that the shell does not split: an assignment, a heredoc, a case's subject."""
        return self._argument(word.parts, splitting=False)

    def _argument(self, parts: list[Part], splitting: bool) -> Argument:
        argument = argument_of(parts, self._values, splitting)
        self._findings.spend(len(argument.text) + sum(map(len, argument.values)))
        if argument.computed:
            argument.text = "".join([part.text for part in parts])
        return argument

    def _values(self, part: Part) -> Values:
        if part not in self._seen:
            self._seen[part] = self._evaluate(part)
        self._findings.spend(sum(map(len, self._seen[part])))
        return self._seen[part]

    def _evaluate(self, part: Part) -> Values:
        if part.kind == VARIABLE:
            return self._variable(part.text[1:].strip("{}"))
        if part.kind == SUBSTITUTION and (text := heredoc_text(part.script)) is not None:
            part.text = _HEREDOC_TEXT
            return (text,)
        if part.kind in (SUBSTITUTION, PROCESS):
            self._visit(part.script)
            if part.kind == PROCESS:
                return ("/dev/fd/63",)
            return output_of(part.script, self.state, self._findings.layout)
        if part.kind == ARITHMETIC:
            self._arithmetic(part)
            return NUMBER
        for inner in part.inner:
            if not inner.literal:
                self._values(inner)
        if part.text in ("${TMPDIR:-/tmp}", "${TMPDIR-/tmp}"):
            return self._variable("TMPDIR")
        return (
            NUMBER if re.fullmatch(r"\$\{(#\w+(\[[@*]\])?|PIPESTATUS\[\d\])\}", part.text) else ()
        )

    def _variable(self, name: str) -> Values:
        if name in _SHELL_NUMBERS and name not in self._findings.not_numbers:
            return (*NUMBER, "") if name == "!" else NUMBER
        if name == "PWD" and name not in self._findings.not_numbers:
            return working_directory(self.state)
        return self.state.variables.get(name, ())

    def _arithmetic(self, expression: Part) -> None:
        pieces = []
        for part in expression.inner:
            if part.literal:
                pieces.append(part.text)
            elif part.kind == VARIABLE and part.text[1:].strip("{}").isidentifier():
                pieces.append("$" + part.text[1:].strip("{}"))
            else:
                values = self._values(part)
                pieces.append("$0" if values and all(map(is_number, values)) else "$_")
        text = "".join(pieces)
        # `a$b` would name a third variable, and `$1` is not tracked.
        if re.search(r"\w\$|\$[1-9]", text):
            self._findings.give_up("its arithmetic is not plain")
        for name, assigns in re.findall(r"\b([^\W\d]\w*+)(\s*+=(?!=))?", text):
            if name not in _SHELL_NUMBERS or name in self._findings.not_numbers:
                self._findings.read_as_numbers.add(name)
            if assigns and is_harmless(name):
                self._findings.numbers.add(name)
                self.state = self.state.assigned(name, NUMBER)
            elif assigns:
                self._findings.give_up("its arithmetic sets a variable that matters")
