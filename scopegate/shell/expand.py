"""Turn words into arguments and redirects, visiting the commands that their expansions run."""

import re
from collections.abc import Callable, Sequence

from scopegate.shell.analysis import Analysis, are_numbers, is_harmless
from scopegate.shell.arguments import Argument, argument_of
from scopegate.shell.lexer import (
    ARITHMETIC,
    ARRAY,
    PLAIN,
    PROCESS,
    SUBSTITUTION,
    VARIABLE,
    Item,
    Redirect,
    Token,
    UnreadableCommandError,
    Word,
    WordPart,
    is_name,
)
from scopegate.shell.paths import Places, has_glob
from scopegate.shell.state import BRANCH, MOST_VALUES, VAGUE, ShellState, Values

_MOST_WORDS = 128
_MOST_PIECES = 256
_RANGE = r"(-?[0-9]{1,9}|[A-Za-z])\.\.(-?[0-9]{1,9}|[A-Za-z])(?:\.\.-?([0-9]{1,9}))?"
# One number is as harmless as another. A command that fails prints nothing.
NUMBER = ("0",)
_NUMBER_OR_NOTHING = ("0", "")
_PRINTS_NUMBER = (
    r"wc -[lcwm]|date \+%[sNYmdHMS%]+|nproc|seq( [0-9]+){1,3}|grep -c( \w[\w./-]*){1,2}"
    r"|git rev-list --count( \w[\w./~^-]*)+"
)
_PRINTS_COMMIT = r"git (merge-base|rev-parse( --short| --verify)*)( \w[\w./~^-]*)+"
_PRINTS_BRANCH = (
    "git branch --show-current",
    "git rev-parse --abbrev-ref HEAD",
    "git symbolic-ref --short HEAD",
)
_SHELL_NUMBERS = ("?", "$", "!", "#", "RANDOM", "SECONDS", "LINENO", "BASHPID", "EPOCHSECONDS")
# A log drops heredoc bodies, so a step's text must not depend on one.
_HEREDOC_TEXT = "$(cat <<EOF)"


def expand_braces(word: Word) -> list[list[WordPart]]:
    plain = "".join([part.text for part in word.parts if part.kind == PLAIN])
    if "{" not in plain or "}" not in plain or ("," not in plain and ".." not in plain):
        return [word.parts]
    pieces: list[WordPart] = []
    for part in word.parts:
        cut = re.split("([{,}])", part.text) if part.kind == PLAIN else None
        pieces += [WordPart(PLAIN, text) for text in cut if text] if cut else [part]
    words: list[list[WordPart]] = []
    waiting = [pieces]
    while waiting:
        if len(pieces) > _MOST_PIECES or len(words) + len(waiting) > _MOST_WORDS:
            raise UnreadableCommandError("its braces expand too far")
        current = waiting.pop()
        if (expanded := _expand_first(current)) is not None:
            waiting += reversed(expanded)
        elif current:
            words.append(current)
    return words


def _expand_first(pieces: list[WordPart]) -> list[list[WordPart]] | None:
    """Expand the leftmost pair of braces that holds a list or a range."""
    groups: list[tuple[int, int, list[list[WordPart]]]] = []
    opened: list[list[int]] = []  # for each open brace: its position, then its commas'
    stray_closer = False
    for index, piece in enumerate(pieces):
        mark = piece.text if piece.kind == PLAIN else ""
        if mark == "{":
            opened.append([index])
        elif mark == "," and opened:
            opened[-1].append(index)
        elif mark == "}" and opened:
            cuts = [*opened.pop(), index]
            options = [pieces[cuts[n] + 1 : cuts[n + 1]] for n in range(len(cuts) - 1)]
            if len(options) > 1 or (options := _range(options[0])):
                groups.append((cuts[0], index, options))
            else:
                stray_closer = True
        elif mark == "}" and stray_closer:
            # bash reads `{a}b,c}` as a list, against the pairing.
            raise UnreadableCommandError("its braces are not paired")
    if not groups:
        return None
    start, end, options = min(groups, key=lambda group: group[0])
    return [pieces[:start] + option + pieces[end + 1 :] for option in options]


