"""The scopes that people have posted around a pull request, before any is chosen."""

from collections.abc import Callable
from enum import IntEnum
from typing import Literal, NamedTuple

from scopegate.core.comments import Comment
from scopegate.core.stated import UnreadScope

# A task limits the paths. A ban only forbids some, and a guess only suggests some.
Role = Literal["task", "ban", "guess"]


class Tie(IntEnum):
    """How a pull request names an issue, the closest first."""

    CLOSES = 0  # GitHub's link, a closing keyword, or the branch's name
    RELATES = 1  # `Part of`, and the like
    MENTIONS = 2


class Issue(NamedTuple):
    """An issue that the pull request names."""

    number: int
    title: str
    is_open: bool
    tie: Tie = Tie.CLOSES


class Text(NamedTuple):
    """An issue's body, or a comment."""

    issue: Issue | None  # None: it is on the pull request
    is_comment: bool
    # A comment itself, or a body's author and editors. Asking costs calls.
    writers: Callable[[], tuple[Comment, ...]]
    has_all_edits: bool = True  # GitHub still lists each one
    unread: tuple[UnreadScope, ...] = ()
    passed_over: int = 0  # the items in its lists that are prose
    id: str = ""  # stays the same through edits


class PostedScope(NamedTuple):
    """The scope that one text states, as YAML."""

    role: Role
    blocks: tuple[str, ...]  # as YAML. More than one is ambiguous
    is_list: bool = False  # it was a list under a label, and no fenced block
    ban: str = ""  # the YAML, in a ban or in a list's task, that forbids paths

    def without_ban(self) -> "PostedScope":
        """Return a task less the list of forbidden paths beside it. Any other is unchanged."""
        if self.role != "task":
            return self
        return self._replace(blocks=tuple(b.removesuffix(self.ban) for b in self.blocks), ban="")


class Post(NamedTuple):
    """One scope in a text, which can hold one of each role."""

    text: Text
    scope: PostedScope
    # Times are ISO 8601 in UTC, so they compare as text.
    time: str  # since when the text has held it, whatever became of a list of forbidden paths
    line: int = 1
    changed_at: str = ""  # since when the text has held all of it


class Postings(NamedTuple):
    """Everything posted on a pull request and on the issues that it names."""

    number: int  # the pull request's
    title: str
    issues: tuple[Issue, ...] = ()  # those that it names
    posts: tuple[Post, ...] = ()
    texts: tuple[Text, ...] = ()  # with or without a post
    linked_at: str = ""  # the last time that its links may have changed
    elsewhere: tuple[str, ...] = ()  # other repositories' linked issues that state a scope
