"""Reading tests in Go, Rust, Java and C#."""

import pytest

from scopegate.content.suites.read import read_suite

# A file with one test: what stands before the test, and its body, are filled in.
FILES = {
    "go": ("a_test.go", "%s\npackage a\n\nfunc TestSum(t *testing.T) {\n%s\n}\n"),
    "rust": ("src/a.rs", "#[cfg(test)]\nmod tests {\n%s\n#[test]\nfn sum() {\n%s\n}\n}\n"),
    "java": ("SumTest.java", "class SumTest {\n%s\n@Test void sum() {\n%s\n}\n}\n"),
    "csharp": ("SumTests.cs", "class SumTests {\n%s\n[Test] public void Sum() {\n%s\n}\n}\n"),
}
CHECKS = {
    "go": "assert.Equal(t, 3, Sum(1, 2))",
    "rust": "assert_eq!(sum(1, 2), 3);",
    "java": "assertEquals(3, add(1, 2));",
    "csharp": "Assert.AreEqual(3, Add(1, 2));",
}


def read(language, source):
    return read_suite(FILES[language][0], source).tests


def only_test(language, mark="", body=""):
    [test] = read(language, FILES[language][1] % (mark, body))
    return test


@pytest.mark.parametrize(
    ("language", "mark", "state"),
    [
        ("go", "// Package a adds.", "runs"),
        ("go", "//go:build ignore\n", "off"),
        ("go", "// +build ignore\n", "off"),
        ("go", "//go:build linux && never\n", "off"),
        ("go", "//go:build linux && !linux\n", "off"),
        ("go", "//go:build !windows\n", "conditional"),
        ("go", "//go:build integration\n", "conditional"),
        ("rust", "#[inline]", "runs"),
        ("rust", "#[ignore]", "off"),
        ("rust", '#[ignore = "slow"]\n// Why.', "off"),
        ("rust", "#[cfg(any())]", "off"),
        ("rust", "#[cfg(false)]", "off"),
        ("rust", "#[cfg(not(test))]", "off"),
        ("rust", "#[cfg(all(unix, not(unix)))]", "off"),
        ("rust", "#![cfg(any())]\nuse a;", "off"),
        ("rust", '#[cfg(feature = "std")]', "conditional"),
        ("rust", "#[cfg_attr(miri, ignore)]", "conditional"),
        ("rust", "#[cfg_attr(test, ignore)]", "off"),
        ("rust", "#[cfg_attr(miri, inline)]", "runs"),
        ("java", '@DisplayName("Disabled")', "runs"),
        ("java", "@Disabled", "off"),
        ("java", '@org.junit.Ignore("later")', "off"),
        ("java", "@DisabledOnOs(OS.WINDOWS)", "conditional"),
        ("java", '@EnabledIf("ready")', "conditional"),
        ("java", "@Testcontainers(disabledWithoutDocker = true)", "conditional"),
        ("csharp", '[Category("Ignore")]', "runs"),
        ("csharp", "[LinuxOnlyTheory]", "conditional"),
        ("csharp", "[RetryFact]", "runs"),
        ("csharp", '[ActiveIssue("7")]', "off"),
        ("csharp", '[ActiveIssue("7", TestPlatforms.OSX)]', "conditional"),
        ("csharp", '[Ignore("later")]', "off"),
        ("csharp", "[NUnit.Framework.ExplicitAttribute]", "off"),
        ("csharp", '[Platform("Win")]', "conditional"),
    ],
)
def test_marks(language, mark, state):
    assert only_test(language, mark, CHECKS[language]).state == state


