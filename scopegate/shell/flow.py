"""Follow a script's control flow, so that each command is judged where it may run."""

from collections.abc import Sequence

from scopegate.core.limits import NESTING
from scopegate.shell.analysis import Analysis, Call, Context, is_number
from scopegate.shell.arguments import Argument
from scopegate.shell.commands import Commands
from scopegate.shell.expand import Expander, apply_redirects
from scopegate.shell.lexer import (
    ARRAY,
    KEYWORDS,
    Item,
    Lexer,
    Token,
    UnreadableError,
    Word,
    is_name,
)
from scopegate.shell.parser import Statement, parse
from scopegate.shell.state import BRANCH, MOST_VALUES, VAGUE, Outcome, ShellState

_DECLARATIONS = ("export", "declare", "typeset", "local", "readonly")


class Flow:
    def __init__(self, analysis: Analysis, context: Context) -> None:
        self._analysis = analysis
        self._context = context
        self._commands = Commands(analysis, _inner_script)

    def text(self, script: str, state: ShellState, posix: bool = False) -> Outcome:
        self._analysis.spend(len(script))
        lexer = Lexer(script)
        try:
            lexer.read()
        except UnreadableError as error:
            self._analysis.give_up(str(error))
        if posix and lexer.needs_bash:
            self._analysis.give_up("it gives bash syntax to sh")
        return self._tokens(lexer.tokens, state)

    def _tokens(self, tokens: Sequence[Token], state: ShellState) -> Outcome:
        if self._context.depth > NESTING:
            raise UnreadableError("it is nested too deeply")
        try:
            script = parse(tokens)
        except UnreadableError as error:
            self._analysis.give_up(str(error))
            script = _loose_commands(tokens)
        return self._run(script, state)

    def _expander(self, state: ShellState) -> Expander:
        def visit(tokens: Sequence[Token]) -> None:
            Flow(self._analysis, self._context.deeper())._tokens(tokens, state)

        return Expander(state, self._analysis, visit)

    def _run(self, statement: Statement, state: ShellState) -> Outcome:
        kind, children = statement.kind, statement.children
        if kind == "simple":
            return self._simple(statement.items, state)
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
            outcomes = [self._run(link.children[0], state) for link in children]
            # zsh runs the last command of a pipeline in the shell itself.
            return _both(state.merged(_either(outcomes[-1])))
        if kind == "if":
            return _both(self._if(children, state))
        return _both(self._repeated(statement, state))

    def _list(self, links: Sequence[Statement], state: ShellState) -> Outcome:
        succeeded, failed = self._run(links[0].children[0], state)
        for link in links[1:]:
            if link.kind == "&&":
                succeeded, also_failed = self._run(link.children[0], succeeded)
                failed = failed.merged(also_failed)
            else:
                also_succeeded, failed = self._run(link.children[0], failed)
                succeeded = succeeded.merged(also_succeeded)
        return succeeded, failed

    def _if(self, halves: Sequence[Statement], state: ShellState) -> ShellState:
        after = state.moved(())
        for condition, body in zip(halves[::2], halves[1::2], strict=True):
            succeeded, state = self._run(condition, state)
            after = after.merged(_either(self._run(body, succeeded)))
        return after.merged(state)

    def _repeated(self, statement: Statement, state: ShellState) -> ShellState:
        """A loop or a case: any body may run after any other, or not at all."""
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
                raise UnreadableError("it does not parse")
            expander.single(head[0])
            return ShellState(state.directories, state.variables | _numbers(expander.state))
        listed = [argument for word in head[1:] for argument in expander.arguments(word)]
        values = [v + VAGUE * (a.glob or a.vague) for a in listed for v in a.values]
        if not all(argument.values for argument in listed):
            values = []
        elif len(values) > MOST_VALUES:
            values = ["0"] if all(map(is_number, values)) else []
        call = Call([Argument("for")], state, None, self._analysis)
        call.assign(name, tuple(values))
        self._commands.require_pattern([Argument(name + "=")], self._context)
        return call.succeeded

    def _simple(self, items: Sequence[Item], state: ShellState) -> Outcome:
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
            if keyword == "[[" or (keyword in _DECLARATIONS and word.assigns):
                arguments.append(expander.single(word))
                continue
            if word.parts[-1].kind == ARRAY or (word is name and "[" in word.text[1:]):
                self._analysis.give_up("an array is not plain")
            arguments += expander.arguments(word)
        stdin = apply_redirects(items, expander, self._analysis)
        state = expander.state
        if name and name.is_arithmetic:
            return _both(state)
        if not arguments:
            return _both(self._commands.assign(assignments, state, self._context))
        succeeded, failed = self._commands.run(assignments, arguments, state, stdin, self._context)
        # A redirect that fails keeps the command from running.
        return succeeded, failed.merged(state) if len(words) < len(items) else failed


def _inner_script(
    analysis: Analysis, script: str, state: ShellState, context: Context, posix: bool
) -> None:
    """Not a method: that would make a cycle for each line, and the CLI collects no garbage."""
    Flow(analysis, context).text(script, state, posix)


def _loose_commands(tokens: Sequence[Token]) -> Statement:
    """What can still be seen of a script that does not parse."""
    runs: list[list[Item]] = [[]]
    for token in tokens:
        if isinstance(token, str):
            runs.append([])
        elif runs[-1] or not (isinstance(token, Word) and token.bare in KEYWORDS):
            runs[-1].append(token)
    return Statement("sequence", [Statement("simple", items=run) for run in runs if run])


def _without_what_changes(loop: Statement, state: ShellState) -> ShellState:
    """A second round starts from what the first one left."""
    named = {word.text.partition("=")[0].removesuffix("+") for word in loop.words()}
    if named & {"checkout", "switch"}:
        named.add(BRANCH)
    kept = {name: values for name, values in state.variables.items() if name not in named}
    return ShellState((None,) if named & {"cd", "pushd", "popd"} else state.directories, kept)


def _numbers(state: ShellState) -> dict[str, tuple[str, ...]]:
    return {name: values for name, values in state.variables.items() if values == ("0",)}


def _either(outcome: Outcome) -> ShellState:
    return outcome[0].merged(outcome[1])


def _both(state: ShellState) -> Outcome:
    return state, state
