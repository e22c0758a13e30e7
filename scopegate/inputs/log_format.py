"""Parse command logs, in JSONL or plain text, and turn records back into JSON data."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain
from typing import Any

from scopegate.core import limits
from scopegate.core.command_line import CommandLine, Step
from scopegate.core.errors import CheckError, Source, failure
from scopegate.core.text import decode
from scopegate.shell.analyse import check_size

LogRecord = dict[str, Any]  # the known fields, with `at` in seconds and `analysis` as a CommandLine

_REQUIRED = {"start": None, "command": "command", "result": "id", "network": "host", "edit": "path"}
_Fields = dict[str, tuple[type, ...]]
_TEXT, _NAME, _SWITCH, _TEXTS = (str,), (str, int), (bool,), (list,)
# What may be published of each type of record, and what only a live log holds.
_PUBLIC: dict[str, _Fields] = {
    "start": dict.fromkeys(("run", "task", "context_id", "source_commit"), _NAME)
    | {"names_only": _SWITCH},
    "command": {"command": _TEXT, "id": _NAME, "denied": _SWITCH, "agent": _TEXT},
    "result": {"id": _NAME, "exit_code": (int,), "idle": _SWITCH, "change_digests": _TEXTS},
    "network": {"host": _TEXT, "denied": _SWITCH, "agent": _TEXT},
    "edit": {"path": _TEXT, "denied": _SWITCH, "agent": _TEXT, "reasons": _TEXTS},
}
_LOCAL: dict[str, _Fields] = {
    "start": {"root": _NAME, "tmp": _NAME},
    "command": dict.fromkeys(("cwd", "work_tree", "on_branch", "shell"), _TEXT)
    | {"found_folders": _TEXTS},
    "network": {"has_scheme": _SWITCH},
}
_FIELDS = {kind: _PUBLIC[kind] | _LOCAL.get(kind, {}) | {"position": (int,)} for kind in _PUBLIC}
_LINE: _Fields = {
    **dict.fromkeys(("opaque", "stray_write", "inner"), _TEXT),
    "hosts": _TEXTS,
    "unknown_host": _SWITCH,
    "at_root": (str, bool),  # true: the command itself
}
_STEP: _Fields = {
    "text": _TEXT,
    **dict.fromkeys(("readings", "presets", "matched"), _TEXTS),
    "free": _SWITCH,
}
_NAMES = {str: "text", bool: "true or false", int: "a whole number", list: "a list of texts"}
_FIX = "Each line is one JSON record; a log of plain commands must not end in `.jsonl`."
_RECORD = re.compile(r'\s*[\[{]\s*\{?"\w+":')
_PROMPT = re.compile(
    r"\s*(?:(?:[$%>❯➜]|\++|\d+\*?|: \d+:\d+;\S*"  # a bare prompt, a trace, shell history
    r"|\[?\d++[-:/]\d[-\d:/.,+TZ]*\]?"  # a date or a time
    r"|[\w.-]++@[\w.-]++(?::\S*[$#]| \S+ %)|\[[\w.-]++@[^\]]*\][$#])(?:\s|$)"  # user@host
    r"|PS (?:[A-Z]:|/)[^>]*>|[A-Z]:\\[^>\s]*>)"  # Windows
)


def parse_records(data: bytes, path: str) -> list[LogRecord]:
    text = _text(data, path)
    # Check the long lines first, so that an oversized command is refused without parsing the rest.
    for number, line in enumerate(_lines(text), 1):
        if len(line) > limits.COMMAND_BYTES // 4 and line.strip():
            check_size(_record(line, path, number).get("command", ""))
    numbered = enumerate(_lines(text), 1)
    return [_record(line, path, number) for number, line in numbered if line.strip()]


def parse_lines(data: bytes, path: str) -> list[str]:
    """Return the commands in a plain-text log, with continued lines joined.

    Raises on a line that is a JSON record or starts with a prompt. Read as a command, it would hide
    the real one from a list of forbidden commands.
    """
    commands: list[str] = []
    pieces: list[str] = []
    known: dict[str, str] = {}  # a line that repeats is checked and stored once
    for number, line in enumerate(chain(_lines(_text(data, path)), [""]), 1):
        if not pieces and line in known:
            commands.append(known[line])
            continue
        if not pieces and _RECORD.match(line):
            fix = "Give the log the ending `.jsonl`."
            raise _invalid("This is a JSON record.", fix, path, number)
        if not pieces and _PROMPT.match(line):
            cause = "The line starts with a prompt, a trace mark, a time or a history number."
            raise _invalid(cause, "Keep only the command.", path, number)
        # A backslash continues the line only after a space, as a Windows folder ends in one too.
        continues = line.endswith((" \\", "\t\\"))
        pieces.append(line[:-1] if continues else line)
        if not continues:
            if command := "".join(pieces).strip():
                check_size(command)
                commands.append(command)
                known["\n".join(pieces)] = command
                if len(known) > limits.DIFFERENT_COMMANDS:
                    most = limits.DIFFERENT_COMMANDS
                    raise limits.exceeded(path, most, "different commands", "Split the work.")
            pieces.clear()
    return commands


def public_form(record: LogRecord, position: int, masked: CommandLine | None) -> LogRecord:
    """Return the record as JSON data, less its local fields. `masked` replaces its command."""
    kind = record["type"]
    at = datetime.fromtimestamp(record["at"], UTC).isoformat().removesuffix("+00:00")
    public = {"type": kind, "at": at.removesuffix("000") + "Z", "position": position}
    public |= {"version": 1} if kind == "start" else {}
    public |= {name: record[name] for name in _PUBLIC[kind] if name in record}
    if masked is not None:
        analysis = {"steps": [_stated(step, _STEP) for step in masked.steps]}
        analysis |= _stated(masked, _LINE)
        same = {"at_root": True} if masked.at_root == masked.text.strip() else {}
        public |= {"command": masked.text, "analysis": analysis | same}
    return public


def _stated(found: CommandLine | Step, fields: _Fields) -> LogRecord:
    values = {name: getattr(found, name) for name in fields}
    return {name: value for name, value in values.items() if value or value == ""}


def _lines(text: str) -> Iterator[str]:
    """Yield the text's lines, splitting a part at a time to save memory.

    It avoids splitlines(), which also splits at U+2028, a character that a command may hold.
    """
    start = 0
    while (end := text.find("\n", start + (1 << 16))) >= 0:
        yield from text[start:end].split("\n")
        start = end + 1
    yield from text[start:].split("\n")


def _text(data: bytes, path: str) -> str:
    """Decode a log with its line ends as LF, or raise if it is malformed or has too many lines.

    A byte-order mark that starts a line is dropped, since joined files each keep their own.
    """
    if data.startswith(b"\xff\xfe") and (b"\r\n" in data or data.endswith(b"\n")):
        # Read as UTF-16, the appended lines would match no forbidden pattern.
        raise _invalid(
            "This UTF-16 log has 8-bit lines appended.", "Save it all as UTF-8.", path, 1
        )
    text = decode(data, path, "command_log_invalid").replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > limits.LOG_LINES:
        raise limits.exceeded(path, limits.LOG_LINES, "lines", "Split the work.")
    return text.replace("\n\ufeff", "\n")


def _record(line: str, path: str, number: int) -> LogRecord:
    try:
        return _checked(_DECODER.decode(line))
    except json.JSONDecodeError as error:
        raise _invalid(f"Not valid JSON: {error.msg}.", _FIX, path, number) from None
    except RecursionError:
        raise _invalid("The record is nested too deeply.", _FIX, path, number) from None
    except ValueError as error:
        raise _invalid(str(error), "Correct or remove the line.", path, number) from None


def _invalid(cause: str, fix: str, path: str, line: int) -> CheckError:
    return failure("command_log_invalid", cause, fix, Source(path, line))


def _without_duplicates(pairs: list[tuple[str, Any]]) -> LogRecord:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError("The record has a duplicate key.")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_duplicates)


def _checked(record: Any) -> LogRecord:
    kind = record.get("type") if isinstance(record, dict) else None
    if not isinstance(kind, str) or kind not in _REQUIRED:
        raise ValueError(f"The record's `type` must be one of: {', '.join(_REQUIRED)}.")
    subject = _REQUIRED[kind]
    if subject and record.get(subject) in (None, ""):
        raise ValueError(f"A {kind} record needs `{subject}`.")
    if kind == "start" and record.get("version", 1) != 1:
        raise ValueError("This scopegate reads only logs of version 1.")
    checked: LogRecord = {"type": kind, "at": _seconds(record.get("at"))}
    checked |= _fields(record, _FIELDS[kind])
    if kind == "command" and record.get("analysis") is not None:
        checked["analysis"] = _line(record["command"], record["analysis"])
    return checked


def _fields(given: LogRecord, fields: _Fields) -> LogRecord:
    checked: LogRecord = {}
    for name, types in fields.items():
        if (value := given.get(name)) is not None:
            items = value if type(value) is list else ()
            if type(value) not in types or any(type(item) is not str for item in items):
                raise ValueError(f"`{name}` must be {_NAMES[types[0]]}.")
            plain = str(value) if types is _NAME else value
            checked[name] = tuple(items) if types is _TEXTS else plain
    return checked


def _line(command: str, analysis: Any) -> CommandLine:
    steps = analysis.get("steps") if isinstance(analysis, dict) else None
    if not isinstance(steps, list) or not all(isinstance(step, dict) for step in steps):
        raise ValueError("`analysis` must be an object whose `steps` is a list of objects.")
    fields = _fields(analysis, _LINE)
    at_root = fields.pop("at_root", None)
    return CommandLine(
        text=command,
        steps=tuple(Step("")._replace(**_fields(step, _STEP)) for step in steps),
        at_root=command.strip() if at_root is True else at_root or None,
        **fields,
    )


def _seconds(at: Any) -> float:
    try:
        moment = datetime.fromisoformat(at)
    except (TypeError, ValueError):
        raise ValueError("`at` must be a time such as 2030-01-31T09:00:00Z.") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
