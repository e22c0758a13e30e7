"""`scopegate hook AGENT [EVENT]`: read one payload, and answer in that agent's own format."""

import json
import os
import sys
import time
from importlib import import_module

from scopegate.agents.common import FROM_USER, Agent, Event, PayloadError, ask
from scopegate.agents.registry import AGENTS, agent_named
from scopegate.core import layout
from scopegate.core.errors import CheckError
from scopegate.core.shells import BASH
from scopegate.files import written_file
from scopegate.guard.invocation import Invocation, governing_state
from scopegate.guard.scope import Scope
from scopegate.hooks.question import Question
from scopegate.state.local_state import LocalState

_HELP = f"""\
usage: scopegate hook {{{",".join(AGENTS)},git}} [EVENT] [--user]

Answer one hook call, read from standard input. `scopegate hooks install` sets this up.

example:
  scopegate hook claude <<END
  {{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {{"command": "ls"}}}}
END"""
# A cloud job's platform commits without a hook, and the job's files vanish after.
_CLOUD_JOBS = ("COPILOT_AGENT_PROMPT", "CLAUDE_CODE_REMOTE", "GITHUB_ACTIONS")


def hook(argv: list[str]) -> int:
    os.environ[layout.OFFLINE] = "1"  # a hook never waits on the network
    if argv == ["git"]:
        from scopegate.hooks.pre_commit import pre_commit

        return pre_commit()
    asked = "--help" in argv or "-h" in argv
    if asked or not argv or argv[0] not in AGENTS:
        print(_HELP, file=sys.stdout if asked else sys.stderr)
        return 0 if asked else 2
    event, from_user, deny = None, FROM_USER in argv, agent_named(argv[0]).deny
    try:
        agent, event = _read(argv[0], next((w for w in argv[1:] if w != FROM_USER), None))
        deny = deny if agent.takes_lenders_denial else agent.deny
        text = _respond(event, f"{argv[0]} {FROM_USER}" if from_user else argv[0])
    except Exception as error:
        if from_user and event is None and not governing_state(".", from_user=True):
            return 0
        from scopegate.hooks.failure import fail

        return fail(error, event, deny)
    if text is None:
        sys.stdout.write(agent.no_opinion)
        return 0
    if isinstance(text, Question):
        reply = ask(text)
    elif event.stage == "before":
        reply = deny(text)
    elif event.stage == "after":
        reply = agent.tell(text, event)
    else:
        reply = agent.brief(text) if event.stage == "start" else agent.send_back(text)
    print(json.dumps(reply))
    return 0


def _read(name: str, event_name: str | None) -> tuple[Agent, Event]:
    try:
        payload = json.loads(sys.stdin.buffer.read())
        if not isinstance(payload, dict):
            raise PayloadError("it is not a JSON object")
        agent = agent_named(agent_named(name).borrower(payload) or name)
        event = agent.read(payload, event_name)
        if sys.platform == "win32" and event.shell == BASH:
            event.shell = agent.windows_shell
        return agent, event
    except KeyError as error:
        raise PayloadError(f"it has no {error}") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise PayloadError(f"it is malformed ({error})") from None


def _respond(event: Event, via: str) -> str | None:
    """Return the text of the hook's answer, or None if it has nothing to say.

    By the stage, that is a denial, a question, a briefing, advice, or why the agent may not stop.
    """
    acts = event.command or event.written or event.removed or event.message
    if event.stage is None or not (
        acts or event.urls is not None or event.stage in ("start", "stop")
    ):
        return None
    state = governing_state(event.cwd, *event.projects, ".", from_user=FROM_USER in via)
    if state is None:
        return None
    state.may_defer = False  # no later call would write it
    try:
        with state:
            said = _answer(state, event, via)
        if state.unreadable:
            from scopegate.hooks.failure import name_unreadable

            name_unreadable(state.unreadable)
        return said
    except CheckError as error:
        if event.stage == "stop":
            return Invocation(state, event.session).advisor.send_back_for_error(
                event.sent_back, error
            )
        if _mends_its_draft(state, event, error):
            return None
        raise


def _answer(state: LocalState, event: Event, via: str) -> str | None:
    invocation = Invocation(state, event.session)
    invocation.cwd, invocation.agent = event.cwd, via.split()[0]
    if event.stage == "start":
        state.compiled(state.tree).expire()  # also catches what no watched file shows
    finished = event.command if event.stage == "after" else None
    if finished and invocation.session.only_looks_after(finished, state.tree.root):
        state.begin_look(state.tree)
    scope = invocation.find_scope(after_command=finished is not None)
    if scope is None:
        return None
    scope.totals.note_hook(invocation.agent, time.time())
    # Each stage has its own module, so that a hook loads nothing that only another needs.
    stage = import_module(f"scopegate.hooks.{event.stage}")
    said: str | None = stage.answer(invocation, scope, event, via)
    if event.stage != "start":
        _catch_up(invocation, scope)
    return said


def _catch_up(invocation: Invocation, scope: Scope) -> None:
    """Seal the log and record a checkpoint, where a command had to leave that for later.

    In a cloud job the log is sealed unasked, since no later call may come to do it.
    """
    in_cloud = scope.record.worked and any(map(os.environ.get, _CLOUD_JOBS))
    if scope.state.take_deferred(scope.record, ".seal") or in_cloud:
        from scopegate.guard.seal import seal_scope

        seal_scope(scope)
    if scope.state.take_deferred(scope.record, ".checkpoint"):
        invocation.advisor.checkpoint(scope)


def _mends_its_draft(state: LocalState, event: Event, error: CheckError) -> bool:
    """Say whether the call edits only draft tasks that this error is about.

    A draft that doesn't load stops everything else, so the edit that fixes it must pass.
    """
    files = {problem.source.file for problem in error.problems if problem.source}
    drafts = {written_file(f, state.tree.root) for f in files if f.startswith(layout.TASKS)}
    touched = {written_file(path, event.cwd) for path in (*event.written, *event.removed)}
    return bool(touched) and touched <= drafts
