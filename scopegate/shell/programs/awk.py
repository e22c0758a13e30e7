"""awk reads, unless its program runs a command or redirects its output."""

import re

from scopegate.shell.call import READ_ONLY, Call, Presets
from scopegate.shell.options import Options

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_TOKEN = rf"(?s){_STRING}|#[^\n]*|\w+|\|\||\+\+|--|\\\n|[^ \t]"
# Dialects disagree on a `/` between brackets, so none may stand there.
_REGEX = r"(?:[^/\\\[\n]++|\\.|\[\^?+\]?+(?:\[:\w+:\]|\\.|[^\]/\\\n])*+\])*+/"
_BEFORE_REGEX = ("print", "printf", "return", "else", "do", "in", "case", "exit")
_ACTING = ("system", "|", "@", '"', "ARGV", "extension")


def judge(call: Call) -> Presets:
    options = Options(call.arguments, "-F -v", in_order=True)
    if not options.only("") or not options.operands:
        return ()
    program, *files = options.operands
    harmless = program.values and not program.vague and all(map(_is_harmless, program.values))
    # gawk treats these names as sockets.
    sockets = any("/inet" in word.text for word in (program, *files))
    return READ_ONLY if harmless and not sockets else ()


def _is_harmless(program: str) -> bool:
    previous = ""
    printing = False
    opened: list[str] = []  # for each open parenthesis, the token in front of it
    print_depth = 0
    at = 0
    while found := re.compile(_TOKEN).search(program, at):
        token, at = found.group(), found.end()
        if token == "\\\n" or token.startswith("#"):
            continue
        if token[0].isdigit() and token.strip("0123456789abcdefxABCDEFX"):
            return False  # `1system` is two tokens to awk
        if token in _ACTING or (token == ">" and printing and len(opened) <= print_depth):
            return False
        if token == "/" and previous in ("++", "--", "length", "getline", "condition)"):
            # It may divide or start a regex, so the rest has to be harmless either way.
            return not re.search(r"system|ARGV|[|>@]", program[at:])
        if token == "/" and not _ends_value(previous):
            regex = re.compile(_REGEX).match(program, at)
            if not regex:
                return False
            token, at = "regex", regex.end()
        elif token in ("print", "printf"):
            printing, print_depth = True, len(opened)
        elif token in (";", "}") or (token == "\n" and _ends_value(previous)):
            printing = False
        elif token == "(":
            opened.append(previous)
        elif token == ")" and opened and opened.pop() in ("if", "while", "for"):
            token = "condition)"
        previous = token
    return True


def _ends_value(token: str) -> bool:
    last = token[-1:]
    return token not in _BEFORE_REGEX and (last.isalnum() or last in (")", "]", '"', "_", "."))
