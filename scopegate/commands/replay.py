"""`scopegate replay`: judge the changes that have already landed by today's policy."""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache
from typing import Any

from scopegate.commands.progress import Progress
from scopegate.commands.terminal import parse_with_format, parser_for, wants_colour
from scopegate.core.change import Change, paths_in
from scopegate.core.contract import BUILT_IN_SIGN_OFFS, Contract
from scopegate.core.decide import decide
from scopegate.core.errors import CheckError, failure
from scopegate.core.policies import folders_above, is_listed, smallest_limit
from scopegate.core.replay import SIZES, CommitVerdict, Replay, agent_of, verdict_of
from scopegate.core.report import Report, error_report
from scopegate.core.rules.logs import LOG_KEYS
from scopegate.gate.case import build_case
from scopegate.gate.contracts import ContractFiles, load_file, repository_path, work_tree_policy
from scopegate.gate.load import ReplayRules
from scopegate.gate.request import Request
from scopegate.gate.trees import Trees
from scopegate.git.diff import Comparison, diff_each
from scopegate.git.history import Landed, commits_brought, mainline
from scopegate.git.repository import Repository
from scopegate.git.scratch import ScratchGit
from scopegate.render.json import render_json
from scopegate.render.replay import replay_json, replay_text


def replay(argv: list[str]) -> int:
    parser = parser_for(
        "replay",
        "Judge past changes by today's policy, and suggest size limits. It writes nothing.\n"
        "Exit 0: it ran, whatever it found; 2: it could not.",
        "replay --last 200",
        "replay --policy draft.yml --format json",
    )
    add = parser.add_argument
    add("--last", metavar="N", type=_count, default=100, help="how many changes (default: 100)")
    add("--base", metavar="REF", help="the branch they landed on (default: origin's, else main)")
    add("--policy", metavar="FILE", help="the policy (default: the work tree's, else the base's)")
    args = parse_with_format(parser, argv, ("text", "json"))
    as_json = args.format == "json"
    try:
        with closing(Progress(sys.stderr, "replayed {done} of {total} changes")) as progress:
            result = replay_changes(args.last, args.base, args.policy, progress.show)
    except Exception as error:
        if not as_json:
            raise
        sys.stdout.write(render_json(error_report(error)))
        return 2
    sys.stdout.write(replay_json(result) if as_json else replay_text(result, wants_colour()))
    return 0


def _count(typed: str) -> int:
    if not (typed.isdecimal() and int(typed)):
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(typed)


def replay_changes(
    last: int, base: str | None, policy_file: str | None, progress: Callable[[int, int], None]
) -> Replay:
    """Judge the `last` changes that landed on the base by today's policy.

    `progress` is called with how many changes are done, and how many there are.
    """
    repository = Repository()
    if base is None:
        ref = repository.default_base(repository.resolve("HEAD").branch)
    else:
        ref = repository.resolve(base)
    with ScratchGit(repository) as scratch:
        tip = ref.commit
        today = Trees.at(scratch, tip, Request())
        files = ContractFiles(today)
        policy, *shared = files.with_shared(todays_policy(files, policy_file))
        always, unanswered = zip(*map(replayable, (policy, *shared)), strict=True)
        left_out = tuple(dict.fromkeys(key for keys in unanswered for key in keys))

        @cache
        def folders_policy(folder: str) -> Contract | None:
            own = repository.root and work_tree_policy(repository.root, f"{folder}/")
            found = own or files.policy(today.rules, f"{folder}/")
            return replayable(found)[0] if found else None

        landed, end = mainline(scratch, tip, last)

        def report_on(one: Landed, changes: list[Change] | CheckError) -> Report:
            if isinstance(changes, CheckError):
                return error_report(changes)
            paths = paths_in(changes)
            folders = (folder for folder in folders_above(paths) if is_listed(policy, folder))
            rules = [*always, *filter(None, map(folders_policy, folders))]
            trees = _trees_of(scratch, one, changes)
            try:
                return decide(build_case(trees.request, trees, ReplayRules(policy, rules)))
            except CheckError as error:
                return error_report(about_one_change(error))

        verdicts: list[CommitVerdict] = []
        notes = dict.fromkeys(files.notes)
        diffs = landed_diffs(scratch, landed)
        commits = commits_brought(scratch, landed)
        for one, (changes, said) in zip(landed, diffs, strict=True):
            agent = agent_of(one.subject, commits[one.commit])
            verdicts.append(verdict_of(one.commit, one.subject, agent, report_on(one, changes)))
            notes.update(dict.fromkeys(said))
            progress(len(verdicts), len(landed))
    name = ref.full_name.split("/", 2)[-1] or tip
    limits: dict[str, Any] = {key: smallest_limit(always, key) for key, _ in SIZES.values()}
    in_force = policy._replace(**limits)
    return Replay(name, tip, in_force, last, end, left_out, verdicts, tuple(notes))


