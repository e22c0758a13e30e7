"""JSON text to a document tree. `json` judges the syntax; the scan here adds the lines."""

import json
import re

from scopegate.contract.document import Node, TreeBuilder, too_deep
from scopegate.core.errors import Source, failure

_TOKEN = r'"(?:[^"\\]|\\.)*+"|[\[\]{}\n]|[^\s,:\[\]{}"]+'


def load_json(text: str, file: str, code: str) -> object:
    """Plain values. A syntax error or duplicate key fails with the reason `code`."""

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
            node = builder.close()
            node.span = node.span[0], found.end()
        else:
            node = _node(token, line)
            node.span = found.span()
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
