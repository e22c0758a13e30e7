"""The rules on which command lines may run, and which hosts may be contacted."""

from collections.abc import Iterator

from scopegate.core.command_line import PLACEHOLDER, UNDO, CommandLine, Step
from scopegate.core.command_set import CommandEntry, CommandSet, variables_set
from scopegate.core.contract import REDO, Contract, advice_for
from scopegate.core.errors import Source
from scopegate.core.finding import Finding, Severity


def judge_line(contracts: list[Contract], line: CommandLine) -> Finding | None:
    """Return a finding if a contract forbids the line, or else if one does not allow it."""
    for rule in (_forbidden, _not_allowed):
        for contract in contracts:
            finding = rule(contract, line)
            if finding:
                return finding
    return None


def is_counted(contract: Contract, line: CommandLine) -> bool:
    """Return whether a line counts towards `max_commands`. Lines that presets cover do not."""
    allowed = contract.allowed_commands
    presets = allowed.presets if allowed else frozenset()
    routine = all(step.free or not presets.isdisjoint(step.presets) for step in line.steps)
    return not routine or line.opaque is not None or line.stray_write is not None


def restricting_entry(commands: CommandSet, line: CommandLine) -> CommandEntry | None:
    """Return the entry of a forbidding list that matches the line, under any of its readings."""
    readings = (text for step in line.steps for text in (step.text, *step.readings))
    restricted = [text for text in readings if text != UNDO]
    if line.steps and not restricted:
        return None
    return commands.exact(line.text.strip()) or _first_match(commands, restricted)


def allowing_entry(contract: Contract, step: Step) -> CommandEntry | None:
    """Return the preset, acceptance command or pattern that allows one step of a line."""
    allowed = contract.allowed_commands
    if allowed is None:
        return None
    if not allowed.presets.isdisjoint(step.presets):
        return next(entry for entry in allowed.entries if entry[0] in step.presets)
    criterion = contract.acceptance_steps.get(step.text)
    return criterion or _first_match(allowed, [step.text, *step.matched])


def _first_match(commands: CommandSet, texts: list[str]) -> CommandEntry | None:
    for text in texts:
        entry = commands.match(text)
        if entry:
            return entry
    return None


def _forbidden(contract: Contract, line: CommandLine) -> Finding | None:
    forbidden = contract.forbidden_commands
    if not (forbidden and forbidden.entries):
        return None
    entry = restricting_entry(forbidden, line)
    if entry:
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
        names = dict.fromkeys(name for step in refused for name in variables_set(step.text))
        if names:
            why += ", where a pattern must name `" + "`, `".join(names) + "`"
    elif line.stray_write is not None:
        why, details = "It writes outside the work tree", [line.stray_write]
    else:
        return None
    source = contract.source("allowed_commands")
    advice = advice_for(contract, REDO, "allowed_commands")
    shown = tuple(detail for detail in dict.fromkeys(details) if detail != line.text)
    if not shown:
        why += "."
    return Finding(
        "command_not_allowed",
        subject=line.text,
        message=why,
        source=source,
        details=shown,
        advice=advice,
    )


def covering_entries(host: str) -> set[str]:
    """Return each entry of `network_egress` that would allow the host."""
    labels = host.split(".")
    entries = {host}
    for start in range(1, min(len(labels), 128)):
        entries.add("*." + ".".join(labels[start:]))
    return entries


def judge_host(contracts: list[Contract], host: str, denied: bool = False) -> Iterator[Finding]:
    """Yield a finding for each contract that does not allow the host.

    If the contact was `denied`, and so never happened, the finding is a warning.
    """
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
    """Judge each host that a line contacts, and any use of the network that shows no host."""
    for host in line.hosts:
        yield from judge_host(contracts, host)
    if not line.unknown_host:
        return
    for contract in contracts:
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
