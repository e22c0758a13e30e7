"""`applies_to`: whose changes are judged in full."""

from scopegate.core.contract import Contract


def is_outside(policy: Contract | None, author: str | None, branch: str | None) -> bool:
    """An unknown author or branch matches its list, so that doubt never exempts a change."""
    if policy is None or "applies_to" not in policy.stated:
        return False
    authors, branches = policy.applies_to_authors, policy.applies_to_branches
    by_author = authors is not None and (not author or authors.match(author.lower()))
    by_branch = branches is not None and (not branch or branches.match(branch))
    return not (by_author or by_branch)
