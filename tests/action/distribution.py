"""scopegate as other tools fetch it: a git repository, with wheels for what it needs."""

import shutil

from tests.action.tools import installed
from tests.support.scratch import PROJECT, Scratch

FOLDERS = ("scopegate", "native")
FILES = (
    ".pre-commit-hooks.yaml",
    "LICENSE",
    "README.md",
    "action.yml",
    "entrypoint.py",
    "pyproject.toml",
    "requirements.txt",
)


def publish(parent):
    """The working tree, so that a test sees what is not yet committed, tagged `v1`."""
    hosted = Scratch.create(parent, name="hosted")
    for name in FOLDERS:
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(PROJECT / name, hosted.path / name, ignore=ignore)
    for name in FILES:
        shutil.copy(PROJECT / name, hosted.path)
    hosted.commit()
    hosted.git("tag", "v1")
    return hosted


def offline_pip():
    return {
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(installed("wheels")),
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    }
