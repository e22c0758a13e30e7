"""The result of a check, as plain values for the renderers."""

from typing import Literal, NamedTuple

from scopegate.core.change import Change
from scopegate.core.content import Counts, NotRead
from scopegate.core.contract import AppliedContract, Contract
from scopegate.core.errors import CheckError, Source, trace
from scopegate.core.finding import Finding, Usage

State = Literal["allowed", "blocked", "error"]


class ApprovalNeeded(NamedTuple):
    """An approval that the change still waits for, and the digest that a person must quote."""

    code: str
    digest: str
    subject: str | None = None  # the task, for `contract_unapproved`
    override: bool = False  # the comment must give a reason
    approvers: tuple[str, ...] | None = None  # in place of the policy's


class IgnoredApproval(NamedTuple):
    """An attempt to approve that did not count, and why."""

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
    """The files, lines and commands of the change, without scopegate's own tasks and logs."""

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
    """What a renderer needs in order to print the command that undoes a finding."""

    merge_base: str
    renames: tuple[tuple[str, str], ...] = ()  # each old path and its new one
    # The way from the reader's folder to the work tree's root. None: no work tree was judged.
    root: str | None = None
    base: str | None = None  # one that `scopegate undo` has to be told of
    spared: tuple[str, ...] = ()  # files that the reader is not advised to undo


class Report(NamedTuple):
    """The findings on one change, with all else that a renderer shows."""

    findings: tuple[Finding, ...] = ()  # blocks first, in the catalogue's order, then by subject
    usages: tuple[Usage, ...] = ()
    applied_contracts: tuple[AppliedContract, ...] = ()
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
        """The verdict. An error outranks a block, and warnings alone are allowed."""
        severities = {finding.severity for finding in self.findings}
        if "error" in severities:
            return "error"
        if "block" in severities:
            return "blocked"
        return "allowed"

    def line_in_a_file(self, finding: Finding) -> Source | None:
        """Return the contract line behind a finding, if it is in a file of this repository.

        A line in a post or in the shared policy cannot be annotated.
        """
        contracts = (applied.contract for applied in self.applied_contracts)
        elsewhere = [c.path for c in contracts if c.is_posted or c.kind == "shared"]
        if finding.source is None or finding.source.file in elsewhere:
            return None
        return finding.source

    @property
    def policy(self) -> Contract | None:
        """The repository's root policy, if it has one."""
        contracts = (applied.contract for applied in self.applied_contracts)
        return next((contract for contract in contracts if contract.kind == "policy"), None)

    @property
    def exit_code(self) -> int:
        return ("allowed", "blocked", "error").index(self.state)

    @property
    def reasons(self) -> list[str]:
        """Each block and error once, as `code` or `code:subject`."""
        return list(dict.fromkeys(f.reason for f in self.findings if f.severity != "warning"))

    @property
    def warnings(self) -> list[str]:
        """Each warning once, in the same form."""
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
