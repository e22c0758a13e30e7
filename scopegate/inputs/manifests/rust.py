"""Read Cargo.toml, and Cargo's settings."""

from typing import Any

from scopegate.inputs.manifests.entries import Entries, Entry, indexes, members, table_package
from scopegate.inputs.toml_file import parse_toml


def cargo(text: str) -> Entries:
    manifest = parse_toml(text)
    yield Entry("own", str(manifest.get("package", {}).get("name")), version="workspace")
    yield from members(manifest.get("workspace", {}).get("members", ()))
    yield from _cargo_patches(manifest)
    # Elsewhere, as under `metadata` and `lints`, such a table holds a tool's settings.
    holders = (manifest, manifest.get("workspace", {}), *manifest.get("target", {}).values())
    for table in (one[key] for one in holders for key in one if key.endswith("dependencies")):
        for name, spec in table.items():
            details = spec if isinstance(spec, dict) else {}
            # Without a path, even a member's name means the registry's package.
            version = "workspace" if details.get("workspace") else "registry"
            yield table_package(str(details.get("package", name)), spec)._replace(version=version)


def cargo_config(text: str) -> Entries:
    settings = parse_toml(text)
    yield from _cargo_patches(settings)
    sources = r"source\..*\.(registry|local-registry|directory|git|replace-with)"
    yield from indexes(settings, rf"^paths|registry\.index|registries\..*\.index|{sources}")


def _cargo_patches(manifest: dict[str, Any]) -> Entries:
    for table in (*manifest.get("patch", {}).values(), manifest.get("replace", {})):
        for name, spec in table.items():
            # A patch replaces someone else's package, even with a folder of this repository.
            yield table_package(name.partition(":")[0], spec)._replace(kind="source")
