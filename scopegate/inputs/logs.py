"""Turn command logs into runs of analysed commands, and mask a live log for publishing."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterable
from functools import cache
from itertools import islice, pairwise, zip_longest
from posixpath import normpath

from scopegate.agents.registry import AGENTS
from scopegate.core import limits
from scopegate.core.catalogue import CATALOGUE
from scopegate.core.command_line import PLACEHOLDER, CommandLine, Place
from scopegate.core.run import Command, RefusedEdit, Run, Start
from scopegate.core.shells import BASH
from scopegate.core.working_time import working_seconds
from scopegate.inputs.log_format import LogRecord, parse_lines, parse_records, public_form
from scopegate.shell.analyse import analyse
from scopegate.shell.hosts import hosts_with_scheme, url_host
from scopegate.shell.mask import Mask

Log = tuple[str, bytes]  # a path, and its content


def read_runs(logs: Iterable[Log], place: Place, callers: Container[str] = ()) -> list[Run]:
    """Return the runs that these logs hold, merging the copies of each run.

    `callers` are the paths of the logs that the caller gave, and that did not come with the change.
    """
    given = set()
    runs: list[Run] = []
    copies: dict[str, list[list[LogRecord]]] = {}
    for path, data in _within_limit(logs):
        if path.lower().endswith(".jsonl"):
            for name, records in _by_run(parse_records(data, path), path).items():
                others = copies.setdefault(name, [])
                others.insert(0 if path in callers else len(others), records)
                if path in callers:
                    given.add(name)
        else:
            runs.append(plain_run(parse_lines(data, path), place))
    recorded = {name: _recorded_run(_union(copies.pop(name)), place) for name in sorted(copies)}
    return [run._replace(from_caller=name in given) for name, run in recorded.items()] + runs


def published_records(
    live: bytes, mask: Mask, place: Place, skip: Container[tuple[int, float]] = ()
) -> list[LogRecord]:
    """Return a live log's records, masked for publishing.

    Those whose position and time are in `skip` are left out, except for the opening start record.
    """
    records = parse_records(live, "the live log")
    analysed = _analyser(place)
    lines: dict[int, CommandLine] = {}
    wanted = []
    with_scheme = hosts_with_scheme(" ".join(record.get("command", "") for record in records))
    for position, record in enumerate(records):
        is_start = record["type"] == "start"
        if (is_start and not position) or (position, record["at"]) not in skip:
            wanted.append(position)
        # A command that is published already still bears on a `scopegate run` before it.
        if (is_start or wanted[-1:] == [position] or lines) and (line := analysed(record)):
            lines[position] = line
        if record["type"] == "network":
            host = host_name(record["host"])
            record["host"] = mask.host(host, _has_scheme(record) or host in with_scheme)
        _mask_refusal(record, mask)
    masking = cache(mask.line)
    masked = {position: masking(line) for position, line in lines.items()}
    for first, second in pairwise(lines):
        # Masking must neither part the two records of a wrapped command, nor pair two others.
        if lines[first].inner == lines[second].text:
            masked[first] = masked[first]._replace(inner=masked[second].text)
        elif masked[first].inner == masked[second].text:
            masked[first] = masked[first]._replace(inner=None)
    return [public_form(records[position], position, masked.get(position)) for position in wanted]


def _mask_refusal(record: LogRecord, mask: Mask) -> None:
    """Keep only a known agent's name, a tracked path and the catalogue's codes."""
    if record.get("agent") not in (None, *AGENTS):
        record["agent"] = PLACEHOLDER
    if record["type"] == "edit":
        record["path"] = mask.path(record["path"])
        record["reasons"] = [code for code in record.get("reasons", ()) if code in CATALOGUE]


def published_positions(data: bytes, path: str, run: str) -> set[tuple[int, float]]:
    """Return the position and time of each of the run's records that a committed file holds."""
    records = _by_run(parse_records(data, path), path).get(run, [])
    return {(record.get("position", index), record["at"]) for index, record in enumerate(records)}


def _within_limit(logs: Iterable[Log]) -> list[Log]:
    loaded, size = [], 0
    for path, data in logs:
        loaded.append((path, data))
        size += len(data)
        if size > limits.LOG_BYTES:
            raise limits.exceeded("The logs' size", limits.LOG_BYTES, "bytes", "Split the work.")
    return loaded


def plain_run(lines: list[str], place: Place) -> Run:
    """Return a run of these command lines, with no times or results."""
    commands = {line: Command(analyse(line, place)) for line in dict.fromkeys(lines)}
    return Run(_each_once([commands[line] for line in lines]))


def host_name(typed: str) -> str:
    return url_host(typed if "://" in typed else f"https://{typed}") or typed.lower()


