"""Take secrets and bulk data out of a command before it is logged or posted."""

import re
from collections.abc import Iterable, Mapping

from scopegate.core.command_line import Place
from scopegate.core.limits import COMMAND_BYTES
from scopegate.shell import secrets as finder

# Letters only, so that it means the same inside and outside quotes.
PLACEHOLDER = "REDACTED"
_MOST_TRIALS = 24
Edit = tuple[int, int, str]


def secret_values(environ: Mapping[str, str]) -> list[str]:
    """The values of secret-looking variables, longest first."""
    values = {value.strip() for name, value in environ.items() if finder.is_secret_name(name)}
    return sorted(filter(finder.is_worth_hiding, values), key=lambda value: (-len(value), value))


def redact_secrets(text: str, secrets: Iterable[str] = ()) -> str:
    """For any text. Unlike `redact`, it does not care what a shell would make of the result."""
    spans = [*finder.token_spans(text), *finder.labelled_spans(text)]
    return _applied(text, _edits(text, [*spans, *finder.known_spans(text, secrets)]))


def redact(text: str, secrets: Iterable[str] = (), home: str | None = None) -> str:
    """For a command line. An edit that would change what the line is seen to do is left out."""
    if len(text) > COMMAND_BYTES // 4 and len(text.encode(errors="replace")) > COMMAND_BYTES:
        return _without_home(redact_secrets(text, secrets), home)
    if "<<" in text:
        from scopegate.shell.heredocs import data_bodies

        text = _applied_faithfully(text, sorted(data_bodies(text, PLACEHOLDER)))
    known = list(finder.known_spans(text, secrets))
    text = _applied_faithfully(text, _edits(text, known), insist=True)
    text = _applied(text, _edits(text, finder.token_spans(text)))
    text = _applied_faithfully(text, _edits(text, finder.labelled_spans(text)))
    return _without_home(text, home)


def _without_home(text: str, home: str | None) -> str:
    home = (home or "").rstrip("/")
    if not home or home not in text:
        return text
    starts_path = r"(?:(?<![\w./~})-])|(?<=\s-[A-Za-z])|(?<=://))"
    return re.sub(starts_path + re.escape(home) + r"(?![\w-]|\.\w)", "~", text)


def _edits(text: str, spans: Iterable[finder.Span]) -> list[Edit]:
    """In order, with overlapping spans joined."""
    edits: list[Edit] = []
    for start, end in sorted(spans):
        if edits and start < edits[-1][1]:
            edits[-1] = (edits[-1][0], max(end, edits[-1][1]), PLACEHOLDER)
        elif text[start:end] not in PLACEHOLDER:
            edits.append((start, end, PLACEHOLDER))
    return edits


def _applied(text: str, edits: list[Edit]) -> str:
    pieces, at = [], 0
    for start, end, replacement in edits:
        pieces += [text[at:start], replacement]
        at = end
    return "".join([*pieces, text[at:]])


def _applied_faithfully(text: str, edits: list[Edit], insist: bool = False) -> str:
    """Make each edit that leaves the line's meaning alone.

    With `insist`, a secret that cannot be an ordinary word goes even so, say as a command's name.
    It then becomes a variable, so that the line reads as unknown and not as something harmless.
    """
    whole = _applied(text, edits)
    if whole == text or _meaning(whole) == (meaning := _meaning(text)):
        return whole
    kept: list[Edit] = []
    for trial, (start, end, replacement) in enumerate(edits):
        old = text[start:end]
        if trial >= _MOST_TRIALS:
            kept += [(start, end, replacement)] if re.fullmatch(r"[\w+=-]+", old) else []
        elif _meaning(_applied(text, [*kept, (start, end, replacement)])) == meaning:
            kept.append((start, end, replacement))
        elif insist and re.fullmatch(r"[\w./+=:@-]+", old) and re.search(r"\d|.{16}", old):
            kept.append((start, end, "${" + replacement + "}"))
            meaning = _meaning(_applied(text, kept))
    return _applied(text, kept)


def _meaning(line: str) -> object:
    """All that `analyse` concludes, but for the text of arguments."""
    from scopegate.shell.analyse import analyse
    from scopegate.shell.lexer import Lexer
    from scopegate.shell.tokens import UnreadableError

    if len(line.encode(errors="replace")) > COMMAND_BYTES:
        return None
    try:
        length = len(Lexer(line).read())
    except UnreadableError:
        length = 0
    seen = analyse(line, Place())
    steps = [(_program(s.text), s.presets, s.free, s.person_only) for s in seen.steps]
    domains = {tuple(host.split(".")[-2:]) for host in seen.hosts}
    contained = seen.stray_write is None, [path.count("/") for path in seen.writes]
    return length, steps, seen.opaque, contained, domains, seen.unknown_host


def _program(step_text: str) -> str:
    found = re.match(r"(?:\w+\+?=(?:'[^']*'|\\'|\S)*+ ?)*+(\S*)", step_text)
    return redact_secrets(found[1]) if found else ""
