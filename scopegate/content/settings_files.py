"""Which files can hold a coverage threshold or a CI job, by their paths."""

import re

_THRESHOLD_NAMES = (
    r"pyproject\.toml|\.?coveragerc.*|setup\.cfg|\.?(tox|pytest|hatch|bunfig|tarpaulin)\.(ini|toml)"
    r"|(package|project|jest.*)\.json|\.?(nyc|c8)rc.*|\.?(jest|vite|vitest|nyc|c8)\b.*\.[cm]?[jt]s"
    r"|\.?(testcoverage|codecov)\.ya?ml|pom\.xml|.*\.(gradle|gradle\.kts|runsettings)"
    r"|.*\.(csproj|fsproj|vbproj|props|targets|sh|bash|ps1|bat|cmd|mk)|noxfile\.py|jenkinsfile"
    r"|(gnu)?makefile(\.toml)?|\.?justfile|taskfile\.ya?ml|\.?mise\.toml"
)
_GITHUB = r"\.github/workflows/[^/]+\.ya?ml|(.*/)?action\.ya?ml"
_GITLAB = r".*\.gitlab-ci\.ya?ml|\.?gitlab(-ci)?/.*\.ya?ml|\.?ci/.*\.ya?ml"
_AZURE = (
    r"(.*/)?\.?azure-pipelines[^/]*\.ya?ml"
    r"|(\.(azure-pipelines|azuredevops|pipelines)|eng/pipelines)/.*\.ya?ml"
)
_SCRIPTS = r"\.cargo/config\.toml|(\.ci|ci|scripts?|bin)/[^.]+|\.circleci/.*|.*pipelines.*\.ya?ml"


def is_github_ci(path: str) -> bool:
    return path.endswith((".yml", ".yaml")) and re.fullmatch(_GITHUB, path) is not None


def is_azure_ci(path: str) -> bool:
    return re.fullmatch(_AZURE, path) is not None


def is_ci(path: str) -> bool:
    """Whether it is a GitHub workflow or action, or a part of a GitLab or Azure pipeline."""
    if not path.endswith((".yml", ".yaml")):
        return False
    return is_github_ci(path) or is_azure_ci(path) or re.fullmatch(_GITLAB, path) is not None


def may_hold_threshold(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return bool(re.fullmatch(_THRESHOLD_NAMES, name) or re.fullmatch(_SCRIPTS, path) or is_ci(path))


def may_choose_tests(path: str) -> bool:
    """Whether it may tell a runner which tests to run, or which to leave out."""
    name = path.rpartition("/")[2]
    return name.startswith(("conftest.py", "playwright.config.")) or may_hold_threshold(path)


def is_fixture(path: str) -> bool:
    """Whether it lies among the sample projects that tests work on."""
    folders = path.split("/")[:-1]
    return not {"fixtures", "__fixtures__", "testdata", "node_modules", "vendor"}.isdisjoint(
        folders
    )
