"""The job that gives the verdict: read the pull request, fetch its commits, and check them."""

import time
from collections.abc import Callable
from functools import cache
from threading import Thread

from scopegate.action.event import GateEvent, unidentified_in_queue
from scopegate.action.memory import carry_over, remember
from scopegate.action.publish import publish
from scopegate.action.runner import Runner, hand_over, headline
from scopegate.action.settings import Settings
from scopegate.core.allowances import CommandComment
from scopegate.core.applies_to import agent_name
from scopegate.core.approvers import awaits_a_team
from scopegate.core.case import Case
from scopegate.core.comments import Comment
from scopegate.core.contract import Contract
from scopegate.core.decide import decide
from scopegate.core.errors import CheckError, ShallowHistoryError, trace
from scopegate.core.memory import (
    History,
    Memory,
    loss_seen_since,
    posts_seen_since,
    recall,
    with_loss,
)
from scopegate.core.posted import Choice, choose
from scopegate.core.report import IgnoredApproval, Report, error_report
from scopegate.core.reviews import Review, Since, read_reviews
from scopegate.core.roster import NEEDS_TOKEN
from scopegate.gate.check import open_case
from scopegate.gate.load import commits_of
from scopegate.gate.request import ActionContext, CallerInputs, DiscussionTexts, Request
from scopegate.git.clone import Clone
from scopegate.github.client import ApiError, Client
from scopegate.github.clone import git_environment
from scopegate.github.discussion import Discussion, permission_error
from scopegate.github.memory import MemoryStore
from scopegate.github.pulls import Pull, final_target, read_pull
from scopegate.github.teams import Teams

BeginClone = Callable[[str], tuple[Clone, Thread]]  # a head to its clone and fetching thread

_CHECK_TRIES = 2
_NO_MEMBERS_TOKEN = f"Nobody can approve for a team yet: {NEEDS_TOKEN}."
_OBSERVE_NOTE = "Observe mode: the job passes although the change would be blocked."


def run_gate(event: GateEvent, settings: Settings, runner: Runner, begin_clone: BeginClone) -> int:
    """Judge the pull request, publish the report, and return the job's exit code."""
    client = Client(settings.connection)
    try:
        report, agent = _check_pull(event, settings, client, runner, begin_clone)
    except Exception as error:
        report, agent = error_report(error), None
    excused = settings.observe_only and report.state == "blocked"
    if excused:
        report = report._replace(excused=True, notes=(*report.notes, _OBSERVE_NOTE))
    report = runner.redact.report(report)
    hand_over(report, settings, runner)
    if report.state != "allowed":
        runner.annotate("warning" if excused else "error", headline(report))
    publish(report, agent, event, settings, client, runner)
    return 0 if excused else report.exit_code


def _check_pull(
    event: GateEvent, settings: Settings, client: Client, runner: Runner, begin_clone: BeginClone
) -> tuple[Report, str | None]:
    """Fetch and judge the pull request. Return the report, and the name of any agent behind it."""
    head = read_pull(client, event.number).head_commit if event.queued else event.commit
    clone, early_fetch = begin_clone(head)
    pull = read_pull(client, event.number)
    target = final_target(client, pull)
    if event.queued:
        _confirm_queued(event, pull, target)
    store = MemoryStore(client, pull.number)
    discussion = _CachedDiscussion(client, pull, store, runner, _teams(settings))
    early_fetch.join()
    rule_branches = (target, pull.default_branch)
    clone.fetch((pull.base_branch, *rule_branches))
    for_policy = settings.connection._replace(
        token=settings.policy_token or settings.connection.token
    )
    request = Request(
        directory=clone.directory,
        base=clone.tips[pull.base_branch],
        head=head,
        branch=pull.head_branch,
        base_branch=pull.base_branch,
        author=pull.author,
        title=pull.title,
        given=CallerInputs(
            tasks=settings.tasks,
            contracts=settings.contracts,
            logs=settings.logs,
            context=settings.context,
        ),
        github=ActionContext(
            rules_from=tuple(dict.fromkeys(clone.tips[branch] for branch in rule_branches)),
            discussion=discussion,
            own_workflow=settings.workflow,
            git_env=tuple(clone.environment.items()),
            policy_env=tuple(git_environment(for_policy).items()),
        ),
        local_state=False,
        with_lines=bool(settings.sarif_file),
        with_dependencies=True,
    )
    try:
        case, agent = _case(request, clone, settings.connection.pause)
        report, memory = _judge(case, request, discussion, clone, settings.connection.pause)
    except CheckError:
        carry_over(store, client, head, discussion.choice)
        raise
    if not settings.members_token and awaits_a_team(report):
        report = report._replace(notes=(*report.notes, _NO_MEMBERS_TOKEN))
    return remember(store, memory, head, report), agent


