"""The change is what would land, however the two branches got there."""

import pytest

from tests.gate.outcomes import FILES, POLICY, committed, git_error, outcome
from tests.support.scratch import lines


def test_a_base_that_moved_is_not_blamed(repo):
    repo.begin(POLICY, FILES)
    repo.commit({"src/new.py": lines(5)})
    repo.on_main({"secret/more.py": lines(100, "more")})
    assert outcome(committed(repo)) == (1, 5, [])


def test_a_merge_commit_as_the_head(repo):
    repo.begin(POLICY, FILES)
    repo.commit({"secret/new.py": lines(5)})
    repo.on_main({"src/more.py": lines(100, "more")})
    repo.git("merge", "-q", "--no-edit", "main")
    assert outcome(committed(repo)) == (1, 5, ["path_forbidden:secret/new.py"])


def test_an_edit_hidden_in_a_merge_commit(repo):
    repo.begin(POLICY, FILES)
    repo.commit({"src/new.py": lines(5)})
    repo.on_main({"secret/more.py": lines(100, "more")})
    repo.git("merge", "-q", "--no-commit", "main")
    repo.commit({"secret/more.py": None})
    assert outcome(committed(repo)) == (2, 105, ["path_forbidden:secret/more.py"])


def test_a_pinned_commit_is_only_an_ancestor_once_the_base_is_merged_in(repo, tmp_path):
    pinned = repo.begin(POLICY, FILES)
    repo.commit({"src/new.py": lines(5)})
    repo.on_main({"secret/more.py": lines(100, "more")})
    repo.git("merge", "-q", "--no-edit", "main")
    task = tmp_path / "task.yml"
    task.write_text(f"allowed_paths: [src]\nsource_commit: {pinned}\n")
    report = repo.check("--base", "main", "--head", "HEAD", "--contract", str(task))
    assert outcome(report) == (1, 5, [])


@pytest.mark.parametrize("pinned", ["HEAD", "HEAD:src/a.py", "HEAD^{tree}", "1" * 40])
def test_a_pin_that_is_no_ancestor_is_a_mismatch_and_not_an_error(repo, tmp_path, pinned):
    repo.begin(POLICY, FILES)
    repo.commit({"src/new.py": "one\n"})
    task = tmp_path / "task.yml"
    task.write_text(f"allowed_paths: [src]\nsource_commit: {repo.git('rev-parse', pinned)}\n")
    report = repo.check("--base", "main", "--head", "HEAD", "--contract", str(task))
    assert outcome(report) == (1, 1, ["source_commit_mismatch"])


def test_criss_cross_merges(repo):
    repo.begin(POLICY, FILES)
    ours = repo.commit({"secret/ours.py": lines(20, "ours")})
    theirs = repo.on_main({"secret/theirs.py": lines(20, "theirs")})
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-edit", ours)
    repo.git("switch", "-q", "work")
    repo.git("merge", "-q", "--no-edit", theirs)
    repo.commit({"src/new.py": "one\n"})
    assert len(repo.git("merge-base", "--all", "main", "work").split()) == 2
    assert outcome(committed(repo)) == (1, 1, [])


def test_the_base_moved_the_edited_file_into_a_forbidden_directory(repo):
    repo.begin(POLICY, FILES)
    repo.on_main({"src/a.py": None, "secret/a.py": FILES["src/a.py"]})
    repo.write({"src/a.py": FILES["src/a.py"] + "edit\n"})
    expected = (1, 1, ["path_forbidden:secret/a.py"])
    assert outcome(repo.check("--base", "main")) == expected
    repo.commit()
    assert outcome(committed(repo)) == expected


def test_a_conflict_is_counted_from_the_merge_base(repo):
    repo.begin(POLICY, FILES)
    repo.commit({"src/a.py": FILES["src/a.py"] + "ours\n"})
    repo.on_main({"src/a.py": FILES["src/a.py"] + "theirs\n", "secret/more.py": lines(9)})
    assert outcome(committed(repo)) == (1, 1, [])


def test_what_the_base_already_has_would_not_land(repo):
    repo.begin(POLICY, FILES)
    repo.commit({"secret/fix.py": "fix\n", "src/new.py": lines(2)})
    repo.on_main({"secret/fix.py": "fix\n"})
    assert outcome(committed(repo)) == (1, 2, [])


def test_a_head_behind_the_base_changes_nothing(repo):
    repo.begin(POLICY, FILES)
    repo.on_main({"secret/more.py": lines(9)})
    assert outcome(committed(repo)) == (0, 0, [])


def test_unrelated_histories_are_not_taken_for_a_shallow_clone(repo):
    repo.begin(POLICY, FILES)
    repo.git("switch", "-q", "--orphan", "stranger")
    repo.commit({"src/new.py": "one\n"})
    assert "shallow" not in git_error(committed(repo))
