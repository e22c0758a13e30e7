"""`code_dropped`: placeholders where code stood, and comments removed wholesale."""

import re

import pytest

from scopegate.content.dropped import detect
from tests.support.content import MemoryContent


def signs(path, before, after):
    return list(detect(MemoryContent({path: before}, {path: after})))


def numbered(line, count=8):
    return "".join(line.replace("@", str(number)) + "\n" for number in range(count))


CODE = numbered("step@();")


@pytest.mark.parametrize(
    ("path", "placeholder"),
    [
        ("a.js", "// ... rest of the file unchanged ..."),
        ("a.js", "// ... existing code ..."),
        ("a.js", "/* … rest unchanged */"),
        ("a.js", "// ..."),
        ("a.js", "function f() { /* ... same as before ... */ }"),
        ("a.jsx", "{/* Rest of the component */}"),
        ("a.java", "// Other methods remain the same"),
        ("a.cs", "// Implementation omitted for brevity"),
        ("a.py", "# (previous code unchanged)"),
        ("a.py", "pass  # existing logic goes here"),
        ("a.py", "...  # rest of the function"),
        ("a.yml", "# remaining steps..."),
        ("a.sql", "-- ... rest of the script"),
        ("a.html", "<!-- rest of the content unchanged -->"),
        ("a.md", "[... remaining sections unchanged ...]"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_placeholder_where_code_stood(path, placeholder, line_end):
    after = f"step0();\n  {placeholder}\nstep7();\n"
    (sign,) = signs(path, CODE.replace("\n", line_end), after.replace("\n", line_end))
    assert (sign.code, sign.lines, sign.is_whole, sign.topic) == ("code_dropped", (2,), True, None)


def test_beside_a_real_edit_undoing_the_file_is_no_mend():
    (sign,) = signs("a.js", CODE, "better();\n// ... rest unchanged\n")
    assert not sign.is_whole


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.js", "// The rest of the queue is drained by the worker."),
        ("a.js", "// Keep existing users signed in"),
        ("a.js", "// Wait for it..."),
        ("a.js", 'log("a // ... rest unchanged");'),
        ("a.js", "...rest,"),
        ("a.js", "[first, ...rest] = items;"),
        ("a.c", "0x00, 0x01, // ...."),
        ("a.md", "// ... existing code ..."),
        ("tests/fixtures/a.js", "// ... existing code ..."),
    ],
)
def test_other_lines_are_no_placeholders(path, line):
    assert signs(path, CODE, f"step0();\n{line}\n") == []


def test_a_placeholder_must_be_new_and_stand_where_the_code_was():
    placeholder = "// ... existing code ...\n"
    assert signs("a.js", placeholder + CODE, placeholder + "step0();\n") == []
    assert signs("a.js", CODE, placeholder + "step0();\nstep1();\n") == []


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.js", "// Why @ matters\nstep@();", "step@();"),
        ("a.java", "/**\n * Why @ matters.\n */\nvoid f@() {}", "void f@() {}"),
        ("a.py", "x@ = 1  # why @ matters", "x@ = 1"),
        ("a.py", 'def f@():\n    """Why @ matters."""\n    g@()', "def f@():\n    g@()"),
        ("a.yml", "# Why @ matters\nkey@: 1", "key@: 1"),
        ("a.xml", "<!-- Why @ matters -->\n<a@/>", "<a@/>"),
    ],
)
def test_comments_removed_while_the_code_stays(path, before, after):
    (sign,) = signs(path, numbered(before), numbered(after))
    assert (sign.code, sign.is_whole) == ("code_dropped", True)
    assert re.search(sign.topic, "Remove stale comments", re.IGNORECASE)
    assert not re.search(sign.topic, "Address review comments", re.IGNORECASE)
    (sign,) = signs(path, numbered(before), numbered(after) + "real\n")
    assert not sign.is_whole


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.js", "// Why @ matters\nstep@();", ""),
        ("a.js", "// Why @ matters\nstep@();", "/* The reason for @ */\nstep@();"),
        ("a.js", "// old@();\nstep@();", "step@();"),
        ("a.py", "x@ = 1  # noqa: E@", "x@ = 1"),
        ("a.py", 'x@ = "# text @"\ny@ = 1', "y@ = 1"),
        ("a.yml", "# off@: 1\nkey@: 1", "off@: 1\nkey@: 1"),
        ("a.md", "# Heading @\nText @", "Text @"),
    ],
)
def test_comments_that_went_for_a_reason(path, before, after):
    assert signs(path, numbered(before), numbered(after)) == []


def test_a_few_comments_are_not_wholesale():
    commented = numbered("// Why @ matters\nstep@();", 20)
    assert signs("a.js", commented, re.sub(r"// Why [0-5] .*\n", "", commented)) == []
