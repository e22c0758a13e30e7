"""Which names and sources a change adds. A bump, a move or a workspace's own package is not new."""

import codecs
import configparser
import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import PurePosixPath
from xml.etree.ElementTree import ParseError

from pathspec import GitIgnoreSpec
from yaml import YAMLError

from scopegate.core import limits
from scopegate.core.change import ABSENT, REGULAR, Change
from scopegate.inputs import manifest_data as data
from scopegate.inputs import manifest_programs as programs
from scopegate.inputs.manifest_data import Entries, Entry
from scopegate.inputs.manifest_names import (
    SCRIPT,
    Format,
    TextSearch,
    format_of,
    is_requirements,
    may_be_a_script,
    scripts_among,
)

Read = Callable[[str], Iterable[bytes]]  # an object's content in pieces, from its id
Files = Callable[[], Mapping[str, str]]  # the id of each regular file after the change, by path
_UNREADABLE = (
    *(ValueError, TypeError, AttributeError, LookupError, RecursionError),
    *(ParseError, YAMLError, configparser.Error),
)


def _unread(_text: str) -> Entries:
    raise ValueError("there is no reader for this manifest")


def _composer_lock(text: str) -> Entries:
    lock = json.loads(text)
    for package in (*lock.get("packages", ()), *(lock.get("packages-dev") or ())):
        for kind in ("source", "dist"):
            addresses = json.dumps(package.get(kind))
            yield from (data.index(found[1].lower()) for found in _HOST.finditer(addresses))


READERS: dict[str, Callable[[str], Entries]] = {
    "requirements": data.requirements,
    "inline_script": data.inline_script,
    "package_json": data.package_json,
    "pnpm_workspace": data.pnpm_workspace,
    "npmrc": data.npmrc,
    "yarnrc_yml": data.yarnrc_yml,
    "bunfig": data.bunfig,
    "pyproject": data.pyproject,
    "setup_cfg": data.setup_cfg,
    "uv_toml": data.uv_toml,
    "pipfile": data.pipfile,
    "pip_conf": data.pip_conf,
    "cargo": data.cargo,
    "cargo_config": data.cargo_config,
    "go_mod": data.go_mod,
    "composer": data.composer,
    "maven": data.maven,
    "gradle": programs.gradle,
    "version_catalog": data.version_catalog,
    "gradle_properties": data.gradle_properties,
    "ruby": programs.ruby,
    "nuget": data.nuget,
    "msbuild_import": data.msbuild_import,
    "dotnet_json": data.dotnet_json,
    "composer_lock": _composer_lock,
    "unread": _unread,
}
_VENDORED = re.compile(r"(?i)(^|/)(vendor(ed)?|third[-_]?party|node_modules)(/|$)")
_HOST = re.compile(r"://(?:[^\s/\"\\?#@]*+@)?(\[?[^\s/\"',}\\%?#:]*+(?::\d+)?)")
# In a lock file, these hold addresses that nothing is downloaded from.
_PROSE = re.compile(r'[ \t]*+"?(#|(deprecated|description|summary|license)"?\s*[:=]|[\w-]+ = \[")')
_FUNDING = re.compile(r'"funding"\s*+:\s*+(\[[^\]]{,4000}+\]|\{[^}]{,4000}+\}|"[^"]*+")')


def names_in(path: str, text: str) -> set[str]:
    """Return the packages that a manifest depends on; none if it can't be read."""
    form = format_of(path)
    if not form or not form.reader:
        return set()
    try:
        entries = list(READERS[form.reader](re.sub(r"\r\n?", "\n", text)))
    except _UNREADABLE:
        return set()
    return {str(entry.name) for entry in entries if entry.kind in ("name", "source")}


def new_dependencies(
    changes: Iterable[Change],
    read: Read,
    files: Files = dict,
    search: TextSearch = lambda _text, paths: paths,
) -> dict[str, tuple[str, ...]]:
    """For each manifest, what it gains; nothing where it cannot be compared."""
    found: dict[str, tuple[str, ...]] = {}
    known: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    edited = []
    changes = list(changes)
    scripts = scripts_among(changes, search)
    for change in changes:
        old_format, new_format = format_of(change.paths[0]), format_of(change.path)
        if change.path in scripts:
            new_format = SCRIPT
            if not old_format and may_be_a_script(change.paths[0]):
                old_format = SCRIPT
        same_content = change.old_id and change.old_id == change.new_id
        if same_content and change.old_mode == change.new_mode and old_format is new_format:
            continue
        old: list[Entry] = []
        if old_format and change.old_mode != ABSENT:
            # If the old side cannot be read, all of the new side is new.
            with suppress(*_UNREADABLE):
                old = _entries(old_format, read, change.old_mode, change.old_id)
            had = (entry for entry in old if entry.kind != "own")
            known[old_format.ecosystem].update(_key(entry, change.path) for entry in had)
        if new_format and change.new_mode != ABSENT:
            try:
                new = _entries(new_format, read, change.new_mode, change.new_id)
            except _UNREADABLE:
                found[change.path] = ()
            else:
                edited.append((change.path, new_format.ecosystem, old, new))
    project = _Project(read, files)
    # The catalog answers for the package behind an alias that it gains in this change.
    for _, ecosystem, old, new in edited:
        aliases = (e for e in set(new) - set(old) if (e.kind, e.version) == ("own", "alias"))
        known[ecosystem].update(_key(alias, "") for alias in aliases)
    for path, ecosystem, old, new in edited:
        fetched = {entry.name for entry in old if entry.kind == "name"}
        if _has_a_bump(old, new):
            new = [entry for entry in new if entry.needed_by == "project"]
        gained = [
            entry
            for entry in new
            if entry.kind != "own"
            and _key(entry, path) not in known[ecosystem]
            and (
                (entry.kind == "path" and entry.name in fetched)
                or not project.owns(entry, path, ecosystem)
            )
        ]
        if gained:
            found[path] = tuple(sorted({_shown(e) for e in gained if e.kind != "code"}))
    return found


