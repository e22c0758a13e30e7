"""Builtins: they steer the shell, set variables, or change how later commands are read."""

import re
from itertools import pairwise

from scopegate.shell.analysis import (
    READ_ONLY,
    Presets,
    ProgramCall,
    are_numbers,
    is_harmless,
    name_in,
)
from scopegate.shell.arguments import Argument, Options
from scopegate.shell.lexer import is_name
from scopegate.shell.programs.network import note_proxy
from scopegate.shell.state import ShellState

DECLARATIONS = ("export", "declare", "typeset", "local", "readonly")
_SAFE_SETTINGS = ("pipefail", "errexit", "nounset", "xtrace", "verbose", "noclobber", "errtrace")
_VALUED = {"printf": "-v", "read": "-a -d -i -n -N -p -t -u"}
# With one of these options, or any argument at all, the builtin runs text as code.
_RUNS_TEXT = {
    "alias": "",
    "let": "",
    "enable": "",
    "fc": "",
    "hash": "-p",
    "jobs": "-x",
    "compgen": "-C -F -W",
    "mapfile": "-C",
    "readarray": "-C",
}
_NUMERIC = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")


def classify_builtin(call: ProgramCall) -> Presets:
    program, words = call.program, call.arguments
    if program in _RUNS_TEXT and words:
        acting = _RUNS_TEXT[program]
        if not acting or not Options(words).lacks(acting):
            call.analysis.give_up(f"it uses {program}")
    if program in ("cd", "pushd", "popd"):
        return _change_directory(call)
    if program in ("read", "printf", "mapfile", "readarray", "getopts", "unset"):
        return _set_named_variables(call)
    if program in DECLARATIONS:
        _declare(call)
    elif program in ("source", "."):
        if not words or words[0].value is None or words[0].value.startswith(("/dev/", "/proc/")):
            call.analysis.give_up("what it sources is computed")
    elif program == "command":  # only `command -v` gets here
        return READ_ONLY
    elif program == "set":
        call.free = _is_harmless_set(call)
    elif program == "wait":
        call.free = all(
            w.value == "-n" or are_numbers(w.values) or not w.may_be_option for w in words
        )
    elif program in ("exit", "return", ":", "break", "continue", "shift", "exec"):
        call.free = True
        if (
            call.name == "exit"
            and len(words) < 2
            and all(are_numbers(word.values) for word in words)
        ):
            call.succeeded = call.failed = call.state.moved(())
    return ()


def _change_directory(call: ProgramCall) -> Presets:
    options = Options(call.arguments, in_order=True)
    targets = options.operands
    paths: list[str | None] = [None]
    if call.program == "cd" and not call.arguments:
        paths = [*call.state.variables.get("HOME", ())] or paths
    elif call.program != "popd" and len(targets) == 1 and options.only("-L -P"):
        target = targets[0]
        if not (target.glob or target.splits or "-" in target.values or target.text[:1] == "+"):
            paths = call.analysis.paths(target, call.state)
    if call.name == call.program and call.state.directories:
        typed = (targets[0].value or "") if len(call.arguments) == len(targets) == 1 else ""
        goes_up = set(typed.rstrip("/").split("/")) == {".."}
        call.succeeded = call.state.moved(paths)
        if goes_up or all(map(call.analysis.can_enter, paths)):
            call.failed = call.succeeded
    return READ_ONLY


def _is_harmless_set(call: ProgramCall) -> bool:
    names_setting = False
    for word in call.arguments:
        text = word.value or ""
        if names_setting:
            if text not in _SAFE_SETTINGS:
                break
            names_setting = False
        elif text == "--":
            return True
        elif text[:1] in ("-", "+") and not text[1:].removesuffix("o").strip("euxvEC"):
            names_setting = text.endswith("o")
        else:
            break
    else:
        return bool(call.arguments)
    # With -k, any later argument of the form A=1 sets a variable.
    if any(
        w.value in (None, "keyword") or (w.may_be_option and "k" in w.text) for w in call.arguments
    ):
        call.analysis.give_up("it changes how the shell reads")
    return False


def _set_named_variables(call: ProgramCall) -> Presets:
    program = call.program
    options = Options(call.arguments, _VALUED.get(program, ""), in_order=True)
    names = options.values("-v -a") + ([] if program == "printf" else options.operands)
    if program not in ("read", "printf", "unset"):
        names = names[1:2] if program == "getopts" else names[-1:]
    harmless = not options.unsure
    if options.unsure:
        call.analysis.not_numbers.update(call.analysis.read_as_known)
        call.succeeded = call.failed = ShellState(call.state.directories, {})
    for word in names:
        name = word.value or ""
        if not is_name(name):
            call.analysis.give_up("it sets a variable whose name is not plain")
        harmless &= is_harmless(name)
        call.assign(name)
    call.free = harmless and program == "unset"
    reads = program == "read" or (program == "printf" and not _printf_assigns(options))
    return READ_ONLY if harmless and reads else ()


def _printf_assigns(options: Options) -> bool:
    """Say whether `printf` may set a variable: with -v, or with `%n` in its format."""
    if options.has("-v") or len(options.operands) < 2:
        return options.has("-v")
    formats = options.operands[0].values
    return not formats or any(re.search(r"%[-+ #0-9.*hjlLtz]*+n", text) for text in formats)


def _declare(call: ProgramCall) -> None:
    options = Options(call.arguments, in_order=True)
    exports = call.program == "export"
    if not options.only("-x -r -p -g" + " -n" * exports):
        call.analysis.give_up(f"{call.program} has options that make it evaluate values")
    call.free = bool(options.operands) and not options.given and call.program != "readonly"
    for word in options.operands:
        name = name_in(word)
        value = word.after(len(name) + 1)
        # `declare` evaluates a value in parentheses if the variable is an array already.
        may_be_list = not exports and "=" in word.text and value.known_start[:1] == "("
        if not is_name(name) or word.splits or may_be_list:
            call.analysis.give_up("it sets a variable whose name is not plain")
        call.free &= is_harmless(name) and (exports or bool(value.values))
        note_proxy(word, call.analysis)
        if "=" in word.text:
            known = exports and word.text[len(name)] == "=" and len(options.operands) == 1
            known &= not options.given
            call.assign(name, value.stored if known else ())


def classify_test(call: ProgramCall) -> Presets:
    words = call.arguments
    harmless = not any(word.splits and not word.values for word in words)
    for before, word in pairwise(words):
        may_be_subscript = not word.values or any("[" in value for value in word.values)
        if may_be_subscript and "-v" in before.values:
            call.analysis.give_up("it tests an array element")
        if call.program != "[[":
            harmless &= not (may_be_subscript and not before.values and before.may_be_option)
        elif before.value in _NUMERIC or word.value in _NUMERIC:
            _read_as_number(call, word if before.value in _NUMERIC else before)
    call.free = harmless and call.program != "test"
    return READ_ONLY if harmless else ()


def _read_as_number(call: ProgramCall, word: Argument) -> None:
    name = word.text.removeprefix("$").strip("{}")
    if are_numbers(word.values):
        return
    if is_name(name):
        call.analysis.read_as_numbers.add(name)
    else:
        call.analysis.give_up("its arithmetic reads text that may not be a number")
