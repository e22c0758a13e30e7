"""`scopegate stats`, over what the action posts on the loopback GitHub."""

import csv
import io
import json
import re
import tracemalloc
from datetime import UTC, datetime

import pytest
import yaml
from markdown_it import MarkdownIt

from scopegate.commands import stats as command
from scopegate.core.pull_record import Override, PullRecord, RecordEntry
from scopegate.github import past_pulls
from scopegate.github.comments import compose
from tests.action.changes import CREEP, POLICY
from tests.support.github import WORKFLOW_BOT, LoopbackGitHub
from tests.support.github_server import Fault
from tests.support.scratch import PROJECT

FORMATS = ["text", "markdown", "json", "csv"]
NOTHING_LEFT_OUT = {"no_record": 0, "forged": 0, "edited": 0, "unreadable": 0}


def environment(github):
    return {
        "GITHUB_API_URL": github.url,
        "GITHUB_REPOSITORY": github.repository,
        "GH_TOKEN": github.token,
    }


def run(github, *args):
    return github.repo.scopegate("stats", "--since", "2030-01-01", *args, env=environment(github))


def figures(github, *args):
    done = run(github, "--format", "json", *args)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def body(*entries, **fields):
    record = PullRecord(**{"agent": "claude", "commit": "abc123", "entries": entries} | fields)
    return compose("A report", record, datetime(2030, 5, 6, tzinfo=UTC))


def recorded(github, *entries, chatter=0, **fields):
    pull = github.open_pull()
    for _ in range(chatter):
        pull.comment("reader", "Thanks.")
    pull.comment(WORKFLOW_BOT, body(*entries, **fields))
    return pull


def test_what_the_action_posted_in_each_format(repo, github):
    repo.begin(POLICY + "allow_overrides: true\n", {"billing/pay.py": "fee = 1\n"})
    pulls = []
    for branch in ("claude/mended", "claude/overridden", "codex/merged"):
        repo.git("switch", "-q", "-c", branch, "main")
        repo.commit({"src/app.py": "timeout = 5\n", **CREEP})
        pulls.append(github.open_pull(branch))
        assert github.run_gate(pulls[-1]).exit_code == 1
    mended, overridden, merged = pulls
    repo.git("switch", "-q", mended.head)
    repo.commit({"billing/pay.py": "fee = 1\n"})
    digest = re.search(r"/scopegate \w+ ([0-9a-f]{32})", overridden.report)[1]
    overridden.comment("maintainer", f"/scopegate approve {digest} The fee is urgent")
    assert [github.run_gate(pull).exit_code for pull in (mended, overridden)] == [0, 0]
    merged.close(merged_by="maintainer")
    github.open_pull()

    found = figures(github)
    override = {"by": "maintainer", "code": "path_forbidden", "reason": "The fee is urgent"}
    assert {p["number"]: (p["agent"], p["blocked_by"], p["overrides"]) for p in found["pulls"]} == {
        1: ("claude", ["path_forbidden"], []),
        2: ("claude", ["path_forbidden"], [override]),
        3: ("codex", ["path_forbidden"], []),
    }
    assert (found["partial"], found["left_out"]) == (False, NOTHING_LEFT_OUT | {"no_record": 1})
    [path] = found["paths"]
    assert path["path"] == "billing/pay.py"
    assert [name for name, n in path["ended"].items() if n] == ["merged", "overridden", "mended"]

    text = run(github).stdout
    assert text.startswith("scopegate: 3 of 3 pull requests by agents (100%) went out of scope\n")
    assert re.search(r"shop#2 +maintainer +path_forbidden +The fee is urgent\n", text)
    assert re.search(r"Merged while blocked\n.*\n.*shop#3 +maintainer +path_forbidden", text)
    assert '  x-axis ["2030-05-06"]\n' in run(github, "--format", "markdown").stdout
    rows = csv.DictReader(io.StringIO(run(github, "--format", "csv").stdout))
    merges = {row["number"]: row["merged_while_blocked"] for row in rows}
    assert merges == {"1": "false", "2": "false", "3": "true"}


def test_a_merge_over_a_failed_run_counts_while_a_block_is_open(github):
    block = RecordEntry("path_forbidden", "billing/pay.py", blocked=True)
    for entries in ([block], []):
        recorded(github, *entries, state="error").close(merged_by="maintainer")
    merges = {pull["number"]: pull["merged_while_blocked"] for pull in figures(github)["pulls"]}
    assert merges == {1: True, 2: False}


