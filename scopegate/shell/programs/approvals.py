"""Notice a command that may post `/scopegate approve`."""

from scopegate.shell.call import Call
from scopegate.shell.findings import mentions_approval

APPROVAL = "an approval comment"


def note_approval(call: Call) -> None:
    """For a program that posts. The text may reach it by a pipe or a file, so anywhere counts."""
    values = (value for word in call.arguments for value in word.values)
    if call.findings.mentions_approval or any(map(mentions_approval, values)):
        call.person_only = APPROVAL
