"""What `stats` prints for programs: JSON and CSV, with one row for each pull request."""

import csv
from collections.abc import Iterable
from typing import Any, TextIO

from scopegate.core.stats import OUTCOMES, Firings, Rate, RecordedPull, Stats, is_noise
from scopegate.render.json import encode
from scopegate.render.wording import inert

Row = dict[str, Any]

_COLUMNS = (
    *("repository", "number", "title", "url", "state", "opened", "week", "agent", "tasks"),
    *("verdict", "blocked_by", "out_of_scope", "merged_while_blocked", "merged_by"),
    *("findings", "overrides", "partial"),
)


def pull_row(pull: RecordedPull) -> Row:
    record = pull.record
    return {
        "repository": pull.repository,
        "number": pull.number,
        "title": pull.title,
        "url": pull.url,
        "state": pull.state,
        "opened": pull.opened,
        "week": pull.week,
        "agent": record.agent,
        "tasks": record.tasks,
        "runs": record.runs,
        "verdict": record.state,
        "observe_mode": record.observe_mode,
        "blocked_by": record.blocked_by,
        "out_of_scope": pull.out_of_scope,
        "merged_while_blocked": pull.merged_while_blocked,
        "merged_by": pull.merged_by,
        "findings": [
            {
                "code": entry.code,
                "path": entry.path,
                "blocked": entry.blocked,
                "ended": pull.outcome([entry]),
                "by": entry.by,
                "reason": entry.reason,
            }
            for entry in record.entries
        ],
        "overrides": [
            {"by": one.by, "code": one.code, "reason": one.reason} for one in record.overrides
        ],
    }


def write_json(stats: Stats, pulls: Iterable[Row], out: TextIO) -> None:
    fields = {
        "version": 1,
        "since": stats.since,
        "partial": bool(stats.unread),
        "unread": [{"repository": one.repository, "cause": one.cause} for one in stats.unread],
        "left_out": stats.left_out,
        "paths_trimmed": stats.forgot_paths,
        "total": _rate(stats.total),
        "merged_while_blocked": stats.merged_while_blocked,
    }
    lists: dict[str, Iterable[Row]] = {
        "repositories": (
            {"repository": name, **_rate(rate)} for name, rate in stats.by_repository.items()
        ),
        "agents": ({"agent": agent, **_rate(rate)} for agent, rate in stats.by_agent.items()),
        "weeks": ({"week": week, **_rate(stats.by_week[week])} for week in sorted(stats.by_week)),
        "rules": (
            {"code": code, **_firings(firings), "noise": is_noise(code, firings)}
            for code, firings in stats.rules()
        ),
        "paths": (
            {"repository": repository, "path": path, "code": code, **_firings(firings)}
            for (repository, path, code), firings in stats.paths()
        ),
        "pulls": pulls,
    }
    out.write("{\n" + ",\n".join(f'  "{key}": {encode(value)}' for key, value in fields.items()))
    for key, rows in lists.items():
        out.write(f',\n  "{key}": [')
        for index, row in enumerate(rows):
            out.write(f"{',' if index else ''}\n    {encode(row)}")
        out.write("\n  ]")
    out.write("\n}\n")


def _rate(rate: Rate) -> Row:
    return {"pulls": rate.pulls, "blocked": rate.blocked, "out_of_scope": rate.out_of_scope}


def _firings(firings: Firings) -> Row:
    ended = {outcome: firings.outcomes[outcome] for outcome in OUTCOMES}
    return {"pulls": firings.pulls, "blocked": firings.blocked, "ended": ended}


def write_csv(stats: Stats, pulls: Iterable[Row], out: TextIO) -> None:
    """A partial result says so in each row, and ends with a row for each unread repository."""
    # Quoted, so that a spreadsheet that also splits at semicolons starts no cell in users' text.
    writer = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    out.write(",".join(_COLUMNS) + "\n")
    for pull in pulls:
        row: Row = pull | {
            "findings": [_finding_words(finding) for finding in pull["findings"]],
            "overrides": ["{by} overrode {code}: {reason}".format(**x) for x in pull["overrides"]],
            "partial": bool(stats.unread),
        }
        writer.writerow(_cell(row[column]) for column in _COLUMNS)
    for unread in stats.unread:
        row = {"repository": unread.repository, "partial": f"Partial result: {unread.cause}"}
        writer.writerow(_cell(row.get(column)) for column in _COLUMNS)


def _finding_words(finding: Row) -> str:
    place = f":{finding['path']}" if finding["path"] else ""
    return f"{finding['code']}{place} ({finding['ended']})"


def _cell(value: bool | int | str | list[str] | None) -> str | int:
    """One line, which a spreadsheet does not take for a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return value
    if isinstance(value, list):
        value = " | ".join(value)
    text = inert(value or "")
    if text.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{text}"
    return text
