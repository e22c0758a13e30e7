"""No git setting, variable or replace ref alters a count."""

import pytest

from tests.gate.outcomes import POLICY, committed, outcome
from tests.support.scratch import Scratch, lines

# Moving the one unique line across its repeated neighbours is 2 lines to myers, 200 to patience.
REPEATED = "same\n" * 100
EXPECTED = (5, 2 + 0 + 20 + 1 + 2000, [])
SETTINGS = [
    {"diff.algorithm": "patience"},
    {"diff.algorithm": "histogram"},
    {"diff.renames": "false"},
    {"diff.renames": "copies"},
    {"diff.relative": "true"},
    {"diff.orderFile": "missing"},
    {"diff.external": "false", "diff.custom.textconv": "false", "color.ui": "always"},
    {"core.attributesFile": "~/hiding-attributes"},
    {"diff.default.binary": "true", "diff.custom.binary": "true"},
    {"core.bigFileThreshold": "10k"},
]


@pytest.fixture(scope="module")
def change(tmp_path_factory):
    repo = Scratch.create(tmp_path_factory.mktemp("configuration"))
    base = {"shuffled": "unique\n" + REPEATED, "old": lines(20, "old"), "src/a": lines(20, "a")}
    repo.begin(POLICY, base | {".gitattributes": "big diff=custom\n"})
    repo.commit(
        {
            "shuffled": REPEATED + "unique\n",
            "old": None,
            "new": base["old"],
            "copy": base["src/a"],
            "src/a": base["src/a"] + "edit\n",
            "big": lines(2000),
        }
    )
    repo.write({"../home/hiding-attributes": "* -diff\n"})
    return repo


@pytest.mark.parametrize(
    "settings", SETTINGS, ids=lambda settings: str(*list(settings.items())[:1])
)
def test_a_setting_in_the_repository(change, settings):
    config = (change.path / ".git/config").read_text()
    try:
        for key, value in settings.items():
            change.git("config", key, value)
        assert outcome(committed(change, cwd="src")) == EXPECTED
    finally:
        change.write({".git/config": config})


@pytest.mark.parametrize("head", [["--head", "HEAD"], ["--staged"], []])
def test_every_setting_at_once_in_the_users_file_and_the_environment(change, tmp_path, head):
    settings = {key: value for group in SETTINGS for key, value in group.items()}
    env = {"GIT_CONFIG_GLOBAL": str(tmp_path / "config"), "GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        change.git("config", "--file", env["GIT_CONFIG_GLOBAL"], key, value)
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    env |= {"GIT_EXTERNAL_DIFF": "false", "GIT_GLOB_PATHSPECS": "1", "GIT_TRACE": "1"}
    assert outcome(change.check("--base", "main", *head, env=env, cwd="src")) == EXPECTED


@pytest.mark.parametrize("replaced", ["", "^{tree}", ":secret/key"])
def test_a_replace_ref_does_not_hide_the_change(repo, replaced):
    repo.begin(POLICY, {"secret/key": "old\n"})
    repo.commit({"secret/key": "new\n"})
    repo.git("replace", f"HEAD{replaced}", f"main{replaced}")
    repo.git("config", "core.useReplaceRefs", "true")
    assert repo.git("diff", "--numstat", "main", "HEAD") in ("", "0\t0\tsecret/key")
    assert outcome(committed(repo)) == (1, 2, ["path_forbidden:secret/key"])


def test_a_replace_ref_does_not_swap_the_policy(repo):
    repo.begin(POLICY)
    repo.commit({"secret/key": "new\n"})
    lenient = repo.git("hash-object", "-w", "--stdin", stdin='allowed_paths: ["**"]\n')
    repo.git("replace", "main:.scopegate/policy.yml", lenient)
    repo.git("config", "core.useReplaceRefs", "true")
    assert outcome(committed(repo)) == (1, 1, ["path_forbidden:secret/key"])


def test_a_graft_does_not_move_the_merge_base(repo):
    repo.begin(POLICY)
    head = repo.commit({"secret/key": "new\n"})
    tip = repo.on_main({"other": "new\n"})
    repo.write({".git/info/grafts": f"{tip} {head}\n"})
    assert outcome(committed(repo)) == (1, 1, ["path_forbidden:secret/key"])
