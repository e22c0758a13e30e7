"""Work out where a path leads, by its text alone. Following symlinks is the hook's job."""

from fnmatch import fnmatchcase
from posixpath import normpath

from scopegate.core.command_line import Place

INSIDE, TEMPORARY, ELSEWHERE = "inside", "temporary", "elsewhere"
_LONGEST_PATH = 4096


class Places:
    """The root, the temp directory and the starting directory, and where paths lie among them.

    Paths here are absolute, or start with `~`, or are relative to a root that is not known.
    """

    def __init__(self, place: Place) -> None:
        self.root = _tidy(_as_in_git_bash(place.root)) if place.root else "."
        self.tmp = _tidy(_as_in_git_bash(place.tmp)) if place.tmp else "/tmp"
        self.start = self.join(self.root, place.cwd or ".")

    def join(self, directory: str | None, path: str) -> str | None:
        """Return where `path` leads from `directory`, or None if that is not known."""
        path = _as_in_git_bash(path)
        if path.startswith("~"):
            # `~user`, `~-` and a path that climbs out of the home directory lead who knows where.
            joined = _tidy(path)
            known = path.partition("/")[0] == "~" and _tidy(path[2:] or ".").split("/")[0] != ".."
            return joined if known else None
        if path.startswith("/"):
            return _tidy(path)
        if directory is None or len(directory) > _LONGEST_PATH:
            return None
        if directory.startswith("~"):
            return self.join(None, f"{directory}/{path}")
        joined = _tidy(f"{directory}/{path}")
        return "./" + joined if joined.startswith("~") else joined

    def relative(self, path: str) -> str | None:
        """Return the path from the root, or None if it is outside the repository."""
        if self.root == ".":
            return None if path[0] in "/~" or path.split("/")[0] == ".." else path
        return _below(self.root, path)

    def name(self, path: str) -> str:
        """Return the path as it is reported: from the root inside the repository, else in full."""
        return self.relative(path) or path

    def zone(self, path: str | None) -> str:
        """Return INSIDE for a path in the work tree, TEMPORARY for a temp file, else ELSEWHERE.

        A path that is not known, or that may lead into `.git`, is ELSEWHERE.
        """
        if path is None:
            return ELSEWHERE
        relative = self.relative(path)
        if any(map(_may_be_git_or_parent, (relative or path).split("/"))):
            return ELSEWHERE
        if relative is not None:
            return INSIDE
        if any(_below(tmp, path) is not None for tmp in ("/tmp", "/private/tmp", self.tmp)):
            return ELSEWHERE if has_glob(path) and self._may_overlap_root(path) else TEMPORARY
        return ELSEWHERE

    def holds_repository(self, path: str) -> bool:
        """Whether removing this would take the git directory, or all temporary files, along."""
        return path in (self.root, self.tmp, "/tmp") or _below(path, self.root) is not None

    def _may_overlap_root(self, pattern: str) -> bool:
        pairs = zip(self.root.split("/"), pattern.split("/"), strict=False)
        return all(
            "[" in glob or len(glob) > 255 or fnmatchcase(name, glob) for name, glob in pairs
        )


def has_glob(text: str) -> bool:
    return "*" in text or "?" in text or ("[" in text and "]" in text)


def _as_in_git_bash(path: str) -> str:
    """Respell a Windows path as Git Bash does, so that `C:/x` becomes `/c/x`.

    It goes by the text alone, since the gate reads on Linux what was logged on Windows.
    """
    if path[1:3] in (":/", ":\\") and path[0].isalpha():
        return f"/{path[0].lower()}" + _tidy(path[2:].replace("\\", "/"))
    return path.replace("\\", "/") if path.startswith("~\\") else path


def _tidy(path: str) -> str:
    tidy = normpath(path)
    return tidy[1:] if tidy.startswith("//") else tidy


def _below(directory: str, path: str) -> str | None:
    if path == directory:
        return "."
    prefix = directory.rstrip("/") + "/"
    return path[len(prefix) :] if path.startswith(prefix) else None


def _may_be_git_or_parent(name: str) -> bool:
    if not name.startswith("."):
        return False
    name = name.lower()
    if not has_glob(name):
        return name == ".git"
    fixed = name.replace("?", "*").replace("[", "*").partition("*")[0]
    return ".git".startswith(fixed) or fixed == ".."
