"""`approvals_required`: what the change does that needs a person's sign-off."""

from collections.abc import Callable, Iterator

from scopegate.core.case import Case
from scopegate.core.change import ABSENT, EXECUTABLE, SUBMODULE, SYMLINK, Change
from scopegate.core.contract import Contract, SignOff
from scopegate.core.errors import Source
from scopegate.core.finding import Finding
from scopegate.core.policies import changes_under
from scopegate.core.rules.commands import restricting_entry

_BY_KIND_OF_CHANGE: dict[str, Callable[[Change], bool]] = {
    "file_deletion": lambda change: change.new_mode == ABSENT,
    "binary_file": lambda change: change.binary_bytes > 0,
    "executable_bit": lambda change: (
        change.new_mode != ABSENT
        and (change.new_mode == EXECUTABLE) != (change.old_mode == EXECUTABLE)
    ),
    "symlink": lambda change: SYMLINK in (change.old_mode, change.new_mode),
    "submodule": lambda change: SUBMODULE in (change.old_mode, change.new_mode),
}
_MESSAGE = "This needs a person's sign-off"


def judge_sign_offs(case: Case) -> Iterator[Finding]:
    """Yield a finding for each `approvals_required` entry that the change sets off."""
    for contract in case.contracts:
        part = case._replace(
            changes=changes_under(contract, case.changes),
            new_dependencies={
                path: names
                for path, names in case.new_dependencies.items()
                if contract.rules_over(path)
            },
        )
        for sign_off in contract.approvals_required:
            source = Source(contract.path, sign_off.line)
            found = _detect(sign_off, part)
            if found is None:
                message = "scopegate cannot detect this; check it by eye."
                yield Finding(
                    "approval_unverifiable",
                    subject=sign_off.name,
                    severity="warning",
                    message=message,
                    source=source,
                )
            elif found[1]:
                files, details = map(tuple, found)
                yield Finding(
                    "approval_required",
                    subject=sign_off.name,
                    message=_MESSAGE,
                    source=source,
                    details=details,
                    files=files,
                    approvable=True,
                    approvers=approvers_of(sign_off, contract),
                )


def approvers_of(sign_off: SignOff, contract: Contract) -> tuple[str, ...] | None:
    """Return who may give a sign-off. None leaves that to the root policy's `approvers`."""
    if sign_off.approvers is None and contract.folder:
        return contract.approvers
    return sign_off.approvers


def _detect(sign_off: SignOff, case: Case) -> tuple[list[str], list[str]] | None:
    """Return the files that set off a sign-off, and the details to show.

    Return None if scopegate cannot detect this kind of sign-off.
    """
    if sign_off.paths or sign_off.commands:
        paths = [path for change in case.changes for path in change.paths]
        files = list(filter(sign_off.paths.match, paths)) if sign_off.paths else []
        return files, files + _commands(sign_off, case)
    if sign_off.name == "new_dependency":
        found = case.new_dependencies
        shown = [f"{path}: {', '.join(found[path]) or 'cannot be compared'}" for path in found]
        return list(found), shown
    if sign_off.name in _BY_KIND_OF_CHANGE and not case.observation:
        files = [change.path for change in filter(_BY_KIND_OF_CHANGE[sign_off.name], case.changes)]
        return files, files
    return None


def _commands(sign_off: SignOff, case: Case) -> list[str]:
    """Return the lines run that match a sign-off's commands, or that could hide a match."""
    commands = sign_off.commands
    if not (commands and commands.entries):
        return []
    ran = set(case.lines_run)
    return sorted({line.text for line in ran if line.opaque or restricting_entry(commands, line)})
