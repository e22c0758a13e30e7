"""Read PowerShell and cmd lines.

Only a single plain command is analysed in full. Of any other line, only the words are seen.
"""

import re
from binascii import a2b_base64
from collections.abc import Iterator
from contextlib import suppress

from scopegate.shell.arguments import Argument

UNREADABLE = (
    "it is PowerShell or cmd. Run one program such as git, rg or scopegate at a time, with plain"
    " words and `/` in paths, or use bash"
)
# No alias, function or cmdlet has these names, as they have `rm`, `ls`, `curl`, `sc` and `where`.
PLAIN_PROGRAMS = (
    "scopegate git gh rg python python3 py pytest ruff mypy tox pip uv poetry node npm npx pnpm "
    "yarn tsc go cargo dotnet java mvn gradle make cmake docker"
)
# PowerShell takes `-a.b` and `-a:b` apart. It drops an empty string, and a batch file reads
# `%^&|<>` even inside one.
_PLAIN_WORD = r"(?:--[\w./=:+-]*+|-[\w/=+-]*+|[\w./][\w./=:+-]*+|'{0}'|\"{0}\")".format(
    r"(?!-)[\w ./=:+,;@#*?~()\[\]{}-]++"
)
_PLAIN = rf"(?a)(?:{PLAIN_PROGRAMS.replace(' ', '|')})(?> ++{_PLAIN_WORD})*+(?: 2>&1)?"
_DRIVE = r"(?:(?<![\w-])|(?<= -\w))[A-Za-z]:"
_ASSIGNMENT = r"""\$[\w:]++ *+= *+(?:'[^']*+'|"[^"]*+")?"""  # unless quoted, a command follows
_TOKEN = (
    _ASSIGNMENT + r"""|[\d*]?>&\d|[\d*]?>>?|[;|&(){}\n\r]|(?>'[^']*+'|"[^"]*+"|[^\s;|&(){}>])++"""
)
_MOVING = ("cd", "chdir", "sl", "set-location", "pushd", "push-location")
READING_CMDLETS = ("get-content", "gc", "get-childitem", "gci", "dir", "select-string", "test-path")
_VALUED = ("executionpolicy", "ep", "workingdirectory", "wd", "windowstyle", "version")
_VALUED_FORMATS = ("inputformat", "if", "outputformat", "of", "configurationname", "settingsfile")


def is_plain(line: str) -> bool:
    """Whether PowerShell starts the same program as bash would, with the same arguments."""
    return bool(re.fullmatch(_PLAIN, line.strip(" "))) and not names_a_drive(line)


def names_a_drive(text: str) -> bool:
    return bool(re.search(_DRIVE, text))


def bare_name(program: str) -> str:
    """Return a program's name in lower case, without its folder or an ending such as `.exe`.

    Windows finds `git` under any case, with or without its ending.
    """
    name = program.replace("\\", "/").rpartition("/")[2].lower()
    return re.sub(r"\.(?:exe|cmd|bat|com)\Z", "", name)


def visible_commands(script: str) -> Iterator[list[str]]:
    """Yield the words of each command that can be seen in the script.

    The script may run other commands too, and what looks like one may be only text.
    """
    words: list[str] = []
    redirects = False
    for token in (*re.findall(_TOKEN, re.sub(r"[`^](?:\r?\n)?", "", script)), ";"):
        word = re.sub("['\"]", "", token).replace("\\", "/")
        if re.fullmatch(r"[\d*]?>(?:>|&\d)?", token):
            redirects = "&" not in token
        elif token in ";|&(){}\n\r":
            if words and (name := bare_name(words[0])):
                yield ["cd" if name in _MOVING else name, *words[1:]]
            words, redirects = [], False
        elif redirects:
            yield ["out-file", word]
            redirects = False
        elif words or not (token in (".", "call") or re.match(_ASSIGNMENT, token)):
            words.append(word)


def inline_script(program: str, arguments: list[Argument], stdin: Argument | None) -> str | None:
    """Return what shows of the script that a call hands to PowerShell or cmd, or None if none."""
    name = bare_name(program)
    if name not in ("cmd", "pwsh", "powershell"):
        return None
    words = [word.value or word.text for word in arguments]
    piped = stdin.text if stdin else ""
    if name == "cmd":
        for index, word in enumerate(words):
            if switch := re.match(r"(?i)(?:/+[a-z](?::\w+)?)*?/+[ckr]", word):
                return " ".join([word[switch.end() :], *words[index + 1 :]])
        is_cmd = all(w.computed or w.text.startswith("/") for w in arguments)
        return piped if is_cmd else None
    if len(words) == 1 and words[0].lower().lstrip("-") in ("v", "version", "h", "help", "?"):
        return None
    is_value = False
    for index, word in enumerate(words):
        option = word.lower().lstrip("-/") if re.fullmatch(r"(?:--?|/)\w+", word) else None
        if arguments[index].value is None and (arguments[index].splits or not is_value):
            return " ".join(words[index:])
        if is_value:
            is_value = False
        elif option is None:
            # Only `pwsh` takes its first operand for a file.
            return None if name == "pwsh" and word != "-" else " ".join([*words[index:], piped])
        elif "file".startswith(option):
            return piped if words[index + 1 : index + 2] == ["-"] else None
        elif "commandwithargs".startswith(option) or option == "cwa":
            rest = words[index + 1 :]
            return piped if rest == ["-"] else " ".join(rest)
        elif "encodedcommand".startswith(option) or option == "ec":
            with suppress(ValueError, IndexError):
                return a2b_base64(words[index + 1]).decode("utf-16-le")
            return ""
        elif any(known.startswith(option) for known in _VALUED + _VALUED_FORMATS):
            is_value = option not in ("i", "s")  # these are -Interactive and a server mode
        elif not option.startswith(("no", "l", "sta", "mta", "int")):
            return " ".join(words[index + 1 :])
    return piped
