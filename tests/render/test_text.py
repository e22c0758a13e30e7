import re

from scopegate.core.catalogue import CATALOGUE
from scopegate.core.finding import Finding
from scopegate.core.report import Report
from scopegate.render.text import render_text
from tests.render import reports


def test_colour_changes_nothing_else():
    for report in (reports.allowed(), reports.blocked(), reports.broken()):
        plain, coloured = render_text(report), render_text(report, colour=True)
        assert coloured != plain
        assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == plain


def test_digests_are_given_as_flags():
    lines = render_text(reports.blocked()).splitlines()
    assert f"  --approved {reports.TASK_DIGEST}" in lines
    assert f"  --approved {reports.OVERRIDE_DIGEST}" in lines


def test_next_steps_wrap_without_splitting_a_command():
    for code, reason in CATALOGUE.items():
        output = render_text(Report((Finding(code, message="No."),)))
        assert reason.next_step in " ".join(output.split())
        for line in output.splitlines():
            assert len(line) <= 100
            assert line.count("`") % 2 == 0
