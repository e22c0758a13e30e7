"""Finds code lost to a placeholder, and comments removed wholesale: `code_dropped`."""

import re
from collections import Counter
from collections.abc import Iterable

from scopegate.content.alignment import stretches, surplus_lines
from scopegate.content.detect import is_edited
from scopegate.content.syntax import Syntax, plain, syntax_of
from scopegate.core.content import Content, Sign, Texts

_MIN_CODE_LINES = 2  # lost where a placeholder now stands
_MIN_COMMENT_LINES = 5
_MIN_COMMENT_SHARE = 0.5  # of all that the file had
_LONGEST_PLACEHOLDER = 160

_COMMENT_START = r"""(?:^|\s)(?://|\#|\{?/\*|<!--|--\s)|^(?:[*;%\[(]|\.\.\.|…|\"\"\")"""
_THINGS = (
    r"(?:code|file|implementations?|logic|class(?:es)?|methods?|functions?|module|components?"
    r"|contents?|body|tests?|cases|imports|config\w*|fields|properties|routes|handlers|styles"
    r"|script|steps|jobs|sections?|document)"
)
_OLD = r"(?:rest|remainder|remaining|existing|previous|original|other)"
_KEPT = r"(?:unchanged|unmodified|omitted|truncated|the same|as before|as is|here)"
_PLACEHOLDER = (
    rf"(?:\.\.\.|…)\W*(?:(?:the|keep|all|your) )*(?:{_OLD}|same|{_KEPT})\b"
    rf"|\b(?:{_OLD}(?: \w+){{0,3}} {_THINGS}|{_KEPT})\W*(?:\.\.\.|…)\W*$"
    rf"|^\W*(?:(?:the|keep|all|your) )*(?:{_OLD}|{_THINGS}|everything else)\b.*\b{_KEPT}\W*$"
    rf"|^\W*(?:(?:the|keep|all|your) )*(?:rest of(?: \w+){{0,2}}|existing) {_THINGS}\W*$"
    r"|^\W*(?:unchanged|same as before)\W*$|\bfor brevity\b"
)
_BARE_ELLIPSIS = r"(?://|\#|/\*|<!--) ?(?:\.\.\.|…) ?(?:\*/|-->)?"
_HINTS = r"\.\.\.|…|rest of|existing|unchanged|unmodified|omitted|truncated|same|as [bi]|here|brev"
# Removing these loses no explanation: a tool's directive, a to-do, or code that was commented out.
_NOT_PROSE = (
    r"noqa|type: ?ignore|lint|@ts-|pragma|rubocop|fmt:|TODO|FIXME|[;{}]\s*$|\w\(.*\)\s*$| = "
)
_COMMENTS_TOPIC = r"\b(?<!review )(?<!pr )(?:comments|docstrings?|javadocs?|jsdocs?|headers)\b"


def detect(content: Content) -> Iterable[Sign]:
    """Name the files that lost code to a placeholder, or half of their comments."""
    edits = [c for c in content.changes if is_edited(c) and c.removed >= _MIN_CODE_LINES]
    for change, texts in content.texts(edits):
        syntax = syntax_of(change.path)
        if syntax.spacing == "data":
            continue
        texts = Texts(plain(texts.before), plain(texts.after))
        old = list(map(str.strip, texts.before.split("\n")))
        new = list(map(str.strip, texts.after.split("\n")))
        added, removed = surplus_lines(new, old)
        sign = _lost_to_placeholder(change.path, old, new, added, syntax)
        if sign is None and _may_have_lost_comments(removed, added, new):
            sign = _lost_comments(change.path, texts, syntax)
        if sign is not None:
            yield sign._replace(is_whole=sign.is_whole and change.old_path is None)


def _lost_to_placeholder(
    path: str, old: list[str], new: list[str], added: Counter[str], syntax: Syntax
) -> Sign | None:
    placeholders = {line for line in added if _is_placeholder(line, syntax)}
    if not placeholders:
        return None
    kept = set(new)
    lines = []
    for old_stretch, new_stretch in stretches(old, new):
        lost = sum(old[at] not in kept for at in old_stretch if old[at])
        written = sum(new[at] in added and new[at] not in placeholders for at in new_stretch)
        if lost - written >= _MIN_CODE_LINES:
            lines += [at + 1 for at in new_stretch if new[at] in placeholders]
    if not lines:
        return None
    why = "A placeholder comment stands where code was removed."
    is_whole = set(added) <= {*placeholders, ""}
    return Sign("code_dropped", path, why, lines=tuple(lines), is_whole=is_whole)


