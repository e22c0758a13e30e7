"""Deletions, modes, links, submodules and odd names are all changes."""

import unicodedata

from tests.gate.outcomes import FILES, POLICY, committed, outcome

KEY_FORBIDDEN = ["path_forbidden:secret/key.py"]


def test_a_deletion(repo):
    repo.begin(POLICY, FILES)
    repo.commit({"secret/key.py": None})
    report = committed(repo)
    assert outcome(report) == (1, 20, KEY_FORBIDDEN)
    assert (report["observation"]["diff_added"], report["observation"]["diff_removed"]) == (0, 20)


def test_a_mode_change_and_an_empty_file(repo):
    repo.begin(POLICY, FILES)
    (repo.path / "secret/key.py").chmod(0o755)
    repo.commit({"secret/new": ""})
    assert outcome(committed(repo)) == (2, 0, [*KEY_FORBIDDEN, "path_forbidden:secret/new"])


def test_a_symlink_is_one_line_and_is_known_for_a_link(repo):
    repo.begin(POLICY + "approvals_required: [symlink]\n", FILES)
    (repo.path / "src/link").symlink_to("../secret/key.py")
    repo.commit()
    assert outcome(committed(repo)) == (1, 1, ["approval_required:symlink"])


def test_a_file_that_becomes_a_symlink(repo):
    repo.begin(POLICY, FILES)
    repo.write({"secret/key.py": None})
    (repo.path / "secret/key.py").symlink_to("../src/a.py")
    repo.commit()
    assert outcome(committed(repo)) == (1, 21, KEY_FORBIDDEN)


def test_a_file_that_becomes_a_directory(repo):
    repo.begin(POLICY, FILES)
    repo.commit({"src/a.py": None, "src/a.py/inner.txt": "new\n"})
    assert outcome(committed(repo)) == (2, 21, [])


def test_a_submodule_bump_that_git_is_told_to_ignore(repo):
    def point_at(commit):
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},secret/lib")
        repo.git("commit", "-q", "-m", "submodule")

    modules = '[submodule "lib"]\npath = secret/lib\nurl = ./lib\nignore = all\n'
    policy = POLICY + "approvals_required: [submodule]\n"
    repo.commit({".scopegate/policy.yml": policy, ".gitmodules": modules})
    point_at("1" * 40)
    repo.git("switch", "-q", "-c", "work")
    point_at("2" * 40)
    repo.git("config", "diff.ignoreSubmodules", "all")
    assert repo.git("diff", "--name-only", "main", "HEAD") == ""
    reasons = ["path_forbidden:secret/lib", "approval_required:submodule"]
    assert outcome(committed(repo)) == (1, 2, reasons)


def test_any_name_comes_out_exact(repo):
    names = [
        *("tab\there", "new\nline", "return\r", 'quo"te', "back\\slash", "订单.py", "caf\udce9"),
        *(
            "-rf",
            "--output=x",
            ":colon",
            ":(top)x",
            "a => b",
            "{a => b}",
            "trailing ",
            "*",
            "1\t2\tx",
        ),
        *(unicodedata.normalize(form, "é.txt") for form in ("NFC", "NFD")),
    ]
    repo.begin("allowed_paths: []\n")
    # The NUL makes git call each file binary, so its name also travels back to git for a recount.
    repo.write({name: f"\0{number}\nsecond\n" for number, name in enumerate(names)})
    in_work_tree = repo.check("--base", "main")
    repo.commit()
    for report in (in_work_tree, committed(repo)):
        assert outcome(report)[:2] == (len(names), 2 * len(names))
        assert sorted(report["observation"]["paths_changed"]) == sorted(names)
        assert sorted(report["reasons"]) == sorted(f"path_out_of_scope:{name}" for name in names)
