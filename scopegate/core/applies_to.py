"""`applies_to`: whose changes are judged in full."""

import re
from typing import NamedTuple

from scopegate.core.contract import Contract

_BRANCHES = r"(?:claude|codex|copilot|cursor|devin)/|jules-(?=\d)"
_HOUSEKEEPERS = (
    *("allcontributors", "autofix-ci", "dependabot", "dependabot-preview", "depfu", "greenkeeper"),
    *("imgbot", "mergify", "pre-commit-ci", "pre-commit-ci-lite", "release-please", "renovate"),
)
# Agents whose login may come without `[bot]`.
_LOGINS = ("copilot", "copilot-swe-agent", "cursoragent")
# By address, never by name: people are called Claude and Devin too.
_ADDRESSES = {
    "noreply@anthropic.com": "Claude",
    "noreply@openai.com": "Codex",
    "codex@openai.com": "Codex",
    "cursoragent@cursor.com": "Cursor",
    "copilot@github.com": "Copilot",
}
_TRAILERS = {
    "Agent-Logs-Url": r"agent-logs-url:",
    "Claude-Session": r"claude-session:",
    "Made-with: Cursor": r"made-with:[ \t]*cursor\b",
}


class Commit(NamedTuple):
    id: str
    author: str  # `Name <address>`
    message: str


def is_outside(contracts: list[Contract], author: str | None, branch: str | None) -> bool:
    """As far as the names tell: a commit may yet bear an agent's mark."""
    if not is_unlisted(contracts, author, branch):
        return False
    return not (heeds_marks(contracts) and mark_in_names(author, branch))


def is_unlisted(contracts: list[Contract], author: str | None, branch: str | None) -> bool:
    """Left out by every policy that has an `applies_to`."""
    stating = [contract for contract in contracts if "applies_to" in contract.stated]
    return bool(stating) and all(_leaves_out(policy, author, branch) for policy in stating)


def heeds_marks(contracts: list[Contract]) -> bool:
    return any(c.applies_to_agents for c in contracts if "applies_to" in c.stated)


def _leaves_out(policy: Contract, author: str | None, branch: str | None) -> bool:
    """An unknown author or branch matches its list, so that doubt never exempts a change."""
    authors, branches = policy.applies_to_authors, policy.applies_to_branches
    by_author = authors is not None and (not author or authors.match(author.lower()))
    by_branch = branches is not None and (not branch or branches.match(branch))
    return not (by_author or by_branch)


def mark_in_names(author: str | None, branch: str | None) -> str | None:
    """A mark is worded for a note, so it holds no text that needs escaping."""
    if prefix := re.match(_BRANCHES, (branch or "").lower()):
        return f"its branch starts with `{prefix[0]}`"
    bot = _bot(author or "")
    return bot and f"its author is {bot}"


def mark_in_commit(commit: Commit) -> str | None:
    co_authors = re.findall(r"(?im)^[ \t]*co-authored-by:(.*)", commit.message)
    where = f"commit `{commit.id[:12]}`"
    for role, who in (("its author", commit.author), *(("a co-author", c) for c in co_authors)):
        if agent := _agent(who):
            return f"{where} has {agent} as {role}"
    for name, pattern in _TRAILERS.items():
        if re.search(rf"(?im)^[ \t]*{pattern}", commit.message):
            return f"{where} has the trailer `{name}`"
    return None


def _bot(login: str) -> str | None:
    lower = login.lower()
    name = lower.removesuffix("[bot]").removeprefix("app/")  # `gh` spells a bot `app/NAME`
    if name in _HOUSEKEEPERS or (name == lower and name not in _LOGINS):
        return None
    return f"the bot `{login}`" if re.fullmatch(r"(?a)[\w/-]{1,60}(\[bot])?", login) else "a bot"


def _agent(identity: str) -> str | None:
    name, _, address = (part.strip() for part in identity.partition("<"))
    address = address.partition(">")[0].lower()
    if address in _ADDRESSES:
        return f"{_ADDRESSES[address]} (`{address}`)"
    account, _, host = address.partition("@")
    logins = [account.rpartition("+")[2]] if host == "users.noreply.github.com" else []
    logins += [name] if name.endswith("[bot]") else []
    # Formatting jobs commit to people's branches under the workflows' own account.
    return None if "github-actions[bot]" in logins else next(filter(None, map(_bot, logins)), None)
