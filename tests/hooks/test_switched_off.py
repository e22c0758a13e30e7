"""`hooks install` and `doctor` name what keeps installed hooks from running."""

import pytest

OFF = '{"disableAllHooks": true}'
GEMINI_OFF = '// Mine.\r\n{"hooksConfig": {"enabled": false}}'
SWITCHES = [
    ("claude", "../home/.claude/settings.json", OFF, "disableAllHooks"),
    ("claude", ".claude/settings.local.json", OFF, "disableAllHooks"),
    ("codex", "../home/.codex/config.toml", "[features]\nhooks = false", "`hooks = false`"),
    ("codex", ".codex/config.toml", "features.codex_hooks = false", "codex_hooks"),
    ("gemini", "../home/.gemini/settings.json", GEMINI_OFF, "hooksConfig.enabled"),
    ("gemini", ".gemini/settings.json", '{"hooksConfig": {"disabled": ["scopegate"]}}', "disabled"),
    ("copilot", ".github/hooks/scopegate.json", OFF, "disableAllHooks"),
    ("copilot", ".github/copilot/settings.json", OFF, "disableAllHooks"),
]


@pytest.mark.parametrize(("agent", "file", "text", "switch"), SWITCHES)
def test_an_off_switch_is_named_with_its_file(repo, agent, file, text, switch):
    repo.write({file: text})
    installing = repo.scopegate("hooks", "install", agent)
    assert installing.returncode == 0
    for said in (installing.stdout, repo.scopegate("doctor").stdout):
        (line,) = (line for line in said.splitlines() if switch in line)
        assert file.removeprefix("..") in line


def test_a_codex_hook_that_is_disabled_by_itself(repo):
    state = f'hooks.state."{repo.path}/.codex/hooks.json:stop:0:0".enabled = false'
    repo.write({"../home/.codex/config.toml": state})
    assert "`enabled = false`" in repo.scopegate("hooks", "install", "codex").stdout


def test_a_projects_setting_overrides_the_users(repo):
    repo.write({"../home/.gemini/settings.json": GEMINI_OFF})
    repo.write({".gemini/settings.json": '{"hooksConfig": {"enabled": true, "disabled": ["x"]}}'})
    assert "hooksConfig" not in repo.scopegate("hooks", "install", "gemini").stdout
    assert "hooksConfig" in repo.scopegate("hooks", "install", "--user", "gemini").stdout


def test_unreadable_settings_do_not_stop_the_install(repo):
    repo.write({"../home/.codex/config.toml": "[features"})
    done = repo.scopegate("hooks", "install", "codex")
    assert done.returncode == 0
    assert "config.toml is not TOML" in done.stdout


@pytest.mark.parametrize("setting", ["/dev/null", "", "a-file"])
def test_a_hooks_path_that_is_no_folder(repo, setting):
    repo.commit({"a-file": ""})
    repo.scopegate("hooks", "install", "git")
    repo.git("config", "--global", "core.hooksPath", setting)
    refused = repo.scopegate("hooks", "install", "git")
    assert refused.returncode == 1
    assert "git config --global --unset core.hooksPath" in refused.stderr
    assert "problem    hooks: git runs no hook here" in repo.scopegate("doctor").stdout
    assert repo.scopegate("hooks", "uninstall", "git").returncode == 0
    assert not (repo.path / ".git/hooks/pre-commit").exists()


def test_a_hooks_path_that_only_the_main_checkout_can_use(repo):
    repo.commit()
    repo.git("config", "core.hooksPath", ".git/hooks")
    assert "linked work tree" in repo.scopegate("hooks", "install", "git").stdout
    assert "hooksPath" not in repo.scopegate("doctor").stdout
    repo.git("worktree", "add", "-qb", "second", "../second")
    assert "`.git` is a file" in repo.scopegate("doctor", cwd="../second").stdout
    assert "`.git` is a file" in repo.scopegate("hooks", "install", "git", cwd="../second").stderr
    repo.git("config", "--local", "--unset", "core.hooksPath")
    assert "hooksPath" not in repo.scopegate("doctor", cwd="../second").stdout


def test_a_hooks_folder_that_husky_has_yet_to_make(repo):
    repo.git("config", "core.hooksPath", ".husky/_")
    assert "no such folder" in repo.scopegate("hooks", "install", "git").stdout
    repo.write({".husky/_/pre-commit": ""})
    assert "hooksPath" not in repo.scopegate("hooks", "install", "git").stdout
