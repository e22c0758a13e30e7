import pytest

from tests.support.scratch import Scratch


@pytest.fixture
def repo(tmp_path):
    """A real repository, on `main`, with no commit yet."""
    return Scratch.create(tmp_path)
