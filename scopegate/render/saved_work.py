"""What is said of uncommitted work that a call destroyed, or that waits in a stash."""

from collections.abc import Collection

from scopegate.core.text import plural
from scopegate.render.wording import inert

_MOST_NAMED = 5
_LONGEST_NAME = 100


def replaced(ids: dict[str, str]) -> str:
    """`ids` has each path's saved version. The latest one may soon be the agent's own."""
    versions = _some([f"{path} (ID {version})" for path, version in ids.items()])
    return inert(
        f"scopegate: a person's uncommitted work in {plural(len(ids), 'file')} was overwritten or"
        f" removed while this command ran: {versions}. Their version is saved, and"
        " `scopegate undo --restore PATH --from ID` brings it back. Tell them, and don't run the"
        " command again until they have answered."
    )


def lost(reasons: dict[str, str]) -> str:
    """`reasons` says, for each path, why it could not be saved."""
    return inert(
        f"scopegate: this call changed or removed uncommitted work in"
        f" {plural(len(reasons), 'file')} that could not be saved first"
        f" ({_some(dict.fromkeys(reasons.values()))}): {_some(reasons)}."
        " scopegate has no copy of what was there. Tell the person."
    )


def lost_repositories(roots: list[str]) -> str:
    return inert(
        f"scopegate: this call removed or moved a nested repository: {_some(roots)}. scopegate has"
        " no copy of its commits, and `scopegate undo --list` shows which of its files are saved."
        " Unless you made it yourself, tell the person."
    )


def left_in_stash(names: list[str]) -> str:
    """For `status`."""
    return f"An agent's session left work in a stash: {_some(names)}. See `git stash list`."


def stash_at_stop(names: list[str]) -> str:
    return (
        f"scopegate: this session left work in a stash: {_some(names)}. It may hold a person's"
        " work too. Before you stop, bring it back with `git stash pop`, or tell the person that"
        " it is there."
    )


def _some(names: Collection[str]) -> str:
    shown = [_shortened(name) for name in list(names)[:_MOST_NAMED]]
    if len(names) > len(shown):
        shown.append(f"and {len(names) - len(shown):,} more")
    return ", ".join(shown)


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"...{name[-_LONGEST_NAME:]}"
