"""Read Maven's files."""

import re

from scopegate.core import limits
from scopegate.inputs.manifests.entries import Entries, Entry, index, members, names_an_index
from scopegate.inputs.xml_file import parse_xml


def maven(text: str) -> Entries:
    """Read a pom.xml, or the settings or extensions in `.mvn`."""
    root = parse_xml(text)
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

    yield from (index(value) for key, value in properties.items() if names_an_index(key, value))
    yield Entry("own", expanded(f"{group}:{artifact}"), version=version)
    yield from members(module.text or "" for module in root.iterfind(".//modules/module"))
    for element in root.iterfind(".//*[artifactid]"):
        if element.tag not in ("exclusion", "exclude", "relocation"):
            default = "org.apache.maven.plugins" if element.tag.endswith("plugin") else ""
            name = f"{element.findtext('groupid') or default}:{element.findtext('artifactid')}"
            wanted = element.findtext("version") or ""
            wanted = "" if re.fullmatch(r"\$\{project\.(parent\.)?version\}", wanted) else wanted
            yield Entry("name", expanded(name), version=wanted)
    for path in ("repositories/*/url", "pluginrepositories/*/url", "mirror/url", "systempath"):
        yield from (index(expanded(found.text)) for found in root.iterfind(f".//{path}"))
