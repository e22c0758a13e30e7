"""Choose which parts of a work tree to make read-only, in as few mounts as will do."""

import os
import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from scopegate.confine.untracked import Search
from scopegate.core import layout
from scopegate.core.change import Change
from scopegate.core.layout import hook_settings, protected_paths
from scopegate.core.rules.paths import only_warns
from scopegate.files import below
from scopegate.git.listing import ignored_among, listing_ignored, listing_untracked, tracked_files
from scopegate.git.process import Git
from scopegate.guard.files import path_findings
from scopegate.guard.scope import Scope

# Start-up grows faster than the number of mounts, and the engine fails at about 3,000.
MOST_MOUNTS = 500
# A mount costs about 1 ms. A folder is opened to new files by a mount for each thing in it, so the
# likelier it is to get ignored output, the larger the plan may grow for it.
_MOUNTS_FOR_PACKAGES = 200
_MOUNTS_FOR_ANY_FOLDER = 32
_IGNORE_FILE = "/.gitignore"
# Builds and test runs write beside these.
_PACKAGE_FILES = (
    *("/package.json", "/deno.json", "/pyproject.toml", "/setup.py", "/setup.cfg", "/Cargo.toml"),
    *("/go.mod", "/pom.xml", "/build.gradle", "/build.gradle.kts", "/build.sbt", "/Gemfile"),
    *("/composer.json", "/mix.exs", "/pubspec.yaml", "/Package.swift", "/CMakeLists.txt"),
    *("/Makefile", "/main.tf", ".csproj", ".fsproj", _IGNORE_FILE),
)


class Plan(NamedTuple):
    read_only: list[str]  # from the root
    left_out: list[str]  # what should be read-only too, and did not fit
    closed_packages: list[str]  # out of scope, and too many to open to ignored output
    untracked: list[str]  # the forbidden places and hook settings that git does not track
    search: Search  # finds those again


class _Mount(NamedTuple):
    is_only_out_of_scope: bool  # so that sorting puts the forbidden and protected first
    minus_files: int
    path: str


def plan_for(scope: Scope, command: str, directory: str) -> Plan:
    """Return the plan of read-only places for one command.

    `command` and its `directory`, from the root, hint at where ignored output will appear.
    """
    return _Planner(scope).plan(command, directory)


def package_that_refused(
    git: Git, closed: list[str], directory: str, words: Iterable[str]
) -> str | None:
    """Return a closed package in which one of the words would be ignored output.

    The words come from a command's complaints, so they may be paths from any folder.
    """
    root, packages = os.path.realpath(git.directory), {}
    for word in words:
        path = below(root, os.path.normpath(os.path.join(root, directory, word)))
        if not path:
            continue
        holders = [package for package in closed if path.startswith(package)]
        if holders:
            packages[path] = holders[-1]
        elif not os.path.lexists(os.path.join(root, directory, word.partition("/")[0])):
            packages[posixpath.normpath(closed[0] + word)] = closed[0]  # after a `cd`
    folders = {f"{path}/": package for path, package in packages.items()}
    packages |= folders
    ignored = ignored_among(git, packages)
    return packages[min(ignored)] if ignored else None


