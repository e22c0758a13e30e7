"""Find paths that are ruled in or out in words too loose to enforce, so that each is named."""

import re
from collections.abc import Iterator, Sequence

from scopegate.core.stated import UnreadScope
from scopegate.inputs.markdown import Piece
from scopegate.inputs.path_items import has_shape, leading_paths

_ALLOWING = r"(?:in[ -])?scope|allowed(?: changes)?|files in scope"
_FORBIDDING = r"out[ -]of[ -]scope|off[ -]limits|forbidden|not allowed|do not edit|don['’]t edit"
_LABEL = re.compile(
    rf"(?i)[^\w`]{{0,20}}(?P<name>(?P<forbids>{_FORBIDDING})|{_ALLOWING})"
    r"(?:[\s*_]{0,5}[:：][*_]{0,2}(?P<rest>.*)|[\s*_]*)"
)
_VERB = r"(?:touch|modify|change|edit)"
_SENTENCE = re.compile(
    rf"(?i)\b(?:(?P<forbids>do not|don['’]t|never|must not) {_VERB}|only {_VERB}|{_VERB} only)"
    r":? (?:(?:anything|files) (?:in|under) )?"
)
MAY_BE_NEAR = re.compile(rf"(?i){_ALLOWING}|{_FORBIDDING}|{_VERB}")


def near_scopes(texts: Sequence[Piece]) -> Iterator[UnreadScope]:
    """Each label of another name that has paths, and each sentence such as "Only touch `a/`"."""
    for place, piece in enumerate(texts):
        label = _LABEL.fullmatch(piece.text)
        sentence = _SENTENCE.search(piece.text)
        if label:
            first = (label["rest"] or "").strip()
            if not first and place + 1 < len(texts):
                first = texts[place + 1].text
            if _starts_with_path(first):
                cause = f"`{label['name'].capitalize()}` is not a label that scopegate reads"
                yield UnreadScope(piece.line, cause, _cure(label))
        elif sentence and _starts_with_path(piece.text[sentence.end() :]):
            yield UnreadScope(piece.line, "its paths are in a sentence", _cure(sentence))


def holds_path(prose: str) -> bool:
    """Whether a word of it is surely a path: in code, or with a slash at its end, or a wildcard."""
    words = re.findall(r"`[^`]+`|(?<!\S)[\w./-]+/\**(?![^\s,.;])", prose)
    return any(map(_starts_with_path, words))


def _starts_with_path(text: str) -> bool:
    return any(map(has_shape, leading_paths(text)))


def _cure(found: re.Match[str]) -> str:
    label = "Do not touch" if found["forbids"] else "Allowed paths"
    return f"To enforce it, list the paths under `### {label}`."
