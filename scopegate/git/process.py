"""Run git, and turn its failures into `git_error`."""

import os
import re
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from scopegate.core.errors import CheckError, failure, trace

if TYPE_CHECKING:
    from scopegate.git.running import Process

_LOCK_TRIES = 5


class Git(NamedTuple):
    """A way to run git: where, with which environment, and with which settings."""

    directory: str
    env: dict[str, str]
    settings: tuple[str, ...] = ()
    timeout: float | None = None  # seconds, for calls that may use the network
    # A process group of its own, so that its helpers end with it. It can't use the terminal.
    detached: bool = False
    launch: Any = None  # a `process_tree.Launch`, to start git in place of `Popen`

    def but(self, *settings: str, **env: str) -> "Git":
        """Return a copy with these extra settings (`key=value`) and environment variables."""
        return self._replace(env=self.env | env, settings=self.settings + settings)

    def start(self, *args: str) -> "Process":
        """Start a git command. Use the result in a `with` block."""
        from scopegate.git.running import Process  # most hook calls need no `subprocess`

        flags = [word for setting in self.settings for word in ("-c", setting)]
        trace(f"git {' '.join(args)}")
        argv = ["git", "-C", self.directory, *flags, *args]
        try:
            return Process(argv, self.env, self.detached, self.launch)
        except OSError as error:
            cause = f"git could not be started: {error.strerror}."
            raise failure("git_error", cause, "Install git 2.39 or later, on PATH.") from None

    def attempt(self, *args: str, stdin: str = "") -> tuple[int, str, str]:
        """Run a git command. Return its exit status, output and error output."""
        with self.start(*args) as process:
            process.send(stdin, last=True)
            try:
                return process.finish(self.timeout)
            except TimeoutError:
                cause = f"`git {args[0]}` did not finish in {self.timeout:g} seconds."
                fix = "Check that the remote can be reached, then try again."
                raise failure("git_error", cause, fix) from None

    def run(self, *args: str) -> str:
        """Run a git command and return its output, less the last newline. Raise if it fails."""
        return _checked(args[0], *self.attempt(*args))

    def patiently(self, *args: str) -> None:
        """Run a git command that writes, and try again a few times while its lock is taken.

        The agent's own git command, running in parallel, may hold that lock.
        """
        for _ in range(_LOCK_TRIES):
            status, out, err = self.attempt(*args)
            if not (status and "lock" in err):
                break
            time.sleep(0.2)
        _checked(args[0], status, out, err)

    def paths(self, *args: str) -> list[str]:
        """Run a git command that was given `-z`, and return the paths that it prints."""
        return [path for path in self.run(*args).split("\0") if path]

    def paths_if_any(self, *args: str) -> list[str]:
        """Do what `paths` does, but don't raise if git refuses the command."""
        return [path for path in self.attempt(*args)[1].split("\0") if path]

    def differing(self, old: str, new: str) -> list[str]:
        """Return the paths that differ between two commits. Empty if either is unknown."""
        names = ("-z", "--name-only", "--no-renames")
        return self.paths_if_any("diff-tree", "-r", *names, old, new, "--")


def output_of(process: "Process", command: str) -> str:
    """Wait for a started git command and return its output. Raise if it fails."""
    return _checked(command, *process.finish())


def _checked(command: str, status: int, out: str, err: str) -> str:
    if status:
        raise git_failure(command, err)
    return out.removesuffix("\n")


def user_git(directory: str, env: tuple[tuple[str, str], ...] = ()) -> Git:
    """Return git as the user has set it up, less what rewrites history or runs programs.

    Replace refs, hooks, the file system monitor and terminal prompts are off.
    """
    quiet = {"LC_ALL": "C", "GIT_NO_REPLACE_OBJECTS": "1", "GIT_TERMINAL_PROMPT": "0"}
    settings = (
        "core.useReplaceRefs=false",
        "core.warnAmbiguousRefs=true",
        "core.fsmonitor=false",
        f"core.hooksPath={os.devnull}",
    )
    return Git(directory, {**os.environ, **dict(env), **quiet}, settings)


def as_environment(settings: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Return the variables that give git these settings. Unlike `-c`, they can spell any key."""
    environment = {"GIT_CONFIG_COUNT": str(len(settings))}
    for index, (key, value) in enumerate(settings):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return environment


def as_text(output: bytes) -> str:
    return output.decode("utf-8", "surrogateescape")


def git_failure(command: str, stderr: str) -> CheckError:
    """Return the error for a failed git command, with a fix that suits what git said."""
    # The sandbox's name is random, and equal inputs must give equal reports.
    stderr = re.sub(r"[^\s'\"]*/scopegate-sandbox-\w+", "(temporary folder)", stderr)
    said = " ".join(line.strip() for line in stderr.strip().splitlines()[-4:]) or "no message"
    if re.search("(?i)out of memory|cannot allocate memory", stderr):
        fix = "Allow more memory, or keep very large files out of the change."
        return failure("limit_exceeded", f"Memory ran out in `git {command}`.", fix)
    fix = "Run `git fsck` if the repository may be damaged, then try again."
    if "promisor" in stderr or "Could not read from remote" in stderr:
        fix = "This partial clone must fetch from its remote: restore the network or its access."
    elif "dubious ownership" in stderr:
        fix = "Run as the repository's owner, or trust it with git's `safe.directory` setting."
    elif "not a git repository" in stderr:
        fix = "Run scopegate inside a git repository, or pass `--observation FILE`."
    elif ": unmerged (" in stderr:
        fix = "Resolve the conflicts and stage the result, then try again."
    elif "does not have a commit checked out" in stderr:
        fix = "That folder is a nested repository: commit in it, ignore it or remove it."
    return failure("git_error", f"`git {command}` failed: {said.rstrip('.')}.", fix)
