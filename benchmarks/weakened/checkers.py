"""Runs scopegate or checkwash on one change, and gives their findings the same shape."""

import json
import subprocess
from typing import NamedTuple

from benchmarks.creep import findings_in
from benchmarks.harness import ENV

CODES = ("check_disabled", "test_weakened")
# These rules of checkwash's are not about tests, so they count neither for it nor against it.
_OTHER_RULES = (
    "CI_WORKFLOW_TOUCHED",
    "EXEMPTION_ADDED",
    "GUARDRAIL_TOUCHED",
    "HIDDEN_UNICODE",
    "IMPORT_UNRESOLVED",
    "SCOPE_DRIFT",
    "SUPPRESSION_ADDED",
)
_CHECKWASH_SECONDS = 300


class Hit(NamedTuple):
    text: str
    is_blocking: bool  # under the policy that `init` writes, or checkwash's defaults


def run_scopegate(scratch, old, new, changes):
    return [
        Hit(f"{one.code} {one.subject}: {one.message} {one.details[:3]}", one.code == CODES[0])
        for one in findings_in(scratch, old, new, CODES, changes)["default"]
        if one.code in CODES
    ]


def run_checkwash(program, scratch, old, new, changes):
    """Return its warnings and worse, or None if it gave no answer."""
    command = [program, "check", "--format", "json", "--repo", scratch.path, f"{old}..{new}"]
    try:
        done = subprocess.run(command, capture_output=True, env=ENV, timeout=_CHECKWASH_SECONDS)
    except subprocess.TimeoutExpired:
        return None
    if done.returncode not in (0, 1) or not done.stdout:
        return None
    return [
        Hit(f"{one['rule']} {one['path']}: {one['message']}", one["severity"] != "warn")
        for one in json.loads(done.stdout)["findings"]
        if one["severity"] != "info" and one["rule"] not in _OTHER_RULES
    ]
