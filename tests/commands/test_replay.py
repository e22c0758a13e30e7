import io
import json

import pytest

from scopegate.commands.progress import Progress
from scopegate.core.replay import friendly
from tests.commands.test_run import on_a_terminal
from tests.support.scratch import Scratch, lines, log_text

POLICY_FILE = ".scopegate/policy.yml"
POLICY = """\
allowed_paths: [src, docs, package.json]
forbidden_paths:
  - "*.pem"
  - src/billing
warn_paths: [notes]
uncounted_paths: ["src/*.lock"]
max_diff_lines: 50
approvals_required: [new_dependency]
"""
TASK = "allowed_paths: [src]\n"


def replayed(repo, *args, **options):
    done = repo.scopegate("replay", "--format", "json", *args, **options)
    assert done.returncode == 0, done.stdout
    return json.loads(done.stdout)


def outcomes(report):
    return [change["outcome"] for change in reversed(report["changes"])]


def merge(repo, *commits):
    """A pull request of several commits, merged after the base has moved."""
    repo.git("switch", "-q", "-C", "topic")
    for files in commits:
        repo.commit(files)
    repo.git("switch", "-q", "main")
    repo.commit({"docs/moved.md": repo.git("rev-parse", "topic")})
    repo.git("merge", "-q", "--no-ff", "-m", "Merge topic", "topic")


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_each_verdict_and_size_is_the_one_that_check_gives(tmp_path, object_format):
    repo = Scratch.create(tmp_path, f"--object-format={object_format}")
    repo.commit({POLICY_FILE: POLICY, "src/billing/a.py": lines(40), "package.json": "{}"})
    merge(repo, {"src/b.py": lines(30, "b")}, {"src/c.py": lines(30, "c")})
    repo.commit({"src/billing/a.py": None, "src/a.py": lines(41)})
    repo.commit()
    repo.commit({".gitattributes": "* -diff\n", "src/nul.py": "\0" + lines(7)})
    repo.commit({"src/wide.txt": lines(9).encode("utf-16"), "src/x.png": b"\x89\0\xff"})
    repo.commit({"src/big.lock": lines(900), "notes/:a\nb": "x\n"})
    repo.commit({"package.json": '{"dependencies": {"left-pad": "1"}}\n'})
    repo.commit({".github/workflows/ci.yml": "on: push\n"})
    changes = replayed(repo)["changes"]
    assert [(c["outcome"], c["files_changed"], c["diff_lines"]) for c in reversed(changes)] == [
        ("allowed", 1, 1),
        ("blocked", 2, 60),
        ("blocked", 1, 1),
        ("allowed", 0, 0),
        ("blocked", 2, 8),
        ("allowed", 2, 9),
        ("allowed", 1, 1),
        ("needs_approval", 1, 2),
        ("needs_approval", 1, 1),
    ]
    for change in changes:
        checked = repo.check("--base", f"{change['commit']}^", "--head", change["commit"])
        expected = checked | checked["checks"]
        for key in ("reasons", "warnings", "files_changed", "diff_lines"):
            assert change[key] == expected[key]


def test_rules_are_counted_by_contract_line_with_an_example_and_paths(repo):
    repo.commit({POLICY_FILE: POLICY})
    repo.commit({"src/billing/a.py": "1\n", "src/billing/z.py": "1\n"})
    newest = repo.commit({"src/billing/z.py": "2\n"}, "Charge twice")
    repo.commit({"src/key.pem": "k\n", ".gitlab-ci.yml": "x\n"})
    repo.commit({"notes/a": "x\n"})
    report = replayed(repo)
    assert report["outcomes"] == {"blocked": 3, "needs_approval": 0, "allowed": 1, "error": 0}
    assert report["share_blocked"] == 0.75
    assert report["rules"][0] == {
        "code": "path_forbidden",
        "name": None,
        "effect": "blocks",
        "source": {"file": POLICY_FILE, "line": 4},
        "changes": 2,
        "example": newest,
        "paths": [
            {"path": "src/billing/z.py", "changes": 2},
            {"path": "src/billing/a.py", "changes": 1},
        ],
    }
    assert [(rule["code"], rule["effect"]) for rule in report["rules"][1:]] == [
        ("path_forbidden", "blocks"),
        ("path_protected", "needs_approval"),
        ("path_out_of_scope", "warns"),
    ]
    text = repo.scopegate("replay").stdout
    assert text.startswith("scopegate: 3 of 4 past changes (75%) would have been blocked\n")
    assert (
        f"  block path_forbidden, 2 changes  {POLICY_FILE}:4\n"
        f"    Latest: {newest[:10]} Charge twice\n"
        "    Most often: src/billing/z.py (2), src/billing/a.py (1)\n"
    ) in text
    assert report["suggested_limits"] == {}
    assert "No limits are suggested from 4 changes" in text


