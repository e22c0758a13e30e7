"""SARIF 2.1.0, in the form that GitHub code scanning takes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from urllib.parse import quote

from scopegate import __version__
from scopegate.core.catalogue import CATALOGUE, Reason
from scopegate.core.errors import Source
from scopegate.core.finding import Finding
from scopegate.core.report import Report
from scopegate.render import wording
from scopegate.render.json import encode
from scopegate.render.wording import clip, inert, sentence

# Code scanning rejects a whole file that has more. Blocks come first, so they are kept.
MOST_RESULTS = 25_000
_RULE_INDEX = {code: index for index, code in enumerate(CATALOGUE)}
# Even plain SARIF text reads `[a](b)` as a link and `{0}` as a placeholder.
_LITERAL = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def render_sarif(report: Report) -> str:
    # Code scanning needs a location even for a finding that is about no file.
    anchor = Source(
        report.applied_contracts[0].contract.path
        if report.applied_contracts
        else ".scopegate/policy.yml",
        1,
    )
    # Code scanning ignores `suppressions`: an approved result would stay an open alert.
    findings = [finding for finding in report.findings if not finding.approved_by]
    notes = wording.notes(report, str)
    notes += (_approval(f) for f in report.findings if f.approved_by)
    if len(findings) > MOST_RESULTS:
        notes.append(f"Only the first {MOST_RESULTS:,} of {len(findings):,} are listed.")
    listed = [f._replace(source=report.line_in_a_file(f)) for f in findings[:MOST_RESULTS]]
    lines = dict(report.observed.first_lines)
    results = [
        _result(finding, _changed_file(finding, lines) or finding.source or anchor, fingerprint)
        for finding, fingerprint in zip(listed, _fingerprints(listed), strict=True)
    ]
    driver = {
        "name": "scopegate",
        "version": __version__,
        "rules": [_rule(code, reason) for code, reason in CATALOGUE.items()],
    }
    invocation = {
        "executionSuccessful": report.state != "error",
        "exitCode": report.exit_code,
        "toolExecutionNotifications": [{"level": "note", "message": _text(note)} for note in notes],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return encode({"$schema": schema, "version": "2.1.0", "runs": [run]}) + "\n"


def _approval(finding: Finding) -> str:
    reason = finding.approval_reason or ""
    return f"{clip(finding.reason)}: Approved by {finding.approved_by}. {reason}".strip()


def _fingerprints(findings: Sequence[Finding]) -> Iterator[str]:
    """What keeps an alert the same from push to push. With no checkout, the upload makes none."""
    seen: Counter[str] = Counter()
    for finding in findings:
        seen[finding.reason] += 1
        digest = sha256(finding.reason.encode(errors="backslashreplace")).hexdigest()
        yield f"{digest[:16]}:{seen[finding.reason]}"


def _rule(code: str, reason: Reason) -> dict[str, object]:
    return {
        "id": code,
        "shortDescription": _text(reason.meaning),
        "fullDescription": _text(reason.meaning),
        "help": _text(reason.next_step),
        "properties": {"tags": [reason.group]},
    }


def _result(finding: Finding, place: Source, fingerprint: str) -> dict[str, object]:
    about = "" if finding.subject is None else f"{clip(finding.subject)}: "
    step = finding.next_step
    result: dict[str, object] = {
        "ruleId": finding.code,
        "ruleIndex": _RULE_INDEX[finding.code],
        "level": "warning" if finding.severity == "warning" else "error",
        "message": _text(f"{about}{clip(sentence(finding), 2000).rstrip('.')}. {step}"),
        "locations": [_location(place)],
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
    }
    if finding.source and finding.source != place:
        rule_line = {"id": 1, "message": _text("The contract line responsible")}
        result["relatedLocations"] = [rule_line | _location(finding.source)]
    return result


def _changed_file(finding: Finding, first_lines: Mapping[str, int]) -> Source | None:
    """A pull request shows an alert only on a line that it adds."""
    is_path = CATALOGUE[finding.code].subject == "PATH" and finding.subject
    path = finding.subject if is_path else next(iter(finding.files), None)
    if not path:
        return None
    return Source(path, finding.lines[0] if finding.lines else first_lines.get(path, 1))


def _location(source: Source) -> dict[str, object]:
    try:
        uri = quote(source.file, errors="surrogateescape")
    except UnicodeEncodeError:  # a supplied observation can hold any lone surrogate
        uri = quote(source.file, errors="backslashreplace")
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": f"file://{uri}" if uri.startswith("/") else uri},
            "region": {"startLine": max(source.line, 1)},
        }
    }


def _text(text: str) -> dict[str, str]:
    return {"text": inert(text).translate(_LITERAL)}
