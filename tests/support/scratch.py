"""Scratch git repositories, and scopegate as a process inside them."""

import json
import os
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
PATIENCE = 300  # seconds: only a hang takes so long, however slow the machine


def clean_env(home):
    env = {
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
    }
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.invalid"}
    return env


def lines(count, tag="line"):
    return "".join(f"{tag} {number}\n" for number in range(count))


def log_text(*commands, **start):
    """A JSONL log. A command is a line that exited 0, or a pair of line and exit code."""
    at = "2030-05-06T10:00:00Z"
    records = [{"type": "start", "version": 1, "at": at, "run": "run-a", **start}]
    for number, command in enumerate(commands):
        line, code = (command, 0) if isinstance(command, str) else command
        records.append({"type": "command", "at": at, "id": str(number), "command": line})
        records.append({"type": "result", "at": at, "id": str(number), "exit_code": code})
    return "".join(json.dumps(record) + "\n" for record in records)


class Scratch:
    def __init__(self, path, env):
        self.path = path
        self.env = env

    def share_with_other_user_ids(self):
        """git would miss a same-second edit if it wrote the index under another id meanwhile."""
        self.git("config", "core.checkStat", "minimal")

    @classmethod
    def create(cls, parent, *init_flags, name="repo"):
        (parent / "home").mkdir(exist_ok=True)
        (parent / name).mkdir()
        scratch = cls((parent / name).resolve(), clean_env(parent / "home"))
        scratch.git("init", "-q", "-b", "main", *init_flags)
        return scratch

    def run(self, *argv, stdin="", env=None, cwd="."):
        return subprocess.run(
            argv,
            cwd=self.path / cwd,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=PATIENCE,
        )

    def git(self, *args, **options):
        done = self.run("git", *args, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """Text or bytes for each path; None deletes it."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files=None, message="change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def begin(self, policy=None, files=None, branch="work"):
        """Commit the base on `main`, and switch to a new branch."""
        base = self.commit(
            {**({".scopegate/policy.yml": policy} if policy else {}), **(files or {})}
        )
        self.git("switch", "-q", "-c", branch)
        return base

    def on_main(self, files):
        branch = self.git("branch", "--show-current")
        self.git("switch", "-q", "main")
        commit = self.commit(files)
        self.git("switch", "-q", branch)
        return commit

    def clone(self, name, *flags):
        target = self.path.parent / name
        self.git("clone", "-q", *flags, self.path.as_uri(), str(target))
        return Scratch(target, self.env)

    def scopegate(self, *args, **options):
        done = self.run("scopegate", *args, **options)
        assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
        return done

    def check(self, *args, **options):
        """The JSON report, which must agree with the exit code."""
        done = self.scopegate("check", "--format", "json", *args, **options)
        report = json.loads(done.stdout)
        assert report["state"] == ("allowed", "blocked", "error")[done.returncode]
        return report
