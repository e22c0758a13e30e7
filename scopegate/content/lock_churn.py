"""Find lock files, manifests and toolchain pins that moved while nothing in the change needs it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property

from scopegate.content.dependency_edits import (
    SMALL_EDIT,
    ManifestEdit,
    Moved,
    is_rewritten,
    lowered_target,
    moved_lines,
    read_edit,
    versions,
    words,
)
from scopegate.content.dependency_files import UPGRADE_TOPIC, DependencyKind, dependency_kind
from scopegate.content.detect import is_moved_submodule
from scopegate.core.change import ABSENT, Change
from scopegate.core.content import Content, Sign
from scopegate.core.kinds import kind_of

_TOPIC = (
    rf"{UPGRADE_TOPIC}|\b(deps?\b|dependenc(y|ies)\b(?! injection)|dependabot|renovate"
    r"|lock[- ]?files?\b|relock|(un)?pin(s|ned)?\b|cve-|ghsa-|vulnerab|audit fix|mod tidy|toolchain"
    r"|release\b.{0,40}\d\.\d"
    r"|(node(\.?js)?|python|go|ruby|rust|java|php|net|gradle|maven) v?\d"
    r"|submodules?\b|registr(y|ies)\b|(to|use) (npm|pnpm|yarn|bun|uv|poetry)\b)"
)
# Here projects load each other's manifests, and take their versions from shared files.
_LINKED_ECOSYSTEMS = ("nuget", "java", "swift", "ruby")
# These go with an upgrade or a release, so they are no sign of other work.
_PAPERWORK = re.compile(
    r"(?i)(^|/)((change(log|s)|history|news|release[-_]?notes|version|notices?|third[-_]?party[\w-]*"
    r"|([\w-]*[-_])?licen[sc]es?)(\.(md|rst|txt))?$|(\.change(set|s)|\.chronus|changelog(\.d|s)?"
    r"|newsfragments|licenses|vendor|\.yarn|eng/common)/)"
)
# These describe the package in their own folder. Other manifests may apply anywhere.
_PACKAGE = re.compile(
    r"package\.json|composer\.json|pyproject\.toml|Cargo\.toml|go\.mod|Gemfile|pom\.xml"
    r"|.*\.(cs|fs|vb)proj"
)
# These say where a package manager gets its packages.
_SOURCE_SETTINGS = (".npmrc", ".yarnrc", ".yarnrc.yml", "nuget.config")
_PRE_COMMIT = ".pre-commit-config.yaml"
_PINNED = re.compile(r"(- +)?(uses|rev):")
_GO_IMPORT = re.compile(r'(?:import )?(?:[\w.]+ )?"([\w-]+\.[\w.-]+/[^"]+)"')
_LINES_PER_UPGRADE = 2000  # that a lock file may lose when one dependency changes or goes
_LINES_PER_STATEMENT = 20  # that it may lose for any other statement of a manifest


def detect(content: Content) -> Iterable[Sign]:
    survey = _DependencyChanges(content)
    if survey.only_moves_pins():
        return []
    signs = {}
    for change, kind in survey.files.items():
        if kind.role != "lock":
            signs[change] = (
                _pin_sign(survey, change)
                or _target_sign(survey, change)
                or _manifest_sign(survey, change)
                or _source_settings_sign(survey, change)
            )
    for change in survey.submodules:
        signs[change] = _submodule_sign(survey, change)
    needed = _Needed(survey, {change for change, sign in signs.items() if sign and sign.is_whole})
    for change, kind in survey.files.items():
        if kind.role == "lock":
            signs[change] = _lock_sign(survey, change, needed)
    return [sign for sign in signs.values() if sign]


class _DependencyChanges:
    """A change, sorted into dependency files and other work. Files are read on first use."""

    def __init__(self, content: Content) -> None:
        self.content = content
        self.files: dict[Change, DependencyKind] = {}
        self.submodules: list[Change] = []
        self.work: list[Change] = []
        self.base_locks = cache(self._find_base_locks)
        for change in content.changes:
            kind = dependency_kind(change.path)
            if kind:
                self.files[change] = kind
            elif is_moved_submodule(change):
                self.submodules.append(change)
            elif kind_of(change.path) != "dependencies" and not _PAPERWORK.search(change.path):
                self.work.append(change)

    def only_moves_pins(self) -> bool:
        """Whether there is no other work, but for the versions of CI's actions and hooks."""
        if not all(kind_of(c.path) == "CI" or c.path == _PRE_COMMIT for c in self.work):
            return False
        moved = [moved_lines(texts) for _, texts in self.content.texts(self.work)]
        lines = (line for one in moved for line in one.both)
        return len(moved) == len(self.work) and all(map(_PINNED.match, lines))

    @cached_property
    def edits(self) -> dict[Change, ManifestEdit]:
        wanted = [c for c, kind in self.files.items() if kind.role != "lock" and not c.binary]
        return {
            change: read_edit(change.path, self.files[change], texts)
            for change, texts in self.content.texts(wanted)
        }

    @cached_property
    def worked_in(self) -> set[str]:
        """The folders that hold other work, at any depth."""
        return {folder for c in self.work for path in c.paths for folder in _folders(path)}

    @cached_property
    def work_lines(self) -> dict[str, Moved]:
        """By path, the lines that moved in all but the dependency files."""
        readable = [c for c in self.content.changes if c not in self.files and not c.binary]
        return {change.path: moved_lines(texts) for change, texts in self.content.texts(readable)}

    @cached_property
    def work_words(self) -> set[str]:
        """The words of the lines that the other work moved, and each leading part of them."""
        whole = words(" ".join(line for moved in self.work_lines.values() for line in moved.both))
        parts = (word[: end.start()] for word in whole for end in re.finditer("[./]", word[:200]))
        return whole.union(parts)

    @cached_property
    def work_versions(self) -> set[str]:
        return versions(line for moved in self.work_lines.values() for line in moved.gained)

    @cached_property
    def go_imports(self) -> dict[str, set[str]]:
        """By folder, the imports that Go files at any depth gained or lost."""
        found: dict[str, set[str]] = defaultdict(set)
        for path, moved in self.work_lines.items():
            if path.endswith(".go"):
                imports = {match[1] for match in map(_GO_IMPORT.fullmatch, moved.both) if match}
                for folder in _folders(path):
                    found[folder] |= imports
        return found

    @cached_property
    def upgraded_with_work(self) -> set[str]:
        """The dependencies that moved in a package that also holds other work."""
        return {
            name
            for change, edit in self.edits.items()
            if _folder(change) in self.worked_in
            for name in edit.packages
        }

    @cached_property
    def manifests(self) -> dict[str, list[Change]]:
        """By ecosystem, the manifests whose declarations changed, or that can't be read."""
        found = defaultdict(list)
        for change, kind in self.files.items():
            edit = self.edits.get(change)
            if kind.role == "manifest" and (not edit or edit.declared.both or change.old_path):
                found[kind.ecosystem].append(change)
        return found

    @cached_property
    def sets_up(self) -> bool:
        """Whether the work changes how the project is built, in CI or a Dockerfile."""
        return any(kind_of(c.path) == "CI" or "dockerfile" in c.path.lower() for c in self.work)

    @cached_property
    def toolchains_in_hand(self) -> set[str]:
        """The ecosystems whose toolchain this change has a reason to move."""
        found = set(self.switched_managers)
        for change, edit in self.edits.items():
            ecosystem, moved = self.files[change].ecosystem, edit.toolchain
            is_echoed = moved.new_versions and moved.new_versions & self.work_versions
            is_raised = moved.gained and not moved.is_lowered
            if is_echoed or (is_raised and (self.sets_up or ecosystem in self.upgraded_ecosystems)):
                found.add(ecosystem)
        return found

    @cached_property
    def upgraded_ecosystems(self) -> set[str]:
        """Those where a manifest gained declarations, which may ask for a newer toolchain."""
        return {
            self.files[change].ecosystem
            for change, edit in self.edits.items()
            if self.files[change].role == "manifest"
            and edit.declared.gained - edit.toolchain.gained
        }

    @cached_property
    def switched_managers(self) -> set[str]:
        """The ecosystems in which one lock file takes another's place."""
        locks = [(c, kind.ecosystem) for c, kind in self.files.items() if kind.role == "lock"]
        added = {ecosystem for c, ecosystem in locks if c.old_mode == ABSENT}
        return added & {ecosystem for c, ecosystem in locks if c.new_mode == ABSENT}

    def _find_base_locks(self, folder: str, ecosystem: str) -> list[str]:
        lock = DependencyKind("lock", ecosystem)
        return [name for name in self.content.base_names(folder) if dependency_kind(name) == lock]


