"""Work out what a shell command line would run, write and reach."""

from scopegate.core import limits
from scopegate.core.command_line import CommandLine, Place
from scopegate.core.shells import BASH
from scopegate.shell.analysis import READ_ONLY, Analysis, Context
from scopegate.shell.flow import Flow
from scopegate.shell.lexer import Lexer, UnreadableCommandError, Word
from scopegate.shell.powershell import is_plain
from scopegate.shell.programs import own
from scopegate.shell.state import BRANCH, ExitStates, ShellState, Values


def check_size(line: str) -> None:
    """Raise if the line is over the size limit for a command."""
    if len(line.encode(errors="replace")) > limits.COMMAND_BYTES:
        fix = "Put long text in a file and name the file."
        raise limits.exceeded("A command", limits.COMMAND_BYTES, "bytes", fix)


def analyse(line: str, place: Place) -> CommandLine:
    """Return the commands that the line would run, with its writes and the hosts it contacts.

    It raises only for a line over the size limit. A line that cannot be fully analysed comes back
    with the reason in `opaque`.
    """
    check_size(line)
    analysis = Analysis(line, place)
    readable = line.encode(errors="replace").decode().replace("\0", "")
    if readable != line:
        analysis.give_up("it holds a NUL or is not valid Unicode")
    as_bash = place.shell == BASH or is_plain(line)
    try:
        if as_bash:
            _follow(readable, analysis)
        else:
            Flow(analysis, Context()).glimpse(readable, ShellState([analysis.places.start], {}))
    except UnreadableCommandError as error:
        analysis.give_up(str(error))
    except RecursionError:
        analysis.give_up("it is nested too deeply")
    analysis.check_variables()
    if analysis.opaque and "scopegate" in line.lower():
        analysis.steps += own.glimpsed_steps(analysis)
    inner, layout = own.inner_command(readable) if as_bash else None, analysis.places
    if as_bash and (rest := _after_going_to_root(line.strip(), place)):
        at_root: str | None = own.inner_command(rest) or rest
    else:
        at_root = (inner or line.strip()) if layout.start == layout.root else None
    return CommandLine(
        line,
        tuple(analysis.steps),
        analysis.opaque,
        tuple(analysis.writes),
        analysis.stray_write,
        tuple(analysis.hosts),
        analysis.unknown_host,
        inner,
        tuple(filter(analysis.writes.get, analysis.writes)),
        tuple(analysis.folders),
        tuple(layout.name(path) for path in analysis.directories if path),
        tuple(analysis.moves),
        tuple(analysis.git_acts),
        at_root,
        tuple(analysis.found_folders),
        tuple(analysis.git_calls),
        sending=tuple(analysis.sending),
        posts=tuple(analysis.posts),
    )


def _follow(script: str, analysis: Analysis) -> ExitStates:
    variables: dict[str, Values] = {
        "HOME": ("~",),
        "TMPDIR": (analysis.places.tmp,),
        BRANCH: (analysis.place.branch or "",),
    }
    return Flow(analysis, Context()).text(script, ShellState([analysis.places.start], variables))


def _after_going_to_root(line: str, place: Place) -> str | None:
    """Return X if the line is `cd ROOT && X`, where ROOT is the repository's root."""
    head, _, rest = line.partition("&&")
    if not (rest and head.startswith("cd ")):
        return None
    analysis = Analysis(head, place)
    try:
        tokens = Lexer(line).read()
        succeeded, _ = _follow(head, analysis)
    except (UnreadableCommandError, RecursionError):
        return None
    # A later `&` would send the `cd` to the background too.
    plain = tokens[2:3] == ["&&"] and isinstance(tokens[1], Word) and "&" not in tokens
    only_reads = all(step.presets == READ_ONLY for step in analysis.steps)
    harmless = only_reads and not (analysis.opaque or analysis.writes or analysis.stray_write)
    arrives = succeeded.directories == (analysis.places.root,)
    return rest.strip() if plain and harmless and arrives else None
