"""Recorded work: what a command log holds."""

from typing import NamedTuple

from scopegate.core.command_line import CommandLine


class Command(NamedTuple):
    """One command line in a log, with its result if that was recorded."""

    line: CommandLine
    at: float = 0
    denied: bool = False
    exit_code: int | None = None
    result_at: float = 0
    change_digests: tuple[str, ...] = ()  # of the change as it stood at the result


class Start(NamedTuple):
    """What a start record says that the run is for."""

    task: str | None = None
    context_id: str | None = None
    source_commit: str | None = None


class RefusedEdit(NamedTuple):
    """An edit that a hook refused."""

    path: str
    agent: str | None = None


class Run(NamedTuple):
    """What one log records of the work."""

    commands: tuple[Command, ...] = ()
    hosts: tuple[tuple[str, bool], ...] = ()  # each with whether it was denied
    minutes: float | None = None  # None: not timed
    has_results: bool = False
    starts: tuple[Start, ...] = ()
    from_caller: bool = False
    lists_commands: bool = True  # a supplied observation may give only times or hosts
    names_only: bool = False  # it names its task, and is no log of the work
    with_scheme: frozenset[str] = frozenset()  # those of `hosts` that a fetch gave in a URL
    refused_edits: tuple[RefusedEdit, ...] = ()
