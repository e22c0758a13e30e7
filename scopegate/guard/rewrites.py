"""Refuse a confined git line that would have to rewrite read-only files.

git would change the other files and stop half-way, and a switch would even report success.
"""

import os
import stat
from collections.abc import Callable, Iterator

from scopegate.core.command_line import CommandLine, GitCall
from scopegate.core.finding import Finding
from scopegate.core.text import plural
from scopegate.git import rewrites
from scopegate.git.process import user_git
from scopegate.guard.scope import Scope
from scopegate.shell.arguments import Argument, Options, unknown

_MOST_NAMED = 3
_OUTSIDE = "Run it outside the sandbox, without `--confine`. An agent asks a person to do that."
_COMPUTED = "one of its words is computed. Spell it out"
_NOT_FETCHED = "it takes what is not fetched yet. Run `git fetch` by itself, then merge or rebase"
_CREATING = "-b -B -c -C --create --force-create --orphan"
_STRATEGY = "-X --strategy --strategy-option"
# The options that take a value.
_VALUED = {
    "switch": f"{_CREATING} --conflict",
    "checkout": f"{_CREATING} --conflict",
    "restore": "-s --source --conflict",
    "merge": f"{_STRATEGY} -s -m -F --message --file --cleanup --into-name",
    "rebase": f"{_STRATEGY} -s -x --exec --onto --empty",
    "cherry-pick": f"{_STRATEGY} -m --mainline --cleanup",
    "revert": f"{_STRATEGY} -m --mainline --cleanup",
    "stash": "-m --message",
}


class _UnforeseeableError(Exception):
    """What a command would rewrite can't be told before the line runs. Its text says why."""


def judge_rewrites(
    scope: Scope, line: CommandLine, is_read_only: Callable[[str], bool]
) -> Iterator[Finding]:
    """Yield a finding for the first git command that would rewrite a read-only file.

    `is_read_only` is asked about absolute paths, which need not exist.
    """
    forecasts: dict[str, _Forecast] = {}
    for call in line.git_calls:
        directory = scope.absolute(call.directory or ".")
        tree_scope = scope.for_directory(call.directory)
        if tree_scope is None:
            continue
        root = tree_scope.tree.root
        try:
            paths = forecasts.setdefault(root, _Forecast(tree_scope)).rewritten_by(call, directory)
        except _UnforeseeableError as why:
            message = f"Confined, `git {call.command}` might have to rewrite read-only files: {why}"
            yield _refusal(line, f"{message}.")
            return
        barred = sorted(path for path in paths if is_read_only(os.path.join(root, path)))
        if barred:
            count = plural(len(barred), "read-only file")
            message = f"Confined, `git {call.command}` would have to rewrite {count}"
            if len(barred) > _MOST_NAMED:
                message += ", such as"
            yield _refusal(line, message, *barred[:_MOST_NAMED])
            return


def is_read_only_here(file: str) -> bool:
    """Whether the sandbox around this process holds the file, or the folder that would take it."""
    while os.path.islink(file) or not os.path.exists(file):
        file = os.path.dirname(file)
    # git replaces a file that only its own mode protects.
    return not os.access(file, os.W_OK) and bool(os.stat(file).st_mode & stat.S_IWUSR)


def _refusal(line: CommandLine, message: str, *paths: str) -> Finding:
    return Finding(
        "command_not_allowed", subject=line.text, message=message, details=paths, advice=_OUTSIDE
    )


