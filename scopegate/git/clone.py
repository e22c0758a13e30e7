"""A private bare repository that holds commits only; git fetches trees and blobs on demand."""

import os
import time
from collections.abc import Sequence

from scopegate.core import layout
from scopegate.core.change import ABSENT, SUBMODULE
from scopegate.core.errors import CheckError, failure
from scopegate.core.policies import folders_above
from scopegate.git.process import Git
from scopegate.git.remote import fetch

_DEPTHS = (256, 4096, 2**31 - 1)  # the last is git's own number for "all"
_FETCH_OPTIONS = ("--quiet", "--no-tags", "--no-recurse-submodules", "--refmap=")
_RULE_FILES = (*layout.POLICIES, layout.APPROVED, layout.ROOT_CONTRACT)
_GIT_FILES = (".gitignore", ".gitattributes")  # the content checks read the base's
_FOLDERS_AHEAD = 100  # whose policies fit on a command line; any others come on demand
_FETCH_TRIES = 3
_FETCH_FIX = "Check that the job has `contents: read` and can reach GitHub, then run it again."


class Clone:
    """The repository in which the action judges one head commit. It starts out empty."""

    def __init__(
        self,
        directory: str,
        url: str,
        head: str,
        environment: dict[str, str],
        timeout: float,
        pause: float,
    ) -> None:
        """Create the repository in `directory`, with `url` as its remote.

        `timeout` limits each git command. `pause` is the wait before a failed fetch is tried again.
        """
        self.directory = directory
        self.head = head
        self.tips: dict[str, str] = {}  # branch name to commit
        self.environment = environment
        self._pause = pause
        self._depths = list(_DEPTHS)
        self._others: list[str] = []
        env = {**os.environ, **self.environment, "GIT_DIR": directory, "LC_ALL": "C"}
        self._git = Git(directory, env, timeout=timeout, detached=True)
        object_format = "sha256" if len(head) == 64 else "sha1"
        self._run("init", "--bare", "--template=", f"--object-format={object_format}")
        self._run("remote", "add", "origin", url)

    def fetch(self, branches: Sequence[str], tries: int = _FETCH_TRIES) -> None:
        """Fetch the head, and the present tip of each branch that is not here yet."""
        missing = [branch for branch in dict.fromkeys(branches) if branch not in self.tips]
        if not missing:
            return
        local = [f"refs/tips/{len(self.tips) + index}" for index in range(len(missing))]
        refspecs = [f"+refs/heads/{name}:{ref}" for name, ref in zip(missing, local, strict=True)]
        self._fetch([f"{self.head}:refs/judged", *refspecs], tries)
        self.tips.update(zip(missing, self._run("rev-parse", *local).split(), strict=True))

    def fetch_commit(self, commit: str) -> None:
        """Fetch one commit by its id, such as one that a force-push may have left behind."""
        self._fetch([commit], _FETCH_TRIES)
        self._others.append(commit)

    def fetch_ahead(self, base_branch: str) -> None:
        """Fetch what a check will read, in two requests. On demand it would take six."""
        base = self.tips[base_branch]
        fork = self._run("merge-base", base, self.head).strip()
        listing = ("rev-list", "--no-walk", "--no-commit-header", "--format=%T")
        trees = self._run(*listing, base, self.head, fork).split()
        own = self._run("rev-list", "--no-commit-header", "--format=%T", self.head, f"^{base}")
        self._fetch_objects([*trees, *own.split()])
        ours, theirs = (self._changed_files(fork, tip) for tip in (self.head, base))
        folders = sorted(folders_above(ours), key=lambda f: f.count("/"))[:_FOLDERS_AHEAD]
        in_each = (*layout.POLICIES, *_GIT_FILES)
        names = [*_RULE_FILES, *_GIT_FILES]
        names += (f":(literal){folder}/{name}" for folder in folders for name in in_each)
        rules = self._run("ls-tree", "-r", "--object-only", base, "--", *names).split()
        merged = (blob for path in ours for blob in (*ours[path], *theirs.get(path, ())))
        self._fetch_objects([*rules, *merged])

    def _changed_files(self, old: str, new: str) -> dict[str, list[str]]:
        """Return the ids of each changed file's content on both sides, by its path."""
        files = {}
        for line in self._run("diff-tree", "-r", "--no-renames", old, new).split("\n")[:-1]:
            header, _, path = line[1:].partition("\t")
            old_mode, new_mode, old_id, new_id = header.split()[:4]
            sides = ((old_mode, old_id), (new_mode, new_id))
            files[path] = [blob for mode, blob in sides if mode not in (ABSENT, SUBMODULE)]
        return files

    def _fetch_objects(self, ids: list[str]) -> None:
        if ids:
            wanted = "".join(f"{object_id}\n" for object_id in dict.fromkeys(ids))
            self._fetch_once("--filter=blob:none", "--stdin", "origin", stdin=wanted)

    def deepen(self) -> bool:
        """Fetch more history behind the same commits. False if all of it is here already."""
        if len(self._depths) == 1:
            return False
        del self._depths[0]
        self._fetch([self.head, *self._others, *self.tips.values()], _FETCH_TRIES)
        return True

    def _fetch(self, refspecs: list[str], tries: int) -> None:
        limits = ("--filter=tree:0", f"--depth={self._depths[0]}")
        for attempt in range(1, tries + 1):
            try:
                self._fetch_once(*limits, "origin", *refspecs)
                return
            except CheckError:
                if attempt == tries:
                    raise
                time.sleep(self._pause * attempt)

    def _fetch_once(self, *arguments: str, stdin: str = "") -> None:
        status, complaint = fetch(self._git, *_FETCH_OPTIONS, *arguments, stdin=stdin)
        if status:
            raise _failed("fetch", complaint)

    def _run(self, command: str, *arguments: str) -> str:
        status, output, complaint = self._git.attempt(command, *arguments)
        if status:
            raise _failed(command, complaint)
        return output


def _failed(command: str, complaint: str) -> CheckError:
    said = " ".join(complaint.split())
    return failure("git_error", f"`git {command}` failed: {said}", _FETCH_FIX)
