"""SARIF 2.1.0, in the form that GitHub code scanning takes."""

from urllib.parse import quote

from scopegate import __version__
from scopegate.core.catalogue import CATALOGUE, Reason
from scopegate.core.errors import Source
from scopegate.core.report import Finding, Report
from scopegate.render.json import encode
from scopegate.render.wording import clip, inert, sentence

# Code scanning rejects a whole file that has more. Blocks come first, so they are kept.
MOST_RESULTS = 25_000
_RULE_INDEX = {code: index for index, code in enumerate(CATALOGUE)}
# Even plain SARIF text reads `[a](b)` as a link and `{0}` as a placeholder.
_LITERAL = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def render_sarif(report: Report) -> str:
    # Code scanning needs a location even for a finding that is about no file.
    anchor = Source(report.layers[0].contract.path if report.layers else ".scopegate/policy.yml", 1)
    notes = list(report.notes)
    if len(report.findings) > MOST_RESULTS:
        notes.append(f"Only the first {MOST_RESULTS:,} of {len(report.findings):,} are listed.")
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
        "results": [_result(finding, anchor) for finding in report.findings[:MOST_RESULTS]],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return encode({"$schema": schema, "version": "2.1.0", "runs": [run]}) + "\n"


def _rule(code: str, reason: Reason) -> dict[str, object]:
    return {
        "id": code,
        "shortDescription": _text(reason.meaning),
        "fullDescription": _text(reason.meaning),
        "help": _text(reason.next_step),
        "properties": {"tags": [reason.group]},
    }


def _result(finding: Finding, anchor: Source) -> dict[str, object]:
    about = "" if finding.subject is None else f"{clip(finding.subject)}: "
    step = f"Approved by {finding.approved_by}." if finding.approved_by else finding.next_step
    place = _changed_file(finding) or finding.source or anchor
    result: dict[str, object] = {
        "ruleId": finding.code,
        "ruleIndex": _RULE_INDEX[finding.code],
        "level": "warning" if finding.severity == "warning" else "error",
        "message": _text(f"{about}{clip(sentence(finding), 2000).rstrip('.')}. {step}"),
        "locations": [_location(place)],
    }
    if finding.source and finding.source != place:
        rule_line = {"id": 1, "message": _text("The contract line responsible")}
        result["relatedLocations"] = [rule_line | _location(finding.source)]
    if finding.approved_by:
        justification = inert(f"{step} {finding.approval_reason or ''}".strip())
        result["suppressions"] = [
            {"kind": "external", "status": "accepted", "justification": justification}
        ]
    return result


def _changed_file(finding: Finding) -> Source | None:
    if CATALOGUE[finding.code].subject == "PATH" and finding.subject:
        return Source(finding.subject, 1)
    return Source(finding.files[0], 1) if finding.files else None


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
