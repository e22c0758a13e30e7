"""Damaged files are read consistently, or refused with a `CheckError`."""

import random
import re

import pytest

from scopegate.core.errors import CheckError
from tests.robustness.readers import READERS

MARKS = [
    *"\"'\\/*?[]{}!^-,:#&|>@=$~.()% \t\n\r\0\x85\xa0\u2028\ufeff\u0301İß😀",
    *("**", "..", "{1..3}", "{a,}", "[!", "[]", "[z-a]", "[[:", "--", "---\n", ": ", "- "),
    *("\\ud800", "\\u0000", "\\n", "\\u0085", "\\u2028", "\\\\", "\\\n", "://", "=>"),
]
VALUES = [
    *("null", "true", "0", "-1", "1.5", "1e999", "NaN", "9" * 5000, "[]", "{}", "[[1]]"),
    *('""', '" "', '"null"', '{"a": [1]}', '"\\ud800"', '"0001-01-01T00:00:00+23:59"'),
]
TOKEN = r'"[^"\n]*"|\[[^][]*\]|\w+'


def mutated(text, chance):
    for _ in range(chance.randint(1, 3)):
        spans = [found.span() for found in re.finditer(TOKEN, text)] or [(0, 0)]
        start, end = chance.choice(spans)
        if chance.random() < 0.4:
            piece = chance.choice([chance.choice(VALUES), text[slice(*chance.choice(spans))]])
        else:
            start = chance.randint(start, end)
            end = start + chance.choice((0, 0, 0, 1, 2, 20))
            piece = "".join(chance.choices(MARKS, k=chance.randrange(4)))
        text = text[:start] + piece + text[end:]
    data = text.encode(chance.choice(["utf-8"] * 18 + ["utf-16", "latin-1"]), "replace")
    return data[: chance.randrange(len(data) + 1)] if chance.random() < 0.03 else data


def fuzz(name, seed, count):
    """Returns how many of the files were accepted."""
    sample, read = READERS[name]
    chance, accepted = random.Random(seed), 0
    for _ in range(count):
        data = mutated(sample, chance)
        try:
            read(data)
            accepted += 1
        except CheckError as error:
            assert error.problems, data
        except Exception as error:
            error.add_note(repr(data))
            raise
    return accepted


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", READERS)
def test_only_check_errors_come_out(name):
    assert fuzz(name, seed=1, count=400) > 10
