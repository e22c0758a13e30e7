"""What `doctor`'s checks look at, and what they answer."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from scopegate.commands.doctor.workflow_files import (
    WorkflowJob,
    gate_jobs,
    is_review_relay,
)
from scopegate.core import layout
from scopegate.core.contract import Contract
from scopegate.core.errors import CheckError
from scopegate.gate.contracts import ContractFiles
from scopegate.gate.request import Request
from scopegate.gate.trees import Trees
from scopegate.git.repository import Repository
from scopegate.git.scratch import ScratchGit
from scopegate.github.client import Client
from scopegate.github.connection import Connection, local_connection
from scopegate.github.rules import (
    BranchRules,
    plan_lacks_rules,
    read_rules,
)

CheckState = Literal["ok", "unchecked", "problem", "error"]


class Result(NamedTuple):
    state: CheckState
    message: str
    fix: str = ""


def results_of(error: CheckError, state: CheckState, lead: str = "") -> Iterator[Result]:
    return (Result(state, f"{lead}{p._replace(fix='')}", p.fix) for p in error.problems)


class UncheckedError(Exception):
    """A check lacks something that it needs. The arguments are a message and a fix."""


class SetUp:
    """What the checks look at, each part read once. The base is the default branch."""

    def __init__(self, repository: Repository, scratch: ScratchGit) -> None:
        self.repository, self._scratch, self._objects = repository, scratch, scratch.objects
        self.root = repository.work_tree()
        found = None if repository.is_empty() else repository.default_base(None)
        self._commit = found.commit if found else None
        self.branch = (found and found.branch) or "the default branch"
        self.base = re.sub(r"^refs/\w+/", "", found.full_name) if found else self.branch
        self.merge = f"merge it into {self.branch}, and fetch"

    def on_base(self, path: str) -> bytes | None:
        entry = self._objects.entry(self._commit, path) if self._commit else None
        if entry is None or not entry.is_file:
            return None
        return self._objects.read(entry.id, path, 3_000_000)  # GitHub's limit for CODEOWNERS

    def has(self, *paths: str) -> bool:
        """Say whether any of these paths exists in the work tree."""
        return any(os.path.lexists(os.path.join(self.root, path)) for path in paths)

    @cached_property
    def contracts(self) -> ContractFiles:
        assert self._commit
        return ContractFiles(Trees.at(self._scratch, self._commit, Request(refreshes=True)))

    @cached_property
    def policy(self) -> Contract | None:
        own = self.contracts.policy(self._commit) if self._commit else None
        return own and self.contracts.with_shared(own)[0]

    @cached_property
    def workflows(self) -> dict[str, bytes]:
        names = self._objects.listing(self._commit, layout.WORKFLOWS) if self._commit else {}
        paths = (layout.WORKFLOWS + name for name in names if name.endswith((".yml", ".yaml")))
        return {path: self.on_base(path) or b"" for path in paths}

    @cached_property
    def jobs(self) -> list[WorkflowJob]:
        return [job for path, data in self.workflows.items() for job in gate_jobs(path, data)]

    @cached_property
    def own_workflows(self) -> dict[str, bytes]:
        """The workflows that run the gate, and the one that tells it of a review, by path."""
        gates = {job.workflow for job in self.jobs}
        listed = self.workflows.items()
        return {path: data for path, data in listed if path in gates or is_review_relay(data)}

    @cached_property
    def connection(self) -> Connection | None:
        return local_connection(self.repository.remote_url(), os.environ)

    @cached_property
    def client(self) -> Client:
        connection = self.connection
        if connection is None and not self.repository.remote_url():
            raise UncheckedError("There is no remote `origin`.", "Run `git remote add origin URL`.")
        if connection is None:
            fix = "For GitHub Enterprise Server, set GH_HOST and GH_ENTERPRISE_TOKEN."
            raise UncheckedError("The remote `origin` is not on GitHub.", fix)
        if not connection.token:
            fix = "Run `GH_TOKEN=$(gh auth token) scopegate doctor`."
            raise UncheckedError("There is no token to ask GitHub with.", fix)
        return Client(connection)

    @cached_property
    def rules(self) -> BranchRules:
        return read_rules(self.client, self.branch)

    @cached_property
    def plan_lacks_rules(self) -> bool:
        return plan_lacks_rules(self.client, self.branch)
