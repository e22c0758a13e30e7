"""Who changed a file: tables for the pure guess. Contents are single words, and times small."""

import copy

import pytest

from scopegate.state.attribution import GONE, FinishedCall, Snapshot, attribute, observe

BEGAN, ENDED = 10, 20


def file(content, persons=False, untracked=False, by_product=False):
    return {
        "stamp": content,
        "content": content,
        "untracked": untracked,
        "persons": persons,
        "by_product": by_product,
    }


def author(content, *sessions, at=1, stands=True, committed=None):
    rest = {"content": content, "committed": committed, "at": at, "stands": stands}
    return {"sessions": list(sessions), **rest}


def tree(files=(), authors=(), set_aside=()):
    return Snapshot(dict(files), dict(authors), dict(set_aside))


def owners(snapshot):
    """For each file that is anyone's: its sessions, and `person`."""
    found = {path: list(a["sessions"]) for path, a in snapshot.authors.items() if a["stands"]}
    for path, entry in snapshot.files.items():
        if entry["persons"]:
            found.setdefault(path, []).append("person")
    return {path: " ".join(names) for path, names in found.items()}


CLEAN = tree()
PERSONS = tree({"a": file("one", persons=True)})
PERSONS_NEW = tree({"a": file("one", persons=True, untracked=True)})
SESSIONS = tree({"a": file("one")}, {"a": author("one", "S")})
COMMITTED = tree({}, {"a": author("one", "S", committed="one")})
CHANGED_AGAIN = tree({"a": file("two")}, {"a": author("two", "S", committed="one")})
ELSEWHERE = tree({}, {"a": author("one", "S", committed="one", stands=False)})
UNDONE = tree({}, {"a": author("one", "S", stands=False)})
STASHED = tree(set_aside={"a": "one"})

BETWEEN_CALLS = {
    "a new change is the person's": (CLEAN, {"a": "one"}, {}, {"a": "person"}),
    "and stays so": (PERSONS, {"a": "two"}, {}, {"a": "person"}),
    "a session's file stays its own": (SESSIONS, {"a": "one"}, {}, {"a": "S"}),
    "when it is formatted too": (SESSIONS, {"a": "two"}, {}, {"a": "S"}),
    "or restored to its own commit": (CHANGED_AGAIN, {}, {"a": "one"}, {"a": "S"}),
    "written back as HEAD has it, it is nobody's": (SESSIONS, {}, {"a": "one"}, {}),
    "touched after the commit, it is shared": (COMMITTED, {"a": "two"}, {}, {"a": "S person"}),
    "a reset uncovers the session's work": (COMMITTED, {"a": "one"}, {}, {"a": "S"}),
    "undone, it is nobody's": (SESSIONS, {}, {"a": "base"}, {}),
    "removed, it is nobody's": (SESSIONS, {}, {"a": GONE}, {}),
    "and its next change is the person's": (UNDONE, {"a": "two"}, {}, {"a": "person"}),
    "another branch's version is not the session's": (COMMITTED, {}, {"a": "other"}, {}),
    "back on its branch, it is again": (ELSEWHERE, {}, {"a": "one"}, {"a": "S"}),
    "as it is out of a stash": (UNDONE, {"a": "one"}, {}, {"a": "S"}),
    "a shared file comes back shared": (
        UNDONE._replace(set_aside={"a": "one"}),
        {"a": "one"},
        {},
        {"a": "S person"},
    ),
}


@pytest.mark.parametrize("name", BETWEEN_CALLS)
def test_between_calls(name):
    before, found, clean, expected = BETWEEN_CALLS[name]
    files = {path: file(content) for path, content in found.items()}
    assert owners(observe(before, files, clean)) == expected


@pytest.mark.parametrize(
    ("content", "has_switched", "expected"),
    [
        ("one", False, {"a": "S"}),
        ("one", True, {"a": "S"}),
        ("formatted", False, {"a": "S"}),
        ("another branch's", True, {}),
    ],
)
def test_a_sessions_file_that_someone_commits(content, has_switched, expected):
    assert owners(observe(SESSIONS, {}, {"a": content}, ["a"], has_switched)) == expected


