"""Properties that only a fresh interpreter can show."""

import os
import subprocess
import sys

from tests.support.scratch import PROJECT

RENDER_EVERYTHING = """
from scopegate.render import json, markdown, sarif, text
from tests.render import reports
for report in (reports.blocked(), reports.broken(), reports.saturated("\\n\\x85\\udcff\\u202e")):
    print(json.render_json(report), markdown.render_markdown(report))
    print(sarif.render_sarif(report), text.render_text(report))
"""


def python(*args, **env):
    command = [sys.executable, "-X", "utf8", *args]
    return subprocess.check_output(command, cwd=PROJECT, env=os.environ | env)


def test_equal_reports_give_equal_bytes_whatever_the_hash_seed():
    assert len({python("-c", RENDER_EVERYTHING, PYTHONHASHSEED=seed) for seed in "123"}) == 1


def test_the_quick_formats_import_nothing_slow():
    script = "import sys, scopegate.render.text, scopegate.render.json; print(*sys.modules)"
    loaded = set(python("-S", "-c", script).decode().split())
    assert not loaded & {"dataclasses", "pathlib", "textwrap", "urllib.parse"}
