"""The branch's lock, and the running totals that spare a hook from reading the log."""

import fcntl
import json
import os
from typing import Any

from scopegate.store.branch import BranchStore


class Counter:
    """Gives the totals while it holds the lock.

    They can all be worked out again, so a torn or missing file only costs time.
    """

    def __init__(self, store: BranchStore) -> None:
        self._store = store
        self._path = store.path("counter.json")
        self._totals: dict[str, Any] = {}

    def __enter__(self) -> dict[str, Any]:
        self._store.create()
        self._file = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self._saved = os.read(self._file, os.fstat(self._file).st_size)
        try:
            self._totals = dict(json.loads(self._saved))
        except (ValueError, TypeError):
            self._totals = {}
        return self._totals

    def __exit__(self, failed: object, *_: object) -> None:
        data = json.dumps(self._totals).encode()
        try:
            if data != self._saved and not failed:
                # In place: the lock belongs to this very file, and a rename waits for the disk.
                os.ftruncate(self._file, os.pwrite(self._file, data, 0))
        except OSError as error:
            raise OSError(error.errno, error.strerror, self._path) from None
        finally:
            os.close(self._file)
