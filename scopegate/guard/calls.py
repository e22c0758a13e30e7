"""Before an agent's call: judge it, record it, and note how the files stand."""

import os
from typing import Any

from scopegate.core.command_line import PLACEHOLDER, CommandLine
from scopegate.core.shells import BASH
from scopegate.files import read_if_there, replace_in_tree
from scopegate.guard import binding, saving
from scopegate.guard.invocation import Invocation
from scopegate.guard.judge import Action, ActionVerdict, judge_action
from scopegate.guard.scope import Scope
from scopegate.shell.hosts import hosts_with_scheme
from scopegate.state.record import Record
from scopegate.state.session import AgentCall, BeforeCommand

_BRINGING_FILES = ("merge", "pull", "rebase", "cherry-pick", "checkout", "switch")
# `widen` only adds paths, commands and hosts to what is allowed.
_LIFTED = {"path_out_of_scope", "path_protected", "command_not_allowed", "network_host_not_allowed"}
_NEVER_LIFTED = {"path_forbidden", "command_forbidden", "contract_modified"}


def admit(invocation: Invocation, scope: Scope, action: Action, call_id: str) -> ActionVerdict:
    """Judge an action, and log it. A line that only wraps `scopegate run` is logged by that."""
    verdict = judge_action(action, scope)
    refused, line = bool(verdict.blocks), verdict.line
    for host in verdict.hosts:
        has_scheme = host in hosts_with_scheme(" ".join(action.urls or ()))
        invocation.log(scope.record, "network", host=host, denied=refused, has_scheme=has_scheme)
    if line and (refused or not _is_wrapper(line)):
        _log_command(invocation, scope.record, verdict, call_id)
    if refused and (action.written or action.removed):
        _log_refused_edit(invocation, scope, action, verdict)
    if not refused:
        for tree_scope, slips in verdict.slips.items():
            tree_scope.record.set_slips(slips)
        if verdict.begins_feature:
            scope.record.note_feature_begun()
    return verdict


def refusal(scope: Scope, action: Action, verdict: ActionVerdict) -> str | None:
    """Return what to tell the agent about a call that is refused. None if it may go ahead."""
    if not verdict.blocks:
        return None
    lifting = None
    codes = {finding.code for finding in verdict.blocks}
    if scope.record.is_frozen and codes & _LIFTED and not codes & _NEVER_LIFTED:
        from scopegate.guard.widening import widen_line_for  # it loads the readers of values

        lifting = widen_line_for(scope, action, verdict)
    from scopegate.render import briefing  # a call that passes need not load the catalogue

    said = briefing.denial(verdict.blocks, scope.contracts, lifting, action.may_ask)
    task = scope.record.task
    draft = scope.state.drafts(scope.tree).waiting(scope.tree, scope.state.caller)
    if lifting and task and draft and draft != task:
        return f"{said}\n{briefing.still_under(task, draft)}"
    return said


def _log_refused_edit(
    invocation: Invocation, scope: Scope, action: Action, verdict: ActionVerdict
) -> None:
    """Log each file of a refused edit, with the codes that refused it. No content is kept."""
    edited = scope.edited(action.cwd, action.written, action.removed)
    paths = [path for _, path in edited] or [PLACEHOLDER]  # it lies outside the clone
    named = {finding.subject for finding in verdict.blocks}.intersection(paths)
    for path in dict.fromkeys(paths):
        blocks = [f for f in verdict.blocks if f.subject == path or not named]
        codes = sorted({finding.code for finding in blocks})
        if codes:
            invocation.log(scope.record, "edit", path=path, denied=True, reasons=codes)


def _log_command(invocation: Invocation, record: Record, verdict: ActionVerdict, id_: str) -> None:
    line, place = verdict.line, verdict.place
    assert line and place
    where: dict[str, Any] = {"cwd": place.cwd, "work_tree": place.root, "on_branch": place.branch}
    if place.shell != BASH:
        where["shell"] = place.shell
    if line.found_folders:
        where["found_folders"] = line.found_folders
    invocation.log(
        record, "command", id=id_, command=line.text, denied=bool(verdict.blocks), **where
    )
    if not verdict.blocks:
        invocation.state.totals(record).add_command(verdict.counted_by)


def _is_wrapper(line: CommandLine) -> bool:
    """Whether the line calls `scopegate run`, and otherwise only reads."""
    unwrapped = [step for step in line.steps if not step.wrapped]
    if len(unwrapped) == len(line.steps):
        return False
    return all(step.free or "@read-only" in step.presets for step in unwrapped)


