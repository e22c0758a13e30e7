"""Cut a line into words, redirects and operators, by the shell's own rules."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeAlias, TypeVar

from scopegate.core.limits import COMMAND_PIECES, NESTING

# The kinds of `WordPart`.
PLAIN = "plain"  # unquoted text: braces and globs are live
QUOTED = "quoted"
VARIABLE = "variable"  # $name or ${name}
EXPANSION = "expansion"  # any other ${...}
SUBSTITUTION = "substitution"  # $(...) or `...`
PROCESS = "process"  # <(...) or >(...)
ARITHMETIC = "arithmetic"
ARRAY = "array"

KEYWORDS = frozenset(
    {"if", "then", "elif", "else", "fi", "for", "while", "until", "do", "done", "case", "esac"}
    | {"{", "}", "!", "[[", "]]", "in", "function", "select", "coproc"}
)
_BEFORE_COMMAND = KEYWORDS | {";", "&", "&&", "|", "||", "|&", "(", ")", "\n", "time", "-p"}
_UNQUOTED = r"""[^ \t\n;&|()<>'"\\$`]+"""
_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_PARAMETER = rf"\{{(#?)({_NAME}|[0-9]+|[-@*#?$])(?:\[(?:[@*]|(-?\$?\w+))\])?"
# Leaves out what assigns (:=) and what runs a variable's value as code (!name, @P).
_MODIFIER = r"\}|:?[-+?]|[#%/^,]|:([ \w$+-]+(?::[ \w$+-]+)?)\}"
_ANSI_ESCAPE = r"(?s)\\(x[0-9A-Fa-f]{1,2}|[0-7]{1,3}|u[0-9A-Fa-f]{1,4}|.)"
_ANSI_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
# Stops at whatever could hide a parenthesis from a plain count.
_TO_PARENTHESIS = r"""(?>[^()'"`\\#$<]|<(?!<)|\$\w|'[^']*'|"(?>[^"`\\$]|\$\w)*+")*+([()])"""
_BLANKS = r"(?>[ \t]+|\\\n)*+"
_NEXT = (
    _BLANKS
    + r"(?:(?P<redirect>([0-9]*)(<<<|<<-|<<|<>|<&|>>|>&|>\||[<>](?!\())|&>>?)"
    + r"|(?P<operator>\(\(|&&|\|\||\|&|;;&|;;|;&|[;&|()\n])|(?P<comment>#[^\n]*))?"
)
_OPERATOR_PIECES = 4  # each starts a statement, which costs more than a word
TOO_LONG = "it is too long. Put long text in a file and name the file"


class UnreadableCommandError(Exception):
    """What the shell would do here cannot be told. The message says why."""


class WordPart:
    """A stretch of a word. `text` is unquoted if it is literal, else as typed."""

    __slots__ = ("inner", "kind", "quoted", "script", "text")

    def __init__(
        self,
        kind: str,
        text: str,
        quoted: bool = False,
        inner: "list[WordPart] | None" = None,
        script: "list[Token] | None" = None,
    ) -> None:
        self.kind = kind
        self.text = text
        self.quoted = quoted
        self.inner = inner or ()
        self.script = script or ()

    @property
    def literal(self) -> bool:
        return self.kind in (PLAIN, QUOTED)


class Word:
    __slots__ = ("bare", "parts")

    def __init__(self, parts: list[WordPart]) -> None:
        self.parts = parts
        # Its text if nothing in it is quoted or expanded: only then can it be a keyword.
        self.bare = parts[0].text if len(parts) == 1 and parts[0].kind == PLAIN else None

    @property
    def text(self) -> str:
        return self.bare or "".join([part.text for part in self.parts])

    @property
    def is_arithmetic(self) -> bool:
        """Whether this is the command `((...))`."""
        return bool(self.parts) and self.parts[0].kind == PLAIN and self.parts[0].text == "(("

    @property
    def assigns(self) -> str | None:
        """The variable that this word sets, if it stands in front of a command."""
        first = self.parts[0] if self.parts else None
        if first is None or first.kind != PLAIN or "=" not in first.text:
            return None
        name = first.text.partition("=")[0].removesuffix("+")
        return name if is_name(name) else None


class Redirect:
    """One redirect, such as `2>file`.

    For a heredoc, `target` is the body and `span` is where the body lies in the line.
    """

    __slots__ = ("descriptor", "operator", "span", "target")

    def __init__(self, descriptor: str, operator: str, target: Word) -> None:
        self.descriptor = descriptor
        self.operator = operator
        self.target = target
        self.span = (0, 0)

    @property
    def is_heredoc(self) -> bool:
        return self.operator in ("<<", "<<-")


Item: TypeAlias = Word | Redirect
Token: TypeAlias = Word | Redirect | str  # a string is an operator
_Read = TypeVar("_Read")


def is_name(text: str) -> bool:
    return text.isascii() and text.isidentifier()


class WordReader(ABC):
    """A cursor over a line. The lexer adds the reading of whole scripts."""

    def __init__(self, text: str, depth: int = 0, pieces: int = 0) -> None:
        self.text = text
        self.at = 0
        self.depth = depth
        self.pieces = pieces
        # Set by syntax that a plain POSIX shell would read as other commands.
        self.needs_bash = False
        self._unquoted = re.compile(_UNQUOTED).match

    @abstractmethod
    def enclosed_script(self) -> list[Token]:
        """Read and return the tokens up to the closing parenthesis."""

    @abstractmethod
    def separate_script(self, text: str) -> list[Token]:
        """Return the tokens of a script that had to be unescaped first, as between backticks."""

    def count(self, pieces: int = 1) -> None:
        """Count pieces of work, and raise once the line has taken too many."""
        self.pieces += pieces
        if self.pieces > COMMAND_PIECES:
            raise UnreadableCommandError(TOO_LONG)

    def take(self, pattern: str) -> re.Match[str] | None:
        """Match the pattern at the cursor, and move past it if it matches."""
        self.count()
        found = re.compile(pattern).match(self.text, self.at)
        if found:
            self.at = found.end()
        return found

    def descend(self) -> None:
        """Go one level deeper, and raise if that is over the limit on nesting."""
        self.depth += 1
        if self.depth > NESTING:
            raise UnreadableCommandError("it is nested too deeply")

    def word(self) -> Word:
        text = self.text
        parts: list[WordPart] = []
        while self.at < len(text):
            start = self.at
            char = text[start]
            if plain := self._unquoted(text, start):
                self.at = plain.end()
                parts.append(WordPart(PLAIN, plain.group()))
            elif char in "'\"\\$`":
                parts += self._special(quoted=False)
            elif char in "<>" and text.startswith("(", start + 1):
                self.at += 2
                script = self.enclosed_script()
                parts.append(WordPart(PROCESS, text[start : self.at], script=script))
            elif char == "(" and len(parts) == 1 and text[start - 1] == "=" and Word(parts).assigns:
                parts.append(self._array())
            else:
                break
        return Word(_join_plain(parts) if len(parts) > 1 else parts)

    def expanding_text(self, closer: str) -> list[WordPart]:
        """Read up to the closing double quote or, with no `closer`, an unquoted heredoc's body."""
        parts = [WordPart(QUOTED, "")]
        while self.at < len(self.text):
            if run := self.take(r'[^"\\$`]+' if closer else r"[^\\$`]+"):
                parts.append(WordPart(QUOTED, run.group()))
            elif self.text[self.at] == closer:
                self.at += 1
                return parts
            else:
                parts += self._special(quoted=True, escapable="$`\\" + closer)
        if closer:
            raise UnreadableCommandError("a quote is not closed")
        return parts

    def arithmetic(self, start: int) -> WordPart:
        """Read an arithmetic expression, from after its `((` to after its `))`."""
        self.descend()
        inner: list[WordPart] = []
        open_parentheses = 0
        while open_parentheses or not self.take(r"\)\)"):
            if run := self.take(r"[\w \t+*/%<>=!&|^~?:,;-]+|\(" + r"|\)" * bool(open_parentheses)):
                open_parentheses += (run.group() == "(") - (run.group() == ")")
                inner.append(WordPart(PLAIN, run.group()))
            elif self.text.startswith("$", self.at):
                inner += self._special(quoted=True)
            else:
                raise UnreadableCommandError("its arithmetic is not plain")
        self.depth -= 1
        return WordPart(ARITHMETIC, self.text[start : self.at], inner=inner)

    def _special(self, quoted: bool, escapable: str = "") -> list[WordPart]:
        self.count()
        start = self.at
        char = self.text[start]
        self.at += 1
        if char == "$":
            return self._dollar(start, quoted)
        if char == '"':
            return self.expanding_text('"')
        if char == "'":
            return [WordPart(QUOTED, self._until(r"([^']*)'"))]
        if char == "`":
            body = self._until(r"(?s)((?>[^`\\]++|\\.)*+)`")
            body = re.sub(r'\\([$`\\"])' if '"' in escapable else r"\\([$`\\])", r"\1", body)
            script = self.separate_script(body)
            return [WordPart(SUBSTITUTION, self.text[start : self.at], quoted, script=script)]
        escaped = self.text[self.at : self.at + 1]
        self.at += len(escaped)
        if escaped == "\n":
            return []
        keeps_backslash = not escaped or (escapable and escaped not in escapable)
        return [WordPart(QUOTED, "\\" + escaped if keeps_backslash else escaped)]

    def _until(self, pattern: str) -> str:
        if found := self.take(pattern):
            return found.group(1)
        raise UnreadableCommandError("a quote is not closed")

    def _dollar(self, start: int, quoted: bool) -> list[WordPart]:
        text = self.text
        if text.startswith("((", self.at):
            self.at += 2
            return [self.arithmetic(start)]
        if text.startswith("(", self.at):
            self.at += 1
            script = self.enclosed_script()
            return [WordPart(SUBSTITUTION, text[start : self.at], quoted, script=script)]
        if text.startswith("{", self.at):
            return [self._parameter(start, quoted)]
        named = self.take(_NAME + r"|[-0-9@*#?$!]")
        if re.compile(r"\\\n\S" if named else r"\\\n|\[").match(text, self.at):
            raise UnreadableCommandError("an expansion is not plain")
        if named:
            return [WordPart(VARIABLE, text[start : self.at], quoted)]
        if not quoted and self.take("'"):
            self.needs_bash = True
            body = self._until(r"(?s)((?>[^'\\]++|\\.)*+)'")
            return [WordPart(QUOTED, re.sub(_ANSI_ESCAPE, _unescape, body))]
        if not quoted and self.take('"'):
            self.needs_bash = True
            return self.expanding_text('"')
        return [WordPart(QUOTED, "$")]

    def _parameter(self, start: int, quoted: bool) -> WordPart:
        head = self.take(_PARAMETER)
        modifier = head and self.take(_MODIFIER)
        if not head or not modifier:
            raise UnreadableCommandError("an expansion is not plain")
        if self.text[start : self.at] == "${" + head.group(2) + "}":
            return WordPart(VARIABLE, self.text[start : self.at], quoted)
        # Subscripts and offsets are arithmetic.
        inner = [
            WordPart(ARITHMETIC, sum_, inner=[WordPart(PLAIN, sum_)])
            for sum_ in (head.group(3), modifier.group(1))
            if sum_
        ]
        self.descend()
        while not modifier.group().endswith("}") and not self.take(r"\}"):
            if self.take(r"""(?>[^}'"\\$`<>]++|[<>](?![(\\]))++"""):
                continue
            # Shells disagree on what a single quote means here, between double quotes.
            if self.text[self.at : self.at + 1] in ("", "<", ">") or (
                quoted and self.text[self.at] in "'`"
            ):
                raise UnreadableCommandError("an expansion is not plain")
            inner += self._special(quoted)
        self.depth -= 1
        return WordPart(EXPANSION, self.text[start : self.at], quoted, inner)

    def _array(self) -> WordPart:
        start = self.at
        self.at += 1
        inner: list[WordPart] = []
        for token in self.enclosed_script():
            if isinstance(token, Word) and not token.text.startswith("["):
                inner += token.parts
            elif token != "\n":
                raise UnreadableCommandError("an array is not plain")
        return WordPart(ARRAY, self.text[start : self.at], inner=inner)


def _join_plain(parts: list[WordPart]) -> list[WordPart]:
    """Mend unquoted text that line continuations cut apart."""
    joined: list[WordPart] = []
    run: list[str] = []
    for part in [*parts, WordPart(QUOTED, "")]:
        if part.kind == PLAIN:
            run.append(part.text)
            continue
        if run:
            joined.append(WordPart(PLAIN, "".join(run)))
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
        raise UnreadableCommandError("it has an unusual escape")
    return chr(number)


def _note_nesting(tokens: list[Token], opened: list[str]) -> None:
    """Update `opened` if the last token opens or closes a parenthesis or a `case`.

    This is a guess, from the last tokens. After a wrong one the script does not parse.
    """
    backwards = (token.bare if isinstance(token, Word) else token for token in reversed(tokens))
    last = next(backwards)
    if last == "(":
        opened.append("(")
    elif last == "in":
        next((subject for subject in backwards if subject != "\n"), None)
        if next(backwards, None) == "case" and next(backwards, ";") in _BEFORE_COMMAND:
            opened.append("case")
    elif opened and (opened[-1], last) in (("(", ")"), ("case", "esac")):
        opened.pop()


class Lexer(WordReader):
    def __init__(self, text: str, depth: int = 0, pieces: int = 0) -> None:
        super().__init__(text, depth, pieces)
        self.tokens: list[Token] = []  # what was read so far, even after an error
        self._awaiting_body: list[Redirect] = []
        self._next = re.compile(_NEXT).match

    def read(self) -> list[Token]:
        self._script(self.tokens, enclosed=False)
        return self.tokens

    def enclosed_script(self) -> list[Token]:
        self.descend()
        tokens: list[Token] = []
        self._script(tokens, enclosed=True)
        self.depth -= 1
        return tokens

    def separate_script(self, text: str) -> list[Token]:
        # As between the backticks of `rg "a`|b`"`: no shell runs any of such a line.
        if text.startswith("|") and "\n" not in text:
            return []
        return self._separately(text, self.depth + 1, Lexer.read)

    def _separately(self, text: str, depth: int, read: "Callable[[Lexer], _Read]") -> _Read:
        if depth > NESTING:
            raise UnreadableCommandError("it is nested too deeply")
        lexer = Lexer(text, depth, self.pieces)
        try:
            return read(lexer)
        finally:
            self.needs_bash |= lexer.needs_bash
            self.pieces = lexer.pieces

    def _script(self, tokens: list[Token], enclosed: bool) -> None:
        outer_heredocs = len(self._awaiting_body)
        opened: list[str] = []  # in a `case`, a `)` ends a pattern
        while found := self._next(self.text, self.at):
            self.at = found.end()
            operator = found["operator"]
            self.count(1 if operator is None else _OPERATOR_PIECES)
            continued = self.text.startswith("\\\n", self.at)
            if continued and self.take(r"(?>\\\n)++[<>&|(;-]"):
                raise UnreadableCommandError("an operator is split across lines")
            if found["redirect"]:
                tokens.append(self._redirect(found[2] or "", found[3] or found["redirect"]))
            elif operator == "((" and self._opens_two_subshells():
                self.at -= 1
                tokens.append("(")
                opened.append("(")
            elif operator == "((":
                self.needs_bash = True
                tokens.append(Word([WordPart(PLAIN, "(("), self.arithmetic(self.at)]))
            elif operator == ")" and enclosed and not opened:
                enclosed = False
                break
            elif operator:
                tokens.append(operator)
                _note_nesting(tokens, opened)
                if operator == "\n" and self._awaiting_body:
                    self._heredoc_bodies(enclosed, outer_heredocs)
            elif self.at == len(self.text):
                break
            elif not found["comment"]:
                tokens.append(self._command_word())
                if enclosed:
                    _note_nesting(tokens, opened)
        if enclosed or len(self._awaiting_body) > outer_heredocs:
            raise UnreadableCommandError("a substitution or heredoc is not closed")

    def _opens_two_subshells(self) -> bool:
        """Say whether the `((` just read opens two subshells, and is not arithmetic.

        It does in `((a) | b)`, where the second parenthesis closes alone.
        """
        at, depth = self.at, 1
        while 0 < depth <= NESTING and (found := re.compile(_TO_PARENTHESIS).match(self.text, at)):
            at, depth = found.end(), depth + (1 if found[1] == "(" else -1)
        return not depth and not self.text.startswith((")", "\\"), at)

    def _command_word(self) -> Word:
        word = self.word()
        self.needs_bash |= word.bare == "[["
        # `{name}>file` sets a variable. Digits get here only through a line continuation.
        if self.text.startswith(("<", ">"), self.at) and re.fullmatch(r"\d+|\{.+\}", word.text):
            raise UnreadableCommandError("a redirect is not plain")
        return word

    def _redirect(self, descriptor: str, operator: str) -> Redirect:
        self.take(_BLANKS)
        # bash ends the word after `>&-`, whatever follows.
        closes = operator in (">&", "<&") and self.take("-")
        commented = self.text.startswith("#", self.at)
        target = Word([WordPart(PLAIN, "-")]) if closes else self.word()
        if commented or not target.parts:
            raise UnreadableCommandError("a redirect has no target")
        redirect = Redirect(descriptor, operator, target)
        self.needs_bash |= operator.startswith("&") or len(descriptor) > 1
        if redirect.is_heredoc:
            if not all(part.literal for part in target.parts) or "\n" in target.text:
                raise UnreadableCommandError("a heredoc's delimiter is not plain")
            self._awaiting_body.append(redirect)
        return redirect

    def _heredoc_bodies(self, enclosed: bool, outer_heredocs: int) -> None:
        if outer_heredocs:
            raise UnreadableCommandError("a substitution spans the start of a heredoc")
        for heredoc in self._awaiting_body:
            expands = heredoc.target.bare is not None
            body = self._body(heredoc, expands, enclosed)
            parts = [WordPart(QUOTED, body)]
            if expands:
                parts = self._separately(body, self.depth, lambda lexer: lexer.expanding_text(""))
            heredoc.target = Word(parts)
        self._awaiting_body = []

    def _body(self, heredoc: Redirect, expands: bool, enclosed: bool) -> str:
        delimiter = heredoc.target.text
        start = self.at
        one_line = r"(?s)((?>[^\\\n]++|\\.?)*+)\n?" if expands else r"([^\n]*)\n?"
        lines: list[str] = []
        for found in re.compile(one_line).finditer(self.text, start):
            if not found[0]:
                break
            line = found[1].replace("\\\n", "")
            if heredoc.operator == "<<-":
                line = line.lstrip("\t")
            if line == delimiter:
                heredoc.span, self.at = (start, found.start()), found.end()
                return "\n".join([*lines, ""])
            if enclosed and line.startswith(delimiter) and ")" in line:
                break  # bash would end the heredoc here too, and other shells would not
            lines.append(line)
        raise UnreadableCommandError("a heredoc is not closed")
