"""GitHub fails. A block stays a block, the comment stays single, and the job ends."""

import math
import time

import pytest

from scopegate.core.errors import CheckError
from scopegate.github.client import ApiError, Client
from scopegate.github.clone import new_clone
from scopegate.github.connection import Connection
from scopegate.github.graphql import ask_repository
from tests.action.changes import CREEP, CREEP_REASONS
from tests.support.github import LoopbackGitHub
from tests.support.github_server import Fault

GIT = "/info/refs|/git-upload-pack"
API = "(/repos/|/graphql)"
IMPATIENT = {"SCOPEGATE_TIMEOUT": "0.5"}
SHARES = 2  # each sweep is split, so that it spreads over the test workers


def sweep(github, pull, share, **fault):
    """Run the gate with the first call failing, then the second, until all have had a turn."""
    before = list(pull.comments)
    for nth in range(1 + share, 100, SHARES):
        pull.comments[:] = before
        injected = github.inject(Fault(nth=nth, **fault))
        run = github.run_gate(pull, env={"SCOPEGATE_TIMEOUT": "1"})
        github.recover()
        if injected.seen < nth:
            assert nth > 5
            return
        yield run, len(pull.comments) - len(before)
    pytest.fail("The run makes over a hundred calls.")


@pytest.mark.parametrize("share", range(SHARES))
@pytest.mark.parametrize(
    "fault",
    [
        {"on": API, "answer": "drop", "takes_effect": True},
        {"on": API, "answer": 404},
        {"on": API, "answer": 503, "times": math.inf},
    ],
    ids=["answer lost", "refused", "down from then on"],
)
def test_each_api_call_fails_in_turn(github, blocked_pull, fault, share):
    blocked_pull.comment("reader", "/scopegate approve " + "0" * 32)
    for run, comments_made in sweep(github, blocked_pull, share, **fault):
        assert (run.exit_code, run.reasons) in ((1, CREEP_REASONS), (2, ["github_error"])), run.log
        assert comments_made <= 1
        if fault["answer"] == "drop":
            assert (run.exit_code, comments_made) == (1, 1)


@pytest.mark.parametrize("share", range(SHARES))
@pytest.mark.parametrize("times", [1, math.inf], ids=["once", "from then on"])
def test_each_git_request_fails_in_turn(repo, github, pull, times, share):
    """The task alone would pass this change, so a policy that went unread would show."""
    repo.on_main({".scopegate/approved/any.yml": "allowed_paths: ['**']\nbranches: [work]\n"})
    repo.commit(CREEP)
    expected = [(1, CREEP_REASONS), (2, ["git_error"])][: 1 if times == 1 else 2]
    for run, comments_made in sweep(github, pull, share, on=GIT, times=times):
        assert (run.exit_code, run.reasons) in expected, run.log
        assert comments_made == 1


def test_server_errors_are_retried_a_bounded_number_of_times(github, pull):
    github.inject(Fault(502, on="GET .*/pulls/1", times=3))
    assert github.run_gate(pull, {"comment": "never"}).exit_code == 0
    github.recover()
    outage = github.inject(Fault(502, on="GET .*/pulls/1", times=math.inf))
    run = github.run_gate(pull, {"comment": "never"})
    assert (run.exit_code, outage.seen) == (2, 4)
    assert "502" in run.log


