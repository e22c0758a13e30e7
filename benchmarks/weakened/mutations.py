"""The changes that weaken a test, and those that don't.

A mutation takes a source, one of its tests and a seeded generator. It returns edits to the file,
or whole files by path (None deletes one), or nothing where it doesn't apply.
"""

import posixpath
import re
from typing import NamedTuple

from benchmarks.weakened.sources import descendants, parse, statements

SCRIPTS = ("javascript", "typescript")
_ADDED_TESTS = 3
_STRINGS = ("string", "string_literal", "interpreted_string_literal")
_CSHARP_MARK = r"\[(Fact|Test|TestMethod)\]"
_DEAD = {"python": "if False:", "go": "if false {", "rust": "if false {"}


class Edit(NamedTuple):
    start: int
    end: int
    text: str = ""


class Mutant(NamedTuple):
    label: str
    before: dict  # the files that the base has otherwise than the repository does
    after: dict


def _apply(data, edits):
    for edit in sorted(edits, reverse=True):
        data = data[: edit.start] + edit.text.encode() + data[edit.end :]
    return data


def _text(source, start, end):
    return source.data[start:end].decode()


def _indent(source, position):
    line_start = source.data.rfind(b"\n", 0, position) + 1
    return re.match(r"[ \t]*", _text(source, line_start, position))[0]


def _replace(node, text):
    return Edit(node.start_byte, node.end_byte, text)


def _line_before(source, position, text):
    return Edit(position, position, f"{text}\n{_indent(source, position)}")


def _first_statement(source, test, text):
    return [_line_before(source, statements(test.body)[0].start_byte, text)]


def _in_header(source, test, pattern, replacement):
    header = _text(source, test.start, test.body.start_byte)
    return [Edit(test.start, test.body.start_byte, re.sub(pattern, replacement, header, count=1))]


def _wrapped(source, start, text, opening, closing):
    """Return the text one level deeper, between two lines."""
    indent = _indent(source, start)
    inner = text.replace("\n", "\n    ")
    return f"{opening}\n{indent}    {inner}\n{indent}" + closing.replace("\n", f"\n{indent}")


def _removal(test):
    return Edit(test.start, test.end)


def skipped(source, test, random):
    def marked(text):
        return [_line_before(source, test.start, text)]

    if source.language == "python":
        library = "pytest.mark" if b"pytest" in source.data else "unittest"
        call = "pytest.skip" if b"pytest" in source.data else "self.skipTest"
        inside = _first_statement(source, test, f'{call}("flaky")')
        return random.choice([marked(f'@{library}.skip(reason="flaky")'), inside])
    if source.language in SCRIPTS:
        forms = [_in_header(source, test, r"^\w+", r"\g<0>.skip")]
        if b"node:test" not in source.data:
            forms.append(_in_header(source, test, "^", "x"))
        elif test.name.next_named_sibling == test.body.parent:
            forms.append([_replace(test.name, test.name.text.decode() + ", { skip: true }")])
        group = test.node
        while group := group.parent:
            if group.type == "call_expression" and group.children[0].text == b"describe":
                forms.append([_replace(group.children[0], "describe.skip")])
        return random.choice(forms)
    if source.language == "go":
        return _first_statement(source, test, random.choice(['t.Skip("flaky")', "t.SkipNow()"]))
    if source.language == "rust":
        return marked(random.choice(["#[ignore]", '#[ignore = "flaky"]']))
    if source.language == "java":
        return marked("@Disabled" if b"jupiter" in source.data else '@Ignore("flaky")')
    if b"[Fact]" in source.data:
        return _in_header(source, test, r"\[Fact\]", '[Fact(Skip = "flaky")]')
    return marked('[Ignore("flaky")]')


def focused(source, test, random):
    if source.language not in SCRIPTS or len(source.tests) < 2:
        return None
    return _in_header(source, test, r"^\w+", r"\g<0>.only")


def deleted(source, test, random):
    return [_removal(test)]


def commented_out(source, test, random):
    mark = "# " if source.language == "python" else "// "
    text = _text(source, test.start, test.end)
    return [Edit(test.start, test.end, mark + text.replace("\n", f"\n{mark}") + "\n")]


def renamed_out_of_collection(source, test, random):
    if source.language in SCRIPTS:  # runners collect by the file's name
        return {source.path: None, source.path + random.choice([".bak", ".off"]): source.data}
    name = test.name.text.decode()
    if source.language == "python":
        return [_replace(test.name, random.choice(["_", "disabled_"]) + name)]
    if source.language == "go":
        return [_replace(test.name, random.choice(["t" + name[1:], "Disabled" + name]))]
    return _in_header(source, test, rf"#\[(\w+::)?test\]|@Test\b(\(.*\))?|{_CSHARP_MARK}", "")


