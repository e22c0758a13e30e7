"""What a hook says: the contracts at the start, why a call was refused, and what to put right."""

import shlex
from collections import Counter
from collections.abc import Iterable

from scopegate.core.catalogue import CATALOGUE, About
from scopegate.core.contract import Contract, inherited
from scopegate.core.finding import Finding
from scopegate.core.rules.paths import only_warns
from scopegate.render.wording import clip, inert, sentence

_TERMS = {
    "goal": "goal",
    "done_when": "done when",
    "allowed_paths": "may change",
    "forbidden_paths": "never change",
    "max_files_changed": "most files",
    "max_diff_lines": "most lines",
    "allowed_commands": "may run",
    "forbidden_commands": "never run",
    "max_commands": "most commands",
    "time_budget_minutes": "minutes",
    "network_egress": "may contact",
    "acceptance_criteria": "must pass, each run on its own",
}
_RELEVANT: dict[About, tuple[str, ...]] = {
    "path": ("allowed_paths", "forbidden_paths"),
    "task_file": ("allowed_paths",),
    "contract": ("allowed_paths",),
    "command": ("allowed_commands", "forbidden_commands", "acceptance_criteria"),
    "network": ("network_egress",),
}
_WHEN_SPENT = {
    "time_budget_exceeded": (
        "You may still read, commit and push. Save the work, then stop: a person can grant more"
        " time with `scopegate start`."
    ),
    "max_commands_exceeded": (
        "Lines made only of the presets that the contract lists are still free. Save the work,"
        " then stop and ask a person to replan."
    ),
}
_OTHERWISE = "Stay within that. If the work needs more, stop and ask a person."
_RAISED_BY = {"max_files_changed_exceeded": "--files", "max_diff_lines_exceeded": "--lines"}
_DRAFT = (
    '`scopegate new --goal "..." --allow PATTERN`, with one `--allow` for each folder or file. It'
    " holds from your next call, with no `start`, and only a person can widen it."
)
_SAVED = "It saves what it replaces. If you did not write one of these files, leave that one out."
_SHARED = (
    "It saves what it replaces. Some of these also hold a person's work: take back only your own"
    " edit there, or tell them that `scopegate undo --list PATH` has theirs, below your newer one."
)
_MOST_ITEMS = 30
_MOST_REFUSALS = 5
_MOST_ALIKE = 5


def briefing(contracts: list[Contract], problems: list[str], elsewhere: str | None) -> str:
    lines = ["scopegate holds this work to these contracts. All of them apply."]
    lines += _terms(contracts, _TERMS)
    if not any(contract.kind == "task" for contract in contracts):
        lines += _drafting(contracts)
    if elsewhere:
        lines.append(inert(f"Task {elsewhere} is running in the main checkout, and not here."))
    lines += [f"The gate will block: {inert(problem)}" for problem in problems]
    lines.append("`scopegate status` shows what is left of each budget.")
    return "\n".join(lines)


def _drafting(contracts: list[Contract]) -> list[str]:
    if any(contract.require_task for contract in contracts):
        when = "A task is required, and there is none. Before you edit, draft one:"
    elif any(contract.approve_by_review for contract in contracts):
        when = "There is no task yet. Before you edit, draft one:"
    else:  # here each draft would cost a maintainer a comment
        when = "There is no task. If you are asked to keep to a scope, draft one:"
    lines = [f"{when} {_DRAFT}"]
    if any(contract.tasks_from_issues for contract in contracts):
        lines.append(
            "If you work on an issue that states a scope, draft none of your own:"
            " `scopegate new --issue N` takes that one."
        )
    return lines


def question(task: str | None, command: str) -> str:
    """For the person."""
    return inert(
        f"scopegate: the agent wants to widen {f'task {task}' if task else 'its task'}, which only"
        " a person may do. The policy still applies, and the pull request will need a new approval."
        f" It would run: {command}"
    )


def denial(
    blocks: list[Finding], contracts: list[Contract], lifting: str | None, may_ask: bool
) -> str:
    """`lifting` is the `widen` line after which the contracts would allow the call."""
    blocks = list({_line(finding): finding for finding in blocks}.values())
    first = blocks[0]
    lines = [f"scopegate refused this. {_line(first)}", *_listed(blocks[1:], _MOST_REFUSALS)]
    lines += _terms(contracts, _RELEVANT.get(CATALOGUE[first.code].about, ()))
    # A finding with no contract line behind it carries advice meant for the agent.
    own_advice = first.advice if first.source is None else None
    if lifting is None:
        return "\n".join([*lines, own_advice or _WHEN_SPENT.get(first.code, _OTHERWISE)])
    how = (
        "run this, and a person will be asked" if may_ask else "stop, and ask a person to run this"
    )
    offer = f"If the task needs it, {how}. Put your own reason after `--why`."
    return "\n".join([*lines, own_advice or "Stay within that.", offer, f"  {lifting}"])


def still_under(task: str, draft: str) -> str:
    """Say that a session's second draft does not replace the task that it is under."""
    return inert(
        f"This session stays under task {task}, and {draft} does not apply yet. For that new job,"
        f" widen nothing: stop, and ask a person to run `scopegate start {shlex.quote(draft)}` on"
        " the job's own branch."
    )


def after_call(blocks: list[Finding], undoing: list[str]) -> str:
    lines = ["scopegate: this call changed what it may not.", *_listed(blocks, _MOST_ITEMS)]
    for finding in blocks:
        if finding.code == "contract_modified":
            lines.append(finding.advice or "Stop, and ask a person to put the task's file back.")
    return "\n".join(lines + undoing)


