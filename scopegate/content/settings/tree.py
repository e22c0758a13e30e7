"""Reads a settings file into one kind of tree. `other_formats` has TOML, INI and XML."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import yaml

from scopegate.core import limits
from scopegate.inputs.yaml_file import check_yaml_depth

PARSE_ERRORS = (ValueError, RecursionError, yaml.YAMLError)

_MOST_NODES = 200_000
# A string that is not closed ends with its line, so that the line is searched only once.
STRING = r""""(?>[^"\\\n]|\\.)*+"?|'(?>[^'\\\n]|\\.)*+'?|`[^`]*+`"""
COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_TOKEN = rf"(?s){COMMENT}|{STRING}|-?[\w$.]++|[{{}},;\n]"
_FILLERS = (
    *("const", "let", "var", "val", "def", "export", "default", "new"),
    *("BigDecimal", "BigDecimal.valueOf"),
)


class SettingNode(NamedTuple):
    """A key with its value or its children. An item of a list has no key."""

    key: str
    value: str = ""
    children: Sequence["SettingNode"] = ()
    line: int = 0  # 0: the parser doesn't tell

    def child(self, key: str) -> "SettingNode":
        """Return the last child with this key, or else an empty node."""
        for node in reversed(self.children):
            if node.key == key:
                return node
        return SettingNode("")

    def walk(self) -> Iterator[tuple["SettingNode", ...]]:
        """Yield the way to each node below this one, in the file's order."""
        ways: list[tuple[SettingNode, ...]] = [(node,) for node in reversed(self.children)]
        for _ in range(_MOST_NODES):
            if not ways:
                return
            way = ways.pop()
            if len(way) > limits.NESTING:
                break
            yield way
            ways += [(*way, node) for node in reversed(way[-1].children)]
        raise ValueError("it is too large, or nested too deeply")


def from_json(text: str) -> SettingNode:
    """Read JSON, in which several tools allow comments."""
    bare = re.sub(rf"(?s)({STRING})|{COMMENT}", r"\1", text)
    return from_data("", json.loads(bare.strip() or "{}"))


def from_data(key: str, data: object) -> SettingNode:
    if isinstance(data, dict):
        return SettingNode(key, children=[from_data(name, value) for name, value in data.items()])
    if isinstance(data, list):
        return SettingNode(key, children=[from_data("", value) for value in data])
    return SettingNode(key, str(data).lower() if isinstance(data, bool) else str(data))


def from_yaml(text: str) -> SettingNode:
    """Read YAML, with merge keys applied and tags ignored. Later documents add to the first."""
    check_yaml_depth(text)
    done: dict[yaml.Node, SettingNode] = {}

    def convert(source: yaml.Node) -> SettingNode:
        if source not in done:
            done[source] = SettingNode("", line=source.start_mark.line + 1)
            if isinstance(source, yaml.MappingNode):
                done[source] = done[source]._replace(children=entries(source))
            elif isinstance(source, yaml.SequenceNode):
                done[source] = done[source]._replace(children=list(map(convert, source.value)))
            else:
                done[source] = done[source]._replace(value=source.value)
        return done[source]

    def entries(source: yaml.MappingNode) -> list[SettingNode]:
        own: dict[str, SettingNode] = {}
        merged: dict[str, SettingNode] = {}
        for key, value in source.value:
            node = convert(value)._replace(key=convert(key).value, line=key.start_mark.line + 1)
            if node.key != "<<":
                own[node.key] = node
                continue
            for parent in node.children if isinstance(value, yaml.SequenceNode) else [node]:
                merged = {one.key: one for one in parent.children} | merged
        return list((merged | own).values())

    documents = map(convert, yaml.compose_all(text, Loader=yaml.CBaseLoader))
    root = SettingNode("", children=[node for document in documents for node in document.children])
    for _ in root.walk():  # refuses aliases that expand too far
        pass
    return root


def from_program(text: str) -> SettingNode:
    """Read the literal settings of a JavaScript or Gradle file, which is never run.

    A statement's first two words are a key and its value. Braces hold the children of the word
    before them.
    """
    stack: list[list[SettingNode]] = [[]]
    words: list[str] = []
    line = 1
    for token in re.findall(_TOKEN, text + "\n"):
        if token == "{":
            children: list[SettingNode] = []
            stack[-1].append(SettingNode(words[-1] if words else "", "", children, line))
            stack.append(children)
            words = []
            if len(stack) > limits.NESTING:
                raise ValueError("it is nested too deeply")
        elif token in ("}", ",", ";", "\n"):
            if words:
                stack[-1].append(SettingNode(words[0], "".join(words[1:2]), (), line))
            if token != "\n" or len(words) > 1:  # a lone key's value may be on the next line
                words = []
            elif words:
                stack[-1].pop()
            if token == "}" and len(stack) > 1:
                stack.pop()
        elif not token.startswith(("//", "/*")) and token not in _FILLERS:
            words.append(token.strip("\"'`").removesuffix(".set"))
        line += token.count("\n")
    return SettingNode("", children=stack[0])


def line_of(way: Sequence[SettingNode], text: str) -> int:
    """Return the last node's line. Where the parser didn't tell, look for each key in turn."""
    if way[-1].line:
        return way[-1].line
    at = 0
    for node in way:
        key = re.escape(node.key)
        found = re.compile(rf"""(?m)(?:^|[\[{{,.])[ \t]*+["']?({key})["']?[ \t]*+[\].:=]""")
        if match := found.search(text, at):
            at = match.end(1)
    return text.count("\n", 0, at) + 1
