"""The work tree or the index as a commit, made without touching the repository."""

import os
import shutil
import stat

from scopegate.observe.repository import Repository
from scopegate.observe.sandbox import Sandbox


def snapshot(sandbox: Sandbox, head: str, staged: bool, only: tuple[str, ...] = ()) -> str:
    """With `only`, the head commit with just those paths as the work tree has them."""
    repository = sandbox.repository
    root = repository.work_tree()
    index = os.path.join(sandbox.path, "snapshot-index")
    git = repository.git._replace(directory=root).but(
        "core.splitIndex=false",
        "core.safecrlf=false",
        "core.looseCompression=0",
        "core.fsync=none",
        GIT_LITERAL_PATHSPECS="0",
        GIT_DIR=repository.git_dir,
        GIT_WORK_TREE=root,
        GIT_INDEX_FILE=index,
        GIT_OBJECT_DIRECTORY=sandbox.object_folder,
    )

    def fresh_index() -> None:
        if os.path.exists(repository.index) and not only:
            # With its mtime: git needs that to notice an edit made in the same second.
            shutil.copy2(repository.index, index)
        else:
            git.run("read-tree", head)

    fresh_index()
    present = [path for path in only if os.path.exists(os.path.join(root, path))]
    if present or not (staged or only):
        add = ("add", "--all", "--sparse", *(["--force"] if only else []), "--", *present)
        status, _, complaint = git.attempt(*add)
        if status or "embedded git repository" in complaint:
            fresh_index()
            ignoring = [] if only else ["--exclude-standard"]
            untracked = git.run("ls-files", "-z", "--others", *ignoring, "--", *present)
            foreign = (p for p in untracked.split("\0")[:-1] if _is_foreign(repository, p))
            git.run(*add, *(f":(exclude,literal){path.rstrip('/')}" for path in foreign))
    tree = git.run("write-tree", "--missing-ok")
    parents = [word for parent in (head, *repository.merge_heads()) for word in ("-p", parent)]
    return sandbox.git.run("commit-tree", *parents, "-m", "snapshot", tree)


def _is_foreign(repository: Repository, untracked: str) -> bool:
    """Another work tree of this clone, or what git cannot hold, such as a mounted device."""
    path = os.path.join(repository.work_tree(), untracked)
    if untracked.endswith("/"):  # git lists a folder only if it is a repository
        asked = (f"--git-dir={path}.git", "rev-parse", "--path-format=absolute", "--git-common-dir")
        status, common, _ = repository.git.attempt(*asked)
        return not status and os.path.samefile(common.removesuffix("\n"), repository.common_dir)
    try:
        mode = os.lstat(path).st_mode
    except OSError:
        return False  # git will say what is wrong with it
    return not (stat.S_ISREG(mode) or stat.S_ISLNK(mode) or stat.S_ISDIR(mode))
