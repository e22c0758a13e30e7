"""A rename is one file, and both of its paths are judged."""

import pytest

from tests.gate.outcomes import FILES, POLICY, committed, outcome
from tests.support.scratch import lines


@pytest.mark.parametrize(
    ("old", "new", "blamed"),
    [("secret/key.py", "src/key.py", "secret/key.py"), ("src/a.py", "secret/a.py", "secret/a.py")],
)
def test_both_ends_are_judged(repo, old, new, blamed):
    repo.begin(POLICY, FILES)
    repo.commit({old: None, new: FILES[old]})
    assert outcome(committed(repo)) == (1, 0, [f"path_forbidden:{blamed}"])


@pytest.mark.parametrize("added", [0, 3])
def test_only_the_edits_count(repo, added):
    repo.begin(POLICY, FILES)
    repo.commit({"src/a.py": None, "lib/b.py": FILES["src/a.py"] + lines(added, "new")})
    report = committed(repo)
    assert outcome(report) == (1, added, [])
    assert report["observation"]["renames"] == 1


def test_a_rename_outside_the_scope_is_one_slip(repo):
    repo.begin("allowed_paths: [docs]\nviolation_budget: 1\n", FILES)
    repo.commit({"src/a.py": None, "src/b.py": FILES["src/a.py"]})
    assert outcome(committed(repo)) == (1, 0, [])


@pytest.mark.parametrize(
    ("new_name", "edit"),
    [("new/b{}.py", "edit\n"), ("new/b{}.py", ""), ("new/a{}.py", "edit\n")],
    ids=["renamed and edited", "only renamed", "moved and edited"],
)
def test_more_renames_than_gits_default_limit(repo, new_name, edit):
    count = 1100
    contents = [lines(6, f"file{number}") for number in range(count)]
    repo.begin(POLICY)
    # Writing thousands of loose files and objects would take longer than the check.
    stream = ""
    for branch, name, extra in (("main", "old/a{}.py", ""), ("work", new_name, edit)):
        stream += f"commit refs/heads/{branch}\ncommitter T <t@example.invalid> 0 +0000\ndata 0\n"
        stream += (
            "from refs/heads/main^0\n" if branch == "main" else "from refs/heads/main\nD old\n"
        )
        for number, content in enumerate(contents):
            stream += f"M 644 inline {name.format(number)}\ndata <<END\n{content}{extra}END\n"
    repo.git("fast-import", "--quiet", stdin=stream)
    assert outcome(committed(repo)) == (count, count if edit else 0, [])


def test_empty_files_that_git_pairs_are_both_judged(repo):
    repo.begin(POLICY, {"secret/__init__.py": ""})
    repo.commit({"secret/__init__.py": None, "src/unrelated.txt": ""})
    assert committed(repo)["reasons"] == ["path_forbidden:secret/__init__.py"]


def test_a_copy_counts_in_full(repo):
    repo.begin(POLICY, FILES)
    repo.git("config", "diff.renames", "copies")
    repo.commit({"src/copy.py": FILES["src/a.py"], "src/a.py": FILES["src/a.py"] + "edit\n"})
    assert outcome(committed(repo)) == (2, 21, [])
