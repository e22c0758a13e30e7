"""The comment tells a reviewer the scope, what to look at, the change, and who can approve."""

import random
import re

import pytest

from scopegate.contract.load import load_contract
from scopegate.core.change import ABSENT, Change
from scopegate.core.contract import AppliedContract
from scopegate.core.errors import Source
from scopegate.core.finding import Finding, Usage
from scopegate.core.report import ApprovalNeeded, Report, Summary, Undo, Widening
from scopegate.core.widening_notes import WideningNote, notes_in, with_note
from scopegate.render.areas import MOST_AREAS, areas_of
from scopegate.render.markdown import render_markdown
from scopegate.render.text import render_text
from tests.render import reports
from tests.render.reports import POLICY, TASK_PATH, Page

TASK = 'allowed_paths: ["src/**", "docs/guide.md"]\nforbidden_paths: ["src/pay/**"]'


def task_from(text):
    return AppliedContract(load_contract(text.encode(), TASK_PATH, "task"))


def report_of(*changes, findings=(), **observed):
    added, removed = sum(c.added for c in changes), sum(c.removed for c in changes)
    summary = Summary(diff_added=added, diff_removed=removed, changes=changes, **observed)
    return Report(findings, applied_contracts=(POLICY,), observed=summary)


def test_the_scope_is_shown_with_each_widening_and_its_reason():
    text = with_note(TASK, WideningNote({"allowed_paths": ["src/**"]}, "It moved"))
    text = with_note(text, WideningNote({"max_files_changed": 20}, "It grew"))
    allowance = Widening(("tests",), "lead", "Needs a test")
    output = render_markdown(
        Report(applied_contracts=(POLICY, task_from(text)), widenings=(allowance,))
    )
    assert "Allows `src/**`, `docs/guide.md`. Forbids `src/pay/**`." in output
    assert [line for line in output.splitlines() if line.startswith("- ")] == [
        "- `scopegate widen` added `src/**` to `allowed_paths`, with the reason: `It moved`",
        "- `scopegate widen` raised `max_files_changed` to `20`, with the reason: `It grew`",
        "- `lead` added `tests` to the task, with the reason: `Needs a test`",
    ]


@pytest.mark.parametrize("why", ["订单", "a\nallowed_paths: ['**']", "a\u2028b\x00\x85", '"} #'])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_reason_never_changes_what_the_task_means(why, line_end):
    note = WideningNote({"allowed_paths": ["a b"]}, why)
    noted = task_from(with_note(TASK.replace("\n", line_end), note)).contract
    assert noted.digest == task_from(TASK).contract.digest
    assert notes_in(noted) == [note]


def test_another_comment_is_no_widening():
    assert notes_in(task_from(f"{TASK}\n# widened: by hand\n# widened: [1]\n").contract) == []


def test_the_change_is_shown_by_area_with_size_and_kind():
    output = render_markdown(
        report_of(
            Change("src/export/api.py", None, 30, 5),
            Change("src/export/csv.py", None, 10, 0, old_mode=ABSENT),
            Change("tests/test_a|b.py", None, 0, 7, new_mode=ABSENT),
        )
    )
    assert "#### The change: 3 files, +40 -12" in output
    assert "| `src/export/` | code | 2, 1 new | +40 -5 |" in output
    assert "| tests | 1 deleted | -7 |" in output
    assert "tests/test_a|b.py" in Page(output).code
    assert "Look at first" not in output


def test_every_file_is_in_one_area_and_the_table_stays_short():
    generator = random.Random(3)
    for _ in range(50):
        folders = generator.sample([*"abcdefghijkl", "tests", "docs"], generator.randint(1, 14))
        paths = {
            "/".join([*generator.choices(folders, k=generator.randint(0, 3)), f"{number}.py"])
            for number in range(generator.randint(1, 60))
        }
        changes = [Change(path, None, 1) for path in sorted(paths)]
        areas = areas_of(changes)
        assert sorted(change for area in areas for change in area.changes) == changes
        assert all(c.path.startswith(area.folder) for area in areas for c in area.changes)
        assert Page(render_markdown(report_of(*changes))).tags.count("tr") <= 1 + MOST_AREAS + 3


def test_dependencies_and_ci_are_pointed_out_once():
    changes = Change("package.json", None, 1), Change(".circleci/config.yml", None, 1)
    report = report_of(*changes, new_dependencies=(("package.json", ("left-pad",)),))
    output = render_markdown(report)
    assert "**New dependencies** · `left-pad` in `package.json`" in output
    assert "**CI changes** · `.circleci/config.yml`" in output
    sign_off = Finding("approval_required", "Sign.", "new_dependency", files=("package.json",))
    named = report._replace(findings=(sign_off, reports.forbidden(".circleci/config.yml")))
    assert "👀" not in render_markdown(named)


