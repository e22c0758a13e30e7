"""What makes a check fast gives the same answers as the long way."""

from scopegate.git.diff import diff
from scopegate.git.repository import Repository
from scopegate.git.scratch import ScratchGit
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


def test_files_that_could_be_pointers_are_read_in_batches(repo, monkeypatch):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 9000\n"
    text = ("x" * 42 + "\n") * 3
    repo.begin(POLICY, FILES)
    repo.commit({"a": text, "b": text, "c": pointer, "d": text.upper(), "e": pointer})
    monkeypatch.setattr("scopegate.git.diff._POINTERS_PER_READ", 2)
    repository = Repository(str(repo.path))
    with ScratchGit(repository) as scratch:
        changes, _ = diff(scratch, *(repository.resolve(name).commit for name in ("main", "HEAD")))
    assert [change.binary_bytes for change in changes] == [0, 0, 9000, 0, 9000]
