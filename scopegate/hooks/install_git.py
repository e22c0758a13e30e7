"""Add or remove scopegate's line in the repository's pre-commit hook."""

import os
import re
import shlex
import sys

from scopegate.core.errors import RefusedError
from scopegate.observe.repository import Repository
from scopegate.store.files import below, read_if_there, write_whole

_SHEBANG = b"#!/bin/sh\n"
_ENDING = b" || exit $?  # scopegate\n"
_MISSING = (
    "scopegate is not on PATH, nor where it was. Install it and run `scopegate hooks install git`,"
    " or remove its line from the pre-commit hook."
)


def edit_pre_commit(repository: Repository, install: bool) -> tuple[str, bool]:
    """The hook's path, and whether it changed."""
    # Without scopegate's own setting, which turns hooks off.
    git = repository.git._replace(settings=())
    file = os.path.realpath(
        git.run("rev-parse", "--path-format=absolute", "--git-path", "hooks/pre-commit")
    )
    private = below(os.path.realpath(repository.common_dir), file)
    if not (private or below(repository.work_tree(), file)):
        raise RefusedError(
            f"This repository's pre-commit hook is {file}, which others may share. Add"
            " `scopegate hook git` to it yourself."
        )
    before = read_if_there(file)
    lines = [line for line in (before or _SHEBANG).splitlines(True) if not line.endswith(_ENDING)]
    if install:
        has_shebang = bool(lines) and lines[0].startswith(b"#!")
        if has_shebang and not re.search(rb"\b(ba|da|z)?sh\b", lines[0]):
            raise RefusedError(f"{file} is not a shell script. Have it run `scopegate hook git`.")
        # A committed hook can't name this machine's Python.
        command = _private_command() if private else "scopegate hook git"
        if has_shebang and not lines[0].endswith(b"\n"):
            lines[0] += b"\n"
        lines.insert(has_shebang, os.fsencode(command) + _ENDING)
    after = None if lines == [_SHEBANG] else b"".join(lines)
    if after == before:
        return os.path.relpath(file), False
    if after is None:
        os.remove(file)
    else:
        write_whole(file, after)
        os.chmod(file, os.stat(file).st_mode | 0o111 * install)
    return os.path.relpath(file), True


def _private_command() -> str:
    """This Python may move, so it only serves a git client whose PATH lacks scopegate."""
    python = shlex.quote(sys.executable)
    return (
        "if command -v scopegate >/dev/null; then scopegate hook git;"
        f" elif [ -x {python} ]; then {python} -P -m scopegate hook git;"
        f" else echo {shlex.quote(_MISSING)} >&2; false; fi"
    )
