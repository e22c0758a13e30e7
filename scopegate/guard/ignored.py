"""Find the forbidden files that git ignores now, and that a line may expose or destroy.

Nothing saves an ignored file, so the hook has to see them coming.
"""

import os
import posixpath
from collections.abc import Collection, Sequence

from scopegate.content.ignore_rules import IgnoreRules
from scopegate.core.command_line import EXCLUDED
from scopegate.core.rules.paths import matching_forbidden
from scopegate.files import read_if_there
from scopegate.git.commits import files_named, text_at
from scopegate.git.process import Git
from scopegate.git.status import cleanable
from scopegate.guard.scope import Scope


def ignored_forbidden(scope: Scope, git: Git, pathspecs: Sequence[str]) -> set[str]:
    """Return the ignored forbidden files at these pathspecs.

    Of a folder that is ignored whole, only its own files count: `certs/server.key` is someone's
    secret, and `.venv/lib/certifi/cacert.pem` is not.
    """
    paths, inside = [], []
    for path in cleanable(git, pathspecs, plain=False, ignored=True):
        if path.endswith("/"):
            _, _, names = next(os.walk(os.path.join(scope.tree.root, path)), ("", [], []))
            inside += [path + name for name in names]
        else:
            paths.append(path)
    found = forbidden_among(scope, paths)
    named = [f":(top,literal){path}" for path in forbidden_among(scope, inside)]
    if named:
        spared = [one for one in pathspecs if one.startswith(EXCLUDED)]
        found |= files_named(git, named + spared)
    return found


def no_longer_ignored(
    scope: Scope, git: Git, pathspecs: Sequence[str], commit: str, keeps_edits: bool
) -> set[str]:
    """Return the forbidden files that are exposed once each `.gitignore` is the commit's.

    With `keeps_edits`, as in a switch, one that is the same in HEAD stays as it is on disk.
    """

    def on_disk(folder: str) -> str:
        data = read_if_there(os.path.join(scope.tree.root, folder, ".gitignore"))
        return os.fsdecode(data or b"")

    def afterwards(folder: str) -> str:
        path = posixpath.join(folder, ".gitignore")
        old, new = text_at(git, "HEAD", path), text_at(git, commit, path)
        stays = old == new and (keeps_edits or old is None)
        return on_disk(folder) if stays else new or ""

    now, then = IgnoreRules(on_disk), IgnoreRules(afterwards)
    paths = ignored_forbidden(scope, git, pathspecs)
    return {path for path in paths if now.ignores(path) and not then.ignores(path)}


def forbidden_among(scope: Scope, paths: Collection[str]) -> set[str]:
    """Return the paths that some contract forbids."""
    scope.add_folder_policies(paths)
    return {finding.files[0] for finding in matching_forbidden(scope.contracts, list(paths))}
