"""Find the contracts that may apply, each with its origin. `core.select` chooses among them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Literal, NamedTuple

from scopegate.contract.load import approvers_only, load_contract
from scopegate.core import layout, limits
from scopegate.core.authorship import (
    Authored,
    Versions,
    named_policy_author,
    named_task,
    tracked_task,
)
from scopegate.core.change import SYMLINK, Change, paths_in
from scopegate.core.contract import Contract, Kind, Origin
from scopegate.core.errors import CheckError, failure
from scopegate.core.path_set import fold
from scopegate.core.policies import folders_above, is_listed
from scopegate.core.repairs import REPAIR_NOTE, is_repair, policy_paths, with_repair_advice
from scopegate.core.report import RuleEdit
from scopegate.core.rules.paths import folders_rules
from scopegate.core.select import Author, Candidate
from scopegate.core.switches import WHO_APPROVES, with_switches_of
from scopegate.files import below, read_file
from scopegate.gate.request import Request
from scopegate.gate.trees import Trees
from scopegate.git.history import paths_of
from scopegate.git.repository import Repository

_BROKEN = ("contract_invalid", "limit_exceeded")


class ContractFiles:
    """Loads the contracts in a repository's trees, parsing each text once."""

    def __init__(self, trees: Trees) -> None:
        self.trees = trees
        self.notes: list[str] = []
        self._loaded: dict[tuple[str, bytes, Kind], Contract] = {}

    def load(self, tree: str, path: str, kind: Kind = "task") -> Contract | None:
        """Return the contract at a path in a tree, or None if there is no such file."""
        data = self.trees.read(tree, path)
        if data is None:
            return None
        if (path, data, kind) not in self._loaded:
            self._loaded[path, data, kind] = load_contract(data, path, kind)
        return self._loaded[path, data, kind]

    def policy(self, tree: str, folder: str = "") -> Contract | None:
        """Return the policy of a folder, by default the root, if it has one."""
        path = layout.find_policy(lambda path: self.trees.entry(tree, path), folder)
        if not path:
            return None
        return self.load(tree, path, _policy_kind(folder))

    def with_shared(self, root: Contract) -> list[Contract]:
        """Return the root policy and any shared one that it extends, keeping the notes."""
        policies, notes = with_shared(self.trees.repository, self.trees.request, root)
        self.notes += notes
        return policies

    def policy_folders(self, policy: Contract, paths: Iterable[str]) -> Iterator[str]:
        """Yield the folders above these paths that may have a policy, as the base spells them.

        They are those that `folder_policies` lists. No other folder is read.
        """
        if not policy.folder_policies:
            return

        @cache
        def subfolders(folder: str) -> dict[str, list[str]]:
            found: dict[str, list[str]] = {}
            for name in self.trees.names(self.trees.rules, folder):
                found.setdefault(fold(name, any_case=True), []).append(f"{folder}{name}/")
            return found

        listed = [folder for folder in folders_above(paths) if is_listed(policy, folder)]
        for wanted in sorted(listed):
            # Walk down one name at a time. The base may spell each in several cases.
            matches = [""]
            for name in fold(wanted, any_case=True).split("/"):
                parents = matches
                matches = []
                for parent in parents:
                    matches += subfolders(parent).get(name, ())
            yield from matches

    def folders_with_policies(self, policy: Contract) -> list[str]:
        """Return every listed folder that has a policy on the base.

        This reads the whole tree, which a verdict never needs.
        """
        if not policy.folder_policies:
            return []
        paths = paths_of(self.trees.scratch, self.trees.rules)
        folders = dict.fromkeys(map(layout.policy_folder, paths))
        return [folder for folder in folders if folder and is_listed(policy, folder[:-1])]

    def all_in(self, tree: str, folder: str) -> Iterator[Contract]:
        """Load each task in a folder."""
        paths = self.trees.contracts_in(tree, folder)
        return filter(None, (self.load(tree, path) for path in paths))

    def standing(self, branch: str | None) -> list[Contract]:
        """Return the tasks approved in advance whose `branches` select this branch."""
        trees = self.trees
        tasks = [task for task in self.all_in(trees.rules, layout.APPROVED) if task.branches]
        names = [branch] if branch else []
        if tasks and not branch and trees.head != trees.comparison.base:
            # CI checks out commits, and that must not shed a branch's task.
            names = trees.repository.branches_at(trees.head)
        return [task for task in tasks if task.branches and any(map(task.branches.match, names))]

    def named(self, tree: str, folder: str, name: str) -> Contract | None:
        """Find a task in a folder by its file's name, or else by the id that it states."""
        if layout.is_safe_id(name):
            for ending in layout.ENDINGS:
                task = self.load(tree, folder + name + ending)
                if task:
                    return task
        for task in self.all_in(tree, folder):
            if task.id == name:
                return task
        return None

    def closed_on_base(self, name: str) -> str | None:
        """Return the path of the task's closed contract, if the base has closed it."""
        paths = layout.closed_contracts(name)
        return next((path for path in paths if self.trees.entry(self.trees.rules, path)), None)

    def approved(self, name: str) -> Contract | None:
        """Return the task of this name that the base has approved in advance, if any."""
        return self.named(self.trees.rules, layout.APPROVED, name)

    def travelling(self, name: str) -> Contract | None:
        """Return the task of this name that the branch carries, open or closed.

        The text from before the change comes first, so editing or deleting it loosens nothing.
        """
        old = self.trees.comparison.old
        new = self.trees.comparison.new
        closed = (self.load(new, path) for path in layout.closed_contracts(name))
        return (
            self.named(old, layout.TASKS, name)
            or self.named(new, layout.TASKS, name)
            or next(filter(None, closed), None)
        )


