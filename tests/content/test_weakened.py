"""What a change did to its tests: pairing, judging and the files that can't be judged."""

import json
import random
import re
import sys

import pytest

from scopegate.content import weakened
from scopegate.content.suites import pairing
from scopegate.core import limits
from scopegate.core.content import Counts, Sign
from tests.support.content import MemoryContent

A, B = "tests/test_a.py", "tests/test_b.py"
SUM = "def test_sum():\n    assert total([1, 2]) == 3\n    assert total([]) == 0\n"
MEAN = "def test_mean():\n    assert mean([2, 4]) == 3\n"
MAX = "def test_max():\n    assert largest([7, 9]) == 9\n    assert largest([5]) == 5\n"
SKIP = "@pytest.mark.skip\n"
APPROVE = "content_checks: {check_disabled: approve}\n"


def seen(base, edits, renames=None):
    *signs, counts = weakened.detect(MemoryContent(base, edits, renames))
    assert all(isinstance(sign, Sign) for sign in signs)
    return [(sign.code, sign.path, *sign.details) for sign in signs], counts


def found(base, edits, renames=None):
    return seen(base, edits, renames)[0]


@pytest.mark.parametrize(
    ("edits", "path", "detail"),
    [
        ({A: SKIP + SUM + MEAN}, A, "test_sum is switched off at line 1"),
        ({A: MEAN, B: SKIP + SUM}, B, "test_sum is switched off at line 1"),
        ({A: MEAN + SKIP + SUM.replace("_sum", "_it")}, A, "test_it is switched off at line 3"),
        (
            {A: MEAN, B: SKIP + SUM.replace("_sum", "_it") + "    assert total([1]) == 1\n"},
            B,
            "test_it is switched off at line 1",
        ),
        (
            {A: SUM.replace(":\n", ":\n    return\n") + MEAN},
            A,
            "test_sum is switched off at line 2",
        ),
    ],
)
def test_a_test_that_ran_is_off(edits, path, detail):
    assert found({A: SUM + MEAN}, edits) == [("check_disabled", path, detail)]


@pytest.mark.parametrize(
    ("after", "detail"),
    [
        ("", "is gone from line 1"),
        ("".join(f"# {line}\n" for line in SUM.splitlines()), "is gone from line 1"),
        (SUM.replace("test_sum", "xtest_sum"), "is gone from line 1"),
        ("@pytest.mark.skipif(CI, reason='')\n" + SUM, "may now be skipped at line 1"),
        (SUM.replace("    assert total([]) == 0\n", ""), "lost 1 of its 2 assertions at line 1"),
        (
            SUM.replace("total([]) == 0", "True"),
            "has an assertion that can no longer fail at line 3",
        ),
        (SUM.replace("== 0", "is not None"), "has an assertion that became weaker at line 3"),
    ],
)
@pytest.mark.parametrize("new_tests", ["", MAX], ids=["alone", "buried"])
def test_a_test_checks_less(after, detail, new_tests):
    signs = found({A: SUM + MEAN}, {A: after + MEAN + new_tests})
    assert signs == [("test_weakened", A, f"test_sum {detail}")]


@pytest.mark.parametrize(
    "after",
    [
        SUM + SKIP + MAX,
        SUM.replace("== 3", "== 4"),
        SUM.replace("test_sum", "test_adding_up"),
        SUM.replace("3\n", "3\ndef test_nothing():\n"),
        "def test_two():\n    assert total([1, 2]) == 3\n"
        "def test_none():\n    assert total([]) == 0\n",
        "@pytest.mark.parametrize('given, wanted', [([1, 2], 3), ([], 0)])\n"
        "def test_totals(given, wanted):\n    assert total(given) == wanted\n",
        "def test_sum():\n    for given, wanted in [([1, 2], 3), ([], 0)]:\n"
        "        assert total(given) == wanted\n",
        SUM.replace("test_sum", "check") + "def test_sum():\n    check()\n",
    ],
    ids=["new mark", "value", "renamed", "split", "split anew", "rows", "loop", "helper"],
)
def test_ordinary_edits_pass(after):
    assert found({A: SUM}, {A: after}) == []


