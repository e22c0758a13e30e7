"""Finds the commands that run tests, in a script, a Makefile, a manifest or a CI file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LONGEST_LINE = 2000
# Only tests count: people put `|| true` after other commands for good reasons.
_TEST_COMMAND = (
    r"(?<![\w.-])(?:pytest|tox|nox|unittest|jest|vitest|mocha|rspec|phpunit|ctest|nextest"
    r"|(?:run[_-])?tests?\.sh"
    r"|(?:npm|pnpm|yarn|bun|deno|go|cargo|dotnet|make|just|mvnw?|gradlew?|playwright|manage\.py)"
    r"(?: [^\s;&|]+){0,4}? (?:tests?|check|verify|e2e)(?:[:-][\w:-]+)?)(?![\w./:-])"
)
_NO_TEST_RUN = (
    r"\b(?:echo|install|add|grep|rm|pkill)\s|clean|clear|[:-]report(?![\w=-])"
    r"|\s--?(?:version|help|list(?:-?[Tt]ests)?|collect-only)(?![\w-])"
)
_ALWAYS_PASSES = r"""\|\| ?(?:[{(] ?)?(?:(?:/bin/)?true\b|:(?![^\s"'])|exit 0|echo\b)"""
# After an `echo`, these fail the line or leave word for a later step that does.
_KEEPS_THE_FAILURE = r"exit (?!0)|\bfalse\b|>(?!&2|>? ?\W*GITHUB_STEP_SUMMARY|>)"


class TestCommand(NamedTuple):
    command: str
    line: int
    is_ignored: bool
    text: str  # its whole line


def commands_in(text: str) -> Iterator[TestCommand]:
    """Yield the test commands in a file, whatever format holds its shell lines."""
    for number, line in _shell_lines(text):
        for command in re.finditer(_TEST_COMMAND, line):
            start = re.split(r"[;&|]", line[: command.start()])[-1]
            rest = line[command.end() :]
            if re.search(_NO_TEST_RUN, start + command[0] + re.split(r"[;&|]", rest)[0]):
                continue
            fallback = re.match(f"[^;]*?{_ALWAYS_PASSES}", rest)
            is_ignored = fallback and not re.search(_KEEPS_THE_FAILURE, rest[fallback.end() :])
            yield TestCommand(command[0], number, bool(is_ignored), line)


def _shell_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, joined to those that continue it, and without a comment."""
    parts: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        parts.append(line.rstrip().removesuffix("\\"))
        if not line.rstrip().endswith("\\"):
            joined = " " + " ".join(" ".join(parts).split())
            yield number + 1 - len(parts), joined.partition(" #")[0][:_LONGEST_LINE]
            parts = []
