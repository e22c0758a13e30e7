"""An agent's hook call in scopegate's own terms, and what an adapter must provide."""

from collections.abc import Callable
from typing import Any, Literal, Protocol

Payload = dict[str, Any]
Stage = Literal["before", "after", "start", "stop"]


class PayloadError(Exception):
    """The payload is not what the agent's format promises."""


class Event:
    def __init__(self, stage: Stage | None, session: Any, cwd: Any, call_id: Any = None) -> None:
        self.stage = stage  # None: an event that scopegate has no use for
        self.name = ""  # the agent's own word for the event
        self.session = str(session or "")
        self.cwd = cwd if isinstance(cwd, str) and cwd else "."
        self.call_id = str(call_id) if call_id else None
        self.projects: list[str] = []  # where else to look for the repository
        self.command: str | None = None
        self.written: list[str] = []
        self.removed: list[str] = []
        self.moves: list[tuple[str, str]] = []
        self.urls: list[str] | None = None
        self.message: str | None = None  # what another tool is asked to send
        self.exit_code: int | None = None
        self.sent_back = False  # this turn was already forced by a stop hook


class Adapter(Protocol):
    """A module under `hooks.agents`. It only translates."""

    NO_OPINION: str
    read: Callable[[Payload, str | None], Event]  # also given the event's name, if passed
    deny: Callable[[str], Payload]
    brief: Callable[[str], Payload]
    send_back: Callable[[str], Payload]
    tell: Callable[[str, Event], Payload]  # after a call: the model reads this beside its result
