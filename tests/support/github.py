"""A GitHub on loopback, serving a scratch repository.

    with LoopbackGitHub(repo) as github:
        pull = github.open_pull()                     # `work` into `main`
        run = github.run_gate(pull, {"mode": "observe"})
        run.exit_code, run.outputs, pull.comments, github.check_runs, github.api_calls

Branches are read live from the repository, so a commit there is a push.
"""

import itertools

from tests.support.github_runner import prepare_job
from tests.support.github_server import Server

WORKFLOW_BOT = "github-actions[bot]"
CREATED = "2030-05-06T10:00:00Z"


def account(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


class PullRequest:
    def __init__(self, github, number, head, base, author):
        self.github = github
        self.number = number
        self.head = head
        self.base = base
        self.author = author
        self.state = "open"
        self.stack_base = None
        self.comments = []

    @property
    def head_commit(self):
        return self.github.tip(self.head)

    @property
    def report(self):
        """The body of scopegate's comment, of which there must be exactly one."""
        (own,) = (c for c in self.comments if c["user"] == account(self.github.token_login))
        return own["body"]

    def comment(self, login, body, **fields):
        comment = {
            "id": next(self.github.ids),
            "user": account(login),
            "body": body,
            "created_at": CREATED,
            "updated_at": CREATED,
            "performed_via_github_app": None,
            **fields,
        }
        self.comments.append(comment)
        return comment

    def edit(self, comment, body):
        comment.update(body=body, updated_at="2030-05-06T10:05:00Z")

    def as_json(self):
        stack = self.stack_base and {"base": {"ref": self.stack_base}}
        return {
            "number": self.number,
            "state": self.state,
            "user": account(self.author),
            "head": {"ref": self.head, "sha": self.head_commit},
            "base": {"ref": self.base, "repo": {"default_branch": self.github.default_branch}},
            "stack": stack,
        }

    def event(self):
        """The payload of a pull request event, as of now."""
        return {"action": "synchronize", "pull_request": self.as_json()}

    def comment_event(self, comment, action="created", before=None):
        changes = {"changes": {"body": {"from": before}}} if before else {}
        issue = {"number": self.number, "pull_request": {"url": "set on pull requests only"}}
        return {"action": action, "issue": issue, "comment": dict(comment), **changes}

    def queue_event(self, batch_commit):
        branch = f"refs/heads/gh-readonly-queue/{self.base}/pr-{self.number}-{'a' * 40}"
        return {"merge_group": {"head_sha": batch_commit, "head_ref": branch}}


class LoopbackGitHub:
    def __init__(self, repo, api_path=""):
        self.repo = repo
        self.api_path = api_path  # "/api/v3" on GitHub Enterprise Server
        self.repository = "example-org/shop"
        self.default_branch = "main"
        self.protected_branches = {"main"}
        self.token = "loopback.t0ken-of_no-known-shape"
        self.token_login = WORKFLOW_BOT
        self.may_write = {"checks", "pull-requests", "actions"}
        self.permissions = {"maintainer": "write", "author": "write", "reader": "read"}
        self.pulls = {}
        self.check_runs = []
        self.workflow_runs = []
        self.ids = itertools.count(1000)
        self.calls = []  # every request, git's too
        self._faults = []
        self._server = Server(self)
        self.url = self._server.url

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()
        assert not self._server.crashes, self._server.crashes

    @property
    def api_calls(self):
        return [call for call in self.calls if not call.is_git]

    @property
    def bytes_served(self):
        return sum(call.bytes_served for call in self.calls)

    def tip(self, branch):
        return self.repo.git("rev-parse", f"refs/heads/{branch}")

    def open_pull(self, head="work", base="main", author="author", number=None):
        number = number or len(self.pulls) + 1
        self.pulls[number] = PullRequest(self, number, head, base, author)
        return self.pulls[number]

    def inject(self, fault):
        """Make the calls from now on go wrong as a `github_server.Fault` says."""
        self._faults.append(fault)
        return fault

    def recover(self):
        self._faults.clear()

    def fault_for(self, call):
        return next(iter([fault for fault in self._faults if fault.strikes(call)]), None)

    def run_action(self, event_name, payload, inputs=None, env=None):
        return prepare_job(self, event_name, payload, inputs, env).run()

    def record_workflow_run(self, pull, event_name="pull_request_target", **fields):
        """What the comment job will find. A re-run raises its `run_attempt` and queues it."""
        run = {
            "id": next(self.ids),
            "event": event_name,
            "head_sha": pull.head_commit,
            "head_branch": pull.head,
            "status": "completed",
            "run_attempt": 1,
            "job_name": "scopegate",
            "payload": pull.event(),
            **fields,
        }
        self.workflow_runs.append(run)
        return run

    def run_gate(self, pull, inputs=None, env=None, event_name="pull_request_target"):
        run = self.record_workflow_run(pull, event_name)
        return self.run_action(event_name, run["payload"], inputs, env)

    def run_requested_rerun(self):
        """Replay the one queued run's old payload, as GitHub does."""
        (run,) = (run for run in self.workflow_runs if run["status"] == "queued")
        run["status"] = "completed"
        return self.run_action(run["event"], run["payload"])
