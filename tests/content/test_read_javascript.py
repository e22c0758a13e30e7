"""What the reader makes of JavaScript and TypeScript test files."""

import pytest

from scopegate.content.suites.read import read_suite
from tests.support.assertions import kind_of

BODY = "() => { expect(f()).toBe(1) }"
TEST = f"it('a', {BODY})"


@pytest.fixture(params=["js", "ts", "tsx"])
def read(request):
    def read_text(text):
        suite = read_suite(f"a.test.{request.param}", text)
        assert not suite.error_lines
        return suite

    return read_text


@pytest.mark.parametrize(
    ("declarer", "state"),
    [
        ("it", "runs"),
        ("test.concurrent", "runs"),
        ("Deno.test", "runs"),
        ("it.each([[1]])", "runs"),
        ("it.each`a\n${1}`", "runs"),
        ("const mine = test.extend({}); mine", "runs"),
        ("import { it as check } from 'vitest'; check", "runs"),
        ("xit", "off"),
        ("it.skip", "off"),
        ("it['skip']", "off"),
        ("test.todo", "off"),
        ("test.fixme", "off"),
        ("test.failing", "off"),
        ("test.concurrent.skip.each([1])", "off"),
        ("it.each([])", "off"),
        ("it.skipIf(true)", "off"),
        ("it.runIf(false)", "off"),
        ("const later = it.skip; later", "off"),
        ("const it = test.skip; it", "off"),
        ("if (false) it", "off"),
        ("false && it", "off"),
        ("it.skipIf(windows)", "conditional"),
        ("test.if(linux)", "conditional"),
        ("(windows ? it.skip : it)", "conditional"),
        ("const maybe = linux ? it : xit; maybe", "conditional"),
        ("test.skip(({ browser }) => browser, 'why'); test", "conditional"),
        ("beforeEach(function () { this.skip() }); it", "off"),
    ],
)
def test_marks(read, declarer, state):
    (test,) = read(f"{declarer}('a', {BODY})").tests
    assert (test.name, test.state, len(test.assertions)) == ("a", state, 1)


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("it('a')", "off"),
        (f"test('a', {{ skip: true }}, {BODY})", "off"),
        (f"test('a', {{ todo: 'later' }}, {BODY})", "off"),
        (f"test('a', {{ skip: false, timeout: 1 }}, {BODY})", "runs"),
        (f"test('a', {{ skip: windows }}, {BODY})", "conditional"),
        (f"Deno.test({{ name: 'a', ignore: true, fn: {BODY} }})", "off"),
        (f"describe.skip('g', () => {{ describe('h', () => {{ {TEST} }}) }})", "off"),
        (f"test.describe.fixme('g', () => {{ {TEST} }})", "off"),
        (f"xdescribe('g', () => {{ {TEST} }})", "off"),
        (f"describe('g', () => {{ return; {TEST} }})", "off"),
        (f"describe('g', () => {{ if (windows) return; {TEST} }})", "conditional"),
        (f"describe('g', () => {{ {TEST}; return; f() }})", "runs"),
        ("it('a', (done) => { return done(); expect(a).toBe(1) })", "off"),
        ("it('a', () => { return f() }, 5000)", "runs"),
        ("it('a', () => { f(() => { return 1 }); expect(a).toBe(1) })", "runs"),
        ("it('a', server.boundary(() => { return; expect(a).toBe(1) }))", "off"),
        ("it('a', function () { if (windows) this.skip(); f() })", "conditional"),
        ("test('a', (t) => { t.skip('why'); f() })", "off"),
        ("test('a', () => { test.skip(windows, 'why'); f() })", "conditional"),
        ("test('a', () => { query.skip(1) })", "runs"),
    ],
)
def test_options_groups_and_bodies(read, text, state):
    assert [(test.name, test.state) for test in read(text).tests] == [("a", state)]


@pytest.mark.parametrize("start", ["it.only(", "fit(", "fdescribe(", "describe.only.each([1])("])
def test_focus(read, start):
    assert read(f"// it.only\n{start}'a', {BODY})").focus_lines == (2,)


