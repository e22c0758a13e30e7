"""Real merged changes of real repositories, under the policy that `scopegate init` writes.

The given clones are only read: everything happens in copies that borrow their objects.
"""

import json
import statistics
import subprocess
from datetime import UTC, datetime

from benchmarks.harness import ENV, Job, race, row
from benchmarks.hook import WRITING, hook_job, rival_job
from benchmarks.repositories import git, settle_index
from scopegate.core.pull_record import PullRecord, RecordEntry
from scopegate.github.comments import compose
from tests.support.github import WORKFLOW_BOT, LoopbackGitHub
from tests.support.scratch import Scratch

BRANCH = "agent/work"  # one that the policy judges in full
PULL_REQUESTS = 200
# As much of the policy as diff-contract can state.
RIVAL_CONTRACT = """\
version: 1
rules:
  - name: scope
    deny: [".env", ".env.*", "*.pem", "*.key"]
    max_files: 30
    max_lines: 1000
"""


def real(tools, folder, sources, count):
    every_change = []
    for number, source in enumerate(sources):
        name = _name(source)
        commits = git(source, "rev-list", "--first-parent", f"-{count}", "HEAD").split()
        copies = [
            with_merged_change(tools, source, commit, folder / f"real-{number}-{commit}")
            for commit in commits
        ]
        times = [race(*check_jobs(tools, copy), seconds=0) for copy in copies]
        _check_rows(f"{name} to {commits[0][:9]}", times)
        every_change += times
        _start_work(tools, copies[0])
        _hook_rows(tools, folder, copies[0], name)
        _command_rows(tools, folder, copies[0], name)
    if len(sources) > 1:
        _check_rows("All", every_change)


def with_merged_change(tools, source, commit, repo):
    """Make `main` the commit's parent with `init`'s files, and put its change on a branch."""
    git(repo.parent, "clone", "-q", "--shared", "--no-checkout", source.resolve(), repo)
    git(repo, "remote", "remove", "origin")
    _output(Job([tools / "scopegate", "init"], repo))
    (repo / ".diffcontract.yml").write_text(RIVAL_CONTRACT)
    written = [".scopegate", ".github/workflows/scopegate*", ".diffcontract.yml"]
    tip = f"{commit}^"
    for branch, original in (("main", f"{commit}^"), (BRANCH, commit)):
        git(repo, "read-tree", original)
        git(repo, "add", "--force", "--ignore-removal", *written)
        title = git(repo, "log", "-1", "--format=%s", original)
        tree = git(repo, "write-tree", "--missing-ok")
        tip = git(repo, "commit-tree", tree, "-p", tip, "-m", title)
        git(repo, "update-ref", f"refs/heads/{branch}", tip)
    git(repo, "symbolic-ref", "HEAD", f"refs/heads/{BRANCH}")
    return repo


def check_jobs(tools, repo):
    ours = Job([tools / "scopegate", "check", "--base", "main", "--head", BRANCH], repo)
    diff_contract = Job([tools / "diff-contract", "check", "--base", "main"], repo)
    checkwash = Job([tools / "checkwash", "check", "main..HEAD"], repo)
    # checkwash gives up on a file over 1 MB. Only the time until then counts, which favours it.
    checkwash = checkwash._replace(status=_run(checkwash).returncode)
    return [_with_either_verdict(ours), _with_either_verdict(diff_contract), checkwash]


def _check_rows(name, times):
    ours, diff_contract, checkwash = map(statistics.mean, zip(*times, strict=True))
    row(
        f"{name}: `check`, mean of {len(times)} changes, against diff-contract", ours, diff_contract
    )
    row("The same, against diff-contract and checkwash", ours, diff_contract + checkwash)


def _start_work(tools, repo):
    """Check the branch out, and start a task that allows just the files that it changed."""
    git(repo, "reset", "-q", "--hard")
    allowed = [f"--allow={path}" for path in _changed_files(repo)]
    new = [tools / "scopegate", "new", "task", "--goal", _title(repo), *allowed]
    _output(Job([*new, "--command", "pytest *", "--start"], repo))
    settle_index(repo)


