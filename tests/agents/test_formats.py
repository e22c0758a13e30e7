"""Each agent's payloads through `scopegate hook`, and the replies in its own format."""

import copy
import io
import json
import os
import random
import re
import sys

import pytest

from scopegate.agents.registry import agent_named
from scopegate.hooks.main import hook
from tests.agents.dialects import DIALECTS, EMAIL, Claude, Codex, Copilot, Cursor, Gemini, patch

TASK = """\
goal: Mend the parser
rollback_plan: Revert it.
allowed_paths: [src/**]
forbidden_paths: [secrets/**]
allowed_commands: [make test, '@read-only', '@edit']
network_egress: [docs.example.invalid]
acceptance_criteria: [make test]
"""
every_agent = pytest.mark.parametrize("name", DIALECTS)


class Agent:
    """One agent at work on a started task."""

    def __init__(self, repo, name):
        repo.begin(files={"src/app.py": "a\n", "src/old.py": "old\n", "docs/guide.md": "a\n"})
        repo.write({".scopegate/tasks/T-1.yml": TASK})
        started = repo.scopegate("start", "T-1")
        assert started.returncode == 0, started.stderr
        self.repo = repo
        self.says = DIALECTS[name](repo.path)

    def send(self, payload, via=None):
        arguments = [via] if via else self.says.arguments(payload)
        return self.repo.scopegate("hook", *arguments, stdin=json.dumps(payload))

    def passes(self, payload, via=None):
        done = self.send(payload, via)
        assert (done.returncode, done.stdout, done.stderr) == (0, self.says.no_opinion, "")

    def is_told(self, payload, shape, via=None):
        """The text of a reply that has exactly this shape, which leaves no room for an "allow"."""
        done = self.send(payload, via)
        assert (done.returncode, done.stderr) == (0, "")
        reply = json.loads(done.stdout)
        text = max(reply.get("hookSpecificOutput", reply).values(), key=len)
        assert reply == shape(text)
        return text

    def may(self, call):
        self.passes(self.says.before(call))

    def may_not(self, call, reason, instead):
        text = self.is_told(self.says.before(call, "refused"), self.says.denial)
        assert reason in text
        assert instead in text

    def logged(self, kind):
        assert self.repo.scopegate("seal").returncode == 0
        (log,) = (self.repo.path / ".scopegate/logs").iterdir()
        records = map(json.loads, log.read_text().splitlines())
        return [record for record in records if record["type"] == kind]


def read(dialect, payload):
    return agent_named(dialect.name).read(payload, None)


@every_agent
def test_calls_are_judged_before_they_run(repo, name):
    agent = Agent(repo, name)
    says, paths = agent.says, "may change: src/**"

    agent.may(says.shell("make test"))
    agent.may_not(says.shell("make deploy"), "command_not_allowed", "may run: make test")
    agent.may(says.edit("src/app.py"))
    agent.may_not(says.edit("secrets/key"), "path_forbidden:secrets/key", paths)
    agent.may(says.move("src/old.py", "src/new.py"))
    agent.may_not(says.move("src/old.py", "docs/new.py"), "path_out_of_scope:docs/new.py", paths)
    agent.may_not(says.move("docs/guide.md", "src/a.md"), "path_out_of_scope:docs/guide.md", paths)
    agent.may(says.delete("src/old.py"))
    agent.may_not(says.delete("docs/guide.md"), "path_out_of_scope:docs/guide.md", paths)
    agent.may_not(says.comment("/scopegate approve"), "command_not_allowed", "ask a person")

    if fetch := says.fetch:  # Codex has no fetch tool that hooks see.
        agent.may(fetch("https://docs.example.invalid/page"))
        agent.may_not(fetch("https://other.invalid"), "network_", "contact: docs.example.invalid")
        hosts = [(record["host"], "denied" in record) for record in agent.logged("network")]
        assert hosts == [("docs.example.invalid", False), ("other.invalid", True)]


