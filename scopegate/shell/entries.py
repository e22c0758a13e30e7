"""Spell a contract's entry the way a step's text is spelled, so that the two can be matched."""

import re

from scopegate.core.command_set import without_tool_name
from scopegate.core.limits import NESTING
from scopegate.shell.analysis import (
    is_harmless,
    name_in,
    program_name,
    spelled_assignment,
    without_folder_variable,
)
from scopegate.shell.arguments import Argument, spelled
from scopegate.shell.expand import expand_braces
from scopegate.shell.lexer import KEYWORDS, Lexer, UnreadableCommandError, Word
from scopegate.shell.readings import normal_pattern
from scopegate.shell.wrappers import SHELLS, WRAPPERS, XARGS_INPUT, shell_script, unwrap


def patterns_of(entry: str, restricting: bool = False) -> list[str]:
    """Return every pattern that an entry of a command list stands for."""
    patterns = []
    for meaning in _meanings(entry):
        patterns.append(pattern_text(meaning, restricting))
        assignments, words = (restricting and _simple_command(meaning)) or ([], [])
        if words and not assignments:
            program, *rest = (word.text for word in words)
            patterns += filter(None, [normal_pattern(program_name(program), rest)])
    return list(dict.fromkeys(patterns))


def opened(entry: str) -> str:
    """Return the entry with room for further arguments: `sudo *` for `sudo`."""
    command = without_tool_name(entry).strip()
    if command.endswith("*") or _simple_command(command) is None:
        return entry
    return f"{command} *"


def _meanings(entry: str) -> list[str]:
    """Return what an entry can mean. One that ends in `:*` has two meanings.

    `npm run test:*` covers `npm run test -u`, and `npm run test:unit` as well.
    """
    entry = without_tool_name(entry)
    # In `git push origin :*` and `git push *:*`, the colon can only be part of an argument.
    return [entry[:-2] + " *", entry] if re.search(r"[^\s*]:\*\Z", entry) else [entry]


def pattern_text(entry: str, restricting: bool = False) -> str:
    """Respell an entry as a step is spelled. One that is not a simple command is left unchanged.

    Wrappers are not steps, so `timeout 60 pytest *` stands for `pytest *`. A `restricting` entry
    keeps them, and then forbids only the wrapped form. Nothing is ever widened to a leading `*`.
    """
    command = _simple_command(entry)
    if command is None:
        return entry
    typed = _spelling(*command)
    if typed.startswith("*") and not entry.lstrip("'\" ").startswith("*"):
        return entry
    return (None if restricting else _inside_wrappers(*command)) or typed or entry


def names_only_a_wrapper(entry: str) -> bool:
    """Say whether the entry names a wrapper but not what it runs, as `xargs *` and `bash -c *` do.

    As a permission, such an entry leaves what is run to other entries.
    """
    command = _simple_command(_meanings(entry)[0])
    return command is not None and "*" in entry and _inside_wrappers(*command) is None


def _simple_command(entry: str) -> tuple[list[Argument], list[Argument]] | None:
    """Return the entry's assignments and its words, or None if it is not one simple command."""
    try:
        tokens = Lexer(entry.strip()).read()
        words = [token for token in tokens if isinstance(token, Word)]
        if not words or len(words) < len(tokens) or words[0].bare in KEYWORDS:
            return None
        count = next((n for n, word in enumerate(words) if not word.assigns), len(words))
        expanded = [Word(parts) for word in words[count:] for parts in expand_braces(word)]
    except UnreadableCommandError:
        return None
    return [Argument(w.text) for w in words[:count]], [Argument(w.text) for w in expanded]


def _spelling(assignments: list[Argument], words: list[Argument]) -> str:
    named = [spelled_assignment(word) for word in assignments if not is_harmless(name_in(word))]
    name = [program_name(without_folder_variable(word.text)) for word in words[:1]]
    return " ".join([*named, *name, *(word.text for word in words[1:])])


def _inside_wrappers(assignments: list[Argument], words: list[Argument]) -> str | None:
    """Return the text of the command inside any wrappers, or None if its program is not named."""
    for _ in range(NESTING):
        try:
            inner = _unwrapped(words)
        except UnreadableCommandError:
            return None
        if inner is None:
            return _spelling(assignments, words)
        assignments, words = assignments + inner[0], inner[1]
        if not words or program_name(words[0].text).startswith("*"):
            return None
    return None


def _unwrapped(words: list[Argument]) -> tuple[list[Argument], list[Argument]] | None:
    """Return the assignments and words that one wrapper runs, or None if this is no wrapper."""
    program = program_name(words[0].text) if words else ""
    if spelled(words[:3]) == "scopegate run --":
        return [], words[3:]
    if program in SHELLS:
        source, script, _ = shell_script(words[1:])
        return (script and _simple_command(script.text)) or ([], []) if source == "-c" else None
    if program not in WRAPPERS:
        return None
    wrapped = unwrap(program, words[1:])
    if wrapped is None:
        return ([], []) if program == "timeout" and words[-1].text == "*" else None
    if spelled(wrapped.words).endswith(f"* {XARGS_INPUT}"):
        del wrapped.words[-1]
    return wrapped.assignments, wrapped.words
