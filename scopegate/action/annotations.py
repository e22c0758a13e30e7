"""Findings, pinned to the files that they are about."""

import os
from collections.abc import Iterator

from scopegate.core.catalogue import CATALOGUE
from scopegate.core.report import Finding, Report
from scopegate.github.check_run import Annotation
from scopegate.render.escape import inert, sentence

_MESSAGE_CHARACTERS = 2000


def annotations_of(report: Report) -> Iterator[Annotation]:
    for finding in report.findings:
        for path, line in _places(finding):
            yield Annotation(
                path=path.encode(errors="replace").decode(),  # JSON can't hold other bytes
                line=line,
                level="warning" if finding.severity == "warning" else "failure",
                title=finding.code,
                message=_message(finding),
            )


def _message(finding: Finding) -> str:
    return inert(f"{sentence(finding)[:_MESSAGE_CHARACTERS]} — {finding.next_step}")


def _places(finding: Finding) -> list[tuple[str, int]]:
    if finding.subject and CATALOGUE[finding.code].subject == "PATH":
        return [(finding.subject, 1)]
    if finding.source and not os.path.isabs(finding.source.file):
        return [(finding.source.file, max(1, finding.source.line))]
    return [(path, 1) for path in finding.files[:1]]