def _range(inside: list[WordPart]) -> list[list[WordPart]]:
    found = len(inside) == 1 and inside[0].kind == PLAIN and re.fullmatch(_RANGE, inside[0].text)
    if not found or found[1].isalpha() != found[2].isalpha():
        return []
    letters = found[1].isalpha()
    if letters and found[1].islower() != found[2].islower():
        raise UnreadableCommandError("its braces expand to punctuation")
    first, last = (ord(end) if letters else int(end) for end in found.group(1, 2))
    direction = 1 if first <= last else -1
    numbers = range(first, last + direction, direction * (int(found[3] or 1) or 1))
    if len(numbers) > _MOST_WORDS // 2:
        # One number is as harmless as the next, so the ends speak for a long range.
        numbers = range(first, last + direction, last - first)
    width = max(len(end) if end.lstrip("-")[0] == "0" else 0 for end in found.group(1, 2))
    return [[WordPart(PLAIN, chr(n) if letters else str(n).zfill(width))] for n in numbers]


def heredoc_text(script: Sequence[Token]) -> str | None:
    """Return the text that `$(cat <<'EOF' ... EOF)` stands for, or None for any other script."""
    tokens = [token for token in script if token != "\n"]
    if len(tokens) != 2:
        return None
    cat, heredoc = tokens
    if not (isinstance(cat, Word) and cat.bare == "cat" and isinstance(heredoc, Redirect)):
        return None
    inert = heredoc.is_heredoc and all(part.literal for part in heredoc.target.parts)
    if not inert or heredoc.descriptor or script[script.index(cat) + 1] is not heredoc:
        return None
    return heredoc.target.text.rstrip("\n")


def output_of(script: Sequence[Token], state: ShellState, layout: Places) -> Values:
    """Return what a substitution may print, for the few commands that are known, such as `pwd`."""
    if any(isinstance(token, str) and token != "|" for token in script):
        return ()
    last_pipe = max((n for n, token in enumerate(script) if token == "|"), default=-1)
    words = [token for token in script[last_pipe + 1 :] if isinstance(token, Word)]
    if any(
        isinstance(token, Redirect) and token.operator != "<" and token.target.bare != "/dev/null"
        for token in script
    ) or not all(part.literal and " " not in part.text for word in words for part in word.parts):
        return ()
    command = " ".join([word.text for word in words])
    if command in ("mktemp", "mktemp -d"):
        return (f"{layout.tmp}/tmp.XXXXXXXXXX",)
    if command == "pwd":
        return working_directory(state)
    if command == "git rev-parse --show-toplevel":
        inside = all(path and layout.relative(path) for path in state.directories)
        return working_directory(state.moved([layout.root])) if inside else ()
    if command in _PRINTS_BRANCH:
        return tuple(name or "HEAD" for name in state.variables.get(BRANCH, ()))
    if command.startswith(("wc", "date", "nproc", "seq", "grep", "git")):
        if re.fullmatch(_PRINTS_NUMBER, command):
            return _NUMBER_OR_NOTHING
        if re.fullmatch(_PRINTS_COMMIT, command):
            return ("commit" + VAGUE, "")
    return ()


def numbers_lines(words: Sequence[Token]) -> bool:
    """Whether this is `grep -n PATTERN FILE`, whose lines each start with a number."""
    if words and isinstance(last := words[-1], Redirect) and last.descriptor == "2":
        words = words[:-1] if last.target.bare == "/dev/null" else words
    texts = [word.text for word in words if isinstance(word, Word) and _stays_one_word(word)]
    return (
        len(texts) == len(words) == 4
        and texts[0] == "grep"
        and re.fullmatch(r"-[EFiw]*n[EFiw]*", texts[1]) is not None
        and not any(text.startswith(("-", "/dev/", "/proc/")) for text in texts[2:])
    )


