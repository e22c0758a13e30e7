"""Check that the sandbox for `--confine` starts."""

import shutil
from collections.abc import Iterator

from scopegate.commands.doctor.set_up import Result, SetUp, UncheckedError
from scopegate.confine.engine import INSTALL_ALL, what_fails_to_start, what_is_missing


def check_confinement(_: SetUp) -> Iterator[Result]:
    """Check that the sandbox starts. It is optional, so only a half-done install is a problem."""
    if not shutil.which("srt"):
        raise UncheckedError("`srt` is not installed. Only `--confine` needs it.", INSTALL_ALL)
    problems = list(what_is_missing()) or list(what_fails_to_start())
    yield from (Result("problem", problem.cause, problem.fix) for problem in problems)
    if not problems:
        yield Result("ok", "The sandbox engine is ready for `--confine`.")