def test_only_the_gates_own_unaltered_comment_counts(github, blocked_pull):
    github.run_gate(blocked_pull)
    blocked_pull.edit(blocked_pull.comments[0], body(), editor="author")
    for forger in ("author", "github-actions", "other-app[bot]"):
        github.open_pull().comment(forger, body())
    github.open_pull().comment(WORKFLOW_BOT, body().replace("record 1 ", "record 99 "))
    true = github.open_pull()
    true.comment("author", body(agent="forged"))
    true.comment(WORKFLOW_BOT, body())
    for _ in range(2):  # the gate's next run does not make an edit good
        found = figures(github)
        assert [(p["number"], p["agent"]) for p in found["pulls"]] == [(true.number, "claude")]
        assert found["left_out"] == {"no_record": 0, "forged": 3, "edited": 1, "unreadable": 1}
        github.run_gate(blocked_pull)


def test_a_gate_with_an_account_of_its_own(github):
    github.open_pull().comment("gate-app[bot]", body())
    github.open_pull().comment("robot", body())
    github.token_login = "robot"
    assert figures(github)["left_out"]["forged"] == 2
    github.token_login = "gate-app[bot]"
    assert figures(github)["left_out"]["forged"] == 1
    assert figures(github, "--gate-login", "Robot")["left_out"]["forged"] == 0


def test_the_period_holds_what_was_open_and_changed_in_it(github):
    _quiet, closed, merged = (recorded(github) for _ in range(3))
    closed.close()
    since = github.tick()
    closed.comment("reader", "A late remark.")
    merged.close(merged_by="maintainer")
    assert [p["number"] for p in figures(github, "--since", since)["pulls"]] == [merged.number]


def test_several_repositories_and_one_that_is_missing(repo, github):
    with LoopbackGitHub(repo) as other:
        other.repository = "example-org/api"
        github.neighbours.append(other)
        recorded(github)
        recorded(other, agent="codex")
        found = figures(github, "--repo", github.repository, other.repository, other.repository)
        assert [(p["repository"], p["agent"]) for p in found["pulls"]] == [
            ("example-org/shop", "claude"),
            ("example-org/api", "codex"),
        ]
        done = run(github, "--repo", "example-org/gone", "--repo", other.repository)
    assert done.returncode == 2
    assert "partial: example-org/gone was not read in full" in done.stdout
    assert "codex" in done.stdout


@pytest.mark.parametrize(
    ("code", "endings", "is_noise"),
    [
        ("path_out_of_scope", ["overridden"] * 5 + ["widened"] * 4 + ["mended", "open"], True),
        ("path_out_of_scope", ["overridden"] * 5 + ["mended"] * 2, False),
        ("path_out_of_scope", ["overridden"] * 4, False),
        ("contract_unapproved", ["approved"] * 6, False),
    ],
)
def test_noise(github, code, endings, is_noise):
    for ending in endings:
        recorded(
            github, RecordEntry(code, "a.py", True, ending), RecordEntry(code, "b.py", True, ending)
        )
    [rule] = figures(github)["rules"]
    assert (rule["pulls"], rule["noise"]) == (len(endings), is_noise)
    assert ("looks like noise" in run(github).stdout) == is_noise


def test_users_text_stays_text(github):
    odd = '=1+1;=2 | `x` \\| @all <b>[a](b) "\n```\n::error::\x1b[2J'
    fields = {"agent": odd, "state": "blocked", "overrides": (Override(odd, odd, odd),)}
    pull = recorded(github, RecordEntry("path_forbidden", odd, True), **fields)
    pull.title = odd
    pull.close(merged_by="maintainer")
    shown = {name: run(github, "--format", name).stdout for name in FORMATS}
    for text in shown.values():
        assert all(line.isprintable() and not line.startswith("::") for line in text.split("\n"))
    assert json.loads(shown["json"])["pulls"][0]["overrides"][0]["reason"] == odd
    [row] = csv.DictReader(io.StringIO(shown["csv"]))
    assert {row[column][:5] for column in ("title", "agent", "overrides")} == {"'=1+1"}
    html = MarkdownIt().enable("table").render(shown["markdown"])
    assert html.count("language-mermaid") == 1
    assert "=1+1" in html
    assert not re.search(r"@all|=1\+1|::error", re.sub(r"<code>.*?</code>", "", html))


