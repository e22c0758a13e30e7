"""The action fetches what proves the verdict, and little else."""

import random

from tests.action.changes import CREEP, CREEP_REASONS, POLICY, TASK
from tests.support.scratch import lines


def advance_main(repo, commits, file_bytes=8):
    """Add commits to `main`, each rewriting one of ten files with bytes that don't compress."""
    noise = random.Random(0)
    script = []
    for number in range(commits):
        content = noise.randbytes(file_bytes // 2).hex()
        script += [
            "commit refs/heads/main",
            f"committer Test <test@example.invalid> {2_000_000_000 + number} +0000",
            "data 0",
            *(["from refs/heads/main^0"] if number == 0 else []),
            f"M 644 inline data/{number % 10}.txt\ndata {len(content)}\n{content}\n",
        ]
    repo.git("fast-import", "--quiet", stdin="\n".join(script))


def test_a_long_history_costs_under_a_tenth_of_a_clone(repo, github):
    repo.begin(POLICY, branch="start")
    advance_main(repo, 1500, file_bytes=2000)
    repo.git("switch", "-q", "-c", "work", "main~20")
    repo.commit(CREEP)
    assert github.run_gate(github.open_pull()).reasons == CREEP_REASONS
    clone = sum(path.stat().st_size for path in (repo.path / ".git/objects/pack").glob("*.pack"))
    assert github.bytes_served < clone / 10


def test_blobs_come_in_batches(repo, github, pull):
    repo.commit({f"src/{number}/a.py": lines(1, f"file {number}") for number in range(60)})
    assert github.run_gate(pull).exit_code == 0
    assert sum(call.path.endswith("/info/refs") for call in github.calls) <= 10


def test_history_is_deepened_until_it_proves_the_merge_base(repo, github, blocked_pull):
    advance_main(repo, 4200)
    assert github.run_gate(blocked_pull).reasons == CREEP_REASONS


def test_history_is_deepened_to_reach_the_source_commit(repo, github):
    source = repo.begin(POLICY, branch="start")
    repo.on_main({".scopegate/approved/old.yml": f"{TASK}source_commit: {source[:12]}\n"})
    advance_main(repo, 300)
    repo.git("switch", "-q", "-c", "work", "main")
    repo.commit({"src/app.py": "x\n"})
    run = github.run_gate(github.open_pull(), {"task": "old"})
    assert run.exit_code == 0, run.log


def test_unrelated_histories_end_in_an_error(repo, github, pull):
    repo.git("switch", "-q", "--orphan", "unrelated")
    repo.commit({"src/app.py": "x\n"})
    run = github.run_gate(github.open_pull("unrelated"))
    assert (run.exit_code, run.reasons) == (2, ["git_error"])


def test_a_forbidden_file_in_the_history_is_found_with_no_fetch_for_each_commit(repo, github, pull):
    repo.commit({"billing/key.txt": "k\n"})
    for number in range(12):
        repo.commit({"src/app.py": f"timeout = {number}\n"})
    repo.commit({"billing/key.txt": None})
    assert github.run_gate(pull).exit_code == 0
    assert "forbidden_in_history" in pull.report and "billing/key.txt" in pull.report
    assert sum(call.path.endswith("/info/refs") for call in github.calls) <= 10
