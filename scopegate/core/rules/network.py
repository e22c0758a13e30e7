"""Which hosts may be contacted."""

from collections.abc import Iterator

from scopegate.core.command_line import CommandLine
from scopegate.core.contract import Contract
from scopegate.core.report import Finding, Severity
from scopegate.core.rules.common import REDO, advice_for


def judge_host(contracts: list[Contract], host: str, denied: bool = False) -> Iterator[Finding]:
    labels = host.split(".")
    spellings = {host, *("*." + ".".join(labels[start:]) for start in range(1, len(labels[:128])))}
    for contract in contracts:
        if contract.network_egress is not None and spellings.isdisjoint(contract.network_egress):
            message = "It was refused, and not contacted." if denied else "Not in `network_egress`."
            severity: Severity = "warning" if denied else "block"
            yield _finding("network_host_not_allowed", host, severity, message, contract)


def judge_line_hosts(contracts: list[Contract], line: CommandLine) -> Iterator[Finding]:
    for host in line.hosts:
        yield from judge_host(contracts, host)
    for contract in contracts if line.unknown_host else ():
        if contract.network_egress is not None:
            severity: Severity = "warning" if contract.network_egress else "block"
            message = "It uses the network, and shows no host."
            yield _finding("network_host_unknown", line.text, severity, message, contract)


def _finding(code: str, subject: str, severity: Severity, why: str, contract: Contract) -> Finding:
    advice = advice_for(contract, REDO, "network_egress")
    if severity == "warning":
        advice = "Nothing to do, unless it should not have been tried."
    return Finding(code, subject, severity, why, contract.source("network_egress"), advice=advice)
