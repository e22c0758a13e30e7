"""Tells which removed tests went with the code that they tested."""

import re
from collections.abc import Sequence
from posixpath import dirname

from scopegate.content.suites.pairing import PlacedTest, name_parts

_WORD = re.compile(r"[A-Za-z_$][\w$]*+")
_IMPORT = re.compile(r"(?m)^[ \t]*+(?:import|from|use|using|\} from)\b.*|\brequire\(.*")
# Only what another file could call: no local variable or parameter.
_DEFINITION = r"""(?mx)
    ^[ \t]*+(?:(?:export|default|async|abstract|unsafe|const|pub(?:\(\w++\))?)[ ])*
        (?:def|class|function\*?|fn|struct|enum|trait|interface|type|func(?:[ ]\([^)\n]*+\))?)
        [ ]++([\w$]++)
    | ^(?:export[ ]|pub[ ])?(?:const|let|var|static)[ ]++([\w$]++)
    | ^([A-Z_][A-Z0-9_]*+)[ ]*+[:=]
    | ^[ \t]*+(?:public|internal|protected|private)[ ][^=;(){\n]{0,200}?
        \b(\w++)(?:<[^>\n]{0,80}>)?[ ]*+(?:[({:]|=>|extends|implements|$)
    """
_OPENING = re.compile(r"[^\n]{0,200}+\s*+[^\n]{0,200}+")


class RemovedCode:
    """The names that a change takes out of the source, and that nothing in it still mentions."""

    def __init__(self) -> None:
        self._homes: dict[str, set[str]] = {}  # for each name, the files that defined it
        self._deleted: dict[str, set[str]] = {}  # the names in each deleted file, by its subject
        self._surviving: set[str] = set()

    def add_source(self, path: str, before: str, after: str) -> None:
        old, new = _definitions(before), _definitions(after)
        new_openings = {opening for name, opening in new.items() if name not in old}
        # One that starts as it did, under a new name, was only renamed.
        names = {name for name, opening in old.items() if opening not in new_openings}
        if names and not after:
            names.add(path.rpartition("/")[2].partition(".")[0])
            self._deleted.setdefault(_subject(path), set()).update(names)
        for name in names:
            self._homes.setdefault(name, set()).add(path)

    def add_survivor(self, after: str) -> None:
        self._surviving.update(_WORD.findall(after))

    def tested_by(self, tests: Sequence[PlacedTest], path: str, before: str) -> set[PlacedTest]:
        """Return those of one file's removed tests that use a name which is gone.

        A name of one word, such as `run`, might be anybody's. It counts only if the test's file
        is named after the file that defined it, or imports that file, or imports it from there.
        """
        related = {_subject(path)}
        for line in _IMPORT.findall(before):
            related.update(_subject(word) for word in re.findall(r"[\w-]+", line))
        used = {name for test in tests for name in test.words}
        gone = {name for name in used if self._is_gone(name, related)}
        return {test for test in tests if not gone.isdisjoint(test.words)}

    def _is_gone(self, name: str, related: set[str]) -> bool:
        if name not in self._homes or name in self._surviving:
            return False
        if len(name_parts(name)) > 1:
            return True
        return any(
            _subject(home) in related or {_subject(name), _subject(dirname(home))} <= related
            for home in self._homes[name]
        )

    def had_namesake(self, path: str, before: str) -> bool:
        """Whether the change deletes the file that a test file is named after, and that it uses."""
        names = self._deleted.get(_subject(path), set()) - self._surviving
        return not names.isdisjoint(_WORD.findall(before))


def _definitions(text: str) -> dict[str, str]:
    """Return each name that a text defines, with what follows it up to the end of the next line."""
    found = {}
    for match in re.finditer(_DEFINITION, text):
        group = match.lastindex or 0
        opening = _OPENING.match(text, match.end(group))
        found[match[group]] = opening[0] if opening else ""
    return found


def _subject(path: str) -> str:
    """Return what a file is about: `tests/test_http_client.py` and `HttpClient.java` agree."""
    *folders, name = path.split("/")
    stem = name.partition(".")[0]
    if folders and stem in ("__init__", "index", "mod"):
        stem = folders[-1]
    return "".join(part for part in name_parts(stem) if part not in ("test", "tests", "spec"))
