"""Propose a task's paths by fixed rules: the goal's words against file names, and their tests."""

import re
from collections import Counter
from collections.abc import Iterator

# Words that say what to do, or name a folder that every project has.
_NOISE = frozenset(
    re.findall(
        r"\w+",
        "add all and app are before bug but can change cmd code does file fix for from get has have"
        " implement improve index init internal into its lib main make more new not now only pkg"
        " refactor remove set should spec src support test that the them then this too update use"
        " when with",
    )
)
_TEST_FOLDERS = ("test", "tests", "spec", "__tests__")
_SCRIPTS = ("js", "jsx", "mjs", "cjs", "ts", "tsx")
_MOST_PLACES = 8
_SMALL_PROJECT = 20


def propose(goal: str, files: list[str]) -> dict[str, str]:
    """Each pattern, and why."""
    typed = {word.strip("`'\"(),:;").rstrip(".").removeprefix("./") for word in goal.split()}
    named = {path: "the goal names it" for path in files if path in typed}
    sources = [path for path in files if not _is_test(path)]
    places = named or _by_words(goal, sources) or _by_words(goal, files)
    proposal = {_pattern(place): why for place, why in places.items()}
    test_folders = sorted({path.partition("/")[0] for path in files}.intersection(_TEST_FOLDERS))
    for place in places:
        for pattern in () if _is_test(place) else _tests_of(place, test_folders, files):
            proposal.setdefault(pattern, f"tests of {place}")
    return proposal


def literal(path: str) -> str:
    """A pattern for this one name, whatever characters it has."""
    return "".join(c if c.isprintable() and c not in "*{}\\!" else "?" for c in path)


def _pattern(place: str) -> str:
    return literal(place) + ("**" if place.endswith("/") else "")


def _words(text: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", text).lower()
    words = (word for word in re.findall(r"[^\W_]+", spaced) if len(word) > 2 or not word.isascii())
    telling = (word for word in words if _NOISE.isdisjoint((word, word.removesuffix("s"))))
    return {re.sub(r"(?<=\w{3})(ie|ing|ed|er|[ey])?s?$", "", word) for word in telling}


def _by_words(goal: str, files: list[str]) -> dict[str, str]:
    """The folders (ending in `/`) and files whose own names share the most words with the goal."""
    wanted = _words(goal)
    shared: dict[str, set[str]] = {}
    sizes: Counter[str] = Counter()
    for path in files:
        names = path.split("/")
        for depth, name in enumerate(names, 1):
            is_file = depth == len(names)
            place = path if is_file else "/".join(names[:depth]) + "/"
            sizes[place] += 1
            if place not in shared:
                own = _words(name.rpartition(".")[0] or name if is_file else name)
                # Chinese and Japanese put no spaces between words.
                shared[place] = {w for w in own if w in wanted or (not w.isascii() and w in goal)}
    # A folder that holds most of a large project narrows nothing.
    most = max(len(files) // 2, _SMALL_PROJECT)
    found = [place for place, words in shared.items() if words and sizes[place] <= most]
    found.sort(key=lambda place: (-len(_words(place) & wanted), -len(shared[place]), place))
    chosen: dict[str, str] = {}
    folders = tuple(place for place in found[:_MOST_PLACES] if place.endswith("/"))
    for place in found[:_MOST_PLACES]:
        if not place.rstrip("/").startswith(folders):
            matching = sorted(word for word in goal.split() if _words(word) & shared[place])
            chosen[place] = f"its name matches {', '.join(matching or sorted(shared[place]))}"
    return chosen


def _is_test(path: str) -> bool:
    *folders, name = path.split("/")
    return bool(set(folders) & set(_TEST_FOLDERS) or re.search(r"^test_|[._](test|spec)\.", name))


def _tests_of(place: str, test_folders: list[str], files: list[str]) -> Iterator[str]:
    """Where its tests are, or would go."""
    folder, slash, name = literal(place).rstrip("/").rpartition("/")
    stem, _, ending = (name, "", "") if place.endswith("/") else name.rpartition(".")
    if not stem:
        return
    if ending == "go":
        yield f"{folder}{slash}{stem}_test.go"
    elif ending in _SCRIPTS:
        yield f"{folder}{slash}**/{stem}.{{test,spec}}.*"
    elif ending == "py" and not test_folders:
        yield f"**/test_{stem}*.py"
    for tests in test_folders:
        yield f"{tests}/**/*{stem}*"
        if any(path.startswith(f"{tests}/") and f"/{stem}/" in path for path in files):
            yield f"{tests}/**/{stem}/**"
