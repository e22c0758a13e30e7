"""What the manifests that are data declare. A reader raises on a file that it cannot read."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from configparser import ConfigParser
from typing import Any, Literal, NamedTuple
from xml.etree import ElementTree

import yaml

from scopegate.core import limits


class Entry(NamedTuple):
    """`name`: a package, or an index. `source`: an address for the package. `path`: a folder or
    file for it. `member`: a workspace's pattern. `own`: what the manifest itself defines.
    `code`: a statement of a program that may do anything."""

    kind: Literal["name", "source", "path", "member", "own", "code"]
    name: str
    where: str = ""
    version: str = ""
    pinned: str = ""  # a Go module's version
    needed_by: Literal["project", "dependency"] = "project"


Entries = Iterator[Entry]
_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?>[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(f"{_KEY_PART}(?:{_KEY_PART}){{{limits.NESTING}}}")


def index(address: str) -> Entry:
    return Entry("source", "", address.strip().rstrip("/"))


def parse_toml(text: str) -> dict[str, Any]:
    # tomllib's time and memory grow with the square of a dotted key's length.
    if _DEEP_KEY.search(text):
        raise ValueError("a key is nested too deeply")
    return tomllib.loads(text)


def check_yaml_depth(text: str) -> None:
    """Refuse nesting that would overflow the stack of the C parser."""
    depth = 0
    for event in yaml.parse(text, Loader=yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.NESTING:
            raise ValueError("it is nested too deeply")


def _yaml(text: str) -> Any:
    check_yaml_depth(text)
    loaded = yaml.load(text, Loader=yaml.CSafeLoader) or {}
    if any(count > limits.CONTRACT_BYTES for count, _ in enumerate(leaves(loaded))):
        raise ValueError("its aliases expand too far")
    return loaded


def _xml(text: str) -> ElementTree.Element:
    if "<!ENTITY" in text:
        raise ValueError("entities are not expanded")
    root = ElementTree.fromstring(text.lstrip())
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
        element.attrib = {key.lower(): value for key, value in element.items()}
        element.text = (element.text or "").strip()
    return root


def leaves(value: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if value and isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(inner, (*keys, str(key)))
    elif value and isinstance(value, list):
        for inner in value:
            yield from leaves(inner, keys)
    else:
        yield keys, value


def _indexes(settings: Any, key_pattern: str) -> Entries:
    """The text values whose dotted key ends with the pattern."""
    for keys, value in leaves(settings):
        if isinstance(value, str) and re.search(rf"(?:^|\.)(?:{key_pattern})$", ".".join(keys)):
            yield index(value)


def _names_an_index(key: str, value: str) -> bool:
    """Another file of the build may take its index from this property."""
    about = r"(?i)repo(?!rt|sitoryurl$)|mirror|registry|nexus|artifactory|feed|maven.?url"
    return "://" in value and bool(re.search(about, key))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _members(patterns: Iterable[str]) -> Entries:
    return (Entry("member", "", pattern) for pattern in patterns)


def _with_sources(names: list[Entry], sources: list[Entry]) -> Entries:
    """A package that has a source of its own is not fetched by name."""
    redirected = {source.name for source in sources}
    yield from (name for name in names if name.kind != "name" or name.name not in redirected)
    # One that the manifest does not ask for is someone else's, even from a folder of ours.
    wanted = {name.name for name in names}
    yield from (one if one.name in wanted else one._replace(kind="source") for one in sources)


# JavaScript


def package_json(text: str) -> Entries:
    manifest = json.loads(text)
    yield Entry("own", str(manifest.get("name")), version=str(manifest.get("version")))
    yield from _npm_dependencies(manifest)
    workspaces = manifest.get("workspaces") or {}
    workspaces = {"packages": workspaces} if isinstance(workspaces, list) else workspaces
    yield from _members(workspaces.get("packages", ()))
    for holder in (manifest, workspaces, manifest.get("pnpm") or {}):
        yield from _npm_settings(holder)


def pnpm_workspace(text: str) -> Entries:
    settings = _yaml(text)
    # Unless pnpm is told to link members, a member's plain name means the registry's package.
    version = "" if settings.get("linkWorkspacePackages") else "registry"
    yield from (m._replace(version=version) for m in _members(settings.get("packages") or ()))
    yield from _npm_settings(settings)


def yarnrc_yml(text: str) -> Entries:
    settings = _yaml(text)
    yield from _npm_settings(settings)
    yield from _indexes(settings, r"npmRegistryServer|plugins(\.spec|\.path)?")


def bunfig(text: str) -> Entries:
    return _indexes(parse_toml(text), r"registry(\.url)?|scopes\.[^.]+(\.url)?")


def npmrc(text: str) -> Entries:
    setting = r"""(?im)^[ \t]*+["']?(?:--)?(@[^\s:]+:)?registry["']?[ \t=]++["']?([^\s"']+)"""
    for scope, address in re.findall(setting, text):
        yield index(address)._replace(name=scope.rstrip(":"))


def _npm_dependencies(holder: dict[str, Any]) -> Entries:
    for kind in ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies"):
        for name, spec in (holder.get(kind) or {}).items():
            yield from _npm_package(name, str(spec))


def _npm_settings(holder: dict[str, Any]) -> Entries:
    catalogs = (holder.get("catalogs") or {}).values()
    for catalog in (holder.get("catalog"), holder.get("configDependencies"), *catalogs):
        yield from _npm_dependencies({"dependencies": catalog})
    for extension in (holder.get("packageExtensions") or {}).values():
        yield from _npm_dependencies(extension)
    for kind in ("overrides", "resolutions"):
        for keys, spec in leaves(holder.get(kind) or {}):
            if isinstance(spec, str):
                # An override that only sets a version brings in no name.
                name = re.sub(r"(?<=[^/>])@[^/]*$", "", [key for key in keys if key != "."][-1])
                found = _npm_package(name, spec)
                yield from (e._replace(kind="source") for e in found if e.kind != "name")
    yield from _indexes({k: holder.get(k) for k in ("registry", "registries")}, "registr.*")


def _npm_package(name: str, spec: str) -> Entries:
    """An alias or an address brings other code under a name that is already there."""
    if local := re.fullmatch(r"(?:file:|link:|portal:|(?:workspace:)?(?=[./]|~/))(.*)", spec):
        yield Entry("path", name, local[1])
    elif spec.startswith(("catalog:", "$")) or not re.search(r"[:/]|\.(tgz|tar(\.gz)?)$", spec):
        yield Entry("name", name, version=spec.lstrip("^~>="))
    elif re.fullmatch(
        rf"(npm:|patch:){re.escape(name)}@(npm(:|%3A))?[^:/#%]*(#.*)?|npm:[~^]?\d[\d.]*", spec
    ):
        yield Entry("name", name, version=spec)
    elif spec.startswith(("npm:", "jsr:")):
        yield Entry("source", name, re.sub(r"(?<=[^:])@[^@/]*$|(?<=:)[~^]?\d[\d.]*$", "", spec))
    elif not spec.startswith("workspace:"):
        yield Entry("source", name, _unversioned(spec.partition("#")[0]))


def _unversioned(address: str) -> str:
    """An archive's address less the version in its file name. The rest says whose code it is."""
    folder, slash, file = address.rpartition("/")
    if folder.count("/") > 1 and file.endswith((".tgz", ".tar.gz", ".zip", ".whl")):
        return folder + slash + re.sub(r"\d++(\.\d++)+|[0-9a-f]{40}", "*", file)
    return address.removesuffix(".git")


# Python

_SETUP_LISTS = (
    r"(options|metadata):((install|setup).requires|tests.require|requires.dist)"
    r"|(options\.extras.require|extras):.*"
)
_PYTHON_INDEX = r"(extra-)?index-url|find-links|(index|source)\.url"

# Under `[tool]`, these install what they list. Another tool's table only holds its settings.
_INSTALLERS = (
    *("briefcase", "cibuildwheel", "conda-lock", "flet", "flit", "hatch", "pdm", "pixi", "poetry"),
    *("pyflow", "rye", "tox", "unidep", "uv"),
)


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _requirement(text: str) -> Entry:
    text = text.strip()
    named = re.match(r"([A-Za-z0-9][\w.-]*+)\s*+(?:\[[^\]]*\])?\s*+($|[<>=!~;(@]|--)", text)
    if named and named[2] != "@" and not named[1].endswith((".whl", ".zip", ".tar.gz")):
        return Entry("name", _normalised(named[1]))
    name = _normalised(named[1]) if named and named[2] == "@" else ""
    address = text[named.end() :].strip() if named and name else text
    if local := re.fullmatch(r"(?:(?:-e|--editable)[ =]*+)?(\.[^\s\[]*+)(\[.*\])?", address):
        return Entry("path", name, local[1])
    address = re.sub(r"(?<!\s)\s++--hash.*|#sha\d+=\w+", "", address)
    # The revision follows the path; an earlier `@` ends a user's name.
    address = re.sub(r"^([^:]*+://[^/\s]*+/[^@\s]*+)@[^#;\s]+", r"\1", address)
    return Entry("source", name, _unversioned(address))


def requirements(text: str) -> Entries:
    for line in text.replace("\\\n", " ").splitlines():
        line = re.sub(r"(^|\s)#.*", "", line).strip()
        option = re.fullmatch(r"(--[\w-]++|-\w)[ \t=]*+(.*)", line)
        if not option or option[1] in ("-e", "--editable"):
            yield from [_requirement(line)._replace(version="registry")] if line else ()
        elif option[1] in ("-r", "-c", "--requirement", "--constraint"):
            yield Entry("source" if ":" in option[2] else "path", "-r", option[2])
        elif option[1] in ("-i", "-f", "--index-url", "--extra-index-url", "--find-links"):
            yield index(option[2])
        elif not re.fullmatch(
            r"--(pre|prefer-binary|require-hashes|no-index|(no|only)-binary[ =]\S+)", line
        ):
            yield Entry("source", "", line)


def pip_conf(text: str) -> Entries:
    setting = r"(?im)^[ \t]*+(?:(?:extra[-_])?index[-_]url|find[-_]links)[ \t]*+[=:]"
    for value in re.findall(setting + r"(.*(?:\n++[ \t#;].*)*)", text):
        yield from map(index, re.sub(r"(?m)^[ \t]*+[#;].*", "", value).split())


def setup_cfg(text: str) -> Entries:
    config = ConfigParser(interpolation=None)
    config.read_string(text)
    settings = ((f"{s}:{k}", v) for s in config.sections() for k, v in config.items(s))
    for key, value in settings:
        if key == "metadata:name":
            yield Entry("own", _normalised(value))
        elif re.fullmatch(_SETUP_LISTS, key):
            yield from _setup_list(value)
        elif re.search(r":(dependency.links|find.links|index.url)$", key):
            yield from map(index, value.replace(",", " ").split())


def _setup_list(value: str) -> Entries:
    if value.strip().startswith("file:"):
        return (Entry("path", "-r", file) for file in re.findall(r"[^\s,]+", value.strip()[5:]))
    # On one line, `;` parts requirements and starts no marker.
    return requirements(value if "\n" in value else value.replace(";", "\n"))


def uv_toml(text: str) -> Entries:
    return _pyproject_tables({"tool": {"uv": parse_toml(text)}})


def pipfile(text: str) -> Entries:
    manifest = parse_toml(text)
    yield from _indexes(manifest, _PYTHON_INDEX)
    for key in manifest.keys() - {"source", "requires", "scripts", "pipenv"}:
        yield from _python_table(manifest[key])


def pyproject(text: str) -> Entries:
    return _pyproject_tables(parse_toml(text))


def inline_script(text: str) -> Entries:
    """What a script declares in a `# /// script` comment (PEP 723)."""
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
    names = [*map(_requirement, manifest.get("build-system", {}).get("requires", ()))]
    installers = {name: tools[name] for name in _INSTALLERS if name in tools}
    # uv's table of this name holds each group's settings, and no packages.
    installers["uv"] = {key: value for key, value in uv.items() if key != "dependency-groups"}
    for _, table in _dependency_tables(tools.get("setuptools", {})):
        names += (Entry("path", "-r", file) for _, file in leaves(table) if file)
    for key, table in _dependency_tables(manifest | {"tool": installers}):
        only_versions = key.endswith(("constraint-dependencies", "override-dependencies"))
        names += (e for e in _python_table(table) if not (only_versions and e.kind == "name"))
    names += _python_table(tools.get("poetry", {}).get("requires-plugins", {}))
    own = {_normalised(manifest.get("project", {}).get("name", ""))}
    sources = []
    for name, specs in uv.get("sources", {}).items():
        for spec in _listed(specs):
            if spec.get("workspace"):
                own.add(_normalised(name))
            elif (source := _table_package(_normalised(name), spec)).where:
                sources.append(source)
    names = [entry for entry in names if entry.kind != "name" or entry.name not in own]
    yield from _with_sources(names, sources)
    yield Entry("own", _normalised(manifest.get("project", {}).get("name", "")))
    yield from _members(uv.get("workspace", {}).get("members", ()))
    yield from _indexes(tools, _PYTHON_INDEX + r"|(PIP|UV)_\w*(INDEX|INDEX_URL|FIND_LINKS)")


def _python_table(table: Any) -> Entries:
    if isinstance(table, list):
        yield from (_requirement(item) for item in table if isinstance(item, str))
        return
    for name, value in table.items():
        # Groups map names to lists of requirements; Poetry maps packages to versions.
        if isinstance(value, list) and all(
            isinstance(v, str) or "include-group" in v for v in value
        ):
            yield from _python_table(value)
        elif name != "python":
            yield from (_table_package(_normalised(name), spec) for spec in _listed(value or "*"))


def _dependency_tables(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if key.endswith(("dependencies", "dependency-groups")) and isinstance(value, list | dict):
            yield key, value
        elif isinstance(value, dict):
            yield from _dependency_tables(value)


def _table_package(name: str, spec: Any) -> Entry:
    """A package as uv, Poetry, Pipenv and Cargo write one."""
    if isinstance(spec, dict):
        for key in ("git", "url", "file", "path", "index", "source", "registry", "registry-index"):
            if key in spec:
                kind: Literal["path", "source"] = "path" if key == "path" else "source"
                return Entry(kind, name, _unversioned(spec[key]))
    return Entry("name", name)


# Rust and Go


def cargo(text: str) -> Entries:
    manifest = parse_toml(text)
    yield Entry("own", str(manifest.get("package", {}).get("name")), version="workspace")
    yield from _members(manifest.get("workspace", {}).get("members", ()))
    yield from _cargo_patches(manifest)
    # Elsewhere, as under `metadata` and `lints`, such a table holds a tool's settings.
    holders = (manifest, manifest.get("workspace", {}), *manifest.get("target", {}).values())
    for table in (one[key] for one in holders for key in one if key.endswith("dependencies")):
        for name, spec in table.items():
            details = spec if isinstance(spec, dict) else {}
            # Without a path, even a member's name means the registry's package.
            version = "workspace" if details.get("workspace") else "registry"
            yield _table_package(str(details.get("package", name)), spec)._replace(version=version)


def cargo_config(text: str) -> Entries:
    settings = parse_toml(text)
    yield from _cargo_patches(settings)
    sources = r"source\..*\.(registry|local-registry|directory|git|replace-with)"
    yield from _indexes(settings, rf"^paths|registry\.index|registries\..*\.index|{sources}")


def _cargo_patches(manifest: dict[str, Any]) -> Entries:
    for table in (*manifest.get("patch", {}).values(), manifest.get("replace", {})):
        for name, spec in table.items():
            # A patch replaces someone else's package, even with a folder of this repository.
            yield _table_package(name.partition(":")[0], spec)._replace(kind="source")


def go_mod(text: str) -> Entries:
    """Also reads go.work."""
    names, sources, block = [], [], None
    for line in text.splitlines():
        words = line.partition("//")[0].replace("(", " ( ").replace("=>", " => ").split()
        words = [re.sub(r"[/.]v\d+$", "", word.strip('"`')) for word in words]
        if words[1:] == ["("] or words == [")"]:
            block = None if words == [")"] else words[0]
        elif words and words[1:] != ["(", ")"]:
            verb, *rest = [block, *words] if block else words
            if verb == "require":
                module, version = rest
                entry = Entry("name", module, pinned=version)
                if re.search(r"//\s*+indirect\s*+(;|$)", line):
                    entry = entry._replace(needed_by="dependency")
                names.append(entry)
            elif verb == "replace":
                target = rest[rest.index("=>") + 1]
                if rest[-1] == target:
                    sources.append(Entry("path", rest[0], target))
                elif target != rest[0]:
                    sources.append(Entry("source", rest[0], target))
            elif verb == "use":
                yield from _members(rest)
            elif verb == "module":
                yield Entry("own", rest[0])
            elif not verb.isalpha():
                raise ValueError("not a directive")
    if block:
        raise ValueError("a block is left open")
    yield from _with_sources(names, sources)


# PHP


def composer(text: str) -> Entries:
    manifest = json.loads(text)
    yield Entry("own", str(manifest.get("name")))
    for kind in ("require", "require-dev"):
        # A name with no vendor is the platform's: PHP itself or an extension.
        yield from (Entry("name", name.lower()) for name in manifest.get(kind) or {} if "/" in name)
    repositories = manifest.get("repositories") or []
    for one in repositories.values() if isinstance(repositories, dict) else repositories:
        if one and one.get("type") == "path":
            yield from _members([one["url"]])
        else:
            yield from (e._replace(where=_unversioned(e.where)) for e in _indexes(one, "url"))


# Java


def maven(text: str) -> Entries:
    """A pom.xml, or the settings or extensions of `.mvn`."""
    root = _xml(text)
    group = root.findtext("groupid") or root.findtext("parent/groupid") or ""
    version = root.findtext("version") or root.findtext("parent/version") or ""
    artifact = root.findtext("artifactid") or ""
    values = {"project.groupid": {group}, "project.artifactid": {artifact}}
    for one in root.iterfind(".//properties/*"):
        values.setdefault(one.tag, set()).add(one.text or "")
    # Each profile may give a property another value.
    properties = {key: "|".join(sorted(value)) for key, value in values.items()}

    def expanded(value: str | None) -> str:
        value = value or ""
        for _ in range(3):
            if len(value) > 2000 or value.count("$") > limits.NESTING:
                raise ValueError("a property expands too far")
            value = re.sub(r"\$\{([^}]*)\}", lambda m: properties.get(m[1].lower(), m[0]), value)
        return re.sub(r"_[23](\.\d+)?$", "", value)  # Scala's version, in an artifact's name

    yield from (index(value) for key, value in properties.items() if _names_an_index(key, value))
    yield Entry("own", expanded(f"{group}:{artifact}"), version=version)
    yield from _members(module.text or "" for module in root.iterfind(".//modules/module"))
    for element in root.iterfind(".//*[artifactid]"):
        if element.tag not in ("exclusion", "exclude", "relocation"):
            default = "org.apache.maven.plugins" if element.tag.endswith("plugin") else ""
            name = f"{element.findtext('groupid') or default}:{element.findtext('artifactid')}"
            wanted = element.findtext("version") or ""
            wanted = "" if re.fullmatch(r"\$\{project\.(parent\.)?version\}", wanted) else wanted
            yield Entry("name", expanded(name), version=wanted)
    for path in ("repositories/*/url", "pluginrepositories/*/url", "mirror/url", "systempath"):
        yield from (index(expanded(found.text)) for found in root.iterfind(f".//{path}"))


def version_catalog(text: str) -> Entries:
    catalog = parse_toml(text)
    for section, parts in (("libraries", 2), ("plugins", 1)):
        for alias, spec in catalog.get(section, {}).items():
            if isinstance(spec, dict):
                spec = spec.get("module") or spec.get("id") or f"{spec['group']}:{spec['name']}"
            yield Entry("name", ":".join(spec.split(":")[:parts]))
            yield Entry("own", _accessor("plugins" * (parts == 1), alias), version="alias")
    for alias in catalog.get("bundles", {}):
        yield Entry("own", _accessor("bundles", alias), version="alias")


def _accessor(section: str, alias: str) -> str:
    return re.sub(r"[-_.]+", ".", f"libs.{section}.{alias}")


def gradle_properties(text: str) -> Entries:
    """Build scripts take addresses and whole coordinates from here, as well as versions."""
    for key, value in re.findall(r"(?m)^[ \t]*+([\w.-]++)[ \t=:]++(\S+)", text):
        if _names_an_index(key, value):
            yield index(value)
        elif coordinates := re.fullmatch(r"([\w.-]+:[\w.-]+):\d[\w.+-]*", value):
            yield Entry("name", coordinates[1])


# .NET

_NUGET_ITEMS = {
    "packagereference",
    "packageversion",
    "globalpackagereference",
    "packagedownload",
    "dotnetclitoolreference",
}


def nuget(text: str) -> Entries:
    """A project, props or targets file, packages.config, a nuspec or nuget.config."""
    root = _xml(text)
    values: dict[str, set[str]] = {}
    for one in root.iterfind(".//propertygroup/*"):
        values.setdefault(one.tag, set()).add(one.text or "")
    properties = {key: ";".join(sorted(value)) for key, value in values.items()}

    def items(value: str | None) -> list[str]:
        value = value or ""
        if value.count("$") > limits.NESTING:
            raise ValueError("a property expands too far")
        value = re.sub(r"\$\((\w+)\)", lambda m: properties.get(m[1].lower(), m[0]), value)
        return [item.strip().replace("\\", "/") for item in value.split(";") if item.strip()]

    yield from (index(value) for key, value in properties.items() if _names_an_index(key, value))
    for element in root.iter():
        tag = element.tag
        sdks = items(element.get("name") if tag == "sdk" else element.get("sdk"))
        # The toolchain's own SDKs have no version; the others are downloaded.
        names = [sdk.split("/")[0] for sdk in sdks if not sdk.startswith("Microsoft.NET.Sdk")]
        if tag in _NUGET_ITEMS:
            names += items(element.get("include") or element.get("update"))
        elif tag in ("package", "dependency"):
            names += items(element.get("id"))
        elif tag in ("restoresources", "restoreadditionalprojectsources", "restoreconfigfile"):
            yield from (index(item) for item in items(element.text) if item.lower() != f"$({tag})")
        elif tag == "packagesources":
            yield from (index(add.get("value", "")) for add in element.iter("add"))
        elif tag == "projectreference":
            yield from _members(items(element.get("include")))
        elif tag == "hintpath" and not re.search(r"(?i)packages[\\/]", element.text or ""):
            yield from map(index, items(element.text))
        yield from (Entry("name", name.lower()) for name in names)


def msbuild_import(text: str) -> Entries:
    """Other tools use these suffixes for files that are not XML."""
    return nuget(text) if "<" in text else iter(())


def dotnet_json(text: str) -> Entries:
    manifest = json.loads(text)
    for name in (*manifest.get("tools", ()), *manifest.get("msbuild-sdks", ())):
        yield Entry("name", name.lower())
