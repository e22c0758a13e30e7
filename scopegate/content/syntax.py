"""Where each language keeps its comments and strings, and what its layout means.

Every pattern takes an unclosed comment or string to its end, so a scan never goes back.
"""

import re
from typing import Literal, NamedTuple

# What the spaces and line breaks of a file mean:
#   free    nothing, outside strings
#   python  nothing, but for the depth and the end of each statement
#   prose   only a line's indentation, and fenced code
#   nested  everything within a line, but not its indentation
#   yaml    everything up to a line's last character, though either quote will do
#   lines   everything up to a line's last character
#   data    everything but the line ends
Spacing = Literal["free", "python", "prose", "nested", "yaml", "lines", "data"]

_NEVER = "(?!)"
_HASH = r"\#[^\n]*+"
_WORD_HASH = r"(?<!\S)" + _HASH
_BLOCK = r"/\*(?s:.*?)(?:\*/|\Z)"
_SLASHES = r"//[^\n]*+|" + _BLOCK
_MARKUP = r"<!--(?s:.*?)(?:-->|\Z)"

_DOUBLE = r'"(?>[^"\\\n]|\\(?s:.))*+"?'
_SINGLE = r"'(?>[^'\\\n]|\\(?s:.))*+'?"
_QUOTED = f"{_DOUBLE}|{_SINGLE}"
_LONG_DOUBLE = r'"(?>[^"\\]|\\(?s:.))*+"?'
_LONG_SINGLE = r"'(?>[^'\\]|\\(?s:.))*+'?"
_TRIPLE = r'"""(?s:.*?)(?:"""|\Z)' + r"|'''(?s:.*?)(?:'''|\Z)"
_REGEX = r"(?:(?<=[(=,:~])|(?<=[(=,:~] ))/(?![/*>])(?>[^/\\\n]|\\.)*+/?"
_HEREDOC = r"<<[<~-]?['\"]?(?P<end>[A-Z_]++)(?s:.*?)(?:\n[ \t]*+(?P=end)\b|\Z)"
_C_STRING = rf'{_TRIPLE}|@\$?"(?>[^"]|"")*+"?|R"\w{{0,16}}\((?s:.*?)(?:\)\w{{0,16}}"|\Z)|{_QUOTED}'
_JS_STRING = rf"`(?>[^`\\]|\\(?s:.))*+`?|{_REGEX}|{_QUOTED}"
_RUST_STRING = rf"""r\#++"(?s:.*?)(?:"\#|\Z)|{_LONG_DOUBLE}|'(?:[^'\\\n]|\\.)'"""
_SCRIPT_STRING = f"{_HEREDOC}|{_REGEX}|{_LONG_DOUBLE}|{_LONG_SINGLE}"
# In a style sheet, `a .b` and `a.b` select different things, so that space is read as a string.
_CSS_STRING = rf"(?<=[\w&\])]) (?=[.\#:\[*])|url\([^'\")\n]++|{_QUOTED}"


class Syntax(NamedTuple):
    spacing: Spacing
    comment: str = _NEVER
    string: str = _NEVER
    # A string that holds none of these means the same in either quote. None: it never does.
    quote_traps: str | None = None
    optional_semicolons: bool = False


_LANGUAGES = {
    "py pyi pyx bzl star": Syntax("python", _HASH, f"{_TRIPLE}|{_QUOTED}", ""),
    "js jsx mjs cjs ts tsx mts cts": Syntax("free", _SLASHES, _JS_STRING, "", True),
    "go": Syntax("free", _SLASHES, f"`[^`]*+`?|{_QUOTED}", None, True),
    "rs": Syntax("free", _SLASHES, _RUST_STRING),
    "c h cc cpp cxx hh hpp m mm cs java kt kts swift proto json jsonc json5 zig": Syntax(
        "free", _SLASHES, _C_STRING
    ),
    "dart groovy gradle": Syntax("free", _SLASHES, _C_STRING, "$"),
    "php": Syntax("free", rf"{_SLASHES}|\#(?!\[)[^\n]*+", _SCRIPT_STRING, "$\\"),
    "rb rake gemspec": Syntax("free", _HASH, _SCRIPT_STRING, "#\\"),
    "css scss less": Syntax("free", _SLASHES, _CSS_STRING, ""),
    "toml tf hcl": Syntax("free", _HASH, f"{_HEREDOC}|{_TRIPLE}|{_QUOTED}", "\\"),
    "sql": Syntax("free", rf"--[^\n]*+|{_BLOCK}", f"{_LONG_DOUBLE}|{_LONG_SINGLE}"),
    "md mdx markdown": Syntax("prose"),
    "xml html htm svg vue svelte csproj props targets xaml resx": Syntax(
        "nested", _MARKUP, r"<(?:pre|textarea)\b(?s:.*?)(?:</(?:pre|textarea)|\Z)|`[^`]*+`?"
    ),
    "sh bash zsh ps1 psm1": Syntax(
        "nested", _WORD_HASH, f"{_HEREDOC}|{_LONG_DOUBLE}|{_LONG_SINGLE}"
    ),
    "yml yaml": Syntax("yaml", _WORD_HASH, _QUOTED),
    "makefile dockerfile mk cmake cfg ini conf r pl ex exs": Syntax("lines", _WORD_HASH, _QUOTED),
    "scala fs": Syntax("lines", _SLASHES, _C_STRING),
    "lua hs elm": Syntax("lines", r"--[^\n]*+", _DOUBLE),
    "csv tsv patch diff snap golden out stdout stderr": Syntax("data"),
}
_BY_SUFFIX = {suffix: syntax for names, syntax in _LANGUAGES.items() for suffix in names.split()}
_DATA_FOLDER = r"(?i)(?:^|/)_*(?:testdata|(?:test[-_]?)?fixtures?|snapshots?|goldens?)_*/"


def syntax_of(path: str) -> Syntax:
    """Return a file's syntax. What a test reads or compares with is data, in any language."""
    if re.search(_DATA_FOLDER, path):
        return Syntax("data")
    suffix = path.rpartition("/")[2].rpartition(".")[2].lower()
    return _BY_SUFFIX.get(suffix, Syntax("lines"))


def plain(text: str) -> str:
    """Return a text with LF for each line end."""
    return text.replace("\r\n", "\n")
