"""`scopegate new`: draft a task."""

import os
import re
import shlex
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from scopegate.commands.feature import FeatureFile
from scopegate.commands.propose import propose
from scopegate.commands.terminal import parser_for, say
from scopegate.contract.load import load_contract
from scopegate.contract.write import contract_text
from scopegate.core import layout
from scopegate.core.change import Change
from scopegate.core.command_line import PRESETS
from scopegate.core.contract import Contract
from scopegate.core.errors import RefusedError
from scopegate.core.layout import protected_paths
from scopegate.core.rules.paths import judge_paths
from scopegate.files import write_in_tree
from scopegate.gate.contracts import ContractFiles
from scopegate.gate.request import Request
from scopegate.gate.trees import Trees, find_trees
from scopegate.git.repository import Repository, project_files

_LIMITS = {"max_files_changed": 10, "max_diff_lines": 400}
_SECRETS = [".env", "*.pem", "*.key"]


def new(argv: list[str]) -> int:
    parser = parser_for(
        "new",
        "Draft a task in .scopegate/tasks/, with file and line limits and a rollback plan.",
        "new --goal 'Raise the client timeout'",
        "new T-12 --goal 'Fix the export' --allow 'src/export/**' --command 'pytest *'",
    )
    add = parser.add_argument
    add("id", nargs="?", help="default: the feature in progress, else from the goal")
    add("--goal", required=True, help="what the task is for")
    add(
        "--allow",
        metavar="GLOB",
        action="append",
        default=[],
        help="default: proposed from the goal",
    )
    add("--command", action="append", default=[], help="allow only these, and the presets")
    add("--pin", action="store_true", help="set source_commit to the merge base")
    args = parser.parse_args(argv)
    if not args.goal.strip():
        parser.error("--goal is empty")
    options = DraftOptions(args.id, args.goal, args.allow, args.command, args.pin)
    task, proposed, unfilled = draft_task(Repository().work_tree(), options)
    say(
        f"Task {task.id} is PLANNED, in {task.path}",
        *(f"  {path}: {why}" for path, why in proposed.items()),
    )
    if unfilled:
        say(f"The policy also requires these keys in it: {', '.join(unfilled)}.")
    say(f"Read it, then a person runs: scopegate start {shlex.quote(task.id)}")
    return 0


class Draft(NamedTuple):
    task: Contract
    proposed: dict[str, str]  # each path that was proposed, and why
    unfilled: list[str]  # keys that the policy requires, and only a person can fill


class DraftOptions(NamedTuple):
    id: str | None
    goal: str
    paths: Sequence[str]
    commands: Sequence[str]
    pin: bool


def draft_task(root: str, options: DraftOptions) -> Draft:
    with ExitStack() as stack:
        trees = find_trees(Request(root, contracts_only=True), stack)
        policy = ContractFiles(trees).policy(trees.rules)
        name = options.id or _active_feature(root, policy) or _id_for(root, trees, options.goal)
        refuse_if_taken(root, trees, name)
    proposed = {} if options.paths else _proposed(root, options.goal, policy)
    paths = list(options.paths or proposed)
    keys: dict[str, Any] = {"id": name, "goal": options.goal, "allowed_paths": paths}
    inherited = policy.stated.get("forbidden_paths") if policy else None
    keys["forbidden_paths"] = inherited or _SECRETS
    keys |= {key: min(most, getattr(policy, key, None) or most) for key, most in _LIMITS.items()}
    keys["rollback_plan"] = "Revert the pull request."
    required = policy.required_fields if policy else ()
    if options.commands:
        keys["allowed_commands"] = list(dict.fromkeys([*options.commands, *PRESETS]))
    if options.pin or "source_commit" in required:
        keys["source_commit"] = trees.comparison.merge_base
    path, text = f"{layout.TASKS}{name}.yml", contract_text(keys).encode()
    task = load_contract(text, path, "task")
    write_in_tree(root, path, text)
    return Draft(task, proposed, [key for key in required if key not in keys])


def _proposed(root: str, goal: str, policy: Contract | None) -> dict[str, str]:
    files = project_files(root)
    contracts = [policy] if policy else []
    findings = judge_paths(contracts, tuple(map(Change, files)), protected_paths())
    barred = {f.subject for f in findings if f.code != "path_out_of_scope" or f.severity == "block"}
    if proposal := propose(goal, [path for path in files if path not in barred]):
        return proposal
    raise RefusedError(
        "No file or folder that may change has a name like a word of the goal. Name the paths, as"
        " in `--allow 'src/client/**'`."
    )


def refuse_if_taken(root: str, trees: Trees, name: str, *others: str) -> None:
    if not layout.is_safe_id(name):
        raise RefusedError(f"{name!r} is not a safe file name. Use letters, digits, `-` and `_`.")
    if name in others or _is_taken(root, trees, name):
        raise RefusedError(f"A task `{name}` exists already. Choose another id.")


def _is_taken(root: str, trees: Trees, name: str) -> bool:
    paths = [
        folder + name + end for folder in (layout.TASKS, layout.APPROVED) for end in layout.ENDINGS
    ]
    paths.append(layout.CLOSED + name)
    return any(os.path.lexists(os.path.join(root, p)) or trees.entry(trees.rules, p) for p in paths)


def _id_for(root: str, trees: Trees, goal: str) -> str:
    stem = "-".join(re.findall(r"\w+", goal.lower())[:5])[:40].strip("-") or "task"
    names = (stem if number == 1 else f"{stem}-{number}" for number in range(1, 10_000))
    return next(name for name in names if not _is_taken(root, trees, name))


def _active_feature(root: str, policy: Contract | None) -> str | None:
    """With a feature list, a task has to carry its feature's id."""
    if not (policy and policy.feature_list):
        return None
    active = FeatureFile(root, policy.feature_list).with_status("in_progress")
    if len(active) != 1:
        raise RefusedError(
            "Begin one feature with `scopegate feature next`, or give the task's id."
        )
    return active[0].id
