"""What a shell command line would run, write and reach."""

from scopegate.core import limits
from scopegate.core.command_line import CommandLine, Place
from scopegate.shell.call import Context
from scopegate.shell.findings import Findings
from scopegate.shell.flow import Flow
from scopegate.shell.state import BRANCH, State, Values
from scopegate.shell.tokens import UnreadableError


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
    variables: dict[str, Values] = {
        "HOME": ("~",),
        "TMPDIR": (findings.layout.tmp,),
        BRANCH: (place.branch or "",),
    }
    try:
        Flow(findings, Context()).text(readable, State([findings.layout.start], variables))
    except UnreadableError as error:
        findings.give_up(str(error))
    except RecursionError:
        findings.give_up("it is nested too deeply")
    if findings.read_as_numbers - (findings.numbers - findings.not_numbers):
        findings.give_up("its arithmetic reads a variable that may not be a number")
    inner = None
    if "scopegate" in line:
        from scopegate.shell.programs import own

        inner = own.inner_command(readable)
        if findings.opaque:
            findings.steps += own.glimpsed_steps(findings)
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
    )
