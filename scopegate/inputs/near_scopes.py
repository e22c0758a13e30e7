"""Read the words around a path: those that plainly rule it out, and those too loose to enforce."""

import re
from collections.abc import Container, Iterator, Sequence

from scopegate.core.stated import UnreadScope
from scopegate.inputs.markdown import Piece
from scopegate.inputs.path_items import WHOLE_FOLDER, has_shape, is_file, leading_paths, noted_paths

TO_FORBID = "To enforce it, list the paths under `### Do not touch`."
_TO_ALLOW = "To enforce it, list the paths under `### Allowed paths`."
_NEARBY = 80  # how many characters on each side of a path can bear on it

_PLACES = r"files?|paths?|folders?|director(?:y|ies)"
_VERB = r"(?:touch|modify|change|edit)"
# Words that add nothing to a label, as in "Do not touch these files".
FILLER = (
    rf"(?:\s+(?:these|the|following|any|of|and|or|{_PLACES}|to {_VERB}"
    r"|(?:for|in) th(?:is|e) (?:task|issue|job|agent|change|fix|pr|pull request))\b){0,6}"
)
_ALLOWING = r"(?:in[ -])?scope|allowed(?: changes)?|files in scope"
_FORBIDDING = r"out[ -]of[ -]scope|off[ -]limits|forbidden|not allowed|read[ -]only"
_LABEL = re.compile(
    rf"(?is)[^\w`]{{0,20}}(?P<name>(?P<forbids>{_FORBIDDING})|{_ALLOWING}){FILLER}"
    r"(?:[\s*_]{0,5}[:：][*_]{0,2}(?P<rest>.*)|[\s*_]*)"
)
_SENTENCE = re.compile(
    rf"(?i)\b(?:(?P<forbids>do not|don['’]t|never|must not) {_VERB}|only {_VERB}|{_VERB} only)"
    rf"{FILLER}(?: anything)?(?: in| under)?\b:? ?"
)
_RULED_OUT = re.compile(
    rf"(?i)\S++\s[\s(:—–-]*+(?:is |are )?"
    rf"(?:{_FORBIDDING}|(?:do not|don['’]t|never) {_VERB}(?: it| this)?)\W*"
)
_TITLE = re.compile(r"\W{0,8}(\*\*|__)[^*_]+\1\W*")
_TITLE_WORD = re.compile(
    rf"(?i)\b(?:(?P<forbids>{_FORBIDDING}|protected|(?:not|n['’]t|never) (?:to |be )?{_VERB})"
    rf"|allowed|permitted|editable|in scope|(?<!that )(?:may|can|files to) {_VERB})"
)
_STRESS = re.compile(r"(?<![\w/*.])[*_]{1,2}([A-Za-z][A-Za-z' ’:-]*)[*_]{1,2}(?![\w/*])")
MAY_BE_NEAR = re.compile(rf"(?i){_ALLOWING}|{_FORBIDDING}|{_VERB}|protected|permitted")

