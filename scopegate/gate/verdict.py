"""A check's report: the verdict on its case, with advice that suits whoever asked."""

from scopegate.core.decide import decide, paths_to_undo
from scopegate.core.report import Report
from scopegate.gate.case import build_case
from scopegate.gate.local import spare_persons_work
from scopegate.gate.request import Request
from scopegate.gate.trees import Trees


def report_on(request: Request, trees: Trees | None, to_agent: bool) -> Report:
    """Build the case, decide it, and fit the advice to the base and to the reader."""
    report = decide(build_case(request, trees))
    if trees is None or request.given.observation is not None:
        return report
    undo = report.undo
    advises_undo = undo and undo.root and paths_to_undo(report.findings, undo)
    if undo and advises_undo and request.base and not trees.has_the_usual_merge_base():
        report = report._replace(undo=undo._replace(base=request.base))
    if request.head is not None:  # only a check of the work tree knows whose work is whose
        return report
    return spare_persons_work(report, trees.stored, to_agent)
