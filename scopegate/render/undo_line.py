"""The command line that undoes the changes to some files, ready to be pasted."""

import posixpath
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from scopegate.core import layout
from scopegate.core.decide import paths_to_undo
from scopegate.core.finding import Finding
from scopegate.core.report import Report, Undo

_MOST_WITHOUT_FOLDERS = 30
_MOST_CHARACTERS = 7000  # it must fit in a hook's answer, and in any shell's line
_NEEDS_ESCAPES = ("`", "##[")  # Markdown, or `inert`, would change these


class UndoLine(NamedTuple):
    command: str
    left_out: int  # the paths that it has no room for
    purpose: str | None = None  # in place of undoing whole files

    @property
    def label(self) -> str:
        if self.purpose:
            return f"To {self.purpose}, run"
        if self.left_out:
            return f"To undo some (check again for the other {self.left_out:,}), run"
        return "To undo it, run"


def undo_lines(report: Report, findings: Sequence[Finding], with_git: bool) -> list[UndoLine]:
    """The line for the files to undo whole, and the one for files that also hold real work."""
    # A file that a path rule blocks has its line there.
    path_findings = (finding for finding in report.findings if not finding.is_about_content)
    blocked = set(paths_to_undo(path_findings, report.undo)) if report.undo else set()
    findings = [f for f in findings if not (f.is_about_content and f.subject in blocked)]
    lines = (undo_line(report, findings, with_git), _partial_line(report, findings, with_git))
    return [line for line in lines if line]


def _partial_line(report: Report, findings: Sequence[Finding], with_git: bool) -> UndoLine | None:
    undo = report.undo
    if undo is None:
        return None
    paths = _partly_at_fault(undo, findings, with_git)
    if not paths:
        return None
    # The work is committed, so git can't lose it. But it would offer a renamed file only whole.
    if with_git and not any(new in paths for _, new in undo.renames):
        line = _git_restore(["--patch"], undo.merge_base, paths)
        return line._replace(purpose="pick the parts to undo")
    line = _git(["diff", undo.merge_base[:12]], paths)
    return line._replace(purpose="see the parts to edit back")


def diff_command(undo: Undo, findings: Sequence[Finding]) -> str | None:
    """Show the changes to files that also hold real work, for an agent: it can't answer prompts."""
    paths = _partly_at_fault(undo, findings, with_git=False)
    if not paths:
        return None
    return _git(["diff", undo.merge_base[:12]], paths).command


def _partly_at_fault(undo: Undo, findings: Sequence[Finding], with_git: bool) -> list[str]:
    """The files that also hold real work, less those that another finding undoes whole."""
    left_alone = {*undo.spared, *paths_to_undo(findings, undo)}
    partial = (f for f in findings if f.is_about_content and not (f.is_whole or f.approved_by))
    named = dict.fromkeys(path for finding in partial for path in finding.files)
    paths = [path for path in named if path not in left_alone]
    paths += [old for old, new in undo.renames if new in paths]
    if undo.root is None or with_git:
        return paths
    return [_as_typed(path, undo.root) for path in paths]


def _git_restore(options: list[str], commit: str, paths: list[str]) -> UndoLine:
    return _git(["restore", *options, f"--source={commit[:12]}"], paths)


def _git(arguments: list[str], paths: list[str]) -> UndoLine:
    words, left_out = _fitting(paths)
    literal = ["--literal-pathspecs"] if set("".join(paths)) & set("*?[\\:") else []
    return UndoLine(" ".join(["git", *literal, *arguments, "--", *words]), left_out)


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
    if len(paths) > _MOST_WITHOUT_FOLDERS:
        paths = _whole_folders(paths, report.observed.paths_changed)
    if with_git or undo.root is None:
        return _git_restore(["--staged", "--worktree"], undo.merge_base, paths)
    words, left_out = _fitting([_as_typed(path, undo.root) for path in paths])
    base = ["--base", _quoted(undo.base)] if undo.base else []
    return UndoLine(" ".join(["scopegate undo", *words, *base]), left_out)


def _whole_folders(paths: list[str], changed: Collection[str]) -> list[str]:
    """Name a folder in place of several files, where every change in it is to be undone."""
    mixed = {layout.HOME.rstrip("/")}  # its paperwork is not among the changes
    for path in set(changed).difference(paths):
        mixed.update(_folders_above(path))
    places = []
    for path in paths:
        whole = [folder for folder in _folders_above(path) if folder not in mixed]
        places.append(whole[0] if whole and not path.startswith(layout.HOME) else path)
    counts = Counter(places)
    pairs = zip(places, paths, strict=True)
    return list(dict.fromkeys(place if counts[place] > 1 else path for place, path in pairs))


def _folders_above(path: str) -> list[str]:
    names = path.split("/")
    return ["/".join(names[:count]) for count in range(1, len(names))]


def _as_typed(path: str, root: str) -> str:
    typed = posixpath.normpath(posixpath.join(root, path))
    return f"./{typed}" if typed.startswith(("-", "~")) else typed


def _fitting(paths: list[str]) -> tuple[list[str], int]:
    """As many quoted paths as a line has room for, and the count of the rest."""
    words, length = [], 0
    for path in paths:
        words.append(_quoted(path))
        length += len(words[-1]) + 1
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
