"""Whichever git call fails, a change that should be blocked never passes."""

import shutil

import pytest

from tests.gate.outcomes import FILES, PNG, POLICY, outcome
from tests.support.scratch import log_text

# `mkdir` is atomic, so calls that run side by side still get a number each.
SHIM = """#!/bin/sh
number=1
until mkdir "$SHIM_CALLS/$number" 2>/dev/null; do number=$((number + 1)); done
if [ "$number" = "$SHIM_FAILS" ]; then {failure}; fi
exec {git} "$@"
"""
FAILURES = {
    "fatal": 'echo "fatal: injected in $PWD" >&2; exit 128',
    # For several git commands, 1 is an answer: "no such ref", "no merge base", "conflict".
    "silent": "exit 1",
    "killed": "kill -KILL $$",
}


def change_that_needs_every_kind_of_call(repo):
    """Returns a commit that is older than the merge base."""
    first = repo.commit(FILES | {"requirements.txt": ""})
    repo.begin(POLICY + "approvals_required: [new_dependency]\n")
    repo.on_main({"src/a.py": None, "secret/a.py": FILES["src/a.py"]})
    repo.commit(
        {
            "src/a.py": FILES["src/a.py"] + "edit\n",
            "nul.txt": "\0\none\n",
            "logo.png": PNG,
            "requirements.txt": "requests\n",
            ".scopegate/logs/run-a.jsonl": log_text("ls"),
        }
    )
    return first


@pytest.mark.parametrize(
    ("failure", "head"),
    [("fatal", ["--head", "HEAD"]), ("silent", []), ("killed", ["--staged"])],
    ids=["fatal", "silent", "killed"],
)
def test_each_call_fails_in_turn(repo, tmp_path, failure, head):
    pinned = change_that_needs_every_kind_of_call(repo)
    task = tmp_path / "task.yml"
    task.write_text(f"allowed_paths: ['**']\nsource_commit: {pinned}\n")
    shim = tmp_path / "shim/git"
    shim.parent.mkdir()
    shim.write_text(SHIM.format(failure=FAILURES[failure], git=shutil.which("git")))
    shim.chmod(0o755)

    def check_with_failing_call(number):
        calls = tmp_path / f"calls-{number}"
        calls.mkdir()
        env = {
            "PATH": f"{shim.parent}:{repo.env['PATH']}",
            "SHIM_CALLS": str(calls),
            "SHIM_FAILS": str(number),
        }
        return repo.check("--base=main", f"--contract={task}", *head, env=env), len(
            list(calls.iterdir())
        )

    healthy, call_count = check_with_failing_call(0)
    reasons = ["path_forbidden:secret/a.py", "approval_required:new_dependency"]
    assert outcome(healthy) == (4, 4, reasons)
    assert call_count > 3
    for number in range(1, call_count + 1):
        report, _ = check_with_failing_call(number)
        # A silent 1 from the ancestry test reads as "not an ancestor", which only blocks more.
        if failure == "silent" and "source_commit_mismatch" in report["reasons"]:
            assert set(reasons) < set(report["reasons"])
        else:
            assert report == healthy or report["reasons"] == ["git_error"], (number, report)
        assert "/scopegate-" not in str(report), "the report names a temporary folder"


@pytest.mark.parametrize("lost", ["main:.scopegate/policy.yml", "HEAD:secret/new", "HEAD:secret"])
def test_a_lost_object_is_an_error(repo, tmp_path, lost):
    repo.begin(POLICY, FILES)
    repo.commit({"secret/new": "one\n"})
    name = repo.git("rev-parse", lost)
    repo.write({f".git/objects/{name[:2]}/{name[2:]}": None})
    # Without the policy, this contract alone would let the change pass.
    lenient = tmp_path / "lenient.yml"
    lenient.write_text('allowed_paths: ["**"]\n')
    report = repo.check("--base", "main", "--head", "HEAD", "--contract", str(lenient))
    assert report["reasons"] == ["git_error"]
