"""The set-up step that installs scopegate in Copilot's cloud job, where hooks deny without it."""

import os
import re
from typing import Any

import yaml

from scopegate.core.errors import RefusedError
from scopegate.core.text import decode
from scopegate.store.files import read_if_there, replace_in_tree

PATH = ".github/workflows/copilot-setup-steps.yml"
_JOB = "copilot-setup-steps"
_NAME = "Install scopegate for the hooks"
_WORKFLOW = f"""\
name: Copilot set-up
on: workflow_dispatch
permissions:
  contents: read
jobs:
  {_JOB}:
    runs-on: ubuntu-latest
    steps:
"""


def edit_set_up(root: str, install: bool, source: str) -> bool:
    """Lines are added and removed as text, so that the rest of the workflow stays as typed."""
    before = decode(read_if_there(os.path.join(root, PATH)) or b"", PATH, "contract_invalid")
    step = re.search(rf"(?m)^ *- name: {_NAME}\r?\n.*\n?", before)
    if bool(step) == install:
        return False
    if step:
        after = before[: step.start()] + before[step.end() :]
        return replace_in_tree(root, PATH, None if after == _WORKFLOW else after.encode())
    lines = (before or _WORKFLOW).splitlines(keepends=True)
    line, column = _first_step(before) if before else (len(lines), 6)
    newline = "\r\n" if "\r\n" in before else "\n"
    added = (f"- name: {_NAME}", f"  run: pipx install git+https://github.com/{source}@v1")
    lines[line:line] = [" " * column + text + newline for text in added]
    return replace_in_tree(root, PATH, "".join(lines).encode())


def _first_step(text: str) -> tuple[int, int]:
    try:
        node: Any = yaml.compose(text, Loader=yaml.SafeLoader)
        for name in ("jobs", _JOB, "steps"):
            node = {key.value: value for key, value in node.value}[name]
    except (yaml.YAMLError, KeyError, TypeError, ValueError, AttributeError):
        node = None
    if not isinstance(node, yaml.SequenceNode) or node.flow_style:
        raise RefusedError(f"{PATH} has no block list of steps under `{_JOB}`. Correct it first.")
    return node.start_mark.line, node.start_mark.column
