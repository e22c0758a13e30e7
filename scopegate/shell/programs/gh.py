"""GitHub's command line: its reading commands, `gh pr create`, and what it posts."""

import re

from scopegate.core.command_line import Posting
from scopegate.shell.analysis import GIT_PUSH, READ_ONLY, Presets, ProgramCall
from scopegate.shell.arguments import Argument, Options
from scopegate.shell.hosts import url_hosts
from scopegate.shell.paths import INSIDE
from scopegate.shell.programs.network import note_approval

_READING_VERBS = ("view", "list", "ls", "status", "diff", "checks", "watch")
_GROUPS = ("pr", "issue", "run", "repo", "release", "workflow", "label", "cache", "auth", "ruleset")
_VALUED = (
    "-R -q -b -B -H -F -L --repo --json --jq --template --title --body --body-file --base --head "
    "--limit --state --search --label --branch --job --hostname --workflow"
)
_API_VALUED = (
    "-X -f -F -H -q -t -p --method --field --raw-field --header --jq --template --preview "
    "--cache --hostname --input"
)
_FIELDS = "-f -F --field --raw-field"
# A pull request's description is not among these: scopegate reads nothing from it.
_POSTING_VERBS = {
    "issue": ("create", "new", "edit", "comment", "close", "reopen"),
    "pr": ("comment", "review", "close", "reopen"),
}


def classify_gh(call: ProgramCall) -> Presets:
    if call.arguments and call.arguments[0].value == "api":
        return _api(call, call.arguments[1:])
    options = Options(call.arguments, _VALUED)
    group, verb = [*(word.value for word in options.operands[:2]), None, None][:2]
    if not _command_comes_first(call.arguments, options.operands[:2]):
        group = verb = None
    _note_hosts(call, options, options.operands[2:3])
    call.analysis.unknown_host |= group in ("gist", "extension") or verb == "clone"
    # No option of a reading command writes, so computed words are fine. --web opens a browser.
    opens = options.has("--web --editor") or (
        options.has("-w") and (group, verb) != ("run", "list")
    )
    if group == "auth":
        return READ_ONLY if verb == "status" and options.lacks("-t --show-token") else ()
    if (group in _GROUPS and verb in _READING_VERBS) or group in ("search", "status", "version"):
        return () if opens else READ_ONLY
    if not options.operands:
        return READ_ONLY if options.only("--version --help") else ()
    if (group, verb) == ("pr", "checkout") or group == "co":
        call.analysis.git_act("move_head", [], call.state)
    if (group, verb) == ("pr", "create"):
        at_home = all(call.analysis.places.zone(p) == INSIDE for p in call.state.directories)
        return GIT_PUSH if at_home and not opens and not options.has("-e") else ()
    note_approval(call)
    if group is None or verb is None or verb in _POSTING_VERBS.get(group, ()):
        closes = verb in ("close", "reopen")  # elsewhere, `-c` takes no value
        post = Options(call.arguments, _VALUED + " -t" + " -c --comment" * closes)
        _note_post(call, post.values("-b --body -c --comment"), _body_files(post))
    return ()


def _body_files(options: Options) -> list[Argument]:
    """Return the values of `-F` and `--body-file`.

    They are matched by exact name, as `--body` would pass for an abbreviation.
    """
    return [value for name, value in options.given if value and name in ("-F", "--body-file")]


def _note_post(call: ProgramCall, bodies: list[Argument], files: list[Argument]) -> None:
    texts = [text for body in bodies for text in body.values or (body.text,)]
    is_indirect = any(not body.values for body in bodies)
    names: list[str] = []
    for file in files:
        if file.value == "-" or not file.values or file.values[0].startswith("/dev/"):
            is_indirect = True
        else:
            paths = filter(None, call.analysis.paths(file, call.state))
            names += map(call.analysis.places.name, paths)
    if is_indirect and call.stdin:
        texts += call.stdin.values or (call.stdin.text,)
    call.analysis.posts.append(Posting(tuple(texts), tuple(names), is_indirect))


def _command_comes_first(arguments: list[Argument], command: list[Argument]) -> bool:
    """Say whether `--repo` is the only option, if any, before gh's command is complete.

    In `gh pr --subject view merge`, gh takes `view` for the option's value.
    """
    before = arguments[: arguments.index(command[-1])] if command else []
    return Options(before, "-R --repo").only("")


def _api(call: ProgramCall, arguments: list[Argument]) -> Presets:
    options = Options(arguments, _API_VALUED)
    _note_hosts(call, options, options.operands, exempt="")
    methods = {(word.value or "?").upper() for word in options.values("-X --method")}
    fields = options.values(_FIELDS)
    reads = options.only("-i --include --paginate --slurp --silent --verbose")
    reads &= not options.has("--input")
    reads &= not any("override" in word.text.lower() for word in options.values("-H --header"))
    reads &= not any("=@" in word.text or not word.values for word in options.values("-F --field"))
    if [word.value for word in options.operands] == ["graphql"]:
        reads &= methods <= {"GET", "POST"} and all(map(_is_query, fields))
    else:
        reads &= methods <= {"GET", "HEAD"} and (bool(methods) or not fields)
    if not reads:
        note_approval(call)
        files = options.values("--input")
        for field in options.values("-F --field"):
            name, _, value = field.known_start.partition("=")
            if value.startswith("@"):
                files.append(field.after(len(name) + 2))
        _note_post(call, fields, files)
    return READ_ONLY if reads else ()


def _is_query(field: Argument) -> bool:
    if "=" in field.known_start and not field.known_start.startswith("query="):
        return True
    return field.value is not None and not re.search(r"\bmutation\b", field.value)


def _note_hosts(
    call: ProgramCall, options: Options, operands: list[Argument], exempt: str = "github.com"
) -> None:
    """Note the hosts that the arguments name. Without one, gh talks to the repository's remote."""
    addresses = [word.known_start for word in operands if "://" in word.known_start]
    addresses += [word.text for word in options.values("-R --repo") if word.text.count("/") > 1]
    hosts = [host for address in addresses for host in url_hosts(address) if host != exempt]
    for word in options.values("--hostname"):
        call.analysis.unknown_host |= word.value is None
        hosts += url_hosts(word.value or "")
    call.analysis.hosts.update(dict.fromkeys(hosts))
