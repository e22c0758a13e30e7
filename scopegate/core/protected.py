"""Paths that no contract can open: the rules, the workflows and the agents' hook settings."""

from functools import lru_cache

from scopegate.core.path_set import PathSet, Pattern, Segment, fold

_SETTINGS = ("settings", ".json", "")
_RULES: list[tuple[Segment, ...]] = [(".scopegate",)]
_CI: list[tuple[Segment, ...]] = [(".github", "workflows"), (".gitlab-ci.yml",)]
_HOOKS: list[tuple[Segment, ...]] = [
    (".claude", _SETTINGS),
    (".codex",),
    (".cursor", "hooks.json"),
    (".devin",),
    (".gemini", "settings.json"),
    (".github", "copilot", _SETTINGS),
    (".github", "hooks"),
    (".windsurf", "hooks.json"),
]


def _path_set(places: list[tuple[Segment, ...]]) -> PathSet:
    patterns = [Pattern("", 0, segments, True, True) for segments in places]
    # A link put in place of a parent folder would redirect everything in it.
    parents = {segments[:end] for segments in places for end in range(1, len(segments))}
    patterns += [Pattern("", 0, segments, True, False) for segments in parents]
    return PathSet(patterns, [], restricts=True)


@lru_cache(maxsize=4)
def protected_paths(*files: str) -> PathSet:
    return _path_set(_RULES + _CI + _HOOKS + _literals(files))


def gate_paths(*workflows: str) -> PathSet:
    """All that is protected from a change outside `applies_to`."""
    return _path_set(_RULES + _literals(workflows))


def hook_settings() -> PathSet:
    return _path_set(_HOOKS)


def _literals(files: tuple[str, ...]) -> list[tuple[Segment, ...]]:
    return [tuple(fold(file, any_case=True).split("/")) for file in files]
