"""Programs that only read, unless an option says otherwise."""

from scopegate.shell.arguments import Argument
from scopegate.shell.call import READ_ONLY, Call, Presets
from scopegate.shell.options import Options

# Its options with a value, and those that run or write something.
_OPTIONS = {
    "rg": (
        "-e -f -g -t -T -m -A -B -C -M -j -r -E -d --regexp --glob --iglob --type --replace",
        "--pre --hostname-bin",
    ),
    "sort": (
        "-k -t -S -T -o --key --field-separator",
        "-o -T --output --compress-program --temporary-directory",
    ),
    "tree": ("", "-o -R --output"),
    "file": ("-m -f -F -e -P", "-C --compile"),
    "uniq": ("-f -s -w --skip-fields --skip-chars --check-chars", ""),
    "date": ("-d -f -r -v -I? --date --file --reference", "-s --set"),
}
_COMMON_FLAGS = ("-n", "-i", "-l", "-w", "-F", "-u")
_FIND_ACTS = (
    *("-delete", "-exec", "-execdir", "-ok", "-okdir"),
    *("-fls", "-fprint", "-fprint0", "-fprintf"),
)
_FIND_TESTS = ("-name", "-iname", "-path", "-ipath", "-regex", "-newer", "-mtime", "-mmin", "-size")


def judge(call: Call) -> Presets:
    if call.program == "find":
        return READ_ONLY if _find_only_reads(call.arguments) else ()
    valued, acting = _OPTIONS[call.program]
    options = Options(call.arguments, valued)
    reads = options.lacks(acting) and not _hides_option(call.arguments, acting)
    operands = options.operands
    if call.program == "uniq":  # a second operand is its output
        reads &= len(operands) < 2 and not any(w.glob or w.splits or w.vague for w in operands)
    elif call.program == "date":  # an operand that is no format sets the clock
        reads &= options.has("-j") or all(word.known_start.startswith("+") for word in operands)
    return READ_ONLY if reads else ()


def _hides_option(arguments: list[Argument], acting: str) -> bool:
    """A `--` straight after an option may be that option's value, and end nothing."""
    for index, word in enumerate(arguments[1:]):
        before = arguments[index].text
        if word.value == "--" and before.startswith("-") and "=" not in before:
            rest = Options([w for w in arguments[index + 1 :] if w.value != "--"])
            return rest.has(acting) or (rest.unsure and before not in _COMMON_FLAGS)
    return False


def _find_only_reads(arguments: list[Argument]) -> bool:
    is_value = False
    for word in arguments:
        if word.splits or any(value in _FIND_ACTS for value in word.values):
            return False
        if not is_value and word.may_be_option and (word.value is None or word.glob):
            return False
        is_value = not is_value and word.value in _FIND_TESTS
    return True
