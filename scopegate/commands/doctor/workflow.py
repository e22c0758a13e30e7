"""Check that a workflow runs the gate, with all that the policy needs."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from scopegate.commands.doctor.set_up import Result, SetUp
from scopegate.commands.doctor.workflow_files import (
    events_of,
    gate_jobs,
    is_review_relay,
    parse_workflow,
    runner_labels,
)
from scopegate.commands.hooks import UNKNOWN_SOURCE
from scopegate.core import layout
from scopegate.core.contract import Contract
from scopegate.core.errors import CheckError

_GITLAB = ".gitlab-ci.yml"
_HOSTED_LABELS = ("ubuntu-", "windows-", "macos-")
_HELD = Result(
    "ok",
    "A review has the gate run again, unless GitHub holds its run, as for a newcomer's fork.",
    "Then comment `/scopegate`. If the gate's own run is held, a writer must approve it.",
)


def check_workflow(set_up: SetUp) -> Iterator[Result]:
    problems = list(_workflow_problems(set_up))
    paths = dict.fromkeys(job.workflow for job in set_up.jobs) or [_GITLAB]
    yield from problems or (Result("ok", f"{path} is on {set_up.base}.") for path in paths)
    if not problems and any(map(is_review_relay, set_up.workflows.values())):
        yield _HELD
    if set_up.jobs and set_up.connection and set_up.connection.is_enterprise_server:
        yield from _enterprise_server_needs(set_up)


def _enterprise_server_needs(set_up: SetUp) -> Iterator[Result]:
    """Yield what to check by hand on GitHub Enterprise Server.

    Only the server's owner can see its runners, and what they can reach.
    """
    for path, data in set_up.own_workflows.items():
        for label in sorted(runner_labels(data)):
            if label.startswith(_HOSTED_LABELS):
                message = (
                    f"{path} runs on `{label}`, but Enterprise Server has no hosted runners."
                    " Its jobs queue unless one of yours has that label."
                )
                yield Result("unchecked", message, "Set each `runs-on` to a self-hosted runner.")
    yield Result(
        "unchecked",
        "On Enterprise Server, the runner must reach the action and its image.",
        "Turn on GitHub Connect or mirror the action. Mirror the image, or use `native`.",
    )


def _workflow_problems(set_up: SetUp) -> Iterator[Result]:
    files = sorted(Path(set_up.root, layout.WORKFLOWS).glob("*.y*ml"))
    unmerged = {layout.WORKFLOWS + f.name: f.read_bytes() for f in files if f.is_file()}
    for path, data in (unmerged | set_up.workflows).items():
        if UNKNOWN_SOURCE in str(parsed := parse_workflow(data)):
            fix = f"Name the repository that hosts scopegate there, {set_up.merge}."
            yield Result("problem", f"{path} has the placeholder {UNKNOWN_SOURCE}.", fix)
        elif not parsed and b"scopegate" in data:
            yield Result("problem", f"{path} is not valid YAML.", f"Correct it, {set_up.merge}.")
    if not set_up.jobs:
        if b"scopegate" not in (set_up.on_base(_GITLAB) or b""):
            written = [path for path, data in unmerged.items() if gate_jobs(path, data)]
            first = f"Commit {written[0]}" if written else "Run `scopegate init`, commit it"
            message = f"No workflow on {set_up.base} runs scopegate on pull requests."
            yield Result("problem", message, f"{first}, {set_up.merge}.")
        return
    with suppress(CheckError):  # the policy's own check reports it
        yield from _lacks(set_up, set_up.policy) if set_up.policy else ()


def _lacks(set_up: SetUp, policy: Contract) -> Iterator[Result]:
    """Yield a problem for each event or permission that the policy needs and the workflows lack."""
    ours = [parse_workflow(data) for data in set_up.workflows.values() if b"scopegate" in data]
    events = {event for workflow in ours for event in events_of(workflow)}
    renew = f"Move {set_up.jobs[0].workflow} aside, run `scopegate init`, {set_up.merge}."
    if policy.tasks_from_issues:
        for job in (job for job in set_up.jobs if not job.reads_issues):
            message = f"`tasks_from_issues` is on, but the job `{job.name}` cannot read issues."
            fix = f"Add `issues: read` to its `permissions` in {job.workflow}."
            yield Result("problem", message, fix)
        if "issues" not in events:
            message = "`tasks_from_issues` is on, but no workflow runs on the `issues` event."
            yield Result("problem", message, renew)
    if policy.approve_by_review:
        if "pull_request_review" not in events:
            message = "`approve_by_review` is on, but no workflow runs on `pull_request_review`."
            fix = f"Run `scopegate init`, commit the review workflow, {set_up.merge}."
            yield Result("problem", message, fix)
        if "workflow_run" not in events:
            message = "`approve_by_review` is on, but no workflow runs on `workflow_run`."
            yield Result("problem", message, renew)
