"""Judge one edit or fetch before it happens, by the gate's own rules."""

from collections.abc import Sequence

from scopegate.app.guard.paths import judge_writes
from scopegate.app.guard.session import Session
from scopegate.app.guard.targets import files_in
from scopegate.core.report import Finding


def judge_files(
    session: Session, written: Sequence[str], removed: Sequence[str] = ()
) -> Finding | None:
    gone = [file for name in removed for file in files_in(name)]
    if gone and judge_writes(session, gone, spend=False):
        from scopegate.app.guard.removals import that_matter

        gone = that_matter(session, list(removed), gone)
    return judge_writes(session, [*written, *gone]) if written or gone else None


def guard_edit(session: Session, written: Sequence[str], removed: Sequence[str]) -> Finding | None:
    return out_of_time(session) or judge_files(session, written, removed)


def guard_fetch(session: Session, urls: Sequence[str]) -> Finding | None:
    from scopegate.app.guard.machine import scrub
    from scopegate.core.rules.network import judge_host
    from scopegate.shell.hosts import url_hosts

    # An address with no readable host matches no list.
    hosts = [scrub(host) for url in urls or [""] for host in url_hosts(url) or ["unknown.invalid"]]
    refused = {host: f for host in hosts for f in judge_host(session.contracts, host)}
    refusal = out_of_time(session) or next(iter(refused.values()), None)
    for host in dict.fromkeys(refused or hosts):
        session.record("network", host=host, denied=refusal is not None)
    return refusal


def out_of_time(session: Session) -> Finding | None:
    for layer in session.layers:
        if layer.contract.time_budget_minutes is not None:
            from scopegate.core.rules.allowance import overrun, rounded_minutes, usage

            spent = usage(layer, "elapsed_minutes", rounded_minutes(session.seconds_worked() / 60))
            if finding := overrun(layer.contract, spent):
                return finding
    return None


def seconds_left(session: Session) -> float | None:
    budgets = [
        60 * layer.contract.time_budget_minutes * layer.time_grants
        for layer in session.layers
        if layer.contract.time_budget_minutes is not None
    ]
    return min(budgets) - session.seconds_worked() if budgets else None
