"""Command logs to runs, with each command analysed."""

import re
from collections import Counter
from collections.abc import Container, Iterable
from functools import cache
from posixpath import normpath

from scopegate.core import limits
from scopegate.core.clock import working_seconds
from scopegate.core.command_line import CommandLine, Place
from scopegate.core.run import Command, Run, Start
from scopegate.observe.log_records import Record, parse_lines, parse_records
from scopegate.shell.analyse import analyse
from scopegate.shell.hosts import url_host

Log = tuple[str, bytes]  # a path, and its content


def read_runs(logs: Iterable[Log], place: Place, callers: Container[str] = ()) -> list[Run]:
    """`callers` are the paths of the logs that the caller gave, as against the change."""
    given = set()
    runs: list[Run] = []
    copies: dict[str, list[list[Record]]] = {}
    for path, data in _within_limit(logs):
        if path.lower().endswith(".jsonl"):
            for name, records in _by_run(parse_records(data, path), path).items():
                copies.setdefault(name, []).append(records)
                if path in callers:
                    given.add(name)
        else:
            runs.append(plain_run(parse_lines(data, path), place))
    recorded = {name: _recorded_run(_union(copies.pop(name)), place) for name in sorted(copies)}
    return [run._replace(from_caller=name in given) for name, run in recorded.items()] + runs


def _within_limit(logs: Iterable[Log]) -> list[Log]:
    loaded, size = [], 0
    for path, data in logs:
        loaded.append((path, data))
        size += len(data)
        if size > limits.LOG_BYTES:
            raise limits.exceeded("The logs' size", limits.LOG_BYTES, "bytes", "Split the work.")
    return loaded


def plain_run(lines: list[str], place: Place) -> Run:
    analysed = cache(analyse)
    return Run(_each_once([Command(analysed(line, place)) for line in lines]))


def host_name(typed: str) -> str:
    return url_host(typed if "://" in typed else f"https://{typed}") or typed.lower()


def _by_run(records: list[Record], path: str) -> dict[str, list[Record]]:
    runs: dict[str, list[Record]] = {}
    name = re.split(r"[/\\]", path)[-1].removesuffix(".jsonl")
    for record in records:
        name = record.get("run", name)
        runs.setdefault(name, []).append(record)
    return runs


def _union(copies: list[list[Record]]) -> list[Record]:
    """Copies of a run, such as the live and the sealed, count once and hide nothing."""
    if len(copies) == 1:
        return copies[0]
    kept: dict[tuple[object, ...], Record] = {}
    for records in copies:
        repeats: Counter[tuple[object, ...]] = Counter()
        for record in records:
            key = (*record, *record.values())
            repeats[key] += 1
            kept.setdefault((key, repeats[key]), record)
    return list(kept.values())


def _recorded_run(records: list[Record], place: Place) -> Run:
    """Empties `records`, so that a long log is never in memory twice."""
    minutes = working_seconds(records) / 60
    analysed, within = cache(analyse), cache(Place._replace)
    commands: list[Command] = []
    by_id: dict[str, int] = {}
    hosts, starts = [], []
    here = place._replace(root=None, tmp=None)
    records.reverse()
    while records:
        record = records.pop()
        kind = record["type"]
        if kind == "start":
            starts.append(Start(*map(record.get, Start._fields)))
            here = place._replace(root=_folder(record, "root"), tmp=_folder(record, "tmp"))
        elif kind == "network":
            hosts.append((host_name(record["host"]), record.get("denied", False)))
        elif kind == "command":
            line = analysed(record["command"], within(here, cwd=record.get("cwd") or "."))
            by_id[record.get("id", "")] = len(commands)
            commands.append(Command(line, record["at"], record.get("denied", False)))
        elif record["id"] in by_id:
            index = by_id[record["id"]]
            result = {"exit_code": record.get("exit_code"), "result_at": record["at"]}
            commands[index] = commands[index]._replace(**result)
    return Run(_each_once(commands), tuple(hosts), minutes, True, tuple(dict.fromkeys(starts)))


def _folder(start: Record, key: str) -> str | None:
    """A log that puts either at `/` would make every write look contained."""
    typed: str = start.get(key, "")
    return typed if normpath(typed).strip("/.") else None


def _each_once(commands: list[Command]) -> tuple[Command, ...]:
    """`scopegate run -- X` followed by the wrapper's own record of X is one command."""
    lines: list[CommandLine | None] = [command.line for command in commands]
    return tuple(
        command
        for command, following in zip(commands, [*lines[1:], None], strict=False)
        if not (following and command.line.inner == following.text)
    )
