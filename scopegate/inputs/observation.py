"""`--observation FILE`: a change described by the caller, in place of git and logs."""

import re
from typing import Any

from scopegate.contract.parse import load_json
from scopegate.core import limits
from scopegate.core.case import Observation
from scopegate.core.change import Change
from scopegate.core.command_line import Place
from scopegate.core.errors import CheckError, Problem, failure
from scopegate.core.run import Run
from scopegate.core.text import decode
from scopegate.inputs.logs import host_name, plain_run

_CODE = "observation_invalid"
_REQUIRED = ("paths_changed", "diff_added", "diff_removed")
# Quoted with escapes, or after a status or counts: no forbidden pattern would match these.
_AS_GIT_PRINTS = re.compile(r'"[^\\]*\\.*"$|[A-Z\d-]\d*\t')


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < 10**15


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) and item.strip() for item in value)


_COUNT = (_is_count, "a whole number, 0 or more")
_TEXTS = (_is_texts, "a list of non-empty strings")
_NAME = (lambda value: type(value) in (str, int), "a string")
_FIELDS = {
    "paths_changed": _TEXTS,
    "diff_added": _COUNT,
    "diff_removed": _COUNT,
    "commands": _TEXTS,
    "network_hosts": _TEXTS,
    "elapsed_minutes": (
        lambda v: type(v) in (int, float) and 0 <= v < 10**9,
        "a number, 0 or more",
    ),
    "intent_id": _NAME,
    "task_id": _NAME,
    "context_id": _NAME,
    "source_commit": _NAME,
}


def read_observation(
    data: bytes, path: str, place: Place
) -> tuple[Observation, list[Change], list[Run]]:
    loaded = load_json(decode(data, path, _CODE), path, _CODE)
    if not isinstance(loaded, dict):
        raise failure(_CODE, f"{path} is not a JSON object.", f"Give it: {', '.join(_REQUIRED)}.")
    fields = {name: value for name, value in loaded.items() if value is not None}
    if problems := _problems(fields, path):
        raise CheckError(_CODE, *problems)
    if len(fields["paths_changed"]) > limits.CHANGED_FILES:
        raise limits.too_many_files()
    names = (
        fields.get("intent_id", fields.get("task_id")),
        *map(fields.get, Observation._fields[3:]),
    )
    identity = (None if name is None else str(name) for name in names)
    supplied = Observation(fields["diff_added"], fields["diff_removed"], *identity)
    paths = dict.fromkeys(_repository_path(typed, path) for typed in fields["paths_changed"])
    return supplied, list(map(Change, paths)), _runs(fields, place)


def _problems(fields: dict[str, Any], path: str) -> list[Problem]:
    problems = [
        Problem(f"{path} has no `{name}`.", "Add it.") for name in _REQUIRED if name not in fields
    ]
    for name, (is_valid, expected) in _FIELDS.items():
        if name in fields and not is_valid(fields[name]):
            problems.append(Problem(f"`{name}` in {path} is not valid.", f"Make it {expected}."))
    if {"intent_id", "task_id"} <= fields.keys():
        problems.append(Problem(f"{path} has both `intent_id` and `task_id`.", "Keep one."))
    return problems


def _repository_path(typed: str, file: str) -> str:
    if _AS_GIT_PRINTS.match(typed) or " => " in typed or typed.endswith("\r"):
        cause = f"{typed[:80]!r} in {file} is a line of git's output, not a plain path."
        raise failure(_CODE, cause, "Take the paths from `git diff -z --name-only --no-renames`.")
    names = typed.replace("\\", "/").split("/")
    kept = [name for name in names if name not in ("", ".")]
    if not kept or not names[0] or ".." in names or (len(names[0]) == 2 and names[0][1] == ":"):
        cause = f"`{typed}` in {file} is not a path inside the repository."
        raise failure(_CODE, cause, "Spell it from the repository's root, with no `..`.")
    if "\n" in typed and re.fullmatch(r"[\w./-]+(?>\r?\n[\w./-]*)++", typed):
        raise failure(
            _CODE, f"{typed[:80]!r} in {file} is a list of paths.", "Give each on its own."
        )
    return "/".join(kept)


def _runs(fields: dict[str, Any], place: Place) -> list[Run]:
    if not fields.keys() & {"commands", "network_hosts", "elapsed_minutes"}:
        return []
    run = plain_run(fields.get("commands", []), place)._replace(
        hosts=tuple((host_name(host), False) for host in fields.get("network_hosts", ())),
        minutes=fields.get("elapsed_minutes"),
        lists_commands="commands" in fields,
    )
    return [run]
