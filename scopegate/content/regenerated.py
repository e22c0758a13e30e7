"""Finds generated files that changed for no reason that the change shows: `generated_churn`."""

import posixpath
import re
from collections.abc import Iterable
from itertools import pairwise

from scopegate.content.alignment import first_difference
from scopegate.content.dependency_files import UPGRADE_TOPIC, dependency_kind
from scopegate.content.detect import is_edited
from scopegate.content.ignore_rules import IgnoreRules
from scopegate.core.change import Change
from scopegate.core.content import Content, Sign, Texts
from scopegate.core.kinds import is_lock_file, kind_of

_HEADER_LENGTH = 600
_MIN_SHARE = 0.1  # of a file's new and lost names, that the rest of the change must mention

_HEADER = (
    r"(?im)^[ \t]*+(?://|\#|/?\*|<!--|--|;)[^\w\n]*+"
    r"(?:this (?:\w+ ){0,2}(?:is|was|has been) |code )?(?:an? )?"
    r"(?:auto(?:matically)?[- ]?generated|generated (?:by|from|with|code|file)|(?<=@)generated)\b"
)
_TOOL_OUTPUT = (
    r"\.(?:xlf|xliff|pot?|snap|d\.[cm]?ts)$|\.verified\.\w+$"
    r"|(?:^|/)(?:recordings|cassettes|\.template\.config/localize)/"
)
_ATTRIBUTE = r"(?m)^[ \t]*+([^\s#]\S*+)[ \t].*?([-!]?)linguist-generated(=false)?"
_TOPIC = (
    r"\b(?:re-?gen\w*|generated|generators?|codegen|snapshots?|recordings?|translat\w+"
    r"|locali[sz]\w+|i18n|l10n|typings|type (?:definitions|declarations)"
    rf"|release|v?\d+\.\d+\.\d+)\b|{UPGRADE_TOPIC}"
)


def detect(content: Content) -> Iterable[Sign]:
    """Name each generated file whose edit has nothing in common with the rest of the change."""
    # With a lock file, the generator or a bundled package may have moved.
    if len(content.changes) < 2 or any(is_lock_file(change.path) for change in content.changes):
        return
    edits = [c for c in content.changes if is_edited(c) and dependency_kind(c.path) is None]
    attributes = generated_attributes(content)
    generated = {
        change: texts
        for change, texts in content.texts(edits)
        if looks_generated(change.path, texts.before) or attributes.ignores(change.path)
    }
    others = [change for change in content.changes if change not in generated]
    if not generated or not others:
        return
    read = list(content.texts(others))
    # The source could be in a file that was not read.
    if len(read) < sum(not change.binary for change in others):
        return
    mentioned = _mentioned(read)
    stems = {_stem(path) for change in others for path in change.paths}
    file_names = {posixpath.basename(change.path) for change in others}
    for change, texts in generated.items():
        in_header = re.findall(r"[\w.-]*\w", texts.after[:_HEADER_LENGTH])
        if change.old_path or _stem(change.path) in stems or file_names.intersection(in_header):
            continue
        names = _names(texts.before) ^ _names(texts.after)
        shared = sum(not mentioned.isdisjoint(_spellings(name)) for name in names)
        if shared < _MIN_SHARE * len(names):
            why = "It looks generated, and the rest of the change doesn't mention what moved in it."
            lines = (first_difference(*texts),)
            yield Sign("generated_churn", change.path, why, (), lines, is_whole=True, topic=_TOPIC)


def looks_generated(path: str, text: str) -> bool:
    if kind_of(path) == "generated" or re.search(_TOOL_OUTPUT, path):
        return True
    return re.search(_HEADER, text[:_HEADER_LENGTH]) is not None


def generated_attributes(content: Content) -> IgnoreRules:
    """Return rules that ignore what the base's `.gitattributes` files call generated."""
    return IgnoreRules(lambda folder: _generated_patterns(content, folder))


def _generated_patterns(content: Content, folder: str) -> str:
    """Return what the base's attributes in a folder call generated, written as ignore rules."""
    text = content.base_text(posixpath.join(folder, ".gitattributes")) or ""
    rules = []
    for pattern, unset, false in re.findall(_ATTRIBUTE, text):
        rules.append(f"!{pattern}" if unset or false else pattern)
    return "\n".join(rules)


def _stem(path: str) -> str:
    """Return the part of a name that a source shares with its output: `api` of `api_pb2.py`."""
    stem = posixpath.basename(path).lower().lstrip(".").partition(".")[0]
    return re.sub(r"^mock_|[_-](?:pb2\w*|grpc|gen|generated|mock|string)$", "", stem)


def _names(text: str) -> set[str]:
    """Return a text's words and identifiers, but not its numbers and hashes."""
    words = set(re.findall(r"\w{4,}", text, re.ASCII))
    return {word for word in words if sum(map(str.isdigit, word)) < 3}


def _spellings(name: str) -> list[str]:
    """Return a name with no case or underscore, and so each two of its parts: `GetUserReply`."""
    parts = [part.lower() for part in re.findall(r"[A-Z]?[a-z\d]+|[A-Z]+(?![a-z])", name)]
    return ["".join(parts), *map("".join, pairwise(parts))]


def _mentioned(read: list[tuple[Change, Texts]]) -> set[str]:
    """Return the spellings of each name in these files' paths and changed lines."""
    lines: list[str] = []
    for change, texts in read:
        lines += change.paths
        lines += set(texts.before.split("\n")) ^ set(texts.after.split("\n"))
    return {spelling for name in _names("\n".join(lines)) for spelling in _spellings(name)}
