"""The rules' reading of an analysed line, kept small so that these tests stand alone."""

from scopegate.core.command_line import PRESETS, Place
from scopegate.core.command_set import CommandSet
from scopegate.shell.analyse import analyse
from scopegate.shell.entries import patterns_of

PLACE = Place(root="/srv/shop", branch="fix-cart", base="main")


def command_set(entries, restricting=False):
    patterns = [(text, (entry, 1)) for entry in entries for text in patterns_of(entry, restricting)]
    return CommandSet([(entry, 1) for entry in entries], patterns)


def allowed(line, entries=(*PRESETS, "pytest *"), place=PLACE):
    seen, listed = analyse(line, place), command_set(entries)
    covered = all(
        step.free or listed.presets.intersection(step.presets) or listed.match(step.text)
        for step in seen.steps
    )
    return covered and seen.opaque is None and seen.stray_write is None


def matches_forbidden(line, entry):
    listed = command_set([entry], restricting=True)
    steps = analyse(line, PLACE).steps
    return any(listed.match(text) for step in steps for text in (step.text, *step.readings))


def lines(block):
    """One command a line; `⏎` is a line break inside a command."""
    return [line.strip().replace("⏎", "\n") for line in block.strip().split("\n")]
