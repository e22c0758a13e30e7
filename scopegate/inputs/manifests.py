"""Which dependencies a change adds, by name: a version bump is not a new dependency."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from scopegate.core import limits
from scopegate.core.change import ABSENT, REGULAR, Change

Read = Callable[[str, str], bytes]  # an object's content, from its id and path

_OTHER_MANIFESTS = re.compile(
    r"(?i)setup\.(py|cfg)|pipfile|environment\.ya?ml|pixi\.toml|gemfile|gems\.rb|.*\.gemspec"
    r"|composer\.json|pom\.xml|build\.gradle(\.kts)?|libs\.versions\.toml|build\.sbt|mix\.exs"
    r"|pubspec\.yaml|package\.swift|podfile|cartfile|.*\.(cs|fs|vb)proj|packages\.config"
    r"|directory\.packages\.props|conanfile\.(txt|py)|vcpkg\.json|deno\.jsonc?|bower\.json"
    r"|pnpm-workspace\.yaml|.*\.cabal|package\.yaml|deps\.edn|project\.clj|module\.bazel"
)
_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(f"{_KEY_PART}(?:{_KEY_PART}){{{limits.NESTING}}}")


def new_dependencies(changes: Iterable[Change], read: Read) -> dict[str, tuple[str, ...]]:
    """For each manifest, the names that it gains; none where it cannot be compared."""
    found: dict[str, tuple[str, ...]] = {}
    for change in changes:
        names = _reader(change.path)
        if names is None:
            other = any(_OTHER_MANIFESTS.fullmatch(p.rpartition("/")[2]) for p in change.paths)
            if other:
                found[change.path] = ()
        elif change.new_mode != ABSENT:
            had_names = change.old_mode != ABSENT and _reader(change.paths[0]) is names
            try:
                old = (
                    _names(names, read, change.old_mode, change.old_id, change)
                    if had_names
                    else set()
                )
                new = _names(names, read, change.new_mode, change.new_id, change)
            except (ValueError, TypeError, AttributeError, IndexError, RecursionError):
                found[change.path] = ()
            else:
                if new - old:
                    found[change.path] = tuple(sorted(new - old))
    return found


def _names(
    names: Callable[[str], Iterable[str]], read: Read, mode: str, object_id: str, change: Change
) -> set[str]:
    if mode not in REGULAR:
        raise ValueError("there is no content to compare")
    data = read(object_id, change.path)
    return set(names(data.decode(json.detect_encoding(data))))


def _reader(path: str) -> Callable[[str], Iterable[str]] | None:
    folder, _, name = path.lower().rpartition("/")
    about_requirements = "requirements" in name or folder.rpartition("/")[2] == "requirements"
    if about_requirements and name.endswith((".txt", ".in")):
        return _requirements
    return _BY_NAME.get(name)


def _package_json(text: str) -> Iterator[str]:
    manifest = json.loads(text)
    for kind in ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies"):
        for name, spec in (manifest.get(kind) or {}).items():
            yield _npm_source(name, spec) or name
    for holder in (manifest, manifest.get("pnpm") or {}):
        for kind in ("overrides", "resolutions"):
            yield from _npm_overrides(holder.get(kind) or {})


def _npm_source(name: str, spec: str) -> str | None:
    """An alias or an address brings other code under a name that is already there."""
    if not re.search("[:/]", spec) or spec.startswith(("workspace:", "catalog:", "$")):
        return None
    return f"{name} ({re.sub(r'(?<=[^:])@[^@/]*$|#.*', '', spec)})"


def _npm_overrides(table: dict[str, Any]) -> Iterator[str]:
    for name, spec in table.items():
        if isinstance(spec, dict):
            yield from _npm_overrides(spec)
        elif source := _npm_source(name, spec):
            yield source


def _python_name(requirement: str) -> str:
    """The normalised name; for an address or an option, the text less its version."""
    named = re.match(
        r"\s*([A-Za-z0-9][\w.-]*)\s*+(?:\[[^\]]*\])?\s*(?:$|[<>=!~;(]|--)", requirement
    )
    if named:
        return re.sub(r"[-_.]+", "-", named[1]).lower()
    return re.sub(r"@[\w.-]+(?=$|[#;\s])", "", requirement.strip())


def _requirements(text: str) -> Iterator[str]:
    for line in re.sub(r"\\\r?\n", " ", text).splitlines():
        requirement = re.sub(r"(^|\s)#.*", "", line).strip()
        included = re.fullmatch(r"-[rc] *([\w./-]+)", requirement)
        # A sibling requirements file is compared in its own right.
        if requirement and not (included and _reader(included[1]) is _requirements):
            yield _python_name(requirement)


def _toml(text: str) -> dict[str, Any]:
    # tomllib's time and memory grow with the square of a dotted key's length.
    if _DEEP_KEY.search(text):
        raise ValueError("a key is nested too deeply")
    return tomllib.loads(text)


def _pyproject(text: str) -> Iterator[str]:
    manifest = _toml(text)
    yield from _redirected(manifest.get("tool", {}).get("uv", {}).get("sources", {}))
    yield from map(_python_name, manifest.get("build-system", {}).get("requires", ()))
    for table in _dependency_tables(manifest):
        yield from _python_table(table)


def _python_table(table: Any) -> Iterator[str]:
    if isinstance(table, list):
        yield from (_python_name(item) for item in table if isinstance(item, str))
        return
    for name, value in table.items():
        # Groups map names to lists of requirements; Poetry maps packages to versions.
        if isinstance(value, list) and all(
            isinstance(v, str) or "include-group" in v for v in value
        ):
            yield from _python_table(value)
        elif name != "python":
            yield _with_source(_python_name(name), value)


def _dependency_tables(table: dict[str, Any]) -> Iterator[Any]:
    for key, value in table.items():
        if key.endswith(("dependencies", "dependency-groups")) and isinstance(value, list | dict):
            yield value
        elif isinstance(value, dict):
            yield from _dependency_tables(value)


def _with_source(name: str, spec: Any) -> str:
    source = spec.get("git") or spec.get("url") if isinstance(spec, dict) else None
    return f"{name} ({source})" if source else name


def _redirected(table: dict[str, Any]) -> Iterator[str]:
    for name, specs in table.items():
        sources = (_with_source(name, s) for s in (specs if isinstance(specs, list) else [specs]))
        yield from (source for source in sources if source != name)


def _cargo(text: str) -> Iterator[str]:
    manifest = _toml(text)
    for table in (*manifest.get("patch", {}).values(), manifest.get("replace", {})):
        yield from _redirected(table)
    for table in _dependency_tables(manifest):
        for name, spec in table.items():
            package = spec.get("package", name) if isinstance(spec, dict) else name
            yield _with_source(str(package), spec)


def _go_mod(text: str) -> Iterator[str]:
    block = None
    for line in text.splitlines():
        words = line.partition("//")[0].replace("(", " ( ").split()
        if words[1:] == ["("] or words == [")"]:
            block = None if words == [")"] else words[0]
        elif words:
            verb, *rest = [block, *words] if block else words
            if verb == "require":
                module, _version = rest
                yield re.sub(r"/v\d+$", "", module.strip('"'))
            elif verb == "replace":
                yield rest[rest.index("=>") + 1]
            elif not verb.isalpha():
                raise ValueError("not a directive")
    if block:
        raise ValueError("a block is left open")


_BY_NAME: dict[str, Callable[[str], Iterable[str]]] = {
    "package.json": _package_json,
    "pyproject.toml": _pyproject,
    "cargo.toml": _cargo,
    "go.mod": _go_mod,
}
