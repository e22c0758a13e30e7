"""Phrases that read the same in the terminal and in Markdown."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from scopegate.core.report import IgnoredApproval, Report, Summary
from scopegate.core.text import plural

Item = TypeVar("Item")
# Makes users' text inert in one format.
Quote = Callable[[str], str]

NOTHING_CHECKED = "Nothing was checked, so this is not a pass."


def verdict(report: Report) -> str:
    if report.state == "error":
        return f"could not check ({plural(len(report.findings), 'problem')})"
    blocks = sum(finding.severity == "block" for finding in report.findings)
    approved = sum(finding.approved_by is not None for finding in report.findings)
    warnings = len(report.findings) - blocks - approved
    aside = [plural(warnings, "warning")] if warnings else []
    aside += [plural(approved, "approved finding")] if approved else []
    lead = f"blocked by {plural(blocks, 'finding')}" if blocks else "allowed"
    if aside:
        lead += f", {'plus' if blocks else 'with'} {' and '.join(aside)}"
    return lead + unjudged(report)


def unjudged(report: Report) -> str:
    if report.judged:
        return ""
    return "; otherwise not judged" if report.findings else ", not judged"


def totals(observed: Summary) -> str:
    """What the budget table leaves unsaid."""
    parts = []
    if observed.renames:
        parts.append(f"Renamed: {plural(observed.renames, 'file')}.")
    if observed.uncounted_files:
        files = plural(observed.uncounted_files, "file")
        lines = plural(observed.uncounted_lines, "line")
        parts.append(f"Not counted (`uncounted_paths`): {files}, {lines}.")
    return " ".join(parts)


def binary_heading(observed: Summary) -> str:
    total = sum(size for _, size in observed.binary_files)
    return f"{plural(len(observed.binary_files), 'binary file')}, {plural(total, 'new byte')}"


def binary_row(file: tuple[str, int], quote: Quote) -> str:
    path, size = file
    return f"{quote(clip(path))} ({plural(size, 'byte') if size else 'no new content'})"


def ignored_row(ignored: IgnoredApproval, quote: Quote) -> str:
    return f"An approval by {quote(clip(ignored.author))} did not count: {ignored.why}."


def clip(text: str, length: int = 400) -> str:
    """A command may be a mebibyte long. The JSON report has all of it."""
    if len(text) <= length:
        return text
    return f"{text[:length]}… ({plural(len(text) - length, 'more character')})"


def fold(items: Sequence[Item], limit: int, show: Callable[[Item], str]) -> list[str]:
    """The first items, then the true total."""
    rows = [show(item) for item in items[:limit]]
    if len(items) > limit:
        rows.append(f"… and {len(items) - limit:,} more ({len(items):,} in all)")
    return rows
