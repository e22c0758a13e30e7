"""The files that coding agents take instructions from."""

import re
from collections.abc import Iterable, Iterator

from scopegate.core.change import ABSENT, Change
from scopegate.core.content import Sign

_FILES = (
    r"(agents|claude|gemini)(\.local|\.override)?\.md",
    r"\.(cursor|windsurf|cline|roo)rules",
    r"\.github/copilot-instructions\.md",
    r"\.junie/guidelines\.md",
)
_FOLDERS = (
    r"\.(cursor|windsurf|roo|continue|amazonq)/rules",
    r"\.(claude|cursor|gemini|codex|agents)/(agents|commands|rules|skills)",
    r"\.github/(agents|chatmodes|instructions|prompts|skills)",
    r"\.clinerules",
    r"\.kiro/steering",
)
_INSTRUCTIONS = rf"(?i)(^|/)(({'|'.join(_FILES)})\Z|({'|'.join(_FOLDERS)})/)"
# A page of a manual may be called `agents.md` too.
_A_PAGE = r"/(agents|claude|gemini)\.md\Z"


def changed_instructions(changes: Iterable[Change]) -> Iterator[Sign]:
    """Yield a sign for each changed file that agents read as instructions."""
    instructions, page = re.compile(_INSTRUCTIONS), re.compile(_A_PAGE)
    for change in changes:
        if any(instructions.search(path) and not page.search(path) for path in change.paths):
            verb = "edits"
            if change.new_mode == ABSENT:
                verb = "deletes"
            elif change.old_mode == ABSENT:
                verb = "adds"
            why = f"The change {verb} instructions that later agents will follow."
            yield Sign("instructions_changed", change.path, why, is_whole=True)
