"""Find added files that are scratch: backups, logs, notes, throw-away scripts and build output."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from scopegate.content import stray_names as names
from scopegate.content.ignore_rules import IgnoreRules
from scopegate.content.stray_names import Names, extension_of, stem_of, words_of
from scopegate.content.text import PAST_THE_LIMIT
from scopegate.core import limits
from scopegate.core.change import ABSENT, EXECUTABLE, REGULAR, SUBMODULE, Change
from scopegate.core.content import Content, Sign
from scopegate.core.kinds import kind_of

# A base with fewer files has no layout yet that a new file could be at odds with.
_SETTLED_FILES = 40
# How much is read of the ignore rules that a change brings.
_NEW_IGNORE_CHARACTERS = 30_000
# A change that lifts the ignore rule over one of these means to share it.
_SHARED_ON_PURPOSE = ("config", "docs", "dependencies", "CI")
# A longer JSON file is data rather than settings.
_CONFIG_LINES = 300

_LEFTOVERS = (
    (names.BACKUP, "It is named like a backup or a temporary file."),
    (names.LOG, "It is named like a log or a dump that a command left behind."),
    (names.BUILT, "It is named like build output or a cache."),
    (names.MISTYPED, "Its name looks like the result of a mistyped command."),
)


class _Suspicion(NamedTuple):
    """What a file looks like, and the name by which the rest of the change would refer to it."""

    looks_like: str
    name: str


class _File:
    """An added file, and the parts of its path."""

    def __init__(self, change: Change) -> None:
        self.change = change
        self.path = change.path
        self.folder, _, self.name = change.path.rpartition("/")
        self.folders = change.path.split("/")[:-1]
        self.stem = stem_of(self.name)
        self.extension = extension_of(self.name)
        self.words = words_of(self.stem)

    def is_under(self, folder_name: Names) -> bool:
        return any(folder_name.fullmatch(name) for name in self.folders)

    def is_fixture(self) -> bool:
        """Return whether this is a test's data. A downloaded package's tests don't count."""
        if names.LITTER_PATH.search(self.path):
            return False
        is_in_tests = False
        for name in self.folders:
            if names.TOOL_FOLDER.fullmatch(name):
                return False
            if names.FIXTURE_FOLDER.fullmatch(name):
                return True
            if is_in_tests and names.DATA_FOLDER.fullmatch(name):
                return True
            is_in_tests = is_in_tests or bool(names.TEST_FOLDER.fullmatch(name))
        return False


class _Base:
    """What the base says about where files belong. Each answer is worked out once."""

    def __init__(self, content: Content) -> None:
        self.content = content
        self.ignore_rules = IgnoreRules(self.ignore_file)
        self._names: dict[str, frozenset[str]] = {}
        self._matches: dict[tuple[str, Names], bool] = {}
        self._kinds: dict[str, dict[str, list[str]]] = {}

    def names(self, folder: str) -> frozenset[str]:
        if folder not in self._names:
            self._names[folder] = frozenset(self.content.base_names(folder))
        return self._names[folder]

    def has_name_like(self, folder: str, pattern: Names) -> bool:
        if (folder, pattern) not in self._matches:
            self._matches[folder, pattern] = any(map(pattern.fullmatch, self.names(folder)))
        return self._matches[folder, pattern]

    def peers(self, file: _File) -> list[str]:
        """Return the names of some files with the same extension in the same folder."""
        if file.folder not in self._kinds:
            kinds = self._kinds[file.folder] = {}
            for name in sorted(self.names(file.folder)):
                kinds.setdefault(extension_of(name), []).append(name)
        return self._kinds[file.folder].get(file.extension, [])[:50]

    def new_folders(self, file: _File) -> tuple[str, list[str]]:
        """Return the nearest folder above a file that the base has, and the new ones below it."""
        known = ""
        for depth, name in enumerate(file.folders):
            if name not in self.names(known):
                return known, file.folders[depth:]
            known = _join(known, name)
        return known, []

    def is_project_top(self, folder: str) -> bool:
        return not folder or self.has_name_like(folder, names.MANIFEST)

    @cached_property
    def is_settled(self) -> bool:
        return len(self.content.base_paths()) >= _SETTLED_FILES

    @cached_property
    def extensions(self) -> set[str]:
        return {extension_of(path.rpartition("/")[2]) for path in self.content.base_paths()}

    @cached_property
    def folder_names(self) -> set[str]:
        return {name for path in self.content.base_paths() for name in path.split("/")[:-1]}

    @cached_property
    def has_other_work(self) -> bool:
        """Whether the change edits code or CI, so that a new file is not its whole point."""
        edited = (change for change in self.content.changes if change.old_mode != ABSENT)
        return any(kind_of(change.path) in ("code", "tests", "CI") for change in edited)

    @cached_property
    def changed_stems(self) -> Counter[str]:
        """How many changed files have each start of a name."""
        return Counter(_source_stem(change.path) for change in self.content.changes)

    @cached_property
    def explained_folders(self) -> set[str]:
        """The top folders that the change gives a README or a package, or moves a file to."""
        return {
            change.path.partition("/")[0]
            for change in self.content.changes
            if change.old_path or names.INTRODUCTION.fullmatch(change.path.rpartition("/")[2])
        }

    @cached_property
    def tests_kept_apart(self) -> set[str]:
        """The extensions whose files named `test_*` are all in folders of tests."""
        apart: set[str] = set()
        beside: set[str] = set()
        for path in self.content.base_paths():
            folder, _, name = path.rpartition("/")
            if name.startswith("test_"):
                is_apart = any(map(names.TEST_FOLDER.fullmatch, folder.split("/")))
                (apart if is_apart else beside).add(extension_of(name))
        return apart - beside

    def ignore_file(self, folder: str) -> str:
        if ".gitignore" not in self.names(folder):
            return ""
        return self.content.base_text(_join(folder, ".gitignore")) or ""


