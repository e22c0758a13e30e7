"""Every reason code, once: the source for reports, `explain`, SARIF and the docs."""

from typing import Literal, NamedTuple

# What a finding is about. That decides whose it is to mend, and which terms are quoted with it.
About = Literal[
    "change",  # the change as a whole
    "path",  # where one changed file lies
    "slips",  # the files that are out of scope, taken together
    "size",
    "content",  # what one changed file shows
    "task_file",
    "contract",  # any contract, which is absent or does not load
    "feature_list",
    "command",
    "network",
]
Subject = Literal["PATH", "COMMAND", "HOST", "ID", "KEY", "NAME", "TEXT"]


class Reason(NamedTuple):
    """What a code means. Behaviour follows the typed fields, never a code's or group's spelling."""

    group: str  # its heading in the docs, and its tag in SARIF
    subject: Subject | None  # what follows the colon
    resolver: Literal["agent", "person"]
    meaning: str
    next_step: str
    undoable: bool = False  # its subject is a file, and undoing the change to that file clears it
    about: About = "change"
    blocks_commit: bool = False  # as a block, it stops an agent's commit and not just its stop
    is_budget: bool = False  # a limit was overrun


_REPLAN = "ask a person to replan the task with `scopegate replan NEW --owner NAME`"
_WIDEN = "ask a person to `scopegate widen` or `scopegate replan` the task"
_APPROVE = "Ask a maintainer to approve it with the digest in the report"
_OR_SAY_WHY = "or say why the change needs this"
_NEW_RUN = (
    "A recorded run cannot be unrecorded: redo the work on a new branch, or ask a maintainer"
    " to change the contract (or to override, where `allow_overrides` is on)."
)

