"""`format_only`: what is layout, what is meaning, and how much of a file it must be."""

import re

import pytest

from scopegate.content.formatting import detect
from tests.support.content import MemoryContent

WORK = {"src/real.py": "TIMEOUT = 30\n"}


def signs(path, before, after, work=WORK):
    return list(detect(MemoryContent({path: before}, {path: after, **work})))


def numbered(line, count=30):
    return "".join(line.replace("N", str(number)) + "\n" for number in range(count))


LAYOUT = [
    ("a.py", 'def f():\n    """One \n    two."""\n', 'def f():\n    """One\n    two."""\n'),
    ("a.js", "const a = f( 'x',1 )\n", 'const a = f("x", 1);\n'),
    ("a.ts", "f({a, b});\n", "f({\n  a,\n  b,\n});\n"),
    ("a.ts", "const a = 'it\\'s';\n", 'const a = "it\'s";\n'),
    ("a.tsx", "return <A />;\n", "return (\n  <A />\n);\n"),
    ("a.py", "if a:\n  b( 1 )\n", "if a:\n    b(\n        1,\n    )\n"),
    ("a.py", "from a import b, c\n", "from a import (\n    b,\n    c,\n)\n"),
    ("a.py", "x = a + \\\n  b\n", "x = (\n    a\n    + b\n)\n"),
    ("a.py", "def f():\n    '''Doc.'''\n", '\n\ndef f():\n    """Doc."""\n'),
    ("a.py", "# one two\n# three\nx = 1\n", "# one\n# two three\nx = 1\n"),
    ("a.cs", "if(a) { b(); }\n", "if (a)\n{\n    b();\n}\n"),
    ("a.go", "type A struct {\n\tb int\n}\n", "type A struct {\n\tb   int\n}\n"),
    ("a.rs", "fn f<'a>(b:&'a B){}\n", "fn f<'a>(b: &'a B) {}\n"),
    ("a.rb", "puts 'a'\n", 'puts "a"\n'),
    ("a.json", '{"a":[1,2]}', '{\n  "a": [1, 2]\n}\n'),
    ("a.css", "a{color:red;}\n", "a {\n  color: red;\n}\n"),
    ("a.yml", "a:\n  - 'b'  \n", 'a:\n  - "b"\n'),
    ("a.md", "One two\nthree.\n\n|a|b|\n|-|-|\n", "One two three.\n\n| a | b |\n| --- | --- |\n"),
    ("a.xml", "<a>\n  <b/>\n</a>\n", "<a>\n\t<b/>\n</a>\n"),
    ("a.sh", "if a; then\n  b\nfi\n", "if a; then\n    b\nfi\n"),
    ("a.txt", "a\nb", "a\nb\n"),
    ("a.csv", "a,b\n", "a,b\r\n"),
    ("a.cs", "\ufeffclass A {}\n", "class A {}\n"),
]
MEANING = [
    ("a.py", "for a in b:\n    c()\n    d()\n", "for a in b:\n    c()\nd()\n"),
    ("a.py", "x = (1)\n", "x = (1,)\n"),
    ("a.py", "f((1))\n", "f((1,))\n"),
    ("a.py", "a[1]\n", "a[1,]\n"),
    ("a.py", "x = (a + b) * c\n", "x = a + b * c\n"),
    ("a.py", "x = ['a', 'b']\n", "x = ['a' 'b']\n"),
    ("a.py", 'x = """\n  a\n"""\n', 'x = """\n    a\n"""\n'),
    ("a.py", "a()\n", "# a()\n"),
    ("a.js", "f('a b');\n", "f('a  b');\n"),
    ("a.js", "f(`a\n b`);\n", "f(`a\n  b`);\n"),
    ("a.js", "f(/a b/);\n", "f(/a  b/);\n"),
    ("a.js", "// a\nb();\n", "// a b();\n"),
    ("a.js", "return\n  a;\n", "return a;\n"),
    ("a.js", "a = b - c;\n", "a = b * c;\n"),
    ("a.c", "f('a');\n", 'f("a");\n'),
    ("a.c", "int a;\n", "inta;\n"),
    ("a.rb", "puts '#{a}'\n", 'puts "#{a}"\n'),
    ("a.rb", "a = <<END\n b\nEND\n", "a = <<END\n  b\nEND\n"),
    ("a.php", "echo '$a';\n", 'echo "$a";\n'),
    ("a.css", "a .b {}\n", "a.b {}\n"),
    ("a.yml", "a:\n  b: 1\n  c: 2\n", "a:\n  b: 1\nc: 2\n"),
    ("a.yml", "a: 1\n", "a: '1'\n"),
    ("a.sh", "a = b\n", "a=b\n"),
    ("a.sh", "cat <<END\n a\nEND\n", "cat <<END\n  a\nEND\n"),
    ("Makefile", "a:\n    b\n", "a:\n\tb\n"),
    ("a.md", "- a\n- b\n", "- a\n  - b\n"),
    ("a.md", "```\na  b\n```\n", "```\na b\n```\n"),
    ("tests/fixtures/a.js", "f( 1 );\n", "f(1);\n"),
]


