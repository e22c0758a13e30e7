"""May these files be written or removed? The gate's path rules, plus what no diff would show."""

import os
from collections.abc import Iterable, Iterator, Sequence

from scopegate.agents.registry import AGENTS, agent_named
from scopegate.core import layout
from scopegate.core.change import Change, paths_in
from scopegate.core.finding import Finding
from scopegate.core.layout import hook_settings, protected_paths
from scopegate.core.rules.paths import judge_paths, slips_among
from scopegate.files import below
from scopegate.git.listing import committed_at, files_at, ignored_among, ignored_at
from scopegate.guard.scope import Scope, home_directory, temporary_directory

Slips = dict[Scope, list[list[str]]]

_A_PERSONS = "Only a person may change this. Carry on without it, or stop and ask."
_PERSONS_WORK = "That holds a person's uncommitted work. Leave it, and name only your own files."
_HELD = "This passes now, and the gate then holds the change until a person approves it."
_DRAFT = 'Draft one first: `scopegate new --goal "..." --allow PATTERN`.'


def judge_files(
    scope: Scope,
    written: Sequence[str],
    removed: Sequence[str],
    moves: Sequence[tuple[str, str]],
    slips: Slips,
) -> Iterator[Finding]:
    """All are absolute, with links resolved. `slips` gains those that would pass as warnings."""
    touched: dict[Scope, tuple[list[str], list[str]]] = {}
    for files, removes in ((written, False), (removed, True)):
        for file in files:
            tree_scope = scope.for_path(file)
            if refusal := off_limits(tree_scope or scope, file, removes):
                yield refusal
            elif tree_scope:
                path = below(tree_scope.tree.root, file) or ""
                touched.setdefault(tree_scope, ([], []))[removes].append(path)
    for tree_scope, (writes, removals) in touched.items():
        ends = (
            (below(tree_scope.tree.root, old), below(tree_scope.tree.root, new))
            for old, new in moves
        )
        renames = {old: new for old, new in ends if old and new}
        yield from _in_work_tree(tree_scope, writes, removals, renames, slips)


def judge_folders(scope: Scope, folders: Iterable[str]) -> Iterator[Finding]:
    """A new folder is no change in itself, so it is refused only if nothing in it could be."""
    for folder in folders:
        tree_scope = scope.for_path(folder) or scope
        path = below(tree_scope.tree.root, folder)
        if os.path.isdir(folder) or (path and layout.TASKS.startswith(f"{path}/")):
            continue
        tree_scope.add_folder_policies([f"{path}/"] if path else [])
        ruling = (contract for contract in tree_scope.contracts if contract.rules_over(f"{path}/"))
        lists = [contract.allowed_paths for contract in ruling if contract.allowed_paths]
        has_a_use = path and all(paths.may_hold(path) for paths in lists)
        for finding in judge_files(scope, [f"{folder}/*"], (), (), {}):
            about_scope = finding.code in ("path_out_of_scope", "violation_budget_exceeded")
            if finding.severity == "block" and not (about_scope and has_a_use):
                yield finding


def by_the_gate(scope: Scope, changes: Iterable[Change]) -> list[Finding]:
    protected, changes = protected_paths(*scope.compiled.protected), tuple(changes)
    scope.add_folder_policies(paths_in(changes))
    return [softened(scope, f) for f in judge_paths(scope.contracts, changes, protected)]


def severities_of(scope: Scope, paths: Iterable[str]) -> set[str]:
    """Those of the gate's findings, were these paths changed."""
    return {finding.severity for finding in by_the_gate(scope, map(Change, paths))}


def softened(scope: Scope, finding: Finding) -> Finding:
    """A protected file that a contract names only needs an approval, which the gate holds for."""
    lists = (contract.allowed_paths for contract in scope.contracts if contract.allowed_paths)
    if finding.code == "path_protected" and any(paths.match(finding.files[0]) for paths in lists):
        return finding._replace(severity="warning", advice=_HELD)
    return finding


def _in_work_tree(
    scope: Scope, written: list[str], removed: list[str], renames: dict[str, str], slips: Slips
) -> Iterator[Finding]:
    places, removed = removed, []
    for place, inside in _removed_with(scope, places).items():
        removed += inside
        if place in renames and inside != [place] and renames[place] in written:
            folder = renames.pop(place)
            renames |= {path: folder + path[len(place) :] for path in inside}
            written = [path for path in written if path != folder] + [renames[p] for p in inside]
    written = [path for path in written if not _is_draft(scope, path)]
    paths = [*written, *removed]
    found = by_the_gate(scope, map(Change, paths))
    suspects = set(paths) if scope.lacks_required_task else {f.subject or "" for f in found} - {""}
    if not suspects:
        return
    ignored = ignored_among(scope.tree.git, suspects.intersection([*written, *places]))
    harmless = {path for path in ignored if not _is_forbidden(scope, path)}
    undone = _harmless_to_remove(scope, places, suspects.intersection(removed) - ignored)
    left = dict.fromkeys(
        p for p in paths if p not in harmless and (p in written or p not in undone)
    )
    if scope.lacks_required_task and left.keys() - ignored:
        message = "The policy requires a task, and there is none."
        yield Finding("task_missing", message=message, advice=_DRAFT)
    old_paths = {new: old for old, new in renames.items() if old in left and new in left}
    changes = [Change(path, old_paths.get(path)) for path in left if path not in old_paths.values()]
    for finding in _within_budget(scope, changes, undone, slips):
        is_persons = finding.severity == "block" and _holds_persons_work(scope, finding.subject)
        yield about_persons_work(finding) if is_persons else finding


