"""What a shell command line does, as `scopegate.shell` reports it to the rules."""

from collections.abc import Callable
from typing import NamedTuple

from scopegate.core.shells import BASH

PRESETS = ("@read-only", "@edit", "@git-commit", "@git-push", "@git-sync")
PLACEHOLDER = "…"  # stands for whatever a committed log leaves out
EXCLUDED = ":(top,exclude,glob)"  # starts a pathspec for what `git clean -e` spares
SHELL_GLOB = "\0"  # starts an unquoted pattern, which the shell expands without dot files
UNDO = "scopegate undo"  # the whole text of a step that undoes files, which no list restricts
WIDEN = "scopegate widen"  # the one act for a person that an agent may ask them to confirm


class Place(NamedTuple):
    """Where a line ran. None is "not known"."""

    root: str | None = None  # the repository, absolute
    cwd: str = "."  # relative to the root, or absolute
    tmp: str | None = None  # the temporary directory, beside /tmp
    branch: str | None = None  # the change's branch
    base: str | None = None  # the base branch, without its remote
    # A `cd` may fail unless one of these vouches for its folder, spelled as a write is.
    found_folders: tuple[str, ...] = ()
    is_folder: Callable[[str], bool] | None = None
    shell: str = BASH  # the one that was given the line


class Step(NamedTuple):
    """One simple command."""

    # Its unquoted words joined by spaces, after any variables that a pattern has to name.
    text: str
    # Other readings that a forbidden list also sees: `rm x` for `A=1 ./bin/rm x`.
    readings: tuple[str, ...] = ()
    # Each of these presets covers it.
    presets: tuple[str, ...] = ()
    # Needs no permission and is not counted, as with `scopegate status`.
    free: bool = False
    # Run through `scopegate run --`, which records it itself.
    wrapped: bool = False
    # Set where only a person may do this; names the act, such as "scopegate start".
    person_only: str | None = None
    program: str = ""  # without its folder
    # Where `text` is masked: allowing patterns that only the original shows a match for.
    matched: tuple[str, ...] = ()

    @property
    def only_reads(self) -> bool:
        return "@read-only" in self.presets or (self.free and not self.reads_as("scopegate"))

    @property
    def arguments(self) -> list[str]:
        """The words after its program, with each `--name=value` split in two."""
        return self.text.replace("=", " ").split()[1:]

    def reads_as(self, words: str) -> bool:
        """Return whether the step starts with these words, under any of its readings."""
        return any(f"{text} ".startswith(f"{words} ") for text in (self.text, *self.readings))


SENDING = frozenset({"commit", "commit_paths", "push"})
STASHING = frozenset({"stash", "stash_untracked"})


class GitAct(NamedTuple):
    """Something that a line does to git's index, branches, stashes or uncommitted work."""

    # commit, commit_paths, push, create_branch, move_head, rewind, restore, clean, clean_ignored,
    # clean_all, stash, stash_untracked, drop_stash, apply_stash, remove_work_tree or unstage
    kind: str
    directory: str | None  # spelled as `CommandLine.writes` are; None: not known
    operands: tuple[str, ...] = ()  # as git receives them; a pathspec that is not known is ":/"


_EVERYDAY_GIT = (
    *("add", "branch", "checkout", "cherry-pick", "clean", "commit", "fetch", "merge", "mv"),
    *("pull", "push", "rebase", "reset", "restore", "rm", "stash", "switch", "tag", "worktree"),
)


class GitCall(NamedTuple):
    """One git command of a line, unless it only reads."""

    command: str
    directory: str | None  # as in `GitAct`
    words: tuple[str | None, ...]  # those after the command; None: computed

    @property
    def may_be_alias(self) -> bool:
        """False for git's everyday commands, which no alias can replace."""
        return self.command not in _EVERYDAY_GIT


class Posting(NamedTuple):
    """What one `gh` command would put in an issue, a comment or a review."""

    texts: tuple[str, ...]  # its arguments, as far as they are known
    files: tuple[str, ...]  # those that it reads a body from, spelled as writes are
    is_indirect: bool  # some of it is computed, or comes from standard input


class CommandLine(NamedTuple):
    """One line given to a shell, with its steps, its writes and the hosts that it contacts."""

    text: str
    steps: tuple[Step, ...] = ()
    # Why the line cannot be analysed in full. `steps` then holds what could be seen.
    opaque: str | None = None
    # Files that it writes or removes: relative to the root inside the repository, else absolute.
    writes: tuple[str, ...] = ()
    # The first write that is not provably inside the work tree or the temporary directory.
    stray_write: str | None = None
    hosts: tuple[str, ...] = ()
    # A known network tool runs with no visible host.
    unknown_host: bool = False
    # For a line that is exactly `scopegate run -- X`: X, as `shlex.join` spells it.
    inner: str | None = None
    removes: tuple[str, ...] = ()  # those of `writes` that it only removes
    folders: tuple[str, ...] = ()  # those that it makes, spelled as `writes` are
    directories: tuple[str, ...] = ()  # the known folders in which steps run, spelled likewise
    moves: tuple[tuple[str, str], ...] = ()  # each source and its result, spelled likewise
    git_acts: tuple[GitAct, ...] = ()
    # What it runs at the repository's root: itself, `inner`, or X for `cd ROOT && X`.
    at_root: str | None = None
    found_folders: tuple[str, ...] = ()  # what its place vouched for, so that a log can too
    git_calls: tuple[GitCall, ...] = ()
    # How files get into commits and pushes, in order: add, add_ignored, add_tracked, unstage,
    # stash, unstash, reset, reset_soft, merge, pick, squash, switch, tag, branch, commit,
    # commit_paths, go_on_rebasing and push; take and put, for a commit's files that come into the
    # index, or only onto the disk; and removed and untracked, for what the line has by then taken
    # from the disk, or only out of the index.
    sending: tuple[GitAct, ...] = ()
    posts: tuple[Posting, ...] = ()

    @property
    def may_write(self) -> bool:
        only_reads = all(step.only_reads for step in self.steps)
        return bool(self.opaque or self.writes or self.stray_write) or not only_reads
