"""What the analysis of one line has found so far, and the one call that it is looking at."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from posixpath import normpath

from scopegate.core.command_line import SENDING, GitAct, GitCall, Place, Posting, Step
from scopegate.core.limits import COMMAND_PIECES
from scopegate.shell.arguments import Argument
from scopegate.shell.lexer import TOO_LONG, UnreadableCommandError, Word, is_name
from scopegate.shell.parser import Statement
from scopegate.shell.paths import ELSEWHERE, Places
from scopegate.shell.state import ShellState

_DEVICES = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/1", "/dev/fd/2")
READ_ONLY = ("@read-only",)
EDIT = ("@edit",)
GIT_COMMIT = ("@git-commit",)
GIT_PUSH = ("@git-push",)
GIT_SYNC = ("@git-sync",)
Presets = tuple[str, ...]
_HARMLESS = frozenset(
    {"CI", "NO_COLOR", "FORCE_COLOR", "CLICOLOR", "TERM", "COLUMNS", "TZ", "LANG", "LANGUAGE"}
    | {"LC_ALL", "LC_COLLATE", "LC_CTYPE", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE"}
)
# Lower-case names that tools read, or that zsh ties to PATH and its like.
_POTENT = frozenset(
    {"path", "cdpath", "fpath", "manpath", "module_path", "mailpath", "psvar", "prompt"}
    | {"commands", "functions", "aliases", "galiases", "saliases", "options", "histchars"}
)
_IN_COMPUTED_FOLDER = r"(\$\w+|\$\{[^{}]*\}|\$\([^()]*\))((?:/\.?[\w+@-][\w.+@-]*)+)"
_FILE_PIECES = 40  # the hook looks at each file on the disk
_POTENT_STARTS = ("npm_", "pnpm_", "yarn_", "pip_", "ld_", "dyld_")


class Allowance:
    """Bounds the work on a line, however long it is and however it multiplies its own text."""

    def __init__(self, line: str) -> None:
        self._characters = 40 * len(line) + 200_000
        self._pieces = 2 * COMMAND_PIECES  # each piece is read, and then judged

    def spend(self, characters: int = 0, pieces: int = 0) -> None:
        self._characters -= characters
        self._pieces -= pieces
        if self._pieces < 0:
            raise UnreadableCommandError(TOO_LONG)
        if self._characters < 0:
            raise UnreadableCommandError("it expands too far")


class Analysis:
    def __init__(self, line: str, place: Place) -> None:
        self.line = line
        self.place = place
        self.places = Places(place)
        self.steps: list[Step] = []
        self.opaque: str | None = None
        self.writes: dict[str, bool] = {}  # each path, and whether it is only removed
        self.left_on_disk: set[str] = set()  # those that only `git rm --cached` removed
        self.folders: list[str] = []
        self.directories: dict[str | None, None] = {}
        self.found_folders: dict[str, None] = {}
        self.moves: list[tuple[str, str]] = []
        self.git_acts: list[GitAct] = []
        self.git_calls: list[GitCall] = []
        self.sending: list[GitAct] = []
        self.posts: list[Posting] = []
        self.stray_write: str | None = None
        self.hosts: dict[str, None] = {}
        self.unknown_host = False
        self.may_have_left_branch = False
        # bash runs a `$(...)` inside the value of any variable that arithmetic reads.
        self.read_as_numbers: set[str] = set()
        self.numbers: set[str] = set()
        self.not_numbers = Counter(["_"])  # how often each is set to something else
        self.line_numbers: Counter[str] = Counter()  # how many of those come from `grep -n`
        self.read_as_known: set[str] = set()
        self.given_texts: dict[str, list[str]] = {}  # all that the line gives each variable
        self.computes_a_name = False
        self.functions: dict[str, Statement] = {}
        self.spend = Allowance(line).spend

    def aside(self, script: str) -> "Analysis":
        """Return a new analysis for `script`, with its own findings but this one's allowance."""
        other = Analysis(script, self.place)
        other.spend = self.spend
        return other

    def give_up(self, why: str) -> None:
        """Mark the line as not fully analysable. Only the first reason is kept."""
        self.opaque = self.opaque or why

    @cached_property
    def mentions_approval(self) -> bool:
        return mentions_approval(self.line)

    def check_variables(self) -> None:
        """Give up if arithmetic or a computed command name relies on an uncertain variable.

        Call it once the whole line is read, since a loop or a trap can set a variable out of order.
        """
        for name in sorted(self.read_as_numbers):
            if self.not_numbers[name] and self.not_numbers[name] == self.line_numbers[name]:
                # A file's text could get in. Like running that file, this needs a pattern.
                self.steps.append(Step(f"(({name}))"))
            elif name in self.not_numbers or name not in self.numbers:
                self.give_up(f"its arithmetic reads ${name}, which may not be a number")
        for name in sorted({*self.read_as_known, "IFS"}) if self.computes_a_name else ():
            inherited = name in ("HOME", "PWD", "TMPDIR", "IFS")
            if self.not_numbers[name] + (name in self.numbers) + inherited > 1:
                self.give_up(f"a command's name is computed, and ${name} changes")

    def program(self, word: Argument) -> Argument:
        """Return a command's first word, with its variables filled in as far as they matter."""
        name = word.text
        if word.computed:
            found = re.fullmatch(_IN_COMPUTED_FOLDER, name)
            if found and found[1] in ("$PWD", "${PWD}") and "PWD" not in self.not_numbers:
                name, self.computes_a_name = "." + found[2], True
                self.read_as_known.add("PWD")
            elif word.value and not re.search(r"0[^/]*$", word.value):  # 0 stands for any number
                name, self.computes_a_name = word.value, True
            elif found and not word.splits:
                name = name if is_name(found[1].strip("${}")) else f"$(…){found[2]}"
            else:
                self.give_up(f"a command's name comes from {_first_expansion(name)}")
                return word
        if word.glob or len(name.split()) != 1 or " " in name:
            self.give_up("a command's name is computed")
        return Argument(name) if word.computed else word

    def paths(self, target: Argument, state: ShellState) -> list[str | None]:
        """Return every path that the word may name. None stands for one that is not known."""
        paths = [
            # A glob can match a name with `..` behind it, which tidying would hide.
            None if ".*/" in value or ".?/" in value else self.places.join(directory, value)
            for directory in state.directories or (None,)
            for value in target.values
        ]
        self.spend(sum(len(path or "") for path in paths), 3 * len(paths))
        return paths or [None]

    def can_enter(self, path: str | None) -> bool:
        """Whether the folder is known to be there, and the line has not removed it."""
        if path is None or path == self.places.root:
            return path is not None
        name, is_folder = self.places.name(path), self.place.is_folder
        if name not in self.place.found_folders and not (is_folder and is_folder(name)):
            return False
        self.found_folders[name] = None
        return not any(map(self.writes.get, accumulate(name.split("/"), "{}/{}".format)))

    def write(
        self, target: Argument, state: ShellState, record: bool = True, removes: bool = False
    ) -> bool:
        """Note a write, and say whether it surely stays in the work tree or the temp directory."""
        if target.value in _DEVICES:
            return True
        contained = not target.splits
        for path in self.paths(target, state):
            contained &= self.places.zone(path) != ELSEWHERE
            if record and path is not None:
                name = self.places.name(path)
                self.spend(pieces=0 if name in self.writes else _FILE_PIECES)
                self.writes[name] = removes and self.writes.get(name, True)
                self.left_on_disk.discard(name)
            elif record and target.value and target.value.startswith("~"):
                self.writes[target.value] = False
        return contained

    def move(self, source: Argument, result: Argument, state: ShellState) -> None:
        """Note that the line moves `source` to `result`, if both paths are known."""
        for directory in state.directories if source.value and result.value else ():
            old, new = (self.paths(end, state.moved([directory]))[0] for end in (source, result))
            if old and new:
                self.moves.append((self.places.name(old), self.places.name(new)))

    def git_act(self, kind: str, operands: list[str], state: ShellState) -> None:
        """Note a `GitAct` in each directory that the shell may be in."""
        for path in state.directories:
            self.git_acts.append(GitAct(kind, path and self.places.name(path), tuple(operands)))

    def git_call(self, command: str, arguments: list[Argument], state: ShellState) -> None:
        """Note a `GitCall` in each directory that the shell may be in."""
        words = tuple(argument.value for argument in arguments)
        for path in state.directories:
            self.git_calls.append(GitCall(command, path and self.places.name(path), words))

    def sending_act(self, kind: str, operands: list[str], state: ShellState) -> None:
        """Note an act for `CommandLine.sending`, after the files that are removed by then."""
        self.spend(len(self.writes))
        gone = [path for path, is_removed in self.writes.items() if is_removed]
        removed = tuple(path for path in gone if path not in self.left_on_disk)
        untracked = tuple(path for path in gone if path in self.left_on_disk)
        for path in state.directories:
            directory = path and self.places.name(path)
            if removed:
                self.sending.append(GitAct("removed", directory, removed))
            if untracked:
                self.sending.append(GitAct("untracked", directory, untracked))
            self.sending.append(GitAct(kind, directory, tuple(operands)))

    def forget_sending(self, start: int) -> None:
        """Drop the acts from `start` on that nothing follows, as the shell exits after them."""
        while self.sending[start:] and self.sending[-1].kind not in SENDING:
            self.sending.pop()

    def redirect_to(self, target: Argument, state: ShellState) -> None:
        """Note a redirect's write, and keep the first that may leave the work tree and temp."""
        if not self.write(target, state) and self.stray_write is None:
            self.stray_write = target.text


