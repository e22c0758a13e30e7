"""`scopegate doctor`: what in the set-up does not hold yet, each with its fix. It writes nothing.

To add a check, write a function from a `SetUp` to its results, and name it in `CHECKS`.
"""

import os
import re
import shutil
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import yaml

from scopegate.agents.registry import AGENTS, agent_named
from scopegate.commands.check import FORMATS
from scopegate.commands.hooks import UNKNOWN_SOURCE
from scopegate.commands.terminal import chosen_format, parser_for, say
from scopegate.confine.engine import INSTALL_ALL, what_fails_to_start, what_is_missing
from scopegate.core import layout
from scopegate.core.contract import Contract
from scopegate.core.errors import CheckError, RefusedError
from scopegate.core.text import decode
from scopegate.files import below, read_if_there
from scopegate.gate.contracts import ContractFiles
from scopegate.gate.request import Request
from scopegate.gate.trees import Trees
from scopegate.git.repository import Repository
from scopegate.git.scratch import ScratchGit
from scopegate.github.client import ApiError, Client
from scopegate.github.connection import local_connection
from scopegate.github.rules import CODEOWNERS, Rules, read_rules, rejected_owner_lines, unowned
from scopegate.guard.visit import state_of
from scopegate.hooks.install import NOT_ON_PATH, Settings, is_displaced, load_settings, settings_of
from scopegate.render.json import encode
from scopegate.shell.redact import redact_secrets, secret_values
from scopegate.state.local_state import timestamp

State = Literal["ok", "unchecked", "problem", "error"]
_EXIT_CODES = {"ok": 0, "unchecked": 0, "problem": 1, "error": 2}
_GITLAB = ".gitlab-ci.yml"
_RULES_PAGE = "Under Settings, Rules on GitHub,"


class Result(NamedTuple):
    state: State
    message: str
    fix: str = ""


class Job(NamedTuple):
    """One that gives the verdict."""

    workflow: str
    name: str  # of its check
    reads_issues: bool


class UncheckedError(Exception):
    """A check lacks something that it needs. The arguments are a message and a fix."""


class SetUp:
    """What the checks look at, each part read once. The base is the default branch."""

    def __init__(self, repository: Repository, scratch: ScratchGit) -> None:
        self.repository, self._scratch, self._objects = repository, scratch, scratch.objects
        self.root = repository.work_tree()
        found = None if repository.is_empty() else repository.default_base(None)
        self._commit = found.commit if found else None
        self.branch = (found and found.branch) or "the default branch"
        self.base = re.sub(r"^refs/\w+/", "", found.full_name) if found else self.branch
        self.merge = f"merge it into {self.branch}, and fetch"

    def on_base(self, path: str) -> bytes | None:
        entry = self._objects.entry(self._commit, path) if self._commit else None
        if entry is None or not entry.is_file:
            return None
        return self._objects.read(entry.id, path, 3_000_000)  # GitHub's limit for CODEOWNERS

    def has(self, *paths: str) -> bool:
        return any(os.path.lexists(os.path.join(self.root, path)) for path in paths)

    @cached_property
    def contracts(self) -> ContractFiles:
        assert self._commit
        return ContractFiles(Trees.at(self._scratch, self._commit, Request(refreshes=True)))

    @cached_property
    def policy(self) -> Contract | None:
        own = self.contracts.policy(self._commit) if self._commit else None
        return own and self.contracts.with_shared(own)[0]

    @cached_property
    def workflows(self) -> dict[str, bytes]:
        names = self._objects.listing(self._commit, layout.WORKFLOWS) if self._commit else {}
        paths = (layout.WORKFLOWS + name for name in names if name.endswith((".yml", ".yaml")))
        return {path: self.on_base(path) or b"" for path in paths}

    @cached_property
    def jobs(self) -> list[Job]:
        return [job for path, data in self.workflows.items() for job in _gate_jobs(path, data)]

    @cached_property
    def client(self) -> Client:
        url = self.repository.remote_url()
        connection = local_connection(url, os.environ)
        if connection is None and not url:
            raise UncheckedError("There is no remote `origin`.", "Run `git remote add origin URL`.")
        if connection is None:
            fix = "For GitHub Enterprise Server, set GH_HOST and GH_ENTERPRISE_TOKEN."
            raise UncheckedError("The remote `origin` is not on GitHub.", fix)
        if not connection.token:
            fix = "Run `GH_TOKEN=$(gh auth token) scopegate doctor`."
            raise UncheckedError("There is no token to ask GitHub with.", fix)
        return Client(connection)

    @cached_property
    def rules(self) -> Rules:
        return read_rules(self.client, self.branch)


