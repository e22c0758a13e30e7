"""Begin a live log. Publish it, masked, and stage it with the task's contract.

A committed piece of a log never changes: each seal adds a file, named by its content, with the
records that no piece holds yet. So none can be lost, and no two branches can conflict.
"""

import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import cache

from scopegate.core import layout, limits
from scopegate.core.command_line import CommandLine, Place
from scopegate.core.contract import Contract
from scopegate.core.digest import digest
from scopegate.core.rules.logs import wants_log
from scopegate.files import read_if_there, write_in_tree
from scopegate.git.objects import Objects
from scopegate.git.process import Git
from scopegate.git.repository import Repository
from scopegate.git.work_tree import WorkTree
from scopegate.guard.git_acts import sealed_for
from scopegate.guard.reading import scrub
from scopegate.guard.scope import Scope, temporary_directory
from scopegate.inputs.logs import published_positions, published_records
from scopegate.shell.mask import Mask
from scopegate.state.local_state import LocalState, as_lines, timestamp
from scopegate.state.record import Record


def seal_scope(scope: Scope, record: Record | None = None) -> dict[str, bool]:
    """Returns the paths that it staged, each with whether it wrote the file too."""
    record, tree = record or scope.record, scope.tree
    if not scope.state.is_writable:
        scope.state.defer(record, ".seal")
        return {}
    tracked = set(tree.git.paths("ls-files", "-z"))
    files: dict[str, bytes | None] = dict(_pieces(scope, record, tracked))
    if (path := scope.compiled.task_path) and record.text:
        on_disk = read_if_there(os.path.join(tree.root, path))
        if path != record.file or not (on_disk or path in tracked):
            files[path] = record.text.encode()
        elif on_disk:
            files[path] = on_disk
    staged = {}
    for path, data in files.items():
        file = os.path.join(tree.root, path)
        writes = data is not None and read_if_there(file) != data
        if data is None:
            with suppress(FileNotFoundError):
                os.remove(file)
            continue
        if writes:
            write_in_tree(tree.root, path, data)
        if writes or path not in tracked or layout.is_log(path):
            staged[path] = writes or layout.is_log(path)
    stage(tree.git, list(files))
    return staged


def _pieces(scope: Scope, record: Record, tracked: set[str]) -> Iterator[tuple[str, bytes | None]]:
    """The new pieces, and None for each uncommitted one that they replace."""
    committed = _committed_pieces(scope.tree, record)
    if not wants_log(scope.contracts):
        if scope.compiled.task_needs_naming and not committed:
            yield _naming_piece(record)
        return
    mask = mask_for(scope.contracts, tracked)
    place = Place(branch=scope.tree.branch, base=scope.compiled.base_branch)
    folder = os.path.join(scope.tree.root, layout.LOGS)
    on_disk = [layout.LOGS + name for name in (os.listdir(folder) if os.path.isdir(folder) else ())]
    for run in record.runs:
        live = scope.state.log(record, run)
        ours = {path: data for path, data in committed.items() if layout.is_log_of(run, path)}
        held = {at for path, data in ours.items() for at in published_positions(data, path, run)}
        everything = published_positions(live, f"{run}.jsonl", run)
        for path in on_disk:
            if layout.is_log_of(run, path) and path not in committed:
                data = read_if_there(os.path.join(scope.tree.root, path)) or b""
                if published_positions(data, path, run) <= everything:
                    yield path, None
        if not everything <= held:
            entries = published_records(live, mask, place, held)
            yield f"{layout.LOGS}{run}.{digest(entries)[:8]}.jsonl", as_lines(entries)


def mask_for(contracts: list[Contract], tracked: Iterable[str]) -> Mask:
    names = set(tracked)
    folders = names
    while folders := {path.rpartition("/")[0] for path in folders} - {""}:
        names = names | folders
    return Mask(contracts, names, cache(_is_installed))


def _is_installed(program: str) -> bool:
    return os.path.basename(program) == program and shutil.which(program) is not None


def _naming_piece(record: Record) -> tuple[str, bytes]:
    """A task that is on the base already applies only where a log names it."""
    run = f"{record.runs[-1]}.task"
    start = {"type": "start", "version": 1, "at": timestamp(0), "run": run, "task": record.task}
    return f"{layout.LOGS}{run}.jsonl", as_lines([start | {"names_only": True}])


def _committed_pieces(tree: WorkTree, record: Record) -> dict[str, bytes]:
    """Those of every parent that the next commit will have."""
    repository, pieces = Repository(tree.root), {}
    with closing(Objects(repository.git, repository.object_format)) as objects:
        for parent in ("HEAD", *repository.merge_heads()):
            for name, entry in objects.listing(parent, layout.LOGS).items():
                path = layout.LOGS + name
                if entry.is_file and any(layout.is_log_of(run, path) for run in record.runs):
                    pieces[path] = objects.read(entry.id, path, limits.LOG_BYTES)
    return pieces


def stage(git: Git, paths: list[str]) -> None:
    """Forced, since many projects ignore `logs/`. Removed files are staged as removed."""
    indexes = [git]
    folder, name = os.path.split(git.env.get("GIT_INDEX_FILE", ""))
    if name.startswith("next-index-"):
        # `git commit FILE` gives its hook a stand-in, and keeps the real index to come beside it.
        indexes.append(git.but(GIT_INDEX_FILE=os.path.join(folder, "index.lock")))
    for index in indexes if paths else ():
        index.patiently("update-index", "--add", "--remove", "--", *paths)


def begin_run(state: LocalState, tree: WorkTree, record: Record, task: Contract | None) -> None:
    run = time.strftime("%Y%m%d-%H%M%S-", time.gmtime()) + os.urandom(3).hex()
    start = {"type": "start", "version": 1, "at": timestamp(time.time()), "run": run}
    if task:
        named = {
            "task": task.id,
            "context_id": task.context_id,
            "source_commit": task.source_commit,
        }
        start |= {name: value for name, value in named.items() if value}
    state.begin_run(record, start | {"root": scrub(tree.root), "tmp": scrub(temporary_directory())})


def records_to_seal(scope: Scope, line: CommandLine) -> Iterator[tuple[Scope, Record]]:
    """Each work tree that the line commits in, and the record whose log goes into that commit."""
    branches = any(act.kind == "create_branch" for act in line.git_acts)
    for tree_scope in sealed_for(scope, line):
        record = tree_scope.record
        if branches and not record.is_frozen:
            # With no task a log belongs to its branch, and this commit is for a new one.
            record = scope.state.new_record()
            begin_run(scope.state, tree_scope.tree, record, None)
        yield tree_scope, record
