"""`scopegate hook AGENT [EVENT]`: read one payload, and answer in that agent's own format."""

import json
import sys
from importlib import import_module
from typing import cast

from scopegate.hooks.event import Adapter, Event, Payload, PayloadError
from scopegate.hooks.respond import respond

AGENTS = ("claude", "codex", "cursor", "gemini", "copilot")
_HELP = f"""\
usage: scopegate hook {{{",".join(AGENTS)},git}} [EVENT]

Answer one hook call, read from standard input. `scopegate hooks install` sets this up.

example:
  scopegate hook claude < payload.json"""


def hook(argv: list[str]) -> int:
    if argv == ["git"]:
        from scopegate.hooks.pre_commit import pre_commit

        return pre_commit()
    if not argv or argv[0] not in AGENTS or "--help" in argv or "-h" in argv:
        asked = "--help" in argv or "-h" in argv
        print(_HELP, file=sys.stdout if asked else sys.stderr)
        return 0 if asked else 2
    event = None
    try:
        adapter, event = _read(argv[0], argv[1] if argv[1:] else None)
        text = respond(event, argv[0])
    except Exception as error:
        return _fail(error, event)
    if text is None:
        sys.stdout.write(adapter.NO_OPINION)
        return 0
    if event.stage == "before":
        # Cursor also understands the denial of the settings that it borrowed the hook from.
        borrowed = argv[0] == "claude" and adapter is _adapter("cursor")
        reply = (_adapter("claude") if borrowed else adapter).deny(text)
    elif event.stage == "after":
        reply = adapter.tell(text, event)
    else:
        reply = adapter.brief(text) if event.stage == "start" else adapter.send_back(text)
    print(json.dumps(reply))
    return 0


def _adapter(name: str) -> Adapter:
    return cast(Adapter, import_module(f"scopegate.hooks.agents.{name}"))


def _read(agent: str, event_name: str | None) -> tuple[Adapter, Event]:
    try:
        payload = json.loads(sys.stdin.buffer.read())
        if not isinstance(payload, dict):
            raise PayloadError("it is not a JSON object")
        adapter = _adapter(_sender(payload) if agent == "claude" else agent)
        return adapter, adapter.read(payload, event_name)
    except KeyError as error:
        raise PayloadError(f"it has no {error}") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise PayloadError(f"it is malformed ({error})") from None


def _sender(payload: Payload) -> str:
    """Cursor and Copilot also run the hooks in Claude Code's settings."""
    if "cursor_version" in payload:
        return "cursor"
    return "copilot" if "sessionId" in payload or "timestamp" in payload else "claude"


def _fail(error: Exception, event: Event | None) -> int:
    """Status 2 with a cause denies in every agent. After the fact there is nothing to deny."""
    from scopegate.core.report import error_report
    from scopegate.guard.scope import scrub_text
    from scopegate.render.wording import inert

    if isinstance(error, PayloadError):
        lines = [f"The hook's payload cannot be read: {error}."]
    else:
        lines = [finding.as_error() for finding in error_report(error).findings]
    for line in lines:
        print(inert(scrub_text(f"scopegate could not check this. {line}")), file=sys.stderr)
    return 2 if event is None or event.stage == "before" else 1
