"""The gate: find the change, build the case, decide. Every verdict comes through here."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from scopegate.core.case import Case
from scopegate.core.decide import decide
from scopegate.core.report import Report
from scopegate.gate.case import build_case, case_from_observation
from scopegate.gate.local import sparing_persons_work
from scopegate.gate.request import Request
from scopegate.gate.trees import Trees, base_alone, find_trees


def check(request: Request, to_agent: bool = False) -> Report:
    if request.observation is not None:
        with ExitStack() as stack:
            return decide(case_from_observation(request, base_alone(request, stack)))
    with opened(request) as (case, trees):
        in_work_tree = request.head is None
        return sparing_persons_work(decide(case), trees.stored if in_work_tree else None, to_agent)


@contextmanager
def opened(request: Request) -> Iterator[tuple[Case, Trees]]:
    """The case, and the trees that it was built from while they stay readable."""
    with ExitStack() as stack:
        trees = find_trees(request, stack)
        yield build_case(trees), trees
