"""The work tree or the index as a commit, made without touching the repository."""

import os
import shutil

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
        GIT_DIR=repository.git_dir,
        GIT_WORK_TREE=root,
        GIT_INDEX_FILE=index,
        GIT_OBJECT_DIRECTORY=sandbox.object_folder,
    )
    if os.path.exists(repository.index) and not only:
        # With its mtime: git needs that to notice an edit made in the same second.
        shutil.copy2(repository.index, index)
    else:
        git.run("read-tree", head)
    if present := [path for path in only if os.path.exists(os.path.join(root, path))]:
        git.run("add", "--all", "--sparse", "--force", "--", *present)
    elif not (staged or only):
        git.run("add", "--all", "--sparse")
    tree = git.run("write-tree", "--missing-ok")
    parents = [word for parent in (head, *repository.merge_heads()) for word in ("-p", parent)]
    return sandbox.git.run("commit-tree", *parents, "-m", "snapshot", tree)