def _stays_one_word(word: Word) -> bool:
    return all(
        not re.search(r"[*?[{]", part.text)
        if part.kind == PLAIN
        else part.literal or (part.kind == VARIABLE and part.quoted and "@" not in part.text)
        for part in word.parts
    )


def is_line_number(assignment: Word) -> bool:
    """Whether this is `n=$(grep -n PATTERN FILE | cut -d: -f1)`, perhaps through `head`."""
    name, *value = [part for part in assignment.parts if part.text]
    if name.text != f"{assignment.assigns}=" or [part.kind for part in value] != [SUBSTITUTION]:
        return False
    script = value[0].script
    rest = " ".join([str(token.bare if isinstance(token, Word) else token) for token in script[4:]])
    one = r"(\| (head|tail) -(n ?)?1 )?"
    return numbers_lines(script[:4]) and bool(
        re.fullmatch(rf"{one}\| cut -d: -f1 {one}", rest + " ")
    )


def working_directory(state: ShellState) -> Values:
    """Return each absolute path that the shell may be in, or nothing if any is not known.

    While the root is not known, a directory inside it has no absolute path to give.
    """
    paths = tuple(path for path in state.directories if path and path[0] in "/~")
    return paths if len(paths) == len(state.directories) else ()


def _as_typed(parts: list[WordPart]) -> str:
    """Join a word's parts, with braces around a variable that would run into the next part.

    With its quotes gone, `"$P"WD` must not read as `$PWD`.
    """
    texts: list[str] = []
    for part in reversed(parts):
        runs_on = part.kind == VARIABLE and texts and is_name(part.text[1:] + texts[-1][0])
        texts += [f"${{{part.text[1:]}}}" if runs_on else part.text] if part.text else []
    return "".join(reversed(texts))


