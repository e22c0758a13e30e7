"""The types of a contract's values: how each is read, and its JSON Schema."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from scopegate.contract.patterns import BadValueError, PatternCompiler, before_note, path_set
from scopegate.contract.tree import Node, TreeBuilder
from scopegate.core import layout
from scopegate.core.command_line import PRESETS
from scopegate.core.command_set import CommandSet
from scopegate.core.contract import (
    BUILT_IN_SIGN_OFFS,
    CODEOWNERS,
    CONTENT_CHECKS,
    LEVELS,
    ContentCheck,
    SignOff,
)
from scopegate.core.path_set import Pattern
from scopegate.core.text import nearest

# A value as plain data, for the digest and the approver; and as the rules use it.
Value = tuple[Any, Any]
_BETWEEN_PATHS = r"(?<=/)\s|(?<=/\*\*)\s|#\s.*"
_BETWEEN_COMMANDS = r"(?<=\*)[,;]|(?<=\*)#\s.*"


class Reader:
    """Reads the values of one file. A bad value is noted, and reading goes on."""

    def __init__(self, tree: TreeBuilder, folder: str = "") -> None:
        self.note = tree.note
        self.patterns = PatternCompiler(tree.file, folder)

    def attempt(self, read: Callable[[Node], Any], node: Node) -> Any:
        """Return `read(node)`. For a bad value, note the problem once and return None."""
        if node.style == "broken":
            return None
        try:
            return read(node)
        except BadValueError as error:
            self.note(node.line, *error.args)
            return None

    def value(self, value_type: "ValueType", node: Node) -> Value | None:
        def read(node: Node) -> Value:
            return value_type.read(self, Node(None, node.line) if is_null(node) else node)

        found: Value | None = self.attempt(read, node)
        return found

    def items(self, node: Node, read: Callable[[Node], Any]) -> list[Any]:
        """Read each item of a list, and return the good ones. A lone string is a list of one."""
        if isinstance(node.value, dict):
            raise BadValueError("Expected a list.", "Put `- ` before each item, and quote it.")
        if not isinstance(node.value, list):
            if text(node).startswith("-") and node.style != "quoted":
                raise BadValueError("This is text, not a list.", "Put a space after each `-`.")
            return [read(node)]
        return [value for item in node.value if (value := self.attempt(read, item)) is not None]

    def fields(self, node: Node, names: tuple[str, ...]) -> dict[str, Node]:
        """Return a mapping's entries whose keys are in `names`, and note each other key."""
        if not isinstance(node.value, dict) or not node.value:
            raise BadValueError("Expected a mapping.", f"Give it some of: {', '.join(names)}.")
        for name, child in node.value.items():
            if name not in names:
                self.note(child.key_line, f"Unknown key `{name}`.", suggestion(name, names))
        return {name: child for name, child in node.value.items() if name in names}


class ValueType(NamedTuple):
    read: Callable[[Reader, Node], Value]
    schema: dict[str, Any]


def suggestion(word: str, choices: tuple[str, ...]) -> str:
    close = nearest(word, choices)
    return f"Did you mean `{close}`?" if close else f"Use one of: {', '.join(choices)}."


def is_null(node: Node) -> bool:
    return node.value is None or (
        node.style == "bare" and node.value in ("null", "Null", "NULL", "~")
    )


def text(node: Node) -> str:
    if isinstance(node.value, list | dict):
        fix = "Give one value, and quote it if it holds `[`, `{` or `: `."
        raise BadValueError("Expected text, and found a list or a mapping.", fix)
    if node.value is None or not node.value.strip():
        fix = "Give a value or remove the line; `[]` is an empty list. Quote a leading `#`."
        raise BadValueError("The value is empty.", fix)
    return node.value.strip()


def item_text(node: Node) -> str:
    """Return a list item's text. Raise if it is unquoted and spans lines."""
    if node.style == "wrapped":
        fix = "Line up the `-` of each item, or quote an item that really is this long."
        raise BadValueError(f"This unquoted item spans lines, and reads `{text(node)}`.", fix)
    return text(node)


