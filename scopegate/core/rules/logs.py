"""Hold each recorded command and host to the contracts, and miss the log where there is none."""

from collections.abc import Iterator

from scopegate.core.case import Case
from scopegate.core.contract import Contract
from scopegate.core.report import Finding
from scopegate.core.rules.commands import judge_line
from scopegate.core.rules.network import judge_host, judge_line_hosts

_SUPPLY = "Give the observation `commands`, and `elapsed_minutes` for a time budget."


def judge(case: Case) -> Iterator[Finding]:
    contracts = case.contracts
    listed = any(run.lists_commands for run in case.runs)
    timed = any(run.minutes is not None for run in case.runs)
    for contract in contracts:
        keys = [] if listed else keys_that_need_a_log(contract)
        if contract.time_budget_minutes is not None and not timed:
            keys.append("time_budget_minutes")
        if keys:
            message = f"`{keys[0]}` needs a {'timed ' if listed else ''}log, and there is none."
            source = contract.source(keys[0])
            advice = _SUPPLY if case.supplied else None
            yield Finding(
                "command_log_missing", None, "block", message, source, (), advice, (), True
            )
    for run in case.runs:
        for line, denied in dict.fromkeys((c.line, c.denied) for c in run.commands):
            if denied:
                yield Finding("command_denied", line.text, "warning", "Refused; it did not run.")
                continue
            if finding := judge_line(contracts, line):
                yield finding
            yield from judge_line_hosts(contracts, line)
        for host, denied in run.hosts:
            yield from judge_host(contracts, host, denied)


def keys_that_need_a_log(contract: Contract) -> list[str]:
    rules = {
        "allowed_commands": contract.allowed_commands is not None,
        "forbidden_commands": contract.forbidden_commands and contract.forbidden_commands.entries,
        "max_commands": contract.max_commands is not None,
        "network_egress": contract.network_egress is not None,
        "acceptance_criteria": contract.acceptance_criteria,
        "approvals_required": any(trigger.commands for trigger in contract.approvals_required),
    }
    return [key for key, is_rule in rules.items() if is_rule]
