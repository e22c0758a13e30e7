"""Add or remove the step that installs scopegate in a hosted agent's set-up workflow."""

import os
import re
from typing import Any

import yaml

from scopegate.contract import json_edit
from scopegate.core.errors import RefusedError
from scopegate.core.text import decode
from scopegate.files import read_if_there, replace_in_tree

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


def edit_set_up(root: str, name: str, path: str, install: bool, source: str) -> bool:
    """Add or remove the step in the workflow at `path`, and return whether the file changed.

    Lines are added and removed as text, so that the rest of the workflow stays as typed.
    """
    job = os.path.basename(path).removesuffix(".yml")
    empty = _WORKFLOW.format(agent=name.title(), job=job)
    data = read_if_there(os.path.join(root, path)) or b""
    before = decode(data, path, "contract_invalid")
    step = re.search(rf"(?m)^ *- name: {_STEP_NAME}\r?\n.*\n?", before)
    if bool(step) == install:
        return False
    if step:
        after = before[: step.start()] + before[step.end() :]
        return replace_in_tree(
            root, path, None if after == empty else json_edit.encode_like(after, data)
        )
    lines = (before or empty).splitlines(keepends=True)
    line, column = _first_step(before, path, job) if before else (len(lines), 6)
    newline = "\r\n" if "\r\n" in before else "\n"
    added = (f"- name: {_STEP_NAME}", f"  run: pipx install git+https://github.com/{source}@v1")
    lines[line:line] = [" " * column + text + newline for text in added]
    return replace_in_tree(root, path, json_edit.encode_like("".join(lines), data))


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
