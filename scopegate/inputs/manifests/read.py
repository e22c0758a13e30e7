"""Read one manifest, importing only its own reader."""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module

from scopegate.core import limits
from scopegate.core.change import REGULAR
from scopegate.inputs.manifests.entries import Entries, Entry, index
from scopegate.inputs.manifests.locks import download_hosts
from scopegate.inputs.manifests.names import Format, format_of

Read = Callable[[str], Iterable[bytes]]  # an object's content in pieces, from its id
UNREADABLE = (ValueError, TypeError, AttributeError, LookupError, RecursionError)


def load_reader(name: str) -> Callable[[str], Entries]:
    """Import the function that a `Format` names."""
    module, function = name.split(".")
    reader: Callable[[str], Entries] = getattr(import_module(f"{__package__}.{module}"), function)
    return reader


def names_in(path: str, text: str) -> set[str]:
    """Return the packages that a manifest depends on; none if it can't be read."""
    form = format_of(path)
    if not form or not form.reader:
        return set()
    try:
        entries = list(load_reader(form.reader)(re.sub(r"\r\n?", "\n", text)))
    except UNREADABLE:
        return set()
    return {str(entry.name) for entry in entries if entry.kind in ("name", "source")}


def read_entries(form: Format, read: Read, mode: str, object_id: str) -> list[Entry]:
    if mode not in REGULAR:
        raise ValueError("there is no content to compare")
    pieces = _decoded(read(object_id))
    try:
        if form.reader is None:
            return [index(host) for host in download_hosts(pieces)]
        text = ""
        for piece in pieces:
            text += piece
            if len(text) > limits.LOG_BYTES:
                raise ValueError("it is too large")
    finally:
        for _ in pieces:  # read to the end, since git's next answer follows this one
            pass
    entries = list(load_reader(form.reader)(re.sub(r"\r\n?", "\n", text)))
    if not all(isinstance(field, str) for entry in entries for field in entry):
        raise TypeError("a name or an address is not text")
    return entries


def _decoded(chunks: Iterable[bytes]) -> Iterator[str]:
    decoder = None
    for chunk in chunks:
        decoder = decoder or codecs.getincrementaldecoder(json.detect_encoding(chunk))("replace")
        yield decoder.decode(chunk)
