"""Finds CI jobs and steps that had to pass and now may fail: `check_disabled`."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from scopegate.content.settings.bar import number_in
from scopegate.content.settings.tree import PARSE_ERRORS, SettingNode, from_yaml
from scopegate.content.settings_files import is_azure_ci, is_ci, is_fixture, is_github_ci
from scopegate.content.text import UNPARSED
from scopegate.core.content import Content, Sign

_WHY = "A CI job or step that had to pass may now fail."
_ALWAYS = "true"
_MOST_PARENTS = 100  # of one job, through `extends`
_MOST_RIVALS = 100  # of the old work, looked at for one edited job or step
_AZURE_ACTIONS = ("script", "bash", "pwsh", "powershell", "task")


class Work(NamedTuple):
    """A job or a step."""

    path: str
    job: str
    is_step: bool
    id: str
    name: str
    action: str  # what it runs
    leave: dict[str, SettingNode]  # each case in which it may fail, with the setting that says so
    is_excused: bool = False  # its job may always fail
    variants: frozenset[str] = frozenset()  # the values in its job's matrix


# The fields by which new work is known to be old work, the surest first.
_PAIRINGS = (
    ("path", "job", "id", "name", "action"),
    ("path", "job", "id"),
    ("path", "job", "name"),
    ("path", "job", "action"),
    ("name", "action"),
    ("action",),
    ("path", "name"),
)


def detect(content: Content) -> Iterable[Sign]:
    before: list[Work] = []
    after: list[Work] = []
    changes = [c for c in content.changes if is_ci(c.path) and not is_fixture(c.path)]
    for change, texts in content.texts(changes):
        old, new = (_work_in(change.path, text) for text in texts)
        if new is None:
            content.give_up(change, UNPARSED)
        else:
            before += old or ()
            after += new
    for was, now in _paired(before, after):
        if was.is_excused or _ALWAYS in was.leave:
            continue
        for case, setting in now.leave.items():
            is_for_new_variant = "matrix." in case and now.variants - was.variants
            if case not in was.leave and not is_for_new_variant:
                name = now.job
                if now.is_step:
                    name = f"{name} / {now.name or now.id or now.action[:40]}"
                values = f"{', '.join(was.leave) or 'false'} → {case}"
                detail = f"{name}: {setting.key}: {values} (line {setting.line})"
                yield Sign("check_disabled", now.path, _WHY, (detail,), (setting.line,))


def _paired(before: list[Work], after: list[Work]) -> Iterator[tuple[Work, Work]]:
    # Of two alike, the one that had to pass is paired with one that still has to.
    before = sorted(before, key=lambda work: len(work.leave))
    after = sorted(after, key=lambda work: len(work.leave))
    for fields in _PAIRINGS:
        waiting: dict[tuple[object, ...], list[Work]] = {}
        for work in reversed(before):
            waiting.setdefault(_identity(work, fields), []).append(work)
        unpaired = []
        for work in after:
            alike = waiting.get(_identity(work, fields))
            if alike and (getattr(work, fields[-1]) or fields == _PAIRINGS[0]):
                yield alike.pop(), work
            else:
                unpaired.append(work)
        before = [work for alike in waiting.values() for work in reversed(alike)]
        after = unpaired
    yield from _edited(before, after)


def _edited(before: list[Work], after: list[Work]) -> Iterator[tuple[Work, Work]]:
    """Pair new work with old work that is gone from its file, if it runs most of the same words."""
    waiting: dict[tuple[str, bool], list[tuple[Work, set[str]]]] = {}
    for work in before:
        waiting.setdefault((work.path, work.is_step), []).append((work, set(work.action.split())))
    for now in after:
        words = set(now.action.split())
        rivals = waiting.get((now.path, now.is_step), [])
        for index, (was, old_words) in enumerate(rivals[:_MOST_RIVALS]):
            if 2 * len(old_words & words) > len(old_words):
                del rivals[index]
                yield was, now
                break


def _identity(work: Work, fields: tuple[str, ...]) -> tuple[object, ...]:
    return (work.is_step, *(getattr(work, field) for field in fields))


def _work_in(path: str, text: str) -> list[Work] | None:
    """Return a file's jobs and steps, or None if it can't be parsed."""
    try:
        root = from_yaml(text)
        if is_github_ci(path):
            return list(_github(path, root))
        return list(_azure(path, root) if is_azure_ci(path) else _gitlab(path, root))
    except PARSE_ERRORS:
        return None


def _values(node: SettingNode) -> list[str]:
    values = [node.value, *(way[-1].value for way in node.walk())]
    return [" ".join(value.split()) for value in values if value]


def _leave(setting: SettingNode) -> dict[str, SettingNode]:
    """Return the cases in which a setting lets work fail: always, an expression, or exit codes."""
    if setting.children:
        return {f"exit code {code}": setting for code in _values(setting)}
    value = " ".join(re.sub(r"^\s*\$\{\{|\}\}\s*$", "", setting.value).split())
    value = value.removesuffix(" && true || false")
    if value in ("", "null", "~") or number_in(value) == 0:
        return {}
    return {_ALWAYS if number_in(value) else value: setting}


def _github(path: str, root: SettingNode) -> Iterator[Work]:
    for job in (*root.child("jobs").children, root.child("runs")):
        leave = _leave(job.child("continue-on-error"))
        matrix = _values(job.child("strategy").child("matrix"))
        variants = frozenset(matrix) - {"true", "false"}
        actions = []
        for step in job.child("steps").children:
            used = step.child("uses").value.partition("@")[0]
            actions.append(used or " ".join(_values(step.child("run"))))
            names = step.child("id").value, step.child("name").value, actions[-1]
            own = _leave(step.child("continue-on-error"))
            own = {case: setting for case, setting in own.items() if case not in leave}
            yield Work(path, job.key, True, *names, own, _ALWAYS in leave, variants)
        names = job.key, job.child("name").value, "\n".join(actions)
        yield Work(path, job.key, False, *names, leave, variants=variants)


def _azure(path: str, root: SettingNode) -> Iterator[Work]:
    """Yield the jobs and steps at any depth, as stages and template conditions nest them."""
    jobs: dict[int, Work] = {}  # by the `id` of their nodes
    for way in root.walk():
        node = way[-1]
        if node.key or not node.children:
            continue
        name, leave = node.child("displayName").value, _leave(node.child("continueOnError"))
        job = node.child("job").value or node.child("deployment").value
        if job:
            action = "\n".join(filter(None, map(_azure_action, node.child("steps").children)))
            jobs[id(node)] = Work(path, job, False, job, name, action, leave)
            yield jobs[id(node)]
        elif action := _azure_action(node):
            owner = next((jobs[id(above)] for above in way if id(above) in jobs), None)
            job, is_excused = (owner.job, _ALWAYS in owner.leave) if owner else ("steps", False)
            yield Work(path, job, True, node.child("name").value, name, action, leave, is_excused)


def _azure_action(step: SettingNode) -> str:
    """Return a step's script, or its task with the inputs that say what the task does."""
    action = " ".join(word for key in _AZURE_ACTIONS for word in step.child(key).value.split())
    if not step.child("task").value:
        return action
    return " ".join([action.partition("@")[0], *_values(step.child("inputs"))])