class Expander:
    def __init__(
        self, state: ShellState, analysis: Analysis, visit: Callable[[Sequence[Token]], object]
    ) -> None:
        self.state = state
        self._analysis = analysis
        self._visit = visit
        self._seen: dict[WordPart, Values] = {}

    def arguments(self, word: Word) -> list[Argument]:
        if word.bare and "{" not in word.bare and not has_glob(word.bare):
            return [Argument(word.bare)]
        return [self._argument(parts, splitting=True) for parts in expand_braces(word)]

    def single(self, word: Word) -> Argument:
        """Expand a word that the shell does not split: an assignment, heredoc or case subject."""
        argument = self._argument(word.parts, splitting=False)
        if name := word.assigns:
            text = word.text.partition("=")[2]
            is_array = word.parts[-1].kind == ARRAY
            self._analysis.given_texts.setdefault(name, []).append(text[1:-1] if is_array else text)
        return argument

    def _argument(self, parts: list[WordPart], splitting: bool) -> Argument:
        argument = argument_of(parts, self._values, splitting)
        self._analysis.spend(len(argument.text) + sum(map(len, argument.values)), len(parts) + 2)
        if argument.computed:
            argument.text = _as_typed(parts)
            argument.guesses = [[value] for value in argument.values] or self._guesses(argument)
        return argument

    def _guesses(self, argument: Argument) -> list[list[str]]:
        """Guess the words that `$a`, `${a[@]}` or `${a:-b}` may become, from text in the line."""
        found = re.fullmatch(r"\$\{?(\w++)(?:\[[@*]\])?(?::?[-+]([^}]++))?\}?", argument.text)
        if not found:
            return []
        texts = [*self._analysis.given_texts.get(found[1], ())[-MOST_VALUES:], found[2] or ""]
        self._analysis.spend(sum(map(len, texts)))
        unquoted = (re.sub("['\"]", "", text) for text in texts if text)
        return [text.split() if argument.splits else [text] for text in unquoted]

    def _values(self, part: WordPart) -> Values:
        if part not in self._seen:
            self._seen[part] = self._evaluate(part)
        self._analysis.spend(sum(map(len, self._seen[part])))
        return self._seen[part]

    def _evaluate(self, part: WordPart) -> Values:
        if part.kind == VARIABLE:
            return self._variable(part.text[1:].strip("{}"))
        if part.kind == SUBSTITUTION and (text := heredoc_text(part.script)) is not None:
            part.text = _HEREDOC_TEXT
            return (text,)
        if part.kind in (SUBSTITUTION, PROCESS):
            self._visit(part.script)
            if part.kind == PROCESS:
                return ("/dev/fd/63",)
            return output_of(part.script, self.state, self._analysis.places)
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
        if name in _SHELL_NUMBERS and name not in self._analysis.not_numbers:
            return (*NUMBER, "") if name == "!" else NUMBER
        if name == "PWD" and name not in self._analysis.not_numbers:
            return working_directory(self.state)
        if name in self.state.variables:
            self._analysis.read_as_known.add(name)
        return self.state.variables.get(name, ())

    def _arithmetic(self, expression: WordPart) -> None:
        pieces = []
        for part in expression.inner:
            if part.literal:
                pieces.append(part.text)
            elif part.kind == VARIABLE and part.text[1:].strip("{}").isidentifier():
                pieces.append("$" + part.text[1:].strip("{}"))
            else:
                values = self._values(part)
                pieces.append("$0" if are_numbers(values) else "$_")
                if pieces[-1] == "$_":
                    self._analysis.give_up("its arithmetic reads text that may not be a number")
        text = "".join(pieces)
        # `a$b` would name a third variable, and `$1` is not tracked.
        if re.search(r"\w\$|\$[1-9]", text):
            self._analysis.give_up("its arithmetic is not plain")
        for name, assigns in re.findall(r"\b([^\W\d]\w*+)(\s*+=(?!=))?", text):
            if name not in _SHELL_NUMBERS or name in self._analysis.not_numbers:
                self._analysis.read_as_numbers.add(name)
            if assigns and is_harmless(name):
                self._analysis.numbers.add(name)
                self.state = self.state.assigned(name, NUMBER)
            elif assigns:
                self._analysis.give_up(f"its arithmetic sets ${name}")


def apply_redirects(
    items: Sequence[Item], expander: Expander, analysis: Analysis
) -> Argument | None:
    """Note what a command's redirects write and connect to.

    Return the heredoc or here-string on standard input, if that is what the command reads.
    """
    stdin = None
    for redirect in items:
        if not isinstance(redirect, Redirect):
            continue
        is_text = redirect.operator.startswith("<<")
        word = redirect.target
        targets = [expander.single(word)] if is_text else expander.arguments(word)
        if redirect.descriptor == "0" or (not redirect.descriptor and redirect.operator[0] == "<"):
            stdin = targets[0] if is_text else None
        if is_text or [part.kind for part in word.parts] == [PROCESS]:
            continue
        for target in targets:
            _note_socket(target, analysis)
            duplicates = redirect.operator == ">&" and _is_descriptor(target)
            if ">" in redirect.operator and not duplicates:
                analysis.redirect_to(target, expander.state)
    return stdin


def _is_descriptor(target: Argument) -> bool:
    text = target.value or ""
    return text == "-" or (text.isascii() and text.removesuffix("-").isdigit())


def _note_socket(target: Argument, analysis: Analysis) -> None:
    """Note the host that bash itself connects to for a redirect such as `/dev/tcp/HOST/PORT`."""
    for path in target.values or (target.known_start,):
        if path.startswith(("/dev/tcp/", "/dev/udp/")):
            host, slash, _ = path[len("/dev/tcp/") :].partition("/")
            if host and slash:
                analysis.hosts[host.lower().rstrip(".")] = None
            else:
                analysis.unknown_host = True
            analysis.stray_write = analysis.stray_write or target.text
