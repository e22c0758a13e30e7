"""`SCOPEGATE_DEBUG=1`: show the git calls, the choice of contracts, and tracebacks."""

import os
import traceback
from typing import TextIO

from scopegate.core import errors
from scopegate.render.wording import inert
from scopegate.shell.redact import redact_secrets, secret_values


def show_trace(stream: TextIO, *secrets: str) -> None:
    """Print each traced event to the stream from now on.

    Secrets, the home folder and the values of local variables are left out.
    """
    hidden = [*secrets, *secret_values(os.environ)]
    package, home = os.path.dirname(__file__), os.path.expanduser("~").rstrip("/")

    def show(event: str | BaseException) -> None:
        text = event if isinstance(event, str) else "".join(traceback.format_exception(event))
        text = redact_secrets(text, hidden).replace(package, "scopegate")
        lines = [text] if isinstance(event, str) else text.splitlines()
        for line in lines:
            shown = line.replace(f"{home}/", "~/") if home else line
            print(f"scopegate debug: {inert(shown)}", file=stream)

    errors.listeners.append(show)
