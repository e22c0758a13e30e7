"""Find paths that are ruled in or out in words too loose to enforce, so the report names them."""

import re
from collections.abc import Container, Iterator, Sequence

from scopegate.core.stated import UnreadScope
from scopegate.inputs.markdown import Piece
from scopegate.inputs.path_items import has_shape, leading_paths

_PLACES = r"files?|paths?|folders?|director(?:y|ies)"
# Words that add nothing to a label, as in "Do not touch these files".
FILLER = rf"(?:\s+(?:these|the|following|any|of|and|or|{_PLACES})\b){{0,6}}"
_ALLOWING = r"(?:in[ -])?scope|allowed(?: changes)?|files in scope"
_FORBIDDING = r"out[ -]of[ -]scope|off[ -]limits|forbidden|not allowed|read[ -]only"
_LABEL = re.compile(
    rf"(?i)[^\w`]{{0,20}}(?P<name>(?P<forbids>{_FORBIDDING})|{_ALLOWING}){FILLER}"
    r"(?:[\s*_]{0,5}[:：][*_]{0,2}(?P<rest>.*)|[\s*_]*)"
)
_VERB = r"(?:touch|modify|change|edit)"
_SENTENCE = re.compile(
    rf"(?i)\b(?:(?P<forbids>do not|don['’]t|never|must not) {_VERB}|only {_VERB}|{_VERB} only)"
    rf"{FILLER}(?: anything)?(?: in| under)?\b:? ?"
)
_RULED_OUT = re.compile(
    rf"(?i)\S++\s[\s(:—–-]*+(?:is |are )?"
    rf"(?P<forbids>{_FORBIDDING}|(?:do not|don['’]t|never) {_VERB}(?: it| this)?)\W*"
)
_STRESS = re.compile(r"(?<![\w/*.])[*_]{1,2}([A-Za-z][A-Za-z' ’]*)[*_]{1,2}(?![\w/*])")
MAY_BE_NEAR = re.compile(rf"(?i){_ALLOWING}|{_FORBIDDING}|{_VERB}")


def near_scopes(texts: Sequence[Piece], lines_read: Container[int]) -> Iterator[UnreadScope]:
    """Yield each unsupported label that has paths, and each sentence that allows or bans a path."""
    for place, piece in enumerate(texts):
        text = _STRESS.sub(r"\1", piece.text)
        below = ""
        if place + 1 < len(texts) and texts[place + 1].line not in lines_read:
            below = texts[place + 1].text
        label = _LABEL.fullmatch(text)
        sentence = _SENTENCE.search(text) or _RULED_OUT.fullmatch(text)
        if label and _starts_with_path((label["rest"] or "").strip() or below):
            cause = f"`{label['name'].capitalize()}` is not a label that scopegate reads"
            yield UnreadScope(piece.line, cause, _cure(label))
        elif sentence and not label:
            rest = text[sentence.end() :]
            leads_to_a_list = "." not in rest and (piece.kind == "heading" or ":" in text[-3:])
            paths = below if leads_to_a_list and not _starts_with_path(rest) else rest
            if is_ruled_out(text) or _starts_with_path(paths):
                yield UnreadScope(piece.line, "its paths are in a sentence", _cure(sentence))


def is_ruled_out(text: str) -> bool:
    """Say whether the text is a path and then only a refusal, as in "`billing/` is off limits"."""
    return bool(_RULED_OUT.fullmatch(text)) and _starts_with_path(text)


def holds_path(prose: str) -> bool:
    """Say whether the prose surely has a path: in backticks, or ending in `/`, `/*` or `/**`."""
    words = re.findall(r"`[^`]+`|(?<!\S)[\w./-]+/\**(?![^\s,.;])", prose)
    return any(map(_starts_with_path, words))


def _starts_with_path(text: str) -> bool:
    return any(map(has_shape, leading_paths(text)))


def _cure(found: re.Match[str]) -> str:
    label = "Do not touch" if found["forbids"] else "Allowed paths"
    return f"To enforce it, list the paths under `### {label}`."
