"""Compile path patterns. They match narrowly where they permit, and widely where they restrict."""

import re
from collections.abc import Iterable

from scopegate.core import limits
from scopegate.core.errors import CheckError
from scopegate.core.path_set import PathSet, Pattern, Segment, fold

_MOST_WILDCARDS = 16
_MOST_CLASSES = 4
_LONGEST = 4096
_CLASS = r"\[[!^]?+\]?+[^\]]*\]"
_NOTE_MARK = r"\s(?:--?|[–—→←#]|//|<-|[-=]>)\s|\s[(\[]|—|:\s"
_EXTENSION = r"\.[A-Za-z]\w*"


class BadValueError(Exception):
    """A value that cannot be used, with the cause and the fix as its two arguments."""


class PatternCompiler:
    """Compiles one contract's patterns, and keeps their total within the limit."""

    def __init__(self, file: str, folder: str = "") -> None:
        self._file = file
        self._folder = folder  # where its patterns start
        self._room = limits.PATTERNS
        self._characters = 0

    def spend(self, count: int) -> None:
        """Count this many patterns against the limit, and raise once it is passed."""
        self._room -= count
        if self._room < 0:
            raise self._too_many()

    def compile(self, text: str, line: int, restricts: bool) -> list[Pattern]:
        """Compile one entry of a list into a pattern for each spelling of its braces.

        An entry matches widely in a list that `restricts`, and narrowly in one that permits. A
        `!pattern` subtracts from its list, so it is read the opposite way.
        """
        body = text.removeprefix("!").replace("\\", "/")
        _check_typing(body)
        if "(" in body:
            # Unlike `!(group)/**`, which excludes a folder.
            is_negation = re.match(r"!\([^)]*[|*][^)]*\)|!\([^)]*\)[^/]", text)
            body = _as_braces(text if is_negation else body)
        spellings = self.expand(body)
        self.spend(len(spellings))
        # A few long patterns with wide braces would otherwise compile to gigabytes.
        self._characters += sum(map(len, spellings))
        if self._characters > limits.CONTRACT_BYTES:
            what = f"The text of the patterns in {self._file}, after brace expansion,"
            raise limits.exceeded(what, limits.CONTRACT_BYTES, "characters", "Use fewer braces.")
        wide = restricts != text.startswith("!")
        patterns = [_pattern(text, line, spelling, wide) for spelling in spellings]
        if not self._folder:
            return patterns
        start = tuple(fold(self._folder, any_case=wide).split("/")[:-1])
        return [pattern._replace(segments=start + pattern.segments) for pattern in patterns]

    def expand(self, body: str) -> list[str]:
        """Return each spelling that a pattern's braces stand for."""
        if "{" not in body:
            return [body]
        import bracex

        if body.count("{") > 2 * _MOST_WILDCARDS:
            raise BadValueError("The pattern has too many braces.", "Split it into several.")
        if re.search(r"\{[^{}]*, ", body):
            raise BadValueError(f"`{body}` has a space inside braces.", "Write `{a,b}`.")
        try:
            return bracex.expand(body, limit=self._room + 1) or [""]
        except bracex.ExpansionLimitException:
            raise self._too_many() from None

    def _too_many(self) -> CheckError:
        what = f"The number of patterns in {self._file}, after brace expansion,"
        return limits.exceeded(what, limits.PATTERNS, "patterns", "Use fewer, wider patterns.")


def path_set(patterns: Iterable[Pattern], restricts: bool) -> PathSet:
    included: list[Pattern] = []
    excluded: list[Pattern] = []
    for pattern in patterns:
        (excluded if pattern.text.startswith("!") else included).append(pattern)
    return PathSet(included, excluded, restricts)


def literal(path: str) -> str:
    """Return a pattern for this path. Patterns have no escapes, so `?` replaces any syntax."""
    visible = "".join(char if char.isprintable() else "?" for char in path)
    plain = re.sub(r"[*{}\\]|^[ !`“”‘„«]| $", "?", visible)
    if before_note(plain, restricts=False) or before_note(plain, restricts=True):
        plain = re.sub(r"[\s—]", "?", plain)
    return re.sub(r"(?<=[?!+@])\(+", lambda found: "?" * len(found[0]), plain)  # an extended glob


def before_note(entry: str, restricts: bool) -> str | None:
    """Return the path if the entry is a path followed by a note, and None otherwise.

    This is a guess, since a file's name may hold spaces and dashes too.
    """
    in_code = re.match(r"`([^`]+)`(?:\W|$)", entry)
    if in_code:
        return in_code[1]
    mark = re.search(_NOTE_MARK, entry)
    path, _, note = entry.partition(" ")
    if mark and not re.search(rf"(/|/\*\*|{_EXTENSION})\s+\w", entry[: mark.start()]):
        path, note = entry[: mark.start()].rstrip(), entry[mark.end() :].strip()
    else:
        mark = None
    if not (path.strip("!") and note):
        return None
    ends_as_name = re.search(rf"/|\*|{_EXTENSION}$", note)
    if mark and re.search(rf"(/|\*\*|{_EXTENSION})$", path):
        return path
    if mark and restricts:
        return None if ends_as_name and " " not in note else path
    if ends_as_name:
        return None
    if mark:
        is_sentence = " " in note or (note.islower() and ("/" in path or "—" in mark[0]))
        return path if is_sentence else None
    if re.search(rf"(/|/\*\*|{_EXTENSION})[,;:.]?$", path):
        return path.rstrip(",;:.")
    is_prose = note.islower() and ("/" in path or " " in note)
    return path if restricts and is_prose else None


