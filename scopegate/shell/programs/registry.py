"""Hand a call to the module that knows its program, or find what an unknown one may run."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from scopegate.shell.analysis import READ_ONLY, Presets, ProgramCall
from scopegate.shell.arguments import Argument, Options
from scopegate.shell.programs import builtins, edits, gh, git, network, own, readers
from scopegate.shell.readings import (
    GLOBAL_OPTIONS,
    INTERPRETERS,
    without_global_options,
    words_of,
)
from scopegate.shell.wrappers import (
    PREFIXES,
    RUNNING_A_FILE,
    SHELLS,
    WRAPPERS,
    launched,
    unversioned,
)

# No argument makes these run or write anything.
_ALWAYS_READ_ONLY = (
    "ls cat head tail wc nl grep egrep fgrep stat du diff cmp cut tr jq pwd echo true false which "
    "sleep basename dirname realpath readlink ps pgrep lsof df free uptime uname whoami id "
    "groups nproc arch sw_vers od hexdump strings tac rev paste join comm col column fold fmt "
    "expand seq expr md5 md5sum sha1sum sha256sum sha512sum shasum cksum zcat uuidgen type"
)
_PROGRAMS: dict[Callable[[ProgramCall], Presets], str] = {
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
    "journalctl dpkg apt-cache rpm pacman logger say notify-send shellcheck shfmt vi vim nano code "
    "eval trap"
)
_KNOWN = PLAIN_READERS.union(CLASSIFIERS, GLOBAL_OPTIONS, _RUNNING_NO_ARGUMENT.split())
_STARTING_A_SCRIPT = _KNOWN.union(PREFIXES, SHELLS, WRAPPERS)
# After one of these subcommands, a tool runs its arguments as an unknown program may.
_RUNNING = frozenset({"exec", "run", "ssh", "foreach", "debug", "execute-command"})
_TOOLS = {*GLOBAL_OPTIONS, *_PROGRAMS[network.classify_installer].split()}
_RUNNING_THE_PROJECT = ("npm", "pnpm", "yarn", "bun", "go", "cargo", "gh")  # with their `run`
_RUNNING_THEIR_INPUT = ("su", "sudo", "doas", "at", "batch")
_TAKING_NO_PROSE = ("tmux", "screen")
_FLAG = r"-[ditTq]+|--(?:rm|detach|interactive|tty|stdin|init|privileged|recursive|no-\S+|\S+=.*)"
_BEFORE_A_SCRIPT = frozenset(
    {"--", "-c", "-lc", "-ec", "-xc", "-euc", "-x", "--run", "--command", "--cmd", "--exec"}
)
_FD_RUNS = ("-x", "-X", "--exec", "--exec-batch")
_MOST_STARTS = 12
_LEADING_WORDS = 32


def classify(call: ProgramCall) -> Presets:
    """Return the presets that cover the call, and note its writes and hosts in its analysis."""
    if call.program in PLAIN_READERS:
        return READ_ONLY
    classifier = CLASSIFIERS.get("pip" if call.program.startswith("pip3.") else call.program)
    return classifier(call) if classifier else ()


def commands_in_arguments(call: ProgramCall) -> Iterator[list[Argument] | str]:
    """Yield the words or script of each command that the call may run.

    `rtk git push` may run `git push`, and `ssh a b` runs `b`.
    """
    program, arguments = call.program, call.arguments
    if program == "ssh":
        yield _remote_script(arguments, call.stdin)
    elif program == "git" and _subcommands(program, arguments)[:1] == ["rebase"]:
        yield from words_of(Options(arguments, "-x --exec").values("-x --exec"))
    elif program == "fd":
        yield from (
            arguments[n + 1 :] for n, word in enumerate(arguments[:-1]) if word.text in _FD_RUNS
        )
    elif program in SHELLS and words_of(arguments[:1]) == ["-n"]:
        return  # it only checks the syntax
    elif _may_run_arguments(program, arguments):
        yield from _spelled_commands(call)
    elif program in ("pnpm", "yarn", "bun"):
        # What is no subcommand of theirs is a package's program.
        words = Options(arguments, GLOBAL_OPTIONS.get(program, ""), in_order=True).operands
        words = words[words_of(words[:1]) == ["run"] :]
        yield from [words] if words and words[0].text not in _STARTING_A_SCRIPT else ()


def _spelled_commands(call: ProgramCall) -> Iterator[list[Argument] | str]:
    arguments, words = call.arguments, words_of(call.arguments)
    is_tool = call.program in _TOOLS and not launched(call.program, arguments)
    has_verb = awaits_target = False
    starts = 0
    for index, (before, word) in enumerate(pairwise(["", *words])):
        is_script = before in _BEFORE_A_SCRIPT
        is_flag = call.program in SHELLS or (has_verb and re.fullmatch(_FLAG, before))
        is_value = before.startswith("-") and not (is_script or is_flag)
        name = word.rpartition("/")[2]
        if (is_tool and not has_verb) or not re.match(r"\s*[\w./~($]", word):
            option, _, script = word.partition("=")
            yield from [script] if script and option in _BEFORE_A_SCRIPT else ()
        elif len(word.split(maxsplit=1)) > 1:
            is_script |= call.program in _TAKING_NO_PROSE
            if is_script or not is_value:
                yield word if is_script or _is_script(word) else list(map(Argument, word.split()))
        elif starts < _MOST_STARTS or name in _STARTING_A_SCRIPT:
            starts += 1
            rest = arguments[index + 1 :]
            if not (is_value and all(later.text.startswith("-") for later in rest)):
                yield arguments[index:]
                yield from [_remote_script(rest, call.stdin)] if name == "ssh" else ()
                # A container, a host, a user or a session may have a program's name.
                is_name = awaits_target or is_value or word in _RUNNING
                if not (is_name or _may_run_arguments(name, rest)):
                    return
        awaits_target &= is_value or word.startswith("-")
        if word in _RUNNING and not has_verb:
            has_verb = awaits_target = True
    if call.stdin and (call.program in _RUNNING_THEIR_INPUT or _ends_in_a_shell(words)):
        yield from words_of([call.stdin])


def _may_run_arguments(program: str, arguments: list[Argument]) -> bool:
    if program == "ssh" or program in RUNNING_A_FILE or launched(program, arguments):
        return True
    if unversioned(program) in INTERPRETERS - SHELLS:  # a script file is an unknown program
        return bool(arguments) and not arguments[0].text.startswith("-")
    if program not in _TOOLS:
        return program not in _KNOWN
    verbs = _RUNNING - {"run"} if program in _RUNNING_THE_PROJECT else _RUNNING
    return not verbs.isdisjoint(_subcommands(program, arguments))


def _subcommands(program: str, arguments: list[Argument]) -> list[str]:
    """Return the first three words that are neither an option nor, perhaps, an option's value."""
    pairs = pairwise(["", *without_global_options(program, words_of(arguments[:_LEADING_WORDS]))])
    return [word for before, word in pairs if "-" not in (before[:1], word[:1])][:3]


def _remote_script(arguments: list[Argument], stdin: Argument | None) -> str:
    """Return the script that ssh runs on the other machine.

    ssh joins the words after the host, and its own options may stand on either side of the host.
    """
    after_host = Options(arguments, network.SSH_OPTIONS, in_order=True).operands[1:]
    script = " ".join(words_of(Options(after_host, network.SSH_OPTIONS, in_order=True).operands))
    runs_input = not script or _ends_in_a_shell(script.split())
    return "\n".join([script, *words_of([stdin])]) if stdin and runs_input else script


def _ends_in_a_shell(words: list[str]) -> bool:
    last = next((word for word in reversed(words) if not word.startswith("-")), "")
    return last.rpartition("/")[2] in SHELLS


def _is_script(text: str) -> bool:
    """Say whether the text looks like a script, and not prose that may only mention a command."""
    first = text.split(maxsplit=1)[0]
    return "\n" not in text and (first in _STARTING_A_SCRIPT or "=" in first or " && " in text)
