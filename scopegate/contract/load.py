"""Turn a contract file or a posted task into a `Contract`, or raise all of its errors at once."""

from contextlib import suppress
from typing import Any

from scopegate.contract import values
from scopegate.contract.keys import BY_SPELLING, FOLDER_KEYS
from scopegate.contract.parse import build_json, build_yaml
from scopegate.contract.tree import Node, TreeBuilder
from scopegate.core import layout, limits
from scopegate.core.contract import Contract, Kind, SignOff
from scopegate.core.digest import as_sets, digest
from scopegate.core.errors import CheckError
from scopegate.core.switches import WHO_APPROVES
from scopegate.core.text import decode, nearest

# Past these, looking for the nearest key costs more time than it saves the reader.
_MOST_PROBLEMS = 200
_SECRETS = [".env", "*.pem", "*.key"]


def load_contract(data: bytes, path: str, kind: Kind) -> Contract:
    text, tree = _parse(data, path)
    # A folder's name is in its policy's digest: the same text in two folders is two rules.
    ids = {"policy": "policy", "shared": "shared", "folder": _folder(path, kind)}
    return read_contract(tree, kind, ids.get(kind) or layout.default_id(path))._replace(text=text)


def approvers_only(data: bytes, path: str, kind: Kind) -> Contract:
    """Return what can still be read of a broken policy, about who may approve its repair."""
    stated: dict[str, Any] = {}
    fields: dict[str, Any] = {}
    lines = {}
    with suppress(CheckError):
        tree = _parse(data, path)[1]
        nodes = tree.root.value if tree.root and isinstance(tree.root.value, dict) else {}
        for name in nodes.keys() & {*WHO_APPROVES, "extends"}:
            if value := values.Reader(tree).value(BY_SPELLING[name].type, nodes[name]):
                (stated[name], fields[name]), lines[name] = value, nodes[name].key_line
    folder = _folder(path, kind)
    return Contract(
        kind, folder or "policy", path, digest([path]), stated, lines, folder=folder, **fields
    )


def _parse(data: bytes, path: str) -> tuple[str, TreeBuilder]:
    if len(data) > limits.CONTRACT_BYTES:
        raise limits.exceeded(path, limits.CONTRACT_BYTES, "bytes", "Make it smaller.")
    text = decode(data, path, "contract_invalid")
    return text, (build_json if layout.ending(path) == ".json" else build_yaml)(text, path)


def _folder(path: str, kind: Kind) -> str:
    return (layout.policy_folder(path) or "") if kind == "folder" else ""


def draft_defaults(*policies: Contract | None) -> dict[str, Any]:
    """Return the default keys of a new task, so that it needs to state only its paths."""
    forbidden: list[str] = []
    for policy in filter(None, policies):
        forbidden += [
            path for path in policy.stated.get("forbidden_paths", ()) if path not in forbidden
        ]
    return {"forbidden_paths": forbidden or _SECRETS, "rollback_plan": "Revert the pull request."}


def posted_task(block: str, where: str, name: str, title: str, policy: Contract | None) -> Contract:
    """Return the task that a posted YAML block states, with defaults for the keys that it omits.

    Passing the task's `stated` to `contract_text` gives the same task as a file.
    """
    tree = build_yaml(block, where)
    is_ban = _only_forbids(tree)
    defaults = {"id": name, "goal": title, **draft_defaults(policy)}
    if is_ban:
        defaults["allowed_paths"] = ["**"]  # as a file has to say it
    if tree.root and isinstance(keys := tree.root.value, dict):
        stated = {BY_SPELLING[key].name: key for key in keys if key in BY_SPELLING}
        keys.pop(stated.pop("id", "id"), None)
        for key, value in defaults.items():
            if key not in stated:
                keys[key] = _quoted(value)
    task = read_contract(tree, "task", name)._replace(text=block, is_posted=True)
    return task._replace(allowed_paths=None) if is_ban else task


def only_forbids(block: str) -> bool:
    """Whether a posted block forbids paths, and neither allows any nor replaces a task."""
    try:
        return _only_forbids(build_yaml(block, "a block"))
    except CheckError:
        return False  # the error is for when the block is chosen


def _only_forbids(tree: TreeBuilder) -> bool:
    keys = tree.root.value if tree.root and isinstance(tree.root.value, dict) else {}
    names = {BY_SPELLING[key].name for key in keys if key in BY_SPELLING}
    return "forbidden_paths" in names and names.isdisjoint(("allowed_paths", "supersedes"))


