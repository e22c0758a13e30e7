"""Hand a call to the module that knows its program. Each is imported only when needed."""

from importlib import import_module

from scopegate.shell.analysis import READ_ONLY, Call, Presets

# No argument makes these run or write anything.
_ALWAYS_READ_ONLY = (
    "ls cat head tail wc nl grep egrep fgrep stat du diff cmp cut tr jq pwd echo true false which "
    "sleep basename dirname realpath"
)
_MODULES = {
    "readers.classify_reader": "rg find tree file sort uniq date",
    "readers.classify_sed": "sed",
    "readers.classify_awk": "awk",
    "edits.classify_edit": "rm mv cp mkdir touch tee mktemp apply_patch applypatch",
    "git.classify_git": "git",
    "gh.classify_gh": "gh",
    "own.classify_scopegate": "scopegate",
    "builtins.classify_test": "test [ [[",
    "builtins.classify_builtin": (
        "cd pushd popd exit return : break continue shift set wait read printf unset export "
        "declare typeset local readonly command exec source . alias let enable hash mapfile "
        "readarray getopts shopt compgen fc jobs"
    ),
    "network.classify_network_tool": (
        "curl wget http https xh ssh sftp scp rsync nc ncat netcat telnet ftp socat ping dig "
        "nslookup host traceroute whois aria2c"
    ),
    "network.classify_installer": (
        "pip pip3 pipx uv uvx poetry pipenv pdm conda mamba micromamba npm pnpm yarn bun cargo go "
        "gem bundle composer apt apt-get apk dnf yum brew docker podman twine rustup"
    ),
}
MODULE_OF = {name: module for module, names in _MODULES.items() for name in names.split()}
PLAIN_READERS = frozenset(_ALWAYS_READ_ONLY.split())


def classify(call: Call) -> Presets:
    """The presets that cover the call. Its writes and hosts go into its findings."""
    if call.program in PLAIN_READERS:
        return READ_ONLY
    module = MODULE_OF.get("pip" if call.program.startswith("pip3.") else call.program)
    if module is None:
        return ()
    name, _, function = module.partition(".")
    presets: Presets = getattr(import_module(f"{__package__}.{name}"), function)(call)
    return presets
