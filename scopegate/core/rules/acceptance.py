"""Did each acceptance command run, and pass?"""

from collections.abc import Iterator

from scopegate.core.case import Case
from scopegate.core.report import Finding
from scopegate.core.run import Command, Run


def judge(case: Case) -> Iterator[Finding]:
    if not case.runs:
        return
    for contract in case.contracts:
        source = contract.source("acceptance_criteria")
        found = outcomes(contract.acceptance_criteria, case.runs)
        # A change's own log can claim any time, so it cannot outdate a failure in the caller's.
        given = outcomes(contract.acceptance_criteria, tuple(r for r in case.runs if r.from_caller))
        for line, outcome in (found | {line: code for line, code in given.items() if code}).items():
            if outcome is None:
                message = "The log has no result for this exact line."
                yield Finding("acceptance_missing", line, "block", message, source)
            elif outcome != 0:
                message = f"Its last run exited with {outcome}."
                yield Finding("acceptance_failed", line, "block", message, source)


def outcomes(criteria: tuple[str, ...], runs: tuple[Run, ...]) -> dict[str, int | None]:
    """Each line's last exit code. Where a log keeps no results, having run counts as 0."""
    found: dict[str, int | None] = dict.fromkeys(criteria)
    last: dict[str, Command] = {}
    for run in runs if criteria else ():
        for command in run.commands:
            line = command.line.inner or command.line.text.strip()
            if command.denied or line not in found:
                continue
            if not run.has_results:
                found[line] = 0
            elif line not in last or _finished(command) >= _finished(last[line]):
                last[line] = command
    for line, command in last.items():
        if command.exit_code is not None:
            found[line] = command.exit_code
    return found


def _finished(command: Command) -> float:
    return max(command.at, command.result_at)
