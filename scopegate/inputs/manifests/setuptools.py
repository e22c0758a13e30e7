"""Read setup.cfg."""

import configparser
import re

from scopegate.inputs.manifests.entries import Entries, Entry, index
from scopegate.inputs.manifests.pip import normalised, requirements

_SETUP_LISTS = (
    r"(options|metadata):((install|setup).requires|tests.require|requires.dist)"
    r"|(options\.extras.require|extras):.*"
)


def setup_cfg(text: str) -> Entries:
    config = configparser.ConfigParser(interpolation=None)
    try:
        config.read_string(text)
    except configparser.Error as error:
        raise ValueError("it is not an INI file") from error
    settings = ((f"{s}:{k}", v) for s in config.sections() for k, v in config.items(s))
    for key, value in settings:
        if key == "metadata:name":
            yield Entry("own", normalised(value))
        elif re.fullmatch(_SETUP_LISTS, key):
            yield from _setup_list(value)
        elif re.search(r":(dependency.links|find.links|index.url)$", key):
            yield from map(index, value.replace(",", " ").split())


def _setup_list(value: str) -> Entries:
    if value.strip().startswith("file:"):
        return (Entry("path", "-r", file) for file in re.findall(r"[^\s,]+", value.strip()[5:]))
    # On one line, `;` separates requirements, and does not start an environment marker.
    return requirements(value if "\n" in value else value.replace(";", "\n"))