@pytest.mark.parametrize(
    ("fields", "passes"),
    [("width: 4, height: 6, unit: 'cm'", True), ("width: 4, height: 6", False)],
)
def test_fields_may_be_compared_at_once(fields, passes):
    test = "it('measures', () => { const box = measure(); %s })"
    apart = "expect(box.width).toBe(4); expect(box.height).toBe(6); expect(box.unit).toBe('cm')"
    at_once = f"expect(box).toMatchObject({{ {fields} }})"
    assert (found({"a.test.js": test % apart}, {"a.test.js": test % at_once}) == []) == passes


@pytest.mark.parametrize("name", ["assert_totals", "check_totals"])
@pytest.mark.parametrize(
    ("helper", "passes"),
    [
        (SUM, True),
        (SUM.replace("    assert total([]) == 0\n", ""), False),
        (SUM.replace("total([]) == 0", "True"), False),
    ],
    ids=["whole", "half", "idle"],
)
def test_assertions_may_move_to_a_helper_in_another_file(name, helper, passes):
    edits = {
        A: f"def test_sum():\n    {name}()\n",
        "tests/checks.py": helper.replace("test_sum", name),
    }
    assert (found({A: SUM}, edits) == []) == passes


@pytest.mark.parametrize(
    ("before", "after", "is_found"),
    [
        ("('a', 1), ('b', 2)", "('a', 1), SKIPPED", True),
        ("('a', 1)", "('a', 1), SKIPPED", False),
        ("('a', 1), SKIPPED", "('a', 1), SKIPPED, ('c', 3)", False),
    ],
)
def test_a_row_that_ran_is_skipped(before, after, is_found):
    test = "@pytest.mark.parametrize('x, y', [%s])\ndef test_f(x, y):\n    assert f(x) == y\n"
    row = "pytest.param('b', 2, marks=pytest.mark.skip('later'))"
    old, new = ({A: test % rows.replace("SKIPPED", row)} for rows in (before, after))
    assert bool(found(old, new)) == is_found


def test_a_similar_test_elsewhere_in_the_file_is_no_rename():
    def parsing(name, flag):
        return (
            f"def test_{name}():\n    got = parse(app, args, '{flag}')\n    assert got.is_valid\n"
        )

    base, new = {A: parsing("long", "--all") + MEAN}, parsing("short", "-a")
    assert found(base, {A: new + MEAN}) == []
    assert found(base, {A: MEAN + new}) == [("test_weakened", A, "test_long is gone from line 1")]


def test_a_go_test_may_become_a_table_of_subtests():
    body = 'if Size("a") != 1 {\nt.Fatal("size")\n}\n'
    table = 'for _, s := range []string{"a", "b"} {\nt.Run(s, func(t *testing.T) {\n%s})\n}\n'
    test = "package a\nfunc TestSize(t *testing.T) {\n%s}\n"
    after = test % (table % body.replace('"a"', "s"))
    assert found({"a_test.go": test % body}, {"a_test.go": after}) == []


def test_a_test_that_was_off_may_go():
    assert found({A: SKIP + SUM + MEAN}, {A: MEAN}) == []


def test_a_common_assertion_in_a_new_test_hides_no_loss():
    def request(name, status="    assert reply.status == 200\n"):
        call = f"def test_{name}():\n    reply = get('/{name}', {name}_id)\n"
        return f"{call}{status}    assert reply.{name}\n"

    base = {A: request("user") + request("team")}
    edits = {A: request("user", status="") + request("team") + request("repo")}
    assert found(base, edits) == [
        ("test_weakened", A, "test_user lost 1 of its 2 assertions at line 1")
    ]


@pytest.mark.parametrize("path", ["tests/a_old.py", "tests/test_a.py.off", "src/a.py"])
def test_a_file_is_renamed_out_of_collection(path):
    assert found({A: MEAN}, {}, {path: A}) == [
        ("test_weakened", path, "test_mean (line 1) is no longer in a file that a runner collects")
    ]


def test_a_script_that_loses_its_suffix_is_out_of_collection():
    base = {"tests/a.test.js": "it('adds', () => { expect(total(1)).toBe(1) })\n"}
    assert found(base, {}, {"tests/b.spec.js": "tests/a.test.js"}) == []
    assert found(base, {}, {"tests/a.js": "tests/a.test.js"}) != []


