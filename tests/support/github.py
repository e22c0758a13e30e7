"""A GitHub on loopback, serving a scratch repository.

    with LoopbackGitHub(repo) as github:
        pull = github.open_pull()                     # `work` into `main`
        run = github.run_gate(pull, {"mode": "observe"})
        run.exit_code, run.outputs, pull.comments, github.check_runs, github.api_calls

        issue = github.open_issue("text")             # by `maintainer`
        pull = github.open_pull(body=f"Fixes #{issue.number}")
        issue.comment("reader", "text"), issue.rewrite("author", "text"), pull.review("maintainer")

Each act moves the clock on by a minute. Branches are read live from the repository, so a commit
there is a push.
"""

import itertools
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from tests.support.github_runner import prepare_job
from tests.support.github_server import Server

WORKFLOW_BOT = "github-actions[bot]"
_CLOSING = r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +([\w.-]+/[\w.-]+)?#(\d+)"


def account(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


class Revision(NamedTuple):
    editor: str | None
    time: str
    body: str | None  # None once it is deleted from the history


@dataclass
class Review:
    """To dismiss one, set its state to DISMISSED."""

    id: int
    author: str
    state: str
    body: str
    commit: str | None
    time: str
    edited_at: str | None = None


class Thread:
    def __init__(self, github, number, author, title, body):
        self.github = github
        self.repository = github.repository
        self.number = number
        self.author = author
        self.title = title
        self.body = body
        self.state = "open"
        self.revisions = [Revision(author, github.tick(), body)]
        self.comments = []
        self.comment_edits = {}  # the time of each one's last edit, which REST does not tell
        self.comment_editors = {}  # who made each of its edits, oldest first

    def rewrite(self, login, body):
        self.body = body
        self.revisions.append(Revision(login, self.github.tick(), body))

    def comment(self, login, body, **fields):
        now = self.github.tick()
        comment = {
            "id": next(self.github.ids),
            "user": account(login),
            "body": body,
            "created_at": now,
            "updated_at": now,
            "performed_via_github_app": None,
            **fields,
        }
        self.comments.append(comment)
        return comment

    def edit(self, comment, body, editor=None):
        """The editor is the comment's author, unless one is named."""
        comment.update(body=body, updated_at=self.github.tick())
        editor = editor or (comment["user"] or {}).get("login")
        self.comment_editors.setdefault(comment["id"], []).append(editor)
        self.comment_edits[comment["id"]] = comment["updated_at"]


class Issue(Thread):
    is_private = False  # in another repository, which the token cannot see

    def as_json(self):
        return {
            "number": self.number,
            "state": self.state,
            "user": account(self.author),
            "title": self.title,
            "body": self.body,
        }

    def event(self, action="edited", before=None):
        changes = {"changes": {"body": {"from": before}}} if before else {}
        return {"action": action, "issue": self.as_json(), **changes}

    def comment_event(self, comment, action="created", before=None):
        return self.event(action, before) | {"comment": dict(comment)}


class PullRequest(Thread):
    def __init__(self, github, number, head, base, author, title, body):
        super().__init__(github, number, author, title, body)
        self.head = head
        self.base = base
        self.stack_base = None
        self.reviews = []
        self.timeline = []  # each event's type and time, and the head before a force-push
        self._sidebar = []
        self.merged_by = None
        self.closed_at = None

    @property
    def updated_at(self):
        times = [comment["updated_at"] for comment in self.comments]
        return max([self.revisions[-1].time, self.closed_at or "", *times])

    def close(self, merged_by=None):
        self.state, self.closed_at, self.merged_by = "closed", self.github.tick(), merged_by

    @property
    def head_commit(self):
        return self.github.tip(self.head)

    @property
    def commits(self):
        return self.github.repo.git("rev-list", "--reverse", f"{self.base}..{self.head}").split()

    @property
    def report(self):
        """The body of scopegate's comment, of which there must be exactly one."""
        (own,) = (c for c in self.comments if c["user"] == account(self.github.token_login))
        return own["body"]

    @property
    def closes(self):
        """Keywords link only where the base is the default branch."""
        text = self.body if self.base == self.github.default_branch else ""
        named = [(where or self.repository, int(n)) for where, n in re.findall(_CLOSING, text)]
        return [
            issue
            for issue in (*self.github.issues.values(), *self.github.issues_elsewhere)
            if issue in self._sidebar or (issue.repository, issue.number) in named
        ]

    def link(self, issue):
        self._sidebar.append(issue)
        self._record("CONNECTED_EVENT")

    def unlink(self, issue):
        self._sidebar.remove(issue)
        self._record("DISCONNECTED_EVENT")

    def retarget(self, base):
        self.base = base
        self._record("BASE_REF_CHANGED_EVENT")

    def force_pushed(self, before):
        """Call it after rewriting the branch, with the head that it had."""
        self._record("HEAD_REF_FORCE_PUSHED_EVENT", before)

    def _record(self, kind, commit=None):
        self.timeline.append((kind, self.github.tick(), commit))

    def review(self, login, state="APPROVED", body=""):
        github = self.github
        review = Review(next(github.ids), login, state, body, self.head_commit, github.tick())
        self.reviews.append(review)
        return review

    def review_event(self, review, action="submitted"):
        given = {
            "id": review.id,
            "user": account(review.author),
            "state": review.state.lower(),
            "body": review.body or None,
            "commit_id": review.commit,
        }
        return {"action": action, "review": given, "pull_request": self.as_json()}

    def as_json(self):
        stack = self.stack_base and {"base": {"ref": self.stack_base}}
        return {
            "number": self.number,
            "state": self.state,
            "user": account(self.author),
            "head": {"ref": self.head, "sha": self.head_commit},
            "base": {"ref": self.base, "repo": {"default_branch": self.github.default_branch}},
            "stack": stack,
            "body": self.body or None,
            "title": self.title,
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
        self.protection = {}  # what differs from `protection_of`'s defaults, by branch
        self.rules = {}  # the rulesets' rules, as REST lists them, by branch
        self.rejected_owner_lines = []
        self.is_private = False
        self.plan_lacks_rules = False
        self.actions_policies = None  # a list, for a token that may see them
        self.token = "loopback.t0ken-of_no-known-shape"
        self.token_login = WORKFLOW_BOT
        self.may_write = {"checks", "pull-requests", "actions"}
        self.may_read = {"issues"}
        self.permissions = {"maintainer": "write", "author": "write", "reader": "read"}
        self.members_token = "members.t0ken-of_no-known-shape"  # the only one that sees teams
        self.teams = {}  # by `org/slug`: each login's state, and "child" for a team within it
        self.other_repositories = {}  # by name, the repository and the token if it is private
        self.neighbours = []  # other loopbacks, whose repositories this one's queries can name
        self.pulls = {}
        self.issues = {}
        self.issues_elsewhere = []
        self.page_size = 100  # the most that any list gives at once
        self.failing_fields = set()  # in GraphQL, such as "PullRequest.reviews"
        self._clock = datetime(2030, 5, 6, 10)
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

    def tick(self):
        self._clock += timedelta(minutes=1)
        return f"{self._clock.isoformat()}Z"

    def protection_of(self, branch):
        """Its classic protection, or None."""
        if branch not in self.protected_branches:
            return None
        return {"checks": [], "reviews": 1, "code_owners": False} | self.protection.get(branch, {})

    def _next_number(self):
        return max([0, *self.pulls, *self.issues]) + 1

    def open_pull(
        self, head="work", base="main", author="author", number=None, title="A change", body=""
    ):
        number = number or self._next_number()
        self.pulls[number] = PullRequest(self, number, head, base, author, title, body)
        return self.pulls[number]

    def open_issue(
        self, body="", author="maintainer", title="Raise the timeout", number=None, repository=None
    ):
        issue = Issue(self, number or self._next_number(), author, title, body)
        if repository:
            issue.repository = repository
            self.issues_elsewhere.append(issue)
        else:
            self.issues[issue.number] = issue
        return issue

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
