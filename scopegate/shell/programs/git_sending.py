"""git: the steps by which a file gets into the index, a commit, and a push."""

from collections.abc import Iterator

from scopegate.shell.arguments import Options

EVERYTHING = ":/"
FROM_FILE = "--pathspec-from-file"
_PREVIOUS_BRANCH = "@{-1}"
_RESUMABLE = ("merge", "rebase", "cherry-pick", "revert", "am")
Acts = Iterator[tuple[str, list[str]]]  # each `GitAct`'s kind and operands


def sending_acts(command: str, options: Options, words: list[str]) -> Acts:
    """Yield a git command's acts for `CommandLine.sending`.

    `words` are its operands, with EVERYTHING for each that is not known.
    """
    if options.has("-h --help --dry-run"):
        return
    known = [word for word in words if word != EVERYTHING]
    revisions = [_PREVIOUS_BRANCH if word == "-" else word for word in known]
    paths = [EVERYTHING] if options.has(FROM_FILE) else words
    if command in ("add", "stage") and not options.has("-n"):
        yield from _add(options, paths)
    elif command == "update-index" and options.has("--add"):
        yield "add_ignored", paths or [EVERYTHING]
    elif command == "commit":
        yield from _commit(options, paths)
    elif command == "push" and not options.has("-d -n --delete"):
        yield "push", _push(options, words)
    elif command == "reset" and known == paths and not options.has("-p --patch"):
        yield "reset_soft" if options.has("--soft") else "reset", known or ["HEAD"]
    elif command in _RESUMABLE and options.has("--continue"):
        yield "commit", []
        if command == "rebase":
            yield "go_on_rebasing", []
    elif command == "merge" and options.has("--squash"):
        yield "squash", revisions
    elif command in ("merge", "rebase"):
        yield "merge", revisions
    elif command == "tag" and not options.has("-d --delete"):
        yield "tag", known
    elif command == "stash":
        yield from _stash(known)
    elif command == "cherry-pick":
        yield "pick", known
    elif command in ("checkout", "switch") and len(known) == 1:
        yield "switch", revisions
    elif command == "checkout" and known[1:]:
        yield "take", known
    elif command == "branch" and len(known) == 2 and options.only("-f -q --force --no-track"):
        yield "branch", known
    elif command == "restore" and known:
        yield from _restore(options, known)
    elif command == "rm" and known and not options.has("-n"):
        # Like a reset, and unlike plain `git rm`, that option passes over what it can't find.
        yield ("reset", ["HEAD", *known]) if options.has("--ignore-unmatch") else ("unstage", known)


def _stash(words: list[str]) -> Acts:
    """Yield a stash that is made, with the paths that it is limited to, or one that is applied."""
    verb, *rest = words or ["push"]
    if verb in ("pop", "apply"):
        name = rest[0] if rest else "0"
        yield "unstash", [f"stash@{{{name}}}" if name.isdigit() else name]
    elif verb == "push":
        yield "stash", rest
    elif verb not in ("drop", "clear", "list", "show", "create", "store", "branch"):
        yield "stash", []


def _restore(options: Options, paths: list[str]) -> Acts:
    is_staged = options.has("-S --staged")
    if is_staged:
        yield "unstage", paths
    for source in options.values("-s --source"):
        yield "take" if is_staged else "put", [source.value or "HEAD", *paths]


def _add(options: Options, paths: list[str]) -> Acts:
    if not paths and not options.has("-A -u -p -i --all --update --patch --interactive"):
        return
    if options.has("-u -p --update --patch"):
        kind = "add_tracked"
    elif options.has("-f --force"):
        kind = "add_ignored"
    else:
        kind = "add"
    yield kind, paths or [EVERYTHING]


def _commit(options: Options, paths: list[str]) -> Acts:
    if options.has("-a --all"):
        yield "add_tracked", [EVERYTHING]
    elif paths:
        yield "add_tracked", paths
    if options.has("-i --include") or not (paths or options.has("-o --only")):
        yield "commit", []
    elif paths:
        yield "commit_paths", paths


def _push(options: Options, words: list[str]) -> list[str]:
    """Return the remote (empty for the usual one), then each pushed revision or folder of refs."""
    remote, *refspecs = words or [EVERYTHING]
    sources = []
    for refspec in refspecs:
        source = refspec.removeprefix("+").partition(":")[0]
        if refspec == EVERYTHING:
            sources.append("HEAD")
        elif refspec == ":" or "*" in source:
            sources.append("refs/tags" if "tags/" in source else "refs/heads")
        elif source not in ("", "tag"):
            sources.append(source)
    if options.has("--all --branches --mirror"):
        sources.append("refs/heads")
    if options.has("--tags --mirror"):
        sources.append("refs/tags")
    if not (refspecs or sources):
        sources.append("HEAD")
    return ["" if remote == EVERYTHING else remote, *sources]
