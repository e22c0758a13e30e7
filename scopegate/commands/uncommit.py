"""`scopegate uncommit`: take forbidden files out of the index and of unpushed commits."""

from tempfile import TemporaryDirectory

from scopegate.commands.terminal import parser_for, say
from scopegate.core.errors import RefusedError
from scopegate.core.text import plural
from scopegate.git import commits
from scopegate.git.repository import Repository
from scopegate.guard.invocation import Invocation, state_of
from scopegate.guard.leaks import new_forbidden
from scopegate.guard.scope import Scope

_ABOUT = """\
Take each forbidden file that the base lacks out of the index, and out of the commits that
the remote lacks. No file on disk changes, and all else in those commits stays."""


def uncommit(argv: list[str]) -> int:
    parser = parser_for("uncommit", _ABOUT, "uncommit", "uncommit --branch fix --remote fork")
    parser.add_argument("-C", dest="folder", default=".", metavar="DIR", help="another work tree")
    parser.add_argument("--branch", help="the branch to mend (default: the current one)")
    parser.add_argument("--remote", help="the remote that lacks the commits (default: as a push)")
    args = parser.parse_args(argv)
    scope = Invocation(state_of(Repository(args.folder)), freezes=False).find_scope()
    if scope is None:
        raise RefusedError("No policy or task applies, so no file is forbidden.")
    remote = args.remote or commits.push_remote(scope.tree.git, args.branch or scope.tree.branch)
    is_current = args.branch in (None, scope.tree.branch)
    said = _out_of_index(scope) if is_current else []
    said += _out_of_commits(scope, "HEAD" if is_current else f"refs/heads/{args.branch}", remote)
    say(*said or ["No forbidden file is staged, or in a commit that the remote lacks."])
    return 0


def _out_of_index(scope: Scope) -> list[str]:
    git, said = scope.tree.git, []
    for path in sorted(new_forbidden(scope, commits.staged_files(git, "HEAD"))):
        version = commits.staged_version(git, path)
        commits.remove_from_index(git, [path])
        said.append(f"Unstaged {path}. `git show {version[:12]}` prints what was staged.")
    return said


def _out_of_commits(scope: Scope, ref: str, remote: str) -> list[str]:
    git, repository = scope.tree.git, Repository(scope.tree.root)
    old = repository.resolve(ref).commit
    lacking = commits.unpushed(old, scope.compiled.base, remote)
    paths = sorted(new_forbidden(scope, commits.files_in_commits(git, lacking)))
    if not paths:
        return []
    with TemporaryDirectory() as folder:
        copies = commits.copy_without(repository, lacking, paths, folder)
    commits.move_ref(git, ref, old, copies[old], "scopegate uncommit")
    if ref == "HEAD":
        commits.remove_from_index(git, paths)
    return [
        *(f"Dropped {path} from the commits that {remote} lacks." for path in paths),
        f"Rewrote {plural(len(copies), 'commit')}, and changed no file on disk."
        f" The old ones end at {old[:12]}, which `git reflog` keeps.",
    ]
