"""Counts the comments and attributes that a change adds to silence a linter or a coverage tool."""

import re
from collections import Counter
from collections.abc import Iterable

from scopegate.content.alignment import surplus_lines
from scopegate.content.regenerated import generated_attributes, looks_generated
from scopegate.core.change import ABSENT, Change
from scopegate.core.content import Content, Counts
from scopegate.core.kinds import kind_of

_SLASH = r"(?://|/\*|<!--)[ \t*]*"

# Each directive: a word that it holds, and its pattern. Most files hold none of the words, so
# most checks compile no pattern.
_DIRECTIVES = {
    "noqa": ("noqa", r"#(?: ?\w+:)? ?(?i:noqa)\b"),
    "type: ignore": ("ignore", r"# ?type: ?ignore\b"),
    "pyright: ignore": ("pyright", r"# ?pyright: ?ignore\b"),
    "pylint: disable": ("pylint", r"# ?pylint: ?disable\b"),
    "nosec": ("nosec", r"# ?nosec\b"),
    "pragma: no cover": ("pragma", r"# ?pragma:? ?no ?(?:cover|branch)\b"),
    "@ts-ignore": ("@ts-", rf"{_SLASH}@ts-ignore\b"),
    "@ts-expect-error": ("@ts-", rf"{_SLASH}@ts-expect-error\b"),
    "@ts-nocheck": ("@ts-", rf"{_SLASH}@ts-nocheck\b"),
    "eslint-disable": ("lint-disable", rf"{_SLASH}eslint-disable\b"),
    "oxlint-disable": ("lint-disable", rf"{_SLASH}oxlint-disable\b"),
    "biome-ignore": ("biome-ignore", rf"{_SLASH}biome-ignore\b"),
    "istanbul ignore": ("istanbul", rf"{_SLASH}istanbul ignore\b"),
    "c8 ignore": ("8 ignore", rf"{_SLASH}[cv]8 ignore (?!stop)"),
    "nolint": ("nolint", r"// ?nolint\b"),
    "lint:ignore": ("lint:", r"//lint:(?:file-)?ignore\b"),
    "#[allow]": ("allow(", r"#!?\[allow\("),
    "#[expect]": ("[expect(", r"#!?\[expect\("),
    "@SuppressWarnings": ("@Suppress", r"@SuppressWarnings\b"),
    "@Suppress": ("@Suppress", r"@Suppress\("),
    "#pragma warning disable": ("#pragma", r"#pragma\s+warning\s+disable\b"),
    "SuppressMessage": ("SuppressMessage", r"SuppressMessage\("),
    "ExcludeFromCodeCoverage": ("ExcludeFromCode", r"[\[,.] ?ExcludeFromCodeCoverage\b"),
    "NOSONAR": ("NOSONAR", r"(?://|#) ?NOSONAR\b"),
    "NOLINT": ("NOLINT", rf"{_SLASH}NOLINT(?!END)"),
    "rubocop:disable": ("rubocop:", r"# ?rubocop:disable\b"),
    "shellcheck disable": ("shellcheck", r"# ?shellcheck disable\b"),
}


def detect(content: Content) -> Iterable[Counts]:
    """Count each directive over the whole change, so that moving one adds nothing."""
    files = [change for change in content.changes if _is_source(change)]
    net = _net(content, [change for change in files if change.new_mode != ABSENT])
    if +net:
        net.update(_net(content, [change for change in files if change.new_mode == ABSENT]))
    grown = sorted((+net).items(), key=lambda item: (-item[1], item[0]))
    yield Counts(suppressions=tuple(grown))


def _is_source(change: Change) -> bool:
    if change.old_id == change.new_id or change.path.endswith((".md", ".txt", ".snap", ".json")):
        return False
    return kind_of(change.path) not in ("generated", "docs", "assets")


def _net(content: Content, changes: list[Change]) -> Counter[str]:
    net: Counter[str] = Counter()
    attributes = generated_attributes(content)
    for change, texts in content.texts(changes):
        before, after = texts.before.split("\n"), texts.after.split("\n")
        added, removed = map(_count, surplus_lines(after, before))
        if added == removed or looks_generated(change.path, texts.after or texts.before):
            continue
        if not attributes.ignores(change.path):
            net.update(added)
            net.subtract(removed)
    return net


def _count(lines: Counter[str]) -> dict[str, int]:
    text = "\n".join(lines.elements())
    lowered = text.lower()
    # After a quote, it is text about a directive.
    return {
        name: len(re.findall(rf"(?<![\"'`]){pattern}", text))
        for name, (word, pattern) in _DIRECTIVES.items()
        if word.lower() in lowered
    }
