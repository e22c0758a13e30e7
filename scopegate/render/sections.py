"""What the text and Markdown reports both show: contracts, budgets and groups of findings."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeVar

from scopegate.core.approvers import ADMIN, approvers_for
from scopegate.core.comments import COMMAND
from scopegate.core.contract import AppliedContract, Contract, inherited
from scopegate.core.digest import as_sets
from scopegate.core.errors import Source
from scopegate.core.finding import Finding, Usage
from scopegate.core.report import Report, RuleEdit, Widening
from scopegate.core.reviews import open_to_review
from scopegate.core.rules.budgets import BUDGETS
from scopegate.core.widening_notes import notes_in
from scopegate.render.wording import Quote, clip, fold, introduce

_PATHS_SHOWN = 20


def describe(applied: AppliedContract, quote: Quote) -> str:
    contract = applied.contract
    if contract.is_policy:
        return f"{contract.title.capitalize()} {quote(clip(contract.path))}"
    line = f"{contract.kind.capitalize()} {quote(clip(contract.id))}"
    if contract.is_posted:
        line += f", posted in {contract.path}"
    if applied.approved_by:
        line += f" (approved by {quote(clip(applied.approved_by))})"
    elif not applied.vouched:
        return f"{line} (not approved)"  # its goal is among the terms shown for approval
    if contract.goal:
        line += f": {quote(clip(contract.goal.strip()))}"
    if done_when := contract.stated.get("done_when"):
        line += f" — done when: {quote(clip(_plain(done_when)))}"
    return line


def paths_of(applied: AppliedContract, report: Report, quote: Quote) -> str:
    """Return where a contract lets the change go. An unapproved task's terms say that already."""
    if not applied.vouched:
        return ""
    contract, parts = applied.contract, []
    if allowed := contract.stated.get("allowed_paths"):
        only_warns = contract.is_guess or contract.violation_severity == "warning"
        verb = "Warns outside" if only_warns else "Allows"
        parts.append(f"{verb} {_some(allowed, quote, _PATHS_SHOWN)}.")
    # What a policy forbids is the same on every change, and a task often repeats it.
    policies = [other.contract for other in report.applied_contracts if other.contract.is_policy]
    usual = {entry for policy in policies for entry in policy.stated.get("forbidden_paths", ())}
    forbidden = [one for one in contract.stated.get("forbidden_paths", ()) if one not in usual]
    if forbidden:
        parts.append(f"Forbids {_some(forbidden, quote, _PATHS_SHOWN)}.")
    return " ".join(parts)


def widening_rows(report: Report, quote: Quote) -> list[str]:
    """Return a row for each `scopegate widen` that a task's file notes, and each comment's."""
    rows = []
    for applied in report.applied_contracts:
        for note in notes_in(applied.contract) if applied.is_task else ():
            gains = [_gain(key, value, quote) for key, value in note.gains.items()]
            what = " and ".join(fold(gains, _DETAILS_SHOWN, str)) or "widened the task"
            rows.append(f"`scopegate widen` {what}{_because(note.why, quote)}")
    return rows + [widening_row(widening, quote) for widening in report.widenings]


def widening_row(widening: Widening, quote: Quote) -> str:
    what = f"added {_some(widening.paths, quote, _PATHS_SHOWN)} to the task"
    return f"{quote(clip(widening.by))} {what}{_because(widening.reason, quote)}"


def _gain(key: str, value: object, quote: Quote) -> str:
    if isinstance(value, list):
        return f"added {_some(value, quote, _PATHS_SHOWN)} to {quote(clip(key))}"
    return f"raised {quote(clip(key))} to {_some(value, quote, 1)}"


def _some(value: object, quote: Quote, most: int) -> str:
    entries = value if isinstance(value, list | tuple) else [value]
    return ", ".join(fold(entries, most, lambda entry: quote(clip(_plain(entry)))))