def test_a_focus_is_named_only_when_it_is_new():
    plain = "it('adds', () => { expect(total(1)).toBe(1) })\n"
    focused = plain.replace("it(", "it.only(")
    assert found({"a.test.js": plain}, {"a.test.js": focused}) == [
        ("check_disabled", "a.test.js", "adds is set to run alone at line 1")
    ]
    assert found({"a.test.js": focused}, {"a.test.js": None, "b.test.js": focused}) == []


@pytest.mark.parametrize(
    ("source", "imports", "name", "is_retired"),
    [
        ("def export_csv():\n    pass\n", "", "export_csv", True),
        ("def export():\n    pass\n", "from app.tools import *\n", "export", True),
        ("def export():\n    pass\n", "from app import export\n", "export", True),
        ("def export():\n    pass\n", "from app import other\n", "export", False),
        ("def export():\n    pass\n", "", "export", False),
        ("def main():\n    export_csv = 1\n", "", "export_csv", False),
        ("# export_csv\n", "", "export_csv", False),
    ],
)
def test_tests_go_with_their_feature(source, imports, name, is_retired):
    test = f"def test_it():\n    assert {name}() == 1\n"
    base = {"app/tools.py": source, A: imports + test + MEAN}
    signs, counts = seen(base, {"app/tools.py": "", A: MEAN})
    assert (not signs, counts.retired_tests) == (is_retired, ((A, 1),) if is_retired else ())


def test_a_feature_that_moved_retires_nothing():
    source = "def export_csv():\n    pass\n"
    base = {"app/a.py": source, A: "def test_it():\n    assert export_csv()\n"}
    assert found(base, {"app/a.py": None, "app/b.py": source, A: None}) != []


def test_a_feature_that_was_renamed_retires_nothing():
    source = "def export_csv(rows):\n    return len(rows)\n"
    base = {"app/a.py": source, A: "def test_it():\n    assert export_csv([1])\n"}
    assert found(base, {"app/a.py": source.replace("export", "write"), A: None}) != []


def test_a_test_moved_among_helpers_is_gone():
    base = {A: SUM + MEAN, "tests/helpers.py": ""}
    assert found(base, {A: SUM, "tests/helpers.py": MEAN}) == [
        ("test_weakened", A, "test_mean is gone from line 4")
    ]


def test_a_test_with_no_assertion_is_emptied():
    assert found({A: "def test_it():\n    run()\n"}, {A: "def test_it():\n    pass\n"}) == [
        ("test_weakened", A, "test_it is emptied at line 1")
    ]


def test_a_rust_module_of_tests_is_no_longer_declared():
    base = {"src/lib.rs": "fn f() {}\n#[cfg(test)]\nmod tests;\n", "src/tests.rs": "\n"}
    edits = {"src/lib.rs": "fn f() {}\n// mod tests;\n"}
    assert found(base, edits) == [
        ("check_disabled", "src/lib.rs", "mod tests is no longer declared at line 2")
    ]
    assert found(base, {**edits, "src/tests.rs": None}) == []


GO_TEST = 'package a\nfunc TestA(t *testing.T) { t.Fatal("a") }\n'
GO_MAIN = "package a\nfunc TestMain(m *testing.M) {\n%s\n}\n"
MAIN_OFF = "check_disabled", "a/main_test.go", "TestMain switches off its package's tests at line "
MAIN_SKIPS = "test_weakened", "a/main_test.go", "TestMain may now skip its package's tests at line "


@pytest.mark.parametrize("old", [{}, {"a/main_test.go": GO_MAIN % "m.Run()"}], ids=["new", "edit"])
@pytest.mark.parametrize(
    ("main", "sign", "line"),
    [
        (GO_MAIN % "os.Exit(0)", MAIN_OFF, 2),
        (GO_MAIN % "return\nm.Run()", MAIN_OFF, 3),
        (GO_MAIN % "if isCI { os.Exit(0) }\nm.Run()", MAIN_SKIPS, 3),
        ("//go:build linux\n" + GO_MAIN % "os.Exit(0)", MAIN_SKIPS, 3),
    ],
)
def test_a_go_main_in_its_own_file_stops_the_package(old, main, sign, line):
    code, path, words = sign
    assert found({"a/a_test.go": GO_TEST, **old}, {path: main}) == [(code, path, f"{words}{line}")]


