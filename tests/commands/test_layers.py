"""Which contracts apply, who vouches for them, and what an approval covers."""

import json

import pytest

from tests.support.scratch import lines, log_text

POLICY = "forbidden_paths: vault\n"
TASK = "allowed_paths: app\n"
OWN = ".scopegate/tasks/T.yml"
LOG = ".scopegate/logs/run-a.jsonl"
CLOSED = ".scopegate/closed/T/contract.yml"


def approvals(repo, *args):
    return [f"--approved={need['digest']}" for need in repo.check(*args)["approvals_needed"]]


def test_a_task_on_the_base_needs_an_approval_every_time_and_cannot_be_shed(repo):
    repo.begin(POLICY, {OWN: TASK})
    repo.commit({LOG: log_text(task="T"), "b": ""})
    assert repo.check()["reasons"] == ["contract_unapproved:T", "path_out_of_scope:b"]
    for text in ("allowed_paths: '**'", None):
        repo.commit({OWN: text})
        assert repo.check()["reasons"] == [
            "contract_unapproved:T",
            f"path_protected:{OWN}",
            "path_out_of_scope:b",
        ]


def test_a_log_cannot_vouch_for_an_approved_task(repo):
    repo.begin(POLICY, {".scopegate/approved/T.yml": TASK})
    repo.commit({LOG: log_text(task="T")})
    assert repo.check()["reasons"] == ["contract_unapproved:T"]
    assert repo.check("--task", "T")["reasons"] == []


def test_a_named_task_that_is_missing_or_closed(repo):
    repo.begin(POLICY, {CLOSED: TASK})
    assert repo.check("--task", "U")["reasons"] == ["task_missing"]
    assert repo.check("--task", "../policy")["reasons"] == ["task_missing"]
    assert repo.check("--task", "T")["reasons"] == ["task_closed:T"]
    repo.commit({LOG: log_text(task="U")})
    assert repo.check()["reasons"] == ["task_missing"]
    repo.commit({LOG: None, OWN: TASK})
    assert repo.check(*approvals(repo))["reasons"] == ["task_closed:T"]
    repo.commit({OWN: None, ".scopegate/tasks/T2.yml": TASK})
    assert repo.check(*approvals(repo))["reasons"] == []


def test_closing_a_merged_task_is_paperwork_and_selects_nothing(repo):
    repo.begin(POLICY, {OWN: TASK})
    repo.commit({OWN: None, CLOSED: TASK, ".scopegate/closed/T/report.json": "{}", "b": ""})
    report = repo.check()
    assert (report["reasons"], report["checks"]["files_changed"]) == ([], 1)
    repo.commit({CLOSED: "allowed_paths: '**'\n"})
    assert repo.check()["reasons"] == ["contract_unapproved:T", f"path_protected:{OWN}"]
    repo.commit({".scopegate/closed/T/report.json": "import os"})
    assert repo.check()["reasons"] == ["contract_invalid"]


def test_superseding_settles_two_tasks_and_keeps_the_old_runs(repo):
    repo.begin(POLICY)
    newer = ".scopegate/tasks/U.yml"
    repo.commit({OWN: TASK, newer: TASK + "max_commands: 1\n", LOG: log_text("a", "b", task="T")})
    assert "task_ambiguous" in repo.check()["reasons"]
    repo.commit({newer: TASK + "max_commands: 1\nsupersedes: T\n"})
    assert repo.check()["reasons"] == ["contract_unapproved:U", "max_commands_exceeded"]
    repo.commit({OWN: TASK + "supersedes: U\n"})
    assert repo.check()["reasons"] == ["contract_invalid"]


def test_who_vouches_for_a_contract_file(repo):
    repo.begin(files={"kept.yml": "id: K\n" + TASK})
    repo.write({"new.yml": TASK})
    assert repo.check("--contract", "new.yml")["reasons"] == []
    repo.commit()
    assert repo.check("--contract", "new.yml")["reasons"] == ["contract_unapproved:new"]
    repo.commit({"new.yml": None, "kept.yml": "id: K\nallowed_paths: '**'", "b": ""})
    assert repo.check("--contract", "kept.yml")["reasons"] == [
        "path_protected:kept.yml",
        "path_out_of_scope:b",
    ]
    repo.commit({"kept.yml": "id: L\nallowed_paths: '**'"})
    assert repo.check("--contract", "kept.yml")["reasons"] == ["contract_unapproved:L"]