def _teams(settings: Settings) -> Teams | None:
    if not settings.members_token:
        return None
    return Teams(settings.connection._replace(token=settings.members_token))


def _judge(
    case: Case, request: Request, discussion: "_CachedDiscussion", clone: Clone, pause: float
) -> tuple[Report, Memory]:
    """Return the head commit's report, and what later runs must remember. Nothing is posted."""
    history, choice = discussion.history, discussion.choice
    memory = recall(history, case, choice)
    case = with_loss(case, memory.gone, choice)
    report = decide(case)
    if not report.approvals_needed:
        return report, memory
    by_review = bool(case.policy and case.policy.approve_by_review)
    if not by_review:
        return _with_ignored(report, discussion.misplaced_approvals(by_review)), memory

    @cache
    def report_at(commit: str) -> Report | None:
        if commit == request.head:
            return report
        try:
            clone.fetch_commit(commit)
            then, _ = _case(request._replace(head=commit), clone, pause)
            # A task that was only added after that commit was not lost at it.
            gone = recall(history, then, choice).gone & memory.gone
            return decide(with_loss(then, gone, choice))
        except CheckError as error:
            trace(error)
            return None

    since = Since(posts_seen_since(history, memory, choice), loss_seen_since(history, memory))
    given, ignored = read_reviews(discussion.reviews(), report, report_at, since, request.author)
    case = case._replace(
        approvals=(*case.approvals, *given),
        ignored_approvals=(*case.ignored_approvals, *ignored),
    )
    return _with_ignored(decide(case), discussion.misplaced_approvals(by_review)), memory


def _with_ignored(report: Report, ignored: tuple[IgnoredApproval, ...]) -> Report:
    """Add approvals that did not count to a report, unless it needs none any more."""
    if not report.approvals_needed:
        return report
    all_ignored = dict.fromkeys((*report.ignored_approvals, *ignored))
    return report._replace(ignored_approvals=tuple(all_ignored))


class _CachedDiscussion:
    """What people have said, read once for however many commits are checked."""

    def __init__(
        self, client: Client, pull: Pull, store: MemoryStore, runner: Runner, teams: Teams | None
    ) -> None:
        self._teams = teams
        self._client, self._pull, self._store, self._runner = client, pull, store, runner
        self._discussion: Discussion | None = None
        self._comments: tuple[Comment, ...] | None = None
        self.choice = Choice()
        self._remarks: tuple[CommandComment, ...] = ()

    def read(self, policy: Contract | None) -> DiscussionTexts:
        if self._comments is None:
            if policy and policy.tasks_from_issues:
                self._choose_task(policy)
            self._comments = ()
            with self._runner.optional("The comments could not be listed, so no approval counts."):
                self._discussion = self._discussion or self._fetch(with_tasks=False)
                self._comments = self._discussion.approvals()
                self._remarks = self._discussion.remarks(self.choice)
        return DiscussionTexts(
            self._comments, self.choice._replace(had_task=bool(self.history)), self._remarks
        )

    @property
    def history(self) -> History:
        return self._store.history or ()

    def reviews(self) -> tuple[Review, ...]:
        with self._runner.optional("The reviews could not be listed, so none counts."):
            return self._discussion.reviews() if self._discussion else ()
        return ()

    def misplaced_approvals(self, by_review: bool) -> tuple[IgnoredApproval, ...]:
        return self._discussion.misplaced_approvals(by_review) if self._discussion else ()

    def _fetch(self, with_tasks: bool) -> Discussion:
        return Discussion(self._client, self._pull, with_tasks, self._store.ask, self._teams)

    def _choose_task(self, policy: Contract) -> None:
        try:
            self._discussion = self._fetch(with_tasks=True)
            self.choice = choose(self._discussion.postings(), policy, self._pull.author)
        except ApiError as error:
            raise permission_error(
                "issues: read", "Posted tasks could not be read.", error
            ) from error


def _confirm_queued(event: GateEvent, pull: Pull, target: str) -> None:
    if event.base_branch not in (pull.base_branch, target):
        cause = f"Pull request {pull.number} does not target the queue's {event.base_branch}."
        raise unidentified_in_queue(cause)


def _case(request: Request, clone: Clone, pause: float) -> tuple[Case, str | None]:
    """Return the case to judge, and the name of any agent behind the change.

    It deepens the clone when the history is too shallow, and tries again after a git error.
    """
    tries = _CHECK_TRIES
    while True:
        try:
            with open_case(request) as (case, trees):
                return case, agent_name(request.author, request.branch, commits_of(trees))
        except ShallowHistoryError:
            if not clone.deepen():
                raise
        except CheckError as error:
            # The check fetches trees and blobs as it goes, and one dropped request fails it.
            tries -= 1
            if error.code != "git_error" or not tries:
                raise
            time.sleep(pause)
