"""Third-party programs and data, which `.ci/install-tools` provides."""

import json
import subprocess

from tests.support.scratch import PROJECT


def installed(relative_path):
    path = PROJECT / ".tools" / relative_path
    assert path.exists(), f"{path} is missing: run .ci/install-tools"
    return path


def octokit_file(relative_path):
    return installed(f"npm/node_modules/@octokit/{relative_path}")


def example_payloads(event_name):
    index = json.loads(octokit_file("webhooks-examples/api.github.com/index.json").read_text())
    return next(entry["examples"] for entry in index if entry["name"] == event_name)


def run_tool(relative_path, *arguments, stdin=""):
    command = [installed(relative_path), *arguments]
    return subprocess.run(command, cwd=PROJECT, input=stdin, capture_output=True, text=True)
