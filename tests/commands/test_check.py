import json

import pytest

from tests.support.scratch import lines, log_text

POLICY = (
    "allowed_paths: [app]\nforbidden_paths: [vault]\nmax_files_changed: 2\nmax_diff_lines: 10\n"
)
COMMANDS = "allowed_commands: ['make *', '@read-only']\nmax_commands: 2\n"
LOG = ".scopegate/logs/run-a.jsonl"


def test_a_limit_may_be_reached_but_not_passed(repo):
    repo.begin(POLICY)
    repo.write({"app/a": lines(5), "app/b": lines(5)})
    assert repo.check()["reasons"] == []
    repo.write({"app/c": "x\n"})
    report = repo.check()
    assert report["reasons"] == ["max_files_changed_exceeded", "max_diff_lines_exceeded"]
    assert report["checks"] == {
        "files_changed": 3, "max_files_changed": 2, "diff_lines": 11, "max_diff_lines": 10,
        "commands": 0, "max_commands": None,
    }  # fmt: skip


@pytest.mark.parametrize(
    "path",
    [
        ".scopegate/notes.md", ".scopegate/logs/deep/a.jsonl", ".scopegate/tasks/run.sh",
        ".scopegate/closed/T/patch.diff", ".github/workflows/a.yml", ".GitHub/Workflows/a.yml",
        ".gitlab-ci.yml", ".claude/settings.local.json", ".codex/config.toml", ".cursor/hooks.json",
        ".gemini/settings.json", ".github/hooks/a.json", ".github/copilot/settings.json",
        ".windsurf/hooks.json", ".devin/hooks.json", ".claude",
    ],
)  # fmt: skip
def test_protected_whatever_is_allowed(repo, path):
    repo.begin("allowed_paths: '**'")
    repo.write({path: "x\n", ".github/CONTRIBUTING.md": "x\n"})
    assert repo.check()["reasons"] == [f"path_protected:{path}"]


def test_a_file_moved_into_paperwork_is_still_a_deletion(repo):
    repo.begin(POLICY, {"vault/audit.jsonl": log_text("ls")})
    repo.commit({"vault/audit.jsonl": None, LOG: log_text("ls")})
    report = repo.check()
    assert report["reasons"] == ["path_forbidden:vault/audit.jsonl"]
    assert report["checks"]["diff_lines"] == 3


def test_a_link_is_not_paperwork(repo):
    repo.begin(POLICY)
    (repo.path / ".scopegate/logs").mkdir()
    (repo.path / LOG).symlink_to("/dev/null")
    assert repo.check()["reasons"] == [f"path_protected:{LOG}"]


def test_a_broken_policy_cannot_merge(repo):
    repo.begin(POLICY)
    repo.write({".scopegate/policy.yml": "max_diff_lines: lots\n"})
    assert repo.check()["reasons"] == ["contract_invalid"]


def test_a_policy_that_is_not_on_the_base_does_not_count(repo):
    repo.begin()
    repo.commit({".scopegate/policy.yml": POLICY})
    report = repo.check()
    assert report["reasons"] == ["contract_missing"]
    assert "--policy" in report["findings"][0]["next_step"]


def test_commands_are_judged_and_counted(repo):
    repo.begin(COMMANDS)
    repo.write(
        {LOG: log_text("ls | wc -l", "make a", "make b && rm -r x", "make c", "scopegate status")}
    )
    report = repo.check()
    assert report["reasons"] == ["command_not_allowed:make b && rm -r x", "max_commands_exceeded"]
    assert report["checks"]["commands"] == 3


def test_two_copies_of_a_run_count_once_and_hide_nothing(repo):
    repo.begin(COMMANDS)
    repo.write({LOG: log_text("make a"), "../copy.jsonl": log_text("make a", "rm x")})
    report = repo.check("--log", "../copy.jsonl")
    assert report["observation"]["commands"] == ["make a", "rm x"]


