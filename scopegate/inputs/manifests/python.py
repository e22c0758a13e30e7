"""Read Python's TOML manifests: pyproject.toml, uv.toml, Pipfile and a script's own block."""

import re
from collections.abc import Iterator
from typing import Any

from scopegate.inputs.manifests.entries import (
    Entries,
    Entry,
    as_list,
    indexes,
    leaves,
    members,
    table_package,
    with_sources,
)
from scopegate.inputs.manifests.pip import normalised, requirement
from scopegate.inputs.toml_file import parse_toml

_PYTHON_INDEX = r"(extra-)?index-url|find-links|(index|source)\.url"

# Under `[tool]`, these install what they list. Another tool's table only holds its settings.
_INSTALLERS = (
    *("briefcase", "cibuildwheel", "conda-lock", "flet", "flit", "hatch", "pdm", "pixi", "poetry"),
    *("pyflow", "rye", "tox", "unidep", "uv"),
)


def uv_toml(text: str) -> Entries:
    return _pyproject_tables({"tool": {"uv": parse_toml(text)}})


def pipfile(text: str) -> Entries:
    manifest = parse_toml(text)
    yield from indexes(manifest, _PYTHON_INDEX)
    for key in manifest.keys() - {"source", "requires", "scripts", "pipenv"}:
        yield from _python_table(manifest[key])


def pyproject(text: str) -> Entries:
    return _pyproject_tables(parse_toml(text))


def inline_script(text: str) -> Entries:
    """Read the dependencies that a script declares in a `# /// script` comment (PEP 723)."""
    for comment in re.findall(r"(?m)^# /// script[ \t]*+\n((?>#.*\n?)*+)", text):
        lines = [line[1:].removeprefix(" ").rstrip() for line in comment.split("\n")]
        if "///" not in lines:  # installers pass over a block that never ends
            continue
        # An end inside a string leaves that string open, so the file cannot be compared.
        end = lines.index("///")
        for entry in _pyproject_tables(parse_toml("\n".join(lines[:end]))):
            yield entry._replace(version="registry")  # a script belongs to no workspace


def _pyproject_tables(manifest: dict[str, Any]) -> Entries:
    tools = manifest.get("tool", {})
    uv = tools.get("uv", {})
    names = [*map(requirement, manifest.get("build-system", {}).get("requires", ()))]
    installers = {name: tools[name] for name in _INSTALLERS if name in tools}
    # uv's table of this name holds each group's settings, and no packages.
    installers["uv"] = {key: value for key, value in uv.items() if key != "dependency-groups"}
    for _, table in _dependency_tables(tools.get("setuptools", {})):
        names += (Entry("path", "-r", file) for _, file in leaves(table) if file)
    for key, table in _dependency_tables(manifest | {"tool": installers}):
        only_versions = key.endswith(("constraint-dependencies", "override-dependencies"))
        names += (e for e in _python_table(table) if not (only_versions and e.kind == "name"))
    names += _python_table(tools.get("poetry", {}).get("requires-plugins", {}))
    own = {normalised(manifest.get("project", {}).get("name", ""))}
    sources = []
    for name, specs in uv.get("sources", {}).items():
        for spec in as_list(specs):
            if spec.get("workspace"):
                own.add(normalised(name))
            elif (source := table_package(normalised(name), spec)).where:
                sources.append(source)
    names = [entry for entry in names if entry.kind != "name" or entry.name not in own]
    yield from with_sources(names, sources)
    yield Entry("own", normalised(manifest.get("project", {}).get("name", "")))
    yield from members(uv.get("workspace", {}).get("members", ()))
    yield from indexes(tools, _PYTHON_INDEX + r"|(PIP|UV)_\w*(INDEX|INDEX_URL|FIND_LINKS)")


def _python_table(table: Any) -> Entries:
    if isinstance(table, list):
        yield from (requirement(item) for item in table if isinstance(item, str))
        return
    for name, value in table.items():
        # Groups map names to lists of requirements; Poetry maps packages to versions.
        if isinstance(value, list) and all(
            isinstance(v, str) or "include-group" in v for v in value
        ):
            yield from _python_table(value)
        elif name != "python":
            yield from (table_package(normalised(name), spec) for spec in as_list(value or "*"))


def _dependency_tables(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if key.endswith(("dependencies", "dependency-groups")) and isinstance(value, list | dict):
            yield key, value
        elif isinstance(value, dict):
            yield from _dependency_tables(value)
