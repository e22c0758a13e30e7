"""The pieces that a command line is cut into."""

from typing import TypeAlias

# Kinds of Part.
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


class UnreadableError(Exception):
    """What the shell would do here cannot be told. The message says why."""


class Part:
    """A stretch of a word. `text` is unquoted if it is literal, else as typed."""

    __slots__ = ("inner", "kind", "quoted", "script", "text")

    def __init__(
        self,
        kind: str,
        text: str,
        quoted: bool = False,
        inner: "list[Part] | None" = None,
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

    def __init__(self, parts: list[Part]) -> None:
        self.parts = parts
        # Its text if nothing in it is quoted or expanded: only then can it be a keyword.
        self.bare = parts[0].text if len(parts) == 1 and parts[0].kind == PLAIN else None

    @property
    def text(self) -> str:
        return self.bare or "".join([part.text for part in self.parts])

    @property
    def assigns(self) -> str | None:
        """The variable that this word sets, if it stands in front of a command."""
        first = self.parts[0] if self.parts else None
        if first is None or first.kind != PLAIN or "=" not in first.text:
            return None
        name = first.text.partition("=")[0].removesuffix("+")
        return name if is_name(name) else None


class Redirect:
    """For a heredoc, `target` is the body and `span` is where the body lies in the line."""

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


def is_name(text: str) -> bool:
    return text.isascii() and text.isidentifier()
