"""Before a call, note which drafts it may write and which branches it may switch to."""

from collections.abc import Iterable

from scopegate.core import layout
from scopegate.core.command_line import CommandLine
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
            making += _branch_names(act.operands or line.text.split())
        elif act.kind == "move_head":
            entering += _branch_names(act.operands or line.text.split())
    if any(step.reads_as("gh pr checkout") or step.reads_as("gh co") for step in line.steps):
        entering.append(ANY_BRANCH)
    invocation.session.expect_switch(making, entering)
    if any(step.reads_as("scopegate new") for step in line.steps):
        expect_draft(invocation, scope, [layout.TASKS])
    else:
        expect_draft(invocation, scope, [*line.writes, line.text])


def _branch_names(words: Iterable[str]) -> list[str]:
    """Return each name's last part, as git makes `fix` of `origin/fix` and of `../fix`."""
    names = []
    for word in words:
        # The analysis gives HEAD for a word that it can't read.
        is_unknown = word in ("HEAD", "-") or word.startswith("@{") or "$" in word
        names.append(ANY_BRANCH if is_unknown else word.strip("'\";/").rpartition("/")[2])
    return names