@pytest.mark.parametrize(
    ("language", "opening", "state"),
    [
        ("go", 't.Skip("later")', "off"),
        ("go", "t.SkipNow()", "off"),
        ("go", "return", "off"),
        ("go", "if testing.Short() { t.Skip() }", "conditional"),
        ("go", "if testing.Short() { return }", "conditional"),
        ("go", "if true { t.Skip() }", "off"),
        ("go", "reader.Skip(3)", "runs"),
        ("go", "f := func() { return }", "runs"),
        ("rust", "return;", "off"),
        ("rust", "return Ok(());", "off"),
        ("rust", "if cfg!(windows) { return; }", "conditional"),
        ("rust", "let f = || { return 1; };", "runs"),
        ("java", "if (true) return;", "off"),
        ("java", "assumeTrue(false);", "off"),
        ("java", "Assume.assumeFalse(true);", "off"),
        ("java", "Assumptions.abort();", "off"),
        ("java", "assumeTrue(isLinux());", "conditional"),
        ("java", "request.abort();", "runs"),
        ("csharp", "return;", "off"),
        ("csharp", 'Assert.Ignore("later");', "off"),
        ("csharp", "Assert.Inconclusive();", "off"),
        ("csharp", "Assert.Pass();", "off"),
        ("csharp", "Skip.If(IsLinux);", "conditional"),
        ("csharp", "Assume.That(IsLinux);", "conditional"),
        ("csharp", "items.Skip(1);", "runs"),
    ],
)
def test_skips_in_the_body(language, opening, state):
    assert only_test(language, body=f"{opening}\n{CHECKS[language]}").state == state


@pytest.mark.parametrize(
    ("language", "body", "kinds"),
    [
        ("go", 'if Sum(1) != 1 { t.Fatal("sum") }', ["firm"]),
        ("go", 'if false { t.Errorf("%d", got) }', ["idle"]),
        ("go", 'if false && got != 1 { t.Error("sum") }', ["idle"]),
        ("go", 'if 1 != 1 { t.Error("sum") }', ["idle"]),
        ("go", 'if got != 1 { t.Log("sum") }', []),
        ("go", 'log(err.Error(), fmt.Errorf("a"))', []),
        ("go", "require.NoError(t, err)\nassert.NotNil(t, got)", ["firm", "weak"]),
        ("go", "assert.NotEmpty(t, got)", ["weak"]),
        ("go", "for range rows {\ncontinue\nassert.Equal(t, 1, got)\n}", ["idle"]),
        ("go", "assert.True(t, true)\nassert.Equal(t, got, got)", ["idle", "idle"]),
        ("rust", "assert!(a > 1);\nstd::assert_ne!(a, 2);", ["firm", "firm"]),
        ("rust", 'assert!(true, "{}", a);\nassert_eq!(1, 1);', ["idle", "idle"]),
        ("rust", "assert_eq!(a.b(), a.b());", ["idle"]),
        ("rust", "assert!(a.is_none() || a.is_some());", ["idle"]),
        ("rust", "assert!(a.is_ok() || b.is_err());", ["firm"]),
        ("rust", "if false { assert!(a); }", ["idle"]),
        ("rust", 'match a { A => {} _ => panic!("no") }', ["firm"]),
        ("java", "assertThat(a).hasSize(1);\nassert a > 1;", ["firm", "firm"]),
        ("java", "assertThat(a, is(1));\nverify(mock).send();", ["firm", "firm"]),
        ("java", "assertThat(a).isNotNull();\nassertNotNull(a);", ["weak", "weak"]),
        ("java", "assertTrue(true);\nassertThat(1).isEqualTo(1);", ["idle", "idle"]),
        ("java", "assertThat(a);", ["idle"]),
        ("java", "verify(m, atLeast(0)).send();\nverify(m, atLeast(1)).send();", ["idle", "firm"]),
        ("java", "assertTrue(rows.size() >= 0);", ["idle"]),
        ("java", "mvc.perform(a).andExpect(b).andDo(c).andExpect(d).andReturn();", ["firm"] * 2),
        ("java", "a.expectStatus().isCreated().expectBody().json(b).returnResult();", ["firm"] * 2),
        ("java", "get(a).then().assertThat().statusCode(201).extract().body();", ["firm"]),
        ("java", "given().body(a).post(b).then().log().body();\nsave(a).then().block();", []),
        ("java", "try { assertTrue(a); } catch (AssertionError e) {}", ["idle"]),
        ("java", "try { f(); fail(); } catch (IOException e) {}", ["firm"]),
        ("java", "try { f(); fail(); } catch (Exception e) {}", ["firm"]),
        ("csharp", "a.Should().Be(1);\na.ShouldBe(1);", ["firm", "firm"]),
        ("csharp", "Assert.Throws<E>(() => F());", ["firm"]),
        ("csharp", "a.Should().NotBeNull();\nAssert.That(a, Is.Not.Null);", ["weak", "weak"]),
        ("csharp", "Assert.True(true);\nAssert.That(1, Is.EqualTo(1));", ["idle", "idle"]),
        ("csharp", "try { Assert.True(a); } catch {}", ["idle"]),
        ("csharp", "try { Assert.True(a); } catch (Exception) { throw; }", ["firm"]),
        ("csharp", "#if false\nAssert.True(a);\n#endif\nAssert.True(b);", ["idle", "firm"]),
    ],
)
def test_assertions(language, body, kinds):
    found = []
    for assertion in only_test(language, body=body).assertions:
        if not assertion.can_fail:
            found.append("idle")
        elif assertion.is_weak:
            found.append("weak")
        else:
            found.append("firm")
    assert found == kinds


