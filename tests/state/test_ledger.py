"""The ledger's file: an earlier release's carries on, and an unreadable one stops nothing."""

import json

import pytest

from scopegate.state.ledger import Ledger
from tests.guard.test_work_in_hand import begin
from tests.support.scratch import PROJECT

FIRST_VERSION = (PROJECT / "tests/fixtures/ledger-0/ledger.json").read_text()


def ledger_file(repo):
    [file] = repo.path.glob(".git/scopegate/trees/*/ledger.json")
    return file


def loaded(text):
    ledger = Ledger()
    ledger.load(text)
    return ledger


def saved():
    return json.loads(loaded(FIRST_VERSION).as_json())


def test_the_first_version_is_read_whole():
    old, ledger = json.loads(FIRST_VERSION), loaded(json.dumps(saved()))
    assert ledger.written_by("session") == {"app/cart.py", "docs/a.md"}
    assert ledger.persons == {"notes.txt", ".scopegate/tasks/T.yml"}
    assert (list(ledger.set_aside), list(ledger.edits)) == (["vault/key"], ["app/next.py"])
    assert ledger.calling_session == {"record": old["lent"][0], "branch": "work"}
    assert json.loads(ledger.as_json()) == saved()


def test_a_session_carries_on_from_the_first_version(repo):
    agent = begin(repo)
    agent.bash("sh tool.sh app/cart.py")
    repo.write({"notes.txt": "mine\n", "app/cart.py": "a = 2\n", "docs/a.md": "a\ntool\n"})
    ledger_file(repo).write_text(FIRST_VERSION)
    said = agent.stop()
    assert ("path_out_of_scope:docs/a.md" in said, "notes.txt" in said) == (True, False)
    assert json.loads(ledger_file(repo).read_text())["version"] == Ledger.VERSION


def without(*keys):
    data = inner = saved()
    for key in keys[:-1]:
        inner = inner[key]
    del inner[keys[-1]]
    return data


@pytest.mark.parametrize(
    "data",
    [
        None,
        [],
        "text",
        {},
        saved() | {"version": Ledger.VERSION + 1},
        saved() | {"authors": []},
        saved() | {"written_at": None},
        without("edits", "app/next.py", "stamp"),
        without("authors", "docs/a.md", "stands"),
        without("uncommitted", "notes.txt", "persons"),
    ],
)
def test_anything_else_is_refused(data):
    ledger = Ledger()
    with pytest.raises(ValueError, match=r"JSON|later|incomplete|malformed"):
        ledger.load(json.dumps(data))
    assert vars(ledger) == vars(Ledger())


@pytest.mark.parametrize("text", ['{"torn', json.dumps(without("authors", "docs/a.md", "at"))])
def test_an_unreadable_ledger_is_named_and_stops_nothing(repo, text):
    agent = begin(repo)
    agent.write("app/cart.py", "a = 2\n")
    ledger_file(repo).write_text(text)
    status = repo.scopegate("status")
    assert "ledger.json cannot be read" in status.stdout + status.stderr
    done = agent.send("PreToolUse", tool_name="Bash", tool_input={"command": "make"})
    assert (done.returncode, done.stdout) == (0, "")
    assert "ledger.json cannot be read" in done.stderr
    assert not agent.write("app/cart.py", "a = 3\n")
    assert "path_out_of_scope:docs/a.md" in agent.asks_to_write("docs/a.md")
    ledger_file(repo).write_text(text)
    done = repo.scopegate("close")
    assert (done.returncode, "ledger.json cannot be read" in done.stdout + done.stderr) == (0, True)
