"""A run's pieces read as one run, and its results decide acceptance."""

import random

import pytest

from scopegate.core.case import Case
from scopegate.core.change import ABSENT, Change
from scopegate.core.contract import AppliedContract
from scopegate.core.decide import decide
from scopegate.core.errors import CheckError
from scopegate.core.rules.acceptance import change_digest
from scopegate.inputs.logs import published_positions, published_records, read_runs
from scopegate.shell.mask import Mask
from scopegate.state.local_state import timestamp
from tests.shell.test_mask import jsonl, policy
from tests.shell.verdicts import PLACE

MASK = Mask([], ())


def log(*records, run="r", **start):
    first = {"type": "start", "run": run, "root": PLACE.root, **start}
    return jsonl({"at": timestamp(1e9), **record} for record in (first, *records))


def ran(code, at=0, digests=None, command="make", **fields):
    result = {"type": "result", "id": "1", "exit_code": code, "change_digests": digests}
    records = [{"type": "command", "id": "1", "command": command, **fields}, result]
    return [{**record, "at": timestamp(1e9 + at)} for record in records[: 1 + (code is not None)]]


def read(*logs, callers=()):
    return tuple(read_runs([(f"{n}.jsonl", data) for n, data in enumerate(logs)], PLACE, callers))


def codes(*logs, digests=()):
    layers = (AppliedContract(policy(acceptance_criteria=["make"])),)
    case = Case(layers, runs=read(*logs), change_digests=frozenset(digests))
    return [finding.code for finding in decide(case).findings]


@pytest.mark.parametrize("seed", range(20))
def test_pieces_and_copies_count_each_record_once(seed):
    rng = random.Random(seed)
    records = [r for n in range(6) for r in ran(n, rng.randrange(3), command="make private")]
    files = [log(*records[: rng.randrange(12)])] * rng.randrange(2)
    for end in (*sorted(rng.sample(range(12), 3)), 12):
        known = [file for file in files if rng.random() < 0.7]
        skip = set().union(*(published_positions(file, "a.jsonl", "r") for file in known))
        piece = published_records(log(*records[:end]), MASK, PLACE, skip)
        assert piece[0]["type"] == "start"
        assert {record["position"] for record in piece[1:]}.isdisjoint(n for n, _ in skip)
        files.append(jsonl(piece))
    rng.shuffle(files)
    [run] = read(*files)
    assert [command.exit_code for command in run.commands] == list(range(6))
    assert read(*files, log(*records)) == read(log(*records))


def test_a_piece_cannot_hide_the_callers_record():
    piece = jsonl(published_records(log(*ran(0, command="ls")), MASK, PLACE))
    [run] = read(piece, log(*ran(1, command="sudo ls")), callers=["1.jsonl"])
    assert [(c.line.text, c.exit_code) for c in run.commands] == [("sudo ls", 1)]


def test_a_command_is_analysed_where_it_ran():
    line = "cd /srv/w && git push origin w"
    [run] = read(log(*ran(0, command=line, work_tree="/srv/w", on_branch="w")))
    assert run.commands[0].line.at_root == "git push origin w"
    assert run.commands[0].line.steps[1].presets == ("@git-push",)


@pytest.mark.parametrize(
    "analysis", [[], {}, {"steps": [1]}, {"steps": [{"text": 1}]}, {"steps": [], "hosts": [[]]}]
)
def test_a_bad_analysis_is_refused(analysis):
    with pytest.raises(CheckError):
        read(log(*ran(0, analysis=analysis)))


def test_a_run_that_only_names_its_task_is_no_log():
    assert codes(log(names_only=True)) == ["command_log_missing"]
    assert codes(log(*ran(1), names_only=True)) == ["acceptance_failed"]


def test_the_last_result_at_the_root_decides():
    assert codes(log(*ran(0, at=9), *ran(1))) == ["acceptance_failed"]
    assert codes(log(*ran(0, at=9)), log(*ran(1), run="s")) == []
    assert codes(log(*ran(0), *ran(None, at=9))) == []
    assert codes(log(*ran(1), *ran(0, cwd="docs"))) == ["acceptance_failed"]
    assert codes(log(*ran(0, cwd="docs", command="cd .. && make"))) == []


def test_a_pass_on_other_content_is_stale():
    assert codes(log(*ran(0, digests=["a", "b"])), digests="c") == ["acceptance_stale"]
    assert codes(log(*ran(0, digests=["a", "b"])), digests="bc") == []
    assert codes(log(*ran(0, digests=["a"]), *ran(0, digests=["c"])), digests="c") == []
    assert codes(log(*ran(0)), digests="c") == codes(log(*ran(0, digests=["a"]))) == []


def test_a_change_digest_is_of_content():
    added = Change("b", new_mode="100644", new_id="1")
    removed, renamed = Change("a", new_mode=ABSENT, new_id="0"), added._replace(old_path="a")
    assert change_digest([added, removed]) == change_digest([renamed])
    assert change_digest([renamed], without={"a"}) == change_digest([added])
    others = [added, renamed, added._replace(new_id="2"), added._replace(new_mode="100755")]
    assert len({change_digest([change]) for change in others}) == len(others)
