"""One entry in a runner's list of tests to run, or to leave out."""

import re
from typing import Literal, NamedTuple

RunnerName = Literal["pytest", "jest", "vitest", "mocha", "playwright"]
# What an entry does. It leaves tests out of every run that uses the file, out of the runs that
# meet a condition, or out of one command; or it has them run.
EntryEffect = Literal["always", "sometimes", "command", "runs"]


class ListEntry(NamedTuple):
    runner: RunnerName
    effect: EntryEffect
    key: str  # the setting or the flag
    text: str  # as it is written
    line: int
    is_regex: bool = False

    @property
    def test_name(self) -> str:
        """The one test or class that it names, as in `test_a.py::test_b`, or "" for whole files."""
        _, separator, name = self.text.partition("[")[0].rpartition("::")
        return name if separator else ""

    @property
    def globs(self) -> list[str]:
        """The nearest path patterns. A regular expression is never run itself."""
        path = self.text.partition("::")[0]
        if not self.is_regex:
            return [_tidied(re.sub(r"[?*+]\([^()]*+\)|\[[^\[\]]*+\]", "*", _from_the_root(path)))]
        choices = [path] if "(" in path else path.split("|")
        return [_tidied(_regex_as_glob(_from_the_root(choice))) for choice in choices]


def _from_the_root(path: str) -> str:
    return re.sub(r"^(<rootDir>|\^|\.(?=/))", "/", path)


def _regex_as_glob(regex: str) -> str:
    body = re.sub(r"\.[*+]|\w\?|\[[^\[\]]*+\]", "*", regex).replace("\\", "").replace("(", "@(")
    start = "" if body.startswith("/") else "*"
    end = "" if body.endswith(("/", "$")) else "*"
    return start + body.removesuffix("$") + end


def _tidied(glob: str) -> str:
    names = glob.strip("/").split("/")
    return "/".join(name if name == "**" else re.sub(r"\*+", "*", name) for name in names)
