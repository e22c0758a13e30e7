import json

import pytest

from scopegate.contract.load import load_contract
from scopegate.core.errors import CheckError
from tests.support.scratch import PROJECT


def load(text, path="c.yml", kind="policy"):
    return load_contract(text if isinstance(text, bytes) else text.encode(), path, kind)


def problems(text, path="c.yml", kind="policy", code="contract_invalid"):
    with pytest.raises(CheckError) as refused:
        load(text, path, kind)
    assert refused.value.code == code
    return [str(problem) for problem in refused.value.problems]


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("forbidden_paths:\n  - *.py\n", 2, "Quote"),
        ("forbidden_paths:\n  - **/x\n", 2, "Quote"),
        ("forbidden_paths:\n  - *vault\n", 2, "Quote"),
        ("forbidden_paths:\n  - @types/**\n", 2, "Quote"),
        ("forbidden_paths:\n  - [id]/x\n", 2, "Quote"),
        ("forbidden_paths: [lib/*.{ts,tsx}]\n", 1, "Quote"),
        ("forbidden_paths:\n  - !vault\n", 2, "Quote"),
        ("forbidden_paths:\n  - ! vault\n", 2, "Quote"),
        ("forbidden_paths:\n  - &x\n", 2, "Quote"),
        ("forbidden_paths:\n  - #notes\n", 2, "empty"),
        ("forbidden_paths:\n", 1, "empty"),
        ("forbidden_paths: null\n", 1, "empty"),
        ("network_egress:\n", 1, "empty"),
        ("forbidden_paths:\n  - lib/**\n    - docs/**\n", 2, "spans lines"),
        ("forbidden_paths:\n  -lib/**\n", 2, "space after"),
        ("forbidden_paths: lib, docs\n", 1, "Write a list"),
        ('forbidden_paths: ["lib\\new"]\n', 1, "control"),
        ('forbidden_paths: ["lib\\src"]\n', 1, "single quotes"),
        ("forbidden_paths:\n\t- lib\n", 2, "tab"),
        ('goal: "open\nowner: x\n', 1, "quote"),
        ("goal: Fix: the thing\n", 1, "Quote"),
        ("goal: a\ngoal: b\n", 2, "Duplicate"),
        ("allowed_paths: a\nallowed_files: b\n", 2, "same key"),
        ("goal: a\n---\ngoal: b\n", 3, "second document"),
        ("", 1, "empty"),
        ("# only a comment\n", 1, "empty"),
        ("- lib\n", 1, "mapping"),
        ("version: 2\n", 1, "version 1"),
        ("max_files: 3\n", 1, "`max_files_changed`"),
        ("forbidden_paths: |\n  a\n  b\n", 1, "Write a list"),
        ("maxDiffLines: 3\n", 1, "`max_diff_lines`"),
        *(
            (f"max_commands: {n}\n", 1, "whole")
            for n in ("1:30", "yes", ".inf", "1e3", "-1", "9" * 5000)
        ),
        ("require_task: yes\n", 1, "true or false"),
        ("violation_severity: fatal\n", 1, "error or warning"),
        ("id: ../up\n", 1, "safe file name"),
        ("allowed_commands: ['@readonly']\n", 1, "`@read-only`"),
        ("forbidden_commands: ['@git-push']\n", 1, "only allow"),
        ("network_egress: ['https://example.com']\n", 1, "no scheme"),
        ("approvers: ['@org/team/more']\n", 1, "a team is"),
        ("approvals_required: [file_deletions]\n", 1, "`file_deletion`"),
        ("approvals_required: [{name: db}]\n", 1, "`paths` or `commands`"),
        ("applies_to: {author: [x]}\n", 1, "`authors`"),
        ("required_fields: [rollback]\n", 1, "`rollback_plan`"),
        ("branches: ['x/**']\n", 1, "only in a task"),
        (b"goal: a\nowner: caf\xe9\n", 2, "UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_fix(text, line, says):
    [problem] = problems(text)
    assert problem.startswith(f"c.yml:{line}: ")
    assert says in problem


def test_all_errors_come_at_once_even_past_syntax_errors():
    text = "allowed_paths:\n  - *.py\n  - **/x\nforbiden_paths: a\nmax_commands: few\n"
    assert [problem[:7] for problem in problems(text)] == [f"c.yml:{n}" for n in (2, 3, 4, 5)]


def test_json_errors_have_lines():
    text = '{\n\t"goal": "a",\n\t"goal": "b",\n\t"max_commands": true,\n\t"allowed_files": [null]}'
    assert [problem[:8] for problem in problems(text, "c.json")] == [
        f"c.json:{n}" for n in (3, 4, 5)
    ]
    assert problems('{\n"goal":\n"a",}', "c.json")[0].startswith("c.json:3: Not valid JSON")


def test_a_task_needs_allowed_paths_and_cannot_state_policy_keys():
    found = problems("goal: x\nallow_overrides: true\n", kind="task")
    assert "needs `allowed_paths`" in found[0]
    assert "only in the policy" in found[1]


@pytest.mark.parametrize(
    "typed", ["0123456", "1234567", "12e4567", "0b10101", "no", "1.10", "2025-13-45"]
)
def test_scalars_stay_as_typed(typed):
    assert load(f"source_commit: {typed}\n").source_commit == typed


def test_lenient_where_nothing_is_in_doubt():
    contract = load(
        "$schema: s\nversion: 1\nx-team: [a]\n"
        "max_commands: 010\nallowed_paths: lib\nnetwork_egress: null\n---\n"
    )
    assert contract.stated == {"max_commands": 10, "allowed_paths": ["lib"]}
    assert load('{"goal": "\\ud83d\\ude00"}', "c.json").goal == "😀"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("c.yml", "goal: 订单\nallowed_paths:\t\n  - 源/**\n"),
        ("c.json", '{\n\t"goal": "订单", "allowed_paths": ["源/**"]}'),
    ],
)
def test_a_file_as_people_save_it_means_the_same(path, text, encoding):
    saved = (text + "\n\n").replace("\n", "\r\n").encode(encoding)
    assert load(saved, path).digest == load(text, path).digest


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("x-a: " + "[" * 100_000, "c.yml"),
        ("[" * 100_000, "c.json"),
        ('{"x-a": ' + "[" * 21 + "]" * 21 + "}", "c.json"),
        ("#" * (1 << 20) + "\ngoal: a", "c.yml"),
        (json.dumps({"allowed_paths": [f"p{n}" for n in range(10_001)]}), "c.json"),
    ],
    ids=["deep-yaml", "deep-json", "just-too-deep", "large", "patterns"],
)
def test_limits(text, path):
    assert "over the limit" in problems(text, path, code="limit_exceeded")[0]


