"""Group the lexer's tokens into statements, by bash's grammar."""

from collections.abc import Iterator, Sequence

from scopegate.core.limits import NESTING
from scopegate.shell.lexer import (
    KEYWORDS,
    PLAIN,
    QUOTED,
    Item,
    Redirect,
    Token,
    UnreadableCommandError,
    Word,
    WordPart,
)

_END = ""
_OPENERS = ("(", "{", "if", "for", "while", "until", "case", "[[")
_CASE_ENDS = (";;", ";&", ";;&")
_CLOSERS = (_END, ")", "}", "then", "elif", "else", "fi", "do", "done", "esac", *_CASE_ENDS)


class Statement:
    """One node of a parsed script. What its `children` and `items` hold depends on its `kind`.

    simple                 `items` are its words and redirects
    sequence, subshell, not
    list, pipeline         each child's kind is the operator in front of its one child
    redirected             a compound statement, with its redirects as `items`
    if                     conditions and bodies, alternating
    case, for              `items` are the words in the head
    loop                   a condition and a body
    function               a body; `items` is the name
    """

    __slots__ = ("children", "items", "kind")

    def __init__(
        self, kind: str, children: Sequence["Statement"] = (), items: Sequence[Item] = ()
    ) -> None:
        self.kind = kind
        self.children = children
        self.items = items

    def words(self, in_subshells: bool = False) -> Iterator[Word]:
        """Yield the words of this statement and of those inside it.

        Those in subshells are left out unless asked for, as they can't change this shell.
        """
        waiting = [self]
        while waiting:
            statement = waiting.pop()
            waiting += statement.children if in_subshells or statement.kind != "subshell" else ()
            yield from (item for item in statement.items if isinstance(item, Word))


def parse(tokens: Sequence[Token]) -> Statement:
    return _Parser(tokens).block(_END, may_be_empty=True)


