"""The level that a sign gets, what excuses it, and what its approval covers."""

import jsonschema
import pytest
import yaml

from scopegate.contract.load import load_contract
from scopegate.contract.write import json_schema
from scopegate.core.case import Case
from scopegate.core.change import Change
from scopegate.core.comments import Approval
from scopegate.core.content import NotRead, Sign
from scopegate.core.contract import AppliedContract
from scopegate.core.decide import decide
from scopegate.core.errors import CheckError
from scopegate.core.lint import likely_mistakes
from scopegate.state.packing import pack, unpack

PATHS = {
    "policy": ".scopegate/policy.yml",
    "shared": "acme/rules@v1",
    "folder": "src/.scopegate/policy.yml",
    "task": ".scopegate/tasks/T.yml",
}
TASK = "forbidden_paths: [z]\nrollback_plan: Revert.\n"
LOCK = Sign("lock_churn", "src/yarn.lock", "It moved.", topic=r"\bbump\b")


def layer(kind, level=None, more="", vouched=True):
    text = f"content_checks: {{lock_churn: {level}}}\n" if level else "version: 1\n"
    if kind == "task":
        text += TASK + ("" if "allowed_paths" in more else "allowed_paths: [src]\n")
    return AppliedContract(load_contract((text + more).encode(), PATHS[kind], kind), vouched)


def case(*layers, signs=(LOCK,), **facts):
    changes = tuple(Change(sign.path, new_id="1") for sign in signs)
    return Case(layers, **{"changes": changes, "signs": signs, **facts})


def level_in(case):
    for finding in decide(case).findings:
        if finding.is_about_content:
            blocking = "approve" if finding.approvable else "block"
            return "warn" if finding.severity == "warning" else blocking
    return "off"


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ({"policy": None}, "warn"),
        ({"policy": "off"}, "off"),
        ({"policy": "false"}, "off"),
        ({"policy": "{level: block, except: [src]}"}, "off"),
        ({"policy": "{level: block, except: [docs]}"}, "block"),
        ({"policy": "{except: [docs]}"}, "warn"),
        ({"policy": "off", "shared": None}, "off"),
        ({"policy": "off", "shared": "approve"}, "approve"),
        ({"policy": "block", "shared": "approve"}, "block"),
        ({"policy": None, "shared": "off"}, "off"),
        ({"policy": "{level: block, except: [src]}", "shared": "approve"}, "approve"),
        ({"policy": "warn", "shared": "{level: block, except: [src]}"}, "warn"),
        ({"policy": None, "folder": "off"}, "warn"),
        ({"policy": "off", "folder": "approve"}, "approve"),
        ({"policy": None, "folder": "{level: block, except: [yarn.lock]}"}, "warn"),
        ({"policy": "block", "task": "{level: block, except: [src]}"}, "block"),
        ({"policy": "off", "task": "block"}, "block"),
        ({"task": "off"}, "warn"),
    ],
    ids=str,
)
def test_the_level(levels, expected):
    layers = [layer(kind, level) for kind, level in levels.items()]
    assert level_in(case(*layers)) == expected
    assert level_in(case(*(unpack(pack(one)) for one in layers))) == expected


def test_a_folder_raises_a_level_only_there():
    elsewhere = (LOCK._replace(path="web/yarn.lock"),)
    assert level_in(case(layer("policy"), layer("folder", "block"), signs=elsewhere)) == "warn"


@pytest.mark.parametrize("level", ["warn", "approve", "block"])
@pytest.mark.parametrize(
    ("task", "title", "excused"),
    [
        (None, "Bump alpha", ["warn"]),
        (None, "Refresh `yarn.lock`.", ["warn"]),
        (None, "Fix the bumper", []),
        (layer("task", more="goal: Bump alpha"), "", ["warn", "approve"]),
        (layer("task", more="goal: Bump alpha", vouched=False), "", []),
        (layer("task", more="allowed_paths: [src, ./src/yarn.lock]"), "", ["warn", "approve"]),
        (layer("task", more="allowed_paths: [src, 'src/*.lock', '**/yarn.lock']"), "", []),
    ],
)
def test_what_excuses(task, title, excused, level):
    tasks = [task] if task else []
    own = case(layer("policy", level), *tasks, titles=(title,))
    assert level_in(own) == ("off" if level in excused else level)
    shared = case(layer("policy"), layer("shared", level), *tasks, titles=(title,))
    assert level_in(shared) == level


@pytest.mark.parametrize(
    ("goal", "is_excused"),
    [
        ("Fix the cart. Don't edit package.json, tsconfig.json or yarn.lock.", False),
        ("Fix the cart without a bump of alpha", False),
        ("Fix the cart, with no version bump", False),
        ("Fix the cart and leave yarn.lock alone", False),
        ("Fix the cart; yarn.lock must not change", False),
        ("Bump alpha without breaking the cart", True),
        ("Do not touch the cart. Bump alpha.", True),
        ("Avoid the crash by a bump of alpha", True),
        ("Bump alpha, and keep the cart unchanged", True),
        ("The cart no longer builds, so refresh yarn.lock", True),
    ],
)
def test_what_a_goal_rules_out_is_not_excused(goal, is_excused):
    task = layer("task", more=f'goal: "{goal}"')
    assert level_in(case(layer("policy", "approve"), task)) == ("off" if is_excused else "approve")


