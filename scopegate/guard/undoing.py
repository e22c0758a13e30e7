"""Which files a line's `scopegate undo` would change, and which of those need no permission."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from scopegate.core.change import Change
from scopegate.core.decide import decide, paths_to_undo
from scopegate.core.errors import CheckError
from scopegate.core.finding import Finding
from scopegate.files import below
from scopegate.gate.check import open_case
from scopegate.git.restore import differences
from scopegate.guard.advice import request_for
from scopegate.guard.files import off_limits, path_findings
from scopegate.guard.scope import Scope
from scopegate.state.store import Store


class UndoEffect(NamedTuple):
    """Absolute files, to be judged as edits, and refusals that no contract can lift."""

    written: list[str]
    removed: list[str]
    refusals: list[Finding]


def files_at(places: Iterable[str], paths: Iterable[str]) -> list[str]:
    """Return the paths that are one of the places, or lie in one. The root is the empty string.

    An absolute path is outside the work tree, and lies only in an absolute place.
    """
    folders = [f"{place}/" if place else "" for place in places]
    outside = tuple(folder.replace("/", os.sep) for folder in folders if os.path.isabs(folder))
    inside = tuple(folder for folder in folders if not os.path.isabs(folder))

    def is_named(path: str) -> bool:
        if os.path.isabs(path):
            return (path + os.sep).startswith(outside)
        return f"{path}/".startswith(inside)

    return sorted(set(filter(is_named, paths)))


def effect_of(scope: Scope, undone: Sequence[str], restored: Sequence[str]) -> UndoEffect:
    """Return what undoing some files, and restoring saved versions of others, would change.

    Both lists hold absolute files or folders.
    """
    outside = [file for file in (*undone, *restored) if scope.for_path(file) is None]
    effect = UndoEffect(outside, [], [])
    for tree_scope, places in _by_work_tree(scope, undone):
        _add_undo(effect, tree_scope, places)
    for tree_scope, places in _by_work_tree(scope, restored):
        saved = [version.path for version in Store(tree_scope.state, tree_scope.tree).versions()]
        for place in places:
            effect.written.extend(_absolute(tree_scope, files_at([place], saved) or [place]))
    return effect


def _by_work_tree(scope: Scope, files: Sequence[str]) -> Iterable[tuple[Scope, list[str]]]:
    places: dict[Scope, list[str]] = {}
    for file in files:
        tree_scope = scope.for_path(file)
        if tree_scope:
            places.setdefault(tree_scope, []).append(below(tree_scope.tree.root, file) or "")
    return places.items()


def _add_undo(effect: UndoEffect, scope: Scope, places: list[str]) -> None:
    """Add what an undo at these places would change, less the files that the gate objects to."""
    commit, named = scope.compiled.base, set[str]()
    # Where the gate can't run, the path rules below still name what they object to.
    with suppress(CheckError), open_case(request_for(scope)) as (case, trees):
        commit, report = trees.comparison.merge_base, decide(case)
        assert report.undo
        named.update(paths_to_undo(report.findings, report.undo))
        named.update(path for finding in report.findings for path in finding.files)
    differing = differences(scope.tree, commit)
    paths = files_at(places, differing)
    # The gate does not see a change that is only in the index, though a commit would take it.
    named.update(path for f in path_findings(scope, map(Change, paths)) for path in f.files)
    for path, file in zip(paths, _absolute(scope, paths), strict=True):
        refusal = off_limits(scope, file)
        if refusal:
            effect.refusals.append(refusal)
        elif path in named:
            continue
        elif differing[path].in_commit:
            effect.written.append(file)
        else:
            effect.removed.append(file)
    unchanged = [place for place in places if not files_at([place], paths)]
    effect.written.extend(file for file in _absolute(scope, unchanged) if not os.path.isdir(file))


def _absolute(scope: Scope, paths: Iterable[str]) -> Iterator[str]:
    return (os.path.normpath(os.path.join(scope.tree.root, path)) for path in paths)
