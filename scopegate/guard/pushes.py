"""Refuse a push of commits that lack their task, as the gate would judge them without it."""

import os
from collections.abc import Iterator

from scopegate.core import layout
from scopegate.core.command_line import CommandLine, GitAct
from scopegate.core.finding import Finding
from scopegate.git import commits
from scopegate.guard.git_acts import sealed_for
from scopegate.guard.scope import Scope


def judge_pushes(scope: Scope, line: CommandLine) -> Iterator[Finding]:
    """Yield a finding for the first push in the line that would leave the task behind."""
    kinds_so_far: set[str] = set()
    for act in line.git_acts:
        kinds_so_far.add(act.kind)
        if act.kind != "push" or not act.operands:
            continue
        tree_scope = scope.for_directory(act.directory)
        folder_exists = os.path.isdir(scope.absolute(act.directory or "."))
        is_new_tree = not folder_exists and "create_branch" in kinds_so_far
        if not (tree_scope or is_new_tree):
            continue
        pushing = tree_scope or scope
        if not (pushing.compiled.task_path or pushing.compiled.task_needs_naming):
            continue
        if "commit" in kinds_so_far and tree_scope in sealed_for(scope, line):
            continue
        commits_first = not kinds_so_far.isdisjoint({"commit", "commit_paths"})
        switches = not kinds_so_far.isdisjoint({"create_branch", "move_head"})
        # What a line will have checked out by the time it pushes cannot be looked into.
        is_unknown = is_new_tree or (commits_first and switches)
        revisions = _revisions_with_work(pushing, act)
        if is_unknown or any(_lacks_task(pushing, rev, commits_first) for rev in revisions):
            yield Finding(
                "task_missing",
                message="This would push commits that lack their task",
                details=(pushing.record.task or "",),
                advice="Commit, and push in a call of its own. If that is refused too, add the task"
                " with `scopegate seal && git commit -m 'Add the task'`.",
            )
            return


def _revisions_with_work(scope: Scope, push: GitAct) -> Iterator[str]:
    """Yield the pushed revisions that hold work on the task."""
    git, base = scope.tree.git, scope.compiled.base
    task_tips = ["HEAD"]
    task_tips += [f"refs/heads/{name}" for name in scope.state.branches_of(scope.record)]
    pushed = task_tips if "--all" in push.operands else push.operands
    for rev in pushed:
        count = commits.count_beyond(git, rev, base)
        full_name = commits.full_name_of(git, rev)
        if count is None or full_name in ("HEAD", f"refs/heads/{scope.tree.branch}"):
            yield "HEAD"
        elif commits.count_beyond_all(git, rev, [base, *task_tips]) != count:
            yield rev


def _lacks_task(scope: Scope, rev: str, gains_commits: bool) -> bool:
    """Whether the revision brings commits, but neither the task's file nor a log that names it."""
    git, compiled = scope.tree.git, scope.compiled
    if not (gains_commits or commits.count_beyond(git, rev, compiled.base)):
        return False
    if compiled.task_path:
        return not commits.files_under(git, rev, compiled.task_path)
    logs = commits.files_under(git, rev, layout.LOGS)
    return not any(layout.is_log_of(run, path) for run in scope.record.runs for path in logs)