def with_shared(
    repository: Repository, request: Request, root: Contract
) -> tuple[list[Contract], list[str]]:
    """Return the root policy, then any shared one that it extends, and notes for the report.

    The root policy comes back with the switches that it inherits.
    """
    if not root.extends:
        return [root], []
    from scopegate.gate.shared_policy import shared_policy  # brings subprocess and tempfile

    shared, note = shared_policy(repository, request, root)
    return [with_switches_of(root, shared), shared], [note]


def _policy_kind(folder: str) -> Kind:
    return "folder" if folder else "policy"


def load_file(typed: str, kind: Kind, shown: str | None = None) -> Contract:
    """Load a contract from disk. Messages call it `shown`, or else by its path as typed."""
    data = read_file(typed, limits.CONTRACT_BYTES, "contract_missing")
    return load_contract(data, shown or typed, kind)


def work_tree_policy(root: str, folder: str = "") -> Contract | None:
    """Load a policy from disk, for the commands that help to write one. Verdicts use the base's."""
    path = layout.find_policy(lambda path: os.path.lexists(os.path.join(root, path)), folder)
    if not path:
        return None
    return load_file(os.path.join(root, path), _policy_kind(folder), path)


class FoundContract(NamedTuple):
    """A candidate, and how a change to its own file is to be treated."""

    candidate: Candidate
    paperwork: str | None = None  # its path, if that is outside scope and size
    protected: str | None = None  # its path, if changing that needs approval


def requested_contracts(request: Request, files: ContractFiles | None) -> Iterator[FoundContract]:
    """Yield the contracts that the base and the caller ask for.

    With no repository, only the files that the caller names are found.
    """
    if request.given.policy is not None:
        found = _policy_file(files, request.given.policy)
        assert found.candidate.contract
        root, *shared = _root_and_shared(files, found.candidate.contract)
        yield found._replace(candidate=found.candidate._replace(contract=root))
        yield from (FoundContract(policy_candidate(policy)) for policy in shared)
    elif files:
        yield from (FoundContract(policy_candidate(policy)) for policy in policies_of(files))
    if files:
        for task in files.standing(request.branch):
            yield FoundContract(task_candidate(files, "standing", task, "base"))
    for name in request.given.tasks:
        yield FoundContract(candidate_by_id(files, "named", name))
    for typed in request.given.contracts:
        yield _task_file(files, typed)
    if files and not _base_has_contracts_folder(files.trees):
        at_root = _tracked_task(files, layout.ROOT_CONTRACT)
        if at_root:
            yield _found_task(files, at_root, layout.ROOT_CONTRACT)


def _base_has_contracts_folder(trees: Trees) -> bool:
    """Return whether `.scopegate/` holds more than logs, and so replaces the root contract.

    The base decides, so that a change cannot escape the root contract by adding the folder.
    """
    return any(name != "logs" for name in trees.names(trees.rules, layout.HOME))


def folder_candidates(
    files: ContractFiles, policy: Contract, paths: Iterable[str]
) -> Iterator[Candidate]:
    """Yield the policies of the listed folders above these paths."""
    for folder in dict.fromkeys(files.policy_folders(policy, paths)):
        yield from map(policy_candidate, policies_of(files, folder))


