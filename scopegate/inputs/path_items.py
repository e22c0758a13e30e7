"""Read the paths that one item of a list starts with, and the notes after them."""

import re
from collections.abc import Iterable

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
# Words for a whole folder, as in "anything under `a/`", if no more words narrow it.
WHOLE_FOLDER = (
    r"(?:anything|everything|(?:(?:any|all|the) )?files)\s(?:in|under|inside)\s"
    r"(?=[^\s,;)]++(?! [a-z]))"
)
_WHOLE_FOLDER = re.compile(WHOLE_FOLDER)
_ELLIPSIS = re.compile(r"(?<=/)(?:\.\.\.|…)(?=/|$)")
_IN_A_FILE = re.compile(r" (?:in|of|from) (?=`|\S*/)")
_NOTE_BEFORE_MORE = re.compile(r"\s*\([^()]*\)(?=\s*[,;]|\s+and\s)")
_AFTER_A_WORD = re.compile(r"(?m)\s*(?:$|[—|(#]|[-–]+\s)")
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
    return [path for path, _ in noted_paths(item)]


def noted_paths(item: str) -> list[tuple[str, str]]:
    """Return each path that a list item starts with, and its note. The last has all the rest."""
    text = _EMPHASIS.sub(r"\2", _LINK.sub(r"\1", item[:_LONGEST]))
    text = text[_length(_LEAD, text) :]
    paths: list[tuple[str, str]] = []
    rest = ""
    while found := _QUOTED.match(text) or _BARE.match(text):
        text = text[found.end() :]
        path = _path(found, text)
        if not path:
            break
        closing = "" if found.lastindex else found[0][len(_without_closing(found[0])) :]
        rest = closing + text
        note = text[: _length(_NOTE_BEFORE_MORE, text)]
        paths.append((path, note))
        text = text[len(note) :]
        between = text[: _length(_BETWEEN, text)]
        text = text[len(between) :]
        is_joined = bool(between.strip())
        if is_joined:
            text = text[_length(_WHOLE_FOLDER, text) :]
        following = _BARE.match(text)
        is_word = following and not has_shape(_without_punctuation(following[0]))
        if closing.strip("!") or text[:1] == "(" or (is_word and note):
            break
        if not is_joined and (is_word or "\n" in between):
            break
    if paths:
        paths[-1] = (paths[-1][0], rest + item[_LONGEST:])
    return paths


def stems(listed: Iterable[str]) -> set[str]:
    """Return what each listed path starts with, up to its first wildcard or brace."""
    starts = {one: re.split(r"[*{]", _from_root(one))[0] for one in listed}
    # `**` covers every path, but `*.md` covers none for sure.
    return {start for one, start in starts.items() if start or one in ("**", "**/*")}


def is_covered(path: str, starts: set[str]) -> bool:
    """Whether the path starts as a listed one does, and goes on. `starts` are the `stems`."""
    path = _from_root(path).rstrip("*")
    return any(path[:end] in starts for end in range(len(path)))


def lineage(path: str) -> list[str]:
    """Return each folder that the path is in, and then the path, with no slash at either end."""
    names = _from_root(path).removesuffix("/**").rstrip("/").split("/")
    return ["/".join(names[: count + 1]) for count in range(len(names))]


def _from_root(path: str) -> str:
    return path.removeprefix("./").lstrip("/")


def is_file(path: str) -> bool:
    """Say whether the path ends in a name with an extension."""
    return bool(re.search(r"[^/.]\.\w+$", path))


def _path(found: re.Match[str], after: str) -> str:
    """Return the pattern that a word or a quoted name stands for, or "" if it is no path."""
    if found.lastindex:
        path = _PLACE_IN_FILE.sub("", found[found.lastindex].strip())
        is_path = " " not in path and path.isprintable() and not _IN_A_FILE.match(after)
    else:
        path = _without_punctuation(found[0])
        stands_alone = _AFTER_A_WORD.match(after) or _WORDS_ONLY.match(after)
        is_path = bool(stands_alone and _is_name(path, found[0]))
    if not (is_path or has_shape(path)) or _NO_PATH.search(path):
        return ""
    path = _ELLIPSIS.sub("**", path)
    return path if _compiles(path) else ""


def _length(pattern: re.Pattern[str], text: str) -> int:
    found = pattern.match(text)
    return found.end() if found else 0


def _without_punctuation(word: str) -> str:
    if not re.search(r"\\[^_*]", word):  # otherwise a backslash is Windows' separator
        word = re.sub(r"\\([_*])", r"\1", word)
    return _PLACE_IN_FILE.sub("", _without_closing(word))


def _without_closing(word: str) -> str:
    return word.rstrip(".:!。：" if "(" in word else ".:!。：)")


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