def detect(content: Content) -> Iterator[Sign]:
    """Name the added files that are surely scratch, and the likely ones that nothing refers to."""
    files = [_File(change) for change in content.changes if _is_new(change)]
    if not files:
        return
    base = _Base(content)
    changed = {change.path for change in content.changes}
    rules_after = _ignore_rules_after(content, base)
    strays = set()
    suspects = {}
    guesses_left = limits.CONTENT_FILES
    for file in files:
        is_plain = _is_plain_source(file, base) and not rules_after.ignores(file.path)
        if (is_plain and rules_after is base.ignore_rules) or file.is_fixture():
            continue
        why = _why_surely_stray(file, base, changed)
        if why:
            strays.add(file.path)
            yield Sign("stray_file", file.path, why, is_whole=True)
            continue
        if not guesses_left:
            content.give_up(file.change, PAST_THE_LIMIT)
            continue
        guesses_left -= 1
        suspicion = (
            _ignored(file, base, rules_after)
            or _in_scratch_folder(file, base)
            or _copy_of_sibling(file, base)
            or _download(file, base)
            or _note(file, base)
            or _throwaway_script(file, base)
            or _saved_output(file, base)
            or _marker(file, base)
            or _set_aside(file, base)
            or _of_one_machine(file, base)
            or _out_of_place(file, base)
            or _test_apart(file, base)
            or _in_new_top_folder(file, base)
            or _lone_output(file, base)
        )
        if suspicion:
            suspects[file.path] = suspicion
    if not suspects:
        return
    referred_to = _names_referred_to(content, strays | set(suspects))
    for path, suspicion in suspects.items():
        if suspicion.name not in referred_to:
            why = f"It {suspicion.looks_like}, and nothing else in the change refers to it."
            yield Sign("stray_file", path, why, is_whole=True)


def _is_new(change: Change) -> bool:
    """Return whether a file was added, or set aside under a backup's name."""
    if change.old_path is None:
        return change.old_mode == ABSENT
    return bool(names.BACKUP.fullmatch(change.path)) and not names.BACKUP.fullmatch(change.old_path)


def _is_plain_source(file: _File, base: _Base) -> bool:
    """Return whether this is code beside its like, under a name that raises no doubt."""
    if not file.folder or not names.SCRIPT.fullmatch(file.extension) or not base.peers(file):
        return False
    if file.name.startswith("test_") and not file.is_under(names.TEST_FOLDER):
        return False
    if file.name.endswith(("js", ".d.ts")) or not file.name[0].isalnum() or " " in file.name:
        return False
    return names.DOUBTFUL_WORDS.isdisjoint(file.words.split()) and not base.is_project_top(
        file.folder
    )


