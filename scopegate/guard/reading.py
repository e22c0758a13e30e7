"""Read a command line where it runs. This needs no contract, so it can come before judging."""

import os

from scopegate.core.command_line import CommandLine, GitAct, Place
from scopegate.core.shells import BASH
from scopegate.files import below, full_path, native_path
from scopegate.guard.scope import Scope, home_directory, temporary_directory
from scopegate.shell.analyse import analyse
from scopegate.shell.redact import redact, secret_values


def scrub(command_or_path: str, shell: str = BASH) -> str:
    """Return the text with its secrets and the home directory hidden, for a log or a message."""
    return redact(command_or_path, secret_values(os.environ), home_directory(), shell)


def read_command(
    command: str, directory: str, scope: Scope, shell: str = BASH
) -> tuple[CommandLine, Place]:
    """Return the line exactly as the gate will read it from the log, and where it runs."""
    tree, real = scope.tree, os.path.realpath(native_path(directory))
    inside = below(tree.root, real)
    place = Place(
        root=scrub(tree.root),
        cwd=scrub(real) if inside is None else inside or ".",
        tmp=scrub(temporary_directory()),
        branch=tree.branch,
        base=scope.compiled.base_branch,
        is_folder=lambda name: os.path.isdir(full_path(name, tree.root)),
        shell=shell,
    )
    return with_real_home(analyse(scrub(command, shell), place)), place


def with_real_home(line: CommandLine) -> CommandLine:
    """Spell out the home directory in what the line gives git, which does not know `~`."""

    def in_acts(acts: tuple[GitAct, ...]) -> tuple[GitAct, ...]:
        return tuple(act._replace(operands=tuple(map(_real_home, act.operands))) for act in acts)

    calls = tuple(
        call._replace(words=tuple(word and _real_home(word) for word in call.words))
        for call in line.git_calls
    )
    return line._replace(
        git_acts=in_acts(line.git_acts), sending=in_acts(line.sending), git_calls=calls
    )


def _real_home(word: str) -> str:
    return native_path(word) if word.startswith("~") else word
