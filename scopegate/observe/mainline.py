"""The changes that have landed on a branch: its first-parent line."""

from typing import NamedTuple

from scopegate.observe.sandbox import Sandbox

_MOST_THAT_GIT_COUNTS = 2**31 - 1


class Landed(NamedTuple):
    commit: str
    parent: str  # the first
    subject: str


class Mainline(NamedTuple):
    landed: list[Landed]  # newest first
    end: str | None  # why there are fewer than were asked for: "root" or "shallow"


def mainline(sandbox: Sandbox, tip: str, last: int) -> Mainline:
    most = f"--max-count={min(last, _MOST_THAT_GIT_COUNTS)}"
    shape = ("--no-commit-header", "--format=%H%x00%P%x00%s")
    landed: list[Landed] = []
    for line in sandbox.git.run("rev-list", "--first-parent", most, *shape, tip).split("\n"):
        commit, parents, subject = line.split("\0", 2)
        if not parents:  # its diff would be the whole tree, which nobody proposed as one change
            return Mainline(landed, "shallow" if commit in sandbox.shallow else "root")
        landed.append(Landed(commit, parents.partition(" ")[0], subject))
    return Mainline(landed, None)
