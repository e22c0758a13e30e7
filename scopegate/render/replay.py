"""What `replay` prints, as text or JSON."""

import json

from scopegate.contract.patterns import literal
from scopegate.core import replay as stats
from scopegate.core.catalogue import CATALOGUE
from scopegate.core.contract import Contract
from scopegate.core.oversized import Oversized, oversized
from scopegate.core.replay import Bucket, CommitVerdict, FiredRule, Replay
from scopegate.core.report import Report
from scopegate.core.text import plural
from scopegate.render.json import encode
from scopegate.render.text import BOLD, DIM, GREEN, RED, YELLOW, Paint, painter
from scopegate.render.wording import aligned, clip, fold, inert, percent

_OUTCOMES = {
    "blocked": ("blocked outright", RED),
    "needs_approval": ("only needed an approval", YELLOW),
    "allowed": ("allowed", GREEN),
    "error": ("could not be checked", RED),
}
_EFFECTS = {
    "blocks": ("block", RED),
    "needs_approval": ("approval", YELLOW),
    "warns": ("warning", DIM),
}
_ENDS = {
    "root": "History ran out at the first commit, which is not judged.",
    "shallow": "History ran out: this clone is shallow. `git fetch --unshallow` brings the rest.",
}
_BAR_WIDTH = 20
_ROWS = 10
_PATHS = 3


def replay_text(replay: Replay, colour: bool = False) -> str:
    paint = painter(colour)
    verdicts = replay.verdicts
    sections = [_heading(replay, paint)]
    if verdicts:
        rules = stats.rules(verdicts)
        content = [rule for rule in rules if _is_about_content(rule)]
        sections += [
            _outcomes(verdicts, paint),
            _agents(verdicts, paint),
            _rules("Rules responsible", [rule for rule in rules if rule not in content], paint),
            _rules("Content findings", content, paint),
            _folders(replay, paint),
            _errors(verdicts, paint),
            *(_histogram(stats.histogram(verdicts, size), size, paint) for size in stats.SIZES),
            _suggestions(replay, paint),
        ]
    sections.append([f"Note: {note}" for note in replay.notes])
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def _headline(verdicts: list[CommitVerdict]) -> str:
    total, tally = len(verdicts), stats.tally(verdicts)
    if not total:
        return "no past change to replay"

    def share(count: int) -> str:
        return f"{count:,} of {plural(total, 'past change')} ({percent(count, total)})"

    blocked, waiting = tally["blocked"], tally["needs_approval"]
    if not waiting:
        return f"{share(blocked)} would have been blocked"
    if not blocked:
        return f"{share(waiting)} would have waited for an approval"
    return f"{share(blocked)} would have been blocked, and {waiting:,} more held for an approval"


def _heading(replay: Replay, paint: Paint) -> list[str]:
    lines = [
        paint(BOLD, f"scopegate: {_headline(replay.verdicts)}"),
        f"  Policy {inert(replay.policy.path)}, on {inert(replay.base)} at {replay.commit[:10]}",
    ]
    if replay.end:
        lines.append(f"  {_ENDS[replay.end]}")
    if replay.not_replayed:
        keys = ", ".join(inert(clip(key, 80)) for key in replay.not_replayed)
        lines.append(f"  Not replayed, as a commit shows only its diff: {keys}")
    return lines


def _bar(part: int, whole: int) -> str:
    return "■" * max(round(_BAR_WIDTH * part / whole), 1) if part else ""


def _outcomes(verdicts: list[CommitVerdict], paint: Paint) -> list[str]:
    total, lines = len(verdicts), []
    for outcome, changes in stats.tally(verdicts).items():
        label, tone = _OUTCOMES[outcome]
        if changes or outcome != "error":
            figures = f"{changes:>{len(f'{total:,}')},}  {percent(changes, total):>4}"
            lines.append(f"  {label:23}  {figures}  {paint(tone, _bar(changes, total))}".rstrip())
    return lines


