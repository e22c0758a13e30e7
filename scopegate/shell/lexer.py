"""Cut a line into words, redirects and operators, by the shell's own rules.

tree-sitter-bash loses commands in heredocs, backticks and `${...}` without reporting an error, so
it is never shown them: see `syntax`.
"""

import re

from scopegate.shell.quoting import WordReader
from scopegate.shell.tokens import PLAIN, QUOTED, Part, Redirect, Token, UnreadableError, Word

_BLANKS = r"(?:[ \t]+|\\\n)*+"
_NEXT = (
    _BLANKS
    + r"(?:(?P<redirect>([0-9]*)(<<<|<<-|<<|<>|<&|>>|>&|>\||[<>](?!\())|&>>?)"
    + r"|(?P<operator>\(\(|&&|\|\||\|&|;;&|;;|;&|[;&|()\n])|(?P<comment>#[^\n]*))?"
)


class Lexer(WordReader):
    def __init__(self, text: str, depth: int = 0) -> None:
        super().__init__(text, depth)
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
        lexer = Lexer(text, self.depth)
        lexer.descend()
        tokens = lexer.read()
        self.needs_bash |= lexer.needs_bash
        return tokens

    def _script(self, tokens: list[Token], enclosed: bool) -> None:
        outer_heredocs = len(self._awaiting_body)
        open_parentheses = 0
        while found := self._next(self.text, self.at):
            self.at = found.end()
            operator = found["operator"]
            continued = self.text.startswith("\\\n", self.at)
            if continued and self.take(r"(?:\\\n)++[<>&|(;-]"):
                raise UnreadableError("an operator is split across lines")
            if found["redirect"]:
                tokens.append(self._redirect(found[2] or "", found[3] or found["redirect"]))
            elif operator == "((":
                self.needs_bash = True
                tokens.append(Word([Part(PLAIN, "(("), self.arithmetic(self.at)]))
            elif operator == ")" and enclosed and not open_parentheses:
                enclosed = False
                break
            elif operator:
                open_parentheses += (operator == "(") - (operator == ")")
                tokens.append(operator)
                if operator == "\n" and self._awaiting_body:
                    self._heredoc_bodies(enclosed, outer_heredocs)
            elif self.at == len(self.text):
                break
            elif not found["comment"]:
                tokens.append(self._command_word())
        if enclosed or len(self._awaiting_body) > outer_heredocs:
            raise UnreadableError("a substitution or heredoc is not closed")

    def _command_word(self) -> Word:
        word = self.word()
        self.needs_bash |= word.bare == "[["
        # `{name}>file` sets a variable. Digits get here only through a line continuation.
        if self.text.startswith(("<", ">"), self.at) and re.fullmatch(r"\d+|\{.+\}", word.text):
            raise UnreadableError("a redirect is not plain")
        return word

    def _redirect(self, descriptor: str, operator: str) -> Redirect:
        self.take(_BLANKS)
        # bash ends the word after `>&-`, whatever follows.
        closes = operator in (">&", "<&") and self.take("-")
        commented = self.text.startswith("#", self.at)
        target = Word([Part(PLAIN, "-")]) if closes else self.word()
        if commented or not target.parts:
            raise UnreadableError("a redirect has no target")
        redirect = Redirect(descriptor, operator, target)
        self.needs_bash |= operator.startswith("&") or len(descriptor) > 1
        if redirect.is_heredoc:
            if not all(part.literal for part in target.parts) or "\n" in target.text:
                raise UnreadableError("a heredoc's delimiter is not plain")
            self._awaiting_body.append(redirect)
        return redirect

    def _heredoc_bodies(self, enclosed: bool, outer_heredocs: int) -> None:
        if outer_heredocs:
            raise UnreadableError("a substitution spans the start of a heredoc")
        for heredoc in self._awaiting_body:
            expands = heredoc.target.bare is not None
            body = self._body(heredoc, expands, enclosed)
            parts = [Part(QUOTED, body)]
            if expands:
                lexer = Lexer(body, self.depth)
                parts = lexer.expanding_text("")
                self.needs_bash |= lexer.needs_bash
            heredoc.target = Word(parts)
        self._awaiting_body = []

    def _body(self, heredoc: Redirect, expands: bool, enclosed: bool) -> str:
        delimiter = heredoc.target.text
        start = self.at
        lines: list[str] = []
        one_line = r"(?s)((?:[^\\\n]++|\\.?)*+)\n?" if expands else r"([^\n]*)\n?"
        while self.at < len(self.text) and (found := self.take(one_line)):
            line = found[1].replace("\\\n", "")
            if heredoc.operator == "<<-":
                line = line.lstrip("\t")
            if line == delimiter:
                heredoc.span = (start, found.start())
                return "".join(lines)
            if enclosed and line.startswith(delimiter) and ")" in line:
                break  # bash would end the heredoc here too, and other shells would not
            lines.append(line + "\n")
        raise UnreadableError("a heredoc is not closed")
