"""Each agent's payloads and replies, written from its published format."""

import json

EMAIL = "someone.private@example.invalid"


def patch(*headers):
    return "\n".join(["*** Begin Patch", *(f"*** {header}" for header in headers), "*** End Patch"])


class Dialect:
    """A tool call is a pair of name and input. A tool that the agent lacks is None."""

    no_opinion = ""
    edit = fetch = patch = None

    def __init__(self, root):
        self.root = str(root)

    def arguments(self, payload):
        return [self.name]

    def shell(self, command):
        return "Bash", {"command": command}

    def delete(self, path):
        return self.patch(patch(f"Delete File: {path}")) if self.patch else self.shell(f"rm {path}")

    def move(self, old, new):
        if self.patch:
            return self.patch(patch(f"Update File: {old}", f"Move to: {new}"))
        return self.shell(f"mv {old} {new}")

    def comment(self, body):
        return "mcp__github__add_issue_comment", {"body": body}

    def tool_event(self, name, call, call_id, **more):
        return self.event(name, tool_name=call[0], tool_input=call[1], tool_use_id=call_id, **more)

    def before(self, call, call_id="call-1"):
        return self.tool_event("PreToolUse", call, call_id)

    def start(self):
        return self.event("SessionStart", source="startup")

    def stop(self, forced=False):
        return self.event("Stop", stop_hook_active=forced, last_assistant_message="Done.")

    def denial(self, text):
        decision = {"permissionDecision": "deny", "permissionDecisionReason": text}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}

    def briefing(self, text):
        return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}

    def telling(self, text, event):
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}

    def sending_back(self, text):
        return {"decision": "block", "reason": text}


class Claude(Dialect):
    name = "claude"

    def event(self, name, **fields):
        common = {"session_id": "s1", "transcript_path": "s1.jsonl", "cwd": self.root}
        return {**common, "permission_mode": "default", "hook_event_name": name, **fields}

    def edit(self, path):
        return "Edit", {"file_path": f"{self.root}/{path}", "old_string": "a", "new_string": "b"}

    def fetch(self, url):
        return "WebFetch", {"url": url, "prompt": "Does it link to https://only.named.invalid?"}

    def after(self, call, code=0, call_id="call-1", **response):
        if code:
            return self.tool_event("PostToolUseFailure", call, call_id, error=f"Exit code {code}")
        response = {"stdout": "", "stderr": "", "interrupted": False, **response}
        return self.tool_event("PostToolUse", call, call_id, tool_response=response)


class Codex(Dialect):
    name = "codex"

    def event(self, name, **fields):
        common = {"session_id": "s1", "transcript_path": None, "cwd": self.root, "model": "m"}
        common |= {} if name == "SessionStart" else {"turn_id": "t1"}
        return {**common, "permission_mode": "default", "hook_event_name": name, **fields}

    def patch(self, text):
        return "apply_patch", {"command": text}

    def edit(self, path):
        return self.patch(patch(f"Update File: {path}"))

    def after(self, call, code=0, call_id="call-1", output=""):
        return self.tool_event("PostToolUse", call, call_id, tool_response=output)


class Cursor(Dialect):
    name = "cursor"
    no_opinion = "{}"

    def event(self, name, **fields):
        common = {"conversation_id": "s1", "session_id": "s1", "generation_id": "g1", "model": "m"}
        common |= {"cursor_version": "3.0", "workspace_roots": [self.root], "user_email": EMAIL}
        return {**common, "hook_event_name": name[0].lower() + name[1:], **fields}

    def tool_event(self, name, call, call_id, **more):
        where = {"cwd": call[1]["cwd"]} if "cwd" in call[1] else {}
        return super().tool_event(name, call, call_id, **where, **more)

    def shell(self, command):
        return "Shell", {"command": command, "cwd": "", "timeout": 30000}

    def edit(self, path):
        return "Write", {"file_path": f"{self.root}/{path}", "content": "b"}

    def patch(self, text):
        return "ApplyPatch", {"patch": text}

    def delete(self, path):
        return "Delete", {"file_path": f"{self.root}/{path}"}

    def fetch(self, url):
        return "Fetch", {"url": url}

    def comment(self, body):
        return "MCP:add_issue_comment", {"body": body}

    def after(self, call, code=0, call_id="call-1"):
        if code:
            failure = {"error_message": f"Command failed with exit code {code}"}
            failure |= {"failure_type": "error", "is_interrupt": False}
            return self.tool_event("PostToolUseFailure", call, call_id, duration=5, **failure)
        output = json.dumps({"output": "", "exitCode": 0})
        return self.tool_event("PostToolUse", call, call_id, duration=5, tool_output=output)

    def start(self):
        return self.event("SessionStart")

    def stop(self, forced=False):
        return self.event("Stop", status="completed", loop_count=int(forced))

    def denial(self, text):
        return {"permission": "deny", "user_message": text, "agent_message": text}

    def briefing(self, text):
        return {"additional_context": text}

    def telling(self, text, event):
        return self.briefing(text)

    def sending_back(self, text):
        return {"followup_message": text}


