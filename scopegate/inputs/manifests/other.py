"""A stand-in reader for manifests that have none. It always raises, so no edit can be compared."""

from scopegate.inputs.manifests.entries import Entries


def unread(_text: str) -> Entries:
    raise ValueError("there is no reader for this manifest")
