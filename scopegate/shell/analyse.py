"""What a shell command line would run, write and reach."""

from scopegate.core import limits
from scopegate.core.command_line import CommandLine, Place
from scopegate.shell.call import READ_ONLY, Context
from scopegate.shell.findings import Findings
from scopegate.shell.flow import Flow
from scopegate.shell.lexer import Lexer
from scopegate.shell.state import BRANCH, Outcome, State, Values
from scopegate.shell.tokens import UnreadableError, Word


def check_size(line: str) -> None:
    if len(line.encode(errors="replace")) > limits.COMMAND_BYTES:
        fix = "Put long text in a file and name the file."
        raise limits.exceeded("A command", limits.COMMAND_BYTES, "bytes", fix)


def analyse(line: str, place: Place) -> CommandLine:
    """Raises only for a line over the size limit. What cannot be told comes back `opaque`."""
    check_size(line)
    findings = Findings(line, place)
    readable = line.encode(errors="replace").decode().replace("\0", "")
    if readable != line:
        findings.give_up("it holds a NUL or is not valid Unicode")
    try:
        _follow(readable, findings)
    except UnreadableError as error:
        findings.give_up(str(error))
    except RecursionError:
        findings.give_up("it is nested too deeply")
    if findings.read_as_numbers - (findings.numbers - findings.not_numbers):
        findings.give_up("its arithmetic reads a variable that may not be a number")
    if findings.opaque and "scopegate" in line:
        from scopegate.shell.programs import own

        findings.steps += own.glimpsed_steps(findings)
    inner, layout = _inner(readable), findings.layout
    if rest := _after_going_to_root(line.strip(), place):
        at_root: str | None = _inner(rest) or rest
    else:
        at_root = (inner or line.strip()) if layout.start == layout.root else None
    return CommandLine(
        line,
        tuple(findings.steps),
        findings.opaque,
        tuple(findings.writes),
        findings.stray_write,
        tuple(findings.hosts),
        findings.unknown_host,
        inner,
        tuple(filter(findings.writes.get, findings.writes)),
        tuple(findings.folders),
        tuple(layout.name(path) for path in findings.directories if path),
        tuple(findings.moves),
        tuple(findings.git_acts),
        at_root,
    )


def _follow(script: str, findings: Findings) -> Outcome:
    variables: dict[str, Values] = {
        "HOME": ("~",),
        "TMPDIR": (findings.layout.tmp,),
        BRANCH: (findings.place.branch or "",),
    }
    return Flow(findings, Context()).text(script, State([findings.layout.start], variables))


def _inner(line: str) -> str | None:
    if "scopegate" not in line:
        return None
    from scopegate.shell.programs import own

    return own.inner_command(line)


def _after_going_to_root(line: str, place: Place) -> str | None:
    """X, for `cd ROOT && X`."""
    head, _, rest = line.partition("&&")
    if not (rest and head.startswith("cd ")):
        return None
    findings = Findings(head, place)
    try:
        tokens = Lexer(line).read()
        succeeded, _ = _follow(head, findings)
    except (UnreadableError, RecursionError):
        return None
    # A later `&` would send the `cd` to the background too.
    plain = tokens[2:3] == ["&&"] and isinstance(tokens[1], Word) and "&" not in tokens
    only_reads = all(step.presets == READ_ONLY for step in findings.steps)
    harmless = only_reads and not (findings.opaque or findings.writes or findings.stray_write)
    arrives = succeeded.directories == (findings.layout.root,)
    return rest.strip() if plain and harmless and arrives else None