def test_a_persons_work_that_goes_is_remembered():
    assert observe(PERSONS, {}, {}).set_aside == {"a": "one"}
    assert observe(SESSIONS, {}, {"a": "base"}).set_aside == {}


# The tree before, what is uncommitted after, the facts of C's call, and whose each file then is.
CALLS = {
    "it writes a file": (CLEAN, {"a": "one"}, {}, {"a": "C"}),
    "it deletes one": (CLEAN, {"a": GONE}, {}, {"a": "C"}),
    "it commits one": (CLEAN, {}, {"committed": {"a": "one"}}, {"a": "C"}),
    "it leaves a person's alone": (PERSONS, {"a": "one", "b": "x"}, {}, {"a": "person", "b": "C"}),
    "it adds to a person's": (PERSONS, {"a": "two"}, {}, {"a": "C person"}),
    "it commits a person's": (PERSONS, {}, {"committed": {"a": "one"}}, {}),
    "it moves a person's": (PERSONS_NEW, {"b": "one"}, {}, {"b": "person"}),
    "it moves and edits a person's": (PERSONS_NEW, {"b": "two"}, {}, {"b": "C person"}),
    "it moves a tracked one": (
        PERSONS,
        {"a": GONE, "b": "two"},
        {},
        {"a": "C person", "b": "C person"},
    ),
    "it rewrites another session's": (SESSIONS, {"a": "two"}, {}, {"a": "S C"}),
    "it writes where another's was undone": (UNDONE, {"a": "two"}, {}, {"a": "C"}),
    "it uncovers an older change": (CLEAN, {"a": "one"}, {"untouched": ["a"]}, {"a": "person"}),
    "it stops in a merge": (CLEAN, {"a": "one"}, {"incoming": ["a"]}, {}),
    "git carries a person's along": (PERSONS, {"a": "two"}, {"carried": ["a"]}, {"a": "person"}),
    "it brings a person's back": (STASHED, {"a": "one"}, {}, {"a": "person"}),
    "it merges a stash in": (STASHED, {"a": "two"}, {"unstashes": True}, {"a": "person"}),
    "it applies an unknown stash": (CLEAN, {"a": "one"}, {"unstashes": True}, {"a": "person"}),
    "an edit tool is at work": (CLEAN, {"a": "one"}, {"being_edited": ["a"]}, {"a": "person"}),
}


@pytest.mark.parametrize("name", CALLS)
def test_after_a_call(name):
    before, found, facts, expected = CALLS[name]
    after = observe(before, {path: file(content) for path, content in found.items()}, {})
    given = copy.deepcopy((before, after))
    result, written = attribute(before.files, after, FinishedCall("C", BEGAN, ENDED, **facts))
    assert owners(result) == expected
    assert set(written) == {path for path, names in expected.items() if "C" in names}
    assert (before, after) == given


@pytest.mark.parametrize(("session", "written"), [("S", []), ("C", ["a"])])
def test_what_another_session_wrote_meanwhile_stays_its_own(session, written):
    after = tree({"a": file("one")}, {"a": author("one", session, at=BEGAN + 1)})
    result, paths = attribute({}, after, FinishedCall("C", BEGAN, ENDED))
    assert (owners(result), paths) == ({"a": session}, written)


@pytest.mark.parametrize(
    ("before", "untracked", "runs_tests", "expected"),
    [
        (CLEAN, True, True, True),
        (CLEAN, True, False, False),
        (CLEAN, False, True, False),
        (SESSIONS, True, True, False),
        (tree({"a": file("one", by_product=True)}, SESSIONS.authors), True, True, True),
        (tree({"a": file("one", by_product=True)}, SESSIONS.authors), True, False, False),
    ],
)
def test_only_an_untracked_file_that_tests_made_is_a_by_product(
    before, untracked, runs_tests, expected
):
    after = observe(before, {"a": file("two", untracked=untracked)}, {})
    call = FinishedCall("C", BEGAN, ENDED, runs_tests=runs_tests)
    assert attribute(before.files, after, call)[0].files["a"]["by_product"] == expected
