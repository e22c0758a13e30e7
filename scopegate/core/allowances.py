"""`/scopegate allow`: how the line is read and written, and whose line counts."""

import re
from typing import NamedTuple

from scopegate.core.approvers import unlisted
from scopegate.core.comments import COMMAND, Comment, digests_in, objection
from scopegate.core.contract import Contract
from scopegate.core.report import Widening

ALLOW = "/scopegate allow"
NOT_UNDERSTOOD = (
    f"A `/scopegate` line was not understood. The commands are `{ALLOW} PATH… [-- REASON]` and,"
    f" on the pull request, `{COMMAND} DIGEST…`."
)

_COMMAND_LINE = re.compile(r"(?im)^/scopegate(?![\w/.-]).*")
# A phone's keyboard turns `--` into a dash, and curls the quotes.
_BEFORE_REASON = ("--", "\u2014", "\u2013")
# Where the `--` is forgotten, the words of the reason must not become paths.
_WORDS_OF_A_REASON = """
    because since as for so to it it's this that the we i you is are was if when which with in of
    only just please also too now but not no don't never except without leave keep avoid needed
"""
_STARTS_REASON = frozenset(_WORDS_OF_A_REASON.split())
_QUOTED = r""""[^"]+"|'[^']+'|`[^`]+`|“[^”]+”|\u2018[^\u2019]+\u2019"""
_BARE = r"""(?!["'`“\u2018])(?>\{[^{}\s]*\}|[^\s,])++"""
_WORD = re.compile(rf"[\s,]*+(?:(?P<quoted>{_QUOTED})\.?|(?P<bare>{_BARE}))(?![^\s,])")


class CommandComment(NamedTuple):
    """A comment or a review that has a `/scopegate` line, or mentions `/scopegate allow`."""

    comment: Comment
    issue: int = 0  # the one that it is on; 0 for the pull request
    only_for: str | None = None  # the id of the one task that it may widen
    flaw: str | None = None  # why it can't count, whoever wrote it


def command_lines(words: str) -> list[str]:
    """Return the lines of a comment that are addressed to scopegate."""
    return _COMMAND_LINE.findall(words)


def read_remark(
    remark: CommandComment, policy: Contract | None, change_author: str | None
) -> tuple[list[Widening], list[str]]:
    """Return what a comment adds to a task, and a note on each line that does nothing."""
    comment = remark.comment
    why_not = objection(comment, policy, change_author) or unlisted(comment, policy)
    why_not = why_not or remark.flaw
    approves = not remark.issue and bool(digests_in(comment))
    widenings, notes = [], []
    lines = command_lines(comment.body)
    if not (lines or why_not):
        notes.append(did_not_count(comment.author, "it is quoted, or no line starts with it"))
    for line in lines:
        if approves and line.startswith(COMMAND):
            continue
        widening = _read_line(line, comment.author)
        if widening is None:
            notes.append(NOT_UNDERSTOOD)
        elif why_not:
            notes.append(did_not_count(comment.author, why_not))
        else:
            widenings.append(widening)
    return widenings, notes


def did_not_count(login: str, why: str) -> str:
    """Return the note that says why someone's `/scopegate allow` was ignored."""
    return f"A `{ALLOW}` by `{login}` did not count: {why}."


def _read_line(line: str, author: str) -> Widening | None:
    """Read the paths and the reason of one line. Return None if it is not understood."""
    start = re.match(r"/scopegate\s+allow(?=\s)", line)
    if start is None:
        return None
    line = line.rstrip()
    paths, position = [], start.end()
    while line[position:].strip(", "):
        word = _WORD.match(line, position)
        if word is None:
            return None
        position = word.end()
        if word["quoted"]:
            paths.append(word["quoted"][1:-1])
        elif paths and word["bare"] == "and":
            continue
        elif _starts_reason(word["bare"], paths):
            position = word.start("bare")
            break
        else:
            path = re.sub(r"(?<=[^./])\.$|:$", "", word["bare"])
            paths.append(path)
            if path != word["bare"]:  # what follows a full stop or a colon is the reason
                break
    # An exclusion would take paths away.
    if not paths or any(path.startswith("!") for path in paths):
        return None
    reason = re.sub(r"^(--|[\u2014\u2013])", "", line[position:].lstrip(", ")).strip()
    return Widening(tuple(dict.fromkeys(paths)), author, reason)


def _starts_reason(word: str, paths: list[str]) -> bool:
    if word.startswith(_BEFORE_REASON):
        return True
    return bool(paths) and (word == "-" or word.lower().strip("(.:") in _STARTS_REASON)


def allow_line(patterns: list[str]) -> str:
    """Return the line that allows these patterns.

    `?` stands for each character that Markdown or the quotes would swallow.
    """
    words = [ALLOW]
    for pattern in patterns:
        is_word = pattern.lower() in ("and", *_STARTS_REASON)
        if not is_word and re.fullmatch(r"[\w.][\w./-]*(?<!\.)", pattern):
            words.append(pattern)
        else:
            words.append('"' + re.sub(r'["`<]|(?<=#)#(?=\[)', "?", pattern) + '"')
    return " ".join(words)