_CROSS = r"[❌🚫⛔🛑✗✘]|:(?:x|no_entry\w*):"
_BAN = (
    rf"{_FORBIDDING}|(?:do not|don['’]t|never|must not|not to)\s"
    rf"(?:{_VERB}|be (?:touched|modified|changed|edited))"
)
_EXCEPT = r"except(?: for)?|excluding|but not|other than|apart from"
_NEGATION = r"(?:\b(?:not|no|nothing|none|never|without)|n['’]t)\b"
_REFUSAL = (
    rf"(?:(?:it |this )?(?:is|are) |please |(?:{_CROSS}) )?"
    rf"(?:{_BAN}|{_CROSS}|(?:for )?reference only|leave (?:it )?(?:alone|as is|untouched))"
    rf"(?: (?:it|them|(?:this|these)(?: (?:{_PLACES}))?))?"
)
_OPENS_WITH_CROSS = re.compile(rf"[\s\[\]x]*(?:{_CROSS})")
_ONLY_REFUSAL = re.compile(rf"(?i)[\s(:,.|—–-]*+{_REFUSAL}\W*")
_HAS_REFUSAL = re.compile(
    rf"(?i)(?:^|[(:,;.|—–-])\s{{0,3}}(?:{_REFUSAL}|no changes)(?:\s*+(?:$|[,;:.!()|—–-])"
    r"|\s(?:because|since|as|which|please|at|for|in|here|un(?:less|til)|without|except"
    r"|anything|reference|context)\b)"
)
_OPENS_EXCEPTIONS = re.compile(
    rf"(?i)[^\w`]{{0,8}}?(?:but |please |everything |anything )?"
    rf"(?:{_EXCEPT}|exceptions?|(?<=thing )but|{_BAN}|not|{_CROSS})(?!\w)"
    rf"{FILLER}:?\s*+(?:{WHOLE_FOLDER})?"
)
_RULES_OUT = re.compile(
    rf"(?i)\b(?:{_BAN}|{_EXCEPT}|exceptions?(?=:)|alone|untouched|unchanged|frozen|excluded?"
    r"|avoid (?:touch|modif|chang|edit)\w*|no changes|(?:stay|keep) (?:out|away)"
    rf"|(?:not|nothing) (?:in|under))\b|{_CROSS}|\b(?:avoid|not) `?[\w.-]*+/"
)
_CLAUSE_BREAK = re.compile(r"[,;.](?=\s)|(?<!\S)[(|–-](?![\w-])|(?<!\S)\(|—")
_MENTION = re.compile(r"`[^`]+`|(?<!\S)[\w.-]*+/[\w./*-]*+")
_SETS_OFF = re.compile(r"\s*+[(:.|#—–-]")
_ADDS = re.compile(r"(?i)^\W*+(?:and|or)\b|\b(?:also|too|plus|same|nor|neither|as well)\b")
_POINTS_AHEAD = re.compile(r"(?i)\b(?:see|use[sd]?|from|by|run|bug|fix|instead)\b")
_POINTS_BACK = re.compile(r"(?i)\b(?:where|instead|calls|imports|uses|reads|depends)\b")


def near_scopes(texts: Sequence[Piece], lines_read: Container[int]) -> Iterator[UnreadScope]:
    """Yield each unsupported label that has paths, and each sentence that allows or bans a path."""
    for place, piece in enumerate(texts):
        text = _STRESS.sub(r"\1", piece.text)
        is_title = piece.kind == "heading" or _TITLE.fullmatch(piece.text)
        following = [one for one in texts[place + 1 : place + 2] if one.line not in lines_read]
        below = following[0].text if following else ""
        label = _LABEL.fullmatch(text)
        sentence = _SENTENCE.search(text)
        title = is_title and re.search(rf"(?i)\b(?:{_PLACES})\b", text) and _TITLE_WORD.search(text)
        if label:
            if _starts_with_path((label["rest"] or "").strip() or below):
                cause = f"`{label['name'].capitalize()}` is not a label that scopegate reads"
                yield UnreadScope(piece.line, cause, _cure(label))
        elif _RULED_OUT.fullmatch(text) and _starts_with_path(text):
            yield UnreadScope(piece.line, "its paths are in a sentence", TO_FORBID)
        elif sentence:
            rest = text[sentence.end() :]
            leads_to_a_list = "." not in rest and (piece.kind == "heading" or ":" in text[-3:])
            if _starts_with_path(rest) or (leads_to_a_list and _starts_with_path(below)):
                yield UnreadScope(piece.line, "its paths are in a sentence", _cure(sentence))
        elif title and _starts_a_list(texts[place + 1 : place + 3], lines_read):
            yield UnreadScope(piece.line, "its label is not one that scopegate reads", _cure(title))


def is_crossed_out(item: str) -> bool:
    """Say whether the item starts with a mark such as ❌."""
    return bool(_OPENS_WITH_CROSS.match(item))


def refuses(note: str) -> bool:
    """Say whether a note is a refusal and no more, as "(read-only)" is."""
    return bool(_ONLY_REFUSAL.fullmatch(_STRESS.sub(r"\1", note)))


def may_refuse(note: str) -> bool:
    """Say whether some clause of a note is a refusal that names nothing else to leave alone."""
    return bool(_HAS_REFUSAL.search(_STRESS.sub(r"\1", note)))


def only_paths(words: str) -> list[str]:
    """Return the paths that the words consist of, or none if they say anything more."""
    noted = noted_paths(words)
    return [] if any(re.search(r"\w", note) for _, note in noted) else [path for path, _ in noted]


