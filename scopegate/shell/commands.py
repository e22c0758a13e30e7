"""Turn one simple command into steps, looking through whatever wraps it."""

from collections.abc import Callable
from contextlib import suppress

from scopegate.core.command_line import UNDO, WIDEN, Step
from scopegate.core.limits import NESTING
from scopegate.shell import powershell
from scopegate.shell.analysis import (
    READ_ONLY,
    Analysis,
    Context,
    ProgramCall,
    is_harmless,
    name_in,
    spelled_assignment,
)
from scopegate.shell.arguments import Argument, spelled, unknown
from scopegate.shell.lexer import KEYWORDS, UnreadableCommandError
from scopegate.shell.programs.network import note_proxy
from scopegate.shell.programs.own import command_to_run, widens_in_code
from scopegate.shell.programs.readers import reads_listed_files
from scopegate.shell.programs.registry import classify, commands_in_arguments
from scopegate.shell.readings import possible_words, readings_of, words_of
from scopegate.shell.state import BRANCH, ExitStates, ShellState
from scopegate.shell.wrappers import (
    RUNNING_A_FILE,
    SAME_SHELL,
    SHELLS,
    WRAPPERS,
    XARGS_INPUT,
    find_commands,
    launched,
    shell_script,
    unwrap,
)

_INHERITED = ("HOME", "TMPDIR", BRANCH)