def _agents(verdicts: list[CommitVerdict], paint: Paint) -> list[str]:
    shares = stats.by_agent(verdicts)
    if shares[0].agent is None:
        return ["None of these changes bears an agent's mark."]
    rows = [["By agent", "changes", "blocked", "needed approval", "content findings"]]
    for agent, changes, outcomes, with_content in shares:
        counts = (outcomes["blocked"], outcomes["needs_approval"], with_content)
        figures = [f"{count:,} ({percent(count, changes)})" for count in counts]
        rows.append([f"  {agent or 'no mark'}", f"{changes:,}", *figures])
    return _table(rows, paint)


def _table(rows: list[list[str]], paint: Paint) -> list[str]:
    """The first row is the heading, and every column but the first holds figures."""
    lines = aligned(rows, "<" + ">" * (len(rows[0]) - 1))
    return [paint(BOLD, lines[0]), *lines[1:]]


def _folders(replay: Replay, paint: Paint) -> list[str]:
    found = oversized(replay.verdicts, replay.policy)
    if not found.folders:
        return []
    heading = f"Behind {plural(found.changes, 'oversized change')}"
    rows = [[heading, "changes", "files", "lines", "fit without it"]]
    for folder in found.folders:
        counts = (folder.changes, folder.files, folder.lines, folder.would_fit)
        label = f"  {inert(clip(folder.path, 80))} ({folder.kind})"
        rows.append([label, *(f"{count:,}" for count in counts)])
    lines = _table(rows, paint)
    line = _uncounted_line(found, replay.policy)
    if line is None:
        return [*lines, "  No `uncounted_paths` would help without hiding everyday work."]
    advice = f"  If nobody reads these line by line, {found.would_fit:,} would have fitted with:"
    return [*lines, advice, f"    {line}"]


def _uncounted_line(found: Oversized, policy: Contract) -> str | None:
    """The policy's whole line, with the entries that it has already."""
    if not found.suggested:
        return None
    patterns = list(policy.stated.get("uncounted_paths") or ())
    patterns += (literal(path) + "**" * path.endswith("/") for path in found.suggested)
    return f"uncounted_paths: {json.dumps(patterns, ensure_ascii=False)}"


def _is_about_content(rule: FiredRule) -> bool:
    return CATALOGUE[rule.code].about == "content"


def _rules(heading: str, rules: list[FiredRule], paint: Paint) -> list[str]:
    lines = [paint(BOLD, heading)] if rules else []
    for rule in rules:
        effect, tone = _EFFECTS[rule.effect]
        reason = rule.code if rule.name is None else f"{rule.code}:{inert(clip(rule.name, 80))}"
        where = paint(DIM, inert(str(rule.source)) if rule.source else "built in")
        changes = plural(rule.changes, "change")
        lines.append(f"  {paint(tone, effect)} {paint(BOLD, reason)}, {changes}  {where}")
        lines.append(f"    Latest: {_commit(rule.example)}")
        if paths := [f"{inert(clip(path))} ({count:,})" for path, count in rule.paths[:_PATHS]]:
            lines.append(f"    Most often: {', '.join(paths)}")
    return lines


def _commit(verdict: CommitVerdict) -> str:
    return f"{verdict.commit[:10]} {inert(clip(verdict.subject, 100))}".rstrip()


def _errors(verdicts: list[CommitVerdict], paint: Paint) -> list[str]:
    def row(verdict: CommitVerdict) -> str:
        return f"{_commit(verdict)}\n    Cause: {inert(clip(verdict.findings[0].as_error()))}"

    rows = fold([verdict for verdict in verdicts if verdict.outcome == "error"], _ROWS, row)
    heading = paint(BOLD, "Could not be checked, and left out of the sizes")
    return [heading, *(f"  {text}" for text in rows)] if rows else []


def _histogram(buckets: list[Bucket], size: str, paint: Paint) -> list[str]:
    while buckets and not buckets[-1].changes:
        buckets = buckets[:-1]
    if not buckets:
        return []
    tallest = max(bucket.changes for bucket in buckets)
    lines = [paint(BOLD, size.replace("_", " ").capitalize())]
    for least, most, changes in buckets:
        label = f"{least:,}" + ("+" if most is None else f"-{most:,}" if most > least else "")
        lines.append(f"  {label:>11}  {changes:>5,}  {_bar(changes, tallest)}".rstrip())
    return lines


