"""What a report says of the files that the content checks could not read."""

import pytest

POLICY = "version: 1\n"
BINARY = b"\0\xff" * 40


def test_one_note_names_them_and_the_json_lists_all(repo):
    repo.begin(POLICY)
    blobs = {f"src/part{number}.dat": BINARY for number in range(7)}
    repo.commit({**blobs, "src/app.js": "f();" * 2000, "src/logo.png": BINARY})
    report = repo.check()
    assert report["allowed"]
    assert [file["path"] for file in report["not_read"]] == ["src/app.js", *blobs]
    assert report["notes"] == [
        "Counted, but not read by the content checks: src/app.js (minified); src/part0.dat,"
        " src/part1.dat, src/part2.dat, src/part3.dat, src/part4.dat and 2 more (binary)."
    ]


@pytest.mark.parametrize(
    ("form", "shown"),
    [("markdown", "`src/@team [x].txt`"), ("text", "src/@team [x].txt"), ("sarif", r"\\[x\\].txt")],
)
def test_a_name_stays_text_in_each_format(repo, form, shown):
    repo.begin(POLICY)
    repo.commit({"src/@team [x].txt": "café\n".encode("latin-1")})
    assert f"{shown} (not UTF-8)" in repo.scopegate("check", "--format", form).stdout


@pytest.mark.parametrize("policy", ["content_checks: off\n", "applies_to: {branches: [bot/*]}\n"])
def test_nothing_is_read_if_the_checks_are_off_or_the_change_is_not_judged(repo, policy):
    repo.begin(policy)
    repo.commit({"src/part.dat": BINARY})
    report = repo.check()
    assert (report["state"], report["not_read"]) == ("allowed", [])
