"""`init`: write a first policy and the workflow, and overwrite nothing."""

import json
import os
from importlib.resources import files

from scopegate.app.adopt import origin
from scopegate.app.adopt.survey import Survey
from scopegate.app.task.proposing import literal
from scopegate.core import layout
from scopegate.store.files import write_in_tree

WORKFLOW = f"{layout.WORKFLOWS}scopegate.yml"
_MOST_FOLDERS = 10


def initialise(root: str, found: Survey, solo: bool, source: str) -> dict[str, bool]:
    """Each file, and whether it was written now."""
    workflow = _template("workflow.yml").replace(origin.UNKNOWN, source)
    wanted = {
        layout.POLICIES: _policy(found, solo, source),
        (WORKFLOW, WORKFLOW[:-2] + "aml"): workflow,
    }
    outcome = {}
    for spellings, text in wanted.items():
        there = [path for path in spellings if os.path.lexists(os.path.join(root, path))]
        if not there:
            write_in_tree(root, spellings[0], text.encode())
        outcome[(there or spellings)[0]] = not there
    return outcome


def _template(name: str) -> str:
    return (files("scopegate.app.adopt") / "templates" / name).read_text(encoding="utf-8")


def _policy(found: Survey, solo: bool, source: str) -> str:
    sign_offs = "  - new_dependency\n"
    if found.migrations:
        folders = [f"{literal(folder)}/**" for folder in found.migrations]
        if len(folders) > _MOST_FOLDERS:
            folders = sorted({f"**/{folder.rpartition('/')[2]}/**" for folder in found.migrations})
        sign_offs += f"  - name: migrations\n    paths: {_flow(folders)}\n"
    locks = [f"**/{name}" for name in found.lock_files]
    address = f"https://raw.githubusercontent.com/{source}/v1/docs/contract.schema.json"
    return _template("policy.txt").format(
        schema="" if source == origin.UNKNOWN else f"# yaml-language-server: $schema={address}\n",
        sign_offs=sign_offs,
        changelogs="".join(f'  - "{pattern}"\n' for pattern in layout.CHANGELOGS),
        uncounted=_line(bool(locks), "uncounted_paths", _flow(locks or ["**/*.lock"])),
        features=_line(found.feature_list is not None, "feature_list", "feature_list.json"),
        self_approval=_line(solo, "allow_self_approval", "true"),
    )


def _line(is_on: bool, key: str, value: str) -> str:
    return f"{'' if is_on else '# '}{key}: {value}"


def _flow(items: list[str]) -> str:
    return json.dumps(items, ensure_ascii=False)
