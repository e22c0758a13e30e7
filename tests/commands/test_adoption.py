"""`init` and `new`, as a new user meets them."""

import pytest

from scopegate.commands.propose import Evidence, propose
from tests.commands.test_run import on_a_terminal

PROJECTS = {
    "python": (
        [
            "pyproject.toml",
            "uv.lock",
            "shop/client.py",
            "shop/billing.py",
            "shop/migrations/1.py",
            "tests/test_billing.py",
        ],
        ["shop/client.py", "tests/test_client.py"],
    ),
    "node": (
        ["package.json", "src/httpClient.ts", "src/billing.ts", "CLAUDE.md"],
        ["src/httpClient.ts", "src/httpClient.test.ts"],
    ),
    "go": (
        ["go.mod", "internal/client/do.go", "internal/billing/pay.go"],
        ["internal/client/do.go", "internal/client/do_test.go"],
    ),
}


@pytest.mark.parametrize(("project", "flags"), [("python", []), ("node", ["--solo"]), ("go", [])])
def test_from_nothing_to_a_right_verdict(repo, project, flags):
    files, work = PROJECTS[project]
    repo.commit(dict.fromkeys(files, "\n"))
    clone = repo.clone("copy")
    said = clone.scopegate("init", *flags).stdout
    assert ("your GitHub token" in said) is bool(flags)
    assert clone.scopegate("lint", "--strict").returncode == 0
    clone.commit()
    clone.git("switch", "-qc", "work")
    drafted = clone.scopegate("new", "--goal", "Raise the clients' timeout").stdout
    assert "its name matches clients" in drafted
    assert clone.run("bash", "-c", drafted.rpartition("runs: ")[2]).returncode == 0
    assert clone.scopegate("lint", "--strict").returncode == 0
    clone.write(dict.fromkeys(work, "x\n"))
    assert clone.check()["findings"] == []
    billing = next(path for path in files if "billing" in path)
    clone.write({billing: "x\n"})
    report = clone.check()
    assert (report["reasons"], report["warnings"]) == ([], [f"path_out_of_scope:{billing}"])
    assert not list((repo.path.parent / "home").iterdir())


def test_init_forbids_env_files_but_not_their_examples(repo):
    repo.commit({"a.txt": ""})
    repo.scopegate("init")
    repo.commit()
    repo.git("switch", "-qc", "claude/work")
    repo.commit(dict.fromkeys((".env.example", "a/.env.db.example", ".env.sample", ".env.db"), ""))
    assert repo.check()["reasons"] == ["path_forbidden:.env.db"]


def test_init_uses_what_it_finds_and_overwrites_nothing(repo):
    features = '[{"id": "a", "status": "todo"}]'
    repo.write(
        {"web/yarn.lock": "", "db/migrate/1.rb": "", "feature_list.json": features, "AGENTS.md": ""}
    )
    assert "hooks install codex" in repo.scopegate("init", "--source", "acme/gate").stdout
    policy = (repo.path / ".scopegate/policy.yml").read_text()
    for line in (
        '\nuncounted_paths: ["**/yarn.lock"]',
        '["db/migrate/**"]',
        "\nfeature_list:",
        "\n# allow_self",
        "\ntasks_from_issues: true",
        "\napprove_by_review: true",
    ):
        assert line in policy
    assert "uses: acme/gate@v1" in (repo.path / ".github/workflows/scopegate.yml").read_text()
    repo.commit()
    assert repo.scopegate("init", "--solo").stdout.count("left alone") == 3
    assert repo.git("status", "--porcelain") == ""


def test_a_terminal_is_asked_about_hooks(repo):
    repo.write({"CLAUDE.md": ""})
    assert "[y/N]" in on_a_terminal(repo, "init", keys=b"y\n")
    assert (repo.path / ".claude/settings.json").exists()


@pytest.mark.parametrize("command", ["check", "lint", "explain"])
def test_colour_follows_the_terminal(repo, command):
    repo.begin("forbidden_paths: vault")
    assert "\x1b[" in on_a_terminal(repo, command)
    assert (
        "\x1b[" not in on_a_terminal(repo, command, NO_COLOR="1") + repo.scopegate(command).stdout
    )


@pytest.mark.parametrize(
    ("goal", "files", "patterns"),
    [
        ("Fix `a/b.go`, nothing else", ["a/b.go", "a/c.go"], ["a/b.go", "a/b*_test.go"]),
        ("Cache the queries", ["db/query.py", "db/pool.py"], ["db/query.py", "**/test_query*.py"]),
        ("修复订单导出", ["源/订单.txt", "源/账单.txt"], ["源/订单.txt"]),
        ("Style the {odd} page", ["ui/{odd}.css"], ["ui/?odd?.css"]),
        ("Fix `s/a/b.txt`:42 and add s/c/d.txt.", ["s/a/b.txt", "s/e"], ["s/a/b.txt", "s/c/*"]),
        (
            "Tidy s/a",
            ["s/a/http.py", "tests/test_http.py"],
            ["s/a/**", "tests/**/*a*", "tests/test_http.py"],
        ),
        ("Fix login, don't touch billing", ["login/a", "billing/b"], ["login/**", "!/billing/**"]),
        ("Fix login. Billing must stay", ["login/a", "billing/b"], ["login/**", "!/billing/**"]),
        ("Fix api.txt; do not change the API", ["api.txt", "b"], ["api.txt"]),
        ("Bump react", ["package.json", "yarn.lock"], ["package.json", "yarn.lock"]),
        ("Bump react", ["package.json"], ["package.json"]),
        ("Fix s/a.txt, but not s/gone.txt", ["s/a.txt"], ["s/a.txt"]),
        ("Navbar overlaps", ["NavBar.css", "tests/a"], ["NavBar.css"]),
        ("Fix the tests in src", ["src/a.py", "tests/b.py"], []),
    ],
)
def test_proposals(goal, files, patterns):
    assert (
        list(propose(goal, files, lambda: Evidence({}, {}, []), lambda _: False).reasons)
        == patterns
    )


def test_new_refuses_when_nothing_that_may_change_fits(repo):
    repo.begin("forbidden_paths: billing", {"billing/pay.py": ""})
    done = repo.scopegate("new", "--goal", "Fix billing")
    assert (done.returncode, "--allow" in done.stderr) == (1, True)
    assert repo.git("status", "--porcelain") == ""
