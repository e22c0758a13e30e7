"""The rules that read a command log, and the rule that there is one."""

from collections.abc import Iterator

from scopegate.core.case import Case
from scopegate.core.contract import Contract
from scopegate.core.finding import Finding
from scopegate.core.overrides import OverrideRules, by_layer
from scopegate.core.rules.commands import judge_host, judge_line, judge_line_hosts

_SUPPLY = "Give the observation `commands`, and `elapsed_minutes` for a time budget."
_OPTIONAL = "This passes, as the policy has `require_log: false`. The rule was not checked."
# The keys whose rules only a log can answer. A sign-off is one too, where it names commands.
LOG_KEYS = (
    "allowed_commands",
    "forbidden_commands",
    "max_commands",
    "time_budget_minutes",
    "network_egress",
    "acceptance_criteria",
)


def judge_logs(case: Case) -> Iterator[Finding]:
    """Yield a finding for each rule that lacks its log, and each command or host not allowed."""
    yield from _judge_missing_log(case)
    yield from _judge_runs(case)


def _judge_missing_log(case: Case) -> Iterator[Finding]:
    contracts = case.contracts
    listed = any(run.lists_commands for run in case.runs)
    timed = any(run.minutes is not None for run in case.runs)
    for contract in contracts:
        keys = [] if listed else keys_that_need_a_log(contract)
        if contract.time_budget_minutes is not None and not timed:
            keys.append("time_budget_minutes")
        if keys:
            needed = "timed log" if listed else "log"
            message = f"`{keys[0]}` needs a {needed}, and there is none."
            if contract.kind == "shared" and contract.require_log:
                message += " Only the shared policy's own `require_log` can waive it."
            source = contract.source(keys[0])
            advice = _SUPPLY if case.observation else None
            yield Finding(
                "command_log_missing",
                severity="block" if contract.require_log else "warning",
                message=message,
                source=source,
                advice=advice if contract.require_log else _OPTIONAL,
                approvable=contract.require_log,
            )


def _judge_runs(case: Case) -> Iterator[Finding]:
    contracts = case.contracts
    override_rules = OverrideRules(contracts)
    for run in case.runs:
        for line, denied in dict.fromkeys((c.line, c.denied) for c in run.commands):
            if denied:
                yield Finding(
                    "command_denied",
                    subject=line.text,
                    severity="warning",
                    message="Refused; it did not run.",
                )
                continue
            found = [judge_line(layer, line) for layer in by_layer(contracts).values()]
            yield from override_rules.less_hidden(list(filter(None, found)), "command_forbidden")
            yield from judge_line_hosts(contracts, line)
        for host, denied in run.hosts:
            yield from judge_host(contracts, host, denied)


def wants_log(contracts: list[Contract]) -> bool:
    """Return whether a contract requires a log to be committed with the change."""
    return any(
        contract.require_log
        and (keys_that_need_a_log(contract) or contract.time_budget_minutes is not None)
        for contract in contracts
    )


def keys_that_need_a_log(contract: Contract) -> list[str]:
    """Return the keys of a contract that only a list of commands can check.

    The time budget is left out, as it needs a log with times.
    """
    rules: dict[str, object] = {key: getattr(contract, key) is not None for key in LOG_KEYS}
    rules |= {
        "forbidden_commands": contract.forbidden_commands and contract.forbidden_commands.entries,
        "time_budget_minutes": False,
        "acceptance_criteria": contract.acceptance_criteria,
        "approvals_required": any(sign_off.commands for sign_off in contract.approvals_required),
    }
    return [key for key, is_rule in rules.items() if is_rule]
