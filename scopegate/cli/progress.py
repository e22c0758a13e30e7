"""The commands for a task under way: `status`, `checkpoint`, `verify` and `seal`."""

import argparse
import sys

from scopegate.app.guard.visit import Visit, state_here
from scopegate.app.task import checkpoint as checkpoints
from scopegate.app.task import sealing
from scopegate.app.task import status as statuses
from scopegate.app.task.verifying import verify as run_verify
from scopegate.cli.check import FORMATS, show, verdict
from scopegate.cli.terminal import parser_for, say
from scopegate.core.errors import RefusedError
from scopegate.core.report import Report
from scopegate.hooks.silence import why_silent
from scopegate.render.budget import budget_rows
from scopegate.render.escape import inert
from scopegate.render.json import encode
from scopegate.store.live_log import timestamp


def _format(parser: argparse.ArgumentParser, argv: list[str], choices: tuple[str, ...]) -> str:
    parser.add_argument("--format", choices=choices, default="text", help="default: text")
    return str(parser.parse_args(argv).format)


def status(argv: list[str]) -> int:
    description = "Show the task's state, the budget left, and whether hooks have been firing."
    form = _format(parser_for("status", description, "status --format json"), argv, FORMATS[:2])
    state = state_here()
    found = statuses.status(state)
    hook = found.last_hook and {"agent": found.last_hook[0], "at": timestamp(found.last_hook[1])}
    report = found.report
    left = {
        usage.name: round(usage.limit - (usage.used or 0), 2)
        for usage in report.usages
        if usage.limit is not None
    }
    if form == "json":
        task = {"version": 1, "task": found.task, "state": found.state, "pinned": found.pinned}
        facts = {"left": left, "reasons": report.reasons, "unsealed_records": found.unsealed}
        print(encode({**task, **facts, "last_hook": hook}))
        return 0
    pinned = " (pinned by a hook; no person has started it)" if found.pinned else ""
    say(
        f"Task {found.task} is {found.state}{pinned}." if found.task else "This branch has no task."
    )
    for usage, row in zip(report.usages, budget_rows(report), strict=True):
        if row.limit:
            rest = row.excess or f"{left[usage.name]:,} left"
            say(f"  {row.label}: {row.used} of {row.limit}, {rest}")
    blocks = f": {', '.join(dict.fromkeys(r.partition(':')[0] for r in report.reasons))}"
    say(f"A check now: {report.state}{blocks if report.reasons else ''}.")
    if hook:
        say(f"Hooks last fired at {hook['at'][:16]}Z, through {hook['agent']}.")
    else:
        causes = why_silent(state.tree.root) or ["`scopegate hooks install AGENT` sets them up."]
        say("No hook has fired on this branch.", *(f"  {cause}" for cause in causes))
    say(*(note for note in report.notes if "unsealed" in note))
    return 0


def checkpoint(argv: list[str]) -> int:
    description = "Check the work tree and record the verdict, with evidence if it is blocked."
    form = _format(parser_for("checkpoint", description, "checkpoint"), argv, FORMATS)

    def make() -> Report:
        with state_here() as state:
            return checkpoints.checkpoint(state, "checkpoint")

    return show(verdict(make), form)


def verify(argv: list[str]) -> int:
    description = "Run the acceptance commands as `run` would, make a checkpoint, and seal the log."
    form = _format(parser_for("verify", description, "verify"), argv, FORMATS)

    def announce(line: str) -> None:
        print(inert(f"scopegate: {line}"), file=sys.stderr, flush=True)

    return show(verdict(lambda: run_verify(state_here(), announce)), form)


def seal(argv: list[str]) -> int:
    description = "Copy the live log into .scopegate/logs/, and stage it with the task's contract."
    parser_for("seal", description, "seal").parse_args(argv)
    state = state_here()
    if state.record_for_command(state.tree) is None:
        raise RefusedError(
            "Nothing has been recorded on this branch. Run `scopegate start ID` first."
        )
    with state:
        scope = Visit(state, freezes=False).arrive()
        lines = [f"Staged {path}" for path in (sealing.seal(scope) if scope else ())]
        if not state.is_writable:
            lines = ["git's folder is read-only here, so the next hook call will seal."]
    say(*lines or ["Nothing new to stage. A log is published only where a rule reads one."])
    return 0
