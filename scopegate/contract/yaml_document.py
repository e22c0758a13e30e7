"""YAML text to a document tree, from parse events, so that nothing is guessed or expanded."""

import re

import yaml

from scopegate.contract.document import Node, Style, TreeBuilder, too_deep
from scopegate.core.errors import CheckError, Problem, Source

_QUOTE = 'Quote this pattern or text, as in "*.py".'
_MOST_SYNTAX_ERRORS = 10


def build_yaml(text: str, file: str) -> TreeBuilder:
    """A line that only lacks quotes is noted and set aside, so that later errors show too."""
    problems: list[Problem] = []
    set_aside: set[int] = set()
    while True:
        try:
            builder = _build(text, file, set_aside)
        except yaml.YAMLError as error:
            if "nesting depth" in str(error):
                raise too_deep(file) from None
            lines = re.split("\r\n|[\r\n\x85\u2028\u2029]", text)  # as YAML counts them
            number = min(_error_line(error, text), len(lines))
            line = lines[number - 1]
            value = re.match(r" *(?:- ++|[\w$-]+: ++)(?=[*@!&%`\[{]|.*: )", line)
            problems.append(_syntax_problem(error, line, bool(value), Source(file, number)))
            if not value or number in set_aside or len(problems) == _MOST_SYNTAX_ERRORS:
                raise CheckError(
                    "contract_invalid", *_look_alikes(lines, file), *problems
                ) from None
            set_aside.add(number)
            lines[number - 1] = value[0] + "x"
            text = "\n".join(lines)
        else:
            builder.problems += problems
            return builder


def _build(text: str, file: str, set_aside: set[int]) -> TreeBuilder:
    builder = TreeBuilder(file)
    for event in yaml.parse(text, Loader=yaml.CBaseLoader):
        if isinstance(event, yaml.CollectionEndEvent):
            builder.close()
        if not isinstance(event, yaml.NodeEvent):
            continue
        assert event.start_mark
        line = event.start_mark.line + 1
        marked = event.anchor is not None or getattr(event, "tag", None) is not None
        if marked:
            builder.note(line, "YAML reads a leading `*`, `&` or `!` as its own syntax.", _QUOTE)
        if isinstance(event, yaml.CollectionStartEvent):
            builder.open(Node({} if isinstance(event, yaml.MappingStartEvent) else [], line))
        elif isinstance(event, yaml.ScalarEvent) and not marked:
            style = "broken" if line in set_aside else _style(event)
            builder.add(Node(event.value, line, style))
        else:
            builder.add(Node("", line, "broken"))
    return builder


def _style(event: yaml.ScalarEvent) -> Style:
    if event.style:
        return "quoted"
    assert event.start_mark and event.end_mark
    return "wrapped" if event.end_mark.line > event.start_mark.line else "bare"


def _error_line(error: yaml.YAMLError, text: str) -> int:
    if isinstance(error, yaml.MarkedYAMLError):
        # An unclosed quote or bracket is found at the end, but starts at the context.
        unclosed = any(word in (error.context or "") for word in ("quoted", "flow", "simple key"))
        mark = error.context_mark if unclosed else error.problem_mark
        return mark.line + 1 if mark else 1
    return text.encode().count(b"\n", 0, getattr(error, "position", 0)) + 1


def _look_alikes(lines: list[str], file: str) -> list[Problem]:
    """The parser takes these for text, and so stumbles only on some later line."""
    for number, line in enumerate(lines, 1):
        if found := re.match(r" *+(?:-|[\w$-]*+:?)([\xa0\u3000\uff1a])", line):
            cause = f"U+{ord(found[1]):04X} only looks like the space or colon that YAML needs."
            return [Problem(cause, "Retype it.", Source(file, number))]
    return []


def _syntax_problem(error: yaml.YAMLError, line: str, unquoted: bool, where: Source) -> Problem:
    if re.match(r" *\t", line):
        return Problem("YAML does not allow a tab in indentation.", "Indent with spaces.", where)
    why = getattr(error, "problem", None) or getattr(error, "reason", "unreadable")
    if "escape" in why or "hexdecimal" in why:
        fix = "Use single quotes around text with a backslash."
    else:
        fix = _QUOTE if unquoted else "Check its indentation, quotes and brackets."
    return Problem(f"Not valid YAML ({why}): `{line.strip()[:120]}`.", fix, where)
