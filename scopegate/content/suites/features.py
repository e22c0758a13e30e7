"""Tells which removed tests went with the code that they tested."""

import re
from collections.abc import Iterable

from scopegate.content.suites.pairing import PlacedTest, name_parts

_WORD = re.compile(r"[A-Za-z_$][\w$]*+")
_IMPORT = re.compile(r"(?m)^[ \t]*+(?:import|from|use|using|\} from)\b.*|\brequire\(.*")
# Only what another file could call: no local variable or parameter.
_DEFINITION = re.compile(
    r"""(?mx)
    ^[ \t]*+(?:(?:export|default|async|abstract|unsafe|const|pub(?:\(\w++\))?)[ ])*
        (?:def|class|function\*?|fn|struct|enum|trait|interface|type|func(?:[ ]\([^)\n]*+\))?)
        [ ]++([\w$]++)
    | ^(?:export[ ]|pub[ ])?(?:const|let|var|static)[ ]++([\w$]++)
    | ^([A-Z_][A-Z0-9_]*+)[ ]*+[:=]
    | ^[ \t]*+(?:public|internal|protected|private)[ ][^=;(){\n]{0,200}?
        \b(\w++)(?:<[^>\n]{0,80}>)?[ ]*+(?:[({:]|=>|extends|implements|$)
    """
)


class RemovedCode:
    """The names that a change takes out of the source, and that nothing in it still mentions."""

    def __init__(self) -> None:
        self._homes: dict[
            str, set[str]
        ] = {}  # for each name, the subjects of the files that had it
        self._deleted: dict[str, set[str]] = {}  # the names in each deleted file, by its subject
        self._surviving: set[str] = set()

    def add_source(self, path: str, before: str, is_deleted: bool) -> None:
        subject = _subject(path)
        names = {match[match.lastindex or 0] for match in _DEFINITION.finditer(before)}
        if is_deleted and names:
            names.add(path.rpartition("/")[2].partition(".")[0])
            self._deleted.setdefault(subject, set()).update(names)
        for name in names:
            self._homes.setdefault(name, set()).add(subject)

    def add_survivor(self, after: str) -> None:
        self._surviving.update(_WORD.findall(after))

    def tested_by(self, tests: Iterable[PlacedTest], path: str, before: str) -> set[PlacedTest]:
        """Return those of one file's removed tests that use a name which is gone.

        A name of one word, such as `run`, might be anybody's. It counts only if the test's file
        imports the file that defined it, or is named after it.
        """
        related = {_subject(path)}
        for line in _IMPORT.findall(before):
            related.update(_subject(word) for word in re.findall(r"[\w-]+", line))
        return {test for test in tests if self._uses_what_is_gone(test, related)}

    def _uses_what_is_gone(self, test: PlacedTest, related: set[str]) -> bool:
        for name in test.words:
            if name not in self._homes or name in self._surviving:
                continue
            if len(name_parts(name)) > 1 or not related.isdisjoint(self._homes[name]):
                return True
        return False

    def had_namesake(self, path: str, before: str) -> bool:
        """Whether the change deletes the file that a test file is named after, and that it uses."""
        names = self._deleted.get(_subject(path), set()) - self._surviving
        return not names.isdisjoint(_WORD.findall(before))


def _subject(path: str) -> str:
    """Return what a file is about: `tests/test_http_client.py` and `HttpClient.java` agree."""
    *folders, name = path.split("/")
    stem = name.partition(".")[0]
    if folders and stem in ("__init__", "index", "mod"):
        stem = folders[-1]
    return "".join(part for part in name_parts(stem) if part not in ("test", "tests", "spec"))