def _check_typing(body: str) -> None:
    """Refuse slips of the keyboard that would leave a rule that never matches."""
    if len(body) > _LONGEST:
        raise BadValueError(f"The pattern is over {_LONGEST} characters long.", "Shorten it.")
    if not body.isprintable() and re.search("[\0-\x1f\x7f-\x9f\u200b\ufeff\ud800-\udfff]", body):
        fix = "Retype it with `/` between folders: in double quotes `\\` starts an escape."
        raise BadValueError(f"{body!r} holds a control or invisible character.", fix)
    if body != body.strip():
        fix = f"Write `{body.strip()}`, or `?` for a space that is part of the name."
        raise BadValueError(f"{body!r} starts or ends with a space.", fix)
    if body[:1] in ("“", "”", "‘", "„", "«"):
        raise BadValueError(f"{body} is in typographic quotes.", 'Use straight quotes: "...".')


def _as_braces(body: str) -> str:
    """Rewrite each `@(a|b)` as `{a,b}`, and raise for any other extended glob.

    The others would be read as names, and never match.
    """
    # In `c++(old)`, it is far likelier to be part of a name.
    if found := re.search(r"(?:[?*!]|(?<![\w+])\+|\+(?=\([^)]*[|*?[]))\([^)]*\)", body):
        fix = "Use `*`, `{a,b}`, or a `!pattern` of its own. For a bracket in a name, write `?`."
        raise BadValueError(f"`{found[0]}` is an extended glob, and only `@(a|b)` is read.", fix)
    while found := re.search(r"@\(([^()]*)\)", body):
        if "," in re.sub(r"\{.*\}", "", found[1]):
            raise BadValueError(f"`{found[0]}` holds a comma.", "Write `@(a|b)` or `{a,b}`.")
        # With nothing to choose from, it may as well be part of a name, as in `icon@(2x).png`.
        choices = found[1].split("|") if "|" in found[1] else [found[1], f"@\0{found[1]}\1"]
        choice = "{" + ",".join(choices) + "}"
        body = body[: found.start()] + choice + body[found.end() :]
    return body.replace("\0", "(").replace("\1", ")")


def _pattern(text: str, line: int, spelling: str, wide: bool) -> Pattern:
    names = [name for name in fold(spelling, any_case=wide).split("/") if name not in ("", ".")]
    _check_names(spelling, names, wide)
    only_contents = spelling.endswith("/")
    floats = wide and len(names) == 1 and not spelling.startswith(("/", "./"))
    while names and names[-1] == "**":
        names.pop()
        only_contents = True
    segments: list[Segment] = [None] if floats and names else []
    for name in names:
        if name != "**":
            segments.append(_segment(name, wide))
        elif segments[-1:] != [None]:
            segments.append(None)
    literal = not segments or isinstance(segments[-1], str)
    itself, contents = wide or not only_contents, wide or only_contents or literal
    return Pattern(text, line, tuple(segments), itself, contents)


def _check_names(spelling: str, names: list[str], wide: bool) -> None:
    if not names:
        raise BadValueError(
            "The pattern is empty, or only the root.", "Write `**` for every path, or remove it."
        )
    if ".." in names:
        fix = "Spell the path from the repository's root, as in `src/**`."
        raise BadValueError(f"`{spelling}` has a `..` segment.", fix)
    if after := re.search(r"\*\*([,;#]|\s)", spelling):
        fix = "Give each pattern an entry of its own, with nothing after it."
        raise BadValueError(f"`{spelling}` has {after[1]!r} after `**`.", fix)
    if any("**" in name and name != "**" for name in names):
        better = re.sub(r"\*{2,}(?=[^/*])", "**/*", re.sub(r"\*{3,}", "**", spelling))
        better = re.sub(r"(?<=[^/*])\*\*", "*/**", better)
        raise BadValueError(f"`{spelling}` has `**` inside a segment.", f"Write `{better}`.")
    too_many_classes = wide and any(name.count("[") > _MOST_CLASSES for name in names)
    if too_many_classes or spelling.replace("**", "*").count("*") > _MOST_WILDCARDS:
        raise BadValueError(f"`{spelling}` has too many wildcards.", "Use fewer.")


def _segment(name: str, wide: bool) -> Segment:
    if "?" not in name and not (wide and "[" in name) and name.count("*") < 2:
        prefix, star, suffix = name.partition("*")
        return (prefix, suffix, "") if star else name
    parts = re.split(rf"(\*|\?|{_CLASS})" if wide else r"(\*|\?)", name)
    chunks = [""]
    for index, part in enumerate(parts):
        if index % 2 == 0:
            chunks[-1] += re.escape(part)
        elif part == "*":
            chunks.append("")
        else:
            chunks[-1] += "." if part == "?" else _literal_or_class(part)
    # Atomic groups: taking each inner chunk's first match is enough, and cannot backtrack.
    inner = "".join(f"(?>.*?{chunk})" for chunk in chunks[1:-1])
    regex = chunks[0] + (f"{inner}.*{chunks[-1]}" if len(chunks) > 1 else "")
    return parts[0], parts[-1] if len(parts) > 1 else "", regex


def _literal_or_class(brackets: str) -> str:
    # pathspec is slow to import, and only a character class needs it.
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    if brackets.startswith("[[:"):
        raise BadValueError("POSIX classes are not supported.", "Write a range, as in `[a-z]`.")
    regex = GitIgnoreBasicPattern.pattern_to_regex(f"/{brackets}")[0] or ""
    inside = regex[regex.find("[") + 1 : regex.rfind("]")]
    # `re` reserves these for set operations, and warns of them.
    members = "[" + re.sub(r"[\[&~|]|(?<=-)-", r"\\\g<0>", inside) + "]"
    try:
        re.compile(members)
    except re.error:  # `[user-id]` has a backward range, so it can only be a name
        return re.escape(brackets)
    return f"(?:{re.escape(brackets)}|{members})"