class _Needed:
    """The changed manifests that are no churn themselves, and so may account for a lock file."""

    def __init__(self, survey: _DependencyChanges, unneeded: Collection[Change]) -> None:
        self.by_ecosystem: dict[str, list[Change]] = defaultdict(list)
        self._by_folder: dict[tuple[str, str], list[Change]] = defaultdict(list)
        for ecosystem, manifests in survey.manifests.items():
            for manifest in manifests:
                if manifest in unneeded:
                    continue
                self.by_ecosystem[ecosystem].append(manifest)
                for folder in _folders(manifest.path):
                    self._by_folder[ecosystem, folder].append(manifest)
                    if survey.base_locks(folder, ecosystem):
                        break

    def locked_in(self, folder: str, ecosystem: str) -> list[Change]:
        """Return those whose nearest lock file is in this folder."""
        if ecosystem in _LINKED_ECOSYSTEMS:
            return self.by_ecosystem[ecosystem]
        return self._by_folder[ecosystem, folder]


def _pin_sign(survey: _DependencyChanges, change: Change) -> Sign | None:
    kind, edit = survey.files[change], survey.edits.get(change)
    if not edit or not edit.toolchain.both or kind.ecosystem in survey.toolchains_in_hand:
        return None
    if not _is_edited(change):
        is_removed = change.new_mode == ABSENT and kind.ecosystem in survey.manifests
        if kind.role != "pin" or is_removed or not survey.content.base_names(_folder(change)):
            return None  # it comes or goes with its package
    if kind.role == "pin" and _is_named(survey, change):
        return None
    is_whole = kind.role == "pin" or edit.toolchain == edit.everything
    why = "It changes the toolchain, and nothing else here needs that."
    return _sign(change, why, is_whole)._replace(lines=edit.lines_of(edit.toolchain))


