"""git's reading commands."""

from scopegate.shell.arguments import Argument
from scopegate.shell.options import Options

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
