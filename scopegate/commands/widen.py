"""`scopegate widen`: a person adds to the running task, and freezes it again."""

import os

from scopegate.commands.terminal import parser_for, say
from scopegate.contract.load import load_contract
from scopegate.contract.write import with_values
from scopegate.core import layout
from scopegate.core.contract import Contract
from scopegate.core.errors import RefusedError
from scopegate.core.widening_notes import WideningNote, notes_in, with_note
from scopegate.files import below, read_if_there, write_in_tree, write_whole
from scopegate.gate.local import frozen_task
from scopegate.git.repository import Repository
from scopegate.guard.checkpoint import save_widening
from scopegate.guard.invocation import Invocation, state_of
from scopegate.guard.reading import scrub
from scopegate.guard.scope import Scope
from scopegate.guard.widening import TaskAdditions, check_widening, new_values
from scopegate.render.wording import clip
from scopegate.state.local_state import LocalState


def widen(argv: list[str]) -> int:
    parser = parser_for(
        "widen",
        "Add to this branch's task, and freeze it again. For a person to run, or to confirm.\n"
        "It grants no time, and nothing that the policy rules out.",
        "widen tests/export --why 'The fix needs a test'",
        "widen --command 'npm test *' --files 20 --why 'The client changes too'",
    )
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="a path or pattern, from the repository's root")
    add("--command", action="append", default=[], help="add to allowed_commands")
    add("--host", action="append", default=[], help="add to network_egress")
    add("--files", type=int, metavar="N", help="the new max_files_changed")
    add("--lines", type=int, metavar="N", help="the new max_diff_lines")
    add("--why", required=True, metavar="TEXT", help="the reason, which the reviewer sees")
    args = parser.parse_intermixed_args(argv)
    if not args.why.strip():
        parser.error("--why is empty")
    state = state_of(Repository())
    root = state.tree.root
    paths = [_from_root(root, typed) for typed in args.paths]
    more = TaskAdditions(paths, args.command, args.host, args.files, args.lines)
    if not any(more):
        parser.error("name a path, or give --command, --host, --files or --lines")
    old, new = _widen_task(state, more, args.why)
    if new.digest == old.digest:
        say(f"Task {old.id} allows that already. Nothing changed.")
        return 0
    say(f"Task {new.id} is widened, in {new.path}")
    for key in TaskAdditions._fields:
        was, now = old.stated.get(key), new.stated.get(key)
        if isinstance(was, list) and now != was:
            say(f"  {key} gains {', '.join(x for x in new.stated[key] if x not in was)}")
        elif now != was:
            say(f"  {key} goes from {was} to {now}")
    say("Commit it with the work. The pull request needs a new approval.")
    return 0


def _from_root(root: str, typed: str) -> str:
    """Return a typed path as a path from the repository's root.

    It stays as typed unless it is absolute, or exists only from the current folder, as a path that
    a shell completed may.
    """
    from_here = os.path.lexists(typed) and not os.path.lexists(os.path.join(root, typed))
    is_a_file = from_here or os.path.isabs(typed)
    return (is_a_file and below(root, os.path.realpath(typed))) or typed


def _widen_task(state: LocalState, more: TaskAdditions, why: str) -> tuple[Contract, Contract]:
    """Add to the branch's task, freeze it again, and return the task before and after.

    The record changes last, so that nothing is lost if the process is killed.
    """
    state.may_defer = False
    with state:
        scope, root = Invocation(state).find_scope(), state.tree.root
        old = scope and frozen_task(scope.record)
        if not (scope and old):
            raise RefusedError("This branch has no task to widen. Draft one with `scopegate new`.")
        record, file = scope.record, scope.record.file or ""
        if file.startswith(layout.APPROVED) or (
            record.found_on_base and not file.startswith(layout.TASKS)
        ):
            # The base's own file stays, and the change brings the wider task.
            file = f"{layout.TASKS}{old.id}{layout.ending(file)}"
        new = _widened(scope, old, more)
        if data := read_if_there(os.path.join(root, file)):
            on_disk = load_contract(data, old.path, "task")
            if on_disk.digest not in (old.digest, new.digest):
                raise RefusedError(
                    f"{file} has been edited since it was frozen. Put it back, or take up the"
                    f" edits with `scopegate start {old.id}`."
                )
            new = _widened(scope, on_disk, more) if on_disk.digest == old.digest else on_disk
        if new.digest != old.digest:
            why = scrub(why)
            if notes_in(new)[-1:] in ([], notes_in(old)[-1:]):  # else an interrupted run noted it
                new = _with_reason(old, new, more, why)
            save_widening(state, record, old, new, why)
            if os.path.isabs(file):
                write_whole(file, new.text.encode())
            else:
                write_in_tree(root, file, new.text.encode())
            record.widen(new, file)
        return old, new._replace(path=file)


def _widened(scope: Scope, task: Contract, more: TaskAdditions) -> Contract:
    """Return the task with these additions. Refuses what any contract would still rule out."""
    if any(path.startswith("!") for path in more.allowed_paths):
        raise RefusedError("A `!` pattern narrows the task. Edit it, and run `scopegate start`.")
    data = with_values(task.text, task, dict(new_values(task, more))).encode()
    wider = load_contract(data, task.path, "task")
    check_widening(scope, task, wider, more)
    return wider


def _with_reason(old: Contract, new: Contract, more: TaskAdditions, why: str) -> Contract:
    """Return the wider task with a comment on what it gained, and why. JSON has no comments."""
    if layout.ending(new.path) == ".json":
        return new
    text = with_note(new.text, WideningNote(dict(new_values(old, more)), clip(why)))
    noted = load_contract(text.encode(), new.path, "task")
    # Ending the last line changes a block scalar that stands there.
    return noted if noted.digest == new.digest else new