def _scalar(read: Callable[[Node], Any], schema: dict[str, Any]) -> ValueType:
    return ValueType(lambda _, node: (value := read(node), value), schema)


def list_schema(item: dict[str, Any]) -> dict[str, Any]:
    return {"anyOf": [{"type": "array", "items": item}, item]}


def set_of(read: Callable[[Node], str], item: dict[str, Any]) -> ValueType:
    """Return the type of a list that drops repeats. `item` is the schema of one item."""

    def read_all(reader: Reader, node: Node) -> Value:
        values = list(dict.fromkeys(reader.items(node, read)))
        return values, tuple(values)

    return ValueType(read_all, list_schema(item))


def _count(node: Node) -> int:
    typed = text(node)
    if not (whole := re.fullmatch(r"([0-9]{1,15})(\.0{1,2})?", typed)):  # `1.000` may be a thousand
        raise BadValueError(f"`{typed[:40]}` is not a whole number.", "Write digits, as in 200.")
    return int(whole[1])


def _minutes(node: Node) -> float:
    typed = text(node)
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9})?([eE]-0?[0-9])?", typed):
        raise BadValueError(f"`{typed[:40]}` is not a number of minutes.", "Write 30, or 0.5.")
    return int(float(typed)) if float(typed).is_integer() else float(typed)


def one_of(node: Node, *choices: str) -> str:
    typed = text(node)
    if typed.lower() not in choices:
        listed = " or ".join(filter(None, (", ".join(choices[:-1]), choices[-1])))
        raise BadValueError(f"`{typed[:40]}` is not valid here.", f"Write {listed}.")
    return typed.lower()


def _task_id(node: Node) -> str:
    if not layout.is_safe_id(typed := text(node)):
        fix = "Use letters, digits, `-`, `_` and `.`, starting with a letter or digit."
        raise BadValueError(f"{typed[:80]!r} is not a safe file name.", fix)
    return typed


def _file_path(node: Node) -> str:
    names = [name for name in text(node).replace("\\", "/").split("/") if name not in ("", ".")]
    path = "/".join(names)
    if not path or ".." in names or not path.isprintable() or path != path.strip():
        raise BadValueError("This is not a file in the repository.", "Spell it from the root.")
    return path


def _host(node: Node) -> str:
    host = item_text(node).lower().rstrip(".")
    if re.fullmatch(r"(\*\.)?[\w-]+(\.[\w-]+)*|\[?[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*\]?", host):
        return host.strip("[]")
    fix = "Write `example.com` or `*.example.com`, with no scheme, port or path."
    raise BadValueError(f"`{host[:80]}` is not a host.", fix)


def login(node: Node) -> str:
    name = item_text(node).removeprefix("@").lower()
    if not re.fullmatch(r"[^\s/,@]+", name):
        fix = "List people's logins one by one. In `approvers`, a team is `@org/team`."
        raise BadValueError(f"`{name}` is not one GitHub login.", fix)
    return name


def _approver(node: Node) -> str:
    text = item_text(node)
    if text.upper() == CODEOWNERS:
        return CODEOWNERS
    if team := re.fullmatch(r"@?([\w-]+/[\w-][\w.-]*)", text, re.ASCII):
        return f"@{team[1].lower()}"
    return login(node)


def _perhaps_meant(typed: str, separators: str) -> list[str]:
    """Return the separate entries that were perhaps meant, where one holds a list typed as prose.

    A list that restricts takes these as well as the entry itself.
    """
    is_plain = typed.isascii() and set(typed).isdisjoint(", \n;")
    if is_plain or typed.startswith("!") or '"' in typed or "'" in typed:
        return []
    quotes = "“”‘’„«»"
    pieces = re.split(rf",\s|[,;]\Z|[\n，]|(?m:^)[•◦▪–—]\s|{separators}", typed)
    tidy = (re.sub(f"[{quotes}]", '"', piece.strip().strip(quotes)) for piece in pieces)
    tidy = (re.sub(r"(?<!\S)[–—](?=\w\w)", "--", piece) for piece in tidy)
    meant = [re.sub(r"(?<!\S)[–—]", "-", piece) for piece in tidy]
    # A stray `*` between two commas must not come to restrict everything.
    return [piece for piece in meant if piece != typed and re.match(r"[*./~]*\w", piece)]