def _join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def _why_surely_stray(file: _File, base: _Base, changed: set[str]) -> str | None:
    """Say what shows a file to be a tool's leftover, whatever refers to it."""
    if file.change.new_mode == SUBMODULE:
        if ".gitmodules" in changed or file.path in (base.content.base_text(".gitmodules") or ""):
            return None
        return "It is a nested repository that .gitmodules does not list."
    known, new_folders = base.new_folders(file)
    is_in_tool_path = names.TOOL_PATH.search(file.path) and not names.TOOL_PATH.search(known + "/")
    if is_in_tool_path or any(map(names.TOOL_FOLDER.fullmatch, new_folders)):
        return "It is in a folder that a build or a package manager fills."
    for pattern, why in _LEFTOVERS:
        if pattern.fullmatch(file.name) and not _is_customary(file, base, pattern):
            return why
    if _is_compiled_beside_source(file, base, changed):
        return "It looks compiled from the TypeScript file beside it."
    return None


def _is_customary(file: _File, base: _Base, pattern: Names) -> bool:
    """Return whether a file that is named like a leftover joins several of its kind."""
    if not file.folder or file.stem in base.names(file.folder):
        return False
    return sum(1 for peer in base.peers(file) if pattern.fullmatch(peer)) >= 3


def _is_compiled_beside_source(file: _File, base: _Base, changed: set[str]) -> bool:
    match = names.COMPILED_SCRIPT.fullmatch(file.name)
    if not match:
        return False
    siblings = base.names(file.folder)
    sources = [f"{match[1]}.{extension}" for extension in ("ts", "tsx", "mts", "cts")]
    # A source that the change touches may have been converted; a source map settles it.
    is_mapped = bool(match[3]) or f"{file.path}.map" in changed
    for source in sources:
        if _join(file.folder, source) in changed:
            return is_mapped and not base.peers(file)
        if source in siblings:
            return not any(f"{stem_of(peer)}.ts" in siblings for peer in base.peers(file))
    return False


def _ignore_rules_after(content: Content, base: _Base) -> IgnoreRules:
    """Return the ignore rules as the change leaves them."""
    ignore_files = [c for c in content.changes if c.path.rpartition("/")[2] == ".gitignore"]
    if not ignore_files:
        return base.ignore_rules
    changed = {
        change.path.rpartition("/")[0]: texts.after[:_NEW_IGNORE_CHARACTERS]
        for change, texts in content.texts(ignore_files)
    }
    return IgnoreRules(lambda folder: changed.get(folder, base.ignore_file(folder)))


def _ignored(file: _File, base: _Base, rules_after: IgnoreRules) -> _Suspicion | None:
    if file.name in (".gitignore", ".gitkeep", ".keep"):
        return None
    if rules_after.ignores(file.path):
        rules = rules_after
    elif rules_after is base.ignore_rules or kind_of(file.path) in _SHARED_ON_PURPOSE:
        return None
    elif base.ignore_rules.ignores(file.path):
        rules = base.ignore_rules
    else:
        return None
    # Where the base tracks files that the rules cover, the rules say too much.
    known, _ = base.new_folders(file)
    if known and rules.ignores(f"{known}/any"):
        return None
    if any(rules.ignores(_join(file.folder, peer)) for peer in base.peers(file)):
        return None
    return _Suspicion("is a file that .gitignore keeps out", _module_name(file))


def _in_scratch_folder(file: _File, base: _Base) -> _Suspicion | None:
    known, new_folders = base.new_folders(file)
    if not new_folders or any(map(names.KEPT_FOLDER.fullmatch, known.split("/"))):
        return None
    name = new_folders[0]
    words = words_of(name)
    is_scratch = bool(names.SCRATCH_WORDS.fullmatch(words)) and kind_of(f"{known}/any") != "tests"
    if not known and " " in words and names.LOOSE_SCRATCH_WORDS.fullmatch(words):
        is_scratch = is_scratch or (base.is_settled and not names.SUPPORT_WORDS.search(words))
    if is_scratch:
        return _Suspicion("is in a new folder that is named like an experiment", name)
    if not names.OUTPUT_FOLDER.fullmatch(name) or not base.is_project_top(known):
        return None
    is_data = names.DATA.fullmatch(file.extension) or file.change.binary
    is_output = name == "dist" or (is_data and not names.CONVENTIONAL.fullmatch(file.name))
    if is_output and name not in base.folder_names:
        return _Suspicion("is in a new folder that is named like a tool's output", file.path)
    return None


