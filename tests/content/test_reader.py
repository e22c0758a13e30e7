"""`GitContent` over real repositories."""

import random
from contextlib import ExitStack

import pytest

from scopegate.content import detect
from scopegate.content.reader import GitContent
from scopegate.content.text import PAST_THE_LIMIT
from scopegate.core import limits
from scopegate.core.content import NotRead, Texts
from scopegate.git.diff import diff
from scopegate.git.history import own_subjects
from scopegate.git.repository import Repository
from scopegate.git.scratch import ScratchGit
from tests.support.content import MemoryContent
from tests.support.scratch import lines

NOISE = b"\0\xff" + random.Random(1).randbytes(500)


@pytest.fixture
def content_of():
    """Open the content of a repository's last commit."""
    with ExitStack() as stack:

        def opened(repo):
            old, new = repo.git("rev-parse", "HEAD~", "HEAD").split()
            scratch = stack.enter_context(ScratchGit(Repository(str(repo.path))))
            return GitContent(scratch, old, diff(scratch, old, new)[0])

        yield opened


def texts_by_path(content, changes=None):
    return {change.path: texts for change, texts in content.texts(changes or content.changes)}


def test_both_sides_are_read_as_people_save_them(repo, content_of):
    base = {"crlf": "a\r\n", "gone": "bye\n", "bom": "a\n", "wide": "a\n", "dir/kept": "k\n"}
    edits = {"crlf": "a\n", "gone": None, "bom": "\ufeffb\n", "wide": "b\n".encode("utf-16")}
    repo.commit(base)
    repo.commit(edits | {"new": "hello\n"})
    for content in (content_of(repo), MemoryContent(base, edits | {"new": "hello\n"})):
        assert texts_by_path(content) == {
            "crlf": Texts("a\r\n", "a\n"),
            "gone": Texts("bye\n", ""),
            "bom": Texts("a\n", "b\n"),
            "wide": Texts("a\n", "b\n"),
            "new": Texts("", "hello\n"),
        }
        assert set(content.base_paths()) == set(base)
        assert set(content.base_names("")) == {"crlf", "gone", "bom", "wide", "dir"}
        assert set(content.base_names("dir")) == {"kept"}
        assert [content.base_text(path) for path in ("gone", "dir", "new")] == ["bye\n", None, None]
        assert not content.not_read


def test_no_attribute_hides_a_file(repo, content_of):
    repo.commit({"a.py": "one\n"})
    repo.commit({"a.py": "two\n", ".gitattributes": "* binary -diff export-ignore\n"})
    content = content_of(repo)
    assert texts_by_path(content)["a.py"] == Texts("one\n", "two\n")


