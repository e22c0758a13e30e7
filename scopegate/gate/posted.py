"""The posted scopes as candidates, and what a report says of them."""

from scopegate.contract.load import posted_task
from scopegate.core.case import Case
from scopegate.core.contract import Contract
from scopegate.core.posted import Choice, PostedTask
from scopegate.core.select import Candidate


def posted_contract(post: PostedTask, policy: Contract | None) -> Contract:
    contract = posted_task(post.block, post.where, post.id, post.title, policy)
    if post.role == "guess":
        # A guess never blocks, so it goes without the paths that a task forbids unasked.
        return contract._replace(is_guess=True, forbidden_paths=None)
    return contract


def posted_candidates(choice: Choice, policy: Contract | None) -> list[Candidate]:
    return [
        Candidate(
            "posted", post.id, posted_contract(post, policy), "discussion", poster=post.vouched_by
        )
        for post in choice.scopes
    ]


def with_remarks(case: Case, choice: Choice, is_left_out: bool) -> Case:
    if is_left_out:
        return case._replace(unread_scopes=choice.warnings + choice.if_unjudged)
    return case._replace(
        selection=choice.findings + case.selection,
        unread_scopes=choice.warnings,
        notes=choice.notes + case.notes,
    )
