"""The gate: find the change, build the case, decide. Every verdict comes through here."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from scopegate.core.report import Report
from scopegate.gate.request import Request
from scopegate.gate.trees import Trees, find_trees, trees_of_base

if TYPE_CHECKING:
    from scopegate.core.case import Case

# The builder is imported once git has run, so that `scopegate check` can do both at once.


def check(request: Request, to_agent: bool = False) -> Report:
    """Judge the requested change. `to_agent` says that an agent will read the report."""
    with ExitStack() as stack:
        trees: Trees | None
        if request.given.observation is None:
            trees = find_trees(request, stack)
        else:
            trees = trees_of_base(request, stack)
        from scopegate.gate.verdict import report_on

        return report_on(request, trees, to_agent)


@contextmanager
def open_case(request: Request) -> Iterator[tuple["Case", Trees]]:
    """Build the case and yield it with its trees, which stay readable until the block ends."""
    from scopegate.gate.case import build_case

    with ExitStack() as stack:
        trees = find_trees(request, stack)
        yield build_case(request, trees), trees
