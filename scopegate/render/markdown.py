"""The pull request comment, check run and job summary."""

from collections.abc import Callable, Iterator, Sequence

from scopegate.core.contract import Contract
from scopegate.core.report import Finding, Report, RuleEdit
from scopegate.render import allowing, sections, wording
from scopegate.render.sections import Group, budget_rows, group_findings
from scopegate.render.undo_line import undo_line
from scopegate.render.wording import Item, clip, code_span, fold, sentence

_ICONS = {"allowed": "✅", "blocked": "⛔", "error": "❓", "block": "❌", "warning": "⚠️"}
_OPEN_ROWS = 5
_MOST_ROWS = 256
_CUT_SHORT = "*Cut short to fit. The JSON report has every finding.*"


def render_markdown(report: Report, max_bytes: int = 60_000) -> str:
    """The fullest version that fits. Lists shrink first, since a task is shown whole or not."""
    groups = group_findings(report.findings)
    most_rows = max_bytes // 32 if report.state == "error" else _MOST_ROWS
    for with_terms in (True, False):
        for rows in _halving(most_rows, least=_OPEN_ROWS - 1 if with_terms else 0):
            blocks = [block for block in _blocks(report, groups, rows, with_terms) if block]
            if _size(blocks) <= max_bytes:
                return _join(blocks)
    while blocks and _size([*blocks, _CUT_SHORT]) > max_bytes:
        blocks.pop()
    return _join([*blocks, _CUT_SHORT]) if blocks else ""


def _halving(most: int, least: int) -> Iterator[int]:
    while most > least:
        yield most
        most //= 2
    yield least


def _join(blocks: list[str]) -> str:
    return "\n\n".join(blocks) + "\n"


def _size(blocks: list[str]) -> int:
    return len(_join(blocks).encode())


def _blocks(report: Report, groups: list[Group], rows: int, with_terms: bool) -> Iterator[str]:
    """Each block is complete Markdown, so the report may end after any of them."""
    icon = _ICONS["warning" if report.excused else report.state]
    yield f"### {icon} scopegate: {wording.verdict(report)}"
    if report.state == "error":
        yield wording.NOTHING_CHECKED
        for group in groups:
            yield f"**`{group.first.code}`**\n\n" + _bullets(fold(group.findings, rows, _problem))
    else:
        yield from (f"**{line}**" for line in sections.without_task(report))
        yield " · ".join(fold(report.layers, rows, lambda one: sections.describe(one, code_span)))
        yield _folding_list(
            report.widenings, rows, lambda one: sections.widening_row(one, code_span)
        )
        yield _budget(report)
        yield wording.totals(report.observed)
        yield from (_group(group, report, rows) for group in groups)
        yield _binaries(report, rows)
        yield from fold(report.rule_edits, rows, lambda edit: _rule_edit(edit, rows))
        for task in sections.awaiting_approval(report):
            yield _terms(task) if with_terms else _terms_left_out(task)
        unlimited = sections.unlimited_tasks(report, code_span)
        yield from fold(unlimited, rows, lambda warning: f"{_ICONS['warning']} **{warning}**")
        yield allowing.offer(report, rows)
        yield from _approvals(report, rows)
        for label, plan in sections.rollback_plans(report, code_span):
            yield f"**{label}** {plan}"
    yield from (f"**Note:** {note}" for note in report.notes)


def _bullets(rows: list[str]) -> str:
    return "\n".join(f"- {row}" for row in rows)


def _folding_list(items: Sequence[Item], limit: int, show: Callable[[Item], str]) -> str:
    rows = fold(items, limit, show)
    if len(rows) <= _OPEN_ROWS + 1:
        return _bullets(rows)
    summary = f"{len(items) - _OPEN_ROWS:,} more"
    return (
        f"{_bullets(rows[:_OPEN_ROWS])}\n\n<details><summary>{summary}</summary>\n\n"
        f"{_bullets(rows[_OPEN_ROWS:])}\n\n</details>"
    )


def _budget(report: Report) -> str:
    lines = ["| Budget | Used | Limit | Usage |", "|:--|--:|--:|:--|"]
    for row in budget_rows(report) + sections.folder_rows(report, code_span):
        label = row.label.replace("|", "\\|")  # or it would end the cell, even in a code span
        excess = f" {_ICONS['block']} **{row.excess}**" if row.excess else ""
        lines.append(f"| {label} | {row.used} | {row.limit or 'none'} | {row.bar}{excess} |")
    return "\n".join(lines) if report.usages else ""


def _group(group: Group, report: Report, rows: int) -> str:
    first = group.first
    heading = f"{_ICONS['allowed' if first.approved_by else first.severity]} **`{first.code}`**"
    if group.listed:
        heading += f" ({len(group.findings):,})"
    if lead := group.lead(code_span):
        heading += f" · {lead}"
    listed = _folding_list(group.listed, rows, lambda finding: group.row(finding, code_span))
    footer = (
        group.approval(code_span) or (group.next_step and f"**Next:** {group.next_step}"),
        group.source and f"**Rule:** {code_span(clip(str(group.source)))}",
    )
    undo = undo_line(report, group.findings, with_git=True) if rows >= _OPEN_ROWS else None
    undoing = undo and f"{undo.label} {code_span(undo.command)}"
    body = "\n\n".join(filter(None, (listed, " ".join(filter(None, footer)), undoing)))
    # The quote's margin ties the rows and the next step to their heading.
    return "\n".join([heading, *(f"> {line}".rstrip() for line in body.splitlines())])


def _problem(finding: Finding) -> str:
    where = f"**{code_span(clip(str(finding.source)))}** " if finding.source else ""
    # Only the catalogue's own fix is known to hold none of the user's text.
    fix = code_span(clip(finding.advice, 2000)) if finding.advice else finding.next_step
    return f"{where}{code_span(clip(sentence(finding), 2000))}<br>Fix: {fix}"


def _binaries(report: Report, rows: int) -> str:
    files = report.observed.binary_files
    if not files:
        return ""
    listed = _folding_list(files, rows, lambda file: wording.binary_row(file, code_span))
    return f"**{wording.binary_heading(report.observed)}**\n\n{listed}"


def _rule_edit(edit: RuleEdit, rows: int) -> str:
    keys = sections.edited_keys(edit, code_span, rows)
    return f"#### {sections.edit_heading(edit, code_span)}\n\n{_bullets(keys)}"


def _terms(task: Contract) -> str:
    rows = [f"{label}: {', '.join(values)}" for label, values in sections.terms(task, code_span)]
    return f"#### Task to approve: {code_span(task.path)}\n\n{_bullets(rows)}"


def _terms_left_out(task: Contract) -> str:
    return (
        "**The task to approve is too long to show here.** "
        f"Read all of {code_span(clip(task.path))} before you approve it."
    )


def _approvals(report: Report, rows: int) -> Iterator[str]:
    if digests := sections.digests(report, override=False):
        yield (
            f"**To approve** {sections.covered(report, override=False)}, a maintainer comments:"
            f"\n\n```\n{sections.line_to_paste(digests)}\n```"
        )
        yield sections.by_review(report)
    if digests := sections.digests(report, override=True):
        # No placeholder follows the digests: pasted as it is, it would count as the reason.
        yield (
            f"**To override** {sections.covered(report, override=True)}, a maintainer comments"
            f" this, **followed by the reason**:\n\n```\n{sections.line_to_paste(digests)}\n```"
        )
    yield sections.not_covered(report)
    ignored = report.ignored_approvals
    yield _folding_list(ignored, rows, lambda one: wording.ignored_row(one, code_span))
