"""A change in five folders, where 500 have a policy and where none has."""

import statistics
import time

from benchmarks.check import check_job
from benchmarks.harness import ENV, race, row
from benchmarks.hook import hook_job
from benchmarks.repositories import build, git, source_text
from tests.support.github import LoopbackGitHub
from tests.support.github_runner import prepare_job
from tests.support.scratch import Scratch

ROOT = "forbidden_paths: [deploy]\nmax_diff_lines: 400\n"
OWN = """\
allowed_paths: [src, tests]
forbidden_paths: ["*.pem", "src/vault{0}/**"]
max_diff_lines: 200
approvals_required: [{{name: schema, paths: "*.sql", approvers: [team{0}]}}]
"""


def monorepo(path, with_policies):
    base = {f"teams/t{n}/src/app.py": source_text(n) for n in range(500)}
    base[".scopegate/policy.yml"] = ROOT + "folder_policies: teams/*\n" * with_policies
    if with_policies:
        base |= {f"teams/t{n}/.scopegate/policy.yml": OWN.format(n) for n in range(500)}
    edits = {f"teams/t{n}/src/app.py": source_text(n, 1) for n in range(0, 500, 100)}
    build(path, [("main", base), ("work", edits)], checkout=True)
    git(path, "update-index", "--refresh")
    return path


def action_ms(github, pull):
    pull.comments.clear()
    job = prepare_job(github, "pull_request_target", pull.event())
    started = time.perf_counter()
    job.run()
    elapsed = time.perf_counter() - started
    if "scopegate: allowed" not in pull.report:
        raise SystemExit(pull.report)
    return elapsed * 1000


def folders(tools, folder):
    repos = [monorepo(folder / f"folders-{has}", has) for has in (True, False)]
    times = race(*(check_job(tools, repo) for repo in repos))
    row("`check` in five of 500 folders with policies, against none", *times)
    hook, edit = [tools / "scopegate", "hook", "claude"], {"file_path": "teams/t0/src/app.py"}
    times = race(*(hook_job(hook, repo, "Edit", edit) for repo in repos))
    row("The same, for the hook before an edit", *times)
    many, none = (LoopbackGitHub(Scratch(repo, ENV | {"HOME": str(folder)})) for repo in repos)
    with many, none:
        pulls = [(github, github.open_pull()) for github in (many, none)]
        rounds = [[action_ms(*pull) for pull in pulls] for _ in range(7)]
    times = map(statistics.median, zip(*rounds, strict=True))
    row("The same, for the action", *times)
