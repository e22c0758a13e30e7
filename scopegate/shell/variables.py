"""Which variables may be set without a pattern that names them."""

from scopegate.shell.arguments import Argument
from scopegate.shell.tokens import is_name

_HARMLESS = frozenset(
    {"CI", "NO_COLOR", "FORCE_COLOR", "CLICOLOR", "TERM", "COLUMNS", "TZ", "LANG", "LANGUAGE"}
    | {"LC_ALL", "LC_COLLATE", "LC_CTYPE", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE"}
)
# Lower-case names that tools read, or that zsh ties to PATH and its like.
_POTENT = frozenset(
    {"path", "cdpath", "fpath", "manpath", "module_path", "mailpath", "psvar", "prompt"}
    | {"commands", "functions", "aliases", "galiases", "saliases", "options", "histchars"}
)
_POTENT_STARTS = ("npm_", "pnpm_", "yarn_", "pip_", "ld_", "dyld_")


def is_harmless(name: str) -> bool:
    if name in _HARMLESS or name == "_":
        return True
    potent = name in _POTENT or name.endswith("_proxy") or name.startswith(_POTENT_STARTS)
    return is_name(name) and name.islower() and not potent


def name_in(assignment: Argument) -> str:
    return assignment.text.partition("=")[0].removesuffix("+")


def spelled_assignment(assignment: Argument) -> str:
    """A value with blanks stays quoted, or `A="1 pytest" rm` would read as running pytest."""
    name, equals, value = assignment.text.partition("=")
    if " " in value or value.startswith("'"):
        return f"{name}='" + value.replace("'", "'\\''") + "'"
    return name + equals + value