def _target_sign(survey: _DependencyChanges, change: Change) -> Sign | None:
    edit = survey.edits.get(change)
    lowered = lowered_target(edit) if edit else None
    if not edit or not lowered or any(kind_of(c.path) == "CI" for c in survey.work):
        return None
    why = "It lowers the version of the language or platform, beside other work."
    return _sign(change, why, lowered == edit.everything)._replace(lines=edit.lines_of(lowered))


def _source_settings_sign(survey: _DependencyChanges, change: Change) -> Sign | None:
    """Name a file such as `.npmrc` that comes or goes alone, as when an install was forced."""
    if posixpath.basename(change.path).lower() not in _SOURCE_SETTINGS or _is_edited(change):
        return None
    if survey.sets_up or _is_named(survey, change):
        return None
    if survey.manifests.get(survey.files[change].ecosystem) != [change]:
        return None
    why = "It adds or drops a package manager's settings, and no dependency changed."
    return _sign(change, why, is_whole=True)


def _submodule_sign(survey: _DependencyChanges, change: Change) -> Sign | None:
    if any(one.path == ".gitmodules" for one in survey.content.changes):
        return None
    name = posixpath.basename(change.path)
    if words(name) & survey.work_words or survey.upgraded_ecosystems:
        return None
    why = "It moves a submodule to another commit, beside work that doesn't name it."
    return _sign(change, why, is_whole=True)._replace(topic=rf"{_TOPIC}|\b{re.escape(name)}\b")


def _is_named(survey: _DependencyChanges, change: Change) -> bool:
    """Whether the other work starts or stops using a file that comes or goes."""
    name = words(posixpath.basename(change.path))
    return not _is_edited(change) and bool(name & survey.work_words)


def _manifest_sign(survey: _DependencyChanges, change: Change) -> Sign | None:
    edit = survey.edits.get(change)
    if not edit or not edit.packages or not _is_edited(change):
        return None
    if not _PACKAGE.fullmatch(posixpath.basename(change.path)):
        return None
    is_whole = edit.declared == edit.everything
    why = _why_unneeded(survey, change, edit)
    if not why:
        return None
    used = edit.packages & survey.work_words
    if 2 * len(used) >= len(edit.packages) or edit.declared.new_versions & survey.work_versions:
        return None
    return _sign(change, why, is_whole, edit.packages)._replace(lines=edit.lines_of(edit.declared))


def _why_unneeded(survey: _DependencyChanges, manifest: Change, edit: ManifestEdit) -> str | None:
    if _folder(manifest) not in survey.worked_in:
        if edit.packages & survey.upgraded_with_work:
            return None
        return "Its dependencies moved, in a package where nothing else changed."
    if _only_marks_moved(edit.everything):
        return "Only its `indirect` marks moved, and no import of those modules did."
    if len(edit.packages) == 1 and edit.declared.is_lowered:
        return "It lowers a dependency's version, beside work that doesn't name it."
    return None


