"""Before a call, note which drafts it may write and which branches it may switch to."""

from collections.abc import Iterable

from scopegate.core import layout
from scopegate.core.command_line import CommandLine, GitAct
from scopegate.guard.invocation import Invocation
from scopegate.guard.scope import Scope
from scopegate.state.session import ANY_BRANCH


def expect_draft(invocation: Invocation, scope: Scope, paths: Iterable[str]) -> None:
    """Note that a draft which appears among these paths will be this session's."""
    if any(layout.TASKS.rstrip("/") in path for path in paths):
        invocation.state.drafts(scope.tree).expect(scope.tree, invocation.name)


def expect_branches_and_drafts(invocation: Invocation, scope: Scope, line: CommandLine) -> None:
    """Before a command: note the branches that it names, and whether it may write a draft."""
    making: list[str] = []
    entering: list[str] = []
    for act in line.git_acts:
        if act.kind == "create_branch":
            making += _branch_names(act, line)
        elif act.kind == "move_head":
            entering += _branch_names(act, line)
    if any(step.reads_as("gh pr checkout") or step.reads_as("gh co") for step in line.steps):
        entering.append(ANY_BRANCH)
    invocation.session.expect_switch(making, entering)
    if any(step.reads_as("scopegate new") for step in line.steps):
        expect_draft(invocation, scope, [layout.TASKS])
    else:
        expect_draft(invocation, scope, [*line.writes, line.text])


def _branch_names(act: GitAct, line: CommandLine) -> list[str]:
    """Return the names that the act's branch may have.

    Where git derives the name, as `fix` from `origin/fix` or `../fix`, any ending may be it.
    """
    is_derived = not act.operands or act.kind == "move_head"
    names = []
    for word in act.operands or line.text.split():
        # The analysis gives HEAD for a word that it can't read.
        if word in ("HEAD", "-") or word.startswith("@{") or "$" in word:
            names.append(ANY_BRANCH)
            continue
        parts = word.strip("'\";/").split("/")
        names += ("/".join(parts[start:]) for start in range(len(parts) if is_derived else 1))
    return list(dict.fromkeys(names))
