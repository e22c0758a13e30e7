"""The last step to a `Case`: collect the facts that the selected contracts' rules need."""

from collections.abc import Iterable, Mapping, Sequence

from scopegate.core import layout, limits
from scopegate.core.case import Case, SourceCommit
from scopegate.core.change import REGULAR, Change, paths_in
from scopegate.core.codeowners import MOST_BYTES, read_code_owners
from scopegate.core.contract import Contract
from scopegate.core.ownership import asks_code_owners
from scopegate.core.rules.acceptance import change_digest
from scopegate.gate.content import with_content
from scopegate.gate.contracts import ContractFiles, rule_edits
from scopegate.gate.history import forbidden_in_history
from scopegate.gate.load import LoadedContracts, logged_tasks
from scopegate.gate.local import stray_untracked
from scopegate.gate.paperwork import removed_paperwork, without_paperwork
from scopegate.gate.request import Request
from scopegate.gate.trees import Trees
from scopegate.git.commits import regular_files
from scopegate.git.history import moved_since
from scopegate.git.listing import holding
from scopegate.inputs.manifests.names import format_of, scripts_among


def collect_facts(request: Request, loaded: LoadedContracts, case: Case) -> Case:
    """Return the case with the change, and whatever else its contracts ask about."""
    trees = loaded.trees
    judged = case.contracts
    if case.is_exempt or request.contracts_only:
        judged = []
    changes = _changes_to_judge(loaded, case)
    case = case._replace(
        changes=changes,
        runs=loaded.runs,
        observation=loaded.observation,
        features=loaded.features,
        notes=(*loaded.notes, *loaded.exemption.notes, *case.notes),
    )
    sign_offs = [sign_off.name for contract in judged for sign_off in contract.approvals_required]
    if "new_dependency" in sign_offs or (judged and request.with_dependencies):
        case = case._replace(new_dependencies=_new_dependencies(changes, trees))
    if trees is None:
        # With no content to read, any workflow may be the gate's.
        return case._replace(gate_workflows=(layout.WORKFLOWS.rstrip("/"),))
    if asks_code_owners(case.contracts) and not request.contracts_only:
        case = _with_code_owners(case, trees)
    if loaded.files:
        case = _with_branch_facts(case, loaded.files, judged)
    if judged and request.with_content:
        case = with_content(case, trees)
    return loaded.local.added_to(case) if loaded.local else case


def _changes_to_judge(loaded: LoadedContracts, case: Case) -> tuple[Change, ...]:
    """Return the change less its paperwork."""
    if loaded.trees is None:
        return tuple(loaded.changes)
    paperwork = set(loaded.paperwork)
    if loaded.files:
        own_tasks = {*logged_tasks(loaded.runs), *(task.id for task in case.tasks)}
        paperwork |= removed_paperwork(loaded.files, own_tasks)
    return without_paperwork(loaded.trees, paperwork)


def _with_branch_facts(case: Case, files: ContractFiles, judged: list[Contract]) -> Case:
    """Add what a diff alone does not show: the history, the rules' own edits, and how to undo."""
    trees = files.trees
    request = trees.request
    changes = case.changes
    commits = {contract.source_commit for contract in judged if contract.source_commit}
    is_tested = case.runs and any(contract.acceptance_criteria for contract in judged)
    return case._replace(
        notes=(*trees.comparison.notes, *files.notes, *case.notes),
        rule_edits=rule_edits(files, changes, case.contracts),
        gate_workflows=_gate_files(trees, case) if case.is_exempt else (),
        source_commits={commit: _source_commit(trees, commit) for commit in commits},
        in_history=forbidden_in_history(trees, files, judged),
        change_digests=_change_digests(trees, changes) if is_tested else frozenset(),
        first_lines=trees.first_lines() if request.with_lines else {},
        undo=None if request.contracts_only else trees.undo(),
    )


def _with_code_owners(case: Case, trees: Trees) -> Case:
    """Add the first CODEOWNERS file where the rules come from, which the change can't edit."""
    entries = (trees.entry(trees.rules, path) for path in layout.CODE_OWNERS)
    entry = next((entry for entry in entries if entry and entry.is_file), None)
    if entry is None:
        return case
    text = b"".join(trees.scratch.objects.stream(entry.id)[1])
    if len(text) > MOST_BYTES:
        note = "CODEOWNERS is over GitHub's limit of 3 MB, so no file has an owner."
        return case._replace(notes=(*case.notes, note))
    return case._replace(code_owners=read_code_owners(text.decode(errors="replace")))


def _change_digests(trees: Trees, changes: tuple[Change, ...]) -> frozenset[str]:
    """Return the digests under which a test run counts as a run on this change.

    In a work tree, the second leaves out untracked files that may never be committed.
    """
    return frozenset({change_digest(changes), change_digest(changes, stray_untracked(trees))})


def _source_commit(trees: Trees, commit: str) -> SourceCommit:
    """Find whether a contract's `source_commit` is an ancestor, and what has changed since."""
    merge_base = trees.comparison.merge_base
    moved = moved_since(trees.scratch, commit, merge_base)
    return SourceCommit(merge_base, moved is not None, moved or ())


def _new_dependencies(
    changes: Sequence[Change], trees: Trees | None
) -> Mapping[str, tuple[str, ...]]:
    """Return the dependencies that the change adds, by manifest."""

    def read(object_id: str) -> Iterable[bytes]:
        assert trees, "an observation has no regular file to read"
        return trees.scratch.objects.stream(object_id)[1]

    def files() -> dict[str, str]:
        assert trees, "an observation has no regular file to read"
        return regular_files(trees.scratch.git, trees.comparison.new)

    def search(text: str, paths: list[str]) -> Iterable[str]:
        assert trees, "an observation has no regular file to read"
        return holding(trees.scratch.git, trees.comparison.new, text, paths)

    scripts = scripts_among(changes, search)
    if not (scripts or any(map(format_of, paths_in(changes)))):
        return {}
    from scopegate.inputs.manifests import compare  # most changes touch no manifest

    return compare.new_dependencies(changes, read, files, lambda _text, _paths: scripts)


def _gate_files(trees: Trees, case: Case) -> tuple[str, ...]:
    """Return the files that set the gate up: its workflows, and CODEOWNERS if that approves."""
    owner_files = layout.CODE_OWNERS if asks_code_owners(case.contracts) else ()
    return _gate_workflows(trees) + owner_files


def _gate_workflows(trees: Trees) -> tuple[str, ...]:
    """Return the running workflow, and each changed one that runs the gate or could pose as it."""
    found = []
    if trees.request.github.own_workflow:
        found.append(trees.request.github.own_workflow)
    for change in trees.comparison.changes:
        is_workflow = any(path.startswith(layout.WORKFLOWS) for path in change.paths)
        if is_workflow and _mentions_scopegate(trees, change):
            found += change.paths
    return tuple(found)


def _mentions_scopegate(trees: Trees, change: Change) -> bool:
    """Return whether the word is in the file's path, or in its text before or after the change."""
    texts = []
    for mode, object_id in ((change.old_mode, change.old_id), (change.new_mode, change.new_id)):
        if mode in REGULAR:
            texts.append(trees.scratch.objects.read(object_id, change.path, limits.LOG_BYTES))
    return "scopegate" in change.path or any(b"scopegate" in text.lower() for text in texts)
