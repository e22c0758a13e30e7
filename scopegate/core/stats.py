"""Add up pull requests' records, one at a time, into the figures that `stats` prints."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from scopegate.core.pull_record import Override, PullRecord, RecordEntry

LeftOut = Literal["no_record", "forged", "edited", "unreadable"]
# How a rule's findings ended on one pull request. Where they differ, the first of these counts.
PullOutcome = Literal["merged", "overridden", "approved", "widened", "open", "closed", "mended"]
OUTCOMES: tuple[PullOutcome, ...] = get_args(PullOutcome)
WAVED_THROUGH: tuple[PullOutcome, ...] = ("merged", "overridden", "approved", "widened")

LISTED = 100  # overrides, and merges while blocked, that are kept by name
_MOST_PATHS = 10_000  # beyond this, the rarer half is forgotten
_NEW_TASK = "contract_unapproved"
_WAITS = (_NEW_TASK, "approval_required", "approval_unverifiable")
_NOISE_PULLS = 5
_NOISE_SHARE = 0.9


class RecordedPull(NamedTuple):
    """A pull request, with the record that the gate kept of its runs."""

    repository: str
    number: int
    title: str
    url: str
    state: str  # open, closed or merged
    opened: str  # a date
    week: str  # the date of that week's Monday
    merged_by: str | None
    record: PullRecord

    @property
    def out_of_scope(self) -> bool:
        """Whether it was ever blocked for more than a wait for an approval."""
        return any(code not in _WAITS for code in self.record.blocked_by)

    @property
    def merged_while_blocked(self) -> bool:
        """Whether its last run blocked it, or could not check it while a block was open."""
        has_failed = self.record.state == "error" and bool(self.still_blocked_by)
        return self.state == "merged" and (self.record.state == "blocked" or has_failed)

    @property
    def still_blocked_by(self) -> list[str]:
        entries = self.record.entries
        return sorted({one.code for one in entries if one.blocked and one.ending == "open"})

    def outcome(self, entries: Iterable[RecordEntry]) -> PullOutcome:
        """Return how these findings ended.

        A finding that never ended shares the pull request's state.
        """
        endings = {self.state if one.ending == "open" else one.ending for one in entries}
        return next(outcome for outcome in OUTCOMES if outcome in endings)


class Rate:
    """How many pull requests there were, and how many of them were stopped."""

    def __init__(self) -> None:
        self.pulls = self.blocked = self.out_of_scope = 0

    def add(self, pull: RecordedPull) -> None:
        self.pulls += 1
        if pull.record.blocked_by:
            self.blocked += 1
        if pull.out_of_scope:
            self.out_of_scope += 1


class Firings:
    """The pull requests on which a rule fired, by how that ended."""

    def __init__(self) -> None:
        self.outcomes: Counter[PullOutcome] = Counter()
        self.blocked = 0  # on the others it only warned

    def add(self, pull: RecordedPull, entries: list[RecordEntry]) -> None:
        self.outcomes[pull.outcome(entries)] += 1
        if any(entry.blocked for entry in entries):
            self.blocked += 1

    @property
    def pulls(self) -> int:
        return self.outcomes.total()

    @property
    def settled(self) -> int:
        return self.pulls - self.outcomes["open"]

    @property
    def waved_through(self) -> int:
        return sum(self.outcomes[outcome] for outcome in WAVED_THROUGH)


class UnreadRepository(NamedTuple):
    """A repository that was not read to the end."""

    repository: str
    cause: str


class Stats:
    """The totals over many pull requests. No list in it grows with their number."""

    def __init__(self, repositories: list[str], since: str) -> None:
        self.repositories, self.since = repositories, since
        self.unread: list[UnreadRepository] = []
        self.left_out: dict[LeftOut, int] = dict.fromkeys(get_args(LeftOut), 0)
        self.restarted = 0  # records that lack their earlier runs
        self.forgot_paths = False
        self.total = Rate()
        self.all_agents = Rate()
        self.by_agent: defaultdict[str | None, Rate] = defaultdict(Rate)
        self.by_week: defaultdict[str, Rate] = defaultdict(Rate)
        self.by_week_and_agent: defaultdict[tuple[str, str | None], Rate] = defaultdict(Rate)
        self.by_repository = {name: Rate() for name in repositories}
        self.overrides_by: Counter[str] = Counter()
        self.overrides: list[tuple[RecordedPull, Override]] = []
        self.merged_while_blocked = 0
        self.blocked_merges: list[RecordedPull] = []
        self._rules: defaultdict[str, Firings] = defaultdict(Firings)
        self._paths: defaultdict[tuple[str, str, str], Firings] = defaultdict(Firings)

    def add(self, pull: RecordedPull) -> None:
        record = pull.record
        self.total.add(pull)
        if record.agent:
            self.all_agents.add(pull)
        self.by_agent[record.agent].add(pull)
        self.by_week[pull.week].add(pull)
        self.by_week_and_agent[pull.week, record.agent].add(pull)
        self.by_repository[pull.repository].add(pull)
        if record.gap is not None:
            self.restarted += 1

        by_code: defaultdict[str, list[RecordEntry]] = defaultdict(list)
        for entry in record.entries:
            by_code[entry.code].append(entry)
            if entry.path:
                self._paths[pull.repository, entry.path, entry.code].add(pull, [entry])
        for code, entries in by_code.items():
            self._rules[code].add(pull, entries)
        if len(self._paths) > _MOST_PATHS:
            self._paths = defaultdict(Firings, self.paths()[: _MOST_PATHS // 2])
            self.forgot_paths = True

        for override in record.overrides:
            self.overrides_by[override.by] += 1
            if len(self.overrides) < LISTED:
                self.overrides.append((pull, override))
        if pull.merged_while_blocked:
            self.merged_while_blocked += 1
            if len(self.blocked_merges) < LISTED:
                self.blocked_merges.append(pull)

    def rules(self) -> list[tuple[str, Firings]]:
        """Each code that fired, the most frequent first."""
        return sorted(self._rules.items(), key=lambda item: (-item[1].pulls, item[0]))

    def paths(self) -> list[tuple[tuple[str, str, str], Firings]]:
        """Each repository, path and code that fired, the most frequent first."""
        return sorted(self._paths.items(), key=lambda item: (-item[1].pulls, item[0]))


def is_noise(code: str, firings: Firings) -> bool:
    """Whether a rule is nearly always waved through. A new task is meant to be."""
    if code == _NEW_TASK or firings.settled < _NOISE_PULLS:
        return False
    return firings.waved_through / firings.settled >= _NOISE_SHARE
