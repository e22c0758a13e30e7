"""Would this post state a scope, or give a `/scopegate` command? Both are for a person."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from scopegate.core.command_line import CommandLine, Place
from scopegate.core.finding import Finding
from scopegate.core.limits import NESTING
from scopegate.files import full_path
from scopegate.guard.scope import Scope
from scopegate.inputs.markdown import own_words
from scopegate.inputs.scope_text import read_scope
from scopegate.shell.analyse import analyse
from scopegate.shell.analysis import mentions_approval
from scopegate.shell.lexer import Lexer, Redirect, Token, UnreadableCommandError, Word

_MOST_BYTES = 1 << 20  # GitHub takes no longer post
_JSON_STRING = r'"(?>[^"\\]|\\.)*+"'
_PASS_FILES_ON = ("cat", "head", "tail", "sed", "awk", "jq", "tr", "cp", "mv")
_ADVICE = "Say in plain words what you need, and why. A person can then post it."


def states_scope(body: str) -> bool:
    """Whether the text states a scope. Suggested files bind nobody, so a plan may be posted."""
    scope = read_scope(body)
    return scope.binds


def gives_command(body: str) -> bool:
    """Whether the text gives a `/scopegate` command in its author's own words."""
    return re.search(r"(?im)^/scopegate[ \t]+\S", own_words(body)) is not None


def judge_message(message: str) -> Iterator[Finding]:
    """Judge the input, as JSON, of a tool that comments, reviews or writes an issue."""
    if mentions_approval(message):
        yield Finding(
            "command_not_allowed",
            subject="/scopegate approve",
            message="Only a person approves.",
            advice="Stop and ask a person to approve.",
        )
    else:
        yield from _judge_texts([message], subject="a post")


def judge_posts(scope: Scope, typed: str, place: Place, subject: str) -> Iterator[Finding]:
    """Judge every text that a command line may post.

    `typed` is the line as the agent gave it: the one for the log has lost its heredocs.
    """
    line = analyse(typed, place)
    written = {scope.absolute(path) for path in line.writes}
    texts = [text for post in line.posts for text in post.texts]
    files = {scope.absolute(path) for post in line.posts for path in post.files}
    if files & written or any(post.is_indirect for post in line.posts):
        # The line itself makes the body, so all that it prints or reads may be part of it.
        if any(step.reads_as("scopegate new") and "--print" in step.text for step in line.steps):
            yield _refusal(subject, "a scope")
            return
        words, inputs = _words_and_inputs(typed)
        texts += [*words, "\n".join(words)]
        texts += [step.text.partition(" ")[2] for step in line.steps if step.program == "echo"]
        texts += [text.replace(r"\n", "\n") for text in texts if r"\n" in text]
        files.update(_files_read(scope, line, inputs))
    if ">>" not in typed and not any(step.program == "sed" for step in line.steps):
        # What a file holds now is gone once the line has written it afresh.
        files -= written - {scope.absolute(path) for path in line.removes}
    yield from _judge_texts([*texts, *map(_text_of, sorted(files))], subject)


def _judge_texts(texts: Iterable[str], subject: str) -> Iterator[Finding]:
    for text in texts:
        for body in _bodies(text):
            if states_scope(body):
                yield _refusal(subject, "a scope")
                return
            if gives_command(body):
                yield _refusal(subject, "a `/scopegate` command")
                return


def _refusal(subject: str, what: str) -> Finding:
    message = f"Posting {what} is for a person."
    return Finding("command_not_allowed", subject=subject, message=message, advice=_ADVICE)


def _bodies(text: str) -> Iterator[str]:
    """Yield what may be posted: the text, a `NAME=VALUE` value, or a request's strings."""
    value = re.sub(r"\A[\w\[\]-]+=", "", text)
    yield value
    if re.match(r"\s*([{\[]|mutation\b)", value):
        yield from re.findall(r'(?s)"""(.*?)"""', value)
        for string in re.findall(_JSON_STRING, value):
            with suppress(ValueError):
                yield json.loads(string, strict=False)


def _words_and_inputs(script: str, depth: int = 0) -> tuple[list[str], list[str]]:
    """Return every word and heredoc at any depth, and the files after a `<`."""
    lexer = Lexer(script)
    with suppress(UnreadableCommandError):  # the words read so far are still known
        lexer.read()
    words, inputs = list[str](), list[str]()
    for token in _at_any_depth(lexer.tokens):
        if isinstance(token, Redirect) and token.operator == "<":
            inputs.append(token.target.text)
        elif isinstance(token, Redirect):
            words.append(token.target.text)
        elif depth < NESTING and words and re.fullmatch(r"-\w*c", words[-1]):  # `bash -c SCRIPT`
            inner_words, inner_inputs = _words_and_inputs(token.text, depth + 1)
            words += [token.text, *inner_words]
            inputs += inner_inputs
        else:
            words.append(token.text)
    return words, inputs


def _at_any_depth(tokens: Sequence[Token]) -> Iterator[Word | Redirect]:
    for token in tokens:
        if not isinstance(token, str):
            yield token
            word = token.target if isinstance(token, Redirect) else token
            for part in word.parts:
                yield from _at_any_depth(part.script)


def _files_read(scope: Scope, line: CommandLine, inputs: list[str]) -> Iterator[str]:
    names = list(inputs)
    for step in line.steps:
        if step.program in _PASS_FILES_ON:
            for text in (step.text, *step.readings):
                arguments = text.partition(" ")[2]
                names += [arguments, *arguments.split()]
    for directory in map(scope.absolute, line.directories):
        yield from (os.path.realpath(full_path(name, directory)) for name in names)


def _text_of(file: str) -> str:
    """Return a file's text. Empty if it is no regular file or can't be read, as gh posts none."""
    if not os.path.isfile(file):
        return ""
    try:
        with open(file, "rb") as opened:
            return opened.read(_MOST_BYTES).decode("utf-8-sig", errors="replace")
    except OSError:
        return ""