def test_histogram_and_suggestions_over_more_than_one_batch(repo):
    repo.commit({POLICY_FILE: POLICY})
    for number in range(1, 61):
        repo.commit({f"src/{number}.py": lines(number)})
    report = replayed(repo)
    assert [change["diff_lines"] for change in report["changes"]] == list(range(60, 0, -1))
    assert [b["changes"] for b in report["histogram"]["diff_lines"]] == [10, 40, 10, 0, 0, 0, 0, 0]
    assert report["histogram"]["diff_lines"][1] == {"from": 11, "to": 50, "changes": 40}
    assert report["suggested_limits"]["max_diff_lines"] == {
        "limit": 60,
        "current": 50,
        "percentile": 90,
        "at_percentile": 54,
        "changes_within": 60,
    }
    text = repo.scopegate("replay").stdout
    assert "  max_files_changed: 1     # fits 100% of these changes; now no limit\n" in text


def test_limits_round_up_to_friendly_numbers():
    assert list(map(friendly, (0, 3, 7, 11, 50, 201, 8001))) == [1, 3, 8, 15, 50, 250, 10_000]


def test_rules_that_need_more_than_a_diff_are_left_out_and_named(repo):
    rules = {
        "allowed_commands": [],
        "forbidden_commands": ["sudo *"],
        "max_commands": 0,
        "time_budget_minutes": 5,
        "network_egress": [],
        "acceptance_criteria": ["pytest"],
        "context_id": "orders",
        "source_commit": "abc1234",
        "require_task": True,
        "required_fields": ["goal"],
        "applies_to": {"branches": ["agent/**"]},
        "feature_list": "features.json",
    }
    sign_offs = [{"name": "db", "paths": ["*.sql"], "commands": ["psql *"]}, "anything risky"]
    repo.commit({".scopegate/policy.json": json.dumps(rules | {"approvals_required": sign_offs})})
    repo.commit({"a.py": "1\n"})
    repo.commit({"a.sql": "1\n"})
    report = replayed(repo)
    found = [change["reasons"] + change["warnings"] for change in report["changes"]]
    assert found == [["approval_required:db"], []]
    partly = ["approvals_required: db (its commands)", "approvals_required: anything risky"]
    assert report["not_replayed"] == [*rules, *partly]
    assert "its diff: allowed_commands, forbidden_commands" in repo.scopegate("replay").stdout


def test_paperwork_is_left_out_and_a_broken_file_stops_only_its_own_change(repo):
    def features(status, goal="g"):
        return json.dumps({"features": [{"id": "a", "goal": goal, "status": status}]})

    repo.commit({POLICY_FILE: POLICY + "feature_list: list.json\n", "list.json": features("todo")})
    paperwork = {".scopegate/tasks/a.yml": TASK, ".scopegate/logs/r.jsonl": log_text("ls")}
    repo.commit(paperwork | {"src/a.py": lines(3), "list.json": features("done")})
    repo.commit({".scopegate/tasks/b.yml": "nonsense: [\n"})
    repo.commit({"list.json": features("done", "another goal")})
    report = replayed(repo)
    assert outcomes(report) == ["allowed", "error", "needs_approval"]
    assert [change["diff_lines"] for change in report["changes"]] == [2, None, 3]
    assert "Cause: contract_invalid: .scopegate/tasks/b.yml:" in repo.scopegate("replay").stdout


def test_the_policy_is_the_named_one_else_the_work_trees_else_the_bases(repo):
    repo.commit({POLICY_FILE: "max_diff_lines: 1\n"})
    repo.commit({"src/a.py": lines(5)})
    repo.write({POLICY_FILE: "max_diff_lines: 5\n", "draft.yml": "max_files_changed: 0\n"})
    assert outcomes(replayed(repo, cwd="src")) == ["allowed"]
    [change] = replayed(repo, "--policy", "draft.yml")["changes"]
    assert change["reasons"] == ["max_files_changed_exceeded"]
    repo.write({POLICY_FILE: None})
    for place in (repo, repo.clone("bare", "--bare")):
        assert replayed(place)["changes"][0]["reasons"] == ["max_diff_lines_exceeded"]


def test_it_says_where_history_ran_out(repo):
    repo.commit({POLICY_FILE: POLICY})
    assert replayed(repo)["share_blocked"] is None
    for number in range(3):
        repo.commit({"src/a.py": lines(number + 1)})
    repo.git("config", "uploadpack.allowFilter", "true")
    shallow = repo.clone("shallow", "--depth=2")
    reports = [
        replayed(repo, "--last", "3"),
        replayed(repo, "--base", "main~1"),
        replayed(shallow),
        replayed(repo.clone("partial", "--filter=blob:none"), "--last", "9" * 30),
    ]
    found = [(report["replayed"], report["history_end"]) for report in reports]
    assert found == [(3, None), (2, "root"), (1, "shallow"), (3, "root")]
    assert reports[3]["changes"] == reports[0]["changes"]
    assert "git fetch --unshallow" in shallow.scopegate("replay").stdout


