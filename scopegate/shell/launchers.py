"""Programs that run another command but need a pattern of their own, such as `sudo`.

A forbidden list sees through them; an allow list does not.
"""

from scopegate.shell.arguments import Argument
from scopegate.shell.options import Options
from scopegate.shell.wrappers import with_placeholder

# Its options with a value, and how many operands come before the command.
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
    **dict.fromkeys(("npm", "pnpm", "yarn", "bundle", "mise"), ("exec", "dlx", "x")),
}
_RUN_OPTIONS = "-p -n --python --with --project --directory --package --extra --group --name"
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")


def launched(program: str, arguments: list[Argument]) -> list[Argument]:
    """The command that this program would run, or nothing."""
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
    if program.rstrip("0123456789.") in ("python", "pypy", "py"):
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
    """What `find` runs, and whether it runs it in another directory."""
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
