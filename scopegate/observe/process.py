"""Run git, and turn its failures into `git_error`."""

import os
import re
import subprocess
from typing import NamedTuple

from scopegate.core.errors import CheckError, failure

Process = subprocess.Popen[bytes]


class Git(NamedTuple):
    """A way to run git: where, with which environment, and with which settings."""

    directory: str
    env: dict[str, str]
    settings: tuple[str, ...] = ()
    # Only for calls that may use the network: waiting with a timeout polls, which costs time.
    timeout: float | None = None

    def but(self, *settings: str, **env: str) -> "Git":
        return self._replace(env=self.env | env, settings=self.settings + settings)

    def start(
        self, *args: str, stdin: int = subprocess.PIPE, stderr: int = subprocess.PIPE
    ) -> Process:
        flags = [word for setting in self.settings for word in ("-c", setting)]
        try:
            return subprocess.Popen(
                ["git", *flags, *args],
                cwd=self.directory,
                env=self.env,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
            )
        except OSError as error:
            cause = f"git could not be started: {error.strerror}."
            raise failure("git_error", cause, "Put git 2.39 or later on PATH.") from None

    def attempt(self, *args: str) -> tuple[int, str, str]:
        """The exit status, output and error output."""
        with self.start(*args) as process:
            return _finish(process, args[0], self.timeout)

    def run(self, *args: str) -> str:
        with self.start(*args) as process:
            return output_of(process, args[0], self.timeout)


def _finish(process: Process, command: str, timeout: float | None) -> tuple[int, str, str]:
    try:
        out, err = process.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        process.kill()
        raise git_failure(command, "it timed out") from None
    return process.returncode, as_text(out), as_text(err)


def output_of(process: Process, command: str, timeout: float | None = None) -> str:
    status, out, err = _finish(process, command, timeout)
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
