"""The commands that begin and end a task: `new`, `start`, `replan` and `close`."""

import shlex

from scopegate.app.guard.visit import state_here
from scopegate.app.task import closing, drafting, starting
from scopegate.cli.terminal import parser_for, say
from scopegate.core import layout
from scopegate.observe.repository import Repository
from scopegate.render.escape import sentence


def new(argv: list[str]) -> int:
    parser = parser_for(
        "new",
        "Draft a task in .scopegate/tasks/, with file and line limits and a rollback plan.",
        "new --goal 'Raise the client timeout'",
        "new T-12 --goal 'Fix the export' --allow 'src/export/**' --command 'pytest *'",
    )
    add = parser.add_argument
    add("id", nargs="?", help="default: the feature in progress, else from the goal")
    add("--goal", required=True, help="what the task is for")
    add(
        "--allow",
        metavar="GLOB",
        action="append",
        default=[],
        help="default: proposed from the goal",
    )
    add("--command", action="append", default=[], help="allow only these, and the presets")
    add("--pin", action="store_true", help="set source_commit to the merge base")
    args = parser.parse_args(argv)
    if not args.goal.strip():
        parser.error("--goal is empty")
    wishes = drafting.Wishes(args.id, args.goal, args.allow, args.command, args.pin)
    task, proposed, unfilled = drafting.draft(Repository().work_tree(), wishes)
    say(
        f"Task {task.id} is PLANNED, in {task.path}",
        *(f"  {path}: {why}" for path, why in proposed.items()),
    )
    if unfilled:
        say(f"The policy also requires these keys in it: {', '.join(unfilled)}.")
    say(f"Read it, then a person runs: scopegate start {shlex.quote(task.id)}")
    return 0


def start(argv: list[str]) -> int:
    parser = parser_for(
        "start",
        "Freeze a task for this branch, and start its clock and log. For a person to run.\n"
        "Run again, it takes up edits to the task and grants one more time budget.",
        "start fix-timeout",
    )
    parser.add_argument("task", metavar="ID|FILE")
    parser.add_argument("--base", metavar="REF", help="the branch that the work will merge into")
    args = parser.parse_args(argv)
    state = state_here()
    task, record, others = starting.start(state, args.task, args.base)
    base = (record.base or "").removeprefix("refs/heads/").removeprefix("refs/remotes/")
    say(f"Task {task.id} is RUNNING on {state.tree.branch or 'a detached HEAD'}, against {base}.")
    if task.time_budget_minutes is not None:
        say(f"Time granted: {task.time_budget_minutes * record.time_grants:g} minutes in all.")
    for path in others:
        say(
            f"This branch also brings {path}, and a pull request can have only one task. Remove it,"
            " name it in `supersedes`, or use another branch."
        )
    return 0


def replan(argv: list[str]) -> int:
    parser = parser_for(
        "replan",
        "Close this branch's task with its evidence, and draft one that supersedes it.",
        "replan fix-timeout-2 --owner platform-team",
    )
    add = parser.add_argument
    add("id", metavar="NEW", help="the new task's id")
    add("--owner", metavar="NAME", required=True, help="who answers for the new task")
    add("--acceptance", metavar="ID", action="append", default=[], help="replaces acceptance_ids")
    args = parser.parse_args(argv)
    if not all(text.strip() for text in (args.owner, *args.acceptance)):
        parser.error("--owner or --acceptance is empty")
    successor = closing.Successor(args.id, args.owner, args.acceptance)
    _tell(closing.close(state_here(), successor), "NEEDS_REPLAN")
    say(
        f"Task {args.id} is PLANNED, in {layout.TASKS}{args.id}.yml, limits unchanged.",
        f"Widen what the work needs, then run: scopegate start {shlex.quote(args.id)}",
    )
    return 0


def close(argv: list[str]) -> int:
    description = "Move this branch's task to .scopegate/closed/, with its final report."
    parser_for("close", description, "close").parse_args(argv)
    _tell(closing.close(state_here()), "CLOSED")
    say("The move and the log are staged: commit them.")
    return 0


def _tell(closed: closing.Closed, state: str) -> None:
    name = closed.task
    say(f"Task {name} is {state}, in {layout.CLOSED}{name}/. It was {closed.report.state}.")
    blocks = [finding for finding in closed.report.findings if finding.severity == "block"]
    for finding in blocks[:20]:
        say(f"  - {finding.reason} ({finding.source or 'built in'}): {sentence(finding)}")
    if len(blocks) > 20:
        say(f"  - and {len(blocks) - 20:,} more, in report.json")
    if closed.edits_kept_at:
        say(f"The frozen text was closed. The edited file is kept as {closed.edits_kept_at}")
