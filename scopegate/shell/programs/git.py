"""git: which preset covers a call, where it acts, and what it does to the work in hand."""

from collections.abc import Iterator

from scopegate.shell.arguments import Argument
from scopegate.shell.call import GIT_COMMIT, GIT_PUSH, READ_ONLY, Call, Presets
from scopegate.shell.options import Options
from scopegate.shell.paths import INSIDE
from scopegate.shell.programs.git_reading import only_reads
from scopegate.shell.readings import GLOBAL_OPTIONS
from scopegate.shell.state import BRANCH, State
from scopegate.shell.wrappers import XARGS_INPUT

_HARMLESS_GLOBALS = ("-C", "-P", "--no-pager", "--no-optional-locks", "--literal-pathspecs")
_REMOTE_COMMANDS = ("push", "fetch", "pull", "clone", "ls-remote", "remote", "submodule", "archive")
# No option of these runs a program of the caller's choosing, or writes outside the repository.
_COMMITTING = ("add", "commit", "restore")
_EDITING = ("mv", "rm")
_EVERYTHING = ":/"
_FROM_FILE = "--pathspec-from-file"
# The commands that have acts, each with its options that take a value.
_VALUED = {
    "commit": "-m -F -C -c -t -u? -S? --message --file --reuse-message --reedit-message --fixup "
    f"--squash --author --date --template --cleanup --trailer {_FROM_FILE}",
    "push": "-o --push-option --repo --receive-pack --exec",
    "checkout": f"-b -B --orphan --conflict {_FROM_FILE}",
    "switch": "-c -C --create --force-create --orphan --conflict",
    "restore": f"-s --source --conflict {_FROM_FILE}",
    "clean": "-e --exclude",
    "stash": "-m --message",
    "worktree": "-b -B --reason",
    **dict.fromkeys(("reset", "read-tree", "checkout-index", "update-index", "rm", "mv"), ""),
    **dict.fromkeys(("branch", "rebase", "bisect", "symbolic-ref"), ""),
    **dict.fromkeys(("merge", "cherry-pick", "revert", "am"), ""),
}
Acts = Iterator[tuple[str, list[str]]]  # each `GitAct`'s kind and operands


def judge(call: Call) -> Presets:
    globals_ = Options(call.arguments, GLOBAL_OPTIONS["git"], in_order=True)
    if not globals_.operands:
        return READ_ONLY if globals_.only("--version -v") and globals_.has("--version -v") else ()
    first, *arguments = globals_.operands
    command = first.value
    aliases = any(w.text.lower().startswith("alias.") for w in globals_.values("-c --config-env"))
    if command is None or first.glob or aliases:
        call.findings.give_up("git's command is computed")
        return ()
    state = call.state
    for directory in globals_.values("-C"):
        state = state.moved(call.findings.paths(directory, state))
    call.findings.directories.update(dict.fromkeys(state.directories))
    if command in _VALUED and not only_reads(command, arguments):
        where = state.moved([None]) if globals_.has("--git-dir --work-tree") else state
        for kind, operands in _acts(command, arguments):
            call.findings.git_act(kind, operands, where)
    at_home = all(call.findings.layout.zone(path) == INSIDE for path in state.directories)
    if command in _EDITING:
        presets = _edits(call, first, arguments, state)
    else:
        presets = _presets(call, command, arguments, at_home)
    plain = not globals_.unsure and all(name in _HARMLESS_GLOBALS for name, _ in globals_.given)
    return presets if plain else ()


def _presets(call: Call, command: str, arguments: list[Argument], at_home: bool) -> Presets:
    if command in _REMOTE_COMMANDS:
        from scopegate.shell.programs import git_remote

        git_remote.note_hosts(call, command, arguments)
        if command in ("push", "fetch"):
            return GIT_PUSH if at_home and git_remote.is_routine(call, command, arguments) else ()
    if only_reads(command, arguments):
        return READ_ONLY
    if command in _COMMITTING:
        return GIT_COMMIT if at_home else ()
    if command in ("checkout", "switch", "branch"):
        return GIT_COMMIT if _makes_branch(call, command, arguments) and at_home else ()
    return ()


def _edits(call: Call, program: Argument, arguments: list[Argument], state: State) -> Presets:
    """`git mv` and `git rm` change the work tree as their namesakes do."""
    from scopegate.shell.programs import edits

    kept = [word for word in arguments if word.value not in ("-q", "--quiet", "--cached")]
    return edits.judge(Call([program, *kept], state, None, call.findings))


