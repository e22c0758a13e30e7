"""Find the user's repository, resolve refs in it, and list its files."""

import os
import re
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from scopegate.core.errors import failure
from scopegate.git.process import Git, as_text, git_failure, user_git
from scopegate.git.work_tree import DEFAULT_BASES

_TRUNKS = ("main", "master", "trunk", "develop", "development", "dev")
_CUT = r"branch: (?:Created from|Reset to) (?:refs/)?(?:remotes/)?(.+)"
_LAYOUT = (
    "--git-dir",
    "--git-path objects",
    "--git-path shallow",
    "--git-path index",
    "--show-object-format",
    "--git-common-dir",
    "--is-inside-work-tree",
    "--show-cdup",
)


class Ref(NamedTuple):
    commit: str
    full_name: str = ""  # empty for a commit id or an expression

    @property
    def branch(self) -> str | None:
        """The branch's name, without its remote."""
        if self.full_name.startswith("refs/heads/"):
            return self.full_name.removeprefix("refs/heads/")
        if self.full_name.startswith("refs/remotes/"):
            return self.full_name.split("/", 3)[-1]
        return None


class Repository:
    def __init__(
        self, directory: str = ".", env: tuple[tuple[str, str], ...] = (), refs: Iterable[str] = ()
    ) -> None:
        """Find the repository around `directory`.

        `refs` are the names that the caller is about to resolve, so one git call can answer all.
        """
        self.git: Git = user_git(directory, env)
        self._resolved: dict[str, Ref] = {}
        ask = ("rev-parse", "--path-format=absolute")
        questions = (*ask, *" ".join(_LAYOUT).split())
        found = self._resolve_with(questions, refs) or self.git.run(*questions).split("\n")
        if found[6] not in ("true", "false"):  # a newline in a path has shifted the answers
            found = [self.git.run(*ask, *question.split()) for question in _LAYOUT]
        self.git_dir, self.objects, self.shallow_file, self.index, self.object_format = found[:5]
        self.common_dir = found[5]
        self._bases: dict[str, Ref] | None = None
        self.root: str | None = None
        if found[6] == "true":
            self.root = os.path.realpath(os.path.join(directory, found[7]))

    def _resolve_with(self, questions: tuple[str, ...], refs: Iterable[str]) -> list[str]:
        """Answer `questions` and resolve `refs` in one git call. Return nothing if git complains.

        It replaces three calls: 2.2 ms of CPU for 5.5 ms, measured in sentry-python.
        """
        names = [name for name in refs if name[:1].isalnum() and ".." not in name]
        if not names:
            return []
        commits = [f"{name}^{{commit}}" for name in names]
        # A commit id has no full name, so a question whose answer is one word ends each.
        full_names = [word for name in names for word in (name, "--is-bare-repository")]
        status, out, err = self.git.attempt(
            questions[0], *commits, "--symbolic-full-name", *full_names, *questions[1:], "--"
        )
        if status or err:
            return []
        lines = iter(out.split("\n"))
        for name, commit in zip(names, [next(lines) for _ in names], strict=True):
            full_name = takewhile(lambda line: line not in ("true", "false"), lines)
            self._resolved[name] = Ref(commit, *full_name)
        return list(lines)

    def resolve(self, name: str) -> Ref:
        """Return the commit that a name stands for. Raise if it is missing, empty or ambiguous."""
        if name in self._resolved:
            return self._resolved.pop(name)
        if not name.strip() or name.startswith(("-", "^")) or ".." in name:
            fix = "Name one branch or commit, such as `origin/main`. Is a variable unset?"
            raise failure("git_error", f"{name!r} is not a ref.", fix)
        words = (f"{name}^{{commit}}", "--symbolic-full-name", name, "--")
        status, out, err = self.git.attempt("rev-parse", *words)
        if "ambiguous" in err and "ambiguous argument" not in err:
            fix = f"Give its full name, such as `refs/heads/{name}`."
            raise failure("git_error", f"The ref `{name}` is ambiguous.", fix)
        if status and "bad revision" not in err:
            raise git_failure("rev-parse", err)
        if status:
            fix = (
                "Check its spelling, or fetch it (in a workflow, check out with `fetch-depth: 0`)."
            )
            if name.startswith("origin/"):
                refspec = f"{name.removeprefix('origin/')}:refs/remotes/{name}"
                fix = f"Check its spelling, or run `git fetch origin {refspec}`."
            if name == "HEAD":
                fix = "Make a first commit."
            raise failure("git_error", f"The ref `{name}` names no commit here.", fix)
        return Ref(*out.split("\n")[:-2])

    def usual_base(self, branch: str | None = None) -> Ref | None:
        """Return the remote branch that `branch` was created from, or else the default branch."""
        source = self._cut_from(branch) if branch else None
        shape = "--format=%(refname) %(objectname) %(symref)"
        asked = (*DEFAULT_BASES, *filter(None, [source]))
        listed = self.git.run("for-each-ref", shape, *asked).splitlines()
        refs = {name: Ref(commit, target or name) for name, commit, target in map(_fields, listed)}
        self._bases = refs
        if source in refs and refs[source].branch != branch:
            return refs[source]
        found = [refs[name] for name in DEFAULT_BASES if name in refs]
        # In a clone of a working copy, `origin/HEAD` is whichever branch was checked out there.
        others = [ref for ref in found if ref.branch != branch or branch in _TRUNKS]
        return next(iter(others or found), None)

    def default_branch(self) -> Ref | None:
        if self._bases is None:
            return self.usual_base()
        return next(filter(None, map(self._bases.get, DEFAULT_BASES)), None)

    def _cut_from(self, branch: str) -> str | None:
        """Return the remote ref that the branch was created from, as its reflog tells, or None.

        The upstream would not do: it is absent with `--no-track`, and `push -u` replaces it.
        """
        ref = f"refs/heads/{branch}"
        file = os.path.join(self.common_dir, "logs", ref)
        messages = []  # newest first
        if os.path.isdir(os.path.join(self.common_dir, "reftable")):
            asked = ("--walk-reflogs", "--no-show-signature", "--format=%gs", ref, "--")
            messages = self.git.attempt("log", *asked)[1].split("\n")
        elif os.path.isfile(file):
            with open(file, "rb") as log:
                messages = [as_text(line).rstrip().partition("\t")[2] for line in log][::-1]
        cut = next(filter(None, map(re.compile(_CUT).fullmatch, messages)), None)
        if cut is None:
            return None
        # The remote copy of a branch that has since been renamed is still its own.
        renamed = f"Branch: renamed refs/heads/{cut[1].partition('/')[2]} to "
        return None if any(m.startswith(renamed) for m in messages) else f"refs/remotes/{cut[1]}"

    def default_base(self, branch: str | None) -> Ref:
        """Return `usual_base`, or raise if there is none."""
        if base := self.usual_base(branch):
            return base
        cause = "There is no base to compare with: no `origin/HEAD`, `main` or `master`."
        fix = "Run `git remote set-head origin --auto`, or fetch or commit the base branch."
        raise failure("git_error", cause, f"{fix} `scopegate check` also takes `--base REF`.")

    def freshest(self, base: Ref) -> Ref:
        """Return origin's copy of a local base branch if that is level or ahead, else the base.

        A local branch that origin has moved past would blame others' work on the change.
        """
        if not base.full_name.startswith("refs/heads/"):
            return base
        remote = f"refs/remotes/origin/{base.branch}"
        behind = not self.git.attempt("merge-base", "--is-ancestor", base.commit, remote)[0]
        return self.resolve(remote) if behind else base

    def remote_url(self, remote: str = "origin") -> str:
        """Return the remote's URL. Empty if there is no such remote."""
        return self.git.attempt("remote", "get-url", remote)[1].strip()

    def is_empty(self) -> bool:
        """Say whether the current branch has no commit yet."""
        return self.git.attempt("rev-parse", "--verify", "--quiet", "HEAD")[0] == 1

    def branches_at(self, commit: str) -> list[str]:
        asked = ("--format=%(refname)", f"--points-at={commit}", "refs/heads", "refs/remotes")
        names = self.git.run("for-each-ref", *asked).splitlines()
        return [Ref(commit, name).branch or "" for name in names]

    def work_tree(self) -> str:
        """Return the work tree's root. Raise if there is none, as in a bare repository."""
        if self.root is None:
            fix = "Run this in a checkout; `check` can also take `--head REF`."
            raise failure("git_error", "There is no work tree here.", fix)
        return self.root

    def shallow_commits(self) -> list[str]:
        return _words_in(self.shallow_file)

    def merge_heads(self) -> list[str]:
        """Return the other parents of the next commit, while a merge is under way."""
        return _words_in(os.path.join(self.git_dir, "MERGE_HEAD"))

    def is_partial(self) -> bool:
        packs = os.path.join(self.objects, "pack")
        return os.path.isdir(packs) and any(n.endswith(".promisor") for n in os.listdir(packs))


def _fields(line: str) -> list[str]:
    return line.split(" ")


def _words_in(path: str) -> list[str]:
    if not os.path.exists(path):
        return []
    with open(path, encoding="ascii") as file:
        return file.read().split()


def project_files(root: str) -> list[str]:
    """Return the tracked files, and the new ones that are not ignored."""
    listed = user_git(root).run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return sorted(set(listed.split("\0")) - {""})


def origin_url() -> str:
    """Return the URL of `origin` for the current folder's clone. Empty if either is missing."""
    return user_git(".").attempt("remote", "get-url", "origin")[1].strip()
