"""What the reader makes of pytest and unittest files."""

import pytest

from scopegate.content.suites.read import read_suite
from tests.support.assertions import kind_of

TEST = "def test_a():\n    assert f() == 1\n"
METHOD = "    def test_a(self):\n        self.assertEqual(f(), 1)\n"


def read(text):
    suite = read_suite("test_a.py", text)
    assert not suite.error_lines
    return suite.tests


def with_body(body):
    return "def test_a(self):\n" + "".join(f"    {line}\n" for line in body.splitlines())


@pytest.mark.parametrize(
    ("before", "state"),
    [
        ("", "runs"),
        ("@pytest.mark.slow", "runs"),
        ("@pytest.mark.skip", "off"),
        ("@pytest.mark.skip(reason='x')\n# why\n@other", "off"),
        ("@pytest.mark.xfail(reason='x')", "off"),
        ("@pytest.mark.xfail(WINDOWS, reason='x')", "conditional"),
        ("@pytest.mark.skipif(True, reason='x')", "off"),
        ("@pytest.mark.skipif(condition=1 == 1)", "off"),
        ("@pytest.mark.skipif(WINDOWS or True)", "off"),
        ("@pytest.mark.skipif(False)", "runs"),
        ("@pytest.mark.skipif('sys.platform == 1')", "conditional"),
        ("@unittest.skipUnless(False, 'x')", "off"),
        ("@unittest.skipUnless(LINUX, 'x')", "conditional"),
        ("@unittest.expectedFailure", "off"),
        ("from unittest import skip as later\n@later('x')", "off"),
        ("later = pytest.mark.skip('x')\n@later", "off"),
        ("@skip_on_windows", "conditional"),
        ("@pytest.mark.parametrize('a', [])", "off"),
        ("@pytest.mark.parametrize('a', [pytest.param(1, marks=pytest.mark.skip), 2])", "runs"),
        ("pytestmark = pytest.mark.skip", "off"),
        ("pytestmark = [pytest.mark.slow, pytest.mark.skipif(WINDOWS)]", "conditional"),
        ("__test__ = False", "off"),
        ("pytest.skip('x', allow_module_level=True)", "off"),
        ("if WINDOWS:\n    pytest.skip('x', allow_module_level=True)", "conditional"),
        ("numpy = pytest.importorskip('numpy')", "conditional"),
        ("@pytest.fixture(autouse=True)\ndef later():\n    pytest.skip()", "off"),
        ("@pytest.fixture\ndef unused():\n    pytest.skip()", "runs"),
    ],
)
def test_marks(before, state):
    assert [test.state for test in read(f"{before}\n{TEST}")] == [state]


@pytest.mark.parametrize(
    ("text", "states"),
    [
        (f"@unittest.skip('x')\nclass A(TestCase):\n{METHOD}", ["off"]),
        (f"class TestA:\n    __test__ = False\n{METHOD}", ["off"]),
        (f"class TestA:\n    pytestmark = pytest.mark.skip\n{METHOD}", ["off"]),
        (f"class A(TestCase):\n{METHOD}    def setUp(self): self.skipTest('x')\n", ["off"]),
        (f"class TestA:\n    def __init__(self): pass\n{METHOD}", ["off"]),
        (f"class Helper:\n{METHOD}", []),
        (f"class Shared:\n{METHOD}class TestA(Shared): pass", ["runs"]),
        (TEST + TEST, ["off", "runs"]),
        (f"class TestA:\n{METHOD}class TestA:\n{METHOD}", ["off", "runs"]),
        (f"class TestA:\n{METHOD}class TestB:\n{METHOD}", ["runs", "runs"]),
        (TEST + "test_a.__test__ = False", ["off"]),
        (f"if False:\n{METHOD}", ["off"]),
        (f"if A:\n{METHOD}else:\n{METHOD}", ["conditional", "conditional"]),
        (f"def outer():\n{METHOD}", []),
        (f"'''\n{TEST}'''", []),
        (f"@pytest.fixture\n{TEST}", []),
        (f"async {TEST}", ["runs"]),
    ],
)
def test_collection(text, states):
    assert [test.state for test in read(text)] == states


@pytest.mark.parametrize(
    ("start", "state"),
    [
        ("return", "off"),
        ("if True: return", "off"),
        ("if False: return", "runs"),
        ("if WINDOWS: return", "conditional"),
        ("def inner(): return 1", "runs"),
        ("pytest.skip()", "off"),
        ("pytest.xfail()", "off"),
        ("self.skipTest('x')", "off"),
        ("raise unittest.SkipTest", "off"),
        ("try: import a\nexcept ImportError: pytest.skip()", "conditional"),
        ("reader.skip(2)", "runs"),
    ],
)
def test_skips_in_the_body(start, state):
    assert read(with_body(f"{start}\nassert f() == 1"))[0].state == state


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        ("assert f() == 1", ["firm"]),
        ("assert False", ["firm"]),
        ("with pytest.raises(KeyError): f()", ["firm"]),
        ("mock.assert_called_once_with(1)", ["firm"]),
        ("if f(): self.fail('x')", ["firm"]),
        ("assert f() is not None", ["weak"]),
        ("self.assertIsNotNone(f())", ["weak"]),
        ("assert True, message", ["idle"]),
        ("assert 1 + 1 == 2", ["idle"]),
        ("assert a.b == a.b", ["idle"]),
        ("assert len(f()) >= 0\nself.assertGreaterEqual(len(a), 0)", ["idle", "idle"]),
        ("assert len(a) > 0\nassert len(a) - len(b) >= 0\nassert a >= 0", ["firm"] * 3),
        ("assert f() == 1 or True", ["idle"]),
        ("assert (f() == 1, 'message')", ["idle"]),
        ("self.assertEqual(a, a, message)", ["idle"]),
        ("self.assertFalse(False)", ["idle"]),
        ("self.assertIsNone(None)", ["idle"]),
        ("if 0: assert f()\nelse: assert g()", ["idle", "firm"]),
        ("for a in []: assert f(a)", ["idle"]),
        ("assert f()\nreturn\nassert g()", ["firm", "idle"]),
        ("def unused(): assert f()", ["idle"]),
        ("def used(): assert f()\nrun(used)", ["firm"]),
        ("try: assert f()\nexcept AssertionError: pass", ["idle"]),
        ("try: assert f()\nexcept: print('failed')", ["idle"]),
        ("try: assert f()\nexcept Exception as failure: print(failure)", ["idle"]),
        ("try: assert f()\nexcept KeyError: pass", ["firm"]),
        ("try: assert f()\nexcept Exception: raise", ["firm"]),
        ("try: assert f()\nfinally: close()", ["firm"]),
        ("with suppress(AssertionError): assert f()", ["idle"]),
    ],
)
def test_assertions(body, kinds):
    assert [kind_of(each) for each in read(with_body(body))[0].assertions] == kinds


def test_helpers_count_once_for_each_call():
    helpers = "def inner(a):\n    assert a == 1\ndef assert_one(a):\n    inner(a)\n"
    (test,) = read(helpers + with_body("assert_one(1)\nassert_one(2)"))
    assert [each.line for each in test.assertions] == [2, 2]


def test_rows_are_among_the_tokens():
    (test,) = read(f"ROWS = ['x', 7]\n@pytest.mark.parametrize('a', ROWS)\n{TEST}")
    assert test.is_parametrised
    assert {'"x"', "7"} <= set(test.tokens)
