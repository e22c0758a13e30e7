"""The log that is being written. Callers hold the lock."""

import json
import os
import time
from typing import Any

from scopegate.files import read_if_there


def timestamp(seconds: float) -> str:
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(whole)) + f".{thousandths:03}Z"


def as_lines(records: list[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records).encode()


def append(path: str, data: bytes) -> None:
    """All of it or none."""
    with open(path, "ab", buffering=0) as file:
        size = file.tell()
        try:
            written = 0
            while written < len(data):
                written += file.write(data[written:])
        except OSError as error:
            file.truncate(size)
            raise OSError(error.errno, error.strerror, path) from None


def whole_records(path: str) -> bytes:
    """The log, less a last line that a killed writer left unfinished."""
    data = read_if_there(path) or b""
    return data[: data.rfind(b"\n") + 1]


def mend(path: str) -> bytes:
    """Cut off an unfinished last line. Returns what is left."""
    records = whole_records(path)
    if os.path.exists(path) and os.path.getsize(path) != len(records):
        os.truncate(path, len(records))
    return records
