"""Where a line runs, what it moves, and what it does to git's work in hand."""

import pytest

from scopegate.core.command_line import Place
from scopegate.shell.analyse import analyse
from scopegate.shell.patch import moved_paths
from tests.shell.verdicts import PLACE

ACTS = {
    "git add -A; git status; git stash list; git branch x; git worktree list": "",
    "git commit -am 'a b'; git commit -i a -m\"$m\"; git commit --dry-run": "commit; commit",
    "git commit -qm fix a b; git commit --amend --only": "commit_paths a b; commit_paths",
    "sudo timeout 5 bash -c 'git commit -m x -- $f'": "commit_paths :/",
    "git push; git push -u origin +a:b c :d": "push HEAD; push a c",
    "git push --mirror; git push origin 'refs/*:refs/*'": "push --all; push --all",
    'git push -n; git push origin -d a; git push origin "$b"': "push; push; push HEAD",
    "git checkout -b a main; git switch --orphan b": "create_branch a; create_branch b",
    "git worktree add -b w ../w; git worktree remove w": "create_branch w",
    "git worktree remove -f ../w": "remove_work_tree ../w",
    "git checkout a": "move_head a; restore a",
    'git checkout "$a"; git checkout a --': "move_head HEAD; move_head a",
    "git checkout main -- a b; git restore -s main c": "restore a b; restore c",
    "git switch --force a": "move_head a; restore :/",
    "git branch -m a; git rebase main; gh pr checkout 1": "move_head; move_head; move_head",
    "ls | xargs git restore; git checkout-index -af": "restore :/; restore :/",
    "git reset --hard": "restore :/; unstage",
    "git restore -S a; git restore -SW b": "unstage a; restore b; unstage b",
    "git stash -m drop; git rm --cached a; git merge --abort": "stash; unstage; unstage; unstage",
    "git stash push -u": "stash_untracked; unstage",
    "git reset --keep HEAD~2": "rewind HEAD~2; unstage",
    "git clean -fd; git clean -fX a; git clean -xf": "clean .; clean_ignored a; clean_all .",
    "git clean -nf; git clean -d": "",
    "git stash drop; git stash clear": "drop_stash stash@{0}; drop_stash",
    "git stash pop -q stash@{2}": "apply_stash stash@{2}",
}


@pytest.mark.parametrize(("line", "acts"), ACTS.items())
def test_git_acts(line, acts):
    found = analyse(line, PLACE).git_acts
    assert "; ".join(" ".join([act.kind, *act.operands]) for act in found) == acts


def test_folders():
    line = analyse('cd a && git -C ../../b commit && cd "$x" && git push', PLACE)
    assert line.directories == (".", "a", "/srv/b")
    assert [act.directory for act in line.git_acts] == ["/srv/b", None]


def test_moves():
    patch = "*** Update File: a\n*** Move to: b\n*** Add File: c\n"
    assert moved_paths(patch) == [("a", "b")]
    line = f"cd s && mv x y d/ && git mv k ../l && mv $u v && apply_patch <<'E'\n{patch}E"
    moves = (("s/x", "s/d/x"), ("s/y", "s/d/y"), ("s/k", "l"), ("s/a", "s/b"))
    assert analyse(line, PLACE).moves == moves


@pytest.mark.parametrize(
    ("cwd", "line", "at_root"),
    [
        (".", " make ", "make"),
        (".", "scopegate run -- make", "make"),
        (".", "cd a && make", "cd a && make"),
        ("a", "make", None),
        ("a", "cd .. && make && ls", "make && ls"),
        ("a", 'cd "~/shop/" && scopegate run -- make', "make"),
        ("/etc", "cd ~/shop&&make", "make"),
        ("a", 'cd "$(git rev-parse --show-toplevel)" && make', "make"),
        ("a", 'cd "$(rm x | git rev-parse --show-toplevel)" && make', None),
        ("a", "cd .. # && make", None),
        ("a", "cd .. > x && make", None),
        ("a", "cd .. && serve & make", None),
        ("a", "cd $x && make", None),
    ],
)
def test_what_runs_at_the_root(cwd, line, at_root):
    assert analyse(line, Place("~/shop", cwd)).at_root == at_root
