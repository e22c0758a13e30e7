"""Text is counted by lines, whatever git calls it. True binaries are listed by size."""

import pytest

from tests.gate.outcomes import FILES, PNG, POLICY, committed, outcome
from tests.support.scratch import lines

LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 943718400\n"
TEXTS = {
    "an early NUL": ("# \0\n" + lines(500), 501),
    "a late NUL": (lines(2000) + "\0\n", 2001),
    "UTF-16, little-endian": (("\ufeff" + lines(501)).encode("utf-16-le"), 501),
    "UTF-16, big-endian": (("\ufeff" + lines(501)).encode("utf-16-be"), 501),
    "Latin-1": (lines(7, "café").encode("latin-1"), 7),
    "text that quotes an LFS pointer": (LFS_POINTER + "is a pointer\n", 4),
    "large Latin-1": ("café\n".encode("latin-1") * 1_000_000, 1_000_000),
    "two megabytes on one line": ("x" * 2_000_000, 1),
    "lines that end in CR alone": (lines(500).replace("\n", "\r"), 1),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_text_is_counted_by_lines(repo, kind):
    content, count = TEXTS[kind]
    repo.begin(POLICY)
    repo.commit({"src/new": content})
    report = committed(repo)
    assert outcome(report) == (1, count, [])
    assert report["observation"]["binary_files"] == []


def test_text_with_a_nul_is_diffed_when_edited_renamed_or_deleted(repo):
    old = {name: "\0\n" + lines(30, name) for name in ("edited", "renamed", "deleted")}
    repo.begin(POLICY, old)
    repo.commit(
        {
            "edited": old["edited"] + "one\n",
            "renamed": None,
            "moved": old["renamed"] + "one\ntwo\n",
            "deleted": None,
        }
    )
    assert outcome(committed(repo)) == (3, 1 + 2 + 31, [])


def test_a_true_binary_has_a_size_and_no_lines(repo):
    repo.begin(POLICY, FILES)
    repo.commit({"logo.png": PNG})
    report = committed(repo)
    assert outcome(report) == (1, 0, [])
    assert report["observation"]["binary_files"] == [{"path": "logo.png", "bytes": len(PNG)}]


def test_a_binary_that_is_only_renamed_or_made_executable_brings_no_bytes(repo):
    repo.begin(POLICY + "max_binary_bytes: 0\n", {"a.png": PNG, "tool": PNG[::-1]})
    (repo.path / "tool").chmod(0o755)
    repo.commit({"a.png": None, "b.png": PNG})
    assert outcome(committed(repo)) == (2, 0, [])


def test_a_deleted_binary_has_no_lines_and_no_bytes(repo):
    repo.begin(POLICY + "max_binary_bytes: 0\n", {"a.png": PNG})
    repo.commit({"a.png": None})
    assert outcome(committed(repo)) == (1, 0, [])


def test_new_line_endings_count_twice_and_the_report_says_so(repo):
    repo.begin(POLICY + "max_diff_lines: 30\n", FILES)
    repo.commit({"src/a.py": FILES["src/a.py"].replace("\n", "\r\n")})
    report = committed(repo)
    assert outcome(report) == (1, 40, ["max_diff_lines_exceeded"])
    assert "CRLF" in report["notes"][0]


@pytest.mark.parametrize("commit", [True, False])
@pytest.mark.parametrize(
    ("old", "new", "count", "size"),
    [
        (None, LFS_POINTER, 0, 943718400),
        (None, LFS_POINTER.replace("\n", "\r\n"), 0, 943718400),
        (LFS_POINTER.replace(":0", ":1"), LFS_POINTER, 0, 943718400),
        (lines(9), LFS_POINTER, 9, 943718400),
        (LFS_POINTER, None, 0, 0),
        (LFS_POINTER, lines(9), 9, None),
    ],
    ids=["added", "CRLF", "edited", "from text", "deleted", "to text"],
)
def test_an_lfs_pointer_is_a_binary_of_the_size_it_states(repo, commit, old, new, count, size):
    repo.begin(POLICY, {"model": old} if old else {})
    (repo.commit if commit else repo.write)({"model": new})
    report = repo.check()
    assert outcome(report) == (1, count, [])
    listed = [] if size is None else [{"path": "model", "bytes": size}]
    assert report["observation"]["binary_files"] == listed
