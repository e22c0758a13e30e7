"""Reads TOML, INI and XML into a tree. Their parsers are slow to load, and CI files need none."""

import configparser
from xml.parsers import expat

from scopegate.content.settings.tree import SettingNode, from_data
from scopegate.inputs.toml_file import parse_toml

OTHER_PARSE_ERRORS = (configparser.Error, expat.ExpatError)


def from_toml(text: str) -> SettingNode:
    return from_data("", parse_toml(text))


def from_ini(text: str) -> SettingNode:
    parser = configparser.RawConfigParser(
        strict=False, allow_no_value=True, inline_comment_prefixes=("#", ";")
    )
    try:
        parser.read_string(text)
    except AttributeError:  # configparser's answer to an indented line under a key with no value
        raise ValueError("a line continues nothing") from None
    return from_data("", {name: dict(section) for name, section in parser.items()})


def from_xml(text: str) -> SettingNode:
    if "<!ENTITY" in text:
        raise ValueError("entities are not expanded")
    parser = expat.ParserCreate()
    stack: list[tuple[int, list[str], list[SettingNode]]] = [(0, [], [])]  # line, text and children

    def close(tag: str) -> None:
        line, pieces, children = stack.pop()
        stack[-1][2].append(SettingNode(tag, "".join(pieces).strip(), children, line))

    parser.StartElementHandler = lambda *_: stack.append((parser.CurrentLineNumber, [], []))
    parser.CharacterDataHandler = lambda piece: stack[-1][1].append(piece)
    parser.EndElementHandler = close
    if text.strip():
        parser.Parse(text, True)
    return SettingNode("", children=stack[0][2])
