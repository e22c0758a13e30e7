"""May an agent do this? The one answer, for the hook, `run`, `explain` and MCP.

It reads files and may ask git, but records nothing.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from scopegate.core.command_line import SENDING, WIDEN, CommandLine, Place
from scopegate.core.finding import Finding
from scopegate.core.rules.budgets import overrun, rounded_minutes, usage
from scopegate.core.shells import BASH
from scopegate.files import removed_file, written_file
from scopegate.guard.files import Slips, judge_files
from scopegate.guard.scope import Scope

CONFINED = "SCOPEGATE_CONFINED"  # the variable that is set inside a sandbox


class Action(NamedTuple):
    """One command, edit, fetch or comment, with paths as they were typed."""

    cwd: str
    command: str | None = None
    written: Sequence[str] = ()
    removed: Sequence[str] = ()
    moves: Sequence[tuple[str, str]] = ()  # pairs of one that is removed and one that is written
    urls: Sequence[str] | None = None
    message: str | None = None
    may_ask: bool = False  # a question would reach a person, or else stop the call
    shell: str = BASH
    is_read_only: Callable[[str], bool] | None = None  # in the sandbox that will be built for it
    reading: tuple[CommandLine, Place] | None = None  # of `command`, if it has been read already


class ActionVerdict:
    """The findings about one action, and what to record if it goes ahead."""

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self.slips: Slips = {}  # what the violation budgets would then hold
        self.line: CommandLine | None = None
        self.place: Place | None = None
        self.counted_by: list[str] = []  # the digests of the contracts that count the line
        self.begins_feature = False
        self.hosts: list[str] = []  # of a fetch

    @property
    def blocks(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "block"]

    @property
    def needs_a_yes(self) -> bool:
        """Whether the action is a `scopegate widen` that passes once a person agrees to it."""
        steps = self.line.steps if self.line else ()
        return any(step.person_only == WIDEN for step in steps) and not self.blocks


def judge_action(action: Action, scope: Scope, with_commits: bool = True) -> ActionVerdict:
    """Judge a command, a fetch, a comment or an edit by the scope's contracts.

    Without `with_commits`, git is not asked what a line would commit or push.
    """
    verdict = ActionVerdict()
    may_run_late = False  # saving work and commenting are allowed when time is up
    if action.command is not None:
        from scopegate.guard import commands, reading  # an edit needs no shell analysis

        line, place = action.reading or reading.read_command(
            action.command, action.cwd, scope, action.shell
        )
        may_run_late = commands.saves_work(line)
        verdict.line, verdict.place = line, place
        verdict.counted_by = commands.counted_by(scope, line)
        verdict.begins_feature = any(map(commands.begins_feature, line.steps))
        verdict.findings += commands.judge_command(
            scope, line, place, verdict.slips, action.may_ask
        )
        # git need not be asked what a line would send if the command rules refuse it anyway.
        codes = {finding.code for finding in verdict.blocks}
        if with_commits and codes.isdisjoint(("command_forbidden", "command_not_allowed")):
            verdict.findings += _what_it_sends(scope, line, place)
        verdict.findings += _confined_git(action, scope, line)
    elif action.urls is not None:
        from scopegate.guard.commands import judge_fetch

        verdict.hosts, verdict.findings = judge_fetch(scope, action.urls)
    elif action.message is not None:
        may_run_late = True
    else:
        cwd = action.cwd
        written = [written_file(path, cwd) for path in action.written]
        removed = [removed_file(path, cwd) for path in action.removed]
        moves = [(removed_file(old, cwd), written_file(new, cwd)) for old, new in action.moves]
        verdict.findings += judge_files(scope, written, removed, moves, verdict.slips)
    verdict.findings += _posts(scope, action, verdict)
    if not may_run_late:
        verdict.findings += _out_of_time(scope)
    return verdict


def _what_it_sends(scope: Scope, line: CommandLine, place: Place) -> Iterator[Finding]:
    """Yield the findings about a line's commits and pushes."""
    if any(act.kind == "push" for act in line.git_acts):
        from scopegate.guard.pushes import judge_pushes

        yield from judge_pushes(scope, line)
    sends = any(act.kind in SENDING for act in line.sending)
    if sends or any(call.may_be_alias for call in line.git_calls):
        from scopegate.guard.leaks import judge_leaks, without_aliases

        yield from judge_leaks(scope, without_aliases(scope, line, place))


def _posts(scope: Scope, action: Action, verdict: ActionVerdict) -> Iterator[Finding]:
    line, place = verdict.line, verdict.place
    if action.message is None and not (line and line.posts):
        return
    from scopegate.guard import posts  # it loads the Markdown parser

    if action.message is not None:
        yield from posts.judge_message(action.message)
    elif action.command and line and place and not any(step.person_only for step in line.steps):
        yield from posts.judge_posts(scope, action.command, place, line.text)


def _confined_git(action: Action, scope: Scope, line: CommandLine) -> Iterator[Finding]:
    if line.git_calls and (action.is_read_only or CONFINED in os.environ):
        from scopegate.guard.rewrites import is_read_only_here, judge_rewrites  # seldom needed

        yield from judge_rewrites(scope, line, action.is_read_only or is_read_only_here)


def _out_of_time(scope: Scope) -> Iterator[Finding]:
    minutes = rounded_minutes(scope.seconds_worked() / 60)
    for applied in scope.applied_contracts:
        finding = overrun(applied.contract, usage(applied, "elapsed_minutes", minutes))
        if finding:
            yield finding