def _with_note(reader: Reader, typed: str, line: int, restricts: bool) -> list[Pattern]:
    """Compile an entry. If it seems to end in a note, compile the path before the note too."""
    path = before_note(typed, restricts != typed.startswith("!"))
    if path is None:
        return reader.patterns.compile(typed, line, restricts)
    compiled = reader.patterns.compile(path, line, restricts)
    with suppress(BadValueError):
        compiled += reader.patterns.compile(typed, line, restricts)
    return [pattern._replace(text=typed) for pattern in compiled]


def _paths(restricts: bool) -> ValueType:
    def read(reader: Reader, node: Node) -> Value:
        def one(item: Node) -> Any:
            item_text(item)
            typed = str(item.value).rstrip("\n")
            if item is node and (
                "，" in typed or "\n" in typed or (", " in typed and "{" not in typed)
            ):
                raise BadValueError(f"`{typed}` is one pattern.", "Write a list: `[a, b]`.")
            if item.style == "bare" and typed.count("{") != typed.count("}"):
                raise BadValueError(f"`{typed}` has an unpaired brace.", "Quote this pattern.")
            compiled = _with_note(reader, typed, item.line, restricts)
            for meant in _perhaps_meant(typed, _BETWEEN_PATHS) if restricts else ():
                with suppress(BadValueError):
                    also = reader.patterns.compile(meant, item.line, restricts)
                    compiled += (pattern._replace(text=typed) for pattern in also)
            return typed, compiled

        found = reader.items(node, one)
        patterns = (pattern for _, compiled in found for pattern in compiled)
        return [typed for typed, _ in found], path_set(patterns, restricts)

    return ValueType(read, list_schema(STRING))


def _folders(reader: Reader, node: Node) -> Value:
    """Read a list of folder patterns. Each names folders from the root, and not their contents."""

    def one(item: Node) -> tuple[str, list[Pattern]]:
        typed = item_text(item)
        sign = "!" * typed.startswith("!")
        body = typed.removeprefix("!").replace("\\", "/").strip("/")
        deep = body.endswith("**")
        patterns = reader.patterns.compile(f"{sign}/{body}", item.line, restricts=True)
        return typed, [p._replace(covers_itself=not deep, covers_contents=deep) for p in patterns]

    found = reader.items(node, one)
    patterns = (pattern for _, compiled in found for pattern in compiled)
    return [typed for typed, _ in found], (path_set(patterns, restricts=True),)


def _shared_policy(_: Reader, node: Node) -> Value:
    typed = text(node)
    found = re.fullmatch(r"(?a)(\w[\w.-]*/[\w.-]+?)(?:\.git)?(?:/([^@\\]+))?@(\w[\w./+@-]*)", typed)
    if not (found and typed.isprintable()) or {".", ".."} & set(re.split("[/@]", typed)):
        fix = "Write `OWNER/REPO@REF`, or `OWNER/REPO/PATH@REF`."
        raise BadValueError(f"`{typed[:200]}` does not name a file in a repository.", fix)
    return typed, (found[1], found[2] or layout.POLICIES[0], found[3])


