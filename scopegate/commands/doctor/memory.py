"""Name the one limit of the gate's memory that is a setting of GitHub's."""

from collections.abc import Iterator

from scopegate.commands.doctor.set_up import Result, SetUp


def check_memory(set_up: SetUp) -> Iterator[Result]:
    if set_up.jobs:
        yield Result(
            "unchecked",
            "GitHub deletes check runs when their retention period ends. A pull request that is"
            " idle for longer forgets that it had a task.",
            "Under Settings, Actions, General, keep that period long, or set `require_task`.",
        )
