"""The job that asks GitHub to run the gate again when its verdict may have changed."""

import posixpath

from scopegate.action.event import CommentEvent, IssueEvent, RerunEvent, ReviewEvent
from scopegate.action.runner import Runner
from scopegate.action.settings import Settings
from scopegate.core.allowances import command_lines
from scopegate.core.comments import COMMAND
from scopegate.core.errors import CheckError, Problem, failure
from scopegate.github.client import Client
from scopegate.github.comments import NO_ACCOUNT, is_report, list_comments, permission_of
from scopegate.github.pulls import Pull, read_pull
from scopegate.github.rerun import pulls_at, pulls_for, rerun_gate
from scopegate.inputs.markdown import own_words
from scopegate.inputs.scope_text import read_scope


def run_again(event: RerunEvent, settings: Settings, runner: Runner) -> None:
    """Re-run the gate on each open pull request whose verdict the event may have changed."""
    client = Client(settings.connection)
    why_not = _why_nothing_changed(event, client)
    pulls = [] if why_not else _pulls_concerned(event, client)
    if not pulls:
        runner.say(f"Nothing to do: {why_not or 'this concerns no open pull request'}.")
        return
    if settings.workflow is None:
        cause = "GITHUB_WORKFLOW_REF names no workflow of this repository."
        raise failure("github_error", cause, "Put this job in the gate's own workflow.")
    problems: list[Problem] = []
    for pull in pulls:
        which = f"Pull request {pull.number}"
        try:
            outcome = rerun_gate(client, posixpath.basename(settings.workflow), pull)
            runner.say(f"{which}: {outcome.value}.")
        except CheckError as error:  # go on, so that the others don't keep an old verdict
            problems += [Problem(f"{which}: {one.cause}", one.fix) for one in error.problems]
    if problems:
        raise CheckError("github_error", *problems)


def _why_nothing_changed(event: RerunEvent, client: Client) -> str | None:
    """Return why the event can't have changed a verdict, or None if it may have.

    GitHub allows a run only so many re-runs, so events that can't count must not use them up.
    """
    match event:
        case CommentEvent():
            if event.by_bot or not any(_counts(body, event.on_pull) for body in event.bodies):
                return "the comment is not a person's `/scopegate` command or task"
            return _lacks_permission(client, event.author)
        case ReviewEvent():
            # A bot cannot approve, but it can dismiss.
            return None if event.by_bot else _lacks_permission(client, event.author)
        case IssueEvent():
            # The title is the goal even of a task that is posted on the pull request.
            if event.retitled or any(map(_counts, event.bodies)):
                return None
            if event.edited:
                return "the issue's body holds no task, and held none"
            comments = list_comments(client, event.number)
            return None if any(_counts(c.body) for c in comments) else "the issue has no task"


def _counts(body: str, on_pull: bool = False) -> bool:
    # An approval counts only on the pull request.
    lines = command_lines(own_words(body))
    is_command = any(on_pull or not line.startswith(COMMAND) for line in lines)
    return not is_report(body) and bool(is_command or _is_about_a_scope(body))


def _is_about_a_scope(body: str) -> bool:
    stated = read_scope(body)
    return bool(stated.blocks or stated.has_lists or stated.unread)


def _lacks_permission(client: Client, login: str) -> str | None:
    # Where the lookup fails, run the gate: it decides for itself, and a withdrawn approval
    # must not keep its green check.
    lacks = permission_of(client, login) in ("read", "none", NO_ACCOUNT)
    return f"{login} has no write permission" if lacks else None


def _pulls_concerned(event: RerunEvent, client: Client) -> list[Pull]:
    if isinstance(event, ReviewEvent):
        return pulls_at(client, event.commit, event.branch)
    if isinstance(event, CommentEvent) and event.on_pull:
        pull = read_pull(client, event.number)
        return [pull] if pull.is_open else []
    return pulls_for(client, event.number)
