"""Which changes count as the repair of a policy that does not load."""

import pytest

from scopegate.core.errors import Source, failure
from scopegate.core.repairs import is_repair, with_repair_advice

ROOT, FOLDERS = ".scopegate/policy.yml", "web/.scopegate/policy.yml"


@pytest.mark.parametrize(
    ("folder", "changed", "keeps_root_policy", "expected"),
    [
        ("", [ROOT], True, True),
        ("", [ROOT, ".scopegate/policy.yaml"], True, True),
        ("", [ROOT], False, False),
        ("", [ROOT, "a.py"], True, False),
        ("", [FOLDERS], True, False),
        ("", [], True, False),
        ("web/", [FOLDERS], False, True),
        ("web/", [FOLDERS, "api/a.py"], True, True),
        ("web/", [FOLDERS, "web/a.py"], True, False),
        ("web/", [ROOT], True, False),
    ],
)
def test_what_is_a_repair(folder, changed, keeps_root_policy, expected):
    assert is_repair(folder, changed, keeps_root_policy) == expected


@pytest.mark.parametrize(
    ("broken", "whose"), [(ROOT, "the base branch's text"), ("org/rules.yml", "the shared policy")]
)
def test_the_advice_says_where_the_fault_lies(broken, whose):
    error = failure("contract_invalid", "Bad.", "Mend it.", Source(broken, 1))
    [problem] = with_repair_advice(error, "", ROOT).problems
    assert problem.fix.startswith(f"Mend it. That is {whose}:")
    assert f"edits `{ROOT}`" in problem.fix
