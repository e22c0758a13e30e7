"""Search a work tree's text and its recent history. What git can't read is left out."""

from collections import Counter
from collections.abc import Sequence

from scopegate.git.process import Git, user_git


def offline_git(root: str) -> Git:
    """Return a git that does without what a partial clone lacks, and never fetches it."""
    return user_git(root).but(GIT_NO_LAZY_FETCH="1", GIT_ALLOW_PROTOCOL="")


def count_matches(
    git: Git, words: Sequence[str], pathspecs: Sequence[str], most_lines: int
) -> dict[tuple[str, str], int]:
    """Count where the words occur in any letter case, by path and by the text that matched."""
    # With `--untracked`, git reads the work tree alone. `plain` undoes the user's settings.
    plain = ("--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules")
    options = ("--untracked", "-EIioz", f"--max-count={most_lines}", *plain)
    # One alternation: a pattern for each word is four times slower, and not every git has `-P`.
    found = git.attempt("grep", *options, "|".join(words), "--", *pathspecs)[1]
    counts = {}
    for line, count in Counter(found.split("\n")).items():
        path, _, text = line.partition("\0")
        if text:
            counts[path, text] = count
    return counts


def recent_commits(git: Git, most: int) -> list[tuple[str, list[str]]]:
    """Return the subject and paths of HEAD's latest commits, less merges and the first commit."""
    options = ("--no-merges", "--no-renames", "--no-show-signature", "--name-only", "-z")
    command = ("log", f"-{most}", *options, "--format=%x00%x00%s", "HEAD", "--")
    commits = []
    for entry in git.but("log.showRoot=false").attempt(*command)[1].split("\0\0\0"):
        subject, _, paths = entry.strip("\0").partition("\0\n")
        if paths:
            commits.append((subject, paths.split("\0")))
    return commits
