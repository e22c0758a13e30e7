"""sed reads, or edits in place, unless its script runs or writes something."""

import re

from scopegate.shell.arguments import Argument
from scopegate.shell.call import EDIT, READ_ONLY, Call, Presets
from scopegate.shell.options import Options

_FLAGS = (
    "-n -E -r -s -u -z --quiet --silent --regexp-extended --separate --unbuffered --null-data "
    "--posix --sandbox --debug --in-place --version --help"
)
_BETWEEN = r"[\s;]*"
_LINE_ADDRESS = r"[ \t]*(?:[0-9]+(?:~[0-9]+)?|\$|[+~][0-9]+)?[ \t]*"
_HARMLESS_COMMAND = (
    r"(?s)[{}=dDFgGhHnNpPxz]|[lqQ][ \t]*[0-9]*|[#rR][^\n]*|[:btT][ \t]*[\w.-]*(?=[\s;}]|\Z)"
    r"|[aic](?:[^\\\n]++|\\.?)*+"
)


def judge(call: Call) -> Presets:
    options = Options(call.arguments, "-e -f -l -i? --expression --file --line-length")
    scripts, files = options.values("-e --expression"), options.operands
    in_place = options.has("-i --in-place")
    if in_place and files and files[0].value == "":  # `-i ''`, as BSD sed wants it
        files = files[1:]
    if not scripts and not options.has("-f --file"):
        scripts, files = files[:1], files[1:]
    safe = options.only(_FLAGS) and not options.has("-f --file") and _all_harmless(scripts)
    if not in_place:
        return READ_ONLY if safe else ()
    for file in files:
        safe &= call.findings.write(file, call.state)
        for backup in options.values("-i --in-place"):
            suffix = backup.value
            # With a `*` or a `/`, the suffix can name any file.
            safe &= suffix is not None and "*" not in suffix and "/" not in suffix
            for name in file.values if safe and suffix else ():
                safe &= call.findings.write(Argument(f"{name}{suffix}"), call.state)
    return EDIT if safe else ()


def _all_harmless(scripts: list[Argument]) -> bool:
    if any(script.vague or script.splits or not script.values for script in scripts):
        return False
    if len(scripts) == 1:
        return all(map(_is_harmless, scripts[0].values))
    texts = [script.value for script in scripts if script.value is not None]
    return len(texts) == len(scripts) and _is_harmless("\n".join(texts))


def _is_harmless(script: str) -> bool:
    """Whether it reads to its end without an `e` or a `w`, as a command or as a flag."""
    at = 0
    try:
        while (at := _skip(_BETWEEN, script, at)) < len(script):
            at = _address(script, at)
            if script.startswith(",", at):
                at = _address(script, at + 1)
            at = _skip(r"[ \t!]*", script, at)
            command = script[at]
            if command in "sy":
                delimiter = script[at + 1]
                at = _delimited(script, at + 2, delimiter, brackets=command == "s")
                at = _delimited(script, at, delimiter, brackets=False)
                at = _skip(r"[gpiImM0-9 \t]*+(?=[;}#\n]|\Z)", script, at)
            else:
                at = _skip(_HARMLESS_COMMAND, script, at)
    except (IndexError, ValueError):
        return False
    return True


def _skip(pattern: str, script: str, at: int) -> int:
    found = re.compile(pattern).match(script, at)
    if not found:
        raise ValueError(pattern)
    return found.end()


def _address(script: str, at: int) -> int:
    at = _skip(_LINE_ADDRESS, script, at)
    if script[at] not in "/\\":
        return at
    at += script[at] == "\\"
    return _skip(r"[IM \t]*", script, _delimited(script, at + 1, script[at], brackets=True))


def _delimited(script: str, at: int, delimiter: str, brackets: bool) -> int:
    if delimiter in "\\\n[]":
        raise ValueError(delimiter)
    while script[at] != delimiter:
        if brackets and script[at] == "[":
            at = _skip(r"\[\^?+\]?+(?:\[:\w+:\]|\[(?![:.=])|[^\[\]\n])*+\]", script, at)
        else:
            at += 2 if script[at] == "\\" else 1
    return at + 1
