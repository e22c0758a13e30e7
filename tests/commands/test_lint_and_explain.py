import pytest

POLICY = """\
allowed_paths:
  - app/**
  - docs/*.md
forbidden_paths: ['*.pem']
allowed_commands: ['make *', '@read-only']
max_diff_lines: 100
approvals_required: [{name: schema, paths: '*.sql'}]
"""
FILES = {"app/a.py": "", "docs/a.md": "", "lib/b.py": ""}
COMPLETE = "rollback_plan: x\nforbidden_paths: .env\n"


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("allowed_paths: [app/gone/**]", "dead pattern"),
        ("allowed_paths: ['*.py']", "`**/*.py` at any depth"),
        ("allowed_paths: ['!app']", "only subtracts"),
        ("allowed_paths: [app/a.py]", "raw path"),
        ("allowed_paths: [/home/me/app]", "raw path on one machine"),
        ("allowed_paths: ['**']", "wider than the policy"),
        ("max_diff_lines: 101", "wider than the policy's 100"),
        ("acceptance_criteria: [all tests pass]", "prose"),
        ("allowed_commands: ['make *']", "no presets"),
        ("allowed_commands: ['xargs *', '@edit']", "allows nothing"),
        ("approvals_required: [ask the team]", "cannot be detected"),
        ("branches: ['x/*']", "only in .scopegate/approved/"),
    ],
)
def test_lint_warns_at_the_line(repo, line, says):
    paths = "" if line.startswith("allowed_paths") else "allowed_paths: app\n"
    repo.write(
        {
            **FILES,
            ".scopegate/policy.yml": POLICY,
            ".scopegate/tasks/T.yml": f"{line}\n{paths}{COMPLETE}",
        }
    )
    done = repo.scopegate("lint")
    assert (done.returncode, says in done.stdout) == (0, True)
    assert f"at .scopegate/tasks/T.yml:1\n  1 | {line}" in done.stdout
    assert repo.scopegate("lint", "--strict").returncode == 1


def test_lint_gives_every_files_errors(repo):
    repo.write({**FILES, ".scopegate/policy.yml": POLICY})
    assert repo.scopegate("lint").stdout == "1 file read: no problems.\n"
    repo.write({".scopegate/policy.yml": "goal: x\nfeature_list: f.json", "f.json": "[1]"})
    repo.write({".scopegate/approved/A.yml": "allowed_paths: app\nmax_file: 3\n"})
    done = repo.scopegate("lint")
    assert done.returncode == 2
    for text in ("no size limits", "at f.json:1", "2 | max_file: 3", "2 errors"):
        assert text in done.stdout


@pytest.mark.parametrize(
    ("args", "says", "line"),
    [
        (["a.py"], "allowed: `app/**`", 2),
        (["../lib/b.py"], "block: path_out_of_scope:lib/b.py", 1),
        (["k.PEM"], "block: path_forbidden:app/k.PEM", 4),
        (["1.sql"], "warning: approval_required:schema", 7),
        (["--command", "make a | tail"], "allowed: `@read-only` in the policy covers `tail`", 5),
        (["--command", "make && rm a"], "Not in `allowed_commands`: rm a", 5),
        (["--command", "DEBUG=1 A='b c' make"], "a pattern must name `DEBUG`, `A`.", 5),
        (["--command", "export DEBUG=1"], "a pattern must name `DEBUG`.", 5),
        (["--command", "echo > a.pem"], "block: path_forbidden:app/a.pem", 4),
    ],
)
def test_explain_shows_the_bases_line(repo, args, says, line):
    repo.begin(POLICY, FILES)
    repo.write({".scopegate/policy.yml": "goal: the work tree's copy does not count"})
    shown = repo.scopegate("explain", *args, cwd="app").stdout
    assert says in shown
    assert f"at .scopegate/policy.yml:{line}\n  {line} | {POLICY.splitlines()[line - 1]}" in shown


def test_explain_a_code_or_everything(repo):
    assert "It takes a person" in repo.scopegate("explain", "path_protected:a", cwd="..").stdout
    repo.begin(POLICY, FILES)
    repo.write({".scopegate/tasks/T.yml": "allowed_paths: app"})
    shown = repo.scopegate("explain").stdout
    assert "max_diff_lines: 100  .scopegate/policy.yml:6" in shown
    assert "Task T (not approved)" in shown
