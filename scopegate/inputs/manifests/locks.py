"""Find the hosts that a lock file downloads from."""

import json
import re
from collections.abc import Iterable

from scopegate.core import limits
from scopegate.inputs.manifests.entries import Entries, index

HOST = re.compile(r"://(?:[^\s/\"\\?#@]*+@)?(\[?[^\s/\"',}\\%?#:]*+(?::\d+)?)")
# In a lock file, these hold addresses that nothing is downloaded from.
_PROSE = re.compile(r'[ \t]*+"?(#|(deprecated|description|summary|license)"?\s*[:=]|[\w-]+ = \[")')
_FUNDING = re.compile(r'"funding"\s*+:\s*+(\[[^\]]{,4000}+\]|\{[^}]{,4000}+\}|"[^"]*+")')


def composer_lock(text: str) -> Entries:
    lock = json.loads(text)
    for package in (*lock.get("packages", ()), *(lock.get("packages-dev") or ())):
        for kind in ("source", "dist"):
            addresses = json.dumps(package.get(kind))
            yield from (index(found[1].lower()) for found in HOST.finditer(addresses))


def download_hosts(pieces: Iterable[str]) -> set[str]:
    """Return the hosts that a lock file downloads from, given its text in pieces.

    Lock files are large, so this searches the text instead of parsing it.
    """
    hosts: set[str] = set()

    def search(text: str) -> None:
        text = _FUNDING.sub(lambda m: m[0] * ('"resolved"' in m[0]), text)
        for spelling, plain in (("\\/", "/"), ("%3A%2F%2F", "://"), (": git@", ": ssh://")):
            text = text.replace(spelling, plain)
        for host in set(HOST.findall(text)) - hosts - {""}:
            at = text.find(host)
            while at >= 0 and host not in hosts:
                start = text.rfind("\n", 0, at) + 1
                end = text.find("\n", at) % (len(text) + 1)
                if not _PROSE.match(text, start) and host in HOST.findall(text, start, end):
                    hosts.add(host)
                at = text.find(host, end)

    rest = ""
    for piece in pieces:
        rest += piece
        # Hold back the last lines, and a `funding` value that they may have cut.
        cut = rest.rfind("\n", 0, -4096) + 1
        value = _FUNDING.match(rest, max(rest.rfind('"funding"', 0, cut), 0))
        cut = value.start() if value and value.end() > cut else cut
        search(rest[:cut])
        rest = rest[cut:]
        if len(rest) > limits.LOG_BYTES:
            raise ValueError("a line is too long")
    search(rest)
    return {host.lower() for host in hosts}