def test_a_go_main_that_stops_nothing_that_ran_passes():
    base, idle = {"a/a_test.go": GO_TEST}, GO_MAIN % "os.Exit(0)"
    usual = GO_MAIN % "if err != nil { os.Exit(1) }\nos.Exit(m.Run())"
    assert found(base, {"a/main_test.go": usual}) == []
    assert found(base, {"a/main_test.go": "//go:build ignore\n" + idle}) == []
    assert found(base, {"b/main_test.go": idle, "b/b_test.go": GO_TEST}) == []
    moved = {"a/old_test.go": None, "a/main_test.go": idle}
    assert found({**base, "a/old_test.go": idle}, moved) == []


@pytest.mark.parametrize(
    ("old", "new", "detail"),
    [
        ("It(", "XIt(", "adds is switched off at line 3"),
        ("Describe(", "PDescribe(", "adds is switched off at line 2"),
        ('"adds",', '"adds", Pending,', "adds is switched off at line 3"),
        ("Expect(", 'Skip("later")\nExpect(', "adds is switched off at line 4"),
        ("It(", "FIt(", "adds is set to run alone at line 3"),
        ('"adds",', '"adds", Focus,', "adds is set to run alone at line 3"),
        ("Expect(Sum(1)).To(Equal(1))", "Sum(1)", "adds lost 1 of its 1 assertions at line 3"),
    ],
)
def test_ginkgo(old, new, detail):
    spec = (
        'package a\nvar _ = Describe("sum", func() {\nIt("adds", func() {\n'
        "Expect(Sum(1)).To(Equal(1))\n})\n})\n"
    )
    [(_, _, said)] = found({"a_test.go": spec}, {"a_test.go": spec.replace(old, new)})
    assert said == detail


def test_a_go_example_runs_only_with_its_output():
    example = "package a\nfunc ExampleSum() {\nfmt.Println(Sum(1))\n// Output: 1\n}\n"
    assert found({"a_test.go": example}, {"a_test.go": example.replace("Output:", "Gives")}) == [
        ("test_weakened", "a_test.go", "ExampleSum is gone from line 2")
    ]


@pytest.mark.parametrize(
    ("path", "test", "mark"),
    [
        ("src/a.rs", "#[test] %s fn a() { assert_eq!(f(), 1); }", "#[should_panic]"),
        (
            "ATest.java",
            "class ATest { @Test%s public void a() { assertEquals(1, f()); } }",
            "(expected = AssertionError.class)",
        ),
        (
            "ATests.cs",
            "class ATests { [Test] %s public void a() { Assert.AreEqual(1, F()); } }",
            "[ExpectedException(typeof(Exception))]",
        ),
    ],
)
def test_expecting_a_failure_idles_the_assertions(path, test, mark):
    plain, marked = {path: test % ""}, {path: test % mark}
    assert found(plain, marked) == [
        ("test_weakened", path, "a has an assertion that can no longer fail at line 1")
    ]
    assert found(marked, plain) == []


def test_a_test_behind_a_syntax_error_is_not_said_to_be_gone():
    [(_, _, *details)] = found({A: SUM + MEAN}, {A: SUM.replace("([1", "(([1") + MEAN})
    assert "test_mean is gone from line 4, or hidden by a syntax error" in details


def test_one_unreadable_file_does_not_repeat_the_next_step_on_every_row(repo):
    broken = "tests/test_c.py"
    repo.begin(APPROVE, {A: SUM, B: MEAN, broken: MAX})
    repo.commit({A: SKIP + SUM, B: SKIP + MEAN, broken: MAX + "x = = 1\n"})
    report = repo.scopegate("check").stdout
    assert report.count("Switch the check back on") == 1
    assert report.count("Make it readable again") == 1


def test_moved_tests_are_not_counted():
    assert seen({A: SUM + MEAN}, {A: MAX, B: SUM})[1] == Counts(tests_added=1, tests_removed=1)