def expect_edit(invocation: Invocation, scope: Scope, action: Action) -> None:
    """Note how the files stand, and whether they hold a person's work, before they change."""
    state = invocation.state
    paths_in: dict[Scope, list[str]] = {}
    for tree_scope, path in scope.edited(action.cwd, action.written, action.removed):
        ledger, tree = state.ledger(tree_scope.tree), tree_scope.tree
        state.settle_edits(tree)
        binding.expect_draft(invocation, tree_scope, [path])
        if not ledger.is_current(tree, path):
            state.look(tree)
        paths_in.setdefault(tree_scope, []).append(path)
        reports_back = invocation.session.reports_edits
        ledger.begin_edit(
            tree, path, invocation.name, tree_scope.record.key, state.now(), reports_back
        )
    for tree_scope, paths in paths_in.items():
        saving.save_before_edit(state, tree_scope.tree, paths)


def expect_command(
    invocation: Invocation, scope: Scope, verdict: ActionVerdict, call: AgentCall
) -> None:
    """Prepare for a command: seal for its commits, save work, and note how the files stand."""
    line, state = verdict.line, invocation.state
    assert line
    invocation.session.note_logged(call, scope.record.key)
    accepts = is_acceptance(scope, line)
    if not (accepts or line.may_write):
        return
    acts = [act.kind for act in line.git_acts]
    if scope.tree.has_autostash():
        acts.append("autostash")
    sealed = {}
    if "commit" in acts:
        sealed = _seal_for_commits(invocation, scope, verdict, call)
    directories = [scope.absolute(folder) for folder in (".", *line.directories, *line.writes)]
    trees = scope.trees_holding(directories)
    saving.save_before_command(scope, call["id"], line, trees)
    heads = {}
    for tree in trees:
        heads[tree.root] = state.ledger(tree).head, tree.branch
        state.ledger(tree).begin_call(call["id"], invocation.name)
    before = BeforeCommand(
        began=state.now(),
        heads=heads,
        directories=[folder for folder in directories if not os.path.exists(folder)][:8],
        acts=acts,
        accepts=accepts and not _is_wrapper(line),
        tests=accepts or any(step.reads_as("scopegate verify") for step in line.steps),
        sealed=sealed,
        made_way="commit" not in acts and _remove_task_file_for_git(scope, line),
    )
    invocation.session.note_before(call, before)
    binding.expect_branches_and_drafts(invocation, scope, line)
    if "scopegate" in line.text or {"commit", "commit_paths"}.intersection(acts):
        state.ledger(scope.tree).set_calling_session(scope.record.key, scope.tree.branch)


def _remove_task_file_for_git(scope: Scope, line: CommandLine) -> bool:
    """Remove the task's untracked file before a merge or a switch. Return whether it did.

    git refuses to bring another branch's copy of the task in over an untracked one.
    """
    record = scope.record
    path = record.file or ""
    file = scope.state.ledger(scope.tree).uncommitted.get(path)
    brings = any(step.reads_as(f"git {verb}") for step in line.steps for verb in _BRINGING_FILES)
    if not (brings and file and file["untracked"] and len(scope.state.branches_of(record)) > 1):
        return False
    if not os.access(scope.absolute(path), os.W_OK):  # as in a sandbox
        return False
    if read_if_there(scope.absolute(path)) != (record.text or "").encode():
        return False
    return replace_in_tree(scope.tree.root, path, None)


def is_acceptance(scope: Scope, line: CommandLine) -> bool:
    """Whether the line is one of the contracts' acceptance commands."""
    criteria = {text for contract in scope.contracts for text in contract.acceptance_criteria}
    return not criteria.isdisjoint((line.at_root, line.text.strip()))


def _seal_for_commits(
    invocation: Invocation, scope: Scope, verdict: ActionVerdict, call: AgentCall
) -> dict[str, dict[str, bool]]:
    """Seal each work tree that the line commits in. Return what was staged, by root."""
    from scopegate.guard.seal import records_to_seal, seal_scope

    assert verdict.line
    sealed = {}
    for tree_scope, record in records_to_seal(scope, verdict.line):
        if record is not tree_scope.record:
            _log_command(invocation, record, verdict, call["id"])
            invocation.session.note_logged(call, record.key)
        sealed[tree_scope.tree.root] = seal_scope(tree_scope, record)
    return sealed
