"""Stands for the manifests that have no reader. Any edit to one cannot be compared."""

from scopegate.inputs.manifests.entries import Entries


def unread(_text: str) -> Entries:
    raise ValueError("there is no reader for this manifest")
