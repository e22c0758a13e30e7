"""The gate: observe, gather, decide. Every front end that gives a verdict comes through here."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Thread
from typing import TYPE_CHECKING

from scopegate.app.gate.observing import Observed, observe
from scopegate.app.gate.request import Request

if TYPE_CHECKING:
    from scopegate.core.case import Case
    from scopegate.core.report import Report

# Python's default makes the observer wait 5 ms for its turn after each 1 ms git call.
_TURN_SECONDS = 0.0002


def check(request: Request, to_agent: bool = False) -> "Report":
    with opened(request) as (case, observed):
        from scopegate.core.decide import decide

        if observed.stored is None or request.head is not None:
            return decide(case)
        from scopegate.app.gate.local import sparing_persons_work

        return sparing_persons_work(decide(case), observed.stored, to_agent)


def import_rules() -> None:
    """The slow imports, for a caller that has time to spare while git works."""
    import scopegate.app.gate.gather
    import scopegate.contract.yaml_document
    import scopegate.core.decide  # noqa: F401


@contextmanager
def opened(request: Request) -> Iterator[tuple["Case", Observed]]:
    """The case, and what it was gathered from while that stays readable."""
    with ExitStack() as stack:
        outcome: list[Observed | Exception] = []

        def work() -> None:
            try:
                outcome.append(observe(request, stack))
            except Exception as error:
                outcome.append(error)

        # git works while the rules and the YAML parser are imported: each takes about as long.
        sys.setswitchinterval(_TURN_SECONDS)
        observer = Thread(target=work, daemon=True)
        observer.start()
        import_rules()
        from scopegate.app.gate.gather import gather, gather_supplied

        observer.join()
        observed = outcome[0]
        if isinstance(observed, Exception):
            raise observed
        if request.observation is None:
            yield gather(observed), observed
        else:
            yield gather_supplied(observed.request, observed.view), observed
