"""The verdict, as plain values for the renderers."""

from typing import Literal, NamedTuple

from scopegate.core.change import Change
from scopegate.core.content import Counts, NotRead
from scopegate.core.contract import Contract, Layer
from scopegate.core.errors import CheckError, Source, trace

Severity = Literal["block", "warning", "error"]
State = Literal["allowed", "blocked", "error"]


class Finding(NamedTuple):
    """`subject`, `details`, `source`, and all of an error's text, may hold users' text.

    Otherwise `message` and `next_step` hold only scopegate's own words and numbers, with
    backticks around code.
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
    layer: str | None = None  # whose block it is, where `source` may be another layer's line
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
        """Whose it is to clear. An agent may leave a content check that asks for a person."""
        from scopegate.core.catalogue import CATALOGUE

        if self.approvable and self.is_about_content:
            return "person"
        return CATALOGUE[self.code].resolver

    def as_error(self) -> str:
        where = f"{self.source}: " if self.source else ""
        return f"{self.code}: {where}{self.message} {self.next_step}"


class Usage(NamedTuple):
    """One budget. `files_changed`, `diff_lines` and `commands` are always reported."""

    name: str  # those three, `binary_bytes`, `elapsed_minutes`
    key: str  # the contract key that limits it
    used: float | None  # None: there is no log to count from
    limit: float | None
    source: Source | None = None


class ApprovalNeeded(NamedTuple):
    code: str
    digest: str
    subject: str | None = None  # the task, for `contract_unapproved`
    override: bool = False  # the comment must give a reason
    approvers: tuple[str, ...] | None = None  # in place of the policy's


class IgnoredApproval(NamedTuple):
    author: str
    why: str  # scopegate's own words: "the comment was edited"


class Widening(NamedTuple):
    """What one `/scopegate allow` line adds to a task."""

    paths: tuple[str, ...]
    by: str
    reason: str = ""


class RuleEdit(NamedTuple):
    """A contract file that the change edits, adds or deletes. A side with no file is None."""

    path: str
    before: Contract | Literal["unreadable"] | None
    after: Contract | Literal["unreadable"] | None


class Summary(NamedTuple):
    """What was observed, less bookkeeping."""

    paths_changed: tuple[str, ...] = ()
    diff_added: int = 0
    diff_removed: int = 0
    commands: tuple[str, ...] = ()
    renames: int = 0
    binary_files: tuple[tuple[str, int], ...] = ()  # path, new size in bytes
    uncounted_files: int = 0
    uncounted_lines: int = 0
    first_lines: tuple[tuple[str, int], ...] = ()  # if asked for: path, first added line
    changes: tuple[Change, ...] = ()
    new_dependencies: tuple[tuple[str, tuple[str, ...]], ...] = ()  # if read: manifest, names


class Undo(NamedTuple):
    """What it takes to word the line that undoes a finding."""

    merge_base: str
    renames: tuple[tuple[str, str], ...] = ()  # each old path and its new one
    # The way from the reader's folder to the work tree's root. None: no work tree was judged.
    root: str | None = None
    base: str | None = None  # one that `scopegate undo` has to be told of
    spared: tuple[str, ...] = ()  # files that the reader is not advised to undo


class Report(NamedTuple):
    findings: tuple[Finding, ...] = ()  # blocks first, in the catalogue's order, then by subject
    usages: tuple[Usage, ...] = ()
    layers: tuple[Layer, ...] = ()
    approvals_needed: tuple[ApprovalNeeded, ...] = ()
    ignored_approvals: tuple[IgnoredApproval, ...] = ()
    observed: Summary = Summary()
    notes: tuple[str, ...] = ()  # scopegate's own words
    judged: bool = True  # False: outside `applies_to`
    rule_edits: tuple[RuleEdit, ...] = ()
    excused: bool = False  # blocked, and observe mode lets it pass
    folder_usages: tuple[tuple[str, Usage], ...] = ()  # by folder, the fullest first
    undo: Undo | None = None  # None: git did not supply the change
    widenings: tuple[Widening, ...] = ()
    not_read: tuple[NotRead, ...] = ()  # by the content checks
    counts: Counts = Counts()

    @property
    def state(self) -> State:
        severities = {finding.severity for finding in self.findings}
        if "error" in severities:
            return "error"
        return "blocked" if "block" in severities else "allowed"

    def line_in_a_file(self, finding: Finding) -> Source | None:
        """Its source, unless that is a post or another repository, which can't be annotated."""
        contracts = (layer.contract for layer in self.layers)
        elsewhere = [c.path for c in contracts if c.is_posted or c.kind == "shared"]
        return finding.source if finding.source and finding.source.file not in elsewhere else None

    @property
    def exit_code(self) -> int:
        return ("allowed", "blocked", "error").index(self.state)

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(f.reason for f in self.findings if f.severity != "warning"))

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(f.reason for f in self.findings if f.severity == "warning"))


def error_report(error: Exception) -> Report:
    """Turn any failure into "could not check", so that none can pass or print a traceback."""
    trace(error)
    if isinstance(error, OSError) and error.strerror:
        where = f" ({error.filename})" if isinstance(error.filename, str) else ""
        advice = "Free some disk space, or correct the permissions, and try again."
        cause = f"A file could not be read or written: {error.strerror}{where}."
        return Report((Finding("internal_error", severity="error", message=cause, advice=advice),))
    if not isinstance(error, CheckError):
        message = f"{type(error).__name__}: {error}"
        return Report((Finding("internal_error", severity="error", message=message),))
    return Report(
        tuple(
            Finding(
                error.code,
                severity="error",
                message=problem.cause,
                source=problem.source,
                advice=problem.fix,
            )
            for problem in error.problems
        )
    )
