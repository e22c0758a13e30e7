"""`scopegate lint`: every error in the work tree's contracts, and what is probably a mistake."""

import os
from collections.abc import Callable, Iterator, Sequence

from scopegate.commands.feature import FeatureFile
from scopegate.commands.terminal import parser_for, wants_colour
from scopegate.contract.load import load_contract
from scopegate.contract.parse import build_yaml
from scopegate.core import layout, limits
from scopegate.core.case import Case
from scopegate.core.contract import AppliedContract, Contract, Kind
from scopegate.core.errors import CheckError, Source, failure
from scopegate.core.lint import Remark, likely_mistakes
from scopegate.core.policies import is_listed
from scopegate.core.rules import tasks
from scopegate.core.text import decode, plural
from scopegate.files import below, read_file
from scopegate.gate.contracts import with_shared
from scopegate.gate.request import Request
from scopegate.git.branches import current_branch
from scopegate.git.listing import unchanged_in
from scopegate.git.repository import Repository, project_files
from scopegate.git.work_tree import work_trees_around
from scopegate.render.text import render_remarks
from scopegate.render.wording import sentence
from scopegate.shell.entries import names_only_a_wrapper


def lint(argv: list[str]) -> int:
    parser = parser_for(
        "lint",
        "Report every error in the work tree's contracts (exit 2), and warn of likely mistakes.",
        "lint",
        "lint --strict .scopegate/tasks/fix-timeout.yml",
    )
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="default: all under .scopegate/")
    add("--policy", metavar="FILE", help="read this file as the policy")
    add("--strict", action="store_true", help="exit 1 on warnings")
    args = parser.parse_args(argv)
    linter = Linter(next((tree.root for tree in work_trees_around(".")), None))
    linter.run(args.files, args.policy)
    if linter.remarks:
        print(render_remarks(linter.remarks, linter.texts, wants_colour()))
    errors = sum(remark.tone == "error" for remark in linter.remarks)
    warnings = len(linter.remarks) - errors
    counts = f"{plural(errors, 'error')}, {plural(warnings, 'warning')}"
    print(
        f"{plural(len(linter.texts), 'file')} read: {counts if linter.remarks else 'no problems'}."
    )
    return 2 if errors else int(args.strict and warnings > 0)