def _commands(presets: bool, as_prefixes: bool = False) -> ValueType:
    """Return the type of a list of command patterns, which may name presets if `presets` is set.

    With `as_prefixes`, an entry also covers any command that starts with its words.
    """

    def one(item: Node) -> tuple[str, int]:
        typed = item_text(item)
        if not (presets or typed.isascii()) and re.search("[\xa0\u200b\u3000\ufeff]", typed):
            fix = "Retype it with plain spaces, or `*` for that character."
            raise BadValueError(f"{typed!r} holds a no-break, wide or invisible space.", fix)
        if typed.startswith("@") and not presets:
            fix = "Presets only allow. Name the commands, as in `git push *`."
            raise BadValueError(f"`{typed}` cannot be used in this list.", fix)
        if typed.startswith("@") and typed not in PRESETS:
            raise BadValueError(f"Unknown preset `{typed}`.", suggestion(typed, PRESETS))
        return typed, item.line

    def read(reader: Reader, node: Node) -> Value:
        from scopegate.shell.entries import opened, patterns_of

        entries = reader.items(node, one)
        reader.patterns.spend(len(entries))
        patterns = [
            (pattern, (typed, line))
            for typed, line in entries
            if typed not in PRESETS
            for meant in (typed, *(() if presets else _perhaps_meant(typed, _BETWEEN_COMMANDS)))
            for pattern in patterns_of(opened(meant) if as_prefixes else meant, not presets)
        ]
        return [typed for typed, _ in entries], CommandSet(entries, patterns, not presets)

    return ValueType(read, list_schema(STRING))


STRING = {"type": "string", "minLength": 1}
# Unquoted `1234567` is a number to an editor, and text to the loader.
_AS_TYPED = {"type": ["string", "number"], "minLength": 1}

TEXT = _scalar(text, _AS_TYPED)
TASK_ID = _scalar(_task_id, _AS_TYPED)
FILE_PATH = _scalar(_file_path, STRING)
COUNT = _scalar(_count, {"type": "integer", "minimum": 0})
MINUTES = _scalar(_minutes, {"type": "number", "minimum": 0})
FLAG = _scalar(lambda node: one_of(node, "true", "false") == "true", {"type": "boolean"})
SEVERITY = _scalar(lambda node: one_of(node, "error", "warning"), {"enum": ["error", "warning"]})
TEXTS = set_of(item_text, _AS_TYPED)
LOGINS = set_of(login, STRING)
APPROVERS = set_of(_approver, STRING)
HOSTS = set_of(_host, STRING)
HOSTS.schema["anyOf"].append({"type": "null"})
PERMITTING_PATHS = _paths(restricts=False)
RESTRICTING_PATHS = _paths(restricts=True)
FOLDERS = ValueType(_folders, list_schema(STRING))
SHARED_POLICY = ValueType(_shared_policy, STRING)
PERMITTING_COMMANDS = _commands(presets=True)
RESTRICTING_COMMANDS = _commands(presets=False)
FORBIDDEN_COMMANDS = _commands(presets=False, as_prefixes=True)


_ABOUT_DEPENDENCIES = r"(?i)dependenc|\bdeps?\b|依赖|依賴|依存"
_TRIGGER_FIELDS = {
    "name": TEXT,
    "paths": RESTRICTING_PATHS,
    "commands": RESTRICTING_COMMANDS,
    "approvers": APPROVERS,
}
_APPLIES_TO_FIELDS = {
    "authors": LOGINS,
    "branches": RESTRICTING_PATHS,
    "agents": FLAG,
}


def _read_fields(reader: Reader, node: Node, types: dict[str, ValueType]) -> Value:
    read = {
        name: reader.value(types[name], child)
        for name, child in reader.fields(node, tuple(types)).items()
    }
    good = {name: value for name, value in read.items() if value}
    return {name: good[name][0] for name in good}, {name: good[name][1] for name in good}


