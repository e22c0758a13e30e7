"""The record of a pull request's runs, and the line of the gate's comment that holds it."""

import base64
import json
import re
import zlib
from typing import Any, Literal, NamedTuple, get_args

from scopegate.core.report import State

VERSION = 1

Ending = Literal["open", "mended", "widened", "approved", "overridden"]
# Why a record may not tell of every run. edited: someone else edited the comment, so it started
# again. older: another release wrote it first.
Gap = Literal["edited", "older"]

_LINE = re.compile(r"<!-- scopegate record (\d{1,6}) ([A-Za-z0-9+/=]+) -->")
_MOST_JSON_BYTES = 4 << 20


class RecordEntry(NamedTuple):
    """What one rule found in one file, and how that ended."""

    code: str
    path: str | None = None  # None: it is about no file, or it is a tally
    blocked: bool = False  # in some run; if not, it only ever warned
    ending: Ending = "open"
    by: str | None = None  # who widened, approved or overrode
    reason: str | None = None
    tally: int = 0  # if not 0, it stands for that many files, whose paths did not fit
    budget: str | None = None  # the name of the usage that was overrun
    limit: float | None = None  # and its limit at the time


class Override(NamedTuple):
    """One override: who gave it, for which code, and why."""

    by: str
    code: str
    reason: str


class PullRecord(NamedTuple):
    """What the gate has found on a pull request, over all of its runs."""

    agent: str | None = None  # None: no run saw an agent's mark
    tasks: tuple[str, ...] = ()  # of the last run that had any
    state: State = "allowed"  # of the last run
    commit: str = ""  # that it judged
    observe_mode: bool = False  # it was blocked, and the job passed all the same
    judged: bool = False  # some run found it within `applies_to`
    runs: int = 0  # less those that only repeated the one before
    entries: tuple[RecordEntry, ...] = ()
    overrides: tuple[Override, ...] = ()  # every one given, even if it no longer holds
    gap: Gap | None = None
    unverified: bool = False  # a run took it over without learning who had edited the comment
    last_run: str = ""  # a digest of what it found
    standing: tuple[str, ...] = ()  # a digest of each override that held in it

    @property
    def blocked_by(self) -> list[str]:
        """Every code that ever blocked it."""
        return sorted({entry.code for entry in self.entries if entry.blocked})


class UnreadableRecordError(ValueError):
    """The line is damaged, or a later release wrote it."""


def encode(record: PullRecord) -> str:
    """Return the record as one hidden line of Markdown.

    It is in Base64, so that no text of a user's can end the line or show.
    """
    data = record._asdict()
    data["entries"] = [_stated_fields(entry) for entry in record.entries]
    data["overrides"] = [override._asdict() for override in record.overrides]
    packed = zlib.compress(json.dumps(data, separators=(",", ":")).encode())
    return f"<!-- scopegate record {VERSION} {base64.b64encode(packed).decode()} -->"


def _stated_fields(entry: RecordEntry) -> dict[str, object]:
    return {name: value for name, value in entry._asdict().items() if value not in (None, 0)}


def decode(line: str) -> PullRecord:
    """Read the record in a line that `encode` wrote. Unknown fields are ignored."""
    match = _LINE.fullmatch(line)
    if not match or int(match[1]) != VERSION:
        raise UnreadableRecordError(f"not a record of version {VERSION}")
    try:
        text = zlib.decompressobj().decompress(base64.b64decode(match[2]), _MOST_JSON_BYTES)
        data = json.loads(text)
        fields = _checked(data, PullRecord)
        fields["tasks"] = tuple(map(str, data["tasks"]))
        fields["standing"] = tuple(map(str, data.get("standing", ())))
        fields["entries"] = tuple(
            RecordEntry(**_checked(one, RecordEntry)) for one in data["entries"]
        )
        fields["overrides"] = tuple(
            Override(**_checked(one, Override)) for one in data["overrides"]
        )
    except (zlib.error, ValueError, LookupError, TypeError, RecursionError) as error:
        raise UnreadableRecordError(str(error)) from error
    return PullRecord(**fields)


_CHOICES = {"state": get_args(State), "ending": get_args(Ending), "gap": (None, *get_args(Gap))}
_TYPES: dict[str, Any] = {
    **dict.fromkeys(("code", "commit", "last_run", "state", "ending"), str),
    **dict.fromkeys(("agent", "path", "by", "reason", "budget", "gap"), str | None),
    **dict.fromkeys(("blocked", "observe_mode", "judged", "unverified"), bool),
    **dict.fromkeys(("runs", "tally"), int),
    **dict.fromkeys(("tasks", "entries", "overrides", "standing"), list),
    "limit": int | float | None,
}


def _checked(data: Any, kind: type[PullRecord | RecordEntry | Override]) -> dict[str, Any]:
    """Return the fields of a JSON object that `kind` has. Fail if one has a wrong value."""
    fields = {name: data[name] for name in kind._fields if name in data}
    for name, value in fields.items():
        if not isinstance(value, _TYPES[name]) or value not in _CHOICES.get(name, (value,)):
            raise ValueError(f"`{name}` has a wrong value")
    return fields
