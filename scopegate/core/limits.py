"""Input sizes past which scopegate refuses with `limit_exceeded`."""

from scopegate.core.errors import CheckError, failure

CONTRACT_BYTES = 1 << 20
FEATURE_LIST_BYTES = 4 << 20
NESTING = 20
PATTERNS = 10_000
LOG_BYTES = 64 << 20
COMMAND_BYTES = 1 << 20
COMMAND_PIECES = 125_000  # words, quotes and expansions; past it, a line is not analysed
CHANGED_FILES = 500_000
LOG_LINES = 6_000_000
DIFFERENT_COMMANDS = 500_000  # in a plain log
EDITED_TEXT_BYTES = 256 << 20
UNSTAGED_BYTES = 512 << 20  # once compressed

# Past these, content is left unread, and nothing is refused.
CONTENT_FILE_BYTES = 4 << 20
CONTENT_BYTES = 32 << 20  # for each detector, over both sides of its files
CONTENT_FILES = 5000  # for each detector


def exceeded(what: str, limit: int, unit: str, fix: str) -> CheckError:
    """Return the error for an input that is over one of these limits."""
    return failure("limit_exceeded", f"{what} is over the limit of {limit:,} {unit}.", fix)


def too_many_files() -> CheckError:
    return exceeded("The change", CHANGED_FILES, "files", "Split it.")
