"""What an edit to a lock file, a manifest or a toolchain pin moved."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from scopegate.content.alignment import surplus_lines
from scopegate.content.dependency_files import DependencyKind
from scopegate.core.content import Texts
from scopegate.inputs.manifests.entries import leaves
from scopegate.inputs.manifests.read import names_in

SMALL_EDIT = 200  # lines of a lock file
_LINES_PER_VERSION = 100  # a package's entry may list a hash for each platform


class Moved(NamedTuple):
    """The statements that an edit took out and put in."""

    lost: frozenset[str]
    gained: frozenset[str]

    @property
    def both(self) -> frozenset[str]:
        return self.lost | self.gained

    def matching(self, pattern: str) -> "Moved":
        search = re.compile(pattern).search
        return Moved(frozenset(filter(search, self.lost)), frozenset(filter(search, self.gained)))

    @property
    def new_versions(self) -> set[str]:
        return versions(self.gained) - versions(self.lost)

    @property
    def is_lowered(self) -> bool:
        return self.lowers(_NUMBERS)

    def lowers(self, version: str) -> bool:
        """Return whether the highest version that this pattern finds went down."""
        lost, gained = (
            [tuple(map(int, found.split("."))) for found in re.findall(version, " ".join(side))]
            for side in self
        )
        return bool(lost and gained) and max(gained) < max(lost)


class ManifestEdit(NamedTuple):
    """An edit to a manifest or a pin."""

    everything: Moved
    declared: Moved  # what a lock file records
    toolchain: Moved
    packages: frozenset[str]  # the dependencies that `declared` names, as `words` spells them
    texts: Texts

    def lines_of(self, moved: Moved) -> tuple[int, ...]:
        """Return the numbers of the new lines that spell out the gained statements."""
        wanted = words(" ".join(moved.gained))
        old = set(self.texts.before.splitlines())
        numbered = enumerate(self.texts.after.splitlines(), 1)
        return tuple(n for n, line in numbered if line not in old and words(line) & wanted)


# The statements that a lock file records. In any other manifest, all of them may count.
_DECLARED = {
    "package.json": r"^(\w*[dD]ependencies\w*|name|version|workspaces|overrides|resolutions|pnpm"
    r"|catalogs?|engines|bin|license|os|cpu|packageManager|scripts (pre|post)?install) ",
    "composer.json": r"^(require|conflict|replace|provide|repositories|name|version|extra"
    r"|minimum-stability|prefer-stable|config platform)",
    "pyproject.toml": r"^(project (name|version|dynamic|requires-python|(optional-)?dependencies)"
    r"|dependency-groups|build-system|tool (poetry|uv|pdm|pixi|hatch|rye|setuptools)) ",
    "cargo.toml": r"dependencies |^(features|patch|replace|workspace|package (name|version)) ",
}
_TOOLCHAIN = {
    "package.json": r"^(packageManager|volta) ",
    "go.mod": r"^(go|toolchain) ",
    "go.work": r"^(go|toolchain) ",
    "global.json": r'^"(version|rollForward|dotnet)"|"sdk".*"version"',
    "rust-toolchain.toml": r"^toolchain channel ",
}
# The statements that say which version of a language or a platform a project is built for.
_TARGET = (
    r"<(TargetFrameworks?|LangVersion|java\.version|maven\.compiler\.\w+|release)[ >]"
    r"|(source|target)Compatibility|JavaLanguageVersion|jvmToolchain|^ruby ['\"]"
    r"|^(project requires-python|(workspace )?package (rust-version|edition)|require php) "
)
_NUMBERS = r"(?<![\d.])\d{1,9}(?:\.\d{1,9}){1,3}"
# This leaves out `net48` and its like, which are older than `net8.0`.
_TARGET_VERSION = r"(?<![\d.])(?!(?<=net)[34]\d)\d{1,4}(?:\.\d{1,2})?"
_VERSION = re.compile(rf"{_NUMBERS}(?:[.-]?(?:alpha|beta|rc|pre|preview|dev|next|a|b)[.-]?\d+)?")


def moved_lines(texts: Texts) -> Moved:
    return _moved(_lines(texts.before), _lines(texts.after))


def read_edit(path: str, kind: DependencyKind, texts: Texts) -> ManifestEdit:
    name = posixpath.basename(path).lower()
    everything = declared = moved_lines(texts)
    if name in _DECLARED or name == "rust-toolchain.toml":
        try:
            everything = _moved(_settings(name, texts.before), _settings(name, texts.after))
            declared = everything.matching(_DECLARED.get(name, ""))
        except (ValueError, RecursionError):
            pass  # any of its lines may be a declaration
    toolchain = Moved(frozenset(), frozenset())
    if name in _TOOLCHAIN or kind.role == "pin":
        toolchain = everything.matching(_TOOLCHAIN.get(name, r"^[^#]"))
    names = {word for text in texts for word in words(" ".join(names_in(path, text)))}
    packages = names & words(" ".join(declared.both))
    return ManifestEdit(everything, declared, toolchain, frozenset(packages), texts)


def lowered_target(edit: ManifestEdit) -> Moved | None:
    """Return the statements that build a project for an older platform, if an edit has any."""
    moved = edit.everything.matching(_TARGET)
    if moved.lowers(_TARGET_VERSION):
        return moved
    return None


def words(text: str) -> set[str]:
    """Return the words that could name a package, in one spelling and less a major version."""
    found = re.findall(r"@?\w[\w./-]*", text.lower())
    return {re.sub(r"[/.]v\d+$", "", word).replace("_", "-") for word in found}


def versions(lines: Iterable[str]) -> set[str]:
    return set(_VERSION.findall(" ".join(lines)))


def is_rewritten(texts: Texts) -> bool:
    """Return whether a lock file lost many more lines than its changed versions account for."""
    removed, added = surplus_lines(texts.before.splitlines(), texts.after.splitlines())
    lost = _version_counts(removed) - _version_counts(added)
    return removed.total() > SMALL_EDIT + _LINES_PER_VERSION * lost.total()


def _version_counts(lines: Counter[str]) -> Counter[str]:
    return Counter(_VERSION.findall("\n".join(lines.elements())))


def _moved(before: set[str], after: set[str]) -> Moved:
    return Moved(frozenset(before - after), frozenset(after - before))


def _lines(text: str) -> set[str]:
    return {" ".join(line.split()) for line in text.splitlines()} - {""}


def _settings(name: str, text: str) -> set[str]:
    """Return each value of a JSON or TOML file, after the keys that lead to it."""
    if not text:
        return set()
    parse: Callable[[str], object] = json.loads
    if not name.endswith(".json"):
        from scopegate.inputs.toml_file import parse_toml

        parse = parse_toml
    return {" ".join((*keys, str(value))) for keys, value in leaves(parse(text))}