class Linter:
    def __init__(self, root: str | None) -> None:
        self._root = root
        self._files = project_files(root) if root else None
        self.texts: dict[str, str] = {}  # each file read, for excerpts
        self.remarks: list[Remark] = []
        self._shared: Contract | None = None

    def run(self, named: Sequence[str], policy_file: str | None) -> None:
        in_folders = [path for path in named if layout.policy_folder(self._from_root(path))]
        task_files = [path for path in named if path not in in_folders]
        policies = [p for p in task_files if layout.default_id(p) == "policy"]
        policies = [policy_file] if policy_file else policies
        task_files = [path for path in task_files if path not in policies]
        only_named = bool(named or policy_file)
        if not only_named:
            task_files = self._own(_is_task)
            in_folders = self._own(lambda path: bool(layout.policy_folder(path)))
        own = (
            None
            if policies
            else layout.find_policy(lambda name: self._own(lambda path: path == name))
        )
        checked = policies or self._own(lambda path: path == own)
        if not (checked or task_files or in_folders):
            raise failure("contract_missing", "There is no contract here.", "Run `scopegate init`.")
        if not only_named:
            task_files = self._unmerged(task_files)
        policy = None
        for path in checked:
            policy = self._load(path, "policy")
            policy = policy and self._extended(policy)
            is_whole = policy and (self._shared or not (policy.extends and self._root))
            if policy and is_whole and (policies or not only_named):
                self.remarks += self._warnings(policy, None)
                self._check_features(policy)
        for path in in_folders if policy or not checked else ():
            self._check_folder(path, policy, is_named=only_named)
        for path in task_files:
            if task := self._load(path, "task"):
                self.remarks += self._warnings(task, policy)

    def _from_root(self, path: str) -> str:
        return (self._root and below(self._root, os.path.realpath(path))) or ""

    def _extended(self, policy: Contract) -> Contract:
        """Return the policy with the switches that it inherits from the shared policy.

        An error in the shared policy is reported along with this one's.
        """
        if not (policy.extends and self._root):
            return policy
        try:
            request = Request(refreshes=True)
            (policy, self._shared), _ = with_shared(Repository(self._root), request, policy)
            self.texts[self._shared.path] = self._shared.text
        except CheckError as error:
            self._note(error)
        return policy

    def _check_folder(self, path: str, policy: Contract | None, is_named: bool) -> None:
        shown = self._from_root(path)
        folder = (layout.policy_folder(shown) or "").rstrip("/")
        if not (policy and is_listed(policy, folder)):
            says = f"This file has no effect: `{folder}` is not in the root's `folder_policies`."
            fix = "List the folder there, or remove the file."
            self.remarks.append(Remark("warning", says, Source(shown, 1), fix))
            if not is_named:
                return
        if own := self._load(path, "folder", shown):
            self.remarks += self._warnings(own, policy)

    def _own(self, wanted: Callable[[str], bool]) -> list[str]:
        paths = (os.path.join(self._root or "", path) for path in self._files or () if wanted(path))
        return [os.path.relpath(path) for path in paths if os.path.exists(path)]

    def _unmerged(self, paths: list[str]) -> list[str]:
        """Return the task files that are new or differ from the base's.

        A task that is already merged is history: the code has moved on since.
        """
        if not (paths and self._root):
            return paths
        repository = Repository(self._root)
        git = repository.git
        base = repository.usual_base(current_branch(git))
        if base is None:
            return paths
        names = [os.path.relpath(path, self._root).replace(os.sep, "/") for path in paths]
        # A file that git cannot read stays, for `_load` to report.
        merged = unchanged_in(git, base.commit, layout.TASKS, names)
        pairs = zip(paths, names, strict=True)
        return [path for path, name in pairs if name not in merged]

    def _load(self, file: str, kind: Kind, shown: str | None = None) -> Contract | None:
        try:
            data, path = read_file(file, limits.CONTRACT_BYTES, "contract_missing"), shown or file
            self.texts[path] = decode(data, path, "contract_invalid")
            return load_contract(data, path, kind)
        except CheckError as error:
            self._note(error)
            return None

    def _check_features(self, policy: Contract) -> None:
        if policy.feature_list and self._root:
            try:
                features = FeatureFile(self._root, policy.feature_list).list
                self.texts[features.path] = features.text
                for name in features.features:
                    features.contract(name)
            except CheckError as error:
                self._note(error)

    def _note(self, error: CheckError) -> None:
        self.remarks += (Remark("error", p.cause, p.source, p.fix) for p in error.problems)

    def _warnings(self, contract: Contract, policy: Contract | None) -> list[Remark]:
        policies = list(filter(None, (policy, self._shared)))
        found = [*likely_mistakes(contract, policies, self._files), *_wrappers(contract)]
        found += _cut_short(contract)
        if contract.kind == "task":
            applied_contracts = tuple(map(AppliedContract, (*policies, contract)))
            gaps = {
                f.subject: f for f in reversed(list(tasks.judge_tasks(Case(applied_contracts))))
            }
            for key, gap in gaps.items():
                says = f"{gap.reason}: {sentence(gap)}"
                found.append(Remark("warning", says, contract.source(key or "id"), gap.next_step))
        return sorted(found, key=lambda remark: remark.source or ("", 0))


def _is_task(path: str) -> bool:
    folders = (layout.APPROVED, layout.TASKS)
    return path == layout.ROOT_CONTRACT or any(layout.is_contract_in(f, path) for f in folders)


def _wrappers(contract: Contract) -> Iterator[Remark]:
    for text, line in contract.allowed_commands.entries if contract.allowed_commands else ():
        if names_only_a_wrapper(text):
            says = f"`{text}` allows nothing: what a wrapper runs is judged in its own right."
            yield Remark("warning", says, Source(contract.path, line), "Allow that command.")


def _cut_short(contract: Contract) -> Iterator[Remark]:
    if layout.ending(contract.path) != ".json":
        for line, rest in build_yaml(contract.text, contract.path).cut_short:
            says = f"YAML takes `{rest}` for a comment, so the text ends before it."
            fix = "Quote the whole text or, for a comment, put a space after the `#`."
            yield Remark("warning", says, Source(contract.path, line), fix)