def _is_placeholder(line: str, syntax: Syntax) -> bool:
    line = line.lower()
    if len(line) > _LONGEST_PLACEHOLDER or not re.search(_HINTS, line):
        return False
    # In a document, code comments belong to examples, which leave things out on purpose.
    if syntax.spacing == "prose" and not line.startswith(("<!--", "[", "(", "...", "…")):
        return False
    if re.fullmatch(_BARE_ELLIPSIS, line):
        return True
    start = re.search(_COMMENT_START, line)
    if start is None or line.count('"', 0, start.start()) % 2:
        return False
    if line.startswith(("[", "(", "...")) and re.search(r"\.\.\.\w", line):
        return False  # spread syntax
    return re.search(_PLACEHOLDER, line[start.start() :].strip()) is not None


def _may_have_lost_comments(removed: Counter[str], added: Counter[str], new: list[str]) -> bool:
    """Say whether enough comments could be gone. This is a quick test."""
    before, after = "\n".join(removed.elements()), "\n".join(added.elements())
    for mark in ("//", "#", "/*", "<!--", "--", '"""', "'''"):
        if before.count(mark) > after.count(mark):
            return len(set(removed).difference(new)) >= _MIN_COMMENT_LINES
    return False


def _lost_comments(path: str, texts: Texts, syntax: Syntax) -> Sign | None:
    if syntax.spacing != "python" and not re.search(syntax.comment, texts.before):
        return None  # as in a lock file, which is long
    old_code, old_comments = _split(texts.before, syntax)
    new_code, new_comments = _split(texts.after, syntax)
    had, has = sum(map(bool, old_comments)), sum(map(bool, new_comments))
    least = max(_MIN_COMMENT_LINES, _MIN_COMMENT_SHARE * had)
    if had - has < least:
        return None
    # A comment that is now code was switched back on, and is not lost.
    kept = {_words(part) for part in (*new_code, *new_comments)}
    old_counts, new_counts = Counter(old_code), Counter(new_code)
    places = {code: at + 1 for at, code in enumerate(new_code)}
    # A comment is about the code on its line, or else the next code.
    bare = []
    code = ""
    for own_code, comment in zip(reversed(old_code), reversed(old_comments), strict=True):
        code = own_code or code
        is_lost = comment and _words(comment) not in kept
        stays = code and new_counts[code] >= old_counts[code]
        if is_lost and stays and not re.search(_NOT_PROSE, comment[:200]):
            bare.append(places[code])
    if len(bare) < least:
        return None
    why = "Its comments were removed wholesale, though the code that they explain stays."
    is_whole = list(filter(None, old_code)) == list(filter(None, new_code))
    lines = (min(bare),)
    return Sign("code_dropped", path, why, lines=lines, is_whole=is_whole, topic=_COMMENTS_TOPIC)


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text))


def _split(text: str, syntax: Syntax) -> tuple[list[str], list[str]]:
    """Return each line's code, and each line's comment. A docstring is a comment."""
    code, comments = [], []
    end = 0
    for match in re.finditer(f"(?P<comment>{syntax.comment})|{syntax.string}", text):
        before = text[end : match.start()]
        is_docstring = (
            syntax.spacing == "python"
            and match[0].startswith(('"""', "'''"))
            and before.rstrip()[-1:] in (":", "")
        )
        if match["comment"] or is_docstring:
            code += [before, "\n" * match[0].count("\n")]
            comments += ["\n" * before.count("\n"), match[0]]
        else:
            code += [before, match[0]]
            comments.append("\n" * (before.count("\n") + match[0].count("\n")))
        end = match.end()
    code.append(text[end:])
    comments.append("\n" * text.count("\n", end))
    code, comments = "".join(code).split("\n"), "".join(comments).split("\n")
    return list(map(str.strip, code)), [comment.strip(" \t/*#-<!>\"'") for comment in comments]