def _because(reason: str | None, quote: Quote) -> str:
    return f", with the reason: {quote(clip(reason))}" if reason else ""


def without_task(report: Report) -> list[str]:
    """The line that tells a reader not to take "allowed" for "did only what was asked"."""
    has_task = any(
        applied.is_task and not applied.contract.is_guess for applied in report.applied_contracts
    )
    if has_task or not (report.judged and report.applied_contracts):
        return []
    return ["No task applies, so only the policy limits this change."]


def awaiting_approval(report: Report) -> list[Contract]:
    return [applied.contract for applied in report.applied_contracts if not applied.vouched]


def terms(contract: Contract, quote: Quote) -> list[tuple[str, list[str]]]:
    """Each stated key's label and values, never clipped: an approver signs all of it."""
    keys = sorted(contract.stated, key=_reading_order)
    return [(_label(key, quote), _values(contract.stated[key], quote)) for key in keys]


def unlimited_tasks(report: Report, quote: Quote) -> list[str]:
    """A warning for each task, in force or proposed, whose paths narrow nothing."""
    contracts = [applied.contract for applied in report.applied_contracts]
    proposed = [edit.after for edit in report.rule_edits if isinstance(edit.after, Contract)]
    warnings = []
    for task in (c for c in (*contracts, *proposed) if c.kind == "task"):
        if (how := _opens_every_path(task, inherited(task, contracts))) is not None:
            whose = "As changed, task" if task in proposed else "Task"
            warnings.append(f"{whose} {quote(clip(task.id))} allows every path{how}.")
    return list(dict.fromkeys(warnings))


# No pattern can spell this character, so only wildcards match these, however they are combined.
_ANY_PATHS = ["/".join(["\0" * length] * depth) for length in (3, 64) for depth in range(1, 20)]


def _opens_every_path(task: Contract, family: list[Contract]) -> str | None:
    """The end of the warning, or None where the task does limit paths."""
    allowed = task.allowed_paths
    if allowed is None:
        return None
    refused = [path for path in _ANY_PATHS if not allowed.match(path)]
    if not refused:
        return " that its `!` patterns leave" if allowed.excluded else ""
    lenient = [c.warn_paths for c in family if c.warn_paths]
    if all(any(paths.match(path) for paths in lenient) for path in refused):
        return ", as `warn_paths` covers the rest"
    if {c.violation_severity for c in family} - {None} == {"warning"}:
        return ", as `violation_severity` only warns"
    return None


def edit_heading(edit: RuleEdit, quote: Quote) -> str:
    verb = "adds" if edit.before is None else "deletes" if edit.after is None else "edits"
    return f"This change {verb} {quote(clip(edit.path))}"


def edited_keys(edit: RuleEdit, quote: Quote, limit: int) -> list[str]:
    """A row for each key whose meaning differs. `limit` is for the entries of one list."""
    if edit.after == "unreadable":
        return ["The new text cannot be read as a contract, so what it allows is unknown."]
    rows = []
    if edit.before == "unreadable":
        rows.append("The old text cannot be read as a contract, so nothing in it counts as set.")
    sides = [side for side in (edit.before, edit.after) if isinstance(side, Contract)]
    # An id that is left out comes from the file's name.
    before, after = (
        {**side.stated, **({"id": side.id} if len(sides) == 2 else {})}
        if isinstance(side, Contract)
        else {}
        for side in (edit.before, edit.after)
    )
    before, after = _flat(before), _flat(after)
    for key in sorted({*before, *after}, key=_reading_order):
        old, new = before.get(key), after.get(key)
        if as_sets(old) != as_sets(new):
            shown = (_side(one, other, quote, limit) for one, other in ((old, new), (new, old)))
            rows.append(f"{quote(key)}: {' → '.join(shown)}")
    return rows or ["No key changes its meaning."]


