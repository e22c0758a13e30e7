"""Read the YAML settings of pnpm and Yarn."""

from scopegate.inputs.manifests.entries import Entries, indexes, members
from scopegate.inputs.manifests.npm import npm_settings
from scopegate.inputs.yaml_file import parse_yaml


def pnpm_workspace(text: str) -> Entries:
    settings = parse_yaml(text)
    # Unless pnpm is told to link members, a member's plain name means the registry's package.
    version = "" if settings.get("linkWorkspacePackages") else "registry"
    yield from (m._replace(version=version) for m in members(settings.get("packages") or ()))
    yield from npm_settings(settings)


def yarnrc_yml(text: str) -> Entries:
    settings = parse_yaml(text)
    yield from npm_settings(settings)
    yield from indexes(settings, r"npmRegistryServer|plugins(\.spec|\.path)?")
