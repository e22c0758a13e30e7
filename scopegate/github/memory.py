"""The gate's memory of a pull request, kept as check runs, since nobody can delete one."""

import re
from collections.abc import Iterator
from typing import Any

from scopegate.core.memory import Mark, Memory
from scopegate.github.client import Client
from scopegate.github.discussion import well_formed
from scopegate.github.graphql import Listing, ask_repository

_CHECK = "scopegate task"
_MEMORY = re.compile(r"(\d+)(?: task (\d+) (\S+))?(?: lost (\d+) (\S+))?")
_BY_NAME = f'checkName: "{_CHECK}"'
_RUNS = Listing(
    "CheckSuite",
    "checkRuns",
    "externalId startedAt",
    f"filterBy: {{ {_BY_NAME} checkType: ALL }}",
    10,
)
_SUITES = Listing("Commit", "checkSuites", str(_RUNS), f"filterBy: {{ {_BY_NAME} }}", 2)
_COMMIT = f"{{ oid {_SUITES} }}"
_COMMITS = Listing("PullRequest", "commits", f"commit {_COMMIT}", "", 50)
_FORCE_PUSHES = Listing(
    "PullRequest",
    "timelineItems",
    f"__typename ... on HeadRefForcePushedEvent {{ beforeCommit {_COMMIT} }}",
    "itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]",
    20,
)


class Memories:
    def __init__(self, client: Client, number: int) -> None:
        self._client, self._number = client, number
        selection = f"pullRequest(number: {number}) {{ {_COMMITS} {_FORCE_PUSHES} }}"
        with well_formed():
            pull = ask_repository(client, selection)["pullRequest"]
            self._found = sorted(self._read(pull), key=lambda found: found[0])
        self.earlier = tuple((time, memory) for time, _, memory in self._found)

    def add(self, memory: Memory, head: str) -> None:
        if self._found and self._found[-1][1:] == (head, memory):
            return
        marks = (
            f" {name} {mark.issue} {mark.posted}"
            for name, mark in zip(memory._fields, memory, strict=True)
            if mark
        )
        title = "A posted task is gone" if memory.lost else "A posted task applies"
        run = {
            "name": _CHECK,
            "head_sha": head,
            "external_id": f"{self._number}{''.join(marks)}",
            "status": "completed",
            "conclusion": "neutral" if memory.lost else "success",
            "output": {"title": title, "summary": "The `scopegate` check has the verdict."},
        }
        self._client.write("POST", "/check-runs", run)

    def _read(self, pull: Any) -> Iterator[tuple[str, str, Memory]]:
        commits = [one["commit"] for one in _COMMITS.of(self._client, pull)]
        commits += [event["beforeCommit"] for event in _FORCE_PUSHES.of(self._client, pull)]
        for commit in filter(None, commits):
            for suite in _SUITES.of(self._client, commit):
                for run in _RUNS.of(self._client, suite):
                    found = _MEMORY.fullmatch(run["externalId"] or "")
                    # A commit can be in several pull requests.
                    if found and int(found[1]) == self._number:
                        task, lost = (
                            Mark(int(found[at]), found[at + 1]) if found[at] else None
                            for at in (2, 4)
                        )
                        yield run["startedAt"], commit["oid"], Memory(task, lost)