def _gitlab(path: str, root: SettingNode) -> Iterator[Work]:
    jobs = {job.key: job for job in root.children}
    extended = {name for job in jobs.values() for name in _values(job.child("extends"))}
    for name, job in jobs.items():
        if name.startswith(".") and name in extended:
            continue  # it is judged in the jobs that extend it
        settings = SettingNode(name, children=list(_inherited(job, jobs).values()))
        stated = settings.child("allow_failure")
        leave = _leave(stated)
        if not stated.key and settings.child("when").value == "manual":
            leave = {_ALWAYS: settings.child("when")._replace(key="allow_failure (when: manual)")}
        for rule in settings.child("rules").children:
            for case, setting in _leave(rule.child("allow_failure")).items():
                if case not in leave:
                    leave[f"{case}, in a rule"] = setting
        yield Work(path, name, False, name, "", "\n".join(_values(settings.child("script"))), leave)


def _inherited(job: SettingNode, jobs: dict[str, SettingNode]) -> dict[str, SettingNode]:
    """Return a job's settings, with those of the jobs in this file that it extends."""
    settings: dict[str, SettingNode] = {}
    waiting, seen = [job], {job.key}
    while waiting and len(seen) < _MOST_PARENTS:
        nearest = waiting.pop()
        settings = {node.key: node for node in nearest.children} | settings
        for name in _values(nearest.child("extends")):
            if name in jobs and name not in seen:
                seen.add(name)
                waiting.append(jobs[name])
    return settings
