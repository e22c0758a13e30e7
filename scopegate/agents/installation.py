"""One file of installed hooks, and the settings around it that decide whether they run.

An agent's module is handed this, so that a hook call loads none of the parsers.
"""

import os
import tomllib
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from scopegate.contract import json_edit
from scopegate.contract.parse import load_json
from scopegate.core.errors import failure
from scopegate.core.text import decode
from scopegate.files import below, read_if_there


class Installation(NamedTuple):
    file: str
    is_users: bool  # the file is in the user's own settings, and not in the repository's
    user_folder: str  # where the agent keeps those settings
    roots: tuple[str, ...]  # this work tree's, then its main checkout's; none outside a repository
    positions: Callable[[], dict[str, int]]  # of scopegate's entry, in each event's list

    def user_file(self, name: str) -> str:
        return os.path.join(self.user_folder, name)

    def project_files(self, *paths: str) -> list[str]:
        return [os.path.join(root, path) for root in self.roots[:1] for path in paths]

    def is_inside(self, folder: str) -> bool:
        """Whether this work tree is that folder, or below it."""
        return below(os.path.realpath(folder), self.roots[0]) is not None

    def setting(self, file: str, *keys: str) -> Any:
        """Return the value under these nested keys in a JSON or TOML file, or None."""
        value = _parsed(file)
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def deciding(self, files: Iterable[str], *keys: str) -> tuple[str, Any]:
        """Return the first of the files that has the setting and its value, or `("", None)`."""
        for file in files:
            value = self.setting(file, *keys)
            if value is not None:
                return file, value
        return "", None


def _parsed(file: str) -> Any:
    data = read_if_there(file) or b""
    if not file.endswith(".toml"):
        return load_settings(data, file)[1]
    try:
        return tomllib.loads(decode(data, file, "contract_invalid"))
    except tomllib.TOMLDecodeError as error:
        raise failure("contract_invalid", f"{file} is not TOML: {error}.", "Correct it.") from error


def load_settings(data: bytes, shown: str) -> tuple[str, Any]:
    """Return the text and the value of a JSON file, which may have comments."""
    text = decode(data, shown, "contract_invalid")
    plain = json_edit.strict(text)
    return text, load_json(plain, shown, "contract_invalid") if plain.strip() else {}
