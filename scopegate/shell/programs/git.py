"""git: which preset covers a call, and where it acts."""

from scopegate.shell.arguments import Argument
from scopegate.shell.call import GIT_COMMIT, GIT_PUSH, READ_ONLY, Call, Presets
from scopegate.shell.options import Options
from scopegate.shell.paths import INSIDE
from scopegate.shell.programs.git_reading import only_reads
from scopegate.shell.readings import GLOBAL_OPTIONS
from scopegate.shell.state import BRANCH, State

_HARMLESS_GLOBALS = ("-C", "-P", "--no-pager", "--no-optional-locks", "--literal-pathspecs")
_REMOTE_COMMANDS = ("push", "fetch", "pull", "clone", "ls-remote", "remote", "submodule", "archive")
# No option of these runs a program of the caller's choosing, or writes outside the repository.
_COMMITTING = ("add", "commit", "restore")
_EDITING = ("mv", "rm")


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
