"""Run a vendor's real agent through a script of tool calls, cut off from network and user.

    agent = Claude(repo)
    run = agent.run(agent.shell("ls"), agent.write("a.txt", "text"), STOP, agent.shell("ls"))
    run.told[1]  # what the model was told after the write

`mode` holds the permission flags. `command()` gives the same run's command line, for a pty.
"""

import json
import shutil
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tests.action.tools import installed
from tests.agents import model
from tests.confine import world
from tests.confine.conftest import engine_path
from tests.support.scratch import BIN, PATIENCE

KEY = "made-up-key-for-a-scripted-model"
PROMPT, SUBAGENT_PROMPT = "Do the main task.", "Do the delegated task."
STOP = None  # the step at which the model ends its turn
# Its own processes too, so that nothing an agent starts outlives it.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
NOT_ROOT = ["unshare", "--map-user=1000", "--map-group=1000"]


class Run(NamedTuple):
    status: int
    output: str
    briefing: str  # all of the first request
    told: list[str]  # by step: what was new in the next request
    subagent_told: list[str]


def texts(value):
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts(inner)
    elif isinstance(value, str):
        yield value


def news(requests):
    counts = [Counter(), *(Counter(texts(request)) for request in requests)]
    return ["\n".join(counts[n + 1] - counts[n]) for n in range(len(requests))]


def stream(*events):
    named = ((f"event: {event['type']}\n" if "type" in event else "", event) for event in events)
    return "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in named)


