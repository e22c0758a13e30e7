"""What `replay` prints, as text or JSON."""

from scopegate.core import replay as stats
from scopegate.core.replay import Bucket, Replay, Rule, Verdict
from scopegate.core.report import Report
from scopegate.core.text import plural
from scopegate.render.json import encode
from scopegate.render.text import BOLD, DIM, GREEN, RED, YELLOW, Paint, painter
from scopegate.render.wording import clip, fold, inert, percent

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
        sections += [
            _outcomes(verdicts, paint),
            _rules(stats.rules(verdicts), paint),
            _errors(verdicts, paint),
            *(_histogram(stats.histogram(verdicts, size), size, paint) for size in stats.SIZES),
            _suggestions(replay, paint),
        ]
    sections.append([f"Note: {note}" for note in replay.notes])
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def _heading(replay: Replay, paint: Paint) -> list[str]:
    total, blocked = len(replay.verdicts), stats.tally(replay.verdicts)["blocked"]
    headline = "no past change to replay"
    if total:
        share = f"{blocked:,} of {plural(total, 'past change')} ({percent(blocked, total)})"
        headline = f"{share} would have been blocked"
    lines = [
        paint(BOLD, f"scopegate: {headline}"),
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


def _outcomes(verdicts: list[Verdict], paint: Paint) -> list[str]:
    total, lines = len(verdicts), []
    for outcome, changes in stats.tally(verdicts).items():
        label, tone = _OUTCOMES[outcome]
        if changes or outcome != "error":
            figures = f"{changes:>{len(f'{total:,}')},}  {percent(changes, total):>4}"
            lines.append(f"  {label:23}  {figures}  {paint(tone, _bar(changes, total))}".rstrip())
    return lines


def _rules(rules: list[Rule], paint: Paint) -> list[str]:
    lines = [paint(BOLD, "Rules responsible")] if rules else []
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


def _commit(verdict: Verdict) -> str:
    return f"{verdict.commit[:10]} {inert(clip(verdict.subject, 100))}".rstrip()


def _errors(verdicts: list[Verdict], paint: Paint) -> list[str]:
    def row(verdict: Verdict) -> str:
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


_ONE_A_LINE = ("rules", "changes")


def replay_json(replay: Replay) -> str:
    verdicts, policy = replay.verdicts, replay.policy
    tally = stats.tally(verdicts)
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
        "rules": [_rule(rule) for rule in stats.rules(verdicts)],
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


def _rule(rule: Rule) -> dict[str, object]:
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


def _change(verdict: Verdict) -> dict[str, object]:
    report = Report(verdict.findings)
    fields: dict[str, object] = {
        "commit": verdict.commit,
        "subject": verdict.subject,
        "outcome": verdict.outcome,
        **{size: verdict.sizes.get(size) for size in stats.SIZES},
        "reasons": report.reasons,
        "warnings": report.warnings,
    }
    if verdict.outcome == "error":
        fields["errors"] = [finding.as_error() for finding in verdict.findings]
    return fields
