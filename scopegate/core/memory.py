"""Track which tasks judged a pull request's earlier runs, so that a lost one is noticed."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from scopegate.core.case import Case
from scopegate.core.digest import digest
from scopegate.core.finding import Finding
from scopegate.core.posted import Choice, PostedTask

_NEVER = "9999"  # later than any of GitHub's times, which compare as text
_FINGERPRINT_DIGITS = 12


class TaskKey(NamedTuple):
    """Identifies a task from one run to the next."""

    kind: Literal["posted", "ban", "committed"]  # a ban is a post that only forbids paths
    name: str  # a committed task's id, or the time of a post
    issue: int = 0  # the one that a post was for
    # Only a ban has these, unless it was stored before they were added.
    text_id: str = ""  # of the body or the comment that stated it
    fingerprint: str = ""  # of what it forbade


TaskKeys = frozenset[TaskKey]


class Memory(NamedTuple):
    """The tasks that one run knew of."""

    tasks: TaskKeys = frozenset()  # they judged it
    lost: TaskKeys = frozenset()  # they judged an earlier run, and are gone
    dropped: TaskKeys = frozenset()  # they stood in for a lost task, and are gone too
    replaced: TaskKeys = frozenset()  # a replan has taken their place

    @property
    def gone(self) -> TaskKeys:
        return self.lost | self.dropped

    @property
    def posts(self) -> TaskKeys:
        return frozenset(key for key in self.tasks | self.gone if key.kind != "committed")


History = Sequence[tuple[str, Memory]]  # each with its time, oldest first


def recall(history: History, case: Case, choice: Choice) -> Memory:
    """Return this run's memory: the tasks that judge now, and the earlier ones that are gone."""
    owed: set[TaskKey] = set()
    stand_ins: set[TaskKey] = set()
    for _, earlier in history:
        owed -= earlier.replaced
        stand_ins -= earlier.replaced
        if earlier.lost:
            owed |= earlier.lost
            stand_ins |= earlier.tasks | earlier.dropped
        else:
            owed |= earlier.tasks
            stand_ins.clear()

    tasks = [applied.contract for applied in case.applied_contracts if applied.is_task]
    tasks = [task for task in tasks if not task.is_guess]
    committed = _committed(task.id for task in tasks if not task.is_posted)
    replanned = _committed(name for task in tasks for name in case.superseded.get(task.id, ()))
    # A posted task takes the place of its committed copy, and a closed one has its own finding.
    others = [choice.task.id] if choice.task else []
    others += (found.subject or "" for found in case.selection if found.code == "task_closed")
    present = committed | replanned | _committed(others)

    def missing(keys: set[TaskKey]) -> TaskKeys:
        left = [key for key in keys - present if not _is_followed(key, choice, history)]
        return _without_older_posts(left)

    lost = missing(owed)
    return Memory(
        tasks=frozenset() if case.is_exempt else committed | posted_marks(choice),
        lost=lost,
        # A task that only stood in for a lost one is not missed when that one is back.
        dropped=missing(stand_ins) - lost if lost else frozenset(),
        replaced=replanned & (owed | stand_ins),
    )


def posted_marks(choice: Choice) -> TaskKeys:
    """Return the keys of the posted task and bans that apply."""
    return frozenset(_posts(choice))


def _posts(choice: Choice) -> dict[TaskKey, PostedTask]:
    posts = {
        TaskKey("ban", ban.time, ban.issue, ban.text_id, _fingerprint(ban)): ban
        for ban in choice.bans
    }
    if choice.task:
        posts[TaskKey("posted", choice.task.time, choice.task.issue)] = choice.task
    return posts


def _fingerprint(post: PostedTask) -> str:
    return digest([post.ban])[:_FINGERPRINT_DIGITS]


def _committed(ids: Iterable[str]) -> TaskKeys:
    return frozenset(TaskKey("committed", name) for name in ids)


