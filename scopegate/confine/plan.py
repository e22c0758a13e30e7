"""Which parts of a work tree to make read-only, in as few mounts as will do."""

import os
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from scopegate.core import layout
from scopegate.core.change import Change
from scopegate.core.layout import hook_settings, protected_paths
from scopegate.core.rules.paths import only_warns
from scopegate.guard.files import by_the_gate
from scopegate.guard.scope import Scope

# Start-up grows faster than the number of mounts, and the engine fails at about 3,000.
MOST_MOUNTS = 500
_CHEAP_MOUNTS = 32  # each costs about 1 ms


class Plan(NamedTuple):
    read_only: list[str]  # from the root
    left_out: list[str]  # what should be, and did not fit


class _Mount(NamedTuple):
    is_only_out_of_scope: bool  # so that sorting puts the forbidden and protected first
    minus_files: int
    path: str


def plan_for(scope: Scope) -> Plan:
    mounts = sorted(_Planner(scope).mounts())
    paths = [mount.path for mount in mounts]
    return Plan(paths[:MOST_MOUNTS], paths[MOST_MOUNTS:])


class _Planner:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        git, contracts = scope.tree.git, scope.contracts
        ignored = git.start("ls-files", "-z", "-oi", "--exclude-standard", "--directory")
        with ignored:
            self._files = sorted(git.paths("ls-files", "-z", "--deduplicate"))
            self._ignored = sorted(filter(None, ignored.finish()[1].split("\0")))
        rules = (path for path in self._files if layout.HOME in path)
        scope.add_folder_policies(filter(layout.policy_folder, rules))
        self._forbidden = [c.forbidden_paths for c in contracts if c.forbidden_paths]
        self._lenient = [c.warn_paths for c in contracts if c.warn_paths]
        self._protected = protected_paths(*scope.compiled.protected)
        self._only_warns = only_warns(contracts)

    def mounts(self) -> list[_Mount]:
        mounts = list(self._inside(""))
        # Ignored output can appear anywhere, so open what folders are cheap to open.
        while closed := [m for m in mounts if m.is_only_out_of_scope and m.path.endswith("/")]:
            smallest = max(closed)
            if len(mounts) - smallest.minus_files > _CHEAP_MOUNTS:
                break
            mounts.remove(smallest)
            mounts += self._inside(smallest.path)
        mounts += self._untracked()
        return list(map(self._ranked, mounts)) if len(mounts) > MOST_MOUNTS else mounts

    def _ranked(self, mount: _Mount) -> _Mount:
        """An out-of-scope folder may hold worse. That matters only when the plan must be cut."""
        if not (mount.is_only_out_of_scope and mount.path.endswith("/")):
            return mount
        files = self._files[slice(*_span(self._files, mount.path))]
        worse = any(any(map(paths.match, files)) for paths in (self._protected, *self._forbidden))
        return mount._replace(is_only_out_of_scope=not worse)

    def _inside(self, folder: str) -> Iterator[_Mount]:
        files, (start, end), loose = self._files, _span(self._files, folder), []
        while start < end:
            name, slash, _ = files[start][len(folder) :].partition("/")
            if not slash:
                loose.append(files[start])
                start += 1
                continue
            inner = f"{folder}{name}/"
            stop = _span(files, inner)[1]
            yield from self._folder(inner, files[start:stop])
            start = stop
        yield from self._barred(loose)

    def _folder(self, folder: str, files: list[str]) -> Iterator[_Mount]:
        path = folder.rstrip("/")
        is_forbidden = any(
            paths.match(f"{folder}\0") and all(map(paths.match, files)) for paths in self._forbidden
        )
        is_guarded = folder != layout.HOME and self._protected.match(f"{folder}\0")
        allowed = [
            contract.allowed_paths.may_hold(path)
            for contract in self._scope.contracts
            if contract.allowed_paths and contract.rules_over(folder)
        ]
        if folder in (layout.TASKS, layout.LOGS):  # drafts and seals are written here
            return
        if is_forbidden or (is_guarded and not (allowed and all(allowed))):
            yield _Mount(False, -len(files), folder)
        elif not all(allowed) and self._holds_nothing_to_write(path, files):
            yield _Mount(True, -len(files), folder)
        else:
            yield from self._inside(folder)

    def _holds_nothing_to_write(self, folder: str, files: list[str]) -> bool:
        """Although it is out of scope, it may hold a changelog or ignored output."""
        start, end = _span(self._ignored, f"{folder}/")
        return not (
            self._only_warns
            or f"{folder}/" == layout.HOME
            # Python does without its cache.
            or any(not path.endswith("__pycache__/") for path in self._ignored[start:end])
            or any(any(map(paths.match, files)) for paths in self._lenient)
        )

    def _barred(self, files: list[str]) -> Iterator[_Mount]:
        findings = by_the_gate(self._scope, map(Change, files))
        barred = {
            finding.subject: finding.code == "path_out_of_scope"
            for finding in findings
            # No mount can count a violation budget.
            if finding.subject and (finding.severity == "block" or self._is_a_slip(finding.subject))
        }
        barred |= dict.fromkeys(filter(hook_settings().match, files), False)
        return (_Mount(is_stray, -1, path) for path, is_stray in barred.items())

    def _is_a_slip(self, path: str) -> bool:
        lenient = self._only_warns or any(paths.match(path) for paths in self._lenient)
        return not (lenient or self._protected.match(path))

    def _untracked(self) -> Iterator[_Mount]:
        """Ignored secrets and hook settings, and the task as it was frozen."""
        record, lists = self._scope.record, [*self._forbidden, hook_settings()]
        for path in self._ignored:
            probe = f"{path}\0" if path.endswith("/") else path
            if any(paths.match(probe) for paths in lists):
                yield _Mount(False, -1, path)
        if record.is_frozen and record.file and not os.path.isabs(record.file):
            yield _Mount(False, -1, record.file)


def _span(paths: list[str], folder: str) -> tuple[int, int]:
    """Where a folder's paths stand in a sorted list. `0` is the character after `/`."""
    end = bisect_left(paths, f"{folder[:-1]}0") if folder else len(paths)
    return bisect_left(paths, folder), end
