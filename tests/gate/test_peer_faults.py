"""Faults that users of other pull request gates have reported."""

import pytest

from tests.gate.outcomes import FILES, PNG, POLICY, committed, git_error, outcome
from tests.support.scratch import lines

NARROW = "allowed_paths: [src]\n"
WIDE = 'allowed_paths: ["**"]\n'


def test_the_bases_later_changes_are_not_blamed(repo):
    repo.begin(NARROW, FILES)
    repo.commit({"src/new.py": "one\n"})
    repo.on_main({f"other/{number}.py": lines(number) for number in range(20)})
    report = committed(repo)
    assert outcome(report) == (1, 1, [])
    assert report["observation"]["paths_changed"] == ["src/new.py"]


def test_a_checkout_without_the_base_is_a_clear_error(repo):
    repo.begin(NARROW, FILES)
    repo.commit({"secret/new.py": "one\n"})
    assert (
        "fetch" in git_error(committed(repo.clone("shallow", "--depth=1"), "origin/main")).lower()
    )


def test_a_single_branch_clone_is_not_its_own_base(repo):
    repo.begin(NARROW, FILES)
    repo.commit({"secret/new.py": "one\n"})
    repo.git("switch", "-q", "main")
    assert "--base" in git_error(repo.clone("shallow", "--depth=1", "--branch=work").check())


def test_merged_history_does_not_count_toward_the_file_limit(repo):
    repo.begin(NARROW + "max_files_changed: 1\n", FILES)
    repo.on_main({f"src/{number}.py": lines(number) for number in range(20)})
    repo.git("merge", "-q", "--no-ff", "--no-edit", "main")
    repo.commit({"src/new.py": "one\n"})
    assert outcome(committed(repo)) == (1, 1, [])


def test_a_stacked_change_is_judged_against_its_own_base(repo):
    repo.begin(NARROW, FILES, branch="lower")
    repo.commit({"docs/a.md": "one\n"})
    repo.git("switch", "-q", "-c", "upper")
    repo.commit({"src/new.py": lines(2)})
    assert outcome(committed(repo, "lower")) == (1, 2, [])
    assert outcome(committed(repo, "main")) == (2, 3, ["path_out_of_scope:docs/a.md"])


@pytest.mark.parametrize("policy", [WIDE, None], ids=["widened", "deleted"])
def test_a_change_cannot_loosen_its_own_contract(repo, policy):
    repo.begin(NARROW, FILES)
    repo.commit({".scopegate/policy.yml": policy, "docs/a.md": "one\n"})
    reasons = ["path_protected:.scopegate/policy.yml", "path_out_of_scope:docs/a.md"]
    assert committed(repo)["reasons"] == reasons


def test_the_source_of_a_rename_must_be_in_scope(repo):
    repo.begin(NARROW, FILES)
    repo.commit({"secret/key.py": None, "src/key.py": FILES["secret/key.py"]})
    assert outcome(committed(repo)) == (1, 0, ["path_out_of_scope:secret/key.py"])


def test_renaming_a_directory_that_holds_a_manifest(repo):
    files = {"old/a.py": lines(9), "old/requirements.txt": "requests\n"}
    repo.begin(POLICY + "approvals_required: [new_dependency, file_deletion]\n", files)
    repo.git("mv", "old", "new")
    repo.commit()
    assert outcome(committed(repo)) == (2, 0, [])


def test_deletions_and_chinese_names_in_scope_pass(repo):
    repo.begin(NARROW, FILES)
    repo.commit({"src/a.py": None, "src/订单.py": "one\n"})
    assert outcome(committed(repo)) == (2, 21, [])


def test_a_name_that_is_not_ascii_is_shown_as_it_is(repo):
    repo.begin(NARROW)
    repo.commit({"é.txt": "one\n"})
    for form in ("text", "markdown", "json"):
        assert "é.txt" in repo.scopegate("check", "--base", "main", "--format", form).stdout


def test_generated_files_are_left_out_of_size_but_shown_and_kept_in_scope(repo):
    repo.begin(NARROW + 'uncounted_paths: ["**/*.snap"]\nmax_diff_lines: 5\n')
    repo.commit({"src/deep/a.snap": lines(900), "docs/b.snap": lines(100), "src/a.py": "one\n"})
    report = committed(repo)
    assert outcome(report) == (1, 1, ["path_out_of_scope:docs/b.snap"])
    observed = report["observation"]
    assert (observed["uncounted_files"], observed["uncounted_lines"]) == (2, 1000)


def test_hundreds_of_files_are_all_counted_and_the_comment_still_fits(repo):
    repo.begin(NARROW + "max_files_changed: 300\nmax_diff_lines: 1000\n")
    repo.commit({f"docs/{'x' * 240}{n}": "one\n" for n in range(300)} | {"src/z": lines(5000)})
    files, count, reasons = outcome(committed(repo))
    assert (files, count, len(reasons)) == (301, 5300, 302)
    assert reasons[-2:] == ["max_files_changed_exceeded", "max_diff_lines_exceeded"]
    comment = repo.scopegate("check", "--base", "main", "--format", "markdown").stdout
    assert len(comment.encode()) < 65_536
    assert "(300 in all)" in comment


def test_a_replaced_image_and_a_mode_change_are_not_weightless(repo):
    limits = f"max_files_changed: 1\nmax_binary_bytes: {len(PNG)}\n"
    repo.begin(POLICY + limits, FILES | {"logo.png": PNG})
    (repo.path / "src/a.py").chmod(0o755)
    repo.commit({"logo.png": PNG + b"!"})
    reasons = ["max_files_changed_exceeded", "max_binary_bytes_exceeded"]
    assert outcome(committed(repo)) == (2, 0, reasons)