@every_agent
def test_the_installed_matcher_selects_every_call_that_is_judged(name):
    says = DIALECTS[name]("/project")
    before = next(iter(agent_named(name).entries.values()))
    calls = [says.shell("ls"), says.edit("a"), says.delete("a"), says.comment("text")]
    calls += [says.fetch("https://a.invalid")] if says.fetch else []
    calls += [(says.comment("")[0].replace("add_issue_comment", "updateIssue"), {})]
    assert [tool for tool, _ in calls if not re.fullmatch(before.get("matcher", ".*"), tool)] == []


@every_agent
def test_exit_codes_reach_the_log_and_the_verdict(repo, name):
    agent = Agent(repo, name)
    says, call = agent.says, agent.says.shell("make test")
    repo.write({"src/app.py": "b\n"})
    states = []
    for call_id, code in (("first", 0), ("second", 3)):
        agent.passes(says.before(call, call_id))
        agent.passes(says.after(call, code, call_id))
        states.append(repo.check()["state"])

    results = agent.logged("result")
    assert [result["id"] for result in results] == [c["id"] for c in agent.logged("command")]
    codes = [result.get("exit_code") for result in results]
    if name == "codex":  # With no transcript there is no status, so neither run counts as a pass.
        assert (codes, states) == ([None, None], ["blocked", "blocked"])
    else:
        assert (codes, states) == ([0, 3], ["allowed", "blocked"])


@every_agent
@pytest.mark.parametrize("code", [0, 3])
def test_a_reply_after_a_call_is_in_the_events_own_format(name, code):
    says = DIALECTS[name]("/project")
    payload = says.after(says.shell("make"), code)
    reply = agent_named(name).tell("text", read(says, payload))
    assert reply == says.telling("text", payload.get("hook_event_name"))


@every_agent
def test_a_finished_edit_reaches_the_hook_with_its_path(name):
    says = DIALECTS[name]("/project")
    call = says.edit("src/a.py")
    after = list(agent_named(name).entries.values())[1]
    event = read(says, says.after(call))
    assert re.fullmatch(after.get("matcher", ".*"), call[0])
    assert event.stage == "after"
    assert [os.path.join(event.cwd, path) for path in event.written] == ["/project/src/a.py"]


def completed(call_id, code, output=""):
    item = {"type": "CommandExecution", "id": call_id, "aggregated_output": output}
    payload = {"type": "item_completed", "item": item | {"exit_code": code}}
    return json.dumps({"type": "event_msg", "payload": payload}) + "\n"


@pytest.mark.parametrize(
    ("transcript", "code"),
    [
        (completed("call-1", 3) + completed("call-10", 0) + '{"half a li', 3),
        (completed("call-1", 0) + '{"payload": {"call_id": "call-1"}}\n', 0),
        (completed("call-2", 0, output=completed("call-1", 0)), None),
        (completed("call-1", None), None),
        (completed("call-1", 0)[:-5], None),
        ("", None),
        (None, None),
    ],
)
def test_codex_exit_codes_come_from_its_transcript(tmp_path, transcript, code):
    file = tmp_path / "rollout.jsonl"
    if transcript is not None:
        file.write_text(transcript)
    says, payload = ended(Codex, changes={"transcript_path": str(file)})
    assert read(says, payload).exit_code == code


@pytest.mark.parametrize(
    ("tool", "path", "files"),
    [
        ("replace", "a.py", ["a.py"]),
        ("replace", "b.py", ["lib/b.py", "src/b.py"]),
        ("replace", "@deep/c.py", ["src/deep/c.py"]),
        ("replace", "absent.py", ["absent.py"]),
        ("write_file", "b.py", ["b.py"]),
        ("write_file", "@src/new.py", ["src/new.py"]),
        ("write_file", "@/src/new.py", ["src/new.py"]),
        ("write_file", "@types/new.ts", ["@types/new.ts"]),
        ("write_file", "link/../a%20b\0.py", ["a b.py"]),
        ("write_file", "%C3%a9t%C3%A9%2520", ["été%20"]),
        ("write_file", "a%20b%C3", ["a%20b%C3"]),
        ("write_file", "100%/a%20b", ["100%/a%20b"]),
    ],
)
def test_a_gemini_path_is_each_file_that_it_may_become(repo, tool, path, files):
    names = ("a.py", "src/a.py", "lib/b.py", "src/b.py", "src/ab.py", "src/deep/c.py", "out/b.py")
    repo.write({**dict.fromkeys((*names, "@types/a.ts"), ""), ".gitignore": "out/"})
    says = Gemini(repo.path)
    call = says.edit(path) if tool == "replace" else (tool, {"file_path": path, "content": ""})
    assert read(says, says.before(call)).written == files


