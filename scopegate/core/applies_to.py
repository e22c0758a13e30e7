"""Decide whose changes `applies_to` has judged in full, and recognise agents' changes.

A mark is a sign that an agent made a change, such as a `claude/` branch or a bot's login.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from scopegate.core.contract import Contract

_BRANCHES = r"(?:claude|codex|copilot|cursor|devin)/|claude-issue-|jules-(?=\d)"
_HOUSEKEEPERS = (
    *("allcontributors", "autofix-ci", "dependabot", "dependabot-preview", "depfu", "greenkeeper"),
    *("imgbot", "mergify", "pre-commit-ci", "pre-commit-ci-lite", "release-please", "renovate"),
    *("changeset-bot", "crowdin", "csigs", "dotnet-maestro", "pyup-bot", "scala-steward"),
    *("transifex-integration", "weblate", "hosted-weblate"),
)
# Projects run bots of their own for these chores, and name them so.
_CHORES = r"releas(?:e|es|er)|releasebot|locali[sz]ation|l10n|translations?|policy|maestro|renovate"
# A person who commits a reviewer's suggestion gets the reviewer as a co-author.
_REVIEWERS = (
    *("coderabbitai", "copilot-pull-request-reviewer", "cubic-dev-ai"),
    *("ellipsis-dev", "gemini-code-assist", "github-advanced-security", "github-code-quality"),
    *("graphite-app", "greptile-apps", "qodo-code-review", "qodo-merge-pro", "sourcery-ai"),
)
# Copilot's reviewer and its coding agent share a login. Only the account's number differs.
_COPILOT_REVIEWER = "175728472+copilot@users.noreply.github.com"
# Agents whose login may come without `[bot]`.
_LOGINS = ("copilot", "copilot-swe-agent", "cursoragent")
# By address, never by name: people are called Claude and Devin too.
_ADDRESSES = {
    "noreply@anthropic.com": "Claude",
    "noreply@openai.com": "Codex",
    "codex@openai.com": "Codex",
    "cursoragent@cursor.com": "Cursor",
    "copilot@github.com": "Copilot",
    "amp@ampcode.com": "Amp",
    "aider@aider.chat": "aider",
    "noreply@aider.chat": "aider",
}
_TRAILERS = {
    "Agent-Logs-Url": r"agent-logs-url:",
    "Claude-Session": r"claude-session:",
    "Copilot-Session": r"copilot-session:",
    "Made-with: Cursor": r"made-with:[ \t]*cursor\b",
}
_FOOTER = r"(?im)^[^\w\n]*+generated with \[?claude code\b"
# In `Assisted-by`. A name that people have too counts only with no surname or address after it.
_ASSISTANTS = (
    r"(?i)\b(?:aider|chatgpt|codex|copilot|cursor|gemini|gpt|opencode|openhands|windsurf)\b"
    r"|\bclaude[ -](?:code|haiku|opus|sonnet)\b"
    r"|^(?:amp|claude|devin|jules)(?:$|[:/,]| \(|[ -]\d| ai\b| via\b)"
)
# Each agent's plain name, and the words that stand for it in a mark. Tools come before models.
_NAMES = {
    "copilot": "copilot|agent-logs-url",
    "cursor": "cursor|cursoragent",
    **{name: name for name in ("aider", "amp", "devin", "jules", "opencode", "openhands")},
    **{name: name for name in ("windsurf", "codex", "claude", "gemini")},
    "chatgpt": "chatgpt|gpt",
}


class Commit(NamedTuple):
    """What is needed of a commit to look for an agent's mark."""

    id: str
    author: str  # `Name <address>`
    message: str


def is_outside(contracts: list[Contract], author: str | None, branch: str | None) -> bool:
    """Return whether the author and the branch leave a change outside `applies_to`.

    One of its commits may still bear an agent's mark.
    """
    if not is_unlisted(contracts, author, branch):
        return False
    return not (heeds_marks(contracts) and mark_in_names(author, branch))


def is_unlisted(contracts: list[Contract], author: str | None, branch: str | None) -> bool:
    """Return whether some policy has an `applies_to`, and all that do leave this change out."""
    stating = [contract for contract in contracts if "applies_to" in contract.stated]
    return bool(stating) and all(_leaves_out(policy, author, branch) for policy in stating)


def heeds_marks(contracts: list[Contract]) -> bool:
    """Return whether an agent's mark is enough to have a change judged."""
    return any(c.applies_to_agents for c in contracts if "applies_to" in c.stated)


def _leaves_out(policy: Contract, author: str | None, branch: str | None) -> bool:
    """Return whether neither the author nor the branch is on a policy's lists.

    An unknown author or branch matches its list, so that doubt never exempts a change.
    """
    authors, branches = policy.applies_to_authors, policy.applies_to_branches
    by_author = authors is not None and (not author or authors.match(author.lower()))
    by_branch = branches is not None and (not branch or branches.match(branch))
    return not (by_author or by_branch)


