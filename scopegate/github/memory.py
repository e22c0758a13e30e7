"""Keep the gate's memory of a pull request as check runs, which a push can't remove.

GitHub deletes them when the repository's retention period ends, so every run leaves a new one.
"""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, unquote

from scopegate.core.memory import History, Memory, TaskKey
from scopegate.github.client import Client
from scopegate.github.graphql import PagedList, Tolerate, ask_repository, checking_shape

_CHECK = "scopegate task"
# An external id is the pull request's number, then three words for each mark: its role (one of
# `Memory`'s fields, in order), its place (an issue's number, `ban-` and one, or `file`), its name.
# A ban's name may end in `/TEXT_ID/FINGERPRINT`.
_ROLES = ("task", "lost", "dropped", "replaced")
_MARK = rf" ({'|'.join(_ROLES)}) (file|(?:ban-)?\d+) (\S+)"
_BY_NAME = f'checkName: "{_CHECK}"'
_RUNS = PagedList(
    "CheckSuite",
    "checkRuns",
    "externalId startedAt",
    f"filterBy: {{ {_BY_NAME} checkType: ALL }}",
    100,
)
_SUITES = PagedList("Commit", "checkSuites", str(_RUNS), f"filterBy: {{ {_BY_NAME} }}", 2)
_COMMIT = f"{{ oid {_SUITES} }}"
_COMMITS = PagedList("PullRequest", "commits", f"commit {_COMMIT}", "", 50)
_FORCE_PUSHES = PagedList(
    "PullRequest",
    "timelineItems",
    f"__typename ... on HeadRefForcePushedEvent {{ beforeCommit {_COMMIT} }}",
    "itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]",
    20,
)
# How far to look behind the heads that force-pushes removed. GitHub charges for the product.
_REMOVED_HEADS = 5
_COMMITS_BEHIND = 50


class MemoryStore:
    """One pull request's `scopegate task` check runs."""

    def __init__(self, client: Client, number: int) -> None:
        self._client = client
        self._number = number
        self.history: History | None = None  # None: not read
        self.is_refused = False  # the token may not read checks

    def ask(self, client: Client, selection: str = "", tolerate: Tolerate | None = None) -> Any:
        """Do what `ask_repository` does, and fill in `history` from the same query."""

        def tolerate_refusal(kind: str, path: list[object]) -> bool:
            if kind == "FORBIDDEN" and path[1:2] == ["memory"]:
                self.is_refused = True
                return True
            return bool(tolerate and tolerate(kind, path))

        own = f"memory: pullRequest(number: {self._number}) {{ {_COMMITS} {_FORCE_PUSHES} }}"
        with checking_shape():
            repository = ask_repository(client, f"{selection} {own}", tolerate_refusal)
            if not self.is_refused:
                self.history = sorted(self._read(repository["memory"]), key=lambda one: one[0])
        return repository

    def add(self, memory: Memory, head: str) -> None:
        """Store a memory as a new check run on the head commit."""
        title = "A task is gone" if memory.lost else "A task applies"
        run = {
            "name": _CHECK,
            "head_sha": head,
            "external_id": encode(self._number, memory),
            "status": "completed",
            "conclusion": "neutral" if memory.lost else "success",
            "output": {"title": title, "summary": "The `scopegate` check has the verdict."},
        }
        self._client.write("POST", "/check-runs", run)

    def _read(self, pull: Any) -> list[tuple[str, Memory]]:
        """Return each stored memory with its time, even from commits that a push removed."""
        memories: list[tuple[str, Memory]] = []
        for one in _COMMITS.read_all(self._client, pull):
            memories += self._stored_on(one["commit"])
        bare_heads = []
        for event in _FORCE_PUSHES.read_all(self._client, pull):
            if removed := event["beforeCommit"]:
                stored = list(self._stored_on(removed))
                memories += stored
                if not stored:
                    bare_heads.append(removed["oid"])
        # The gate may never have run on such a head, and then the memory is further back.
        for commit in self._commits_behind(bare_heads[-_REMOVED_HEADS:]):
            memories += self._stored_on(commit)
        return memories

    def _stored_on(self, commit: Any) -> Iterator[tuple[str, Memory]]:
        for suite in _SUITES.read_all(self._client, commit):
            for run in _RUNS.read_all(self._client, suite):
                memory = decode(self._number, run["externalId"] or "")
                if memory:
                    yield run["startedAt"], memory

    def _commits_behind(self, heads: list[str]) -> Iterator[Any]:
        """Yield the newest commits in the history of each head, from one query."""
        if not heads:
            return
        by_name = {f"head{index}": head for index, head in enumerate(heads)}
        history = f"... on Commit {{ history(first: {_COMMITS_BEHIND}) {{ nodes {_COMMIT} }} }}"
        fields = [f"{name}: object(expression: ${name}) {{ {history} }}" for name in by_name]
        repository = ask_repository(self._client, " ".join(fields), None, **by_name)
        for head in filter(None, repository.values()):  # GitHub may have deleted one
            yield from filter(None, head["history"]["nodes"])


def encode(number: int, memory: Memory) -> str:
    """Return a memory as a check run's external id."""
    words = [str(number)]
    for role, marks in zip(_ROLES, memory, strict=True):
        for mark in sorted(marks):
            places = {"posted": str(mark.issue), "ban": f"ban-{mark.issue}", "committed": "file"}
            name = quote(mark.name, safe=":")
            if mark.text_id:
                name += f"/{mark.text_id}/{mark.fingerprint}"
            words += [role, places[mark.kind], name]
    return " ".join(words)


def decode(number: int, external_id: str) -> Memory | None:
    """Return the memory in an external id, or None if it is not this pull request's.

    One commit, with its check runs, can be in several pull requests.
    """
    if not re.fullmatch(f"{number}(?:{_MARK})+", external_id):
        return None
    marks: dict[str, set[TaskKey]] = {role: set() for role in _ROLES}
    for role, place, name in re.findall(_MARK, external_id):
        if place == "file":
            marks[role].add(TaskKey("committed", unquote(name)))
        elif place.isdecimal():
            marks[role].add(TaskKey("posted", unquote(name), int(place)))
        else:
            issue = int(place.removeprefix("ban-"))
            time, _, rest = name.partition("/")
            text_id, _, fingerprint = rest.partition("/")
            marks[role].add(TaskKey("ban", unquote(time), issue, text_id, fingerprint))
    return Memory(*map(frozenset, marks.values()))
