"""Read Gradle's scripts, version catalogs and properties."""

import re

from scopegate.core import limits
from scopegate.inputs.manifests.entries import Entries, Entry, index, names_an_index
from scopegate.inputs.manifests.programs import QUOTED, TEXT, VERSION, code_entry, statements
from scopegate.inputs.toml_file import parse_toml

_GRADLE_TOKEN = re.compile(
    rf"""(//.*|/\*(?s:.*?)(?:\*/|\Z))|(\"{{3}}(?s:.*?)\"{{3}}|'{{3}}(?s:.*?)'{{3}}|{QUOTED}"""
    r"|\w+|\\.|[^ \t])"
)
_VALUE = rf"(?:{TEXT}|(?>[\w.]|(?<=\.get)\(\))++)"
_CONFIGURATION = (
    r'(?:"?\w*(?:[iI]mplementation|[aA]pi|[cC]ompile|[rR]untime|Only|Processor|Desugaring|Plugins'
    r'|[cC]lasspath|Checks)"?|k(?:apt|sp)\w*)'
)
_WRAPPERS = r"(?>\(|(?:platform|enforcedPlatform|testFixtures)\()*+"
_GRADLE_BLOCKS = re.compile(
    r"dependencies|constraints|plugins|repositories|buildscript|(all|sub)projects|ext|maven|java"
    r"|pluginManagement|dependencyResolutionManagement|dependencyManagement|imports|toolchain"
    r"|kotlin|android|defaultConfig|(compile|compiler|kotlin)Options|test|tasks\.test|version"
)
_GRADLE_HARMLESS = re.compile(
    rf"""(?x)[)]*
    |(?:(?:val|var|def|const\ val|String)\ )?[\w.]++(?:\["[\w.]+"\])?(?:=|\.set\(|\(|\ )
       (?:true|false|[\d.]+|(?:JavaVersion|JvmTarget)\.\w+|JavaLanguageVersion\.of\(\d+\))\)?
    |(?:rootProject\.name|group|version|description|versionName|namespace|applicationId
       |mainClass(?:Name)?|because|strictly|prefer|require)(?:=|\.set\(|\()?{TEXT}\)?
    |(?:include|exclude)[( ]?(?>(?:\w+[:=])?{TEXT},?)++\)?
    |{_CONFIGURATION}\ ?{_WRAPPERS}(?:project\((?:path[:=])?{TEXT}|projects\.[\w.]+|gradleApi\()\)*
    |useJUnit(?:Platform)?\(\)|with(?:Sources|Javadoc)Jar\(\)
    """
)
_GRADLE_VERSION = re.compile(rf"(?:(?:val|var|def) )?[\w.]*[vV]ersion\w*={VERSION}")
_GRADLE_DEPENDENCY = re.compile(
    rf"(?P<by>\w+|\"\w+\") ?{_WRAPPERS}(?:(?P<texts>(?>{TEXT},?)++)|(?P<alias>libs\.[\w.]+)"
    rf"|kotlin\(\"(?P<kotlin>[\w.-]+)\"(?:,{_VALUE})?"
    rf"|group[:=]\"(?P<group>[\w.-]+)\",name[:=]\"(?P<name>[\w.-]+)\"(?:,version[:=]{_VALUE})?)"
    r"\)*(?:apply[ (](?:true|false)\)?)?"
)
_GRADLE_PLUGIN = re.compile(
    r"(?:(?P<by>id|kotlin|apply[ (]plugin[:=])\(?\"(?P<id>[\w.-]+)\"\)?|`?(?P<core>[a-z-]+)`?)"
    rf"(?:\.?version[ (]?{_VALUE}\)?)?(?:[ .]?apply[ (](?:true|false)\)?)?"
)
_GRADLE_REPOSITORY = re.compile(
    r"(?>(?:maven|url|setUrl|uri)[=( ]?)++\"([^\"$]+)\"\)*"
    r"|(mavenCentral|mavenLocal|google|jcenter|gradlePluginPortal)\(\)"
)


def gradle(text: str) -> Entries:
    blocks: list[str] = []
    for statement, end in statements(text, _GRADLE_TOKEN, "\n;{}"):
        declared = list(_gradle_declared(statement, blocks))
        yield from declared
        harmless = _GRADLE_BLOCKS if end == "{" else _GRADLE_HARMLESS
        if not (declared or harmless.fullmatch(statement) or _GRADLE_VERSION.fullmatch(statement)):
            yield code_entry(" ".join((*blocks, statement)))
        if end == "{":
            blocks.append(re.split(r'["(]', statement)[0][:80])
        elif end == "}":
            blocks.pop()
        if len(blocks) > limits.NESTING:
            raise ValueError("it is nested too deeply")
    if blocks:
        raise ValueError("a block is left open")


def _gradle_declared(statement: str, blocks: list[str]) -> Entries:
    in_plugins = blocks[-1:] == ["plugins"]
    if (in_plugins or statement.startswith("apply")) and (
        plugin := _GRADLE_PLUGIN.fullmatch(statement)
    ):
        name = "org.jetbrains.kotlin." * (plugin["by"] == "kotlin") + (plugin["id"] or "")
        # Gradle's own plugins have no dot in their names, and are not downloaded.
        yield Entry("name", name) if "." in name else Entry("own", "")
    elif "repositories" in blocks and "publishing" not in blocks:
        if repository := _GRADLE_REPOSITORY.fullmatch(statement):
            yield index(repository[1] or repository[2])
    elif found := _GRADLE_DEPENDENCY.fullmatch(statement):
        declaring = any(block.lower().endswith(("dependencies", "imports")) for block in blocks)
        if not (declaring or in_plugins):
            return
        if found["alias"]:
            yield Entry("name", found["alias"], version="alias")
        elif found["kotlin"]:
            yield Entry("name", f"org.jetbrains.kotlin:kotlin-{found['kotlin']}")
        elif found["group"]:
            yield Entry("name", f"{found['group']}:{found['name']}")
        elif found["by"] != "because":
            texts = re.findall(TEXT, found["texts"])
            named = [re.match(r'"([\w.-]+:[\w.-]+)[:@"]', text) for text in texts]
            if all(named):
                yield from (Entry("name", name[1]) for name in named if name)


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
    """Read the index addresses and package coordinates in gradle.properties.

    Build scripts take those from here, as well as versions.
    """
    for key, value in re.findall(r"(?m)^[ \t]*+([\w.-]++)[ \t=:]++(\S+)", text):
        if names_an_index(key, value):
            yield index(value)
        elif coordinates := re.fullmatch(r"([\w.-]+:[\w.-]+):\d[\w.+-]*", value):
            yield Entry("name", coordinates[1])