def about_persons_work(block: Finding) -> Finding:
    return block._replace(source=None, advice=_PERSONS_WORK)


def _holds_persons_work(scope: Scope, path: str | None) -> bool:
    return scope.state.has_looked(scope.tree) and path in scope.state.look(scope.tree).persons


def _within_budget(
    scope: Scope, changes: list[Change], undone: set[str], slips: Slips
) -> Iterator[Finding]:
    paths = set(paths_in(changes))
    protected = protected_paths(*scope.compiled.protected)
    slipped = slips_among(scope.contracts, tuple(changes), protected)
    if slipped and any(contract.violation_budget for contract in scope.contracts):
        scope.recount_slips()
    earlier = [slip for slip in scope.record.slips if undone.union(paths).isdisjoint(slip)]
    every = [*(Change(*reversed(slip)) for slip in earlier), *changes]  # type: ignore[arg-type]
    found = by_the_gate(scope, every)
    own = [finding for finding in found if finding.subject in paths]
    if slipped:
        slips[scope] = earlier + [list(change.paths) for change in slipped]
    yield from own
    if any(f.code == "path_out_of_scope" and f.severity == "block" for f in own):
        yield from (finding for finding in found if finding.subject is None)


def _removed_with(scope: Scope, places: list[str]) -> dict[str, list[str]]:
    """Return the files that go when each place is removed.

    A folder's ignored files are no part of a change, unless the folder itself is forbidden.
    """
    removed, folders = {}, []
    for place in places:
        file = os.path.join(scope.tree.root, place)
        removed[place] = [place]
        if os.path.isdir(file) and not os.path.islink(file):
            folders.append(place)
    removed |= files_at(scope.tree.git, folders)
    forbidden = [folder for folder in folders if _is_forbidden(scope, folder)]
    for folder, ignored in ignored_at(scope.tree.git, forbidden).items():
        if ignored:
            removed[folder].append(folder)
    return removed


def _harmless_to_remove(scope: Scope, places: list[str], paths: set[str]) -> set[str]:
    """What the base never had, so that a slip can be undone; and paperwork that has merged."""
    if not paths:
        return set()
    on_base, persons = _on_base(scope, *places), scope.state.look(scope.tree).persons
    approved = {layout.default_id(path) for path in _on_base(scope, layout.APPROVED)}

    def is_harmless(path: str) -> bool:
        if path not in on_base:
            is_folder = os.path.isdir(os.path.join(scope.tree.root, path, ""))
            spared = (
                path in persons or layout.is_log(path) or (is_folder and _is_forbidden(scope, path))
            )
            return not spared or _is_draft(scope, path)
        closed = path.removeprefix(layout.CLOSED).partition("/")[0]
        is_closed = path.startswith(layout.CLOSED) and closed not in approved
        return is_closed or layout.is_log(path) or layout.is_contract_in(layout.TASKS, path)

    return set(filter(is_harmless, paths))


def _on_base(scope: Scope, *places: str) -> set[str]:
    return committed_at(scope.tree.git, scope.compiled.base, [p.rstrip("/") for p in places])


def _is_forbidden(scope: Scope, path: str) -> bool:
    scope.add_folder_policies([path])
    return any(c.forbidden_paths and c.forbidden_paths.match(path) for c in scope.contracts)


def _is_draft(scope: Scope, path: str) -> bool:
    is_task = layout.is_contract_in(layout.TASKS, path)
    return is_task and not scope.record.is_frozen and not _on_base(scope, path)


def off_limits(scope: Scope, file: str, removes: bool = False) -> Finding | None:
    """Whatever a contract allows, and ignored or not."""
    tree, record = scope.tree, scope.record
    path = below(tree.root, file)

    def takes(other: str) -> bool:
        inside = below(file.lower(), other.lower())
        return inside == "" or (removes and inside is not None)

    name = path or file
    state_folders = (tree.git_dir, tree.common_dir, scope.state.home)
    if (
        ".git" in name.lower().split("/")
        or takes(tree.root)
        or any(takes(folder) or below(folder, file) is not None for folder in state_folders)
        or (name.startswith(layout.DEFERRED) and not removes)
    ):
        message = "This is git's or scopegate's own state."
    elif record.is_frozen and takes(scope.absolute(record.file or "")):
        return Finding(
            "contract_modified",
            subject=record.task,
            message="This is the task's frozen contract.",
            advice=_A_PERSONS,
        )
    elif path and hook_settings().match(path):
        message = "This holds the hooks' settings."
    elif path and layout.is_log(path) and not removes:
        message = "Only scopegate writes its logs."
    elif path is None and not _is_scratch(file):
        return Finding(
            "path_out_of_scope",
            subject=name,
            message="It is outside the repository.",
            advice="Outside the repository, write only to the temporary directory.",
        )
    else:
        return None
    return Finding("path_protected", subject=name, message=message, advice=_A_PERSONS)


def _is_scratch(file: str) -> bool:
    home = os.path.realpath(home_directory())
    note = below(home, file)
    temporary = [os.path.realpath(folder) for folder in (temporary_directory(), "/tmp")]
    if note is not None:
        if _is_an_agents_note(note):
            return True
        # The home directory may itself lie in the temporary one.
        temporary = [folder for folder in temporary if below(home, folder)]
    return any(below(folder, file) for folder in temporary)


def _is_an_agents_note(below_home: str) -> bool:
    """Any agent's, since `run` and `explain` cannot tell which one asks."""
    names = below_home.split("/")
    folders = (folder.split("/") for name in AGENTS for folder in agent_named(name).notes)
    return any(
        len(names) >= len(folder)
        and all(want in ("*", "", name) for want, name in zip(folder, names, strict=False))
        for folder in folders
    )
