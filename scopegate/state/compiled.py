"""Contracts as plain data, so that a hook needs no YAML, no pattern compiler and no git."""

from typing import Any
from zlib import crc32

from scopegate import __version__
from scopegate.core.command_set import CommandSet
from scopegate.core.contract import Contract, Layer, SignOff
from scopegate.core.path_set import PathSet, Pattern
from scopegate.files import stamp
from scopegate.git.work_tree import WorkTree
from scopegate.state.record import Record

_FORMAT = 3  # of `pack`, which may change between releases too


class Compiled:
    """What holds in one work tree. A cache: losing it only costs time."""

    def __init__(self) -> None:
        self.edition: list[object] = []  # the release, place and record that it was made for
        self.watched: dict[str, str] = {}  # files whose change can mean other contracts
        self.layers: list[dict[str, Any]] = []  # packed
        # By each listed folder that a call has touched, its packed policies: one, or none.
        self.folders: dict[str, list[dict[str, Any]]] = {}
        self.rules = ""  # the commit that those are read from
        self.digests: list[str] = []
        self.branch: str | None = None
        self.problems: list[str] = []  # reasons from choosing the tasks
        self.protected: list[str] = []  # beside the fixed protected paths
        self.base = ""  # a ref's full name, or a commit
        self.base_branch: str | None = None
        # How a pull request brings the task: by adding this file, or by a log that names it.
        self.task_path: str | None = None
        self.task_needs_naming = False
        self.task_landed = False

    @property
    def mark(self) -> str:
        """Changes whenever a contract may have."""
        return f"{crc32(' '.join([self.rules, *self.digests]).encode()):x}"

    @staticmethod
    def edition_for(tree: WorkTree, record: Record) -> list[object]:
        return [__version__, _FORMAT, tree.root, tree.branch, *record.edition]

    def is_fresh(self, tree: WorkTree, record: Record) -> bool:
        unchanged = all(stamp(path) == was for path, was in self.watched.items())
        return unchanged and self.edition == self.edition_for(tree, record)


def pack(layer: Layer, with_text: bool = False) -> dict[str, Any]:
    fields = layer.contract._asdict() | ({} if with_text else {"text": None})
    contract = {name: _pack(value) for name, value in fields.items() if value is not None}
    return layer._asdict() | {"contract": contract}


def unpack(packed: dict[str, Any]) -> Layer:
    fields = {name: _unpack(*value) for name, value in packed["contract"].items()}
    return Layer(**packed)._replace(contract=Contract(**fields))


def _pack(value: Any) -> tuple[str, Any]:
    if isinstance(value, PathSet):
        return "paths", (value.included, value.excluded, value.restricts)
    if isinstance(value, CommandSet):
        return "commands", (value.entries, value.patterns, value.restricts)
    if isinstance(value, tuple):
        return "sign_off" if isinstance(value, SignOff) else "tuple", list(map(_pack, value))
    return "plain", value


def _unpack(kind: str, value: Any) -> Any:
    if kind == "paths":
        included, excluded, restricts = value
        return PathSet([*map(Pattern._make, included)], [*map(Pattern._make, excluded)], restricts)
    if kind == "commands":
        return CommandSet(*value)
    if kind == "plain":
        return value
    items = tuple(_unpack(*item) for item in value)
    return SignOff(*items) if kind == "sign_off" else items
