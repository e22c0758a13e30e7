"""A replay as one JSON document."""

from scopegate.core import replay as stats
from scopegate.core.replay import Replay, Rule, Verdict
from scopegate.core.report import Report
from scopegate.render.json import encode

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