def test_a_link_cannot_swap_the_named_contract(repo):
    repo.begin(files={"narrow/c.yml": TASK, "wide/c.yml": "allowed_paths: '**'"})
    repo.git("rm", "-qr", "narrow")
    (repo.path / "narrow").symlink_to("wide")
    repo.commit({"b": ""})
    assert "path_out_of_scope:b" in repo.check("--contract", "narrow/c.yml")["reasons"]


def test_the_root_contract_cannot_be_shed(repo):
    repo.begin(files={"scope_contract.json": '{"allowed_files": ["app"]}'})
    repo.commit({"scope_contract.json": None, LOG: log_text(), "b": ""})
    assert repo.check()["reasons"] == ["path_protected:scope_contract.json", "path_out_of_scope:b"]


def test_an_approval_survives_a_rebase_and_not_an_edit(repo):
    repo.begin(POLICY)
    repo.commit({".gitlab-ci.yml": "a\n"})
    flags = approvals(repo)
    repo.on_main({"other": "x\n"})
    repo.git("rebase", "main")
    repo.commit({"app/a": "x\n"})
    report = repo.check(*flags)
    assert (report["reasons"], report["warnings"]) == ([], ["path_protected:.gitlab-ci.yml"])
    assert report["findings"][0]["approved_by"] == "the caller"
    (repo.path / ".gitlab-ci.yml").chmod(0o755)
    assert repo.check(*flags)["reasons"] == ["path_protected:.gitlab-ci.yml"]


def test_an_approval_with_no_files_covers_the_whole_change(repo):
    repo.begin("max_commands: 3")
    repo.commit({"a": "1\n"})
    flags = approvals(repo)
    assert repo.check(*flags)["reasons"] == []
    repo.write({"a": "2\n"})
    assert repo.check(*flags)["reasons"] == ["command_log_missing"]


def test_a_moved_premise_is_approvable_and_a_foreign_commit_is_not(repo):
    pinned = repo.begin(POLICY)
    repo.write({"../t.yml": f"{TASK}source_commit: {pinned}"})
    named = ("--contract", "../t.yml")
    repo.on_main({"elsewhere": ""})
    repo.git("rebase", "main")
    assert repo.check(*named)["reasons"] == []
    tip = repo.on_main({"app/moved": ""})
    repo.git("rebase", "main")
    [finding] = [f for f in repo.check(*named)["findings"] if f["severity"] == "block"]
    assert "app/moved" in finding["message"]
    assert repo.check(*named, *approvals(repo, *named))["reasons"] == []
    repo.write({"../t.yml": f"{TASK}source_commit: {repo.commit()}"})
    report = repo.check(*named)
    assert (report["reasons"], report["approvals_needed"]) == (["source_commit_mismatch"], [])
    assert tip in report["findings"][0]["next_step"]


@pytest.mark.parametrize(
    ("policy", "task", "blocked"),
    [
        ("violation_budget: 2", "", False),
        ("", "violation_budget: 2", False),
        ("violation_budget: 1", "violation_budget: 2", True),
        ("violation_budget: 2", "violation_budget: 0", True),
        ("violation_severity: warning", "", False),
        ("violation_severity: error", "violation_severity: warning", True),
        ("warn_paths: '*'", "", False),
        ("block_paths: b", "warn_paths: '*'", True),
        ("block_paths: b", "violation_severity: warning", True),
    ],
)
def test_a_task_inherits_leniency_and_takes_the_stricter(repo, policy, task, blocked):
    repo.begin(POLICY + policy)
    repo.write({"../t.yml": TASK + task, "b": "1", "c": "2"})
    assert ("path_out_of_scope:b" in repo.check("--contract", "../t.yml")["reasons"]) is blocked


def test_a_rename_is_one_slip(repo):
    repo.begin(TASK + "violation_budget: 1", {"b": lines(9)})
    repo.git("mv", "b", "c")
    report = repo.check()
    assert (report["reasons"], len(report["warnings"])) == ([], 2)


def test_checks_show_the_tightest_limit_with_its_own_count(repo):
    repo.begin("max_diff_lines: 50\n")
    repo.write(
        {
            "../t.yml": TASK + "uncounted_paths: app/gen\nmax_diff_lines: 5",
            "app/gen/a": lines(30),
            "app/b": "x\n",
        }
    )
    checks = repo.check("--contract", "../t.yml")["checks"]
    assert (checks["diff_lines"], checks["max_diff_lines"], checks["files_changed"]) == (1, 5, 1)


