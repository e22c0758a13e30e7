"""Would this line commit or push a forbidden file that the base lacks? A push can't be undone."""

import os
import re
import shlex
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase

from scopegate.core import layout
from scopegate.core.command_line import SHELL_GLOB, CommandLine, GitAct, Place
from scopegate.core.finding import Finding
from scopegate.core.rules.paths import forbids_paths
from scopegate.files import below, expanded, full_path, read_if_there
from scopegate.git import commits
from scopegate.git.listing import has_ignore_file, ignored_among, matching_ignore_rules
from scopegate.git.process import Git, user_git
from scopegate.git.rewrites import commit_named
from scopegate.git.status import stashed_paths
from scopegate.git.work_tree import work_trees_around
from scopegate.guard.ignored import forbidden_among, ignored_forbidden, no_longer_ignored
from scopegate.guard.reading import with_real_home
from scopegate.guard.scope import Scope
from scopegate.shell.analyse import analyse

_ADDING = ("add", "add_ignored", "add_tracked")
_BEFORE_COMMITTING = (
    "Leave it out: name only your own files to `git add`, or stage them in a call of its own. If it"
    " is staged already, first run `{}`, in a call of its own. That keeps the file on disk."
)
_BEFORE_IGNORING = "To have git ignore it, edit `.gitignore` in a call of its own first."
_BEFORE_PUSHING = (
    "Run `{}`, in a call of its own, and then push. That drops it from those commits, and keeps"
    " the file on disk and all else in them."
)
_BEFORE_MAKING = "Run the steps before the commit in a call of their own. Then commit, and push."
_FILE_NAME = re.compile(r"[\w@+-]*[./][\w@+./-]*")
_COPYING = ("cp", "mv", "rsync")
_PATCH_NAME = re.compile(r"[\w~./-]+\.(?:patch|diff)\b")
_PATCHED = re.compile(rb"(?m)^\+\+\+ (?:b/)?([^\t\r\n]+)")
_NOT_HERE_YET = " Make the merge, rebase or cherry-pick before that, without the push."
_NOT_A_BRANCH = " Push the branch: a tag or a commit's id still names the old commits."


def new_forbidden(scope: Scope, paths: Collection[str]) -> set[str]:
    """Return the paths that are forbidden, and that the base lacks."""
    found = {path for path in forbidden_among(scope, paths) if not layout.is_paperwork(path)}
    if found:
        found -= commits.files_at(scope.tree.git, scope.compiled.base)
    return found


def judge_leaks(scope: Scope, line: CommandLine) -> Iterator[Finding]:
    """Yield a finding for each new forbidden file that the line would commit or push."""
    kinds = {act.kind for act in line.sending}
    dry_runs: dict[Scope, _DryRun] = {}
    for act in (_from_a_folder_that_exists(scope, line, one) for one in line.sending):
        directory = scope.absolute(act.directory or ".")
        tree_scope = scope.for_directory(act.directory)
        if tree_scope is None or not forbids_paths(tree_scope.contracts):
            continue
        if next(work_trees_around(directory)).root != tree_scope.tree.root:
            continue  # a submodule's files, or a nested repository's, are not this one's
        if tree_scope not in dry_runs:
            dry_runs[tree_scope] = _DryRun(tree_scope, scope, line)
        yield from dry_runs[tree_scope].follow(act, user_git(directory))
    if "push" in kinds and not kinds.isdisjoint(("commit", "commit_paths")):
        yield from _made_on_the_way(scope, line, with_ignored="add_ignored" in kinds)


