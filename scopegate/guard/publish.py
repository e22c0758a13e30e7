"""Mask a closed task's report and evidence, which are committed, as its log is."""

from collections.abc import Callable

from scopegate.core.case import Case
from scopegate.core.catalogue import CATALOGUE
from scopegate.core.command_line import Place
from scopegate.core.decide import decide
from scopegate.core.finding import Finding
from scopegate.core.report import Report
from scopegate.guard.checkpoint import Checkpoint
from scopegate.shell.analyse import analyse
from scopegate.shell.hosts import hosts_with_scheme
from scopegate.shell.mask import Mask


def masked_report(case: Case, mask: Mask) -> Report:
    """Return the verdict on the masked runs, naming only tracked paths."""
    masked_host = _host_masker(case, mask)
    runs = []
    for run in case.runs:
        commands = (command._replace(line=mask.line(command.line)) for command in run.commands)
        hosts = ((masked_host(host), denied) for host, denied in run.hosts)
        runs.append(run._replace(commands=tuple(commands), hosts=tuple(hosts)))
    report = decide(case._replace(runs=tuple(runs)))
    observed = report.observed
    shown_as = {path: mask.path(path) for path in observed.paths_changed}
    hidden = {path: shown for path, shown in shown_as.items() if shown != path}

    def masked(finding: Finding) -> Finding:
        details = (hidden.get(detail.partition(": ")[0], detail) for detail in finding.details)
        subject = finding.subject and hidden.get(finding.subject, finding.subject)
        # Advice may spell out a file. The catalogue's own next step never does.
        names_hidden = any(path in hidden for path in (finding.subject, *finding.files))
        advice = None if names_hidden else finding.advice
        if names_hidden and finding.is_about_content:  # its details come from inside that file
            return finding._replace(subject=subject, details=(), advice=None)
        return finding._replace(subject=subject, details=tuple(details), advice=advice)

    observed = observed._replace(
        paths_changed=tuple(hidden.get(path, path) for path in observed.paths_changed),
        binary_files=tuple((hidden.get(path, path), n) for path, n in observed.binary_files),
        changes=(),
        new_dependencies=(),
    )
    return report._replace(findings=tuple(map(masked, report.findings)), observed=observed)


def masked_evidence(checkpoints: list[Checkpoint], case: Case, mask: Mask) -> list[Checkpoint]:
    """Return the checkpoints with commands, hosts and paths masked, and no local files named."""

    def command(text: str) -> str:
        return mask.line(analyse(text, Place())).text

    by_subject = {"PATH": mask.path, "COMMAND": command, "HOST": _host_masker(case, mask)}

    def reason(text: str) -> str:
        code, colon, subject = text.partition(":")
        hide = by_subject.get(CATALOGUE[code].subject or "", str)
        return code + colon + hide(subject)

    masks = {"reasons": reason, "warnings": reason, "paths_changed": mask.path, "commands": command}
    published = []
    for checkpoint in checkpoints:
        # These name local files: in the store, or in earlier releases a patch.
        kept = {key: value for key, value in checkpoint.items() if key not in ("saved", "patch")}
        masked = {key: list(map(hide, checkpoint[key])) for key, hide in masks.items()}
        published.append(kept | masked)
    return published


def _host_masker(case: Case, mask: Mask) -> Callable[[str], str]:
    """Return a function that masks a host by itself. It had a scheme if any run gave it one."""
    with_scheme: set[str] = set()
    for run in case.runs:
        with_scheme.update(run.with_scheme)
        for command in run.commands:
            with_scheme.update(hosts_with_scheme(command.line.text))
    return lambda host: mask.host(host, host in with_scheme)
