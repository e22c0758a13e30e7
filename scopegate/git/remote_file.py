"""Fetch one file from a repository beside this one's remote."""

import os
import re
from collections.abc import Mapping
from tempfile import TemporaryDirectory

from scopegate.core import limits
from scopegate.core.errors import failure
from scopegate.git.objects import Objects
from scopegate.git.process import Git
from scopegate.git.remote import fetch
from scopegate.git.repository import Repository

_SECONDS = 60
# GitHub answers for a repository that the token can't see as for one that doesn't exist.
_NO_REPOSITORY = r"not found|not appear to be a git repo"
_NO_LOGIN = r"Authentication failed|could not read User"
_NO_REF = r"couldn't find remote ref|not our ref|unadvertised object"


class NotThereError(Exception):
    """The remote answered, and has no such ref or file."""


class NoRepositoryError(NotThereError):
    """The remote has no such repository, or hides it from whoever is asking."""


def sibling_url(repository: Repository, name: str) -> str:
    """Return the URL of the repository `name` (`OWNER/REPO`), beside this one's remote.

    That is where git would look for a submodule at `../../OWNER/REPO.git`.
    """
    remotes = repository.git.run("remote").split()
    remote = remotes[0] if len(remotes) == 1 else "origin"
    here = repository.root or repository.git_dir
    url = repository.remote_url(remote) or here
    if ":" not in url:
        return os.path.join(os.path.normpath(os.path.join(here, url, "../..")), f"{name}.git")
    return re.sub(r"[^/:\\]+[/\\]+[^/:\\]+[/\\]*$", "", url) + f"{name}.git"


def fetch_file(
    repository: Repository, url: str, ref: str, path: str, credentials: Mapping[str, str]
) -> tuple[str, bytes]:
    """Fetch a file at a remote's ref. Return the commit that the ref names, and the content."""
    with TemporaryDirectory(prefix="scopegate-shared-", ignore_cleanup_errors=True) as folder:
        # A git hook's variables name the user's repository, which a fetch must not write in.
        local = repository.git.run("rev-parse", "--local-env-vars").split()
        kept = {k: v for k, v in repository.git.env.items() if k not in local or "CONFIG" in k}
        env = {**kept, **credentials, "GIT_DIR": folder}
        git = Git(folder, env, repository.git.settings, timeout=_SECONDS)
        git.run("init", "--bare", "--template=", f"--object-format={repository.object_format}")
        git.run("remote", "add", "--", "origin", url)
        options = ("--quiet", "--no-tags", "--depth=1", "--filter=blob:limit=64k")
        status, said = fetch(git, *options, "origin", f"{ref}:refs/fetched")
        # Not "missing": that would let a change which drops `extends` pass for a repair.
        if status and re.search(_NO_LOGIN, said):
            fix = "Renew the action's `policy-token`, or give git access here; and check `extends`."
            raise failure("git_error", "The host refused the credentials, or needs some.", fix)
        if status and re.search(_NO_REF, said):
            raise NotThereError(f"it has no ref `{ref}`")
        if status and re.search(_NO_REPOSITORY, said):
            raise NoRepositoryError("there is no such repository, or it is private")
        if status:
            cause = f"`git fetch` failed: {' '.join(said.split())}"
            raise failure("git_error", cause, "Restore the network, and try again.")
        commit = git.run("rev-parse", "refs/fetched^{commit}")
        objects = Objects(git, repository.object_format)
        try:
            entry = objects.entry(commit, path)
            if not (entry and entry.is_file):
                raise NotThereError(f"it has no file `{path}` at `{ref}`")
            return commit, objects.read(entry.id, path, limits.CONTRACT_BYTES)
        finally:
            objects.close()