def test_each_awaited_approval_says_who_can_give_it():
    report = reports.blocked()
    anyone = "**Who can approve:** anyone with write permission; not the pull request's author."
    assert anyone in render_markdown(report)
    policy = AppliedContract(POLICY.contract._replace(approvers=("ana",), allow_self_approval=True))
    needs = (
        ApprovalNeeded("path_protected", "a" * 32),
        ApprovalNeeded("approval_required", "b" * 32, approvers=("bo", "cy")),
    )
    output = render_markdown(report._replace(applied_contracts=(policy,), approvals_needed=needs))
    assert "** `ana` for `path_protected`; `bo`, `cy` for `approval_required`.\n" in output


def test_a_budget_that_says_nothing_is_left_out():
    usages = (
        Usage("files_changed", "max_files_changed", 2, 5),
        Usage("binary_bytes", "max_binary_bytes", 0, 100),
        Usage("commands", "max_commands", None, None),
    )
    report = Report(usages=usages, applied_contracts=(POLICY,))
    assert "**Budget:** Files changed 2 of 5.\n" in render_markdown(report)
    assert "no log" not in render_text(report)


def test_an_overridden_budget_is_not_shown_as_failed():
    over = Finding("max_diff_lines_exceeded", "Too many.", source=Source(TASK_PATH, 9))
    report = Report((over,), reports.usages(), (POLICY,))
    assert "55 of 40 ❌ **15 over**" in render_markdown(report)
    lifted = over._replace(severity="warning", approved_by="lead", approval_reason="Fixtures")
    report = report._replace(findings=(lifted,))
    assert "55 of 40 (15 over, approved)" in render_markdown(report)
    assert "❌" not in render_markdown(report)
    assert "\x1b[31m" not in render_text(report, colour=True)


def test_a_new_dependency_is_shown_where_no_sign_off_asks(repo):
    repo.begin("max_files_changed: 9", {"requirements.txt": "flask\n"})
    repo.commit({"requirements.txt": "flask\nrequests\n"})
    done = repo.scopegate("check", "--format", "markdown")
    assert done.returncode == 0
    assert "**New dependencies** · `requests` in `requirements.txt`" in done.stdout


def test_the_reason_for_a_widen_travels_with_the_task(repo, tmp_path):
    repo.begin("max_files_changed: 9", {"src/a.py": ""})
    repo.scopegate("new", "fix", "--goal", "Fix it", "--allow", "src", "--start")
    repo.scopegate("widen", "tests", "--why", "It needs a test")
    repo.scopegate("widen", "docs", "--why", "And a page")
    repo.commit({"tests/test_a.py": "x = 1\n"})
    elsewhere = f"SCOPEGATE_STATE_DIR={tmp_path / 'no-state'}"
    line = f"{elsewhere} scopegate check --head HEAD --format markdown"
    output = repo.run("bash", "-c", line).stdout
    assert "added `tests` to `allowed_paths`, with the reason: `It needs a test`" in output
    assert "added `docs` to `allowed_paths`, with the reason: `And a page`" in output


def test_a_hundred_by_products_are_one_entry_ahead_of_the_size_that_they_explain():
    paths = [f"notes/summary{number}.md" for number in range(100)]
    strays = [
        Finding("stray_file", "Scratch.", path, "warning", files=(path,), is_whole=True)
        for path in paths
    ]
    over = Finding("max_files_changed_exceeded", "Too many.")
    report = report_of(findings=(over, *strays), paths_changed=(*paths, "notes/kept.md"))
    output = render_markdown(report._replace(undo=Undo("a" * 40)))
    in_sight = re.sub(r"(?s)<details>.*?</details>", "", output)
    assert in_sight.count("stray_file") == 1
    assert in_sight.count("notes/") == 5
    assert in_sight.index("stray_file") < in_sight.index("max_files_changed_exceeded")
    assert "git restore" in output


def test_what_the_policy_forbids_is_not_repeated():
    policy = AppliedContract(
        load_contract(b"forbidden_paths: '*.pem'", reports.POLICY_PATH, "policy")
    )
    task = task_from("allowed_paths: [src]\nforbidden_paths: ['*.pem', billing]")
    output = render_markdown(Report(applied_contracts=(policy, task)))
    assert "Forbids `billing`." in output
    assert "pem" not in output
