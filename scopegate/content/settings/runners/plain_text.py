"""Reads the flags of test commands, and pytest's `norecursedirs`, whatever format holds them."""

import re
from collections.abc import Iterator

from scopegate.content.settings.runners.entry import EntryEffect, ListEntry, RunnerName

_COMMENT = r"(?m)(?:^[ \t]*+;|(?<!\S)#).*"
_FOLDERS = r"(?m)^norecursedirs[ \t]*+=[ \t]*+(\[[^\]]*+|.*+(?>\n[ \t]++\S.*+)*+)"
_JEST_FLAG = "--testPathIgnorePatterns"
_LEAVING_FLAGS = ("--ignore", "--ignore-glob", "--deselect", "--exclude", _JEST_FLAG)
# The words after which a runner's arguments follow.
_STARTS: dict[str, RunnerName] = {
    r"pytest|addopts|PYTEST\w*+": "pytest",
    f"jest|{_JEST_FLAG}": "jest",
    "vitest": "vitest",
    "mocha": "mocha",
}
_START = rf"(?<![\w.-])(?:{'|'.join(_STARTS)})(?![\w./-])"
_WORD = r"""[^\s"'=,\\](?>[^\s"'=,\\]|\\(?!["'\s]|$)|,(?=[^\s"']))*+"""


def entries_in(text: str) -> list[ListEntry]:
    text = re.sub(_COMMENT, "", text)
    return [*_folders(text), *_arguments(text)]


def _folders(text: str) -> Iterator[ListEntry]:
    found = re.search(_FOLDERS, text)
    if not found:
        return
    first_line = text.count("\n", 0, found.start()) + 1
    for number, line in enumerate(found[1].removeprefix("[").split("\n"), first_line):
        for word in re.findall(_WORD, line):
            yield ListEntry("pytest", "always", "norecursedirs", word, number)


def _arguments(text: str) -> Iterator[ListEntry]:
    """Yield the paths in each test command. A line that starts with a flag continues a command."""
    start = flag = ""
    is_continued = False
    for number, line in enumerate(text.split("\n"), 1):
        if not (is_continued or re.match(r"""[\s"']*+(?:--?\w|$)""", line)):
            start = flag = ""
        for word in re.findall(_WORD, line) if start or re.search(_START, line) else ():
            if not start and (found := re.search(_START, word)):
                start = found[0]
            elif word in ("&&", "||", "|", ";"):
                start = flag = ""
            elif start and not word.startswith("-"):
                yield _argument(start, flag, word, number)
            if word.startswith("-"):
                flag = word
            elif flag != _JEST_FLAG:  # that one takes any number of values
                flag = ""
        awaits_a_value = flag in _LEAVING_FLAGS and flag != _JEST_FLAG
        is_continued = awaits_a_value or line.rstrip().endswith("\\")


def _argument(start: str, flag: str, word: str, line: int) -> ListEntry:
    """Return what a word means to a runner, after this flag or after none."""
    runner = next(_STARTS[words] for words in _STARTS if re.fullmatch(words, start))
    effect: EntryEffect = "runs"
    if flag in _LEAVING_FLAGS:
        effect = "always" if start == "addopts" else "command"
    return ListEntry(runner, effect, flag, word, line, is_regex=flag == _JEST_FLAG)