def _has_scheme(record: LogRecord) -> bool:
    """Whether a network record's host was written in a URL."""
    return bool(record.get("has_scheme") or hosts_with_scheme(record["host"]))


def _by_run(records: list[LogRecord], path: str) -> dict[str, list[LogRecord]]:
    runs: dict[str, list[LogRecord]] = {}
    name = re.split(r"[/\\]", path)[-1].removesuffix(".jsonl")
    for record in records:
        name = record.get("run", name)
        runs.setdefault(name, []).append(record)
    return runs


def _union(copies: list[list[LogRecord]]) -> list[LogRecord]:
    """Merge the copies and pieces of one run, keeping each record once and in order.

    Where a record is there both masked and unmasked, the unmasked one is kept.
    """
    if len(copies) == 1 and not any("position" in record for record in copies[0]):
        return copies[0]
    kept: dict[tuple[object, ...], tuple[int, LogRecord]] = {}
    seen = set()
    for records in copies:
        repeats: Counter[tuple[object, ...]] = Counter()
        for index, record in enumerate(records):
            if "position" not in record:
                key = (*record, *record.values())
                repeats[key] += 1
                kept.setdefault((key, repeats[key]), (index, record))
                seen.add((index, record["type"], record["at"]))
    for record in (record for records in copies for record in records if "position" in record):
        if (key := (record["position"], record["type"], record["at"])) not in seen:
            kept.setdefault(key, (record["position"], record))
    return [
        record for _, record in sorted(kept.values(), key=lambda pair: (pair[0], pair[1]["at"]))
    ]


def _recorded_run(records: list[LogRecord], place: Place) -> Run:
    """Build a run from its records, emptying `records` so a long log is never in memory twice."""
    names_only = all(record.get("names_only") for record in records)
    minutes = working_seconds(records) / 60
    analysed = _analyser(place)
    commands: list[Command] = []
    by_id: dict[str, int] = {}
    hosts, starts = [], []
    with_scheme = set()
    refused_edits = []
    records.reverse()
    while records:
        record = records.pop()
        if line := analysed(record):
            by_id[record.get("id", "")] = len(commands)
            commands.append(Command(line, record["at"], record.get("denied", False)))
        elif record["type"] == "start":
            starts.append(Start(*map(record.get, Start._fields)))
        elif record["type"] == "network":
            hosts.append((host_name(record["host"]), record.get("denied", False)))
            if _has_scheme(record):
                with_scheme.add(host_name(record["host"]))
        elif record["type"] == "edit":
            if record.get("denied"):
                refused_edits.append(RefusedEdit(record["path"], record.get("agent")))
        elif record["id"] in by_id:
            index = by_id[record["id"]]
            commands[index] = commands[index]._replace(
                exit_code=record.get("exit_code"),
                result_at=record["at"],
                change_digests=record.get("change_digests", ()),
            )
    named = tuple(dict.fromkeys(starts))
    if names_only:
        return Run(starts=named, lists_commands=False, names_only=True)
    run = Run(_each_once(commands), tuple(hosts), minutes, True, named)
    return run._replace(with_scheme=frozenset(with_scheme), refused_edits=tuple(refused_edits))


def _analyser(place: Place) -> Callable[[LogRecord], CommandLine | None]:
    """Return a function that analyses a record's command in the place where it ran.

    Call it with a run's records in order. It gives None for a record that is not a command.
    """
    analysed, within = cache(analyse), cache(Place._replace)
    here = place._replace(root=None, tmp=None)

    def line_of(record: LogRecord) -> CommandLine | None:
        nonlocal here
        if record["type"] == "start":
            here = place._replace(root=_folder(record, "root"), tmp=_folder(record, "tmp"))
        if record["type"] != "command" or "analysis" in record:
            return record.get("analysis")
        root, branch = (
            _folder(record, "work_tree") or here.root,
            record.get("on_branch", here.branch),
        )
        cwd, shell = record.get("cwd") or ".", record.get("shell") or BASH
        found = record.get("found_folders", ())
        where = within(here, root=root, cwd=cwd, branch=branch, shell=shell, found_folders=found)
        return analysed(record["command"], where)

    return line_of


def _folder(record: LogRecord, key: str) -> str | None:
    """Return the folder that the record has under this key, or None if it is missing or is `/`.

    A log that put its root or temporary folder at `/` would make every write look contained.
    """
    typed: str = record.get(key, "")
    return typed if normpath(typed).strip("/.") else None


def _each_once(commands: list[Command]) -> tuple[Command, ...]:
    """Drop each `scopegate run -- X` that is followed by its own record of X, so X counts once."""
    return tuple(
        command
        for command, following in zip_longest(commands, islice(commands, 1, None))
        if not (following and command.line.inner == following.line.text)
    )
