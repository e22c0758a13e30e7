"""Find the heredoc bodies that are only data, which a log need not hold."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from scopegate.shell.findings import mentions_approval
from scopegate.shell.lexer import Lexer
from scopegate.shell.patch import file_lines
from scopegate.shell.tokens import SUBSTITUTION, Redirect, Token, UnreadableError, Word
from scopegate.shell.wrappers import SHELLS

_RUNS_INPUT = SHELLS | {"eval", "source", "ssh", "su", "xargs"}
Edit = tuple[int, int, str]


def data_bodies(line: str, placeholder: str) -> Iterator[Edit]:
    """Each body's span, and what to put there. The lines that a verdict rests on are kept."""
    patches = "apply_patch" in line or "applypatch" in line
    for start, end in _spans(line, inside_shell=False):
        body = line[start:end]
        kept = file_lines(body) if patches else []
        kept += ["/scopegate approve"] if mentions_approval(body) else []
        yield start, end, "\n".join([*kept, placeholder, ""])


def _spans(line: str, inside_shell: bool) -> Iterator[tuple[int, int]]:
    lexer = Lexer(line)
    with suppress(UnreadableError):  # the heredocs read so far are still known
        lexer.read()
    for pipeline in _pipelines(lexer.tokens):
        words = [token.text for token in pipeline if isinstance(token, Word)]
        if _RUNS_INPUT.isdisjoint(word.rpartition("/")[2] for word in words):
            for heredoc in _data_heredocs(pipeline, in_word=False):
                if heredoc.span[0] < heredoc.span[1]:
                    yield heredoc.span
        elif not inside_shell and len(words) == 3 and re.fullmatch("-l?c", words[1]):
            # Some agents put every command inside `bash -lc '...'`.
            offset = line.find(words[2]) if len(lexer.tokens) == len(pipeline) else -1
            for start, end in _spans(words[2], inside_shell=True) if offset >= 0 else ():
                yield offset + start, offset + end


def _pipelines(tokens: Sequence[Token]) -> list[list[Token]]:
    pipelines: list[list[Token]] = [[]]
    for token in tokens:
        continues = token == "\n" and pipelines[-1][-1:] == ["|"]
        if not isinstance(token, str) or token in ("|", "|&") or continues:
            pipelines[-1].append(token)
        else:
            pipelines.append([])
    return pipelines


def _data_heredocs(tokens: Sequence[Token], in_word: bool) -> Iterator[Redirect]:
    after_option = False
    for token in tokens:
        if isinstance(token, Redirect) and token.is_heredoc:
            body = token.target
            substitutes = any(
                not p.literal and ("$(" in p.text or "`" in p.text) for p in body.parts
            )
            # One word on its own may be a subcommand or an option that a rule names.
            if not substitutes and not (in_word and len(body.text.split()) == 1):
                yield token
        elif isinstance(token, Word):
            for part in token.parts:
                if part.kind == SUBSTITUTION and part.text.startswith("$("):
                    yield from _data_heredocs(part.script, not after_option)
            after_option = token.text in ("-m", "-am", "--message", "--body", "--title")
