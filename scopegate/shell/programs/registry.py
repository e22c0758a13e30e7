"""Hand a call to the module that knows its program."""

from collections.abc import Callable

from scopegate.shell.analysis import READ_ONLY, Call, Presets
from scopegate.shell.programs import builtins, edits, gh, git, network, own, readers

# No argument makes these run or write anything.
_ALWAYS_READ_ONLY = (
    "ls cat head tail wc nl grep egrep fgrep stat du diff cmp cut tr jq pwd echo true false which "
    "sleep basename dirname realpath"
)
_PROGRAMS: dict[Callable[[Call], Presets], str] = {
    readers.classify_reader: "rg find tree file sort uniq date",
    readers.classify_sed: "sed",
    readers.classify_awk: "awk",
    edits.classify_edit: "rm mv cp mkdir touch tee mktemp apply_patch applypatch",
    git.classify_git: "git",
    gh.classify_gh: "gh",
    own.classify_scopegate: "scopegate",
    builtins.classify_test: "test [ [[",
    builtins.classify_builtin: (
        "cd pushd popd exit return : break continue shift set wait read printf unset export "
        "declare typeset local readonly command exec source . alias let enable hash mapfile "
        "readarray getopts shopt compgen fc jobs"
    ),
    network.classify_network_tool: (
        "curl wget http https xh ssh sftp scp rsync nc ncat netcat telnet ftp socat ping dig "
        "nslookup host traceroute whois aria2c"
    ),
    network.classify_installer: (
        "pip pip3 pipx uv uvx poetry pipenv pdm conda mamba micromamba npm pnpm yarn bun cargo go "
        "gem bundle composer apt apt-get apk dnf yum brew docker podman twine rustup"
    ),
}
CLASSIFIERS = {name: function for function, names in _PROGRAMS.items() for name in names.split()}
PLAIN_READERS = frozenset(_ALWAYS_READ_ONLY.split())


def classify(call: Call) -> Presets:
    """The presets that cover the call. Its writes and hosts go into its analysis."""
    if call.program in PLAIN_READERS:
        return READ_ONLY
    classifier = CLASSIFIERS.get("pip" if call.program.startswith("pip3.") else call.program)
    return classifier(call) if classifier else ()
