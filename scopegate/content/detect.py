"""The table of detectors, and the loop that runs them over one change."""

import sys
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from scopegate.content.dependency_files import dependency_kind
from scopegate.content.reader import GitContent
from scopegate.content.settings_files import is_ci, may_choose_tests, may_hold_threshold
from scopegate.content.suites.files import is_about_tests
from scopegate.core.change import ABSENT, REGULAR, SUBMODULE, Change
from scopegate.core.content import Content, Counts, Reading, Sign


class Detector(NamedTuple):
    module: str  # in this package; it has `detect(content: Content) -> Iterable[Sign | Counts]`
    codes: tuple[str, ...]
    needs: Callable[[Change], bool]  # the module is imported only if some change passes this


def is_new(change: Change) -> bool:
    """Whether the change brings a file to a path that had none."""
    return change.new_mode != ABSENT and (change.old_mode == ABSENT or bool(change.old_path))


def is_edited(change: Change) -> bool:
    is_file = change.old_mode in REGULAR and change.new_mode in REGULAR
    return is_file and change.old_id != change.new_id


def is_moved_submodule(change: Change) -> bool:
    return change.old_mode == change.new_mode == SUBMODULE and change.old_path is None


def is_dependency_file(change: Change) -> bool:
    return dependency_kind(change.path) is not None or is_moved_submodule(change)


def is_threshold_file(change: Change) -> bool:
    return any(map(may_hold_threshold, change.paths))


def is_runner_file(change: Change) -> bool:
    return may_choose_tests(change.path)


def is_ci_file(change: Change) -> bool:
    return is_ci(change.path)


def has_lines_added(change: Change) -> bool:
    return change.added > 0


DETECTORS: tuple[Detector, ...] = (
    Detector("stray", ("stray_file",), is_new),
    Detector("lock_churn", ("lock_churn",), is_dependency_file),
    Detector("formatting", ("format_only",), is_edited),
    Detector("dropped", ("code_dropped",), is_edited),
    Detector("regenerated", ("generated_churn",), is_edited),
    Detector("weakened", ("check_disabled", "test_weakened"), is_about_tests),
    Detector("settings.thresholds", ("check_disabled",), is_threshold_file),
    Detector("settings.may_fail", ("check_disabled",), is_ci_file),
    Detector("settings.ignored_failures", ("check_disabled",), is_threshold_file),
    Detector("settings.left_out", ("check_disabled", "test_weakened"), is_runner_file),
    Detector("suppressions", ("check_disabled", "test_weakened"), has_lines_added),
)


def read_content(content: GitContent, codes: Collection[str]) -> Reading:
    """Run the detectors of these codes, and return their signs and what they could not read."""
    signs: list[Sign] = []
    counts = Counts()
    for detector in DETECTORS:
        is_on = any(code in codes for code in detector.codes)
        if is_on and any(map(detector.needs, content.changes)):
            content.renew_allowance()
            for seen in _run(detector, content):
                if isinstance(seen, Counts):
                    counts = counts.joined(seen)
                elif seen.code in codes:
                    signs.append(seen)
    content.look_at_the_rest()
    return Reading(tuple(signs), tuple(sorted(content.not_read.values())), counts)


def _run(detector: Detector, content: Content) -> Iterable[Sign | Counts]:
    name = f"scopegate.content.{detector.module}"
    __import__(name)  # `importlib` would be one more import
    seen: Iterable[Sign | Counts] = sys.modules[name].detect(content)
    return seen
