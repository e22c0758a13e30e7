"""`scopegate undo`: put files back as the merge base has them, and bring back what that replaced.

Every file is saved before the first is replaced, so a full disk or a kill loses nothing.
"""

import argparse
import os
import time
from collections.abc import Collection
from contextlib import ExitStack

from scopegate.commands.terminal import parser_for, say
from scopegate.core.contract import BY_PRODUCTS
from scopegate.core.decide import decide, paths_to_undo
from scopegate.core.errors import RefusedError
from scopegate.core.text import plural
from scopegate.files import below, removed_file
from scopegate.gate.check import open_case
from scopegate.gate.request import Request
from scopegate.gate.trees import find_trees
from scopegate.git import restore
from scopegate.git.repository import Repository
from scopegate.git.status import read_status
from scopegate.git.work_tree import WorkTree
from scopegate.guard.invocation import state_of
from scopegate.guard.undoing import files_at
from scopegate.render.wording import fold
from scopegate.state.local_state import LocalState
from scopegate.state.store import Store, Version

_ROWS = 20
_UNTOUCHED = "Nothing was changed."


def undo(argv: list[str]) -> int:
    args = _arguments(argv)
    state = state_of(Repository())
    if args.list:
        _list(state, _places(state.tree, args.paths, may_be_outside=True))
        return 0
    with state:
        if args.all:
            _undo_all(state, args.base)
        for tree, places in _places(state.tree, args.paths, may_be_outside=args.restore):
            if args.restore:
                _restore(state, tree, places, args.version)
            else:
                _undo_places(state, tree, places, args.base)
    return 0


def _arguments(argv: list[str]) -> argparse.Namespace:
    parser = parser_for(
        "undo",
        "Put files back as the merge base has them, after saving what that replaces.",
        "undo billing/pay.py notes.txt",
        "undo --restore notes.txt",
    )
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="*", help="a file, or a folder for the files in it")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--all", action="store_true", help="each file that a path rule blocks, and by-products")
    mode("--list", action="store_true", help="show what is saved, newest first")
    mode("--restore", action="store_true", help="bring back the latest saved version that differs")
    add("--from", dest="version", metavar="ID", help="with --restore: this version, from --list")
    add("--base", metavar="REF", help="the branch to merge into (default: as for check)")
    # Python's parser for paths among options loses a `--`.
    args = parser.parse_args(argv) if "--" in argv else parser.parse_intermixed_args(argv)
    if args.all and args.paths:
        parser.error("--all takes no PATH")
    if not (args.all or args.list or args.paths):
        parser.error("name a PATH" if args.restore else "name a PATH, or pass --all or --list")
    if "" in args.paths or args.version == "":
        parser.error("an argument is empty. Is a variable unset?")
    if args.version and not args.restore:
        parser.error("--from needs --restore")
    if args.base is not None and (args.list or args.restore):
        parser.error("--base is not for --list or --restore")
    return args


def _places(
    here: WorkTree, typed: list[str], may_be_outside: bool
) -> list[tuple[WorkTree, list[str]]]:
    """Return each work tree that is named, with the paths from its root. The root itself is "".

    With `may_be_outside`, a path that no work tree holds is listed in full, under this one.
    """
    found: dict[str, tuple[WorkTree, list[str]]] = {}
    for name in typed:
        file = removed_file(name, os.getcwd())
        tree = here.holding(file)
        if tree:
            found.setdefault(tree.root, (tree, []))[1].append(below(tree.root, file) or "")
        elif may_be_outside:
            found.setdefault(here.root, (here, []))[1].append(file)
        else:
            raise RefusedError(f"`{name}` is outside the repository. {_UNTOUCHED}")
    return list(found.values())


def _request(state: LocalState, tree: WorkTree, base: str | None) -> Request:
    if base is None and Repository(tree.root).usual_base(tree.branch) is None:
        base = state.compiled(tree).base or None  # the commit that the hooks judge by
    return Request(tree.root, base)


def _undo_all(state: LocalState, base: str | None) -> None:
    with open_case(_request(state, state.tree, base)) as (case, trees):
        report = decide(case)
    assert report.undo
    commit = trees.comparison.merge_base
    findings = [f for f in report.findings if f.code in BY_PRODUCTS or not f.is_about_content]
    paths = set(paths_to_undo(findings, report.undo))
    differing = restore.differences(state.tree, commit)
    _undo(state, state.tree, commit, {path: differing[path] for path in paths & differing.keys()})


def _undo_places(state: LocalState, tree: WorkTree, places: list[str], base: str | None) -> None:
    with ExitStack() as stack:
        commit = find_trees(_request(state, tree, base), stack).comparison.merge_base
    differing = restore.differences(tree, commit)
    chosen = {}
    for place in places:
        files = files_at([place], differing)
        chosen.update({path: differing[path] for path in files})
        if files or restore.is_known(tree, commit, place):
            continue
        if os.path.lexists(os.path.join(tree.root, place)):
            why = "holds nothing that git tracks or would add, and ignored files are never saved"
            raise RefusedError(f"`{place}` {why}. {_UNTOUCHED}")
        if not files_at([place], [version.path for version in Store(state, tree).versions()]):
            raise RefusedError(f"There is no `{place}`, here or in the merge base. {_UNTOUCHED}")
    _undo(state, tree, commit, chosen)


