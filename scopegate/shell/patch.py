"""The files that an `apply_patch` patch touches."""

_MARKERS = ("*** Add File:", "*** Delete File:", "*** Update File:", "*** Move to:")


def file_lines(text: str) -> list[str]:
    """Return the lines of a patch that name a file to add, delete, update or move to."""
    return [line for line in text.split("\n") if line.lstrip().startswith(_MARKERS)]


def patch_paths(text: str) -> list[str]:
    """Return each path that the patch touches, once and as typed, with both ends of a move."""
    paths = (line.partition(":")[2].strip() for line in file_lines(text))
    return [path for path in dict.fromkeys(paths) if path]


def deleted_paths(text: str) -> list[str]:
    """Return the paths that the patch deletes and does not write again."""
    lines = file_lines(text)
    kept = patch_paths("\n".join(line for line in lines if "*** Delete File:" not in line))
    return [path for path in patch_paths(text) if path not in kept]


def moved_paths(text: str) -> list[tuple[str, str]]:
    """Return the source and the result of each move, as typed."""
    moves, source = [], ""
    for line in file_lines(text):
        marker, _, path = map(str.strip, line.partition(":"))
        if marker == "*** Move to" and source and path:
            moves.append((source, path))
        source = path if marker == "*** Update File" else ""
    return moves
