"""Any text is analysed and redacted without an error, quickly, and with few imports."""

import gc
import random
import subprocess
import sys

import pytest

from scopegate.core.command_line import Place
from scopegate.shell.analyse import analyse
from scopegate.shell.entries import pattern_text
from scopegate.shell.redact import redact
from tests.shell.test_presets import COVERED, NEVER_COVERED
from tests.shell.test_structure import OPAQUE, SHAPES
from tests.shell.verdicts import PLACE, lines

SAMPLES = [*SHAPES, *OPAQUE, *NEVER_COVERED, *lines("".join(COVERED.values()))]
WORDS = [
    *sorted({word for sample in SAMPLES for word in sample.split(" ")}),
    *("''", '"$x"', "$x", "-", "--", "~", "/", "=", "é", "\0", "\udc80", "{1..1}", "token=a"),
    *("curl", "ssh", "scp", "socat", "pip", "sudo", "python", "trap", "apply_patch", "getopts"),
]


def mutated(chance):
    words = chance.choice(SAMPLES).split(" ")
    for _ in range(chance.randrange(1, 4)):
        at = chance.randrange(len(words) + 1)
        words[at : at + chance.randrange(3)] = chance.choices(WORDS, k=chance.randrange(3))
    line = " ".join(words)
    return line[: chance.randrange(len(line) + 1)] if chance.random() < 0.1 else line


def check_mutations(seed, count):
    chance = random.Random(seed)
    for _ in range(count):
        line = mutated(chance)
        seen = analyse(line, chance.choice([PLACE, Place(), Place(root="~/p", cwd="/x")]))
        assert seen.text == line
        assert pattern_text(line) or not line
        redacted = redact(line)
        assert redact(redacted) == redacted, line


def test_mutated_lines_raise_nothing():
    check_mutations(seed=1, count=5000)


def test_analysis_leaves_no_cycles_as_the_cli_collects_none():
    for line in SAMPLES:
        analyse(line, PLACE)  # imports may leave some
    gc.collect()
    gc.disable()
    try:
        for line in SAMPLES:
            analyse(line, PLACE)
        assert gc.collect() == 0
    finally:
        gc.enable()


LONG_LINES = {
    "list": lambda n: "ls && " * n + "ls",
    "pipeline": lambda n: "ls | " * n + "ls",
    "broken": lambda n: "if ls ; ; | " * n + "ls",
    "directories": lambda n: "cd a && " * n + "ls > b",
    "doubling": lambda n: "a=x; " + "a=$a$a; " * n,
    "braces": lambda n: "ls " + "{a,b}" * n,
    "heredocs": lambda n: "cat <<E\nx y\nE\n" * n,
    "wrappers": lambda n: "env " * n + "ls",
    "options": lambda n: "git push " + "-f " * n,
    "labels": lambda n: "curl " + "token=://a:" * n,
    "script": lambda n: "sed '" + "s/[a/" * n + "'",
}


@pytest.mark.parametrize("kind", LONG_LINES)
def test_long_lines_get_an_answer(kind):
    seen = analyse(redact("rm x; " + LONG_LINES[kind](4000)), PLACE)
    assert seen.opaque or seen.steps[0].text == "rm x"


@pytest.mark.parametrize(
    ("start", "piece", "end"),
    [
        *(("", piece, "a") for piece in ("a;", "a|", "a ", "$a", "`a`", "$(a)", "''", "cd a;")),
        ("bash -c '", "a;", "'"),
        ("cat <<E\n", "$a", "\nE"),
        ("ls ", "{1..60} ", ""),
    ],
)
def test_a_line_of_too_many_pieces_is_given_up_on(start, piece, end):
    seen = analyse(start + piece * (1_000_000 // len(piece)) + end, PLACE)
    assert "too long" in seen.opaque
    assert len(seen.steps) <= 1


@pytest.mark.parametrize(
    ("start", "piece", "end"),
    [("git commit -m '", "a; ", "'"), ("cat <<'E'\n", "$a\n", "E"), ("", "a" * 99 + ";", "")],
)
def test_a_long_line_of_fewer_pieces_is_analysed(start, piece, end):
    assert analyse(start + piece * (1_000_000 // len(piece)) + end, PLACE).opaque is None


@pytest.mark.parametrize(("files", "is_analysed"), [(4000, True), (20_000, False)])
def test_the_files_that_a_line_writes_are_bounded(files, is_analysed):
    seen = analyse("rm " + " ".join(f"a/{number}" for number in range(files)), PLACE)
    assert (seen.opaque is None) is is_analysed
    assert 4000 <= len(seen.writes) < 6000


def test_light_entry_points_leave_dataclasses_unloaded():
    script = (
        "import sys\n"
        "from scopegate.shell import hosts, patch, redact, entries\n"
        "entries.pattern_text('timeout 5 pytest *'), redact.redact_secrets('TOKEN=x')\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "scopegate.shell.entries" in loaded.split()
    assert "dataclasses" not in loaded.split()
