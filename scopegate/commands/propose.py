"""Propose a task's paths, by matching the goal's words to files' names, contents and commits."""

import math
import os
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import NamedTuple, TypeVar

from scopegate.contract.patterns import BadValueError, PatternCompiler, literal, path_set
from scopegate.git.process import Git
from scopegate.git.search import count_matches, offline_git, recent_commits

T = TypeVar("T")

_TEST_FOLDERS = ("test", "tests", "spec", "__tests__")
_SCRIPTS = ("js", "jsx", "mjs", "cjs", "ts", "tsx", "vue", "svelte")
_CODE = ("py", "go", "rb", "rs", "java", "kt", "php", "cs", "c", "cpp", "swift", "ex", *_SCRIPTS)
LOCKS_OF = {
    "package.json": ("package-lock.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock"),
    "pyproject.toml": ("uv.lock", "poetry.lock", "pdm.lock"),
    "requirements.txt": (),
    "Pipfile": ("Pipfile.lock",),
    "go.mod": ("go.sum",),
    "Cargo.toml": ("Cargo.lock",),
    "Gemfile": ("Gemfile.lock",),
    "composer.json": ("composer.lock",),
}
_MOST_PLACES = 8
_SMALL_PROJECT = 20
# How files are ranked. benchmarks/drafts.py shows what a change to these numbers does.
_WEIGHTS = {"name": 1.8, "folder": 1.6, "contents": 3.2, "history": 2.5, "habit": 0.8}
_K1, _B = 1.2, 0.5  # BM25's damping of repeats, and of length
_MOST_ALIKE = 20  # commits
_RECENT = 50  # a commit this far back counts half
# How wide a draft is.
_MOST_PATTERNS = 12
_SHARE = 0.038
_FEWEST_FILES = 8
_MOST_FILES = 100
_FEWEST_IN_FOLDER = 3
_LEAST_CHANCE = 0.9  # relative to that of a file picked at random
_NEW_FILES = 1.5  # a folder also allows files that don't exist yet
_WITH_TESTS = 2  # the first places also get patterns for where their tests would go
# What is searched.
_MOST_WORDS = 12
_MOST_BYTES = 300_000
_MOST_LINES = 40  # matching lines of one file
_MOST_COMMITS = 2000
_SWEEPING = 30  # a commit of more files says little about any one
_GENERATED = (
    *(
        f":(exclude,attr:linguist-{kind}{on})"
        for kind in ("generated", "vendored")
        for on in ("", "=true")
    ),
    *(f":(exclude,glob)**/{name}" for name in ("*.min.*", "*.map", "*.lock", "*-lock.*", "go.sum")),
    *(f":(exclude,glob)**/{name}/**" for name in ("vendor", "node_modules")),
)
# Words that say what to do, or name a folder that every project has.
_NOISE = frozenset(
    re.findall(
        r"\w+",
        "add all and app are before bug but can change chore cmd code does feat file"
        " fix for from get has have implement improve index init internal into its lib main make"
        " more new not now only pkg refactor remove set should spec src support test that the them"
        " then this too update use when with",
    )
)
_CLAUSE = r"(?:(?![.;!](?:\s|$)).){1,200}"
_RULED_OUT = (
    rf"(?:n['’]t|not|never|without|avoid) (?:touch|chang|modif|edit)\w*{_CLAUSE}"
    rf"|\b(?:except|excluding|but not) {_CLAUSE}"
    rf"|\b(?:leave|keep) {_CLAUSE}? (?:alone|unchanged|untouched|as is)"
    r"|[\w/.]{1,200} (?:must|should) (?:stay|remain|not (?:change|be (?:touch|chang|modif|edit)))"
)


class PastCommit(NamedTuple):
    title: str
    paths: list[str]


class Evidence(NamedTuple):
    """What the repository says about one goal."""

    sizes: dict[str, int]  # of the files that were searched
    mentions: dict[str, Counter[str]]  # for each of the goal's words, how often each file has it
    commits: list[PastCommit]  # newest first


class Proposal(NamedTuple):
    reasons: dict[str, str]  # each pattern, and why
    barred: list[str]  # what the goal names, and a policy bars


def gather(root: str, goal: str, files: list[str]) -> Evidence:
    """Search the files for the goal's words, and read their sizes and the recent commits."""
    git = offline_git(root)
    words = list(words_of(split_exclusions(goal)[0]))[:_MOST_WORDS]
    sizes = {}
    for path in files:
        with suppress(OSError):
            sizes[path] = os.lstat(f"{root}/{path}").st_size
    big = [path for path, size in sizes.items() if size > _MOST_BYTES]
    with ThreadPoolExecutor() as pool:
        commits = pool.submit(_commits, git)
        return Evidence(sizes, _mentions(git, words, big), commits.result())


