"""What the verdicts on past changes add up to."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Literal, NamedTuple

from scopegate.core.applies_to import Commit, agent_name
from scopegate.core.change import Change
from scopegate.core.contract import Contract
from scopegate.core.errors import Source
from scopegate.core.finding import Finding
from scopegate.core.report import Report

ReplayOutcome = Literal["blocked", "needs_approval", "allowed", "error"]
RuleEffect = Literal["blocks", "needs_approval", "warns"]
OUTCOMES: tuple[ReplayOutcome, ...] = ("blocked", "needs_approval", "allowed", "error")
_EFFECTS: tuple[RuleEffect, ...] = ("blocks", "needs_approval", "warns")

PERCENTILE = 90
FEWEST_FOR_A_SUGGESTION = 20
# Each size's limiting key, and the largest value in each bucket but the last.
SIZES = {
    "files_changed": ("max_files_changed", (1, 2, 5, 10, 20, 50, 100)),
    "diff_lines": ("max_diff_lines", (10, 50, 100, 200, 500, 1000, 5000)),
}
_FRIENDLY_TENTHS = (10, 15, 20, 25, 30, 40, 50, 60, 80)
_COMMONEST_PATHS = 5


class CommitVerdict(NamedTuple):
    """The verdict on one past change."""

    commit: str
    subject: str
    outcome: ReplayOutcome
    findings: tuple[Finding, ...]
    sizes: dict[str, int]  # as the limits count them; empty after an error
    agent: str | None  # whose mark it bears
    changes: tuple[Change, ...]


class Replay(NamedTuple):
    """The verdicts on a branch's past changes, under one policy."""

    base: str  # its name, or else its id
    commit: str
    policy: Contract
    asked: int
    end: str | None  # where history ran out: "root" or "shallow"
    not_replayed: tuple[str, ...]
    verdicts: list[CommitVerdict]  # newest first
    notes: tuple[str, ...] = ()


class FiredRule(NamedTuple):
    """One contract line, and the past changes that it had a finding on."""

    code: str
    name: str | None  # of an `approvals_required` entry
    source: Source | None
    effect: RuleEffect
    changes: int
    example: CommitVerdict  # the newest
    paths: list[tuple[str, int]]  # the commonest, each with its number of changes


class Bucket(NamedTuple):
    """One bar of a histogram of sizes."""

    least: int
    most: int | None
    changes: int


class Suggestion(NamedTuple):
    """A limit that most past changes would have met."""

    key: str
    limit: int
    current: int | None
    at_percentile: int
    within: int  # changes that the limit would let through


class AgentTotals(NamedTuple):
    """One agent's changes, or those with no agent's mark."""

    agent: str | None
    changes: int
    outcomes: dict[ReplayOutcome, int]
    with_content_findings: int


def agent_of(subject: str, commits: Sequence[Commit]) -> str | None:
    """Return the agent behind a merged change. GitHub's subject for a merge names the branch."""
    merged = re.match(r"Merge pull request #\d+ from [^/\s]+/(\S+)", subject)
    if len(commits) > 1:  # whoever made the merge, such as a queue's bot, did not write it
        commits = [commits[0]._replace(author=""), *commits[1:]]
    return agent_name(None, merged[1] if merged else None, commits)


def verdict_of(commit: str, subject: str, agent: str | None, report: Report) -> CommitVerdict:
    """Reduce a report to what a replay keeps of it."""
    effects = set(map(_effect, report.findings))
    outcome: ReplayOutcome = report.state
    if outcome == "blocked" and "blocks" not in effects:
        outcome = "needs_approval"
    sizes = {usage.name: int(usage.used or 0) for usage in report.usages if usage.name in SIZES}
    return CommitVerdict(
        commit, subject, outcome, report.findings, sizes, agent, report.observed.changes
    )


def _effect(finding: Finding) -> RuleEffect:
    if finding.severity == "warning":
        return "warns"
    return "needs_approval" if finding.approvable else "blocks"


def tally(verdicts: Sequence[CommitVerdict]) -> dict[ReplayOutcome, int]:
    """Count the changes that had each outcome."""
    counts = Counter(verdict.outcome for verdict in verdicts)
    return {outcome: counts[outcome] for outcome in OUTCOMES}


def by_agent(verdicts: Sequence[CommitVerdict]) -> list[AgentTotals]:
    """Return each agent's totals, the busiest first, and those of unmarked changes last."""
    groups: dict[str | None, list[CommitVerdict]] = {}
    for verdict in verdicts:
        groups.setdefault(verdict.agent, []).append(verdict)
    shares = [
        AgentTotals(agent, len(own), tally(own), sum(map(has_content_finding, own)))
        for agent, own in groups.items()
    ]
    return sorted(shares, key=lambda share: (share.agent is None, -share.changes, share.agent))


def has_content_finding(verdict: CommitVerdict) -> bool:
    return any(finding.is_about_content for finding in verdict.findings)


def rules(verdicts: Sequence[CommitVerdict]) -> list[FiredRule]:
    """Return each contract line that had a finding, the strictest first and then the busiest."""
    hits: dict[tuple[str, str | None, Source | None, RuleEffect], dict[str, CommitVerdict]] = {}
    paths: dict[object, list[str]] = {}
    for verdict in verdicts:
        if verdict.outcome == "error":
            continue
        for finding in verdict.findings:
            name = finding.subject if finding.code == "approval_required" else None
            key = finding.code, name, finding.source, _effect(finding)
            hits.setdefault(key, {})[verdict.commit] = verdict
            paths.setdefault(key, []).extend(finding.files)
    found = [
        FiredRule(*key, len(changes), next(iter(changes.values())), _commonest(paths[key]))
        for key, changes in hits.items()
    ]
    return sorted(found, key=lambda rule: (_EFFECTS.index(rule.effect), -rule.changes, rule.code))


def _commonest(paths: list[str]) -> list[tuple[str, int]]:
    return sorted(Counter(paths).items(), key=lambda item: (-item[1], item[0]))[:_COMMONEST_PATHS]


def histogram(verdicts: Sequence[CommitVerdict], size: str) -> list[Bucket]:
    """Count the changes in each range of one of `SIZES`."""
    edges = SIZES[size][1]
    counts = Counter(bisect_left(edges, value) for value in _values(verdicts, size))
    bounds = zip((0, *(edge + 1 for edge in edges)), (*edges, None), strict=True)
    return [Bucket(least, most, counts[index]) for index, (least, most) in enumerate(bounds)]


def suggestions(verdicts: Sequence[CommitVerdict], policy: Contract) -> list[Suggestion]:
    """Suggest a round limit for each size, if there are enough changes to go by."""
    found = []
    for size, (key, _) in SIZES.items():
        values = _values(verdicts, size)
        if len(values) >= FEWEST_FOR_A_SUGGESTION:
            typical = values[(len(values) * PERCENTILE - 1) // 100]  # by nearest rank
            limit = friendly(typical)
            within = bisect_right(values, limit)
            found.append(Suggestion(key, limit, getattr(policy, key), typical, within))
    return found


def _values(verdicts: Sequence[CommitVerdict], size: str) -> list[int]:
    return sorted(verdict.sizes[size] for verdict in verdicts if verdict.sizes)


def friendly(value: int) -> int:
    """Round up to a number that a person would write: 5, 8, 15, 250, 600."""
    steps: Iterator[int] = (
        tenths * 10**power // 10 for power in count() for tenths in _FRIENDLY_TENTHS
    )
    return next(step for step in steps if step >= value)