def _copy_of_sibling(file: _File, base: _Base) -> _Suspicion | None:
    for pattern in (names.SURE_COPY, names.LIKELY_COPY):
        match = pattern.fullmatch(file.stem)
        if not match:
            continue
        original = match[1] + file.name.removeprefix(file.stem)
        if original not in base.names(file.folder):
            continue
        if pattern is names.SURE_COPY or _shares_most_lines(file, original, base.content):
            return _Suspicion("looks like a copy of the file beside it", _module_name(file))
    return None


def _shares_most_lines(file: _File, sibling: str, content: Content) -> bool:
    if file.change.binary:
        return False
    original = set((content.base_text(_join(file.folder, sibling)) or "").splitlines())
    for _, texts in content.texts([file.change]):
        lines = set(texts.after.splitlines())
        return len(lines & original) > 0.7 * len(lines)
    return False


def _download(file: _File, base: _Base) -> _Suspicion | None:
    if names.INSTALLER.fullmatch(file.name):
        return _Suspicion("looks like a downloaded installer", file.name)
    if not file.change.binary:
        return None
    if not file.extension or file.folders[-1:] == [file.name]:
        # A program is named after its project, so only its path counts as a reference.
        return _Suspicion("looks like a compiled program", f"./{file.path}")
    if base.peers(file) or file.is_under(names.TEST_FOLDER) or "wrapper" in file.name:
        return None
    if names.PACKED.fullmatch(file.extension):
        return _Suspicion("is a program, an archive or a database", file.name)
    if kind_of(file.path) == "code" and file.extension not in base.extensions and base.is_settled:
        return _Suspicion("is a binary file of a kind that the repository doesn't hold", file.name)
    return None


def _note(file: _File, base: _Base) -> _Suspicion | None:
    if names.PROSE.fullmatch(file.extension) and _is_named_like_note(file, base):
        return _Suspicion("is named like a working note or a summary of the work", file.name)
    if file.extension == "md" and _is_shouted_alone(file, base):
        return _Suspicion("is a document in capitals, unlike those beside it", file.name)
    if file.extension == "md" and _is_first_plan(file, base):
        return _Suspicion("is a working plan, in a repository that keeps none", file.name)
    return None


def _is_first_plan(file: _File, base: _Base) -> bool:
    if not any(map(names.PLAN_FOLDER.fullmatch, base.new_folders(file)[1])):
        return False
    return base.has_other_work and not any(map(names.PLAN_FOLDER.fullmatch, base.folder_names))


def _is_shouted_alone(file: _File, base: _Base) -> bool:
    """Return whether this is like `CACHE_GUIDE.md`, in an old folder that has no such page."""
    if not file.stem.isupper() or " " not in file.words or names.CONVENTIONAL.fullmatch(file.name):
        return False
    stems = map(stem_of, _pages(file, base))
    if any(stem.isupper() and " " in words_of(stem) for stem in stems):
        return False
    if base.new_folders(file)[1] or kind_of(file.path) == "CI":
        return False
    return base.has_other_work and base.is_settled


def _is_named_like_note(file: _File, base: _Base) -> bool:
    """Ask more of the name, the more usual documents are in the file's folder."""
    is_shouted = file.stem.isupper() and " " in file.words
    has_phrase = bool(names.NOTE_WORDS.fullmatch(file.words))
    if file.is_under(names.KEPT_FOLDER) or (file.folder and _pages(file, base)):
        is_shouting_usual = any(stem_of(page).isupper() for page in _pages(file, base))
        return has_phrase and is_shouted and not is_shouting_usual
    if is_shouted or base.is_project_top(file.folder):
        has_word = bool(names.TOP_NOTE_WORDS.search(file.words))
        return has_phrase or (has_word and not names.CONVENTIONAL.fullmatch(file.name))
    return has_phrase and file.extension != "txt"


def _pages(file: _File, base: _Base) -> list[str]:
    """Return the documents beside this one, other than a README and its like."""
    return [peer for peer in base.peers(file) if not names.CONVENTIONAL.fullmatch(peer)]


def _throwaway_script(file: _File, base: _Base) -> _Suspicion | None:
    if not names.SCRIPT.fullmatch(file.extension) or file.is_under(names.KEPT_FOLDER):
        return None
    is_scratch = bool(names.ONE_OFF_WORDS.fullmatch(file.words))
    if not is_scratch and not file.is_under(names.TEST_FOLDER):
        is_scratch = bool(names.SCRATCH_WORDS.fullmatch(file.words))
        if not is_scratch and names.LOOSE_SCRATCH_WORDS.fullmatch(file.words):
            is_scratch = _is_loose(file, base)
    if not is_scratch and names.TRIAL.fullmatch(file.name):
        is_scratch = _is_first_trial(file, base)
    if not is_scratch and names.PROBE.fullmatch(file.name) and kind_of(file.name) != "tests":
        is_scratch = not base.has_name_like(file.folder, names.PROBE) and base.is_settled
    if is_scratch:
        return _Suspicion("is named like a throw-away script", _module_name(file))
    return None


