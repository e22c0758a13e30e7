"""Run generated lines in real bash: each program that ran must be among the steps.
And what `bash -n` accepts must be readable, and what it rejects must not be.

The lines name only stubs, in a scratch folder, and PATH holds nothing else.
"""

import random
import re
import shlex
import shutil
import subprocess

import pytest

from scopegate.core.command_line import Place
from scopegate.shell.analyse import analyse
from scopegate.shell.lexer import Lexer, UnreadableCommandError
from scopegate.shell.parser import parse

BASH = shutil.which("bash")
STUBS = [f"stub{number}" for number in range(12)]
SHAPES = [
    *("§; §", "§ && §", "§ || §", "§ | §", "§\n§", "§ & wait", "! §", "( § )", "{ §; }"),
    *("¤ $(§)", '¤ "$(§)"', "¤ `§`", "¤ ${v:-$(§)}", '¤ "${v:-`§`}"', "¤ <(§); wait $!"),
    *("v=$(§)", "v=(a $(§))", "¤ '§'", '¤ "§"', "¤ # §\n§", "¤ a#b; §", "¤ $'\\''; §"),
    *("¤ <<E\n §\n $(§)\nE\n§", "¤ <<'E'; §\n$(§)\nE\n§", "¤ <<-E\n\t`§`\n\tE\n§", "¤ <<< $(§)"),
    *("if §; then §; else §; fi", "for v in a $(§); do §; done", "case a in a) §;; esac"),
    *("[[ -n $(§) ]] && §", "time §", "command ¤", "\\¤", "¤ \\\n a", "2>&1 ¤ >out a"),
    *("v='a[$(¤)]'; §", "¤ $((v + 1))", "[[ $v -eq 0 ]]", "¤ ${v:v}", "¤ {a,$(§)}"),
    *(
        "f() { §; }; f",
        "function g { ¤ $1; }; g a",
        "p=¤; $p",
        "((§) )",
        "¤ $(case a in a) §;; esac)",
        'p=¤; §; "$p"',
        '"$PWD/bin/¤"',
    ),
]
NOISE = [*"'\"\\`#;|(){}$\n <", "\\\n", "$(", "${v:-", "<<E\n", "\nE\n", "[[ ", " ]]", "))"]


def generate(chance, depth=3):
    if depth == 0 or chance.random() < 0.2:
        return chance.choice(STUBS)
    if chance.random() < 0.08:
        return "bash -c " + shlex.quote(generate(chance, depth - 1))
    fill = {"§": lambda: generate(chance, depth - 1), "¤": lambda: chance.choice(STUBS)}
    return "".join(fill[char]() if char in fill else char for char in chance.choice(SHAPES))


def roughen(chance, line):
    for _ in range(chance.randrange(3)):
        at = chance.randrange(len(line) + 1)
        line = line[:at] + chance.choice(NOISE) + line[at:]
    return line


def compare(folder, seed, count):
    """Returns how many lines ran a stub."""
    programs = folder / "bin"
    programs.mkdir()
    (programs / "bash").symlink_to(BASH)
    for name in STUBS:
        (programs / name).write_text(f'#!/bin/sh\necho {name} >> "$RAN"\n')
        (programs / name).chmod(0o755)
    chance = random.Random(seed)
    compared = 0
    for number in range(count):
        line = roughen(chance, generate(chance))
        seen = analyse(line, Place())
        if seen.opaque:
            continue
        record = folder / f"ran{number}"
        record.touch()
        subprocess.run(
            [BASH, "--norc", "-c", line],
            cwd=folder,
            env={"PATH": str(programs), "RAN": str(record)},
            input=b"",
            capture_output=True,
            timeout=20,
        )
        ran = set(record.read_text().split())
        assert ran <= {step.program for step in seen.steps}, line
        compared += bool(ran)
    return compared


@pytest.mark.skipif(BASH is None, reason="needs bash")
def test_every_program_that_ran_is_a_step(tmp_path):
    assert compare(tmp_path, seed=1, count=700) > 150


GRAMMAR = [
    *("§; §", "§ && §", "§ || §", "§ | §", "§ | § | § && §", "§ |& §", "§\n§", "§ & §", "§ &&\n§"),
    *(
        "§ |\n\n§",
        "! §",
        "time §",
        "time -p §",
        "( § )",
        "( §\n) >o",
        "((a) | b) && §",
        "{ §; }",
        "{ § & } 2>&1",
    ),
    *("a $( § )", 'a "$( §\n)"', "a <( § )", "v=$( § ) a", "a if done }", "a # )\n§", ">o a"),
    *("if §; then §; fi", "if §\nthen §\nelif §; then §; else §; fi <i", "if ( §\n) then §; fi"),
    *("while §; do §; done", "until §\ndo\n§\ndone | §", "for v in do done; do §; done"),
    *("for v; do §; done", "for v do §; done", "for v\nin a\ndo §; done", "for v in; { §; }"),
    *("for ((i=0; i<2; i++)) do §; done", "((1 + 2)) && §", "[[ a < b && ( -n c ) ]] || §"),
    *("case a in esac", "case in in (a|b) §;; in) ;& *) §\nesac", "case a\nin\na) §;;&\nesac"),
    *("{ { §; } }", "v=(a\nb); §", "a <<E | a\n)\nE\n§", "[[ a =~ ^(b|c)$ ]]"),
]
TOKENS = "a a a ; ; & && | ( ) { } ! if then else fi for v in do done while case esac ;; >o"


def grammatical(chance, depth=3):
    if depth == 0 or chance.random() < 0.2:
        return "a"
    shape = chance.choice(GRAMMAR)
    return "".join(grammatical(chance, depth - 1) if char == "§" else char for char in shape)


def bash_accepts(line):
    checked = subprocess.run([BASH, "--norc", "-n", "-c", line], env={}, capture_output=True)
    return checked.returncode == 0


def parses(line):
    try:
        parse(Lexer(line).read())
    except UnreadableCommandError:
        return False
    return True


@pytest.mark.skipif(BASH is None, reason="needs bash")
def test_what_bash_accepts_can_be_analysed():
    chance, count = random.Random(1), 500
    valid = list(filter(bash_accepts, (grammatical(chance) for _ in range(count))))
    assert len(valid) > count * 0.8
    assert [line for line in valid if analyse(line, Place()).opaque] == []


@pytest.mark.skipif(BASH is None, reason="needs bash")
def test_with_a_stray_token_a_line_parses_only_if_it_does_in_bash():
    chance, count = random.Random(1), 1000
    verdicts = []
    for _ in range(count):
        words = grammatical(chance, depth=2).split(" ")
        at = chance.randrange(len(words))
        words[at : at + chance.randrange(2)] = [chance.choice(TOKENS.split())]
        line = " ".join(words)
        # These have a syntax of their own inside.
        if not re.search(r"\[\[|[($<=]\(|<<|time", line):
            verdicts.append(bash_accepts(line))
            assert parses(line) == verdicts[-1], line
    assert min(verdicts.count(True), verdicts.count(False)) > count / 10
