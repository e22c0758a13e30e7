"""A content check at `approve` on a pull request: its comment, annotation and approval."""

import re

from tests.action.changes import line_to_paste

POLICY = "content_checks: {stray_file: approve}\napprove_by_review: true\n"


def open_pull(repo, github, strays):
    repo.begin(POLICY, {"src/app.py": "timeout = 5\n"})
    repo.commit({"src/app.py": "timeout = 30\n"} | dict.fromkeys(strays, "timeout = 5\n"))
    return github.open_pull()


def test_a_review_covers_the_stray_files_that_it_saw(repo, github):
    pull = open_pull(repo, github, ["src/app.py.bak"])
    assert github.run_gate(pull).reasons == ["stray_file:src/app.py.bak"]
    assert [note["path"] for note in github.check_runs[0]["annotations"]] == ["src/app.py.bak"]

    pull.review("maintainer")
    repo.commit({"src/app.py": "timeout = 60\n"})
    assert github.run_gate(pull).exit_code == 0

    repo.commit({"nohup.out": "started\n"})
    assert "stray_file:nohup.out" in github.run_gate(pull).reasons


def test_a_hundred_files_are_one_entry_and_its_git_line_mends_them(repo, github):
    pull = open_pull(repo, github, [f"old/{n}.py.bak" for n in range(100)])
    assert len(github.run_gate(pull).reasons) == 100
    (line,) = re.findall(r"git restore [^`\n]*", pull.report)

    assert repo.run("bash", "-c", line).returncode == 0
    repo.commit()
    assert github.run_gate(pull).exit_code == 0


def test_only_the_bases_edit_to_the_same_file_voids_an_approval(repo, github):
    manifest = "flask==1.0\n" + "".join(f"part{number}==1.0\n" for number in range(9))
    repo.begin("approvals_required: [new_dependency]\n", {"requirements.txt": manifest})
    repo.commit({"requirements.txt": f"{manifest}requests==2.0\n"})
    pull = github.open_pull()
    github.run_gate(pull)
    pull.comment("maintainer", line_to_paste(pull))
    repo.on_main({"README.md": "Hello\n"})
    assert github.run_gate(pull).exit_code == 0

    repo.on_main({"requirements.txt": manifest.replace("flask==1.0", "flask==1.1")})
    assert github.run_gate(pull).exit_code == 1
    assert "edit to the same file" in pull.report
    pull.comment("maintainer", line_to_paste(pull))
    assert github.run_gate(pull).exit_code == 0
