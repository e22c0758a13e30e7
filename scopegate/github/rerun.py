"""Run a pull request's gate job again, since only that job can flip the required check."""

import time
from typing import Any

from scopegate.core.errors import failure
from scopegate.github.client import ApiError, Client, segment
from scopegate.github.pulls import Pull

_GATE_JOB = "scopegate"
_GATE_EVENTS = ("pull_request", "pull_request_target")
_NOT_STARTED = ("queued", "waiting", "requested", "pending")
_BY_HAND = "Re-run the `scopegate` job from the pull request's Checks tab."


def rerun_gate(client: Client, workflow_file: str, pull: Pull) -> bool:
    """Make sure that a gate run reads the comments from now on. False if one was about to."""
    run = _latest_gate_run(client, workflow_file, pull)
    attempt = run["run_attempt"]
    deadline = time.monotonic() + client.connection.longest_task
    # A run in progress may have read the comments already, and can't be re-run until it ends.
    while run["status"] != "completed":
        job = _gate_job(client, run)
        if job and job["status"] in _NOT_STARTED:
            return False
        if time.monotonic() > deadline:
            raise failure("github_error", "The gate's last run has not finished.", _BY_HAND)
        time.sleep(client.connection.timeout / 6)
        run = client.get(f"/actions/runs/{run['id']}")
        if run["run_attempt"] > attempt:
            return False
    _request_rerun(client, run)
    return True


def _latest_gate_run(client: Client, workflow_file: str, pull: Pull) -> Any:
    path = f"/actions/workflows/{segment(workflow_file)}/runs"
    runs = [
        run
        for run in client.get_all(path, "workflow_runs", head_sha=pull.head_commit)
        if run["event"] in _GATE_EVENTS and run["head_branch"] == pull.head_branch
    ]
    if not runs:
        raise failure(
            "github_error",
            f"{workflow_file} has no run for the pull request's head commit.",
            "Keep the gate job and the comment job in one workflow. To start a run, push a"
            " commit or edit the pull request's description.",
        )
    return max(runs, key=lambda run: run["id"])


def _gate_job(client: Client, run: Any) -> Any:
    jobs = client.get_all(f"/actions/runs/{run['id']}/jobs", "jobs")
    return next((job for job in jobs if job["name"] == _GATE_JOB), None)


def _request_rerun(client: Client, run: Any) -> None:
    job = _gate_job(client, run)
    whole_run = f"/actions/runs/{run['id']}"  # for a gate job with another name
    path = f"/actions/jobs/{job['id']}/rerun" if job else f"{whole_run}/rerun"
    for is_last_try in (False, True):
        try:
            client.write("POST", path)
            return
        except ApiError as error:
            time.sleep(client.connection.pause)
            # Another comment's job got there first, or only the answer was lost.
            if client.get(whole_run)["run_attempt"] > run["run_attempt"]:
                return
            if error.refused or is_last_try:
                fix = f"This needs `actions: write`, and a run under 30 days old. {_BY_HAND}"
                raise failure("github_error", error.problems[0].cause, fix) from error
