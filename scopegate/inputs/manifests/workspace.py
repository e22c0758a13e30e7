"""Tell the repository's own packages from other people's."""

import posixpath
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import PurePosixPath

from scopegate.core.change import REGULAR
from scopegate.inputs.manifests.entries import Entry
from scopegate.inputs.manifests.names import format_of, is_requirements
from scopegate.inputs.manifests.read import UNREADABLE, Read, read_entries

Files = Callable[[], Mapping[str, str]]  # the id of each regular file after the change, by path
_VENDORED = re.compile(r"(?i)(^|/)(vendor(ed)?|third[-_]?party|node_modules)(/|$)")
# A path that starts at a folder which another file names, as in `$(SrcRoot)Core/Core.csproj`.
_BELOW_PROPERTY = re.compile(r"\$\(\w+\)/?(?>\.\.?/)*+([^$]+)")
_MARK = "(manifest)"  # a file in a member's folder, so that its subfolders do not match
_PACKAGES = {
    "npm": ("package.json",),
    "python": ("pyproject.toml", "setup.py"),
    "cargo": ("Cargo.toml",),
    "go": ("go.mod", "go.work"),
    "php": ("composer.json",),
    "java": ("pom.xml",),
    "ruby": (".gemspec",),
}


class Workspace:
    """The packages that the repository defines. They are read only once something looks new."""

    def __init__(self, read: Read, files: Files) -> None:
        self._read = read
        self._files = cache(files)
        self._manifests = cache(self._read_manifests)
        self._members = cache(self._find_members)

    def owns(self, entry: Entry, manifest: str, ecosystem: str) -> bool:
        """Say whether a manifest's entry refers to the repository's own code."""
        if entry.kind == "name":
            versions = self._members(ecosystem).get(entry.name, ())
            return bool(versions) and entry.version in ("", "*", *versions)
        if entry.kind not in ("path", "member"):
            return False
        below_property = _BELOW_PROPERTY.fullmatch(entry.where)
        if below_property and ecosystem == "nuget":
            return self._has_file_ending(f"/{below_property[1]}")
        path = _inside(manifest, entry.where)
        if path is None or entry.kind == "member":
            return path is not None
        if entry.name == "-r":
            return is_requirements(path.lower())  # it is compared in its own right
        return path == _inside(manifest, ".") or path in self._manifests(ecosystem)

    def _has_file_ending(self, ending: str) -> bool:
        own = (path for path in self._files() if f"/{path}".endswith(ending))
        return any(not _VENDORED.search(path) for path in own)

    def _read_manifests(self, ecosystem: str) -> dict[str, list[Entry]]:
        """Return the entries of an ecosystem's manifests, by folder."""
        found: dict[str, list[Entry]] = {}
        for path, object_id in self._files().items():
            if path.endswith(_PACKAGES.get(ecosystem, ())) and (form := format_of(path)):
                entries = found.setdefault(posixpath.dirname(path) or ".", [])
                if form.ecosystem == ecosystem and not _VENDORED.search(path):
                    with suppress(*UNREADABLE):
                        entries += read_entries(form, self._read, REGULAR[0], object_id)
        return found

    def _find_members(self, ecosystem: str) -> dict[str, list[str]]:
        """Return the versions of each package that a workspace lists, by name."""
        manifests = self._manifests(ecosystem)
        patterns = []
        for folder, entries in manifests.items():
            for entry in entries:
                pattern = entry.where.removeprefix("!")
                linked = entry.kind == "member" and entry.version != "registry"
                if linked and (path := _inside(f"{folder}/x", pattern)):
                    paths = [path, folder] if ecosystem == "java" else [path]  # a parent too
                    sign = "!" * (pattern != entry.where)
                    patterns += [f"{sign}/{PurePosixPath(one, _MARK)}" for one in paths]
        if not patterns:
            return {}
        from pathspec import GitIgnoreSpec  # slow to import, and most projects have no workspace

        versions: dict[str, list[str]] = {}
        with suppress(ValueError):
            listed = GitIgnoreSpec.from_lines(patterns)
            for folder, entries in manifests.items():
                if listed.match_file(PurePosixPath(folder, _MARK)):
                    for own in (entry for entry in entries if entry.kind == "own"):
                        versions.setdefault(own.name, []).append(own.version)
        return versions


def _inside(manifest: str, where: str) -> str | None:
    """Return `where`, which is relative to a manifest, as a path from the repository's root.

    Returns None if it leads outside the repository, or into vendored code.
    """
    path = posixpath.normpath(posixpath.join(posixpath.dirname(manifest), where))
    outside = re.match(r"\.\.(/|$)", path) or re.match(r"[/~$]|\w+:", where)
    return None if outside or _VENDORED.search(path) else path
