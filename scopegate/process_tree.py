"""Start a program, and end it together with whatever it has started."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

if sys.platform == "win32":
    from scopegate import windows

Launch = Callable[..., "subprocess.Popen[bytes]"]  # takes the arguments of `Popen`


class ProcessTree:
    """A running program, `child`, and its descendants. `options` are those of `subprocess.Popen`.

    POSIX can end the descendants only if the program has `own_group`, which takes it away from
    the terminal. Windows always can.
    """

    def __init__(
        self, argv: list[str], own_group: bool, launch: Launch | None = None, **options: Any
    ) -> None:
        command: list[str] | str = argv
        if sys.platform == "win32":
            options["executable"], command = windows.command_line(argv, options.get("cwd", "."))
            self._job = windows.JobObject()
        self._own_group = own_group
        launch = launch or subprocess.Popen
        self.child: subprocess.Popen[bytes] = launch(
            command, process_group=0 if own_group else None, **options
        )
        if sys.platform == "win32":
            self._job.add(self.child.pid)

    def kill(self) -> None:
        if sys.platform == "win32":
            self._job.kill()
        elif self._own_group:
            with suppress(ProcessLookupError, PermissionError):  # all have ended
                os.killpg(self.child.pid, signal.SIGKILL)
        self.child.kill()

    def close(self) -> None:
        """Let go of the tree. Descendants that still run are left running."""
        if sys.platform == "win32":
            self._job.close()
