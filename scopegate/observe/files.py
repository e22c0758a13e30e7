"""Read an input file that the caller names."""

from scopegate.core import limits
from scopegate.core.errors import failure


def read_file(path: str, limit: int, code: str) -> bytes:
    """A missing or unreadable file fails with the reason `code`."""
    try:
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise failure(code, f"Cannot read `{path}`: {error.strerror}.", "Check the path.") from None
    if len(data) > limit:
        raise limits.exceeded(path, limit, "bytes", "Make it smaller.")
    return data
