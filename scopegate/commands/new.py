"""`scopegate new`: draft a task from a goal, or take the one posted in an issue."""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import NamedTuple

from scopegate.commands.feature import FeatureFile
from scopegate.commands.propose import Proposal, gather, propose
from scopegate.commands.start import start
from scopegate.commands.terminal import parser_for, say
from scopegate.contract.load import draft_defaults, load_contract
from scopegate.contract.write import contract_text
from scopegate.core import layout
from scopegate.core.change import Change
from scopegate.core.command_line import PRESETS
from scopegate.core.contract import Contract
from scopegate.core.errors import CheckError, RefusedError
from scopegate.core.layout import protected_paths
from scopegate.core.policies import smallest_limit
from scopegate.core.rules.paths import judge_paths
from scopegate.files import write_in_tree
from scopegate.gate.contracts import ContractFiles, load_file, policies_of
from scopegate.gate.request import Request
from scopegate.gate.trees import Trees, find_trees
from scopegate.git.branches import switch_to_new_branch
from scopegate.git.listing import deleted_files
from scopegate.git.process import user_git
from scopegate.git.repository import Repository, project_files
from scopegate.github.connection import local_connection
from scopegate.render.briefing import still_under
from scopegate.render.wording import inert

_LIMITS = {"max_files_changed": 10, "max_diff_lines": 400}
_A_GUESS = "These paths are a guess, so other files only warn. `--allow` gives paths that bind."
_NAME_THE_PATHS = "Name the paths, as in `--allow 'src/client/**'`."
_UNVOUCHED = (
    "The draft is not vouched for: GitHub did not say who has write permission, as it tells only"
    " those who can push. Read it before you start it. The gate decides for itself."
)
_FROM_ISSUE = "# From issue #{}, as digest {}. Post it again to change it.\n"


def new(argv: list[str]) -> int:
    parser = parser_for(
        "new",
        "Draft a task in .scopegate/tasks/. With --allow, its paths and size limits bind.",
        "new --goal 'Raise the client timeout' --start",
        "new T-12 --goal 'Fix the export' --allow 'src/export/**' --command 'pytest *'",
        "new --goal 'Fix the export' --print",
        "new --issue 12",
    )
    add = parser.add_argument
    add("id", nargs="?", help="default: the feature in progress, else from the goal")
    source = parser.add_mutually_exclusive_group(required=True).add_argument
    source("--goal", help="what the task is for")
    source("--issue", metavar="N", type=_number, help="take the task posted there; needs GH_TOKEN")
    add(
        "--allow",
        metavar="GLOB",
        action="append",
        default=[],
        help="default: a guess from the goal, which only warns",
    )
    add("--command", action="append", default=[], help="allow only these, and the presets")
    add("--pin", action="store_true", help="set source_commit to the merge base")
    then = parser.add_mutually_exclusive_group().add_argument
    then("--start", action="store_true", help="start it too, on a new branch if HEAD is the base")
    then("--print", action="store_true", help="write nothing; print a block to post in an issue")
    args = parser.parse_args(argv)
    if args.issue and (args.id or args.allow or args.command or args.pin):
        parser.error("--issue takes the whole task from the issue")
    if not (args.issue or args.goal.strip()):
        parser.error("--goal is empty")
    repository = Repository()
    root = repository.work_tree()
    with ExitStack() as stack:
        trees = find_trees(Request(root, contracts_only=True), stack)
        policies = policies_of(ContractFiles(trees))
        policy = policies[0] if policies else None
        if args.issue:
            draft = _from_issue(root, trees, policy, args.issue)
        else:
            wishes = Wishes(args.id, args.goal, args.allow, args.command, args.pin)
            name = "posted" if args.print else _name(root, trees, policy, wishes)
            draft = _from_goal(root, trees, policies, name, wishes)
    if args.print:
        _print_block(draft)
        return 0
    task = draft.task
    if args.start:
        _leave_the_base(repository, trees, task.id)
    write_in_tree(root, task.path, task.text.encode())
    say(f"Task {task.id} is {'drafted' if args.start else 'PLANNED'}, in {task.path}", *draft.notes)
    required = policy.required_fields if policy else ()
    if unfilled := [key for key in required if key not in task.stated]:
        say(f"The policy also requires these keys in it: {', '.join(unfilled)}.")
    if args.start:
        return start(["--", task.id])
    say(_what_follows(trees, task.id))
    return 0


def _what_follows(trees: Trees, draft: str) -> str:
    """Say how a draft comes to apply. An agent can't shed its task by drafting another."""
    stored = trees.stored
    if stored and stored.record and stored.state.ledger(stored.tree).calling_session:
        task = stored.record.task
        if stored.record.is_frozen and task and task != draft:
            return still_under(task, draft)
    starting = f"scopegate start {shlex.quote(draft)}"
    return f"An agent's next call freezes it. To vouch for it, a person runs: {starting}"


