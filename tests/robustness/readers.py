"""Each reader of users' files, with what must hold of whatever it accepts."""

import json
from functools import partial

from scopegate.contract.features import SPELLINGS, load_features, with_status
from scopegate.contract.load import load_contract
from scopegate.contract.write import contract_text
from scopegate.core.change import Change
from scopegate.core.command_line import Place
from scopegate.core.contract import AppliedContract
from scopegate.core.errors import CheckError
from scopegate.inputs.logs import read_runs
from scopegate.inputs.manifests.compare import new_dependencies
from scopegate.inputs.observation import read_observation
from scopegate.state.packing import pack, unpack
from tests.robustness import samples

PATHS = ["src/a.py", "src/gen/a", "文档/a.md", "lib/abc.py", "k/A.PEM", "bx/y/секрет", "a\n/[", "*"]
COMMANDS = ["make", "A=1 make all", "A='1 rm", "rm -rf /", ""]


def _matches(contract):
    lists = (contract.allowed_paths, contract.forbidden_paths, contract.applies_to_branches)
    found = [paths.match(path) for paths in filter(None, lists) for path in PATHS]
    lists = (contract.allowed_commands, contract.forbidden_commands, contract.applies_to_authors)
    found += [commands.match(line) for commands in filter(None, lists) for line in COMMANDS]
    return [entry and entry[0] for entry in found]


def _contract(path, kind, data):
    contract = load_contract(data, path, kind)
    compiled = unpack(json.loads(json.dumps(pack(AppliedContract(contract))))).contract
    written = _must_load(load_contract, contract_text(contract.stated).encode(), "c.yml", kind)
    assert compiled.digest == written.digest == contract.digest
    assert _matches(compiled) == _matches(written) == _matches(contract)


def _log(path, data):
    runs = read_runs([(path, data)], Place())
    assert all((run.minutes or 0) >= 0 for run in runs)
    if path.endswith(".jsonl"):
        assert read_runs([(path, data)] * 2, Place()) == runs


def _observation(data):
    _, changes, _ = read_observation(data, "o.json", Place())
    assert all({"", ".", ".."}.isdisjoint(change.path.split("/")) for change in changes)


def _features(data):
    before = load_features(data, "f.json")
    for name in list(before.features)[:3]:
        for status in SPELLINGS:
            text = with_status(before, name, status)
            after = _must_load(load_features, text.encode(), "f.json")
            assert (after.statuses, after.plan()) == (
                before.statuses | {name: status},
                before.plan(),
            )
    for name in before.features:
        assert before.contract(name).kind == "feature"


def _must_load(load, *args):
    try:
        return load(*args)
    except CheckError as error:
        raise AssertionError("scopegate cannot read what it wrote") from error


def _manifest(path, data):
    change = Change(path, None, 1, 1, "100644", "100644", "old", "new")
    sides = {"old": samples.MANIFESTS[path].encode(), "new": data}
    found = new_dependencies([change], lambda object_id: [sides[object_id]])
    assert all(isinstance(name, str) for name in found.get(path, ()))


# By name: the clean sample, and the reader.
READERS = {
    "yaml": (samples.YAML_CONTRACT, partial(_contract, "c.yml", "task")),
    "json": (samples.JSON_CONTRACT, partial(_contract, "c.json", "task")),
    "policy": (samples.POLICY, partial(_contract, "c.yml", "policy")),
    "jsonl": (samples.JSONL_LOG, partial(_log, "a.jsonl")),
    "plain": (samples.PLAIN_LOG, partial(_log, "a.txt")),
    "observation": (samples.OBSERVATION, _observation),
    "features": (samples.FEATURES, _features),
    **{path: (text, partial(_manifest, path)) for path, text in samples.MANIFESTS.items()},
}
