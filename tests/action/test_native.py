"""The composite twin, run by `act` with no Docker."""

import json
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from tests.action.changes import CREEP_REASONS, POLICY
from tests.action.distribution import offline_pip, publish
from tests.action.tools import installed
from tests.support.github_runner import ACTION
from tests.support.scratch import PROJECT, Scratch
from tests.support.skipped_tests import SKIP_REASONS

NATIVE = yaml.safe_load((PROJECT / "native/action.yml").read_text())
HOSTILE_PROGRAM = '#!/bin/sh\ntouch "$RESULTS/ran"\nexit 99\n'
HOSTILE_MODULE = "import os\nopen(os.environ['RESULTS'] + '/ran', 'w')\nos._exit(99)\n"


def test_it_has_the_container_actions_inputs_and_outputs():
    assert NATIVE["inputs"] == ACTION["inputs"]
    assert NATIVE["outputs"] == {
        name: spec | {"value": f"${{{{ steps.gate.outputs.{name} }}}}"}
        for name, spec in ACTION["outputs"].items()
    }


def test_every_input_reaches_the_entry_point_and_none_reaches_pip():
    install, gate = NATIVE["runs"]["steps"]
    assert "env" not in install
    for name in ACTION["inputs"]:
        assert gate["env"][f"INPUT_{name.upper().replace('-', '_')}"] == f"${{{{ inputs.{name} }}}}"


def run_job(tmp_path, github, pull, inputs=None, before="true", env=None):
    """Returns act's result, and the folder with the outputs that a later step saw."""
    results = tmp_path / "results"
    results.mkdir()
    steps = [
        {"run": before},
        {
            "id": "scopegate",
            "uses": "acme/scopegate/native@v1",
            "with": {"token": "${{ secrets.TOKEN }}", **(inputs or {})},
            "env": env or {},
        },
        {
            "if": "always()",
            "run": 'echo "$OUTPUTS" >"$RESULTS/outputs.json"; cp -r . "$RESULTS/workspace"',
            "env": {"OUTPUTS": "${{ toJSON(steps.scopegate.outputs) }}"},
        },
    ]
    job = {"runs-on": "ubuntu-latest", "steps": steps}
    workflow = {"on": "pull_request_target", "jobs": {"scopegate": job}}
    runner = Scratch.create(tmp_path, name="runner")
    runner.commit({"gate.yml": json.dumps(workflow), "event.json": json.dumps(pull.event())})
    variables = offline_pip() | {
        "RESULTS": results,
        "GITHUB_REPOSITORY": github.repository,
        "GITHUB_SERVER_URL": github.url,
        "GITHUB_API_URL": github.url,
        "GITHUB_GRAPHQL_URL": f"{github.url}/graphql",
    }
    done = runner.run(
        installed("conda/bin/act"),
        "pull_request_target",
        "--workflows=gate.yml",
        "--eventpath=event.json",
        "--platform=ubuntu-latest=-self-hosted",
        f"--local-repository=acme/scopegate@v1={publish(tmp_path).path}",
        "--container-daemon-socket=-",
        "--no-cache-server",
        "--artifact-server-addr=127.0.0.1",
        "--action-offline-mode",
        f"--secret=TOKEN={github.token}",
        "--secret=GITHUB_TOKEN=unused",  # or act would ask `gh` for one
        *(f"--env={name}={value}" for name, value in variables.items()),
        env={"ACT_DISABLE_VERSION_CHECK": "1"},
    )
    assert (results / "outputs.json").exists(), done.stdout + done.stderr
    return done, results


def outputs(results):
    return json.loads((results / "outputs.json").read_text())


@pytest.mark.tools
def test_a_blocked_pull_request_fails_the_job(tmp_path, github, blocked_pull):
    done, results = run_job(tmp_path, github, blocked_pull)
    assert done.returncode == 1
    seen = outputs(results)
    assert (seen["allowed"], seen["state"]) == ("false", "blocked"), done.stdout
    assert json.loads(seen["reasons"]) == CREEP_REASONS
    assert "billing/pay.py" in blocked_pull.report
    assert not list((results / "workspace").iterdir())


@pytest.mark.tools
def test_it_parses_tests_with_every_grammar(tmp_path, github, skipping_pull):
    done, results = run_job(tmp_path, github, skipping_pull)
    assert json.loads(outputs(results)["reasons"]) == SKIP_REASONS, done.stdout


