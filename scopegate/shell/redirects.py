"""What a command's redirects write, reach and feed to it."""

from collections.abc import Sequence

from scopegate.shell.arguments import Argument
from scopegate.shell.expander import Expander
from scopegate.shell.findings import Findings
from scopegate.shell.tokens import PROCESS, Item, Redirect


def apply_redirects(
    items: Sequence[Item], expander: Expander, findings: Findings
) -> Argument | None:
    """Returns the heredoc or here-string on standard input, if that is what it reads."""
    stdin = None
    for redirect in items:
        if not isinstance(redirect, Redirect):
            continue
        is_text = redirect.operator.startswith("<<")
        word = redirect.target
        targets = [expander.single(word)] if is_text else expander.arguments(word)
        if redirect.descriptor == "0" or (not redirect.descriptor and redirect.operator[0] == "<"):
            stdin = targets[0] if is_text else None
        if is_text or [part.kind for part in word.parts] == [PROCESS]:
            continue
        for target in targets:
            _note_socket(target, findings)
            duplicates = redirect.operator == ">&" and _is_descriptor(target)
            if ">" in redirect.operator and not duplicates:
                findings.redirect_to(target, expander.state)
    return stdin


def _is_descriptor(target: Argument) -> bool:
    text = target.value or ""
    return text == "-" or (text.isascii() and text.removesuffix("-").isdigit())


def _note_socket(target: Argument, findings: Findings) -> None:
    """bash itself connects for `/dev/tcp/HOST/PORT`."""
    for path in target.values or (target.known_start,):
        if path.startswith(("/dev/tcp/", "/dev/udp/")):
            host, slash, _ = path[len("/dev/tcp/") :].partition("/")
            if host and slash:
                findings.hosts[host.lower().rstrip(".")] = None
            else:
                findings.unknown_host = True
            findings.stray_write = findings.stray_write or target.text
