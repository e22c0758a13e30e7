"""Which command lines may run, and which hosts may be contacted."""

from collections.abc import Iterator

from scopegate.core.command_line import PLACEHOLDER, UNDO, CommandLine, Step
from scopegate.core.command_set import CommandEntry, CommandSet, variables_set
from scopegate.core.contract import REDO, Contract, advice_for
from scopegate.core.errors import Source
from scopegate.core.finding import Finding, Severity


def judge_line(contracts: list[Contract], line: CommandLine) -> Finding | None:
    """One code a line: forbidden, else not allowed."""
    for rule in (_forbidden, _not_allowed):
        for contract in contracts:
            if finding := rule(contract, line):
                return finding
    return None


def is_counted(contract: Contract, line: CommandLine) -> bool:
    allowed = contract.allowed_commands
    presets = allowed.presets if allowed else frozenset()
    routine = all(step.free or not presets.isdisjoint(step.presets) for step in line.steps)
    return not routine or line.opaque is not None or line.stray_write is not None


def restricting_entry(commands: CommandSet, line: CommandLine) -> CommandEntry | None:
    """The entry that catches the line under any of its readings."""
    readings = (text for step in line.steps for text in (step.text, *step.readings))
    restricted = [text for text in readings if text != UNDO]
    if line.steps and not restricted:
        return None
    return commands.exact(line.text.strip()) or next(
        filter(None, map(commands.match, restricted)), None
    )


def allowing_entry(contract: Contract, step: Step) -> CommandEntry | None:
    allowed = contract.allowed_commands
    if allowed is None:
        return None
    if not allowed.presets.isdisjoint(step.presets):
        return next(entry for entry in allowed.entries if entry[0] in step.presets)
    matches = map(allowed.match, (step.text, *step.matched))
    return contract.acceptance_steps.get(step.text) or next(filter(None, matches), None)


def _forbidden(contract: Contract, line: CommandLine) -> Finding | None:
    forbidden = contract.forbidden_commands
    if not (forbidden and forbidden.entries):
        return None
    if entry := restricting_entry(forbidden, line):
        why, detail = "It matches `forbidden_commands`", entry[0]
        source = Source(contract.path, entry[1])
    elif line.opaque:
        why, detail = "It cannot be analysed, so it may hide a forbidden command", line.opaque
        source = contract.source("forbidden_commands")
    else:
        return None
    return Finding(
        "command_forbidden", subject=line.text, message=why, source=source, details=(detail,)
    )


def _not_allowed(contract: Contract, line: CommandLine) -> Finding | None:
    allowed = contract.allowed_commands
    if allowed is None:
        return None
    for whole in filter(None, (line.text.strip(), line.inner, line.at_root)):
        if allowed.exact(whole) or whole in contract.acceptance_criteria:
            return None
    refused = [step for step in line.steps if not (step.free or allowing_entry(contract, step))]
    if line.opaque:
        why, details = "It cannot be analysed", [line.opaque]
    elif refused:
        why, details = "Not in `allowed_commands`", [step.text for step in refused]
        if names := dict.fromkeys(name for step in refused for name in variables_set(step.text)):
            why += ", where a pattern must name `" + "`, `".join(names) + "`"
    elif line.stray_write is not None:
        why, details = "It writes outside the work tree", [line.stray_write]
    else:
        return None
    source = contract.source("allowed_commands")
    advice = advice_for(contract, REDO, "allowed_commands")
    shown = tuple(detail for detail in dict.fromkeys(details) if detail != line.text)
    why += "" if shown else "."
    return Finding(
        "command_not_allowed",
        subject=line.text,
        message=why,
        source=source,
        details=shown,
        advice=advice,
    )


def covering_entries(host: str) -> set[str]:
    """Each entry of `network_egress` that would allow the host."""
    labels = host.split(".")
    return {host, *("*." + ".".join(labels[start:]) for start in range(1, len(labels[:128])))}


def judge_host(contracts: list[Contract], host: str, denied: bool = False) -> Iterator[Finding]:
    spellings = covering_entries(host)
    message = "Not in `network_egress`."
    if denied:
        message = "It was refused, and not contacted."
    elif host.startswith(PLACEHOLDER):
        message = "The log shortens this name, and shows no match in `network_egress`."
    for contract in contracts:
        if contract.network_egress is not None and spellings.isdisjoint(contract.network_egress):
            severity: Severity = "warning" if denied else "block"
            yield _host_finding("network_host_not_allowed", host, severity, message, contract)


def judge_line_hosts(contracts: list[Contract], line: CommandLine) -> Iterator[Finding]:
    for host in line.hosts:
        yield from judge_host(contracts, host)
    for contract in contracts if line.unknown_host else ():
        if contract.network_egress is not None:
            severity: Severity = "warning" if contract.network_egress else "block"
            message = "It uses the network, and shows no host."
            yield _host_finding("network_host_unknown", line.text, severity, message, contract)


def _host_finding(
    code: str, subject: str, severity: Severity, why: str, contract: Contract
) -> Finding:
    advice = advice_for(contract, REDO, "network_egress")
    if severity == "warning":
        advice = "Nothing to do, unless it should not have been tried."
    return Finding(
        code,
        subject=subject,
        severity=severity,
        message=why,
        source=contract.source("network_egress"),
        advice=advice,
    )
