"""A restricting list that was typed as prose holds as the clean one would."""

import pytest

from scopegate.contract.load import load_contract
from scopegate.core.rules.commands import judge_line
from scopegate.shell.analyse import analyse
from tests.shell.verdicts import PLACE


def policy(text):
    return load_contract(text.encode(), "policy.yml", "policy")


@pytest.mark.parametrize(
    "typed",
    [
        "git push --force *, sudo *",
        "git push --force *,sudo *",
        "git push --force *; sudo *",
        '["git push --force *, sudo *"]',
        '["git push –force *", "sudo *"]',
        '["git push —force *", "sudo *"]',
        '["git push –f *", "sudo *"]',
        "[“git push --force *”, ‘sudo *’]",
        "“git push --force *”，“sudo *”",
        "\n  - git push --force *,\n  - sudo *# never",
        "\n  - • git push --force *\n  - – sudo *",
        "|\n  git push --force *\n  sudo *",
        "Bash(git push --force:*), Bash(sudo:*)",
    ],
)
def test_commands(typed):
    contracts = [policy(f"forbidden_commands: {typed}\n")]
    lines = ("git push origin -f", "sudo ls", "git push", "ls")
    refused = [bool(judge_line(contracts, analyse(line, PLACE))) for line in lines]
    assert refused == [True, True, False, False]


@pytest.mark.parametrize(
    "typed",
    [
        "\n  - src/billing/pay.py,\n  - docs/,",
        "\n  - src/billing/, docs/",
        "\n  - src/billing/# money\n  - docs;",
        "\n  - • src/billing/\n  - – docs/",
        "docs/ src/billing/",
    ],
)
def test_paths(typed):
    paths = policy(f"forbidden_paths: {typed}\n").forbidden_paths
    files = ("src/billing/pay.py", "docs/a.md", "src/client.py", "money")
    assert [bool(paths.match(file)) for file in files] == [True, True, False, False]


def test_the_entry_still_means_what_it_says_and_is_named_as_typed():
    paths = policy("forbidden_paths: ['Smith, John.pdf', 'notes, *', '* copy']").forbidden_paths
    assert paths.match("Smith, John.pdf").text == "Smith, John.pdf"
    assert not paths.match("app.py")


def test_a_list_that_permits_gains_nothing():
    assert not policy("allowed_paths: ['docs/, src/']").allowed_paths.match("src/a.py")
