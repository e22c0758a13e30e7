"""Names and commands stay inert, secrets stay out, and large reports fit GitHub's limits."""

import base64
import re

from cmarkgfm import github_flavored_markdown_to_html
from cmarkgfm.cmark import Options

from tests.support.scratch import log_text

HOSTILE_NAMES = [
    "::error::forged",
    "a\n::set-output name=allowed::true",
    "b\r::stop-commands::x",
    "c ##[error]forged",
    "d%0A,line=9::x",
    "e\nallowed=true",
    "[link](example.invalid) @maintainer <img src=x> `|` **bold**",
    "<!-- scopegate first blocked -->",
    "latin-\udce9.txt",
]


def test_file_names_are_neither_workflow_commands_nor_markdown(repo, github, pull):
    repo.commit(dict.fromkeys(HOSTILE_NAMES, "x\n"))
    run = github.run_gate(pull)
    assert set(run.reasons) == {f"path_out_of_scope:{name}" for name in HOSTILE_NAMES}
    assert run.outputs["allowed"] == "false"
    assert run.workflow_commands[0] == "::error title=scopegate::Blocked: path_out_of_scope"
    assert len(run.workflow_commands) == 1 + len(HOSTILE_NAMES)
    levels = [annotation["annotation_level"] for annotation in github.check_runs[0]["annotations"]]
    assert levels.count("failure") == len(HOSTILE_NAMES)
    for markdown in (pull.report, run.summary):
        html = github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE)
        assert "@maintainer" in html
        outside_code = re.sub(r"<code>.*?</code>", "", html)
        assert not re.search("<a |<img|@maintainer|bold", outside_code)


def test_file_names_cannot_escape_the_annotations_that_a_fork_gets(repo, github, pull):
    repo.commit(dict.fromkeys(HOSTILE_NAMES, "x\n"))
    github.may_write.clear()
    commands = github.run_gate(pull).workflow_commands
    own = r"::(error|warning) title=(scopegate|path_out_of_scope,file=[^:,]+,line=1)::[A-Z].*"
    assert [line for line in commands if not re.fullmatch(own, line) or "##[" in line] == []
    assert sum("file=" in line for line in commands) == len(HOSTILE_NAMES)
    assert any("file=d%250A%2Cline=9%3A%3Ax," in line for line in commands)


def test_secrets_in_a_committed_log_reach_no_output(repo, github, pull):
    """The harness itself looks for the job's token, in both forms, after every run."""
    encoded = base64.b64encode(f"x-access-token:{github.token}".encode()).decode()
    other_token = "ghp_" + "a1B2" * 9
    secrets = (github.token, encoded, other_token, "https://user:hunter2pass@example.invalid/")
    repo.on_main({".scopegate/policy.yml": "allowed_commands: [pytest]\n"})
    log = log_text(*(f"deploy-{number} {secret}" for number, secret in enumerate(secrets)))
    repo.commit({".scopegate/logs/run-a.jsonl": log})
    run = github.run_gate(pull, {"report-file": "r.json", "sarif-file": "r.sarif"})
    assert (run.exit_code, len(run.reasons)) == (1, len(secrets))
    files = [path.read_text() for path in run.workspace.iterdir()]
    check = str(github.check_runs)
    for text in (run.log, run.summary, str(run.outputs), pull.report, check, *files):
        assert "deploy-3" in text
        assert other_token not in text
        assert "hunter2pass" not in text


def test_secrets_in_a_contract_or_a_file_name_reach_no_output(repo, github, pull):
    secret = github.token
    task = f"goal: Rotate {secret}\nallowed_paths: [src/, keys/{secret}]\nowner: {secret}\n"
    repo.commit({".scopegate/tasks/rotate.yml": task, f"billing/{secret}": "x\n"})
    run = github.run_gate(pull, {"report-file": "r.json", "sarif-file": "r.sarif"})
    assert "path_forbidden:billing/REDACTED" in run.reasons
    assert "Rotate REDACTED" in pull.report


def test_4000_findings_fit_every_limit(repo, github, pull):
    repo.commit({f"生成された/{'ファイル' * 5}-{number}.txt": "" for number in range(4000)})
    run = github.run_gate(pull)
    assert (run.exit_code, len(set(run.reasons)) > 2000) == (1, True)
    assert re.search("4,?000", pull.report)
    assert len(github.check_runs[0]["annotations"]) == 200
    repo.commit({"one-more.txt": ""})
    github.run_gate(pull)
    assert re.search("4,?001.*First blocked report.*4,?000", pull.report, re.DOTALL)
    assert {call.status for call in github.api_calls} == {200, 201}
    assert len(github.api_calls) <= 2 * 10
