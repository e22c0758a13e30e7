"""Hand a call to the module that knows its program, or find what an unknown one may run."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from scopegate.shell.analysis import READ_ONLY, Call, Presets
from scopegate.shell.arguments import Argument
from scopegate.shell.programs import builtins, edits, gh, git, network, own, readers
from scopegate.shell.readings import GLOBAL_OPTIONS, INTERPRETERS, unversioned, words_of
from scopegate.shell.wrappers import SHELLS, launched

# No argument makes these run or write anything.
_ALWAYS_READ_ONLY = (
    "ls cat head tail wc nl grep egrep fgrep stat du diff cmp cut tr jq pwd echo true false which "
    "sleep basename dirname realpath readlink ps pgrep lsof df free uptime uname whoami id "
    "groups nproc arch sw_vers od hexdump strings tac rev paste join comm col column fold fmt "
    "expand seq expr md5 md5sum sha1sum sha256sum sha512sum shasum cksum zcat uuidgen type"
)
_PROGRAMS: dict[Callable[[Call], Presets], str] = {
    readers.classify_reader: "rg find tree file sort uniq date base64 xxd fd hostname",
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
# Their arguments are text, names or subcommands of their own, and never a command to run here.
_RUNNING_NO_ARGUMENT = (
    "man info help tldr whatis apropos whereis where less more bat ag ack yq pkill killall kill "
    "chmod chown ln rmdir tar zip unzip pytest unittest jest vitest ruff mypy eslint just task "
    "rake mvn gradle gradlew dotnet terraform az gsutil rclone hg svn jj glab systemctl service "
    "journalctl dpkg apt-cache rpm pacman logger say notify-send shellcheck shfmt vi vim nano code"
)
_KNOWN = PLAIN_READERS.union(CLASSIFIERS, GLOBAL_OPTIONS, _RUNNING_NO_ARGUMENT.split())
_BEFORE_A_SCRIPT = ("--", "-c", "-lc", "--run", "--command", "--cmd", "--exec")
_MOST_STARTS = 12


def classify(call: Call) -> Presets:
    """The presets that cover the call. Its writes and hosts go into its analysis."""
    if call.program in PLAIN_READERS:
        return READ_ONLY
    classifier = CLASSIFIERS.get("pip" if call.program.startswith("pip3.") else call.program)
    return classifier(call) if classifier else ()


def commands_in_arguments(call: Call) -> Iterator[tuple[str, list[Argument]]]:
    """Each program, with its arguments, that an unknown one may run, as in `rtk git push`."""
    if _runs_no_argument(call.program, call.arguments):
        return
    words = words_of(call.arguments)
    starts = (n for n, word in enumerate(words) if re.match(r"\s*[\w./~]", word))
    for index in islice(starts, _MOST_STARTS):
        word, rest = words[index], call.arguments[index + 1 :]
        before = words[index - 1] if index else ""
        is_script = before in _BEFORE_A_SCRIPT
        is_value = before.startswith("-") and not is_script
        if len(word.split()) > 1:
            commands = re.split(r"[;&|\n]", word) if is_script else [] if is_value else [word]
            for name, *inside in filter(None, map(str.split, commands)):
                yield from _named(name, list(map(Argument, inside)))
        elif not (is_value and all(later.text.startswith("-") for later in rest)):
            yield from _named(word, rest)
            if _runs_no_argument(word.rpartition("/")[2], rest):
                return


def _named(path: str, arguments: list[Argument]) -> Iterator[tuple[str, list[Argument]]]:
    yield path, arguments
    folder, slash, program = path.rpartition("/")
    # Any other path that ends in `rm` is more likely a file than the program.
    if slash and (path.startswith("/") or folder.endswith("bin")):
        yield program, arguments


def _runs_no_argument(program: str, arguments: list[Argument]) -> bool:
    if launched(program, arguments):
        return False
    if unversioned(program) in INTERPRETERS - SHELLS:  # a script file is an unknown program
        return not arguments or arguments[0].text.startswith("-")
    return program in _KNOWN
