"""Contracts and changes that several of the action's tests share."""

import re

from tests.support.scratch import PROJECT

POLICY = "allowed_paths: [src/]\nforbidden_paths: [billing/]\nmax_diff_lines: 100\n"
CREEP = {"billing/pay.py": "fee = 2\n"}
CREEP_REASONS = ["path_forbidden:billing/pay.py"]

TASK_PATH = ".scopegate/tasks/fix-timeout.yml"
TASK = """\
goal: Raise the checkout timeout
allowed_paths: [src/app.py]
forbidden_paths: [src/secrets/]
rollback_plan: Revert the commit
"""
UNAPPROVED = ["contract_unapproved:fix-timeout"]


def line_to_paste(pull):
    return re.search(r"/scopegate approve( [0-9a-f]{32})+", pull.report)[0]


def example_files(name):
    root = PROJECT / "examples" / name
    files = (path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_text() for path in files}
