"""Package managers reach a registry that the command seldom names."""

from scopegate.shell.call import Call, Presets
from scopegate.shell.hosts import url_hosts
from scopegate.shell.options import Options
from scopegate.shell.readings import without_global_options

_FETCHING = (
    "install i add ci update up upgrade download get fetch sync lock publish upload pull push "
    "login search outdated audit view dlx require create"
)
_GROUPS = ("pip", "mod", "tool", "image", "compose", "env", "global")
_REGISTRY = "-i --index-url --registry --default-index --repository-url"


def judge(call: Call) -> Presets:
    program = call.program.partition(".")[0]
    words = without_global_options(program, [word.text for word in call.arguments])
    command = next(iter(words[1:] if words and words[0] in _GROUPS else words), None)
    options = Options(call.arguments, _REGISTRY)
    fetches = command in _FETCHING.split() or (program, command) in (("go", "tidy"), ("yarn", None))
    if program in ("docker", "podman"):
        fetches = command in ("pull", "push", "login", "search")
    given = {name for name, _ in options.given}
    if not (fetches or program == "uvx") or given & {"--help", "-h", "--version"}:
        return ()
    for word in call.arguments:
        before, separator, rest = word.known_start.partition("://")
        if separator and not before.endswith("file"):
            call.findings.hosts.update(dict.fromkeys(url_hosts("//" + rest)))
    names_registry = any("://" in (word.value or "") for word in options.values(_REGISTRY))
    call.findings.unknown_host |= not (names_registry or given & {"--offline", "--no-index"})
    return ()
