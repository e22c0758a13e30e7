"""What holds of the reader in every language."""

import subprocess
import sys

import pytest

from scopegate.content.suites.languages import is_collected
from scopegate.content.suites.model import Suite
from scopegate.content.suites.read import read_suite

DEPTH = 1500


@pytest.mark.parametrize(
    "path", ["test_a.py", "a/b_test.py", "a.test.tsx", "a.spec.mjs", "test/a.js", "__tests__/a.ts"]
)
def test_collected_paths(path):
    assert is_collected(path)


@pytest.mark.parametrize("path", ["py", "tests/_test_a.py", "test_a.py.bak", "src/latest.js"])
def test_other_paths(path):
    assert not is_collected(path)


def test_an_unknown_language_has_no_tests():
    assert read_suite("test_a.txt", "def test_a(): pass") == Suite()


@pytest.mark.parametrize(
    ("path", "plain", "restyled"),
    [
        (
            "test_a.py",
            "def test_a():\n  assert f('it\\'s', [1]) == 2\n",
            '\ufeffdef test_a():\r\n\tassert (f(  # why\r\n"it\'s", \\\r\n[1,],\r\n) == 2)\r\n',
        ),
        (
            "a.test.js",
            "it('a', () => { expect(f(a => 'b', { c: 1 })).toBe(2) })",
            'it("a", function () {\r\n/* why */ expect(f((a) => `b`, {c: 1,}))\r\n.toBe(2);\r\n});',
        ),
    ],
)
def test_layout_does_not_show(path, plain, restyled):
    (before,), (after,) = read_suite(path, plain).tests, read_suite(path, restyled).tests
    assert before.tokens == after.tokens
    assert before.assertions[0].text == after.assertions[0].text


def test_a_syntax_error_leaves_the_other_tests():
    suite = read_suite("test_a.py", "def test_a():\n    assert f()\n\nx = = 1\n")
    assert suite.error_lines == (4,)
    assert [test.name for test in suite.tests] == ["test_a"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("test_a.py", "def test_a(): assert " + "(" * DEPTH + "a" + ")" * DEPTH),
        ("test_a.py", "def test_a(): assert a" + ".b()" * DEPTH),
        ("a.test.js", "describe('g', () => {" * DEPTH + "it('a', f)" + "})" * DEPTH),
        ("a.test.js", "it('a', () => { a" + ".b()" * DEPTH + "})"),
    ],
    ids=["brackets", "python chain", "groups", "script chain"],
)
def test_depth_is_no_limit(path, text):
    assert len(read_suite(path, text).tests) == 1


def test_helpers_that_call_each_other_end():
    text = "def a():\n assert f()\n b(); b()\ndef b():\n a(); a()\ndef test_a(): a()\n"
    assert read_suite("test_a.py", text).tests[0].assertions


def test_only_the_grammar_of_the_file_is_loaded():
    script = """
import sys
import scopegate.content.suites.languages
assert "tree_sitter" not in sys.modules
from scopegate.content.suites.read import read_suite
read_suite("test_a.py", "")
print(*[name for name in sys.modules if name.startswith("tree_sitter_") and "." not in name])
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == ["tree_sitter_python"]


def test_a_nul_in_a_string_is_no_syntax_error():
    assert not read_suite("a.test.js", "it('a', () => f(`\0`))").error_lines
