"""Plays Claude Code: runs the hook commands found in the repository's settings around each tool."""

import itertools
import json
import re

PRESETS = "'@read-only', '@edit', '@git-commit', '@git-push'"
TASK = f"""\
goal: Speed up the cart
allowed_paths: [app]
forbidden_paths: ['*.pem']
allowed_commands: ['sh *', {PRESETS}]
rollback_plan: Revert it.
"""
TASK_FILE = ".scopegate/tasks/T.yml"
_calls = itertools.count()


def begin_task(repo, task=TASK, policy="forbidden_paths: [vault]\n", start=True):
    repo.scopegate("hooks", "install", "claude")
    repo.begin(policy, {"app/cart.py": "a = 1\n", "vault/key": "k\n", "docs/a.md": "a\n"})
    if task:
        repo.write({TASK_FILE: task})
    if task and start:
        done = repo.scopegate("start", "T")
        assert done.returncode == 0, done.stderr
    return Agent(repo)


def live_logs(repo):
    return sorted(repo.path.glob(".git/scopegate/*/logs/*.jsonl"))


def state_of(repo):
    status = json.loads(repo.scopegate("status", "--format", "json").stdout)
    return status["task"], status["state"]


class Agent:
    def __init__(self, repo, session="session"):
        self.repo = repo
        self.session = session
        self.cwd = repo.path
        self.told = ""  # after its last call
        self.hooks = json.loads((repo.path / ".claude/settings.json").read_text())["hooks"]

    def send(self, event, prefix="", env=None, **fields):
        [entry] = self.hooks[event]
        assert re.fullmatch(entry.get("matcher", ""), fields.get("tool_name", ""))
        payload = {"session_id": self.session, "cwd": str(self.cwd), "hook_event_name": event}
        command = prefix + entry["hooks"][0]["command"]
        return self.repo.run("bash", "-c", command, stdin=json.dumps(payload | fields), env=env)

    def reply(self, event, **fields):
        done = self.send(event, **fields)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout or "{}")

    def refusal(self, tool, given, **fields):
        """The reason, or "" where the hook has no opinion."""
        fields.setdefault("tool_use_id", f"call-{next(_calls)}")
        reply = self.reply("PreToolUse", tool_name=tool, tool_input=given, **fields)
        return reply["hookSpecificOutput"]["permissionDecisionReason"] if reply else ""

    def asks(self, command, **fields):
        return self.refusal("Bash", {"command": command}, **fields)

    def asks_to_write(self, path, **fields):
        return self.refusal("Write", {"file_path": str(self.repo.path / path)}, **fields)

    def write(self, path, text):
        refusal = self.asks_to_write(path)
        if not refusal:
            self.repo.write({path: text})
            self._after("PostToolUse", "Write", {"file_path": str(self.repo.path / path)})
        return refusal

    def bash(self, command):
        call = {"tool_use_id": f"call-{next(_calls)}"}
        if refusal := self.asks(command, **call):
            return refusal
        status, given = (
            self.repo.run("bash", "-c", command, cwd=self.cwd).returncode,
            {"command": command},
        )
        if status:
            self._after("PostToolUseFailure", "Bash", given, error=f"Exit code {status}\n", **call)
        else:
            self._after("PostToolUse", "Bash", given, tool_response={"interrupted": False}, **call)
        return ""

    def begin(self, command):
        """The first hook of a call that takes a while. The test does what happens meanwhile."""
        call = {"command": command, "tool_use_id": f"call-{next(_calls)}"}
        assert not self.asks(**call)
        return call

    def finish(self, call):
        fields = {"tool_use_id": call["tool_use_id"], "tool_response": {"interrupted": False}}
        self._after("PostToolUse", "Bash", {"command": call["command"]}, **fields)

    def _after(self, event, tool, given, **fields):
        reply = self.reply(event, tool_name=tool, tool_input=given, **fields)
        self.told = reply["hookSpecificOutput"]["additionalContext"] if reply else ""

    def stop(self, **fields):
        return self.reply("Stop", **fields).get("reason", "")
