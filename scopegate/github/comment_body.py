"""The text of scopegate's comment: the latest report, then the first blocked one, folded."""

import re
from datetime import UTC, datetime

MARKER = "<!-- scopegate report -->"
REPORT_BYTES = 30_000  # two reports must fit in GitHub's 65,536 characters

_FOLD = "\n<!-- scopegate first blocked -->\n"
_BODY = re.compile(
    re.escape(MARKER)
    + r"\n<!-- (?P<state>\w+) -->\n\n(?P<report>.*)"
    + r"\n\n<sub>Commit (?P<commit>[0-9a-f]+), (?P<time>[0-9 :-]+ UTC)</sub>\s*",
    re.DOTALL,
)


def compose(report: str, state: str, commit: str, now: datetime, previous: str = "") -> str:
    """The new body, or `previous` itself where that already says the same."""
    report = report.strip().replace(_FOLD.strip(), "")  # a file name can hold the separator
    latest, _, first_blocked = previous.replace("\r\n", "\n").partition(_FOLD)
    old = _BODY.fullmatch(latest)
    if old and (old["state"], old["commit"], old["report"]) == (state, commit, report):
        return previous
    if old and old["state"] == "blocked" and not first_blocked:
        title = f"First blocked report: commit {old['commit']}, {old['time']}"
        first_blocked = f"<details><summary>{title}</summary>\n\n{old['report']}\n\n</details>"
    footer = f"<sub>Commit {commit}, {now.astimezone(UTC):%Y-%m-%d %H:%M} UTC</sub>"
    body = f"{MARKER}\n<!-- {state} -->\n\n{report}\n\n{footer}\n"
    # Writers can edit the comment, and a kept part that has grown would get every update refused.
    if first_blocked and len(first_blocked.encode()) <= REPORT_BYTES + 1000:
        return body + _FOLD + first_blocked
    return body
