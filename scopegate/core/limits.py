"""Input sizes past which scopegate refuses with `limit_exceeded`."""

from scopegate.core.errors import CheckError, failure

CONTRACT_BYTES = 1 << 20
FEATURE_LIST_BYTES = 4 << 20
NESTING = 20
PATTERNS = 10_000
LOG_BYTES = 64 << 20
COMMAND_BYTES = 1 << 20
CHANGED_FILES = 500_000


def exceeded(what: str, limit: int, unit: str, fix: str) -> CheckError:
    return failure("limit_exceeded", f"{what} is over the limit of {limit:,} {unit}.", fix)


def too_many_files() -> CheckError:
    return exceeded("The change", CHANGED_FILES, "files", "Split it.")