def _undo(
    state: LocalState, tree: WorkTree, commit: str, files: dict[str, restore.Difference]
) -> None:
    paths = sorted(files)
    if not paths:
        say("Nothing to undo.")
        return
    for path in paths:
        if files[path].is_repository:
            raise RefusedError(
                f"`{path}` is a repository of its own, which can't be saved. Check out its earlier"
                f" commit there, or move it away. {_UNTOUCHED}"
            )
    kept = [path for path in paths if files[path].in_commit]
    added = [path for path in paths if not files[path].in_commit]
    _require_room(tree, kept, removed=set(added))
    saved = _save(Store(state, tree), tree, paths)
    restore.remove_files(tree, added)
    restore.restore_files(tree, commit, kept)
    rows = [f"{'Put back' if files[path].in_commit else 'Removed'} {path}" for path in paths]
    say(*fold(rows, _ROWS, str))
    if saved:
        say(
            f"Saved {plural(saved, 'file')} first: `scopegate undo --restore PATH` brings one back."
        )


def _require_room(tree: WorkTree, paths: list[str], removed: Collection[str] = ()) -> None:
    for path in paths:
        for other in restore.in_the_way(tree, path):
            if other not in removed:
                fix = "Undo that too, or move it away."
                raise RefusedError(f"`{other}` is in the way of `{path}`. {fix} {_UNTOUCHED}")


def _save(store: Store, tree: WorkTree, paths: list[str]) -> int:
    """Save each file and its staged version, or refuse. Returns how many there were to save."""
    on_disk = [path for path in paths if restore.is_on_disk(tree, path)]
    staged = read_status(tree).staged
    staged = {path: staged[path] for path in paths if path in staged}
    if unsaved := store.save(on_disk, staged):
        path, why = min(unsaved.items())
        others = f", nor {plural(len(unsaved) - 1, 'other file')}" if len(unsaved) > 1 else ""
        raise RefusedError(f"`{path}` could not be saved ({why}){others}. {_UNTOUCHED}")
    return len({*on_disk, *staged})


def _restore(state: LocalState, tree: WorkTree, places: list[str], wanted: str | None) -> None:
    store = Store(state, tree)
    every = store.versions()
    matching = [version for version in every if version.content.startswith(wanted or "")]
    by_path: dict[str, list[Version]] = {}
    for version in matching:
        # Another work tree's files are restored only through a path that lies in it.
        if not (os.path.isabs(version.path) and tree.holding(version.path)):
            by_path.setdefault(version.path, []).append(version)
    for place in places:
        if files_at([place], by_path):
            continue
        # An id names a content, which may go to any one file. A folder is no file, even if gone.
        holds_files = any(version.path.startswith(f"{place}/") for version in every)
        is_folder = holds_files or os.path.isdir(os.path.join(tree.root, place))
        if not (wanted and matching) or is_folder or os.path.isabs(place):
            raise _not_saved(place, wanted, matching)
        by_path[place] = [version._replace(path=place) for version in matching]
    chosen = {}
    for path in files_at(places, by_path):
        if wanted and len({version.content for version in by_path[path]}) > 1:
            raise RefusedError(f"Several versions of `{path}` start with {wanted}. {_UNTOUCHED}")
        differing = (version for version in by_path[path] if not store.is_present(version))
        if latest := next(differing, None):
            chosen[path] = latest
    if not chosen:
        say("Nothing to restore: no saved version differs from what is there.")
        return
    for path in filter(os.path.isabs, chosen):
        if os.path.lexists(path):
            fix = "Nothing outside the repository is replaced, so move it away."
            raise RefusedError(f"`{path}` is in the way. {fix} {_UNTOUCHED}")
    _require_room(tree, list(chosen))
    # Read first, since saving may push the oldest versions out of the store.
    contents = {path: store.read(version) for path, version in chosen.items()}
    _save(store, tree, list(chosen))
    for path, version in chosen.items():
        store.put_back(version, contents[path])
    if not state.ledger(state.tree).calling_session:
        state.ledger(tree).give_to_person(chosen)
    root = "" if tree.root == state.tree.root else tree.root
    rows = [f"Restored {os.path.join(root, one.path)} from {one.id}" for one in chosen.values()]
    say(*fold(rows, _ROWS, str))


def _not_saved(place: str, wanted: str | None, versions: list[Version]) -> RefusedError:
    """Return the refusal for a path that has no such saved version.

    If a file of that name was saved from elsewhere, it says how to bring that one here.
    """
    fix = "`scopegate undo --list` shows what there is."
    ending = os.sep + os.path.normpath(place)
    for version in versions:
        if os.path.isabs(version.path) and version.path.endswith(ending):
            fix = f"To bring `{version.path}` here, add `--from {version.id}`."
            break
    which = f"version {wanted}" if wanted else "version"
    return RefusedError(f"No {which} of `{place or '.'}` is saved. {fix} {_UNTOUCHED}")


def _list(state: LocalState, named: list[tuple[WorkTree, list[str]]]) -> None:
    store = Store(state, state.tree)
    versions = [] if named else store.versions()
    for tree, places in named:
        every = Store(state, tree).versions()
        paths = set(files_at(places, [version.path for version in every]))
        versions += [version for version in every if version.path in paths]
    for version in versions:
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(version.time))
        staged = " (staged)" if version.staged else ""
        say(f"{version.id}  {when}  {version.size:>11,} B  {version.path}{staged}")
    if not versions:
        say("Nothing is saved.")
    say(*(f"An earlier release kept copies in {folder}" for folder in store.earlier_copies()))