def _is_first_trial(file: _File, base: _Base) -> bool:
    """Return whether a script like `verify_x.py` is alone beside a project's folder of tests."""
    if names.CONVENTIONAL.fullmatch(file.name) or not base.is_project_top(file.folder):
        return False
    has_tests = base.has_name_like(file.folder, names.TEST_FOLDER)
    return has_tests and not base.has_name_like(file.folder, names.TRIAL)


def _saved_output(file: _File, base: _Base) -> _Suspicion | None:
    if not names.DATA.fullmatch(file.extension) or names.CONVENTIONAL.fullmatch(file.name):
        return None
    if file.is_under(names.KEPT_FOLDER) or file.is_under(names.TEST_FOLDER):
        return None
    is_plain = file.extension in ("txt", "out", "err")
    if file.change.new_mode == EXECUTABLE:
        is_output = False
    elif is_plain and names.TEMPORARY_WORDS.fullmatch(file.words):
        is_output = True
    elif base.is_project_top(file.folder):
        is_output = bool(names.OUTPUT_WORDS.search(file.words))
    else:
        is_output = (
            is_plain and bool(names.OUTPUT_WORDS.search(file.words)) and not base.peers(file)
        )
    if is_output:
        return _Suspicion("is named like the saved output of a command", file.name)
    return None


def _marker(file: _File, base: _Base) -> _Suspicion | None:
    """Suspect a file with no extension and next to nothing in it, such as `.setup-done`."""
    if file.extension or file.change.binary or file.change.new_mode not in REGULAR:
        return None
    if names.MARKER.fullmatch(file.name) or file.is_under(names.TEST_FOLDER):
        return None
    is_flag = file.change.added == 1 and file.name.startswith(".") and file.words.count(" ") > 1
    if (file.change.added == 0 or is_flag) and base.is_settled:
        return _Suspicion("looks like a marker that a tool left", file.name)
    return None


def _set_aside(file: _File, base: _Base) -> _Suspicion | None:
    """Suspect code that a last extension hides from the build, such as `main.rs.disabled`."""
    if file.extension not in ("disabled", "skip", "off", "unused") or base.peers(file):
        return None
    if names.SCRIPT.fullmatch(extension_of(file.stem)):
        return _Suspicion("is code that was set aside under another extension", file.name)
    return None


def _of_one_machine(file: _File, base: _Base) -> _Suspicion | None:
    """Suspect a tool's first settings, and data that points into somebody's home folder."""
    if names.PERSONAL_SETTINGS.fullmatch(file.path) and base.has_other_work and base.is_settled:
        is_first = not base.peers(file) and not names.USUAL_FOLDER.fullmatch(file.folders[0])
        if is_first:
            return _Suspicion("looks like settings that an editor or a tool wrote", file.path)
    if not file.extension or not names.DATA.fullmatch(file.extension) or file.change.binary:
        return None
    if not base.is_project_top(file.folder) or names.CONVENTIONAL.fullmatch(file.name):
        return None
    if any(names.HOME_PATH.search(texts.after) for _, texts in base.content.texts([file.change])):
        return _Suspicion("holds a path in somebody's home folder", file.name)
    return None


def _is_loose(file: _File, base: _Base) -> bool:
    """Return whether a script is at the top of a project, where no code like it lives."""
    if names.CONVENTIONAL.fullmatch(file.name) or not base.is_project_top(file.folder):
        return False
    if not all(map(names.CONVENTIONAL.fullmatch, base.peers(file))):
        return False
    # A project that keeps its code in folders; a flat or a new one has only its top.
    return base.has_name_like(file.folder, names.CODE_FOLDER) or base.is_settled


