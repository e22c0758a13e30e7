"""Point out that the gate remembers a task only for GitHub's retention period, a setting."""

from collections.abc import Iterator

from scopegate.commands.doctor.set_up import Result, SetUp


def check_memory(set_up: SetUp) -> Iterator[Result]:
    if set_up.jobs:
        yield Result(
            "ok",
            "A lost task is noticed unless the pull request idles past GitHub's retention period.",
            "That is 90 days by default. Set it under Settings, Actions, General.",
        )