def test_a_wrapped_command_counts_once(repo):
    repo.begin(COMMANDS)
    repo.write({LOG: log_text("scopegate run -- make a", "make a", "scopegate run -- make b")})
    report = repo.check()
    assert (report["reasons"], report["checks"]["commands"]) == ([], 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_logs_as_people_save_them(repo, encoding):
    repo.begin(COMMANDS)
    saved = {LOG: log_text("rm 订单"), "../plain.txt": "\nmake a \n\nrm b\n"}
    repo.write(
        {name: (text + "\n").replace("\n", "\r\n").encode(encoding) for name, text in saved.items()}
    )
    reasons = repo.check("--log", "../plain.txt")["reasons"]
    assert reasons[:-1] == ["command_not_allowed:rm b", "command_not_allowed:rm 订单"]


@pytest.mark.parametrize(
    "line",
    [
        "make", "[]", '{"type": "comand", "at": "2030-01-01", "command": "rm"}',
        '{"type": "command", "command": "rm"}', '{"type": "command", "at": "2030-01-01"}',
        '{"type": "command", "at": "noon", "command": "rm"}',
        '{"type": "command", "at": "2030-01-01", "command": "rm", "denied": "no"}',
        '{"type": "command", "at": "2030-01-01", "command": "rm", "command": "ls"}',
        '{"type": "result", "at": "2030-01-01", "id": "1", "exit_code": false}',
        '{"type": "start", "at": "2030-01-01", "version": 2}',
    ],
)  # fmt: skip
def test_a_bad_log_line_is_named(repo, line):
    repo.begin(COMMANDS)
    repo.write({LOG: log_text() + line + "\n"})
    [finding] = repo.check()["findings"]
    assert (finding["code"], finding["source"]) == ("command_log_invalid", {"file": LOG, "line": 2})
    assert finding["message"].startswith(f"{LOG}:2: ")


def test_identity(repo):
    base = repo.begin()
    task = f"id: T\nallowed_paths: app\ncontext_id: shop\nsource_commit: {base[:9]}\n"
    repo.write({"../t.yml": task, LOG: log_text(task="T", context_id="shop", source_commit=base)})
    assert repo.check("--contract", "../t.yml", "--context", "shop")["reasons"] == []
    assert repo.check("--contract", "../t.yml", "--context", "x")["reasons"] == [
        "context_id_mismatch"
    ]
    repo.write({LOG: log_text(task="U", context_id="x", source_commit="0000000")})
    assert repo.check("--contract", "../t.yml")["reasons"] == [
        "intent_id_mismatch", "context_id_mismatch", "source_commit_mismatch",
    ]  # fmt: skip


def observe(repo, **fields):
    observation = {"paths_changed": ["app/a"], "diff_added": 1, "diff_removed": 0} | fields
    repo.write({"../t.yml": POLICY + COMMANDS, "../o.json": json.dumps(observation)})
    return repo.check("--contract", "t.yml", "--observation", "o.json", cwd="..")


def test_a_supplied_observation_needs_no_repository(repo):
    assert (
        observe(repo, commands=[], paths_changed=["./app/a", "app\\a"])["checks"]["files_changed"]
        == 1
    )
    assert observe(repo)["reasons"] == ["command_log_missing"]
    assert observe(repo, elapsed_minutes=3)["reasons"] == ["command_log_missing"]
    assert observe(repo, commands=[], intent_id="other")["reasons"] == ["intent_id_mismatch"]


@pytest.mark.parametrize(
    "fields",
    [
        {"diff_added": -1}, {"diff_added": True}, {"diff_removed": None}, {"diff_added": "1"},
        {"paths_changed": "app/a"}, {"paths_changed": ["app/../vault/a"]},
        {"paths_changed": ["app/a\nvault/b\n"]},
        {"paths_changed": ["/etc/a"]}, {"commands": [1]}, {"elapsed_minutes": float("nan")},
    ],
)  # fmt: skip
def test_a_bad_observation_never_passes(repo, fields):
    assert observe(repo, **fields)["reasons"] == ["observation_invalid"]


def test_a_supplied_observation_obeys_the_policy_of_the_repository_that_it_is_in(repo):
    repo.begin(POLICY)
    repo.write({"../o.json": '{"paths_changed": ["vault/a"], "diff_added": 1, "diff_removed": 0}'})
    assert repo.check("--observation", "../o.json")["reasons"] == ["path_forbidden:vault/a"]


@pytest.mark.parametrize(
    ("flag", "code"),
    [("--contract", "contract_missing"), ("--policy", "contract_missing"),
     ("--log", "command_log_invalid"), ("--observation", "observation_invalid")],
)  # fmt: skip
def test_a_missing_file_is_named(repo, flag, code):
    repo.begin(POLICY)
    [finding] = repo.check(flag, "nothing.yml")["findings"]
    assert finding["code"] == code
    assert "nothing.yml" in finding["message"]


def test_output_goes_to_a_file_and_a_failed_write_is_no_pass(repo):
    repo.begin(POLICY)
    assert repo.scopegate("check", "--format", "markdown", "--output", "../r.md").returncode == 0
    assert "allowed" in (repo.path.parent / "r.md").read_text().lower()
    assert repo.scopegate("check", "--output", "../no/r.md").returncode == 2


def test_a_star_in_a_variable_stands_for_its_value_only(repo):
    repo.begin("allowed_commands: ['MODE=* make *', 'LEVEL=*']")
    refused = ["LEVEL=1 rm x", "MODE=a LD_PRELOAD=b make", "MODE=a rm make"]
    repo.write({LOG: log_text("MODE=a make", "MODE='a b' make c", "LEVEL=1", *refused)})
    assert repo.check()["reasons"] == [f"command_not_allowed:{line}" for line in refused]


def test_forbidding_a_wrapped_form_leaves_the_plain_one(repo):
    repo.begin("forbidden_commands: ['xargs rm *']")
    repo.write({LOG: log_text("rm a", "ls | xargs rm")})
    assert repo.check()["reasons"] == ["command_forbidden:ls | xargs rm"]


@pytest.mark.parametrize("line", [log_text("sudo a"), "  501  sudo a", "+ sudo a", "$ sudo a"])
def test_a_plain_log_in_another_format_cannot_hide_its_commands(repo, line):
    repo.begin("forbidden_commands: 'sudo *'")
    repo.write({"../ran.log": line})
    assert repo.check("--log", "../ran.log")["reasons"] == ["command_log_invalid"]


def test_a_plain_log_may_continue_a_line(repo):
    repo.begin("allowed_commands: ['make *', '@edit']")
    repo.write({"../ran.log": "make a \\\r\n b\r\ngit mv a b\ngit rm -q b\ngit rm /srv/c"})
    assert repo.check("--log", "../ran.log")["reasons"] == ["command_not_allowed:git rm /srv/c"]


def test_a_clone_of_a_working_copy_is_not_compared_with_itself(repo):
    repo.begin(POLICY)
    repo.commit({"vault/a": ""})
    assert repo.clone("copy").check()["reasons"] == ["path_forbidden:vault/a"]


@pytest.mark.parametrize(
    ("saved", "reason"),
    [
        (b"cd C:\\src\\\r\nsudo ls\r\n", "command_forbidden:sudo ls"),
        ("ls\r\n".encode("utf-16") + b"sudo ls -l\r\n", "command_log_invalid"),
    ],
)
def test_windows_habits_hide_no_command(repo, saved, reason):
    repo.begin("forbidden_commands: 'sudo *'")
    repo.write({"../ran.txt": saved})
    assert reason in repo.check("--log", "../ran.txt")["reasons"]
