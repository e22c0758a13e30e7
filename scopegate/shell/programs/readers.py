"""Programs that only read, unless an option or their script says otherwise."""

import re

from scopegate.shell.analysis import EDIT, READ_ONLY, Presets, ProgramCall
from scopegate.shell.arguments import Argument, Options
from scopegate.shell.wrappers import XARGS_INPUT

# For each program: its options with a value, and those that run or write something.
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
    "base64": ("-w -b --wrap --break", "-o --output"),
    "fd": ("-e -t -d -E --extension --type --max-depth --exclude", "-x -X --exec --exec-batch"),
    "hostname": ("", "-F -b --file --boot"),
    "xxd": ("-c -g -l -s -o -n", ""),
}
_MOST_SOURCES = 32  # keeps the work linear
# Steps that print only the names of files, or some of the lines that they are piped.
_NAME = r" [^-\s$`][^\s$`]*"
_LISTS_FILES = (
    rf"git ls-files(?: -[zcmo]| --(?:cached|modified|others|exclude-standard)?|{_NAME})*"
    rf"|git diff(?= .*--name-only)(?: -z| --(?:name-only|cached|staged)?|{_NAME})*"
    rf"|(?:rg|grep|git grep) (?:--files|-[rRiwEF]*l[rRiwEF]*)(?: -[0gtZ]| --include=\S+|{_NAME})*"
    rf"|find(?: -(?:i?name|i?path|type|maxdepth|not|o|prune|print0?)|{_NAME})*"
)
_ADDS_NO_TEXT = (
    r"cd .*|sort(?: -u)?|uniq|(?:head|tail)(?: -n| -?\d+)*|grep(?: -[viEF]+)* [\w.\\/^|()]+\$?"
)
_COMMON_FLAGS = ("-n", "-i", "-l", "-w", "-F", "-u")
_FIND_ACTS = (
    *("-delete", "-exec", "-execdir", "-ok", "-okdir"),
    *("-fls", "-fprint", "-fprint0", "-fprintf"),
)
_FIND_TESTS = ("-name", "-iname", "-path", "-ipath", "-regex", "-newer", "-mtime", "-mmin", "-size")
_STRING = r'"(?>[^"\\\n]++|\\.)*+"'
_TOKEN = rf"(?s){_STRING}|#[^\n]*|\w+|\|\||\+\+|--|\\\n|[^ \t]"
# Dialects disagree on a `/` between brackets, so none may stand there.
_REGEX = r"(?>[^/\\\[\n]++|\\.|\[\^?+\]?+(?>\[:\w+:\]|\\.|[^\]/\\\n])*+\])*+/"
_BEFORE_REGEX = ("print", "printf", "return", "else", "do", "in", "case", "exit")
_ACTING = ("system", "|", "@", '"', "ARGV", "extension")
_SED_FLAGS = (
    "-n -E -r -s -u -z --quiet --silent --regexp-extended --separate --unbuffered --null-data "
    "--posix --sandbox --debug --in-place --version --help"
)
_BETWEEN = r"[\s;]*"
_LINE_ADDRESS = r"[ \t]*(?:[0-9]+(?:~[0-9]+)?|\$|[+~][0-9]+)?[ \t]*"
_HARMLESS_COMMAND = (
    r"(?s)[{}=dDFgGhHnNpPxz]|[lqQ][ \t]*[0-9]*|[#rR][^\n]*|[:btT][ \t]*[\w.-]*(?=[\s;}]|\Z)"
    r"|[aic](?>[^\\\n]++|\\.?)*+"
)


def classify_reader(call: ProgramCall) -> Presets:
    if call.program == "find":
        return READ_ONLY if _find_only_reads(call.arguments) else ()
    valued, acting = _OPTIONS[call.program]
    options = Options(call.arguments, valued)
    reads = options.lacks(acting) and not _hides_option(call.arguments, acting)
    operands = options.operands
    if call.program == "xxd":  # it has no clusters, and no options after a file
        plain = [Argument("-p") if re.fullmatch(r"-\w\w+", w.text) else w for w in call.arguments]
        operands = Options(plain, valued, in_order=True).operands
    if call.program == "hostname":  # an operand sets it
        reads &= not operands
    elif call.program in ("uniq", "xxd"):  # a second operand is its output
        reads &= len(operands) < 2 and not any(w.glob or w.splits or w.vague for w in operands)
    elif call.program == "date":  # an operand that is no format sets the clock
        reads &= options.has("-j") or all(word.known_start.startswith("+") for word in operands)
    return READ_ONLY if reads else ()


def reads_listed_files(xargs: ProgramCall, words: list[Argument]) -> bool:
    """Whether all that xargs can add to a reader's words is names of files, as a glob would."""
    if (
        words[0].text not in ("rg", "file", "sed", "sort")
        or len(xargs.analysis.steps) > _MOST_SOURCES
    ):
        return False
    if not Options(xargs.arguments, "-n -P", in_order=True).only("-0 -r --null --no-run-if-empty"):
        return False
    sources = [s.text for s in xargs.analysis.steps if not re.fullmatch(_ADDS_NO_TEXT, s.text)]
    has_other_input = re.search(r"<|>\(|coproc", xargs.analysis.line)
    only_names = all(re.fullmatch(_LISTS_FILES, text) for text in sources)
    return bool(sources) and only_names and not has_other_input and words[-1].text == XARGS_INPUT


