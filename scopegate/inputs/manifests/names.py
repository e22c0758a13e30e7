"""Tell by name which files declare dependencies. This imports none of their readers."""

import posixpath
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from scopegate.core.change import REGULAR, Change

TextSearch = Callable[[str, list[str]], Iterable[str]]  # those of the files that hold a text


class Format(NamedTuple):
    ecosystem: str
    names: str
    reader: str | None = None  # `module.function` in this package; without one, hosts are sought


REQUIREMENTS = Format("python", "", "pip.requirements")
SCRIPT = Format("python", "", "python.inline_script")
FORMATS = (
    Format("npm", r"package\.json", "npm.package_json"),
    Format("npm", r"pnpm-workspace\.yaml", "npm_yaml.pnpm_workspace"),
    Format("npm", r"\.npmrc|\.yarnrc", "npm.npmrc"),
    Format("npm", r"\.yarnrc\.yml", "npm_yaml.yarnrc_yml"),
    Format("npm", r"bunfig\.toml", "bun.bunfig"),
    Format("python", r"pyproject\.toml", "python.pyproject"),
    Format("python", r"setup\.cfg", "setuptools.setup_cfg"),
    Format("python", r"uv\.toml", "python.uv_toml"),
    Format("python", r"pipfile", "python.pipfile"),
    Format("python", r"pip\.(conf|ini)", "pip.pip_conf"),
    Format("cargo", r"cargo\.toml", "rust.cargo"),
    Format("cargo", r"\.cargo/config(\.toml)?", "rust.cargo_config"),
    Format("go", r"go\.(mod|work)", "go.go_mod"),
    Format("php", r"composer\.json", "php.composer"),
    Format("java", r"pom\.xml|\.mvn/(extensions|settings)\.xml", "maven.maven"),
    Format("java", r"[^/]*\.gradle(\.kts)?", "gradle.gradle"),
    Format("java", r"[^/]*\.versions\.toml", "gradle.version_catalog"),
    Format("java", r"gradle\.properties", "gradle.gradle_properties"),
    Format("ruby", r"gemfile|gems\.rb|[^/]*\.(gemspec|gemfile)", "ruby.ruby"),
    Format("nuget", r"[^/]*\.((cs|fs|vb)proj|nuspec)|(packages|nuget)\.config", "dotnet.nuget"),
    Format("nuget", r"[^/]*\.(props|targets)", "dotnet.msbuild_import"),
    Format("nuget", r"dotnet-tools\.json", "dotnet.dotnet_json"),
    Format("lock", r"composer\.lock", "locks.composer_lock"),
    Format(
        "lock",
        r"(package-lock|npm-shrinkwrap)\.json|pnpm-lock\.yaml|pylock\.([^/]*\.)?toml"
        r"|(yarn|bun|uv|poetry|pdm|pipfile|cargo|gemfile|pubspec)\.lock|gems\.locked",
    ),
    Format(
        "other",
        r"setup\.py|environment\.ya?ml|pixi\.toml|build\.sbt|mix\.exs|pubspec\.yaml"
        r"|package\.swift|podfile|cartfile|conanfile\.(txt|py)|vcpkg\.json|deno\.jsonc?|bower\.json"
        r"|[^/]*\.cabal|package\.yaml|deps\.edn|project\.clj|module\.bazel|\.pnpmfile\.[cm]js",
        "other.unread",
    ),
)


@cache
def _any_name() -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<_{n}>{one.names})" for n, one in enumerate(FORMATS)))


def is_requirements(path: str) -> bool:
    return path.endswith((".txt", ".in", ".pip")) and bool(
        re.search(r"requirements[^/]*+$|(^|/)(constraints[^/]*+$|requirements[^/]*+/)", path)
    )


def format_of(path: str) -> Format | None:
    path = path.lower()
    parts = path.rsplit("/", 2)
    found = _any_name().fullmatch(parts[-1]) or _any_name().fullmatch("/".join(parts[-2:]))
    if found:
        return FORMATS[int(str(found.lastgroup)[1:])]
    return REQUIREMENTS if is_requirements(path) else None


def may_be_a_script(path: str) -> bool:
    return posixpath.splitext(path)[1].lower() in (".py", ".pyw", "")


def scripts_among(changes: Iterable[Change], search: TextSearch) -> set[str]:
    """Return the changed scripts that declare dependencies inline. The others need not be read."""
    texts = (c.path for c in changes if c.new_mode in REGULAR and not c.binary_bytes)
    paths = [path for path in texts if may_be_a_script(path) and not format_of(path)]
    return set(search("# /// script", paths)) if paths else set()
