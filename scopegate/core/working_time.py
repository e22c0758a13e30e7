"""The working time that a command log shows."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

IDLE_SECONDS = 30 * 60


def is_timed(record: Mapping[str, Any]) -> bool:
    """Return whether a log's record counts towards the working time.

    A refused edit spends no time: it neither ends a gap nor splits an idle one.
    """
    return bool(record["type"] != "edit")


def worked(gap: float, record: Mapping[str, Any]) -> float:
    """Return how much of the gap before a record was work.

    A long gap is idle time, unless it ends with a command's result.
    """
    running = record["type"] == "result" and not record.get("idle")
    return gap if gap > 0 and (gap <= IDLE_SECONDS or running) else 0


def working_seconds(records: Sequence[Mapping[str, Any]]) -> float:
    """Add up the gaps between a log's records, leaving out the idle ones."""
    ordered = sorted(filter(is_timed, records), key=lambda record: record["at"])
    return sum(worked(later["at"] - earlier["at"], later) for earlier, later in pairwise(ordered))
