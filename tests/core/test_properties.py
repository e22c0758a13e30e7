"""What must hold for any contracts and any change."""

import json

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from scopegate.contract.keys import FOLDER_KEYS, KEYS
from scopegate.contract.load import load_contract
from scopegate.core.case import Case
from scopegate.core.change import Change
from scopegate.core.command_line import Place
from scopegate.core.contract import AppliedContract
from scopegate.core.decide import decide
from scopegate.inputs.logs import plain_run
from scopegate.render.json import render_json
from scopegate.render.markdown import render_markdown

seeded = settings(derandomize=True, max_examples=120, deadline=None, database=None)


def some(*choices):
    return st.lists(st.sampled_from(choices), max_size=3, unique=True)


PATTERNS = some("**", "app", "app/*.py", "*.md", "docs/**", "!app/gen", "lib/{a,b}.c")
COMMANDS = ("make *", "rm *", "curl *")
RULES = {
    **dict.fromkeys(("forbidden_paths", "warn_paths", "block_paths", "uncounted_paths"), PATTERNS),
    **dict.fromkeys(("violation_budget", "max_files_changed", "max_commands"), st.integers(0, 3)),
    "max_diff_lines": st.integers(0, 30),
    "violation_severity": st.sampled_from(["error", "warning"]),
    "allowed_commands": some(*COMMANDS, "@read-only"),
    "forbidden_commands": some(*COMMANDS),
    "network_egress": some("a.test", "*.test"),
    "acceptance_criteria": some("make t", "rm x"),
    "approvals_required": some("file_deletion", "tell the team"),
}
POLICIES = st.fixed_dictionaries(
    {"goal": st.just("x")}, optional={"allowed_paths": PATTERNS, **RULES}
)
TASKS = st.fixed_dictionaries(
    {"id": st.sampled_from("TU"), "allowed_paths": PATTERNS}, optional=RULES
)
PATHS = some("app/a.py", "app/gen/b.py", "README.md", "docs/c.md", "lib/a.c", ".gitlab-ci.yml")
LINES = st.none() | some("ls", "make t", "rm x", "curl https://b.test", "curl $U", "eval x")


def load(keys, kind="task"):
    return load_contract(json.dumps(keys).encode(), f"{kind}.json", kind)


def report(policy, tasks, paths, lines, others=()):
    contracts = (load(policy, "policy"), *others, *map(load, tasks))
    layers = tuple(map(AppliedContract, contracts))
    changes = tuple(
        Change(path, None, 7, 0, "100644", "000000" if "docs" in path else "100644")
        for path in paths
    )
    return decide(Case(layers, changes, () if lines is None else (plain_run(lines, Place()),)))


@seeded
@given(POLICIES, st.lists(TASKS, min_size=1, max_size=2), PATHS, LINES)
def test_a_task_never_removes_a_block_that_the_policy_gives(policy, tasks, paths, lines):
    assert_keeps(report(policy, tasks, paths, lines), report(policy, [], paths, lines))


def assert_keeps(layered, alone):
    for reason in alone.reasons:
        # A path or a line has one code, so a layer may raise it to "forbidden".
        code, _, subject = reason.partition(":")
        assert {*layered.reasons} & {reason, f"{code.partition('_')[0]}_forbidden:{subject}"}


@seeded
@given(POLICIES, POLICIES, st.lists(TASKS, max_size=1), PATHS, LINES)
def test_neither_of_two_policies_removes_a_block_of_the_others(root, shared, tasks, paths, lines):
    both = report(root, tasks, paths, lines, [load(shared, "shared")])
    assert_keeps(both, report(root, [], paths, lines))
    assert_keeps(both, report(shared, [], paths, lines))


@seeded
@given(POLICIES, POLICIES, st.lists(TASKS, max_size=1), PATHS, LINES)
def test_a_folders_policy_removes_no_block_and_rules_only_its_folder(
    root, own, tasks, paths, lines
):
    keys = {"max_binary_bytes": 9} | {key: own[key] for key in FOLDER_KEYS if key in own}
    folder = load_contract(json.dumps(keys).encode(), "app/.scopegate/policy.json", "folder")
    layered, alone = (report(root, tasks, paths, lines, more) for more in ([folder], []))
    assert_keeps(layered, alone)
    if not any(path.startswith("app/") for path in paths):
        assert layered.reasons == alone.reasons


@seeded
@given(POLICIES, st.lists(TASKS, min_size=2, max_size=3), PATHS, LINES)
def test_equal_inputs_in_any_order_give_equal_bytes(policy, tasks, paths, lines):
    first, second = (
        report(policy, tasks, paths, lines),
        report(policy, tasks[::-1], paths[::-1], lines),
    )
    assert render_json(first) == render_json(second)
    assert render_markdown(first) == render_markdown(second)


@seeded
@given(TASKS)
def test_a_digest_ignores_spelling(task):
    aliases = {key.name: key.aliases[-1] for key in KEYS if key.aliases}
    respelled = {aliases.get(k, k): v[::-1] if isinstance(v, list) else v for k, v in task.items()}
    text = "# note\nversion: 1\nx-ticket: 7\n" + yaml.safe_dump(respelled)
    assert load_contract(text.encode(), "elsewhere/other.yml", "task").digest == load(task).digest


@seeded
@given(TASKS, TASKS, st.sampled_from(["id", "allowed_paths", *RULES]))
def test_a_digest_changes_with_any_change_of_meaning(task, other, key):
    edited = {k: v for k, v in task.items() if k != key} | (
        {key: other[key]} if key in other else {}
    )
    before, after = (set(v) if isinstance(v, list) else v for v in (task.get(key), edited.get(key)))
    assert (load(task).digest == load(edited).digest) is (before == after)


def test_digests_that_users_have_stored():
    full = {
        "goal": "修复",
        "allowed_paths": ["b", "a"],
        "max_diff_lines": 40,
        "time_budget_minutes": 1.5,
        "network_egress": ["A.test"],
        "approvals_required": ["symlink", {"name": "db", "paths": "*.sql"}],
    }
    assert load({"id": "T", "allowed_paths": "a"}).digest == "c85b1cf2e2df2bf30522f53bb4219858"
    assert load(full).digest == "32bf8f99d5c458b4a8599fe5776599ed"
    change = Change(".gitlab-ci.yml", None, 1, 0, "000000", "100644", "0" * 40, "1" * 40)
    case = Case((AppliedContract(load({"max_commands": 1}, "policy")),), (change,))
    assert [need.digest for need in decide(case).approvals_needed] == [
        "f32cb2006b952ec273c8f361318df8dc",
        "e71c5e11bebc128b98631df4b305fff5",
    ]
