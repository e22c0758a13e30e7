"""The pull request comment, check run and job summary."""

from collections.abc import Callable, Iterator, Sequence

from scopegate.core.allowances import ALLOW
from scopegate.core.content import Counts
from scopegate.core.contract import Contract
from scopegate.core.finding import Finding
from scopegate.core.kinds import FileKind
from scopegate.core.report import Report, RuleEdit
from scopegate.core.text import plural
from scopegate.render import allowing, attention, sections, wording
from scopegate.render.areas import MOST_AREAS, Area, areas_of
from scopegate.render.sections import Group, group_findings
from scopegate.render.undo_line import UndoLine, undo_lines
from scopegate.render.wording import Item, clip, code_span, fold, sentence

_ICONS = {
    "allowed": "✅",
    "blocked": "⛔",
    "error": "❓",
    "block": "❌",
    "warning": "⚠️",
    "look": "👀",
}
_OPEN_ROWS = 5
_MOST_ROWS = 256
_ROOT_FILES = 3
_OPEN_COMMAND = 240  # characters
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
        yield from _scope(report, rows) if report.judged else ()
        yield from _to_look_at(report, groups, rows)
        yield from fold(report.rule_edits, rows, lambda edit: _rule_edit(edit, rows))
        yield from _change(report, rows) if report.judged else ()
        for task in sections.awaiting_approval(report):
            yield _terms(task) if with_terms else _terms_left_out(task)
        unlimited = sections.unlimited_tasks(report, code_span)
        yield from fold(unlimited, rows, lambda warning: f"{_ICONS['warning']} **{warning}**")
        yield from _approvals(report, rows)
        for label, plan in sections.rollback_plans(report, code_span):
            yield f"**{label}** {plan}"
    yield from (f"**Note:** {note}" for note in wording.notes(report, code_span))


def _scope(report: Report, rows: int) -> Iterator[str]:
    """Yield the contracts that applied, with their paths, and then what widened them."""
    described = []
    for applied in report.applied_contracts:
        parts = (
            sections.describe(applied, code_span),
            sections.paths_of(applied, report, code_span),
        )
        described.append(". ".join(filter(None, parts)))
    if described:
        lead = " ".join(sections.without_task(report)) or "Scope:"
        yield f"**{lead}** " + "<br>".join(fold(described, rows, str))
    yield _folding_list(sections.widening_rows(report, code_span), rows, str)


def _to_look_at(report: Report, groups: list[Group], rows: int) -> Iterator[str]:
    """Yield what still asks for a decision, then what a person has already approved."""
    waiting = [group for group in groups if not group.first.approved_by]
    first = [group for group in waiting if attention.comes_first(group.first)]
    entries = [_group(group, report, rows) for group in first]
    entries += [
        _pointer("New dependencies", attention.new_dependencies(report, code_span), rows),
        _pointer("CI changes", attention.ci_changes(report, code_span), rows),
    ]
    rest = [group for group in waiting if not attention.comes_first(group.first)]
    entries += [_group(group, report, rows) for group in rest]
    if any(entries):
        yield "#### Look at first"
    yield from entries
    yield from (_group(group, report, rows) for group in groups if group.first.approved_by)


def _pointer(title: str, items: list[str], rows: int) -> str:
    """Return an entry for what is worth a look and breaks no rule."""
    if not items:
        return ""
    if len(items) == 1:
        return f"{_ICONS['look']} **{title}** · {items[0]}"
    return _entry(f"{_ICONS['look']} **{title}**", _folding_list(items, rows, str))


def _entry(heading: str, body: str) -> str:
    # The quote's margin ties the rows and the next step to their heading.
    return "\n".join([heading, *(f"> {line}".rstrip() for line in body.splitlines())])


def _change(report: Report, rows: int) -> Iterator[str]:
    observed = report.observed
    if observed.changes:
        lines = _lines(observed.diff_added, observed.diff_removed)
        size = ", ".join(filter(None, (plural(len(observed.changes), "file"), lines)))
        yield f"#### The change: {size}"
        yield _areas(areas_of(observed.changes), rows)
    yield " ".join(filter(None, (_budget(report), wording.totals(observed))))
    yield _counts(report.counts)
    yield _binaries(report, rows)


def _counts(counts: Counts) -> str:
    parts = []
    tests = {"added": counts.tests_added, "removed": counts.tests_removed}
    if any(tests.values()):
        said = ", ".join(f"{count:,} {word}" for word, count in tests.items() if count)
        parts.append(f"**Tests:** {said}.")
    if counts.suppressions:
        said = ", ".join(f"{count:,} {code_span(name)}" for name, count in counts.suppressions)
        parts.append(f"**New suppressions:** {said}.")
    return " ".join(parts)


