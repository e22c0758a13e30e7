"""The terminal's reports. Every line starts with scopegate's own text, never with a user's."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from scopegate.core.contract import AppliedContract, Contract
from scopegate.core.finding import Finding
from scopegate.core.report import Report, RuleEdit
from scopegate.render import sections, wording
from scopegate.render.json import encode
from scopegate.render.sections import Group, describe, group_findings
from scopegate.render.undo_line import undo_lines
from scopegate.render.wording import clip, fold, inert, sentence

if TYPE_CHECKING:
    from scopegate.core.lint import Remark


Paint = Callable[[str, str], str]
BOLD, DIM, RED, GREEN, YELLOW = "1", "2", "31", "32", "33"
TONES = {"error": RED, "block": RED, "warning": YELLOW, "allowed": GREEN}


def painter(colour: bool) -> Paint:
    return lambda style, text: f"\x1b[{style}m{text}\x1b[0m" if colour and text else text


_ROWS = 20
_WIDTH = 96


def render_text(report: Report, colour: bool = False, on_github: bool = False) -> str:
    paint = painter(colour)
    tone = GREEN if report.state == "allowed" else RED
    headline = paint(f"{BOLD};{tone}", f"scopegate: {wording.verdict(report)}")
    if report.state == "error":
        blocks = [[headline, wording.NOTHING_CHECKED]]
        blocks += [_problems(group, paint) for group in group_findings(report.findings)]
    else:
        applied_contracts = [
            sections.describe(applied, inert) for applied in report.applied_contracts
        ]
        blocks = [
            [
                headline,
                *(f"  {line}" for line in (*applied_contracts, *sections.without_task(report))),
            ],
            fold(sections.widening_rows(report, inert), _ROWS, lambda row: f"  - {row}"),
            _budget(report, paint),
            *(_group(group, report, paint, on_github) for group in group_findings(report.findings)),
            _binaries(report, paint),
            fold(report.rule_edits, _ROWS, lambda edit: _rule_edit(edit, paint)),
            *(_terms(task, paint) for task in sections.awaiting_approval(report)),
            fold(sections.unlimited_tasks(report, inert), _ROWS, lambda row: paint(YELLOW, row)),
            _approvals(report, paint, on_github),
            [
                f"{paint(BOLD, label)} {plan}"
                for label, plan in sections.rollback_plans(report, inert)
            ],
        ]
    blocks.append([f"Note: {inert(note)}" for note in wording.notes(report, str)])
    return "\n\n".join("\n".join(lines) for lines in blocks if lines) + "\n"


def _budget(report: Report, paint: Paint) -> list[str]:
    rows = sections.used_budgets(report, inert)
    label_width = max((len(row.label) for row in rows), default=0)
    used_width = max((len(row.used) for row in rows), default=0)
    limit_width = max((len(row.limit) for row in rows), default=0)
    lines = []
    for row in rows:
        tone = RED if row.fails else GREEN
        line = f"  {row.label:{label_width}}  {row.used:>{used_width}}"
        if row.limit:
            bar = paint(tone, row.bar)
            line += f" / {row.limit:{limit_width}}  {bar}"
        if row.excess:
            line += f"  {paint(tone, row.excess)}"
        lines.append(line.rstrip())
    if totals := wording.totals(report.observed):
        lines.append(f"  {paint(DIM, totals)}")
    return lines


def _group(group: Group, report: Report, paint: Paint, on_github: bool) -> list[str]:
    first = group.first
    if first.approved_by:
        heading = paint(GREEN, "approved")
    else:
        heading = paint(RED if first.severity == "block" else YELLOW, first.severity)
    heading += f" {paint(BOLD, first.code)}"
    if len(group.findings) > 1:
        heading += f" ({len(group.findings):,})"
    if group.source:
        heading += f"  {paint(DIM, inert(str(group.source)))}"
    lines = [heading]
    if lead := group.lead(inert):
        lines.append(f"  {lead}" if group.listed else f"  - {lead}")
    rows = fold(group.listed, _ROWS, lambda finding: group.row(finding, inert))
    lines += [f"  - {row}" for row in rows]
    if step := group.step_to_show:
        lines.append(f"  {paint(BOLD, 'Next:')} {_wrap(step, len('  Next: '))}")
    if approval := group.approval(inert):
        lines.append(f"  {approval}")
    for undo in undo_lines(report, group.findings, with_git=on_github):
        lines.append(f"  {undo.label} `{undo.command}`")
    return lines


def _wrap(own_words: str, indent: int) -> str:
    """Breaks between words, but never inside backticks, so that a command can be copied."""
    lines = [""]
    piece = ""
    for word in own_words.split():
        piece += f" {word}"
        if piece.count("`") % 2:
            continue
        if indent + len(lines[-1]) + len(piece) > _WIDTH:
            lines.append("")
        lines[-1] += piece
        piece = ""
    lines[-1] += piece
    return ("\n" + " " * indent).join(line.strip() for line in lines)


def _problems(group: Group, paint: Paint) -> list[str]:
    heading = f"{paint(RED, 'error')} {paint(BOLD, group.first.code)}"
    return [heading, *(_problem(finding, paint) for finding in group.findings)]


def _problem(finding: Finding, paint: Paint) -> str:
    where = paint(BOLD, inert(str(finding.source))) + ": " if finding.source else ""
    return f"  - {where}{inert(sentence(finding))}\n    Fix: {inert(finding.next_step)}"


def _binaries(report: Report, paint: Paint) -> list[str]:
    files = report.observed.binary_files
    if not files:
        return []
    rows = fold(files, _ROWS, lambda file: wording.binary_row(file, inert))
    heading = paint(BOLD, wording.binary_heading(report.observed))
    return [heading, *(f"  - {row}" for row in rows)]


def _rule_edit(edit: RuleEdit, paint: Paint) -> str:
    keys = (f"  - {row}" for row in sections.edited_keys(edit, inert, _ROWS))
    return "\n".join([paint(BOLD, sections.edit_heading(edit, inert)), *keys])


def _terms(task: Contract, paint: Paint) -> list[str]:
    lines = [f"{paint(BOLD, 'Task to approve')}  {paint(DIM, inert(task.path))}"]
    for label, values in sections.terms(task, inert):
        if len(values) == 1:
            lines.append(f"  - {label}: {values[0]}")
        else:
            lines += [f"  - {label}:", *(f"      - {value}" for value in values)]
    return lines


def _approvals(report: Report, paint: Paint, on_github: bool) -> list[str]:
    lines = []
    for override, verb in ((False, "approve"), (True, "override")):
        if digests := sections.digests(report, override):
            how, line = "a person adds", " ".join(f"--approved {digest}" for digest in digests)
            if on_github:
                how = "a maintainer comments" + " this, followed by the reason" * override
                line = sections.line_to_paste(digests)
            lines += [f"To {verb} {sections.covered(report, override)}, {how}:"]
            lines += [f"  {paint(BOLD, line)}"]
            if on_github and not override and (review := sections.by_review(report)):
                lines.append(review)
    if on_github and report.approvals_needed:
        lines.append(f"Who can approve: {sections.who_can_approve(report, inert)}")
    if left := sections.not_covered(report):
        lines.append(_wrap(left, 0))
    ignored = report.ignored_approvals
    return lines + fold(ignored, _ROWS, lambda one: wording.ignored_row(one, inert))


def render_effective(applied_contracts: tuple[AppliedContract, ...], colour: bool = False) -> str:
    paint = painter(colour)
    lines = ["Each of these is judged on its own, and any block blocks."]
    for applied in applied_contracts:
        contract = applied.contract
        lines += ["", paint(BOLD, describe(applied, inert))]
        for key in sorted(contract.stated, key=contract.source):
            where = paint(DIM, inert(str(contract.source(key))))
            lines.append(f"  {key}: {encode(contract.stated[key])}  {where}")
    return "\n".join(lines) + "\n"


def render_remarks(remarks: "Iterable[Remark]", texts: Mapping[str, str], colour: bool) -> str:
    paint, blocks = painter(colour), []
    lines_of = {path: text.split("\n") for path, text in texts.items()}
    for tone, says, source, fix in remarks:
        block = [f"{paint(TONES[tone], tone)}: {inert(says)}"]
        if source:
            block.append(paint(DIM, f"  at {inert(str(source))}"))
            for line in lines_of.get(source.file, [])[source.line - 1 : source.line]:
                block.append(f"  {paint(DIM, f'{source.line} |')} {inert(clip(line.rstrip()))}")
        blocks.append("\n".join([*block, f"  Next: {inert(fix)}"] if fix else block) + "\n")
    return "\n".join(blocks)
