"""Terminal colours."""

from collections.abc import Callable

Paint = Callable[[str, str], str]
BOLD, DIM, RED, GREEN, YELLOW = "1", "2", "31", "32", "33"
TONES = {"error": RED, "block": RED, "warning": YELLOW, "allowed": GREEN}


def painter(colour: bool) -> Paint:
    return lambda style, text: f"\x1b[{style}m{text}\x1b[0m" if colour and text else text
