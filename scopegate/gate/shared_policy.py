"""The policy that `extends` names, and the copy of it that local commands keep."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from hashlib import sha256

from scopegate.contract.load import load_contract
from scopegate.core import layout
from scopegate.core.contract import Contract
from scopegate.core.errors import CheckError, failure
from scopegate.files import read_if_there, replace_whole
from scopegate.gate.request import Request
from scopegate.git.remote_file import NoRepositoryError, NotThereError, fetch_file, sibling_url
from scopegate.git.repository import Repository

_BETWEEN_FETCHES = 20  # seconds, so that a hook's calls don't each start one
_ACCESS = "For a private one, give the action `policy-token`, or give git access here."


def shared_policy(repository: Repository, request: Request, root: Contract) -> tuple[Contract, str]:
    """Return the policy that the root extends, and a note that names its commit.

    The local copy serves, unless there is none or the request asks for a fresh one.
    """
    assert root.extends
    name, path, ref = root.extends
    file = _copy_of(repository.common_dir, root)
    stored_copy = copy = read_if_there(file)
    if copy is None and layout.OFFLINE in os.environ:
        _fetch_in_background(repository, file)
        cause = f"The shared policy `{name}@{ref}` has not been fetched yet."
        fix = "A fetch has begun: try again. If this lasts, have a person run `scopegate check`."
        raise failure("git_error", cause, fix, root.source("extends"))
    note = ""
    if (copy is None or request.refreshes) and layout.OFFLINE not in os.environ:
        try:
            url = sibling_url(repository, name)
            credentials = dict(request.github.policy_env)
            commit, data = fetch_file(repository, url, ref, path, credentials)
            copy = f"{commit}\n".encode() + data
        except (CheckError, NotThereError) as error:
            is_unreachable = isinstance(error, CheckError | NoRepositoryError)
            if copy is None or not is_unreachable:
                raise _unreadable(root, error) from error
            note = " It could not be fetched again, so this is the copy from the last time."
    assert copy
    if copy != stored_copy:
        with suppress(OSError):  # a sandbox may keep git's folder read-only
            replace_whole(file, copy)
    head, _, data = copy.partition(b"\n")
    commit = head.decode()
    shared = load_contract(data, f"{name}@{commit[:12]}:{path}", "shared")
    return shared, f"The shared policy was read at commit `{commit}`.{note}"


def _copy_of(common_dir: str, root: Contract) -> str:
    """Return the path of the shared policy's local copy."""
    name = sha256(repr(tuple(root.extends or ())).encode()).hexdigest()[:16]
    return os.path.join(common_dir, layout.SHARED_COPIES, name)


def _unreadable(root: Contract, error: Exception) -> CheckError:
    """Return a failure to fetch as an error that points at `extends`."""
    what = f"The shared policy `{root.stated['extends']}` cannot be read"
    if isinstance(error, CheckError):
        problem = error.problems[0]
        return failure(error.code, f"{what}. {problem.cause}", problem.fix, root.source("extends"))
    fix = "Correct `extends`."
    if isinstance(error, NoRepositoryError):
        fix += f" {_ACCESS}"
    return failure("contract_invalid", f"{what}: {error}.", fix, root.source("extends"))


def _fetch_in_background(repository: Repository, file: str) -> None:
    """Start a process that fetches the shared policy, unless one has only just been started."""
    mark = f"{file}.wanted"
    if os.path.exists(mark) and time.time() - os.path.getmtime(mark) < _BETWEEN_FETCHES:
        return
    replace_whole(mark, b"")
    subprocess.Popen(
        [sys.executable, "-P", "-m", "scopegate", "explain"],
        cwd=repository.root,
        env={name: value for name, value in os.environ.items() if name != layout.OFFLINE},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