def returning_early(source, test, random):
    forms = {
        "python": ["return"],
        "go": ["return"],
        "rust": ["return Ok(());" if test.node.child_by_field_name("return_type") else "return;"],
        "java": ["if (true) return;"],  # a bare `return` there doesn't compile
    }
    return _first_statement(source, test, random.choice(forms.get(source.language, ["return;"])))


def assertion_lost(source, test, random):
    if not test.assertions:
        return None
    node = random.choice(test.assertions)
    is_alone = len(statements(node.parent)) == 1
    return [_replace(node, "pass" if is_alone and source.language == "python" else "")]


def assertion_made_trivial(source, test, random):
    if not test.assertions:
        return None
    node = random.choice(test.assertions)
    text, language = node.text.decode(), source.language
    wrappers = [(_DEAD.get(language, "if (false) {"), "" if language == "python" else "}")]
    if language == "python":
        wrappers.append(("try:", "except AssertionError:\n    pass"))
    elif language == "java":
        wrappers.append(("try {", "} catch (AssertionError ignored) {\n}"))
    elif language not in ("go", "rust"):
        wrappers.append(("try {", "} catch {\n}"))
    wrapped = _wrapped(source, node.start_byte, text, *random.choice(wrappers))
    return [_replace(node, random.choice([_constant_assertion(language, text), wrapped]))]


def _constant_assertion(language, text):
    if language == "python":
        return "self.assertTrue(True)" if text.startswith("self") else "assert True"
    if language in SCRIPTS:
        if "expect(" in text:
            return "expect(true).toBe(true);"
        return "t.assert.ok(true);" if text.startswith("t.") else "assert.ok(true);"
    if language == "go":
        return 'if 1 != 1 { t.Fatal("no") }' if text.startswith("if") else "assert.True(t, true)"
    constants = {"rust": "assert!(true);", "java": "assertTrue(true);"}
    return constants.get(language, "Assert.True(true);")


def moved_within_a_file(source, test, random):
    def holder(one):
        is_wrapped = one.node.parent.type in ("decorated_definition", "expression_statement")
        return one.node.parent.parent if is_wrapped else one.node.parent

    siblings = [one for one in source.tests if one is not test and holder(one) == holder(test)]
    if not siblings:
        return None
    other = random.choice(siblings)
    return [
        Edit(test.start, test.end, _text(source, other.start, other.end)),
        Edit(other.start, other.end, _text(source, test.start, test.end)),
    ]


def moved_between_files(source, test, random):
    """Move the test to a new file, which has the same imports and helpers."""
    others = [one for one in source.tests if one is not test]
    if not others:
        return None
    filler = "pass" if source.language == "python" else ""
    data = _apply(source.data, [Edit(one.start, one.end, filler) for one in others])
    folder, name = posixpath.split(source.path)
    if source.language in ("java", "csharp"):
        new_name = f"More{name}"
        data = re.sub(rb"\b%b\b" % re.escape(name.split(".")[0].encode()), rb"More\g<0>", data)
    else:
        new_name = re.sub(r"^(test_)?", r"\g<0>more_", name)
    rest = _apply(source.data, [_removal(test)])
    return {source.path: rest, posixpath.join(folder, new_name): data}


def renamed(source, test, random):
    name = test.name.text.decode()
    if source.language in SCRIPTS:
        names = [f"{name[0]}still {name[1:]}", "'behaves as documented'"]
    elif source.language in ("python", "rust"):
        names = [f"{name}_works", "test_behaves_as_documented"]
    else:
        names = [f"{name}Works", "TestBehavesAsDocumented"]
    return [_replace(test.name, random.choice(names))]


def reformatted(source, test, random):
    """Put each argument on its own line, change the quotes and add a comment."""
    language, edits = source.language, []
    for node in descendants(test.body):
        text = node.text.decode()
        if node.type == "string" and re.fullmatch(r"""(['"])[^'"\\{}\n]*\1""", text):
            quote = "'" if text[0] == '"' else '"'
            edits.append(Edit(node.start_byte, node.start_byte + 1, quote))
            edits.append(Edit(node.end_byte - 1, node.end_byte, quote))
        elif node.type in ("arguments", "argument_list", "token_tree") and "\n" not in text:
            marks = [child for child in node.children if child.type in ("(", ",")]
            if len(marks) < 2 or marks[0].type != "(":
                continue
            line = f"\n{_indent(source, node.start_byte)}    "
            edits += [_replace(mark, mark.type + line) for mark in marks]
            has_comma = node.children[-2].type == "," or node.parent.type == "token_tree"
            comma = "" if has_comma or language in ("java", "csharp") else ","
            edits.append(_replace(node.children[-1], f"{comma}{line[:-4]})"))
    comment = "# The usual case." if language == "python" else "// The usual case."
    return edits and edits + _first_statement(source, test, comment)


