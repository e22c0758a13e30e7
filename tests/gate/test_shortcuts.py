"""What makes a check fast gives the same answers as the long way."""

from scopegate.git.repository import Repository
from tests.gate.outcomes import FILES, POLICY


def test_refs_resolve_alike_together_and_alone(repo):
    repo.begin(POLICY, FILES)
    repo.commit({"src/b.py": "b\n"})
    repo.git("tag", "-m", "tag", "true", "main")
    alone = Repository(str(repo.path))
    for name in ("main", "true", "HEAD", "HEAD~1", alone.resolve("HEAD").commit):
        together = Repository(str(repo.path), refs=(name, "HEAD"))
        assert together.resolve(name) == alone.resolve(name)
        assert together.resolve("HEAD") == alone.resolve("HEAD")
        assert (together.root, together.objects) == (alone.root, alone.objects)


def test_a_plain_check_loads_only_what_it_needs(repo):
    repo.begin(POLICY, FILES)
    repo.env = repo.env | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = repo.scopegate("check", "--base", "main", "--head", "HEAD")
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "yaml" in loaded
    assert not loaded & {"scopegate.shell", "scopegate.state"}
