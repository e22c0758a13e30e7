"""One step of a job, as GitHub's runner would start it: `entrypoint.py` in an empty workspace."""

import base64
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import yaml

from tests.support.scratch import PROJECT, clean_env

ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
ENTRYPOINT = (sys.executable, "-I", str(PROJECT / "entrypoint.py"))


class Run(NamedTuple):
    exit_code: int
    log: str
    outputs: dict
    summary: str
    workspace: Path

    @property
    def reasons(self):
        return json.loads(self.outputs["reasons"])

    @property
    def workflow_commands(self):
        """The lines that the runner would obey."""
        lines = re.split(r"[\r\n]", self.log)
        return [line for line in lines if line.lstrip().startswith("::") or "##[" in line]


class Job(NamedTuple):
    github: object
    folder: Path  # holds the workspace, the home directory, the event and the runner's files
    env: dict  # what the runner sets

    def run(self, argv=ENTRYPOINT):
        env = clean_env(self.folder / "home") | {"TMPDIR": str(self.folder / "tmp")} | self.env
        return self.launch(argv, env)

    def launch(self, argv, env):
        """Every run is held to the promises that no test should have to repeat."""
        done = subprocess.run(
            argv,
            cwd=self.folder / "workspace",
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=120,
        )
        log = done.stdout.decode()
        outputs, summary = ((self.folder / name).read_text() for name in ("output", "summary"))
        assert "Traceback" not in log, log
        assert len(summary.encode()) <= 1 << 20
        assert len(outputs.encode("utf-16")) <= 1_000_000
        assert not list((self.folder / "tmp").iterdir())
        posted = [call.body.decode() for call in self.github.api_calls]
        written = [p.read_text() for p in (self.folder / "workspace").rglob("*") if p.is_file()]
        everything = "".join([log, outputs, summary, *posted, *written])
        token = self.github.token
        assert token not in everything
        assert base64.b64encode(f"x-access-token:{token}".encode()).decode() not in everything
        pairs = dict(line.split("=", 1) for line in outputs.splitlines())
        return Run(done.returncode, log, pairs, summary, self.folder / "workspace")


def prepare_job(github, event_name, payload, inputs=None, env=None):
    folder = Path(tempfile.mkdtemp(prefix="job-", dir=github.repo.path.parent))
    for name in ("workspace", "home", "tmp"):
        (folder / name).mkdir()
    for name, text in (("event.json", json.dumps(payload)), ("output", ""), ("summary", "")):
        (folder / name).write_text(text)
    defaults = {name: spec["default"] for name, spec in ACTION["inputs"].items()}
    given = defaults | {"token": github.token} | (inputs or {})
    assert given.keys() == defaults.keys(), "action.yml does not declare one of these inputs"
    workflow = f"{github.repository}/.github/workflows/scopegate.yml"
    variables = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_EVENT_NAME": event_name,
        "GITHUB_EVENT_PATH": str(folder / "event.json"),
        "GITHUB_OUTPUT": str(folder / "output"),
        "GITHUB_STEP_SUMMARY": str(folder / "summary"),
        "GITHUB_REPOSITORY": github.repository,
        "GITHUB_WORKFLOW_REF": f"{workflow}@refs/heads/{github.default_branch}",
        "GITHUB_SERVER_URL": github.url,
        "GITHUB_API_URL": github.url + github.api_path,
        "GITHUB_GRAPHQL_URL": f"{github.url}{github.api_path.removesuffix('/v3')}/graphql",
        "SCOPEGATE_TIMEOUT": "3",  # so that pauses between retries are short
        **{f"INPUT_{name.upper()}": value for name, value in given.items()},
    }
    return Job(github, folder, variables | (env or {}))
