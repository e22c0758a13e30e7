"""Which files can be read as text, and why the others can't."""

import codecs

from scopegate.core import limits

BINARY = "binary"
MINIFIED = "minified"
UNDECODABLE = "not UTF-8"
SYNTAX_ERROR = "not valid syntax"
UNPARSED = "not well-formed"
TOO_LARGE = f"over {limits.CONTENT_FILE_BYTES >> 20} MiB"
PAST_THE_LIMIT = "past the size limit for one change"

_LONGEST_MEAN_LINE = 1000
_SMALLEST_MINIFIED = 4096
_ASSET_SUFFIXES = """
    png jpg jpeg gif webp avif bmp ico icns tif tiff heic psd svg pdf
    woff woff2 ttf otf eot mp3 mp4 wav ogg flac mov webm
"""
_ASSETS = frozenset(_ASSET_SUFFIXES.split())


class UnreadableError(Exception):
    """Its message is a `NotRead.why`."""


def is_asset(path: str) -> bool:
    """Whether the name is that of a picture, font or recording, which nobody expects to be read."""
    return path.rpartition(".")[2].lower() in _ASSETS


def decode(data: bytes) -> str:
    """Return a file's text, less any byte order mark. Raises `UnreadableError`."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16") if is_utf16 else data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise UnreadableError(BINARY if b"\0" in data else UNDECODABLE) from None
    # As in counting lines, a stray NUL doesn't turn source into a binary.
    if text.count("\0") * 4 > len(text):
        raise UnreadableError(BINARY)
    if len(text) >= _SMALLEST_MINIFIED:
        lines = 1 + (text.count("\n") or text.count("\r"))
        if len(text) > lines * _LONGEST_MEAN_LINE:
            raise UnreadableError(MINIFIED)
    return text