def _suggestions(replay: Replay, paint: Paint) -> list[str]:
    found = stats.suggestions(replay.verdicts, replay.policy)
    sized = sum(bool(verdict.sizes) for verdict in replay.verdicts)
    if not found:
        needed = stats.FEWEST_FOR_A_SUGGESTION
        return [f"No limits are suggested from {plural(sized, 'change')}: that takes {needed}."]
    lines = [f"{paint(BOLD, 'Suggested limits')} (the {stats.PERCENTILE}th percentile, rounded up)"]
    for one in found:
        now = "no limit" if one.current is None else f"{one.current:,}"
        remark = f"# fits {percent(one.within, sized)} of these changes; now {now}"
        lines.append(f"  {f'{one.key}: {one.limit}':23}  {paint(DIM, remark)}")
    return lines


_ONE_A_LINE = ("agents", "rules", "content_findings", "changes")


def replay_json(replay: Replay) -> str:
    verdicts, policy = replay.verdicts, replay.policy
    tally = stats.tally(verdicts)
    rules, too_large = stats.rules(verdicts), oversized(verdicts, policy)
    fields = {
        "version": 1,
        "state": "replayed",
        "base": {"name": replay.base, "commit": replay.commit},
        "policy": {"path": policy.path, "digest": policy.digest},
        "not_replayed": replay.not_replayed,
        "asked": replay.asked,
        "replayed": len(verdicts),
        "history_end": replay.end,
        "outcomes": tally,
        "share_blocked": round(tally["blocked"] / len(verdicts), 4) if verdicts else None,
        "agents": [share._asdict() for share in stats.by_agent(verdicts)],
        "rules": [_rule(rule) for rule in rules],
        "content_findings": [_rule(rule) for rule in rules if _is_about_content(rule)],
        "oversized": {
            "changes": too_large.changes,
            "folders": [folder._asdict() for folder in too_large.folders],
            "suggested_line": _uncounted_line(too_large, policy),
            "would_fit": too_large.would_fit,
        },
        "histogram": {
            size: [
                {"from": bucket.least, "to": bucket.most, "changes": bucket.changes}
                for bucket in stats.histogram(verdicts, size)
            ]
            for size in stats.SIZES
        },
        "suggested_limits": {
            found.key: {
                "limit": found.limit,
                "current": found.current,
                "percentile": stats.PERCENTILE,
                "at_percentile": found.at_percentile,
                "changes_within": found.within,
            }
            for found in stats.suggestions(verdicts, policy)
        },
        "changes": [_change(verdict) for verdict in verdicts],
        "notes": replay.notes,
    }
    lines = [f'  "{key}": {_encoded(key, value)}' for key, value in fields.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _encoded(key: str, value: object) -> str:
    if key in _ONE_A_LINE and isinstance(value, list) and value:
        return "[\n" + ",\n".join(f"    {encode(item)}" for item in value) + "\n  ]"
    return encode(value)


def _rule(rule: FiredRule) -> dict[str, object]:
    source = rule.source
    return {
        "code": rule.code,
        "name": rule.name,
        "effect": rule.effect,
        "source": {"file": source.file, "line": source.line} if source else None,
        "changes": rule.changes,
        "example": rule.example.commit,
        "paths": [{"path": path, "changes": changes} for path, changes in rule.paths],
    }


def _change(verdict: CommitVerdict) -> dict[str, object]:
    report = Report(verdict.findings)
    fields: dict[str, object] = {
        "commit": verdict.commit,
        "subject": verdict.subject,
        "agent": verdict.agent,
        "outcome": verdict.outcome,
        **{size: verdict.sizes.get(size) for size in stats.SIZES},
        "reasons": report.reasons,
        "warnings": report.warnings,
    }
    if verdict.outcome == "error":
        fields["errors"] = [finding.as_error() for finding in verdict.findings]
    return fields
