"""`scopegate init`: write a first policy and the workflows, and overwrite nothing."""

import json
import os
import sys
from importlib.resources import files
from typing import NamedTuple

from scopegate.agents.registry import AGENTS, agent_named
from scopegate.commands.feature import USUAL_NAME, FeatureFile
from scopegate.commands.hooks import SOURCE_HELP, UNKNOWN_SOURCE, hosted_at, set_up
from scopegate.commands.propose import LOCKS_OF
from scopegate.commands.terminal import parser_for, say
from scopegate.contract.patterns import literal
from scopegate.core import layout
from scopegate.core.errors import CheckError
from scopegate.files import write_in_tree
from scopegate.git.repository import Repository, project_files
from scopegate.github.actions_policy import command_to_allow

_LOCK_FILES = (
    *(lock for locks in LOCKS_OF.values() for lock in locks),
    *("npm-shrinkwrap.json", "bun.lockb", "deno.lock", "pylock.toml", "mix.lock", "pubspec.lock"),
    *("gradle.lockfile", "packages.lock.json", "flake.lock"),
)
_EVENTS = (
    *("pull_request_target", "merge_group", "issue_comment", "issues", "workflow_run"),
    "pull_request_review",
)
_SOLO_RISK = (
    "Self-approval is on. The risk: an agent that holds your GitHub token can approve its own"
    " contract. Give agents a token that cannot comment as you."
)
WORKFLOW = f"{layout.WORKFLOWS}scopegate.yml"
_REVIEW_WORKFLOW = f"{layout.WORKFLOWS}scopegate-review.yml"
_ISSUE_FORM = ".github/ISSUE_TEMPLATE/agent-task.yml"
_OLDER_WORKFLOW = (
    "  Posted tasks and reviews need `issues: read` and the `issues` and `workflow_run` events in"
    f" {WORKFLOW}. If it lacks them, move it aside and run `scopegate init` again."
)
_MOST_FOLDERS = 10


def init(argv: list[str]) -> int:
    parser = parser_for(
        "init",
        "Write a commented policy and the workflow for this repository. Overwrites nothing.",
        "init",
        "init --solo --hooks claude",
    )
    add = parser.add_argument
    add("--solo", action="store_true", help="let a pull request's author approve it")
    add("--hooks", choices=(*AGENTS, "git"), action="append", help="also install these hooks")
    add("--issue-form", action="store_true", help="also write an issue form that asks for paths")
    add("--source", metavar="OWNER/NAME", help=SOURCE_HELP)
    args = parser.parse_args(argv)
    repository, source = Repository(), hosted_at(args.source)
    found = survey(repository.work_tree())
    written = initialise(repository.work_tree(), found, args.solo, source, args.issue_form)
    for path, is_new in written.items():
        say(f"{path}: {'written' if is_new else 'already there, and left alone'}")
    if written.get(WORKFLOW) and source == UNKNOWN_SOURCE:
        say(f"In {WORKFLOW}, replace {UNKNOWN_SOURCE} with the repository that hosts scopegate.")
    is_new_setup = any(is_new for path, is_new in written.items() if path != _ISSUE_FORM)
    if is_new_setup and not written.get(WORKFLOW):
        say(_OLDER_WORKFLOW)
    if args.solo:
        policy_is_new = next(iter(written.values()))
        say(_SOLO_RISK if policy_is_new else "For --solo, add `allow_self_approval: true` to it.")
    agents = args.hooks or [agent for agent in found.agents if _agrees(agent)]
    for agent in agents:
        set_up(repository, agent, True, source)
    if not agents:
        names = " ".join(found.agents) or "AGENT"
        say(f"To keep an agent in scope while it works: scopegate hooks install {names}")
    if not os.path.lexists(os.path.join(repository.work_tree(), _ISSUE_FORM)):
        say("For an issue form that asks which paths may change: scopegate init --issue-form")
    _say_next_steps([path for path in written if path.startswith(layout.WORKFLOWS)])
    return 0


