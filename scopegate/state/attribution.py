"""Guess who changed each file, from the tree before, the tree after and the call. It is all pure.

A change counts as the person's until a call reports back that can have made it. This is inferred
from timing, so it will sometimes be wrong: use it to word a message, never to decide what is saved.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple, TypedDict

GONE = ""  # the content of a file that does not exist
_MOST_SET_ASIDE = 2000


class Uncommitted(TypedDict):
    """A file that differs from HEAD."""

    stamp: str
    content: str  # tells one version from another
    untracked: bool
    persons: bool  # it holds a person's work
    by_product: bool  # an acceptance command made it


class Authorship(TypedDict):
    """Which sessions wrote a file, committed or not."""

    sessions: list[str]  # the latest last
    content: str  # as they left it, or as it was touched up since
    committed: str | None  # the content of their latest version that a commit holds
    at: int  # when the latest was credited
    stands: bool  # their change is there now: it was not undone, stashed or left on another branch


class Snapshot(NamedTuple):
    """A work tree at one moment, with what is known of whose change is whose."""

    files: Mapping[str, Uncommitted]
    authors: Mapping[str, Authorship]
    set_aside: Mapping[str, str]  # a person's content that went into a commit, a stash or nowhere


class FinishedCall(NamedTuple):
    """A call that has reported back, and what git and the file system show of it."""

    session: str
    began: int
    ended: int
    committed: Mapping[str, str] = {}  # the content of each file that its own commits change
    untouched: Collection[str] = ()  # last written before it began; a reset only uncovers them
    incoming: Collection[str] = ()  # brought in by a merge or a rebase that has stopped
    carried: Collection[str] = ()  # a person's files that git stashed and put back by itself
    being_edited: Collection[str] = ()  # by an edit tool that has yet to report back
    unstashes: bool = False
    runs_tests: bool = False


def observe(
    before: Snapshot,
    found: Mapping[str, Uncommitted],
    clean: Mapping[str, str],
    recommitted: Collection[str] = (),
    has_switched: bool = False,
) -> Snapshot:
    """Bring a snapshot up to date, with no call to credit.

    `found` is what is uncommitted now. `clean` has the content of sessions' other files that may
    have changed, and `recommitted` those of them that a move of HEAD has changed.
    """
    files = {path: _with_owner(before, path, file) for path, file in found.items()}

    authors = dict(before.authors)
    for path, author in before.authors.items():
        if path in found:
            content = found[path]["content"]
            if author["stands"] or content == author["content"]:
                authors[path] = {**author, "content": content, "stands": True}
        elif path in clean:
            content = clean[path]
            is_touched_up = author["stands"] and not has_switched
            went_in = path in recommitted and (is_touched_up or content == author["content"])
            if went_in or content == author["committed"]:
                authors[path] = {**author, "content": content, "committed": content, "stands": True}
            else:
                authors[path] = {**author, "stands": False}

    set_aside = dict(before.set_aside)
    for path, file in before.files.items():
        if file["persons"] and path not in found:
            set_aside.pop(path, None)  # so that it counts as the newest
            set_aside[path] = file["content"]
    return Snapshot(files, authors, dict(list(set_aside.items())[-_MOST_SET_ASIDE:]))


def _with_owner(before: Snapshot, path: str, file: Uncommitted) -> Uncommitted:
    old, author = before.files.get(path), before.authors.get(path)
    if old == file:
        return file
    if old is None:
        is_back = author is not None and author["content"] == file["content"]
        persons = not is_back or before.set_aside.get(path) == file["content"]
        return {**file, "persons": persons, "by_product": False}
    persons = old["persons"]
    if old["content"] != file["content"] and not (author and author["stands"]):
        persons = True
    return {**file, "persons": persons, "by_product": old["by_product"]}


def attribute(
    before: Mapping[str, Uncommitted], after: Snapshot, call: FinishedCall
) -> tuple[Snapshot, list[str]]:
    """Credit a call with what it wrote. Return the new snapshot, and those paths.

    `before` is what was uncommitted when the call began, and `after` what `observe` gives now.
    """
    now = {path: file["content"] for path, file in after.files.items()} | dict(call.committed)
    taken = _persons_files_taken(before, now)
    files, authors, written = dict(after.files), dict(after.authors), []
    for path, content in now.items():
        old, file, author = before.get(path), files.get(path), authors.get(path)
        if old and old["content"] == content:
            continue
        was_persons = bool(old and old["persons"])
        if file and path in call.incoming:  # a commit holds it, so it is nobody's uncommitted work
            files[path] = {**file, "persons": was_persons}
            continue
        is_moved = file is not None and content in taken
        if is_moved or _is_anothers(path, author, call) or _is_put_back(path, content, after, call):
            continue
        if file:
            # The text of a person's file that went may now be in any file that the call wrote.
            persons = was_persons or (bool(taken) and content != GONE)
            is_new_or_by_product = file["by_product"] or author is None
            by_product = call.runs_tests and file["untracked"] and is_new_or_by_product
            files[path] = {**file, "persons": persons, "by_product": by_product}
        authors.pop(path, None)  # so that it counts as the newest
        authors[path] = credited(author, call.session, content, call.ended)
        if file is None:
            authors[path]["committed"] = content
        written.append(path)
    return Snapshot(files, authors, after.set_aside), written


def credited(earlier: Authorship | None, session: str, content: str, at: int) -> Authorship:
    """Add a session to a file's authors. Those whose change still stands remain among them."""
    others = []
    if earlier and earlier["stands"]:
        others = [name for name in earlier["sessions"] if name != session]
    committed = earlier["committed"] if earlier else None
    return Authorship(
        sessions=[*others, session], content=content, committed=committed, at=at, stands=True
    )


def _persons_files_taken(before: Mapping[str, Uncommitted], now: Mapping[str, str]) -> set[str]:
    """Return the content of each of a person's files that no longer exists."""
    taken = set()
    for path, file in before.items():
        is_gone = now.get(path) == GONE or (file["untracked"] and path not in now)
        if file["persons"] and is_gone:
            taken.add(file["content"])
    return taken - {GONE}


def _is_anothers(path: str, author: Authorship | None, call: FinishedCall) -> bool:
    """Whether an edit tool, or another session's call, wrote the file while this call ran."""
    if path in call.being_edited:
        return True
    if author is None or not author["stands"]:
        return False
    return author["at"] > call.began and author["sessions"][-1] != call.session


def _is_put_back(path: str, content: str, after: Snapshot, call: FinishedCall) -> bool:
    """Whether the call only brought to light what was written before it."""
    if path in call.untouched or path in call.carried or after.set_aside.get(path) == content:
        return True
    return call.unstashes and (path in after.set_aside or path not in after.authors)
