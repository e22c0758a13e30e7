import pytest

from tests.support.scratch import log_text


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