def _only_marks_moved(moved: Moved) -> bool:
    lost, gained = ({line.removesuffix(" // indirect") for line in side} for side in moved)
    return lost == gained


def _lock_sign(survey: _DependencyChanges, lock: Change, needed: _Needed) -> Sign | None:
    if lock.old_path:
        return None
    ecosystem = survey.files[lock].ecosystem
    own = needed.locked_in(_folder(lock), ecosystem)
    if not _is_edited(lock):
        why = _why_added_or_deleted(survey, lock, own)
        if not why or _is_named(survey, lock):
            return None
        return _sign(lock, why, is_whole=True)
    if ecosystem in survey.toolchains_in_hand:
        return None
    if own:
        if not _exceeds(survey, lock, own):
            return None
        return _sign(lock, "It was rewritten far beyond what its manifest's edit needs.", False)
    if _follows_other_files(survey, lock, needed.by_ecosystem[ecosystem]):
        return None
    return _sign(lock, "It changed, though no dependency that the work needs did.", is_whole=True)


def _why_added_or_deleted(
    survey: _DependencyChanges, lock: Change, own: list[Change]
) -> str | None:
    kind, folder = survey.files[lock], _folder(lock)
    if any(not _is_edited(one) and _folder(one) == folder for one in own):
        return None  # the package itself comes or goes
    if kind.ecosystem in survey.switched_managers:
        return None
    if lock.new_mode == ABSENT:
        if len(survey.base_locks(folder, kind.ecosystem)) > 1:
            return None
        return "It was deleted, and its package stays."
    if kind.ecosystem in ("npm", "python") and survey.base_locks(folder, kind.ecosystem):
        return "It is new, and this package already has another package manager's lock file."
    if own and kind.ecosystem not in ("npm", "python"):
        return None  # its first dependency
    return "It is new, and this package has done without one."


def _exceeds(survey: _DependencyChanges, lock: Change, manifests: list[Change]) -> bool:
    """Whether a lock file lost more lines than these manifests' edits account for."""
    if lock.removed <= SMALL_EDIT:
        return False
    lines = SMALL_EDIT
    for manifest in manifests:
        edit = survey.edits.get(manifest)
        if not edit or not _is_edited(manifest) or edit.toolchain.both:
            return False
        for statement in edit.declared.both:
            is_addition = statement in edit.declared.gained and words(statement) & edit.packages
            if is_addition or _is_own_version(statement):
                lines += _LINES_PER_STATEMENT
            else:
                lines += _LINES_PER_UPGRADE
    if lock.removed > lines:
        return True
    return any(is_rewritten(texts) for _, texts in survey.content.texts([lock]))


def _is_own_version(statement: str) -> bool:
    return bool(re.match(r"((project|package|tool poetry) )?version ", statement))


def _follows_other_files(survey: _DependencyChanges, lock: Change, manifests: list[Change]) -> bool:
    """Whether a lock follows a linked package's manifest, a version in the code, or an import."""
    if not manifests and lock.added + lock.removed > SMALL_EDIT:
        return False
    if survey.files[lock].ecosystem == "go" and survey.go_imports[_folder(lock)]:
        return True
    if lock.binary or not (manifests or survey.work_versions):
        return bool(manifests)
    for _, texts in survey.content.texts([lock]):
        moved = moved_lines(texts)
        new_versions = moved.new_versions
        named = words(" ".join(moved.both))
        for manifest in manifests:
            edit = survey.edits.get(manifest)
            if not edit or edit.packages & named or edit.declared.new_versions & new_versions:
                return True
        return bool(new_versions & survey.work_versions)
    return bool(manifests)


def _is_edited(change: Change) -> bool:
    return ABSENT not in (change.old_mode, change.new_mode)


def _folder(change: Change) -> str:
    return posixpath.dirname(change.path)


def _folders(path: str) -> Iterator[str]:
    """Yield the folders above a file, from the nearest to the root."""
    while path:
        path = posixpath.dirname(path)
        yield path


def _sign(change: Change, why: str, is_whole: bool, packages: Iterable[str] = ()) -> Sign:
    details = tuple(sorted(packages))
    return Sign("lock_churn", change.path, why, details, is_whole=is_whole, topic=_TOPIC)