def test_outside_applies_to_only_the_gate_is_protected(repo):
    gate, other = ".github/workflows/gate.yml", ".github/workflows/docs.yml"
    policy = POLICY + "applies_to: {authors: ['agent[bot]'], branches: ['agent/*']}"
    repo.begin(policy, {gate: "uses: o/scopegate@v1", other: "a"})
    repo.commit({"vault/a": "", gate: "", other: "b"})
    assert repo.check("--author", "person")["reasons"] == [f"path_protected:{gate}"]
    for flags in ([], ["--author", "Agent[bot]"], ["--author", "person", "--branch", "agent/a/b"]):
        assert "path_forbidden:vault/a" in repo.check(*flags)["reasons"]
    repo.commit({LOG: log_text()})
    assert "path_forbidden:vault/a" in repo.check("--author", "person")["reasons"]


def timed_log(*minutes):
    at = [f"2030-05-06T{10 + m // 60}:{m % 60:02}:00Z" for m in minutes]
    return "".join(json.dumps({"type": "command", "at": t, "command": "ls"}) + "\n" for t in at)


def test_idle_gaps_are_not_work(repo):
    repo.begin("time_budget_minutes: 40")
    repo.write({LOG: timed_log(0, 30, 61, 71)})
    assert repo.check()["checks"]["elapsed_minutes"] == 40
    assert repo.check()["reasons"] == []
    repo.write({LOG: None, "../plain.txt": "ls"})
    assert repo.check("--log", "../plain.txt")["reasons"] == ["command_log_missing"]


@pytest.mark.parametrize(
    ("ran", "reasons"),
    [
        ([("make t", 2), "make t"], []),
        (["scopegate run -- make t"], []),
        (["make t", ("make t", 2)], ["acceptance_failed:make t"]),
        ([("make t", None)], ["acceptance_missing:make t"]),
        (["make t | tail"], ["acceptance_missing:make t"]),
    ],
)
def test_acceptance_needs_the_exact_line_to_pass_last(repo, ran, reasons):
    repo.begin("acceptance_criteria: make t\nallowed_commands: '@read-only'")
    repo.write({LOG: log_text(*ran)})
    assert repo.check()["reasons"] == reasons


def test_a_task_cannot_allow_its_acceptance_command_past_the_policy(repo):
    repo.begin("allowed_commands: []")
    repo.write({LOG: log_text("make t"), "../t.yml": TASK + "acceptance_criteria: make t"})
    assert repo.check("--contract", "../t.yml")["reasons"] == ["command_not_allowed:make t"]


def test_hosts(repo):
    repo.begin("network_egress: ['*.example.com']")
    records = [
        {"host": "A.b.Example.com."},
        {"host": "example.com"},
        {"host": "x.test", "denied": True},
    ]
    network = "".join(
        json.dumps({"type": "network", "at": "2030-05-06", **r}) + "\n" for r in records
    )
    repo.write({LOG: log_text("curl $URL", "git push origin work") + network})
    report = repo.check()
    assert report["reasons"] == ["network_host_not_allowed:example.com"]
    assert report["warnings"] == [
        "network_host_not_allowed:x.test",
        "network_host_unknown:curl $URL",
    ]


@pytest.mark.parametrize(("idle", "minutes"), [(False, 45), (True, 0)])
def test_a_long_command_is_not_an_idle_gap(repo, idle, minutes):
    repo.begin("time_budget_minutes: 5")
    ran = {"type": "command", "at": "2030-05-06T10:00:00Z", "id": "1", "command": "make"}
    ended = {"type": "result", "at": "2030-05-06T10:45:00Z", "id": "1", "idle": idle}
    repo.write({LOG: f"{json.dumps(ran)}\n{json.dumps(ended)}"})
    assert repo.check()["checks"]["elapsed_minutes"] == minutes


def test_a_detached_head_keeps_its_branchs_task(repo):
    repo.begin(POLICY, {".scopegate/approved/docs.yml": TASK + "branches: work"})
    [finding] = [
        f
        for f in repo.check("--head", repo.commit({"b": ""}))["findings"]
        if f["severity"] == "block"
    ]
    assert (finding["code"], "only a maintainer" in finding["next_step"]) == (
        "path_out_of_scope",
        True,
    )


def test_an_approved_overrun_cannot_keep_growing(repo):
    repo.begin("time_budget_minutes: 10")
    repo.write({LOG: timed_log(0, 11)})
    flags = approvals(repo)
    assert repo.check(*flags)["reasons"] == []
    repo.write({LOG: timed_log(0, 11, 40)})
    assert repo.check(*flags)["reasons"] == ["time_budget_exceeded"]