# A commit shows only its diff: no log, task, branch, account or approval.
_UNANSWERABLE = (
    *LOG_KEYS,
    "context_id",
    "source_commit",
    "require_task",
    "required_fields",
    "applies_to",
    "feature_list",
)


def todays_policy(files: ContractFiles, typed: str | None) -> Contract:
    """Return the policy in the file named, else the work tree's, else the base's.

    The work tree's need not be committed yet.
    """
    if typed is not None:
        return load_file(typed, "policy", repository_path(files.trees, typed))
    root = files.trees.repository.root
    if policy := (root and work_tree_policy(root)) or files.policy(files.trees.rules):
        return policy
    cause = "There is no policy in the work tree or on the base."
    raise failure("contract_missing", cause, "Run `scopegate init`, or pass `--policy FILE`.")


def replayable(policy: Contract) -> tuple[Contract, tuple[str, ...]]:
    """Return the policy less the rules that need more than a diff, and those rules' keys."""
    absent: dict[str, Any] = {
        field: default
        for field, default in Contract._field_defaults.items()
        if field.startswith(_UNANSWERABLE)  # `applies_to` is several fields
    }
    left_out = [key for key in _UNANSWERABLE if policy.stated.get(key, False) is not False]
    sign_offs = []
    for sign_off in policy.approvals_required:
        in_a_diff = sign_off.paths or (
            sign_off.name in BUILT_IN_SIGN_OFFS and not sign_off.commands
        )
        if in_a_diff:
            sign_offs.append(sign_off._replace(commands=None))
        if sign_off.commands or not in_a_diff:
            part = " (its commands)" if in_a_diff else ""
            left_out.append(f"approvals_required: {sign_off.name}{part}")
    return policy._replace(**absent, approvals_required=tuple(sign_offs)), tuple(left_out)


def _trees_of(scratch: ScratchGit, landed: Landed, changes: list[Change]) -> Trees:
    old, new = landed.parent, landed.commit
    comparison = Comparison(old, old, old, new, changes, [])
    return Trees(scratch, comparison, new, Request())


Diff = tuple[list[Change] | CheckError, list[str]]  # with notes on how it was counted

# Large batches start git less often, but a slow batch would stall the progress bar.
_FIRST_BATCH, _LARGEST_BATCH = 10, 250
_BATCH_SECONDS = 1


def landed_diffs(scratch: ScratchGit, landed: list[Landed]) -> Iterator[Diff]:
    """Yield each change's diff, asking git for a batch at a time."""
    for batch in _batches(landed):
        yield from _diffs(scratch, batch)


def _batches(landed: list[Landed]) -> Iterator[list[Landed]]:
    """Yield the changes in batches, each sized by how long the caller took over the one before."""
    done, size = 0, _FIRST_BATCH
    while done < len(landed):
        started = time.perf_counter()
        yield landed[done : done + size]
        done += size
        fitting = size * _BATCH_SECONDS / (time.perf_counter() - started)
        size = max(1, min(int(fitting), _LARGEST_BATCH))


def _diffs(scratch: ScratchGit, batch: list[Landed]) -> list[Diff]:
    try:
        diffs, notes = diff_each(scratch, [(one.parent, one.commit) for one in batch])
    except CheckError as error:
        too_large = about_one_change(error)
        if len(batch) == 1:
            return [(too_large, [])]
        # The limit on files is for each change, not for their sum.
        return [diff for one in batch for diff in _diffs(scratch, [one])]
    return [(changes, notes) for changes in diffs]


def about_one_change(error: CheckError) -> CheckError:
    """Return the error if it concerns only one change. Raise it if it is git's.

    A damaged repository or a lost remote would spoil every figure, so that stops the run.
    """
    if error.code == "git_error":
        raise error
    return error