@pytest.mark.parametrize("form", FORMATS)
def test_a_long_rate_limit_is_named_and_the_result_is_partial(github, form):
    recorded(github, agent="unseen")
    recorded(github, agent="codex")
    github.page_size = 1
    github.inject(Fault(429, nth=2, times=9, headers={"Retry-After": "3000"}))
    done = run(github, "--format", form, "--repo", github.repository, "example-org/api")
    assert (done.returncode, len(github.api_calls)) == (2, 2)
    assert all(word in done.stdout for word in ("codex", "partial", "rate limit", "org/api"))


@pytest.mark.parametrize("fault", [Fault(429, headers={"Retry-After": "0"}), Fault(502, times=4)])
def test_a_short_rate_limit_or_a_slow_query_loses_nothing(github, fault):
    recorded(github)
    github.inject(fault)
    assert len(figures(github)["pulls"]) == 1


def test_long_threads_share_their_queries(github):
    for _ in range(5):
        recorded(github, chatter=230)
    assert (len(figures(github)["pulls"]), len(github.api_calls)) == (5, 3)


def test_5000_pull_requests_take_50_requests(github):
    text = body(RecordEntry("path_forbidden", "billing/pay.py", True))
    for number in range(1, 5001):
        github.open_pull(number=number).comment(WORKFLOW_BOT, text)
    assert (len(figures(github)["pulls"]), len(github.api_calls)) == (5000, 50)


def test_memory_is_flat(github, monkeypatch, tmp_path):
    text = body(RecordEntry("path_forbidden", "a.py", True), overrides=(Override("a", "b", "c"),))
    opened = datetime(2030, 5, 6, tzinfo=UTC)
    pull = past_pulls.PastPull(1, "A change", "", "open", opened, None, text, None)
    for name, value in environment(github).items():
        monkeypatch.setenv(name, value)

    def peak(count):
        monkeypatch.setattr(past_pulls.PastPulls, "__iter__", lambda _: iter([pull] * count))
        with open(tmp_path / "out.json", "w") as out:
            monkeypatch.setattr("sys.stdout", out)
            tracemalloc.start()
            assert command.stats(["--format", "json"]) == 0
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(200) + 300_000 > peak(2000)


@pytest.mark.parametrize(
    ("args", "status", "words"),
    [
        (["--since", "soon"], 2, "such as 12h"),
        (["--since", "99999999999d"], 2, "such as 12h"),
        (["--repo", "shop"], 2, "not OWNER/NAME"),
        ([], 1, "--repo OWNER/NAME"),
    ],
)
def test_bad_input(repo, args, status, words):
    done = repo.scopegate("stats", *args)
    assert (done.returncode, done.stdout) == (status, "")
    assert words in done.stderr


def test_it_takes_a_token_but_no_clone(repo, github):
    env = environment(github)
    assert repo.scopegate("stats", env=env, cwd="../home").returncode == 0
    done = repo.scopegate("stats", env=env | {"GH_TOKEN": ""})
    assert (done.returncode, "Set GH_TOKEN" in done.stderr) == (1, True)


def test_rare_paths_are_forgotten_and_that_is_said(github):
    for folder in range(6):
        paths = ["usual.py", *(f"{folder}/{number}" for number in range(2000))]
        recorded(github, *(RecordEntry("path_out_of_scope", path, True) for path in paths))
    found = figures(github)
    assert (found["paths_trimmed"], found["paths"][0]["pulls"]) == (True, 6)
    assert len(found["paths"]) <= 10_000


def test_the_weekly_workflow_writes_its_summary(repo, github, tmp_path):
    recorded(github)
    workflow = yaml.safe_load((PROJECT / "examples/workflows/scopegate-stats.yml").read_text())
    script = workflow["jobs"]["report"]["steps"][-1]["run"].replace("4w", "2030-01-01")
    summary = tmp_path / "summary.md"
    given = {"REPOSITORIES": f"{github.repository},\r\n" * 2, "GITHUB_STEP_SUMMARY": str(summary)}
    done = repo.run("bash", "-ec", script, env=environment(github) | given)
    assert done.returncode == 0, done.stderr
    assert "0 of 1 pull request by agents" in summary.read_text(encoding="utf-8")
