"""What a goal's wording says about files."""

import re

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
