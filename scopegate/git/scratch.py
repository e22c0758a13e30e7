"""A throwaway git directory that borrows only the repository's objects.

No attribute, setting, graft or replace ref reaches the commands that run here, and what they
write never reaches the repository.
"""

import os
import shutil
import stat
import time
import zlib
from contextlib import suppress
from tempfile import TemporaryDirectory

from scopegate.core import limits
from scopegate.git.objects import Objects
from scopegate.git.process import Git, git_failure
from scopegate.git.repository import Repository

_CONFIG = """\
[core]
bare = true
repositoryformatversion = 1
attributesFile = {devnull}
[extensions]
objectformat = {object_format}
[user]
name = scopegate
email = scopegate@invalid
"""
# git streams a file above the threshold, and leaves its lines for `recount`: diffing takes it
# over 100 bytes for each. By default it also maps a whole gigabyte of a pack at once.
_FRUGAL = ("core.bigFileThreshold=4m", "core.packedGitWindowSize=64m", "core.packedGitLimit=256m")
_UNCOMPRESSED_BYTES = 64 << 20
_WATCH_SECONDS = 0.1
_FETCH_SECONDS = 600
_KEPT = ("GIT_EXEC_PATH", "GIT_ALTERNATE_OBJECT_DIRECTORIES")


class ScratchGit:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.shallow = repository.shallow_commits()
        self._folder = TemporaryDirectory(prefix="scopegate-sandbox-", ignore_cleanup_errors=True)
        self.path = self._folder.name
        try:
            self._set_up()
        except BaseException:
            self._folder.cleanup()
            raise

    def _set_up(self) -> None:
        repository = self.repository
        self.object_folder = os.path.join(self.path, "objects")
        self._lay_out()
        env = {
            name: value
            for name, value in repository.git.env.items()
            if not name.startswith("GIT_") or name in _KEPT
        }
        self.git = Git(self.path, env).but(
            *_FRUGAL,
            GIT_DIR=self.path,
            GIT_CONFIG_GLOBAL=os.devnull,
            GIT_CONFIG_NOSYSTEM="1",
            GIT_ATTR_NOSYSTEM="1",
            GIT_LITERAL_PATHSPECS="1",
        )
        self._fetcher = self._fetching_git() if repository.is_partial() else None
        self.objects = Objects(self._fetcher or self.git, repository.object_format)

    def __enter__(self) -> "ScratchGit":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.objects.close()
            self._folder.cleanup()
        except KeyboardInterrupt:  # it is raised only once
            self._folder.cleanup()
            raise

    def fetch_for(self, *args: str) -> None:
        """In a partial clone, fetch the objects that a git command will read.

        It runs the command once with the user's remotes, where git can fetch them in batches.
        """
        if self._fetcher:
            status, out, err = self._fetcher.attempt(*args)
            # A merge conflict is status 1 with a result, and no failure.
            if status and not out:
                raise git_failure(args[0], err)

    def fetch_folder(self, tree: str) -> None:
        """In a partial clone, fetch the content of every file under a tree."""
        if self._fetcher:
            self.fetch_for("diff-tree", "-r", "--shortstat", self.git.run("mktree"), tree)

    def _fetching_git(self) -> Git:
        """Return a git that can fetch from the user's remotes into this directory.

        It has an empty work tree and no index, so no attribute there can name a merge driver.
        """
        empty = os.path.join(self.path, "refs")
        # At a terminal, ssh may have to ask for a passphrase.
        git = self.repository.git._replace(detached=not any(map(os.isatty, range(3))))
        return git._replace(directory=empty, timeout=_FETCH_SECONDS).but(
            *_FRUGAL,
            "gc.auto=0",
            "maintenance.auto=false",
            "fetch.writeCommitGraph=false",
            GIT_DIR=self.repository.git_dir,
            GIT_WORK_TREE=empty,
            GIT_INDEX_FILE=os.path.join(self.path, "no-index"),
            GIT_OBJECT_DIRECTORY=self.object_folder,
        )

    def _lay_out(self) -> None:
        for folder in ("refs", "objects", "objects/info", "objects/pack"):
            os.mkdir(os.path.join(self.path, folder))
        object_format = self.repository.object_format
        files = {
            "HEAD": "ref: refs/heads/none\n",
            "config": _CONFIG.format(devnull=os.devnull, object_format=object_format),
            "objects/info/alternates": _quoted(self.repository.objects) + "\n",
        }
        if self.shallow:
            files["shallow"] = "\n".join(self.shallow) + "\n"
        for name, text in files.items():
            with open(os.path.join(self.path, name), "wb") as file:
                file.write(os.fsencode(text))


def _quoted(path: str) -> str:
    """Quote a path in git's C style, without which a newline would end it."""
    escaped = path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'


