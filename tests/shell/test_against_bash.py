"""Run generated lines in real bash: each program that ran must be among the steps.

The lines name only stubs, in a scratch folder, and PATH holds nothing else.
"""

import random
import shlex
import shutil
import subprocess

import pytest

from scopegate.core.command_line import Place
from scopegate.shell.analyse import analyse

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
        assert ran <= {word for step in seen.steps for word in step.text.split(" ")[:1]}, line
        compared += bool(ran)
    return compared


@pytest.mark.skipif(BASH is None, reason="needs bash")
def test_every_program_that_ran_is_a_step(tmp_path):
    assert compare(tmp_path, seed=1, count=700) > 150
