"""`scopegate hooks`: install or uninstall an agent's hooks, or git's."""

import json
import re
import shutil
from importlib.metadata import PackageNotFoundError, distribution

from scopegate.agents.common import Agent
from scopegate.agents.registry import AGENTS, agent_named
from scopegate.commands.terminal import parser_for, say
from scopegate.core.errors import CheckError, RefusedError
from scopegate.git.hooks_path import hooks_path
from scopegate.git.repository import Repository
from scopegate.hooks.install.agent_settings import NOT_ON_PATH, SettingsFile, settings_of
from scopegate.hooks.install.git_hook import edit_pre_commit
from scopegate.hooks.install.set_up_workflow import edit_set_up

UNKNOWN_SOURCE = "OWNER/scopegate"
SOURCE_HELP = "the GitHub repository that hosts scopegate (default: the one it was installed from)"


def hooks(argv: list[str]) -> int:
    parser = parser_for(
        "hooks",
        "Add or remove scopegate's hooks in this repository's settings. Other entries stay.",
        "hooks install claude git",
        "hooks install --user claude",
    )
    parser.add_argument("action", choices=("install", "uninstall"))
    parser.add_argument("agents", nargs="+", choices=(*AGENTS, "git"))
    parser.add_argument("--source", metavar="OWNER/NAME", help=SOURCE_HELP)
    user_help = "use your own settings, which load in every repository and subfolder"
    parser.add_argument("--user", action="store_true", help=user_help)
    args = parser.parse_args(argv)
    install = args.action == "install"
    if args.user:
        if "git" in args.agents:
            raise RefusedError("git's hook belongs to one clone. Name `git` without `--user`.")
        for name in args.agents:
            _edit_settings(agent_named(name), None, install)
        return 0
    repository, source = Repository(), hosted_at(args.source)
    for agent in args.agents:
        set_up(repository, agent, install, source)
    if install and args.agents != ["git"]:
        say("Hook settings are protected: merge them on their own, before an agent's change.")
    return 0


def set_up(repository: Repository, name: str, install: bool, source: str) -> None:
    """Install or remove the hooks of one agent, or of git, and print what changed."""
    root = repository.work_tree()
    if name == "git":
        for path, changed in edit_pre_commit(repository, install):
            _tell(path, changed, install)
        if install:
            _tell_of_hooks_path(repository)
        return
    agent = agent_named(name)
    if agent.set_up_workflow:
        changed = edit_set_up(root, name, agent.set_up_workflow, install, source)
        _tell(agent.set_up_workflow, changed, install)
        if install and changed and source == UNKNOWN_SOURCE:
            say(f"  Replace {UNKNOWN_SOURCE} there with the repository that hosts scopegate.")
    _edit_settings(agent, root, install)


def _edit_settings(agent: Agent, root: str | None, install: bool) -> None:
    settings = settings_of(agent, root)
    _tell(settings.shown, settings.edit(install), install)
    # A cloud job never sees a user's settings.
    if install and agent.after_install and (root or not agent.set_up_workflow):
        say(f"  {agent.after_install}")
    if install and not shutil.which("scopegate"):
        say(f"  {NOT_ON_PATH}")
    if install:
        _tell_of_off_switches(settings)


def _tell_of_off_switches(settings: SettingsFile) -> None:
    roots = (settings.root,) if settings.root else ()
    try:
        for fix in settings.agent.off_switches(settings.installation(roots)):
            say(f"  A setting turns these hooks off. {fix}")
    except (CheckError, OSError) as error:
        say(f"  Whether a setting turns these hooks off is unknown: {error}")


def _tell_of_hooks_path(repository: Repository) -> None:
    where = hooks_path(repository)
    fault = where.fault()
    if fault:
        say(f"  {' '.join(fault)}")
    elif where.needs_main_checkout:
        say(
            f"  `core.hooksPath` is `{where.setting}`, so git runs no hook in a linked work tree,"
            f" where `.git` is a file. Run {where.how_to_unset}, and install again."
        )


def _tell(path: str, changed: bool, install: bool) -> None:
    say(f"{path}: {('installed' if install else 'removed') if changed else 'nothing to change'}")


def hosted_at(given: str | None) -> str:
    """Return the OWNER/NAME of the repository that hosts scopegate.

    That is the one given, else the one that it was installed from, else a placeholder.
    """
    if given is not None:
        if not re.fullmatch(r"[\w.-]+/[\w.-]+", given, re.ASCII):
            raise RefusedError(f"`{given}` is not a repository. Write it as OWNER/NAME.")
        return given
    try:
        address = json.loads(distribution("scopegate").read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        return UNKNOWN_SOURCE
    found = re.search(r"github\.com[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", address.get("url", ""))
    return found[1] if found else UNKNOWN_SOURCE
