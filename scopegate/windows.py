"""What only Windows needs: its spellings of a path, its lock, and its way to end a command.

Import it only there.
"""

import msvcrt
import os
import re
import sys
import time

assert sys.platform == "win32"

_MAY_JOIN_JOB = 0x0101  # PROCESS_SET_QUOTA and PROCESS_TERMINATE
_POLL_SECONDS = 0.005
_REPLACE_SECONDS = 2


def temporary_directory() -> str:
    chosen = os.environ.get("TEMP") or os.environ.get("TMP")
    return os.path.realpath(chosen or os.path.expanduser("~/AppData/Local/Temp"))


def native_path(typed: str) -> str:
    """Return a path as Windows spells it.

    This converts Git Bash's `/c/x` and `/tmp/x`, and the device form `//?/C:/x`.
    """
    path = os.path.expanduser(typed)
    # To anything but Git Bash, `/tmp/x` is on the current drive.
    if re.match("/tmp(/|$)", path) and not os.path.isdir("/".join(path.split("/")[:3])):
        path = temporary_directory() + path.removeprefix("/tmp")
    path = re.sub(r"^/(?:cygdrive/)?([A-Za-z]):?(?:/|$)", r"\1:/", path).replace("\\", "/")
    path = re.sub(r"(?i)^//[?.]/UNC/", "//", path)
    return re.sub(r"^/[/?][?.]/(?=[A-Za-z]:)", "", path).replace("/", "\\")


def plain_path(path: str) -> str:
    """Return the absolute path, less what Windows drops: a `:stream`, and final dots and spaces."""
    drive, rest = os.path.splitdrive(os.path.abspath(path))
    names = (name.partition(":")[0].rstrip(". ") for name in rest.split("\\"))
    return drive + "\\" + "\\".join(filter(None, names))


def lock(descriptor: int) -> None:
    """Lock an open file, however long that takes.

    This polls, because Windows's own wait gives up after ten tries, a second apart.
    """
    while True:
        try:
            return msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            time.sleep(_POLL_SECONDS)


def unlock(descriptor: int) -> None:
    msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)


def replace(draft: str, target: str) -> None:
    """Rename `draft` over `target`, and keep trying for a short while if that is refused.

    A file can't be replaced while it is open, as it briefly is to a reader or virus scanner.
    """
    deadline = time.monotonic() + _REPLACE_SECONDS
    while True:
        try:
            return os.replace(draft, target)
        except PermissionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(_POLL_SECONDS)


def command_line(argv: list[str], directory: str) -> tuple[str, str]:
    """Return the file to run for `argv`, and the command line to give it."""
    from subprocess import list2cmdline  # most hook calls start no program

    program = _program(argv[0], directory)
    if not program.lower().endswith((".cmd", ".bat")):
        return program, list2cmdline([program, *argv[1:]])
    words = " ".join(map(_for_cmd, [program, *argv[1:]]))
    shell = os.path.join(os.environ["SYSTEMROOT"], "System32", "cmd.exe")
    return shell, f'{shell} /d /v:off /s /c "{words}"'


class JobObject:
    """Holds a process and all that it starts after `add`, even once their parent is gone."""

    def __init__(self) -> None:
        import ctypes  # most hook calls start no program

        self._kernel = ctypes.windll.kernel32
        self._job = self._kernel.CreateJobObjectW(None, None)

    def add(self, process_id: int) -> None:
        process = self._kernel.OpenProcess(_MAY_JOIN_JOB, False, process_id)
        self._kernel.AssignProcessToJobObject(self._job, process)  # fails if it has ended
        self._kernel.CloseHandle(process)

    def kill(self) -> None:
        self._kernel.TerminateJobObject(self._job, 1)

    def close(self) -> None:
        self._kernel.CloseHandle(self._job)
        self._job = None


def _program(name: str, directory: str) -> str:
    """Return the file to run for a program's name. A bare name is looked for only on PATH.

    Windows itself finds no `npm.cmd` for `npm`, and would run a `git.exe` in the checkout.
    """
    endings = [".exe", ".com", ".cmd", ".bat"]
    endings = [""] if name.lower().endswith(tuple(endings)) else endings
    on_path = (folder.strip('"') for folder in os.get_exec_path())
    folders = [directory] if os.path.dirname(name) else filter(os.path.isabs, on_path)
    for folder in folders:
        for ending in endings:
            if os.path.isfile(file := os.path.join(folder, native_path(name) + ending)):
                return os.path.abspath(file)
    raise FileNotFoundError(2, "No such file or directory", name)


def _for_cmd(word: str) -> str:
    """Quote an argument of a `.cmd` or `.bat` script, or raise if it can't be made safe.

    cmd reads a script's arguments as a command line, where they must not become commands.
    """
    if re.search(r'["%\r\n]', word):
        raise OSError(22, "cmd would misread `\"`, `%` or a line break in a script's argument")
    if re.fullmatch(r"[\w./\\:@+-]+", word):
        return word
    return '"' + re.sub(r"(\\+)$", r"\1\1", word) + '"'
