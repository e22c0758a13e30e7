"""Find what a contract probably says by mistake, although it loads."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from scopegate.core import layout, levels
from scopegate.core.command_set import without_tool_name
from scopegate.core.contract import BUILT_IN_SIGN_OFFS, Contract
from scopegate.core.errors import Source
from scopegate.core.overrides import OverrideRules
from scopegate.core.path_set import PathSet, Pattern

Tone = Literal["error", "block", "warning", "allowed"]


class Remark(NamedTuple):
    """One thing that `lint` has to say, and how to fix it."""

    tone: Tone
    says: str  # may hold users' text
    source: Source | None = None
    fix: str = ""


_PATH_KEYS = ("allowed_paths", "forbidden_paths", "warn_paths", "block_paths")
_LIMITS = (
    "max_files_changed",
    "max_diff_lines",
    "max_binary_bytes",
    "max_commands",
    "time_budget_minutes",
)
_ANOTHER_TOOL = r"[A-Z][A-Za-z]+\(|mcp__|(?:Bash|Edit|Read|WebFetch|WebSearch|Write)\Z"
_PROSE = (
    r"^(?:[A-Z][a-z]+ |(?:all|the|no|every) |[^\x00-\x7f])"
    r"|^[^'\"]* (?:should|must|pass|passes)\b(?![-_./])"
)


def likely_mistakes(
    contract: Contract, policies: list[Contract], files: list[str] | None
) -> Iterator[Remark]:
    """Yield a warning for each part of a contract that has no effect, or not the one meant.

    `files` are the project's files, or None where there is no repository to compare with.
    """
    if files is not None:
        yield from _dead_patterns(contract, files)
        yield from _exceptions_at_root(contract, files)
    yield from _raw_paths(contract)
    yield from _commands(contract)
    yield from _missing_limits(contract, policies)
    yield from _undetectable_sign_offs(contract)
    yield from _overruled_by_shared_policy(contract, policies)
    if contract.branches and layout.APPROVED not in contract.path:
        says = f"`branches` selects a task only in {layout.APPROVED}."
        yield Remark("warning", says, contract.source("branches"), "Move the file there.")
    yield from _levels_without_effect(contract, policies)
    if contract.kind == "task":
        for policy in policies:
            yield from _wider_than_policy(contract, policy, files or [])


def _missing_limits(contract: Contract, policies: list[Contract]) -> Iterator[Remark]:
    if contract.folder:
        return
    family = [contract, *policies]
    if all(one.max_files_changed is None and one.max_diff_lines is None for one in family):
        fix = "Set `max_files_changed` and `max_diff_lines`."
        yield Remark("warning", "There are no size limits.", contract.source("allowed_paths"), fix)


def _undetectable_sign_offs(contract: Contract) -> Iterator[Remark]:
    for sign_off in contract.approvals_required:
        if not (sign_off.paths or sign_off.commands or sign_off.name in BUILT_IN_SIGN_OFFS):
            says, fix = f"`{sign_off.name}` cannot be detected.", "Use `{name, paths, commands}`."
            yield Remark("warning", says, Source(contract.path, sign_off.line), fix)


def _overruled_by_shared_policy(contract: Contract, policies: list[Contract]) -> Iterator[Remark]:
    for key in ("allow_self_approval", "allow_overrides", "approve_by_review", "require_task"):
        if key in contract.stated and key in contract.inherited_from:
            says = (
                f"`{key}` has no effect: the shared policy's is stricter ({contract.source(key)})."
            )
            yield Remark("warning", says, Source(contract.path, contract.lines[key]), "Remove it.")
    if contract.approvers == () and "approvers" in contract.inherited_from:
        says = "Nobody can approve: `approvers` has no login in common with the shared policy's."
        source = Source(contract.path, contract.lines.get("approvers", 1))
        yield Remark("warning", says, source, "Name someone whom the shared policy lists.")
    is_banned = not OverrideRules([*policies, contract]).allows_overrides(contract.id)
    if contract.folder and contract.allow_overrides and is_banned:
        says = "`allow_overrides` has no effect: the shared policy turns overrides off."
        yield Remark("warning", says, contract.source("allow_overrides"), "Remove it.")


def _levels_without_effect(contract: Contract, policies: list[Contract]) -> Iterator[Remark]:
    """Warn of each level or `except` that a stricter policy overrules."""
    if contract.kind == "shared":
        return
    above = [c for c in policies if c.kind in ("policy", "shared") and c.path != contract.path]
    ignored: dict[int, list[str]] = {}
    for check in contract.content_checks:
        others = levels.demands(above, check.code)
        if contract.kind == "policy":
            others = [demand for demand in others if demand.contract]  # it replaces the default
        floor = levels.highest(others).level
        is_lower = check.level is not None and levels.rank(check.level) < levels.rank(floor)
        excepts_in_vain = check.excepted is not None and floor != "off"
        if is_lower or (excepts_in_vain and check.level in (None, floor)):
            ignored.setdefault(check.line, []).append(f"`{check.code}` stays at `{floor}`")
    whose = "the shared policy" if contract.kind == "policy" else "the policy"
    for line, stays in ignored.items():
        says = f"This cannot lower a level: {', '.join(stays)}."
        yield Remark("warning", says, Source(contract.path, line), f"Change it in {whose}.")


def _by_entry(paths: PathSet) -> Iterator[tuple[Pattern, PathSet]]:
    """Yield each entry as typed, with a set of all that its braces expand to."""
    entries: dict[str, list[Pattern]] = {}
    for pattern in paths.included:
        entries.setdefault(pattern.text, []).append(pattern)
    for patterns in entries.values():
        yield patterns[0], PathSet(patterns, [], paths.restricts)


def _dead_patterns(contract: Contract, files: list[str]) -> Iterator[Remark]:
    folders = {path.removeprefix(contract.folder).rpartition("/")[0] for path in files}
    for key in _PATH_KEYS:
        paths: PathSet | None = getattr(contract, key)
        if paths is None:
            continue
        if paths.excluded and not paths.included:
            says = f"`{key}` only subtracts, so it matches nothing."
            yield Remark("warning", says, contract.source(key), "Add `**` to subtract from.")
        live = {pattern.text for pattern in map(paths.match, files) if pattern}
        for pattern, alone in _by_entry(paths):
            text = pattern.text
            if key == "warn_paths" and text in layout.CHANGELOGS:
                continue
            if text in live or _is_for_files_to_come(text, paths.restricts, folders):
                continue
            if not any(map(alone.match, files)):
                at_root = "/" not in text.rstrip("/") and not paths.restricts
                fix = f"It applies at the root only; `**/{text}` at any depth." if at_root else ""
                says = f"`{text}` is a dead pattern: it matches no file."
                source = Source(contract.path, pattern.line)
                start = f"`{contract.folder}`" if contract.folder else "the repository's root"
                yield Remark("warning", says, source, fix or f"Spell it from {start}.")


def _exceptions_at_root(contract: Contract, files: list[str]) -> Iterator[Remark]:
    """Warn of an `except` such as `*.bak`, which was likely meant for every folder."""
    for check in contract.content_checks:
        if check.excepted is None:
            continue
        for pattern, alone in _by_entry(check.excepted):
            text = pattern.text
            if text.startswith("*.") and "/" not in text and not any(map(alone.match, files)):
                says = f"`{text}` in `except` applies at the root only."
                fix = f"Write `**/{text}` for any depth."
                yield Remark("warning", says, Source(contract.path, pattern.line), fix)


def _is_for_files_to_come(text: str, restricts: bool, folders: set[str]) -> bool:
    folder, _, name = text.rpartition("/")
    if restricts:
        return folder in ("", "**") and name.startswith((".", "*."))
    return "test" in text or (
        "." in name and "*" not in name and folder != "" and folder in folders
    )


def _raw_paths(contract: Contract) -> Iterator[Remark]:
    for key in _PATH_KEYS:
        for pattern, _ in _by_entry(getattr(contract, key) or PathSet([], [], False)):
            if re.match(r"[A-Za-z]:[\\/]|~/|/(home|Users)/", pattern.text):
                says = f"`{pattern.text}` is a raw path on one machine."
                source = Source(contract.path, pattern.line)
                yield Remark("warning", says, source, "Spell it from the repository's root.")
    allowed = contract.stated.get("allowed_paths")
    if allowed and all(re.fullmatch(r"[^*?{]*\w\.\w+", text) for text in allowed):
        says = "Every allowed entry is a raw path, so any new or moved file is out of scope."
        fix = "Add a glob, such as `tests/**`."
        yield Remark("warning", says, contract.source("allowed_paths"), fix)


def _commands(contract: Contract) -> Iterator[Remark]:
    allowed, forbidden = contract.allowed_commands, contract.forbidden_commands
    entries = [entry for commands in (allowed, forbidden) if commands for entry in commands.entries]
    entries += contract.acceptance_steps.values()
    for text, line in entries:
        if re.match(_ANOTHER_TOOL, without_tool_name(text)):
            says = f"`{text}` is an agent's rule for another tool, and matches no command."
            fix = "Put files in `forbidden_paths`, and hosts in `network_egress`."
            yield Remark("warning", says, Source(contract.path, line), fix)
        elif re.search(_PROSE, text):
            says, fix = f"`{text}` reads as prose, not as a command.", "Give the line to run."
            yield Remark("warning", says, Source(contract.path, line), fix)
    if allowed and allowed.entries and not allowed.presets:
        says = "`allowed_commands` has no presets, so even `ls` and `git commit` are refused."
        fix = 'Add "@read-only", "@edit", "@git-commit", "@git-sync" and "@git-push".'
        yield Remark("warning", says, contract.source("allowed_commands"), fix)


def _wider_than_policy(task: Contract, policy: Contract, files: list[str]) -> Iterator[Remark]:
    fix = "A task only narrows the policy: narrow this, or change the policy."
    for key in _LIMITS:
        ours, theirs = getattr(task, key), getattr(policy, key)
        if ours is not None and theirs is not None and ours > theirs:
            says = f"`{key}` is wider than the policy's {theirs} ({policy.source(key)})."
            yield Remark("warning", says, task.source(key), fix)
    permitted = policy.allowed_paths
    if task.allowed_paths is None or permitted is None:
        return
    beyond = [
        path for path in files if not permitted.match(path) and task.allowed_paths.match(path)
    ]
    for pattern, alone in _by_entry(task.allowed_paths):
        # A pattern spelled out as a name stands for files that don't exist yet.
        example = next(filter(alone.match, beyond), None)
        sample = re.sub(r"[*?]+", "x", pattern.text.removeprefix("./").strip("/"))
        if example or not (
            "{" in sample or permitted.match(sample) or permitted.match(f"{sample}/x")
        ):
            says = f"`{pattern.text}` is wider than the policy's paths: {example or sample}."
            yield Remark("warning", says, Source(task.path, pattern.line), fix)
