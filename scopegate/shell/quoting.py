"""Read one word: its quotes, escapes and expansions."""

import re
from abc import ABC, abstractmethod

from scopegate.core.limits import NESTING
from scopegate.shell.tokens import (
    ARITHMETIC,
    ARRAY,
    EXPANSION,
    PLAIN,
    PROCESS,
    QUOTED,
    SUBSTITUTION,
    VARIABLE,
    Part,
    Token,
    UnreadableError,
    Word,
)

_UNQUOTED = r"""[^ \t\n;&|()<>'"\\$`]+"""
_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_PARAMETER = rf"\{{(#?)({_NAME}|[0-9]+|[-@*#?$])(?:\[(?:[@*]|(-?\$?\w+))\])?"
# Leaves out what assigns (:=) and what runs a variable's value as code (!name, @P).
_MODIFIER = r"\}|:?[-+?]|[#%/^,]|:([ \w$+-]+(?::[ \w$+-]+)?)\}"
_ANSI_ESCAPE = r"(?s)\\(x[0-9A-Fa-f]{1,2}|[0-7]{1,3}|u[0-9A-Fa-f]{1,4}|.)"
_ANSI_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


class WordReader(ABC):
    """A cursor over a line. The lexer adds the reading of whole scripts."""

    def __init__(self, text: str, depth: int = 0) -> None:
        self.text = text
        self.at = 0
        self.depth = depth
        # Set by syntax that a plain POSIX shell would read as other commands.
        self.needs_bash = False
        self._unquoted = re.compile(_UNQUOTED).match

    @abstractmethod
    def enclosed_script(self) -> list[Token]:
        """The tokens up to the closing parenthesis."""

    @abstractmethod
    def separate_script(self, text: str) -> list[Token]:
        """The tokens of a script that had to be unescaped first."""

    def take(self, pattern: str) -> re.Match[str] | None:
        found = re.compile(pattern).match(self.text, self.at)
        if found:
            self.at = found.end()
        return found

    def descend(self) -> None:
        self.depth += 1
        if self.depth > NESTING:
            raise UnreadableError("it is nested too deeply")

    def word(self) -> Word:
        text = self.text
        parts: list[Part] = []
        while self.at < len(text):
            start = self.at
            char = text[start]
            if plain := self._unquoted(text, start):
                self.at = plain.end()
                parts.append(Part(PLAIN, plain.group()))
            elif char in "'\"\\$`":
                parts += self._special(quoted=False)
            elif char in "<>" and text.startswith("(", start + 1):
                self.at += 2
                script = self.enclosed_script()
                parts.append(Part(PROCESS, text[start : self.at], script=script))
            elif char == "(" and len(parts) == 1 and text[start - 1] == "=" and Word(parts).assigns:
                parts.append(self._array())
            else:
                break
        return Word(_join_plain(parts) if len(parts) > 1 else parts)

    def expanding_text(self, closer: str) -> list[Part]:
        """Inside double quotes; with no `closer`, an unquoted heredoc's body."""
        parts = [Part(QUOTED, "")]
        while self.at < len(self.text):
            if run := self.take(r'[^"\\$`]+' if closer else r"[^\\$`]+"):
                parts.append(Part(QUOTED, run.group()))
            elif self.text[self.at] == closer:
                self.at += 1
                return parts
            else:
                parts += self._special(quoted=True, escapable="$`\\" + closer)
        if closer:
            raise UnreadableError("a quote is not closed")
        return parts

    def arithmetic(self, start: int) -> Part:
        """From after `((` to after `))`."""
        self.descend()
        inner: list[Part] = []
        open_parentheses = 0
        while open_parentheses or not self.take(r"\)\)"):
            if run := self.take(r"[\w \t+*/%<>=!&|^~?:,;-]+|\(" + r"|\)" * bool(open_parentheses)):
                open_parentheses += (run.group() == "(") - (run.group() == ")")
                inner.append(Part(PLAIN, run.group()))
            elif self.text.startswith("$", self.at):
                inner += self._special(quoted=True)
            else:
                raise UnreadableError("its arithmetic is not plain")
        self.depth -= 1
        return Part(ARITHMETIC, self.text[start : self.at], inner=inner)

    def _special(self, quoted: bool, escapable: str = "") -> list[Part]:
        start = self.at
        char = self.text[start]
        self.at += 1
        if char == "$":
            return self._dollar(start, quoted)
        if char == '"':
            return self.expanding_text('"')
        if char == "'":
            return [Part(QUOTED, self._until(r"([^']*)'"))]
        if char == "`":
            body = self._until(r"(?s)((?:[^`\\]++|\\.)*+)`")
            body = re.sub(r'\\([$`\\"])' if '"' in escapable else r"\\([$`\\])", r"\1", body)
            script = self.separate_script(body)
            return [Part(SUBSTITUTION, self.text[start : self.at], quoted, script=script)]
        escaped = self.text[self.at : self.at + 1]
        self.at += len(escaped)
        if escaped == "\n":
            return []
        keeps_backslash = not escaped or (escapable and escaped not in escapable)
        return [Part(QUOTED, "\\" + escaped if keeps_backslash else escaped)]

    def _until(self, pattern: str) -> str:
        if found := self.take(pattern):
            return found.group(1)
        raise UnreadableError("a quote is not closed")

    def _dollar(self, start: int, quoted: bool) -> list[Part]:
        text = self.text
        if text.startswith("((", self.at):
            self.at += 2
            return [self.arithmetic(start)]
        if text.startswith("(", self.at):
            self.at += 1
            script = self.enclosed_script()
            return [Part(SUBSTITUTION, text[start : self.at], quoted, script=script)]
        if text.startswith("{", self.at):
            return [self._parameter(start, quoted)]
        named = self.take(_NAME + r"|[-0-9@*#?$!]")
        if re.compile(r"\\\n\S" if named else r"\\\n|\[").match(text, self.at):
            raise UnreadableError("an expansion is not plain")
        if named:
            return [Part(VARIABLE, text[start : self.at], quoted)]
        if not quoted and self.take("'"):
            self.needs_bash = True
            body = self._until(r"(?s)((?:[^'\\]++|\\.)*+)'")
            return [Part(QUOTED, re.sub(_ANSI_ESCAPE, _unescape, body))]
        if not quoted and self.take('"'):
            self.needs_bash = True
            return self.expanding_text('"')
        return [Part(QUOTED, "$")]

    def _parameter(self, start: int, quoted: bool) -> Part:
        head = self.take(_PARAMETER)
        modifier = head and self.take(_MODIFIER)
        if not head or not modifier:
            raise UnreadableError("an expansion is not plain")
        if self.text[start : self.at] == "${" + head.group(2) + "}":
            return Part(VARIABLE, self.text[start : self.at], quoted)
        # Subscripts and offsets are arithmetic.
        inner = [
            Part(ARITHMETIC, sum_, inner=[Part(PLAIN, sum_)])
            for sum_ in (head.group(3), modifier.group(1))
            if sum_
        ]
        self.descend()
        while not modifier.group().endswith("}") and not self.take(r"\}"):
            if self.take(r"""(?:[^}'"\\$`<>]++|[<>](?![(\\]))++"""):
                continue
            # Shells disagree on what a single quote means here, between double quotes.
            if self.text[self.at : self.at + 1] in ("", "<", ">") or (
                quoted and self.text[self.at] in "'`"
            ):
                raise UnreadableError("an expansion is not plain")
            inner += self._special(quoted)
        self.depth -= 1
        return Part(EXPANSION, self.text[start : self.at], quoted, inner)

    def _array(self) -> Part:
        start = self.at
        self.at += 1
        inner: list[Part] = []
        for token in self.enclosed_script():
            if isinstance(token, Word) and not token.text.startswith("["):
                inner += token.parts
            elif token != "\n":
                raise UnreadableError("an array is not plain")
        return Part(ARRAY, self.text[start : self.at], inner=inner)


def _join_plain(parts: list[Part]) -> list[Part]:
    """Mend unquoted text that line continuations cut apart."""
    joined: list[Part] = []
    run: list[str] = []
    for part in [*parts, Part(QUOTED, "")]:
        if part.kind == PLAIN:
            run.append(part.text)
            continue
        if run:
            joined.append(Part(PLAIN, "".join(run)))
            run = []
        joined.append(part)
    return joined[:-1]


def _unescape(escape: re.Match[str]) -> str:
    code = escape.group(1)
    if code in _ANSI_LETTERS:
        return _ANSI_LETTERS[code]
    if code[0] in "01234567":
        number = int(code, 8) & 0xFF
    elif len(code) > 1:
        number = int(code[1:], 16)
    elif code in "cUx":
        number = 0
    else:
        return escape.group()
    if not number or 0xD800 <= number <= 0xDFFF:
        raise UnreadableError("it has an unusual escape")
    return chr(number)