def _object_schema(types: dict[str, ValueType]) -> dict[str, Any]:
    properties = {name: value_type.schema for name, value_type in types.items()}
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _trigger(reader: Reader, node: Node) -> Value:
    if isinstance(node.value, dict):
        stated, fields = _read_fields(reader, node, _TRIGGER_FIELDS)
        is_custom = node.value.keys() & {"paths", "commands"}
        if "name" not in node.value or not (is_custom or fields.get("name") in BUILT_IN_SIGN_OFFS):
            raise BadValueError(
                "The entry is incomplete.", "Give `name`, and `paths` or `commands`."
            )
        return stated, SignOff(**{"name": "", **fields}, line=node.line)
    typed = item_text(node)
    name = re.sub("[ -]", "_", typed.lower())
    if name in BUILT_IN_SIGN_OFFS:
        return name, SignOff(name, node.line)
    if re.search(_ABOUT_DEPENDENCIES, typed):
        return typed, SignOff("new_dependency", node.line)
    # Read as free text, a misspelt trigger would never block.
    close = nearest(name, BUILT_IN_SIGN_OFFS, cutoff=0.85)
    if close and " " not in typed:
        raise BadValueError(f"Unknown trigger `{typed}`.", f"Did you mean `{close}`?")
    return typed, SignOff(typed, node.line)


def _sign_offs(reader: Reader, node: Node) -> Value:
    if isinstance(node.value, dict):
        node = Node([node], node.line)
    found = reader.items(node, lambda item: _trigger(reader, item))
    return [stated for stated, _ in found], tuple(sign_off for _, sign_off in found)


def _applies_to(reader: Reader, node: Node) -> Value:
    stated, fields = _read_fields(reader, node, _APPLIES_TO_FIELDS)
    authors = None
    if "authors" in fields:
        entries = [(login, node.line) for login in fields["authors"]]
        authors = CommandSet(entries, [(entry[0], entry) for entry in entries])
    return stated, {
        "applies_to_authors": authors,
        "applies_to_branches": fields.get("branches"),
        "applies_to_agents": fields.get("agents", True),
    }


def _level(node: Node) -> str:
    """Read a content check's level.

    `false` means `off`, since tools that rewrite YAML turn a bare `off` into `false`.
    """
    return "off" if text(node).lower() == "false" else one_of(node, *LEVELS)


_OFF = {"enum": ["off", False]}
_LEVEL = _scalar(_level, {"enum": [*LEVELS, False]})
_CHECK_FIELDS = {"level": _LEVEL, "except": PERMITTING_PATHS}


def _content_check(reader: Reader, node: Node) -> Value:
    if isinstance(node.value, dict):
        return _read_fields(reader, node, _CHECK_FIELDS)
    level = _level(node)
    return level, {"level": level}


_CHECK = ValueType(
    _content_check,
    {"anyOf": [_LEVEL.schema, _object_schema(_CHECK_FIELDS) | {"minProperties": 1}]},
)
_CHECKS = dict.fromkeys(CONTENT_CHECKS, _CHECK)


def _content_checks(reader: Reader, node: Node) -> Value:
    if node.value == {}:
        return {}, ()
    if isinstance(node.value, dict):
        stated, read = _read_fields(reader, node, _CHECKS)
        return stated, tuple(
            ContentCheck(code, node.value[code].key_line, entry.get("level"), entry.get("except"))
            for code, entry in read.items()
        )
    if isinstance(node.value, list) or text(node).lower() not in ("off", "false"):
        fix = "Give each check its level, as in `stray_file: approve`."
        raise BadValueError("Expected `off`, or a mapping of checks to levels.", fix)
    return "off", tuple(ContentCheck(code, node.key_line, "off") for code in CONTENT_CHECKS)


CONTENT_LEVELS = ValueType(_content_checks, {"anyOf": [_OFF, _object_schema(_CHECKS)]})

_CUSTOM_SIGN_OFF = _object_schema(_TRIGGER_FIELDS) | {
    "required": ["name"],
    "anyOf": [
        {"required": ["paths"]},
        {"required": ["commands"]},
        {"properties": {"name": {"enum": list(BUILT_IN_SIGN_OFFS)}}},
    ],
}
_NAMED_SIGN_OFF = STRING | {"examples": list(BUILT_IN_SIGN_OFFS)}

SIGN_OFFS = ValueType(_sign_offs, list_schema({"anyOf": [_NAMED_SIGN_OFF, _CUSTOM_SIGN_OFF]}))
APPLIES_TO = ValueType(_applies_to, _object_schema(_APPLIES_TO_FIELDS) | {"minProperties": 1})
