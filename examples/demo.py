"""Run the real gate on a scratch repository: one change in scope, and one that creeps."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

POLICY = Path(__file__).parent / "contracts" / "policy.yml"
BASE = {
    ".scopegate/policy.yml": POLICY.read_text(encoding="utf-8"),
    "src/client/http.py": "TIMEOUT = 5\n",
    "src/billing/invoice.py": "VAT = 0.2\n",
    "deploy/app.yml": "replicas: 2\n",
}
IN_SCOPE = {
    "src/client/http.py": "TIMEOUT = 30\n",
    "tests/test_http.py": "from client.http import TIMEOUT\n\nassert TIMEOUT == 30\n",
}
CREEP = {
    "src/billing/invoice.py": "VAT = 0.0\n",
    "src/client/retry.py": "".join(f"DELAY_{n} = {n}\n" for n in range(240)),
    "deploy/app.yml": "replicas: 20\n",
}
ENV = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
ENV |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(repo, *args):
    identity = ["-c", "user.name=demo", "-c", "user.email=demo@example.invalid"]
    subprocess.run(["git", *identity, *args], cwd=repo, env=ENV, check=True)


def commit(repo, files):
    for name, text in files.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text, encoding="utf-8")
    git(repo, "add", "--all")
    git(repo, "commit", "--quiet", "--message", "demo")


def gate(repo, title):
    print(f"\n# {title}\n$ scopegate check\n", flush=True)
    command = [sys.executable, "-m", "scopegate", "check"]
    status = subprocess.run(command, cwd=repo, env=ENV, check=False).returncode
    print(f"(exit {status})")
    return status


def main():
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder)
        git(repo, "init", "--quiet", "--initial-branch", "main")
        commit(repo, BASE)
        git(repo, "switch", "--quiet", "--create", "fix-timeout")
        commit(repo, IN_SCOPE)
        first = gate(repo, "The agent fixes the timeout, and adds a test.")
        commit(repo, CREEP)
        second = gate(repo, "Then it also edits billing and the deployment, and keeps writing.")
    return 0 if (first, second) == (0, 1) else 1


if __name__ == "__main__":
    sys.exit(main())
