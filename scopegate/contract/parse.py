"""Parse a YAML or JSON file into a tree, and name the line of each syntax error."""

import json
import re

import yaml

from scopegate.contract.tree import Node, Style, TreeBuilder, too_deep
from scopegate.core.errors import CheckError, Problem, Source, failure

_QUOTE = 'Quote this pattern or text, as in "*.py".'
_MOST_SYNTAX_ERRORS = 10
_NO_COMMENT = re.compile(r"[ \t]+(#[^\s#].*)")  # people put a space after a comment's `#`


def build_yaml(text: str, file: str) -> TreeBuilder:
    """Parse YAML into a tree.

    A line that only lacks quotes is noted as a problem and set aside, so that later errors show
    too.
    """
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
            assert event.end_mark
            rest = not event.style and _NO_COMMENT.match(text, event.end_mark.index)
            if rest and not event.value.isdecimal():
                builder.cut_short.append((event.end_mark.line + 1, rest[1].rstrip()))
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
    """Return a problem for the first character that only looks like YAML's space or colon.

    The parser takes such a character for text, and so stumbles only on some later line.
    """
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


_TOKEN = r'"(?>[^"\\]|\\.)*+"|[\[\]{}\n]|[^\s,:\[\]{}"]+'


def load_json(text: str, file: str, code: str) -> object:
    """Parse JSON into plain values. A syntax error or duplicate key raises the reason `code`."""

    def refuse_duplicates(pairs: list[tuple[str, object]]) -> dict[str, object]:
        mapping: dict[str, object] = {}
        for key, value in pairs:
            if key in mapping:
                raise failure(code, f"{file} has the duplicate key `{key}`.", "Keep one.")
            mapping[key] = value
        return mapping

    return _load(json.JSONDecoder(object_pairs_hook=refuse_duplicates), text, file, code)


def _load(decoder: json.JSONDecoder, text: str, file: str, code: str) -> object:
    try:
        return decoder.decode(text)
    except json.JSONDecodeError as error:
        fix = "Correct it: JSON takes double quotes, and no comments or trailing commas."
        cause = f"Not valid JSON: {error.msg}." if text.strip() else "The file is empty."
        raise failure(code, cause, fix, Source(file, error.lineno)) from None
    except ValueError:
        raise failure(code, f"{file} holds a number that is too long.", "Shorten it.") from None
    except RecursionError:
        raise too_deep(file) from None


def build_json(text: str, file: str) -> TreeBuilder:
    _load(json.JSONDecoder(parse_int=str), text, file, "contract_invalid")
    builder, line = TreeBuilder(file), 1
    for found in re.finditer(_TOKEN, text):
        token = found[0]
        if token == "\n":
            line += 1
        elif token in ("]", "}"):
            builder.close()
        else:
            node = _node(token, line)
            if "\\u" in token and re.search("[\ud800-\udfff]", str(node.value)):
                builder.note(line, "A `\\u` escape is half of a character.", "Retype the text.")
            (builder.open if token in ("[", "{") else builder.add)(node)
    return builder


def _node(token: str, line: int) -> Node:
    if token in ("[", "{"):
        return Node([] if token == "[" else {}, line)
    if token[0] == '"':
        return Node(json.loads(token), line, "quoted")
    return Node(None if token == "null" else token, line)
