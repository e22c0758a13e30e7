"""Read package.json and .npmrc."""

import json
import re
from typing import Any

from scopegate.inputs.manifests.entries import (
    Entries,
    Entry,
    index,
    indexes,
    leaves,
    members,
    unversioned,
)


def package_json(text: str) -> Entries:
    manifest = json.loads(text)
    yield Entry("own", str(manifest.get("name")), version=str(manifest.get("version")))
    yield from _npm_dependencies(manifest)
    workspaces = manifest.get("workspaces") or {}
    workspaces = {"packages": workspaces} if isinstance(workspaces, list) else workspaces
    yield from members(workspaces.get("packages", ()))
    for holder in (manifest, workspaces, manifest.get("pnpm") or {}):
        yield from npm_settings(holder)


def npmrc(text: str) -> Entries:
    setting = r"""(?im)^[ \t]*+["']?(?:--)?(@[^\s:]+:)?registry["']?[ \t=]++["']?([^\s"']+)"""
    for scope, address in re.findall(setting, text):
        yield index(address)._replace(name=scope.rstrip(":"))


def _npm_dependencies(holder: dict[str, Any]) -> Entries:
    for kind in ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies"):
        for name, spec in (holder.get(kind) or {}).items():
            yield from _npm_package(name, str(spec))


def npm_settings(holder: dict[str, Any]) -> Entries:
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
    yield from indexes({k: holder.get(k) for k in ("registry", "registries")}, "registr.*")


def _npm_package(name: str, spec: str) -> Entries:
    """Yield the entry for one dependency: a registry's package, a local path or another source.

    An alias or an address is a source, as it brings other code under a name that is already there.
    """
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
        yield Entry("source", name, unversioned(spec.partition("#")[0]))
