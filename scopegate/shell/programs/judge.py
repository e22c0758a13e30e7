"""Hand a call to the module that knows its program. Each is imported only when needed."""

from importlib import import_module

from scopegate.shell.call import READ_ONLY, Call, Presets

# No argument makes these run or write anything.
_ALWAYS_READ_ONLY = (
    "ls cat head tail wc nl grep egrep fgrep stat du diff cmp cut tr jq pwd echo true false which "
    "sleep basename dirname realpath"
)
_MODULES = {
    "readers": "rg find tree file sort uniq date",
    "sed": "sed",
    "awk": "awk",
    "edits": "rm mv cp mkdir touch tee mktemp apply_patch applypatch",
    "git": "git",
    "gh": "gh",
    "own": "scopegate",
    "conditions": "test [ [[",
    "builtins": (
        "cd pushd popd exit return : break continue shift set wait read printf unset export "
        "declare typeset local readonly command exec source . alias let enable hash mapfile "
        "readarray getopts shopt compgen fc jobs"
    ),
    "network": (
        "curl wget http https xh ssh sftp scp rsync nc ncat netcat telnet ftp socat ping dig "
        "nslookup host traceroute whois aria2c"
    ),
    "installers": (
        "pip pip3 pipx uv uvx poetry pipenv pdm conda mamba micromamba npm pnpm yarn bun cargo go "
        "gem bundle composer apt apt-get apk dnf yum brew docker podman twine rustup"
    ),
}
MODULE_OF = {name: module for module, names in _MODULES.items() for name in names.split()}
PLAIN_READERS = frozenset(_ALWAYS_READ_ONLY.split())


def judge(call: Call) -> Presets:
    """The presets that cover the call. Its writes and hosts go into its findings."""
    if call.program in PLAIN_READERS:
        return READ_ONLY
    module = MODULE_OF.get("pip" if call.program.startswith("pip3.") else call.program)
    if module is None:
        return ()
    presets: Presets = import_module(f"{__package__}.{module}").judge(call)
    return presets
