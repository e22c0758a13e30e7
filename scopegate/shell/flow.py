"""Follow a script's control flow, so that each command is judged where it may run."""

import re
from collections.abc import Sequence
from itertools import dropwhile, pairwise

from scopegate.core.command_line import Step
from scopegate.core.limits import COMMAND_PIECES, NESTING
from scopegate.shell.analysis import Analysis, Context, ProgramCall, are_numbers, name_in
from scopegate.shell.arguments import Argument, unknown
from scopegate.shell.commands import Commands
from scopegate.shell.expand import NUMBER, Expander, apply_redirects, is_line_number, numbers_lines
from scopegate.shell.lexer import (
    ARRAY,
    KEYWORDS,
    Item,
    Lexer,
    Redirect,
    Token,
    UnreadableCommandError,
    Word,
    is_name,
)
from scopegate.shell.parser import Statement, parse
from scopegate.shell.programs.builtins import DECLARATIONS
from scopegate.shell.state import BRANCH, MOST_VALUES, ExitStates, ShellState, Values

# What these print or do is taken as known, so no function may stand in for one.
_RELIED_ON = "cat cd cut date echo exit git grep head mktemp nproc pwd read seq tail wc"
_STATEMENT_PIECES = 10
_MOVES_ARGUMENTS = r"\$\{?[@*]|^(shift|set)$"


