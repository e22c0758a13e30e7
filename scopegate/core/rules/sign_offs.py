"""`approvals_required`: what the change does that needs a person's sign-off."""

from collections.abc import Callable, Iterator

from scopegate.core.case import Case
from scopegate.core.change import ABSENT, EXECUTABLE, SUBMODULE, SYMLINK, Change
from scopegate.core.contract import Trigger
from scopegate.core.errors import Source
from scopegate.core.report import Finding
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


def judge(case: Case) -> Iterator[Finding]:
    for contract in case.contracts:
        for trigger in contract.approvals_required:
            source = Source(contract.path, trigger.line)
            found = _detect(trigger, case)
            if found is None:
                message = "scopegate cannot detect this; check it by eye."
                yield Finding("approval_unverifiable", trigger.name, "warning", message, source)
            elif found[1]:
                files, details = map(tuple, found)
                yield Finding(
                    "approval_required", trigger.name, "block", _MESSAGE, source, details,
                    files=files, approvable=True,
                )  # fmt: skip


def _detect(trigger: Trigger, case: Case) -> tuple[list[str], list[str]] | None:
    """The files involved, and what to show of them. None: it cannot be detected."""
    if trigger.paths or trigger.commands:
        paths = [path for change in case.changes for path in change.paths]
        files = list(filter(trigger.paths.match, paths)) if trigger.paths else []
        return files, files + _commands(trigger, case)
    if trigger.name == "new_dependency":
        found = case.new_dependencies
        shown = [f"{path}: {', '.join(found[path]) or 'cannot be compared'}" for path in found]
        return list(found), shown
    if trigger.name in _BY_KIND_OF_CHANGE and not case.supplied:
        files = [change.path for change in filter(_BY_KIND_OF_CHANGE[trigger.name], case.changes)]
        return files, files
    return None


def _commands(trigger: Trigger, case: Case) -> list[str]:
    commands = trigger.commands
    if not (commands and commands.entries):
        return []
    ran = {command.line for run in case.runs for command in run.commands if not command.denied}
    return sorted({line.text for line in ran if line.opaque or restricting_entry(commands, line)})
