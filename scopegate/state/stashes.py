"""Which of the clone's stashes were made by an agent's session."""

import json
import os
from collections.abc import Container
from typing import TypedDict

from scopegate.files import overwrite, read_if_there
from scopegate.git.status import stashes
from scopegate.state.local_state import LocalState

_FORMAT = 1


class _Stash(TypedDict):
    session: str
    mentioned: bool  # at that session's stop


class LeftStashes:
    """The stashes that sessions have made, so that each can be reminded of its own."""

    def __init__(self, state: LocalState) -> None:
        self._state = state
        self._file = os.path.join(state.home, "stashes.json")
        self._by_commit: dict[str, _Stash]
        try:
            saved = json.loads(read_if_there(self._file) or b"")["stashes"]
            self._by_commit = {
                commit: _Stash(session=stash["session"], mentioned=stash["mentioned"])
                for commit, stash in saved.items()
            }
        except (ValueError, TypeError, KeyError, AttributeError):
            self._by_commit = {}

    def note(self, session: str, before: Container[str]) -> None:
        """Count as the session's each stash that was not there before its command."""
        present = stashes(self._state.tree)
        self._by_commit = {c: stash for c, stash in self._by_commit.items() if c in present}
        for commit in present:
            if commit not in before:
                self._by_commit.setdefault(commit, _Stash(session=session, mentioned=False))
        self._save()

    def names(self) -> list[str]:
        """Return the names of those that are still there, such as `stash@{0}`."""
        return self._names(list(self._by_commit))

    def mention(self, session: str) -> list[str]:
        """As `names`, for one session's stashes. Each is returned only once."""
        untold = _Stash(session=session, mentioned=False)
        commits = [commit for commit, stash in self._by_commit.items() if stash == untold]
        for commit in commits:
            self._by_commit[commit]["mentioned"] = True
        if commits:
            self._save()
        return self._names(commits)

    def _names(self, commits: list[str]) -> list[str]:
        present = stashes(self._state.tree) if commits else {}
        return [name for commit, name in present.items() if commit in commits]

    def _save(self) -> None:
        if self._state.is_writable:
            saved = {"version": _FORMAT, "stashes": self._by_commit}
            overwrite(self._file, json.dumps(saved).encode())
