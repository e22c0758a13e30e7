"""The few substitutions whose output can be told without running them."""

import re
from collections.abc import Sequence

from scopegate.shell.paths import Layout
from scopegate.shell.state import BRANCH, VAGUE, State, Values
from scopegate.shell.tokens import Redirect, Token, Word

# One number is as harmless as another. A command that fails prints nothing.
NUMBER = ("0",)
_NUMBER_OR_NOTHING = ("0", "")
_PRINTS_NUMBER = (
    r"wc -[lcwm]|date \+%[sNYmdHMS%]+|nproc|seq( [0-9]+){1,3}|grep -c( \w[\w./-]*){1,2}"
    r"|git rev-list --count( \w[\w./~^-]*)+"
)
_PRINTS_COMMIT = r"git (merge-base|rev-parse( --short| --verify)*)( \w[\w./~^-]*)+"
_PRINTS_BRANCH = (
    "git branch --show-current",
    "git rev-parse --abbrev-ref HEAD",
    "git symbolic-ref --short HEAD",
)


def heredoc_text(script: Sequence[Token]) -> str | None:
    """The text that `$(cat <<'EOF' ... EOF)` stands for."""
    tokens = [token for token in script if token != "\n"]
    if len(tokens) != 2:
        return None
    cat, heredoc = tokens
    if not (isinstance(cat, Word) and cat.bare == "cat" and isinstance(heredoc, Redirect)):
        return None
    inert = heredoc.is_heredoc and all(part.literal for part in heredoc.target.parts)
    if not inert or heredoc.descriptor or script[script.index(cat) + 1] is not heredoc:
        return None
    return heredoc.target.text.rstrip("\n")


def output_of(script: Sequence[Token], state: State, layout: Layout) -> Values:
    if any(isinstance(token, str) and token != "|" for token in script):
        return ()
    last_pipe = max((n for n, token in enumerate(script) if token == "|"), default=-1)
    words = [token for token in script[last_pipe + 1 :] if isinstance(token, Word)]
    if any(
        isinstance(token, Redirect) and token.operator != "<" and token.target.bare != "/dev/null"
        for token in script
    ) or not all(part.literal and " " not in part.text for word in words for part in word.parts):
        return ()
    command = " ".join([word.text for word in words])
    if command in ("mktemp", "mktemp -d"):
        return (f"{layout.tmp}/tmp.XXXXXXXXXX",)
    if command == "pwd":
        return working_directory(state)
    if command == "git rev-parse --show-toplevel":
        inside = all(path and layout.relative(path) for path in state.directories)
        return working_directory(state.moved([layout.root])) if inside else ()
    if command in _PRINTS_BRANCH:
        return tuple(name or "HEAD" for name in state.variables.get(BRANCH, ()))
    if command.startswith(("wc", "date", "nproc", "seq", "grep", "git")):
        if re.fullmatch(_PRINTS_NUMBER, command):
            return _NUMBER_OR_NOTHING
        if re.fullmatch(_PRINTS_COMMIT, command):
            return ("commit" + VAGUE, "")
    return ()


def working_directory(state: State) -> Values:
    """As an absolute path. While the root is not known there is none to give."""
    paths = tuple(path for path in state.directories if path and path[0] in "/~")
    return paths if len(paths) == len(state.directories) else ()
