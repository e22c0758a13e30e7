"""git: which preset covers a call, where it acts, and what it does there."""

from scopegate.core.command_line import EXCLUDED, SHELL_GLOB
from scopegate.shell.analysis import GIT_COMMIT, GIT_PUSH, GIT_SYNC, READ_ONLY, Presets, ProgramCall
from scopegate.shell.arguments import Argument, Options
from scopegate.shell.hosts import remote_host, url_hosts
from scopegate.shell.paths import INSIDE
from scopegate.shell.programs import edits
from scopegate.shell.programs.git_sending import EVERYTHING, FROM_FILE, Acts, sending_acts
from scopegate.shell.readings import GLOBAL_OPTIONS
from scopegate.shell.state import BRANCH, ShellState
from scopegate.shell.wrappers import XARGS_INPUT

_HARMLESS_GLOBALS = ("-C", "-P", "--no-pager", "--no-optional-locks", "--literal-pathspecs")
_REMOTE_COMMANDS = ("push", "fetch", "pull", "clone", "ls-remote", "remote", "submodule", "archive")
# No option of these runs a program of the caller's choosing, or writes outside the repository.
_COMMITTING = ("add", "commit", "restore")
_EDITING = ("mv", "rm")
# The commands that have acts, each with its options that take a value.
_VALUED = {
    "commit": "-m -F -C -c -t -u? -S? --message --file --reuse-message --reedit-message --fixup "
    f"--squash --author --date --template --cleanup --trailer {FROM_FILE}",
    "push": "-o --push-option --repo --receive-pack --exec",
    "checkout": f"-b -B --orphan --conflict {FROM_FILE}",
    "switch": "-c -C --create --force-create --orphan --conflict",
    "restore": f"-s --source --conflict {FROM_FILE}",
    **dict.fromkeys(("add", "stage"), f"--chmod {FROM_FILE}"),
    "clean": "-e --exclude",
    "stash": "-m --message",
    "worktree": "-b -B --reason",
    **dict.fromkeys(("reset", "read-tree", "checkout-index", "update-index", "rm", "mv"), ""),
    **dict.fromkeys(("branch", "rebase", "bisect", "symbolic-ref"), ""),
    **dict.fromkeys(("merge", "cherry-pick", "revert", "am"), ""),
}
_READING = (
    "status diff log show blame annotate grep shortlog describe whatchanged cherry range-diff "
    "ls-files ls-tree ls-remote rev-parse rev-list cat-file merge-base name-rev show-ref "
    "show-branch for-each-ref diff-tree diff-index diff-files check-ignore check-attr "
    "check-ref-format count-objects version var"
)
_ACTING = "--output --ext-diff --textconv --filters --open-files-in-pager --upload-pack --exec"
# Real options, though they look like abbreviations of the acting ones.
_INNOCENT = ("--text", "--filter")
# With these, no option does harm, so computed words are fine.
_WITHOUT_ACTING = ("status", "ls-files", "ls-tree", "rev-parse", "merge-base", "check-ignore")
_READING_VERBS = {
    "stash": ("list", "show"),
    "worktree": ("list",),
    "notes": (None, "list", "show"),
    "submodule": (None, "status"),
    "remote": (None, "show", "get-url"),
}
_LISTING_VALUED = "--sort --format --points-at"
_LISTING_FILTERS = "-l --list --contains --no-contains --merged --no-merged"
_LISTING = {
    "branch": "-a -r -v -i --all --remotes --verbose --show-current --color --no-color --column",
    "tag": "-n -i -1 -2 -3 -5 -9 --column",
}
_CONFIG_READS = "-l --list --get --get-all --get-regexp --get-urlmatch"
_CONFIG_FLAGS = "-z --global --local --system --show-origin --show-scope --bool --int --name-only"
_COMMON = "-q -v --quiet --verbose --progress --no-progress --dry-run --porcelain --atomic "
_PUSH_FLAGS = _COMMON + "-u -n --set-upstream --verify"
_FETCH_FLAGS = _COMMON + (
    "-p -t -n -f --all --prune --tags --no-tags --unshallow --force --multiple "
    "--no-recurse-submodules"
)
_FETCH_VALUED = "-j --jobs --depth --deepen --shallow-since --filter"
_REMOTE_VALUED = _FETCH_VALUED + " -b -o -c --branch --origin --config --repo --remote --reference"
_MERGING_VALUED = "-s -X --strategy --strategy-option"
_STRATEGIES = ("ort", "recursive", "resolve", "octopus", "ours", "subtree")
_MERGING = (
    "-q -v --quiet --verbose --progress --no-progress --stat --no-stat --ff --no-ff --ff-only "
    "--no-edit --commit --no-commit --squash --no-squash --autostash --no-autostash --signoff "
    "--verify --no-gpg-sign --allow-unrelated-histories --abort --continue --skip --quit "
)
_SWITCHING = "-q -t -m -d --quiet --track --no-track --merge --detach --guess --no-guess"
# For each command that `@git-sync` covers: its flags, and its options with a value.
# None names a program, opens a to-do list or skips a hook.
_SYNCING = {
    "pull": (
        _MERGING + "-r -n -p -t --rebase --no-rebase --all --prune --tags --no-tags --unshallow",
        f"{_MERGING_VALUED} --depth",
    ),
    "merge": (_MERGING + "-n --log --no-log", f"{_MERGING_VALUED} -m -F --message --file"),
    "rebase": (
        _MERGING + "-m -r -n --merge --rebase-merges --autosquash --no-autosquash --keep-base "
        "--fork-point --no-fork-point --root --keep-empty --empty --show-current-patch",
        f"{_MERGING_VALUED} --onto",
    ),
    "cherry-pick": (
        _MERGING + "-x -n -s --allow-empty --keep-redundant-commits --empty",
        "-m -X --mainline --strategy --strategy-option",
    ),
    "stash": (
        "-q -u -k -S --quiet --include-untracked --keep-index --no-keep-index --staged --index",
        "-m --message",
    ),
    "checkout": (_SWITCHING, ""),
    "switch": (_SWITCHING, ""),
}


