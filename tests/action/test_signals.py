"""A cancelled job leaves no clone behind."""

import os
import signal

import pytest

from tests.support.github_runner import ENTRYPOINT, prepare_job
from tests.support.github_server import Fault


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_a_fetch_removes_the_clone(github, pull, number, request):
    # Under `nohup`, the job would inherit a signal that is ignored.
    earlier = signal.signal(number, signal.SIG_DFL)
    request.addfinalizer(lambda: signal.signal(number, earlier))
    job = prepare_job(github, "pull_request_target", pull.event(), env={"SCOPEGATE_TIMEOUT": "600"})
    noted = job.folder / "pid"

    def cancel():
        os.kill(int(noted.read_text()), number)

    github.inject(Fault("hang", on="git-upload-pack", meanwhile=cancel))
    run = job.run(("sh", "-c", 'echo $$ > "$0"; exec "$@"', noted, *ENTRYPOINT))
    assert run.exit_code == 128 + number
    assert not list((job.folder / "tmp").iterdir())