def _areas(areas: list[Area], rows: int) -> str:
    shown = min(rows, MOST_AREAS)
    lines = ["| Area | Kind | Files | Lines |", "|:--|:--|:--|--:|"]
    lines += [_area_row(_area_name(area), area) for area in areas[:shown]]
    # Each kind stays in sight, however many areas there are.
    others: dict[FileKind, list[Area]] = {}
    for area in areas[shown:]:
        others.setdefault(area.kind, []).append(area)
    for kind, parts in others.items():
        together = Area("", kind, [change for part in parts for change in part.changes])
        if len(parts) == 1 and rows >= MOST_AREAS:
            lines.append(_area_row(_area_name(parts[0]), together))
        else:
            lines.append(_area_row(plural(len(parts), "other area"), together))
    return "\n".join(lines)


def _area_name(area: Area) -> str:
    if area.folder and len(area.changes) > 1:
        names = [area.folder]
    else:
        names = sorted(change.path for change in area.changes)
    shown = ", ".join(code_span(clip(name)) for name in names[:_ROOT_FILES])
    if len(names) > _ROOT_FILES:
        shown += ", …"
    return shown.replace("|", "\\|")  # or it would end the cell, even in a code span


def _area_row(name: str, area: Area) -> str:
    total = len(area.changes)
    files = f"{total:,}"
    counts = {"new": area.new_files, "deleted": area.deleted_files}
    for word, count in counts.items():
        if count == total:
            files += f" {word}"
        elif count:
            files += f", {count:,} {word}"
    return f"| {name} | {area.kind} | {files} | {_lines(area.added, area.removed)} |"


def _lines(added: int, removed: int) -> str:
    counts = (("+", added), ("-", removed))
    return " ".join(f"{sign}{count:,}" for sign, count in counts if count)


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
    parts = []
    for row in sections.used_budgets(report, code_span):
        if not row.limit:
            continue
        part = f"{row.name} {row.used} of {row.limit}"
        if row.fails:
            part += f" {_ICONS['block']} **{row.excess}**"
        elif row.excess:
            part += f" ({row.excess})"
        parts.append(part)
    return f"**Budget:** {' · '.join(parts)}." if parts else ""


def _group(group: Group, report: Report, rows: int) -> str:
    first = group.first
    heading = f"{_ICONS['allowed' if first.approved_by else first.severity]} **`{first.code}`**"
    if group.listed:
        heading += f" ({len(group.findings):,})"
    if lead := group.lead(code_span):
        heading += f" · {lead}"
    listed = _folding_list(group.listed, rows, lambda finding: group.row(finding, code_span))
    footer = (
        group.step_to_show and f"**Next:** {group.step_to_show}",
        group.approval(code_span),
        group.source and f"**Rule:** {code_span(clip(str(group.source)))}",
    )
    undos = undo_lines(report, group.findings, with_git=True) if rows >= _OPEN_ROWS else []
    undoing = [_undo(undo) for undo in undos]
    body = "\n\n".join(filter(None, (listed, " ".join(filter(None, footer)), *undoing)))
    return _entry(heading, body)


def _undo(undo: UndoLine) -> str:
    command = code_span(undo.command)
    if len(undo.command) <= _OPEN_COMMAND:
        return f"{undo.label} {command}"
    return f"<details><summary>{undo.label}</summary>\n\n{command}\n\n</details>"


def _problem(finding: Finding) -> str:
    where = f"**{code_span(clip(str(finding.source)))}** " if finding.source else ""
    # Only the catalogue's own fix is known to hold none of the user's text.
    fix = code_span(clip(finding.advice, 2000)) if finding.advice else finding.next_step
    return f"{where}{code_span(clip(sentence(finding), 2000))}<br>Fix: {fix}"


def _binaries(report: Report, rows: int) -> str:
    files = report.observed.binary_files
    if not files:
        return ""
    listed = _bullets(fold(files, rows, lambda file: wording.binary_row(file, code_span)))
    heading = wording.binary_heading(report.observed)
    return f"<details><summary>{heading}</summary>\n\n{listed}\n\n</details>"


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
    offer = allowing.offer(report, rows)
    yield offer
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
    if report.approvals_needed or offer:
        who = sections.who_can_approve(report, code_span, ALLOW if offer else "")
        yield f"**Who can approve:** {who}"
    yield sections.not_covered(report)
    ignored = report.ignored_approvals
    yield _folding_list(ignored, rows, lambda one: wording.ignored_row(one, code_span))
