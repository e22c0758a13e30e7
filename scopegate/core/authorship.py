"""Which text of a named contract judges, and who could have written it.

A file that the caller names is the caller's, unless the change had a hand in it. `core.select`
vouches for a contract, or not, by that author.
"""

from typing import NamedTuple

from scopegate.core import layout
from scopegate.core.contract import Contract
from scopegate.core.errors import failure
from scopegate.core.select import Author


class Versions(NamedTuple):
    """One task file, as the repository's trees hold it."""

    on_base: Contract | None  # where the rules come from
    before: Contract | None  # just before the change; not needed if the base has it
    after: Contract | None
    is_touched: bool  # the change adds, edits or removes it
    is_committed: bool  # the last commit under review has it


class Authored(NamedTuple):
    """The version of a task that judges, and who could have written it."""

    contract: Contract
    author: Author
    is_protected: bool = False  # changing its file needs an approval
    is_paperwork: bool = False  # its file is outside scope and size


def tracked_task(path: str, versions: Versions) -> Authored | None:
    """Pick the version that judges. Editing or removing a task never sheds its earlier text."""
    on_base, after = versions.on_base, versions.after
    author: Author = "base" if on_base else "change"
    if not versions.is_touched:
        task = on_base or after
        return Authored(task, author) if task else None
    earlier = on_base or versions.before
    if earlier and (after is None or after.id == earlier.id):
        return Authored(earlier, author, is_protected=True)
    assert after
    is_callers = earlier is None and not versions.is_committed
    is_paperwork = not layout.protected_paths().match(path)
    return Authored(after, "caller" if is_callers else "change", is_paperwork=is_paperwork)


def named_task(tracked: Authored, may_be_redirected: bool) -> Authored:
    """Treat a task as the change's own text if a link in the change may lead to it."""
    if may_be_redirected and not tracked.is_protected:
        return tracked._replace(author="change")
    return tracked


def named_policy_author(typed: str, has_base_text: bool, may_be_redirected: bool) -> Author:
    """Return whose text of `--policy` judges: the base's, if the change edits one that it has."""
    if has_base_text:
        return "base"
    if may_be_redirected:
        cause = f"`{typed}` leads through a link, and the change adds or moves links."
        raise failure("contract_invalid", cause, "Name the policy by its real path.")
    return "caller"