class Draft(NamedTuple):
    task: Contract
    notes: Sequence[str]  # why each path was proposed, or where the task was posted


class Wishes(NamedTuple):
    """What the command line asks for in a task drafted from a goal."""

    id: str | None
    goal: str
    paths: Sequence[str]
    commands: Sequence[str]
    pin: bool


def _number(typed: str) -> int:
    if not re.fullmatch(r"#?[1-9][0-9]{0,8}", typed):
        raise RefusedError(f"{typed!r} is not an issue's number.")
    return int(typed.lstrip("#"))


def _name(root: str, trees: Trees, policy: Contract | None, wishes: Wishes) -> str:
    name = wishes.id or _active_feature(root, policy) or _id_for(root, trees, wishes.goal)
    refuse_if_taken(root, trees, name)
    return name


def _from_goal(
    root: str, trees: Trees, policies: list[Contract], name: str, wishes: Wishes
) -> Draft:
    keys = {"id": name, "goal": wishes.goal, **draft_defaults(*policies)}
    notes: list[str] = []
    if wishes.paths:
        keys["allowed_paths"] = list(wishes.paths)
        for key, most in _LIMITS.items():
            keys[key] = min(most, smallest_limit(policies, key) or most)
    else:
        _refuse_a_binding_guess(policies)
        proposed, barred = _proposed(root, trees, wishes.goal, policies)
        keys |= {"allowed_paths": list(proposed), "violation_severity": "warning"}
        notes += (f"  {path}: {why}" for path, why in proposed.items())
        notes += (f"  not {path}: the policy bars it" for path in barred)
        notes.append(_A_GUESS)
    if wishes.commands:
        keys["allowed_commands"] = list(dict.fromkeys([*wishes.commands, *PRESETS]))
    if wishes.pin or any("source_commit" in policy.required_fields for policy in policies):
        keys["source_commit"] = trees.comparison.merge_base
    return Draft(_as_file(name, contract_text(keys)), notes)


def _refuse_a_binding_guess(policies: list[Contract]) -> None:
    """Ask for the paths if the policy accepts no task that only warns."""
    for policy in policies:
        if policy.require_task:
            cause = "requires a task, and a guess at the paths would limit nothing"
        elif policy.violation_severity == "error":
            cause = "has `violation_severity: error`, so a guess at the paths would block"
        elif _LIMITS.keys() & policy.required_fields:
            cause = "requires a size limit, and a guess at the paths has none"
        else:
            continue
        raise RefusedError(f"The policy {cause}. {_NAME_THE_PATHS}")


def _from_issue(root: str, trees: Trees, policy: Contract | None, number: int) -> Draft:
    # Imported here: requests and the Markdown parser would double the time of every other draft.
    from scopegate.gate.allowances import drafted_keys, read_widenings
    from scopegate.gate.posted import posted_contract
    from scopegate.github.discussion import read_issue
    from scopegate.render.sections import widening_row

    connection = local_connection(trees.repository.remote_url(), os.environ)
    if connection is None:
        raise RefusedError(
            "Reading an issue takes a remote `origin` on github.com."
            " Add one, or set GH_HOST for your own GitHub server."
        )
    if not connection.token:
        raise RefusedError("Reading an issue takes a token. Set GH_TOKEN, as to `gh auth token`.")
    choice, remarks, knows_permissions = read_issue(connection, number, policy)
    if choice.findings:
        raise RefusedError(choice.findings[0].as_error())
    notes = [*choice.notes, *(warning.as_error() for warning in choice.warnings)]
    if choice.guess and policy and policy.require_task:
        cause = (
            f"task_missing: issue #{number} only suggests paths, and the policy requires a task."
        )
        raise RefusedError(f"{cause} Use `--goal`. {_NAME_THE_PATHS}")
    if not choice.scopes:
        cause = f"task_missing: issue #{number} holds no block marked `scopegate`, and no list."
        raise RefusedError(" ".join([cause, *notes]))
    widenings = []
    for remark in remarks:
        added, complaints = read_widenings(remark, policy, change_author=None)
        widenings += added
        notes += complaints
    scopes = [posted_contract(post, policy) for post in choice.scopes]
    name, body = scopes[0].id, contract_text(drafted_keys(scopes, widenings))
    task = _as_file(name, _FROM_ISSUE.format(number, _as_file(name, body).digest) + body)
    for path in (path for widening in widenings for path in widening.paths):
        if task.allowed_paths and (exclusion := task.allowed_paths.exclusion(path)):
            notes.append(f"The gate allows {path}. For hooks to, narrow `{exclusion.text}` here.")
    if not knows_permissions:
        notes.append(_UNVOUCHED)
    # Drafting again takes up a newer block, but never at the cost of edits made here.
    if os.path.isfile(file := os.path.join(root, task.path)):
        old = load_file(file, "task", task.path)
        if old.digest != task.digest and _FROM_ISSUE.format(number, old.digest) not in old.text:
            raise RefusedError(f"{task.path} has edits of its own. Move it away first.")
    sources = [f"  posted in {post.where}" for post in choice.scopes]
    sources += (f"  {widening_row(widening, inert)}" for widening in widenings)
    return Draft(task, list(dict.fromkeys([*sources, *notes])))


