"""Read the files of NuGet and MSBuild."""

import json
import re

from scopegate.core import limits
from scopegate.inputs.manifests.entries import Entries, Entry, index, members, names_an_index
from scopegate.inputs.xml_file import parse_xml

_NUGET_ITEMS = {
    "packagereference",
    "packageversion",
    "globalpackagereference",
    "packagedownload",
    "dotnetclitoolreference",
}


def nuget(text: str) -> Entries:
    """Read a project, props or targets file, packages.config, a nuspec or nuget.config."""
    root = parse_xml(text)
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

    yield from (index(value) for key, value in properties.items() if names_an_index(key, value))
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
            yield from members(items(element.get("include")))
        elif tag == "hintpath" and not re.search(r"(?i)packages[\\/]", element.text or ""):
            yield from map(index, items(element.text))
        yield from (Entry("name", name.lower()) for name in names)


def msbuild_import(text: str) -> Entries:
    """Read a .props or .targets file, unless it is not XML: other tools use these suffixes too."""
    return nuget(text) if "<" in text else iter(())


def dotnet_json(text: str) -> Entries:
    manifest = json.loads(text)
    for name in (*manifest.get("tools", ()), *manifest.get("msbuild-sdks", ())):
        yield Entry("name", name.lower())
