"""`explain`: which line of which contract decides a path or a command, and why."""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from scopegate.app.gate.check import opened
from scopegate.app.gate.request import Request
from scopegate.app.guard.commands import for_a_person, read_command
from scopegate.app.guard.targets import removed_file
from scopegate.core import layout
from scopegate.core.audience import is_outside
from scopegate.core.case import Case
from scopegate.core.change import Change
from scopegate.core.command_line import CommandLine
from scopegate.core.contract import Contract, Trigger, in_order
from scopegate.core.errors import Source
from scopegate.core.protected import protected_paths
from scopegate.core.remark import Remark
from scopegate.core.report import Finding
from scopegate.core.rules.commands import allowing_entry, judge_line, restricting_entry
from scopegate.core.rules.network import judge_line_hosts
from scopegate.core.rules.paths import judge_paths
from scopegate.render.escape import sentence
from scopegate.store.files import below


class Explanation(NamedTuple):
    reasons: list[str]
    warnings: list[str]
    remarks: list[Remark]


class Explainer:
    def __init__(self, request: Request) -> None:
        with opened(request._replace(contracts_only=True)) as (case, observed):
            assert observed.view
            self._root = observed.view.sandbox.repository.work_tree()
        self._request = observed.request
        self.case: Case = case._replace(layers=in_order(case.layers))
        self.caveats: list[Remark] = []
        policy = case.policy
        if (
            policy
            and not (case.tasks or case.runs)
            and is_outside(policy, None, self._request.branch)
        ):
            says = (
                "This branch is outside `applies_to`: the rules hold once it has a task or a log."
            )
            self.caveats.append(Remark("warning", says, policy.source("applies_to")))
        self.texts = {contract.path: contract.text for contract in case.contracts}

    def path(self, typed: str) -> Explanation:
        path = below(self._root, removed_file(typed.replace("\\", "/"), "."))
        if not path:
            why = "It is not inside this repository, so no contract allows it."
            return _explanation([Finding("path_out_of_scope", typed, "block", why)], [], "")
        if os.path.isdir(typed) or typed.endswith("/"):
            path += "/*"
        findings = self._judge_paths([path])
        findings += self._sign_offs(lambda trigger: trigger.paths and trigger.paths.match(path))
        remarks = [
            remark for contract in self.case.contracts for remark in _permits(contract, path)
        ]
        if layout.is_contract_in(layout.TASKS, path) or layout.is_log(path):
            remarks.append(Remark("allowed", "A change may add this file, as paperwork."))
        return _explanation(findings, remarks, "No contract limits this path.")

    def command(self, text: str) -> Explanation:
        request, contracts = self._request, self.case.contracts
        line, _ = read_command(text, ".", self._root, request.branch, request.base_branch)
        findings = [*filter(None, [for_a_person(line), judge_line(contracts, line)])]
        findings += judge_line_hosts(contracts, line)
        findings += self._judge_paths([path for path in line.writes if path[0] not in "/~"])
        findings += self._sign_offs(lambda t: t.commands and restricting_entry(t.commands, line))
        remarks = [remark for contract in contracts for remark in _allows(contract, line)]
        return _explanation(findings, remarks, "No contract limits this command.")

    def _judge_paths(self, paths: list[str]) -> list[Finding]:
        protected = protected_paths(*self.case.protected_files)
        return list(judge_paths(self.case.contracts, tuple(map(Change, paths)), protected))

    def _sign_offs(self, matches: Callable[[Trigger], object]) -> Iterator[Finding]:
        for contract in self.case.contracts:
            for trigger in filter(matches, contract.approvals_required):
                source = Source(contract.path, trigger.line)
                yield Finding(
                    "approval_required", trigger.name, "block", "It needs a sign-off.", source
                )


def _explanation(findings: list[Finding], permits: list[Remark], otherwise: str) -> Explanation:
    remarks = [
        Remark(f.severity, f"{f.reason}: {sentence(f)}", f.source, f.next_step) for f in findings
    ]
    reasons, warnings = (
        list(dict.fromkeys(f.reason for f in findings if f.severity == severity))
        for severity in ("block", "warning")
    )
    if reasons:
        return Explanation(reasons, warnings, remarks)
    return Explanation([], warnings, remarks + permits or [Remark("allowed", otherwise)])


def _permits(contract: Contract, path: str) -> Iterator[Remark]:
    for key in ("allowed_paths", "uncounted_paths"):
        paths = getattr(contract, key)
        if pattern := paths and paths.match(path):
            says = f"`{pattern.text}` in the {contract.kind}'s `{key}` matches {path}."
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
            says = f"`{entry[0]}` in the {contract.kind} covers `{text}`."
            yield Remark("allowed", says, Source(contract.path, entry[1]))
