"""`scopegate checkpoint`, `verify` and `seal`: record where a task stands."""

import shutil
import sys
from collections.abc import Callable

from scopegate.commands.check import FORMATS, show, verdict
from scopegate.commands.run import CONFINE_HELP, run_recorded
from scopegate.commands.terminal import chosen_format, parse_with_format, parser_for, say
from scopegate.confine.engine import require_engine
from scopegate.core.decide import before_verifying, decide
from scopegate.core.errors import RefusedError
from scopegate.core.report import Report
from scopegate.gate.check import open_case
from scopegate.gate.request import Request
from scopegate.git.repository import Repository
from scopegate.guard.checkpoint import make_checkpoint
from scopegate.guard.invocation import Invocation, state_of
from scopegate.guard.seal import seal_scope
from scopegate.render.wording import inert
from scopegate.state.local_state import LocalState


def checkpoint(argv: list[str]) -> int:
    description = "Check the work tree and record the verdict, with evidence if it is blocked."
    form = chosen_format(parser_for("checkpoint", description, "checkpoint"), argv, FORMATS)

    def make() -> Report:
        with state_of(Repository()) as state:
            return make_checkpoint(state, "checkpoint")

    return show(verdict(make), form)


def verify(argv: list[str]) -> int:
    description = "Run the acceptance commands as `run` would, make a checkpoint, and seal the log."
    parser = parser_for("verify", description, "verify", "verify --confine")
    parser.add_argument("--confine", action="store_true", help=CONFINE_HELP)
    args = parse_with_format(parser, argv, FORMATS)

    def announce(line: str) -> None:
        print(inert(f"scopegate: {line}"), file=sys.stderr, flush=True)

    report = verdict(lambda: verify_task(state_of(Repository()), announce, args.confine))
    return show(report, args.format)


def seal(argv: list[str]) -> int:
    description = "Copy the live log into .scopegate/logs/, and stage it with the task's contract."
    parser_for("seal", description, "seal").parse_args(argv)
    state = state_of(Repository())
    if state.record_for_command(state.tree) is None:
        raise RefusedError(
            "Nothing has been recorded on this branch. Run `scopegate start ID` first."
        )
    with state:
        scope = Invocation(state, freezes=False).find_scope()
        lines = [f"Staged {path}" for path in (seal_scope(scope) if scope else ())]
        if not state.is_writable:
            lines = ["git's folder is read-only here, so the next hook call will seal."]
    say(*lines or ["Nothing new to stage. A log is published only where a rule reads one."])
    return 0


def verify_task(
    state: LocalState, announce: Callable[[str], None], confine: bool = False
) -> Report:
    """Run the acceptance commands, seal the log, and return a checkpoint's report.

    Nothing is run while the change has blocks that must be resolved first.
    """
    root = state.tree.root
    if confine:
        require_engine()
    with open_case(Request(root)) as (case, _), state:
        # A person's work is not an agent's to clear away first.
        persons: set[str] = set()
        if state.ledger(state.tree).calling_session:
            persons = state.look(state.tree).persons
        changes = tuple(change for change in case.changes if not persons >= set(change.paths))
        if before_verifying(decide(case._replace(changes=changes))):
            announce("nothing was run: resolve these blocks first.")
            return make_checkpoint(state, "verify")
        if scope := Invocation(state).find_scope():
            scope.record.reach("VERIFYING")
    for line in dict.fromkeys(line for c in case.contracts for line in c.acceptance_criteria):
        announce(f"running {line}")
        shell = [shutil.which("bash") or "sh", "-c", line]
        # Standard output is the report's.
        run_recorded(state, line, shell, root, stdout=sys.stderr.fileno(), confine=confine)
    with state:
        if scope := Invocation(state).find_scope():
            seal_scope(scope)
        return make_checkpoint(state, "verify")
