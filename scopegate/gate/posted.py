"""Turn the scopes posted in issues and comments into candidates, and into notes for the report."""

from scopegate.contract.load import posted_task
from scopegate.core.case import Case
from scopegate.core.contract import Contract
from scopegate.core.posted import Choice, PostedTask
from scopegate.core.select import Candidate


def posted_contract(post: PostedTask, policy: Contract | None) -> Contract:
    """Return a posted scope as a task's contract."""
    contract = posted_task(post.block, post.where, post.id, post.title, policy)
    contract = contract._replace(is_list=post.is_list)
    if post.role == "guess":
        # A guess never blocks, so it goes without the paths that a task forbids unasked.
        return contract._replace(is_guess=True, forbidden_paths=None)
    return contract


def posted_candidates(choice: Choice, policy: Contract | None) -> list[Candidate]:
    """Return a candidate for each scope that was chosen."""
    return [
        Candidate(
            "posted", post.id, posted_contract(post, policy), "discussion", poster=post.vouched_by
        )
        for post in choice.scopes
    ]


def with_posting_notes(case: Case, choice: Choice, is_exempt: bool) -> Case:
    """Add the findings, warnings and notes that came of choosing among the posted scopes."""
    if is_exempt:
        return case._replace(unread_scopes=choice.warnings + choice.if_unjudged)
    return case._replace(
        selection=choice.findings + case.selection,
        unread_scopes=choice.warnings,
        notes=choice.notes + case.notes,
    )
