"""What a manifest declares, and the helpers that readers share.

A reader is a function from a file's text to `Entries`. It raises on a file that it cannot read.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple


class Entry(NamedTuple):
    """One thing that a manifest declares. Its `kind` says what.

    `name`: a package that is fetched by name. `source`: an address for a package, or an index.
    `path`: a folder or file for a package. `member`: a workspace's pattern. `own`: what the
    manifest itself defines. `code`: a statement of a program that may do anything.
    """

    kind: Literal["name", "source", "path", "member", "own", "code"]
    name: str
    where: str = ""
    version: str = ""
    pinned: str = ""  # a Go module's version
    needed_by: Literal["project", "dependency"] = "project"


Entries = Iterator[Entry]


def index(address: str) -> Entry:
    """Return the entry for the address of a package index or registry."""
    return Entry("source", "", address.strip().rstrip("/"))


def leaves(value: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield each innermost value of nested dicts and lists, with the keys that lead to it."""
    if value and isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(inner, (*keys, str(key)))
    elif value and isinstance(value, list):
        for inner in value:
            yield from leaves(inner, keys)
    else:
        yield keys, value


def indexes(settings: Any, key_pattern: str) -> Entries:
    """Yield an index entry for each text value whose dotted key ends with the pattern."""
    for keys, value in leaves(settings):
        if isinstance(value, str) and re.search(rf"(?:^|\.)(?:{key_pattern})$", ".".join(keys)):
            yield index(value)


def names_an_index(key: str, value: str) -> bool:
    """Say whether a build property looks like the address of a package index.

    Another file of the build may take its index from that property.
    """
    about = r"(?i)repo(?!rt|sitoryurl$)|mirror|registry|nexus|artifactory|feed|maven.?url"
    return "://" in value and bool(re.search(about, key))


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def members(patterns: Iterable[str]) -> Entries:
    return (Entry("member", "", pattern) for pattern in patterns)


def with_sources(names: list[Entry], sources: list[Entry]) -> Entries:
    """Yield the packages and the sources, leaving out each name that has a source of its own.

    Such a package is not fetched by name.
    """
    redirected = {source.name for source in sources}
    yield from (name for name in names if name.kind != "name" or name.name not in redirected)
    # One that the manifest does not ask for is someone else's, even from a folder of ours.
    wanted = {name.name for name in names}
    yield from (one if one.name in wanted else one._replace(kind="source") for one in sources)


def unversioned(address: str) -> str:
    """Return an address less the version in an archive's file name, or less a final `.git`.

    What remains says whose code it is.
    """
    folder, slash, file = address.rpartition("/")
    if folder.count("/") > 1 and file.endswith((".tgz", ".tar.gz", ".zip", ".whl")):
        return folder + slash + re.sub(r"\d++(\.\d++)+|[0-9a-f]{40}", "*", file)
    return address.removesuffix(".git")


def table_package(name: str, spec: Any) -> Entry:
    """Return the entry for a package as uv, Poetry, Pipenv and Cargo write one."""
    if isinstance(spec, dict):
        for key in ("git", "url", "file", "path", "index", "source", "registry", "registry-index"):
            if key in spec:
                kind: Literal["path", "source"] = "path" if key == "path" else "source"
                return Entry(kind, name, unversioned(spec[key]))
    return Entry("name", name)
