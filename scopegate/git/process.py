"""Run git, and turn its failures into `git_error`."""

import os
import re
import select
import time
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from scopegate.core.errors import CheckError, failure, trace

if TYPE_CHECKING:
    import subprocess

Process: TypeAlias = "subprocess.Popen[bytes]"
PIPE = -1  # subprocess.PIPE
_LOCK_TRIES = 5


class Git(NamedTuple):
    """A way to run git: where, with which environment, and with which settings."""

    directory: str
    env: dict[str, str]
    settings: tuple[str, ...] = ()
    # Only for calls that may use the network: waiting with a timeout polls, which costs time.
    timeout: float | None = None

    def but(self, *settings: str, **env: str) -> "Git":
        return self._replace(env=self.env | env, settings=self.settings + settings)

    def start(self, *args: str, stdin: int = PIPE, stderr: int = PIPE) -> Process:
        import subprocess

        try:
            return subprocess.Popen(
                self._argv(args), env=self.env, stdin=stdin, stdout=PIPE, stderr=stderr
            )
        except OSError as error:
            raise _not_started(error) from None

    def attempt(self, *args: str) -> tuple[int, str, str]:
        """The exit status, output and error output."""
        if self.timeout is None:
            return _spawned(self._argv(args), self.env)
        with self.start(*args) as process:
            return _finish(process, args[0], self.timeout)

    def run(self, *args: str) -> str:
        return _checked(args[0], *self.attempt(*args))

    def patiently(self, *args: str) -> None:
        """For a write whose lock the agent's own git command, running in parallel, may hold."""
        for _ in range(_LOCK_TRIES):
            status, out, err = self.attempt(*args)
            if not (status and "lock" in err):
                break
            time.sleep(0.2)
        _checked(args[0], status, out, err)

    def paths(self, *args: str) -> list[str]:
        """The output of a command that was given `-z`."""
        return [path for path in self.run(*args).split("\0") if path]

    def _argv(self, args: tuple[str, ...]) -> list[str]:
        flags = [word for setting in self.settings for word in ("-c", setting)]
        trace(f"git {' '.join(args)}")
        return ["git", "-C", self.directory, *flags, *args]


def _spawned(argv: list[str], env: dict[str, str]) -> tuple[int, str, str]:
    """Without `subprocess`, whose import takes a hook longer than git does."""
    (out, out_end), (err, err_end) = os.pipe(), os.pipe()
    streams = [
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_DUP2, out_end, 1),
        (os.POSIX_SPAWN_DUP2, err_end, 2),
    ]
    read = {out: bytearray(), err: bytearray()}
    try:
        try:
            child = os.posix_spawnp(argv[0], argv, env, file_actions=streams)
        except OSError as error:
            raise _not_started(error) from None
        finally:
            os.close(out_end)
            os.close(err_end)
        unfinished = [out, err]
        while unfinished:
            for stream in select.select(unfinished, [], [])[0]:
                chunk = os.read(stream, 1 << 16)
                read[stream] += chunk
                if not chunk:
                    unfinished.remove(stream)
    finally:
        os.close(out)
        os.close(err)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return status, as_text(bytes(read[out])), as_text(bytes(read[err]))


def _not_started(error: OSError) -> CheckError:
    cause = f"git could not be started: {error.strerror}."
    return failure("git_error", cause, "Put git 2.39 or later on PATH.")


def _finish(process: Process, command: str, timeout: float | None) -> tuple[int, str, str]:
    import subprocess

    try:
        out, err = process.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        process.kill()
        raise git_failure(command, "it timed out") from None
    return process.returncode, as_text(out), as_text(err)


def output_of(process: Process, command: str) -> str:
    return _checked(command, *_finish(process, command, None))


def _checked(command: str, status: int, out: str, err: str) -> str:
    if status:
        raise git_failure(command, err)
    return out.removesuffix("\n")


def user_git(directory: str, env: tuple[tuple[str, str], ...] = ()) -> Git:
    """git as the user has it set up, less what rewrites history or runs programs."""
    quiet = {"LC_ALL": "C", "GIT_NO_REPLACE_OBJECTS": "1", "GIT_TERMINAL_PROMPT": "0"}
    settings = (
        "core.useReplaceRefs=false",
        "core.warnAmbiguousRefs=true",
        "core.fsmonitor=false",
        f"core.hooksPath={os.devnull}",
    )
    return Git(directory, {**os.environ, **dict(env), **quiet}, settings)


def as_text(output: bytes) -> str:
    return output.decode("utf-8", "surrogateescape")


def git_failure(command: str, stderr: str) -> CheckError:
    # The sandbox's name is random, and equal inputs must give equal reports.
    stderr = re.sub(r"[^\s'\"]*/scopegate-sandbox-\w+", "(temporary folder)", stderr)
    said = " ".join(line.strip() for line in stderr.strip().splitlines()[-4:]) or "no message"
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
