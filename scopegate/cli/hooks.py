"""`scopegate hooks`."""

import shutil

from scopegate.app.adopt import origin
from scopegate.cli.terminal import parser_for, say
from scopegate.hooks import install_copilot
from scopegate.hooks.install import edit_settings
from scopegate.hooks.install_git import edit_pre_commit
from scopegate.hooks.settings import SETTINGS
from scopegate.hooks.silence import NOT_ON_PATH
from scopegate.observe.repository import Repository


def hooks(argv: list[str]) -> int:
    parser = parser_for(
        "hooks",
        "Add or remove scopegate's hooks in this repository's own settings. Other entries stay.",
        "hooks install claude git",
    )
    parser.add_argument("action", choices=("install", "uninstall"))
    parser.add_argument("agents", nargs="+", choices=(*SETTINGS, "git"))
    parser.add_argument("--source", metavar="OWNER/NAME", help=origin.HELP)
    args = parser.parse_args(argv)
    for agent in args.agents:
        set_up(Repository(), agent, args.action == "install", origin.hosted_at(args.source))
    if args.action == "install" and args.agents != ["git"]:
        say("Hook settings are protected: merge them on their own, before an agent's change.")
    return 0


def set_up(repository: Repository, agent: str, install: bool, source: str) -> None:
    root = repository.work_tree()
    if agent == "git":
        _tell(*edit_pre_commit(repository, install), install)
        return
    if agent == "copilot":
        changed = install_copilot.edit_set_up(root, install, source)
        _tell(install_copilot.PATH, changed, install)
        if install and changed and source == origin.UNKNOWN:
            say(f"  Replace {origin.UNKNOWN} there with the repository that hosts scopegate.")
    settings = SETTINGS[agent]
    _tell(settings.path, edit_settings(root, agent, install), install)
    if install and settings.afterwards:
        say(f"  {settings.afterwards}")
    if install and not shutil.which("scopegate"):
        say(f"  {NOT_ON_PATH}")


def _tell(path: str, changed: bool, install: bool) -> None:
    say(f"{path}: {('installed' if install else 'removed') if changed else 'nothing to change'}")
