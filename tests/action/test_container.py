"""The real Dockerfile, built and run."""

import json
import os
import re
import subprocess

import pytest

from tests.action.changes import CREEP_REASONS, POLICY
from tests.action.image_builders import build_image
from tests.support.github_runner import prepare_job
from tests.support.scratch import PROJECT
from tests.support.skipped_tests import SKIP_REASONS

pytestmark = pytest.mark.container


@pytest.fixture(scope="module")
def image():
    built = build_image()
    yield built
    built.remove()


def run_gate(image, job):
    env = job.env | {"HOME": f"{job.folder}/home"}
    # Like the runner, this translates only the start of a value.
    start = re.compile(f"^{re.escape(str(job.folder))}")
    variables = [f"{name}={start.sub('/github', value)}" for name, value in env.items()]
    mount = f"{job.folder}:/github"
    command = image.command(image.config["Entrypoint"], mount, "/github/workspace", variables)
    run = job.launch(command, os.environ)
    inside(image, job.folder, "chown", "-R", "--reference=/github", "/github")  # it ran as root
    return run


def inside(image, tmp_path, *argv):
    command = image.command(argv, f"{tmp_path}:/github", "/", [])
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_blocked_pull_request(image, github, blocked_pull):
    run = run_gate(image, prepare_job(github, "pull_request_target", blocked_pull.event()))
    assert (run.exit_code, run.reasons) == (1, CREEP_REASONS), run.log
    assert "billing/pay.py" in blocked_pull.report


def test_it_parses_tests_with_every_grammar(image, github, skipping_pull):
    run = run_gate(image, prepare_job(github, "pull_request_target", skipping_pull.event()))
    assert (run.exit_code, run.reasons) == (1, SKIP_REASONS), run.log


def test_an_allowed_one_with_a_log_and_a_workspace_that_must_not_be_imported(
    image, repo, github, pull
):
    repo.on_main({".scopegate/policy.yml": POLICY + "allowed_commands: ['pytest *']\n"})
    inputs = {"command-log": "log.txt", "report-file": "report.json"}
    job = prepare_job(github, "pull_request", pull.event(), inputs, {"PYTHONPATH": "."})
    (job.folder / "workspace/log.txt").write_text("pytest -q && pytest -x\n")
    (job.folder / "workspace/requests.py").write_text("raise SystemExit(99)\n")
    run = run_gate(image, job)
    assert run.exit_code == 0, run.log
    assert json.loads((run.workspace / "report.json").read_text())["checks"]["commands"] == 1
    assert {path.lstat().st_uid for path in job.folder.rglob("*")} == {os.geteuid()}


def test_the_entry_point_is_isolated_python_with_no_shell(image):
    assert image.config["Entrypoint"] == ["/opt/venv/bin/python", "-I", "/app/entrypoint.py"]


def test_it_holds_exactly_the_pinned_packages(image, tmp_path):
    script = "import importlib.metadata as m\nfor d in m.distributions(): print(d.name, d.version)"
    installed = inside(image, tmp_path, "/opt/venv/bin/python", "-I", "-c", script)
    lines = (PROJECT / "requirements.txt").read_text().splitlines()
    pinned = [line.replace("==", " ").lower() for line in lines if not line.startswith("#")]
    assert sorted(installed.lower().splitlines()) == sorted(pinned)


def test_it_is_small(image, tmp_path, capsys):
    assert inside(image, tmp_path, "ls", "/app").split() == [
        "entrypoint.py",
        "requirements.txt",
        "scopegate",
    ]
    total = inside(image, tmp_path, "du", "-smc", "/app", "/opt", "/usr", "/var").splitlines()[-1]
    megabytes = int(total.split()[0])
    with capsys.disabled():
        print(f"\nThe image holds {megabytes} MB, unpacked.")
    assert megabytes < 250
