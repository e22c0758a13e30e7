"""The comment that `scopegate widen` leaves in a task's file, so that a reviewer sees its reason.

A comment is no part of a digest, and anyone can write one: it is shown, and never judged.
"""

import json
from typing import NamedTuple

from scopegate.core.contract import Contract

_START = "# widened: "


class WideningNote(NamedTuple):
    """What one `scopegate widen` added to a task, and why."""

    gains: dict[str, object]  # by the task's keys: the entries added, or the new limit
    why: str


def with_note(text: str, note: WideningNote) -> str:
    """Return a YAML contract's text with the note as its last line."""
    fields = {**note.gains, "why": note.why}
    spelled = json.dumps(fields, ensure_ascii=False)
    if not spelled.isprintable():  # YAML would refuse it, or end the comment there
        spelled = json.dumps(fields)
    line_end = "\r\n" if "\r\n" in text else "\n"
    if not text.endswith("\n"):
        text += line_end
    return f"{text}{_START}{spelled}{line_end}"


def notes_in(task: Contract) -> list[WideningNote]:
    """Return a task's notes, oldest first. A comment in any other form is passed over."""
    notes = []
    for line in task.text.splitlines():
        if not line.startswith(_START):
            continue
        try:
            fields = json.loads(line.removeprefix(_START))
        except (ValueError, RecursionError):
            continue
        if isinstance(fields, dict) and isinstance(fields.get("why"), str):
            why = fields.pop("why")
            notes.append(WideningNote(fields, why))
    return notes
