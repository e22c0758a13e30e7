"""`scopegate status`: where the branch's task stands. It writes nothing."""

import sys
from typing import NamedTuple

from scopegate.commands.check import FORMATS
from scopegate.commands.terminal import chosen_format, parser_for, say
from scopegate.core import layout
from scopegate.core.decide import decide
from scopegate.core.report import Report
from scopegate.core.run import RefusedEdit
from scopegate.core.text import plural
from scopegate.gate.check import open_case
from scopegate.gate.local import LocalFacts
from scopegate.gate.request import Request, StoredState
from scopegate.git.repository import Repository
from scopegate.guard.checkpoint import own_task
from scopegate.guard.damage import unreadable_caches
from scopegate.guard.invocation import state_of
from scopegate.hooks.install.agent_settings import why_silent
from scopegate.render.json import encode
from scopegate.render.saved_work import left_in_stash
from scopegate.render.sections import budget_rows, folder_rows
from scopegate.render.wording import inert
from scopegate.state.local_state import LocalState, timestamp
from scopegate.state.record import Record, Stage
from scopegate.state.stashes import LeftStashes


def status(argv: list[str]) -> int:
    description = "Show the task's state, the budget left, and whether hooks have been firing."
    form = chosen_format(
        parser_for("status", description, "status --format json"), argv, FORMATS[:2]
    )
    state = state_of(Repository())
    found = status_of(state)
    hook = found.last_hook and {"agent": found.last_hook[0], "at": timestamp(found.last_hook[1])}
    report = found.report
    left = {
        usage.name: round(usage.limit - (usage.used or 0), 2)
        for usage in report.usages
        if usage.limit is not None
    }
    stashes = LeftStashes(state).names()
    unreadable = unreadable_caches(state)
    if form == "json":
        for line in unreadable:
            print(inert(line), file=sys.stderr)
        task = {
            "version": 1,
            "task": found.task,
            "state": found.state,
            "pinned": found.frozen_by_hook,
        }
        facts = {"left": left, "reasons": report.reasons, "unsealed_records": found.unsealed}
        facts["refused_edits"] = [edit._asdict() for edit in found.refused_edits]
        print(encode({**task, **facts, "last_hook": hook, "stashes": stashes}))
        return 0
    by_hook = " (pinned by a hook; no person has started it)" if found.frozen_by_hook else ""
    say(
        f"Task {found.task} is {found.state}{by_hook}."
        if found.task
        else "This branch has no task."
    )
    for usage, row in zip(report.usages, budget_rows(report), strict=True):
        if row.limit:
            rest = row.excess or f"{left[usage.name]:,} left"
            say(f"  {row.label}: {row.used} of {row.limit}, {rest}")
    for row in folder_rows(report, str):
        say(f"  {row.label}: {row.used} of {row.limit}" + f", {row.excess}" * bool(row.excess))
    blocks = f": {', '.join(dict.fromkeys(r.partition(':')[0] for r in report.reasons))}"
    say(f"A check now: {report.state}{blocks if report.reasons else ''}.")
    if found.refused_edits:
        path, agent = found.refused_edits[-1]
        count = plural(len(found.refused_edits), "edit")
        say(f"Hooks refused {count}. The last was of {path}, by {agent or 'an agent'}.")
    if hook:
        say(f"Hooks last fired at {hook['at'][:16]}Z, through {hook['agent']}.")
    else:
        causes = why_silent(state.tree.root) or ["`scopegate hooks install AGENT` sets them up."]
        say("No hook has fired on this branch.", *(f"  {cause}" for cause in causes))
    if stashes:
        say(left_in_stash(stashes))
    say(*(note for note in report.notes if "unsealed" in note), *unreadable)
    return 0


class TaskStatus(NamedTuple):
    task: str | None
    state: Stage | None
    frozen_by_hook: bool  # and no person has started it
    report: Report
    unsealed: int
    last_hook: tuple[str, float] | None  # the agent, and when
    refused_edits: list[RefusedEdit]


def status_of(state: LocalState) -> TaskStatus:
    tree = state.tree
    record = state.record_for_command(tree) or Record("")
    with open_case(Request(tree.root, stored=StoredState(state, tree, record))) as (case, trees):
        unsealed = LocalFacts(state, tree, record, trees).unsealed(case)
        report, task = decide(case), own_task(case)
    name, stands = record.task, record.state
    if not record.is_frozen and task and (task.id != name or task.path.startswith(layout.TASKS)):
        name, stands = task.id, "CLOSED" if task.path.startswith(layout.CLOSED) else "PLANNED"
    frozen_by_hook = record.is_frozen and not record.started
    refused = [edit for run in case.runs for edit in run.refused_edits]
    last_hook = state.totals(record).last_hook
    return TaskStatus(name, stands, frozen_by_hook, report, unsealed, last_hook, refused)
