"""Read the paths that one item of a list starts with. What follows them is only a note."""

import re

from scopegate.contract.patterns import BadValueError, PatternCompiler
from scopegate.core.errors import CheckError

_LONGEST = 2000  # of an item, as far as paths are looked for
_LEAD = re.compile(r"(?:[-*+•◦▪–—|]\s+|\d+[.)]\s+|\[[ xX]\]\s+|:\w+:\s*|[^\x00-\x7f\w“‘]\s*|\s)*")
_LINK = re.compile(r"(?<![!/\w])\[([^\[\]]+)\]\([^()\s]*\)")
_EMPHASIS = re.compile(r"(?<!\S)(\*\*|\*|__|_)(`[^`]+`|[\w.][^\s`]*?)\1(?=[\s,;:]|\.?$)")
_QUOTED = re.compile(r"`([^`]+)`|[\"“]([^\"”]+)[\"”]|['‘]([^'’]+)['’]")
# The first branch is a name such as `docs/User Guide.md`.
_BARE = re.compile(r"[\w./-]*/[A-Z]\w*(?: [A-Z]\w*)+\.[a-z]\w*|(?:\{[^{}\s]*\}|[^\s,;，、—|`])+")
_BETWEEN = re.compile(r"\s*[,;，、]?\s*(?:(?:and|or|&|\+)\s+)?")
_NOTE_BEFORE_MORE = re.compile(r"\s*\([^()]*\)(?=\s*[,;]|\s+and\s)")
_AFTER_A_WORD = re.compile(r"\s*(?:$|[—|(#]|[-–]+\s)")
_WORDS_ONLY = re.compile(r"(?:\s*[,;]\s*[^\s,;]+)+(?:,? and \S+)?\s*(?:$|[—(#]|[-–]+\s)")
_PLACE_IN_FILE = re.compile(r"(?::\d+(?:[-:]\d+)?|#L\d+(?:-L?\d+)?|::[\w:]+)$")
_NO_PATH = re.compile(
    r"://|^www\.|^[@#~$<-]|[<>=]|\(\)|\s-\w|^[\d.v/]+$|^[A-Z]{1,3}(/[A-Z]{1,3})+$|^[./]+$"
    r"|^(?i:n/a|w/o?|and/or|read/write|e\.g|i\.e)$|^(Node|Next|Vue|React)\.js$"
)
_PLAIN_WORDS = (
    *("none", "nothing", "tbd", "todo", "na", "no", "yes", "unknown", "unsure", "etc"),
    *("all", "any", "anything", "everything", "anywhere", "whatever", "various", "thanks"),
    *("only", "please", "too", "ever"),
)


def leading_paths(item: str) -> list[str]:
    """Return the paths that a list item starts with, or none if it is prose.

    Each is a pattern that a contract accepts.
    """
    text = _EMPHASIS.sub(r"\2", _LINK.sub(r"\1", item[:_LONGEST]))
    text = text[_length(_LEAD, text) :]
    paths: list[str] = []
    while found := _QUOTED.match(text) or _BARE.match(text):
        text = text[found.end() :]
        if found.lastindex:
            path = _PLACE_IN_FILE.sub("", found[found.lastindex].strip())
            is_path = has_shape(path) or (" " not in path and path.isprintable())
        else:
            path = _without_punctuation(found[0])
            stands_alone = _AFTER_A_WORD.match(text) or _WORDS_ONLY.match(text)
            is_path = has_shape(path) or bool(stands_alone and _is_name(path, found[0]))
        if not is_path or _NO_PATH.search(path) or not _compiles(path):
            break
        paths.append(path)
        note = _length(_NOTE_BEFORE_MORE, text)
        text = text[note:]
        between = text[: _length(_BETWEEN, text)]
        text = text[len(between) :]
        following = _BARE.match(text)
        is_word = following and not has_shape(_without_punctuation(following[0]))
        if is_word and note:
            break
        if found[0].endswith((":", ".")) or text[:1] == "(" or (is_word and not between.strip()):
            break
    return paths


def is_covered(path: str, listed: list[str]) -> bool:
    """Whether the path lies inside one of the listed ones, or may do so by its wildcards."""
    if path.startswith("!"):
        return False
    folders = (one.removeprefix("./").partition("*")[0] for one in listed if one != path)
    return "*" in path or path.removeprefix("./").startswith(tuple(folders))


def _length(pattern: re.Pattern[str], text: str) -> int:
    found = pattern.match(text)
    return found.end() if found else 0


def _without_punctuation(word: str) -> str:
    if not re.search(r"\\[^_*]", word):  # otherwise a backslash is Windows' separator
        word = re.sub(r"\\([_*])", r"\1", word)
    return _PLACE_IN_FILE.sub("", word.rstrip(".:!。："))


def has_shape(path: str) -> bool:
    """Say whether the text looks like a path: it has a folder, a wildcard or an extension."""
    if re.match(r"\*+\w[^./]*$|\w+\*\*$", path):  # one end of an emphasis
        return False
    return bool(re.search(r"[/\\*]|\.[A-Za-z][\w-]*$|\.\{", path))


def _is_name(word: str, typed: str) -> bool:
    """Say whether a bare word is spelled like a folder's name, or like `Makefile` or `LICENSE`."""
    if word.lower() in _PLAIN_WORDS or typed != word:
        return False
    return bool(re.fullmatch(r"[a-z_][\w-]*|[A-Z][a-z]+file|[A-Z_]{6,}", word))


def _compiles(path: str) -> bool:
    try:
        PatternCompiler("a list").compile(path, 1, restricts=True)
    except (BadValueError, CheckError):
        return False
    return True
