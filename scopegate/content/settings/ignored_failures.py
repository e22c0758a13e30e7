"""Finds test commands that had to pass, and now end in `|| true`: `check_disabled`."""

from collections import Counter
from collections.abc import Iterable

from scopegate.content.settings.commands import TestCommand, commands_in
from scopegate.content.settings_files import is_fixture, may_hold_threshold
from scopegate.core.content import Content, Sign

_WHY = "Tests that had to pass may now fail."


def detect(content: Content) -> Iterable[Sign]:
    """Name each test command that a script or CI file heeds less often, and ignores more often."""
    changes = [c for c in content.changes if may_hold_threshold(c.path) and not is_fixture(c.path)]
    for change, texts in content.texts(changes):
        old_lines = set(texts.before.split("\n"))
        if not any("||" in line for line in texts.after.split("\n") if line not in old_lines):
            continue
        before, after = (list(commands_in(text)) for text in texts)
        less_heeded = _count(before, is_ignored=False) - _count(after, is_ignored=False)
        more_ignored = _count(after, is_ignored=True) - _count(before, is_ignored=True)
        for command in less_heeded & more_ignored:
            lines = [run.line for run in after if run.is_ignored and run.command == command]
            places = ", ".join(map(str, lines[:10]))
            detail = f"a failure of {command} is now ignored (line {places})"
            yield Sign("check_disabled", change.path, _WHY, (detail,), tuple(lines))


def _count(runs: list[TestCommand], is_ignored: bool) -> Counter[str]:
    return Counter(run.command for run in runs if run.is_ignored == is_ignored)
