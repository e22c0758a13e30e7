"""What the analysis of one line has found so far."""

from scopegate.core.command_line import GitAct, Place, Step
from scopegate.shell.arguments import Argument
from scopegate.shell.paths import ELSEWHERE, Layout
from scopegate.shell.state import State
from scopegate.shell.tokens import UnreadableError

_DEVICES = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/1", "/dev/fd/2")


class Findings:
    def __init__(self, line: str, place: Place) -> None:
        self.line = line
        self.place = place
        self.layout = Layout(place)
        self.steps: list[Step] = []
        self.opaque: str | None = None
        self.writes: dict[str, bool] = {}  # each with whether it is only removed
        self.folders: list[str] = []
        self.directories: dict[str | None, None] = {}
        self.moves: list[tuple[str, str]] = []
        self.git_acts: list[GitAct] = []
        self.stray_write: str | None = None
        self.hosts: dict[str, None] = {}
        self.unknown_host = False
        self.may_have_left_branch = False
        # bash runs a `$(...)` inside the value of any variable that arithmetic reads.
        self.read_as_numbers: set[str] = set()
        self.numbers: set[str] = set()
        self.not_numbers = {"_"}
        self._allowance = 40 * len(line) + 200_000
        # tree-sitter takes quadratic time to recover from errors, and kilobytes a pipeline stage.
        self.pieces_left_to_parse = 10_000
        self._mentions_approval: bool | None = None

    def give_up(self, why: str) -> None:
        self.opaque = self.opaque or why

    def spend(self, characters: int) -> None:
        """Keeps the work linear, however the line multiplies its own text."""
        self._allowance -= characters
        if self._allowance < 0:
            raise UnreadableError("it expands too far")

    @property
    def mentions_approval(self) -> bool:
        if self._mentions_approval is None:
            self._mentions_approval = mentions_approval(self.line)
        return self._mentions_approval

    def paths(self, target: Argument, state: State) -> list[str | None]:
        """Everywhere the word may lead. None is "not known"."""
        paths = [
            # A glob can match a name with `..` behind it, which tidying would hide.
            None if ".*/" in value or ".?/" in value else self.layout.join(directory, value)
            for directory in state.directories or (None,)
            for value in target.values
        ]
        self.spend(sum(len(path or "") for path in paths))
        return paths or [None]

    def write(
        self, target: Argument, state: State, record: bool = True, removes: bool = False
    ) -> bool:
        """Note a write, and say whether it surely stays in the work tree or the temp directory."""
        if target.value in _DEVICES:
            return True
        contained = not target.splits
        for path in self.paths(target, state):
            contained &= self.layout.zone(path) != ELSEWHERE
            if record and path is not None:
                name = self.layout.name(path)
                self.writes[name] = removes and self.writes.get(name, True)
            elif record and target.value and target.value.startswith("~"):
                self.writes[target.value] = False
        return contained

    def move(self, source: Argument, result: Argument, state: State) -> None:
        for directory in state.directories if source.value and result.value else ():
            old, new = (self.paths(end, state.moved([directory]))[0] for end in (source, result))
            if old and new:
                self.moves.append((self.layout.name(old), self.layout.name(new)))

    def git_act(self, kind: str, operands: list[str], state: State) -> None:
        for path in state.directories:
            self.git_acts.append(GitAct(kind, path and self.layout.name(path), tuple(operands)))

    def redirect_to(self, target: Argument, state: State) -> None:
        if not self.write(target, state) and self.stray_write is None:
            self.stray_write = target.text


def mentions_approval(text: str) -> bool:
    for noise in ("\\\n", "\\", "'", '"'):
        text = text.replace(noise, "")
    return "/scopegate approve" in " ".join(text.lower().split())
