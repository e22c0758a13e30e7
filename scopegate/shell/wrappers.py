"""Programs that run the command named in their arguments.

A wrapper such as `timeout` needs no pattern. A launcher such as `sudo` does: a forbidden list sees
through it, and an allow list does not.
"""

from scopegate.shell.arguments import Argument, Options, unknown
from scopegate.shell.lexer import UnreadableCommandError

SHELLS = frozenset({"bash", "sh", "zsh", "dash", "ksh", "ash"})
RUNNING_A_FILE = SHELLS | {"source", "."}

# For each: its flags, its options with a value, and how many operands come before the command.
WRAPPERS = {
    "timeout": ("-v --verbose --foreground --preserve-status", "-k -s --kill-after --signal", 1),
    "env": ("-i -v --ignore-environment", "-u -C --unset --chdir", 0),
    "time": ("-p -v -l --portability --verbose", "-f --format", 0),
    "nice": ("-0 -1 -2 -3 -4 -5 -6 -7 -8 -9", "-n --adjustment", 0),
    "nohup": ("", "", 0),
    "noglob": ("", "", 0),
    "stdbuf": ("", "-i -o -e --input --output --error", 0),
    "command": ("-p -v -V", "", 0),
    "builtin": ("", "", 0),
    "exec": ("", "", 0),
    "xargs": (
        "-0 -r -t -x --null --no-run-if-empty --verbose --exit --replace",
        "-a -d -E -I -L -n -P -s -i? -l? --arg-file --delimiter --max-args --max-procs --max-chars",
        0,
    ),
}
# After these, a `cd` still moves the shell itself.
SAME_SHELL = ("command", "builtin", "time", "noglob")
# Stands for the words that xargs adds, so that only a pattern ending in `*` covers them.
XARGS_INPUT = "{}"
# For each launcher: its options with a value, and how many operands come before the command.
PREFIXES = {
    "sudo": ("-u -g -h -p -C -D -R -r -t -T -U --user --group --host --prompt --chdir", 0),
    "doas": ("-u -C", 0),
    "pkexec": ("--user", 0),
    "runuser": ("-u -g -G --user", 0),
    "setsid": ("", 0),
    "busybox": ("", 0),
    "unbuffer": ("", 0),
    "caffeinate": ("-t -w", 0),
    "ionice": ("-c -n --class --classdata", 0),
    "strace": ("-o -e -p -s -u -E", 0),
    "unshare": ("", 0),
    "xvfb-run": ("-n -s -f -e", 0),
    "chroot": ("", 1),
    "taskset": ("", 1),
    "chrt": ("", 1),
    "flock": ("-w -E --timeout", 1),
    "npx": ("-p --package", 0),
    "bunx": ("-p --package", 0),
    "uvx": ("-p --from --with --python", 0),
    "watch": ("-n --interval", 0),
    "parallel": ("-j -n -I --jobs", 0),
}
_SUBCOMMANDS = {
    **dict.fromkeys(("uv", "poetry", "pipenv", "pdm", "hatch", "pipx", "conda"), ("run",)),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun", "bundle", "mise"), ("exec", "dlx", "x")),
}
_RUN_OPTIONS = "-p -n --python --with --project --directory --package --extra --group --name"
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")


class Wrapped:
    """The command inside a wrapper, and what the wrapper changes for it."""

    def __init__(self, words: list[Argument]) -> None:
        self.words = words
        self.assignments: list[Argument] = []
        self.directory: Argument | None = None


def unwrap(program: str, arguments: list[Argument]) -> Wrapped | None:
    """Return the command that a wrapper runs, or None if it runs none, as with a bare `env`.

    `command -v` runs none either. Raise if what the wrapper runs cannot be told.
    """
    flags, valued, skipped = WRAPPERS[program]
    options = Options(arguments, valued, in_order=True)
    if options.has("--help --version") or (program == "command" and options.has("-v -V")):
        return None
    if not options.only(flags) or any(w.splits or w.glob for w in options.operands[:skipped]):
        raise UnreadableCommandError(f"what {program} runs cannot be told")
    wrapped = Wrapped(options.operands[skipped:])
    if program == "xargs":
        wrapped.words = _with_input(wrapped.words or [Argument("echo")], options)
    elif program in ("env", "time"):
        words = (
            wrapped.words[1:] if wrapped.words and wrapped.words[0].value == "-" else wrapped.words
        )
        count = next((n for n, w in enumerate(words) if "=" not in w.known_start), len(words))
        wrapped.assignments, wrapped.words = words[:count], words[count:]
        if any(
            word.splits or (program == "time" and "/" in word.text.split("=")[0])
            for word in wrapped.assignments
        ):
            raise UnreadableCommandError(f"what {program} runs cannot be told")
        wrapped.directory = next(reversed(options.values("-C --chdir")), None)
    return wrapped if wrapped.words else None


