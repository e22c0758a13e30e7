"""The rule that each acceptance command ran, and passed, on the change as it stands."""

from collections.abc import Container, Iterable, Iterator

from scopegate.core.case import Case
from scopegate.core.change import ABSENT, Change
from scopegate.core.digest import digest
from scopegate.core.finding import Finding
from scopegate.core.run import Command, Run


def judge_acceptance(case: Case) -> Iterator[Finding]:
    """Yield a finding for each acceptance command whose result is missing, failed or stale."""
    if not case.has_log:
        return
    for contract in case.contracts:
        criteria, source = contract.acceptance_criteria, contract.source("acceptance_criteria")
        found = _last_results(criteria, case.runs)
        # A change's own log can claim any time, so it cannot outdate a failure in the caller's.
        given = _last_results(criteria, [run for run in case.runs if run.from_caller])
        found |= {line: result for line, result in given.items() if result.exit_code}
        for line in dict.fromkeys(criteria):
            if line not in found:
                message = "The log has no result for this exact line, run at the repository's root."
                yield Finding("acceptance_missing", subject=line, message=message, source=source)
            elif found[line].exit_code:
                message = f"Its last run exited with {found[line].exit_code}."
                yield Finding("acceptance_failed", subject=line, message=message, source=source)
            elif _is_stale(found[line], case):
                yield Finding(
                    "acceptance_stale",
                    subject=line,
                    message="It passed before an edit, or beside edits that were not committed.",
                    source=source,
                    approvable=True,
                )


def outcomes(criteria: tuple[str, ...], runs: tuple[Run, ...]) -> dict[str, int | None]:
    """Return each acceptance command's last exit code, or None if it has no result."""
    found = _last_results(criteria, runs)
    return {line: found[line].exit_code if line in found else None for line in criteria}


def change_digest(changes: Iterable[Change], without: Container[str] = ()) -> str:
    """Return a digest of what the change leaves at each path.

    Logs store it, so this format never changes.
    """
    left: dict[str, tuple[str, str] | None] = {}  # None: removed
    for change in changes:
        if change.old_path is not None:
            left.setdefault(change.old_path, None)
        if change.new_mode == ABSENT:
            left[change.path] = None
        else:
            left[change.path] = (change.new_mode, change.new_id)
    return digest({path: entry for path, entry in left.items() if path not in without})


def _last_results(criteria: tuple[str, ...], runs: Iterable[Run]) -> dict[str, Command]:
    """Return the last result of each acceptance command.

    Within a run that is the one furthest down. Between runs it is the latest by the clock.
    """
    found: dict[str, Command] = {}
    wanted = set(criteria)
    if not wanted:
        return found
    for run in runs:
        last: dict[str, Command] = {}
        for command in run.commands:
            line = command.line
            if command.denied or line.at_root is None:
                continue
            # A criterion may itself start by going to the root.
            for text in wanted & {line.at_root, line.text.strip()}:
                if not run.has_results:  # having run counts as a pass, older than any result
                    last[text] = command._replace(exit_code=0)
                elif command.exit_code is not None:
                    last[text] = command
        for text, command in last.items():
            if text not in found or _finished(command) >= _finished(found[text]):
                found[text] = command
    return found


def _finished(command: Command) -> float:
    return max(command.at, command.result_at)


def _is_stale(result: Command, case: Case) -> bool:
    """Return whether the change has been edited since this result. If unknown, it has not."""
    known = case.change_digests and result.change_digests
    return bool(known) and case.change_digests.isdisjoint(result.change_digests)