def policy_candidate(policy: Contract) -> Candidate:
    """Wrap a policy from the base as a candidate."""
    assert policy.kind != "task"
    return Candidate(policy.kind, policy.id, policy, "base")


def _root_and_shared(files: ContractFiles | None, root: Contract) -> list[Contract]:
    """Return the root policy and any that it extends, which takes a repository."""
    if files is None and root.extends:
        cause = "A shared policy is found from a repository's remote, and this is no repository."
        raise failure("git_error", cause, "Run this in a clone.", root.source("extends"))
    return files.with_shared(root) if files else [root]


def policies_of(files: ContractFiles, folder: str = "") -> list[Contract]:
    """Load a folder's policies from the base. For the repair of a broken one, load what is left."""
    trees = files.trees
    try:
        policy = files.policy(trees.rules, folder)
        return files.with_shared(policy) if policy else []
    except CheckError as error:
        if error.code not in _BROKEN:
            raise
        path = next(p for p in policy_paths(folder) if trees.entry(trees.rules, p))
        changed = paths_in(trees.comparison.changes)
        if not is_repair(folder, changed, trees.has_policy(trees.comparison.new)):
            raise with_repair_advice(error, folder, path) from error
    files.notes.append(REPAIR_NOTE)
    data = b""
    with suppress(CheckError):
        data = trees.read(trees.rules, path) or b""
    remains = approvers_only(data, path, _policy_kind(folder))
    if folder:
        return [remains]
    return [_with_shared_approvers(files, remains)]


def _with_shared_approvers(files: ContractFiles, remains: Contract) -> Contract:
    """Apply the shared policy's approvers to what is left of a broken root policy.

    A typo in the root policy must not let in approvers whom the shared policy keeps out.
    """
    try:
        whole = files.with_shared(remains)[0]
    except CheckError as error:
        if error.code not in _BROKEN:
            raise
        return remains
    settled = (*WHO_APPROVES, "shared_approvers")
    return remains._replace(**{key: getattr(whole, key) for key in settled})


def task_candidate(
    files: ContractFiles | None, origin: Origin, task: Contract, author: Author = "change"
) -> Candidate:
    """Wrap a task as a candidate, noting whether a branch carries it and if it is closed."""
    travels = task.path.startswith((layout.TASKS, layout.CLOSED))
    closed_at = files.closed_on_base(task.id) if files else None
    return Candidate(origin, task.id, task, author, travels, closed_at)


def candidate_by_id(files: ContractFiles | None, origin: Origin, name: str) -> Candidate:
    """Look a task up by its id. The candidate has no contract if it is closed or not found."""
    if files is None:
        return Candidate(origin, name, None)
    closed_at = files.closed_on_base(name)
    if closed_at:
        return Candidate(origin, name, None, closed_at=closed_at)
    approved = files.approved(name)
    if approved:
        return task_candidate(files, origin, approved, "base")
    carried = files.travelling(name)
    if carried:
        return task_candidate(files, origin, carried)
    return Candidate(origin, name, None)


def superseded_by(files: ContractFiles, candidates: Iterable[Candidate]) -> Iterator[Candidate]:
    """Yield each task that one of these replaces, and so on back, unless it is already at hand."""
    waiting = [candidate.contract for candidate in candidates]
    seen = {c.id for c in candidates if c.origin in ("brought", "started")}
    while waiting:
        task = waiting.pop()
        if task is None or not task.supersedes or task.supersedes in seen:
            continue
        name = task.supersedes
        seen.add(name)
        earlier = files.travelling(name) or files.approved(name)
        waiting.append(earlier)
        yield Candidate("superseded", name, earlier)