def _with_input(words: list[Argument], options: Options) -> list[Argument]:
    appended = [unknown(XARGS_INPUT, splits=True)]
    if not options.has("-I -i --replace"):
        return words + appended
    for marker in options.values("-I -i --replace") or [Argument("{}")]:
        if not marker.value:
            raise UnreadableCommandError("what xargs runs cannot be told")
        words = with_placeholder(words, marker.value)
    # A later -L or -n turns replacing off again.
    return words + appended if options.has("-L -l -n --max-args") else words


def with_placeholder(words: list[Argument], marker: str, start: str = "") -> list[Argument]:
    """Make unknown each word in which a program will replace `marker`."""
    return [
        unknown(word.text, word.known_start.partition(marker)[0] or start, word.splits)
        if any(marker in value for value in word.values or (marker,))
        else word
        for word in words
    ]


def shell_script(arguments: list[Argument]) -> tuple[str, Argument | None, bool]:
    """Return where a shell gets its script, the word that holds it, and whether it is run plainly.

    The first is "-c", "file", "stdin" or "none". The last is True if the shell's options change
    nothing about what the script runs.
    """
    letters, plain = "", True
    words = iter(arguments)
    operand = None
    for word in words:
        text = word.value
        if text in ("--version", "--help"):
            return "none", None, plain
        if text in ("--", "-"):
            operand = next(words, None)
            break
        if text is None or not text.startswith(("-", "+")):
            if text is None and word.may_be_option and "c" not in letters:
                raise UnreadableCommandError("what a shell runs is computed")
            operand = word
            break
        if text.startswith("--"):
            plain &= text in ("--login", "--norc", "--noprofile", "--posix")
            if text in ("--rcfile", "--init-file"):
                next(words, None)
            continue
        letters += text[1:]
        for _ in range(text.count("o") + text.count("O")):
            setting = next(words, None)
            plain &= bool(setting and setting.value in ("pipefail", "errexit", "nounset", "xtrace"))
    plain &= not letters.strip("celuxvo")
    if "c" in letters:
        return "-c", operand, plain
    if operand is None or "s" in letters or operand.known_start.startswith(("/dev/", "/proc/")):
        return "stdin", None, plain
    return "file", operand, plain


def unversioned(program: str) -> str:
    return program.rstrip("0123456789.")


def launched(program: str, arguments: list[Argument]) -> list[Argument]:
    """Return the command that a launcher such as `sudo` or `uv run` would run, or nothing."""
    if program in ("su", "script", "flock", "runuser"):
        scripts = Options(arguments, "-c --command").values("-c --command")
        if scripts and (program in ("su", "script") or len(arguments) <= 4):
            return _through_shell(scripts[0])
    if program in PREFIXES:
        valued, skipped = PREFIXES[program]
        words = Options(arguments, valued, in_order=True).operands[skipped:]
        if program in ("watch", "parallel") and words and " " in words[0].text:
            return _through_shell(words[0])
        return words[next((n for n, w in enumerate(words) if "=" not in w.known_start), 0) :]
    if arguments and arguments[0].value in _SUBCOMMANDS.get(program, ()):
        dashes = next((n for n, word in enumerate(arguments) if word.value == "--"), 0)
        rest = arguments[dashes if program == "mise" and dashes else 1 :]
        return Options(rest, _RUN_OPTIONS, in_order=True).operands
    if unversioned(program) in ("python", "pypy", "py"):
        words = _python_module(arguments)
        is_ours = words and words[0].text.startswith("scopegate.")
        return [Argument("scopegate"), *words[1:]] if is_ours else words
    return []


def _through_shell(script: Argument) -> list[Argument]:
    return [Argument("bash"), Argument("-c"), script]


def _python_module(arguments: list[Argument]) -> list[Argument]:
    takes_value = False
    for index, word in enumerate(arguments):
        text = word.known_start
        if not takes_value:
            flags = text[1:].lstrip("BbdEIiOPqSsuvx")
            if not text.startswith("-") or text == "-" or flags.startswith("c"):
                break
            if flags.startswith("m"):
                attached = [word.after(len(text) - len(flags) + 1)] if flags != "m" else []
                return attached + arguments[index + 1 :]
        takes_value = text in ("-W", "-X")
    return []


def find_commands(arguments: list[Argument]) -> list[tuple[list[Argument], bool]]:
    """Return each command that `find` runs, and whether it runs in another directory."""
    commands: list[tuple[list[Argument], bool]] = []
    current: list[Argument] | None = None
    for word in arguments:
        if current is None:
            if word.value in _FIND_ACTIONS:
                current = []
                commands.append((current, str(word.value).endswith("dir")))
        elif word.value == ";" or (word.value == "+" and current and current[-1].text == "{}"):
            current = None
        else:
            current.append(word)
    return [(with_placeholder(words, "{}", "./"), moves) for words, moves in commands if words]
