"""Have git count added and removed lines, on every core.

Counting is nearly all of a large diff's time, and git does it on one thread. The file pairs are
dealt into flat, numbered trees, one pair of trees for each process, so renames are never split.
"""

import hashlib
import os
import zlib
from contextlib import ExitStack

from scopegate.core.change import ABSENT, SUBMODULE
from scopegate.observe.process import output_of
from scopegate.observe.sandbox import Sandbox

Count = tuple[int, int, bool]  # added, removed, and whether git calls the file binary

_FILES_WORTH_A_PROCESS = 150
_MOST_PROCESSES = 8
_NUMSTAT = ("diff-tree", "--numstat", "--no-renames", "--diff-algorithm=myers")


def count_lines(sandbox: Sandbox, headers: list[list[str]]) -> list[Count]:
    """For each header of old mode, new mode, old id and new id, in order."""
    wanted = min(len(headers) // _FILES_WORTH_A_PROCESS, os.cpu_count() or 1, _MOST_PROCESSES)
    # Neighbours stay together, since a pack stores them as deltas of one another.
    share = len(headers) // max(wanted, 1) + 1
    counts = [(0, 0, False)] * len(headers)
    with ExitStack() as stack:
        processes = {}
        for first in range(0, len(headers), share):
            trees = (_flat_tree(sandbox, headers[first : first + share], side) for side in (0, 1))
            processes[first] = stack.enter_context(sandbox.git.start(*_NUMSTAT, *trees))
            stack.callback(processes[first].kill)
        for first, process in processes.items():
            words = iter(output_of(process, "diff-tree").split())
            for added, removed, name in zip(words, words, words, strict=True):
                count = (0, 0, True) if added == "-" else (int(added), int(removed), False)
                counts[first + int(name)] = count
    return counts


def _flat_tree(sandbox: Sandbox, headers: list[list[str]], side: int) -> str:
    # The two sides' modes differ, so that a file that only moved is listed too.
    file, link = (b"100644", b"100755")[side], SUBMODULE.encode()
    body = b"".join(
        b"%b %06d\0%b" % (link if h[side] == SUBMODULE else file, n, bytes.fromhex(h[2 + side]))
        for n, h in enumerate(headers)
        if h[side] != ABSENT
    )
    content = b"tree %d\0%b" % (len(body), body)
    tree = hashlib.new(sandbox.repository.object_format, content, usedforsecurity=False).hexdigest()
    folder = os.path.join(sandbox.object_folder, tree[:2])
    os.makedirs(folder, exist_ok=True)
    # An equal tree may be there already, and being read.
    if not os.path.exists(path := os.path.join(folder, tree[2:])):
        with open(path, "wb") as loose:
            loose.write(zlib.compress(content, 0))
    return tree