def _as_file(name: str, text: str) -> Contract:
    return load_contract(text.encode(), f"{layout.TASKS}{name}.yml", "task")


def _print_block(draft: Draft) -> None:
    """Print the draft as a fenced block to post in an issue, less the id, which the issue gives."""
    text = contract_text({key: value for key, value in draft.task.stated.items() if key != "id"})
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    print(f"{fence}scopegate\n{text}{fence}")
    for note in draft.notes:
        print(inert(note), file=sys.stderr)


def _leave_the_base(repository: Repository, trees: Trees, name: str) -> None:
    request = trees.request
    if request.branch == request.base_branch or not request.branch:
        complaint = switch_to_new_branch(repository.git, name)
        if complaint is not None:
            fix = "Switch to the task's branch first, or give the task another id."
            raise RefusedError(f"No branch could be made for the task ({complaint}). {fix}")


def _proposed(root: str, trees: Trees, goal: str, policies: list[Contract]) -> Proposal:
    files, on_base = project_files(root), ContractFiles(trees)
    rules, barred = list(policies), _barred(policies, files)
    for folder in on_base.folders_with_policies(policies[0]) if policies else ():
        with suppress(CheckError):  # a broken one stops only the work in its own folder
            rules += (own := policies_of(on_base, folder))
            barred |= _barred(policies + own, [path for path in files if path.startswith(folder)])

    def is_barred(pattern: str) -> bool:
        """Say whether a policy rules out this pattern, judged as if it were a path.

        A protected file is not ruled out, since it can be approved when a task names it.
        """
        return any(
            f.code == "path_forbidden"
            or (f.code == "path_out_of_scope" and f.severity == "block" and "*" not in pattern)
            for f in judge_paths(rules, (Change(pattern),), protected_paths())
        )

    barred.update(deleted_files(user_git(root)))
    free = [path for path in files if path not in barred]
    proposal = propose(goal, free, lambda: gather(root, goal, files), is_barred)
    if proposal.reasons:
        return proposal
    if proposal.barred:
        first = proposal.barred[0]
        why = shlex.join(["scopegate", "explain", first])
        raise RefusedError(f"The policy bars {first}, which the goal names. `{why}` says how.")
    raise RefusedError(
        "No file that may change has a word of the goal in its path, contents or history. "
        + _NAME_THE_PATHS
    )


def _barred(policies: list[Contract], paths: list[str]) -> set[str | None]:
    findings = judge_paths(policies, tuple(map(Change, paths)), protected_paths())
    return {f.subject for f in findings if f.code != "path_out_of_scope" or f.severity == "block"}


def refuse_if_taken(root: str, trees: Trees, name: str, *others: str) -> None:
    if not layout.is_safe_id(name):
        raise RefusedError(f"{name!r} is not a safe file name. Use letters, digits, `-` and `_`.")
    if name in others or _is_taken(root, trees, name):
        raise RefusedError(f"A task `{name}` exists already. Choose another id.")


def _is_taken(root: str, trees: Trees, name: str) -> bool:
    paths = [
        folder + name + end for folder in (layout.TASKS, layout.APPROVED) for end in layout.ENDINGS
    ]
    paths.append(layout.CLOSED + name)
    return any(os.path.lexists(os.path.join(root, p)) or trees.entry(trees.rules, p) for p in paths)


def _id_for(root: str, trees: Trees, goal: str) -> str:
    stem = "-".join(re.findall(r"\w+", goal.lower())[:5])[:40].strip("-") or "task"
    names = (stem if number == 1 else f"{stem}-{number}" for number in range(1, 10_000))
    return next(name for name in names if not _is_taken(root, trees, name))


def _active_feature(root: str, policy: Contract | None) -> str | None:
    """Return the id of the feature in progress, or None if the policy has no feature list.

    With a list, a task must carry its feature's id, so this refuses unless exactly one is begun.
    """
    if not (policy and policy.feature_list):
        return None
    active = FeatureFile(root, policy.feature_list).with_status("in_progress")
    if len(active) != 1:
        raise RefusedError(
            "Begin one feature with `scopegate feature next`, or give the task's id."
        )
    return active[0].id