def test_repointing_a_link_does_not_pick_the_contract(repo):
    (repo.path / "now").symlink_to("narrow")
    repo.begin(files={"narrow/c.yml": TASK, "wide/c.yml": "allowed_paths: '**'"})
    (repo.path / "now").unlink()
    (repo.path / "now").symlink_to("wide")
    repo.commit()
    assert repo.check("--contract", "now/c.yml")["reasons"] == ["contract_unapproved:c"]
    assert repo.check("--policy", "now/c.yml")["reasons"] == ["contract_invalid"]
    assert repo.check("--policy", "narrow/c.yml")["reasons"] == ["path_out_of_scope:now"]


def test_commits_cannot_loosen_a_named_policy(repo):
    repo.begin(files={"p.yml": POLICY})
    repo.commit({"p.yml": "goal: x", "q.yml": "goal: x", "vault/a": ""})
    assert repo.check("--policy", "p.yml")["reasons"] == [
        "path_forbidden:vault/a",
        "path_protected:p.yml",
    ]
    assert repo.check("--policy", "q.yml")["reasons"] == ["path_protected:q.yml"]


@pytest.mark.parametrize("text", ["id: T\n" + TASK, TASK])
def test_a_change_cannot_close_someone_elses_task(repo, text):
    closed = ".scopegate/closed/deps/contract.yml"
    repo.begin(POLICY, {OWN: text, ".scopegate/approved/deps.yml": TASK + "branches: deps"})
    repo.commit({OWN: None, closed: text})
    assert f"path_protected:{closed}" in repo.check()["reasons"]


def test_a_committed_log_cannot_outdate_the_callers_failure(repo):
    repo.begin("acceptance_criteria: make")
    repo.write(
        {
            LOG: log_text("make").replace("2030", "2099"),
            "../ci.jsonl": log_text(("make", 1), run="ci"),
        }
    )
    assert repo.check("--log", "../ci.jsonl")["reasons"] == ["acceptance_failed:make"]


def test_a_log_cannot_call_everything_temporary(repo):
    repo.begin("allowed_commands: '@read-only'")
    repo.write({LOG: log_text("echo > /etc/a", tmp="/", root="//")})
    assert repo.check()["reasons"] == ["command_not_allowed:echo > /etc/a"]


PEOPLE_LEFT_OUT = POLICY + "applies_to: {branches: ['agent/*']}"
BY_CLAUDE = "fix\n\nCo-Authored-By: Claude <noreply@anthropic.com>"


@pytest.mark.parametrize(
    ("flag", "message", "committed_as", "mark"),
    [
        ("--branch=devin/1700000000-fix", "fix", None, "`devin/`"),
        ("--branch=jules-123-abc", "fix", None, "`jules-`"),
        ("--branch=jules-notes", "fix", None, None),
        ("--author=new-agent[bot]", "fix", None, "`new-agent[bot]`"),
        ("--author=`@all`[bot]", "fix", None, "its author is a bot"),
        ("--author=Copilot", "fix", None, "`Copilot`"),
        ("--author=renovate[bot]", "fix", "renovate[bot] <1+renovate[bot]@x.test>", None),
        ("--author=devin", "Co-authored-by: Claude <c@x.test>", "Devin <d@x.test>", None),
        ("--author=a", BY_CLAUDE, None, "Claude (`noreply@anthropic.com`) as a co-author"),
        ("--author=a", "fix", "C <1+Copilot@users.noreply.github.com>", "as its author"),
        ("--author=a", "format", "github-actions[bot] <a@x.test>", None),
        ("--author=a", "fix\n\nMade-with: Cursor", None, "`Made-with: Cursor`"),
        ("--author=a", "Explain Claude-Session: and noreply@anthropic.com", None, None),
    ],
)
def test_an_agents_mark_has_a_change_judged(repo, flag, message, committed_as, mark):
    repo.begin(PEOPLE_LEFT_OUT)
    repo.git("commit", "--allow-empty", "-m", message, "--author", committed_as or "A <a@x.test>")
    repo.commit({"vault/a": ""})
    report = repo.check(flag)
    assert (report["judged"], report["allowed"]) == (bool(mark), not mark)
    assert (mark or "not judged") in report["notes"][-1]


