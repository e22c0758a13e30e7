"""The files of local state that can be lost without harm, and how each is read back."""

import json
from typing import Any


class StateFile:
    """One such file. Its attributes are its fields, and only its own methods change them."""

    VERSION = 1  # a file that states none is version 0

    def as_json(self) -> str:
        return json.dumps({"version": self.VERSION, **vars(self)})

    def load(self, text: str) -> None:
        """Take the fields from a file's text. A ValueError says why not, and changes nothing."""
        fields = json.loads(text)
        if not isinstance(fields, dict):
            raise ValueError("it is not a JSON object")
        version = fields.pop("version", 0)
        if not isinstance(version, int) or version > self.VERSION:
            raise ValueError("a later scopegate wrote it")
        if version < self.VERSION:
            try:
                fields = self.upgraded(fields, version)
            except (KeyError, TypeError, AttributeError) as error:
                raise ValueError(f"it is incomplete ({error})") from None
        vars(self).update(known_fields(self, fields))

    def upgraded(self, fields: dict[str, Any], version: int) -> dict[str, Any]:
        """Convert an earlier version's fields. Those left out keep their defaults."""
        return fields


def known_fields(fresh: object, fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields that a fresh object has too. One of another type is a ValueError."""
    known = {name: value for name, value in fields.items() if name in vars(fresh)}
    for name, value in known.items():
        default = getattr(fresh, name)
        expected = (int, float) if isinstance(default, float) else type(default)
        if default is not None and not isinstance(value, expected):
            raise ValueError(f"its `{name}` is malformed")
    return known