def _from_a_folder_that_exists(scope: Scope, line: CommandLine, act: GitAct) -> GitAct:
    """Return the act as seen from above, if it runs in a folder that the line has yet to make."""
    is_missing = not os.path.isdir(scope.absolute(act.directory or "."))
    if is_missing and act.kind == "push" and _runs(line, "git worktree add"):
        return act._replace(directory=".")
    if not is_missing or act.directory not in line.folders or _runs(line, "git init"):
        return act
    folder = parent = scope.absolute(act.directory or ".")
    while not os.path.isdir(parent):
        parent = os.path.dirname(parent)
    operands = act.operands
    if act.kind in (*_ADDING, "unstage", "commit_paths"):
        plain = (one.removeprefix(SHELL_GLOB) for one in operands)
        operands = tuple(one if one[:1] == ":" else os.path.join(folder, one) for one in plain)
    return GitAct(act.kind, parent, operands)


def _runs(line: CommandLine, words: str) -> bool:
    return any(step.reads_as(words) for step in line.steps)


def _made_on_the_way(scope: Scope, line: CommandLine, with_ignored: bool) -> Iterator[Finding]:
    """Yield a finding for each forbidden file that the line names, and may make and then push.

    What a program writes is not known, and a file that is not there yet can't be shown to git.
    """
    paths = set()
    for folder in map(scope.absolute, line.directories or (".",)):
        for name in _names_before_committing(line, folder):
            file = os.path.normpath(os.path.join(folder, name))
            path = below(scope.tree.root, file)
            if path and not os.path.lexists(file):
                paths.add(path)
    made = new_forbidden(scope, paths)
    if not with_ignored:
        made -= ignored_among(scope.tree.git, sorted(made))
    message = "This may make a file that matches `forbidden_paths`, and then push it."
    for path in sorted(made):
        yield Finding("path_forbidden", subject=path, message=message, advice=_BEFORE_MAKING)


def _names_before_committing(line: CommandLine, folder: str) -> Iterator[str]:
    """Yield the files that the steps before the commit may make, if they run in this folder."""
    for step in line.steps:
        if step.program == "git" and "commit" in step.text.split():
            return
        if step.program in _COPYING:
            yield from _in_copied_folders(step.arguments, folder)
        if step.reads_as("git restore") or not (step.presets or step.free):
            yield from filter(_FILE_NAME.fullmatch, step.arguments)
        if step.program == "patch" or step.reads_as("git apply"):
            for patch in _PATCH_NAME.findall(line.text):
                yield from _in_patch(full_path(patch, folder))


def _in_copied_folders(arguments: list[str], folder: str) -> Iterator[str]:
    """Yield where each file in a source folder may land: in the target, or a folder inside it."""
    *sources, target = [word for word in arguments if not word.startswith("-")] or [""]
    for typed in sources:
        source = os.path.normpath(full_path(typed.removesuffix("*"), folder))
        for parent, folders, names in os.walk(source):
            folders[:] = [name for name in folders if name != ".git"]
            for name in names:
                inside = os.path.relpath(os.path.join(parent, name), source)
                if not (typed.endswith("*") and inside.startswith(".")):
                    yield os.path.join(target, inside)
                    yield os.path.join(target, os.path.basename(source), inside)


def _in_patch(file: str) -> Iterator[str]:
    """Yield the files that a patch writes."""
    if os.path.isfile(file):
        yield from map(os.fsdecode, _PATCHED.findall(read_if_there(file) or b""))


def without_aliases(scope: Scope, line: CommandLine, place: Place) -> CommandLine:
    """Return the line as it reads with the user's git aliases spelled out."""
    text = line.text
    for name in {call.command for call in line.git_calls if call.may_be_alias}:
        meaning = commits.alias_named(scope.tree.git, name)
        if meaning:
            spelled = meaning[1:] if meaning.startswith("!") else f"git {meaning}"
            text = spelled.join(re.split(rf"\bgit +{re.escape(name)}(?![\w-])", text))
    return line if text == line.text else with_real_home(analyse(text, place))


