"""The files that an `apply_patch` patch touches."""

_MARKERS = ("*** Add File:", "*** Delete File:", "*** Update File:", "*** Move to:")


def file_lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.lstrip().startswith(_MARKERS)]


def patch_paths(text: str) -> list[str]:
    """Each path once, as typed, with both ends of a move."""
    paths = (line.partition(":")[2].strip() for line in file_lines(text))
    return [path for path in dict.fromkeys(paths) if path]
