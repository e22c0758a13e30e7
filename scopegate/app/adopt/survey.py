"""What `init` learns from a repository's file names."""

import os
from typing import NamedTuple

from scopegate.app.task.feature_list import USUAL_NAME, FeatureFile
from scopegate.app.task.proposing import LOCKS_OF
from scopegate.core.errors import CheckError
from scopegate.observe.tracked import project_files

_LOCK_FILES = (
    *(lock for locks in LOCKS_OF.values() for lock in locks),
    *("npm-shrinkwrap.json", "bun.lockb", "deno.lock", "pylock.toml", "mix.lock", "pubspec.lock"),
    *("gradle.lockfile", "packages.lock.json", "flake.lock"),
)
_AGENT_SIGNS = {
    "claude": ("CLAUDE.md", ".claude"),
    "codex": ("AGENTS.md", ".codex"),
    "cursor": (".cursor", ".cursorrules"),
    "gemini": ("GEMINI.md", ".gemini"),
    "copilot": (".github/copilot-instructions.md", ".github/instructions"),
}


class Survey(NamedTuple):
    lock_files: list[str]  # their names
    migrations: list[str]  # their folders
    agents: list[str]
    feature_list: str | None


def survey(root: str) -> Survey:
    files = project_files(root)
    names = {path.rpartition("/")[2] for path in files}
    # A manifest's lock file may only appear with the first dependency.
    names |= {lock for manifest in names for lock in LOCKS_OF.get(manifest, ())[:1]}
    agents = [
        agent
        for agent, signs in _AGENT_SIGNS.items()
        if any(os.path.exists(os.path.join(root, sign)) for sign in signs)
    ]
    migrations = sorted(set(filter(None, map(_migrations_folder, files))))
    return Survey(
        [name for name in _LOCK_FILES if name in names], migrations, agents, _features(root)
    )


def _migrations_folder(path: str) -> str | None:
    for folder in ("/migrations/", "/db/migrate/", "/alembic/versions/"):
        above, found, _ = f"/{path}".partition(folder)
        if found:
            return (above + folder).strip("/")
    return None


def _features(root: str) -> str | None:
    """Only a list that loads: naming any other would fail every check."""
    try:
        return FeatureFile(root, USUAL_NAME).list.path
    except CheckError:
        return None
