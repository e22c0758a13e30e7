"""The real files behind the paths that a command or a tool names."""

import os
from collections.abc import Iterator

from scopegate.core.command_line import CommandLine


def written_file(typed: str, directory: str) -> str:
    return os.path.realpath(os.path.join(directory, os.path.expanduser(typed)))


def removed_file(typed: str, directory: str) -> str:
    """Removing a link removes the link, not what it leads to."""
    folder, name = os.path.split(os.path.join(directory, os.path.expanduser(typed)))
    return os.path.normpath(os.path.join(os.path.realpath(folder), name))


def line_targets(line: CommandLine, root: str) -> tuple[list[str], list[str]]:
    """What it writes, and what it only removes."""
    written, removed = [], []
    for typed in line.writes:
        for name in _expanded(typed, root):
            if typed in line.removes:
                removed.append(removed_file(name, root))
            else:
                file = written_file(name, root)
                # The name that a copy gets inside a folder is not known here.
                written.append(os.path.join(file, "*") if os.path.isdir(file) else file)
    return written, removed


def _expanded(typed: str, root: str) -> list[str]:
    if not set(typed) & set("*?["):
        return [typed]
    from glob import glob

    return glob(os.path.expanduser(typed), root_dir=root) or [typed]


def files_in(removed: str) -> Iterator[str]:
    if os.path.islink(removed) or not os.path.isdir(removed):
        yield removed
        return
    for folder, _, names in os.walk(removed):
        yield from (os.path.join(folder, name) for name in names)
