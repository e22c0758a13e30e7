"""Forbidden files that a change's commits hold, though the change itself no longer does."""

from scopegate.core import layout
from scopegate.core.contract import Contract
from scopegate.core.finding import Finding
from scopegate.core.rules.paths import forbids_paths, matching_forbidden
from scopegate.gate.contracts import ContractFiles, folder_candidates
from scopegate.gate.trees import Trees
from scopegate.git.commits import files_in_own_commits, parents_of


def forbidden_in_history(
    trees: Trees, files: ContractFiles, contracts: list[Contract]
) -> tuple[Finding, ...]:
    """Return a warning for each forbidden file that one commit adds and a later one removes."""
    if not forbids_paths(contracts) or _has_no_history(trees):
        return ()
    comparison = trees.comparison
    committed = files_in_own_commits(trees.scratch, comparison.base, trees.head)
    committed.difference_update(change.path for change in comparison.changes)
    paths = sorted(path for path in committed if not layout.is_paperwork(path))
    with_folders = list(contracts)
    for policy in contracts:
        if policy.kind == "policy":
            with_folders += (
                c.contract for c in folder_candidates(files, policy, paths) if c.contract
            )
    ends = (comparison.base, comparison.merge_base, comparison.new)
    return tuple(
        found._replace(
            code="forbidden_in_history",
            severity="warning",
            message="It was removed, but an earlier commit holds it. It matches `forbidden_paths`",
            files=(),
        )
        for found in matching_forbidden(with_folders, paths)
        if not any(trees.entry(tree, found.files[0]) for tree in ends)
    )


def _has_no_history(trees: Trees) -> bool:
    """Return whether the change is at most one commit. This starts no further git process."""
    comparison = trees.comparison
    if trees.head == comparison.merge_base:
        return True
    is_committed = trees.request.head is not None or comparison.new == trees.head
    return is_committed and parents_of(trees.scratch.objects, trees.head) == [comparison.merge_base]
