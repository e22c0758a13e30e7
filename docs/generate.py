"""Rewrite reason-codes.md and contract.schema.json from the code: `python docs/generate.py`."""

import json
from itertools import groupby
from pathlib import Path

from scopegate.contract.write import json_schema
from scopegate.core.catalogue import CATALOGUE, Reason

PAGE = Path(__file__).with_name("reason-codes.md")
SCHEMA = PAGE.with_name("contract.schema.json")

OPENING = """\
<!-- Written by docs/generate.py from scopegate/core/catalogue.py. Edit those, not this page. -->

# Reason codes

A reason is `code` or `code:subject`, such as `path_forbidden:billing/pay.py`. Codes are stable, so
scripts can match on them. Split at the first colon: a subject may hold more.

"Who" says whether the agent can resolve a finding by itself, or only a person can.

## Exit codes

| Exit | `state` | Meaning |
|---|---|---|
| 0 | `allowed` | Nothing blocks. There may be warnings. |
| 1 | `blocked` | At least one finding blocks. |
| 2 | `error` | scopegate [could not check](#could-not-check). This is never a pass. |
"""

JSON_REPORT = """\
## The JSON report

`scopegate check --format json` prints one object, for all three exit codes.

| Field | Holds |
|---|---|
| `version` | `1` |
| `allowed`, `state` | The verdict. `allowed` is true only when `state` is `allowed`. |
| `judged` | `false` for a change outside `applies_to`, which was not judged |
| `reasons` | What blocks, or why nothing was checked: each once, in a stable order. |
| `warnings` | What does not block, approved findings included. |
| `checks` | Each count and its tightest limit (null for none). Always `files_changed`, \
`max_files_changed`, `diff_lines`, `max_diff_lines`, `commands` and `max_commands`. Where \
reported, also `binary_bytes`, `max_binary_bytes`, `elapsed_minutes` and `time_budget_minutes`. A \
count is 0 where there is nothing to count from. |
| `findings` | `code`, `subject` (or null), `severity` (`block`, `warning` or `error`), `message`, \
`next_step` and `source` (`file` and `line`, or null). Once approved, also `approved_by`, and for \
an override `approval_reason`. |
| `contracts` | Each contract that applied: `id`, `kind` (`policy`, `shared`, `folder`, \
`task` or `feature`), `path`, `digest` and `approved_by` (or null). |
| `approvals_needed` | `code` and the `digest` to approve. Also `subject` for a task, \
`override` where the approver must give a reason, and `approvers` where they are not the policy's. |
| `ignored_approvals` | The `author` of each approval that did not count, and `why`. |
| `widenings` | Each `/scopegate allow` that counted: its `paths`, `by` and `reason`. |
| `observation` | `paths_changed`, `diff_added`, `diff_removed`, `commands`, `renames`, \
`binary_files` (`path` and `bytes`), `binary_bytes`, `uncounted_files` and `uncounted_lines`. |
| `counts` | `tests_added`, `tests_removed`, and the new `suppressions` by directive, as \
[the content checks](content-checks.md) count them. |
| `not_read` | The `path` of each file that \
[the content checks did not read](content-checks.md#files-that-are-not-read), and `why`. |
| `notes` | Remarks that do not change the verdict. |

Names and commands are exact, and no list is shortened. A byte that is not UTF-8, such as `0xE9`, is
written `\\udce9`; Python restores it with `.encode("utf-8", "surrogateescape")`. The text and
Markdown reports shorten long lists, and show such bytes and control characters as escapes.
"""


def page() -> str:
    sections = [OPENING]
    for group, entries in groupby(CATALOGUE.items(), key=lambda entry: entry[1].group):
        rows = "".join(_row(code, reason) for code, reason in entries)
        sections.append(
            f"## {group}\n\n| Code | Meaning | Next step | Who |\n|---|---|---|---|\n{rows}"
        )
    return "\n".join([*sections, JSON_REPORT])


def _row(code: str, reason: Reason) -> str:
    spelling = f"{code}:{reason.subject}" if reason.subject else code
    return f"| `{spelling}` | {reason.meaning} | {reason.next_step} | {reason.resolver} |\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
    SCHEMA.write_text(json.dumps(json_schema(), indent=2) + "\n", encoding="utf-8")
