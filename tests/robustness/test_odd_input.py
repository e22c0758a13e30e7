"""Inputs that once crashed a reader, corrupted a file, or took quadratic time or memory."""

import json

import pytest

from scopegate.contract.features import load_features, with_status
from scopegate.contract.load import load_contract
from scopegate.contract.write import contract_text
from scopegate.core.change import Change
from scopegate.core.command_line import Place
from scopegate.core.errors import CheckError
from scopegate.inputs.log_format import parse_lines
from scopegate.inputs.logs import read_runs
from scopegate.inputs.manifests.compare import new_dependencies
from tests.support.scratch import log_text


@pytest.mark.parametrize(
    "keys",
    [
        {"allowed_paths": ["a{b"]},
        {"goal": "a\x85b", "acceptance_ids": ["c\u2028d"]},
        {"time_budget_minutes": 0.00001},
    ],
)
def test_a_written_contract_reads_back(keys):
    assert load_contract(contract_text(keys).encode(), "p.yml", "policy").stated == keys


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"goal": "\ud800"}, "half of a character"),
        ({"approvers": "@"}, "not one GitHub login"),
        ({"approvers": "@\tann"}, "not one GitHub login"),
        ({"feature_list": "./ a.json"}, "not a file in the repository"),
        ({"forbidden_paths": "{1..9999}" + "/a" * 2000}, "over the limit of 1,048,576 characters"),
    ],
)
def test_refused_contracts(keys, message):
    with pytest.raises(CheckError, match=message):
        load_contract(json.dumps(keys).encode(), "p.json", "policy")


def test_an_edit_replaces_a_whole_list():
    text = '{"active": ["a", {"b": 1}], "features": [{"id": "a", "status": "todo"}]}'
    edited = with_status(load_features(text.encode(), "f.json"), "a", "in_progress")
    assert edited == '{"active": "a", "features": [{"id": "a", "status": "in_progress"}]}'


def test_a_command_continued_over_many_lines():
    assert parse_lines(b"a \\\n" * 200_000 + b"b \\", "a.txt") == ["a " * 200_000 + "b"]


def test_many_copies_of_a_run_count_each_record_once():
    logs = [(f"{n}.jsonl", log_text("ls", f"ls {n}").encode()) for n in range(1000)]
    [run] = read_runs(logs, Place())
    assert len(run.commands) == 1001


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        ("Cargo.toml", '[dependencies]\na = {package = 1}\nb = "1"', ("1", "b")),
        ("Cargo.toml", "a." * 50_000 + "a = 1", ()),
        ("pyproject.toml", "[" + "'a' . " * 50_000 + "a]", ()),
        ("requirements.txt", "a" + " " * 50_000 + "b", ("a" + " " * 50_000 + "b",)),
        ("requirements.txt", "-r " + "requirements" * 20_000 + ".txt\nb", ("b",)),
        # No one compares this file, so naming it is the new dependency.
        ("requirements.txt", "-r a/b.txt", ("-r (a/b.txt)",)),
    ],
    ids=lambda value: str(value)[:20],
)
def test_manifests(path, text, names):
    change = Change(path, old_mode="000000", new_mode="100644")
    assert new_dependencies([change], lambda _: [text.encode()]) == {path: names}