def _hides_option(arguments: list[Argument], acting: str) -> bool:
    """Say whether an option that runs or writes something may stand after a `--`.

    A `--` straight after an option may be that option's value, and then it ends nothing.
    """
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


def classify_awk(call: ProgramCall) -> Presets:
    options = Options(call.arguments, "-F -v", in_order=True)
    if not options.only("") or not options.operands:
        return ()
    program, *files = options.operands
    harmless = program.values and not program.vague and all(map(_awk_is_harmless, program.values))
    # gawk treats these names as sockets.
    sockets = any("/inet" in word.text for word in (program, *files))
    return READ_ONLY if harmless and not sockets else ()


def _awk_is_harmless(program: str) -> bool:
    previous = ""
    printing = False
    opened: list[str] = []  # for each open parenthesis, the token in front of it
    print_depth = 0
    at = 0
    while found := re.compile(_TOKEN).search(program, at):
        token, at = found.group(), found.end()
        if token == "\\\n" or token.startswith("#"):
            continue
        if token[0].isdigit() and token.strip("0123456789abcdefxABCDEFX"):
            return False  # `1system` is two tokens to awk
        if token in _ACTING or (token == ">" and printing and len(opened) <= print_depth):
            return False
        if token == "/" and previous in ("++", "--", "length", "getline", "condition)"):
            # It may divide or start a regex, so the rest has to be harmless either way.
            return not re.search(r"system|ARGV|[|>@]", program[at:])
        if token == "/" and not _ends_value(previous):
            regex = re.compile(_REGEX).match(program, at)
            if not regex:
                return False
            token, at = "regex", regex.end()
        elif token in ("print", "printf"):
            printing, print_depth = True, len(opened)
        elif token in (";", "}") or (token == "\n" and _ends_value(previous)):
            printing = False
        elif token == "(":
            opened.append(previous)
        elif token == ")" and opened and opened.pop() in ("if", "while", "for"):
            token = "condition)"
        previous = token
    return True


def _ends_value(token: str) -> bool:
    last = token[-1:]
    return token not in _BEFORE_REGEX and (last.isalnum() or last in (")", "]", '"', "_", "."))


def classify_sed(call: ProgramCall) -> Presets:
    options = Options(call.arguments, "-e -f -l -i? --expression --file --line-length")
    scripts, files = options.values("-e --expression"), options.operands
    in_place = options.has("-i --in-place")
    if in_place and files and files[0].value == "":  # `-i ''`, as BSD sed wants it
        files = files[1:]
    if not scripts and not options.has("-f --file"):
        scripts, files = files[:1], files[1:]
    safe = options.only(_SED_FLAGS) and not options.has("-f --file") and _all_harmless(scripts)
    if not in_place:
        return READ_ONLY if safe else ()
    for file in files:
        safe &= call.analysis.write(file, call.state)
        for backup in options.values("-i --in-place"):
            suffix = backup.value
            # With a `*` or a `/`, the suffix can name any file.
            safe &= suffix is not None and "*" not in suffix and "/" not in suffix
            for name in file.values if safe and suffix else ():
                safe &= call.analysis.write(Argument(f"{name}{suffix}"), call.state)
    return EDIT if safe else ()


def _all_harmless(scripts: list[Argument]) -> bool:
    if any(script.vague or script.splits or not script.values for script in scripts):
        return False
    if len(scripts) == 1:
        return all(map(_sed_is_harmless, scripts[0].values))
    texts = [script.value for script in scripts if script.value is not None]
    return len(texts) == len(scripts) and _sed_is_harmless("\n".join(texts))


def _sed_is_harmless(script: str) -> bool:
    """Say whether a sed script reads to its end with no `e` or `w`, as a command or as a flag."""
    at = 0
    try:
        while (at := _skip(_BETWEEN, script, at)) < len(script):
            at = _address(script, at)
            if script.startswith(",", at):
                at = _address(script, at + 1)
            at = _skip(r"[ \t!]*", script, at)
            command = script[at]
            if command in "sy":
                delimiter = script[at + 1]
                at = _delimited(script, at + 2, delimiter, brackets=command == "s")
                at = _delimited(script, at, delimiter, brackets=False)
                at = _skip(r"[gpiImM0-9 \t]*+(?=[;}#\n]|\Z)", script, at)
            else:
                at = _skip(_HARMLESS_COMMAND, script, at)
    except (IndexError, ValueError):
        return False
    return True


def _skip(pattern: str, script: str, at: int) -> int:
    found = re.compile(pattern).match(script, at)
    if not found:
        raise ValueError(pattern)
    return found.end()


def _address(script: str, at: int) -> int:
    at = _skip(_LINE_ADDRESS, script, at)
    if script[at] not in "/\\":
        return at
    at += script[at] == "\\"
    return _skip(r"[IM \t]*", script, _delimited(script, at + 1, script[at], brackets=True))


def _delimited(script: str, at: int, delimiter: str, brackets: bool) -> int:
    if delimiter in "\\\n[]":
        raise ValueError(delimiter)
    while script[at] != delimiter:
        if brackets and script[at] == "[":
            at = _skip(r"\[\^?+\]?+(?>\[:\w+:\]|\[(?![:.=])|[^\[\]\n])*+\]", script, at)
        else:
            at += 2 if script[at] == "\\" else 1
    return at + 1
