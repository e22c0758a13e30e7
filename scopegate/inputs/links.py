"""Find the issues that a pull request names, and how closely it ties itself to each."""

import re
from collections.abc import Iterator

from scopegate.core.posts import Tie
from scopegate.inputs.markdown import own_words

_NUMBER = r"[1-9][0-9]{0,8}"
_IN_BRANCH = re.compile(rf"(?i)(?<![a-z])issues?[\W_]{{0,2}}0*({_NUMBER})(?![0-9a-z])")
_REPOSITORY = r"[\w.-]{1,100}/[\w.-]{1,100}"
_REFERENCE = re.compile(
    rf"(?i)(?:https?://[\w.:-]{{1,253}}/(?P<path>{_REPOSITORY})/issues/"
    rf"|(?<![\w/&.-])(?:(?P<repository>{_REPOSITORY})#|GH-)|(?<![\w/&])#)(?P<number>{_NUMBER})(?!\w)"
    r"(?:/?#issue(?:comment)?-\d+)?"
)
_GAP = r"[\s:*_(<\[-]*(?:(?:the\s+)?issues?[\s:*_(<\[]*)?\Z"
_CLOSING = re.compile(rf"(?i)(?<![a-z])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?){_GAP}")
_RELATING = re.compile(rf"(?i)(?<![a-z])(?:part\s+of|refs?|addresses|implements|towards?){_GAP}")
_AND = re.compile(r"(?i)[ ,&*_>]*(?:and )?[ *_<]*")
_LONGEST_LEAD = 60  # of the text before a reference, in which its keyword can be

_ANCHOR = re.compile(r'(?i)<a\s[^<>]*?href="([^"<>]*)"[^<>]*>[^<]*')
_LAYOUT_TAG = re.compile(r"(?i)</?(?:a|b|br|details|div|h\d|img|li|p|strong|summary|ul)\b[^<>]*>")
_LINK = re.compile(r"\[[^\[\]]*\]\((https?://[^\s()]+)\)")
_CODE = re.compile(r"`[^`]*`")


def named_issues(title: str, description: str, branch: str, repository: str) -> dict[int, Tie]:
    """Map each of this repository's issues that is named to its tie, the closest ties first."""
    found = [(Tie.CLOSES, int(number)) for number in _IN_BRANCH.findall(branch)]
    found += _references(_visible(description), repository)
    found += [(Tie.MENTIONS, number) for _, number in _references(title, repository)]
    ties: dict[int, Tie] = {}
    for tie, number in sorted(found):
        ties.setdefault(number, tie)
    return ties


def _visible(description: str) -> str:
    """Return the description less quotes, hidden text and code, with each link as its address."""
    # A tag on a line of its own would make Markdown swallow the lines after it.
    text = _LAYOUT_TAG.sub("", _ANCHOR.sub(r"\1 ", description))
    return _LINK.sub(r"\1", _CODE.sub("code", own_words(text)))


def _references(text: str, repository: str) -> Iterator[tuple[Tie, int]]:
    tie, end = Tie.MENTIONS, 0
    for found in _REFERENCE.finditer(text):
        lead = text[end : found.start()][-_LONGEST_LEAD:]
        end = found.end()
        if _CLOSING.search(lead):
            tie = Tie.CLOSES
        elif _RELATING.search(lead):
            tie = Tie.RELATES
        elif _AND.fullmatch(lead):
            # Of `Closes #1, #2`, GitHub closes only the first.
            tie = max(tie, Tie.RELATES)
        else:
            tie = Tie.MENTIONS
        its_repository = found["path"] or found["repository"] or repository
        if its_repository.lower() == repository.lower():
            yield tie, int(found["number"])
