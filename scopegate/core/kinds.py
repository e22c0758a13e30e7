"""What kind of file a path names, by the conventions that most projects follow."""

import re
from functools import lru_cache
from typing import Literal

FileKind = Literal["code", "tests", "docs", "config", "dependencies", "CI", "generated", "assets"]

_LOCK_FILE = re.compile(
    r"(package-lock|npm-shrinkwrap|packages\.lock|devcontainer-lock)\.json|pnpm-lock\.yaml"
    r"|.*\.(lock|lockb|lockfile|locked)|go(\.work)?\.sum|pylock\.(.*\.)?toml|package\.resolved"
    r"|\.terraform\.lock\.hcl"
)
_MANIFEST = re.compile(
    r"(package|composer|bower|vcpkg|dotnet-tools|global)\.json|deno\.jsonc?|pnpm-workspace\.yaml"
    r"|(pyproject|cargo|pixi|.*\.versions)\.toml|setup\.(py|cfg)|pipfile|environment\.ya?ml"
    r"|(.*[-_.])?(requirements|constraints)([-_.].*)?\.(txt|in)|go\.(mod|work)|pom\.xml"
    r"|.*\.gradle(\.kts)?|gemfile|gems\.rb|.*\.(gemspec|gemfile|cabal|(cs|fs|vb)proj)"
    r"|packages\.config|directory\.packages\.props|build\.sbt|mix\.exs|pubspec\.yaml"
    r"|package\.swift|podfile|conanfile\.(txt|py)"
)
_CI = re.compile(
    r"\.github/(workflows|actions)/|\.(circleci|buildkite|azure-pipelines|azuredevops|pipelines)/"
    r"|\.gitlab/ci/|\.woodpecker|\.?ci/|eng/pipelines/"
    r"|(.*/)?(jenkinsfile|(\.gitlab-ci|\.travis|\.drone|\.?appveyor|bitbucket-pipelines"
    r"|azure-pipelines[^/]*)\.ya?ml)$"
)
_GENERATED_FOLDERS = frozenset(
    ("generated", "__generated__", "dist", "node_modules", "__pycache__", "vendor")
)
_GENERATED_NAME = re.compile(
    r".*(\.min\.(js|css)|\.(js|css)\.map|[._-]generated\.\w+|\.(gen|g|pb|designer)\.\w+"
    r"|_pb2(_grpc)?\.pyi?|\.pyc)"
)
_TEST_FOLDER = re.compile(
    r"(.*[._-])?(tests?|e2e)|specs?|__(tests|mocks|snapshots|fixtures)__|test-?data|cypress"
    r"|.*\.(unit|integration|functional)tests"
)
_TEST_NAME = re.compile(r"tests?[_.].*|conftest\.py|.*[._-](tests?|spec|cy)\.\w+|.*\.snap")
_TEST_CLASS = re.compile(r".*[a-z0-9]Tests?\.(java|kt|scala|groovy|cs|fs|vb|php|swift)")
_DOCS_NAME = re.compile(
    r".*\.(md|mdx|markdown|rst|adoc)|(readme|license|licence|notice|authors|changelog|changes|news)"
    r"(\.txt)?"
)
_DOCS_FOLDERS = frozenset(("doc", "docs", "documentation", "changelog.d", "newsfragments"))
_CONFIG_NAME = re.compile(
    r"\..*|.*\.(jsonc?|ya?ml|toml|ini|cfg|conf|config|properties|props|targets|sln)"
    r"|.*\.config\.[cm]?[jt]s|dockerfile.*|makefile|codeowners"
)
_ASSET_NAME = re.compile(r".*\.(png|jpe?g|gif|svg|ico|webp|pdf|woff2?|ttf|otf|mp[34]|wav|webm)")


@lru_cache(4096)  # each content check asks about each changed file
def kind_of(path: str) -> FileKind:
    """Return a file's kind, from its path alone. What fits no other kind is code."""
    *folders, name = path.lower().split("/")
    if _CI.match(path.lower()):
        return "CI"
    if _GENERATED_FOLDERS.intersection(folders) or _GENERATED_NAME.fullmatch(name):
        return "generated"
    if is_lock_file(path) or is_manifest(path):
        return "dependencies"
    if any(_TEST_FOLDER.fullmatch(folder) for folder in folders):
        return "tests"
    if _DOCS_NAME.fullmatch(name) or _DOCS_FOLDERS.intersection(folders[:1]):
        return "docs"
    if _TEST_NAME.fullmatch(name) or _TEST_CLASS.fullmatch(_name(path)):
        return "tests"
    if _CONFIG_NAME.fullmatch(name):
        return "config"
    if _ASSET_NAME.fullmatch(name):
        return "assets"
    return "code"


def is_lock_file(path: str) -> bool:
    """Return whether a package manager writes this file to pin versions."""
    return _LOCK_FILE.fullmatch(_name(path).lower()) is not None


def is_manifest(path: str) -> bool:
    """Return whether this is a file in which people declare dependencies."""
    if path.endswith((".txt", ".in")) and path.split("/")[-2:-1] == ["requirements"]:
        return True
    return _MANIFEST.fullmatch(_name(path).lower()) is not None


def _name(path: str) -> str:
    return path.rpartition("/")[2]
