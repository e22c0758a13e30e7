"""Tell lock files, manifests and toolchain pins by their paths, each with its ecosystem."""

import posixpath
import re
from typing import Literal, NamedTuple

from scopegate.core.kinds import is_manifest

_MOVE = r"(?:bump|upgrad|downgrad)(?:e?[sd]?|ing)"
_PACKAGE_NAME = r"(?!(?:the|an?|to)\b)[^\s,;]++(?: (?-i:[A-Z])[^\s,;]*+){0,2}(?: v?\d[\d.x]*+)?"
# Matches a title that moves a version. "Bump" and "upgrade" alone are everyday words.
UPGRADE_TOPIC = (
    rf"\b(?:{_MOVE}|updat\w*) .{{0,80}}\b(?:packages|sdk|versions?|wrapper|latest|to v\d)"
    rf"|\b{_MOVE} .{{0,80}}\b(?:v\d|\d+\.[\dx]+\b|\d+ updates?)"
    rf"|\b{_MOVE} .{{0,80}}\b(?:package|crate|gem|requirement)s?\b"
    r"|\bupdat\w* (?:.{0,80} to \d+\.[\dx]+\b|\S++ (?:from \d++ )?to \d++(?! ?[a-z%]))"
    rf"|(?:\b(?:version|package)|\d) {_MOVE}\b"
    # As a verb, with nothing but a name for its object.
    rf"|(?:(?m:^)|[:;,.\]] |\b(?:and|also|by|to) ){_MOVE}(?:(?: to| up)? {_PACKAGE_NAME})?"
    r"(?! (?:from \S++ )?to \d++[a-z%])(?:(?m:$)|(?<=\.) |[,;]| \(| (?:to|from|and|for|in|so)\b)"
)


class DependencyKind(NamedTuple):
    role: Literal["lock", "manifest", "pin"]
    ecosystem: str


# For each ecosystem: its locks, its manifests and its pins, in lower case.
_NAMES = {
    "npm": (
        r"(package-lock|npm-shrinkwrap)\.json|pnpm-lock\.yaml|(yarn|deno)\.lock|bun\.lockb?",
        r"package\.json|pnpm-workspace\.yaml|deno\.jsonc?|\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml"
        r"|\.pnpmfile\.[cm]js|lerna\.json",
        r"\.nvmrc|\.(node|bun)-version",
    ),
    "python": (
        r"(uv|poetry|pdm|pipfile|pixi)\.lock|pylock\.(.*\.)?toml",
        r"(pyproject|uv|pixi)\.toml|setup\.(py|cfg)|pipfile",
        r"\.python-version",
    ),
    "go": (r"go(\.work)?\.sum", r"go\.(mod|work)", r"\.go-version"),
    "cargo": (r"cargo\.lock", r"cargo\.toml", r"rust-toolchain(\.toml)?"),
    "ruby": (
        r"gemfile.*\.lock|.*\.gemfile\.lock|gems\.locked",
        r"gemfile([.-](?!rb$).*)?|gems\.rb|appraisals|.*\.(gemspec|gemfile)",
        r"\.ruby-version",
    ),
    "php": (r"(composer|symfony)\.lock", r"composer\.json", r"\.php-version"),
    "nuget": (
        r"packages\.(.*\.)?lock\.json|paket\.lock",
        r".*\.((cs|fs|vb)proj|props|targets)|(packages|nuget)\.config|paket\.dependencies"
        r"|dotnet-tools\.json|version\.details\.xml",
        r"global\.json",
    ),
    "java": (
        r".*gradle\.lockfile",
        r"pom\.xml|.*\.gradle(\.kts)?|.*\.versions\.toml|gradle\.properties",
        r"(gradlew|mvnw)(\.bat|\.cmd)?|(gradle|maven)-wrapper\.(jar|properties)"
        r"|\.java-version|\.sdkmanrc",
    ),
    "dart": (r"pubspec\.lock", r"pubspec(_overrides)?\.yaml", r"\.fvmrc"),
    "swift": (r"package\.resolved", r"package(@.*)?\.swift|project\.pbxproj", r"\.swift-version"),
    "pods": (r"podfile\.lock", r"podfile|.*\.podspec", r"\.xcode-version"),
    "elixir": (r"mix\.lock", r"mix\.exs", r"\.exenv-version"),
    "nix": (r"flake\.lock", r"flake\.nix", ""),
    "helm": (r"chart\.lock", r"chart\.yaml", ""),
    "tools": (r"mise\.lock", r"\.?mise\.toml", r"\.tool-versions|\.bazelversion"),
}
_KINDS = [
    (names, kind)
    for ecosystem, (locks, manifest_names, pins) in _NAMES.items()
    for names, kind in (
        (locks, DependencyKind("lock", ecosystem)),
        (manifest_names, DependencyKind("manifest", ecosystem)),
        (pins, DependencyKind("pin", ecosystem)),
    )
]
_ANY_NAME = "|".join(names for names, _ in _KINDS)
# Most changes hold only such files, and so never compile the names above.
_SOURCE_SUFFIXES = (".py", ".js", ".jsx", ".ts", ".tsx", ".go", ".rs", ".java", ".cs", ".md")
# Such a file is a test's input or a template, and says nothing of the project's own packages.
_SAMPLE = r"(^|/)(_*(test[-_]?)?(fixtures?|snapshots?)_*|test[-_]?(data|assets)|templates?)/"


def dependency_kind(path: str) -> DependencyKind | None:
    path = path.lower()
    name = posixpath.basename(path)
    if name.endswith(_SOURCE_SUFFIXES) and not name.startswith(("setup.py", "gemfile")):
        return None
    if not (name.endswith((".txt", ".in", ".patch")) or re.fullmatch(_ANY_NAME, name)):
        return None
    if re.search(_SAMPLE, path):
        return None
    if path.endswith((".txt", ".in")) and is_manifest(path):
        return DependencyKind("manifest", "python")
    if re.search(r"(^|/)patches/[^/]*\.patch$", path):
        return DependencyKind("manifest", "npm")  # a lock file holds its hash
    return next((kind for names, kind in _KINDS if re.fullmatch(names, name)), None)