class Flow:
    def __init__(self, analysis: Analysis, context: Context) -> None:
        self._analysis = analysis
        self._context = context
        self._commands = Commands(analysis, _inner_script)

    def text(self, script: str, state: ShellState, posix: bool = False) -> ExitStates:
        """Analyse a script's text, and return the shell's states after success and failure.

        `posix` says that a plain `sh` runs it, which would misread bash's own syntax.
        """
        self._analysis.spend(len(script))
        lexer = Lexer(script)
        try:
            lexer.read()
        except UnreadableCommandError as error:
            self._analysis.give_up(str(error))
        # Once the lexer has stopped for length, nothing is left for the rest.
        self._analysis.spend(pieces=lexer.pieces * (1 + (lexer.pieces > COMMAND_PIECES)))
        if posix and lexer.needs_bash:
            self._analysis.give_up("it gives bash syntax to sh")
        return self._tokens(lexer.tokens, state)

    def glimpse(self, script: str, state: ShellState) -> None:
        """Add the steps that show in a PowerShell or cmd script."""
        self._commands.glimpse(script, state, self._context)

    def _tokens(self, tokens: Sequence[Token], state: ShellState) -> ExitStates:
        if self._context.depth > NESTING:
            raise UnreadableCommandError("it is nested too deeply")
        try:
            script = parse(tokens)
        except UnreadableCommandError as error:
            self._analysis.give_up(str(error))
            script = _loose_commands(tokens)
        return self._run(script, state)

    def _expander(self, state: ShellState) -> Expander:
        def visit(tokens: Sequence[Token]) -> None:
            Flow(self._analysis, self._context.deeper())._tokens(tokens, state)

        return Expander(state, self._analysis, visit)

    def _run(
        self, statement: Statement, state: ShellState, piped: Argument | None = None
    ) -> ExitStates:
        self._analysis.spend(pieces=_STATEMENT_PIECES)
        kind, children = statement.kind, statement.children
        if kind == "simple":
            return self._simple(statement.items, state, piped)
        if kind == "sequence":
            outcome = state, state
            for child in children:
                outcome = self._run(child, _either(outcome))
            return outcome
        if kind == "list":
            return self._list(children, state)
        if kind == "not":
            outcome = self._run(children[0], state)
            return _both(_either(outcome))
        if kind == "redirected":
            apply_redirects(statement.items, self._expander(state), self._analysis)
            succeeded, failed = self._run(children[0], state)
            return succeeded, failed.merged(state) if statement.items else failed
        if kind == "subshell":
            self._run(children[0], state)
            return _both(state)
        if kind == "pipeline":
            stages = [link.children[0] for link in children]
            outcome = self._run(stages[0], state)
            for before, after in pairwise(stages):
                outcome = self._run(after, state, _printed(before))
                if numbers_lines(before.items) and (name := _first_field(after)):
                    self._analysis.line_numbers[name] += 1
            # zsh runs the last command of a pipeline in the shell itself.
            return _both(state.merged(_either(outcome)))
        if kind == "if":
            return _both(self._if(children, state))
        if kind == "function":
            self._define(statement)
            return _both(state)
        return _both(self._repeated(statement, state))

    def _define(self, function: Statement) -> None:
        """Record a function's definition, and judge its body.

        The body is judged here, as a trap may call it, and again at each call.
        """
        name, body = next(function.words()).text, function.children[0]
        if name in _RELIED_ON.split() or name in self._analysis.functions:
            self._analysis.give_up("it redefines a command")
        self._analysis.functions[name] = body
        self._analysis.steps.append(Step(f"function {name}", wrapped=self._context.wrapped))
        self._run(body, ShellState([None], {}))

    def _call(self, body: Statement, arguments: list[Argument], state: ShellState) -> ShellState:
        if arguments and any(
            re.search(_MOVES_ARGUMENTS, word.text) for word in body.words(in_subshells=True)
        ):
            self._analysis.give_up("a function passes on its arguments")
        self._analysis.spend(sum(len(word.text) + 1 for word in body.words(in_subshells=True)))
        inside = state
        for number in range(1, 10):
            known = number <= len(arguments) and not any(a.splits for a in arguments[:number])
            inside = inside.assigned(str(number), arguments[number - 1].stored if known else ())
        steps, first = self._analysis.steps, len(self._analysis.steps)
        self._analysis.spend(first)
        Flow(self._analysis, self._context.deeper())._run(body, inside)
        earlier = set(steps[:first])
        steps[first:] = [step for step in steps[first:] if step not in earlier]
        return _without_what_changes(body, state)

    def _list(self, links: Sequence[Statement], state: ShellState) -> ExitStates:
        succeeded, failed = self._run(links[0].children[0], state)
        for link in links[1:]:
            if link.kind == "&&":
                succeeded, also_failed = self._run(link.children[0], succeeded)
                failed = failed.merged(also_failed)
            else:
                also_succeeded, failed = self._branch(link.children[0], failed)
                succeeded = succeeded.merged(also_succeeded)
        return succeeded, failed

    def _branch(self, statement: Statement, state: ShellState) -> ExitStates:
        """Follow what may not run. If it exits, what it unstaged is still staged for the rest."""
        start = len(self._analysis.sending)
        outcome = self._run(statement, state)
        if not _either(outcome).directories:
            self._analysis.forget_sending(start)
        return outcome

    def _if(self, halves: Sequence[Statement], state: ShellState) -> ShellState:
        after = state.moved(())
        for condition, body in zip(halves[::2], halves[1::2], strict=True):
            succeeded, state = self._run(condition, state)
            after = after.merged(_either(self._branch(body, succeeded)))
        return after.merged(state)

    def _repeated(self, statement: Statement, state: ShellState) -> ShellState:
        """Follow a loop or a `case`, in which any body may run after any other, or not at all."""
        expander = self._expander(state)
        head = [item for item in statement.items if isinstance(item, Word)]
        if statement.kind == "case":
            for word in head:
                expander.single(word)
        else:
            state = _without_what_changes(statement, state)
        inside = state
        if statement.kind == "for":
            inside = self._loop_variable(head, expander, state)
        for body in statement.children:
            inside = inside.merged(_either(self._run(body, inside)))
        return state.merged(inside)

    def _loop_variable(self, head: list[Word], expander: Expander, state: ShellState) -> ShellState:
        name = head[0].bare if head else None
        if name is None or not is_name(name):
            if len(head) != 1 or not head[0].is_arithmetic:
                raise UnreadableCommandError("it does not parse")
            expander.single(head[0])
            return ShellState(state.directories, state.variables | _numbers(expander.state))
        listed = [argument for word in head[1:] for argument in expander.arguments(word)]
        values = [value for argument in listed for value in argument.stored]
        if not all(argument.values for argument in listed):
            values = []
        elif len(values) > MOST_VALUES:
            values = ["0"] if are_numbers(values) else []
        call = ProgramCall([Argument("for")], state, None, self._analysis)
        call.assign(name, tuple(values))
        self._commands.require_pattern([Argument(name + "=")], self._context)
        return call.succeeded

    def _simple(
        self, items: Sequence[Item], state: ShellState, piped: Argument | None
    ) -> ExitStates:
        expander = self._expander(state)
        words = [item for item in items if isinstance(item, Word)]
        count = next((n for n, word in enumerate(words) if not word.assigns), len(words))
        name = words[count] if count < len(words) else None
        keyword = name.bare if name else None
        if keyword in KEYWORDS and (keyword != "[[" or name is not items[0]):
            self._analysis.give_up("it does not parse")
        assignments = [expander.single(word) for word in words[:count]]
        arguments: list[Argument] = []
        for word in words[count:]:
            if keyword == "[[" or (keyword in DECLARATIONS and word.assigns):
                arguments.append(expander.single(word))
                continue
            if word.parts[-1].kind == ARRAY or (word is name and "[" in word.text[1:]):
                self._analysis.give_up("an array is not plain")
            arguments += expander.arguments(word)
        stdin = apply_redirects(items, expander, self._analysis) or piped
        state = expander.state
        if name and name.is_arithmetic:
            return _both(state)
        if not arguments:
            self._analysis.line_numbers.update(
                str(w.assigns) for w in words[:count] if is_line_number(w)
            )
            return _both(self._commands.assign(assignments, state, self._context))
        succeeded, failed = self._commands.run(assignments, arguments, state, stdin, self._context)
        # `time` is the one wrapper that can run a function.
        called = list(dropwhile(lambda word: word.value in ("time", "-p"), arguments))
        if called and (body := self._analysis.functions.get(called[0].value or "")):
            return _both(self._call(body, called[1:], state).merged(succeeded))
        # A redirect that fails keeps the command from running.
        return succeeded, failed.merged(state) if len(words) < len(items) else failed


