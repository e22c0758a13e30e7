"""git commands that talk to a remote."""

from scopegate.shell.arguments import Argument
from scopegate.shell.call import Call
from scopegate.shell.hosts import remote_host, url_hosts
from scopegate.shell.options import Options
from scopegate.shell.state import BRANCH

_COMMON = "-q -v --quiet --verbose --progress --no-progress --dry-run --porcelain --atomic "
_PUSH_FLAGS = _COMMON + "-u -n --set-upstream --no-verify --verify"
_FETCH_FLAGS = _COMMON + (
    "-p -t -n -f --all --prune --tags --no-tags --unshallow --force --multiple "
    "--no-recurse-submodules"
)
_FETCH_VALUED = "-j --jobs --depth --deepen --shallow-since --filter"
_VALUED = _FETCH_VALUED + " -b -o -c --branch --origin --config --repo --remote --reference"


def note_hosts(call: Call, command: str, arguments: list[Argument]) -> None:
    """A remote that is named, not spelled out, is the repository's own."""
    options = Options(arguments, _VALUED)
    operands = options.operands
    if command in ("remote", "submodule"):
        adds = operands and operands[0].value in ("add", "set-url")
        addresses = operands[1:][command == "remote" :][:1] if adds else []
    else:
        addresses = operands[: command != "archive"] + options.values("--repo --remote")
    for address in addresses:
        call.findings.unknown_host |= not address.values
        for value in address.values:
            hosts = url_hosts(value) if "://" in value else [remote_host(value)]
            call.findings.hosts.update(dict.fromkeys(filter(None, hosts)))
            call.findings.unknown_host |= "::" in value.partition("/")[0]


def is_routine(call: Call, command: str, arguments: list[Argument]) -> bool:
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
    if call.findings.may_have_left_branch and not names_branch:
        return False
    plain = options.only(_PUSH_FLAGS) and _is_remote_name(remote)
    return plain and all(_pushes_own_branch(call, refspec) for refspec in refspecs or ["HEAD"])


def _is_remote_name(word: str) -> bool:
    return word[0].isalnum() and all(char.isalnum() or char in "-_." for char in word)


def _spares_local_refs(refspec: str) -> bool:
    """A destination could move the base, against which the change is judged."""
    source, colon, destination = refspec.removeprefix("+").partition(":")
    name = source.removeprefix("refs/heads/")
    return not colon or destination in (name, f"refs/remotes/origin/{name}")


def _pushes_own_branch(call: Call, refspec: str) -> bool:
    base = call.findings.place.base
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