def _mentions(git: Git, words: list[str], big: list[str]) -> dict[str, Counter[str]]:
    mentions: dict[str, Counter[str]] = {word: Counter() for word in words}
    if not words:
        return mentions
    skipped = [*_GENERATED, *(f":(exclude,literal){path}" for path in big)]
    for (path, text), count in count_matches(git, words, skipped, _MOST_LINES).items():
        for word in words:
            if word in text.lower():
                mentions[word][path] += count
    return mentions


def _commits(git: Git) -> list[PastCommit]:
    commits = (PastCommit(title, paths) for title, paths in recent_commits(git, _MOST_COMMITS))
    return [commit for commit in commits if len(commit.paths) <= _SWEEPING]


def propose(
    goal: str, files: list[str], evidence: Callable[[], Evidence], is_barred: Callable[[str], bool]
) -> Proposal:
    """Return the path patterns that suit a goal, each with its reason.

    `files` are those that may change. `is_barred` judges a pattern that matches none of them. Here
    and below, a "place" is a file, or a folder that ends in `/`.
    """
    wanted, spared = split_exclusions(goal)
    named = _named(wanted, files)
    excluded = list(_named(spared, files)) or [
        place for place in _named_alike(spared, files) if not any(_holds(place, n) for n in named)
    ]
    named = {place: why for place, why in named.items() if place not in excluded}
    excluded = [place for place in excluded if place.endswith("/") or place in files]
    files = [path for path in files if not any(_holds(place, path) for place in excluded)]
    draft = _PatternDraft(files, _MOST_PATTERNS - len(excluded), is_barred)
    places = named
    if about_dependencies(wanted) and not named:
        places = {path: "it lists dependencies" for path in files if path in LOCKS_OF}
    barred = [place for place in places if not draft.add_named(place, places[place])]
    for place in places:
        if place not in barred:
            draft.add_companions(place)
    if not named:
        _add_likely(draft, _Ranking(wanted, files, evidence()))
    ruled_out = {f"!/{_pattern(place)}": "the goal rules it out" for place in excluded}
    return Proposal(draft.reasons | ruled_out if draft.reasons else {}, barred)