class _Planner:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        git, contracts = scope.tree.git, scope.contracts
        with listing_ignored(git) as ignored, listing_untracked(git) as untracked:
            self._files = sorted(tracked_files(git))
            self._ignored = sorted(ignored())
            self._loose = set(untracked())
        rules = (path for path in self._files if layout.HOME in path)
        scope.add_folder_policies(filter(layout.policy_folder, rules))
        self._forbidden = [c.forbidden_paths for c in contracts if c.forbidden_paths]
        self._lenient = [c.warn_paths for c in contracts if c.warn_paths]
        self._protected = protected_paths(*scope.compiled.protected)
        self._only_warns = only_warns(contracts)
        # Python's caches are kept elsewhere.
        output = [path for path in self._ignored if not path.endswith("__pycache__/")]
        lenient = (path for paths in self._lenient for path in filter(paths.match, self._files))
        self._written = sorted([*output, *lenient])
        self._mounts_in = cache(lambda folder: {m.path: m for m in self._inside(folder)})
        self._mounts = dict(self._mounts_in(""))
        self._search = Search(scope.tree.root, [*self._forbidden, hook_settings()])
        self._barred_untracked = self._search.matches(self._loose)
        self._others = list(self._untracked())

    def plan(self, command: str, directory: str) -> Plan:
        packages, words = self._packages(), _words(command)
        named = [folder for folder in packages if _words(folder.split("/")[-2]) <= words]
        for folder in (f"{directory}/", *named):
            self._open(folder, MOST_MOUNTS)
        for word in re.findall(r"[\w./@-]+", command):
            path = posixpath.normpath(posixpath.join(directory, word))
            self._open(f"{path}/", _MOUNTS_FOR_PACKAGES)
        closed = [folder for folder in packages if not self._open(folder, _MOUNTS_FOR_PACKAGES)]
        while folders := list(filter(_may_open, self._mounts.values())):
            if not self._open(max(folders).path, _MOUNTS_FOR_ANY_FOLDER):  # the smallest
                break
        mounts = [*self._mounts.values(), *self._others]
        ranked = map(self._ranked, mounts) if len(mounts) > MOST_MOUNTS else mounts
        paths = [mount.path for mount in sorted(ranked)]
        return Plan(
            paths[:MOST_MOUNTS], paths[MOST_MOUNTS:], closed, self._barred_untracked, self._search
        )

    def _packages(self) -> list[str]:
        """Return the folders with a build file or named by an ignore rule, shallowest first."""
        signs = [path for path in self._files if path.endswith(_PACKAGE_FILES)]
        folders = set(map(posixpath.dirname, signs))
        for path in (".gitignore", *(path for path in signs if path.endswith(_IGNORE_FILE))):
            with suppress(OSError):
                text = Path(self._scope.tree.root, path).read_text("utf-8-sig", "replace")
                for rule in re.findall(r"(?m)^/?([^#!/\n].*)/[^/\s]", text):
                    folders.add(self._tracked_part(posixpath.join(posixpath.dirname(path), rule)))
        return sorted((f"{f}/" for f in folders if f), key=lambda f: (f.count("/"), f))

    def _tracked_part(self, folder: str) -> str:
        while folder and not range(*_span(self._files, f"{folder}/")):
            folder = folder.rpartition("/")[0]
        return folder

    def _open(self, folder: str, most: int) -> bool:
        """Let a folder and those above it take new files, by mounting their contents instead.

        Return False, and change nothing, if the plan would then need more than `most` mounts.
        """
        way, mounts, count = [], self._mounts, len(self._mounts) + len(self._others)
        for step in (folder[: slash.end()] for slash in re.finditer("/", folder)):
            if step in mounts:
                if not _may_open(mounts[step]):
                    return True
                if count >= most or (count := count + len(self._mounts_in(step)) - 1) > most:
                    return False
                way.append(step)
                mounts = self._mounts_in(step)
        for step in way:
            del self._mounts[step]
            self._mounts |= self._mounts_in(step)
        return True

    def _ranked(self, mount: _Mount) -> _Mount:
        """Rank an out-of-scope folder higher if it holds a forbidden or protected file.

        That matters only when the plan must be cut.
        """
        if not _may_open(mount):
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
        elif not all(allowed) and self._holds_nothing_to_write(folder):
            yield _Mount(True, -len(files), folder)
        else:
            yield from self._inside(folder)

    def _holds_nothing_to_write(self, folder: str) -> bool:
        """Say whether an out-of-scope folder can be made read-only as a whole.

        It can't if it holds something that may be written, such as a changelog or ignored output.
        """
        start, end = _span(self._written, folder)
        return not (self._only_warns or folder == layout.HOME or start < end)

    def _barred(self, files: list[str]) -> Iterator[_Mount]:
        findings = path_findings(self._scope, map(Change, files))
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
        """Yield mounts for untracked forbidden files and hook settings, and for the frozen task."""
        record = self._scope.record
        shut = tuple(
            path for path, mount in self._mounts.items()
            if path.endswith("/") and not _may_open(mount)
        )  # fmt: skip
        for path in self._barred_untracked:
            if not path.startswith(shut):
                # If the plan is cut, what lies deep in a folder like `node_modules` matters less.
                yield _Mount(False, -1 if path in self._loose else 0, path)
        if record.is_frozen and record.file and not os.path.isabs(record.file):
            yield _Mount(False, -1, record.file)


def _may_open(mount: _Mount) -> bool:
    return mount.is_only_out_of_scope and mount.path.endswith("/")


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\w.-]+", text))


def _span(paths: list[str], folder: str) -> tuple[int, int]:
    """Return where a folder's paths start and end in a sorted list. `0` sorts just after `/`."""
    end = bisect_left(paths, f"{folder[:-1]}0") if folder else len(paths)
    return bisect_left(paths, folder), end