def _hook_rows(tools, folder, repo, name):
    edit = {"file_path": str(repo / _changed_files(repo)[0])}
    calls = (
        ("an edit", "Edit", edit, False),
        ("a command", "Bash", WRITING, False),
        ("a refused edit", "Edit", {"file_path": str(repo / ".env")}, True),
        ("a refused command", "Bash", {"command": "npm publish"}, True),
        ("a refused push", "Bash", {"command": "git push --force origin main"}, True),
    )
    for what, tool, fields, is_refused in calls:
        ours = hook_job([tools / "scopegate", "hook", "claude"], repo, tool, fields)
        answer = _output(ours)
        if ('"deny"' in answer) != is_refused:
            raise SystemExit(f"The hook's answer to {what} was {answer!r}")
        times = race(ours, rival_job(folder, repo, tool, fields), seconds=1.5)
        row(f"{name}: hook before {what}, against cc-safety-net", *times)


def _command_rows(tools, folder, repo, name):
    def command(*args, **env):
        return Job([tools / "scopegate", *args], repo, env={"HOME": str(folder), **env})

    path = _changed_files(repo)[0]
    _edit_as_the_agent(tools, repo, repo / path)  # or else the stop hook has nothing to judge
    stop = {"session_id": "s", "cwd": str(repo), "hook_event_name": "Stop"}
    with LoopbackGitHub(Scratch(repo, ENV)) as github:
        _record_pull_requests(github)
        access = {"GITHUB_API_URL": github.url, "GH_TOKEN": github.token}
        stats = ["stats", "--repo", github.repository, "--since", "2030-01-01"]
        jobs = {
            "`status`": command("status"),
            "`explain`": command("explain", path),
            "`lint`": command("lint"),
            "`new --goal`": command("new", "--goal", _title(repo), "--print"),
            "`doctor`": command("doctor"),
            "`replay` of 10 changes": command("replay", "--last", "10"),
            f"`stats` of {PULL_REQUESTS} pull requests": command(*stats, **access),
            "stop hook": command("hook", "claude")._replace(stdin=json.dumps(stop).encode),
            # Each run brings back what the run before it took away.
            "`undo`": command("undo", path),
            "`undo --restore`": command("undo", "--restore", path),
            "`check`": command("check"),
        }
        times = race(*map(_with_either_verdict, jobs.values()), seconds=0)
    times = dict(zip(jobs, times, strict=True))
    check_ms = times.pop("`check`")
    for what, ms in times.items():
        row(f"{name}: {what}, against `check` of the work tree", ms, check_ms)


def _edit_as_the_agent(tools, repo, file):
    hook, edit = [tools / "scopegate", "hook", "claude"], {"file_path": str(file)}
    _output(hook_job(hook, repo, "Edit", edit))
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as text:
        text.write("\n")
    _output(hook_job(hook, repo, "Edit", edit, "PostToolUse"))


def _record_pull_requests(github):
    for number in range(PULL_REQUESTS):
        entry = RecordEntry("path_forbidden", f"area{number % 7}/file.py", blocked=True)
        record = PullRecord(agent="claude", commit="abc123", entries=(entry,))
        comment = compose("A report", record, datetime(2030, 5, 6, tzinfo=UTC))
        github.open_pull(BRANCH).comment(WORKFLOW_BOT, comment)


def _run(job):
    env = ENV | job.env
    return subprocess.run(job.argv, cwd=job.cwd, env=env, input=job.stdin(), capture_output=True)


def _output(job):
    done = _run(job)
    if done.returncode != job.status:
        raise SystemExit(f"{job.argv} failed: {done.stderr.decode()}")
    return done.stdout.decode()


def _with_either_verdict(job):
    """Return the job with the status that it gives: a real change may pass or be blocked."""
    done = _run(job)
    is_verdict = done.returncode == 0 or (done.returncode == 1 and done.stdout)
    if not is_verdict:
        raise SystemExit(f"{job.argv} failed in {job.cwd}: {done.stderr.decode()}")
    return job._replace(status=done.returncode)


def _changed_files(repo):
    listed = git(repo, "diff", "--name-only", "--no-renames", "-z", "main", BRANCH)
    return listed.rstrip("\0").split("\0")


def _title(repo):
    return git(repo, "log", "-1", "--format=%s")


def _name(source):
    return source.absolute().name.removesuffix(".git")
