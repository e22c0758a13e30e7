"""What reaches a commit: a log, and a closed task's report and evidence."""

import json

import pytest

from tests.support.agent import begin_task
from tests.support.scratch import PROJECT

TASK = """\
allowed_paths: [app]
forbidden_commands: ['sudo *']
network_egress: ['*.in.example.com']
"""
OLD_LOGS = PROJECT / "tests/fixtures/old-logs"


def test_nothing_private_is_committed(repo):
    agent = begin_task(repo, TASK)
    for line in ("sudo zq1 --zq2", "wget --http-password zq3 https://zq4.files.example"):
        assert agent.asks(line)
    for line in ("TOKEN= zq5 pytest", "curl https://zq6.in.example.com/zq7"):
        assert not agent.asks(line)
    for url in ("https://zq8.hooks.example/a", "zq9.zq10"):
        assert agent.refusal("WebFetch", {"url": url})
    repo.write({"zq11/zq12.txt": "a\n"})
    assert repo.scopegate("checkpoint").returncode == 1
    assert repo.scopegate("close").returncode == 0
    repo.git("commit", "-qm", "Close")
    assert repo.run("git", "grep", "-i", "zq", "HEAD").stdout == ""

    closed = repo.path / ".scopegate/closed/T"
    [checkpoint, *_] = json.loads((closed / "evidence.json").read_text())["checkpoints"]
    report = json.loads((closed / "report.json").read_text())
    gate = repo.clone("gate").check("--base", "origin/main", "--head", "HEAD")
    for told in (checkpoint, report, gate):
        hosts = {warning for warning in told["warnings"] if warning.startswith("network_host")}
        assert hosts == {"network_host_not_allowed:…", "network_host_not_allowed:….hooks.example"}


@pytest.mark.parametrize("commit", ["64e7302", "f7ca9c4"])
def test_a_log_of_an_earlier_release_gets_the_verdict_that_it_did(repo, commit):
    old = json.loads((OLD_LOGS / f"{commit}.json").read_text())
    for story in old["stories"]:
        repo.git("switch", "-qC", "main")
        repo.git("rm", "-rq", "--ignore-unmatch", ".")
        repo.begin(story["policy"], branch=story["name"])
        repo.commit(old["logs"])
        report = repo.check("--head", "HEAD")
        assert {key: report[key] for key in story["verdict"]} == story["verdict"]