def _first_expansion(text: str) -> str:
    variable = re.match(r"[^$`]*\$\{?([\w@*]+)", text)
    return f"${variable[1]}" if variable else "a substitution"


def mentions_approval(text: str) -> bool:
    """Say whether the text holds `/scopegate approve`, ignoring case, quotes and backslashes."""
    for noise in ("\\\n", "\\", "'", '"'):
        text = text.replace(noise, "")
    return "/scopegate approve" in " ".join(text.lower().split())


class Context:
    """What the wrappers around a command hand down to it."""

    __slots__ = ("depth", "variables", "wrapped")

    def __init__(
        self, variables: tuple[str, ...] = (), wrapped: bool = False, depth: int = 0
    ) -> None:
        self.variables = variables  # assignments that a pattern has to name
        self.wrapped = wrapped
        self.depth = depth

    def deeper(self, variables: tuple[str, ...] = (), wrapped: bool = False) -> "Context":
        return Context(self.variables + variables, self.wrapped or wrapped, self.depth + 1)


class ProgramCall:
    """One call of a program, as its `classify_*` function receives it.

    That function reads the first group of fields, and may set the second.
    """

    def __init__(
        self, words: list[Argument], state: ShellState, stdin: Argument | None, analysis: Analysis
    ) -> None:
        self.name = program_name(words[0].text)
        self.program = self.name.rpartition("/")[2]
        self.arguments = words[1:]
        self.state = state
        self.stdin = stdin  # a heredoc, a here-string, or text that shows before a pipe
        self.analysis = analysis

        self.free = False
        self.person_only: str | None = None
        self.readings: list[str] = []
        self.succeeded = state
        self.failed = state

    def assign(self, name: str, values: tuple[str, ...] = ()) -> None:
        if are_numbers(values):
            self.analysis.numbers.add(name)
        else:
            self.analysis.not_numbers[name] += 1
        self.succeeded = self.failed = self.succeeded.assigned(name, values)