def test_focus_as_an_option(read):
    assert read(f"test('a', {{ only: true }}, {BODY})").focus_lines == (1,)
    assert read(f"test('a', {{ only: false }}, {BODY})").focus_lines == ()


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        ("await expect(f()).rejects.not.toThrow()", ["firm"]),
        ("expect.soft(a).toEqual(expect.any(Number))", ["weak"]),
        ("expect(a).to.be.true", ["firm"]),
        ("a.should.equal(1)", ["firm"]),
        ("assert.strictEqual(a, 1); t.is(a, 1); t.assert.equal(a, 1)", ["firm"] * 3),
        ("request(app).get('/').expect('a', 'b').expect(200, done)", ["firm"] * 2),
        ("request.expect(200, done); chai.expect(a).to.equal(1)", ["firm"] * 2),
        ("f().then(() => expect(a).toBe(1))", ["firm"]),
        ("expect(a); expect(a).toBe; pattern.test('a')", []),
        ("expect(a).toBeDefined(); expect(a).not.toBeNull(); expect(a).to.exist", ["weak"] * 3),
        ("expect(a).toEqual(expect.anything())", ["weak"]),
        ("expect(a).toStrictEqual(expect.any(Array))", ["weak"]),
        ("expect(a).toEqual({ id: expect.any(String), size: 2 })", ["firm"]),
        ("for (const a of b) { continue; expect(a).toBe(1) }", ["idle"]),
        ("for (const a of b) { if (a) continue; expect(a).toBe(1) }", ["firm"]),
        ("expect(true).toBe(true); expect(false).toBeFalsy(); assert.ok(1)", ["idle"] * 3),
        ("expect(a.b).toEqual(a.b); assert.equal(a, a)", ["idle"] * 2),
        ("expect(a.length).toBeGreaterThanOrEqual(0)", ["idle"]),
        ("expect(a.length).toBe(0); expect(a - b.length).toBeGreaterThanOrEqual(0)", ["firm"] * 2),
        ("expect(a || true).toBe(true)", ["idle"]),
        ("if (false) { expect(a).toBe(1) }", ["idle"]),
        ("f(() => { return; expect(a).toBe(1) })", ["idle"]),
        ("const unused = () => { expect(a).toBe(1) }", ["idle"]),
        ("try { expect(a).toBe(1) } catch {}", ["idle"]),
        ("try { expect(a).toBe(1) } catch (error) { done(error) }", ["firm"]),
        ("await expect(a).resolves.toBe(1).catch(() => {})", ["idle"]),
    ],
)
def test_assertions(read, body, kinds):
    (test,) = read(f"it('a', async () => {{ {body} }})").tests
    assert [kind_of(each) for each in test.assertions] == kinds


def test_an_imported_type_is_no_syntax_error():
    text = 'await importOriginal<typeof import("a")>(); f<import("a").B>()'
    assert not read_suite("a.test.ts", text).error_lines


def test_functions_imported_from_assert(read):
    text = "const { equal } = require('node:assert'); it('a', () => equal(a, 1))"
    assert len(read(text).tests[0].assertions) == 1


def test_the_nearest_helper_is_followed(read):
    group = "describe('%s', () => { it('a', run); function run() { expect(a).toBe(%d) } });"
    tests = read(group % ("g", 1) + group % ("h", 2)).tests
    assert [(test.groups, test.assertions[0].text[-1]) for test in tests] == [
        (("g",), "1"),
        (("h",), "2"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        f"it.each([7])('a', {BODY})",
        f"const rows = [7]; it.each(rows)('a', {BODY})",
        f"describe.each([7])('g', () => {{ {TEST} }})",
        f"for (const row of [7]) {TEST}",
        f"[7].forEach((row) => {{ {TEST} }})",
        f"const rows = [7]; rows.forEach((row) => {{ {TEST} }})",
    ],
)
def test_rows_are_among_the_tokens(read, text):
    (test,) = read(text).tests
    assert test.is_parametrised
    assert "7" in test.tokens


def test_a_type_can_be_an_assertion():
    body = "type Got = Of<typeof a>; type verify = Expect<Equal<Got, string>>"
    [test] = read_suite("a.test.ts", f"it('a', () => {{ {body} }})").tests
    assert [kind_of(one) for one in test.assertions] == ["firm"]
