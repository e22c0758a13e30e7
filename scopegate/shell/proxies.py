"""A proxy variable sends other programs' traffic to its host."""

from scopegate.shell.arguments import Argument
from scopegate.shell.findings import Findings


def note_proxy(assignment: Argument, findings: Findings) -> None:
    name, equals, _ = assignment.text.partition("=")
    if equals and name.lower() in ("http_proxy", "https_proxy", "all_proxy"):
        from scopegate.shell.programs.network import note_address

        note_address(assignment.after(len(name) + 1), findings)