def classify_git(call: ProgramCall) -> Presets:
    globals_ = Options(call.arguments, GLOBAL_OPTIONS["git"], in_order=True)
    if not globals_.operands:
        return READ_ONLY if globals_.only("--version -v") and globals_.has("--version -v") else ()
    first, *arguments = globals_.operands
    command = first.value
    aliases = any(w.text.lower().startswith("alias.") for w in globals_.values("-c --config-env"))
    if command is None or first.glob or aliases:
        call.analysis.give_up("git's command is computed")
        return ()
    state = call.state
    for directory in globals_.values("-C"):
        state = state.moved(call.analysis.paths(directory, state))
    call.analysis.directories.update(dict.fromkeys(state.directories))
    if not only_reads(command, arguments):
        where = state.moved([None]) if globals_.has("--git-dir --work-tree") else state
        call.analysis.git_call(command, arguments, where)
        for kind, operands in _acts(command, arguments) if command in _VALUED else ():
            call.analysis.git_act(kind, operands, where)
        options = Options(arguments, _VALUED.get(command, ""))
        words = []
        for operand in options.operands:
            is_pattern = command in ("add", "stage") and operand.glob
            words += [SHELL_GLOB * is_pattern + text for text in _texts([operand])]
        for kind, operands in sending_acts(command, options, words):
            call.analysis.sending_act(kind, operands, where)
    at_home = all(call.analysis.places.zone(path) == INSIDE for path in state.directories)
    if command in _EDITING:
        presets = _edits(call, first, arguments, state)
    else:
        presets = _presets(call, command, arguments, at_home)
    plain = not globals_.unsure and all(name in _HARMLESS_GLOBALS for name, _ in globals_.given)
    return presets if plain else ()