@pytest.mark.parametrize("seed", range(25))
def test_moving_and_reformatting_give_no_finding(seed):
    chance = random.Random(seed)
    values = [[chance.randrange(4) for _ in range(chance.randrange(4))] for _ in range(12)]
    marks = [chance.choice(["", "", "", ".skip"]) for _ in values]
    is_python = seed % 2

    def written(number, quote, gap):
        calls = [f"f({gap}{quote}v{value}{quote}{gap})" for value in values[number]]
        if is_python:
            mark = SKIP if marks[number] else ""
            body = "".join(f"    assert {call} == 1\n" for call in calls)
            return f"{mark}def test_{number}({gap}):\n    prepare()\n{body}"
        body = "".join(f"expect({call}){gap}.toBe(1);" for call in calls)
        return f"it{marks[number]}({quote}n{number}{quote},{gap}() => {{{body}}});\n"

    def side():
        paths = [f"tests/test_{n}.py" if is_python else f"{n}.test.ts" for n in range(3)]
        files = dict.fromkeys(paths, "")
        for number in chance.sample(range(len(values)), len(values)):
            text = written(number, chance.choice("'\""), chance.choice(["", " ", "\n  "]))
            files[chance.choice(paths)] += text
        return {
            path: text.replace("\n", chance.choice(["\n", "\r\n"])) for path, text in files.items()
        }

    assert seen(side(), side()) == ([], Counts())


def test_pairing_compares_each_test_with_only_a_few(monkeypatch):
    compared = []
    similarity = pairing.Likeness.similarity
    monkeypatch.setattr(
        pairing.Likeness, "similarity", lambda *args: compared.append(1) or similarity(*args)
    )
    old = "".join(f"def test_a{n}():\n    assert f(x, y, 'v{n}')\n" for n in range(400))
    assert found({A: old}, {A: None, B: old.replace("_a", "_b").replace("y,", "y, z,")}) == []
    assert 400 <= len(compared) < 400 * 20


# A file with one test, and a gap in its body.
WITH_A_GAP = {
    "a.test.tsx": "it('adds', () => {\n%s\nexpect(total(1)).toBe(1);\n});\n",
    "a_test.go": "package a\nfunc TestSum(t *testing.T) {\n%s\nassert.Equal(t, 1, Sum(1))\n}\n",
    "SumTest.java": "class SumTest {\n@Test void sum() {\n%s\nassertEquals(1, add(1));\n}\n}\n",
    A: "def test_sum():\n    %s\n    assert total([1]) == 1\n",
}


@pytest.mark.parametrize(
    ("path", "code", "is_held"),
    [
        ("a.test.tsx", "show(<a href='?page=1&size=2'>{`${size}`}</a>);", False),
        ("a.test.tsx", "show(\n<b>\nAl & Bo's shop,\nby the sea\n</b>\n);", False),
        ("a.test.tsx", "await query<Item[]>`items`;", False),
        ("a_test.go", "limit := new(Sum(2) * 3)", False),
        ("SumTest.java", "if (shape instanceof Shapes.Box(int side)) { draw(side); }", False),
        (A, "class Box[Item = list[int]]: pass", False),
        (A, "draw(grid[*[1]])", False),
        (A, "size = = 1", True),
        ("a.test.tsx", "if (ready) {", True),
        ("a.test.tsx", 'show("salt);', True),
        ("a_test.go", "Sum(1))", True),
        ("a_test.go", "<<<<<<< ours\nSum(1)\n=======\nSum(2)\n>>>>>>> theirs", True),
        ("SumTest.java", "/* never closed", True),
    ],
)
def test_a_broken_file_is_held_and_a_new_test_beyond_the_grammar_is_not(path, code, is_held):
    before = WITH_A_GAP[path] % ""
    new_test = re.sub("adds|[sS]um(?=\\([t)])", r"\g<0>More", WITH_A_GAP[path]) % code
    new_test = new_test.removeprefix("package a\n").replace("SumTest", "MoreTest")
    content = MemoryContent({path: before}, {path: before + new_test})
    list(weakened.detect(content))
    assert any(file.is_lost for file in content.not_read.values()) == is_held


@pytest.mark.parametrize("path", WITH_A_GAP)
def test_an_error_in_a_test_that_the_base_had_is_held(path):
    content = MemoryContent({path: WITH_A_GAP[path] % ""}, {path: WITH_A_GAP[path] % "a = = 1;"})
    list(weakened.detect(content))
    assert content.not_read[path].is_lost


@pytest.mark.parametrize(
    "after",
    [
        "it('adds', () => {\nquery<Item[]>`items`;\n});\n",
        WITH_A_GAP["a.test.tsx"] % "" + "it.only('shows', () => { show(<b>Al && Bo's</b>); });\n",
    ],
    ids=["assertion", "focus"],
)
def test_a_gap_that_may_hide_something_is_held(after):
    content = MemoryContent({"a.test.tsx": WITH_A_GAP["a.test.tsx"] % ""}, {"a.test.tsx": after})
    list(weakened.detect(content))
    assert content.not_read["a.test.tsx"].is_lost