class _PatternDraft:
    """The patterns so far, and the files that they allow."""

    def __init__(self, files: list[str], slots: int, is_barred: Callable[[str], bool]) -> None:
        self.files, self._is_barred = files, is_barred
        self.reasons: dict[str, str] = {}
        self.allowed: set[str] = set()
        self.slots = max(slots, 1)
        self._most = min(max(round(len(files) * _SHARE), _FEWEST_FILES), _MOST_FILES)

    @property
    def room(self) -> int:
        return self._most - len(self.allowed)

    def add(self, pattern: str, why: str) -> None:
        """Add the pattern, unless it is barred or is the name of a file that doesn't exist."""
        matching = self._matching(pattern)
        if pattern in self.reasons:
            return
        if matching or ("*" in pattern and not self._is_barred(pattern)):
            self.reasons[pattern] = why
            self.allowed |= matching
            self.slots -= 1

    def add_named(self, place: str, why: str) -> bool:
        """Add a place, or the folder of a file that is yet to be made. False if it is barred."""
        pattern = _pattern(place)
        if self._matching(pattern):
            self.add(pattern, why)
        elif self._is_barred(pattern):
            return False
        elif place.endswith("/"):
            self.add(pattern, why)
        else:
            folder, _, name = place.rpartition("/")
            self.add(f"{literal(folder)}/*", f"the goal names a new file there, {name}")
        return True

    def drop_within(self, pattern: str) -> None:
        """Free the slots of the patterns that a folder's pattern makes needless."""
        folder = pattern.rstrip("*")
        for old in [old for old in self.reasons if old.startswith(folder) and folder != pattern]:
            if pattern.endswith("**") or "/" not in old.removeprefix(folder):
                del self.reasons[old]
                self.slots += 1

    def add_companions(self, place: str, within_room: bool = False) -> None:
        for pattern, why in _companions(place, self.files):
            if self.slots <= 0:
                return
            matching = self._matching(pattern)
            more = len(matching - self.allowed)
            if (more or not matching) and not (within_room and more > self.room // 2):
                self.add(pattern, why)

    def _matching(self, pattern: str) -> set[str]:
        try:
            patterns = PatternCompiler("the draft").compile(pattern, 0, restricts=False)
        except BadValueError:  # loading the draft will say what is wrong
            return set()
        start = re.split(r"[*?{]", pattern)[0]
        near = (path for path in self.files if path.startswith(start))
        return set(filter(path_set(patterns, restricts=False).match, near))


class _Ranking:
    """How likely each file is to change. One with no tie to the goal has no chance."""

    def __init__(self, goal: str, files: list[str], evidence: Evidence) -> None:
        self._goal, self._words, self._mentions = goal, words_of(goal), evidence.mentions
        by_name = {path: self.in_name(path) for path in files}
        by_folder = {path: self._shared(path.rpartition("/")[0]) for path in files}
        history, self._precedents = _by_history(goal, evidence.commits)
        habit: defaultdict[str, float] = defaultdict(float)
        for age, commit in enumerate(evidence.commits):
            for path in commit.paths:
                habit[path] += _RECENT / (_RECENT + age)
        names = _bm25(
            _postings(by_name), {path: len(words_of(_stem(_name(path)))) for path in files}
        )
        matches = {
            "name": names,
            "folder": _bm25(_postings(by_folder), dict.fromkeys(files, 1)),
            "contents": _bm25(evidence.mentions, {p: evidence.sizes.get(p, 0) for p in files}),
            "history": {path: history[path] for path in files if path in history},
        }
        self.signs = {sign: _scaled(scores) for sign, scores in matches.items()}
        self.signs["habit"] = {path: math.log(1 + 4 * count) for path, count in habit.items()}
        found = {path for scores in matches.values() for path in scores}
        odds = {
            path: math.exp(sum(self._weighed(path).values())) for path in files if path in found
        }
        total = sum(odds.values())
        self.chances = {path: odd / total for path, odd in odds.items()}

    def in_name(self, place: str) -> set[str]:
        return self._shared(_name(place[:-1]) if place.endswith("/") else _stem(_name(place)))

    def why(self, place: str) -> str:
        if words := self.in_name(place):
            return f"its name matches {self._listed(words)}"
        if place.endswith("/"):
            best = max((p for p in self.chances if _holds(place, p)), key=self.chances.__getitem__)
            return f"for {best.removeprefix(place)} ({self.why(best)}) and its neighbours"
        weighed = self._weighed(place)
        match max(("contents", "history", "folder"), key=weighed.__getitem__):
            case "contents":
                words = {word for word, counts in self._mentions.items() if place in counts}
                return f"it mentions {self._listed(words)}"
            case "history":
                return f'it changed in "{textwrap.shorten(self._precedents[place], 72)}"'
        return f"its folder matches {self._listed(self._shared(place.rpartition('/')[0]))}"

    def _weighed(self, path: str) -> dict[str, float]:
        return {sign: _WEIGHTS[sign] * scores.get(path, 0) for sign, scores in self.signs.items()}

    def _shared(self, text: str) -> set[str]:
        return _shared(text, self._goal)

    def _listed(self, words: set[str]) -> str:
        return ", ".join(sorted({self._words.get(word, word) for word in words}))


def _bm25(postings: Mapping[str, Mapping[T, int]], lengths: Mapping[T, int]) -> dict[T, float]:
    """Score how well each document matches the words, by the BM25 ranking formula.

    `postings` has each word's count in each document. Only documents in `lengths` are scored.
    """
    usual = sum(lengths.values()) / (len(lengths) or 1) or 1
    scores: defaultdict[T, float] = defaultdict(float)
    for _, counts in sorted(postings.items()):
        held = {document: count for document, count in counts.items() if document in lengths}
        rarity = math.log(1 + (len(lengths) - len(held) + 0.5) / (len(held) + 0.5))
        for document, count in held.items():
            damping = _K1 * (1 - _B + _B * lengths[document] / usual)
            scores[document] += rarity * count / (count + damping)
    return scores


def _postings(words_in: Mapping[T, set[str]]) -> dict[str, dict[T, int]]:
    postings: defaultdict[str, dict[T, int]] = defaultdict(dict)
    for document, words in words_in.items():
        for word in words:
            postings[word][document] = 1
    return postings


def _scaled(scores: Mapping[str, float]) -> dict[str, float]:
    best = max(scores.values(), default=1)
    return {path: score / best for path, score in scores.items()}


def _by_history(goal: str, commits: list[PastCommit]) -> tuple[dict[str, float], dict[str, str]]:
    """Score the files of the commits whose titles are most like the goal.

    Returns each file's score, and the best-matching title among its commits.
    """
    titles = dict(enumerate(commit.title for commit in commits))
    alike = _bm25(
        _postings({age: _shared(title, goal) for age, title in titles.items()}),
        {age: len(words_of(title)) for age, title in titles.items()},
    )
    scores: defaultdict[str, float] = defaultdict(float)
    precedents: dict[str, str] = {}
    for age in sorted(alike, key=lambda age: (-alike[age], age))[:_MOST_ALIKE]:
        for path in commits[age].paths:
            scores[path] += alike[age] ** 2 / math.sqrt(len(commits[age].paths))
            precedents.setdefault(path, titles[age])
    return {path: math.sqrt(score) for path, score in scores.items()}, precedents


def _add_likely(draft: _PatternDraft, ranking: _Ranking) -> None:
    """Add the likeliest places to the draft, until it is full or none is worth adding.

    Each round takes the place that adds the most chance for the room that it uses.
    """
    groups = {_pattern(path): (path, [path]) for path in ranking.chances}
    for folder, inside in _folders(draft.files).items():
        if ranking.in_name(folder) or len(inside) >= _FEWEST_IN_FOLDER:
            groups[_pattern(folder)] = folder, inside
            own = [path for path in inside if "/" not in path[len(folder) :]]
            if _FEWEST_IN_FOLDER <= len(own) < len(inside):
                groups[f"{literal(folder)}*"] = folder, own
    least = _LEAST_CHANCE / (len(draft.files) or 1)
    leading = _WITH_TESTS
    while draft.slots > 0:
        worth = {}
        for pattern, (place, paths) in groups.items():
            more = [path for path in paths if path not in draft.allowed]
            chance = sum(ranking.chances.get(path, 0) for path in more)
            if chance > least * len(more) and len(more) <= draft.room:
                bonus = _NEW_FILES if place.endswith("/") else 1
                worth[pattern] = chance * bonus / (len(more) + draft.room / draft.slots)
        if not worth:
            return
        best = max(worth, key=worth.__getitem__)
        place, _ = groups.pop(best)
        draft.drop_within(best)
        draft.add(best, ranking.why(place))
        if leading > 0 or _name(place) in LOCKS_OF:
            draft.add_companions(place, within_room=True)
            leading -= 1


def _folders(files: list[str]) -> dict[str, list[str]]:
    folders = defaultdict(list)
    for path in files:
        for slash in re.finditer("/", path):
            folders[path[: slash.end()]].append(path)
    return folders


def _holds(place: str, path: str) -> bool:
    return path.startswith(place) if place.endswith("/") else path == place


def _pattern(place: str) -> str:
    return literal(place) + ("**" if place.endswith("/") else "")


def _named(text: str, files: list[str]) -> dict[str, str]:
    places = []
    for typed in paths_named_in(text):
        if "/" in typed and any(path.startswith(typed.rstrip("/") + "/") for path in files):
            places.append(typed.rstrip("/") + "/")
        elif found := [path for path in files if f"/{path}".endswith(f"/{typed}")]:
            places += [typed] if typed in found else found[:_MOST_PLACES]
        elif "/" in typed and any(path.startswith(typed.partition("/")[0] + "/") for path in files):
            places.append(typed if "." in typed.rpartition("/")[2] else typed.rstrip("/") + "/")
    return dict.fromkeys(places, "the goal names it")


def _named_alike(text: str, files: list[str]) -> list[str]:
    """Return the files and folders, tests aside, whose names share the most words with the text."""
    sources = [path for path in files if not _is_test(path)] if text else []
    # A folder that holds most of a large project is not what was meant.
    most = max(len(sources) // 2, _SMALL_PROJECT)
    names = {f: _name(f[:-1]) for f, inside in _folders(sources).items() if len(inside) <= most}
    names |= {path: _stem(_name(path)) for path in sources}
    found = [place for place, name in names.items() if _shared(name, text)]
    found.sort(key=lambda place: (-len(_shared(place, text)), place))
    folders = tuple(place for place in found if place.endswith("/"))
    return [place for place in found if not place.rstrip("/").startswith(folders)][:_MOST_PLACES]


def _shared(text: str, goal: str) -> set[str]:
    wanted = words_of(goal)
    # Chinese and Japanese put no spaces between words.
    return {w for w in words_of(text) if w in wanted or (not w.isascii() and w in goal)}


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _stem(name: str) -> str:
    return name.rpartition(".")[0] or name


def _is_test(path: str) -> bool:
    *folders, name = path.split("/")
    return bool(set(folders) & set(_TEST_FOLDERS) or re.search(r"^test_|[._](test|spec)\.", name))


def _companions(place: str, files: list[str]) -> Iterator[tuple[str, str]]:
    """Yield a pattern and a reason for what changes along with a place: lock files and tests."""
    folder, slash, name = place.rpartition("/")
    locks = [folder + slash + lock for lock in LOCKS_OF.get(name, ())]
    for lock in locks:
        yield literal(lock), f"the lock file of {place}"
    code = [p for p in files if p.startswith(place) and p.rpartition(".")[2] in _CODE]
    if not _is_test(place) and (code or name.rpartition(".")[2] in _CODE):
        yield from ((pattern, f"tests of {place}") for pattern in _tests_of(place, code, files))


def _tests_of(place: str, code: list[str], files: list[str]) -> Iterator[str]:
    """Yield patterns for where a place's tests are, or would go."""
    folder, slash, name = literal(place).rstrip("/").rpartition("/")
    stem, _, ending = (name, "", "") if place.endswith("/") else name.rpartition(".")
    test_folders = sorted({path.partition("/")[0] for path in files}.intersection(_TEST_FOLDERS))
    names = [stem, *(twin for twin in _twins(stem) if _only_tests_have(twin, files))]
    stem = f"{{{','.join(names)}}}" if names[1:] else stem
    if ending == "go":
        yield f"{folder}{slash}{stem}*_test.go"
    if code and all(path.endswith(".go") for path in code):
        return  # Go's tests sit beside the code
    if ending in _SCRIPTS:
        yield f"{folder}{slash}**/{stem}.{{test,spec}}.*"
    elif ending == "py" and not test_folders:
        yield f"**/test_{stem}*.py"
    for tests in test_folders:
        yield f"{tests}/**/*{stem}*"
        if any(f"/{name}/" in p for p in files if p.startswith(f"{tests}/") for name in names):
            yield f"{tests}/**/{stem}/**"
    inner = {_stem(_name(path)) for path in code} - {names[0]}
    inner.update([twin for name in inner for twin in _twins(name)])
    for path in files:
        if path.partition("/")[0] in test_folders:
            tested = re.sub(r"^test_|[._](test|spec)$", "", _stem(_name(path)))
            if tested in inner and words_of(tested):
                yield literal(path)


def _twins(name: str) -> list[str]:
    """Return the spellings that may be the name's plural or its singular."""
    endings = (("", "s"), ("", "es"), ("y", "ies"), ("s", ""), ("es", ""), ("ies", "y"))
    return [
        found[1] + new
        for old, new in endings
        if (found := re.fullmatch(rf"([\w.-]{{3,}}){old}", name))
    ]


def _only_tests_have(name: str, files: list[str]) -> bool:
    """Say whether a test's path has this name as a word, while no other module is so named."""
    near = [path for path in files if name in path]
    word = re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])")
    is_a_module = any(_stem(_name(path)) == name and not _is_test(path) for path in near)
    return not is_a_module and any(_is_test(path) and word.search(path) for path in near)


