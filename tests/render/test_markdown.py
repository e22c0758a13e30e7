import pytest

from scopegate.core.comments import Comment, read_approvals
from scopegate.core.report import ApprovalNeeded, Summary
from scopegate.render.markdown import render_markdown
from tests.render import reports
from tests.render.reports import OVERRIDE_DIGEST, TASK_DIGEST, Page


def crowded():
    findings = tuple(reports.forbidden(f"账单/{'长' * 100}{number}.py") for number in range(2000))
    binaries = tuple((f"art/{number}.png", 10) for number in range(2000))
    return reports.blocked()._replace(findings=findings, observed=Summary(binary_files=binaries))


def test_the_lines_to_paste_are_approvals_that_the_gate_accepts():
    report = reports.blocked()
    protected = ApprovalNeeded("path_protected", "c" * 32)
    report = report._replace(approvals_needed=(*report.approvals_needed, protected))
    output = render_markdown(report)
    lines = [code for code in Page(output).code if code.startswith("/scopegate")]
    pasted = [read_approvals([Comment("lead", line, "write")], None, None)[0] for line in lines]
    assert [[(one.digest, one.reason) for one in approvals] for approvals in pasted] == [
        [(TASK_DIGEST, ""), ("c" * 32, "")],
        [(OVERRIDE_DIGEST, "")],
    ]
    assert output.index(TASK_DIGEST) < output.index("by the reason") < output.index(OVERRIDE_DIGEST)


def test_only_a_long_list_is_collapsed():
    assert "details" not in Page(render_markdown(reports.many_paths(6))).tags
    output = render_markdown(reports.many_paths(40))
    assert "<summary>35 more</summary>" in output
    assert Page(output).tags.count("li") == 40


@pytest.mark.parametrize("max_bytes", [0, 50, 200, 700, 1500, 3000, 8000, 60_000])
@pytest.mark.parametrize("build", [crowded, lambda: reports.broken(3000)])
def test_the_size_limit_is_kept_by_dropping_whole_rows(build, max_bytes):
    output = render_markdown(build(), max_bytes)
    assert len(output.encode()) <= max_bytes
    assert output.count("<details>") == output.count("</details>")
    assert "`" not in Page(output).prose
    assert ("scopegate: " in output) == (max_bytes >= 200)


def test_rows_give_way_before_the_task_and_the_line_to_paste():
    output = render_markdown(crowded(), 5000)
    assert output.count("(2,000 in all)") == 2
    assert "tests/test_export.py" in output
    assert f"/scopegate approve {TASK_DIGEST}" in output


def test_a_task_that_cannot_fit_is_left_out_whole():
    paths = [f"src/part{number}/**" for number in range(9000)]
    report = reports.blocked()._replace(
        applied_contracts=(reports.task(vouched=False, allowed_paths=paths),)
    )
    output = render_markdown(report)
    assert "src/part" not in output
    assert f"Read all of `{reports.TASK_PATH}` before you approve" in output
    assert output.index("too long to show") < output.index("/scopegate approve")
    assert "billing/pay.py" in output