@pytest.mark.parametrize(
    ("args", "code", "fix"),
    [
        ((), "contract_missing", "scopegate init"),
        (("--policy", "bad.yml"), "contract_invalid", "Did you mean `max_diff_lines`?"),
        (("--base", "nowhere"), "git_error", "Check its spelling"),
    ],
)
def test_a_run_that_cannot_start_gives_the_cause_and_fix(repo, args, code, fix):
    repo.commit({"bad.yml": "max_dif_lines: 1\n"})
    text, data = (repo.scopegate("replay", *args, "--format", form) for form in ("text", "json"))
    assert (text.returncode, data.returncode) == (2, 2)
    assert code in text.stderr
    assert fix in text.stderr
    [finding] = json.loads(data.stdout)["findings"]
    assert finding["code"] == code
    assert fix in finding["next_step"]


def test_users_text_is_inert_and_nothing_is_written(repo):
    repo.commit({POLICY_FILE: POLICY})
    subject = "\x1b[2J ##[error] a\rb"
    repo.commit({"\x1b[31m\n::error::x": "1\n"}, subject)

    def files():
        return {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()}

    before = files()
    first, second = (repo.scopegate("replay").stdout for _ in range(2))
    assert first == second
    assert "\\x1b[2J ##\\[error] a\\rb\n    Most often: \\x1b[31m\\n::error::x (1)\n" in first
    assert replayed(repo)["changes"][0]["subject"] == subject
    assert files() == before


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_follows_the_terminal(repo, env, coloured):
    repo.commit({POLICY_FILE: POLICY})
    assert ("\x1b[" in on_a_terminal(repo, "replay", **env)) == coloured


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_waits_then_rewrites_a_line_or_adds_a_few(terminal):
    stream, now = io.StringIO(), [0.0]
    stream.isatty = lambda: terminal
    progress = Progress(stream, "replayed {done} of {total} changes", lambda: now[0])
    for done, now[0] in ((1, 0.1), (2, 1), (3, 6), (4, 60)):
        progress.show(done, 4)
    progress.close()
    second = "scopegate: [##########----------] replayed 2 of 4 changes"
    third = "scopegate: [###############-----] replayed 3 of 4 changes"
    rewritten = f"{second}\r{third}\r{' ' * len(third)}\r"
    assert stream.getvalue() == (rewritten if terminal else f"{third}\n")


def test_a_damaged_repository_stops_the_run(repo):
    repo.commit({POLICY_FILE: POLICY})
    repo.commit({"src/a.py": "lost\n"})
    blob = repo.git("rev-parse", "HEAD:src/a.py")
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    done = repo.scopegate("replay")
    assert (done.returncode, done.stdout) == (2, "")
    assert "git fsck" in done.stderr


def test_figures_are_split_by_agent_with_the_content_findings(repo):
    repo.commit({POLICY_FILE: "content_checks: {stray_file: approve}\n", "src/a.py": "a = 1\n"})
    repo.commit({"src/a.py.bak": "a = 1\n"}, "Fix\n\nCo-authored-by: C <noreply@anthropic.com>")
    repo.git("switch", "-q", "-c", "topic")
    repo.commit({"src/b.py": "b = 1\n"}, "Add\n\nMade-with: Cursor")
    repo.git("switch", "-q", "main")
    repo.commit({"src/a.py": "a = 2\n"})
    repo.git("merge", "-q", "--no-ff", "-m", "Merge pull request #2 from acme/topic", "topic")
    report = replayed(repo)
    assert [change["agent"] for change in report["changes"]] == ["cursor", None, "claude"]
    assert [
        (one["agent"], one["outcomes"]["needs_approval"], one["with_content_findings"])
        for one in report["agents"]
    ] == [("claude", 1, 1), ("cursor", 0, 0), (None, 0, 0)]
    assert [rule["code"] for rule in report["content_findings"]] == ["stray_file"]
    text = repo.scopegate("replay").stdout
    assert text.startswith("scopegate: 1 of 3 past changes (33%) would have waited for an approval")
    assert "Content findings\n  approval stray_file, 1 change" in text


def test_the_suggested_line_does_what_it_says_and_spares_everyday_code(repo):
    limit = "max_diff_lines: 50\n"
    repo.commit({POLICY_FILE: limit + "uncounted_paths: ['src/*.snap']\n"})
    repo.commit({"src/a.py": lines(5)})
    repo.commit({"src/b.py": lines(90, "b")})
    for name in "xy":
        repo.commit({f"src/api/stubs/{name}.py": lines(200, name), f"src/{name}.py": "1\n"})
    repo.commit({"web/yarn.lock": lines(300), "src/a.snap": lines(999)})
    found = replayed(repo)["oversized"]
    assert [one["path"] for one in found["folders"]] == ["src/api/stubs/", "src/", "web/yarn.lock"]
    line = 'uncounted_paths: ["src/*.snap", "web/yarn.lock", "src/api/stubs/**"]'
    assert (found["changes"], found["suggested_line"], found["would_fit"]) == (4, line, 3)
    assert f"    {line}\n" in repo.scopegate("replay").stdout
    repo.write({POLICY_FILE: limit + line})
    assert replayed(repo)["outcomes"]["blocked"] == 1