def test_a_copilot_subagent_is_part_of_its_parents_session():
    says = Copilot("/project")
    child = {"sessionId": "s2", "agentId": "s2", "parentAgentId": "s1"}
    assert read(says, says.before(says.shell("ls")) | child).session == "s1"
    assert read(says, says.stop() | child).stage is None


def ended(dialect, given=(), changes=(), **how):
    says = dialect("/project")
    tool, fields = says.shell("make test")
    return says, says.after((tool, fields | dict(given)), **how) | dict(changes)


GROUP = "\nProcess Group PGID: 7"
ENDINGS = {
    "claude interrupted": (None, ended(Claude, interrupted=True)),
    "claude background": (None, ended(Claude, {"run_in_background": True})),
    "claude sent to the background": (None, ended(Claude, backgroundedByUser=True)),
    "claude timeout": (None, ended(Claude, timedOutAfterMs=120000)),
    "claude no match": (None, ended(Claude, returnCodeInterpretation="No matches found")),
    "claude no response": (None, ended(Claude, changes={"tool_response": None})),
    "claude monitor": (None, ended(Claude, changes={"tool_name": "Monitor"})),
    "claude failure saying 0": (None, ended(Claude, code=1, changes={"error": "Exit code 0"})),
    "codex output saying 0": (None, ended(Codex, output="Process exited with code 0")),
    "cursor timeout": (None, ended(Cursor, changes={"duration": 30004.2})),
    "cursor not awaited": (None, ended(Cursor, {"timeout": None})),
    "cursor long wait": (0, ended(Cursor, {"timeout": 90000}, {"duration": 45000})),
    "cursor background": (None, ended(Cursor, changes={"tool_output": '{"shell_id":1,"pid":7}'})),
    "cursor cut short": (None, ended(Cursor, changes={"tool_output": '{"output":"a'})),
    "cursor false": (None, ended(Cursor, changes={"tool_output": '{"exitCode":false}'})),
    "cursor failure as success": (1, ended(Cursor, changes={"tool_output": '{"exitCode":1}'})),
    "cursor failure with output": (None, ended(Cursor, code=1, changes={"error_message": "no"})),
    "gemini timeout": (None, ended(Gemini, text="Command was automatically cancelled because")),
    "gemini cancelled": (None, ended(Gemini, text="Command was cancelled by user" + GROUP)),
    "gemini background": (None, ended(Gemini, text="Command moved to background (PID: 7).")),
    "gemini refused": (None, ended(Gemini, text="Command injection detected")),
    "gemini summary": (None, ended(Gemini, text="Output: three tests failed.")),
    "gemini signal": (None, ended(Gemini, text="Output: a\nSignal: 9" + GROUP)),
    "gemini children": (2, ended(Gemini, text="Output: \nExit Code: 2\nBackground PIDs: 8")),
    "gemini output saying 0": (2, ended(Gemini, text="Output: \nExit Code: 0\nExit Code: 2")),
    "gemini output saying 2": (0, ended(Gemini, text="Output: \nExit Code: 2\nas meant" + GROUP)),
    "copilot older wording": (2, ended(Copilot, text="a\n<exited with exit code 2>")),
    "copilot running": (None, ended(Copilot, text="<exited with exit code 0>\n<still running>")),
    "copilot failure": (None, ended(Copilot, changes={"toolResult": None, "error": "killed"})),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_status_in_doubt_is_not_a_pass(ending):
    code, (says, payload) = ENDINGS[ending]
    event = read(says, payload)
    assert (event.stage, event.command, event.exit_code) == ("after", "make test", code)


@pytest.mark.parametrize(
    ("fields", "urls"),
    [
        ({"prompt": "Compare https://a.invalid/x and http://b.invalid."}, 2),
        ({"url": "https://a.invalid/x", "prompt": "http://b.invalid"}, 2),
        ({"url": "https://a.invalid/x"}, 1),
        ({"prompt": "a" * 200_000}, 0),
    ],
)
def test_every_address_in_a_gemini_fetch_is_read(fields, urls):
    says = Gemini("/project")
    found = read(says, says.before(("web_fetch", fields))).urls
    assert found == ["https://a.invalid/x", "http://b.invalid"][:urls]


def test_a_gemini_address_is_read_to_its_end():
    says, url = Gemini("/project"), "https://name)@other.invalid/a"
    assert read(says, says.before(says.fetch(url))).urls == [url]


@pytest.mark.parametrize("encode", [str, json.dumps, lambda text: json.dumps({"input": text})])
def test_copilot_may_encode_a_patch(encode):
    says = Copilot("/project")
    event = read(says, says.before(says.patch(encode(patch("Add File: a", "Delete File: b")))))
    assert (event.written, event.removed) == (["a"], ["b"])


@pytest.mark.parametrize("tool", ["str_replace_editor", "Edit"])
def test_viewing_in_the_copilot_editor_is_no_edit(tool):
    says = Copilot("/project")
    calls = [(tool, {"command": command, "path": "a"}) for command in ("view", "create")]
    assert [read(says, says.before(call)).written for call in calls] == [[], ["a"]]


@every_agent
def test_briefed_at_the_start_and_sent_back_once(repo, name):
    agent = Agent(repo, name)
    says = agent.says
    briefing = agent.is_told(says.start(), says.briefing)
    assert "goal: Mend the parser" in briefing
    assert "may change: src/**" in briefing

    def slip(path):
        call = says.shell("make test")
        agent.passes(says.before(call, path))
        repo.write({path: "b\n"})
        assert f"path_out_of_scope:{path}" in agent.send(says.after(call, 0, path)).stdout

    slip("docs/guide.md")
    assert "path_out_of_scope:docs/guide.md" in agent.is_told(says.stop(), says.sending_back)
    agent.passes(says.stop())
    # The turn was forced, so even a new reason doesn't force another.
    slip("docs/more.md")
    agent.passes(says.stop(forced=True))


@pytest.mark.parametrize("name", ["cursor", "copilot"])
def test_a_call_through_two_settings_files_is_recorded_once(repo, name):
    agent = Agent(repo, name)
    says, call = agent.says, agent.says.shell("make test")
    borrowed = getattr(says, "in_claude_format", dict)
    for call_id, code in (("first", 3), ("second", 0)):
        for payload in (says.before(call, call_id), says.after(call, code, call_id)):
            agent.passes(payload)
            agent.passes(borrowed(payload), via="claude")
    refused = says.before(says.shell("make deploy"), "third")
    shape = Claude(repo.path).denial if name == "cursor" else says.denial
    assert agent.is_told(refused, says.denial) == agent.is_told(borrowed(refused), shape, "claude")

    commands = agent.logged("command")
    assert [record["command"] for record in commands] == ["make test", "make test", "make deploy"]
    results = [(record["id"], record["exit_code"]) for record in agent.logged("result")]
    assert results == [(commands[0]["id"], 3), (commands[1]["id"], 0)]


def test_the_cursor_users_address_reaches_no_file(repo):
    agent = Agent(repo, "cursor")
    says, call = agent.says, agent.says.shell("make test")
    repo.write({"docs/guide.md": "b\n"})
    payloads = [says.start(), says.before(call), says.after(call), says.before(("Shell", {}))]
    payloads += [says.before(says.fetch("https://other.invalid")), says.stop()]
    said = "".join(done.stdout + done.stderr for done in map(agent.send, payloads))

    assert len(agent.logged("result")) == 1
    assert EMAIL not in said
    files = [path for path in repo.path.parent.rglob("*") if path.is_file()]
    assert [path for path in files if EMAIL.encode() in path.read_bytes()] == []


@every_agent
def test_a_malformed_payload_denies_with_its_cause(repo, name):
    agent = Agent(repo, name)
    says = agent.says
    shell, edit = says.shell("ls")[0], says.edit("a")[0]
    causes = {
        '{"cwd": ': "it is malformed",
        "[]": "it is not a JSON object",
        json.dumps(says.before((None, {}))): "it names no tool",
        json.dumps(says.before((shell, {"command": ["ls"]}))): "its shell call has no command",
        json.dumps(says.before((edit, {}))): "its edit names no file",
        json.dumps(says.before(says.shell("ls")) | {"hook_event_name": 1}): "it names no event",
    }
    for text, cause in causes.items():
        done = repo.scopegate("hook", *says.arguments({}), stdin=text)
        assert (done.returncode, done.stdout) == (2, ""), text
        assert cause in done.stderr


ODD_VALUES = (
    *(None, True, 0, -1, 1e308, 10**30, [], {}, [[]], [None, 1], {"command": {}}, {"url": 1}),
    *("", " ", "{", '"', '"a"', "{}", "\0", "a\0b", "\ud800", "~nobody", "../..", "a\nb", "://"),
    *("a" * 20_000, "<" * 5_000, '{"a":' * 2_000, "*** Add File: ", "http://[", "PostToolUse"),
)


def mutate(value, chance):
    """Drop, replace or damage one value, at any depth."""
    key = chance.choice(list(value))
    inner, roll = value[key], chance.random()
    if isinstance(inner, dict) and inner and roll < 0.7:
        mutate(inner, chance)
    elif roll < 0.2:
        del value[key]
    elif isinstance(inner, str) and roll < 0.5:
        cut = chance.randrange(len(inner) + 1)
        value[key] = inner[:cut] + chance.choice(["", "\0", "\ud800", "\n", "'", "/../"])
    else:
        value[key] = copy.deepcopy(chance.choice(ODD_VALUES))


@every_agent
def test_mutated_payloads_get_an_orderly_answer(repo, name, monkeypatch, capsys):
    says = Agent(repo, name).says
    monkeypatch.chdir(repo.path)
    monkeypatch.setattr(os, "environ", dict(repo.env))
    call = says.shell("make test")
    calls = [call, says.edit("src/app.py"), says.move("src/a", "b"), says.delete("docs/guide.md")]
    calls += [says.fetch("https://docs.example.invalid")] if says.fetch else []
    seeds = [*map(says.before, calls), says.after(call), says.after(call, 3), says.start()]
    chance, statuses = random.Random(name), set()

    # A stop runs git, so it gets few turns.
    for seed in seeds * 40 + [says.stop()] * 6:
        payload = copy.deepcopy(seed)
        for _ in range(chance.randint(1, 3)):
            mutate(payload, chance)
        text = json.dumps(payload)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        status = hook(says.arguments(seed))
        out, err = capsys.readouterr()

        assert "Traceback" not in err, text
        if status == 0:
            assert not re.search(r'": "(allow|ask)"', json.dumps(json.loads(out or "{}"))), text
        else:
            assert (status in (1, 2), out, bool(err.strip())) == (True, "", True), text
        statuses.add(status)
    assert statuses >= {0, 2}


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("3 passed", 0),
        ("failed\nExit Code: 1", 1),
        ("Command was cancelled by user", None),
        ("Signal: 9", None),
    ],
)
def test_geminis_unwrapped_results(text, code):
    says = Gemini("/project")
    payload = says.after(says.shell("make")) | {"tool_response": {"llmContent": text}}
    assert read(says, payload).exit_code == code


@pytest.mark.parametrize("word", ["({})", '"{}",', "[a]({})"])
def test_a_gemini_address_in_brackets(word):
    says, url = Gemini("/project"), "https://a.invalid"
    assert read(says, says.before(("web_fetch", {"prompt": word.format(url)}))).urls == [url]