def doctor(argv: list[str]) -> int:
    description = (
        "Say what in the set-up does not hold yet, and how to fix it. With GH_TOKEN or\n"
        "GITHUB_TOKEN set, also check the default branch's rules on GitHub."
    )
    form = chosen_format(parser_for("doctor", description, "doctor"), argv, FORMATS[:2])
    repository = Repository()
    with ScratchGit(repository) as scratch:
        set_up = SetUp(repository, scratch)
        results = [(name, result) for name in CHECKS for result in _results(name, set_up)]
    status = max(_EXIT_CODES[result.state] for _, result in results)
    if form == "json":
        listed = [{"check": name, **result._asdict()} for name, result in results]
        print(encode({"version": 1, "ok": not status, "results": listed}))
        return status
    for name, (state, message, fix) in results:
        say(f"{state:<10} {name}: {message}", *([f"{'':<10} {fix}"] if fix else []))
    return status


def _results(name: str, set_up: SetUp) -> Iterator[Result]:
    """A check that fails leaves the others to run."""
    try:
        yield from CHECKS[name](set_up)
    except UncheckedError as lack:
        yield Result("unchecked", *lack.args)
    except ApiError as error:
        cause = redact_secrets(error.problems[0].cause, secret_values(os.environ))
        yield Result("error", cause, "Check the network, and that the token can read this remote.")
    except CheckError as error:
        yield from _problems(error, "error")


def _problems(error: CheckError, state: State, lead: str = "") -> Iterator[Result]:
    return (Result(state, f"{lead}{p._replace(fix='')}", p.fix) for p in error.problems)


def _policy(set_up: SetUp) -> Iterator[Result]:
    try:
        policy = set_up.policy
    except CheckError as error:
        yield from _problems(error, "problem", f"It is invalid on {set_up.base}. ")
        return
    if policy:
        yield Result("ok", f"{policy.path} is on {set_up.base}.")
        yield from _folder_policies(set_up, policy)
    else:
        first = "Commit it," if set_up.has(*layout.POLICIES) else "Run `scopegate init`, commit it,"
        yield Result("problem", f"There is no policy on {set_up.base}.", f"{first} {set_up.merge}.")


def _folder_policies(set_up: SetUp, root: Contract) -> Iterator[Result]:
    files = set_up.contracts
    for folder in files.folders_with_policies(root):
        try:
            files.policy(files.trees.rules, folder)
        except CheckError as error:
            yield from _problems(error, "problem", f"It is invalid on {set_up.base}. ")


# Workflows.


