"""End every git when this process is told to stop, and unwind so that temporary folders go."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

if sys.platform == "win32":
    _STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
else:
    _STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

# For each process that runs, the function that kills it.
killers: set[Callable[[], None]] = set()
_stopped_by: int | None = None
_is_postponed = False


def stop_on_signals() -> None:
    """Make each stop signal call the `killers`, and then raise as Ctrl-C does."""
    for number in _STOPS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under `nohup`
            signal.signal(number, _stop)


def is_stopping() -> bool:
    return _stopped_by is not None


def stopped_status() -> int:
    """Return the exit status for the signal that stopped this process."""
    return 128 + (_stopped_by or signal.SIGINT)


@contextmanager
def postponed() -> Iterator[None]:
    """Hold back a stop signal's `KeyboardInterrupt` until the block ends.

    Use it only in the main thread, where signals arrive.
    """
    global _is_postponed
    was_stopping = is_stopping()
    _is_postponed = True
    try:
        yield
    finally:
        _is_postponed = False
        if is_stopping() and not was_stopping:
            raise KeyboardInterrupt


def _stop(number: int, _: object) -> None:
    global _stopped_by
    if is_stopping():  # a second signal must not cut the tidying short
        return
    _stopped_by = number
    for kill in list(killers):
        kill()
    if not _is_postponed:
        raise KeyboardInterrupt