class _Parser:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self._tokens = [_END, *reversed(tokens)]  # the next one is last
        self._depth = 0

    def block(self, *closers: str, may_be_empty: bool = False) -> Statement:
        """Parse the statements up to one of `closers`, which is left for the caller to take."""
        statements = []
        self._skip_line_breaks()
        while self._next() not in _CLOSERS:
            statement = self._list()
            separator = self._take(";", "&", "\n")
            statements.append(Statement("subshell", [statement]) if separator == "&" else statement)
            if not separator:
                break
            self._skip_line_breaks()
        _require(self._next() in closers and (may_be_empty or bool(statements)))
        return Statement("sequence", statements)

    def _next(self) -> str | None:
        """Return the next token's text, if it could be an operator or a keyword."""
        token = self._tokens[-1]
        return token if isinstance(token, str) else token.bare if isinstance(token, Word) else None

    def _take(self, *wanted: str) -> str | None:
        if (found := self._next()) not in wanted:
            return None
        self._tokens.pop()
        return found

    def _skip_line_breaks(self) -> None:
        while self._take("\n"):
            pass

    def _word(self) -> Word:
        if isinstance(word := self._tokens.pop(), Word):
            return word
        raise UnreadableCommandError("it does not parse")

    def _closed_by(self, closer: str) -> Statement:
        block = self.block(closer)
        self._tokens.pop()
        return block

    def _list(self) -> Statement:
        links = [Statement("&&", [self._pipeline()])]
        while operator := self._take("&&", "||"):
            self._skip_line_breaks()
            links.append(Statement(operator, [self._pipeline()]))
        return Statement("list", links) if links[1:] else links[0].children[0]

    def _pipeline(self) -> Statement:
        negated = False
        while self._next() == "!" or self._take_time():
            negated |= bool(self._take("!"))
        if negated and self._next() in (";", "\n", _END):
            return Statement("sequence")
        links = [Statement("|", [self._command()])]
        while self._take("|", "|&"):
            self._skip_line_breaks()
            links.append(Statement("|", [self._command()]))
        pipeline = Statement("pipeline", links) if links[1:] else links[0].children[0]
        return Statement("not", [pipeline]) if negated else pipeline

    def _take_time(self) -> bool:
        """Take a `time` keyword if one comes next, and say whether it was taken.

        In front of a plain command it stays, as a wrapper that a pattern can name.
        """
        if self._next() != "time":
            return False
        taken = [self._tokens.pop()]
        while self._next() in ("time", "-p"):
            taken.append(self._tokens.pop())
        following = self._tokens[-1]
        assigns = isinstance(following, Word) and following.assigns
        if self._next() in (*_OPENERS, "!") or assigns or self._at_arithmetic():
            return True
        self._tokens += reversed(taken)
        return False

    def _command(self) -> Statement:
        if opener := self._take(*_OPENERS):
            self._depth += 1
            if self._depth > NESTING:
                raise UnreadableCommandError("it is nested too deeply")
            compound = self._compound(opener)
            self._depth -= 1
        elif self._at_arithmetic():
            compound = Statement("simple", items=[self._word()])
        else:
            return self._simple()
        redirects = []
        while isinstance(redirect := self._tokens[-1], Redirect):
            redirects.append(redirect)
            self._tokens.pop()
        return Statement("redirected", [compound], redirects)

    def _at_arithmetic(self) -> bool:
        return isinstance(word := self._tokens[-1], Word) and word.is_arithmetic

    def _simple(self) -> Statement:
        if self._take("function"):
            return self._function(self._word())
        _require(self._next() not in KEYWORDS)
        items = []
        while not isinstance(item := self._tokens[-1], str):
            _require(not self._at_arithmetic())
            items.append(item)
            self._tokens.pop()
        _require(bool(items))
        if len(items) == 1 and isinstance(items[0], Word) and self._tokens[-2:] == [")", "("]:
            return self._function(items[0])
        return Statement("simple", items=items)

    def _function(self, name: Word) -> Statement:
        if self._tokens[-2:] == [")", "("]:
            del self._tokens[-2:]
        self._skip_line_breaks()
        _require(self._next() in _OPENERS and bool(name.bare) and not name.assigns)
        return Statement("function", [self._command()], [name])

    def _compound(self, opener: str) -> Statement:
        if opener == "(":
            return Statement("subshell", [self._closed_by(")")])
        if opener == "{":
            return self._closed_by("}")
        if opener in ("while", "until"):
            return Statement("loop", [self._closed_by("do"), self._closed_by("done")])
        return {"if": self._if, "for": self._for, "case": self._case, "[[": self._test}[opener]()

    def _if(self) -> Statement:
        halves = []
        keyword: str | None = "elif"
        while keyword == "elif":
            halves += [self._closed_by("then"), self.block("elif", "else", "fi")]
            keyword = self._take("elif", "else", "fi")
        if keyword == "else":
            halves += [Statement("sequence"), self._closed_by("fi")]
        return Statement("if", halves)

    def _for(self) -> Statement:
        head = [self._word()]
        self._skip_line_breaks()
        if self._take("in"):
            while not self._take(";", "\n"):
                head.append(self._word())
        else:
            self._take(";")
        self._skip_line_breaks()
        opener = self._take("do", "{")
        _require(bool(opener))
        return Statement("for", [self._closed_by("done" if opener == "do" else "}")], head)

    def _case(self) -> Statement:
        words, bodies = [self._word()], []
        self._skip_line_breaks()
        _require(bool(self._take("in")))
        self._skip_line_breaks()
        while not self._take("esac"):
            self._take("(")
            words.append(self._word())
            while self._take("|"):
                words.append(self._word())
            _require(bool(self._take(")")))
            bodies.append(self.block("esac", *_CASE_ENDS, may_be_empty=True))
            self._take(*_CASE_ENDS)
            self._skip_line_breaks()
        return Statement("case", bodies, words)

    def _test(self) -> Statement:
        """Parse `[[ ... ]]` as a simple command, in which operators such as `&&` are only words."""
        words = [Word([WordPart(PLAIN, "[[")])]
        while words[-1].bare != "]]":
            token = self._tokens.pop()
            if isinstance(token, Word):
                words.append(token)
            elif isinstance(token, Redirect) and token.operator in ("<", ">"):
                words += [Word([WordPart(QUOTED, token.operator)]), token.target]
            elif isinstance(token, str) and token in ("&&", "||", "|", "(", ")"):
                words.append(Word([WordPart(QUOTED, token)]))
            elif token != "\n" or words[-1].text not in ("[[", "&&", "||"):
                raise UnreadableCommandError("a [[ is not plain")
        return Statement("simple", items=words)


def _require(holds: bool) -> None:
    if not holds:
        raise UnreadableCommandError("it does not parse")
