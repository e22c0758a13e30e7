"""The commands for a task under way: `status`, `checkpoint`, `verify` and `seal`."""

import argparse
import sys

from scopegate.app.gate.local_lookup import store_of
from scopegate.app.task import checkpoint as checkpoints
from scopegate.app.task import sealing
from scopegate.app.task import status as statuses
from scopegate.app.task.verifying import verify as run_verify
from scopegate.cli.check import FORMATS, show, verdict
from scopegate.cli.terminal import parser_for, say
from scopegate.core.errors import RefusedError
from scopegate.observe.repository import Repository
from scopegate.render.budget import budget_rows
from scopegate.render.escape import inert
from scopegate.render.json import encode
from scopegate.store.counter import Counter
from scopegate.store.live_log import timestamp


def _format(parser: argparse.ArgumentParser, argv: list[str], choices: tuple[str, ...]) -> str:
    parser.add_argument("--format", choices=choices, default="text", help="default: text")
    return str(parser.parse_args(argv).format)


def status(argv: list[str]) -> int:
    description = "Show the task's state, the budget left, and whether hooks have been firing."
    form = _format(parser_for("status", description, "status --format json"), argv, FORMATS[:2])
    found = statuses.status(store_of(Repository()))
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
        say("No hook has fired on this branch. `scopegate hooks install AGENT` sets them up.")
    say(*(note for note in report.notes if "unsealed" in note))
    return 0


def checkpoint(argv: list[str]) -> int:
    description = "Check the work tree and record the verdict, with evidence if it is blocked."
    form = _format(parser_for("checkpoint", description, "checkpoint"), argv, FORMATS)
    return show(verdict(lambda: checkpoints.checkpoint(store_of(Repository()), "checkpoint")), form)


def verify(argv: list[str]) -> int:
    description = "Run the acceptance commands as `run` would, make a checkpoint, and seal the log."
    form = _format(parser_for("verify", description, "verify"), argv, FORMATS)

    def announce(line: str) -> None:
        print(inert(f"scopegate: {line}"), file=sys.stderr, flush=True)

    return show(verdict(lambda: run_verify(store_of(Repository()), announce)), form)


def seal(argv: list[str]) -> int:
    description = "Copy the live log into .scopegate/logs/, and stage it with the task's contract."
    parser_for("seal", description, "seal").parse_args(argv)
    store, paths = store_of(Repository()), []
    if store.exists():
        with Counter(store):
            paths = sealing.seal(store)
    if not paths:
        raise RefusedError(
            "Nothing has been recorded on this branch. Run `scopegate start ID` first."
        )
    say(*(f"Staged {path}" for path in paths))
    return 0
