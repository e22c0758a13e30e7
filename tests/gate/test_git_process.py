"""The one way that git is run."""

import os

import pytest

from scopegate.core.errors import CheckError
from scopegate.git.process import Git


def test_no_full_pipe_stalls_a_call(tmp_path):
    text = "line\n" * 200_000
    git = Git(str(tmp_path), dict(os.environ), ("alias.echo=!tee /dev/stderr",), timeout=60)
    assert git.attempt("echo", stdin=text) == (0, text, text)


def test_a_timeout_ends_gits_helpers_too(tmp_path):
    os.mkfifo(tmp_path / "held")
    held = os.open(tmp_path / "held", os.O_RDONLY | os.O_NONBLOCK)
    hang = f"alias.hang=!(echo started; sleep 600) > '{tmp_path}/held'"
    git = Git(str(tmp_path), dict(os.environ), (hang,), timeout=2, detached=True)
    with pytest.raises(CheckError, match="`git hang` did not finish in 2 seconds"):
        git.attempt("hang")
    os.set_blocking(held, True)
    with open(held, "rb") as pipe:  # it ends only once the helper has
        assert pipe.read() == b"started\n"
