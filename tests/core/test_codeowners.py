"""The CODEOWNERS reader, against the behaviour that GitHub documents."""

import pytest

from scopegate.core.codeowners import read_code_owners


@pytest.mark.parametrize(
    ("pattern", "owned", "unowned"),
    [
        ("*", ["a", "a/b/c", ".hidden"], []),
        ("*.js", ["a.js", "a/b/c.js"], ["a.jsx", "a.JS"]),
        ("/build/logs/", ["build/logs/a", "build/logs/a/b"], ["x/build/logs/a", "build/logs"]),
        ("docs/*", ["docs/start.md"], ["docs/build/trouble.md", "x/docs/start.md"]),
        ("/*", ["a"], ["a/b"]),
        ("apps/", ["apps/a", "x/apps/a/b"], ["apps", "myapps/a"]),
        ("/docs/", ["docs/a", "docs/a/b"], ["x/docs/a", "Docs/a"]),
        ("**/logs", ["logs/a", "build/logs/a", "a/b/logs/c/d", "logs"], ["blogs/a"]),
        ("/apps/github", ["apps/github", "apps/github/a"], ["apps/github2"]),
        ("src/**", ["src/a", "src/a/b"], ["src", "x/src/a"]),
        ("src/**/*", ["src/a", "src/a/b"], ["src"]),
        ("a/**/b", ["a/b", "a/x/y/b/c"], ["a/xb"]),
        ("/a/*/b/", ["a/x/b/c"], ["a/b/c", "a/x/y/b/c"]),
        ("v?.*.*t", ["v1.a.b.txt"], ["v12.a.txt"]),
        (r"my\ docs/", ["my docs/a"], ["my/a"]),
        (r"/app/\[id\]/", ["app/[id]/a"], ["app/i/a"]),
        ("/src/C#/", ["src/C#/a"], ["src/C/a"]),
        ("*.{js,ts}", ["a.{js,ts}"], ["a.js"]),
        ("[ab].py", [], ["a.py", "[ab].py"]),
        ("!a.py", [], ["a.py", "!a.py", "b.py"]),
        (r"\#a", [], ["#a"]),
        ("/", [], ["a"]),
        ("*a" * 30 + "*b", [], ["a" * 200]),
    ],
)
def test_patterns(pattern, owned, unowned):
    owners = read_code_owners(f"{pattern} @ann\n")
    assert [path for path in owned + unowned if owners.of(path)] == owned


@pytest.mark.parametrize(
    ("text", "owners"),
    [
        ("* @all\n*.js @ann @org/web a@example.invalid", ("@ann", "@org/web", "a@example.invalid")),
        ("*.js @ann\n* @all", ("@all",)),
        ("*.js @ann #This is for @bob", ("@ann",)),
        ("* @all\n/apps/", ()),
        ("* @all\n/apps/ # nobody", ()),
        ("* @all\n/apps/ ann", ("@all",)),
        ("* @all\n  # /apps/ @ann", ("@all",)),
        ("\ufeff*.js\t@ann \r\n\r\n", ("@ann",)),
    ],
)
def test_lines(text, owners):
    assert read_code_owners(text).of("apps/a.js") == owners
