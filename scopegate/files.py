"""Whole-file reads and writes, and paths as this system spells them."""

import errno
import os
import stat
import sys

from scopegate.core import limits
from scopegate.core.errors import RefusedError, failure

if sys.platform == "win32":
    from scopegate.windows import native_path as native_path
    from scopegate.windows import plain_path, replace
else:
    from os import replace

    native_path = os.path.expanduser


def full_path(typed: str, directory: str) -> str:
    """Return the path that an agent typed, joined to its directory. Links are not followed."""
    if sys.platform == "win32":
        return plain_path(os.path.join(native_path(directory), native_path(typed)))
    return os.path.join(directory, native_path(typed))


def written_file(typed: str, directory: str) -> str:
    """Return the file that a write to this path would change, with every link followed."""
    return os.path.realpath(full_path(typed, directory))


def removed_file(typed: str, directory: str) -> str:
    """Return the file that removing this path would remove: a link itself, not its target."""
    folder, name = os.path.split(full_path(typed, directory))
    file = os.path.normpath(os.path.join(os.path.realpath(folder), name))
    if sys.platform == "win32" and not os.path.islink(file):
        # Its real name, for one in another case or a short one. A junction leads elsewhere.
        real = os.path.realpath(file)
        return real if os.path.dirname(real) == os.path.dirname(file) else file
    return file


def expanded(typed: str, root: str) -> list[str]:
    """Return the names that a pattern matches, or else the pattern itself, as a shell does."""
    if not set(typed) & set("*?["):
        return [typed]
    from glob import glob  # few lines write to a pattern

    return glob(native_path(typed), root_dir=root) or [typed]


def read_if_there(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def remove_if_there(path: str) -> None:
    if os.path.lexists(path):
        os.remove(path)


def open_no_link(path: str, flags: int, mode: int = 0o666) -> int:
    """Open a file as `os.open` does, but fail if it is a link, where the system can tell.

    A confined command can plant links in local state, which is then written from outside.
    """
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0), mode)


def write_whole(path: str, data: bytes, drafts: str | None = None) -> None:
    """Write a file atomically, so that readers see the old content or the new.

    A link is kept, and so is the file's mode. `drafts` is the folder for the temporary file.
    """
    replace_whole(os.path.realpath(path), data, drafts)


def replace_whole(path: str, data: bytes, drafts: str | None = None) -> None:
    """Write as `write_whole` does, but replace a link. This is for scopegate's own files."""
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(drafts or folder, f"scopegate-{os.getpid()}.tmp")
    try:
        with open(draft, "wb", opener=open_no_link) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if os.path.exists(path) and sys.platform != "win32":
            os.chmod(draft, os.stat(path).st_mode)
        replace(draft, path)
    except OSError as error:
        if os.path.exists(draft):
            os.remove(draft)
        raise OSError(error.errno, error.strerror, path) from None


def put_in_place(path: str, data: bytes, mode: int, draft: str) -> None:
    """Replace whatever is there with a file, or a link to `data`, by renaming `draft`.

    `mode` is as `lstat` gives it. No link is followed, and a failure leaves `path` as it was.
    """
    try:
        remove_if_there(draft)
        if stat.S_ISLNK(mode):
            os.symlink(os.fsdecode(data), draft)
        else:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(data)
            os.chmod(draft, mode & 0o777)
        replace(draft, path)
    except OSError as error:
        remove_if_there(draft)
        raise OSError(error.errno, error.strerror, path) from None


def overwrite(path: str, data: bytes) -> None:
    """Write over a file in place, in one write that is padded with blanks to the old length.

    This is for JSON that each hook call changes, where a rename would be too slow.
    """
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(open_no_link(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
        try:
            file.write(data.ljust(os.fstat(file.fileno()).st_size))
            file.truncate(len(data))
        except OSError as error:
            raise OSError(error.errno, error.strerror, path) from None


def stamp(path: str) -> str:
    """Return text that changes whenever the file, or a folder's list of names, does."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"


def changed_at(path: str) -> int:
    """Return when the file last changed, in nanoseconds.

    That is its `ctime`. On Windows `ctime` is when the file was made, so `mtime` counts too.
    """
    status = os.lstat(path)
    if sys.platform == "win32":
        return max(status.st_ctime_ns, status.st_mtime_ns)
    return status.st_ctime_ns


def below(folder: str, file: str) -> str | None:
    """Return the file's path from the folder, with `/`: "" for the folder itself, None outside."""
    prefix = os.path.normcase(folder).rstrip(os.sep) + os.sep
    is_inside = os.path.normcase(file + os.sep).startswith(prefix)
    return file[len(prefix) :].replace(os.sep, "/") if is_inside else None


def write_in_tree(root: str, path: str, data: bytes) -> None:
    """Write a file in the work tree. Raise if its path leads out of the tree, or into `.git`.

    A link that a checkout brought could otherwise send the write there.
    """
    target = os.path.realpath(os.path.join(root, path))
    inside = below(root, target)
    if not inside or ".git" in inside.lower().split("/"):
        raise RefusedError(
            f"`{path}` leads outside the repository, through a link. Remove the link."
        )
    try:
        write_whole(target, data, _out_of_sight(root))
    except OSError as error:
        if error.errno != errno.EXDEV:  # git's directory is on another disk, or another mount
            raise
        write_whole(target, data)


def _out_of_sight(root: str) -> str | None:
    """Return the git directory as a place for temporary files, or None if it is not writable.

    A file that a killed process leaves there is no part of the change.
    """
    folder = os.path.join(root, ".git")
    if os.path.isfile(folder):
        link = os.fsdecode(read_if_there(folder) or b"").removeprefix("gitdir: ").strip()
        folder = os.path.join(root, link)
    return folder if os.access(folder, os.W_OK) else None


def replace_in_tree(root: str, path: str, data: bytes | None) -> bool:
    """Write the file, or remove it for None. Returns whether anything changed."""
    file = os.path.join(root, path)
    if read_if_there(file) == data:
        return False
    if data is None:
        os.remove(file)
    else:
        write_in_tree(root, path, data)
    return True


def read_file(path: str, limit: int, code: str) -> bytes:
    """Return a file's bytes, or raise if there are over `limit`.

    A missing or unreadable file raises an error with the reason `code`.
    """
    try:
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise failure(code, f"Cannot read `{path}`: {error.strerror}.", "Check the path.") from None
    if len(data) > limit:
        raise limits.exceeded(path, limit, "bytes", "Make it smaller.")
    return data