def _presets(call: ProgramCall, command: str, arguments: list[Argument], at_home: bool) -> Presets:
    if command in _REMOTE_COMMANDS:
        note_hosts(call, command, arguments)
        if command in ("push", "fetch"):
            return GIT_PUSH if at_home and is_routine(call, command, arguments) else ()
    if only_reads(command, arguments):
        return READ_ONLY
    if command == "commit" and not Options(arguments, _VALUED[command]).lacks("-n --no-verify"):
        return ()
    if command in _COMMITTING or (
        command in ("checkout", "switch", "branch") and _makes_branch(call, command, arguments)
    ):
        return GIT_COMMIT if at_home else ()
    return GIT_SYNC if command in _SYNCING and _syncs(call, command, arguments) and at_home else ()


def _syncs(call: ProgramCall, command: str, arguments: list[Argument]) -> bool:
    flags, valued = _SYNCING[command]
    options = Options(arguments, valued)
    words = [word.value or "?" for word in options.operands]
    if (command == "rebase" and len(words) > (not options.has("--root"))) or (
        command == "stash" and words[:1] == ["branch"]
    ):
        call.analysis.may_have_left_branch = True
    if any(word.value not in _STRATEGIES for word in options.values("-s --strategy")):
        return False
    if any(word.value in (None, "i", "interactive") for word in options.values("--rebase")):
        return False
    if command == "pull" and words:
        is_known = "?" not in words and all(map(_spares_local_refs, words[1:]))
        return options.only(flags) and is_known and _is_remote_name(words[0])
    if command == "checkout":  # with paths, it discards work
        names_paths = any(w.value == "--" or w.glob for w in arguments) or len(words) != 1
        if names_paths or words[0].startswith((".", "/", ":")) or words[0].endswith(("/", "*")):
            return False
    return options.only(flags)


def _edits(
    call: ProgramCall, program: Argument, arguments: list[Argument], state: ShellState
) -> Presets:
    """Classify `git mv` or `git rm` as plain `mv` or `rm`, which change the work tree alike."""
    kept = [word for word in arguments if word.value not in ("-q", "--quiet", "--cached")]
    analysis = call.analysis
    earlier = analysis.writes.keys() - analysis.left_on_disk
    presets = edits.classify_edit(ProgramCall([program, *kept], state, None, analysis))
    if any(word.value == "--cached" for word in arguments):
        analysis.left_on_disk = analysis.writes.keys() - earlier
    return presets


def _makes_branch(call: ProgramCall, command: str, arguments: list[Argument]) -> bool:
    creating = {"checkout": "-b", "switch": "-c --create", "branch": ""}[command]
    options = Options(arguments, creating)
    plain = options.only("-q -t --quiet --track --no-track")
    if command == "branch":
        return plain and 1 <= len(options.operands) <= 2
    names = options.values(creating)
    if plain and names:
        call.succeeded = call.state.assigned(BRANCH, names[0].values)
    elif not any(word.value == "--" for word in arguments):
        call.analysis.may_have_left_branch = True
    return plain and len(names) == 1 and len(options.operands) <= 1


def _acts(command: str, arguments: list[Argument]) -> Acts:
    options = Options(arguments, _VALUED[command])
    if options.has("-h --help"):
        return
    paths = _texts(options.operands) + [EVERYTHING] * options.has(FROM_FILE)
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
            yield "restore", paths or [EVERYTHING]
        if options.has("-S --staged"):
            yield "unstage", paths
    elif command == "clean":
        if not (options.lacks("-f --force") or options.has("-n --dry-run")):
            reach = "_all" if options.has("-x") else "_ignored" if options.has("-X") else ""
            spared = [] if reach == "_ignored" else _spared(options.values("-e --exclude"))
            yield "clean" + reach, (paths or ["."]) + spared
    elif command == "stash":
        yield from _stash_acts(arguments, options)
    elif command == "worktree":
        if paths[:1] == ["add"]:
            yield "create_branch", _texts(options.values("-b -B"), "HEAD")
        elif paths[:1] == ["remove"] and options.has("-f --force"):
            yield "remove_work_tree", paths[1:]
    else:
        yield from _other_acts(command, options)


