"""The manual's commands run, its contracts load, and its links lead somewhere."""

import json
import os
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
from scopegate.inputs.scope_text import read_scope
from tests.support.github import LoopbackGitHub
from tests.support.scratch import PROJECT, Scratch

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").rglob("*.md"))]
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


class Player:
    """Does what a page's `console` blocks say, as the person, the agent and GitHub."""

    STEP = r"(?m)^(?:(?:agent)?\$ .*|\[.*\])$"
    PART = r"(?ms)^<!-- given: ([^\n]*) -->$|^```(console|yaml)\n(.*?)^```$"
    POSTED = r"^````markdown\n(.*?)^````$|^(<!-- the comment -->\n)(?:>[^\n]*\n)*"

    def __init__(self, repo, github):
        self.repo, self.github = repo, github
        self.pull = self.branch = self.issue = None

    def page(self, text):
        """The page, with the output that its steps really give."""
        played = re.sub(f"{self.PART}|{self.POSTED}", self.part, text)
        return played.replace(str(self.repo.path), "/path/to/shop")

    def part(self, found):
        given, language, body, post, comment_mark = found.groups()
        if post:
            self.post(post)
            return found[0]
        if comment_mark:
            return comment_mark + self.comment()
        if language == "console":
            played = (f"{step}\n{self.step(step)}" for step in re.findall(self.STEP, body))
            return f"```console\n{''.join(played)}```"
        if given:
            done = self.repo.run("bash", "-c", given)
            assert done.returncode == 0, done.stderr
        elif body.startswith("# .scopegate/policy.yml"):
            self.repo.begin(body)
        elif body.startswith("# acme/rules: .scopegate/policy.yml"):
            self.share(body)
        elif own := re.match(r"# (\S+/\.scopegate/policy\.yml)\n", body):
            self.repo.on_main({own[1]: body})
        return found[0]

    def share(self, policy):
        owner = self.repo.path.parent / "acme"
        owner.mkdir()
        rules = Scratch.create(owner, name="rules.git")
        rules.git("tag", "v1", rules.commit({".scopegate/policy.yml": policy}))
        self.repo.git("remote", "add", "origin", str(owner / "shop.git"))

    def post(self, text):
        """A maintainer writes it: as the issue, and after that as comments on the issue."""
        if self.issue:
            self.issue.comment("maintainer", text)
        else:
            self.issue = self.github.open_issue(text, title="Raise the client timeout")

    def comment(self):
        """What the gate then says on the pull request, as a quotation."""
        self.github.run_gate(self.opened())
        report = re.search(r"(?s)### .*?(?=\n\n<sub>)", self.pull.report)[0]
        return "".join(f"> {line}".rstrip() + "\n" for line in report.splitlines())

    def opened(self):
        """The pull request of the branch that is checked out."""
        body = f"Fixes #{self.issue.number}" if self.issue else ""
        branch = self.repo.git("branch", "--show-current")
        if branch != self.branch:
            self.pull, self.branch = self.github.open_pull(branch, body=body), branch
        return self.pull

    def step(self, step):
        last_word = step.rstrip("]").split()[-1]
        if step.startswith("$ "):
            return self.shell(step[2:])
        if step.startswith("agent$ "):
            line = step.removeprefix("agent$ ")
            refusal = self.hook("PreToolUse", "Bash", command=line)
            return refusal or self.shell(line) + self.hook("PostToolUse", "Bash", command=line)
        if step.startswith("[The agent tries to edit "):
            return self.hook("PreToolUse", "Edit", file_path=str(self.repo.path / last_word))
        self.opened()
        if step == "[The job runs]":
            return self.github.run_gate(self.pull).log
        self.pull.comment(*re.fullmatch(r"\[(\w+) comments: (.*)\]", step).groups())
        return ""

    def shell(self, line):
        return self.repo.run("bash", "-c", f"exec 2>&1; {line}").stdout

    def hook(self, event, tool, **given):
        call = {"session_id": "a", "cwd": str(self.repo.path), "hook_event_name": event}
        call |= {"tool_name": tool, "tool_input": given, "tool_use_id": json.dumps(given)}
        done = self.repo.scopegate("hook", "claude", stdin=json.dumps(call))
        assert (done.returncode, done.stderr) == (0, "")
        reply = json.loads(done.stdout or "{}").get("hookSpecificOutput", {})
        told = reply.get("permissionDecisionReason") or reply.get("additionalContext")
        return f"{told}\n" if told else ""


def without_commit_ids(text):
    """Digests, which have 32 digits, must match."""
    return re.sub(r"\b(?:[0-9a-f]{40}|[0-9a-f]{7,12})\b", "COMMIT", text)


def shows_output(page):
    return blocks(page, "console") or "\n<!-- the comment -->" in page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", list(filter(shows_output, PAGES)), ids=lambda p: p.name)
def test_the_output_shown_is_real(repo, page):
    repo.commit(
        {
            "src/client/http.py": "TIMEOUT = 5\n",
            "src/billing/invoice.py": "TIMEOUT = 5\n",
            "tests/test_client.py": "",
            "tools/bump.sh": 'for f in src/*/*.py; do echo "TIMEOUT = $1" > $f; done\n',
        }
    )
    shown = page.read_text(encoding="utf-8")
    with LoopbackGitHub(repo) as github:
        real = Player(repo, github).page(shown)
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(real, encoding="utf-8")
    else:
        assert without_commit_ids(shown) == without_commit_ids(real), (
            "see UPDATE_DOCS in testing.md"
        )


def test_data_loads():
    loaded = 0
    for page in PAGES:
        for text in blocks(page, "yaml"):
            if text.startswith("# .github/workflows/"):  # steps to add
                assert all("uses" in step for step in yaml.safe_load(text)), page
            else:
                kind = "task" if text.startswith("# .scopegate/approved/") else "policy"
                loaded += bool(load_contract(text.encode(), f"{kind}.yml", kind).stated)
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


def test_the_architecture_page_names_real_files_and_every_package():
    page = (PROJECT / "docs/maintainers/architecture.md").read_text(encoding="utf-8")
    named = re.findall(r"`([\w/]+\.py)`", page)
    folders = (PROJECT, *(file.parent for file in PROJECT.glob("scopegate/**/__init__.py")))
    assert [name for name in named if not any((f / name).exists() for f in folders)] == []
    packages = [file.parent.name for file in PROJECT.glob("scopegate/*/__init__.py")]
    assert [name for name in packages if f"  {name}/" not in page] == []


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


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_issue_form_yields_its_task(newline):
    form = yaml.safe_load((PROJECT / "examples/issue-form/agent-task.yml").read_text())
    sections = [
        f"### {field['label']}\n\n{field.get('placeholder', 'Fix `src/a.py`.')}"
        for field in (field["attributes"] for field in form["body"])
    ]
    scope = read_scope("\n\n".join(sections).replace("\n", newline))
    assert scope.allowed == ("src/export/", "tests/export/")
    assert (scope.forbidden, scope.unread) == (("src/billing/",), ())


def test_init_offers_the_issue_form(repo):
    assert "init --issue-form" in repo.scopegate("init").stdout
    said = repo.scopegate("init", "--issue-form").stdout
    assert "agent-task.yml: written" in said
    assert "init --issue-form" not in said and "move it aside" not in said
    written = repo.path / ".github/ISSUE_TEMPLATE/agent-task.yml"
    assert written.read_text() == (PROJECT / "examples/issue-form/agent-task.yml").read_text()