@pytest.mark.tools
def test_an_allowed_one_in_a_workspace_that_must_not_be_used(tmp_path, repo, github, pull):
    repo.on_main({".scopegate/policy.yml": POLICY + "allowed_commands: ['pytest *']\n"})
    planted = Scratch.create(tmp_path, name="planted")
    planted.write({f"bin/{name}": HOSTILE_PROGRAM for name in ("python3", "python", "git")})
    modules = ("venv", "ensurepip", "pip", "requests", "sitecustomize")
    planted.write({f"{name}.py": HOSTILE_MODULE for name in modules})
    planted.write({"pip.conf": "[install]\nrequire-hashes = true\n", "log.txt": "pytest -q\n"})
    before = f"""
        cp -r '{planted.path}'/* . && chmod +x bin/*
        echo "$PWD/bin" >>"$GITHUB_PATH"
        printf '%s\\n' "PYTHONPATH=$PWD" "PIP_CONFIG_FILE=$PWD/pip.conf" >>"$GITHUB_ENV"
    """
    inputs = {"command-log": "log.txt", "report-file": "report.json"}
    done, results = run_job(tmp_path, github, pull, inputs, before, {"PIP_TARGET": "elsewhere"})
    assert done.returncode == 0, done.stdout
    assert outputs(results) == {"allowed": "true", "state": "allowed", "reasons": "[]"}
    assert json.loads((results / "workspace/report.json").read_text())["checks"]["commands"] == 1
    assert not (results / "ran").exists()


@pytest.fixture
def install(repo, tmp_path):
    """The first step alone, on a runner whose only Python on PATH is too old."""
    tools = tmp_path / "bin"
    tools.mkdir()
    (tools / "mktemp").symlink_to(shutil.which("mktemp"))
    (tools / "python3").symlink_to(shutil.which("false"))
    env = {
        "PATH": str(tools),
        "GITHUB_ACTION_PATH": str(PROJECT / "native"),
        "GITHUB_OUTPUT": str(tmp_path / "output"),
        "GITHUB_WORKSPACE": str(repo.path),
        "RUNNER_TEMP": str(tmp_path),
        "RUNNER_TOOL_CACHE": str(tmp_path / "cache"),
    }
    script = NATIVE["runs"]["steps"][0]["run"]
    return lambda **more: repo.run(shutil.which("bash"), "-c", script, env=env | more)


@pytest.fixture
def cached_python(tmp_path):
    folder = tmp_path / "cache/Python/3.11.0/x64/bin"
    folder.mkdir(parents=True)
    (folder / "python3").symlink_to(Path(sys.executable).resolve())


def test_with_no_python_it_says_what_to_add(install):
    done = install()
    assert done.returncode == 2
    assert done.stdout.startswith("::error") and "actions/setup-python" in done.stdout


@pytest.mark.tools
def test_it_falls_back_on_the_tool_cache(install, cached_python, repo, tmp_path):
    done = install(**offline_pip())
    assert done.returncode == 0, done.stdout + done.stderr
    given = dict(line.split("=", 1) for line in (tmp_path / "output").read_text().splitlines())
    assert repo.run(given["python"], "-I", "-c", "import pathspec").returncode == 0


@pytest.mark.tools
@pytest.mark.parametrize("has_pip", [True, False])
def test_pip_is_installed_only_where_the_runner_has_none(install, repo, tmp_path, has_pip):
    runner = tmp_path / "cache/Python/3.11.0/x64"
    options = [] if has_pip else ["--without-pip"]
    assert repo.run(sys.executable, "-m", "venv", *options, str(runner)).returncode == 0
    done = install(**offline_pip(), PIP_REQUIRE_VIRTUALENV="1", PIP_USER="1")
    assert done.returncode == 0, done.stdout + done.stderr
    [packages] = tmp_path.glob("scopegate.*/venv/lib/*/site-packages")
    assert (packages / "pathspec").is_dir()
    assert (packages / "pip").is_dir() != has_pip
    assert not list(runner.glob("lib/*/site-packages/pathspec"))


@pytest.mark.tools
def test_with_no_packages_it_could_not_check(install, cached_python):
    done = install(PIP_NO_INDEX="1")
    assert done.returncode == 2
    assert "PIP_INDEX_URL" in done.stdout