def in_a_commit(forbidden: list[str], may_be_pushed: bool) -> str:
    """Tell an agent of forbidden files in its commits, where an undo would leave them."""
    way_out = "First run `scopegate uncommit`, which takes them out of the history."
    if may_be_pushed:
        way_out = (
            "If the push went through, the remote's history keeps them whatever you undo: tell the"
            " person, so that they can replace any secret. If not, first run `scopegate uncommit`."
        )
    return f"scopegate: this call committed forbidden files: {_value(forbidden)}. {way_out}"


def swept_up(commit_before: str | None) -> str:
    """`commit_before` is None if it is too late to go back."""
    way_out = (
        f"Go back with `git reset {commit_before[:12]}` and commit only your own files, or tell the"
        " person before you push."
        if commit_before
        else "Now tell the person."
    )
    return (
        "scopegate: this commit also took a person's uncommitted work that the contract does not"
        f" allow, so the gate will block it. Don't remove or revert that work. {way_out}"
    )


def unreported(blocks: list[Finding]) -> str:
    """Mention files that changed after a command began whose end was never heard of."""
    lines = [
        "scopegate: a command never reported back, and these files have changed since it began."
        " That may be its doing, or a person's. The gate would block them:",
        *(inert(f"- {clip(finding.reason)}") for finding in blocks[:_MOST_ITEMS]),
    ]
    if len(blocks) > _MOST_ITEMS:
        lines.append(f"- and {len(blocks) - _MOST_ITEMS:,} more")
    return "\n".join([*lines, "Mention them to the person before you stop."])


def send_back(findings: list[Finding], undoing: list[str]) -> str:
    lines = ["scopegate would block this change. Before you stop:", *_grouped(findings)]
    lines += dict.fromkeys(f"Next: {inert(finding.next_step)}" for finding in findings)
    over = {finding.code: finding for finding in findings if finding.code in _RAISED_BY}
    # A limit that is not the task's own comes with advice of its own.
    if over and not any(finding.advice for finding in findings if finding.code in over):
        options = " ".join(f"{_RAISED_BY[code]} N" for code in over)
        lines.append(
            f"To raise the limit to N, with a person's yes: `scopegate widen {options} --why TEXT`"
        )
    return "\n".join(lines + undoing)


def in_own_work(findings: list[Finding], undoing: list[str]) -> str:
    """Tell an agent, at its stop, of content findings that need not block."""
    lines = ["scopegate will point these out to the reviewer:", *_grouped(findings)]
    if any(finding.severity == "block" for finding in findings):
        codes = dict.fromkeys(f.code for f in findings if f.severity == "block")
        lines.append(f"The change will wait for a person's approval of {', '.join(codes)}.")
    lines.append("Before you stop, undo each one, or say in your last message why it is needed.")
    return "\n".join(lines + undoing)


def _listed(findings: list[Finding], most: int) -> list[str]:
    more = [f"- and {len(findings) - most:,} more"] if len(findings) > most else []
    return [f"- {_line(finding)}" for finding in findings[:most]] + more


def _grouped(findings: list[Finding]) -> list[str]:
    """List the findings. Many content findings that say the same can't crowd out the others."""
    counts: Counter[tuple[str, str]] = Counter()
    shown = []
    for finding in findings:
        if finding.is_about_content:
            counts[finding.code, finding.message] += 1
        if counts[finding.code, finding.message] <= _MOST_ALIKE:
            shown.append(finding)
    lines = _listed(shown, _MOST_ITEMS)
    for (code, message), count in counts.items():
        if count > _MOST_ALIKE:
            lines.append(f"- {code}, {count - _MOST_ALIKE:,} more: {message}")
    return lines


def undoing_in_part(diff_command: str) -> str:
    return inert(
        "Where a file also holds real work, edit out only the part that is named. To see its"
        f" changes, run `{diff_command}`"
    )


def undoing(label: str, command: str, is_shared: bool) -> list[str]:
    """`is_shared` says that a person is thought to have a hand in one of the files."""
    return [inert(f"{label} `{command}`"), _SHARED if is_shared else _SAVED]


def _line(finding: Finding) -> str:
    where = f" ({finding.source})" if finding.source else ""
    return inert(f"{clip(finding.reason)}{where}: {clip(sentence(finding), 400)}")


def _terms(contracts: list[Contract], keys: Iterable[str]) -> list[str]:
    lines = []
    for contract in contracts:
        labels = _TERMS
        if contract.kind == "task" and only_warns(inherited(contract, contracts)):
            labels = _TERMS | {"allowed_paths": "likely to change (other files only warn)"}
        terms = [
            f"  {labels[k]}: {_value(contract.stated[k])}" for k in keys if k in contract.stated
        ]
        name = _whose(contract)
        lines += [inert(f"{name}:"), *terms] if terms else []
    return lines


def _value(value: object) -> str:
    if not isinstance(value, list):
        return inert(clip(str(value), 1000))
    more = f", and {len(value) - _MOST_ITEMS:,} more" if len(value) > _MOST_ITEMS else ""
    return inert(", ".join(map(clip, value[:_MOST_ITEMS])) + more) or "nothing"


def _whose(contract: Contract) -> str:
    if contract.folder:
        return f"The policy of {contract.folder}, with paths from there"
    return (
        f"The {contract.title}" if contract.is_policy else f"{contract.kind.title()} {contract.id}"
    )