def _is_followed(judged: TaskKey, choice: Choice, history: History) -> bool:
    """Whether a post that is meant for the same work applies in its place."""
    if judged.kind == "committed":
        return False
    for key, post in _posts(choice).items():
        if not (post.is_on_pull or post.issue == judged.issue):
            continue
        if _fingerprint(post) == judged.fingerprint:  # the same ban, wherever it now stands
            return True
        if not _is_later_version(post, judged):
            continue
        # Two that once applied side by side are not versions of each other.
        if key == judged or not any({key, judged} <= one.tasks for _, one in history):
            return True
    return False


def _is_later_version(post: PostedTask, judged: TaskKey) -> bool:
    """Whether a post is a version of one that judged, and no older.

    Any task is a version of another. Bans add up, so only an edit of its own text replaces one.
    """
    if judged.kind == "posted":
        return post.role == "task" and post.time >= judged.name
    may_be_same_text = post.text_id == judged.text_id or not judged.text_id
    return may_be_same_text and post.changed_at >= judged.name


def _without_older_posts(keys: Iterable[TaskKey]) -> TaskKeys:
    """Keep only the newest version of each issue's posted task."""
    ordered = sorted(keys)
    newest = {key.issue: key for key in ordered if key.kind == "posted"}
    return frozenset(key for key in ordered if key.kind != "posted") | {*newest.values()}


def with_loss(case: Case, gone: TaskKeys, choice: Choice) -> Case:
    """Add a `task_missing` finding to the case, for the tasks that are gone.

    One approval lifts it, for as long as no further task is lost.
    """
    issues = sorted({key.issue for key in gone if key.kind != "committed"})
    ids = sorted(key.name for key in gone if key.kind == "committed")
    # Deleting a task must not turn `require_task` into something that can be approved.
    is_required = case.policy and case.policy.require_task and not case.tasks
    if not issues and (is_required or not ids):
        return case
    details = list(ids)
    if issues:
        message = "The posted task that judged an earlier run has lost its link or its block"
        advice = "Restore the link, or have a maintainer post the task on this pull request."
        if any(key.kind == "ban" for key in gone):
            advice = (
                "Restore the link, have a maintainer post the same lists or blocks on this pull"
                " request, or have the loss approved. Other paths replace no forbidden ones."
            )
        details += (f"it was for {_thread(issue)}" for issue in issues)
        instead = f"the task in {choice.task.where}" if choice.task else "no posted task"
        details.append(f"and {instead} applies now")
    else:
        message = "A task that judged an earlier run of this pull request no longer applies"
        advice = "Restore it, name it in a new task's `supersedes`, or have its loss approved."
    finding = Finding(
        "task_missing",
        message=message,
        details=tuple(details),
        advice=advice,
        approvable=True,
        lost_tasks=tuple(sorted(f"{key.kind} {key.issue} {key.name}" for key in gone)),
    )
    return case._replace(selection=(*case.selection, finding))


def _thread(issue: int) -> str:
    return f"issue #{issue}" if issue else "this pull request"


def loss_seen_since(history: History, now: Memory) -> str:
    """Return since when the same tasks have been gone. An earlier review did not see that."""
    return _same_since(history, lambda earlier: earlier.gone == now.gone)


def posts_seen_since(history: History, now: Memory, choice: Choice) -> str:
    """Return since when the same posts have applied. An earlier review did not see them."""
    lost = now.posts & now.gone

    def has_same_posts(earlier: Memory) -> bool:
        return earlier.posts == now.posts and earlier.posts & earlier.gone == lost

    shown = _same_since(history, has_same_posts)
    since = shown if lost else min(choice.since, shown)
    # A task keeps its key when only its list of forbidden paths is edited.
    return max(since, choice.task.changed_at) if choice.task else since


def _same_since(history: History, is_same: Callable[[Memory], bool]) -> str:
    """Return when the latest unbroken series of runs that satisfy `is_same` began."""
    since = _NEVER
    for time, earlier in reversed(history):
        if not is_same(earlier):
            break
        since = time
    return since
