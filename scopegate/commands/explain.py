"""`scopegate explain`: which line of which contract decides a path or a command, and why."""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from scopegate.commands.check import add_contract_options, contract_request
from scopegate.commands.terminal import parser_for, say, wants_colour
from scopegate.core.applies_to import is_outside
from scopegate.core.catalogue import CATALOGUE
from scopegate.core.command_line import CommandLine
from scopegate.core.contract import (
    BUILT_IN_SIGN_OFFS,
    REDO,
    AppliedContract,
    Contract,
    SignOff,
    in_order,
)
from scopegate.core.errors import Source
from scopegate.core.finding import Finding
from scopegate.core.levels import codes_on
from scopegate.core.lint import Remark
from scopegate.core.rules.commands import allowing_entry, restricting_entry
from scopegate.core.rules.sign_offs import approvers_of
from scopegate.core.text import nearest
from scopegate.files import below, written_file
from scopegate.gate.check import open_case
from scopegate.gate.contracts import ContractFiles, policies_of
from scopegate.gate.request import Request
from scopegate.git.repository import Repository
from scopegate.guard.invocation import Invocation, state_of
from scopegate.guard.judge import Action, judge_action
from scopegate.guard.scope import Scope
from scopegate.render.text import render_effective, render_remarks
from scopegate.render.wording import sentence

_HOW_TO_UNDO = "To undo it, run `scopegate undo PATH`."
_WITHOUT = "Do the work without it."
_OUTSIDE = (
    "Hooks hold an agent to this. The gate leaves out a person's change on this branch, as it is"
    " outside `applies_to`."
)


def explain(argv: list[str]) -> int:
    parser = parser_for(
        "explain",
        "Say which line of which contract decides a path or a command, or what a code means.\n"
        "With no argument, show the effective contract.",
        "explain src/billing/invoice.py",
        "explain --command 'pytest -q | tail'",
        "explain path_protected",
    )
    what = parser.add_mutually_exclusive_group()
    what.add_argument("subject", nargs="?", metavar="PATH|CODE")
    what.add_argument("--command", metavar="LINE", help="a shell command line")
    add_contract_options(parser)
    args = parser.parse_args(argv)
    if args.subject and not os.path.lexists(args.subject) and _explain_code(args.subject):
        return 0
    request, colour = contract_request(args), wants_colour()
    if args.subject is None and args.command is None:
        print(render_effective(effective_layers(request), colour), end="")
        return 0
    found = (
        explain_path(request, args.subject)
        if args.command is None
        else explain_command(request, args.command)
    )
    print(render_remarks(found.remarks, found.texts, colour), end="")
    return 0


def _explain_code(typed: str) -> bool:
    code = "approval_required" if typed in BUILT_IN_SIGN_OFFS else typed.partition(":")[0]
    if code not in CATALOGUE:
        if code.isidentifier() and (close := nearest(code, CATALOGUE, cutoff=0.8)):
            say(f"Reading this as a path. For the reason code, ask for `{close}`.")
        return False
    reason = CATALOGUE[code]
    who = "The agent can resolve it." if reason.resolver == "agent" else "It takes a person."
    say(f"{code}: {reason.meaning} {who}", f"Next: {reason.next_step}")
    if reason.undoable:
        say(_HOW_TO_UNDO)
    if reason.about == "content":
        say("`content_checks` in the policy says whether it blocks. If it is not listed, it warns.")
    return True


class Explanation(NamedTuple):
    reasons: list[str]
    warnings: list[str]
    remarks: list[Remark]
    texts: dict[str, str]  # each contract's file, for excerpts


def effective_layers(request: Request) -> tuple[AppliedContract, ...]:
    """Return the contracts that apply, in order, with the policy of every listed folder."""
    with open_case(request._replace(contracts_only=True)) as (case, trees):
        files = ContractFiles(trees)
        folders = files.folders_with_policies(case.policy) if case.policy else []
        own = (
            AppliedContract(policy) for folder in folders for policy in policies_of(files, folder)
        )
        return in_order((*case.applied_contracts, *own))


def explain_path(request: Request, typed: str) -> Explanation:
    scope, typed = _scope(request), typed.replace("\\", "/")
    if os.path.isdir(typed) or typed.endswith("/"):
        typed = os.path.join(typed, "*")
    findings = judge_action(Action(".", written=[typed]), scope).findings
    file = written_file(typed, ".")
    scope = scope.for_path(file) or scope
    permits = []
    if path := below(scope.tree.root, file):
        findings += _sign_offs(
            scope, lambda sign_off: sign_off.paths and sign_off.paths.match(path)
        )
        permits = [remark for contract in scope.contracts for remark in _permits(contract, path)]
    otherwise = "No rule of any contract refuses this path."
    if codes_on(scope.contracts):
        otherwise += " The content checks may still name the file: `scopegate check` runs them."
    return _explanation(scope, findings, permits, otherwise)