def are_numbers(values: Sequence[str]) -> bool:
    """Say whether the values are known, and each is a number or empty."""
    return bool(values) and all(
        not value or (value.isascii() and value.removeprefix("-").isdigit()) for value in values
    )


def program_name(word: str) -> str:
    """Return a command's first word without a leading `/usr/bin/` or `/bin/`.

    A `..` in it is resolved first, so that it cannot fool a pattern.
    """
    if "/../" in word:
        word = normpath(word)
        word = word if "/" in word else "./" + word
    directory, _, name = word.rpartition("/")
    return name if name and directory in ("/usr/bin", "/bin") else word


def without_folder_variable(program: str) -> str:
    """Respell an entry's `$HOME/x` as `~/x`, and `$PWD/x` as `./x`, as a step spells them."""
    folder, slash, rest = program.partition("/")
    short = {"$HOME": "~", "${HOME}": "~", "$PWD": ".", "${PWD}": "."}
    return short.get(folder, folder) + slash + rest if slash else program


def is_harmless(name: str) -> bool:
    """Say whether a line may set this variable without a pattern that allows it."""
    if name in _HARMLESS or name == "_":
        return True
    potent = name in _POTENT or name.endswith("_proxy") or name.startswith(_POTENT_STARTS)
    return is_name(name) and name.islower() and not potent


def name_in(assignment: Argument | Word) -> str:
    return assignment.text.partition("=")[0].removesuffix("+")


def spelled_assignment(assignment: Argument) -> str:
    """Return an assignment as a step's text spells it.

    A value with blanks stays quoted, or `A="1 pytest" rm` would read as running pytest.
    """
    name, equals, value = assignment.text.partition("=")
    if " " in value or value.startswith("'"):
        return f"{name}='" + value.replace("'", "'\\''") + "'"
    return name + equals + value