def _inner_script(
    analysis: Analysis, script: str, state: ShellState, context: Context, posix: bool
) -> None:
    """Analyse a script that a command runs, as `bash -c` does.

    It is not a method: that would make a cycle for each line, and the CLI collects no garbage.
    """
    Flow(analysis, context).text(script, state, posix)


def _loose_commands(tokens: Sequence[Token]) -> Statement:
    """Return the simple commands that can still be seen in a script that does not parse."""
    runs: list[list[Item]] = [[]]
    for token in tokens:
        if isinstance(token, str):
            runs.append([])
        elif runs[-1] or not (isinstance(token, Word) and token.bare in KEYWORDS):
            runs[-1].append(token)
    return Statement("sequence", [Statement("simple", items=run) for run in runs if run])


def _without_what_changes(loop: Statement, state: ShellState) -> ShellState:
    """Return the state less the variables and directory that a loop or function may change.

    A loop's second round starts from what the first one left.
    """
    named = {name_in(word) for word in loop.words()}
    if named & {"checkout", "switch"}:
        named.add(BRANCH)
    kept = {name: values for name, values in state.variables.items() if name not in named}
    return ShellState((None,) if named & {"cd", "pushd", "popd"} else state.directories, kept)


def _printed(stage: Statement) -> Argument | None:
    """Return the text that an `echo`, a `printf` or a `cat` of a heredoc is seen to print.

    Shells differ on escapes, so the argument's value stays unknown.
    """
    program, *words = [item.text for item in stage.items if isinstance(item, Word)] or [""]
    if program in ("echo", "printf"):
        shown = dropwhile(lambda word: word.startswith(("-", "%")), words)
        return unknown((" " if program == "echo" else "\n").join(shown).replace(r"\n", "\n"))
    texts = [item for item in stage.items if isinstance(item, Redirect) and "<<" in item.operator]
    return unknown(texts[-1].target.text) if program == "cat" and texts else None


def _first_field(stage: Statement) -> str | None:
    """Return N if the statement is `while IFS=: read -r N rest; do ...; done`."""
    if stage.kind != "redirected" or stage.items or stage.children[0].kind != "loop":
        return None
    condition = stage.children[0].children[0].children[0]
    texts = [str(isinstance(item, Word) and item.bare) for item in condition.items]
    found = re.fullmatch(r"IFS=: read (?:-r )?(\w+)(?: \w+)+", " ".join(texts))
    return found[1] if found and all(isinstance(item, Word) for item in condition.items) else None


def _numbers(state: ShellState) -> dict[str, Values]:
    return {name: values for name, values in state.variables.items() if values == NUMBER}


def _either(outcome: ExitStates) -> ShellState:
    return outcome[0].merged(outcome[1])


def _both(state: ShellState) -> ExitStates:
    return state, state
