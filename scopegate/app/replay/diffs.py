"""The diffs of past changes. git works on the next ones while the caller judges these."""

import sys
import time
from collections.abc import Generator, Iterator
from queue import Queue
from threading import Event, Thread

from scopegate.core.change import Change
from scopegate.core.errors import CheckError
from scopegate.observe.diff import diff_each
from scopegate.observe.mainline import Landed
from scopegate.observe.repository import Repository
from scopegate.observe.sandbox import Sandbox

Diff = tuple[list[Change] | CheckError, list[str]]  # with notes on how it was counted

# Large batches save git's start-up, and slow ones would hold progress still.
_FIRST_BATCH, _LARGEST_BATCH = 10, 250
_BATCH_SECONDS = 1
# By default, the thread that feeds git would wait 5 ms for its turn after each system call.
_SWITCH_SECONDS = 0.0001


def landed_diffs(repository: Repository, landed: list[Landed]) -> Generator[Diff, None, None]:
    ready: Queue[list[Diff] | Exception] = Queue()
    abandoned = Event()

    def work() -> None:
        try:
            with Sandbox(repository) as sandbox:  # its own, as one can't serve two threads
                for batch in _batches(landed):
                    if abandoned.is_set():
                        return
                    ready.put(_diffs(sandbox, batch))
        except Exception as error:
            ready.put(error)

    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    worker = Thread(target=work, daemon=True)
    worker.start()
    try:
        awaited = len(landed)
        while awaited:
            if isinstance(diffs := ready.get(), Exception):
                raise diffs
            awaited -= len(diffs)
            yield from diffs
    finally:
        abandoned.set()
        worker.join()
        sys.setswitchinterval(usual)


def _batches(landed: list[Landed]) -> Iterator[list[Landed]]:
    """Each is sized by how long the caller took over the one before."""
    done, size = 0, _FIRST_BATCH
    while done < len(landed):
        started = time.perf_counter()
        yield landed[done : done + size]
        done += size
        fitting = size * _BATCH_SECONDS / (time.perf_counter() - started)
        size = max(1, min(int(fitting), _LARGEST_BATCH))


def _diffs(sandbox: Sandbox, batch: list[Landed]) -> list[Diff]:
    try:
        diffs, notes = diff_each(sandbox, [(one.parent, one.commit) for one in batch])
    except CheckError as error:
        too_large = about_one_change(error)
        if len(batch) == 1:
            return [(too_large, [])]
        # The limit on files is for each change, not for their sum.
        return [diff for one in batch for diff in _diffs(sandbox, [one])]
    return [(changes, notes) for changes in diffs]


def about_one_change(error: CheckError) -> CheckError:
    """A damaged repository or a lost remote would spoil every figure, so that stops the run."""
    if error.code == "git_error":
        raise error
    return error