class Gemini(Dialect):
    name = "gemini"

    def event(self, name, **fields):
        common = {"session_id": "s1", "transcript_path": "s1.json", "cwd": self.root}
        return {**common, "timestamp": "2030-05-06T10:00:00Z", "hook_event_name": name, **fields}

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def edit(self, path):
        return "replace", {"file_path": path, "old_string": "a", "new_string": "b"}

    def fetch(self, url):
        return "web_fetch", {"prompt": f"Summarise {url}, briefly."}

    def comment(self, body):
        return "mcp_github_add_issue_comment", {"body": body}

    def before(self, call, call_id=None):
        return self.event("BeforeTool", tool_name=call[0], tool_input=call[1])

    def after(self, call, code=0, call_id=None, text=None):
        status = f"Exit Code: {code}\n" if code else ""
        text = text or f"Output: (empty)\n{status}Process Group PGID: 4242"
        response = {"llmContent": f"<untrusted_context>\n{text}\n</untrusted_context>"}
        return self.before(call) | {"hook_event_name": "AfterTool", "tool_response": response}

    def stop(self, forced=False):
        return self.event("AfterAgent", prompt="p", prompt_response="r", stop_hook_active=forced)

    def denial(self, text):
        return {"decision": "deny", "reason": text}

    sending_back = denial


class Copilot(Dialect):
    name = "copilot"

    def event(self, **fields):
        return {"sessionId": "s1", "timestamp": 1904292000000, "cwd": self.root, **fields}

    def arguments(self, payload):
        """The settings name the event, because the payload does not."""
        events = {"toolResult": "postToolUse", "error": "postToolUseFailure"}
        events |= {"source": "sessionStart", "stopReason": "agentStop"}
        return [self.name, next((events[key] for key in events if key in payload), "preToolUse")]

    def shell(self, command):
        return "bash", {"command": command}

    def edit(self, path):
        return "edit", {"path": f"{self.root}/{path}", "old_str": "a", "new_str": "b"}

    def patch(self, text):
        return "apply_patch", text

    def fetch(self, url):
        return "web_fetch", {"url": url}

    def comment(self, body):
        return "github-mcp-server-add_issue_comment", {"body": body}

    def before(self, call, call_id=None):
        return self.event(toolName=call[0], toolArgs=call[1])

    def after(self, call, code=0, call_id=None, text=None):
        text = text or f"output\n<shellId: 0 completed with exit code {code}>"
        result = {"resultType": "success", "textResultForLlm": text}
        return self.before(call) | {"toolResult": result}

    def start(self):
        return self.event(source="new")

    def stop(self, forced=False):
        return self.event(transcriptPath="s1.jsonl", stopReason="end_turn", stop_hook_active=forced)

    def in_claude_format(self, payload):
        """The same shell event, as it reaches an entry in Claude Code's settings."""
        other = {"hook_event_name": "PreToolUse", "session_id": "s1", "cwd": self.root}
        other |= {"timestamp": "2030-05-06T10:00:00Z", "tool_name": "Bash"}
        other["tool_input"] = payload["toolArgs"]
        if "toolResult" in payload:
            text = payload["toolResult"]["textResultForLlm"]
            other["hook_event_name"] = "PostToolUse"
            other["tool_result"] = {"result_type": "success", "text_result_for_llm": text}
        return other

    def denial(self, text):
        return {"permissionDecision": "deny", "permissionDecisionReason": text}

    def briefing(self, text):
        return {"additionalContext": text}

    def telling(self, text, event):
        return self.briefing(text)


DIALECTS = {dialect.name: dialect for dialect in (Claude, Codex, Cursor, Gemini, Copilot)}
