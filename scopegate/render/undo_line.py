"""The command line that undoes the changes to some files, ready to be pasted."""

import posixpath
import shlex
from collections.abc import Collection, Iterable
from typing import NamedTuple

from scopegate.core import layout
from scopegate.core.decide import paths_to_undo
from scopegate.core.report import Finding, Report

_MOST_PATHS = 30
_MOST_CHARACTERS = 1200
_NEEDS_ESCAPES = ("`", "##[")  # Markdown, or `inert`, would change these


class UndoLine(NamedTuple):
    command: str
    left_out: int  # the paths that it has no room for

    @property
    def label(self) -> str:
        if self.left_out:
            return f"To undo some (check again for the other {self.left_out:,}), run"
        return "To undo it, run"


def undo_line(report: Report, findings: Iterable[Finding], with_git: bool) -> UndoLine | None:
    """The line for these findings' files. `with_git` is for a reader who may lack scopegate."""
    undo = report.undo
    if undo is None:
        return None
    # The hook would refuse the whole line for one of these.
    paths = [
        path
        for path in paths_to_undo(findings, undo)
        if not (path in undo.spared or layout.is_log(path) or layout.hook_settings().match(path))
    ]
    if not paths:
        return None
    if len(paths) > _MOST_PATHS:
        paths = _whole_folders(paths, report.observed.paths_changed)
    if with_git or undo.root is None:
        words, left_out = _fitting(paths)
        literal = ["--literal-pathspecs"] if set("".join(paths)) & set("*?[\\:") else []
        restore = ["restore", "--staged", "--worktree", f"--source={undo.merge_base[:12]}"]
        return UndoLine(" ".join(["git", *literal, *restore, "--", *words]), left_out)
    words, left_out = _fitting([_as_typed(path, undo.root) for path in paths])
    base = ["--base", _quoted(undo.base)] if undo.base else []
    return UndoLine(" ".join(["scopegate undo", *words, *base]), left_out)


def _whole_folders(paths: list[str], changed: Collection[str]) -> list[str]:
    """Name a folder in place of its files, where every change in it is to be undone."""
    mixed = {layout.HOME.rstrip("/")}  # its paperwork is not among the changes
    for path in set(changed).difference(paths):
        mixed.update(_folders_above(path))
    places = []
    for path in paths:
        whole = [folder for folder in _folders_above(path) if folder not in mixed]
        places.append(whole[0] if whole and not path.startswith(layout.HOME) else path)
    return list(dict.fromkeys(places))


def _folders_above(path: str) -> list[str]:
    names = path.split("/")
    return ["/".join(names[:count]) for count in range(1, len(names))]


def _as_typed(path: str, root: str) -> str:
    typed = posixpath.normpath(posixpath.join(root, path))
    return f"./{typed}" if typed.startswith(("-", "~")) else typed


def _fitting(paths: list[str]) -> tuple[list[str], int]:
    """As many quoted paths as a line has room for, and the count of the rest."""
    words, length = [], 0
    for path in paths[:_MOST_PATHS]:
        words.append(_quoted(path))
        length += len(words[-1])
        if length > _MOST_CHARACTERS:
            break
    return words, len(paths) - len(words)


def _quoted(word: str) -> str:
    """A shell's word that is all visible, and that no later escaping changes."""
    if word.isprintable() and not any(sign in word for sign in _NEEDS_ESCAPES):
        return shlex.quote(word)
    spelled = ""
    for byte in word.encode(errors="surrogateescape"):
        is_plain = byte < 128 and (chr(byte).isalnum() or chr(byte) in "./_- ")
        spelled += chr(byte) if is_plain else f"\\x{byte:02x}"
    return f"$'{spelled}'"
