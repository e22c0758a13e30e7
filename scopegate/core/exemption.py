"""Whether `applies_to` exempts a whole change from being judged."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scopegate.core.applies_to import (
    Commit,
    heeds_marks,
    is_unlisted,
    mark_in_commit,
    mark_in_names,
)
from scopegate.core.select import Candidate


class Exemption(NamedTuple):
    """Whether a change is exempt, and what the report says about that."""

    is_exempt: bool = False
    notes: tuple[str, ...] = ()  # names the agent's mark, if that is why the change is judged


def exemption(
    candidates: Sequence[Candidate],
    author: str | None,
    branch: str | None,
    has_record: bool,
    commits: Iterable[Commit] = (),
) -> Exemption:
    """Exempt a change that no `applies_to` lists, and that has no task, log or agent's mark.

    `has_record`: it has a log, or a posted scope makes it judged. `commits` are looked at only
    if nothing else settles it.
    """
    unposted = [candidate for candidate in candidates if candidate.origin != "posted"]
    if has_record or any(candidate.is_task for candidate in unposted):
        return Exemption()
    policies = [candidate.contract for candidate in unposted if candidate.contract]
    if not is_unlisted(policies, author, branch):
        return Exemption()
    if not heeds_marks(policies):
        return Exemption(is_exempt=True)
    commit_marks = filter(None, map(mark_in_commit, commits))
    mark = mark_in_names(author, branch) or next(commit_marks, None)
    if mark is None:
        return Exemption(is_exempt=True)
    return Exemption(notes=(f"This change is judged in full, as an agent's: {mark}.",))