def rule_edits(
    files: ContractFiles, changes: Sequence[Change], in_force: list[Contract]
) -> tuple[RuleEdit, ...]:
    """Return the old and new text of each changed policy, approved task or contract in force."""
    kinds: dict[str, Kind] = {c.path: c.kind for c in in_force if c.kind != "feature"}
    kinds |= dict.fromkeys(layout.POLICIES, "policy")
    comparison = files.trees.comparison

    def load(tree: str, path: str) -> Contract | Literal["unreadable"] | None:
        try:
            return files.load(tree, path, kinds.get(path, "task"))
        except CheckError as error:
            if error.code not in _BROKEN:
                raise
            return "unreadable"

    paths = paths_in(changes)
    for path in folders_rules(in_force, paths):
        folder = layout.policy_folder(path)
        if folder:
            kinds[path] = "folder"
            files.policy(comparison.new, folder)  # a broken one must not merge
    edits: dict[str, RuleEdit] = {}
    for path in paths:
        if path in kinds or layout.is_contract_in(layout.APPROVED, path):
            before, after = load(comparison.old, path), load(comparison.new, path)
            # Under another ending it is still the one policy.
            folder = layout.policy_folder(path)
            name = path if folder is None else folder + layout.POLICIES[0]
            so_far = edits.get(name, RuleEdit(path, None, None))
            shown_path = path if after else so_far.path
            edits[name] = RuleEdit(shown_path, before or so_far.before, after or so_far.after)
    in_force_first = sorted(edits, key=lambda name: (name not in kinds, name))
    return tuple(edits[name] for name in in_force_first)


def repository_path(trees: Trees, typed: str) -> str | None:
    """Turn a typed path into one from the repository's root. Return None if it lies outside."""
    root = trees.repository.root
    if root is None:
        if os.path.isabs(typed):
            return None
        return os.path.normpath(typed).replace(os.sep, "/")
    # As spelled first: following a link that the change made would let it pick the contract.
    spelled = below(root, os.path.abspath(typed))
    if spelled:
        entry = trees.entry(trees.comparison.old, spelled)
        if (entry and entry.is_file) or trees.touches(spelled):
            return spelled
    return below(root, os.path.realpath(typed))


def _may_be_redirected(trees: Trees, typed: str) -> bool:
    """Return whether a link that the change made or moved may be what leads to this file."""
    linked = os.path.realpath(typed) != os.path.abspath(typed)
    return linked and any(change.new_mode == SYMLINK for change in trees.comparison.changes)


def _policy_file(files: ContractFiles | None, typed: str) -> FoundContract:
    """Load the file that `--policy` names, or its text on the base if the commits edit it."""
    path = repository_path(files.trees, typed) if files else None
    on_base = protected = None
    if files and path is not None:
        trees = files.trees
        committed = trees.entry(trees.head, path)
        before = trees.entry(trees.comparison.merge_base, path)
        if committed != before:
            on_base = files.load(trees.rules, path, "policy")
        if committed or before:
            protected = path
    is_redirected = bool(files and _may_be_redirected(files.trees, typed))
    author = named_policy_author(typed, on_base is not None, is_redirected)
    policy = on_base or load_file(typed, "policy", path)
    return FoundContract(Candidate("policy", policy.id, policy, author), protected=protected)


def _task_file(files: ContractFiles | None, typed: str) -> FoundContract:
    """Load the file that `--contract` names: from git if it is tracked, otherwise from disk."""
    path = None
    is_redirected = False
    if files:
        path = repository_path(files.trees, typed)
        is_redirected = _may_be_redirected(files.trees, typed)
    if files and path:
        tracked = _tracked_task(files, path)
        if tracked:
            return _found_task(files, named_task(tracked, is_redirected), path)
        if files.trees.repository.root is None:
            cause = f"Neither the base nor the change has `{path}`."
            raise failure("contract_missing", cause, "Commit it, or correct the path.")
    task = named_task(Authored(load_file(typed, "task", path), "caller"), is_redirected)
    candidate = task_candidate(files, "file", task.contract, task.author)
    where = os.path.realpath(typed).replace(os.sep, "/")
    travels = f"/{layout.TASKS}" in where or f"/{layout.CLOSED}" in where
    return FoundContract(candidate._replace(travels=travels))


def _tracked_task(files: ContractFiles, path: str) -> Authored | None:
    """Return the version of a tracked task that judges, and who wrote it.

    Only versions that may judge are loaded, so a broken one elsewhere does not matter.
    """
    trees = files.trees
    on_base = files.load(trees.rules, path)
    is_touched = trees.touches(path)
    before = after = None
    if is_touched and not on_base:
        before = files.load(trees.comparison.old, path)
    if is_touched or not on_base:
        after = files.load(trees.comparison.new, path)
    is_committed = is_touched and trees.entry(trees.head, path) is not None
    return tracked_task(path, Versions(on_base, before, after, is_touched, is_committed))


def _found_task(files: ContractFiles | None, task: Authored, path: str | None) -> FoundContract:
    return FoundContract(
        task_candidate(files, "file", task.contract, task.author),
        paperwork=path if task.is_paperwork else None,
        protected=path if task.is_protected else None,
    )
