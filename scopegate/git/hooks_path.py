"""Where git looks for a work tree's hooks, and whether it can find any there."""

import os
from pathlib import Path
from typing import NamedTuple

from scopegate.git.repository import Repository


class HooksPath(NamedTuple):
    folder: str
    setting: str | None  # the value of `core.hooksPath`
    scope: str = "local"  # of the configuration that sets it

    @property
    def how_to_unset(self) -> str:
        return f"`git config --{self.scope} --unset core.hooksPath`"

    @property
    def cannot_be_a_folder(self) -> bool:
        """Whether no folder can be made here: the setting is empty, or a file is in the way.

        That is so for `/dev/null`, and for `.git/hooks` in a linked work tree, where `.git` is a
        file.
        """
        places = (Path(self.folder), *Path(self.folder).parents)
        return self.setting == "" or any(place.exists() and not place.is_dir() for place in places)

    @property
    def needs_main_checkout(self) -> bool:
        """Whether the setting starts with `.git`, which is a folder only in the main checkout."""
        return Path(self.setting or "").parts[:1] == (".git",)

    def fault(self) -> tuple[str, str] | None:
        """Return why the setting leaves git no hook to run here, and the fix, or else None."""
        if self.setting is None or (self.setting and os.path.isdir(self.folder)):
            return None
        cause = f"git runs no hook here: `core.hooksPath` is `{self.setting}`"
        if not self.cannot_be_a_folder:
            fix = f"Run the tool that makes it, such as husky, or run {self.how_to_unset}."
            return f"{cause}, and there is no such folder.", fix
        fix = f"Run {self.how_to_unset}, and then `scopegate hooks install git`."
        if self.needs_main_checkout:
            return f"{cause}, and in a linked work tree `.git` is a file.", fix
        return f"{cause}, which is not a folder.", fix


def hooks_path(repository: Repository) -> HooksPath:
    git = repository.git._replace(settings=())  # scopegate's own setting turns hooks off
    question = ("config", "-z", "--show-scope", "--type=path", "--get", "core.hooksPath")
    status, answer, _ = git.attempt(*question)
    if status:
        return HooksPath(os.path.realpath(os.path.join(repository.common_dir, "hooks")), None)
    scope, setting = answer.split("\0")[:2]
    folder = os.path.realpath(os.path.join(repository.work_tree(), setting))
    return HooksPath(folder, setting, scope)


def has_configured_hook(repository: Repository, name: str) -> bool:
    """Return whether this clone's own configuration has a hook of that name."""
    keys = repository.git.run("config", "--local", "--name-only", "--list")
    return f"hook.{name}.event" in keys.split()


def configure_hook(repository: Repository, name: str, event: str, command: str) -> None:
    repository.git.run("config", "--local", f"hook.{name}.event", event)
    repository.git.run("config", "--local", f"hook.{name}.command", command)


def remove_configured_hook(repository: Repository, name: str) -> None:
    repository.git.run("config", "--local", "--remove-section", f"hook.{name}")
