"""May the agent write these files? The gate's path rules, plus what no diff would show."""

import os
from collections.abc import Iterable

from scopegate.app.guard.machine import home_directory, temporary_directory
from scopegate.app.guard.session import Session
from scopegate.core import layout
from scopegate.core.change import Change
from scopegate.core.protected import hook_settings, protected_paths
from scopegate.core.report import Finding
from scopegate.core.rules.paths import judge_paths
from scopegate.store.files import below

# Where agents keep plans and memory, under the home directory.
_NOTES = (
    ".claude/plans/",
    ".claude/todos/",
    ".codex/memories/",
    ".copilot/session-state/",
    ".cursor/plans/",
    ".gemini/tmp/",
)
_A_PERSONS = "Only a person may change this. Carry on without it, or stop and ask."


def judge_writes(session: Session, files: Iterable[str], spend: bool = True) -> Finding | None:
    """`files` are absolute, with links resolved. Slips that pass are remembered if `spend`."""
    paths = []
    for file in files:
        path = below(session.store.root, file)
        refusal = off_limits(session, file, path)
        if refusal:
            return refusal
        if path is not None and not _is_draft(session, path):
            paths.append(path)
    findings = _by_the_gate(session, paths)
    if findings and all(finding.severity == "warning" for finding in findings):
        slips = list(
            dict.fromkeys([*session.totals.get("slips", ()), *(f.files[0] for f in findings)])
        )
        findings = [f for f in _by_the_gate(session, slips) if f.subject in paths]
        if spend and all(finding.severity == "warning" for finding in findings):
            session.totals["slips"] = slips
    return next((finding for finding in findings if finding.severity == "block"), None)


def judge_folders(session: Session, folders: Iterable[str]) -> Finding | None:
    """A new folder is no change in itself, so it is refused only if nothing in it could be."""
    lists = [contract.allowed_paths for contract in session.contracts if contract.allowed_paths]
    for folder in folders:
        refusal = (
            None if os.path.isdir(folder) else judge_writes(session, [f"{folder}/*"], spend=False)
        )
        path = below(session.store.root, folder)
        has_a_use = path and all(paths.may_hold(path) for paths in lists)
        if refusal and not (refusal.code == "path_out_of_scope" and has_a_use):
            return refusal
    return None


def _by_the_gate(session: Session, paths: list[str]) -> list[Finding]:
    protected = protected_paths(*session.compiled["protected"])
    found = judge_paths(session.contracts, tuple(map(Change, paths)), protected)
    lists = [contract.allowed_paths for contract in session.contracts if contract.allowed_paths]
    # A protected file that a contract names only needs an approval, which the gate holds for.
    return [
        finding
        for finding in found
        if not (finding.approvable and any(paths.match(finding.files[0]) for paths in lists))
    ]


def _is_draft(session: Session, path: str) -> bool:
    return not session.compiled["frozen"] and layout.is_contract_in(layout.TASKS, path)


def off_limits(session: Session, file: str, path: str | None) -> Finding | None:
    store, frozen = session.store, session.compiled["frozen"]
    if frozen and os.path.realpath(os.path.join(store.root, frozen[1])).lower() == file.lower():
        message = "This is the task's frozen contract."
        return Finding("contract_modified", frozen[0], "block", message, advice=_A_PERSONS)
    name = file if path is None else path
    state_folders = (store.git_dir, store.home)
    if ".git" in name.lower().split("/") or any(below(f, file) is not None for f in state_folders):
        message = "This is git's or scopegate's own state."
    elif path is not None and hook_settings().match(path):
        message = "This holds the hooks' settings."
    elif path is not None and layout.is_log(path):
        message = "Only scopegate writes its logs."
    elif path is None and not _is_scratch(file):
        advice = "Outside the repository, write only to the temporary directory."
        return Finding(
            "path_out_of_scope", name, "block", "It is outside the repository.", advice=advice
        )
    else:
        return None
    return Finding("path_protected", name, "block", message, advice=_A_PERSONS)


def _is_scratch(file: str) -> bool:
    home = os.path.realpath(home_directory())
    note = below(home, file)
    temporary = [os.path.realpath(folder) for folder in (temporary_directory(), "/tmp")]
    if note is not None:
        names = note.split("/")
        if note.startswith(_NOTES) or (names[:2] + names[3:4] == [".claude", "projects", "memory"]):
            return True
        # The home directory may itself lie in the temporary one.
        temporary = [folder for folder in temporary if below(home, folder)]
    return any(below(folder, file) for folder in temporary)
