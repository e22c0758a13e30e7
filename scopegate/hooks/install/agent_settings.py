"""Install or remove the hooks in an agent's settings: a repository's, or the user's own."""

import os
import shutil
from typing import NamedTuple

from scopegate.agents.common import Agent
from scopegate.agents.installation import Installation, load_settings
from scopegate.agents.registry import AGENTS, agent_named
from scopegate.contract import json_edit
from scopegate.core.errors import RefusedError
from scopegate.files import read_if_there, replace_in_tree, write_whole
from scopegate.hooks.install.entries import (
    entry_for_user,
    new_settings,
    value_at,
    with_hooks,
    without_hooks,
)

NOT_ON_PATH = "The hooks run `scopegate`, which is not on PATH. Install it with pipx."


class SettingsFile(NamedTuple):
    """One file of an agent's that can hold hooks."""

    agent: Agent  # with the entries that belong in this file
    root: str | None  # of the repository; None for the user's own settings
    file: str
    shown: str

    def edit(self, install: bool) -> bool:
        """Install or remove the hooks, and return whether the file changed."""
        data = read_if_there(self.file)
        text = self._text()
        if not install:
            edited = without_hooks(text, self.agent)
        elif data is None:
            edited = new_settings(self.agent)
        else:
            edited = with_hooks(text, self.agent)
        if edited == text:
            return False
        if edited is None and not os.path.islink(self.file):
            os.remove(self.file)
            return True
        data = json_edit.encode_like("{}\n" if edited is None else edited, data or b"")
        if self.root:
            return replace_in_tree(self.root, self.shown, data)
        write_whole(self.file, data)
        return True

    def has_hooks(self) -> bool:
        return b"scopegate hook " in (read_if_there(self.file) or b"")

    def is_current(self) -> bool:
        """Say whether installing the hooks again would change nothing."""
        text = self._text()
        return with_hooks(text, self.agent) == text

    def positions(self) -> dict[str, int]:
        """Return the index of scopegate's entry in each event's list. Empty unless `is_current`."""
        if not self.is_current():
            return {}
        events = value_at(self._text(), ("hooks",))
        return {event: events[event].index(ours) for event, ours in self.agent.entries.items()}

    def installation(self, roots: tuple[str, ...]) -> Installation:
        """Return what the agent's module needs to tell whether these hooks run in `roots[0]`."""
        folder = self.agent.user_folder()
        return Installation(self.file, self.root is None, folder, roots, self.positions)

    def _text(self) -> str:
        text, settings = load_settings(read_if_there(self.file) or b"", self.shown)
        events = settings.get("hooks", {}) if isinstance(settings, dict) else None
        if not isinstance(events, dict) or not all(
            isinstance(events.get(event, []), list) for event in self.agent.entries
        ):
            raise RefusedError(f"{self.shown} is not laid out as hook settings. Correct it first.")
        return text


def settings_of(agent: Agent, root: str | None) -> SettingsFile:
    """Return the agent's settings file in a repository or, if `root` is None, the user's own."""
    if root:
        return SettingsFile(
            agent, root, os.path.join(root, agent.settings_file), agent.settings_file
        )
    variable, folder, name = agent.user_settings
    shown = os.path.join(os.environ.get(variable) or folder, name)
    entries = {event: entry_for_user(entry, agent) for event, entry in agent.entries.items()}
    agent = agent._replace(entries=entries)
    return SettingsFile(agent, None, agent.user_settings_file(), shown)


def why_silent(root: str) -> list[str]:
    """Return the reasons why installed hooks may not fire. Empty if no hooks are installed.

    No agent gives these reasons itself.
    """
    causes = list[str]()
    for name in AGENTS:
        agent = agent_named(name)
        installed = any(settings_of(agent, place).has_hooks() for place in (root, None))
        causes += agent.why_silent if installed else ()
    return [NOT_ON_PATH, *causes] if causes and not shutil.which("scopegate") else causes
