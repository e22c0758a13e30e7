"""Fetch from a remote, through GitPython. No other module imports it."""

import os
from typing import TYPE_CHECKING, Any

from scopegate.git.process import Git

if TYPE_CHECKING:
    from subprocess import Popen


def load_gitpython() -> Any:
    """Import GitPython. That takes 100 ms, which a run with nothing to fetch is spared."""
    import git

    return git


def fetch(git: Git, *arguments: str, stdin: str = "") -> tuple[int, str]:
    """Run `git fetch`, and return its exit status and its error output.

    It ends at `git.timeout` or on a signal, as any other call does. GitPython's own timeout does
    not work on Windows, and its errors quote the command line, so neither is used.
    """
    gitpython = load_gitpython()

    def launch(command: Any, env: dict[str, str], **options: Any) -> "Popen[bytes]":
        options["istream"] = options.pop("stdin")
        del options["stdout"], options["stderr"]  # GitPython makes these pipes itself
        # GitPython adds to this process's variables, and has no way to leave one out.
        withheld = {name: os.environ.pop(name) for name in os.environ.keys() - env.keys()}
        try:
            handle = gitpython.Git().execute(command, as_process=True, env=env, **options)
        finally:
            os.environ.update(withheld)
        # Take the process over, or the handle would end it once it is dropped.
        child: Popen[bytes] = handle.proc
        handle.proc = None
        return child

    status, _, complaint = git._replace(launch=launch).attempt("fetch", *arguments, stdin=stdin)
    return status, complaint