def _spared(patterns: list[Argument]) -> list[str]:
    """Return pathspecs that leave out what these `git clean -e` patterns match."""
    known = [word.value for word in patterns if word.value]
    if any(pattern.startswith("!") for pattern in known):
        return []  # it takes back part of another
    pathspecs = []
    for pattern in known:
        name = pattern.rstrip("/")
        from_top = name.removeprefix("/") if "/" in name else f"**/{name}"
        pathspecs.append(f"{EXCLUDED}{from_top}/**")
        if name == pattern:  # with a slash at its end, it spares only a folder
            pathspecs.append(f"{EXCLUDED}{from_top}")
    return pathspecs


def _other_acts(command: str, options: Options) -> Acts:
    if (
        (command == "reset" and options.has("--hard"))
        or (command == "checkout-index" and options.has("-f --force"))
        or (command == "read-tree" and options.has("-u") and options.has("--reset"))
    ):
        yield "restore", [EVERYTHING]
    if command == "reset" and options.has("--hard --keep --merge") and options.operands:
        yield "rewind", _texts(options.operands[:1], "HEAD")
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
    if command == "checkout" and not names and (paths or options.has(f"-p --patch {FROM_FILE}")):
        yield "restore", _texts(paths) or [EVERYTHING]
        return
    yield "create_branch" if names else "move_head", _texts(names or operands, "HEAD")
    if options.has("-f --force --discard-changes"):
        yield "restore", [EVERYTHING]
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
        yield "apply_stash", [] if EVERYTHING in stashes else stashes
    elif verb in ("drop", "clear"):
        yield "drop_stash", [] if verb == "clear" or EVERYTHING in stashes else stashes
    elif verb not in ("list", "show", "create", "store"):
        takes_untracked = not options.lacks("-u --include-untracked -a --all")
        yield "stash_untracked" if takes_untracked else "stash", []
        yield "unstage", []


def _pushed(options: Options) -> list[str]:
    if options.has("-d -n --delete --dry-run"):
        return []
    refspecs = [text.removeprefix("+") for text in _texts(options.operands[1:], "HEAD")]
    if options.has("--all --mirror --branches") or any(r == ":" or "*" in r for r in refspecs):
        return ["--all"]
    sources = (refspec.partition(":")[0] for refspec in refspecs or ["HEAD"])
    return [source for source in sources if source not in ("", "tag")]


def _texts(words: list[Argument], unknown: str = EVERYTHING) -> list[str]:
    known = (() if word.vague or word.splits else word.values for word in words)
    return [text for values in known for text in values or (unknown,)]


def only_reads(command: str, arguments: list[Argument]) -> bool:
    if command in _LISTING:
        options = Options(arguments, _LISTING_VALUED)
        lists = not options.operands or options.has(_LISTING_FILTERS)
        return lists and options.only(f"{_LISTING[command]} {_LISTING_FILTERS}")
    if command == "config":
        return _config_reads(arguments)
    if command == "symbolic-ref":
        options = Options(arguments)
        return options.only("-q --quiet --short") and _is_one_word(options.operands)
    if command in _WITHOUT_ACTING:
        return True
    valued = "-e -f -A -B -C -m" if command == "grep" else "-S -G --grep --author"
    options = Options(arguments, valued)
    verbs = [word.value or "?" for word in options.operands[:1]]
    if command in _READING_VERBS:
        # `git stash -m list` stashes, so the verb has to come first.
        leading = [word.value for word in arguments if word.value not in ("-v", "--verbose")]
        if next(iter(leading), None) not in _READING_VERBS[command]:
            return False
    elif command == "reflog":
        if verbs and verbs[0] in ("expire", "delete", "drop", "write", "?"):
            return False
    elif command not in _READING.split():
        return False
    if command == "ls-remote":
        addresses = all(word.values and "::" not in word.text for word in arguments)
        return addresses and options.only("-h -t -q --heads --tags --refs --symref --exit-code")
    # Looks past a `--` too, since that may be an option's value.
    everywhere = Options([w for w in arguments if w.value != "--"], valued)
    everywhere.given = [option for option in everywhere.given if option[0] not in _INNOCENT]
    return not options.unsure and not everywhere.has(_ACTING + " -O" * (command == "grep"))