def test_the_bases_commits_leave_no_mark_and_every_format_says_not_judged(repo):
    repo.begin(PEOPLE_LEFT_OUT)
    repo.commit({"vault/a": ""})
    repo.git("switch", "-q", "main")
    repo.commit({"b": ""}, BY_CLAUDE)
    repo.git("switch", "-q", "work")
    repo.git("merge", "-q", "--no-edit", "main")
    for form in ("text", "markdown", "json", "sarif"):
        done = repo.scopegate("check", "--format", form)
        assert (done.returncode, "not judged" in done.stdout) == (0, True)


def test_marks_can_be_turned_off(repo):
    repo.begin(POLICY + "applies_to: {branches: ['agent/*'], agents: false}", branch="claude/a")
    repo.commit({"vault/a": ""}, BY_CLAUDE)
    assert repo.check("--author", "claude[bot]")["judged"] is False


def test_a_shallow_clone_cannot_hide_a_mark(repo):
    repo.begin(PEOPLE_LEFT_OUT)
    repo.commit({"vault/a": ""}, BY_CLAUDE)
    repo.commit()
    repo.git("switch", "-qc", "merged", "main")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "work")
    clone = repo.clone("shallow", "--depth=2")
    assert clone.check("--base", "HEAD^1")["reasons"] == ["git_error"]


def test_under_a_first_policy_a_task_need_not_list_the_changelog(repo):
    repo.commit({"app/a": ""})
    repo.scopegate("init")
    repo.begin()
    notes = [".changeset/calm-owls.md", "CHANGELOG.md", "web/CHANGELOG.md"]
    task = TASK + "goal: x\nforbidden_paths: x\nrollback_plan: x"
    repo.commit({OWN: task, "app/a": lines(2000), **dict.fromkeys(notes, "x\n")})
    report = repo.check(*approvals(repo))
    assert report["reasons"] == []
    assert {f"path_out_of_scope:{path}" for path in notes} < set(report["warnings"])
    assert "max_diff_lines_exceeded" in report["warnings"]


RECORD = ".scopegate/closed/T/report.json"


def test_clearing_away_earlier_paperwork_passes(repo):
    earlier = {".scopegate/tasks/S.yml": "broken", LOG: log_text(), CLOSED: TASK, RECORD: "{}"}
    repo.begin(POLICY, earlier)
    repo.commit(dict.fromkeys(earlier))
    report = repo.check()
    assert (report["reasons"], report["checks"]["files_changed"]) == ([], 0)


def test_reverting_a_close_passes_but_gives_no_task_to_work_under(repo):
    repo.begin(POLICY, {CLOSED: TASK, RECORD: "{}"})
    repo.commit({CLOSED: None, RECORD: None, OWN: TASK})
    assert repo.check()["reasons"] == []
    repo.commit({LOG: log_text(task="T")})
    assert repo.check()["reasons"] == ["task_closed:T"]


def test_an_approved_task_cannot_be_reopened_as_paperwork(repo):
    repo.begin(POLICY, {CLOSED: TASK, ".scopegate/approved/T.yml": TASK})
    repo.commit({CLOSED: None})
    assert repo.check()["reasons"] == [f"path_protected:{CLOSED}"]


def test_lint_passes_over_a_merged_task_unless_it_is_named_or_edited(repo):
    repo.begin("max_diff_lines: 9", {OWN: TASK, "src/a": ""})
    assert repo.scopegate("lint", "--strict", cwd="src").returncode == 0
    assert repo.scopegate("lint", "--strict", OWN).returncode == 1
    repo.write({OWN: TASK + "goal: x"})
    assert repo.scopegate("lint", "--strict").returncode == 1


def test_one_approval_covers_a_chain_and_an_edit_to_a_forerunner_voids_it(repo):
    repo.begin(POLICY)
    middle, last = ".scopegate/tasks/U.yml", ".scopegate/tasks/V.yml"
    repo.commit({OWN: TASK, middle: TASK + "supersedes: T", last: TASK + "supersedes: U"})
    (chain,) = approvals(repo)
    assert repo.check(chain)["reasons"] == []
    assert set(approvals(repo, "--task", "T")) == {chain}
    assert repo.check(chain, "--task", "T")["reasons"] == []
    plain = "--approved=" + repo.check()["contracts"][-1]["digest"]
    assert repo.check(plain)["reasons"] == []
    assert repo.check(plain, "--task", "T")["reasons"] == ["contract_unapproved:T"]
    repo.commit({OWN: None, CLOSED: TASK})
    assert repo.check(chain)["reasons"] == []
    repo.commit({CLOSED: TASK + "goal: other"})
    assert repo.check(chain)["reasons"] == ["contract_unapproved:V"]