def split_exclusions(goal: str) -> tuple[str, str]:
    """Split a goal into what it asks for, and what it says to leave alone."""
    pattern = re.compile(_RULED_OUT, re.IGNORECASE)
    return pattern.sub(" ", goal), " ".join(pattern.findall(goal))


def paths_named_in(text: str) -> list[str]:
    typed = (word.rstrip(".").removeprefix("./") for word in re.findall(r"[\w./@\[\]-]+", text))
    return [word for word in typed if ("/" in word or "." in word) and ".." not in word]


def about_dependencies(text: str) -> bool:
    return bool(re.search(r"(?i)^\W*(bump|upgrade)\b|dependenc|\bdeps\b|\bmod tidy\b", text))


@cache
def words_of(text: str) -> dict[str, str]:
    """Return the text's meaningful words, keyed by stem. `NavBar` gives `nav`, `bar`, `navbar`."""
    # Treat every version number as the same word, since one release is like another.
    text = re.sub(r"\bv?\d+\.\d+\.\d+", "version", text)
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", text)
    words = re.findall(r"[^\W_]+", f"{text} {spaced}".lower())
    return {
        re.sub(r"(?<=\w{3})(ie|ing|ed|er|[ey])?s?$", "", word): word
        for word in words
        if (len(word) > 2 or not word.isascii())
        and _NOISE.isdisjoint((word, word.removesuffix("s")))
    }
