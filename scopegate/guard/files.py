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

# A slip is a change outside the scope that a violation budget lets pass. It is kept as its paths.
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
    """Yield the findings about writing, removing and moving these files.

    All are absolute, with links resolved. `slips` gains those that would pass as warnings.
    """
    touched: dict[Scope, tuple[list[str], list[str]]] = {}
    for files, removes in ((written, False), (removed, True)):
        for file in files:
            tree_scope = scope.for_path(file)
            refusal = off_limits(tree_scope or scope, file, removes)
            if refusal:
                yield refusal
            elif tree_scope:
                writes, removals = touched.setdefault(tree_scope, ([], []))
                paths = removals if removes else writes
                paths.append(below(tree_scope.tree.root, file) or "")
    for tree_scope, (writes, removals) in touched.items():
        renames = _renames_in(tree_scope.tree.root, moves)
        yield from _judge_in_work_tree(tree_scope, writes, removals, renames, slips)


def _renames_in(root: str, moves: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Return each new path by its old one, for the moves that stay inside this work tree."""
    renames = {}
    for old_file, new_file in moves:
        old, new = below(root, old_file), below(root, new_file)
        if old and new:
            renames[old] = new
    return renames


def judge_folders(scope: Scope, folders: Iterable[str]) -> Iterator[Finding]:
    """Refuse each new folder in which no file would be allowed. By itself it is no change."""
    for folder in folders:
        tree_scope = scope.for_path(folder) or scope
        path = below(tree_scope.tree.root, folder)
        if os.path.isdir(folder) or (path and layout.TASKS.startswith(f"{path}/")):
            continue
        if path:
            tree_scope.add_folder_policies([f"{path}/"])
        ruling = (contract for contract in tree_scope.contracts if contract.rules_over(f"{path}/"))
        lists = [contract.allowed_paths for contract in ruling if contract.allowed_paths]
        has_a_use = path and all(paths.may_hold(path) for paths in lists)
        for finding in judge_files(scope, [f"{folder}/*"], (), (), {}):
            about_scope = finding.code in ("path_out_of_scope", "violation_budget_exceeded")
            if finding.severity == "block" and not (about_scope and has_a_use):
                yield finding


def path_findings(scope: Scope, changes: Iterable[Change]) -> list[Finding]:
    """Return what the gate's path rules would find in these changes."""
    changes = tuple(changes)
    protected = protected_paths(*scope.compiled.protected)
    scope.add_folder_policies(paths_in(changes))
    findings = judge_paths(scope.contracts, changes, protected)
    return [softened(scope, finding) for finding in findings]


def severities_of(scope: Scope, paths: Iterable[str]) -> set[str]:
    """Return the severities of the gate's findings, were these paths changed."""
    return {finding.severity for finding in path_findings(scope, map(Change, paths))}


def softened(scope: Scope, finding: Finding) -> Finding:
    """Turn the block on a protected file into a warning, if a contract allows that file.

    Such a change only needs an approval, and the gate waits for that.
    """
    lists = (contract.allowed_paths for contract in scope.contracts if contract.allowed_paths)
    if finding.code == "path_protected" and any(paths.match(finding.files[0]) for paths in lists):
        return finding._replace(severity="warning", advice=_HELD)
    return finding


def _judge_in_work_tree(
    scope: Scope, written: list[str], places: list[str], renames: dict[str, str], slips: Slips
) -> Iterator[Finding]:
    """Judge the paths of one work tree. `places` are the files and folders to be removed."""
    removed = []
    for place, inside in _removed_with(scope, places).items():
        removed += inside
        if place in renames and inside != [place] and renames[place] in written:
            # A folder is moved, which git sees as a rename of each file in it.
            folder = renames.pop(place)
            renames |= {path: folder + path[len(place) :] for path in inside}
            written = [path for path in written if path != folder]
            written += [renames[path] for path in inside]
    written = [path for path in written if not _is_draft(scope, path)]
    paths = [*written, *removed]

    # git is asked only about the paths that something objects to.
    found = path_findings(scope, map(Change, paths))
    if scope.lacks_required_task:
        suspects = set(paths)
    else:
        suspects = {finding.subject for finding in found if finding.subject}
    if not suspects:
        return
    in_doubt = suspects.intersection([*written, *places])
    if not (places or scope.lacks_required_task):
        # Writing a forbidden file is refused whether or not git ignores it.
        in_doubt = {path for path in in_doubt if not _is_forbidden(scope, path)}
    ignored = ignored_among(scope.tree.git, in_doubt)
    harmless = {path for path in ignored if not _is_forbidden(scope, path)}
    undone = _harmless_to_remove(scope, places, suspects.intersection(removed) - ignored)
    harmless |= undone.difference(written)
    left = dict.fromkeys(path for path in paths if path not in harmless)

    if scope.lacks_required_task and left.keys() - ignored:
        message = "The policy requires a task, and there is none."
        yield Finding("task_missing", message=message, advice=_DRAFT)
    old_paths = {new: old for old, new in renames.items() if old in left and new in left}
    moved_away = set(old_paths.values())
    changes = [Change(path, old_paths.get(path)) for path in left if path not in moved_away]
    for finding in _judge_with_earlier_slips(scope, changes, undone, slips):
        if finding.severity == "block" and _holds_persons_work(scope, finding.subject):
            yield about_persons_work(finding)
        else:
            yield finding


def about_persons_work(block: Finding) -> Finding:
    """Return the block with advice to leave the file alone, as it holds a person's work."""
    return block._replace(source=None, advice=_PERSONS_WORK)


def _holds_persons_work(scope: Scope, path: str | None) -> bool:
    return scope.state.has_looked(scope.tree) and path in scope.state.look(scope.tree).persons


def _judge_with_earlier_slips(
    scope: Scope, changes: list[Change], undone: set[str], slips: Slips
) -> Iterator[Finding]:
    """Judge the changes together with the earlier slips, as all spend one violation budget."""
    paths = set(paths_in(changes))
    protected = protected_paths(*scope.compiled.protected)
    slipped = slips_among(scope.contracts, tuple(changes), protected)
    if slipped and any(contract.violation_budget for contract in scope.contracts):
        scope.recount_slips()
    earlier = [slip for slip in scope.record.slips if undone.union(paths).isdisjoint(slip)]
    found = path_findings(scope, [*map(_change_of, earlier), *changes])
    own = [finding for finding in found if finding.subject in paths]
    if slipped:
        slips[scope] = earlier + [list(change.paths) for change in slipped]
    yield from own
    if any(f.code == "path_out_of_scope" and f.severity == "block" for f in own):
        yield from (finding for finding in found if finding.subject is None)


def _change_of(slip: list[str]) -> Change:
    """Return the change that a slip stands for. A rename's slip has its old path first."""
    if len(slip) == 1:
        return Change(slip[0])
    return Change(slip[1], slip[0])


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
    """Return the paths that may be removed whatever the scope.

    Those are files that the base never had, so that a slip can be undone, and scopegate's own
    files from work that has merged.
    """
    if not paths:
        return set()
    on_base = _on_base(scope, *places)
    persons = scope.state.look(scope.tree).persons
    approved = {layout.default_id(path) for path in _on_base(scope, layout.APPROVED)}

    def must_stay(new_path: str) -> bool:
        if new_path in persons or layout.is_log(new_path):
            return True
        is_folder = os.path.isdir(os.path.join(scope.tree.root, new_path, ""))
        return is_folder and _is_forbidden(scope, new_path)

    def is_harmless(path: str) -> bool:
        if path not in on_base:
            return not must_stay(path) or _is_draft(scope, path)
        task = path.removeprefix(layout.CLOSED).partition("/")[0]
        is_closed = path.startswith(layout.CLOSED) and task not in approved
        return is_closed or layout.is_log(path) or layout.is_contract_in(layout.TASKS, path)

    return set(filter(is_harmless, paths))


def _on_base(scope: Scope, *places: str) -> set[str]:
    """Return the files that the base has at these places."""
    return committed_at(scope.tree.git, scope.compiled.base, [p.rstrip("/") for p in places])


def _is_forbidden(scope: Scope, path: str) -> bool:
    scope.add_folder_policies([path])
    return any(c.forbidden_paths and c.forbidden_paths.match(path) for c in scope.contracts)


def _is_draft(scope: Scope, path: str) -> bool:
    """Whether the path is a new task's file, while no task is frozen."""
    is_task = layout.is_contract_in(layout.TASKS, path)
    return is_task and not scope.record.is_frozen and not _on_base(scope, path)


def off_limits(scope: Scope, file: str, removes: bool = False) -> Finding | None:
    """Return the refusal for a file that no contract can allow, even if git ignores it."""
    tree, record = scope.tree, scope.record
    path = below(tree.root, file)

    def reaches(other: str) -> bool:
        """Whether the file is `other`, or is a folder whose removal would take `other` too."""
        inside = below(file.lower(), other.lower())
        return inside == "" or (removes and inside is not None)

    name = path or file
    state_folders = (tree.git_dir, tree.common_dir, scope.state.home)
    if (
        ".git" in name.lower().split("/")
        or reaches(tree.root)
        or any(reaches(folder) or below(folder, file) is not None for folder in state_folders)
        or (name.startswith(layout.DEFERRED) and not removes)
    ):
        message = "This is git's or scopegate's own state."
    elif record.is_frozen and reaches(scope.task_file):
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
    """Whether a file outside the clone is a temporary one, or one of an agent's own notes."""
    home = os.path.realpath(home_directory())
    below_home = below(home, file)
    temporary = [os.path.realpath(folder) for folder in (temporary_directory(), "/tmp")]
    if below_home is not None:
        if _is_an_agents_note(below_home):
            return True
        # The home directory may itself lie in the temporary one.
        temporary = [folder for folder in temporary if below(home, folder)]
    return any(below(folder, file) for folder in temporary)


def _is_an_agents_note(below_home: str) -> bool:
    """Whether the path is in any agent's notes. `run` and `explain` can't tell which one asks."""
    names = below_home.split("/")
    for agent in AGENTS:
        for folder in agent_named(agent).notes:
            pattern = folder.split("/")
            pairs = zip(pattern, names, strict=False)
            if len(names) >= len(pattern) and all(want in ("*", "", name) for want, name in pairs):
                return True
    return False