def _has_a_bump(old: list[Entry], new: list[Entry]) -> bool:
    """Whether a Go module changed its version, which may bring the modules that it needs."""
    dropped = {(e.name, e.pinned) for e in old} - {(e.name, e.pinned) for e in new}
    names = {name for name, pinned in dropped if pinned}
    return any(entry.pinned and entry.name in names for entry in new)


def _key(entry: Entry, path: str) -> tuple[str, ...]:
    # What a statement does depends on the program that it is in.
    return ("code", entry.name, path) if entry.kind == "code" else (entry.name, entry.where)


def _shown(entry: Entry) -> str:
    where = re.sub(r"(?<=://)[^/\s]*@|\?\S*", "", entry.where)  # either may hold a password
    return f"{entry.name} ({where})" if entry.name and where else entry.name or where


def _entries(form: Format, read: Read, mode: str, object_id: str) -> list[Entry]:
    if mode not in REGULAR:
        raise ValueError("there is no content to compare")
    pieces = _decoded(read(object_id))
    try:
        if form.reader is None:
            return [data.index(host) for host in _download_hosts(pieces)]
        text = ""
        for piece in pieces:
            text += piece
            if len(text) > limits.LOG_BYTES:
                raise ValueError("it is too large")
    finally:
        for _ in pieces:  # git's next answer follows this one
            pass
    entries = list(READERS[form.reader](re.sub(r"\r\n?", "\n", text)))
    if not all(isinstance(field, str) for entry in entries for field in entry):
        raise TypeError("a name or an address is not text")
    return entries


def _decoded(chunks: Iterable[bytes]) -> Iterator[str]:
    decoder = None
    for chunk in chunks:
        decoder = decoder or codecs.getincrementaldecoder(json.detect_encoding(chunk))("replace")
        yield decoder.decode(chunk)


def _download_hosts(pieces: Iterable[str]) -> set[str]:
    """Lock files are large, so this searches their text in place of parsing them."""
    hosts: set[str] = set()

    def search(text: str) -> None:
        text = _FUNDING.sub(lambda m: m[0] * ('"resolved"' in m[0]), text)
        for spelling, plain in (("\\/", "/"), ("%3A%2F%2F", "://"), (": git@", ": ssh://")):
            text = text.replace(spelling, plain)
        for host in set(_HOST.findall(text)) - hosts - {""}:
            at = text.find(host)
            while at >= 0 and host not in hosts:
                start = text.rfind("\n", 0, at) + 1
                end = text.find("\n", at) % (len(text) + 1)
                if not _PROSE.match(text, start) and host in _HOST.findall(text, start, end):
                    hosts.add(host)
                at = text.find(host, end)

    rest = ""
    for piece in pieces:
        rest += piece
        # Hold back the last lines, and a `funding` value that they may have cut.
        cut = rest.rfind("\n", 0, -4096) + 1
        value = _FUNDING.match(rest, max(rest.rfind('"funding"', 0, cut), 0))
        cut = value.start() if value and value.end() > cut else cut
        search(rest[:cut])
        rest = rest[cut:]
        if len(rest) > limits.LOG_BYTES:
            raise ValueError("a line is too long")
    search(rest)
    return {host.lower() for host in hosts}


class _Project:
    """The packages that the repository defines. They are read only once something looks new."""

    def __init__(self, read: Read, files: Files) -> None:
        self._read = read
        self._files = cache(files)
        self._manifests = cache(self._read_manifests)
        self._members = cache(self._find_members)

    def owns(self, entry: Entry, manifest: str, ecosystem: str) -> bool:
        if entry.kind == "name":
            versions = self._members(ecosystem).get(entry.name, ())
            return bool(versions) and entry.version in ("", "*", *versions)
        if entry.kind not in ("path", "member"):
            return False
        path = _inside(manifest, entry.where)
        if path is None or entry.kind == "member":
            return path is not None
        if entry.name == "-r":
            return is_requirements(path.lower())  # it is compared in its own right
        return path == _inside(manifest, ".") or path in self._manifests(ecosystem)

    def _read_manifests(self, ecosystem: str) -> dict[str, list[Entry]]:
        """By folder."""
        found: dict[str, list[Entry]] = {}
        for path, object_id in self._files().items():
            if path.endswith(_PACKAGES.get(ecosystem, ())) and (form := format_of(path)):
                entries = found.setdefault(posixpath.dirname(path) or ".", [])
                if form.ecosystem == ecosystem and not _VENDORED.search(path):
                    with suppress(*_UNREADABLE):
                        entries += _entries(form, self._read, REGULAR[0], object_id)
        return found

    def _find_members(self, ecosystem: str) -> dict[str, list[str]]:
        """The version of each package that a workspace lists, by name."""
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
        members: dict[str, list[str]] = {}
        with suppress(ValueError):
            listed = GitIgnoreSpec.from_lines(patterns)
            for folder, entries in manifests.items():
                if listed.match_file(PurePosixPath(folder, _MARK)):
                    for own in (entry for entry in entries if entry.kind == "own"):
                        members.setdefault(own.name, []).append(own.version)
        return members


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


def _inside(manifest: str, where: str) -> str | None:
    """The path from the repository's root, unless it leads outside or to someone else's code."""
    path = posixpath.normpath(posixpath.join(posixpath.dirname(manifest), where))
    outside = re.match(r"\.\.(/|$)", path) or re.match(r"[/~$]|\w+:", where)
    return None if outside or _VENDORED.search(path) else path
