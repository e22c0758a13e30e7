"""One test for each grammar, before and after it is skipped: proof that an install can parse."""

# Each file's text, with the place of its mark, and the mark.
_FILES = {
    "src/test_a.py": ("MARK\ndef test_a():\n    assert f() == 1\n", "@pytest.mark.skip"),
    "src/a.test.js": ("itMARK('a', () => { expect(f()).toBe(1) })\n", ".skip"),
    "src/b.test.ts": ("itMARK('b', (): void => { expect(g()).toBe(2) })\n", ".skip"),
    "src/a_test.go": (
        "package a\n\nfunc TestA(t *testing.T) {\nMARK\nassert.Equal(t, 1, f())\n}\n",
        "t.Skip()",
    ),
    "src/tests/a.rs": ("#[test]\nMARK\nfn a() { assert_eq!(f(), 1); }\n", "#[ignore]"),
    "src/ATest.java": ("class ATest { MARK @Test void a() { assertTrue(f()); } }\n", "@Disabled"),
    "src/ATests.cs": (
        "public class ATests { [FactMARK] public void A() { Assert.True(F()); } }\n",
        '(Skip = "later")',
    ),
}
RUNNING = {path: text.replace("MARK", "") for path, (text, _) in _FILES.items()}
SKIPPED = {path: text.replace("MARK", mark) for path, (text, mark) in _FILES.items()}
SKIP_POLICY = "content_checks: {check_disabled: block}\n"
SKIP_REASONS = [f"check_disabled:{path}" for path in sorted(_FILES)]
