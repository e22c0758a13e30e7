"""A file without its layout, so that two layouts of the same thing compare equal."""

import re

from scopegate.content.syntax import Syntax, plain

_END = "\0"  # follows each token, so that `a b` is not `ab`
_BREAK = "\1"  # a line break that has meaning
_IN_COMMENT = "\2"  # marks each word of a comment, so that wrapping it changes nothing

# After these, parentheses around the rest of a statement only let it wrap.
_WRAPPABLE = ("=", "return")
_WRAPPABLE_IN_PYTHON = (*_WRAPPABLE, "import", "if", "elif", "while", "assert", "in")
_YAML_STRING = r"""^( *+(?>- ++)*+(?:[\w./-]++: ++)?)'([^'"\\$]*+)'$"""


def normal_lines(text: str, syntax: Syntax) -> list[str]:
    """Return what each line means. Joined, these are equal for texts that differ only in layout."""
    text = plain(text)
    if syntax.spacing in ("free", "python"):
        return _Code(text, syntax).read().split("\n")
    if syntax.spacing == "prose":
        return _prose(text)
    if syntax.spacing == "data":
        return [line + _BREAK for line in text.split("\n")]
    if syntax.spacing == "nested":
        text = re.sub(f"{syntax.comment}|(?P<string>{syntax.string})", _keep_spaces, text)
        lines = [line.strip() for line in text.split("\n")]
    else:
        lines = [line.rstrip() for line in text.split("\n")]
    if syntax.spacing == "yaml":
        lines = [re.sub(_YAML_STRING, r'\1"\2"', line) for line in lines]
    return [line and line + _BREAK for line in lines]


class Depth:
    """Follows how deeply lines are nested, whatever the width of one step."""

    def __init__(self) -> None:
        self._widths = [0]

    def of(self, line: str) -> int:
        """Return the depth of the next line that is not blank."""
        width = len(_indentation(line).expandtabs())
        while width < self._widths[-1]:
            self._widths.pop()
        if width > self._widths[-1]:
            self._widths.append(width)
        return len(self._widths)


def _indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _keep_spaces(match: re.Match[str]) -> str:
    if match["string"] is None:
        return match[0]
    return match[0].replace("\n", f"{_BREAK}\n{_BREAK}")


def _prose(text: str) -> list[str]:
    lines = []
    is_fenced = False
    for line in text.split("\n"):
        if line.lstrip().startswith(("```", "~~~")):
            is_fenced = not is_fenced
        if not line.strip():
            lines.append("")
        elif is_fenced:
            lines.append(line.rstrip() + _BREAK)
        elif line.startswith("|"):
            cells = re.sub("-+", "-", line).split("|")
            lines.append("|".join(cell.strip() for cell in cells) + _BREAK)
        else:
            lines.append(_indentation(line) + _END.join(line.split()) + _END)
    return lines


class _Bracket:
    def __init__(self, at: int, only_wraps: bool, may_be_tuple: bool) -> None:
        self.at = at  # its place in the output
        self.only_wraps = only_wraps
        self.may_be_tuple = may_be_tuple
        self.commas = 0


class _Code:
    """Rewrites source code as tokens, each on the line where it stood."""

    def __init__(self, text: str, syntax: Syntax) -> None:
        self._text = text
        self._syntax = syntax
        self._is_python = syntax.spacing == "python"
        self._out: list[str] = []
        self._open: list[_Bracket] = []
        self._last = ""  # the last token that was not a comment
        self._last_at = 0

    def read(self) -> str:
        syntax = self._syntax
        tokens = re.compile(
            rf"(?P<comment>{syntax.comment})|(?P<string>{syntax.string})|\w++|\\\n|\n|\S"
        )
        depth = Depth()
        statement_start: int | None = 0
        for match in tokens.finditer(self._text):
            token = match[0]
            if match["comment"]:
                self._out.append(_comment(token))
            elif token in ("\n", "\\\n"):
                # In JavaScript and Go, a line break ends a `return`.
                ends_return = self._last == "return" and syntax.optional_semicolons
                self._out.append(_BREAK + "\n" if ends_return else "\n")
                if token == "\n" and not self._open:
                    statement_start = match.end()
            else:
                if self._is_python and statement_start is not None:
                    indentation = self._text[statement_start : match.start()]
                    self._out.append(f"{_BREAK}{depth.of(indentation)}{_END}")
                    statement_start = None
                self._add(match)
        return "".join(self._out)

    def _add(self, match: re.Match[str]) -> None:
        token = match[0]
        written = token + _END
        if match["string"]:
            if self._is_python and not self._open and self._last in (":", ""):
                token = "\n".join(line.rstrip() for line in token.split("\n"))  # a docstring
            written = _string(token, self._syntax.quote_traps)
        elif token == ";" and self._syntax.optional_semicolons:
            written = ""
        elif token == "," and self._open:
            self._open[-1].commas += 1
        elif token in ("(", "[", "{"):
            self._open.append(self._bracket(token))
        elif token in (")", "]", "}") and self._open:
            bracket = self._open.pop()
            is_one_tuple = bracket.may_be_tuple and bracket.commas == 1
            if self._last == "," and not is_one_tuple:
                self._out[self._last_at] = ""
            rest = self._text[match.end() : match.end() + 2]
            if bracket.only_wraps and rest.lstrip(";:")[:1] in ("\n", ""):
                self._out[bracket.at] = written = ""
        self._last = token
        self._last_at = len(self._out)
        self._out.append(written)

    def _bracket(self, token: str) -> _Bracket:
        is_round = token == "("
        wrappable = _WRAPPABLE_IN_PYTHON if self._is_python else _WRAPPABLE
        starts_value = self._last in wrappable
        is_call = not starts_value and (self._last.isidentifier() or self._last in (")", "]"))
        is_group = is_round and not is_call and self._last != "import"
        is_index = token == "[" and is_call
        return _Bracket(
            at=len(self._out),
            only_wraps=is_round and starts_value,
            may_be_tuple=self._is_python and (is_group or is_index),
        )


def _comment(token: str) -> str:
    lines = []
    for line in token.split("\n"):
        words = line.strip().lstrip("/*#").split()
        lines.append("".join(_IN_COMMENT + word + _END for word in words))
    return "\n".join(lines)


def _string(token: str, quote_traps: str | None) -> str:
    is_quoted = token[0] in "'\"" and token[-1] == token[0]
    if is_quoted and quote_traps is not None and not any(trap in token for trap in quote_traps):
        width = 3 if token.startswith(token[0] * 3) else 1
        body = token[width:-width].replace("\\'", "'").replace('\\"', '"')
        token = f'"{body}"'
    return token.replace("\n", _BREAK + "\n") + _END
