"""What `new --goal` finds in real repositories."""

import os

import pytest

from scopegate.contract.load import posted_task
from scopegate.inputs.scope_text import read_scope

FILLER = {f"p{n}/f{n}.txt": "filler\n" for n in range(30)}


def proposed(repo, goal):
    done = repo.scopegate("new", "--goal", goal, "--print")
    assert done.returncode == 0, done.stderr
    return dict(line.strip().split(": ", 1) for line in done.stderr.splitlines()[:-1])


def with_history(repo):
    repo.commit(FILLER | {"net.txt": "SOCKET_TIMEOUT = 3\n", "theme.css": "1\n"})
    repo.write({"theme.css": "2\n"})
    repo.git("commit", "-qam", "Darken the banner")


def test_contents_and_history_give_their_reasons(repo):
    with_history(repo)
    for setting in ("color.ui always", "grep.lineNumber true", "grep.column true"):
        repo.git("config", *setting.split())
    assert proposed(repo, "Raise timeouts") == {"net.txt": "it mentions timeouts"}
    assert proposed(repo, "Widen the banner") == {"theme.css": 'it changed in "Darken the banner"'}
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_each_entry_is_tied_to_the_goal_and_exists(repo):
    repo.commit(FILLER | {"export.txt": "", "old_export.txt": ""})
    for number in range(6):
        repo.commit({"login.txt": f"{number}\n"})
    (repo.path / "old_export.txt").unlink()
    assert list(proposed(repo, "Fix the export timeout")) == ["export.txt"]


def test_only_files_that_people_write_are_searched(repo):
    unread = ("made.txt", "a.min.js", "yarn.lock", "x/vendor/a.txt", "gone.txt", "pipe.txt")
    repo.commit(
        dict.fromkeys(unread, "timeout\n")
        | {"big.txt": "timeout\n" * 50_000, "a.bin": "\0timeout\n"}
        | {".gitattributes": "made.txt linguist-generated=true\n"}
    )
    for name in ("gone.txt", "pipe.txt"):
        (repo.path / name).unlink()
    os.mkfifo(repo.path / "pipe.txt")
    repo.write({" new ": "timeout\n"})
    assert list(proposed(repo, "Raise the timeout")) == ["?new?"]


def test_a_partial_clone_fetches_nothing(repo, tmp_path):
    with_history(repo)
    repo.git("config", "uploadpack.allowFilter", "true")
    for number, (flag, goal, path) in enumerate(
        [
            ("--filter=blob:none", "banner", "theme.css"),
            ("--filter=tree:0", "timeout", "net.txt"),
            ("--depth=1", "banner timeout", "net.txt"),
        ]
    ):
        clone = type(repo)(tmp_path / f"clone{number}", repo.env)
        repo.git("clone", "-q", flag, repo.path.as_uri(), str(clone.path))
        before = clone.git("count-objects", "-v")
        assert list(proposed(clone, goal)) == [path]
        assert clone.git("count-objects", "-v") == before


def test_a_common_word_still_gives_a_narrow_draft(repo):
    files = {f"p{n % 40}/f{n}.txt": "timeout\n" for n in range(600)}
    repo.commit(files | {"billing/a.txt": "timeout\n"})
    goal = "Raise the timeout, but don't touch billing"
    [block] = read_scope(repo.scopegate("new", "--goal", goal, "--print").stdout).blocks
    task = posted_task(block, "issue", "T", "Title", None)
    assert len(task.stated["allowed_paths"]) <= 12
    assert 0 < sum(bool(task.allowed_paths.match(path)) for path in files) <= 24
    assert not task.allowed_paths.match("billing/a.txt")


def drafted(repo, goal):
    done = repo.scopegate("new", "--goal", goal, "--print")
    assert done.returncode == 0, done.stderr
    [block] = read_scope(done.stdout).blocks
    return posted_task(block, "issue", "T", "Title", None).allowed_paths


@pytest.mark.parametrize(
    ("named", "module", "test"),
    [
        ("src/exports.py", "src/exports.py", "tests/test_export.py"),
        ("src/exports.py", "src/exports.py", "src/test_export.py"),
        ("src/category.py", "src/category.py", "tests/unit/test_categories.py"),
        ("src/boxes.py", "src/boxes.py", "tests/box/test_lid.py"),
        ("web/Users.tsx", "web/Users.tsx", "web/User.test.tsx"),
        ("cmd/route.go", "cmd/route.go", "cmd/routes_test.go"),
        ("src/shop/", "src/shop/orders.py", "tests/test_order.py"),
    ],
)
def test_a_test_is_found_under_the_singular_or_plural(repo, named, module, test):
    other = f"{test.partition('/')[0]}/test_else.py"
    repo.commit(dict.fromkeys((module, test, other), ""))
    allowed = drafted(repo, f"Fix {named}")
    assert (bool(allowed.match(test)), allowed.match(other)) == (True, None)


def test_a_twin_that_is_a_module_keeps_its_own_tests(repo):
    repo.commit(dict.fromkeys(("src/news.py", "src/new.py", "tests/test_new.py"), ""))
    assert not drafted(repo, "Fix src/news.py").match("tests/test_new.py")


@pytest.mark.parametrize("folder", ["", "pay/"])
def test_nothing_is_proposed_that_a_policy_bars(repo, folder):
    files = dict.fromkeys(("pay/refund.py", "pay/refund_keys.py", "pay/package.json"), "refund\n")
    rule = "forbidden_paths: ['**/*keys*', '**/package-lock.json']\n"
    files |= {f"{folder}.scopegate/policy.yml": rule + "folder_policies: pay" * (not folder)}
    files |= {"old/.scopegate/policy.yml": "broken: 1"}
    repo.begin("folder_policies: [pay, old]", FILLER | files)
    assert "pay/refund_keys.py" not in proposed(repo, "Rotate the refund keys")
    assert proposed(repo, "Edit pay/package.json, pay/refund_keys.py and pay/new_keys.py") == {
        "pay/package.json": "the goal names it",
        "not pay/refund_keys.py": "the policy bars it",
        "not pay/new_keys.py": "the policy bars it",
    }
    refused = repo.scopegate("new", "--goal", "Edit pay/refund_keys.py")
    assert (refused.returncode, "bars pay/refund_keys.py" in refused.stderr) == (1, True)