def mark_in_names(author: str | None, branch: str | None) -> str | None:
    """Describe the agent's mark in a branch's or an author's name, if there is one.

    The words go into a note, so they hold no text that needs escaping.
    """
    prefix = re.match(_BRANCHES, (branch or "").lower())
    if prefix:
        return f"its branch starts with `{prefix[0]}`"
    bot = _bot(author or "")
    return f"its author is {bot}" if bot else None


def mark_in_commit(commit: Commit) -> str | None:
    """Describe the agent's mark in a commit's author or message, if there is one."""
    co_authors = [who for who in _trailers(commit, "co-authored-by") if not _is_reviewer(who)]
    where = f"commit `{commit.id[:12]}`"
    identities = [("its author", commit.author)]
    identities += [("a co-author", who) for who in co_authors]
    for role, who in identities:
        agent = _agent(who)
        if agent:
            return f"{where} has {agent} as {role}"
    for name, pattern in _TRAILERS.items():
        if re.search(rf"(?im)^[ \t]*{pattern}", commit.message):
            return f"{where} has the trailer `{name}`"
    for who in _trailers(commit, "assisted-by"):
        is_named = re.search(_ASSISTANTS, re.sub(r"<[^<>]*>", "<>", who))
        if (is_named or _agent(who)) and not _is_reviewer(who):
            return f"{where} names an agent in the trailer `Assisted-by`"
    if re.search(_FOOTER, commit.message):
        return f"{where} says that it was generated with Claude Code"
    return None


def agent_name(author: str | None, branch: str | None, commits: Iterable[Commit]) -> str | None:
    """Return a plain name, such as `claude`, for the agent whose mark a change bears.

    The author is tried first, then the branch. The commits are read only if neither has a mark.
    """
    for mark in (mark_in_names(author, None), mark_in_names(None, branch)):
        if mark:
            return _name_in(mark)
    for commit in commits:
        mark = mark_in_commit(commit)
        if mark:
            if "`Assisted-by`" in mark:
                mark = " ".join(_trailers(commit, "assisted-by"))
            return _name_in(mark)
    return None


def _name_in(mark: str) -> str:
    """Return the known agent that a mark names, or else the bot's login, or else `other`."""
    words = mark.lower()
    for name, pattern in _NAMES.items():
        if re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", words):
            return name
    bot = re.search(r"the bot `(?:app/)?([\w-]+)", words)
    return bot[1] if bot else "other"


def _trailers(commit: Commit, key: str) -> list[str]:
    return [value.strip() for value in re.findall(rf"(?im)^[ \t]*{key}:(.*)", commit.message)]


def _is_reviewer(identity: str) -> bool:
    name, address = _name_and_address(identity)
    logins = (login.lower().removesuffix("[bot]") for login in _logins(name, address))
    return address == _COPILOT_REVIEWER or any(login in _REVIEWERS for login in logins)


def _is_housekeeper(name: str) -> bool:
    return name in _HOUSEKEEPERS or bool(re.search(rf"\b(?:{_CHORES})\b", name))


def _bot(login: str) -> str | None:
    """Describe the bot with this login. Return None for a person, or a bot that does chores."""
    lower = login.lower()
    name = lower.removesuffix("[bot]").removeprefix("app/")  # `gh` spells a bot `app/NAME`
    if _is_housekeeper(name) or (name == lower and name not in _LOGINS):
        return None
    if re.fullmatch(r"(?a)[\w/-]{1,60}(\[bot])?", login):
        return f"the bot `{login}`"
    return "a bot"


def _agent(identity: str) -> str | None:
    """Describe the agent behind `Name <address>`, if it is one."""
    name, address = _name_and_address(identity)
    if address in _ADDRESSES:
        return f"{_ADDRESSES[address]} (`{address}`)"
    if name.endswith("(aider)"):
        return "aider"
    logins = _logins(name, address)
    # Formatting jobs commit to people's branches under the workflows' own account.
    if "github-actions[bot]" in logins:
        return None
    for login in logins:
        bot = _bot(login)
        if bot:
            return bot
    return None


def _name_and_address(identity: str) -> tuple[str, str]:
    name, _, address = (part.strip() for part in identity.partition("<"))
    return name, address.partition(">")[0].lower()


def _logins(name: str, address: str) -> list[str]:
    """Return the GitHub accounts that a commit's identity shows."""
    account, _, host = address.partition("@")
    logins = [account.rpartition("+")[2]] if host == "users.noreply.github.com" else []
    if name.endswith("[bot]"):
        logins.append(name)
    return logins