class Commands:
    def __init__(
        self,
        analysis: Analysis,
        run_script: Callable[[Analysis, str, ShellState, Context, bool], None],
    ) -> None:
        self._analysis = analysis
        self._run_script = run_script

    def assign(
        self, assignments: list[Argument], state: ShellState, context: Context
    ) -> ShellState:
        """Return the state after assignments that have no command after them."""
        call = ProgramCall([Argument("=")], state, None, self._analysis)
        for index, assignment in enumerate(assignments):
            name, _, typed = assignment.text.partition("=")
            value = assignment.after(len(name) + 1)
            # A later assignment may read an earlier one, which was not yet known.
            certain = not name.endswith("+") and not (index and value.computed and "$" in typed)
            call.assign(name_in(assignment), value.stored if certain else ())
        self.require_pattern(assignments, context)
        return call.succeeded

    def require_pattern(self, assignments: list[Argument], context: Context) -> None:
        """Add a step for each assignment that is not harmless, so that a pattern must allow it."""
        for text in self._named(assignments):
            self._analysis.steps.append(Step(text, wrapped=context.wrapped))

    def _named(self, assignments: list[Argument]) -> tuple[str, ...]:
        named = [word for word in assignments if not is_harmless(name_in(word))]
        for word in named:
            note_proxy(word, self._analysis)
        return tuple(map(spelled_assignment, named))

    def run(
        self,
        assignments: list[Argument],
        words: list[Argument],
        state: ShellState,
        stdin: Argument | None,
        context: Context,
    ) -> ExitStates:
        """Add the steps of one simple command, and return the states after success and failure."""
        analysis = self._analysis
        analysis.spend(len(spelled(words)) + sum(map(len, context.variables)), len(words) // 2)
        if context.depth > NESTING:
            raise UnreadableCommandError("it is nested too deeply")
        words = [analysis.program(words[0]), *words[1:]]
        call = ProgramCall(words, state, stdin, analysis)
        analysis.directories.update(dict.fromkeys(state.directories))
        if call.name == "read":
            assignments = [word for word in assignments if name_in(word) != "IFS"]
        for name in map(name_in, assignments):
            analysis.not_numbers[name] += 1
            call.state = call.succeeded = call.failed = call.state.assigned(name, ())
        context = context.deeper(self._named(assignments))
        first = len(analysis.steps)
        try:
            transparent = self._look_inside(call, context)
        except UnreadableCommandError as error:
            analysis.give_up(str(error))
            transparent = False
        readings = [spelled([Argument(call.program), *call.arguments])]
        readings += self._readings([call.program, *self._script_names(call.name, state)], words[1:])
        if assignments:
            readings.append(spelled([*assignments, *words]))
        if "/" in words[0].text:
            readings.append(spelled(words))
        if not transparent:
            self._add_step(call, context, readings, first)
        elif len(analysis.steps) == first:
            text = " ".join([*context.variables, spelled(words)])
            analysis.steps.append(Step(text, tuple(readings), free=not context.variables))
        else:
            step = analysis.steps[first]
            analysis.steps[first] = step._replace(
                readings=_distinct(step.text, [*step.readings, *readings])
            )
        return call.succeeded, call.failed

    def glimpse(self, script: str, state: ShellState, context: Context) -> None:
        """Add the steps that show in a PowerShell or cmd script. Its writes cannot be told."""
        found = self._analysis
        found.give_up(powershell.UNREADABLE)
        found.spend(len(script))
        before = found.writes, found.folders, found.moves, found.stray_write
        found.writes, found.folders, found.moves = {}, [], []
        try:
            for words in powershell.visible_commands(script):
                if words[0] in powershell.READING_CMDLETS:
                    found.steps.append(Step(" ".join(words), presets=READ_ONLY))
                    continue
                succeeded, _ = self.run([], list(map(Argument, words)), state, None, context)
                if words[0] == "cd":
                    is_lost = powershell.names_a_drive(words[-1]) or "$" in words[-1]
                    state = state.merged(state.moved([None]) if is_lost else succeeded)
        finally:
            found.writes, found.folders, found.moves, found.stray_write = before

    def _look_inside(self, call: ProgramCall, context: Context) -> bool:
        """Add the steps that this command runs, and say whether they stand in for it."""
        program, plain_name = call.program, call.name == call.program
        if program in WRAPPERS:
            return self._wrapper(call, context) and plain_name
        if program in SHELLS:
            return self._shell(call, context) and plain_name
        if program == "scopegate":
            words = command_to_run(call.arguments)
            if words:
                self.run([], words, call.state, call.stdin, context.deeper(wrapped=True))
            return bool(words) and plain_name
        if (script := powershell.inline_script(program, call.arguments, call.stdin)) is not None:
            self.glimpse(script, call.state, context)
        elif program == "find":
            for words, moves in find_commands(call.arguments):
                self.run(
                    [], words, call.state.moved([None]) if moves else call.state, None, context
                )
        elif call.name == "eval":
            self._analysis.give_up("it uses eval")
            self._run_script(self._analysis, spelled(call.arguments), call.state, context, False)
        elif call.name == "trap" and len(call.arguments) > 1:
            self._trap(call, context)
        return False

    def _wrapper(self, call: ProgramCall, context: Context) -> bool:
        wrapped = unwrap(call.program, call.arguments)
        if wrapped is None:
            return False
        if call.program == "xargs" and reads_listed_files(call, wrapped.words):
            wrapped.words[-1] = unknown(XARGS_INPUT, known_start="./")
        if wrapped.words[0].text in KEYWORDS:
            raise UnreadableCommandError("it does not parse")
        state = call.state
        if wrapped.directory:
            state = state.moved(self._analysis.paths(wrapped.directory, state))
        stdin = None if call.program == "xargs" else call.stdin
        succeeded, failed = self.run(wrapped.assignments, wrapped.words, state, stdin, context)
        if call.program in SAME_SHELL:
            # The builtin may change the shell. A program of that name leaves it as it was.
            call.succeeded = call.failed = state.merged(succeeded).merged(failed)
        return True

    def _shell(self, call: ProgramCall, context: Context) -> bool:
        source, script, plain = shell_script(call.arguments)
        if source in ("none", "file"):
            return False
        script = call.stdin if source == "stdin" else script
        if script is None or script.value is None or script.glob:
            raise UnreadableCommandError("what a shell runs is computed")
        if not plain:
            self._analysis.give_up("a shell has options that change how it reads")
        variables = call.state.variables
        inherited = {name: variables[name] for name in _INHERITED if name in variables}
        state = ShellState(call.state.directories, inherited)
        self._run_script(
            self._analysis, script.value, state, context, call.program in ("sh", "dash", "ash")
        )
        # A script on standard input can read ahead in itself, so the shell stays a step.
        return source == "-c"

    def _trap(self, call: ProgramCall, context: Context) -> None:
        script = call.arguments[call.arguments[0].value == "--"].value
        if script is None:
            raise UnreadableCommandError("what a trap runs is computed")
        if script != "-":
            self._run_script(self._analysis, script, ShellState([None], {}), context, False)

    def _add_step(
        self, call: ProgramCall, context: Context, readings: list[str], position: int
    ) -> None:
        steps = self._analysis.steps
        presets = classify(call)
        if words := launched(call.program, call.arguments):
            first = len(steps)
            self.run([], words, call.state, call.stdin, context)
            inside = steps[first:]
            del steps[first:]
        else:
            commands = commands_in_arguments(call)
            inside = [step for each in commands for step in self._spelled(each, call, context)]
        for step in inside:
            readings += [step.text, *step.readings]
            if call.person_only in (None, WIDEN):  # a yes to `widen` must cover no other act
                call.person_only = step.person_only or call.person_only
        if not call.person_only and widens_in_code(call):
            call.person_only = WIDEN
        if call.name != call.program or context.variables:
            presets, call.free = (), False
        text = " ".join([*context.variables, call.name, *[a.text for a in call.arguments]])
        others = _distinct(text, readings + call.readings)
        if call.free and UNDO in call.readings:  # so that no entry can match a file's name
            text, others = UNDO, ()
        step = Step(
            text, others, presets, call.free, context.wrapped, call.person_only, call.program
        )
        steps.insert(position, step)

    def _spelled(
        self, command: list[Argument] | str, call: ProgramCall, context: Context
    ) -> list[Step]:
        """Return the steps of a command that is spelled out in another program's arguments.

        Its writes and hosts don't count: it may be mere text, or run on another machine.
        """
        if isinstance(command, str):
            aside = self._analysis.aside(command)
            with suppress(UnreadableCommandError):
                self._run_script(aside, command, call.state, context, False)
            self._analysis.spend()
            return aside.steps
        path = words_of(command[:1])[0]
        folder, _, program = path.rpartition("/")
        # Any other path that ends in `rm` is more likely a file than the program.
        names = [path, program] if path.startswith("/") or folder.endswith("bin") else [path]
        if path.startswith("./") or call.program in RUNNING_A_FILE:
            names += self._script_names(path if folder else f"./{path}", call.state)
        text, *readings = self._readings(names, command[1:])
        act = None
        if "scopegate" in names and command[1:] and command[1].value:
            inner = ProgramCall(command, call.state, None, self._analysis.aside(text))
            classify(inner)
            act = inner.person_only
        return [Step(text, tuple(readings), person_only=act)]

    def _script_names(self, path: str, state: ShellState) -> list[str]:
        """Return the names, from the root, that an entry could give this file of the repository."""
        if "/" not in path:
            return []
        places, files = self._analysis.places, self._analysis.paths(Argument(path), state)
        names = filter(None, (file and places.relative(file) for file in files))
        return [start + name for name in names for start in ("./", "")]

    def _readings(self, programs: list[str], arguments: list[Argument]) -> list[str]:
        readings = []
        for words in possible_words(arguments):
            for program in dict.fromkeys(programs):
                found = readings_of(program, words)
                self._analysis.spend(sum(map(len, found)), len(found) * (len(words) // 4 + 3))
                readings += found
        return readings


def _distinct(text: str, readings: list[str]) -> tuple[str, ...]:
    return tuple(reading for reading in dict.fromkeys(readings) if reading != text)
