"""Work out what `git rm --cached` takes out of a change. It removes nothing from disk."""

import os

from scopegate.core.command_line import SENDING, SHELL_GLOB, CommandLine
from scopegate.files import below, removed_file
from scopegate.git.commits import files_named, files_under
from scopegate.git.listing import has_ignore_file, matching_ignore_rules
from scopegate.git.process import user_git
from scopegate.guard.scope import Scope


def only_unstaged(scope: Scope, line: CommandLine) -> dict[str, list[str]]:
    """For each place that only `git rm --cached` removes, return the files that the change loses.

    Those are the ones that HEAD has there, less those that the line adds again.
    """
    removals = [call for call in line.git_calls if call.command in ("rm", "mv")]
    is_all_git = all(step.program == "git" or step.only_reads for step in line.steps)
    if not (removals and is_all_git and all("--cached" in call.words for call in removals)):
        return {}
    root, git = scope.tree.root, scope.tree.git
    literal = git.but(GIT_LITERAL_PATHSPECS="1")
    lost = {}
    for call in removals:
        for word in filter(None, call.words):
            file = removed_file(word, scope.absolute(call.directory or "."))
            path = below(root, file)
            if path is not None and os.path.lexists(file) and scope.for_path(file) is scope:
                lost[file] = set(files_under(literal, "HEAD", path or "."))
    if any(lost.values()):
        added = _added_again(scope, line)
        added -= matching_ignore_rules(git, added)
        lost = {file: paths - added for file, paths in lost.items()}
    return {file: [os.path.join(root, path) for path in sorted(lost[file])] for file in lost}


def _added_again(scope: Scope, line: CommandLine) -> set[str]:
    """Return the files that the line adds between unstaging any and committing."""
    if has_ignore_file(line.writes):
        return set()  # what `git add` will then pass over is not known
    added: set[str] = set()
    has_unstaged = is_committed = False
    for act in line.sending:
        if act.kind in ("unstage", "reset"):
            added, has_unstaged = set(), True
        elif act.kind in SENDING:
            is_committed = has_unstaged
        elif act.kind == "add" and not is_committed and scope.for_directory(act.directory) is scope:
            plain = [one for one in act.operands if not one.startswith(SHELL_GLOB)]
            if plain and act.directory:
                git = user_git(scope.absolute(act.directory))
                added |= files_named(git, plain, with_ignored=False)
    return added
