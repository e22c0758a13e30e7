"""Seal a task for a commit: write its log, masked, and stage that with the task's contract.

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
from scopegate.git.listing import tracked_files
from scopegate.git.objects import Objects
from scopegate.git.repository import Repository
from scopegate.git.status import stage
from scopegate.git.work_tree import WorkTree
from scopegate.guard.git_acts import sealed_for
from scopegate.guard.reading import scrub
from scopegate.guard.scope import Scope, temporary_directory
from scopegate.inputs.logs import published_positions, published_records
from scopegate.shell.mask import Mask
from scopegate.state.local_state import LocalState, as_lines, timestamp
from scopegate.state.record import Record


def seal_scope(scope: Scope, record: Record | None = None) -> dict[str, bool]:
    """Write and stage the log and the task. Return, by staged path, whether it was written."""
    record, tree = record or scope.record, scope.tree
    if not scope.state.is_writable:
        scope.state.defer(record, ".seal")
        return {}
    tracked = set(tracked_files(tree.git))
    files: dict[str, bytes | None] = dict(_pieces(scope, record, tracked))
    task_path = scope.compiled.task_path
    if task_path and record.text:
        on_disk = read_if_there(os.path.join(tree.root, task_path))
        if task_path != record.file or not (on_disk or task_path in tracked):
            files[task_path] = record.text.encode()
        elif on_disk:
            files[task_path] = on_disk
    staged = {}
    for path, data in files.items():
        file = os.path.join(tree.root, path)
        if data is None:
            with suppress(FileNotFoundError):
                os.remove(file)
            continue
        differs = read_if_there(file) != data
        if differs:
            write_in_tree(tree.root, path, data)
        if differs or layout.is_log(path):
            staged[path] = True
        elif path not in tracked:
            staged[path] = False
    stage(tree.git, list(files))
    return staged


def _pieces(scope: Scope, record: Record, tracked: set[str]) -> Iterator[tuple[str, bytes | None]]:
    """Yield the path and content of each new piece of the log.

    An uncommitted piece that a new one replaces is yielded too, with None.
    """
    committed = _committed_pieces(scope.tree, record)
    if not wants_log(scope.contracts):
        if scope.compiled.task_needs_naming and not committed:
            yield _naming_piece(record)
        return
    mask = mask_for(scope.contracts, tracked)
    place = Place(branch=scope.tree.branch, base=scope.compiled.base_branch)
    folder = os.path.join(scope.tree.root, layout.LOGS)
    on_disk = []
    if os.path.isdir(folder):
        on_disk = [layout.LOGS + name for name in os.listdir(folder)]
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
    """Return the mask for a published log, which may name tracked files and their folders."""
    names = set(tracked)
    level = names
    while level:
        level = {path.rpartition("/")[0] for path in level} - {""}
        names |= level
    return Mask(contracts, names, cache(_is_installed))


def _is_installed(program: str) -> bool:
    return os.path.basename(program) == program and shutil.which(program) is not None


def _naming_piece(record: Record) -> tuple[str, bytes]:
    """Return the path and content of a log that only names the task.

    A task that is on the base already applies only where a log names it.
    """
    run = f"{record.runs[-1]}.task"
    start = {"type": "start", "version": 1, "at": timestamp(0), "run": run, "task": record.task}
    return f"{layout.LOGS}{run}.jsonl", as_lines([start | {"names_only": True}])


def _committed_pieces(tree: WorkTree, record: Record) -> dict[str, bytes]:
    """Return, by path, the record's pieces in every parent that the next commit will have."""
    repository, pieces = Repository(tree.root), {}
    with closing(Objects(repository.git, repository.object_format)) as objects:
        for parent in ("HEAD", *repository.merge_heads()):
            for name, entry in objects.listing(parent, layout.LOGS).items():
                path = layout.LOGS + name
                if entry.is_file and any(layout.is_log_of(run, path) for run in record.runs):
                    pieces[path] = objects.read(entry.id, path, limits.LOG_BYTES)
    return pieces


def begin_run(state: LocalState, tree: WorkTree, record: Record, task: Contract | None) -> None:
    """Begin a new live log for the record, with a first entry that names the task."""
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
    """Yield each work tree that the line commits in, with the record to seal for that commit."""
    branches = any(act.kind == "create_branch" for act in line.git_acts)
    for tree_scope in sealed_for(scope, line):
        record = tree_scope.record
        if branches and not record.is_frozen:
            # With no task a log belongs to its branch, and this commit is for a new one.
            record = scope.state.new_record()
            begin_run(scope.state, tree_scope.tree, record, None)
        yield tree_scope, record