def explain_command(request: Request, text: str) -> Explanation:
    scope = _scope(request)
    verdict = judge_action(Action(".", command=text), scope)
    line, findings = verdict.line, list(map(_before_running, verdict.findings))
    assert line
    findings += _sign_offs(scope, lambda t: t.commands and restricting_entry(t.commands, line))
    permits = [remark for contract in scope.contracts for remark in _allows(contract, line)]
    return _explanation(scope, findings, permits, "No rule of any contract refuses this command.")


def _before_running(finding: Finding) -> Finding:
    """Reword a finding's advice for a command that has not run yet.

    The gate's own advice is for a command that is already in a log.
    """
    if finding.code == "command_forbidden":
        advice = f"{_WITHOUT} Only a change to `forbidden_commands` would let it run."
        return finding._replace(advice=advice)
    return finding._replace(advice=finding.advice and finding.advice.replace(REDO, _WITHOUT))


def _scope(request: Request) -> Scope:
    """Return the scope that a hook would find now. It takes no lock, so nothing is written."""
    scope = Invocation(state_of(Repository()), request=request).find_scope()
    if scope is None:
        effective_layers(request)  # raises, with the reason that there is no contract
    assert scope
    return scope


def _sign_offs(scope: Scope, matches: Callable[[SignOff], object]) -> Iterator[Finding]:
    for contract in scope.contracts:
        for sign_off in filter(matches, contract.approvals_required):
            who = approvers_of(sign_off, contract)
            yield Finding(
                "approval_required",
                subject=sign_off.name,
                severity="warning",
                message="It passes now, and the gate then holds the change for a sign-off.",
                source=Source(contract.path, sign_off.line),
                advice=None
                if who is None
                else f"Who may approve it: {', '.join(who) or 'nobody'}.",
            )


def _next_step(finding: Finding) -> str:
    """Return the finding's next step, with how to undo the change where that applies.

    Only the gate's own findings advise an undo. A hook's are told apart by having no contract line.
    """
    if finding.severity == "block" and finding.source and CATALOGUE[finding.code].undoable:
        return f"{finding.next_step} {_HOW_TO_UNDO}"
    return finding.next_step


def _explanation(
    scope: Scope, findings: list[Finding], permits: list[Remark], otherwise: str
) -> Explanation:
    remarks = [
        Remark(f.severity, f"{f.reason}: {sentence(f)}", f.source, _next_step(f)) for f in findings
    ]
    reasons, warnings = (
        list(dict.fromkeys(f.reason for f in findings if f.severity == severity))
        for severity in ("block", "warning")
    )
    if not reasons:
        kept = (
            f" This is by the copy kept of {c.path}." for c in scope.contracts if c.kind == "shared"
        )
        remarks = remarks + permits or [Remark("allowed", otherwise + "".join(kept))]
    is_persons = all(contract.is_policy for contract in scope.contracts) and not scope.record.worked
    if is_persons and is_outside(scope.contracts, None, scope.compiled.branch):
        policy = next(c for c in scope.contracts if "applies_to" in c.stated)
        remarks.append(Remark("warning", _OUTSIDE, policy.source("applies_to")))
    return Explanation(reasons, warnings, remarks, {c.path: c.text for c in scope.contracts})


def _permits(contract: Contract, path: str) -> Iterator[Remark]:
    for key in ("allowed_paths", "uncounted_paths"):
        paths = getattr(contract, key)
        if pattern := paths and paths.match(path):
            says = f"`{pattern.text}` in the {contract.title}'s `{key}` matches {path}."
            yield Remark("allowed", says, Source(contract.path, pattern.line))


def _allows(contract: Contract, line: CommandLine) -> Iterator[Remark]:
    if contract.allowed_commands is None:
        return
    whole = contract.allowed_commands.exact(line.text.strip())
    covered = (
        [(line.text, whole)]
        if whole
        else [(s.text, allowing_entry(contract, s)) for s in line.steps]
    )
    for text, entry in covered:
        if entry:
            says = f"`{entry[0]}` in the {contract.title} covers `{text}`."
            yield Remark("allowed", says, Source(contract.path, entry[1]))
