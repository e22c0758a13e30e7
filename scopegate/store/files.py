"""Whole-file reads and writes."""

import os

from scopegate.core.errors import RefusedError


def read_if_there(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def write_whole(path: str, data: bytes, durable: bool = True) -> None:
    """Readers see the old file or the new one. A link is kept, and so is the file's mode."""
    target = os.path.realpath(path)
    draft = f"{target}.{os.getpid()}.tmp"
    os.makedirs(os.path.dirname(target), exist_ok=True)
    try:
        with open(draft, "wb") as file:
            file.write(data)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        if os.path.exists(target):
            os.chmod(draft, os.stat(target).st_mode)
        os.replace(draft, target)
    except OSError as error:
        if os.path.exists(draft):
            os.remove(draft)
        raise OSError(error.errno, error.strerror, path) from None


def stamp(path: str) -> str:
    """Changes when the file, or the list of a folder's names, does."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"


def below(folder: str, file: str) -> str | None:
    """The file's path from the folder, with `/`: "" for the folder itself, None outside it."""
    prefix = folder.rstrip(os.sep) + os.sep
    return file[len(prefix) :].replace(os.sep, "/") if (file + os.sep).startswith(prefix) else None


def write_in_tree(root: str, path: str, data: bytes) -> None:
    """A link that a checkout brought must not lead a write out of the repository."""
    target = os.path.realpath(os.path.join(root, path))
    if not below(root, target):
        raise RefusedError(
            f"`{path}` leads outside the repository, through a link. Remove the link."
        )
    write_whole(target, data)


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