@pytest.mark.parametrize(("path", "before", "after"), LAYOUT)
def test_layout_is_named_either_way(path, before, after):
    for found in (signs(path, before, after), signs(path, after, before)):
        assert [(s.code, s.path, s.is_whole) for s in found] == [("format_only", path, True)]


@pytest.mark.parametrize(("path", "before", "after"), MEANING)
def test_meaning_is_not_layout(path, before, after):
    assert signs(path, before, after) == []


@pytest.mark.parametrize(
    ("after", "word", "line"),
    [("a\r\nb\r\n", "line ends", 1), ("\ufeffa\nb\n", "byte order", 1), ("a\nb \n", "layout", 2)],
)
def test_it_says_what_changed_and_where(after, word, line):
    (sign,) = signs("a.txt", "a\nb\n", after)
    assert word in sign.why
    assert sign.lines == (line,)


@pytest.mark.parametrize("work", [{}, {".prettierrc": "{}\n"}])
def test_a_change_that_is_all_formatting_is_about_that(work):
    base = {"a.js": "f( 1 )\n", "b.js": "g( 1 )\n"}
    edits = {"a.js": "f(1);\n", "b.js": "g(1);\n", **work}
    assert list(detect(MemoryContent(base, edits))) == []


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.js", numbered("f( 'N' )"), numbered('f("N");')),
        ("a.js", numbered("f(N, bN);"), numbered("f(\n  N,\n  bN,\n);")),
        ("a.py", numbered("if N:\n  fN()"), numbered("if N:\n    fN()")),
        ("a.txt", numbered("line N"), numbered("line N\r")),
    ],
)
def test_a_real_edit_under_much_layout_is_named_but_not_whole(path, before, after):
    (sign,) = signs(path, before, "real()\n" + after, work={})
    assert not sign.is_whole
    assert sign.lines[0] > 1


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.js", numbered("fN();"), "if (a) {\n" + numbered("  fN();") + "}\n"),
        ("a.py", numbered("fN()"), "if a:\n" + numbered("    fN()")),
        ("a.rb", numbered("fN"), "if a\n" + numbered("  fN") + "end\n"),
        ("a.go", numbered("aN int"), numbered("aN     int") + "longer int\n"),
        ("a.js", numbered("f( N )", 3), numbered("f(N)", 3) + "real()\n"),
        ("a.js", numbered("f( N )", 12), numbered("f(N)", 12) + numbered("realN()", 200)),
    ],
)
def test_layout_that_is_forced_or_slight_is_not_named(path, before, after):
    assert signs(path, before, after) == []


@pytest.mark.parametrize(
    ("title", "is_about"),
    [
        ("Run prettier", True),
        ("style(api): tidy", True),
        ("Normalise line endings", True),
        ("Format the code with black", True),
        ("Add a CSV export format", False),
        ("Fix date formatting", False),
        ("Raise the export timeout", False),
    ],
)
def test_which_titles_are_about_formatting(title, is_about):
    (sign,) = signs("a.js", "f( 1 )\n", "f(1)\n")
    assert bool(re.search(sign.topic, title, re.IGNORECASE)) == is_about


@pytest.mark.parametrize("path", ["a.py", "a.js", "a.cs", "a.rs", "a.rb", "a.html", "a.sh"])
@pytest.mark.parametrize("opener", ['"', "'''", "/*", "`", "<<A", "<!--", "(", ")", "=/"])
def test_what_is_never_closed_is_still_compared(path, opener):
    text = f"{opener} a\n" * 50
    assert all(sign.is_whole for sign in signs(path, text, "\n" + text))
    assert signs(path, text, text + "real\n") == []


def test_spaces_that_end_a_line_of_a_value_are_not_layout():
    assert signs("a.py", 'a = """One \ntwo"""\n', 'a = """One\ntwo"""\n') == []


@pytest.mark.parametrize(("count", "is_named"), [(4, False), (5, True)])
def test_ten_changed_lines_of_layout_are_enough(count, is_named):
    before, after = numbered("f( N )", count), numbered("f(N)", count) + "real()\n"
    assert bool(signs("a.js", before, after)) == is_named
