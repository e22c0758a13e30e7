"""Contracts that the caller names by path, and how far the change has a hand in them."""

import os
from typing import NamedTuple

from scopegate.app.gate.library import Library
from scopegate.contract.load import load_contract
from scopegate.core import layout, limits
from scopegate.core.change import SYMLINK
from scopegate.core.contract import Contract, Kind
from scopegate.core.errors import failure
from scopegate.core.protected import protected_paths
from scopegate.observe.files import read_file
from scopegate.store.files import below


class NamedFile(NamedTuple):
    contract: Contract
    vouched: bool
    paperwork: str | None = None
    protected: str | None = None


def load_file(typed: str, kind: Kind, shown: str | None = None) -> Contract:
    data = read_file(typed, limits.CONTRACT_BYTES, "contract_missing")
    return load_contract(data, shown or typed, kind)


def from_disk(typed: str, shown: str | None = None) -> NamedFile:
    where = os.path.realpath(typed).replace(os.sep, "/")
    travels = f"/{layout.TASKS}" in where or f"/{layout.CLOSED}" in where
    return NamedFile(load_file(typed, "task", shown), vouched=not travels)


def repository_path(library: Library, typed: str) -> str | None:
    view = library.view
    root = view.sandbox.repository.root
    if root is None:
        return None if os.path.isabs(typed) else os.path.normpath(typed).replace(os.sep, "/")
    # As spelled first: following a link that the change made would let it pick the contract.
    spelled, real = (below(root, full(typed)) for full in (os.path.abspath, os.path.realpath))
    entry = view.entry(view.comparison.old, spelled) if spelled else None
    return spelled if spelled and ((entry and entry.is_file) or view.touches(spelled)) else real


def named_file(library: Library, typed: str) -> NamedFile:
    path = repository_path(library, typed)
    found = tracked_file(library, path) if path else None
    if found is None and path and library.view.sandbox.repository.root is None:
        cause = f"Neither the base nor the change has `{path}`."
        raise failure("contract_missing", cause, "Commit it, or correct the path.")
    file = found or from_disk(typed, path)
    if not file.protected and _may_be_redirected(library, typed):
        return file._replace(vouched=False)
    return file


def _may_be_redirected(library: Library, typed: str) -> bool:
    """Whether a link that the change made or moved may be what leads to this file."""
    linked = os.path.realpath(typed) != os.path.abspath(typed)
    return linked and any(change.new_mode == SYMLINK for change in library.view.comparison.changes)


def named_policy(library: Library, typed: str) -> NamedFile:
    """The caller's own text, unless it is the commits under review that wrote it."""
    view, path = library.view, repository_path(library, typed)
    ruling = protected = None
    if path is not None:
        committed, before = (view.entry(t, path) for t in (view.head, view.comparison.merge_base))
        ruling = library.load(view.rules, path, "policy") if committed != before else None
        protected = path if committed or before else None
    if ruling is None and _may_be_redirected(library, typed):
        cause = f"`{typed}` leads through a link, and the change adds or moves links."
        raise failure("contract_invalid", cause, "Name the policy by its real path.")
    return NamedFile(ruling or load_file(typed, "policy", path), True, protected=protected)


def tracked_file(library: Library, path: str) -> NamedFile | None:
    view, (old, new) = library.view, library.view.comparison[2:4]
    travels = path.startswith((layout.TASKS, layout.CLOSED))
    ruling = library.load(view.rules, path)
    if not view.touches(path):
        contract = ruling or library.load(new, path)
        return contract and NamedFile(contract, vouched=bool(ruling) and not travels)
    before, after = ruling or library.load(old, path), library.load(new, path)
    if before and (after is None or after.id == before.id):
        return NamedFile(before, bool(ruling) and not travels, protected=path)
    assert after
    uncommitted = before is None and view.entry(view.head, path) is None
    paperwork = None if protected_paths().match(path) else path
    return NamedFile(after, uncommitted and not travels, paperwork)
