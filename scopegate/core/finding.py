"""What one rule found. This is apart from `report`, so that a hook need not import that."""

from typing import Literal, NamedTuple

from scopegate.core.errors import Source

Severity = Literal["block", "warning", "error"]


class Finding(NamedTuple):
    """One block, warning or error.

    `subject`, `details`, `source`, and all of an error's text, may hold users' text.

    Otherwise `message` and `next_step` hold only scopegate's own words and numbers, with backticks
    around code.
    """

    code: str
    message: str  # one sentence
    subject: str | None = None
    severity: Severity = "block"
    source: Source | None = None  # the contract line responsible
    details: tuple[str, ...] = ()  # names or values that the message refers to
    advice: str | None = None  # replaces the catalogue's next step
    files: tuple[str, ...] = ()  # the changed paths that it is about
    approvable: bool = False
    approved_by: str | None = None
    approval_reason: str | None = None  # given with an override
    approvers: tuple[str, ...] | None = None  # in place of the policy's
    lost_tasks: tuple[str, ...] = ()  # an approval names these, and not the change's content
    lines: tuple[int, ...] = ()  # in the new text of the file that is its subject
    is_whole: bool = False  # it is all that changed in that file, so undoing the file mends it
    awaits_task: bool = False  # an approval of the task would excuse it
    layer: str | None = None  # see `core.overrides`; needed where `source` is in another layer
    overridable: bool = False  # its layer allows that
    size: int | None = None  # what was counted, against a limit on size

    @property
    def reason(self) -> str:
        return self.code if self.subject is None else f"{self.code}:{self.subject}"

    @property
    def next_step(self) -> str:
        from scopegate.core.catalogue import CATALOGUE

        return self.advice or CATALOGUE[self.code].next_step

    @property
    def is_about_content(self) -> bool:
        from scopegate.core.catalogue import CATALOGUE

        return CATALOGUE[self.code].about == "content"

    @property
    def resolver(self) -> Literal["agent", "person"]:
        """Who can clear this finding. An agent may leave a content check that asks for a person."""
        from scopegate.core.catalogue import CATALOGUE

        if self.approvable and self.is_about_content:
            return "person"
        return CATALOGUE[self.code].resolver

    def as_error(self) -> str:
        """Return the finding as one line: its code, place, message and next step."""
        where = f"{self.source}: " if self.source else ""
        return f"{self.code}: {where}{self.message} {self.next_step}"


class Usage(NamedTuple):
    """One budget. `files_changed`, `diff_lines` and `commands` are always reported."""

    name: str  # those three, `binary_bytes`, `elapsed_minutes`
    key: str  # the contract key that limits it
    used: float | None  # None: there is no log to count from
    limit: float | None
    source: Source | None = None