def _makes_branch(call: Call, command: str, arguments: list[Argument]) -> bool:
    creating = {"checkout": "-b", "switch": "-c --create", "branch": ""}[command]
    options = Options(arguments, creating)
    plain = options.only("-q -t --quiet --track --no-track")
    if command == "branch":
        return plain and 1 <= len(options.operands) <= 2
    names = options.values(creating)
    if plain and names:
        call.succeeded = call.state.assigned(BRANCH, names[0].values)
    elif not any(word.value == "--" for word in arguments):
        call.findings.may_have_left_branch = True
    return plain and len(names) == 1 and len(options.operands) <= 1


def _acts(command: str, arguments: list[Argument]) -> Acts:
    options = Options(arguments, _VALUED[command])
    if options.has("-h --help"):
        return
    paths = _texts(options.operands) + [_EVERYTHING] * options.has(_FROM_FILE)
    if command == "commit":
        partial = (paths or options.has("-o --only")) and not options.has("-i --include")
        if not options.has("--dry-run"):
            yield ("commit_paths", paths) if partial else ("commit", [])
    elif command == "push":
        yield "push", _pushed(options)
    elif command in ("checkout", "switch"):
        yield from _checkout_acts(command, arguments, options)
    elif command == "restore":
        if options.has("-W --worktree") or not options.has("-S --staged"):
            yield "restore", paths or [_EVERYTHING]
        if options.has("-S --staged"):
            yield "unstage", paths
    elif command == "clean":
        if not (options.lacks("-f --force") or options.has("-n --dry-run")):
            reach = "_all" if options.has("-x") else "_ignored" if options.has("-X") else ""
            yield "clean" + reach, paths or ["."]
    elif command == "stash":
        yield from _stash_acts(arguments, options)
    elif command == "worktree":
        if paths[:1] == ["add"]:
            yield "create_branch", _texts(options.values("-b -B"), "HEAD")
        elif paths[:1] == ["remove"] and options.has("-f --force"):
            yield "remove_work_tree", paths[1:]
    else:
        yield from _other_acts(command, options)


def _other_acts(command: str, options: Options) -> Acts:
    if (
        (command == "reset" and options.has("--hard"))
        or (command == "checkout-index" and options.has("-f --force"))
        or (command == "read-tree" and options.has("-u") and options.has("--reset"))
    ):
        yield "restore", [_EVERYTHING]
    if command in ("rebase", "bisect", "symbolic-ref") or (
        command == "branch" and options.has("-m -M --move")
    ):
        yield "move_head", []
    elif command in ("reset", "read-tree", "update-index", *_EDITING) or options.has("--abort"):
        yield "unstage", []


def _checkout_acts(command: str, arguments: list[Argument], options: Options) -> Acts:
    operands = options.operands
    dashes = next((n for n, word in enumerate(arguments) if word.value == "--"), len(arguments))
    paths = arguments[dashes + 1 :] or (operands if len(operands) > 1 else [])
    names = options.values("-b -B -c -C --create --force-create --orphan")
    if command == "checkout" and not names and (paths or options.has(f"-p --patch {_FROM_FILE}")):
        yield "restore", _texts(paths) or [_EVERYTHING]
        return
    yield "create_branch" if names else "move_head", _texts(names or operands, "HEAD")
    if options.has("-f --force --discard-changes"):
        yield "restore", [_EVERYTHING]
    elif command == "checkout" and operands and not names and dashes == len(arguments):
        # One word is a branch or a path. If it is computed, it is nearly always a branch.
        lone = operands[0]
        if not lone.computed or lone.text == XARGS_INPUT:
            yield "restore", _texts([lone])


def _stash_acts(arguments: list[Argument], options: Options) -> Acts:
    verb = arguments[0].value if arguments else "push"
    named = options.operands[2 if verb == "branch" else 1 :]
    stashes = _texts(named) or ["stash@{0}"]
    if verb == "branch":
        yield "move_head", []
    if verb in ("pop", "apply", "branch"):
        yield "apply_stash", [] if _EVERYTHING in stashes else stashes
    elif verb in ("drop", "clear"):
        yield "drop_stash", [] if verb == "clear" or _EVERYTHING in stashes else stashes
    elif verb not in ("list", "show", "create", "store"):
        yield "unstage", []


def _pushed(options: Options) -> list[str]:
    if options.has("-d -n --delete --dry-run"):
        return []
    refspecs = [text.removeprefix("+") for text in _texts(options.operands[1:], "HEAD")]
    if options.has("--all --mirror --branches") or any(r == ":" or "*" in r for r in refspecs):
        return ["--all"]
    sources = (refspec.partition(":")[0] for refspec in refspecs or ["HEAD"])
    return [source for source in sources if source not in ("", "tag")]


def _texts(words: list[Argument], unknown: str = _EVERYTHING) -> list[str]:
    known = (() if word.vague or word.splits else word.values for word in words)
    return [text for values in known for text in values or (unknown,)]
