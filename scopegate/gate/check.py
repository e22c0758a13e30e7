"""The gate: find the change, build the case, decide. Every verdict comes through here."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from scopegate.core.case import Case
from scopegate.core.decide import decide, paths_to_undo
from scopegate.core.report import Report
from scopegate.core.text import plural
from scopegate.gate.case import build_case
from scopegate.gate.local import spare_persons_work
from scopegate.gate.request import Request
from scopegate.gate.trees import Trees, find_trees, trees_of_base


def check(request: Request, to_agent: bool = False) -> Report:
    """Judge the requested change. `to_agent` says that an agent will read the report."""
    with ExitStack() as stack:
        trees: Trees | None
        if request.given.observation is None:
            trees = find_trees(request, stack)
        else:
            trees = trees_of_base(request, stack)
        return _report_on(request, trees, to_agent)


def _report_on(request: Request, trees: Trees | None, to_agent: bool) -> Report:
    """Build the case, decide it, and fit the advice to the base and to the reader."""
    report = decide(build_case(request, trees))
    if trees is None or request.given.observation is not None:
        return report
    undo = report.undo
    advises_undo = undo and undo.root and paths_to_undo(report.findings, undo)
    if undo and advises_undo and request.base and not trees.has_the_usual_merge_base():
        report = report._replace(undo=undo._replace(base=request.base))
    unpushed = trees.unpushed_base_commits() if report.state == "blocked" else 0
    if unpushed:
        note = (
            f"This change includes {plural(unpushed, 'commit')} that the base branch has here, but"
            " not on its remote. That work counts until a person pushes the base: don't undo it."
        )
        report = report._replace(notes=(*report.notes, note))
    if request.head is not None:  # only a check of the work tree knows whose work is whose
        return report
    return spare_persons_work(report, trees.stored, to_agent)


@contextmanager
def open_case(request: Request) -> Iterator[tuple[Case, Trees]]:
    """Build the case and yield it with its trees, which stay readable until the block ends."""
    with ExitStack() as stack:
        trees = find_trees(request, stack)
        yield build_case(request, trees), trees
