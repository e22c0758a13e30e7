"""Add one run's report to a pull request's record, and keep the record small."""

from collections import Counter
from collections.abc import Iterable, Iterator

from scopegate.core.catalogue import CATALOGUE
from scopegate.core.digest import digest
from scopegate.core.finding import Finding
from scopegate.core.pull_record import Ending, Override, PullRecord, RecordEntry, encode
from scopegate.core.report import Report

RECORD_BYTES = 16_000

# Tried in turn until the record fits: the paths kept for each code, and a reason's characters.
_SIZES = (
    *((paths, 500) for paths in (200, 50, 10, 0)),
    *((0, characters) for characters in (200, 100, 50, 25, 12, 6, 0)),
)
_MOST_TASKS = 20
_STANDING = ("open", "approved", "overridden")  # the last report still held it

FindingKey = tuple[str, str | None]  # a code and a path


def add_run(earlier: PullRecord, report: Report, commit: str, agent: str | None) -> PullRecord:
    """Return the record after this run. A run that repeats the last one changes nothing."""
    found = _entries_of(report)
    contracts = [applied.contract for applied in report.applied_contracts if applied.is_task]
    tasks = [task.id for task in contracts if not task.is_guess]
    agent = earlier.agent or agent
    run = digest([commit, report.state, report.excused, report.judged, agent, tasks, found])
    if run == earlier.last_run:
        return earlier
    record = earlier._replace(
        agent=agent,
        state=report.state,
        commit=commit,
        observe_mode=report.excused,
        runs=earlier.runs + 1,
        last_run=run,
    )
    if report.state == "error":  # it says nothing of what the change holds
        return record
    record = record._replace(
        tasks=tuple(tasks[:_MOST_TASKS]) or earlier.tasks,
        judged=earlier.judged or report.judged,
        entries=_carry_on(earlier.entries, found, report),
    )
    record = _with_overrides(record, report)
    for paths, characters in _SIZES:
        smaller = _shrink(record, paths, characters)
        if len(encode(smaller)) <= RECORD_BYTES:
            break
    return smaller


def _entries_of(report: Report) -> list[RecordEntry]:
    """Return one entry for each code and path. A block outranks a warning with the same."""
    entries: dict[FindingKey, RecordEntry] = {}
    for finding in sorted(report.findings, key=_is_only_a_warning):
        if finding.severity == "error":
            continue
        entry = RecordEntry(
            finding.code,
            blocked=not _is_only_a_warning(finding),
            ending=_ending(finding),
            by=finding.approved_by,
            reason=finding.approval_reason,
        )
        if CATALOGUE[finding.code].is_budget:
            for usage in report.usages:
                if usage.source and usage.source == finding.source:
                    entry = entry._replace(budget=usage.name, limit=usage.limit)
        for path in _paths(finding) or (None,):
            entries.setdefault((finding.code, path), entry._replace(path=path))
    return list(entries.values())


def _is_only_a_warning(finding: Finding) -> bool:
    return finding.severity == "warning" and not finding.approved_by


def _ending(finding: Finding) -> Ending:
    if not finding.approved_by:
        return "open"
    if finding.approvable or finding.code == "contract_unapproved":
        return "approved"
    return "overridden"


def _paths(finding: Finding) -> tuple[str, ...]:
    reason = CATALOGUE[finding.code]
    if reason.subject == "PATH" and finding.subject:
        return (finding.subject,)
    return () if reason.about == "size" else finding.files