def _flat(stated: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in stated.items():
        if isinstance(value, Mapping) and value:
            flat |= {f"{key}.{name}": item for name, item in _flat(value).items()}
        else:
            flat[key] = value
    return flat


_UNCHANGED_SHOWN = 5


def _side(value: object, other: object, quote: Quote, limit: int) -> str:
    """Many unchanged entries are only counted, so that they can't bury the one that differs."""
    if not (isinstance(value, list) and value):
        return _values(value, lambda text: quote(clip(text)))[0]
    others = {_plain(as_sets(item)) for item in other} if isinstance(other, list) else set()
    entries = dict.fromkeys(_plain(as_sets(item)) for item in value)
    kept = [quote(clip(entry)) for entry in entries if entry in others]
    if len(kept) > _UNCHANGED_SHOWN:
        kept = [f"{len(kept):,} unchanged entries"]
    differing = [entry for entry in entries if entry not in others]
    return ", ".join(kept + fold(differing, limit, lambda entry: quote(clip(entry))))


def rollback_plans(report: Report, quote: Quote) -> list[tuple[str, str]]:
    """Each plan's label and text. An unapproved task's is already among its terms."""
    if report.state != "blocked":
        return []
    owners: dict[str, AppliedContract] = {}
    for applied in report.applied_contracts:
        if applied.contract.rollback_plan:
            owners.setdefault(applied.contract.rollback_plan.strip(), applied)
    plans = []
    for plan, applied in owners.items():
        if applied.vouched:
            whose = f" ({_name(applied.contract, quote)})" if len(owners) > 1 else ""
            plans.append((f"Rollback plan{whose}:", quote(clip(plan, 2000))))
    return plans


def digests(report: Report, override: bool) -> list[str]:
    needed = (need.digest for need in report.approvals_needed if need.override == override)
    return list(dict.fromkeys(needed))


def line_to_paste(digests: list[str]) -> str:
    return " ".join([COMMAND, *digests])


def by_review(report: Report) -> str:
    """Empty where a review would approve nothing."""
    needs = open_to_review(report)
    if not needs:
        return ""
    if len(needs) == sum(not need.override for need in report.approvals_needed):
        return "An Approve review will do instead."
    codes = ", ".join(dict.fromkeys(f"`{need.code}`" for need in needs))
    return f"An Approve review will do for {codes} only."


def who_can_approve(report: Report, quote: Quote, offered: str = "") -> str:
    """Return whose comment or review counts, for each thing awaited and an offered command."""
    policy = report.policy
    asked = [(need.code, need.approvers) for need in report.approvals_needed]
    if offered:
        asked.append((offered, None))
    codes_of: dict[str, list[str]] = {}
    for code, own in asked:
        approvers = approvers_for(policy, own)
        codes_of.setdefault(_people(approvers, quote), []).append(f"`{code}`")
    parts = list(codes_of)
    if len(parts) > 1:
        parts = [f"{who} for {', '.join(dict.fromkeys(codes_of[who]))}" for who in parts]
    if not (policy and policy.allow_self_approval):
        parts.append("not the pull request's author")
    return "; ".join(parts) + "."


def _people(approvers: tuple[str, ...] | None, quote: Quote) -> str:
    if approvers is None:
        return "anyone with write permission"
    return _some(approvers, partial(_approver, quote=quote), _PATHS_SHOWN) or "nobody"


def _approver(entry: str, quote: Quote) -> str:
    return entry if entry == ADMIN else quote(entry)


def covered(report: Report, override: bool) -> str:
    """The codes that those digests would approve."""
    codes = (f"`{need.code}`" for need in report.approvals_needed if need.override == override)
    return ", ".join(dict.fromkeys(codes))


def not_covered(report: Report) -> str:
    """Warns an approver who expects the check to pass. Empty if it would, or nothing is asked."""
    asked = {need.code for need in report.approvals_needed}
    names = []
    for finding in report.findings:
        if finding.severity != "block":
            continue
        if finding.code not in asked:
            names.append(f"`{finding.code}`")
        elif not (
            finding.approvable or finding.overridable or finding.code == "contract_unapproved"
        ):
            names.append(f"`{finding.code}` under a policy that allows no overrides")
    left = ", ".join(dict.fromkeys(names))
    return f"That does not clear {left}." if asked and left else ""


def _name(contract: Contract, quote: Quote) -> str:
    return contract.title if contract.is_policy else f"{contract.kind} {quote(clip(contract.id))}"


def _reading_order(key: str) -> tuple[int, str]:
    fields = Contract._fields
    return fields.index(key) if key in fields else len(fields), key


def _label(key: str, quote: Quote) -> str:
    """An `x-*` key is the user's text."""
    return key.replace("_", " ").capitalize() if key in Contract._fields else quote(key)


def _values(value: object, quote: Quote) -> list[str]:
    if isinstance(value, list | tuple):
        return [quote(_plain(item)) for item in value] or ["none"]
    if value is None:
        return ["not set"]
    return [quote(_plain(value).rstrip("\n"))]


def _plain(value: object) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{key}: {_plain(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_plain, value)) + "]"
    return str(value).lower() if isinstance(value, bool) else str(value)


_BAR_WIDTH = 10
_FOLDER_ROWS = 10


class BudgetRow(NamedTuple):
    name: str
    split: str  # the lines added and removed, where it counts exactly those
    used: str
    limit: str  # empty where there is none
    bar: str  # empty where there is no limit, or nothing to count
    excess: str  # empty within the limit
    fails: bool  # it is over the limit, and no person has let that pass
    is_used: bool

    @property
    def label(self) -> str:
        return f"{self.name} ({self.split})" if self.split else self.name


def budget_rows(report: Report) -> list[BudgetRow]:
    return [
        _row(usage, _budget_name(usage), report)._replace(split=_split(usage, report))
        for usage in report.usages
    ]


def folder_rows(report: Report, quote: Quote) -> list[BudgetRow]:
    return [
        _row(usage, f"{_budget_name(usage)} in {quote(clip(folder))}", report)
        for folder, usage in report.folder_usages[:_FOLDER_ROWS]
    ]


def used_budgets(report: Report, quote: Quote) -> list[BudgetRow]:
    return [row for row in budget_rows(report) + folder_rows(report, quote) if row.is_used]


def _budget_name(usage: Usage) -> str:
    return usage.name.replace("_", " ").capitalize()


def _split(usage: Usage, report: Report) -> str:
    added, removed = report.observed.diff_added, report.observed.diff_removed
    # A contract's own `uncounted_paths` can make its count differ from the observed sum.
    if usage.name == "diff_lines" and usage.used == added + removed > 0:
        return f"+{added:,} -{removed:,}"
    return ""


def _row(usage: Usage, name: str, report: Report) -> BudgetRow:
    used, limit = usage.used, usage.limit
    bar = excess = ""
    fails = False
    if used is not None and limit is not None:
        bar = _bar(used, limit)
        if used > limit:
            fails = not _is_lifted(usage, report)
            excess = f"{_number(used - limit)} over" + ("" if fails else ", approved")
    return BudgetRow(
        name=name,
        split="",
        used="no log" if used is None else _number(used),
        limit="" if limit is None else _number(limit),
        bar=bar,
        excess=excess,
        fails=fails,
        is_used=bool(used),
    )


def _is_lifted(usage: Usage, report: Report) -> bool:
    """Return whether a person has let this overrun pass. One finding may stand for two limits."""
    overruns = [finding for finding in report.findings if finding.code == BUDGETS[usage.name][1]]
    own = [finding for finding in overruns if finding.source == usage.source] or overruns
    return bool(own) and all(finding.approved_by for finding in own)


def _bar(used: float, limit: float) -> str:
    """Empty only when unused and full only when spent, however the share rounds."""
    if used == 0:
        filled = 0
    elif used >= limit:
        filled = _BAR_WIDTH
    else:
        filled = min(max(round(_BAR_WIDTH * used / limit), 1), _BAR_WIDTH - 1)
    return "■" * filled + "□" * (_BAR_WIDTH - filled)


def _number(value: float) -> str:
    return f"{int(value):,}" if value == int(value) else f"{value:,.2f}".rstrip("0").rstrip(".")


Value = TypeVar("Value")
_DETAILS_SHOWN = 10


class Group(NamedTuple):
    """The shared fields are None where the findings differ; each row then gives its own."""

    findings: list[Finding]
    message: str | None
    details: tuple[str, ...] | None
    source: Source | None
    next_step: str | None

    @property
    def first(self) -> Finding:
        """Stands for all of them in code, severity and approval."""
        return self.findings[0]

    @property
    def listed(self) -> list[Finding]:
        """The findings that need a row. A lone one is told in full by `lead`."""
        return self.findings if len(self.findings) > 1 else []

    def lead(self, quote: Quote) -> str | None:
        if self.message is None:
            return None
        said = introduce(self.message.rstrip(".:") + ".", _details(self.details or (), quote))
        return said if self.listed else _about(self.first, said, quote)

    def row(self, finding: Finding, quote: Quote) -> str:
        said = _details(finding.details, quote) if self.details is None else ""
        if self.message is None:
            said = introduce(finding.message, said)
        row = _about(finding, said, quote) or finding.message
        if finding.source and not self.source:
            row += f" ({quote(clip(str(finding.source)))})"
        if finding.next_step != self.next_step and not finding.approved_by:
            row += f" — Next: {finding.next_step}"
        return row

    @property
    def step_to_show(self) -> str | None:
        """The next step, unless it was approved or only waits for its own approvers."""
        first = self.first
        if first.approved_by or (first.approvers is not None and not first.overridable):
            return None
        return self.next_step

    def approval(self, quote: Quote) -> str | None:
        """Return who approved it, or else who may, if it has approvers of its own."""
        who, reason = self.first.approved_by, self.first.approval_reason
        if not who and (approvers := self.first.approvers) is not None:
            names = ", ".join(_approver(clip(entry), quote) for entry in approvers)
            verb = "override" if self.first.overridable else "approve"
            return f"Who may {verb} it: {names or 'nobody'}."
        if not who:
            return None
        return f"Approved by {quote(clip(who))}{_because(reason, quote)}"


def group_findings(findings: Iterable[Finding]) -> list[Group]:
    """In the findings' own order, which has blocks first."""
    by_kind: dict[tuple[str | None, ...], list[Finding]] = {}
    for finding in findings:
        kind = (
            finding.code,
            finding.severity,
            finding.approved_by,
            finding.approval_reason,
            repr(finding.approvers),
        )
        by_kind.setdefault(kind, []).append(finding)
    return [_group(members) for members in by_kind.values()]


def _group(members: list[Finding]) -> Group:
    message = _shared({finding.message for finding in members})
    return Group(
        members,
        message,
        _shared({finding.details for finding in members}) if message else None,
        _shared({finding.source for finding in members}),
        _usual_step(members),
    )


def _usual_step(findings: list[Finding]) -> str | None:
    """Return the next step that over half of the findings have. The others give their own."""
    [(step, count)] = Counter(finding.next_step for finding in findings).most_common(1)
    return step if count * 2 > len(findings) else None


def _shared(values: set[Value]) -> Value | None:
    return values.pop() if len(values) == 1 else None


def _details(details: tuple[str, ...], quote: Quote) -> str:
    return ", ".join(fold(details, _DETAILS_SHOWN, lambda detail: quote(clip(detail))))


def _about(finding: Finding, said: str, quote: Quote) -> str:
    subject = "" if finding.subject is None else quote(clip(finding.subject))
    return " — ".join(filter(None, (subject, said)))
