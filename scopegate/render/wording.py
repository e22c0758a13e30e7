"""The words that reports share, and users' text made harmless for terminals, logs and Markdown."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from scopegate.core.finding import Finding
from scopegate.core.report import IgnoredApproval, Report, Summary
from scopegate.core.text import plural

# Python calls these unprintable, but they are ordinary spaces in French and Chinese prose.
_PLAIN_SPACES = "\u00a0\u3000"
_SHORT_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
# GitHub's parser gives up on very long fences, so no run of backticks may call for one.
_LONG_RUN = 20
_NAMED_IN_A_NOTE = 5  # files, for each cause


def inert(text: str) -> str:
    """One visible line, which neither a terminal nor a GitHub runner takes for a command."""
    if not text.isprintable():
        text = text.translate({ord(char): _visible(char) for char in set(text)})
    text = text.replace("##[", "##\\[")
    return text.replace("::", "\\::", 1) if text.lstrip().startswith("::") else text


def code_span(text: str) -> str:
    """Markdown that shows `inert(text)` literally: no link, mention, emphasis or HTML."""
    text = inert(text).replace("`" * _LONG_RUN, "\\x60" * _LONG_RUN)
    if not text.strip():
        return "*(blank)*"
    fence = "`"
    while fence in text:
        fence += "`"
    pad = " " if text[0] in "` " or text[-1] in "` " else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def sentence(finding: Finding) -> str:
    """The message followed by its details. Nothing is escaped yet."""
    return introduce(finding.message, ", ".join(finding.details))


def introduce(message: str, details: str) -> str:
    return f"{message.rstrip('.:')}: {details}" if details else message


def _visible(char: str) -> str:
    if char.isprintable() or char in _PLAIN_SPACES:
        return char
    point = ord(char)
    if point < 0x80:
        return _SHORT_ESCAPES.get(char, f"\\x{point:02x}")
    if 0xDC80 <= point <= 0xDCFF:  # a byte that `surrogateescape` could not decode
        return f"\\x{point - 0xDC00:02x}"
    return f"\\u{point:04x}" if point <= 0xFFFF else f"\\U{point:08x}"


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
    lead = f"{blocked(report)} by {plural(blocks, 'finding')}" if blocks else "allowed"
    if aside:
        lead += f", {'plus' if blocks else 'with'} {' and '.join(aside)}"
    return lead + unjudged(report)


def blocked(report: Report) -> str:
    return "would be blocked" if report.excused else "blocked"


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


def notes(report: Report, quote: Quote) -> list[str]:
    """Return the report's notes, with one for the retired tests and one for the unread files."""
    found = list(report.notes)
    retired = dict(report.counts.retired_tests)
    if retired:
        tests, files = plural(sum(retired.values()), "test"), _some_of(list(retired), quote)
        found.append(f"Removed along with the code under test: {tests} in {files}.")
    by_cause: dict[str, list[str]] = {}
    for file in report.not_read:
        by_cause.setdefault(file.why, []).append(file.path)
    parts = [f"{_some_of(paths, quote)} ({why})" for why, paths in by_cause.items()]
    if parts:
        found.append(f"Counted, but not read by the content checks: {'; '.join(parts)}.")
    return found


def _some_of(paths: list[str], quote: Quote) -> str:
    names = ", ".join(quote(clip(path)) for path in paths[:_NAMED_IN_A_NOTE])
    if len(paths) > _NAMED_IN_A_NOTE:
        names += f" and {len(paths) - _NAMED_IN_A_NOTE:,} more"
    return names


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


def aligned(rows: list[list[str]], sides: str) -> list[str]:
    """Return the rows as lines of a table. `sides` has `<` or `>` for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = zip(row, sides, widths, strict=True)
        lines.append("  ".join(f"{text:{side}{width}}" for text, side, width in cells))
    return lines


def percent(part: int, whole: int) -> str:
    """0% only for none and 100% only for all, however the share rounds."""
    rounded = round(100 * part / whole)
    return f"{min(max(rounded, 1), 99) if 0 < part < whole else rounded}%"