def _quoted(value: str | list[str]) -> Node:
    return Node(value if isinstance(value, str) else list(map(_quoted, value)), 1, "quoted")


def read_contract(tree: TreeBuilder, kind: Kind, default_id: str) -> Contract:
    """Turn a parsed file into a `Contract`, or raise all of its problems at once."""
    nodes = _known_keys(tree, kind)
    folder = _folder(tree.file, kind)
    reader = values.Reader(tree, folder)
    stated: dict[str, Any] = {}
    fields: dict[str, Any] = {}
    for name, node in nodes.items():
        if name == "network_egress" and values.is_null(node):
            continue
        if value := reader.value(BY_SPELLING[name].type, node):
            stated[name], fields[name] = value
    for sign_off in fields.get("approvals_required", ()):
        _check_sign_off(tree, sign_off, kind)
    raise_problems(tree)
    fields |= fields.pop("applies_to", {})
    if fields.get("acceptance_criteria"):
        from scopegate.shell.entries import pattern_text

        listed = nodes["acceptance_criteria"]
        items = listed.value if isinstance(listed.value, list) else [listed]
        entries = ((values.text(item), item.line) for item in items)
        fields["acceptance_steps"] = {pattern_text(entry[0]): entry for entry in entries}
    fields.setdefault("id", default_id)
    return Contract(
        kind=kind,
        path=tree.file,
        digest=digest(as_sets(stated | {"id": fields["id"]})),
        stated=stated,
        folder=folder,
        lines={name: node.key_line for name, node in nodes.items()},
        **fields,
    )


def _check_sign_off(tree: TreeBuilder, sign_off: SignOff, kind: Kind) -> None:
    if kind == "folder" and sign_off.commands:
        fix = "Move this sign-off to the root policy."
        tree.note(sign_off.line, "A command belongs to no folder.", fix)


def raise_problems(tree: TreeBuilder) -> None:
    if tree.problems:
        problems = sorted(dict.fromkeys(tree.problems), key=lambda p: p.source or ("", 0))
        raise CheckError("contract_invalid", *problems[:_MOST_PROBLEMS])


def _known_keys(tree: TreeBuilder, kind: Kind) -> dict[str, Node]:
    root = tree.root
    if root is None or not isinstance(root.value, dict):
        cause = (
            "The file is not a mapping of keys." if root and root.value else "The file is empty."
        )
        tree.note(root.line if root else 1, cause, 'Start with `allowed_paths: ["src/**"]`.')
        return {}
    nodes: dict[str, Node] = {}
    for spelling, node in root.value.items():
        key, line = BY_SPELLING.get(spelling), node.key_line
        if key is None:
            _note_unless_ignorable(tree, spelling, node)
        elif key.name in nodes:
            first = nodes[key.name].key_line
            tree.note(line, f"`{spelling}` is the same key as on line {first}.", "Keep one.")
        elif kind == "folder" and key.name not in FOLDER_KEYS:
            cause = f"A folder's policy takes paths, sizes, sign-offs and levels, not `{spelling}`."
            tree.note(line, cause, "Move it to the root policy, or remove it.")
        elif kind == "shared" and key.name == "extends":
            tree.note(line, "A shared policy cannot extend another.", "Copy those rules into it.")
        elif key.only_in not in (None, "policy" if kind in ("shared", "folder") else kind):
            where = "the policy" if key.only_in == "policy" else "a task"
            tree.note(line, f"`{spelling}` works only in {where}.", "Move it there, or remove it.")
        else:
            nodes[key.name] = node
    if kind == "task" and "allowed_paths" not in nodes:
        fix = 'Add it, as in `allowed_paths: ["src/**"]`.'
        tree.note(root.line, "A task needs `allowed_paths`.", fix)
    return nodes


def _note_unless_ignorable(tree: TreeBuilder, spelling: str, node: Node) -> None:
    if spelling == "version":
        if node.value != "1":
            fix = "Write `version: 1`, or upgrade scopegate."
            tree.note(node.key_line, "This scopegate reads only version 1.", fix)
    elif not (spelling == "$schema" or spelling.startswith("x-")):
        close = nearest(spelling, BY_SPELLING) if len(tree.problems) < _MOST_PROBLEMS else None
        fix = f"Did you mean `{close}`?" if close else "Remove it, or start its name with `x-`."
        tree.note(node.key_line, f"Unknown key `{spelling}`.", fix)
