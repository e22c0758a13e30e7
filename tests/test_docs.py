"""The manual's commands run, its contracts load, and its links lead somewhere."""

import json
import re

import jsonschema
import pytest
import yaml

from scopegate.cli import COMMANDS
from scopegate.contract.features import load_features
from scopegate.contract.keys import BY_SPELLING
from scopegate.contract.load import load_contract
from scopegate.contract.write import json_schema
from scopegate.core.command_line import Place
from scopegate.inputs.log_format import parse_records
from scopegate.inputs.observation import read_observation
from tests.support.scratch import PROJECT

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
WORKFLOW = (PROJECT / "scopegate/commands/templates/workflow.yml").read_text()
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if "\nscopegate " in "\n" + "".join(blocks(p, "sh"))],
    ids=lambda p: p.name,
)
def test_commands_run(repo, page):
    repo.commit({"src/client/http.py": "TIMEOUT = 5\n", "tests/test_client.py": ""})
    repo.commit({"src/client/http.py": "TIMEOUT = 6\n"})
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith(("scopegate ", "git ")):
            done = repo.run("bash", "-c", line)
            assert done.returncode == 0, (line, done.stdout, done.stderr)
        if "merge" in line.partition("#")[2] or line.startswith("scopegate replay"):
            repo.commit()


def test_data_loads():
    loaded = 0
    for page in PAGES:
        for text in blocks(page, "yaml"):
            if "\njobs:" in text:
                assert text == WORKFLOW, page
            else:
                loaded += bool(load_contract(text.encode(), "policy.yml", "policy").stated)
                jsonschema.validate(yaml.safe_load(text), json_schema())
        for text in blocks(page, "json"):
            if "features" in json.loads(text):
                loaded += bool(load_features(text.encode(), "f.json").features)
            elif "paths_changed" in json.loads(text):
                loaded += bool(read_observation(text.encode(), "o.json", Place()))
        loaded += sum(
            bool(parse_records(text.encode(), "a.jsonl")) for text in blocks(page, "jsonl")
        )
    assert loaded >= 8
    assert (PROJECT / "examples/workflows/scopegate.yml").read_text() == WORKFLOW


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        file = page.parent / (target or page.name)
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_key_is_in_the_reference():
    reference = (PROJECT / "docs/contracts.md").read_text(encoding="utf-8")
    assert [key for key in BY_SPELLING if f"`{key}`" not in reference] == []


def test_the_schema_is_fresh():
    stored = json.loads((PROJECT / "docs/contract.schema.json").read_text(encoding="utf-8"))
    assert stored == json_schema(), "run docs/generate.py"


@pytest.mark.parametrize(
    ("contract", "is_valid"),
    [
        ({"intent_id": "a", "allowed_paths": "a", "network_egress": None, "x-a": 1}, True),
        ({"task_id": 7, "allowed_files": ["a"], "violationSeverity": "warning"}, True),
        ({"approvals_required": ["symlink", {"name": "a", "paths": ["b"]}]}, True),
        ({"allowed_paths": [], "allowed_files": []}, False),
        ({"approvals_required": [{"name": "a"}]}, False),
        ({"applies_to": {"author": "a"}}, False),
        ({"max_commands": -1}, False),
        ({"forbiden_paths": []}, False),
    ],
)
def test_the_schema_agrees_with_the_loader(repo, contract, is_valid):
    jsonschema.Draft7Validator.check_schema(json_schema())
    assert jsonschema.Draft7Validator(json_schema()).is_valid(contract) is is_valid
    repo.write({"policy.json": json.dumps(contract)})
    assert (repo.scopegate("lint", "policy.json").returncode == 0) is is_valid


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(repo, command):
    done = repo.scopegate(command, "--help")
    assert (done.returncode, f"example:\n  scopegate {command}" in done.stdout) == (0, True)
