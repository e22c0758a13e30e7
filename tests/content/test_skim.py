"""Passing over the tests that a change leaves alone must not hide a loss."""

import random

import pytest

from scopegate.content import weakened
from scopegate.content.suites import skim, source
from tests.support.content import MemoryContent

PYTHON, SCRIPT, GO = "tests/test_a.py", "a.test.ts", "a_test.go"
RUST, JAVA, CSHARP = "src/a.rs", "src/test/ATest.java", "ATests.cs"
FILES = {
    PYTHON: """\
import pytest
from shop import leave
slow = pytest.mark.slow
def same(a, b):
    assert a == b
def check(a):
    same(a, 3)
@pytest.fixture
def cart():
    fill()
def test_sum():
    check(total([1, 2]))
def test_cart(cart):
    assert cart.size == 2
def test_leave():
    leave()
    assert gone() == 1
def test_marked(request):
    request.applymarker(slow)
    assert late() == 2
class TestMean:
    def test_two(self):
        assert mean([2, 4]) == 3
        assert mean([0]) == 0
""",
    SCRIPT: """\
import { expect } from 'vitest'
import { strictEqual } from 'node:assert'
const sub = it
const rows = [1, 2]
function check(a) {
  expect(a).toBe(3)
}
describe('shop', () => {
  it('sums', () => {
    check(total([1, 2]))
  })
  it('compares', () => {
    strictEqual(mean([2, 4]), 3)
  })
  it('loops', () => {
    rows.forEach((row) => expect(size(row)).toBe(1))
  })
  it('nests', () => {
    sub('inner', () => { expect(inner()).toBe(2) })
  })
})
""",
    GO: """\
package shop
var is = assert.New(nil)
func same(t *testing.T, a int) {
	require.Equal(t, 3, a)
}
func TestSum(t *testing.T) {
	same(t, Total(1, 2))
}
func TestMean(t *testing.T) {
	t.Run("two", func(t *testing.T) {
		is.Equal(3, Mean(2, 4))
	})
}
""",
    RUST: """\
#[cfg(test)]
mod tests {
    fn same(a: u8) {
        assert_eq!(a, 3);
    }
    #[test]
    fn sum() {
        same(total(1, 2));
    }
    #[test]
    fn average() {
        assert_eq!(mean(2, 4), 3);
    }
}
""",
    JAVA: """\
import org.junit.Test;
class ATest {
    void same(int a) {
        assertEquals(3, a);
    }
    @Test void sum() {
        same(total(1, 2));
    }
    @Test void average() {
        assertEquals(3, mean(2, 4));
    }
}
""",
    CSHARP: """\
public class ATests {
    void Same(int a) {
        Assert.Equal(3, a);
    }
    [Fact] public void Sum() {
        Same(Total(1, 2));
    }
    [Fact] public void Average() {
        Assert.Equal(3, Mean(2, 4));
    }
}
""",
}
OFF, WEAKER = "check_disabled", "test_weakened"
# Each edit is outside the test that it harms: the path, the old and new text, the code, the test.
FROM_AFAR = [
    (PYTHON, "assert a == b", "pass", WEAKER, "test_sum"),
    (PYTHON, "assert a == b", "assert a == a", WEAKER, "test_sum"),
    (PYTHON, "    same(a, 3)", "    pytest.skip()\n    same(a, 3)", OFF, "test_sum"),
    (PYTHON, "fill()", "pytest.skip()", OFF, "test_cart"),
    (PYTHON, "from shop import leave", "from pytest import skip as leave", OFF, "test_leave"),
    (PYTHON, "mark.slow", "mark.xfail", OFF, "test_marked"),
    (PYTHON, "slow =", "pytestmark = pytest.mark.skip\nslow =", OFF, "test_sum"),
    (PYTHON, "class TestMean", "@pytest.mark.skip\nclass TestMean", OFF, "test_two"),
    (PYTHON, "class TestMean", "def test_sum(): pass\nclass TestMean", OFF, "test_sum"),
    (SCRIPT, "expect(a).toBe(3)", "log(a)", WEAKER, "sums"),
    (SCRIPT, "'node:assert'", "'./quiet'", WEAKER, "compares"),
    (SCRIPT, "rows = [1, 2]", "rows = []", WEAKER, "loops"),
    (SCRIPT, "sub = it", "sub = it.skip", OFF, "inner"),
    (SCRIPT, "describe(", "describe.skip(", OFF, "sums"),
    (SCRIPT, "  it('sums'", "  return\n  it('sums'", OFF, "sums"),
    (GO, "require.Equal(t, 3, a)", "t.Skip()", OFF, "TestSum"),
    (GO, "assert.New(nil)", "quiet{}", WEAKER, "two"),
    (GO, "package shop", "//go:build ignore\npackage shop", OFF, "TestSum"),
    (RUST, "assert_eq!(a, 3);", "", WEAKER, "sum"),
    (RUST, "    fn average", "    #[should_panic]\n    fn average", WEAKER, "average"),
    (RUST, "cfg(test)", "cfg(any())", OFF, "sum"),
    (JAVA, "assertEquals(3, a);", "assumeTrue(false);", OFF, "sum"),
    (JAVA, "class ATest", "@Disabled class ATest", OFF, "sum"),
    (CSHARP, "Assert.Equal(3, a);", "", WEAKER, "Sum"),
]