class _Forecast:
    """Follows a line's git commands in one work tree, each from where the last would leave it."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._head, self._previous = "HEAD", "@{-1}"
        self._committed: set[str] = set()  # by the line itself, so not yet in `_head`
        self._has_fetched = self._has_stashed = False

    def rewritten_by(self, call: GitCall, directory: str) -> set[str]:
        """Return the paths that this git command would write or remove."""
        self._git = user_git(directory).but(GIT_OPTIONAL_LOCKS="0")
        words = [unknown("", "computed") if word is None else Argument(word) for word in call.words]
        options = Options(words, _VALUED.get(call.command, ""))
        if options.has("-h --help --quit --dry-run"):
            return set()
        match call.command:
            case "switch":
                return self._switch(options)
            case "checkout":
                return self._checkout(options, call.words)
            case "restore":
                return self._restore(options)
            case "reset" if options.has("--hard --keep --merge"):
                return self._reset(options)
            case "merge":
                return self._merge(options)
            case "rebase":
                return self._rebase(options)
            case "cherry-pick" | "revert":
                return self._pick(options)
            case "stash":
                return self._stash(options, call.words)
            case "pull":
                raise _UnforeseeableError(_NOT_FETCHED)
            case "fetch":
                self._has_fetched = True
            case "commit":
                self._note_commit()
        return set()

    def _note_commit(self) -> None:
        """Note the files that a commit would take: what is staged, and the started task."""
        self._committed |= rewrites.staged(self._git)
        task = self._scope.compiled.task_path
        if task and self._scope.record.is_frozen:
            self._committed |= rewrites.untracked(self._git, [f":(top,literal){task}"], False)

    def _switch(self, options: Options, orphan_empties: bool = True) -> set[str]:
        if orphan_empties and options.has("--orphan"):
            return rewrites.tracked(self._git)
        paths = self._edited() if options.has("-f --force --discard-changes") else set()
        if not options.operands:
            return paths
        name = _spelled(options.operands)[0]
        target = self._commit(name) or rewrites.remote_branch_named(self._git, name)
        return paths | self._move_to(target)

    def _checkout(self, options: Options, words: tuple[str | None, ...]) -> set[str]:
        """Treat it as a switch or a restore, as its first operand may be a commit or a path."""
        operands = options.operands
        after_dashes = 0
        if "--" in words:
            after_dashes = len(words) - words.index("--") - 1
        if options.has(_CREATING) or not operands:
            return self._switch(options, orphan_empties=False)
        if after_dashes == len(operands):
            return self._restored(None, operands)
        name = _spelled(operands[:1])[0]
        source = self._commit(name)
        if len(operands) == 1 and (source or rewrites.remote_branch_named(self._git, name)):
            return self._switch(options)
        return self._restored(source, operands[1:] if source else operands)

    def _restore(self, options: Options) -> set[str]:
        unstages = options.has("-S --staged")
        if unstages and not options.has("-W --worktree"):
            return set()
        sources = options.values("-s --source")
        if sources:
            return self._restored(self._commit(_spelled(sources)[-1]), options.operands)
        return self._restored(self._head if unstages else None, options.operands)

    def _restored(self, source: str | None, pathspecs: list[Argument]) -> set[str]:
        return rewrites.changed_in_work_tree(self._git, source, _pathspecs(pathspecs))

    def _reset(self, options: Options) -> set[str]:
        paths = self._edited() if options.has("--hard") else set()
        if options.operands:
            paths |= self._move_to(self._commit(_spelled(options.operands)[0]))
        return paths

    def _merge(self, options: Options) -> set[str]:
        if options.has("--abort"):
            return rewrites.staged(self._git)
        if options.has("--continue") or "ours" in (word.value for word in options.values("-s")):
            return set()
        paths = self._edited() if options.has("--autostash") else set()
        for other in filter(None, map(self._commit, _spelled(options.operands) or ["@{u}"])):
            differing = rewrites.changed_between(self._git, self._head, other)
            ancestor = rewrites.common_ancestor(self._git, self._head, other)
            if ancestor:
                differing &= rewrites.changed_between(self._git, ancestor, other)
            paths |= differing
        return paths

    def _rebase(self, options: Options) -> set[str]:
        """Return what a rebase rewrites as it goes to the new base, and makes each commit again."""
        git = self._git
        if options.has("--abort"):
            return rewrites.changed_in_work_tree(git, "ORIG_HEAD")
        if options.has("--continue --skip"):
            return rewrites.changed_by_commits(git, ["REBASE_HEAD..ORIG_HEAD"])
        if options.has("--edit-todo --show-current-patch"):
            return set()
        if options.has("--root"):
            return rewrites.tracked(git)
        names = _spelled(options.operands) or ["@{u}"]
        upstream = self._commit(names[0])
        if upstream is None:
            return set()
        paths = self._edited() if options.has("--autostash") else set()
        if names[1:]:
            paths |= self._move_to(self._commit(names[1]))
        fork = rewrites.common_ancestor(git, self._head, upstream)
        onto: str | None = fork if options.has("--keep-base") else upstream
        given = options.values("--onto")
        if given:
            onto = self._commit(_spelled(given)[-1])
        remakes = options.has("-i -f -x --interactive --force-rebase --no-ff --exec --signoff")
        if onto is None or (onto == fork and not remakes):
            return paths
        paths |= rewrites.changed_by_commits(git, [f"{upstream}..{self._head}"])
        return paths | self._committed | rewrites.changed_between(git, self._head, onto)

    def _pick(self, options: Options) -> set[str]:
        if options.has("--abort --skip"):
            return rewrites.staged(self._git)
        names = _spelled(options.operands)
        for name in names:
            self._require_fetched(name)
        return rewrites.changed_by_commits(self._git, names) if names else set()

    def _stash(self, options: Options, words: tuple[str | None, ...]) -> set[str]:
        has_verb = bool(words) and not (words[0] or "").startswith("-")
        verb, operands = "push", options.operands
        if has_verb:
            verb, operands = _spelled(operands[:1])[0], operands[1:]
        if verb in ("pop", "apply", "branch"):
            return set() if self._has_stashed else self._unstash(verb, operands)
        if verb not in ("push", "save"):
            return set()
        self._has_stashed = True
        if options.has("-S --staged"):
            return rewrites.staged(self._git)
        pathspecs = _pathspecs(operands) if verb == "push" else []
        paths = rewrites.changed_in_work_tree(self._git, "HEAD", pathspecs)
        if options.has("-u -a --include-untracked --all"):
            paths |= rewrites.untracked(self._git, pathspecs, options.has("-a --all"))
        return paths

    def _unstash(self, verb: str, operands: list[Argument]) -> set[str]:
        if verb != "branch":
            return rewrites.in_stash(self._git, _spelled(operands))
        stash = _spelled(operands[1:]) or ["stash"]
        made_on = self._commit(f"{stash[0]}^")
        return rewrites.in_stash(self._git, stash) | self._move_to(made_on)

    def _move_to(self, commit: str | None) -> set[str]:
        if commit is None:
            return set()
        self._previous, self._head = self._head, commit
        return self._committed | rewrites.changed_between(self._git, self._previous, commit)

    def _edited(self) -> set[str]:
        return rewrites.changed_in_work_tree(self._git, "HEAD")

    def _commit(self, name: str) -> str | None:
        self._require_fetched(name)
        return rewrites.commit_named(self._git, self._previous if name == "-" else name)

    def _require_fetched(self, name: str) -> None:
        """Give up on a name that an earlier fetch in the line may move: all but local branches."""
        if not self._has_fetched or name.startswith("HEAD"):
            return
        if not rewrites.commit_named(self._git, f"refs/heads/{name}"):
            raise _UnforeseeableError(_NOT_FETCHED)


def _spelled(words: list[Argument]) -> list[str]:
    """Return the words' text. Gives up if the shell computes any of them."""
    if any(word.value is None for word in words):
        raise _UnforeseeableError(_COMPUTED)
    return [word.text for word in words]


def _pathspecs(words: list[Argument]) -> list[str]:
    """Return the words as pathspecs. One that the shell computes may be any path."""
    return [word.value or ":/" for word in words]
