"""Reads which tests a settings file or a script tells a runner to run, or to leave out."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from scopegate.content.settings.tree import COMMENT, STRING

_PYTEST_LIST = (
    r"(?m)^([ \t]*+)(collect_ignore(?:_glob)?|norecursedirs)\b(?:[ \t]*+:[^=\n]*+)?[ \t]*+"
    r"(?:(?:\+?=|\.append|\.extend)[ \t]*+[(\[]++([^\])]*+)|=(.*+(?>\n[ \t]++\S.*+)*+))"
)
_SCRIPT_TOKEN = rf"(?s){COMMENT}|{STRING}|[\w$]++|[{{}}\[\]:,]"
# The keys of Jest, Playwright and Vitest. Vitest's count only directly under `test`.
_LEAVING_KEYS = ("testPathIgnorePatterns", "modulePathIgnorePatterns", "testIgnore", "test.exclude")
_RUNNING_KEYS = ("testMatch", "testRegex", "testDir", "roots", "test.include")
_RUNNER = r"(?<![\w.-])(pytest|addopts|PYTEST_ADDOPTS|jest|vitest|mocha)(?![\w./-])"
_LEAVING_FLAGS = (
    *("--ignore", "--ignore-glob", "--deselect"),
    *("--exclude", "--testPathIgnorePatterns"),
)
_WORD = r"""[^\s"'=,\\](?:[^\s"'=,\\]|\\(?!["'\s]|$)|,(?=[^\s"']))*+"""


class Choice(NamedTuple):
    """One path or pattern in a list of tests."""

    # "leaves": out of every run that uses the file. "may_leave": of one command, or on a condition.
    effect: Literal["runs", "leaves", "may_leave"]
    key: str  # the setting or the flag
    entry: str  # as it is written
    line: int
    is_pytests: bool

    @property
    def test_name(self) -> str:
        """The one test or class that it names, as in `test_a.py::test_b`, or "" for whole files."""
        _, separator, name = self.entry.partition("[")[0].rpartition("::")
        return name if separator else ""

    @property
    def glob(self) -> str:
        """The entry as a path pattern, without the name of a single test."""
        path = self.entry.partition("::")[0]
        path = re.sub(r"^(<rootDir>|\^|\.(?=/))", "/", path)
        if self.key.endswith(("PathIgnorePatterns", "testRegex")):
            path = _as_glob(path)
        return path.strip("/")


def _as_glob(regex: str) -> str:
    """Return the nearest glob to one of Jest's regular expressions, which is never run itself."""
    body = re.sub(r"\.[*+]|\w\?", "*", regex).replace("\\", "").replace("(", "@(")
    start = "" if body.startswith("/") else "*"
    end = "" if body.endswith(("/", "$")) else "*"
    return re.sub(r"\*+", "*", start + body.removesuffix("$") + end)


def choices_in(path: str, text: str) -> list[Choice]:
    """Return every entry in a file, whether it stands in a setting or in a command."""
    if path.endswith(".json"):
        return [*_in_script_settings(text), *_in_commands(text)]
    if path.endswith(("js", "ts")):
        return list(_in_script_settings(text))
    text = re.sub(r"(?m)(?:^[ \t]*+;|(?<!\S)#).*", "", text)
    return [*_in_pytest_settings(text), *_in_commands(text)]


def _in_pytest_settings(text: str) -> Iterator[Choice]:
    first_line, counted_to = 1, 0
    for found in re.finditer(_PYTEST_LIST, text):
        indent, key, in_brackets, in_ini = found.groups("")
        first_line += text.count("\n", counted_to, found.start())
        counted_to = found.start()
        for number, line in enumerate((in_brackets or in_ini).split("\n"), first_line):
            for entry in re.findall(_WORD, line):
                yield Choice("may_leave" if indent else "leaves", key, entry, number, True)


def _in_script_settings(text: str) -> Iterator[Choice]:
    """Yield the entries in a JSON or JavaScript file, which is never run."""
    line, counted_to = 1, 0
    for keys, string in _strings(text):
        key = ".".join(keys[-2:]) if keys[-1] in ("exclude", "include") else keys[-1]
        if key not in (*_LEAVING_KEYS, *_RUNNING_KEYS):
            continue
        line += text.count("\n", counted_to, string.start())
        counted_to = string.start()
        choice = Choice("leaves", key, string[0][1:-1], line, is_pytests=False)
        if key in _RUNNING_KEYS:
            yield choice._replace(effect="runs")
        elif "projects" in keys:  # another project may run them
            yield choice._replace(effect="may_leave")
        else:
            yield choice


def _strings(text: str) -> Iterator[tuple[list[str], re.Match[str]]]:
    """Yield each string that is a key's value or a list's item, with the nearest keys above it."""
    holders: list[str] = [""]  # the key of each open bracket
    key = word = previous = ""
    for found in re.finditer(_SCRIPT_TOKEN, text):
        token = found[0]
        if token.startswith(("//", "/*")):
            continue
        if token == ":":
            key = word
        elif token in ("{", "[", "}", "]", ","):
            if token in ("{", "["):
                holders.append(key or word)
            elif token != "," and len(holders) > 1:
                holders.pop()
            key = word = ""
        else:
            word = token.strip("\"'`")
            if word != token and previous in (":", "[", ","):
                yield holders[-5:] + ([key] if key else []), found
        previous = token


def _in_commands(text: str) -> Iterator[Choice]:
    """Yield the paths in each test command. A line that starts with a flag continues a command."""
    runner = flag = ""
    is_continued = False
    for number, line in enumerate(text.split("\n"), 1):
        if not (is_continued or re.match(r"""[\s"']*+(?:--?\w|$)""", line)):
            runner = ""
        for word in re.findall(_WORD, line) if runner or re.search(_RUNNER, line) else ():
            if word in ("&&", "||", "|", ";"):
                runner = ""
            elif not runner:
                runner = found[1] if (found := re.search(_RUNNER, word)) else ""
            elif not word.startswith("-"):
                yield _argument(runner, flag, word, number)
            flag = word if word.startswith("-") else ""
        is_continued = line.rstrip().endswith("\\") or flag in _LEAVING_FLAGS


def _argument(runner: str, flag: str, word: str, line: int) -> Choice:
    """Return what a word means to a runner, after this flag or after none."""
    choice = Choice("runs", flag, word, line, is_pytests=runner not in ("jest", "vitest", "mocha"))
    if flag not in _LEAVING_FLAGS:
        return choice
    return choice._replace(effect="leaves" if runner == "addopts" else "may_leave")
