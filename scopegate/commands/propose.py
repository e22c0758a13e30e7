"""Propose a task's paths by fixed rules: the goal's words against file names, and their tests."""

import re
from collections import Counter
from collections.abc import Iterator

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
_CLAUSE = r"(?:(?![.;!](?:\s|$)).){1,200}"
_RULED_OUT = (
    rf"(?:n['’]t|not|never|without|avoid) (?:touch|chang|modif|edit)\w*{_CLAUSE}"
    rf"|\b(?:except|excluding|but not) {_CLAUSE}"
    rf"|\b(?:leave|keep) {_CLAUSE}? (?:alone|unchanged|untouched|as is)"
    r"|[\w/.]{1,200} (?:must|should) (?:stay|remain|not (?:change|be (?:touch|chang|modif|edit)))"
)


def propose(goal: str, files: list[str]) -> dict[str, str]:
    """Each pattern, and why. A place is a file, or a folder that ends in `/`."""
    wanted, spared = split_exclusions(goal)
    sources = [path for path in files if not _is_test(path)]
    excluded = _named(spared, files) or _by_words(spared, sources)
    places = _named(wanted, files) or _by_words(wanted, sources) or _by_words(wanted, files)
    if about_dependencies(wanted) and not _named(wanted, files):
        places |= {path: "it lists dependencies" for path in files if path in LOCKS_OF}
    places = {place: why for place, why in places.items() if place not in excluded}
    proposal = {_pattern(place): why for place, why in places.items()}
    for place in places:
        for pattern, why in _companions(place, files):
            proposal.setdefault(pattern, why)
    if proposal:
        proposal |= {f"!/{_pattern(place)}": "the goal rules it out" for place in excluded}
    return proposal


def literal(path: str) -> str:
    """A pattern for this one name, whatever characters it has."""
    return "".join(c if c.isprintable() and c not in "*{}\\!" else "?" for c in path)


def _pattern(place: str) -> str:
    return literal(place) + ("**" if place.endswith("/") else "")


def _named(text: str, files: list[str]) -> dict[str, str]:
    places = []
    for typed in paths_in(text):
        if "/" in typed and any(path.startswith(typed.rstrip("/") + "/") for path in files):
            places.append(typed.rstrip("/") + "/")
        elif found := [path for path in files if f"/{path}".endswith(f"/{typed}")]:
            places += [typed] if typed in found else found[:_MOST_PLACES]
        elif "/" in typed and any(path.startswith(typed.partition("/")[0] + "/") for path in files):
            places.append(typed if "." in typed.rpartition("/")[2] else typed.rstrip("/") + "/")
    return dict.fromkeys(places, "the goal names it")


def _by_words(text: str, files: list[str]) -> dict[str, str]:
    """The places whose own names share the most words with the text."""
    wanted = words_of(text)
    shared: dict[str, set[str]] = {}
    sizes: Counter[str] = Counter()
    for path in files if wanted else ():
        names = path.split("/")
        for depth, name in enumerate(names, 1):
            is_file = depth == len(names)
            place = path if is_file else "/".join(names[:depth]) + "/"
            sizes[place] += 1
            if place not in shared:
                own = words_of(_stem(name) if is_file else name)
                # Chinese and Japanese put no spaces between words.
                shared[place] = {w for w in own if w in wanted or (not w.isascii() and w in text)}
    # A folder that holds most of a large project narrows nothing.
    most = max(len(files) // 2, _SMALL_PROJECT)
    found = [place for place, words in shared.items() if words and sizes[place] <= most]
    found.sort(
        key=lambda place: (-len(words_of(place).keys() & wanted), -len(shared[place]), place)
    )
    folders = tuple(place for place in found[:_MOST_PLACES] if place.endswith("/"))
    return {
        place: f"its name matches {', '.join(sorted({wanted.get(w, w) for w in shared[place]}))}"
        for place in found[:_MOST_PLACES]
        if not place.rstrip("/").startswith(folders)
    }


def _stem(name: str) -> str:
    return name.rpartition(".")[0] or name


def _is_test(path: str) -> bool:
    *folders, name = path.split("/")
    return bool(set(folders) & set(_TEST_FOLDERS) or re.search(r"^test_|[._](test|spec)\.", name))


def _companions(place: str, files: list[str]) -> Iterator[tuple[str, str]]:
    """What changes along with a place: a manifest's lock file, and code's tests."""
    folder, slash, name = place.rpartition("/")
    locks = [folder + slash + lock for lock in LOCKS_OF.get(name, ())]
    for lock in [lock for lock in locks if lock in files] or locks[:1]:
        yield literal(lock), f"the lock file of {place}"
    code = [p for p in files if p.startswith(place) and p.rpartition(".")[2] in _CODE]
    if not _is_test(place) and (code or name.rpartition(".")[2] in _CODE):
        yield from ((pattern, f"tests of {place}") for pattern in _tests_of(place, code, files))


def _tests_of(place: str, code: list[str], files: list[str]) -> Iterator[str]:
    """Where its tests are, or would go."""
    folder, slash, name = literal(place).rstrip("/").rpartition("/")
    stem, _, ending = (name, "", "") if place.endswith("/") else name.rpartition(".")
    test_folders = sorted({path.partition("/")[0] for path in files}.intersection(_TEST_FOLDERS))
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
    inner = {_stem(path.rpartition("/")[2]) for path in code} - {stem}
    for path in files:
        tested = re.sub(r"^test_|[._](test|spec)$", "", _stem(path.rpartition("/")[2]))
        if path.partition("/")[0] in test_folders and tested in inner and words_of(tested):
            yield literal(path)


def split_exclusions(goal: str) -> tuple[str, str]:
    """What the goal asks for, and what it says to leave alone."""
    pattern = re.compile(_RULED_OUT, re.IGNORECASE)
    return pattern.sub(" ", goal), " ".join(pattern.findall(goal))


def paths_in(text: str) -> list[str]:
    typed = (word.rstrip(".").removeprefix("./") for word in re.findall(r"[\w./@\[\]-]+", text))
    return [word for word in typed if ("/" in word or "." in word) and ".." not in word]


def about_dependencies(text: str) -> bool:
    return bool(re.search(r"(?i)^\W*(bump|upgrade)\b|dependenc|\bdeps\b|\bmod tidy\b", text))


def words_of(text: str) -> dict[str, str]:
    """Each telling word's stem, with the word. `NavBar` is `nav`, `bar` and `navbar`."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", text)
    words = re.findall(r"[^\W_]+", f"{text} {spaced}".lower())
    return {
        re.sub(r"(?<=\w{3})(ie|ing|ed|er|[ey])?s?$", "", word): word
        for word in words
        if (len(word) > 2 or not word.isascii())
        and _NOISE.isdisjoint((word, word.removesuffix("s")))
    }
