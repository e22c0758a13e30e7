import pytest

from tests.action.changes import CREEP, POLICY
from tests.support.github import LoopbackGitHub
from tests.support.skipped_tests import RUNNING, SKIP_POLICY, SKIPPED


@pytest.fixture
def github(repo):
    with LoopbackGitHub(repo) as server:
        yield server


@pytest.fixture
def pull(repo, github):
    """A pull request in scope."""
    repo.begin(POLICY, {"src/app.py": "timeout = 5\n", "billing/pay.py": "fee = 1\n"})
    repo.commit({"src/app.py": "timeout = 30\n"})
    return github.open_pull()


@pytest.fixture
def skipping_pull(repo, github):
    """A pull request that skips a test in each language."""
    repo.begin(SKIP_POLICY, RUNNING)
    repo.commit(SKIPPED)
    return github.open_pull()


@pytest.fixture
def blocked_pull(repo, pull):
    repo.commit(CREEP)
    return pull