def _out_of_place(file: _File, base: _Base) -> _Suspicion | None:
    """Suspect a file that is of no kind that lives where it is."""
    is_diff = file.extension in ("patch", "diff") and "patch" not in file.folder.lower()
    if is_diff and not base.peers(file) and not file.is_under(names.TEST_FOLDER):
        return _Suspicion("is a saved diff", file.name)
    if len(base.content.changes) == 1 or file.is_under(names.KEPT_FOLDER):
        return None
    if names.CONVENTIONAL.fullmatch(file.name) or not base.is_project_top(file.folder):
        return None
    if _is_odd_at_top(file, base) and base.is_settled:
        return _Suspicion("is unlike the files at the top of its project", _module_name(file))
    return None


def _test_apart(file: _File, base: _Base) -> _Suspicion | None:
    """Suspect a `test_*` script outside the folders that hold all the others."""
    if not file.name.startswith("test_") or not names.SCRIPT.fullmatch(file.extension):
        return None
    if file.is_under(names.TEST_FOLDER) or file.is_under(names.KEPT_FOLDER):
        return None
    if base.new_folders(file)[1] or names.SUPPORT_WORDS.search(file.words):
        return None
    if file.extension in base.tests_kept_apart and base.is_settled:
        return _Suspicion("is named like a test, away from the project's tests", file.stem)
    return None


def _in_new_top_folder(file: _File, base: _Base) -> _Suspicion | None:
    """Suspect a folder that turns up at the top, unexplained, beside work on existing code."""
    if not file.folders or file.folders[0] in base.names(""):
        return None
    name = file.folders[0]
    if names.DEFINITION.fullmatch(file.extension) or file.is_under(names.KEPT_FOLDER):
        return None
    usual = (names.USUAL_FOLDER, names.TEST_FOLDER)
    if any(pattern.fullmatch(name) for pattern in usual) or name in base.explained_folders:
        return None
    if names.SUPPORT_WORDS.search(words_of(name)):
        return None
    if name.startswith(".") and kind_of(file.name) == "config":
        return None  # a tool's settings
    if base.has_other_work and base.is_settled:
        return _Suspicion("is in a new folder at the top of the repository", name)
    return None


def _lone_output(file: _File, base: _Base) -> _Suspicion | None:
    """Suspect a file such as `api_pb2.py`, where none is kept and its source didn't change."""
    if kind_of(file.name) != "generated" or kind_of(f"{file.folder}/any") == "generated":
        return None
    if file.extension == "md" or base.changed_stems[_source_stem(file.name)] > 1:
        return None
    known, _ = base.new_folders(file)
    if not base.has_other_work or any(kind_of(name) == "generated" for name in base.names(known)):
        return None
    return _Suspicion("is generated, in a folder that keeps no such file", _module_name(file))


def _source_stem(path: str) -> str:
    """Return the start of a name, which a source shares with its output."""
    return re.split(r"\.|_pb2|[_-]generated", path.rpartition("/")[2])[0]


def _is_odd_at_top(file: _File, base: _Base) -> bool:
    if not file.extension:
        return not file.name[0].isupper() and file.change.new_mode != EXECUTABLE
    if file.extension == "json":
        return file.change.added > _CONFIG_LINES and kind_of(file.path) == "config"
    if file.extension == "md":
        least_words = 2 if base.has_other_work else 3
        return not file.folder and len(file.words.split()) >= least_words
    is_data = bool(names.LOOSE_DATA.fullmatch(file.extension)) or file.change.binary
    is_code = not file.folder and kind_of(file.path) in ("code", "tests")
    return (is_data or is_code) and _is_loose(file, base)


def _module_name(file: _File) -> str:
    """Return the name that a reference would use: code is imported without its extension."""
    if names.SCRIPT.fullmatch(file.extension) and file.stem != "test":
        return file.stem
    return file.name


def _names_referred_to(content: Content, doubted: set[str]) -> set[str]:
    """Return the names and words that the rest of the change brings into its files."""
    others = [
        change
        for change in content.changes
        if change.path not in doubted
        and change.new_mode not in (ABSENT, SUBMODULE)
        and not change.binary
        and not change.path.endswith("ignore")
    ]
    found: set[str] = set()
    for _, texts in content.texts(others):
        before = set(texts.before.splitlines())
        found.update(_names_in(line for line in texts.after.splitlines() if line not in before))
    return found


def _names_in(lines: Iterable[str]) -> Iterator[str]:
    """Yield each path in the lines, each name in a path, and each name without its extensions."""
    for path in set(re.findall(r"[\w./+@-]+", "\n".join(lines))):
        path = path.rstrip(".")
        yield path
        for name in path.split("/"):
            yield name
            yield stem_of(name)
            yield from name.split(".")