def test_each_unreadable_file_is_named_once_with_its_cause(repo, content_of):
    repo.commit({"was_text.py": "a\n", "gone.bin": NOISE + b"x", "moved.bin": NOISE[::-1] * 3})
    repo.git("mv", "moved.bin", "there.bin")
    (repo.path / "link").symlink_to("was_text.py")
    repo.commit(
        {
            "was_text.py": b"\0\xfe" * 50,
            "gone.bin": None,
            "huge.sql": "select 1;\n" * (limits.CONTENT_FILE_BYTES // 10 + 1),
            "app.js": "f();" * 5000,
            "latin.txt": "café\n".encode("latin-1"),
            "logo.PNG": b"\x89PNG\0\xff",
            "fine.py": "a = 1\n",
        }
    )
    content = content_of(repo)
    assert list(texts_by_path(content)) == list(texts_by_path(content)) == ["fine.py"]
    assert sorted(content.not_read.values()) == [
        NotRead("app.js", "minified"),
        NotRead("huge.sql", "over 4 MiB", is_lost=True),
        NotRead("latin.txt", "not UTF-8"),
        NotRead("was_text.py", "binary", is_lost=True),
    ]


def test_a_file_that_no_detector_wants_is_named_too(repo, content_of, monkeypatch):
    monkeypatch.setattr(detect, "DETECTORS", ())
    repo.commit({"a": "a\n"})
    repo.commit({"data.bin": NOISE})
    reading = detect.read_content(content_of(repo), ["stray_file"])
    assert reading.not_read == (NotRead("data.bin", "binary"),)


@pytest.mark.parametrize(("limit", "value"), [("CONTENT_FILES", 3), ("CONTENT_BYTES", 200)])
def test_a_flood_pushes_out_no_test_or_lock_file(repo, content_of, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    repo.commit({"a": "a\n"})
    flood = {f"a/{number}.py": f"number = {number}\n" for number in range(40)}
    repo.commit({"a": None, **flood, "tests/test_z.py": lines(10), "uv.lock": lines(10, "pin")})
    content = content_of(repo)
    read = texts_by_path(content)
    assert {"tests/test_z.py", "uv.lock"} < read.keys()
    assert content.not_read.keys() == flood.keys() - read.keys() != set()
    assert {one.why for one in content.not_read.values()} == {PAST_THE_LIMIT}


def test_each_detector_has_its_own_allowance(repo, content_of, monkeypatch):
    monkeypatch.setattr(limits, "CONTENT_FILES", 1)
    repo.commit({"a": "a\n"})
    repo.commit({"b": "b\n", "c": "c\n"})
    content = content_of(repo)
    assert list(texts_by_path(content)) == ["b"]
    content.renew_allowance()
    assert list(texts_by_path(content, content.changes[1:])) == ["c"]


def test_a_detector_may_ask_for_more_while_it_reads(repo, content_of):
    repo.commit({"a": "a\n", "b": "b\n", "c": "c\n"})
    repo.commit({"a": "1\n", "b": "2\n", "c": "3\n"})
    content, seen = content_of(repo), []
    for _, texts in content.texts(content.changes[:2]):
        other = texts_by_path(content, content.changes[2:])["c"]
        seen.append((texts.after, other.after, content.base_text("c")))
    assert seen == [("1\n", "3\n", "c\n"), ("2\n", "3\n", "c\n")]


def test_a_partial_clone_fetches_all_the_files_in_one_request(repo, content_of, monkeypatch):
    repo.git("config", "uploadpack.allowFilter", "true")
    for word in ("old", "new"):
        repo.commit({f"{number}.md": f"{word} {number}\n" for number in range(20)})
    clone = repo.clone("partial", "--bare", "--filter=blob:none")
    trace = repo.path.parent / "trace"
    monkeypatch.setenv("GIT_TRACE", str(trace))
    read = texts_by_path(content_of(clone))
    assert (len(read), read["7.md"]) == (20, Texts("old 7\n", "new 7\n"))
    assert trace.read_text().count("built-in: git fetch") == 1


def test_only_a_detector_that_is_on_and_needed_is_imported(repo, content_of, monkeypatch):
    table = (
        detect.Detector("absent", ("stray_file",), detect.is_new),
        detect.Detector("absent", ("format_only",), detect.is_edited),
    )
    monkeypatch.setattr(detect, "DETECTORS", table)
    repo.commit({"a": "a\n"})
    repo.commit({"a": "b\n"})
    assert detect.read_content(content_of(repo), ["stray_file"]).signs == ()
    with pytest.raises(ModuleNotFoundError):
        detect.read_content(content_of(repo), ["format_only"])


def test_a_stock_merge_subject_is_no_title(repo):
    repo.begin(files={"a": "a\n"})
    repo.commit({"b": "b\n"}, "Add b")
    base = repo.on_main({"c": "c\n"})
    repo.git("merge", "-q", "--no-edit", "main")
    with ScratchGit(Repository(str(repo.path))) as scratch:
        assert own_subjects(scratch, base, repo.git("rev-parse", "HEAD")) == ["Add b"]


def test_past_the_limit_a_sure_leftover_is_still_named(repo, content_of, monkeypatch):
    monkeypatch.setattr(limits, "CONTENT_FILES", 2)
    repo.commit({"a.py": "a\n"})
    repo.commit({**{f"new/{name}.txt": name for name in "abcd"}, "z.py.orig": "z\n"})
    reading = detect.read_content(content_of(repo), ["stray_file"])
    assert [sign.path for sign in reading.signs] == ["z.py.orig"]
    assert NotRead("new/d.txt", PAST_THE_LIMIT, is_lost=True) in reading.not_read