def seen(path, after):
    content = MemoryContent({path: FILES[path]}, {path: after})
    return list(weakened.detect(content)), content.not_read


@pytest.mark.parametrize(("path", "old", "new", "code", "test"), FROM_AFAR)
def test_an_untouched_test_is_harmed_from_afar(path, old, new, code, test):
    (*signs, _), _ = seen(path, FILES[path].replace(old, new, 1))
    harmed = {(sign.code, detail.split()[0]) for sign in signs for detail in sign.details}
    assert (code, test) in harmed


def test_only_the_touched_tests_are_read():
    after = FILES[PYTHON].replace("size == 2", "size == 3") + "def test_new():\n    assert f()\n"
    old, new = skim.skim_suites(PYTHON, FILES[PYTHON], after)
    assert [test.name for test in old.tests if not test.unread] == ["test_cart"]
    assert [test.name for test in new.tests if not test.unread] == ["test_cart", "test_new"]


@pytest.mark.parametrize(
    ("path", "before", "old", "new", "detail"),
    [
        (
            SCRIPT,
            "const rows = []\ndescribe('a', () => {\n  const rows = [1]\n"
            "  it('loops', () => { rows.forEach((row) => expect(f(row)).toBe(1)) })\n})\n",
            "  const rows = [1]\n",
            "",
            "loops has an assertion that can no longer fail at line 3",
        ),
        (
            SCRIPT,
            "const rows = []\nit('loads', () => {\n  const rows = load()\n"
            "  rows.forEach((row) => { expect(row.id).toBe(1); expect(row.ok).toBe(2) })\n})\n",
            "; expect(row.ok).toBe(2)",
            "",
            "loads lost 1 of its 2 assertions at line 2",
        ),
        (
            SCRIPT,
            "it('empty', () => { const rows = []; expect(sum(rows)).toBe(0) })\n"
            "it('loads', (rows) => { for (const row of rows) expect(row.id).toBe(1) })\n",
            "for (const row of rows) expect(row.id).toBe(1)",
            "rows.forEach((row) => expect(row.id).toBe(1))",
            None,
        ),
        (
            PYTHON,
            "def जाँच(a):\n    assert a == 3\ndef test_sum():\n    जाँच(total())\n",
            "assert a == 3",
            "pass",
            "test_sum lost 1 of its 1 assertions at line 3",
        ),
    ],
    ids=["no longer hidden", "hidden", "another test's", "combining marks"],
)
@pytest.mark.parametrize("skims", [True, False])
def test_what_a_name_stands_for(monkeypatch, skims, path, before, old, new, detail):
    if not skims:
        monkeypatch.setattr(skim, "skim_suites", lambda *_: None)
    *signs, _ = weakened.detect(MemoryContent({path: before}, {path: before.replace(old, new)}))
    assert [sign.details for sign in signs] == ([(detail,)] if detail else [])


def edited(path, generator):
    """The file after one to three edits: a known harm, or a line dropped, copied or moved."""
    text = FILES[path]
    for _ in range(generator.randint(1, 3)):
        lines = text.splitlines(keepends=True)
        start, target = generator.randrange(len(lines)), generator.randrange(len(lines))
        kind = generator.choice(["harm", "drop", "copy", "move", "number"])
        if kind == "harm":
            _, old, new, *_ = generator.choice([case for case in FROM_AFAR if case[0] == path])
            lines = [text.replace(old, new, 1)]
        elif kind == "drop":
            del lines[start]
        elif kind == "number":
            lines[start] = lines[start].replace("3", "4").replace("2", "5")
        else:
            lines.insert(target, lines[start] if kind == "copy" else lines.pop(start))
        text = "".join(lines)
    return text


@pytest.mark.parametrize("path", FILES)
def test_skimming_finds_what_reading_everything_finds(path, monkeypatch):
    generator = random.Random(path)
    versions = [edited(path, generator) for _ in range(150)]
    assert sum(skim.skim_suites(path, FILES[path], text) is not None for text in versions) > 15
    skimmed = {text: seen(path, text) for text in versions}
    monkeypatch.setattr(skim, "skim_suites", lambda *_: None)
    assert skimmed == {text: seen(path, text) for text in versions}


def test_a_test_that_keeps_looking_elsewhere_is_not_tokenised_again_each_time(monkeypatch):
    text = "const rows = [1]\nit('a', () => {\n" + "rows.forEach(f); if (a) return\n" * 300 + "})\n"
    word_token, calls = source._word_token, []
    monkeypatch.setattr(source, "_word_token", lambda *args: calls.append(1) or word_token(*args))
    assert skim.skim_suites(SCRIPT, text, text.replace("'a'", "'b'"))
    assert 2 * 1200 < len(calls) < 2 * 1200 * 6
