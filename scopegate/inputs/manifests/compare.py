"""Find the packages and sources that a change adds.

A version bump, a move between manifests, or a workspace's own package is not new.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from scopegate.core.change import ABSENT, Change
from scopegate.inputs.manifests.entries import Entry
from scopegate.inputs.manifests.names import (
    SCRIPT,
    TextSearch,
    format_of,
    may_be_a_script,
    scripts_among,
)
from scopegate.inputs.manifests.read import UNREADABLE, Read, read_entries
from scopegate.inputs.manifests.workspace import Files, Workspace


def new_dependencies(
    changes: Iterable[Change],
    read: Read,
    files: Files = dict,
    search: TextSearch = lambda _text, paths: paths,
) -> dict[str, tuple[str, ...]]:
    """Return the dependencies that each changed manifest gains, by path.

    A manifest that gains none is left out. An empty tuple means that it can't be compared.
    """
    found: dict[str, tuple[str, ...]] = {}
    known: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    edited = []
    changes = list(changes)
    scripts = scripts_among(changes, search)
    for change in changes:
        old_format, new_format = format_of(change.paths[0]), format_of(change.path)
        if change.path in scripts:
            new_format = SCRIPT
            if not old_format and may_be_a_script(change.paths[0]):
                old_format = SCRIPT
        same_content = change.old_id and change.old_id == change.new_id
        if same_content and change.old_mode == change.new_mode and old_format is new_format:
            continue
        old: list[Entry] = []
        if old_format and change.old_mode != ABSENT:
            # If the old side cannot be read, all of the new side is new.
            with suppress(*UNREADABLE):
                old = read_entries(old_format, read, change.old_mode, change.old_id)
            had = (entry for entry in old if entry.kind != "own")
            known[old_format.ecosystem].update(_key(entry, change.path) for entry in had)
        if new_format and change.new_mode != ABSENT:
            try:
                new = read_entries(new_format, read, change.new_mode, change.new_id)
            except UNREADABLE:
                found[change.path] = ()
            else:
                edited.append((change.path, new_format.ecosystem, old, new))
    project = Workspace(read, files)
    # An alias that a version catalog gains is not new where it is used: the catalog reports it.
    for _, ecosystem, old, new in edited:
        aliases = (e for e in set(new) - set(old) if (e.kind, e.version) == ("own", "alias"))
        known[ecosystem].update(_key(alias, "") for alias in aliases)
    for path, ecosystem, old, new in edited:
        fetched = {entry.name for entry in old if entry.kind == "name"}
        if _has_a_bump(old, new):
            new = [entry for entry in new if entry.needed_by == "project"]
        gained = [
            entry
            for entry in new
            if entry.kind != "own"
            and _key(entry, path) not in known[ecosystem]
            and (
                (entry.kind == "path" and entry.name in fetched)
                or not project.owns(entry, path, ecosystem)
            )
        ]
        if gained:
            found[path] = tuple(sorted({_shown(e) for e in gained if e.kind != "code"}))
    return found


def _has_a_bump(old: list[Entry], new: list[Entry]) -> bool:
    """Whether a Go module changed its version, which may bring the modules that it needs."""
    dropped = {(e.name, e.pinned) for e in old} - {(e.name, e.pinned) for e in new}
    names = {name for name, pinned in dropped if pinned}
    return any(entry.pinned and entry.name in names for entry in new)


def _key(entry: Entry, path: str) -> tuple[str, ...]:
    # What a statement does depends on the program that it is in.
    return ("code", entry.name, path) if entry.kind == "code" else (entry.name, entry.where)


def _shown(entry: Entry) -> str:
    where = re.sub(r"(?<=://)[^/\s]*@|\?\S*", "", entry.where)  # either may hold a password
    return f"{entry.name} ({where})" if entry.name and where else entry.name or where
