import pytest

from scopegate.core.change import Change
from scopegate.inputs.manifests import new_dependencies
from tests.support.scratch import log_text

UNKNOWN = ()
POETRY = '[tool.poetry.group.dev.dependencies]\npython = "3"\nA_b = "1"\n'
GO = "module m\n\ngo 1.22\n\nrequire (\n\ta.test/x v1.0.0 // indirect\n)\n"


@pytest.mark.parametrize(
    ("path", "old", "new", "added"),
    [
        (
            "web/package.json",
            '{"dependencies": {"a": "1"}}',
            '{"devDependencies": {"a": "2"}}',
            None,
        ),
        ("package.json", "{}", '\ufeff{"peerDependencies": {"@s/b": "1"}}', ("@s/b",)),
        (
            "package.json",
            '{"dependencies": {"a": "1"}}',
            '{"dependencies": {"a": "npm:b@1"}}',
            ("a (npm:b)",),
        ),
        ("package.json", "{}", '{"dependencies": [', UNKNOWN),
        ("package.json", "{}", "[]", UNKNOWN),
        (
            "requirements.txt",
            "A_b==1 \\\n  --hash=sha256:1\n",
            "# note\r\na-b[x]>=2 ; os_name=='nt'\r\n",
            None,
        ),
        ("requirements-dev.txt", "a\n", "a\nb  # new\n", ("b",)),
        (
            "requirements/ci.txt",
            "a\n",
            "a\n-e git+https://x.test/b@v1\n",
            ("-e git+https://x.test/b",),
        ),
        (
            "pyproject.toml",
            '[project]\ndependencies = ["a>1"]',
            '[project]\ndependencies = ["a>2"]',
            None,
        ),
        (
            "pyproject.toml",
            "",
            '[project.optional-dependencies]\nx = ["b"]\n[dependency-groups]\ny = ["c"]',
            ("b", "c"),
        ),
        ("pyproject.toml", "", '[build-system]\nrequires = ["b"]', ("b",)),
        ("pyproject.toml", POETRY, POETRY + 'c = {version = "1"}', ("c",)),
        ("pyproject.toml", "", "[project", UNKNOWN),
        ("Cargo.toml", '[dependencies]\na = "1"', '[dependencies]\na = {version = "2"}', None),
        (
            "Cargo.toml",
            '[dependencies]\na = "1"',
            '[target.x.dev-dependencies]\na = {package = "b"}',
            ("b",),
        ),
        ("go.mod", GO, GO.replace("x v1.0.0", "x/v2 v2.0.0"), None),
        ("go.mod", GO, GO + "require b.test/y v0.1.0\n", ("b.test/y",)),
        ("go.mod", GO, GO + "require (\n", UNKNOWN),
        ("requirements-dev.txt", "", "-r requirements.txt", None),
        ("package.json", "{}", '{"overrides": {"a": "2", "b": {"c": "npm:z@1"}}}', ("c (npm:z)",)),
        ("pyproject.toml", "", '[tool.uv.sources]\na = {git = "u"}', ("a (u)",)),
        ("Cargo.toml", "", '[patch.crates-io]\na = {git = "u"}', ("a (u)",)),
        ("Gemfile", "a", "b", UNKNOWN),
        ("notes.txt", "a", "b", None),
    ],
)
def test_new_dependencies(path, old, new, added):
    change = Change(path, None, 1, 1, "100644", "100644", old, new)
    assert new_dependencies([change], lambda text, _: text.encode()).get(path) == added


@pytest.mark.parametrize(
    ("trigger", "script"),
    [
        ("file_deletion", "rm kept"),
        ("binary_file", r"printf '\xff\0' > logo"),
        ("executable_bit", "chmod +x kept"),
        ("symlink", "ln -s kept link"),
        ("submodule", "git init -q lib && git -C lib commit -q --allow-empty -m x"),
        ("new_dependency", "echo '{' > package.json"),
    ],
)
def test_each_built_in_trigger_fires_alone(repo, trigger, script):
    triggers = "file_deletion, binary_file, executable_bit, symlink, submodule, any new dependency"
    repo.begin(f"approvals_required: [{triggers}]", {"kept": "a\n", "moved": "b\n"})
    repo.git("mv", "moved", "here")
    assert repo.check()["reasons"] == []
    repo.run("bash", "-c", script)
    report = repo.check()
    assert report["reasons"] == [f"approval_required:{trigger}"]
    assert repo.check("--approved", report["approvals_needed"][0]["digest"])["reasons"] == []


def test_named_triggers_and_free_text(repo):
    repo.begin(
        "approvals_required:\n- {name: schema, paths: ['*.sql']}\n"
        "- {name: deploy, commands: ['kubectl *']}\n- 通知值班人员\n"
    )
    repo.write(
        {"db/1.SQL": "", ".scopegate/logs/a.jsonl": log_text("ls && /usr/bin/kubectl apply")}
    )
    report = repo.check()
    assert report["reasons"] == ["approval_required:deploy", "approval_required:schema"]
    assert report["warnings"] == ["approval_unverifiable:通知值班人员"]
