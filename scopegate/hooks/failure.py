"""What a hook says when something has gone wrong."""

import json
import os
import sys
from collections.abc import Callable

from scopegate.agents.common import Event, Payload, PayloadError
from scopegate.core.report import error_report
from scopegate.render.wording import inert
from scopegate.shell.redact import redact_secrets, secret_values


def fail(error: Exception, event: Event | None, deny: Callable[[str], Payload]) -> int:
    """Report that the hook could not check a call, and return the exit status.

    Before a call, status 2 with a cause denies it in every agent. At any other stage there is
    nothing to deny, and the status is 1.
    """
    if isinstance(error, PayloadError):
        lines = [f"The hook's payload cannot be read: {error}."]
    else:
        lines = [finding.as_error() for finding in error_report(error).findings]
    secrets = secret_values(os.environ)
    said = "\n".join(
        inert(redact_secrets(f"scopegate could not check this. {line}", secrets)) for line in lines
    )
    if sys.platform == "win32" and event and event.stage == "before":
        # PowerShell turns status 2 into 1, for which some agents run the tool.
        print(json.dumps(deny(said)))
        return 0
    print(said, file=sys.stderr)
    return 2 if event is None or event.stage == "before" else 1


def name_unreadable(causes: dict[str, str]) -> None:
    """Print each path that could not be read, with its cause, to standard error."""
    for path, cause in causes.items():
        print(inert(f"scopegate: {path} cannot be read: {cause}."), file=sys.stderr)