def _config_reads(arguments: list[Argument]) -> bool:
    options = Options(arguments, "-f --file --type --default", in_order=True)
    if not options.only(f"{_CONFIG_READS} {_CONFIG_FLAGS}") or not arguments:
        return False
    if options.has(_CONFIG_READS) or arguments[0].value in ("get", "list"):
        return not any(word.may_be_option and word.value is None for word in arguments)
    return _is_one_word(options.operands) and "." in options.operands[0].known_start


def _is_one_word(words: list[Argument]) -> bool:
    return len(words) == 1 and not (words[0].splits or words[0].glob)


def note_hosts(call: ProgramCall, command: str, arguments: list[Argument]) -> None:
    """Note the hosts in the addresses that a git command is given.

    A remote that is given by name, such as `origin`, is the repository's own and adds no host.
    """
    options = Options(arguments, _REMOTE_VALUED)
    operands = options.operands
    if command in ("remote", "submodule"):
        adds = operands and operands[0].value in ("add", "set-url")
        addresses = operands[1:][command == "remote" :][:1] if adds else []
    else:
        addresses = operands[: command != "archive"] + options.values("--repo --remote")
    for address in addresses:
        call.analysis.unknown_host |= not address.values
        for value in address.values:
            hosts = url_hosts(value) if "://" in value else [remote_host(value)]
            call.analysis.hosts.update(dict.fromkeys(filter(None, hosts)))
            call.analysis.unknown_host |= "::" in value.partition("/")[0]


def is_routine(call: ProgramCall, command: str, arguments: list[Argument]) -> bool:
    """Say whether a push or a fetch is plain enough for the `@git-push` preset to cover it."""
    options = Options(arguments, _FETCH_VALUED if command == "fetch" else "")
    words = [word.value for word in options.operands if word.value and not word.glob]
    if len(words) < len(options.operands):
        return False
    remote, *refspecs = words or ["origin"]
    if command == "fetch":
        is_url = remote.startswith(("https://", "ssh://", "git@"))
        is_source = _is_remote_name(remote) or (is_url and not any(":" in r for r in refspecs))
        return options.only(_FETCH_FLAGS) and is_source and all(map(_spares_local_refs, refspecs))
    names_branch = refspecs and not any(
        word.computed or word.text in ("HEAD", "@") for word in options.operands
    )
    if call.analysis.may_have_left_branch and not names_branch:
        return False
    plain = options.only(_PUSH_FLAGS) and _is_remote_name(remote)
    return plain and all(_pushes_own_branch(call, refspec) for refspec in refspecs or ["HEAD"])


def _is_remote_name(word: str) -> bool:
    return word[0].isalnum() and all(char.isalnum() or char in "-_." for char in word)


def _spares_local_refs(refspec: str) -> bool:
    """Say whether a fetch's refspec has no destination, or only one of its source's own name.

    Another destination could move the base, against which the change is judged.
    """
    source, colon, destination = refspec.removeprefix("+").partition(":")
    name = source.removeprefix("refs/heads/")
    return not colon or destination in (name, f"refs/remotes/origin/{name}")


def _pushes_own_branch(call: ProgramCall, refspec: str) -> bool:
    base = call.analysis.place.base
    bases = (base,) if base else ("main", "master")
    current = call.state.variables.get(BRANCH, ())  # "" is a branch whose name is not known
    source, colon, destination = refspec.partition(":")
    names = [name.removeprefix("refs/heads/") for name in (source, destination)[: 1 + bool(colon)]]
    if names[0] in ("HEAD", "@"):
        if not colon:
            return bool(current) and not any(name in bases for name in current)
        del names[0]
    name = names[0]
    if not name or name != names[-1] or name in bases:
        return False
    return name in current or ("" in current and _is_plain_branch(name))


def _is_plain_branch(name: str) -> bool:
    special = name in ("HEAD", "tag") or name.startswith(("refs/", "heads/", "tags/", "remotes/"))
    return not special and name[0].isalnum() and all(c.isalnum() or c in "-_./#+" for c in name)
