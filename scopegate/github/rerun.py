"""Find the pull requests that an event concerns, and run their gate job again.

Only that job can flip the required check.
"""

import re
import time
from enum import Enum
from typing import Any

from scopegate.core.errors import failure
from scopegate.core.layout import GATE_JOB
from scopegate.core.posts import Tie
from scopegate.github.client import ApiError, Client, segment
from scopegate.github.graphql import PagedList, ask_repository
from scopegate.github.pulls import Pull
from scopegate.inputs.links import named_issues

_GATE_EVENTS = ("pull_request", "pull_request_target")
_NOT_STARTED = ("queued", "waiting", "requested", "pending")
_FAILED = ("failure", "timed_out", "cancelled")
_RUN_NAME = re.compile(r"Pull request (\d+) at ([0-9a-f]+)")  # the workflow's `run-name`
_NEW_RUN = "To start a new run, edit the pull request's description."


class RerunOutcome(Enum):
    """What came of asking for a re-run. Each value is the text to log."""

    REQUESTED = "the gate job will run again"
    STARTING = "a gate job is starting, and will see the change"
    HELD = "the newest gate run is held or never started, so a writer must approve or replace it"


def _is_hidden_pull(kind: str, path: list[object]) -> bool:
    """Return whether a query's error is about a pull request that the token may not see."""
    return kind in ("FORBIDDEN", "NOT_FOUND") and path[-3:-1] == [_CLOSERS.field, "nodes"]


_CLOSERS = PagedList(
    "Issue",
    "closedByPullRequestsReferences",
    "number repository { nameWithOwner }",
    tolerate=_is_hidden_pull,
)


def pulls_for(client: Client, issue: int) -> list[Pull]:
    """Return the open pull requests that a scope in this issue would judge."""
    selection = f"nameWithOwner issue(number: {issue}) {{ {_CLOSERS} }}"
    repository = ask_repository(client, selection, _is_hidden_pull)
    linked = {
        pull["number"]
        for pull in _CLOSERS.read_all(client, repository["issue"])
        if pull["repository"]["nameWithOwner"] == repository["nameWithOwner"]
    }

    def names_it(pull: Pull) -> bool:
        ours = client.connection.repository
        ties = named_issues(pull.title, pull.description, pull.head_branch, ours)
        return ties.get(issue) in (Tie.CLOSES, Tie.RELATES)

    return [pull for pull in _open_pulls(client) if pull.number in linked or names_it(pull)]


def pulls_at(client: Client, commit: str, branch: str | None) -> list[Pull]:
    """Return the open pull requests with this head commit, or else with this head branch.

    A workflow run's own list of its pull requests leaves out those from forks.
    """
    pulls = _open_pulls(client)
    at_commit = [pull for pull in pulls if pull.head_commit == commit]
    return at_commit or [pull for pull in pulls if pull.head_branch == branch]


def _open_pulls(client: Client) -> list[Pull]:
    return [Pull.parse(data) for data in client.get_all("/pulls", state="open")]


def rerun_gate(client: Client, workflow_file: str, pull: Pull) -> RerunOutcome:
    """Make sure that a gate run reads the pull request and its issue from now on."""
    outcomes: list[RerunOutcome] = []  # newest first
    for listed in _gate_runs(client, workflow_file, pull):
        is_covered = any(outcome is not RerunOutcome.HELD for outcome in outcomes)
        outcome = _rerun(client, listed, only_if_failed=is_covered)
        if outcome:
            outcomes.append(outcome)
    return outcomes[0]  # GitHub goes by the newest run, even one that it holds


def _rerun(client: Client, listed: Any, only_if_failed: bool) -> RerunOutcome | None:
    """Re-run one run's gate job. Return None if there is no need.

    Older runs that failed are repeated too, as one may block a merge beside a newer pass.
    """
    run = _wait_until_finished(client, listed)
    if run is None:
        return RerunOutcome.STARTING
    if only_if_failed and run.get("conclusion") not in _FAILED:
        return None
    # Re-running a held run would release it, and only a person may. It has no jobs, even
    # once it is cancelled or has expired.
    if run.get("conclusion") == "action_required":
        return RerunOutcome.HELD
    jobs = _jobs(client, run)
    if not jobs:
        return RerunOutcome.HELD
    _request_rerun(client, run, jobs.get(GATE_JOB))
    return RerunOutcome.REQUESTED


def _gate_runs(client: Client, workflow_file: str, pull: Pull) -> list[Any]:
    """Return the gate workflow's runs for the pull request's head, newest first."""
    path = f"/actions/workflows/{segment(workflow_file)}/runs"
    runs = [
        run
        for run in client.get_all(path, "workflow_runs", head_sha=pull.head_commit)
        if run["event"] in _GATE_EVENTS and run["head_branch"] == pull.head_branch
    ]
    if not runs:
        target_runs = client.get_all(path, "workflow_runs", event="pull_request_target")
        runs = [run for run in target_runs if _is_for(run, pull)]
    if not runs:
        raise failure(
            "github_error",
            f"{workflow_file} has no run for the head commit.",
            f"{_NEW_RUN} A push or a pull request made with GITHUB_TOKEN starts none. Keep this"
            " job and the gate job in one workflow.",
        )
    return sorted(runs, key=lambda run: -run["id"])


def _is_for(run: Any, pull: Pull) -> bool:
    """Return whether a run that GitHub attaches to its workflow's commit is for this head."""
    title = run.get("display_title") or ""
    named = _RUN_NAME.fullmatch(title)
    if named:
        return (int(named[1]), named[2]) == (pull.number, pull.head_commit)
    # With no `run-name`, a run has its pull request's title.
    if run["head_branch"] in (pull.base_branch, pull.default_branch):
        return title == pull.title
    return bool(run["head_branch"] == pull.head_branch)


def _wait_until_finished(client: Client, run: Any) -> Any:
    """Wait for the run to end and return it, or None if its gate job has yet to start."""
    attempt = run["run_attempt"]
    deadline = time.monotonic() + client.connection.longest_task
    # A run in progress may have read the comments already, and can't be re-run until it ends.
    while run["status"] not in ("completed", "action_required"):
        job = _jobs(client, run).get(GATE_JOB)
        if job and job["status"] in _NOT_STARTED:
            return None
        if time.monotonic() > deadline:
            raise failure("github_error", "The gate's last run has not finished.", _NEW_RUN)
        time.sleep(client.connection.timeout / 6)
        run = client.get(f"/actions/runs/{run['id']}")
        if run["run_attempt"] > attempt:
            return None
    return run


def _jobs(client: Client, run: Any) -> dict[str, Any]:
    return {job["name"]: job for job in client.get_all(f"/actions/runs/{run['id']}/jobs", "jobs")}


def _request_rerun(client: Client, run: Any, job: Any) -> None:
    """Ask GitHub to repeat the job, or the whole run if `job` is None. Tries twice."""
    whole_run = f"/actions/runs/{run['id']}"  # for a gate job with another name
    path = f"/actions/jobs/{job['id']}/rerun" if job else f"{whole_run}/rerun"
    for is_last_try in (False, True):
        try:
            client.write("POST", path)
            return
        except ApiError as error:
            time.sleep(client.connection.pause)
            # Another event's job got there first, or only the answer was lost.
            if client.get(whole_run)["run_attempt"] > run["run_attempt"]:
                return
            if error.refused or is_last_try:
                fix = (
                    f"{_NEW_RUN} A re-run needs `actions: write`, and GitHub allows none after"
                    " 30 days or 50 re-runs."
                )
                raise failure("github_error", error.problems[0].cause, fix) from error