def _say_next_steps(workflows: list[str]) -> None:
    say(
        "",
        "Next, in this order:",
        "  1. Commit these files, and merge them into the default branch.",
        "  2. In a public repository, have an admin add an Actions policy for these two workflows.",
        "     Target only them: a policy for all workflows would stop your other CI. This does it:",
        f"     {command_to_allow(workflows, _EVENTS)}",
        "  3. Add a code-owner rule for /.github/, and require code-owner review.",
        "  4. Open a pull request, and see the job run once.",
        "  5. Require the `scopegate` check in the branch's protection rule.",
    )


class Survey(NamedTuple):
    lock_files: list[str]  # their names
    migrations: list[str]  # their folders
    agents: list[str]
    feature_list: str | None


def survey(root: str) -> Survey:
    """Find the project's lock files, migration folders, agents and feature list."""
    files = project_files(root)
    names = {path.rpartition("/")[2] for path in files}
    # A manifest's lock file may only appear with the first dependency.
    names |= {lock for manifest in names for lock in LOCKS_OF.get(manifest, ())[:1]}
    agents = [
        agent
        for agent in AGENTS
        if any(os.path.exists(os.path.join(root, sign)) for sign in agent_named(agent).signs)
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
    """Return the feature list's path if it loads. Naming a broken one would fail every check."""
    try:
        return FeatureFile(root, USUAL_NAME).list.path
    except CheckError:
        return None


def _agrees(agent: str) -> bool:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    print(f"Install the hooks for {agent}? [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def initialise(
    root: str, found: Survey, solo: bool, source: str, with_form: bool
) -> dict[str, bool]:
    """Write the set-up files that are missing. Return each path, and whether it was written now."""
    workflow = _template("workflow.yml").replace(UNKNOWN_SOURCE, source)
    wanted = {
        layout.POLICIES: _policy(found, solo, source),
        (WORKFLOW, WORKFLOW[:-2] + "aml"): workflow,
        (_REVIEW_WORKFLOW, _REVIEW_WORKFLOW[:-2] + "aml"): _template("review-workflow.yml"),
    }
    if with_form:
        wanted[(_ISSUE_FORM,)] = _template("issue-form.yml")
    outcome = {}
    for spellings, text in wanted.items():
        there = [path for path in spellings if os.path.lexists(os.path.join(root, path))]
        if not there:
            write_in_tree(root, spellings[0], text.encode())
        outcome[(there or spellings)[0]] = not there
    return outcome


def _template(name: str) -> str:
    return (files("scopegate.commands") / "templates" / name).read_text(encoding="utf-8")


def _policy(found: Survey, solo: bool, source: str) -> str:
    sign_offs = "  - new_dependency\n"
    if found.migrations:
        folders = [f"{literal(folder)}/**" for folder in found.migrations]
        if len(folders) > _MOST_FOLDERS:
            folders = sorted({f"**/{folder.rpartition('/')[2]}/**" for folder in found.migrations})
        sign_offs += f"  - name: migrations\n    paths: {_flow(folders)}\n"
    locks = [f"**/{name}" for name in found.lock_files]
    address = f"https://raw.githubusercontent.com/{source}/v1/docs/contract.schema.json"
    return _template("policy.txt").format(
        schema="" if source == UNKNOWN_SOURCE else f"# yaml-language-server: $schema={address}\n",
        sign_offs=sign_offs,
        changelogs="".join(f'  - "{pattern}"\n' for pattern in layout.CHANGELOGS),
        uncounted=_line(bool(locks), "uncounted_paths", _flow(locks or ["**/*.lock"])),
        features=_line(found.feature_list is not None, "feature_list", "feature_list.json"),
        self_approval=_line(solo, "allow_self_approval", "true"),
    )


def _line(is_on: bool, key: str, value: str) -> str:
    return f"{'' if is_on else '# '}{key}: {value}"


def _flow(items: list[str]) -> str:
    return json.dumps(items, ensure_ascii=False)