def _mapping(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


@cache
def _parsed(data: bytes) -> dict[str, Any]:
    """Every scalar stays text, since YAML 1.1 reads the key `on` as true."""
    try:
        return _mapping(yaml.load(data, Loader=yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        return {}


def _events(workflow: dict[str, Any]) -> set[str]:
    events = workflow.get("on", ())
    return {events} if isinstance(events, str) else set(map(str, events))


def _gate_jobs(path: str, data: bytes) -> list[Job]:
    workflow = _parsed(data)
    if not _events(workflow) & {"pull_request_target", "pull_request"}:
        return []
    gates, rerunners = list[Job](), list[Job]()
    for name, value in _mapping(workflow.get("jobs")).items():
        job = _mapping(value)
        steps = [step for step in map(_mapping, [job, *job.get("steps", ())]) if _judges(step)]
        if not steps:
            continue
        granted = job.get("permissions", workflow.get("permissions"))
        reads_issues = (
            granted in ("read-all", "write-all")
            or _mapping(granted).get("issues") in ("read", "write")
            or "secrets." in str(_mapping(steps[0].get("with")).get("token"))
        )
        kind = rerunners if _mapping(granted).get("actions") == "write" else gates
        # The written workflow's job has another name when it is skipped.
        shown = re.sub(r"^\$\{\{.*\|\| *'([^']+)' *\}\}$", r"\1", str(job.get("name", name)))
        kind.append(Job(path, shown, reads_issues))
    return gates or rerunners


def _judges(step: dict[str, Any]) -> bool:
    return "scopegate" in str(step.get("uses")).lower() or "scopegate check" in str(step.get("run"))


def _workflow(set_up: SetUp) -> Iterator[Result]:
    problems = list(_workflow_problems(set_up))
    paths = dict.fromkeys(job.workflow for job in set_up.jobs) or [_GITLAB]
    yield from problems or (Result("ok", f"{path} is on {set_up.base}.") for path in paths)


def _workflow_problems(set_up: SetUp) -> Iterator[Result]:
    files = sorted(Path(set_up.root, layout.WORKFLOWS).glob("*.y*ml"))
    unmerged = {layout.WORKFLOWS + f.name: f.read_bytes() for f in files if f.is_file()}
    for path, data in (unmerged | set_up.workflows).items():
        if UNKNOWN_SOURCE in str(parsed := _parsed(data)):
            fix = f"Name the repository that hosts scopegate there, {set_up.merge}."
            yield Result("problem", f"{path} has the placeholder {UNKNOWN_SOURCE}.", fix)
        elif not parsed and b"scopegate" in data:
            yield Result("problem", f"{path} is not valid YAML.", f"Correct it, {set_up.merge}.")
    if not set_up.jobs:
        if b"scopegate" not in (set_up.on_base(_GITLAB) or b""):
            written = [path for path, data in unmerged.items() if _gate_jobs(path, data)]
            first = f"Commit {written[0]}" if written else "Run `scopegate init`, commit it"
            message = f"No workflow on {set_up.base} runs scopegate on pull requests."
            yield Result("problem", message, f"{first}, {set_up.merge}.")
        return
    with suppress(CheckError):  # the policy's own check reports it
        yield from _lacks(set_up, set_up.policy) if set_up.policy else ()


def _lacks(set_up: SetUp, policy: Contract) -> Iterator[Result]:
    """What the policy's switches need of the workflows."""
    ours = [_parsed(data) for data in set_up.workflows.values() if b"scopegate" in data]
    events = {event for workflow in ours for event in _events(workflow)}
    renew = f"Move {set_up.jobs[0].workflow} aside, run `scopegate init`, {set_up.merge}."
    if policy.tasks_from_issues:
        for job in (job for job in set_up.jobs if not job.reads_issues):
            message = f"`tasks_from_issues` is on, but the job `{job.name}` cannot read issues."
            fix = f"Add `issues: read` to its `permissions` in {job.workflow}."
            yield Result("problem", message, fix)
        if "issues" not in events:
            message = "`tasks_from_issues` is on, but no workflow runs on the `issues` event."
            yield Result("problem", message, renew)
    if policy.approve_by_review:
        if "pull_request_review" not in events:
            message = "`approve_by_review` is on, but no workflow runs on `pull_request_review`."
            fix = f"Run `scopegate init`, commit the review workflow, {set_up.merge}."
            yield Result("problem", message, fix)
        if "workflow_run" not in events:
            message = "`approve_by_review` is on, but no workflow runs on `workflow_run`."
            yield Result("problem", message, renew)


# Hooks.


def _hooks(set_up: SetUp) -> Iterator[Result]:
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
    if is_displaced(set_up.repository):
        message = "Another tool has replaced git's pre-commit hook."
        yield Result("problem", message, "Run `scopegate hooks install git`.")
    # A sign may be of an agent that only other people use.
    missing = [name for name in wanted if not installed or _user_folder(name).is_dir()]
    if missing or not installed:
        message = f"No hooks are installed for {' or '.join(missing) or 'any agent'}."
        fix = f"Run `scopegate hooks install {' '.join(missing) or 'AGENT'}`."
        yield Result("problem", message, fix)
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


def _installed(name: str, places: list[Settings], user: Settings, set_up: SetUp) -> list[Result]:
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
        if _user_folder(name).is_dir() and name in _DISTRUST:
            reasons = [_DISTRUST[name](place, set_up) for place in places]
            if all(reasons):
                problems.append(Result("problem", f"{name} will not run them.", reasons[0]))
    except (CheckError, OSError, ValueError) as error:
        problems.append(Result("unchecked", f"Whether {name} trusts them is unknown: {error}"))
    shown = " and ".join(place.shown for place in places)
    return problems or [Result("ok", f"Those for {name} are in {shown}.")]


def _user_folder(name: str) -> Path:
    folder = Path(agent_named(name).user_settings_file()).parent
    return folder.parent if folder.name == "hooks" else folder


def _json_in(file: Path) -> dict[str, Any]:
    return _mapping(load_settings(read_if_there(str(file)) or b"", str(file))[1])


def _claude_distrust(_place: Settings, set_up: SetUp) -> str:
    project = Path(set_up.root, ".claude")
    user = _user_folder("claude") / "settings.json"
    for file in (project / "settings.local.json", project / "settings.json", user):
        if (is_off := _json_in(file).get("disableAllHooks")) is not None:
            return f"Remove `disableAllHooks` from {file}." if is_off else ""
    return ""


def _codex_distrust(place: Settings, set_up: SetUp) -> str:
    data = read_if_there(str(_user_folder("codex") / "config.toml")) or b""
    config = tomllib.loads(data.decode("utf-8-sig"))
    roots = (set_up.root, state_of(set_up.repository).tree.main_checkout().root)
    projects = (_mapping(_mapping(config.get("projects")).get(root)) for root in roots)
    if place.root and not any(project.get("trust_level") == "trusted" for project in projects):
        return "Run `codex` here, trust the folder, and trust the hooks in `/hooks`."
    files = [os.path.join(root, place.shown) for root in roots] if place.root else [place.file]
    states = _mapping(_mapping(config.get("hooks")).get("state"))
    for event, position in place.positions().items():
        name = re.sub(r"\B(?=[A-Z])", "_", event).lower()
        found = (_mapping(states.get(f"{file}:{name}:{position}:0")) for file in files)
        if not any(state.get("trusted_hash") and state.get("enabled", True) for state in found):
            return "Run `codex` here, and trust and enable the hooks in `/hooks`."
    return ""


def _gemini_distrust(_place: Settings, set_up: SetUp) -> str:
    folder = _user_folder("gemini")
    security = _mapping(_json_in(folder / "settings.json").get("security"))
    asks = _mapping(security.get("folderTrust")).get("enabled", True)
    if not asks or os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return ""
    levels = {
        os.path.dirname(path) if level == "TRUST_PARENT" else path: level
        for path, level in _json_in(folder / "trustedFolders.json").items()
    }
    nearest = max((path for path in levels if _contains(path, set_up.root)), key=len, default=None)
    trusted = nearest is not None and levels[nearest] != "DO_NOT_TRUST"
    return "" if trusted else "Run `gemini` here, and trust the folder."


def _copilot_distrust(place: Settings, set_up: SetUp) -> str:
    folders = _json_in(_user_folder("copilot") / "config.json").get("trustedFolders") or ()
    trusted = not place.root or any(_contains(str(folder), set_up.root) for folder in folders)
    return "" if trusted else "Run `copilot` here, and trust the folder."


def _contains(folder: str, root: str) -> bool:
    return below(os.path.realpath(folder), root) is not None


# What would make an agent run the hooks in these settings; empty if it does.
_DISTRUST = {
    "claude": _claude_distrust,
    "codex": _codex_distrust,
    "gemini": _gemini_distrust,
    "copilot": _copilot_distrust,
}


# GitHub.


def _required_check(set_up: SetUp) -> Iterator[Result]:
    rules, branch = set_up.rules, set_up.branch
    names = [job.name for job in set_up.jobs] or [layout.GATE_JOB]
    paths = {job.workflow for job in set_up.jobs}
    workflows = (path for path in rules.workflows if path in paths or "scopegate" in path)
    if required := next(filter(rules.require, names), None) or next(workflows, None):
        yield Result("ok", f"{branch} requires `{required}`.")
    elif any("${{" in name for name in names):
        yield Result("unchecked", "The job's name is computed.", "Give it a plain `name`.")
    else:
        message = f"{branch} does not require `{names[0]}`, so a blocked change can merge."
        yield Result("problem", message, f"{_RULES_PAGE} require that status check for {branch}.")


def _code_owners(set_up: SetUp) -> Iterator[Result]:
    is_required, branch = set_up.rules.code_owner_review, set_up.branch
    file = next((path for path in CODEOWNERS if set_up.on_base(path) is not None), CODEOWNERS[0])
    text = decode(set_up.on_base(file) or b"", file, "contract_invalid")
    rejected = rejected_owner_lines(set_up.client, branch) if text else set()
    # Any workflow, a new one too, can report a check of the required name.
    bare = unowned([*set_up.workflows, f"{layout.WORKFLOWS}*"], text, rejected)
    if bare:
        lines = ", ".join(map(str, sorted(rejected)))
        why = f" GitHub rejects line {lines} of {file}." if rejected else ""
        fix = f"End {file} with `/.github/ @OWNER`, naming an owner who can write, {set_up.merge}."
        yield Result("problem", f"{bare[0]} has no code owner on {set_up.base}.{why}", fix)
    if not is_required:
        fix = f"{_RULES_PAGE} require a review from code owners for {branch}."
        yield Result("problem", f"{branch} takes changes without their code owner's review.", fix)
    elif not bare:
        yield Result("ok", "A change to a workflow needs its code owner's review.")


def _confinement(_: SetUp) -> Iterator[Result]:
    """It is optional, so only a half-done installation is a problem."""
    if not shutil.which("srt"):
        raise UncheckedError("`srt` is not installed. Only `--confine` needs it.", INSTALL_ALL)
    problems = list(what_is_missing()) or list(what_fails_to_start())
    yield from (Result("problem", problem.cause, problem.fix) for problem in problems)
    if not problems:
        yield Result("ok", "The sandbox engine is ready for `--confine`.")


CHECKS: dict[str, Callable[[SetUp], Iterator[Result]]] = {
    "policy": _policy,
    "workflow": _workflow,
    "hooks": _hooks,
    "required check": _required_check,
    "code owners": _code_owners,
    "confinement": _confinement,
}