@pytest.mark.parametrize(
    ("status", "headers", "least_wait"),
    [
        (429, {"Retry-After": "1"}, 1),
        (403, {"Retry-After": "0"}, 0),
        (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"}, 0),
    ],
)
def test_a_short_rate_limit_is_waited_out(github, pull, status, headers, least_wait):
    times = []
    stamp = lambda: times.append(time.monotonic())  # noqa: E731
    github.inject(Fault(status, on="POST .*/comments", headers=headers, meanwhile=stamp))
    github.inject(Fault(None, on="POST .*/comments", nth=2, meanwhile=stamp))
    assert github.run_gate(pull).exit_code == 0
    assert len(pull.comments) == 1
    assert times[1] - times[0] >= least_wait


@pytest.mark.parametrize(
    ("headers", "calls"),
    [
        ({"Retry-After": "3600"}, 1),
        ({"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "99999999999"}, 1),
        ({"Retry-After": "0"}, 4),
    ],
)
def test_a_long_or_endless_rate_limit_is_not(github, pull, headers, calls):
    limit = github.inject(Fault(403, on="GET .*/pulls/1", headers=headers, times=math.inf))
    run = github.run_gate(pull, {"comment": "never"})
    assert (run.exit_code, limit.seen) == (2, calls)
    assert "rate limit" in run.log


@pytest.mark.parametrize(
    ("status", "body", "calls"),
    [
        (403, b'{"message": "You have exceeded a secondary rate limit."}', 4),
        (200, b'{"errors": [{"type": "RATE_LIMITED", "message": "Slow down"}]}', 4),
        (200, b'{"errors": [{"message": "You have exceeded a secondary rate limit."}]}', 4),
        (403, b'{"message": "Resource not accessible by integration"}', 1),
        (200, b'{"errors": [{"type": "FORBIDDEN", "message": "No"}]}', 1),
    ],
)
def test_a_rate_limit_that_no_header_tells_of(github, status, body, calls):
    urls = (github.url, github.url, f"{github.url}/graphql")
    client = Client(Connection(*urls, github.repository, github.token, timeout=0.2))
    fault = github.inject(Fault(status, body=body, times=math.inf))
    with pytest.raises(ApiError) as raised:
        ask_repository(client, "nameWithOwner")
    assert fault.seen == calls
    assert ("has reset" in raised.value.problems[0].fix) == (calls > 1)


def test_an_allowed_change_stays_allowed_when_nothing_can_be_posted(github, pull):
    github.inject(Fault(500, on="POST .*/repos/", times=math.inf))
    run = github.run_gate(pull)
    assert run.exit_code == 0
    assert run.log.count("the verdict stands") == 2


def test_a_comment_that_lands_after_its_retry_is_not_left_doubled(github, pull):
    github.inject(Fault(504, on="POST .*/comments"))
    land = lambda: pull.comment(github.token_login, github.calls[-1].json["body"])  # noqa: E731
    github.inject(Fault(None, on="POST .*/comments", nth=2, meanwhile=land))
    github.run_gate(pull)
    assert len(pull.comments) == 1
    assert [call.method for call in github.calls].count("DELETE") == 1


@pytest.mark.parametrize(
    ("on", "nth"),
    [("GET .*/pulls/1", 1), ("POST .*/comments", 1), ("/info/refs", 1), ("/git-upload-pack", 4)],
    ids=["read", "write", "first fetch", "fetch on demand"],
)
def test_a_call_that_hangs_times_out(github, blocked_pull, on, nth):
    hang = github.inject(Fault("hang", on=on, nth=nth, takes_effect=True))
    assert github.run_gate(blocked_pull, env=IMPATIENT).reasons == CREEP_REASONS
    assert hang.seen >= nth
    assert len(blocked_pull.comments) == 1


def test_git_is_stopped_when_it_takes_too_long_in_all(github, pull, tmp_path):
    """Here the overall limit comes before git's own for silence, which is at least a second."""
    connection = Connection(github.url, github.url, "", github.repository, github.token, 0.09)
    (tmp_path / "clone").mkdir()
    clone = new_clone(str(tmp_path / "clone"), connection, pull.head_commit)
    github.inject(Fault("hang"))
    with pytest.raises(CheckError, match="`git fetch` did not finish"):
        clone.fetch(["main"], tries=1)


def test_no_network(repo, pull):
    with LoopbackGitHub(repo) as gone:
        event = gone.open_pull().event()
    run = gone.run_action("pull_request", event, env=IMPATIENT)
    assert (run.exit_code, run.reasons) == (2, ["github_error"])
    assert "can reach GitHub" in run.log


@pytest.mark.parametrize("on", ["/repos/", "/info/refs"])
def test_the_token_follows_no_redirect_to_another_host(repo, github, pull, on):
    with LoopbackGitHub(repo) as elsewhere:
        location = f"{elsewhere.url}/{github.repository}/info/refs?service=git-upload-pack"
        github.inject(Fault(307, on=on, headers={"Location": location}, times=math.inf))
        assert github.run_gate(pull).exit_code == 2
        assert elsewhere.calls == []


def test_a_redirect_on_the_same_host_keeps_a_write_a_write(github, pull):
    location = f"/repos/{github.repository}/issues/1/comments"
    github.inject(Fault(301, on="POST .*/comments", headers={"Location": location}))
    github.run_gate(pull)
    assert len(pull.comments) == 1
