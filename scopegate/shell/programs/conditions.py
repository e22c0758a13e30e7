"""`test`, `[` and `[[`. They run a `$(...)` inside an array subscript that they evaluate."""

from itertools import pairwise

from scopegate.shell.arguments import Argument
from scopegate.shell.call import READ_ONLY, Call, Presets, is_number
from scopegate.shell.tokens import is_name

_NUMERIC = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")


def judge(call: Call) -> Presets:
    words = call.arguments
    harmless = not any(word.splits and not word.values for word in words)
    for before, word in pairwise(words):
        may_be_subscript = not word.values or any("[" in value for value in word.values)
        if may_be_subscript and "-v" in before.values:
            call.findings.give_up("it tests an array element")
        if call.program != "[[":
            harmless &= not (may_be_subscript and not before.values and before.may_be_option)
        elif before.value in _NUMERIC or word.value in _NUMERIC:
            _read_as_number(call, word if before.value in _NUMERIC else before)
    call.free = harmless and call.program != "test"
    return READ_ONLY if harmless else ()


def _read_as_number(call: Call, word: Argument) -> None:
    name = word.text.removeprefix("$").strip("{}")
    if word.values and all(map(is_number, word.values)):
        return
    if is_name(name):
        call.findings.read_as_numbers.add(name)
    else:
        call.findings.give_up("its arithmetic reads a variable that may not be a number")