@pytest.mark.parametrize(
    ("language", "source", "states"),
    [
        ("go", "func Testable(t *testing.T) {}\nfunc testA(t *testing.T) {}", {}),
        ("go", "func (s *Suite) TestA() { s.T().Skip(); s.Equal(1, a) }", {"TestA": "off"}),
        (
            "go",
            'func TestA(t *testing.T) {\nt.Run("b", func(u *testing.T) { u.Skip() })\n}',
            {"TestA": "runs", "b": "off"},
        ),
        (
            "go",
            "func TestMain(m *testing.M) { os.Exit(m.Run()) }\nfunc TestA(t *testing.T) {}",
            {"TestA": "runs"},
        ),
        (
            "go",
            "func TestA(t *testing.T) {}\nfunc TestMain(m *testing.M) { os.Exit(0); m.Run() }",
            {"TestA": "off"},
        ),
        ("go", "var a = = 1\nfunc TestA(t *testing.T) {}", {"TestA": "runs"}),
        ("rust", "#[tokio::test]\nasync fn a() {}\nfn b() {}", {"a": "runs"}),
        ("rust", "#[rstest]\n#[case(1)]\nfn a(#[case] n: u8) {}", {"a": "runs"}),
        ("rust", "#[cfg(any())]\nmod m { #[test] fn a() {} }", {"a": "off"}),
        (
            "java",
            "class A extends TestCase { public void testA() {} void b() {} }",
            {"testA": "runs"},
        ),
        ("java", "class A { public void testA() {} }", {}),
        ("java", "class A { @Test private void a() {} }", {"a": "off"}),
        ("java", "class A { @Test(enabled = false) void a() {} }", {"a": "off"}),
        ("java", "@Disabled class A { @Nested class B { @Test void a() {} } }", {"a": "off"}),
        ("csharp", 'class A { [Fact(Skip = "later")] public void B() {} }', {"B": "off"}),
        ("csharp", "[Ignore] class A { [TestMethod] public void B() {} }", {"B": "off"}),
        (
            "csharp",
            'class A { [Theory, InlineData(1, Skip = "a"), InlineData(2)] void B(int n) {} }',
            {"B": "conditional"},
        ),
        (
            "csharp",
            "class A {\n#if false\n[Fact] public void B() {}\n#else\n[Fact] public void C() {}\n"
            "#endif\n#if NET8_0\n[Fact] public void D() => F();\n#endif\n}",
            {"B": "off", "C": "runs", "D": "conditional"},
        ),
    ],
)
def test_which_tests_a_file_has(language, source, states):
    assert {test.name: test.state for test in read(language, source)} == states