def _carry_on(
    earlier: tuple[RecordEntry, ...], found: list[RecordEntry], report: Report
) -> tuple[RecordEntry, ...]:
    """Return the earlier entries as they now stand, then the new ones."""
    new = {(entry.code, entry.path): entry for entry in found}
    changed = set(report.observed.paths_changed)
    entries: list[RecordEntry] = []
    just_ended: dict[str, RecordEntry] = {}
    for entry in earlier:
        if entry.tally:
            continue
        now = new.pop((entry.code, entry.path), None)
        if now:
            entry = now._replace(blocked=entry.blocked or now.blocked)
        elif entry.ending in _STANDING:
            entry = _ended(entry, report, changed)
            just_ended[entry.code] = entry
        entries.append(entry)

    # A tally names no file, so the new entries of its code are taken to be the ones it counted.
    unmatched = Counter(code for code, path in new if path)
    for entry in earlier:
        if not entry.tally:
            continue
        if entry.ending not in _STANDING:
            entries.append(entry)
            continue
        still_found = min(entry.tally, unmatched[entry.code])
        unmatched[entry.code] -= still_found
        if still_found < entry.tally:
            like = just_ended.get(entry.code, RecordEntry(entry.code, ending="mended"))
            gone = entry.tally - still_found
            entries.append(entry._replace(ending=like.ending, by=None, reason=None, tally=gone))
    entries += new.values()

    # A tally may have been all that showed that a code once blocked.
    lost = {e.code for e in earlier if e.blocked} - {e.code for e in entries if e.blocked}
    return tuple(e._replace(blocked=True) if e.code in lost else e for e in entries)


def _ended(entry: RecordEntry, report: Report, changed: set[str]) -> RecordEntry:
    """Close the entry of a finding that is gone.

    It was widened if what the finding objected to is still there, and mended if not.
    """
    entry = entry._replace(by=None, reason=None)
    reason = CATALOGUE.get(entry.code)
    if reason and reason.about in ("path", "slips") and entry.path in changed:
        allowing = _patterns_allowing(entry.path or "", report)
        for widening in report.widenings:
            if not allowing.isdisjoint(widening.paths):
                entry = entry._replace(by=widening.by, reason=widening.reason or None)
        return entry._replace(ending="widened")
    for usage in report.usages:
        if usage.name == entry.budget and (usage.used or 0) > (entry.limit or 0):
            return entry._replace(ending="widened")
    return entry._replace(ending="mended")


def _patterns_allowing(path: str, report: Report) -> set[str]:
    scopes = [
        applied.contract.allowed_paths for applied in report.applied_contracts if applied.is_task
    ]
    matches = [scope.match(path) for scope in scopes if scope is not None]
    return {pattern.text for pattern in matches if pattern}


def _with_overrides(record: PullRecord, report: Report) -> PullRecord:
    """Add the report's new overrides to the record.

    A stored reason may have been cut short, so digests tell which overrides are already there.
    """
    given: dict[str, Override] = {}
    for finding in report.findings:
        if finding.approved_by and _ending(finding) == "overridden":
            override = Override(finding.approved_by, finding.code, finding.approval_reason or "")
            given[digest(override)[:8]] = override
    new = [
        override
        for key, override in given.items()
        if key not in record.standing and override not in record.overrides
    ]
    return record._replace(overrides=(*record.overrides, *new), standing=tuple(given))


def _shrink(record: PullRecord, paths: int, characters: int) -> PullRecord:
    """Make a record smaller by dropping paths and cutting reasons. Codes and overrides stay."""
    entries = []
    for entry in _tallied(record.entries, paths):
        if entry.reason:
            entry = entry._replace(reason=_cut(entry.reason, characters))
        entries.append(entry)
    overrides = [one._replace(reason=_cut(one.reason, characters)) for one in record.overrides]
    return record._replace(entries=tuple(entries), overrides=tuple(overrides))


def _tallied(entries: Iterable[RecordEntry], paths: int) -> Iterator[RecordEntry]:
    """Yield each code's first entries, then a count of the rest for each ending."""
    named: Counter[str] = Counter()
    tallies: Counter[RecordEntry] = Counter()
    for entry in entries:
        if entry.tally or (entry.path and named[entry.code] >= paths):
            tallies[RecordEntry(entry.code, None, entry.blocked, entry.ending)] += entry.tally or 1
        else:
            named[entry.code] += 1
            yield entry
    for entry, tally in tallies.items():
        yield entry._replace(tally=tally)


def _cut(text: str, characters: int) -> str:
    return text if len(text) <= characters else text[:characters] + "…"
