"""Add or remove scopegate's hooks in a repository's settings, or in the user's own."""

import json
import os
import re
import shlex
import shutil
import sys
from typing import Any, NamedTuple

import yaml

from scopegate.agents.common import FROM_USER, Agent
from scopegate.agents.registry import AGENTS, agent_named
from scopegate.contract.parse import load_json
from scopegate.core.errors import RefusedError
from scopegate.core.text import decode
from scopegate.files import below, read_if_there, replace_in_tree, write_whole
from scopegate.git.repository import Repository

_CALL = r"scopegate hook \w+(?: \w+)?"
# A user's hooks run in every folder, so a missing scopegate must not stop them all.
_IF_INSTALLED = "command -v scopegate >/dev/null || exit 0; "
_OURS = rf"(?:{re.escape(_IF_INSTALLED)})?(?:\S*/)?{_CALL}(?: {FROM_USER})?(?: \|\| exit \d)?"
_STEP_NAME = "Install scopegate for the hooks"
_WORKFLOW = """\
name: {agent} set-up
on: workflow_dispatch
permissions:
  contents: read
jobs:
  {job}:
    runs-on: ubuntu-latest
    steps:
"""
_SHEBANG = b"#!/bin/sh\n"
_ENDING = b" || exit $?  # scopegate\n"
_MISSING = (
    "scopegate is not on PATH, nor where it was. Install it and run `scopegate hooks install git`,"
    " or remove its line from the pre-commit hook."
)
NOT_ON_PATH = "The hooks run `scopegate`, which is not on PATH. Install it with pipx."


class Settings(NamedTuple):
    """One file of an agent's that can hold hooks."""

    agent: Agent  # with the entries that belong in this file
    root: str | None  # of the repository; None for the user's own settings
    file: str
    shown: str

    def edit(self, install: bool) -> bool:
        """Whether the file changed."""
        text, before = self._load()
        after = _edited(before, self.agent, install, self.shown)
        if after == before:
            return False
        if after in ({}, self.agent.settings_header) and not os.path.islink(self.file):
            os.remove(self.file)
            return True
        indent = re.search(r"\n([ \t]+)", text)
        edited = json.dumps(after, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
        edited = edited.replace("\n", "\r\n") if "\r\n" in text else edited
        data = edited.encode(errors="backslashreplace")
        if self.root:
            return replace_in_tree(self.root, self.shown, data)
        write_whole(self.file, data)
        return True

    def has_hooks(self) -> bool:
        return b"scopegate hook " in (read_if_there(self.file) or b"")

    def is_current(self) -> bool:
        before = self._load()[1]
        return bool(_edited(before, self.agent, True, self.shown) == before)

    def positions(self) -> dict[str, int]:
        """Where scopegate's entry stands in each event's list, if all are there."""
        if not self.is_current():
            return {}
        events = self._load()[1]["hooks"]
        return {event: events[event].index(ours) for event, ours in self.agent.entries.items()}

    def _load(self) -> tuple[str, Any]:
        return load_settings(read_if_there(self.file) or b"", self.shown)


def load_settings(data: bytes, shown: str) -> tuple[str, Any]:
    text = decode(data, shown, "contract_invalid")
    return text, load_json(text, shown, "contract_invalid") if text.strip() else {}


def settings_of(agent: Agent, root: str | None) -> Settings:
    """A repository's settings or, for None, the user's."""
    if root:
        return Settings(agent, root, os.path.join(root, agent.settings_file), agent.settings_file)
    variable, folder, name = agent.user_settings
    shown = os.path.join(os.environ.get(variable) or folder, name)
    marked = re.sub(_CALL, rf"{_IF_INSTALLED}\g<0> {FROM_USER}", json.dumps(agent.entries))
    agent = agent._replace(entries=json.loads(marked))
    return Settings(agent, None, os.path.abspath(os.path.expanduser(shown)), shown)


def _edited(before: Any, agent: Agent, install: bool, shown: str) -> dict[str, Any]:
    events = before.get("hooks", {}) if isinstance(before, dict) else None
    if not isinstance(events, dict) or not all(
        isinstance(events.get(e, []), list) for e in agent.entries
    ):
        raise RefusedError(f"{shown} is not laid out as hook settings. Correct it first.")
    hooks = dict(events)
    for event, ours in agent.entries.items():
        present = events.get(event, [])
        if install and ours in present:
            continue
        kept = [entry for entry in map(_without_ours, present) if entry is not None]
        if install or kept:
            hooks[event] = [*kept, ours] if install else kept
        elif present:
            del hooks[event]
    if hooks == events:
        return dict(before)
    header = {
        key: value for key, value in agent.settings_header.items() if install and key not in before
    }
    after = {**header, **before, "hooks": hooks}
    return {key: value for key, value in after.items() if key != "hooks" or hooks}


def _without_ours(entry: Any) -> Any:
    """A group that someone has added their own hook to keeps that one."""
    if not isinstance(entry, dict):
        return entry
    if isinstance(entry.get("hooks"), list) and entry["hooks"]:
        theirs = [hook for hook in entry["hooks"] if _without_ours(hook) is not None]
        return entry | {"hooks": theirs} if theirs else None
    return None if re.fullmatch(_OURS, str(entry.get("command") or entry.get("bash"))) else entry


def edit_set_up(root: str, name: str, path: str, install: bool, source: str) -> bool:
    """Lines are added and removed as text, so that the rest of the workflow stays as typed."""
    job = os.path.basename(path).removesuffix(".yml")
    empty = _WORKFLOW.format(agent=name.title(), job=job)
    before = decode(read_if_there(os.path.join(root, path)) or b"", path, "contract_invalid")
    step = re.search(rf"(?m)^ *- name: {_STEP_NAME}\r?\n.*\n?", before)
    if bool(step) == install:
        return False
    if step:
        after = before[: step.start()] + before[step.end() :]
        return replace_in_tree(root, path, None if after == empty else after.encode())
    lines = (before or empty).splitlines(keepends=True)
    line, column = _first_step(before, path, job) if before else (len(lines), 6)
    newline = "\r\n" if "\r\n" in before else "\n"
    added = (f"- name: {_STEP_NAME}", f"  run: pipx install git+https://github.com/{source}@v1")
    lines[line:line] = [" " * column + text + newline for text in added]
    return replace_in_tree(root, path, "".join(lines).encode())


def _first_step(text: str, path: str, job: str) -> tuple[int, int]:
    try:
        node: Any = yaml.compose(text, Loader=yaml.SafeLoader)
        for name in ("jobs", job, "steps"):
            node = {key.value: value for key, value in node.value}[name]
    except (yaml.YAMLError, KeyError, TypeError, ValueError, AttributeError):
        node = None
    if not isinstance(node, yaml.SequenceNode) or node.flow_style:
        raise RefusedError(f"{path} has no block list of steps under `{job}`. Correct it first.")
    return node.start_mark.line, node.start_mark.column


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


def why_silent(root: str) -> list[str]:
    """Why installed hooks may not fire, which no agent says itself. Empty if there are none."""
    causes = list[str]()
    for name in AGENTS:
        agent = agent_named(name)
        installed = any(settings_of(agent, place).has_hooks() for place in (root, None))
        causes += agent.why_silent if installed else ()
    return [NOT_ON_PATH, *causes] if causes and not shutil.which("scopegate") else causes
