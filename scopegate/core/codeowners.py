"""Read a CODEOWNERS file as GitHub does."""

import re
from collections.abc import Container
from typing import NamedTuple

from scopegate.core.path_set import PathSet, Pattern, Segment

MOST_BYTES = 3_000_000  # GitHub does not load a larger file

_WORD = re.compile(r"(?:\\.|[^\s\\])+")
_OWNER = re.compile(r"@[\w-]+(/[\w.-]+)?|[^@\s]+@[^@\s]+", re.ASCII)
# What .gitignore has and CODEOWNERS lacks. An escaped bracket is a plain one.
_UNSUPPORTED = re.compile(r"^!|^\\#|(?<!\\)\[|\*\*\*")
_PIECE = re.compile(r"\\.|\*+|.")


class OwnerRule(NamedTuple):
    """One line of a CODEOWNERS file."""

    paths: PathSet
    owners: tuple[str, ...]  # as written: `@user`, `@org/team` or an address


class CodeOwners(NamedTuple):
    """The valid lines of a CODEOWNERS file, in order."""

    rules: tuple[OwnerRule, ...] = ()

    def of(self, path: str) -> tuple[str, ...]:
        """Return the owners on the last line that matches. That line may name none."""
        return next((rule.owners for rule in reversed(self.rules) if rule.paths.match(path)), ())


def read_code_owners(text: str, rejected: Container[int] = ()) -> CodeOwners:
    """Read a CODEOWNERS file, skipping invalid lines and the line numbers in `rejected`."""
    rules = []
    for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        words = _WORD.findall(re.sub(r"(^|\s)#.*", "", line))
        if not words or number in rejected:
            continue
        pattern, *owners = words
        if not _UNSUPPORTED.search(pattern) and all(map(_OWNER.fullmatch, owners)):
            paths = PathSet([_pattern(pattern, number)], [], restricts=False)
            rules.append(OwnerRule(paths, tuple(owners)))
    return CodeOwners(tuple(rules))


def _pattern(text: str, line: int) -> Pattern:
    names = text.strip("/").split("/")
    is_folder = text.endswith("/")
    if len(names) == 1 and not text.startswith("/"):
        names.insert(0, "**")
    # Unlike in .gitignore, `docs/*` stops at the folder's own files.
    covers_contents = not text.endswith("/*")
    if names[-1] == "**":
        names[-1] = "*"
    segments = tuple(map(_segment, names))
    return Pattern(text, line, segments, not is_folder, covers_contents)


def _segment(name: str) -> Segment:
    if name == "**":
        return None
    literal, runs, is_wild = "", [""], False
    for piece in _PIECE.findall(name):
        if piece.startswith("*"):
            runs.append("")
            is_wild = True
        elif piece == "?":
            runs[-1] += "."
            is_wild = True
        else:
            literal += piece[-1]
            runs[-1] += re.escape(piece[-1])
    if not is_wild:
        return literal
    # Each run between two stars takes its first place for good, so that nothing backtracks.
    middle = "".join(f"(?>.*?{run})" for run in runs[1:-1])
    last = f".*{runs[-1]}" if len(runs) > 1 else ""
    return "", "", runs[0] + middle + last