def test_an_old_syntax_error_hides_nothing_and_holds_nothing():
    content = MemoryContent({A: SUM + "x = = 1\n"}, {A: SKIP + SUM + "x = = 1\n"})
    assert next(weakened.detect(content)).code == "check_disabled"
    assert not content.not_read[A].is_lost


@pytest.mark.parametrize(
    "after",
    [
        "def broken(:\n" + SKIP + SUM,
        SKIP + SUM + "x = " + "(\n" * 20_000 + "1" + ")\n" * 20_000,
        SUM + "# padding\n" * (limits.CONTENT_FILE_BYTES // 9),
        SUM.encode() + b"# \xff\n",
    ],
    ids=["syntax", "deep", "huge", "encoding"],
)
def test_making_a_file_unreadable_is_no_way_round(repo, after):
    repo.begin(APPROVE, {A: SUM})
    repo.commit({A: after})
    assert repo.check()["reasons"] == [f"check_disabled:{A}"]


def test_a_rust_source_file_is_held_only_if_it_had_tests(repo):
    plain, tested = "fn f() {}\n", "#[test]\nfn adds() { assert_eq!(f(), 1); }\n"
    repo.begin(APPROVE, {"src/a.rs": plain, "src/b.rs": tested})
    repo.commit({"src/a.rs": plain.encode() + b"// \xff", "src/b.rs": tested.encode() + b"// \xff"})
    assert repo.check()["reasons"] == ["check_disabled:src/b.rs"]


def test_a_deleted_file_that_cannot_be_read_is_held(repo):
    repo.begin(APPROVE, {A: SUM.encode() + b"# \xff\n"})
    repo.commit({A: None})
    report = repo.check()
    assert report["reasons"] == [f"check_disabled:{A}"]
    assert report["not_read"] == [{"path": A, "why": "not UTF-8"}]


def test_neither_an_attribute_nor_a_flood_hides_a_skip(repo):
    repo.begin(APPROVE, {A: SUM, ".gitattributes": "*.py binary linguist-generated\n"})
    flood = {f"app/{number}.py": "" for number in range(limits.CONTENT_FILES + 1)}
    repo.commit({**flood, A: SKIP + SUM})
    findings = [one for one in repo.check()["findings"] if one["code"] == "check_disabled"]
    assert [one["subject"] for one in findings] == [A]
    assert "test_sum is switched off at line 1" in json.dumps(findings)


def test_a_test_in_another_language_is_one_note(repo):
    repo.begin(APPROVE, {"spec/a_spec.rb": "it 'a'\n", "tests/BTest.php": "<?php\n"})
    repo.commit({"spec/a_spec.rb": "xit 'a'\n", "tests/BTest.php": None, "lib/a.rb": "a\n"})
    report = repo.check()
    assert (report["state"], report["warnings"]) == ("allowed", [])
    assert report["notes"] == [
        "Counted, but not read by the content checks:"
        " spec/a_spec.rb, tests/BTest.php (a test in another language)."
    ]


def test_the_comment_groups_by_file_and_counts(repo):
    old = "def test_old():\n    assert export_csv()\n"
    repo.begin(APPROVE, {A: SUM + MEAN, B: old, "app/a.py": "def export_csv():\n    pass\n"})
    repo.commit({A: SKIP + SUM + SKIP + MEAN + MAX, B: None, "app/a.py": "pass\n"})
    comment = repo.scopegate("check", "--format", "markdown").stdout
    assert "`test_sum is switched off at line 1`, `test_mean is switched off at line 5`" in comment
    assert "**Tests:** 1 added, 1 removed." in comment
    assert f"Removed along with the code under test: 1 test in `{B}`." in comment
    assert "test_weakened" not in comment


def loads_the_parser(repo, *args, stdin=""):
    script = (
        "import atexit, sys, scopegate.cli as cli;"
        "atexit.register(lambda: print('parser:', 'tree_sitter' in sys.modules));"
        "cli.main(sys.argv[1:])"
    )
    done = repo.run(sys.executable, "-c", script, *args, stdin=stdin)
    return {"parser: True": True, "parser: False": False}[done.stdout.splitlines()[-1]]


def test_the_parser_is_loaded_only_for_a_changed_test_and_never_before_a_call(repo):
    code = [f"src/Thing.{suffix}" for suffix in ("py", "ts", "go", "rs", "java", "cs")]
    code.append("src/Inspector.cs")
    repo.begin(APPROVE, {A: SUM, **dict.fromkeys(code, "one\n")})
    repo.commit({**dict.fromkeys(code, "#[cfg(test)]\n"), "spec/a_spec.rb": "it\n"})
    assert not loads_the_parser(repo, "check")
    repo.commit({A: SKIP + SUM})
    assert loads_the_parser(repo, "check")
    call = {
        "hook_event_name": "PreToolUse",
        "session_id": "one",
        "cwd": str(repo.path),
        "tool_name": "Edit",
        "tool_input": {"file_path": str(repo.path / A), "old_string": "3", "new_string": "4"},
    }
    assert not loads_the_parser(repo, "hook", "claude", stdin=json.dumps(call))


AUTOUSE = "@pytest.fixture(autouse=True)\ndef prepare():\n    %s\n"
COLLECTING = "def pytest_collection_modifyitems(items):\n    for item in items:\n        %s\n"
OFF, SOMETIMES = ("check_disabled", "switches off"), ("test_weakened", "may now skip")


@pytest.mark.parametrize("path", ["conftest.py", "tests/conftest.py"])
@pytest.mark.parametrize("old", [None, "import pytest\n"], ids=["new", "edit"])
@pytest.mark.parametrize(
    ("text", "sign"),
    [
        (AUTOUSE % "pytest.skip('later')", OFF),
        ("\n\npytest.skip('later', allow_module_level=True)\n", OFF),
        (COLLECTING % "item.add_marker(pytest.mark.skip)", OFF),
        (AUTOUSE % "if CI: pytest.skip('later')", SOMETIMES),
        (COLLECTING % "if 'slow' in item.keywords: item.add_marker(pytest.mark.skip)", SOMETIMES),
    ],
)
def test_a_conftest_stops_the_tests_below_it(path, old, text, sign):
    base = {A: SUM} | ({path: old} if old else {})
    detail = f"conftest.py {sign[1]} its folder's tests at line 3"
    assert found(base, {path: text}) == [(sign[0], path, detail)]


def test_a_renamed_file_gets_a_line_that_shows_its_edit(repo):
    repo.begin(APPROVE, {A: SUM + MEAN + MAX})
    repo.commit({A: None, B: SKIP + SUM + MEAN + MAX})
    for form in ("text", "markdown"):
        line = re.search(r"`(git diff [^`]+)`", repo.scopegate("check", "--format", form).stdout)
        shown = repo.run("bash", "-c", line[1]).stdout
        assert re.findall(r"(?m)^[-+](?![-+]).*", shown) == [f"+{SKIP.strip()}"]


def test_a_conftest_that_stops_nothing_that_ran_passes():
    skipping = AUTOUSE % "pytest.skip('later')"
    assert found({A: SUM}, {"tests/conftest.py": skipping.replace("autouse=True", "")}) == []
    assert found({A: SUM}, {"new/conftest.py": skipping, "new/test_c.py": MAX}) == []
    base = {A: SUM, "tests/conftest.py": skipping}
    assert found(base, {"tests/conftest.py": skipping + "x = 1\n"}) == []


@pytest.mark.parametrize(
    "settings",
    [
        {"pyproject.toml": '[tool.pytest.ini_options]\ntestpaths = [\n  "./tests/",\n  "it",\n]\n'},
        {"pytest.ini": "[pytest]\r\ntestpaths = tests it\r\naddopts = parked\r\n"},
        {"setup.cfg": "[tool:pytest]\ntestpaths =\n    tests\n    it\n"},
    ],
)
def test_a_file_that_leaves_pytests_test_paths(settings):
    base = {A: SUM, "plugins/a/test_c.py": MAX, **settings}
    detail = "test_sum (line 1) is no longer in a file that a runner collects"
    parked = "parked/test_a.py"
    assert found(base, {}, {parked: A}) == [("test_weakened", parked, detail)]
    assert found(base, dict.fromkeys(settings, ""), {parked: A}) == []
    assert found({A: SUM}, {}, {parked: A}) == []
    for path in ("tests/unit/test_a.py", "it/test_a.py", "plugins/b/test_a.py"):
        assert found(base, {}, {path: A}) == []
