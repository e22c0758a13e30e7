"""Check that the agents' hooks and git's are installed, and that they run."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress

from scopegate.agents.registry import AGENTS, agent_named
from scopegate.commands.doctor.set_up import Result, SetUp
from scopegate.core.errors import CheckError, RefusedError
from scopegate.core.rules.logs import wants_log
from scopegate.git.hooks_path import hooks_path
from scopegate.git.repository import Repository
from scopegate.guard.invocation import state_of
from scopegate.hooks.install.agent_settings import NOT_ON_PATH, SettingsFile, settings_of
from scopegate.hooks.install.git_hook import is_displaced, was_git_hook_installed
from scopegate.state.local_state import timestamp


def check_hooks(set_up: SetUp) -> Iterator[Result]:
    installed, wanted, in_project = list[str](), list[str](), list[str]()
    for name in AGENTS:
        agent = agent_named(name)
        project, user = settings_of(agent, set_up.root), settings_of(agent, None)
        places = [place for place in (project, user) if place.has_hooks()]
        if places:
            installed.append(name)
            in_project += [name] * (user not in places)
            yield from _installed(name, places, user, set_up)
        elif set_up.has(*agent.signs):
            wanted.append(name)
    yield from _git_hook(set_up.repository)
    # An agent's files in the repository may be there only because other people use it.
    missing = [name for name in wanted if not installed or _has_run_here(name)]
    if missing or not installed:
        message = f"No hooks are installed for {' or '.join(missing) or 'any agent'}."
        fix = f"Run `scopegate hooks install {' '.join(missing) or 'AGENT'}`."
        if installed or _asks_for_a_log(set_up):
            yield Result("problem", message, fix)
        else:
            yield Result("unchecked", f"{message} The gate works without them.", fix)
    if not installed:
        return
    if not shutil.which("scopegate"):
        yield Result("problem", "The hooks cannot start.", NOT_ON_PATH)
    if last := state_of(set_up.repository).last_hook():
        yield Result("ok", f"One last fired at {timestamp(last[1])[:16]}Z, through {last[0]}.")
    else:
        causes = (cause for name in in_project for cause in agent_named(name).why_silent)
        fix = " ".join(["Let the agent make one call here.", *causes])
        yield Result("problem", "No hook has ever fired in this clone.", fix)


def _asks_for_a_log(set_up: SetUp) -> bool:
    """Whether the policy has a rule about commands, which hooks enforce and record."""
    with suppress(CheckError):  # the `policy` check reports an invalid policy
        return wants_log([set_up.policy._replace(require_log=True)]) if set_up.policy else False
    return False


def _installed(
    name: str, places: list[SettingsFile], user: SettingsFile, set_up: SetUp
) -> list[Result]:
    problems = []
    for place in places:
        install = f"`scopegate hooks install {name}{' --user' * (place is user)}`"
        try:
            if not place.is_current():
                message = f"{place.shown} lacks some hooks, or has older ones."
                problems.append(Result("problem", message, f"Run {install}."))
        except (CheckError, RefusedError) as error:
            problems.append(Result("problem", str(error), f"Then run {install}."))
    try:
        problems += _obstacles(name, places, set_up)
    except (CheckError, RefusedError, OSError, ValueError) as error:
        problems.append(Result("unchecked", f"Whether {name} runs them is unknown: {error}"))
    shown = " and ".join(place.shown for place in places)
    return problems or [Result("ok", f"Those for {name} are in {shown}.")]


def _obstacles(name: str, places: list[SettingsFile], set_up: SetUp) -> Iterator[Result]:
    """Yield what stops the agent from running the hooks, unless it runs those of any one file."""
    agent = agent_named(name)
    roots = (set_up.root, state_of(set_up.repository).tree.main_checkout().root)
    found = []
    for place in places:
        installed = place.installation(roots)
        fixes = list(agent.off_switches(installed))
        problems = [Result("problem", f"A setting turns {name}'s hooks off.", fix) for fix in fixes]
        trust = agent.missing_trust(installed) if _has_run_here(name) else ""
        if trust:
            problems.append(Result("problem", f"{name} will not run them.", trust))
        found.append(problems)
    if all(found):
        yield from found[0]


def _has_run_here(name: str) -> bool:
    return os.path.isdir(agent_named(name).user_folder())


def _git_hook(repository: Repository) -> Iterator[Result]:
    where = hooks_path(repository)
    fault = where.fault()
    if fault:
        # git's hook is optional.
        yield Result("problem" if was_git_hook_installed(repository) else "unchecked", *fault)
    elif is_displaced(repository):
        message = "Another tool has replaced git's pre-commit hook."
        if where.setting:
            message += f" `core.hooksPath` is `{where.setting}`."
        yield Result("problem", message, "Run `scopegate hooks install git`.")