def excepted_paths(words: str) -> list[str]:
    """Return the paths, if the words are such as "except" or "do not touch" and then only paths."""
    words = _STRESS.sub(r"\1", words)
    found = _OPENS_EXCEPTIONS.match(words)
    paths = only_paths(words[found.end() :]) if found else []
    return [path for path in paths if has_shape(path) or f"`{path}`" in words]


def opens_exceptions(prose: str) -> bool:
    """Say whether the prose is only words such as "Except:", so that paths follow it."""
    return bool(_OPENS_EXCEPTIONS.fullmatch(_STRESS.sub(r"\1", prose).rstrip(":*_) ")))


def may_reverse(prose: str, *, in_a_ban: bool) -> bool:
    """Say whether paths under this prose might mean the opposite of their label.

    Two negatives cancel out, as in "No exceptions:" and "Do not leave these folders:".
    """
    prose = _STRESS.sub(r"\1", prose).lower()
    if in_a_ban:
        prose = re.sub(rf"{_NEGATION}(?: \w+){{0,3}} (?:allowed|fine|exceptions?)\b", "", prose)
        return bool(re.search(r"\b(?:except\w*|allowed|fine)\b", prose))
    cancelled = rf"{_NEGATION}(?: \w+){{0,3}} (?:but|except|outside|beyond|other than)\b"
    if re.search(rf"\bonly these:|{_NEGATION} (?:leave|stray)|{cancelled}", prose):
        return False
    return bool(
        re.search(r"\b(?:avoid|not|never|don.t)\b|\bbut(?: \w+)?:", prose)
        or _RULES_OUT.search(prose)
    )


def named_paths(prose: str) -> list[str]:
    """Return what is surely a path in the prose."""
    return [path for path, _, _ in _mentions(prose)]


def maybe_excepted(words: str, *, only_bans: bool) -> Iterator[str]:
    """Yield each path in a clause that rules something out, unless that is a part of a file.

    With `only_bans`, it takes words such as "do not touch", and "except" is not enough.
    """
    for path, before, after in _mentions(words):
        is_ruled_out = re.search(f"(?i){_BAN}" if only_bans else _RULES_OUT, before + path + after)
        is_a_part = is_file(path) and before.endswith((" in ", " of ", " from "))
        if is_ruled_out and not (is_a_part or "outside" in before or after[:2] in ("'s", "’s")):
            yield path


def maybe_forbidden(words: str) -> Iterator[str]:
    """Yield each path in the words after a ban, but for those that are plainly a remark.

    A remark points elsewhere, as "see `docs/`" does, or is set off by a dash or in brackets and
    has no word such as "also".
    """
    is_set_off = _SETS_OFF.match(words)
    for path, before, after in _mentions(words):
        clause = f"{before} {after}"
        points = _POINTS_AHEAD.search(before) or _POINTS_BACK.search(after)
        adds = _ADDS.search(clause) or ("/" in path and not re.search(r"\w", clause))
        if _RULES_OUT.search(clause) or (not points and (adds or not is_set_off)):
            yield path


def _mentions(words: str) -> Iterator[tuple[str, str, str]]:
    """Yield each path in the words, with what is near it in its clause, before and after."""
    for clause in _CLAUSE_BREAK.split(_STRESS.sub(r"\1", words)):
        for found in _MENTION.finditer(clause):
            for path in filter(has_shape, leading_paths(found[0])):
                if found[0][0] == "`" or path.endswith(("/", "*")) or is_file(path):
                    before = clause[max(0, found.start() - _NEARBY) : found.start()]
                    yield path, before, clause[found.end() : found.end() + _NEARBY]


def _starts_a_list(following: Sequence[Piece], lines_read: Container[int]) -> bool:
    """Say whether these lines start a list of paths that was not read, after any lead-in."""
    for piece in following:
        if piece.kind != "text" or not piece.text.endswith(":"):
            is_listed = piece.kind == "item" or only_paths(piece.text)
            return (
                bool(is_listed) and piece.line not in lines_read and _starts_with_path(piece.text)
            )
    return False


def _starts_with_path(text: str) -> bool:
    return any(map(has_shape, leading_paths(text)))


def _cure(found: re.Match[str]) -> str:
    return TO_FORBID if found["forbids"] else _TO_ALLOW
