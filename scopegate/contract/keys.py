"""The one table of contract keys, which drives both the loader and the JSON Schema."""

from typing import Literal, NamedTuple

from scopegate.contract import values as v
from scopegate.contract.patterns import BadValueError
from scopegate.contract.tree import Node
from scopegate.contract.values import APPLIES_TO, SIGN_OFFS


class Key(NamedTuple):
    name: str
    type: v.ValueType
    meaning: str
    aliases: tuple[str, ...] = ()
    only_in: Literal["policy", "task"] | None = None


def _task_key(node: Node) -> str:
    typed = v.item_text(node)
    key = BY_SPELLING.get(typed)
    if key is None or key.only_in == "policy":
        choices = tuple(key.name for key in KEYS if key.only_in != "policy")
        raise BadValueError(f"A task has no key `{typed}`.", v.suggestion(typed, choices))
    return key.name


KEYS = (
    Key("id", v.TASK_ID, "The task's name; a safe file name.", ("intent_id", "task_id")),
    Key("goal", v.TEXT, "What the task is for."),
    Key("rollback_plan", v.TEXT, "How to undo the change."),
    Key("owner", v.TEXT, "Who answers for the task."),
    Key("acceptance_ids", v.TEXTS, "Ids of the acceptance criteria, kept in evidence."),
    Key("context_id", v.TEXT, "The work that this contract belongs to."),
    Key("source_commit", v.TEXT, "The commit that the work starts from."),
    Key("allowed_paths", v.PERMITTING_PATHS, "What may change.", ("allowed_files",)),
    Key("forbidden_paths", v.RESTRICTING_PATHS, "What may never change.", ("forbidden_files",)),
    Key("warn_paths", v.PERMITTING_PATHS, "Out of scope here only warns, and spends no budget.",
        ("docs_paths_soft",)),
    Key("block_paths", v.RESTRICTING_PATHS, "Out of scope here always blocks."),
    Key("violation_budget", v.COUNT, "How many out-of-scope files pass as warnings.",
        ("violationBudget",)),
    Key("violation_severity", v.SEVERITY, "With `warning`, files past the budget still only warn.",
        ("violationSeverity",)),
    Key("max_files_changed", v.COUNT, "Most changed files; a rename is one."),
    Key("max_diff_lines", v.COUNT, "Most lines added plus removed."),
    Key("max_binary_bytes", v.COUNT, "Most bytes in changed binary files, at their new size."),
    Key("uncounted_paths", v.PERMITTING_PATHS, "Left out of the size limits; still scope-checked."),
    Key("allowed_commands", v.PERMITTING_COMMANDS, "Command patterns and presets that may run."),
    Key("forbidden_commands", v.FORBIDDEN_COMMANDS, "Command patterns that may never run."),
    Key("max_commands", v.COUNT, "Most command lines, less those made only of listed presets."),
    Key("time_budget_minutes", v.MINUTES, "Most recorded working time."),
    Key("network_egress", v.HOSTS, "Hosts that may be contacted; `*.example.com` for subdomains."),
    Key("acceptance_criteria", v.TEXTS, "Commands that must have run and passed."),
    Key("approvals_required", SIGN_OFFS, "What needs a person's sign-off."),
    Key("content_checks", v.CONTENT_LEVELS, "The level of each check on the change's content."),
    Key("branches", v.PERMITTING_PATHS, "In `approved/`: head branches that select this task.",
        only_in="task"),
    Key("supersedes", v.TASK_ID, "The id of the task that this one replans.", only_in="task"),
    Key("require_task", v.FLAG, "Block a change that has no task.", only_in="policy"),
    Key("require_log", v.FLAG, "With `false`, a missing log only warns for the policy's rules.",
        only_in="policy"),
    Key("required_fields", v.set_of(_task_key, v.STRING), "Keys that every task must fill.",
        only_in="policy"),
    Key("applies_to", APPLIES_TO,
        "The authors and branches that are judged in full, beside agents.",
        only_in="policy"),
    Key("approvers", v.APPROVERS,
        "The writers whose approvals count: logins, `@org/team` or `CODEOWNERS`.",
        only_in="policy"),
    Key("allow_self_approval", v.FLAG, "Count approvals by the pull request's author.",
        only_in="policy"),
    Key("allow_overrides", v.FLAG, "Let an approval with a reason lift this policy's blocks.",
        only_in="policy"),
    Key("tasks_from_issues", v.FLAG, "Take a task from the issue that a pull request closes.",
        only_in="policy"),
    Key("approve_by_review", v.FLAG, "Count an Approve review as an approval.", only_in="policy"),
    Key("folder_policies", v.FOLDERS, "Folders whose own `.scopegate/policy.yml` also applies.",
        only_in="policy"),
    Key("extends", v.SHARED_POLICY, "A shared policy that also applies: `OWNER/REPO[/PATH]@REF`.",
        only_in="policy"),
    Key("feature_list", v.FILE_PATH, "The path of the feature list.", only_in="policy"),
)  # fmt: skip

BY_SPELLING = {spelling: key for key in KEYS for spelling in (key.name, *key.aliases)}
# What a folder's policy may state: paths, sizes, sign-offs and content checks.
FOLDER_KEYS = (
    *("allowed_paths", "forbidden_paths", "warn_paths", "block_paths", "uncounted_paths"),
    *("violation_budget", "violation_severity"),
    *("max_files_changed", "max_diff_lines", "max_binary_bytes", "approvals_required", "approvers"),
    *("content_checks", "allow_overrides"),
)
