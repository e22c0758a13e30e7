"""Local files have versions, damaged ones are named, and records change only by their methods."""

import ast
import json

import pytest

from scopegate.state.compiled import Compiled
from scopegate.state.drafts import Drafts
from scopegate.state.ledger import Ledger
from scopegate.state.record import Record, Totals
from scopegate.state.session import AgentCall, BeforeCommand, Session
from tests.support.agent import begin_task, state_of
from tests.support.scratch import PROJECT

FILES = [
    "*/task.json",
    "*/totals.json",
    "*/logs/*.jsonl",
    "*/evidence/T/000001.json",
    "*/evidence/T/widenings/all.json",
    "pointers.json",
    "sessions/*.json",
    "trees/*/compiled.json",
    "trees/*/ledger.json",
]


@pytest.fixture
def used(repo):
    agent = begin_task(repo, "allowed_paths: [app]\nmax_commands: 9\n")
    assert not agent.bash("sh -c 'date > app/new'")
    repo.scopegate("widen", "lib", "--why", "It moved")
    repo.write({"vault/new": "x\n"})
    assert repo.scopegate("checkpoint").returncode == 1
    repo.write({"vault/other": "x\n"})
    repo.scopegate("checkpoint")
    return repo


def test_every_file_states_its_version(used):
    files = [f for f in used.path.glob(".git/scopegate/**/*.json*") if f.stat().st_size]
    assert len(files) > len(FILES)
    for file in files:
        text = file.read_text()
        assert "version" in json.loads(text.splitlines()[0] if file.suffix == ".jsonl" else text)


@pytest.mark.parametrize("damage", ['{"version": 1, "torn\n', '{"version": 99}\n'])
@pytest.mark.parametrize("pattern", FILES)
def test_an_unreadable_file_is_named_and_does_not_stop_close(used, pattern, damage):
    [file] = used.path.glob(f".git/scopegate/{pattern}")
    file.write_text(damage)
    done = used.scopegate("close")
    assert (done.returncode, done.stderr) == (0, "")
    assert f"{file} cannot be read" in done.stdout
    assert state_of(used) == ("T", "CLOSED")


def test_close_gets_past_everything_torn_at_once(used):
    home = used.path / ".git/scopegate"
    [log] = home.glob("*/logs/*.jsonl")
    used.write({f"{home}/supervisor/{log.parents[1].name}.{log.stem}.hosts": ""})
    files = [*home.glob("**/*.json"), *home.glob("supervisor/*"), log]
    files = [file for file in files if file.name != "task.json"]
    for file in files:
        file.write_bytes(b"\xff\0\n")
    done = used.scopegate("close")
    assert (done.returncode, done.stderr) == (0, "")
    assert [file for file in files if f"{file} cannot be read" not in done.stdout] == []


def test_status_names_a_session_of_the_wrong_shape(used):
    [file] = used.path.glob(".git/scopegate/sessions/*.json")
    file.write_text('{"version": 1, "calls": 7}')
    assert f"{file} cannot be read" in used.scopegate("status").stdout


RECORDS = (Record(""), Totals(), Session(), Compiled(), Drafts(), Ledger())
FIELDS = {name for record in RECORDS for name in vars(record)}
MUTATORS = {"append", "extend", "insert", "remove", "pop", "clear", "update", "setdefault", "add"}


def is_a_field(node):
    while isinstance(node, ast.Subscript):
        key = getattr(node.slice, "value", None)
        owner = getattr(node.value, "id", None)
        if (
            owner in ("call", "watch")
            and key in AgentCall.__annotations__ | BeforeCommand.__annotations__
        ):
            return True
        node = node.value
    is_own = isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "self"
    return isinstance(node, ast.Attribute) and node.attr in FIELDS and not is_own


def changed_fields(source):
    """Each assignment to, or change inside, an attribute that has the name of a record's field."""
    for node in ast.walk(ast.parse(source)):
        is_set = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
        mutates = isinstance(node, ast.Attribute) and node.attr in MUTATORS
        if (is_set and is_a_field(node)) or (mutates and is_a_field(node.value)):
            yield ast.unparse(node)


@pytest.mark.parametrize(
    "line",
    ["r.worked = 1", "a, s.r.slips = x", "t.seconds += 1", "s.branches[k] = 1", "r.runs.append(1)"],
)
def test_the_search_for_changes_finds_each_kind(line):
    assert len(list(changed_fields(line))) == 1


def test_records_change_only_through_their_own_methods():
    owners = {f"{type(record).__module__.replace('.', '/')}.py" for record in RECORDS}
    found = [
        f"{name}: {change}"
        for file in PROJECT.glob("scopegate/**/*.py")
        if (name := file.relative_to(PROJECT).as_posix()) not in owners
        and name.split("/")[1] not in ("core", "shell", "contract", "git", "agents", "inputs")
        for change in changed_fields(file.read_text())
    ]
    assert found == []