def snapshot(scratch: ScratchGit, head: str, staged: bool, only: tuple[str, ...] = ()) -> str:
    """Commit the work tree (or the index, if `staged`) in the scratch directory. Return the id.

    With `only`, the commit is the head with just those paths as the work tree has them.
    """
    repository = scratch.repository
    root = repository.work_tree()
    index = os.path.join(scratch.path, "snapshot-index")
    git = repository.git._replace(directory=root).but(
        "core.splitIndex=false",
        "core.safecrlf=false",
        *_FRUGAL,
        "core.fsync=none",
        GIT_LITERAL_PATHSPECS="0",
        GIT_DIR=repository.git_dir,
        GIT_WORK_TREE=root,
        GIT_INDEX_FILE=index,
        GIT_OBJECT_DIRECTORY=scratch.object_folder,
    )

    def fresh_index() -> None:
        if os.path.exists(repository.index) and not only:
            # With its mtime: git needs that to notice an edit made in the same second.
            times = os.stat(repository.index)
            shutil.copyfile(repository.index, index)
            os.utime(index, ns=(times.st_atime_ns, times.st_mtime_ns))
        else:
            git.run("read-tree", head)

    fresh_index()
    present = [path for path in only if os.path.exists(os.path.join(root, path))]
    if present or not (staged or only):
        add = ("add", "--all", "--sparse", *(["--force"] if only else []), "--", *present)
        status, complaint = _add(scratch, git, *add)
        if status or "embedded git repository" in complaint:
            fresh_index()
            ignoring = [] if only else ["--exclude-standard"]
            untracked = git.run("ls-files", "-z", "--others", *ignoring, "--", *present)
            foreign = (p for p in untracked.split("\0")[:-1] if _is_foreign(repository, p))
            left_out = (f":(exclude,literal){path.rstrip('/')}" for path in foreign)
            status, complaint = _add(scratch, git, *add, *left_out)
            if status:
                raise git_failure("add", complaint)
    tree = git.run("write-tree", "--missing-ok")
    parents = [word for parent in (head, *repository.merge_heads()) for word in ("-p", parent)]
    return scratch.git.run("commit-tree", *parents, "-m", "snapshot", tree)


def _add(scratch: ScratchGit, git: Git, *args: str) -> tuple[int, str]:
    """Run `git add`, and return its status and error output. Raise if it writes too much.

    Compressing is slow, so git first runs without it. Only once it has written a lot is it stopped,
    and started again with compression.
    """
    wait = _WATCH_SECONDS
    for level, most in enumerate((_UNCOMPRESSED_BYTES, limits.UNSTAGED_BYTES)):
        if level:
            if _likely_compressed_bytes(git, args[args.index("--") + 1 :]) > most:
                break
            most += _bytes_in(scratch.object_folder)
        compressing = git.but(f"core.looseCompression={level}", f"pack.compression={level}")
        with compressing.start(*args) as process:
            process.send("", last=True)
            while True:
                with suppress(TimeoutError):
                    status, _, complaint = process.finish(wait)
                    return status, complaint
                began = time.monotonic()
                if _bytes_in(scratch.object_folder) > most:
                    break
                # Measuring many small files must not slow git down.
                wait = max(_WATCH_SECONDS, 20 * (time.monotonic() - began))
        with suppress(FileNotFoundError):
            os.remove(git.env["GIT_INDEX_FILE"] + ".lock")
    fix = "Commit, ignore or remove the largest files."
    raise limits.exceeded(
        "What is not staged, once compressed,", limits.UNSTAGED_BYTES, "bytes", fix
    )


def _likely_compressed_bytes(git: Git, pathspecs: tuple[str, ...]) -> float:
    """Estimate the compressed size of the large files that are not staged, from samples of each.

    A refusal then need not wait for git to compress them.
    """
    listing = ("ls-files", "-z", "--others", "--modified", "--exclude-standard", "--deduplicate")
    total = 0.0
    for name in git.paths(*listing, "--", *pathspecs, ":(exclude,attr:filter=lfs)"):
        path = os.path.join(git.directory, name)
        with suppress(OSError):  # git will say what is wrong with it
            if (size := os.lstat(path).st_size) > 1 << 20:
                with open(path, "rb") as file:
                    sample = b""
                    for start in range(0, size, size // 16):
                        file.seek(start)
                        sample += file.read(4096)
                total += size * len(zlib.compress(sample, 1)) / max(len(sample), 1)
    return total


def _bytes_in(folder: str) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # git has just renamed it
                total += os.path.getsize(os.path.join(parent, name))
    return total


def _is_foreign(repository: Repository, untracked: str) -> bool:
    """Say whether a snapshot must leave out this untracked path.

    That is so for another work tree of this clone, and for what git cannot hold, such as a mounted
    device.
    """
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