def test_aliases_are_never_expanded():
    bomb = "x-0: &a0 [x]\n" + "".join(f"x-{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))
    assert all("its own syntax" in problem for problem in problems(bomb))


@pytest.mark.parametrize(
    "path", sorted((PROJECT / "examples/contracts").iterdir()), ids=lambda p: p.name
)
def test_example_contracts_load(path):
    kind = "policy" if path.stem.endswith("policy") else "task"
    assert load(path.read_bytes(), path.name, kind).stated


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("p.yml", "max_files_changed: 3.0\ndocs_paths_soft: [docs]"),
        ("p.json", '{"max_files_changed": 3.00, "docs_paths_soft": "docs"}'),
    ],
)
def test_other_spellings_mean_the_same(name, typed):
    clean = load_contract(b"max_files_changed: 3\nwarn_paths: [docs]", "p.yml", "policy")
    assert load_contract(typed.encode(), name, "policy").digest == clean.digest


@pytest.mark.parametrize("typed", ["3.5", "1.000", "3."])
def test_a_doubtful_count_is_refused(typed):
    with pytest.raises(CheckError, match="not a whole number"):
        load_contract(f"max_diff_lines: {typed}".encode(), "p.yml", "policy")


@pytest.mark.parametrize(
    ("line", "lost"),
    [
        ("goal: Fix #12 in the parser", "#12 in the parser"),
        ("goal: Réparer 解析 😀\r\n  again #12\r", "#12"),
        ("acceptance_criteria:\n  - grep -q x #y.txt", "#y.txt"),
        ("goal: Fix it # a comment", None),
        ("goal: 'Fix #12'", None),
        ("goal: Port it to C#", None),
        ("max_files_changed: 3 #small", None),
    ],
)
def test_lint_warns_of_text_that_a_hash_cut_short(repo, line, lost):
    repo.write({".scopegate/policy.yml": f"\ufeffmax_diff_lines: 9\n{line}\n"})
    done = repo.scopegate("lint", "--strict")
    assert (done.returncode, f"`{lost}`" in done.stdout) == (int(bool(lost)), bool(lost))


def test_lint_advises_on_rules_pasted_from_an_agents_settings(repo):
    pasted = (
        '["Bash(uv publish)", "Read(./.env)", "Edit(docs/**)", WebFetch, mcp__a__b, "Bash(rm:*)"]'
    )
    repo.write({".scopegate/policy.yml": f"max_diff_lines: 9\nforbidden_commands: {pasted}"})
    said = repo.scopegate("lint").stdout
    assert (said.count("rule for another tool"), said.count("Write `")) == (4, 0)
