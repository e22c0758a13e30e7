"""Test payloads, real replies and installed settings, against the vendors' type declarations.

Not checked here: Cursor declares no hook types, and Codex ships its schemas only in its program.
"""

import json
import re

import pytest

from scopegate.agents import claude
from tests.action.tools import installed, run_tool
from tests.agents.test_formats import Agent

pytestmark = pytest.mark.tools

MODULES = {
    "claude": {
        "sdk": "@anthropic-ai/claude-agent-sdk/sdk",
        "tools": "@anthropic-ai/claude-agent-sdk/sdk-tools",
    },
    "gemini": {
        "hooks": "@google/gemini-cli-core/dist/src/hooks/types",
        "shell": "@google/gemini-cli-core/dist/src/tools/shell",
        "edit": "@google/gemini-cli-core/dist/src/tools/edit",
        "fetch": "@google/gemini-cli-core/dist/src/tools/web-fetch",
    },
    "copilot": {"sdk": "@github/copilot-sdk/dist/types"},
}
HELPERS = [
    # In JSON, a member of an enum is its string.
    "type Json<T> = T extends string ? `${T}` : { [K in keyof T]: Json<T[K]> };",
    # Copilot's SDK converts or renames these fields. Command hooks get them as documented.
    "type Wire<T> = Omit<T, 'timestamp' | 'workingDirectory' | 'stopHookActive'>"
    " & { timestamp: number; cwd: string; stop_hook_active?: boolean };",
]


def claude_cases(says, replies, settings):
    call = says.shell("make test")
    doubts = {"backgroundTaskId": "1", "backgroundedByUser": True, "timedOutAfterMs": 1}
    unfinished = says.after(call, returnCodeInterpretation="No matches", **doubts)
    endings = (claude.AGENT.read(says.after(call, code), None) for code in (0, 3))
    replies = [*replies, *(claude.AGENT.tell("text", event) for event in endings)]
    return [
        ("sdk.PreToolUseHookInput", says.before(call)),
        ("sdk.PostToolUseHookInput", says.after(call)),
        ("sdk.PostToolUseFailureHookInput", says.after(call, 3)),
        ("sdk.SessionStartHookInput", says.start()),
        ("sdk.StopHookInput", says.stop()),
        ("tools.BashInput", call[1] | {"run_in_background": True}),
        ("tools.BashOutput", unfinished["tool_response"]),
        ("tools.FileEditInput", says.edit("a")[1]),
        ("tools.WebFetchInput", says.fetch("https://a.invalid")[1]),
        *(("sdk.SyncHookJSONOutput", reply) for reply in replies),
        ("{ [E in sdk.HookEvent]?: NonNullable<sdk.Settings['hooks']>[E] }", settings["hooks"]),
    ]


def gemini_cases(says, replies, settings):
    call = says.shell("make test")
    outputs = ("hooks.BeforeToolOutput", "hooks.SessionStartOutput", "hooks.AfterAgentOutput")
    return [
        ("hooks.BeforeToolInput", says.before(call)),
        ("hooks.AfterToolInput", says.after(call, 3)),
        ("Json<hooks.SessionStartInput>", says.start()),
        ("hooks.AfterAgentInput", says.stop()),
        ("shell.ShellToolParams", call[1] | {"dir_path": "src"}),
        ("edit.EditToolParams", says.edit("a")[1]),
        ("fetch.WebFetchToolParams", says.fetch("https://a.invalid")[1]),
        *zip(outputs, replies, strict=True),
        ("{ [E in `${hooks.HookEventName}`]?: Json<hooks.HookDefinition>[] }", settings["hooks"]),
    ]


def copilot_cases(says, replies, _settings):
    """The SDK's types are for its callbacks. It has none for the settings file."""
    call = says.shell("make test")
    outputs = ("sdk.PreToolUseHookOutput", "sdk.SessionStartHookOutput", "sdk.AgentStopHookOutput")
    return [
        ("Wire<sdk.PreToolUseHookInput>", says.before(call)),
        ("Wire<sdk.PostToolUseHookInput>", says.after(call)),
        ("Wire<sdk.PostToolUseFailureHookInput>", says.before(call) | {"error": "killed"}),
        ("Wire<sdk.SessionStartHookInput>", says.start()),
        ("Wire<sdk.AgentStopHookInput>", says.stop()),
        *zip(outputs, replies, strict=True),
    ]


def real_replies(agent):
    says = agent.says
    agent.may(says.shell("make test"))
    agent.repo.write({"docs/guide.md": "b\n"})
    agent.send(says.after(says.shell("make test")))
    payloads = (says.before(says.shell("make deploy")), says.start(), says.stop())
    return [json.loads(agent.send(payload).stdout) for payload in payloads]


def type_errors(folder, name, cases):
    """What tsc says, by the case's position. An error anywhere else has a negative one."""
    types = installed("agent-types")
    lines = [
        f"import type * as {alias} from {json.dumps(str(types / module))};"
        for alias, module in MODULES[name].items()
    ] + HELPERS
    first = len(lines) + 1
    lines += [f"const c{n}: {kind} = {json.dumps(value)};" for n, (kind, value) in enumerate(cases)]
    (folder / "cases.ts").write_text("\n".join(lines))
    # The packages' own dependencies are not installed, hence `skipLibCheck`.
    options = {"strict": True, "noEmit": True, "skipLibCheck": True, "types": [], "lib": ["es2022"]}
    options |= {"target": "es2022", "module": "preserve"}
    config = folder / "tsconfig.json"
    config.write_text(json.dumps({"compilerOptions": options, "files": ["cases.ts"]}))
    done = run_tool("npm/node_modules/.bin/tsc", "--project", config, "--pretty", "false")
    errors = re.findall(r"cases\.ts\((\d+),\d+\): (.*)", done.stdout)
    assert errors, done.stdout + done.stderr
    return {int(line) - first: message for line, message in errors}


@pytest.mark.parametrize(
    ("name", "path", "cases_for"),
    [
        ("claude", ".claude/settings.json", claude_cases),
        ("gemini", ".gemini/settings.json", gemini_cases),
        ("copilot", ".github/hooks/scopegate.json", copilot_cases),
    ],
)
def test_payloads_replies_and_settings_have_the_vendors_types(repo, name, path, cases_for):
    agent = Agent(repo, name)
    replies = real_replies(agent)
    done = repo.scopegate("hooks", "install", name, "--source", "example/scopegate")
    assert done.returncode == 0, done.stderr
    cases = cases_for(agent.says, replies, json.loads((repo.path / path).read_text()))
    # A type that failed to resolve accepts anything, so each must also reject a stray key.
    strays = [(kind, value | {"stray": 1}) for kind, value in cases]

    errors = type_errors(repo.path.parent, name, cases + strays)

    assert {n: message for n, message in errors.items() if n < len(cases)} == {}
    assert sorted(errors) == list(range(len(cases), 2 * len(cases)))
