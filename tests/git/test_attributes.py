"""No attribute, wherever it is set, alters a count."""

import pytest

from tests.gate.outcomes import FILES, PNG, POLICY, committed, outcome
from tests.support.scratch import lines


@pytest.mark.parametrize("rule", ["* -diff", "* binary"])
def test_a_change_cannot_zero_its_own_count(repo, rule):
    repo.begin(POLICY + "max_diff_lines: 50\n", FILES)
    repo.commit({".gitattributes": f"{rule}\n", "src/big.py": lines(100)})
    for head in (["--head", "HEAD"], ["--staged"], []):
        assert outcome(repo.check("--base", "main", *head)) == (2, 101, ["max_diff_lines_exceeded"])


@pytest.mark.parametrize(
    "place", [".gitattributes", ".git/info/attributes", "../home/.config/git/attributes"]
)
def test_attributes_outside_the_change_do_not_count(repo, place):
    repo.begin(POLICY, FILES)
    repo.commit({"src/big.py": lines(100)})
    repo.write({place: "* -diff\n"})
    assert repo.git("diff", "--numstat", "main", "HEAD") == "-\t-\tsrc/big.py"
    assert outcome(committed(repo)) == (1, 100, [])


def test_attributes_that_are_only_in_the_index_do_not_count(repo):
    repo.begin(POLICY, FILES)
    repo.commit({"src/big.py": lines(100)})
    repo.write({".gitattributes": "* -diff\n"})
    repo.git("add", ".gitattributes")
    repo.write({".gitattributes": None})
    assert outcome(committed(repo)) == (1, 100, [])


def test_a_change_cannot_pass_a_binary_off_as_text(repo):
    repo.begin(POLICY + "max_binary_bytes: 100\n", FILES)
    repo.commit({".gitattributes": "* diff\n", "logo.png": PNG})
    assert outcome(committed(repo)) == (2, 1, ["max_binary_bytes_exceeded"])


def test_a_merge_attribute_does_not_alter_what_would_land(repo):
    repo.begin(POLICY, FILES | {".gitattributes": "* merge=ours\n"})
    repo.git("config", "merge.ours.driver", "true")
    repo.commit({"secret/key.py": FILES["secret/key.py"] + "ours\n"})
    repo.on_main({"secret/key.py": "theirs\n" + FILES["secret/key.py"]})
    assert outcome(committed(repo)) == (1, 1, ["path_forbidden:secret/key.py"])