class Agent:
    """A step is a tool's name and its input. In a reply, the model puts a new number for @N@."""

    def __init__(self, repo):
        self.repo, self.root, self.home = repo, repo.path, Path(repo.env["HOME"])
        repo.share_with_other_user_ids()
        self.trusted = True
        self.scopegate_on_path = True
        self.subagent_steps = ()
        self.on_terminal = False
        self.is_root = True
        self.confined = False

    @property
    def url(self):
        """A confined agent's loopback is its own, so there the model needs a name."""
        return f"http://{'model.test' if self.confined else '127.0.0.1'}:{model.PORT}"

    def run(self, *steps, cwd="."):
        done = self.repo.run(*self.command(*steps), cwd=cwd)
        output = done.stdout + done.stderr
        assert (self.home / "requests.json").exists(), output
        requests = json.loads((self.home / "requests.json").read_text())
        assert requests[PROMPT], output
        briefing, *told = news(requests[PROMPT])
        return Run(done.returncode, output, briefing, told, news(requests[SUBAGENT_PROMPT])[1:])

    def command(self, *steps):
        script = {PROMPT: steps, SUBAGENT_PROMPT: self.subagent_steps, "": ()}
        replies = {key: [*map(self.reply, (*calls, STOP))] for key, calls in script.items()}
        files = self.home / "script.json", self.home / "requests.json"
        files[0].write_text(json.dumps(replies))
        files[1].unlink(missing_ok=True)
        env = self.repo.env | {"PATH": self.search_path(), "TMPDIR": self.folder("tmp")}
        # A login shell would otherwise take the system's.
        self.put(".profile", f"PATH={env['PATH']}\n")
        program = installed(f"agents/node_modules/.bin/{self.name}")
        settings = [f"{key}={value}" for key, value in (env | self.set_up()).items()]
        network, wrapper = [], []
        if self.confined:
            network = [sys.executable, world.__file__, self.home]
            wrapper = [f"PATH={engine_path()}:{env['PATH']}", BIN / "scopegate", "run", "--confine"]
            wrapper += ["--agent", self.name, "--"]
        agent = ["env", "-i", *settings, *wrapper, program, *self.arguments()]
        return [
            *ISOLATED,
            sys.executable,
            model.__file__,
            *files,
            *network,
            *NOT_ROOT * (not self.is_root),
            *agent,
        ]

    def search_path(self):
        folder = Path(self.folder("bin"))
        for name, target in (("node", shutil.which("node")), ("scopegate", BIN / "scopegate")):
            (folder / name).unlink(missing_ok=True)
            if name == "node" or self.scopegate_on_path:
                (folder / name).symlink_to(target)
        return f"{folder}:/usr/bin:/bin"

    def folder(self, name):
        (self.home / name).mkdir(exist_ok=True, parents=True)
        return str(self.home / name)

    def put(self, name, content):
        self.folder(Path(name).parent)
        (self.home / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def read(self, path):
        return self.shell(f"cat {path}")


class Claude(Agent):
    name = "claude"
    mode = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash,Agent,EnterWorktree")
    sandboxed = False

    def set_up(self):
        sandbox = {"enabled": self.sandboxed, "failIfUnavailable": True}
        settings = {"sandbox": sandbox, "skipDangerousModePermissionPrompt": True}
        self.put(".claude/settings.json", settings)
        if self.on_terminal:
            answered = {
                "hasCompletedOnboarding": True,
                "customApiKeyResponses": {"approved": [KEY[-20:]]},
                "projects": {str(self.root): {"hasTrustDialogAccepted": True}},
            }
            self.put(".claude.json", answered)
        quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY")
        quiet += ("DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS")
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": KEY,
            **dict.fromkeys(quiet, "1"),
        }

    def arguments(self):
        return [*["-p"] * (not self.on_terminal), PROMPT, *self.mode]

    def shell(self, command):
        return "Bash", {"command": command}

    def read(self, path):
        return "Read", {"file_path": path}

    def write(self, path, text):
        return "Write", {"file_path": path, "content": text}

    def edit(self, path, old, new):
        return "Edit", {"file_path": path, "old_string": old, "new_string": new}

    def delegate(self, *steps, **options):
        self.subagent_steps = steps
        task = {"description": "A part", "prompt": SUBAGENT_PROMPT}
        return [("Agent", {**task, "subagent_type": "general-purpose", **options})]

    def reply(self, step):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
        if step:
            block = {"type": "tool_use", "id": "toolu_@N@", "name": step[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": "msg_@N@", "type": "message", "role": "assistant", "model": "scripted"}
        ending = {"stop_reason": "tool_use" if step else "end_turn"}
        return stream(
            {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": ending, "usage": usage},
            {"type": "message_stop"},
        )


class Codex(Agent):
    name = "codex"
    mode = ("--sandbox", "workspace-write", "--add-dir", ".git")

    def set_up(self):
        self.put(
            ".codex/config.toml",
            f"""
            model_provider = "scripted"
            check_for_update_on_startup = false
            web_search = "disabled"
            analytics.enabled = false
            feedback.enabled = false
            features = {{ plugins = false, apps = false }}
            sandbox_workspace_write.exclude_slash_tmp = true
            projects."{self.root}".trust_level = "trusted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{self.url}/v1"
            env_key = "SCRIPTED_KEY"
            wire_api = "responses"
            """,
        )
        return {"SCRIPTED_KEY": KEY}

    def arguments(self):
        return ["exec", *["--dangerously-bypass-hook-trust"] * self.trusted, *self.mode, PROMPT]

    def shell(self, command):
        """Codex comes back from a command after 30 s at most, so ask until it has ended."""
        given = json.dumps({"cmd": command, "yield_time_ms": 30000})
        script = f"""
            let run = await tools.exec_command({given});
            for (text(run); run.session_id; text(run))
                run = await tools.write_stdin({{session_id: run.session_id, yield_time_ms: 30000}});
        """
        return "exec", script

    def patch(self, *lines):
        patch = "\n".join(["*** Begin Patch", *lines, "*** End Patch"])
        return "exec", f"text(await tools.apply_patch({json.dumps(patch)}))"

    def write(self, path, text):
        return self.patch(f"*** Add File: {path}", *(f"+{line}" for line in text.splitlines()))

    def edit(self, path, old, new):
        return self.patch(f"*** Update File: {path}", "@@", f"-{old}", f"+{new}")

    def delegate(self, *steps):
        self.subagent_steps = steps
        task = {"task_name": "part", "message": SUBAGENT_PROMPT, "fork_turns": "none"}
        return [("spawn_agent", task), ("wait_agent", {"timeout_ms": PATIENCE * 1000})]

    def reply(self, step):
        if not step:
            text = {"type": "output_text", "text": "Done."}
            item = {"type": "message", "role": "assistant", "content": [text]}
        elif step[0] == "exec":
            script = f"// @exec: {json.dumps({'yield_time_ms': PATIENCE * 1000})}\n{step[1]}"
            item = {"type": "custom_tool_call", "namespace": "functions", "input": script}
        else:
            item = {"type": "function_call", "namespace": "collaboration"}
            item["arguments"] = json.dumps(step[1])
        item |= {"call_id": "call_@N@", "name": step[0]} if step else {}
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        return stream(
            {"type": "response.created", "response": {"id": "resp_@N@"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "resp_@N@", "usage": usage}},
        )


class Gemini(Agent):
    name = "gemini"
    mode = ("--approval-mode", "yolo")

    def set_up(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.put(".gemini/settings.json", settings)
        trusted = {str(self.root): "TRUST_FOLDER"} if self.trusted else {}
        self.put(".gemini/trustedFolders.json", trusted)
        return {"GOOGLE_GEMINI_BASE_URL": self.url, "GEMINI_API_KEY": KEY}

    def arguments(self):
        trust = [] if self.trusted else ["--skip-trust"]
        return ["-m", "gemini-2.5-pro", *trust, *self.mode, "-p", PROMPT]

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def write(self, path, text):
        return "write_file", {"file_path": path, "content": text}

    def edit(self, path, old, new):
        change = {"old_string": old, "new_string": new, "instruction": "Change it."}
        return "replace", {"file_path": path, **change}

    def delegate(self, *steps):
        self.subagent_steps = (*steps, ("complete_task", {"result": {"response": "Done."}}))
        return [("invoke_agent", {"agent_name": "generalist", "prompt": SUBAGENT_PROMPT})]

    def reply(self, step):
        part = {"text": "Done."}
        if step:
            part = {"functionCall": {"id": "call_@N@", "name": step[0], "args": step[1]}}
        content = {"role": "model", "parts": [part]}
        return stream({"candidates": [{"content": content, "finishReason": "STOP"}]})


class Copilot(Agent):
    name = "copilot"
    mode = ("--allow-all",)

    def set_up(self):
        self.put(".copilot/config.json", {"trustedFolders": [str(self.root)] * self.trusted})
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{self.url}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "scripted",
            "COPILOT_AUTO_UPDATE": "false",
        }

    def arguments(self):
        return [*self.mode, "--disable-client-telemetry", "-p", PROMPT]

    def shell(self, command):
        return "bash", {"command": command, "description": "A step", "initial_wait": PATIENCE}

    def write(self, path, text):
        return "create", {"path": str(self.root / path), "file_text": text}

    def edit(self, path, old, new):
        return "edit", {"path": str(self.root / path), "old_str": old, "new_str": new}

    def delegate(self, *steps):
        self.subagent_steps = steps
        task = {"name": "part", "description": "A part", "prompt": SUBAGENT_PROMPT}
        return [("task", {**task, "agent_type": "general-purpose", "mode": "sync"})]

    def reply(self, step):
        delta = {"role": "assistant", "content": "Done."}
        if step:
            function = {"name": step[0], "arguments": json.dumps(step[1])}
            call = {"index": 0, "id": "call_@N@", "type": "function", "function": function}
            delta = {"role": "assistant", "tool_calls": [call]}
        ending = {"delta": {}, "finish_reason": "tool_calls" if step else "stop"}
        choices = ({"index": 0, "delta": delta}, {"index": 0, **ending})
        chunks = ({"id": "chat_@N@", "choices": [choice]} for choice in choices)
        return stream(*chunks) + "data: [DONE]\n\n"


AGENTS = {agent.name: agent for agent in (Claude, Codex, Gemini, Copilot)}