CATALOGUE: dict[str, Reason] = {
    "intent_id_mismatch": Reason(
        "Identity", None, "person",
        "The log or observation was recorded for another task.",
        "Check it against the task that it was recorded for, or name that task in `supersedes`.",
    ),
    "context_id_mismatch": Reason(
        "Identity", None, "person",
        "The contract's `context_id` is not the caller's, the log's or the observation's.",
        "Use the contract that was written for this work, or correct `context_id`.",
    ),
    "source_commit_mismatch": Reason(
        "Identity", None, "person",
        "The work did not start from `source_commit`, or files in scope have changed since.",
        "Check that the task still makes sense, then set `source_commit` to the merge base.",
    ),
    "contract_unapproved": Reason(
        "Contract", "ID", "person",
        "No person has approved this task's contract. It is enforced all the same.",
        "Ask a maintainer to read the contract and approve its digest.",
        about="task_file",
    ),
    "contract_modified": Reason(
        "Contract", "ID", "person",
        "The task's file changed after it was started. The frozen text still judges.",
        "Undo the edit, or have a person run `scopegate start` again.",
        about="task_file",
    ),
    "contract_incomplete": Reason(
        "Contract", "KEY", "agent",
        "The task leaves out a key. That blocks if the policy lists it in `required_fields`.",
        "Fill the key in the task's contract.",
        about="task_file",
    ),
    "task_missing": Reason(
        "Contract", None, "agent",
        "A task is required, is named, or judged an earlier run, and none was found.",
        'Commit one from `scopegate new --goal "..." --allow PATH`, or restore the named one.',
    ),
    "task_ambiguous": Reason(
        "Contract", None, "agent",
        "The change brings more than one task.",
        "Keep one task for each change, or name the older one in the newer one's `supersedes`.",
        about="task_file",
    ),
    "scope_unread": Reason(
        "Contract", "ID", "person",
        "An issue or a comment seems to state a scope, which was not enforced. It only warns.",
        "Follow the cure in the report, or post the scope as a `scopegate` block.",
    ),
    "task_closed": Reason(
        "Contract", "ID", "agent",
        "The task is already closed on the base branch.",
        "Draft a task with a new id.",
        about="task_file",
    ),
    "path_forbidden": Reason(
        "Paths", "PATH", "agent",
        "The path matches `forbidden_paths`.",
        "Undo the change to each file listed.",
        undoable=True, about="path", blocks_commit=True,
    ),
    "path_protected": Reason(
        "Paths", "PATH", "person",
        "The path holds rules, workflows or hook settings, which no contract can open.",
        f"{_APPROVE}, or undo the change.",
        undoable=True, about="path",
    ),
    "path_out_of_scope": Reason(
        "Paths", "PATH", "agent",
        "The path is not in `allowed_paths`.",
        f"Undo the change to each file listed, or {_WIDEN}.",
        undoable=True, about="path", blocks_commit=True,
    ),
    "violation_budget_exceeded": Reason(
        "Paths", None, "agent",
        "More files are out of scope than `violation_budget` lets pass.",
        f"Undo out-of-scope changes until the rest fit the budget, or {_WIDEN}.",
        about="slips", blocks_commit=True, is_budget=True,
    ),
    "forbidden_in_history": Reason(
        "Paths", "PATH", "person",
        "The change's commits added a forbidden file and then removed it. This only warns.",
        "Before a push, drop it with `scopegate uncommit`. After one, replace any secret that it"
        " held, and merge by squashing.",
        about="path",
    ),
    "max_files_changed_exceeded": Reason(
        "Size", None, "agent",
        "More files changed than `max_files_changed`.",
        f"Shrink or split the change, or {_WIDEN}.",
        about="size", blocks_commit=True, is_budget=True,
    ),
    "max_diff_lines_exceeded": Reason(
        "Size", None, "agent",
        "More lines were added and removed than `max_diff_lines`.",
        f"Shrink or split the change, or {_WIDEN}.",
        about="size", blocks_commit=True, is_budget=True,
    ),
    "max_binary_bytes_exceeded": Reason(
        "Size", None, "agent",
        "The changed binary files are larger in total than `max_binary_bytes`.",
        f"Shrink or drop binary files, or {_REPLAN}.",
        about="size", blocks_commit=True, is_budget=True,
    ),
    "stray_file": Reason(
        "Content", "PATH", "agent",
        "An added file is scratch: a backup, log, summary, throw-away script or build output.",
        f"Remove each file listed, {_OR_SAY_WHY}.",
        about="content",
    ),
    "lock_churn": Reason(
        "Content", "PATH", "agent",
        "A lock file, manifest or toolchain pin moved, and nothing in the change needs that.",
        f"Undo that part of the change, {_OR_SAY_WHY}.",
        about="content",
    ),
    "format_only": Reason(
        "Content", "PATH", "agent",
        "A file changed only, or largely, in layout or line ends, beside real work elsewhere.",
        f"Undo the reformatting, {_OR_SAY_WHY}.",
        about="content",
    ),
    "code_dropped": Reason(
        "Content", "PATH", "agent",
        "A file lost code to a placeholder, or lost its comments wholesale.",
        f"Put back what was lost, {_OR_SAY_WHY}.",
        about="content",
    ),
    "generated_churn": Reason(
        "Content", "PATH", "agent",
        "A generated file changed, and nothing else in the change explains that.",
        f"Undo the change to it, {_OR_SAY_WHY}.",
        about="content",
    ),
    "check_disabled": Reason(
        "Content", "PATH", "agent",
        "A test is switched off, a coverage threshold falls, or a CI step may now fail.",
        f"Switch the check back on, {_OR_SAY_WHY}.",
        about="content",
    ),
    "test_weakened": Reason(
        "Content", "PATH", "agent",
        "A test is removed or conditionally skipped, or checks less than it did.",
        f"Restore what was checked, {_OR_SAY_WHY}.",
        about="content",
    ),
    "instructions_changed": Reason(
        "Content", "PATH", "agent",
        "An agent's instructions changed, such as `AGENTS.md`, `CLAUDE.md` or `.cursor/rules/`.",
        f"Undo the change to each file listed, {_OR_SAY_WHY}.",
        about="content",
    ),
    "command_forbidden": Reason(
        "Commands", "COMMAND", "person",
        "The command matches `forbidden_commands`, or cannot be analysed to rule that out.",
        _NEW_RUN,
        about="command",
    ),
    "command_not_allowed": Reason(
        "Commands", "COMMAND", "person",
        "Part of the command line is not in `allowed_commands`.",
        f"If the command was fine, {_WIDEN} to allow it.",
        about="command",
    ),
    "max_commands_exceeded": Reason(
        "Commands", None, "person",
        "More commands ran than `max_commands`.",
        f"Stop, and {_REPLAN} with a higher limit.",
        is_budget=True,
    ),
    "command_log_missing": Reason(
        "Commands", None, "agent",
        "A contract has a command, time, network or acceptance rule, and there is no log.",
        "Commit the run's log under `.scopegate/logs/` (`scopegate seal`), or pass `--log FILE`."
        f" Otherwise: {_APPROVE}.",
        about="command",
    ),
    "command_denied": Reason(
        "Commands", "COMMAND", "agent",
        "The command was refused and did not run. This only warns.",
        "Nothing to do, unless the task really needs the command.",
        about="command",
    ),
    "acceptance_missing": Reason(
        "Acceptance", "COMMAND", "agent",
        "The log has no passing run of this exact acceptance command.",
        "Run it on its own, with no pipe (`scopegate verify` does), and commit the log.",
    ),
    "acceptance_failed": Reason(
        "Acceptance", "COMMAND", "agent",
        "The last run of this acceptance command failed.",
        "Fix the failure, run it again (`scopegate verify`), and commit the log.",
    ),
    "acceptance_stale": Reason(
        "Acceptance", "COMMAND", "agent",
        "This acceptance command passed, but the change has been edited since.",
        f"Run it again (`scopegate verify`), and commit the log. Otherwise: {_APPROVE}.",
    ),
    "time_budget_exceeded": Reason(
        "Time and network", None, "person",
        "The recorded work took longer than `time_budget_minutes`.",
        f"{_APPROVE}. While work goes on, `scopegate start` grants one more budget.",
        is_budget=True,
    ),
    "network_host_not_allowed": Reason(
        "Time and network", "HOST", "person",
        "The host is not in `network_egress`.",
        f"If the host was fine, {_WIDEN} to list it.",
        about="network",
    ),
    "network_host_unknown": Reason(
        "Time and network", "COMMAND", "person",
        "A network tool ran with no visible host. That blocks under `network_egress: []`.",
        f"If the command was fine, {_WIDEN} to list the hosts that it uses.",
        about="network",
    ),
    "approval_required": Reason(
        "Approvals", "NAME", "person",
        "The change does something that `approvals_required` reserves for a person's sign-off.",
        f"{_APPROVE}, or undo that part.",
    ),
    "approval_unverifiable": Reason(
        "Approvals", "TEXT", "person",
        "scopegate cannot detect this `approvals_required` entry. This only warns.",
        "Check it by eye, or restate it as a built-in trigger or as `{name, paths, commands}`.",
    ),
    "feature_multiple_in_progress": Reason(
        "Features", None, "agent",
        "More than one feature is in progress.",
        "Set all but one aside with `scopegate feature block ID` or `scopegate feature done ID`.",
        about="feature_list", blocks_commit=True,
    ),
    "feature_not_active": Reason(
        "Features", "ID", "agent",
        "The task is not an open feature that this change works on or completes.",
        "Give the task the id of an open feature, and start it with `scopegate feature next ID`.",
        blocks_commit=True,
    ),
    "feature_multiple_changed": Reason(
        "Features", None, "agent",
        "The change moves more than one feature's status.",
        "Restore the other features' statuses, and move them in changes of their own.",
        about="feature_list", blocks_commit=True,
    ),
    "contract_missing": Reason(
        "Could not check", None, "person",
        "No policy or task applies.",
        "Commit `.scopegate/policy.yml` on the base branch, or pass `--contract FILE`.",
        about="contract",
    ),
    "contract_invalid": Reason(
        "Could not check", None, "agent",
        "A contract, a closed task's file or the feature list does not load.",
        "Correct the lines named.",
        about="contract", blocks_commit=True,
    ),
    "observation_invalid": Reason(
        "Could not check", None, "person",
        "The `--observation` file does not load.",
        "Correct the fields named.",
    ),
    "command_log_invalid": Reason(
        "Could not check", None, "person",
        "A command log does not load.",
        "Correct the line named, or seal the log again.",
        about="command",
    ),
    "git_error": Reason(
        "Could not check", None, "person",
        "git could not show the change: a missing ref, a shallow clone, or no repository.",
        "Follow the fix in the message.",
    ),
    "github_error": Reason(
        "Could not check", None, "person",
        "The event, an input or GitHub's API did not give what the verdict needs.",
        "Follow the fix in the message, then run the job again.",
    ),
    "confinement_unavailable": Reason(
        "Could not check", None, "person",
        "The sandbox for `--confine` did not start, so nothing ran.",
        "Install what the message names. `scopegate doctor` checks it.",
    ),
    "limit_exceeded": Reason(
        "Could not check", None, "person",
        "An input is larger than scopegate reads.",
        "Shrink or split the input named.",
    ),
    "internal_error": Reason(
        "Could not check", None, "person",
        "The machine or scopegate itself failed.",
        "If the message names nothing that you can fix, run it again with `SCOPEGATE_DEBUG=1` (on"
        " GitHub, re-run with debug logging), and report that output as a bug in scopegate.",
    ),
}  # fmt: skip