class _DryRun:
    """Follows a line's acts in one work tree, without doing any of them."""

    def __init__(self, scope: Scope, caller: Scope, line: CommandLine) -> None:
        self._scope = scope
        # What such an edit will ignore is not foreseen: it may join the file's last line.
        self._edits_ignore_rules = has_ignore_file(line.writes)
        only_appends = re.search(r">>\s*+\S*\.gitignore", line.text) is not None
        pushes = any(act.kind == "push" for act in line.sending)
        self._may_push_ignored = self._edits_ignore_rules and pushes and not only_appends
        self._caller = caller  # where the line starts
        self._git = scope.tree.git
        self._head = "HEAD"
        self._brought: list[str] = []  # the commits that it merges or picks, as git spells ranges
        self._removed: list[str] = []  # files and folders, absolute
        self._untracked: list[str] = []  # the same, for those that stay on disk
        # These hold only new forbidden files.
        self._staged = new_forbidden(scope, commits.staged_files(self._git, "HEAD"))
        self._unstaged: set[str] = set()
        self._put_back: set[str] = set()  # from a stash or a commit, so not on disk yet
        self._taken: set[str] = set()  # the same, but staged too
        self._has_stashed = False
        self._previous_head = ""  # before the line's last switch
        self._ignore_rules_from = ""  # the commit whose `.gitignore` files the line has put on disk
        self._globs_dot_files = "dotglob" in line.text
        self._hides_edits = False  # in a stash that the line has made, and not yet applied
        self._branches: dict[str, str] = {}  # those that it makes, each with its start
        self._tagged: list[str] = []  # the revisions to which it gives a tag

    def follow(self, act: GitAct, git: Git) -> Iterator[Finding]:
        """Take one act into account. `git` runs in its folder, from which its pathspecs start."""
        operands = list(act.operands)
        if act.kind == "removed":
            self._removed = [self._caller.absolute(path) for path in operands]
        elif act.kind == "untracked":
            self._untracked = [self._caller.absolute(path) for path in operands]
        elif act.kind in _ADDING:
            self._add(act.kind, git, self._as_git_gets(git, operands) if act.directory else [":/"])
        elif act.kind == "unstage" and self._can_unstage(git, operands):
            self._unstage(git, operands)
        elif act.kind in ("take", "put") and commit_named(git, operands[0]):
            self._check_out(git, operands[0], operands[1:], stages=act.kind == "take")
        elif act.kind == "squash":
            for revision in operands:
                self._take(commits.files_merged(git, self._head, revision))
        elif act.kind == "branch" and commit_named(git, operands[1]):
            self._branches[operands[0]] = operands[1]
        elif act.kind == "go_on_rebasing" and self._scope.tree.branch:
            self._bring("merge", [self._scope.tree.branch])
        elif act.kind in ("reset", "reset_soft"):
            self._reset(act.kind, git, operands)
        elif act.kind in ("merge", "pick"):
            self._bring(act.kind, operands)
        elif act.kind == "stash":
            self._has_stashed = True
            self._hides_edits |= has_ignore_file(commits.edited_files(git, "HEAD", operands))
        elif act.kind == "unstash":
            self._unstash(git, operands[0])
        elif act.kind == "tag":
            named = [name for name in operands[1:] if commit_named(git, name)]
            self._tagged.append(named[-1] if named else self._head)
        elif act.kind == "switch":
            self._switch(git, operands[0])
        elif act.kind in ("commit", "commit_paths"):
            yield from self._commit(git, operands if act.directory else [])
        elif act.kind == "push":
            yield from self._push(operands[0], operands[1:])

    def _as_git_gets(self, git: Git, operands: list[str]) -> list[str]:
        """Return the pathspecs, with each unquoted pattern expanded as the shell would."""
        pathspecs = []
        for operand in operands:
            pattern = operand.removeprefix(SHELL_GLOB)
            if pattern == operand:
                pathspecs.append(operand)
            elif self._put_back or self._taken or self._globs_dot_files:
                pathspecs.append(pattern)  # what is yet to come is not there to be listed
            else:
                pathspecs += expanded(pattern, git.directory)
        return pathspecs

    def _switch(self, git: Git, name: str) -> None:
        if name == "@{-1}" and self._previous_head:
            name = self._previous_head
        if commit_named(git, name):
            self._previous_head, self._head = self._head, name
            self._ignore_rules_from = name

    def _check_out(self, git: Git, commit: str, pathspecs: list[str], stages: bool) -> None:
        """Note a commit's files that come onto the disk, and perhaps into the index."""
        paths = commits.files_between(git, self._head, commit, pathspecs)
        if has_ignore_file(paths):
            self._ignore_rules_from = commit
        if stages:
            self._take(paths)
        else:
            self._put_back |= new_forbidden(self._scope, paths)

    def _take(self, paths: set[str]) -> None:
        """Note files that come into the index from a commit or a stash."""
        taken = new_forbidden(self._scope, paths)
        self._staged |= taken
        self._taken |= taken

    def _unstash(self, git: Git, stash: str) -> None:
        self._hides_edits = False
        # The line's own stash holds nothing new.
        if not self._has_stashed and commit_named(git, stash):
            self._put_back |= new_forbidden(self._scope, stashed_paths(git, stash))
            tracked = commits.files_between(git, f"{stash}^", stash, [])
            self._take(tracked - commits.files_at(git, f"{stash}^"))  # git stages new files again

    def _add(self, kind: str, git: Git, pathspecs: list[str]) -> None:
        paths = commits.edited_files(git, self._head, pathspecs)
        left_index = paths & self._unstaged
        left_index.update(path for path in paths if self._lies_in(self._untracked, path))
        if kind == "add_tracked":
            paths -= left_index
        elif kind == "add":
            paths -= matching_ignore_rules(self._git, left_index)
        if kind != "add_tracked":
            paths |= commits.untracked_files(git, pathspecs, with_ignored=kind == "add_ignored")
        if kind == "add" and self._may_push_ignored:
            paths |= ignored_forbidden(self._scope, git, pathspecs)
        elif kind == "add" and (self._ignore_rules_from or self._hides_edits):
            commit, keeps_edits = self._ignore_rules_from or "HEAD", not self._hides_edits
            paths |= no_longer_ignored(self._scope, git, pathspecs, commit, keeps_edits)
        self._staged |= new_forbidden(self._scope, paths)
        gone = set(filter(self._is_gone, self._staged - self._taken))
        if gone:
            self._staged -= gone & commits.files_named(git, pathspecs)
        if kind != "add_tracked":
            self._staged |= self._named_among(git, pathspecs, self._put_back | self._taken)

    def _lies_in(self, places: list[str], path: str) -> bool:
        file = os.path.join(self._scope.tree.root, path)
        return any(below(os.path.normpath(place), file) is not None for place in places)

    def _is_gone(self, path: str) -> bool:
        file = os.path.join(self._scope.tree.root, path)
        return self._lies_in(self._removed, path) or not os.path.lexists(file)

    def _can_unstage(self, git: Git, pathspecs: list[str]) -> bool:
        """Say whether each pathspec names a file of the index. If one doesn't, git does nothing."""
        if len(pathspecs) == 1 or not self._staged:
            return True
        return all(
            commits.files_named(git, [one], with_ignored=False) or self._staged_at(git, [one])
            for one in pathspecs
        )

    def _staged_at(self, git: Git, pathspecs: list[str]) -> set[str]:
        """Return the staged files that the pathspecs name."""
        named = self._staged & commits.files_named(git, pathspecs)
        return named | self._named_among(git, pathspecs, self._staged & self._taken)

    def _named_among(self, git: Git, pathspecs: list[str], paths: set[str]) -> set[str]:
        """Return the paths that the pathspecs name. git can't say, as they are not there yet."""
        if pathspecs == [":/"]:
            return paths
        places = [os.path.join(git.directory, one) for one in pathspecs if one[:1] != ":"]
        named = set()
        for path in paths:
            file = os.path.join(self._scope.tree.root, path)
            matches = any(fnmatchcase(file, os.path.normpath(place)) for place in places)
            if matches or self._lies_in(places, path):
                named.add(path)
        return named

    def _unstage(self, git: Git, pathspecs: list[str]) -> None:
        if self._staged:
            named = self._staged_at(git, pathspecs)
            self._staged -= named
            self._unstaged |= named - commits.files_at(git, self._head)

    def _reset(self, kind: str, git: Git, operands: list[str]) -> None:
        if len(operands) > 1 or not commit_named(git, operands[0]):
            self._unstage(git, operands)
            return
        if operands[0] != "HEAD":
            self._head = operands[0]
        self._staged |= new_forbidden(self._scope, commits.staged_files(git, self._head))
        if kind != "reset_soft":
            self._unstage(git, [":/"])

    def _bring(self, kind: str, names: list[str]) -> None:
        """Note the commits that a merge or a cherry-pick would bring, if they exist."""
        for name in names:
            if all(commit_named(self._git, end or "HEAD") for end in name.split("..")):
                is_one_commit = kind == "pick" and ".." not in name
                self._brought.append(f"{name}^!" if is_one_commit else name)

    def _commit(self, git: Git, pathspecs: list[str]) -> Iterator[Finding]:
        taken = self._staged
        if taken and pathspecs:
            taken = self._staged_at(git, pathspecs)
        if taken:  # what a merge or a rebase brings was committed before
            taken = taken - commits.files_at(git, "MERGE_HEAD")
            taken -= commits.files_at(git, "REBASE_HEAD")
        message = "This would commit a file that matches `forbidden_paths`."
        advice = _BEFORE_COMMITTING.format(self._uncommit())
        if self._edits_ignore_rules:
            advice = f"{advice} {_BEFORE_IGNORING}"
        for path in sorted(taken):
            yield Finding("path_forbidden", subject=path, message=message, advice=advice)

    def _push(self, remote: str, sources: list[str]) -> Iterator[Finding]:
        git, scope = self._git, self._scope
        target = remote or commits.push_remote(git, scope.tree.branch)
        for tip in self._tips(sources):
            lacking = commits.unpushed(tip, scope.compiled.base, target)
            paths = new_forbidden(scope, commits.files_in_commits(git, lacking))
            if not paths:
                continue
            full_name = commits.full_name_of(git, tip) if tip.startswith("@{") else tip
            name, note = full_name.removeprefix("refs/heads/"), ""
            branch = scope.tree.branch
            if tip in self._brought:
                note = _NOT_HERE_YET
            elif name not in ("HEAD", "@", scope.tree.branch):
                if commits.is_branch(git, name):
                    branch = name
                else:
                    note = _NOT_A_BRANCH
            options = []
            if target != commits.push_remote(git, branch):
                options.append(f"--remote={target}")
            if branch != scope.tree.branch:
                options.append(f"--branch={branch}")
            message = "This would push commits with a file that matches `forbidden_paths`."
            advice = _BEFORE_PUSHING.format(self._uncommit(*options)) + note
            for path in sorted(paths):
                yield Finding("path_forbidden", subject=path, message=message, advice=advice)

    def _tips(self, sources: list[str]) -> Iterator[str]:
        """Yield the revisions that a push of these sources would send."""
        for source in sources:
            is_current = source in ("HEAD", "@") or (
                source == self._scope.tree.branch and not commits.is_branch(self._git, self._head)
            )
            if source in self._branches:
                yield self._branches[source]
            elif source in ("refs/heads", "refs/tags"):
                yield from (f"{source}/{name}" for name in commits.names_under(self._git, source))
                yield from self._tagged if source == "refs/tags" else ()
            elif is_current or not commit_named(self._git, source):
                yield self._head  # a name that is not there yet is one that the line makes
            else:
                yield source
        if sources:
            yield from self._brought

    def _uncommit(self, *options: str) -> str:
        """Return the `scopegate uncommit` line for this work tree."""
        root = self._scope.tree.root
        elsewhere = [] if root == self._caller.tree.root else ["-C", root]
        return shlex.join(["scopegate", "uncommit", *elsewhere, *options])
