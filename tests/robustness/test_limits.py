"""Each limit refuses, and what is just within it passes, in a gigabyte of address space."""

import json
import shlex
import sys

import pytest

from scopegate.core import limits
from tests.robustness import sized
from tests.support.agent import begin_task

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on address space")
# Judging half a million files takes seconds, so the benchmark does it.
SLOW_TO_PASS = (sized.changed_files, sized.observed_files)


def reasons(repo, make, size):
    repo.begin(sized.POLICY)
    options = make(repo, size)
    done = repo.run(*sized.GIGABYTE_CAP, "scopegate", "check", "--format", "json", *options)
    return done.returncode, json.loads(done.stdout)["reasons"]


@pytest.mark.parametrize("make", sized.LIMITS)
def test_one_over_the_limit_is_refused(repo, make):
    assert reasons(repo, make, sized.LIMITS[make] + 1) == (2, ["limit_exceeded"])


@pytest.mark.parametrize("make", [make for make in sized.LIMITS if make not in SLOW_TO_PASS])
def test_the_limit_itself_passes(repo, make):
    assert reasons(repo, make, sized.LIMITS[make]) == (0, [])


def test_the_hook_takes_a_command_up_to_the_limit(repo):
    agent = begin_task(repo)
    answers = [
        agent.send(
            "PreToolUse",
            prefix=shlex.join(sized.GIGABYTE_CAP) + " ",
            tool_name="Bash",
            tool_input={"command": sized.command(size)},
        )
        for size in (limits.COMMAND_BYTES, limits.COMMAND_BYTES + 1)
    ]
    assert [(done.returncode, done.stdout) for done in answers] == [(0, ""), (2, "")]
    assert "limit_exceeded" in answers[1].stderr