def test_nothing_excuses_a_weakened_check():
    task = layer("task", more="goal: Bump it\nallowed_paths: [src/yarn.lock]")
    signs = (LOCK._replace(code="test_weakened"),)
    assert level_in(case(layer("policy"), task, signs=signs, titles=("Bump it",))) == "warn"


def test_an_unjudged_change_gets_no_finding():
    assert level_in(case(layer("policy", "block"), is_exempt=True)) == "off"


def approved(case):
    needs = decide(case).approvals_needed
    return case._replace(approvals=tuple(Approval(need.digest, "mia") for need in needs))


def test_an_approval_covers_those_files_and_no_others():
    given = approved(case(layer("policy", "approve")))
    other = Change("src/other.lock", new_id="2")
    assert decide(given._replace(changes=(*given.changes, other))).state == "allowed"
    assert decide(given._replace(changes=(Change(LOCK.path, new_id="2"),))).state == "blocked"
    signs = (LOCK, LOCK._replace(path=other.path))
    assert decide(given._replace(changes=(*given.changes, other), signs=signs)).state == "blocked"


def test_one_round_approves_a_task_and_what_it_does_not_excuse():
    task = layer("task", more="allowed_paths: [src, src/yarn.lock]", vouched=False)
    signs = (LOCK, LOCK._replace(path="src/other.lock"))
    report = decide(approved(case(layer("policy", "approve"), task, signs=signs)))
    assert report.state == "allowed"
    assert report.warnings == ["contract_unapproved:T", "lock_churn:src/other.lock"]


@pytest.mark.parametrize(
    ("level", "file", "expected"),
    [
        ("block", NotRead("tests/test_a.py", "binary", is_lost=True), "approve"),
        ("warn", NotRead("tests/test_a.py", "binary", is_lost=True), "off"),
        ("approve", NotRead("tests/test_a.py", "binary"), "off"),
        ("approve", NotRead("tests/data.json", "too large", is_lost=True), "off"),
        ("approve", NotRead("src/a.py", "too large", is_lost=True), "off"),
    ],
)
def test_a_test_that_cannot_be_read(level, file, expected):
    text = f"content_checks: {{test_weakened: {level}}}".encode()
    policy = AppliedContract(load_contract(text, PATHS["policy"], "policy"))
    assert level_in(Case((policy,), (Change(file.path),), not_read=(file,))) == expected


@pytest.mark.parametrize(
    ("path", "is_named"),
    [
        ("AGENTS.md", True),
        ("web/CLAUDE.local.md", True),
        (".cursor/rules/style.mdc", True),
        (".github/copilot-instructions.md", True),
        ("docs/agents.md", False),
        ("src/SUBAGENTS.md", False),
    ],
)
def test_instructions(path, is_named):
    warnings = decide(Case((layer("policy"),), (Change(path),))).warnings
    assert (f"instructions_changed:{path}" in warnings) == is_named


@pytest.mark.parametrize(
    ("value", "error"),
    [
        ("off", None),
        ("false", None),
        ("{}", None),
        ("{stray_file: off, lock_churn: {level: block, except: [a]}}", None),
        ("on", "Expected `off`"),
        ("[stray_file]", "Expected `off`"),
        ("{stray_files: warn}", "Unknown key `stray_files`"),
        ("{stray_file: true}", "`true` is not valid"),
        ("{stray_file: {level: warn, exept: [a]}}", "Unknown key `exept`"),
    ],
)
def test_the_loader_and_the_schema_agree(value, error):
    text = f"content_checks: {value}"
    validator = jsonschema.Draft202012Validator(json_schema())
    assert validator.is_valid(yaml.safe_load(text)) == (error is None)
    if error is None:
        assert "content_checks" in load_contract(text.encode(), "p.yml", "policy").stated
        return
    with pytest.raises(CheckError) as raised:
        load_contract(text.encode(), "p.yml", "policy")
    assert error in raised.value.problems[0].cause


@pytest.mark.parametrize(
    ("own", "above", "is_ignored"),
    [
        (layer("task", "off"), layer("policy"), True),
        (layer("folder", "{except: [a]}"), layer("policy", "block"), True),
        (layer("policy", "warn"), layer("shared", "approve"), True),
        (layer("policy", "off"), layer("shared"), False),
        (layer("task", "block"), layer("policy", "approve"), False),
    ],
)
def test_lint_names_a_level_that_is_ignored(own, above, is_ignored):
    remarks = likely_mistakes(own.contract, [above.contract], None)
    assert any("cannot lower" in remark.says for remark in remarks) == is_ignored


@pytest.mark.parametrize(
    ("titles", "level"),
    [
        (("Update yarn.lock", "Add export", "Test export"), "off"),
        (("Update yarn.lock", "Add export", "Test export", "Document export"), "warn"),
        (("Revert unrelated yarn.lock changes",), "warn"),
    ],
)
def test_a_passing_or_disowning_subject_excuses_nothing(titles, level):
    assert level_in(case(layer("policy"), titles=titles)) == level