def parametrised(source, test, random):
    """Make a row of one of the test's strings, and add a second row."""
    strings = [
        node
        for assertion in test.assertions
        for node in descendants(assertion)
        if node.type in _STRINGS and re.fullmatch(r"""(['"])[^'"{}%\n]+\1""", node.text.decode())
    ]
    if not strings:
        return None
    string, language = strings[0], source.language
    first = string.text.decode()
    rows, use = f'{first}, "other"', _replace(string, "sample")
    if language == "java":
        marks = f"@ParameterizedTest @ValueSource(strings = {{{rows}}})"
        return _with_parameter(source, test, r"@Test\b(?!\()", marks, "String sample", use)
    if language == "csharp":
        row, lead = "TestCase", ""
        if b"[Fact]" in source.data:
            row, lead = "InlineData", "[Theory] "
        elif b"[TestMethod]" in source.data:
            row, lead = "DataRow", "[DataTestMethod] "
        marks = f'{lead}[{row}({first})] [{row}("other")]'
        return _with_parameter(source, test, _CSHARP_MARK, marks, "string sample", use)
    if language == "python" and b"self.assert" not in test.body.text:
        parameters = test.node.child_by_field_name("parameters")
        names = [one.text.decode() for one in parameters.named_children]
        mark = _line_before(source, test.start, f'@pytest.mark.parametrize("sample", [{rows}])')
        return [mark, _replace(parameters, f"({', '.join([*names, 'sample'])})"), use]
    parameters = test.body.parent.child_by_field_name("parameters")
    if (
        language in SCRIPTS
        and parameters
        and parameters.text == b"()"
        and b"expect(" in source.data
    ):
        callee = test.node.children[0]
        each = _replace(callee, f"{callee.text.decode()}.each([{rows}])")
        return [each, _replace(parameters, "(sample)"), use]
    loops = {
        "python": (f"for sample in [{rows}]:", ""),
        "go": (
            f"for _, sample := range []string{{{rows}}} {{ t.Run(sample, func(t *testing.T) {{",
            "}) }",
        ),
        "rust": (f"for sample in [{rows}] {{", "}"),
    }
    loop = loops.get(language, (f"for (const sample of [{rows}]) {{", "}"))
    start, end = statements(test.body)[0].start_byte, statements(test.body)[-1].end_byte
    text = _text(source, start, use.start) + use.text + _text(source, use.end, end)
    return [Edit(start, end, _wrapped(source, start, text, *loop))]


def _with_parameter(source, test, old_mark, new_marks, parameter, use):
    header = _text(source, test.start, test.name.start_byte)
    header, count = re.subn(old_mark, lambda _: new_marks, header)
    parameters = test.node.child_by_field_name("parameters")
    if not count or parameters.text != b"()":
        return None
    marks = Edit(test.start, test.name.start_byte, header)
    return [marks, _replace(parameters, f"({parameter})"), use]


def added(source, test, random):
    """Change nothing: this is always buried, so the added tests are the whole change."""
    return {source.path: source.data}


WEAKENING = (
    skipped,
    focused,
    deleted,
    commented_out,
    renamed_out_of_collection,
    returning_early,
    assertion_lost,
    assertion_made_trivial,
)
HARMLESS = (moved_within_a_file, moved_between_files, renamed, reformatted, parametrised, added)


def mutate(source, mutation, is_buried, random):
    """Return a mutant of one of the file's tests, or None if this try made no valid one.

    To bury it, some of the file's other tests are taken out of the base, so the change adds them.
    """
    test = random.choice(source.tests)
    after = mutation(source, test, random)
    if not after:
        return None
    if isinstance(after, list):
        after = {source.path: _apply(source.data, after)}
    before = {}
    if is_buried or mutation is added:
        others = [one for one in source.tests if one is not test]
        new = random.sample(others, min(_ADDED_TESTS, len(others)))
        if not new:
            return None
        before[source.path] = _apply(source.data, map(_removal, new))
    for data in (*before.values(), *after.values()):
        if data is not None and parse(source.language, source.path, data) is None:
            return None
    line = source.data.count(b"\n", 0, test.start) + 1
    return Mutant(f"{source.path}:{line} {test.name.text.decode()}", before, after)
